//! What a solution's name says. It is a list of settings, hundreds of characters long.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::text::excerpt;

/// One copy of a name for all the results that have it, since a few solutions serve very many problems.
pub fn shared(name: &str) -> Arc<str> {
    static KNOWN: Mutex<BTreeSet<Arc<str>>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(name).cloned().unwrap_or_else(|| {
        let name = Arc::from(name);
        known.insert(Arc::clone(&name));
        name
    })
}

/// Such as `MT128x96x32` and `WG32_8_1`.
pub fn words(name: &str) -> Vec<&str> {
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let mut words = Vec::new();
    let mut start = 0;
    for (at, _) in name.match_indices('_') {
        if !name[at + 1..].split('_').next().is_some_and(is_number) {
            words.push(&name[start..at]);
            start = at + 1;
        }
    }
    words.push(&name[start..]);
    words
}

/// `GSU4` is the setting `GSU` with the value `4`.
pub fn setting(word: &str) -> (&str, &str) {
    word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()))
}

/// The same for one solution in every release. A newer one adds words, such as `SKFTR0`, for options
/// that the older one lacks, and so are off.
pub fn identity(name: &str) -> String {
    let is_on = |word: &&str| word.trim_start_matches(char::is_alphabetic) != "0";
    Vec::from_iter(name.split('_').filter(is_on)).join("_")
}

pub fn is_same(name: &str, other: &str) -> bool {
    name == other || identity(name) == identity(other)
}

/// Such as `MT128x96x32`.
fn tile(name: &str) -> Option<&str> {
    name.split('_').find(|word| word.starts_with("MT") && word.contains('x'))
}

/// Its tile, and how it splits K if it does. A name with no tile is only cut short.
pub fn short(name: &str) -> String {
    let Some(tile) = tile(name) else { return excerpt(name, 48) };
    let mut short =
        if name.starts_with("Custom_") { format!("custom {tile}") } else { tile.to_owned() };
    for word in name.split('_') {
        let value = |setting: &str| word.strip_prefix(setting)?.parse::<u32>().ok();
        if value("GSU").is_some_and(|parts| parts > 1) || value("SK").is_some_and(|mode| mode > 0) {
            short += &format!(" {word}");
        }
    }
    short
}

/// Tells two solutions apart: by their short names, or else by the first few settings that differ.
pub fn contrast(one: &str, other: &str) -> [String; 2] {
    const MOST_WORDS: usize = 3;
    if short(one) != short(other) {
        return [short(one), short(other)];
    }
    [(one, other), (other, one)].map(|(name, other)| {
        let identity = identity(name);
        let mut words = Vec::from_iter(identity.split('_'));
        words.retain(|word| !other.split('_').any(|shared| shared == *word));
        if words.len() > MOST_WORDS {
            words.splice(MOST_WORDS.., ["…"]);
        }
        format!("{} {}", short(name), words.join(" ")).trim_end().to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solution_keeps_its_identity_when_its_name_gains_options_that_are_off() {
        let old = "Cijk_MT64x32x64_LDSB0_WGM8";
        assert!(is_same("Cijk_MT64x32x64_LDSB0_LDSTI0_SKFTR0_WGM8", old));
        for other in [
            "Cijk_MT64x32x64_LDSB0_SK3_WGM8",
            "Cijk_MT64x32x64_LDSB1_WGM8",
            "Cijk_MT64x32x64_LDSB0_WGM0",
        ] {
            assert!(!is_same(old, other), "{other}");
        }
    }

    #[test]
    fn two_solutions_are_told_apart_by_as_little_as_it_takes() {
        let base = "Cijk_MT64x16x64_GSU1_PGR2_SK0_SU8_WGM1";
        assert_eq!(
            contrast(base, "Cijk_MT32x16x64_GSU4_PGR1_SK0"),
            ["MT64x16x64", "MT32x16x64 GSU4"]
        );
        let other = "Cijk_MT64x16x64_GSU1_LDSTI0_PGR1_SK0_SU8_WGM1";
        assert_eq!(contrast(base, other), ["MT64x16x64 PGR2", "MT64x16x64 PGR1"]);
    }

    #[test]
    fn a_setting_of_several_numbers_is_one_word() {
        assert_eq!(words("Cijk_1LDSB0_WG32_8_1_WGM8"), ["Cijk", "1LDSB0", "WG32_8_1", "WGM8"]);
    }
}
