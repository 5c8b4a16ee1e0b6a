//! What an unquoted word means to a Python program.

use serde_json::Value;

/// What PyYAML, which follows YAML 1.1, takes a word for when YAML 1.2 sees text.
pub fn typed_by_pyyaml(plain: &str) -> Option<Value> {
    match plain {
        "yes" | "Yes" | "YES" | "on" | "On" | "ON" => return Some(true.into()),
        "no" | "No" | "NO" | "off" | "Off" | "OFF" => return Some(false.into()),
        _ => {}
    }
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(plain);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let radix = if unsigned.starts_with('0') { 8 } else { 10 };
    let number = i64::from_str_radix(&plain.replace('_', ""), radix).ok()?;
    Some(number.into())
}
