//! What stands in a secret's place.

pub const HIDDEN: &str = "<secret>";
/// For a baseline whose variable has another value than the new build's.
pub const HIDDEN_FOR_BASELINE: &str = "<baseline secret>";

pub fn is_placeholder(value: &str) -> bool {
    value == HIDDEN || value == HIDDEN_FOR_BASELINE
}
