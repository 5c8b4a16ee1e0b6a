//! What the score knows of a kernel on a size: the share of work that is wasted, reuse, and the
//! shapes that suit the hardware.

use crate::clients::tensile::kernel::{Kernel, Limits, Loading};

const MOST_SPLITS: u32 = 64;
/// Each part of a split K needs enough depth to pay for adding the parts up.
const LEAST_K_PER_SPLIT: f64 = 64.0;
/// Tensile's `MaxWorkspaceSize`, which must hold every part's results.
const WORKSPACE_BYTES: f64 = (128 << 20) as f64;

/// The features that only kernels for gfx950 have. Weights for other GPUs may lack them.
pub const OF_GFX950: [&str; 3] = ["direct_to_lds", "hand_written_loop", "log_local_split"];

/// A size on a GPU.
#[derive(Clone)]
pub struct Gemm {
    pub m: f64,
    pub n: f64,
    pub batch: f64,
    pub k: f64,
    pub compute_units: f64,
    pub can_split: bool,
}

/// The share of the last round that is used, when `parts` go in whole rounds.
fn fill(parts: f64) -> f64 {
    parts / parts.ceil()
}

impl Gemm {
    fn tiles(&self, kernel: &Kernel) -> f64 {
        let [m, n] = kernel.tiling.sides();
        (self.m / f64::from(m)).ceil() * (self.n / f64::from(n)).ceil() * self.batch
    }

    /// The values of `GlobalSplitU` worth trying: none, enough to cover the GPU, and a third of that.
    pub fn splits(&self, kernel: &Kernel) -> Vec<u32> {
        let mut splits = vec![1];
        let most = (self.compute_units / self.tiles(kernel))
            .min(self.k / LEAST_K_PER_SPLIT.max(f64::from(kernel.depth)))
            .min(WORKSPACE_BYTES / (4.0 * self.m * self.n * self.batch));
        let most = (most as u32).min(MOST_SPLITS);
        for split in [most / 3, most] {
            if self.can_split && split > 1 {
                splits.push(split);
            }
        }
        splits
    }

    /// Whether a tile is so much larger than the size that no score could save it.
    pub fn wastes(&self, kernel: &Kernel) -> bool {
        let [m, n] = kernel.tiling.sides();
        f64::from(m) > 2.0 * self.m.max(64.0) || f64::from(n) > 2.0 * self.n.max(64.0)
    }
}

/// Declares the features once, with the names that a model's file gives their weights under.
macro_rules! features {
    ($values:ident; $($name:literal => $value:expr,)*) => {
        pub const NAMES: &[&str] = &[$($name),*];
        pub type Features = [f64; NAMES.len()];

        fn list($values: &Quantities) -> Features {
            [$(f64::from($value)),*]
        }
    };
}

/// Logarithms are natural, and are taken relative to a usual value so that weights stay small.
struct Quantities {
    m: u32,
    n: u32,
    m_fill: f64,
    n_fill: f64,
    one_tile_m: bool,
    one_tile_n: bool,
    gpu_fill: f64,
    rounds: f64,
    loop_fill: f64,
    log_loops: f64,
    log_k: f64,
    log_reuse: f64,
    log_shape: f64,
    log_depth: f64,
    log_bytes: f64,
    log_split: f64,
    lds_share: f64,
    along_tile: u32,
    odd_along_tile: u32,
    waves: u32,
    unpadded: bool,
    narrow_reads: bool,
    is_direct: bool,
    local_split: u32,
}

features! { q;
    "log_m_fill" => q.m_fill.ln(),
    "log_n_fill" => q.n_fill.ln(),
    "m_divides" => q.m_fill == 1.0,
    "n_divides" => q.n_fill == 1.0,
    "one_tile_covers_m" => q.one_tile_m,
    "one_tile_covers_n" => q.one_tile_n,
    "log_gpu_fill" => q.gpu_fill.ln(),
    "gpu_fill" => q.gpu_fill,
    "gpu_fill_with_deep_k" => q.gpu_fill * q.log_k,
    "useful_share" => (q.gpu_fill * q.m_fill * q.n_fill).powi(4),
    "log_rounds" => q.rounds.ln(),
    "one_round" => q.rounds == 1.0,
    "log_loop_fill" => q.loop_fill.ln(),
    "short_loop" => (-q.log_loops).exp(),
    "reuse" => q.log_reuse,
    "reuse_squared" => q.log_reuse * q.log_reuse,
    "reuse_with_deep_k" => q.log_reuse * q.log_k,
    "reuse_with_rounds" => q.log_reuse * q.rounds.ln().min(3.0),
    "reuse_with_wide_type" => q.log_reuse * q.log_bytes,
    "tall_tile" => q.log_shape,
    "oblong_tile" => q.log_shape * q.log_shape,
    "depth" => q.log_depth,
    "depth_squared" => q.log_depth * q.log_depth,
    "depth_with_deep_k" => q.log_depth * q.log_k,
    "depth_with_reuse" => q.log_depth * q.log_reuse,
    "depth_with_wide_type" => q.log_depth * q.log_bytes,
    "depth_with_k_strided" => q.log_depth * f64::from(q.along_tile),
    "m_power_of_two" => q.m.is_power_of_two(),
    "n_power_of_two" => q.n.is_power_of_two(),
    "m_multiple_of_64" => q.m.is_multiple_of(64),
    "n_multiple_of_64" => q.n.is_multiple_of(64),
    "m_multiple_of_32" => q.m.is_multiple_of(32),
    "n_multiple_of_32" => q.n.is_multiple_of(32),
    "side_of_256" => q.m == 256 || q.n == 256,
    "side_over_256" => q.m.max(q.n) > 256,
    "odd_repeats_with_k_strided" => q.odd_along_tile,
    "few_waves" => q.waves < 4,
    "lds_share" => q.lds_share,
    "lds_over_half" => q.lds_share > 0.5,
    "unpadded" => q.unpadded,
    "narrow_reads" => q.narrow_reads,
    "splits" => q.log_split > 0.0,
    "log_split" => q.log_split,
    "split_with_deep_k" => q.log_split * q.log_k,
    "direct_to_lds" => q.is_direct,
    "hand_written_loop" => q.is_direct && [q.m, q.n] == [256, 256],
    "log_local_split" => f64::from(q.local_split).ln(),
}

pub fn of(gemm: &Gemm, limits: &Limits, kernel: &Kernel, split: u32) -> Features {
    let [m, n] = kernel.tiling.sides();
    let repeats = kernel.tiling.repeats();
    let side_m = f64::from(m);
    let side_n = f64::from(n);
    let split = f64::from(split);
    let depth_bytes = f64::from(kernel.depth * limits.bytes);
    let rounds = gemm.tiles(kernel) * split / gemm.compute_units;
    let loops = gemm.k / split / f64::from(kernel.depth);
    let is_odd = |which: usize| limits.along_tile[which] && repeats[which] % 2 == 1;
    list(&Quantities {
        m,
        n,
        m_fill: fill(gemm.m / side_m),
        n_fill: fill(gemm.n / side_n),
        one_tile_m: gemm.m <= side_m,
        one_tile_n: gemm.n <= side_n,
        gpu_fill: fill(rounds),
        rounds: rounds.ceil(),
        loop_fill: fill(loops),
        log_loops: loops.ceil().ln(),
        log_k: (gemm.k / 2048.0).ln().clamp(-4.0, 3.0),
        log_reuse: (side_m * side_n / (side_m + side_n) / 48.0).ln(),
        log_shape: (side_m / side_n).ln(),
        log_depth: (depth_bytes / 128.0).ln(),
        log_bytes: (f64::from(limits.bytes) / 2.0).ln(),
        log_split: split.ln(),
        lds_share: (side_m + side_n) * depth_bytes / f64::from(limits.lds_bytes),
        along_tile: u32::from(limits.along_tile[0]) + u32::from(limits.along_tile[1]),
        odd_along_tile: u32::from(is_odd(0)) + u32::from(is_odd(1)),
        waves: kernel.waves(),
        is_direct: kernel.loading == Loading::Direct,
        local_split: kernel.local_split,
        unpadded: kernel.unpadded,
        narrow_reads: kernel.narrow_reads.is_some(),
    })
}
