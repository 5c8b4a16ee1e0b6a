//! Lays a logic file out as PyYAML does, so that a merged file differs from the shipped one only
//! where its meaning does.

use serde_json::Value;

use crate::yaml::{self, Reading};

/// A collection on one line goes on to the next once it is past this column.
const WIDTH: usize = 80;

pub fn to_string(document: &Value) -> String {
    let mut out = String::new();
    block(document, 0, &mut out);
    out
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

/// A scalar, or a collection of nothing else.
fn is_flat(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_scalar),
        Value::Object(map) => map.values().all(is_scalar),
        _ => true,
    }
}

/// Writes `value` from the current position, and ends its last line.
fn block(value: &Value, indent: usize, out: &mut String) {
    match value {
        Value::Array(items) if !is_flat(value) => {
            for item in items {
                start_line(indent, out);
                out.push_str("- ");
                block(item, indent + 2, out);
            }
        }
        Value::Object(map) if !is_flat(value) => {
            for (name, value) in map {
                start_line(indent, out);
                out.push_str(&key(name));
                out.push_str(if is_flat(value) { ": " } else { ":\n" });
                // A list under a key is not indented.
                let is_list = value.is_array() && !is_flat(value);
                block(value, if is_list { indent } else { indent + 2 }, out);
            }
        }
        Value::Array(items) => flow(['[', ']'], items.iter().map(scalar), indent, out),
        Value::Object(map) => {
            let pairs = map.iter().map(|(name, value)| format!("{}: {}", key(name), scalar(value)));
            flow(['{', '}'], pairs, indent, out);
        }
        _ => out.extend([scalar(value).as_str(), "\n"]),
    }
}

fn column(out: &str) -> usize {
    out.len() - out.rfind('\n').map_or(0, |end| end + 1)
}

fn start_line(indent: usize, out: &mut String) {
    if column(out) == 0 {
        out.push_str(&" ".repeat(indent));
    }
}

fn flow(brackets: [char; 2], items: impl Iterator<Item = String>, indent: usize, out: &mut String) {
    out.push(brackets[0]);
    for (position, item) in items.enumerate() {
        if position > 0 {
            out.push(',');
            out.push(if column(out) > WIDTH { '\n' } else { ' ' });
            start_line(indent, out);
        }
        out.push_str(&item);
    }
    out.extend([brackets[1], '\n']);
}

/// Keys are read as text, but Tensile needs those of `{0: 1}` back as numbers.
fn key(name: &str) -> String {
    if name.parse::<i64>().is_ok() { name.to_owned() } else { text(name) }
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Number(number) if number.is_f64() => yaml::to_string(value).trim_end().to_owned(),
        _ => value.to_string(),
    }
}

fn text(string: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_-.+/= ".contains(c);
    if string.chars().all(is_word) {
        // Only a short word or a number can be taken for something other than text.
        let is_long_name = string.len() > 5
            && string.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && !string.ends_with(' ');
        if is_long_name || yaml::document(string, Reading::PyYaml).is_ok_and(|read| read == string)
        {
            return string.to_owned();
        }
    }
    if string.chars().all(|c| c.is_ascii() && !c.is_ascii_control()) {
        return format!("'{}'", string.replace('\'', "''"));
    }
    yaml::to_string(&string.into()).trim_end().to_owned()
}
