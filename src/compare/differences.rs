//! What else differs between two sides: the kernel, its registers and LDS, and the time to generate it.

use serde::Serialize;

use crate::clients::{Facts, solution_name};
use crate::digest::Digest;

/// Generation is timed once on a busy host, so only a large change means anything.
const GENERATION_CHANGE: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KernelChange {
    OtherSolution,
    /// The same solution has other machine code or launch settings.
    OtherCode,
    SameCode,
    /// Nothing is known of its code.
    SameSolution,
    Unknown,
}

impl KernelChange {
    pub fn by_names(base: Option<&str>, new: Option<&str>) -> Self {
        match base.zip(new) {
            Some((base, new)) if solution_name::is_same(base, new) => Self::SameSolution,
            Some(_) => Self::OtherSolution,
            None => Self::Unknown,
        }
    }

    /// What is known once the digests of the two sides' code are added.
    pub fn with_code(self, base: Option<Digest>, new: Option<Digest>) -> Self {
        match base.zip(new) {
            Some(_) if self == Self::OtherSolution => self,
            Some((base, new)) if base == new => Self::SameCode,
            Some(_) => Self::OtherCode,
            None => self,
        }
    }

    /// With the names of the two sides' solutions.
    pub fn describe(self, base: Option<&str>, new: Option<&str>) -> String {
        match self {
            Self::OtherSolution => {
                let [base, new] = [base, new].map(Option::unwrap_or_default);
                format!("another solution: {}", solution_name::contrast(base, new).join(" → "))
            }
            Self::OtherCode => "same solution, other code".to_owned(),
            Self::SameCode => "same solution and code".to_owned(),
            Self::SameSolution => "same solution, code not compared".to_owned(),
            Self::Unknown => "kernel not known".to_owned(),
        }
    }
}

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
    found
}
