//! Whether a GEMM that is called in a loop finds its data in the GPU's cache, as an application's
//! seldom does.

use super::matmul::Matmul;
use super::{Arch, Generation, Kind, Problem, Spec};
use crate::text::counted;

/// What hipblaslt-bench's own tuning rotates through: twice the largest cache.
pub const COLD_ROTATING_MIB: u32 = 512;

/// The last-level cache of the generation's largest GPU.
fn cache_mib(arch: &Arch) -> Option<u32> {
    match arch.generation() {
        Generation::Cdna1 | Generation::Cdna2 => Some(8),
        Generation::Cdna3 | Generation::Cdna4 => Some(256),
        Generation::Rdna3 => Some(96),
        Generation::Rdna4 => Some(64),
        Generation::Gfx1250 | Generation::Other => None,
    }
}

fn runs_from_cache(spec: &Spec, arch: &Arch) -> bool {
    let (Spec::Matmul(matmul), Some(cache)) = (spec, cache_mib(arch)) else { return false };
    let fits = |bytes: f64| bytes <= f64::from(cache << 20);
    matmul.rotating == 0 && matmul.bytes_moved().is_some_and(fits)
}

/// What a report should say of these timed problems, if any ran from the cache.
pub fn note<'a>(timed: impl Iterator<Item = &'a Problem>, arch: &Arch) -> Option<String> {
    let count = timed.filter(|problem| runs_from_cache(&problem.as_run().0, arch)).count();
    (count > 0).then(|| {
        format!(
            "{} ran from the cache, and may be slower in an application; `suite --cold` prevents that.",
            counted(count, "GEMM")
        )
    })
}

/// Gives a GEMM rotating buffers, unless it has its own.
pub fn make_cold(spec: &mut Spec) {
    if let Spec::Matmul(matmul) = spec
        && matmul.rotating == 0
    {
        matmul.rotating = COLD_ROTATING_MIB;
    }
}

/// Undoes what a profile log sets to keep the data and the kernel out of the caches.
pub fn make_warm(matmul: &mut Matmul) {
    matmul.rotating = 0;
    matmul.flush = false;
}
