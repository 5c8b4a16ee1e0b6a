//! A kernel, its tiling, and the limits that it must fit.

/// Whose rules a kernel follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generator {
    Classic,
    Lite,
    /// TensileLite 5 on gfx950, for the types whose winners are known. Every kernel has Stream-K.
    Gfx950,
}

/// How A and B get from memory into LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loading {
    /// `DirectToLds`, which needs two buffers and no registers.
    Direct,
    TwoBuffers,
    OneBuffer,
}

/// All that decides which kernels can be built.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    pub generator: Generator,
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
    pub loading: Loading,
    /// `LocalSplitU`: so many copies of the tiling's waves each take a part of the depth.
    pub local_split: u32,
    /// It fits the LDS only with no padding against bank conflicts.
    pub unpadded: bool,
    /// It fits the registers only when it reads from LDS one step ahead, this many elements at once.
    pub narrow_reads: Option<u32>,
    /// The `NumElementsPerBatchStore` beyond which its stores may overflow the registers.
    pub most_stores: Option<u32>,
    /// Whether registers are left for a variation that needs a few more.
    pub has_room: bool,
}

impl Kernel {
    /// With nothing that a tight fit calls for.
    pub(super) fn plain(tiling: Tiling, depth: u32, loading: Loading) -> Self {
        Self {
            tiling,
            depth,
            loading,
            local_split: 1,
            unpadded: false,
            narrow_reads: None,
            most_stores: None,
            has_room: false,
        }
    }

    pub fn waves(&self) -> u32 {
        self.tiling.waves() * self.local_split
    }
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
    /// The registers of one lane that hold a matrix tiling's results.
    pub(super) fn accumulators(&self, tiling: Tiling) -> u32 {
        let [m, n] = tiling.repeats();
        m * n * (256 / self.wave_size) * self.bytes.div_ceil(4)
    }

    /// The elements of A, or of B, that one lane gives to one instruction.
    pub(super) fn inputs_per_lane(&self, instruction_depth: u32) -> u32 {
        if self.duplicates_inputs {
            instruction_depth
        } else {
            16 * instruction_depth / self.wave_size
        }
    }
}
