//! The only caller of the YAML library. Documents become `serde_json::Value`s, in file order.

mod locate;
mod read;
mod write;

pub use locate::{Step, line_of, line_of_error};
pub use read::{Reading, document, documents, large_document};
pub use write::to_string;

/// What PyYAML, which follows YAML 1.1, takes an unquoted word for when YAML 1.2 sees text.
fn pyyaml_scalar(plain: &str) -> Option<serde_json::Value> {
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
