//! What else differs between two sides: registers, LDS, kernel-generation time and the solution.

use crate::clients::{Facts, solution_name};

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
        .filter(|(base, new)| !solution_name::is_same(base, new))
    {
        found.push(format!("solution {}", solution_name::contrast(base, new).join(" → ")));
    }
    found
}
