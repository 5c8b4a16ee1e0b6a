//! Writes YAML as a person would, in forms that PyYAML and YAML 1.2 read alike.

use serde_json::Value;

const LINE_WIDTH: usize = 100;

pub fn to_string(value: &Value) -> String {
    let mut out = String::new();
    block(value, 0, &mut out);
    out
}

/// Writes `value` from the current position, and ends its last line.
fn block(value: &Value, indent: usize, out: &mut String) {
    let mut first = true;
    let mut start_line = |out: &mut String| {
        if !std::mem::take(&mut first) {
            out.push_str(&" ".repeat(indent));
        }
    };
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (key, value) in map {
                start_line(out);
                out.push_str(&(key_text(key) + ":"));
                match one_line(value, indent + key.len(), indent > 0) {
                    Some(_) if value.is_null() => out.push('\n'),
                    Some(line) => out.push_str(&format!(" {line}\n")),
                    None => {
                        out.push_str(&format!("\n{}", " ".repeat(indent + 2)));
                        block(value, indent + 2, out);
                    }
                }
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                start_line(out);
                out.push_str("- ");
                match one_line(item, indent, false) {
                    Some(line) => out.push_str(&(line + "\n")),
                    None => block(item, indent + 2, out),
                }
            }
        }
        _ => out.push_str(&(flow(value) + "\n")),
    }
}

/// Scalars, and short collections of scalars, stay on their line.
fn one_line(value: &Value, column: usize, mappings_too: bool) -> Option<String> {
    let scalar = |value: &Value| !value.is_array() && !value.is_object();
    let flat = match value {
        // A range of sizes is a few short lists, which belong together.
        Value::Array(items) => items.iter().all(|item| {
            scalar(item)
                || item
                    .as_array()
                    .is_some_and(|inner| inner.len() <= 4 && inner.iter().all(Value::is_number))
        }),
        Value::Object(map) => map.is_empty() || mappings_too && map.values().all(scalar),
        _ => return Some(flow(value)),
    };
    flat.then(|| flow(value))
        .filter(|line| line.len() <= 2 || column + line.len() + 2 <= LINE_WIDTH)
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(flow).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => {
            let pair = |(key, value): (&String, _)| format!("{}: {}", key_text(key), flow(value));
            format!("{{{}}}", map.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        // PyYAML needs a point and a signed exponent to see a float.
        Value::Number(number) => match number.to_string().split_once('e') {
            Some((digits, exponent)) => {
                let point = if digits.contains('.') { "" } else { ".0" };
                let sign = if exponent.starts_with(['-', '+']) { "" } else { "+" };
                format!("{digits}{point}e{sign}{exponent}")
            }
            None => number.to_string(),
        },
        Value::Null | Value::Bool(_) => value.to_string(),
    }
}

/// Keys are read as text, but Tensile needs those of `{0: 1}` back as numbers.
fn key_text(key: &str) -> String {
    let is_bare = key.parse::<i64>().is_ok_and(|number| number.to_string() == key)
        || key.starts_with("1LDS") && key.chars().all(|c| c.is_ascii_alphanumeric());
    if is_bare { key.to_owned() } else { text(key) }
}

fn text(string: &str) -> String {
    let plain = string.starts_with(|c: char| c.is_ascii_alphabetic() || "_/".contains(c))
        && !string.ends_with(' ')
        && string.chars().all(|c| c.is_ascii_alphanumeric() || "_-./ ".contains(c))
        && !["true", "false", "null"].contains(&string.to_lowercase().as_str())
        && super::scalar::typed_by_pyyaml(string).is_none();
    if plain {
        return string.to_owned();
    }
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) => {
            format!("\\u{:04x}", c as u32)
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", string.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn short_lists_stay_on_one_line_and_lookalikes_are_quoted() {
        let value = json!({"a": [{"b": [1, 2]}, [1e-7, "yes", "4.2.0", "N"]]});
        let expected = "a:\n  - b: [1, 2]\n  - [1.0e-7, \"yes\", \"4.2.0\", N]\n";
        assert_eq!(to_string(&value), expected);
    }
}
