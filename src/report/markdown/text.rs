//! Other people's text in Markdown, where it must stay text.

use crate::report::terminal::printable;
use crate::text::excerpt;

const LINE_CHARS: usize = 400;

/// Text that starts no markup, link, mention or table cell.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    let text = printable(&excerpt(text, LINE_CHARS));
    let text = text.replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.");
    for (at, c) in text.char_indices() {
        let starts_list = at == 0
            && "-+=".contains(c)
            && !text[1..].starts_with(|next: char| next.is_ascii_digit());
        if "\\`*_[]<>|~&#$!".contains(c) || starts_list {
            plain.push('\\');
        }
        plain.push(c);
        // GitHub finds mentions and references after it has read the escapes.
        if c == '#' || c == '@' && !is_inside_a_name(&text[..at], &text[at + 1..]) {
            plain.push('\u{200b}');
        }
    }
    plain
}

/// As in Jenkins's `workspace@2`, which is neither a mention nor an address, and may be pasted.
fn is_inside_a_name(before: &str, after: &str) -> bool {
    let rest = after.split(['/', ' ']).next().unwrap_or_default();
    before.ends_with(|c: char| c.is_ascii_alphanumeric()) && !rest.contains('.')
}

/// Text to paste. Nothing in a code span is markup, so nothing in it needs changing.
pub fn code(text: &str) -> String {
    let text = printable(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let space = if longest_run > 0 { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}
