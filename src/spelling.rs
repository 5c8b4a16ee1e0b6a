//! Errors that name the nearest valid word.

use crate::text::excerpt;

/// The valid name that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = excerpt(word, 100).to_lowercase();
    valid
        .into_iter()
        .map(|name| {
            let lower = name.to_lowercase();
            let edits = strsim::normalized_damerau_levenshtein(&word, &lower);
            (name, edits + strsim::jaro_winkler(&word, &lower))
        })
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(name, _)| name)
}

/// ``unknown field `mac_mm`; did you mean `mac_m`?``, with every choice when there are few.
pub fn unknown<'a>(
    what: &str,
    word: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> anyhow::Error {
    let valid: Vec<&str> = valid.into_iter().collect();
    let mut message = format!("unknown {what} `{}`", excerpt(word, 100));
    if let Some(name) = nearest(word, valid.iter().copied()) {
        message += &format!("; did you mean `{name}`?");
    }
    if (2..=16).contains(&valid.len()) {
        message += &format!(" The choices are {}", valid.join(", "));
    }
    anyhow::Error::msg(message)
}
