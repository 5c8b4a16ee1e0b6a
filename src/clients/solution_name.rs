//! What a solution's name says. It is a list of settings, hundreds of characters long.

use crate::text::excerpt;

/// The same for one solution in every release. A newer one adds words, such as `SKFTR0`, for options
/// that the older one lacks, and so are off.
pub fn identity(name: &str) -> String {
    let is_on = |word: &&str| word.trim_start_matches(char::is_alphabetic) != "0";
    Vec::from_iter(name.split('_').filter(is_on)).join("_")
}

pub fn is_same(name: &str, other: &str) -> bool {
    name == other || identity(name) == identity(other)
}

/// Such as `128x96x32`.
pub fn tile(name: &str) -> Option<&str> {
    name.split('_').find_map(|word| word.strip_prefix("MT").filter(|tile| tile.contains('x')))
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
        assert_eq!(contrast(base, "Cijk_MT32x16x64_GSU4_PGR1_SK0"), ["64x16x64", "32x16x64 GSU4"]);
        let other = "Cijk_MT64x16x64_GSU1_LDSTI0_PGR1_SK0_SU8_WGM1";
        assert_eq!(contrast(base, other), ["64x16x64 PGR2", "64x16x64 PGR1"]);
    }
}
