//! What an unquoted word means.

use serde_json::Value;

/// A number or a truth value if it would be written just so again, and else text, as `6.10` is.
pub fn as_written(word: &str) -> Value {
    let typed = serde_json::from_str::<Value>(word).ok();
    let keeps_word = |value: &Value| {
        (value.is_number() || value.is_boolean()) && value.to_string().as_str() == word
    };
    typed.filter(keeps_word).unwrap_or_else(|| word.into())
}

/// Whether YAML may give the word a type that loses its spelling.
pub fn may_be_respelt(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['-', '+']).to_lowercase();
    let is_typed = unsigned.parse::<f64>().is_ok()
        || ["0x", "0o", "0b", ".inf", ".nan", "true", "false"]
            .iter()
            .any(|start| unsigned.starts_with(start));
    is_typed && as_written(word).is_string()
}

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
