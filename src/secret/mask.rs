//! Takes secrets out of what other programs print, before it is stored.

use std::sync::LazyLock;

use super::known::{self, SHORTEST};
use super::{HIDDEN, kept, may_be_secret};

/// Those that every client inherits.
static INHERITED: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut values = Vec::new();
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && may_be_secret(name, value)
        {
            values.push(value.to_owned());
        }
    }
    values
});

pub fn masked(text: &str) -> String {
    let mut masker = Masker::new();
    let mut bytes = masker.pass(text.as_bytes());
    bytes.extend(masker.finish());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// For a stream, in which a secret may be split between two reads.
pub struct Masker {
    /// Longest first.
    secrets: Vec<String>,
    /// The end of what has come, while it may be the start of a secret.
    held: Vec<u8>,
}

impl Masker {
    pub fn new() -> Self {
        let mut secrets = known::all();
        secrets.extend(kept().values().chain(&*INHERITED).cloned());
        Self::of(secrets)
    }

    fn of(mut secrets: Vec<String>) -> Self {
        secrets.retain(|secret| secret.len() >= SHORTEST);
        Self { secrets: known::longest_first(secrets), held: Vec::new() }
    }

    /// What can be written now.
    pub fn pass(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut text = std::mem::take(&mut self.held);
        text.extend_from_slice(bytes);
        for secret in &self.secrets {
            text = replaced(&text, secret.as_bytes());
        }
        let longest = self.secrets.first().map_or(0, String::len);
        for start in text.len().saturating_sub(longest)..text.len() {
            if self.secrets.iter().any(|secret| secret.as_bytes().starts_with(&text[start..])) {
                self.held = text.split_off(start);
                break;
            }
        }
        text
    }

    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

fn replaced(text: &[u8], secret: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for start in memchr::memmem::find_iter(text, secret) {
        result.extend_from_slice(&text[copied..start]);
        result.extend_from_slice(HIDDEN.as_bytes());
        copied = start + secret.len();
    }
    result.extend_from_slice(&text[copied..]);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_cut() {
        let text = b"a made-up-value, made-up-value and made-up";
        for size in 1..text.len() {
            let mut masker = Masker::of(vec!["made-up-value".to_owned(), "a".to_owned()]);
            let mut passed: Vec<u8> =
                text.chunks(size).flat_map(|part| masker.pass(part)).collect();
            passed.extend(masker.finish());
            assert_eq!(passed, b"a <secret>, <secret> and made-up");
        }
    }
}
