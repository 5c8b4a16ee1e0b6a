//! Hardware counters: the L2 cache's names, and how the values of many calls combine.

use std::collections::BTreeMap;

use crate::problem::Arch;

/// Hits, then misses.
const CDNA_L2: [&str; 2] = ["TCC_HIT", "TCC_MISS"];
const RDNA_L2: [&str; 2] = ["GL2C_HIT", "GL2C_MISS"];

pub fn of_l2(arch: Option<&Arch>) -> [&'static str; 2] {
    if arch.is_some_and(|arch| arch.name().starts_with("gfx1")) { RDNA_L2 } else { CDNA_L2 }
}

/// Whether the values of two calls add up. Hardware counts have names in capitals, such as
/// `SQ_WAVES` and `TCC_HIT_sum`. Nearly all others are percentages, rates or averages.
pub fn is_count(name: &str) -> bool {
    const DERIVED_COUNTS: [&str; 4] = ["FetchSize", "WriteSize", "Wavefronts", "MemWrites32B"];
    const RATIO_WORDS: [&str; 5] = ["UTIL", "UTILIZATION", "PERCENT", "RATE", "BANDWIDTH"];
    if DERIVED_COUNTS.contains(&name) || name.starts_with("MfmaFlops") {
        return true;
    }
    let stem = name.strip_suffix("_sum").unwrap_or(name);
    !stem.contains(char::is_lowercase) && !stem.split('_').any(|word| RATIO_WORDS.contains(&word))
}

/// One kernel's counters.
#[derive(Clone, Default)]
pub struct Counters(BTreeMap<String, Readings>);

#[derive(Clone, Default)]
struct Readings {
    sum: f64,
    count: u32,
}

impl Counters {
    pub fn add(&mut self, name: &str, value: f64) {
        let readings = self.0.entry(name.to_owned()).or_default();
        readings.sum += value;
        readings.count += 1;
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The total of a count, and the mean of anything else.
    pub fn value(&self, name: &str) -> Option<f64> {
        let Readings { sum, count } = self.0.get(name)?;
        Some(if is_count(name) { *sum } else { sum / f64::from(*count) })
    }

    pub fn l2_hit_rate(&self) -> Option<f64> {
        let total = |name: &str| self.value(name).or_else(|| self.value(&format!("{name}_sum")));
        for [hits, misses] in [CDNA_L2, RDNA_L2] {
            if let (Some(hits), Some(misses)) = (total(hits), total(misses))
                && hits + misses > 0.0
            {
                return Some(hits / (hits + misses));
            }
        }
        None
    }
}

impl serde::Serialize for Counters {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names().map(|name| (name, self.value(name))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counters(readings: &[(&str, f64)]) -> Counters {
        let mut counters = Counters::default();
        for (name, value) in readings {
            counters.add(name, *value);
        }
        counters
    }

    #[test]
    fn counts_add_up_and_ratios_are_averaged() {
        for (name, expected) in [
            ("SQ_WAVES", 40.0),
            ("TCC_HIT_sum", 40.0),
            ("FetchSize", 40.0),
            ("GPU_UTIL", 20.0),
            ("MfmaUtil", 20.0),
        ] {
            assert_eq!(
                counters(&[(name, 10.0), (name, 30.0)]).value(name),
                Some(expected),
                "{name}"
            );
        }
    }

    #[test]
    fn the_hit_rate_comes_from_either_family_of_counters_and_needs_an_access() {
        assert_eq!(
            counters(&[("TCC_HIT_sum", 3.0), ("TCC_MISS_sum", 1.0)]).l2_hit_rate(),
            Some(0.75)
        );
        assert_eq!(counters(&[("GL2C_HIT", 1.0), ("GL2C_MISS", 3.0)]).l2_hit_rate(), Some(0.25));
        assert_eq!(counters(&[("TCC_HIT", 0.0), ("TCC_MISS", 0.0)]).l2_hit_rate(), None);
    }
}
