//! The kernels that Tensile can build for a problem type: those that pass its validation, and fit
//! the LDS and the registers.

mod classic;
mod gfx950;
mod lite;
mod operand;
mod tiling;

pub use tiling::{Generator, Kernel, Limits, Loading, Tiling};

/// A tile's sides go up to this.
const LONGEST_SIDE: u32 = 512;
/// Waves along M and N, those that fill a compute unit first.
const WAVE_GROUPS: [[u32; 2]; 6] = [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]];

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
                    let waves = std::cmp::Reverse(kernel.waves());
                    (waves, kernel.loading, kernel.unpadded, kernel.narrow_reads.is_some())
                }));
            }
        }
        kernels
    }

    fn fit(&self, tiling: Tiling, depth: u32) -> Option<Kernel> {
        match self.generator {
            Generator::Classic => classic::fit(self, tiling, depth),
            Generator::Lite => lite::fit(self, tiling, depth),
            Generator::Gfx950 => gfx950::fit(self, tiling, depth),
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
}
