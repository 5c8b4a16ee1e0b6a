//! What an unquoted word means.

use serde_json::Value;

/// By YAML 1.2, except that digits after a leading zero stay text. `None` is an integer of over 64 bits.
pub fn typed(plain: String) -> Option<Value> {
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(&plain);
    let sign = if plain.starts_with('-') { "-" } else { "" };
    match plain.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(true.into()),
        "false" | "False" | "FALSE" => return Some(false.into()),
        // JSON has no such numbers, so they become text that `str::parse` reads back.
        ".nan" | ".NaN" | ".NAN" => return Some("NaN".into()),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => {
            return Some(format!("{sign}inf").into());
        }
        _ if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
            return Some(plain.into());
        }
        _ => {}
    }
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        let real = plain.parse().ok().filter(|real: &f64| real.is_finite());
        return Some(real.map_or_else(|| plain.into(), Value::from));
    }
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return Some(plain.into());
    }
    let size = u64::from_str_radix(digits, radix).ok()?;
    if sign.is_empty() {
        return Some(size.into());
    }
    Some(i64::try_from(-i128::from(size)).ok()?.into())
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
