//! YAML lets an anchor be defined again, but `serde_yaml` then takes its aliases to the wrong value.

use std::borrow::Cow;
use std::collections::HashMap;

/// Numbers each later definition of an anchor, and the aliases that follow it. No line moves.
pub fn made_unique(text: Cow<'_, str>) -> Cow<'_, str> {
    let mut definitions: HashMap<&str, usize> = HashMap::new();
    let mut renamed = String::new();
    let mut copied = 0;
    for sign in memchr::memchr2_iter(b'&', b'*', text.as_bytes()) {
        let Some(name) = name_after(&text, sign) else { continue };
        let count = definitions.entry(name).or_default();
        if text[sign..].starts_with('&') {
            *count += 1;
        }
        if *count > 1 {
            let end = sign + 1 + name.len();
            renamed += &format!("{}--{count}", &text[copied..end]);
            copied = end;
        }
    }
    if copied == 0 { text } else { (renamed + &text[copied..]).into() }
}

/// The name after a `&` or `*`, if that stands where a value starts and not in a comment.
fn name_after(text: &str, sign: usize) -> Option<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let name = text[sign + 1..].split(|c| !is_in_name(c)).next()?;
    // Looking no further back than this keeps a file of one long line quick.
    let before = &text[text.floor_char_boundary(sign.saturating_sub(400))..sign];
    let line = before.rsplit(['\n', '\r']).next()?.trim();
    let starts_value = line.is_empty()
        || line.ends_with([':', '-', ',', '[', '{'])
        || line.rsplit([' ', '[']).next()?.starts_with('!');
    let is_comment = line.starts_with('#')
        || line.rsplit_once(" #").is_some_and(|(code, _)| !ends_in_quotes(code));
    (starts_value && !name.is_empty() && !is_comment && !ends_in_quotes(line)).then_some(name)
}

fn ends_in_quotes(line: &str) -> bool {
    let mut open = None;
    let mut previous = ' ';
    for c in line.chars() {
        if open == Some(c) && (c == '\'' || previous != '\\') {
            open = None;
        } else if open.is_none() && "\"'".contains(c) && " [{,'".contains(previous) {
            open = Some(c);
        }
        previous = c;
    }
    open.is_some()
}
