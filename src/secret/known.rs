//! The secrets that this process has come across, which are then known wherever they appear.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

use super::{HIDDEN, within};

/// A shorter value would be found all over ordinary text.
pub const SHORTEST: usize = 8;

/// From the start it has the credentials in the environment.
fn known() -> MutexGuard<'static, IndexSet<String>> {
    static KNOWN: LazyLock<Mutex<IndexSet<String>>> = LazyLock::new(|| {
        let mut values = IndexSet::new();
        for (name, value) in std::env::vars_os() {
            let setting = [format!("{}={}", name.display(), value.display())];
            values.extend(distinctive(&setting));
        }
        Mutex::new(values)
    });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A password such as `postgres` is also the name of other things.
fn distinctive(words: &[String]) -> Vec<String> {
    let is_plain = |value: &str| value.len() <= 12 && value.chars().all(|c| c.is_ascii_lowercase());
    let mut found = within::in_words(words);
    found.retain(|value| value.len() >= SHORTEST && !is_plain(value));
    found.into_iter().map(str::to_owned).collect()
}

pub(super) fn all() -> Vec<String> {
    known().iter().cloned().collect()
}

/// The order to replace them in, since one may hold another.
pub(super) fn longest_first(mut secrets: Vec<String>) -> Vec<String> {
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

/// Remembers the secrets in a command line.
pub fn note(words: &[String]) {
    known().extend(distinctive(words));
}

/// The secrets in a command line, by their look or because they are known. The longest come first.
pub fn find(words: &[String]) -> Vec<String> {
    let mut found: Vec<String> = within::in_words(words).into_iter().map(str::to_owned).collect();
    for secret in known().iter() {
        if words.iter().any(|word| word.contains(secret)) {
            found.push(secret.clone());
        }
    }
    longest_first(found)
}

pub fn hidden(text: &str) -> String {
    let mut secrets = all();
    secrets.extend(within::in_text(text).into_iter().map(str::to_owned));
    without(text, &longest_first(secrets))
}

/// For a text in which a guess could do harm, such as JSON.
pub fn without_known(text: &str) -> String {
    without(text, &longest_first(all()))
}

pub fn hidden_words(words: &[String]) -> Vec<String> {
    let secrets = find(words);
    words.iter().map(|word| without(word, &secrets)).collect()
}

fn without(text: &str, secrets: &[String]) -> String {
    let mut shown = text.to_owned();
    for secret in secrets {
        shown = shown.replace(secret, HIDDEN);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_holds_an_earlier_one_is_hidden_whole() {
        note(&["--password=made-up-1".to_owned(), "--password=made-up-1-and-more".to_owned()]);
        assert_eq!(without_known("[made-up-1-and-more]"), "[<secret>]");
    }
}
