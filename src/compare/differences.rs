//! What else differs between two sides: registers, LDS, kernel-generation time and the solution.

use crate::clients::{Facts, is_same_solution};
use crate::text::excerpt;

/// Generation is timed once on a busy host, so only a large change means anything.
const GENERATION_CHANGE: f64 = 0.2;

pub fn between(base: &Facts, new: &Facts) -> Vec<String> {
    let mut found = Vec::new();
    if let Some((base, new)) = base.resources.zip(new.resources) {
        let counts = [
            ("SGPRs", base.sgpr, new.sgpr),
            ("VGPRs", base.vgpr, new.vgpr),
            ("AGPRs", base.agpr, new.agpr),
            ("LDS bytes", base.lds_bytes, new.lds_bytes),
        ];
        let changed = counts.into_iter().filter(|(_, base, new)| base != new);
        found.extend(changed.map(|(name, base, new)| format!("{name} {base} → {new}")));
    }
    if let Some((base, new)) = base
        .generate_ns
        .zip(new.generate_ns)
        .filter(|(base, new)| (new / base - 1.0).abs() >= GENERATION_CHANGE)
    {
        found.push(format!("kernel generation {:.2} s → {:.2} s", base / 1e9, new / 1e9));
    }
    if let Some((base, new)) = base
        .solution_name
        .as_ref()
        .zip(new.solution_name.as_ref())
        .filter(|(base, new)| !is_same_solution(base, new))
    {
        found.push(format!("solution {}", differing_words(base, new)));
    }
    found
}

/// Solution names run to hundreds of characters. The tile comes early, so the first few settings that
/// differ say the most.
fn differing_words(base: &str, new: &str) -> String {
    const MOST_WORDS: usize = 3;
    let only_in = |name: &str, other: &str| {
        let mut words: Vec<_> = name.split('_').collect();
        words.retain(|word| !other.split('_').any(|shared| shared == *word));
        if words.len() > MOST_WORDS {
            words.splice(MOST_WORDS.., ["…"]);
        }
        if words.is_empty() { "(nothing)".to_owned() } else { excerpt(&words.join(" "), 60) }
    };
    format!("{} → {}", only_in(base, new), only_in(new, base))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Facts {
        Facts { solution_name: Some(name.into()), ..Facts::default() }
    }

    #[test]
    fn another_solution_is_told_by_its_first_differing_settings() {
        let base = named("Cijk_MT64x16x64_GSU1_PGR2_SU8_WGM1");
        assert_eq!(
            between(&base, &named("Cijk_MT32x16x64_GSU4_PGR1_SU0_WGM1")),
            ["solution MT64x16x64 GSU1 PGR2 … → MT32x16x64 GSU4 PGR1 …"]
        );
        assert!(between(&base, &named("Cijk_MT64x16x64_GSU1_LDSTI0_PGR2_SU8_WGM1")).is_empty());
    }
}
