//! Puts a new config together.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::design;
use super::edits::Forks;
use super::request::{Backend, Scheme, TuneConfig};
use super::score::{Model, Space};
use super::speller::{KernelParameters, Speller};
use crate::clients::tensile::kernel::Loading;
use crate::clients::tensile::{Dialect, ProblemType, Size};

const CANDIDATES_PER_SIZE: usize = 64;
const DUCTILE_TILES: usize = 200;
/// Twice the last cache of an MI300, so that inputs come from memory, as in an application.
const ROTATING_MIB: u64 = 512;

const SPLITS: [&str; 2] = ["StreamK", "GlobalSplitU"];

/// The values of a group: every combination of `forks`, with each of `listed`.
struct Group {
    forks: Forks,
    listed: Vec<Candidate>,
    sizes: Vec<Size>,
}

struct Candidate {
    settings: KernelParameters,
    /// Minus the logarithm of its chance, by which Ductile draws its first population.
    cost: f64,
}

impl TuneConfig {
    /// One config; or for Ductile, whose weights and checkpoint are those of a config, one a group.
    pub(super) fn configs(&self, kind: &ProblemType, sizes: &[Size]) -> Result<Vec<Value>> {
        let groups = match self.scheme {
            Scheme::Designed => self.designed_groups(kind, sizes)?,
            Scheme::Basic => vec![self.basic_group(kind, sizes)?],
        };
        if self.backend == Backend::Tensile {
            return Ok(vec![self.config(kind, &groups)]);
        }
        let mut configs = Vec::new();
        for group in groups.chunks(1) {
            let mut config = self.config(kind, group);
            config["Backend"] = ductile(&group[0].listed);
            configs.push(config);
        }
        Ok(configs)
    }

    fn config(&self, kind: &ProblemType, groups: &[Group]) -> Value {
        let mut benchmark = vec![Value::Object(kind.0.clone())];
        benchmark.extend(groups.iter().map(|group| self.section(kind, group)));
        let mut logic = self.target.library_logic();
        if self.dialect.is_lite() && self.scheme == Scheme::Designed {
            logic["LibraryType"] = "Equality".into();
        }
        let mut config = json!({"GlobalParameters": self.header(kind, groups), "BenchmarkProblems": [benchmark], "LibraryLogic": logic});
        if self.edits.library_client {
            config["LibraryClient"] = Value::Null;
        }
        config
    }

    fn header(&self, kind: &ProblemType, groups: &[Group]) -> Map<String, Value> {
        let header = match self.scheme {
            Scheme::Designed => json!({
                "KernelTime": true, "NumWarmups": 10, "EnqueuesPerSync": 20, "SleepPercent": 50, "NumElementsToValidate": 256,
                // Random integers in A and B; alpha 1 and beta 0, as in most applications.
                "DataInitTypeAB": 3, "DataInitTypeAlpha": 1, "DataInitTypeBeta": 0,
                "PrintSolutionRejectionReason": true, "RotatingBufferSize": ROTATING_MIB, "FlushCount": copies(kind, groups),
            }),
            Scheme::Basic => json!({
                "MinimumRequiredVersion": "4.2.0", "ForceRedoBenchmarkProblems": true, "ForceRedoLibraryLogic": true,
                "ForceRedoLibraryClient": true, "CMakeBuildType": "Release", "EnqueuesPerSync": 1, "SyncsPerBenchmark": 1,
                "LibraryPrintDebug": false, "NumElementsToValidate": 0, "ValidationMaxToPrint": 4, "ValidationPrintValids": false,
                "ShortNames": false, "MergeFiles": false, "Platform": 0, "Device": 0, "KernelTime": true, "PinClocks": false,
                "SleepPercent": 50, "DataInitTypeBeta": 0, "SolutionSelectionAlg": 1, "PrintWinnersOnly": 1,
                "PrintSolutionRejectionReason": true, "DataInitTypeAB": 0,
            }),
        };
        let mut header = header.as_object().cloned().unwrap_or_default();
        header.retain(|key, _| self.dialect.has_global(key));
        if self.dialect == Dialect::Lite5 {
            header.shift_remove("MinimumRequiredVersion");
            header.entry("PrintWinnersOnly").and_modify(|value| *value = true.into());
            // Otherwise it asks the GPU for its clock, and may stop to prompt for it.
            header.insert("UseEffLike".to_owned(), false.into());
        }
        // Otherwise each group's helper kernels are compiled for every GPU that Tensile knows.
        let is_one_gpu = self.target.arch.starts_with("gfx");
        if self.scheme == Scheme::Designed && self.dialect != Dialect::Lite5 && is_one_gpu {
            header.insert("Architecture".to_owned(), self.target.arch.into());
        }
        // Classic takes one way to size its rotating buffer, or the other.
        if self.edits.globals.iter().any(|(key, _)| key == "FlushMemorySize") {
            header.shift_remove("FlushCount");
        }
        header.extend(self.edits.globals.iter().cloned());
        header
    }

    fn designed_groups(&self, kind: &ProblemType, sizes: &[Size]) -> Result<Vec<Group>> {
        let space = Space::new(kind, self.dialect, &self.target)?;
        let speller = Speller { space: &space, kind, dialect: self.dialect, target: &self.target };
        let is_ductile = self.backend == Backend::Ductile;
        let count = design::group_count(sizes.len(), self.max_candidates);
        let usual = if is_ductile { DUCTILE_TILES } else { CANDIDATES_PER_SIZE };
        let limits = [self.candidates, self.max_candidates.map(|most| most / count)];
        let most = limits.into_iter().flatten().min().unwrap_or(usual);
        // The user's own lists multiply the designed ones, so they come out of the limit.
        let theirs = self.edits.forks.values().map(Vec::len).fold(1, usize::saturating_mul);
        let most = if is_ductile { most } else { (most / theirs.max(1)).max(1) };
        let variations = if is_ductile { 0 } else { speller.variation_count(most) };

        let mut groups = Vec::new();
        for group in design::groups(&space, &self.model_of(&space), sizes, count, most - variations)
        {
            let mut listed = Vec::new();
            for ranked in &group.ranked {
                let cost = (group.ranked[0].wins / ranked.wins).ln().min(100.0);
                self.add(
                    &mut listed,
                    Candidate { settings: speller.of(ranked.choice, &group.sizes), cost },
                );
            }
            for settings in speller.variations(&group, variations) {
                self.add(&mut listed, Candidate { settings, cost: 0.0 });
            }
            let mut forks = speller.common();
            if is_ductile {
                forks.extend(speller.genes());
            }
            // Each of these undoes the other, so the user's choice of one stands alone.
            if SPLITS.iter().any(|name| self.edits.forks.contains_key(*name))
                && space.has_gfx950_recipes()
            {
                forks.retain(|name, _| !SPLITS.contains(&name.as_str()));
            }
            groups.push(Group { forks, listed, sizes: group.sizes });
        }
        Ok(groups)
    }

    fn model_of(&self, space: &Space) -> Model {
        self.model.clone().unwrap_or_else(|| Model::built_in(space))
    }

    /// A listed value would override the user's own, so it is left out.
    fn add(&self, listed: &mut Vec<Candidate>, mut candidate: Candidate) {
        candidate.settings.retain(|name, _| !self.edits.forks.contains_key(name));
        if self.edits.forks.contains_key("MatrixInstruction") {
            candidate.settings.shift_remove("WorkGroup");
        }
        let is_new = listed.iter().all(|other| other.settings != candidate.settings);
        if is_new && !candidate.settings.is_empty() {
            listed.push(candidate);
        }
    }

    /// TensileLite lacks some of these parameters, and cannot do without a matrix instruction.
    fn basic_group(&self, kind: &ProblemType, sizes: &[Size]) -> Result<Group> {
        let mut forks: Forks = serde_json::from_value(json!({
            "EdgeType": ["ShiftPtr"], "KernelLanguage": ["Assembly"], "LoopTail": [true], "WorkGroupMapping": [1, 8], "DepthU": [16],
            "VectorWidth": [-1], "GlobalSplitU": [1], "GlobalReadVectorWidth": [-1], "FractionalLoad": [1],
            "PrefetchGlobalRead": [false], "PrefetchLocalRead": [false, true],
        }))?;
        if self.dialect.is_lite() {
            forks.retain(|name, _| self.dialect.has_parameter(name));
            let mut space = Space::new(kind, self.dialect, &self.target)?;
            space.kernels.retain(|kernel| {
                !kernel.unpadded
                    && kernel.narrow_reads.is_none()
                    && kernel.local_split == 1
                    && (kernel.has_room || kernel.loading != Loading::Direct)
            });
            let speller =
                Speller { space: &space, kind, dialect: self.dialect, target: &self.target };
            let mut designed = speller.common();
            for best in design::groups(&space, &self.model_of(&space), sizes, 1, 1)
                .iter()
                .flat_map(|one| &one.ranked)
            {
                let own = speller.of(best.choice, sizes);
                designed.extend(own.into_iter().map(|(name, value)| (name, vec![value])));
            }
            let needed = ["MatrixInstruction", "DepthU", "WavefrontSize", "LocalReadVectorWidth"];
            designed.retain(|name, _| needed.contains(&name.as_str()));
            forks.extend(designed);
            forks.insert("PrefetchGlobalRead".to_owned(), vec![0.into()]);
            forks.insert("PrefetchLocalRead".to_owned(), vec![0.into(), 1.into()]);
        }
        Ok(Group { forks, listed: Vec::new(), sizes: sizes.to_vec() })
    }

    fn section(&self, kind: &ProblemType, group: &Group) -> Value {
        let mut forks = group.forks.clone();
        forks.extend(self.edits.forks.clone());
        let mut common = Vec::new();
        let mut forked = Vec::new();
        for (name, values) in forks {
            let is_forked = values.len() > 1
                || name == "MatrixInstruction"
                || self.edits.forks.contains_key(&name);
            if is_forked { &mut forked } else { &mut common }.push(json!({name: values}));
        }
        if !group.listed.is_empty() {
            let axis: Vec<_> = group.listed.iter().map(|candidate| &candidate.settings).collect();
            forked.push(json!({"Groups": [axis]}));
        }
        let entries: Value =
            group.sizes.iter().flat_map(|size| size.entries(self.edits.guard_ranges)).collect();
        let mut last = vec![json!({"ProblemSizes": entries})];
        last.extend(kind.0.get("BiasDataTypeList").map(|types| json!({"BiasTypeArgs": types})));
        if kind.is_on("Activation") {
            last.push(json!({"ActivationArgs": [[{"Enum": "relu"}]]}));
        }
        let mut section = json!({
            "InitialSolutionParameters": null, "BenchmarkCommonParameters": common, "ForkParameters": forked,
            "BenchmarkForkParameters": null, "JoinParameters": null, "BenchmarkJoinParameters": null, "BenchmarkFinalParameters": last,
        });
        if self.scheme == Scheme::Designed
            && let Some(keys) = section.as_object_mut()
        {
            keys.retain(|_, value| !value.is_null());
        }
        section
    }
}

/// Classic rotates over a number of copies of its largest matrices. More than the calls are no use.
fn copies(kind: &ProblemType, groups: &[Group]) -> u64 {
    const CALLS: f64 = 30.0;
    let bytes = kind.matmul().map_or(4.0, |matmul| matmul.a_type.bytes());
    let mut largest: f64 = 1.0;
    for size in groups.iter().flat_map(|group| &group.sizes) {
        let [m, n, batch, k] = size.key().map(|length| length as f64);
        largest = largest.max((m * k + k * n + m * n) * batch * bytes);
    }
    ((ROTATING_MIB << 20) as f64 / largest).ceil().min(CALLS) as u64
}

fn ductile(tiles: &[Candidate]) -> Value {
    let mut config = json!({"pop_size": 512, "n_gen": 30, "seed": 0, "soo": false, "n_elements_to_validate": 256});
    // Ductile makes no gene of a single tile.
    if tiles.len() > 1 {
        let costs: Vec<f64> = tiles.iter().map(|tile| (tile.cost * 10.0).round() / 10.0).collect();
        // It draws in proportion to exp(-beta × cost). Half flattens the score's own chances.
        config["weight_beta"] = 0.5.into();
        config["weights"] = json!([{"group_0": costs}]);
    }
    json!({"Name": "Ductile", "Config": config})
}
