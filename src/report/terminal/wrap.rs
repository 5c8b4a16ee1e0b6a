//! Text in lines of a given width on the screen.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A client's message must not move the cursor or recolour the terminal, nor make XML invalid.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

pub fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// A word that is too long, such as a path, gets a line to itself and stays whole.
pub fn at_spaces(text: &str, width: usize) -> Vec<String> {
    if width_of(text) <= width {
        return vec![text.to_owned()];
    }
    let mut lines: Vec<String> = Vec::new();
    for word in words(text) {
        match lines.last_mut() {
            Some(line) if width_of(line) + 1 + width_of(word) <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// A command in backticks counts as one word.
fn words(text: &str) -> Vec<&str> {
    let are_paired = text.matches('`').count().is_multiple_of(2);
    let mut words = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    for (at, c) in text.char_indices() {
        is_quoted ^= c == '`' && are_paired;
        if c == ' ' && !is_quoted {
            words.push(&text[start..at]);
            start = at + 1;
        }
    }
    words.push(&text[start..]);
    words.retain(|word| !word.is_empty());
    words
}

/// No line is too long: a word is cut if it must be.
pub fn lines(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in at_spaces(text, width) {
        if width_of(&line) <= width {
            lines.push(line);
            continue;
        }
        let mut piece = String::new();
        let mut used = 0;
        for c in line.chars() {
            let own = c.width().unwrap_or(0);
            if used + own > width && !piece.is_empty() {
                lines.push(std::mem::take(&mut piece));
                used = 0;
            }
            piece.push(c);
            used += own;
        }
        lines.push(piece);
    }
    lines
}
