//! Errors that name the valid word that was probably meant.

use crate::text::excerpt;

/// The valid name that `word` is a slip for. There is none unless one name is close, and closer
/// than all others. A name with other digits is another thing: `gfx942` is no slip for `gfx940`.
pub fn nearest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = plain(&excerpt(word, 100));
    let most_edits = match word.len() {
        0..=2 => 0,
        3..=6 => 1,
        7..=12 => 2,
        _ => 3,
    };
    let mut close = Vec::new();
    for name in valid {
        let other = plain(name);
        let edits = strsim::damerau_levenshtein(&word, &other);
        if edits <= most_edits && digits(&word).eq(digits(&other)) {
            close.push((edits, name));
        }
    }
    close.sort_unstable();
    close.dedup();
    match close[..] {
        [] => None,
        [(fewest, _), (next, _), ..] if fewest == next => None,
        [(_, name), ..] => Some(name),
    }
}

fn plain(word: &str) -> String {
    word.to_lowercase().replace(['_', '-', ' '], "")
}

fn digits(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter(char::is_ascii_digit)
}

/// ``unknown field `mac_mm`; did you mean `mac_m`?``, with every choice when there are few.
pub fn unknown<'a>(
    what: &str,
    word: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> anyhow::Error {
    let valid: Vec<&str> = valid.into_iter().collect();
    let mut message = format!("unknown {what} `{}`", excerpt(word, 100));
    let suggestion = nearest(word, valid.iter().copied());
    if let Some(name) = suggestion {
        message += &format!("; did you mean `{name}`?");
    }
    if (2..=24).contains(&valid.len()) {
        let lead = if suggestion.is_some() { " The" } else { "; the" };
        message += &format!("{lead} choices are {}", valid.join(", "));
    }
    anyhow::Error::msg(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_close_name_is_suggested() {
        let valid = ["half", "batch_count", "gfx900", "lda", "ldb", "fp6", "m"];
        assert_eq!(nearest("hlaf", valid), Some("half"));
        assert_eq!(nearest("BatchCuont", valid), Some("batch_count"));
        for word in ["MI300X", "gfx909", "fp16", "ldx", "q", "banana"] {
            assert_eq!(nearest(word, valid), None, "{word}");
        }
    }
}
