//! YAML as people type and paste it, and JSON as programs write it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::quantity::is_thousands_group;

/// Without a page's code fences and no-break spaces, or JSON's surrogate pairs. Its lines stay in place.
pub fn cleaned(text: &str) -> Cow<'_, str> {
    static SURROGATES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})")
            .expect("the pattern is valid")
    });
    let mut text = Cow::Borrowed(text);
    if text.trim_start().starts_with("```") {
        let lines =
            text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
        text = Vec::from_iter(lines).join("\n").into();
    }
    if text.contains('\u{a0}') {
        text = with_plain_spaces(&text).into();
    }
    if text.contains("\\ud") || text.contains("\\uD") {
        let joined = |pair: &Captures| {
            let units = [1, 2].map(|half| u16::from_str_radix(&pair[half], 16).unwrap_or_default());
            String::from_utf16_lossy(&units)
        };
        text = SURROGATES.replace_all(&text, joined).into_owned().into();
    }
    text
}

/// A no-break space between double quotes is meant.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = String::new();
    let mut is_quoted = false;
    let mut is_escaped = false;
    for c in text.chars() {
        is_quoted = c != '\n' && is_quoted != (c == '"' && !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        plain.push(if c == '\u{a0}' && !is_quoted { ' ' } else { c });
    }
    plain
}

/// The first line, from 1, of those beside `line` that a tab indents.
pub fn tab_near(text: &str, line: usize) -> Option<usize> {
    let mut near = (1..).zip(text.lines()).skip(line.saturating_sub(2)).take(3);
    let (number, _) =
        near.find(|(_, text)| text.trim_start_matches([' ', '-']).starts_with('\t'))?;
    Some(number)
}

/// A line, from 1, whose list has a number with a thousands separator, which YAML reads as two numbers.
pub fn split_number(text: &str) -> Option<(usize, &str)> {
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split('#').next().unwrap_or_default();
        if code.contains(['"', '\''])
            || !code.contains(['[', '{'])
                && !code.trim_start().starts_with(|c: char| c.is_ascii_digit())
        {
            continue;
        }
        let words = code.split(['[', ']', '{', '}', ' ']).map(|word| word.trim_matches(','));
        let mut grouped = words.filter(|word| has_thousands(word));
        let has_zero = |word: &&str| word.split(',').skip(1).any(is_thousands_group);
        // `[8,192, 16,384]` has no zero to give it away, but its spaces do.
        let is_spaced = |word: &&str| {
            let next = code.split_once(&format!("{word}, ")).map(|(_, rest)| rest);
            next.and_then(|rest| rest.split([' ', ']']).next())
                .is_some_and(|next| has_thousands(next.trim_end_matches(',')))
        };
        if let Some(word) = grouped.find(|word| has_zero(word) || is_spaced(word)) {
            return Some((number, word));
        }
    }
    None
}

/// Whether it has a comma between a short number and three digits.
fn has_thousands(word: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let mut pairs = word.split(',').zip(word.split(',').skip(1));
    pairs.any(|(before, after)| {
        (before.len() < 3 || after.starts_with('0'))
            && after.len() == 3
            && is_digits(before)
            && is_digits(after)
    })
}
