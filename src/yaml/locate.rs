//! Finds the line of a value after the document has been read, for error messages.

use super::events::{Event, Events, Located};

#[derive(Clone, Debug)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The line, from 1, of the value at `path`, or of the deepest part of `path` that exists.
/// The line of a mapping's value is that of its key.
pub fn line_of(text: &str, path: &[Step]) -> usize {
    let mut line = 1;
    walk(&mut Events::of(text), path, &mut line);
    line
}

/// The line of each item of the list under a key, in every document of the text.
pub fn lines_of_items(text: &str, key: &str) -> Vec<usize> {
    let (mut events, mut lines) = (Events::of(text), Vec::new());
    while let Some(root) = next_member(&mut events) {
        if !matches!(root.event, Event::MappingStart) {
            skip(&mut events, &root);
            continue;
        }
        while let Some(name) = next_member(&mut events) {
            let Some(value) = next_member(&mut events) else { break };
            if !is_text(&name, key) || !matches!(value.event, Event::ListStart) {
                skip(&mut events, &value);
                continue;
            }
            while let Some(item) = next_member(&mut events) {
                lines.push(item.line);
                skip(&mut events, &item);
            }
        }
    }
    lines
}

fn walk(events: &mut Events, path: &[Step], line: &mut usize) -> Option<()> {
    let mut value = next_member(events)?;
    *line = value.line;
    for step in path {
        match (step, &value.event) {
            (Step::Index(index), Event::ListStart) => {
                for _ in 0..*index {
                    skip_member(events)?;
                }
                value = next_member(events)?;
                *line = value.line;
            }
            (Step::Key(name), Event::MappingStart) => {
                let mut key = next_member(events)?;
                while !is_text(&key, name) {
                    skip_member(events)?;
                    key = next_member(events)?;
                }
                *line = key.line;
                value = next_member(events)?;
            }
            _ => return None,
        }
    }
    Some(())
}

fn is_text(value: &Located, wanted: &str) -> bool {
    matches!(&value.event, Event::Scalar { text, .. } if text == wanted)
}

/// The start of the next value, or `None` at the end of the list, mapping or text.
fn next_member(events: &mut Events) -> Option<Located> {
    events.next().ok().filter(|next| !matches!(next.event, Event::End | Event::StreamEnd))
}

fn skip_member(events: &mut Events) -> Option<()> {
    let member = next_member(events)?;
    skip(events, &member);
    Some(())
}

/// Reads to the end of the value that has started.
fn skip(events: &mut Events, start: &Located) {
    let mut depth = usize::from(matches!(start.event, Event::ListStart | Event::MappingStart));
    while depth > 0 {
        match events.next().map(|next| next.event) {
            Ok(Event::ListStart | Event::MappingStart) => depth += 1,
            Ok(Event::End) => depth -= 1,
            Ok(Event::StreamEnd) | Err(_) => return,
            Ok(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_keys_and_items() {
        let text = "a: 1\nb:\n  - x\n  - c:\n      d: 1\n";
        assert_eq!(line_of(text, &["b".into()]), 2);
        assert_eq!(line_of(text, &["b".into(), 0.into()]), 3);
        assert_eq!(line_of(text, &["b".into(), 1.into(), "c".into(), "d".into()]), 5);
        assert_eq!(lines_of_items(&format!("{text}---\nb: [y]"), "b"), [3, 4, 7]);
    }
}
