//! The kernels that Tensile can build for a problem type: those that pass its validation, and fit
//! the LDS and the registers.

mod classic;
mod lite;

/// A tile's sides go up to this.
const LONGEST_SIDE: u32 = 512;
/// Waves along M and N, those that fill a compute unit first.
const WAVE_GROUPS: [[u32; 2]; 6] = [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]];

/// All that decides which kernels can be built.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    pub is_lite: bool,
    /// Of an element as it is multiplied.
    pub bytes: u32,
    /// Of an element of A and of B in memory.
    pub stored_bytes: [u32; 2],
    /// What one result takes in registers while it is stored: itself, C, and the epilogue's vectors.
    pub store_bytes: u32,
    /// Whether neighbours in memory lie along M for A, and along N for B, rather than along K.
    pub along_tile: [bool; 2],
    /// The K of the 16 x 16 matrix instruction. Classic can do without one.
    pub instruction_depth: Option<u32>,
    pub wave_size: u32,
    /// gfx11 keeps a copy of each input in both halves of a wave.
    pub duplicates_inputs: bool,
    /// The registers that a lane has for accumulators alone.
    pub accumulator_registers: u32,
    pub lds_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiling {
    /// So many 16 x 16 instructions a wave, and so many waves, along M and N.
    Matrix { instruction_depth: u32, wave_tile: [u32; 2], wave_group: [u32; 2] },
    /// Plain arithmetic: so many results a thread, for 16 x 16 threads.
    Threads([u32; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kernel {
    pub tiling: Tiling,
    /// `DepthU`.
    pub depth: u32,
    /// It fits the LDS only with no padding against bank conflicts.
    pub unpadded: bool,
    /// It fits the registers only when it reads from LDS one step ahead, this many elements at once.
    pub narrow_reads: Option<u32>,
    /// The `NumElementsPerBatchStore` beyond which its stores may overflow the registers.
    pub most_stores: Option<u32>,
    /// Whether registers are left for a variation that needs a few more.
    pub has_room: bool,
}

impl Tiling {
    /// The macro tile.
    pub fn sides(self) -> [u32; 2] {
        match self {
            Self::Matrix { wave_tile, wave_group, .. } => {
                [16 * wave_tile[0] * wave_group[0], 16 * wave_tile[1] * wave_group[1]]
            }
            Self::Threads([m, n]) => [16 * m, 16 * n],
        }
    }

    pub fn waves(self) -> u32 {
        match self {
            Self::Matrix { wave_group, .. } => wave_group[0] * wave_group[1],
            Self::Threads(_) => 4,
        }
    }

    /// The rows and columns that one wave or thread repeats over.
    pub fn repeats(self) -> [u32; 2] {
        match self {
            Self::Matrix { wave_tile, .. } => wave_tile,
            Self::Threads(tile) => tile,
        }
    }
}

impl Limits {
    /// One kernel for each macro tile and depth. Of several layouts, that with the most waves and
    /// the squarest share for each wins, since it reads the least from LDS.
    pub fn kernels(&self) -> Vec<Kernel> {
        let mut tilings = self.tilings();
        tilings.sort_by_key(|tiling| {
            let [m, n] = tiling.repeats();
            (tiling.sides(), std::cmp::Reverse(tiling.waves()), m + n)
        });
        let mut kernels = Vec::new();
        for layouts in tilings.chunk_by(|a, b| a.sides() == b.sides()) {
            for depth in [8, 16, 32, 64, 128, 256, 512, 1024] {
                let fitting = layouts.iter().filter_map(|tiling| self.fit(*tiling, depth));
                kernels.extend(fitting.min_by_key(|kernel| {
                    let waves = std::cmp::Reverse(kernel.tiling.waves());
                    (waves, kernel.unpadded, kernel.narrow_reads.is_some())
                }));
            }
        }
        kernels
    }

    fn fit(&self, tiling: Tiling, depth: u32) -> Option<Kernel> {
        if self.is_lite {
            lite::fit(self, tiling, depth)
        } else {
            classic::fit(self, tiling, depth)
        }
    }

    fn tilings(&self) -> Vec<Tiling> {
        let mut tilings = Vec::new();
        for m in 1..=16 {
            for n in 1..=16 {
                let Some(instruction_depth) = self.instruction_depth else {
                    tilings.push(Tiling::Threads([m, n]));
                    continue;
                };
                for wave_group in WAVE_GROUPS {
                    let tiling =
                        Tiling::Matrix { instruction_depth, wave_tile: [m, n], wave_group };
                    // Fewer than four waves leave lanes idle, which only a small tile excuses.
                    let is_worthwhile = tiling.waves() == 4 || m * n <= 8;
                    if is_worthwhile && tiling.sides().iter().all(|side| *side <= LONGEST_SIDE) {
                        tilings.push(tiling);
                    }
                }
            }
        }
        tilings
    }

    /// The registers of one lane that hold a matrix tiling's results.
    fn accumulators(&self, tiling: Tiling) -> u32 {
        let [m, n] = tiling.repeats();
        m * n * (256 / self.wave_size) * self.bytes.div_ceil(4)
    }

    /// The elements of A, or of B, that one lane gives to one instruction.
    fn inputs_per_lane(&self, instruction_depth: u32) -> u32 {
        if self.duplicates_inputs {
            instruction_depth
        } else {
            16 * instruction_depth / self.wave_size
        }
    }
}
