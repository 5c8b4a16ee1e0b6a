//! Values as Python prints them. rrperf's ids, tokens and command lines are made of these.

use std::fmt::Write;

use serde_json::Value;

/// The class that rrperf keeps a record field in.
pub fn class_of(field: &str) -> &'static str {
    match field {
        "types" => "TypeParameters",
        "architecture" => "GPUArchitectureTarget",
        _ => "MKNLTuple",
    }
}

/// `repr(value)`, for the value of the field named `field`.
pub fn repr(field: &str, value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(_) => json(value),
        Value::String(text) => quoted(text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| repr(field, item)).collect();
            format!("({})", items.join(", "))
        }
        Value::Object(members) => {
            call(class_of(field), members.iter().map(|(k, v)| (k.as_str(), v)))
        }
    }
}

/// `str(value)`.
pub fn plain(field: &str, value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(tile) if field == "swizzleTileSize" => {
            format!("{}x{}/{}x{}", tile["m"], tile["k"], tile["n"], tile["l"])
        }
        _ => repr(field, value),
    }
}

/// `Class(name=value, ...)`.
pub fn call<'a>(class: &str, arguments: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let arguments: Vec<_> =
        arguments.map(|(name, value)| format!("{name}={}", repr(name, value))).collect();
    format!("{class}({})", arguments.join(", "))
}

/// `json.dumps(value, sort_keys=True)`.
pub fn json(value: &Value) -> String {
    let mut out = String::with_capacity(1000);
    write_json(value, &mut out);
    out
}

fn write_json(value: &Value, out: &mut String) {
    match value {
        Value::Number(number) if number.is_f64() => {
            out.push_str(&float(number.as_f64().unwrap_or_default()));
        }
        Value::String(text) => write_json_text(text, out),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_json(item, out);
            }
            out.push(']');
        }
        Value::Object(members) => {
            let mut sorted: Vec<_> = members.iter().collect();
            sorted.sort_unstable_by_key(|(name, _)| *name);
            out.push('{');
            for (index, (name, member)) in sorted.into_iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_json_text(name, out);
                out.push_str(": ");
                write_json(member, out);
            }
            out.push('}');
        }
        Value::Number(number) => drop(write!(out, "{number}")),
        Value::Bool(on) => out.push_str(if *on { "true" } else { "false" }),
        Value::Null => out.push_str("null"),
    }
}

fn write_json_text(text: &str, out: &mut String) {
    // Nearly every name and value is plain, and an id has over a hundred of them.
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return out.extend(["\"", text, "\""]);
    }
    for c in Value::from(text).to_string().chars() {
        if c < '\x7f' {
            out.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                out.push_str(&format!("\\u{unit:04x}"));
            }
        }
    }
}

/// Both languages print the shortest digits and switch to an exponent at the same sizes; Python
/// gives the exponent a sign and two digits.
fn float(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e').map(|(digits, e)| (digits, e.parse::<i32>())) {
        Some((digits, Ok(exponent))) => format!("{digits}e{exponent:+03}"),
        _ => text,
    }
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escaped = |c: char| match c {
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        '\t' => "\\t".to_owned(),
        _ if c == quote || c == '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", c as u32),
        _ => c.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_switch_to_an_exponent_where_python_does() {
        let printed = [0.0001, 1e-5, 1e15, 1e16, -0.0, 2.5e120].map(float);
        let expected = ["0.0001", "1e-05", "1000000000000000.0", "1e+16", "-0.0", "2.5e+120"];
        assert_eq!(printed, expected);
    }
}
