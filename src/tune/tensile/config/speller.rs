//! A kernel's parameters as a config spells them, and the variations that are worth a timing.
//!
//! The values are the commonest among the winners in hipBLASLt's own logic.

use serde_json::{Map, Value, json};

use super::design::Group;
use super::edits::Forks;
use super::score::{Choice, Space};
use crate::clients::tensile::kernel::{Kernel, Loading, Tiling};
use crate::clients::tensile::{Dialect, ProblemType, Size, Target};
use crate::problem::Generation;

/// With no more candidates than this, all go to tiles, which matter most.
const TILES_FIRST: usize = 16;
/// How many of a group's best kernels are varied.
const LEADERS: usize = 4;

pub type KernelParameters = Map<String, Value>;

pub struct Speller<'a> {
    pub space: &'a Space,
    pub kind: &'a ProblemType,
    pub dialect: Dialect,
    pub target: &'a Target,
}

fn settings(value: Value) -> KernelParameters {
    match value {
        Value::Object(settings) => settings,
        _ => KernelParameters::new(),
    }
}

fn applicable(variations: impl IntoIterator<Item = (bool, Value)>) -> Vec<KernelParameters> {
    variations.into_iter().filter(|(applies, _)| *applies).map(|(_, it)| settings(it)).collect()
}

impl Speller<'_> {
    /// How many of so many candidates are variations.
    pub fn variation_count(&self, candidates: usize) -> usize {
        // There, one tile wins most large sizes, and its workgroup mapping matters more than the rest.
        if self.space.has_gfx950_recipes() {
            candidates / 4
        } else {
            candidates.saturating_sub(TILES_FIRST) / 3
        }
    }

    /// What every candidate has, unless it says otherwise.
    pub fn common(&self) -> Forks {
        let mut common = settings(json!({"KernelLanguage": "Assembly"}));
        if self.target.wave_size() == 32 {
            common.insert("WavefrontSize".to_owned(), 32.into());
        }
        if self.is_matrix() {
            common.extend(settings(json!({
                "ScheduleIterAlg": 3, "PrefetchGlobalRead": 2, "PrefetchLocalRead": 1, "SourceSwap": true,
            })));
        }
        common.extend(settings(match (self.dialect.is_lite(), self.is_matrix()) {
            _ if self.space.has_gfx950_recipes() => json!({
                "StreamK": 3, "GlobalSplitU": 0, "PreloadKernArgs": true, "WorkGroupMappingXCC": self.target.dies(),
                // `DirectToLds` needs each operand to lie in LDS as it does in memory.
                "TransposeLDS": u8::from(self.space.limits.along_tile != [true, true]),
            }),
            (true, _) => json!({"1LDSBuffer": 1}),
            (false, true) => json!({"VectorWidth": 1}),
            (false, false) => json!({"VectorWidth": 2, "WorkGroup": [16, 16, 1]}),
        }));
        if self.is_matrix() && self.space.limits.duplicates_inputs {
            common.insert("LocalReadVectorWidth".to_owned(), 16.into());
        }
        common.extend(settings(json!({"StaggerU": 0, "WorkGroupMapping": 8})));
        common.into_iter().map(|(name, value)| (name, vec![value])).collect()
    }

    fn is_matrix(&self) -> bool {
        self.space.limits.instruction_depth.is_some()
    }

    pub fn of(&self, choice: Choice, sizes: &[Size]) -> KernelParameters {
        let kernel = &self.space.kernels[choice.kernel];
        let mut own = settings(match kernel.tiling {
            Tiling::Matrix { instruction_depth, wave_tile: [m, n], wave_group: [across, down] } => {
                json!({"MatrixInstruction": [16, 16, instruction_depth, 1, 1, m, n, across, down]})
            }
            Tiling::Threads(tile) => json!({"ThreadTile": tile}),
        });
        own.insert("DepthU".to_owned(), kernel.depth.into());
        if self.space.has_gfx950_recipes() {
            own.extend(self.gfx950_recipe(kernel, sizes));
            return own;
        }
        own.insert("GlobalSplitU".to_owned(), choice.split.into());
        // TensileLite does so by default.
        if choice.split > 1 && !self.dialect.is_lite() {
            own.insert("GlobalSplitUAlgorithm".to_owned(), "MultipleBuffer".into());
        }
        if kernel.unpadded {
            own.extend(settings(json!({"LdsPadA": 0, "LdsPadB": 0})));
        }
        if let Some(most) = kernel.most_stores {
            own.insert("NumElementsPerBatchStore".to_owned(), most.into());
        }
        if let Some(width) = kernel.narrow_reads {
            own.extend(settings(json!({"ClusterLocalRead": 0, "LocalReadVectorWidth": width})));
        }
        own
    }

    /// What goes with a kernel's way of loading, as in the real winners.
    fn gfx950_recipe(&self, kernel: &Kernel, sizes: &[Size]) -> KernelParameters {
        let mut own = settings(json!({
            "DirectToLds": u8::from(kernel.loading == Loading::Direct),
            "1LDSBuffer": u8::from(kernel.loading == Loading::OneBuffer),
        }));
        if kernel.local_split > 1 {
            // Tensile derives the first two from the instruction.
            own.insert("WorkGroup".to_owned(), json!([16, 4, kernel.local_split]));
        }
        let has_one_step = self.space.limits.instruction_depth == Some(kernel.depth);
        if has_one_step {
            own.insert("PrefetchLocalRead".to_owned(), 0.into());
        }
        if has_one_step || kernel.narrow_reads.is_some() {
            own.insert("ClusterLocalRead".to_owned(), 0.into());
        }
        // Where one tile just covers N, A is read once and is not worth caching. Elsewhere D is not.
        let side = u64::from(kernel.tiling.sides()[1]);
        let reads_a_once =
            sizes.iter().map(|size| size.key()[1]).any(|n| n <= side && side <= 2 * n.max(32));
        let uncached = if reads_a_once { "NonTemporalA" } else { "NonTemporalD" };
        own.insert(uncached.to_owned(), self.streaming().into());
        own
    }

    /// The likelier a kernel and a variation both are, the sooner their pair comes.
    pub fn variations(&self, group: &Group, count: usize) -> Vec<KernelParameters> {
        let mut pairs = Vec::new();
        for (rank, leader) in group.ranked.iter().take(LEADERS).enumerate() {
            let kernel = &self.space.kernels[leader.choice.kernel];
            let variations = if self.space.has_gfx950_recipes() {
                self.gfx950_variations(kernel)
            } else {
                self.variations_of(kernel)
            };
            for (order, variation) in variations.into_iter().enumerate() {
                let mut varied = self.of(leader.choice, &group.sizes);
                varied.extend(variation);
                pairs.push((order + 3 * rank, varied));
            }
        }
        pairs.sort_by_key(|(lateness, _)| *lateness);
        pairs.into_iter().take(count).map(|(_, varied)| varied).collect()
    }

    /// The first three add the most in timings on an MI350X. The rest are common in AMD's kernels.
    fn gfx950_variations(&self, kernel: &Kernel) -> Vec<KernelParameters> {
        let stride = (kernel.depth * self.space.limits.bytes).max(128);
        let dies = self.target.dies();
        applicable([
            (dies > 1, json!({"WorkGroupMappingXCC": 1, "NonTemporalB": 1, "NonTemporalD": 0})),
            (
                true,
                json!({"StaggerU": 8, "StaggerUStride": stride, "NonTemporalB": 1, "NonTemporalD": 0}),
            ),
            (
                true,
                json!({"StaggerU": 16, "StaggerUStride": 2 * stride, "WorkGroupMappingXCC": 1, "NonTemporalB": 1, "NonTemporalD": 0}),
            ),
            (dies > 1, json!({"StreamKXCCMapping": dies})),
            (kernel.loading == Loading::Direct && kernel.has_room, json!({"DirectToLds": 0})),
            (true, json!({"NonTemporalA": 0, "NonTemporalD": 0})),
            (true, json!({"WorkGroupMapping": 16})),
            (true, json!({"NumElementsPerBatchStore": 16, "StorePriorityOpt": true})),
            (true, json!({"WorkGroupMapping": 4})),
            (true, json!({"WorkGroupMapping": 32})),
            (true, json!({"WorkGroupMapping": 1})),
        ])
    }

    /// The commonest first.
    fn variations_of(&self, kernel: &Kernel) -> Vec<KernelParameters> {
        let limits = &self.space.limits;
        let [m, n] = kernel.tiling.sides();
        let depth_bytes = kernel.depth * limits.bytes;
        let stride = depth_bytes.max(256);
        let dies = if self.dialect.is_lite() { self.target.dies() } else { 1 };
        // Each buffer is padded, and aligned to a power of two.
        let fits_twice = (m + n) * depth_bytes * 5 / 4 <= limits.lds_bytes / 2;
        let stores = kernel.most_stores.map_or(16, |most| (most / 4 * 2).clamp(2, 16));
        // Stream-K takes most of the scalar registers, so offsets must go in vector ones.
        let can_stream = self.has_stream_k() && kernel.has_room && kernel.tiling.waves() == 4;
        applicable([
            (true, json!({"StaggerU": 8, "StaggerUStride": stride})),
            (true, json!({"WorkGroupMapping": 1})),
            (dies > 1, json!({"WorkGroupMappingXCC": dies})),
            (can_stream, json!({"GlobalSplitU": 1, "StreamK": 3, "UseSgprForGRO": 0})),
            (self.is_matrix(), json!({"NumElementsPerBatchStore": stores})),
            (true, json!({"NonTemporalC": self.streaming(), "NonTemporalD": self.streaming()})),
            (self.dialect.is_lite() && fits_twice, json!({"1LDSBuffer": 0})),
            (
                dies > 1,
                json!({"StaggerU": 8, "StaggerUStride": stride, "WorkGroupMappingXCC": dies, "NumElementsPerBatchStore": stores}),
            ),
            (true, json!({"StaggerU": 4, "StaggerUStride": stride, "StaggerUMapping": 1})),
            (true, json!({"WorkGroupMapping": 16})),
            (true, json!({"WorkGroupMapping": 4})),
            (self.is_matrix(), json!({"StorePriorityOpt": true})),
            (true, json!({"NonTemporalA": self.streaming()})),
        ])
    }

    /// Stream-K adds up partial tiles, as a split does, and takes the place of one.
    fn has_stream_k(&self) -> bool {
        let is_possible =
            self.is_matrix() && self.target.wave_size() == 64 && self.kind.can_split_k();
        // Before lite5 it stops Tensile on integers, and has too few registers for f64.
        is_possible && (self.dialect == Dialect::Lite5 || self.kind.letters()[2] == "S")
    }

    /// The `NonTemporal` value that keeps data out of the cache.
    fn streaming(&self) -> u32 {
        if matches!(self.target.generation(), Generation::Cdna3 | Generation::Cdna4) {
            4
        } else {
            3
        }
    }

    /// What Ductile varies beside the tile. It drops the combinations that cannot be built.
    pub fn genes(&self) -> Forks {
        let streaming = [0, self.streaming()];
        let mut genes = settings(json!({
            "WorkGroupMapping": [1, 2, 4, 8, 16, 32], "StaggerU": [0, 4, 8, 16], "StaggerUStride": [-1, 256, 512],
            "StaggerUMapping": [0, 1], "NumElementsPerBatchStore": [0, 8, 16], "1LDSBuffer": [0, 1],
            "NonTemporalA": streaming, "NonTemporalB": streaming, "NonTemporalC": streaming, "NonTemporalD": streaming,
            "WaveSeparateGlobalReadA": [0, 1, 2], "WaveSeparateGlobalReadB": [0, 1, 2],
            "UnrollLoopSwapGlobalReadOrder": [0, 1], "StoreSyncOpt": [0, 1, 4],
            "StorePriorityOpt": [false, true], "SourceSwap": [false, true],
        }));
        let dies: Vec<u32> =
            [1, 2, 4, 8].into_iter().filter(|dies| *dies <= self.target.dies()).collect();
        genes.insert("WorkGroupMappingXCC".to_owned(), json!(dies));
        if self.space.has_gfx950_recipes() {
            // Each tile has its own.
            for name in ["1LDSBuffer", "NonTemporalA", "NonTemporalD"] {
                genes.shift_remove(name);
            }
            genes.insert("StreamKXCCMapping".to_owned(), json!([0, 4, 8]));
        } else if self.has_stream_k() {
            genes.insert("StreamK".to_owned(), json!([0, 3]));
        }
        if self.target.generation() == Generation::Cdna4 && !self.space.has_gfx950_recipes() {
            genes.insert("DirectToLds".to_owned(), json!([0, 1]));
        }
        let values = |values: Value| values.as_array().cloned().unwrap_or_default();
        genes.into_iter().map(|(name, list)| (name, values(list))).collect()
    }
}
