//! How near a measured time is to the least that the GPU's arithmetic and memory allow.

use serde::Serialize;

use super::{Gpu, peak};
use crate::problem::{Arch, Problem, Spec};

/// The time that a call is taken to need however little it does. An assumption, as is the next.
const LEAST_LAUNCH_NS: f64 = 5e3;
/// A call that takes longer than this is not explained by its launch.
const MOST_LAUNCH_NS: f64 = 15e3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Compute,
    Memory,
    Launch,
}

/// How well one call used its GPU.
#[derive(Clone, Copy, Debug)]
pub struct Efficiency {
    /// In units of 10^9 bytes, as AMD's bandwidths are. hipblaslt-bench's own column has 2^30.
    pub gb_per_s: f64,
    /// Absent on the host, and where no peak is known for the GPU or for the problem's type.
    pub roofline: Option<Roofline>,
}

#[derive(Clone, Copy, Debug)]
pub struct Roofline {
    /// The least time over the measured time. Data that stays in the cache can take it above 1.
    pub share: f64,
    pub bound: Bound,
    /// The most that a perfect kernel would save on each call.
    pub recoverable_ns: f64,
    /// The same as `share`, for arithmetic alone. Absent for a problem that does none.
    pub share_of_peak: Option<f64>,
    /// The share of the memory's published speed that it reaches.
    pub share_of_bandwidth: f64,
}

/// For a call that took `ns`. `None` for a kind whose data perfctl does not know, such as `command`.
pub fn efficiency(problem: &Problem, ns: f64, gpu: Option<&Gpu>) -> Option<Efficiency> {
    if !ns.is_finite() || ns <= 0.0 {
        return None;
    }
    let (spec, _) = problem.as_run();
    let bytes = spec.bytes_moved()?;
    let roofline = match gpu {
        Some(gpu) if !matches!(spec, Spec::Cpu(_)) => roofline(&spec, bytes, ns, gpu),
        _ => None,
    };
    Some(Efficiency { gb_per_s: bytes / ns, roofline })
}

/// The least time of one call on the usual product of an architecture, to rank calls that were not timed.
pub fn least_ns(problem: &Problem, arch: &Arch) -> f64 {
    // Where none is published, a recent GPU's balance of the two still ranks them.
    const FLOPS: f64 = 1e15;
    const BYTES: f64 = 5e12;
    let (spec, _) = problem.as_run();
    let memory = spec.bytes_moved().unwrap_or(0.0) / peak::usual_bandwidth(arch).unwrap_or(BYTES);
    let compute = spec
        .work()
        .map_or(0.0, |work| work.flops / peak::best_of(arch, work.precision).unwrap_or(FLOPS));
    (memory.max(compute) * 1e9).max(LEAST_LAUNCH_NS)
}

/// Whether choosing the solution takes longer than its kernel, and far longer than is usual.
pub fn is_slow_lookup(lookup_ns: f64, kernel_ns: f64) -> bool {
    const LEAST_NS: f64 = 50e3;
    lookup_ns > kernel_ns.max(LEAST_NS)
}

/// Whether a call that took `ns` may keep the GPU at its power limit. Of an unknown GPU, any may that
/// is long enough and does enough arithmetic for each byte.
pub fn may_be_limited_by_compute(spec: &Spec, ns: f64, gpu: Option<&Gpu>) -> bool {
    const FLOPS_PER_ELEMENT: f64 = 100.0;
    let Some(work) = spec.work().filter(|_| ns > MOST_LAUNCH_NS) else { return false };
    match gpu.and_then(|gpu| roofline(spec, work.bytes, ns, gpu)) {
        Some(roofline) => roofline.bound == Bound::Compute,
        None => work.flops / work.bytes * work.precision.bytes() > FLOPS_PER_ELEMENT,
    }
}

fn roofline(spec: &Spec, bytes: f64, ns: f64, gpu: &Gpu) -> Option<Roofline> {
    let memory_ns = bytes / peak::bandwidth(gpu)? * 1e9;
    let compute_ns = match spec.work() {
        Some(work) => work.flops / peak::published(gpu, work.precision)? * 1e9,
        None => 0.0,
    };
    let least_ns = memory_ns.max(compute_ns);
    let bound = if least_ns < LEAST_LAUNCH_NS && ns <= MOST_LAUNCH_NS {
        Bound::Launch
    } else if compute_ns > memory_ns {
        Bound::Compute
    } else {
        Bound::Memory
    };
    let recoverable_ns = (ns - least_ns.max(LEAST_LAUNCH_NS)).max(0.0);
    Some(Roofline {
        share: least_ns / ns,
        bound,
        recoverable_ns,
        share_of_peak: (compute_ns > 0.0).then_some(compute_ns / ns),
        share_of_bandwidth: memory_ns / ns,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The output layer of Qwen3-8B, which took 436 µs in a trace from an MI300X.
    const DECODE: &str = "matmul m=151936 n=15 k=4096 precision=bf16_r";

    /// Words that start with `--` are arguments for the client.
    fn problem(line: &str) -> Problem {
        let mut words = line.split(' ');
        let mut spec = Spec::of_kind(words.next().unwrap()).unwrap();
        let mut args = Vec::new();
        for word in words {
            if word.starts_with("--") {
                args.push(word.to_owned());
            } else {
                let (name, value) = word.split_once('=').unwrap();
                spec.set(name, &value.into()).unwrap();
            }
        }
        Problem::new(spec, args).unwrap()
    }

    fn gpu(arch: &str, name: &str) -> Gpu {
        Gpu { name: Some(name.to_owned()), ..Gpu::new(arch.parse().unwrap()) }
    }

    fn on_mi300x(line: &str, microseconds: f64) -> Roofline {
        let gpu = gpu("gfx942", "AMD Instinct MI300X");
        efficiency(&problem(line), microseconds * 1e3, Some(&gpu)).unwrap().roofline.unwrap()
    }

    /// The bound, the share in percent, and the microseconds to win back.
    fn rounded(roofline: Roofline) -> (Bound, f64, f64) {
        (roofline.bound, (roofline.share * 100.0).round(), (roofline.recoverable_ns / 1e3).round())
    }

    #[test]
    fn each_kind_moves_its_matrices_once() {
        let a = 64.0 * 256.0;
        let b = 256.0 * 32.0;
        let d = 64.0 * 32.0;
        let matmul = |fields: &str| format!("matmul m=64 n=32 k=256 {fields}");
        let gemm = |fields: &str| format!("gemm M=64 N=32 K=256 {fields}");
        for (line, bytes) in [
            (matmul("beta=0"), (a + b + d) * 2.0),
            (matmul("beta=1 c_type=f32_r d_type=f32_r"), (a + b) * 2.0 + d * 8.0),
            (matmul("--beta=1"), (a + b + d + d) * 2.0),
            (matmul("alpha=0 beta=1"), (d + d) * 2.0),
            (matmul("lda=4096"), (a + b + d) * 2.0),
            (matmul("batch_count=3"), (a + b + d) * 6.0),
            (matmul("batch_count=3 any_stride=true stride_a=0"), a * 2.0 + (b + d) * 6.0),
            (matmul("precision=f64_c"), (a + b + d) * 16.0),
            (matmul("use_e=true aux_type=f32_r"), (a + b + d) * 2.0 + d * 4.0),
            (
                matmul("a_type=f4_r b_type=f6_r scaleA=block scaleB=block16"),
                a / 2.0 + a / 32.0 + b * 0.75 + b / 16.0 + d * 2.0,
            ),
            (gemm("beta=0.5"), (a + b + d + d) * 4.0),
            (
                gemm("beta=0 type_A=fp4 type_B=fp8 type_D=half scale_A=Separate"),
                a / 2.0 + a / 32.0 + b + d * 2.0,
            ),
            (
                gemm("beta=0 type_A=fp8 type_B=fp8 scale_B=Separate scaleBlockSize=16"),
                a + b + b / 16.0 + d * 4.0,
            ),
            ("amax m=64 n=32 type=f16_r".to_owned(), d * 2.0),
        ] {
            assert_eq!(efficiency(&problem(&line), 1.0, None).unwrap().gb_per_s, bytes, "{line}");
        }
    }

    #[test]
    fn a_decode_gemm_is_bound_by_memory() {
        assert_eq!(rounded(on_mi300x(DECODE, 436.0)), (Bound::Memory, 54.0, 200.0));
        assert_eq!(efficiency(&problem(DECODE), 436e3, None).unwrap().gb_per_s.round(), 2865.0);
    }

    #[test]
    fn a_large_square_gemm_is_bound_by_compute() {
        let square = on_mi300x("matmul m=8192 n=8192 k=8192", 1682.0);
        assert_eq!(rounded(square), (Bound::Compute, 50.0, 841.0));
    }

    #[test]
    fn a_reduction_is_bound_by_memory() {
        assert_eq!(rounded(on_mi300x("amax m=8192 n=65536", 810.0)), (Bound::Memory, 50.0, 405.0));
    }

    #[test]
    fn a_tiny_gemm_is_bound_by_its_launch_unless_it_is_slow() {
        assert_eq!(rounded(on_mi300x("matmul", 3.0)), (Bound::Launch, 1.0, 0.0));
        assert_eq!(rounded(on_mi300x("matmul", 8.0)), (Bound::Launch, 0.0, 3.0));
        assert_eq!(rounded(on_mi300x("matmul", 60.0)), (Bound::Memory, 0.0, 55.0));
    }

    #[test]
    fn cached_data_beats_the_roof_and_leaves_nothing_to_win() {
        let cached = on_mi300x("matmul m=8192 n=1 k=8192", 20.0);
        assert_eq!(rounded(cached), (Bound::Memory, 127.0, 0.0));
    }

    #[test]
    fn what_is_not_known_is_left_out() {
        let mi355x = gpu("gfx950", "AMD Instinct MI355X");
        let unknown = gpu("gfx950", "AMD Radeon Graphics");
        for (line, gpu) in [
            (DECODE, &unknown),
            ("cpu", &mi355x),
            ("matmul precision=f32_r compute_type=xf32_r", &mi355x),
        ] {
            let efficiency = efficiency(&problem(line), 1e5, Some(gpu)).unwrap();
            assert!(efficiency.roofline.is_none(), "{line}");
        }
        assert!(efficiency(&problem("codegen"), 1e5, Some(&mi355x)).is_none());
        for ns in [0.0, f64::NAN, f64::INFINITY] {
            assert!(efficiency(&problem(DECODE), ns, Some(&mi355x)).is_none());
        }
    }
}
