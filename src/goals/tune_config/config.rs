//! Puts a new config together.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::design::{Designer, Forks};
use super::dialect::VOCABULARY;
use super::problem_type::ProblemType;
use super::size::{self, Size};
use super::{Dialect, Target};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scheme {
    /// Candidates designed for the sizes, on random data, with answers checked
    Designed,
    /// Tensile's old tuning scripts' header and four candidates, on zeros, unchecked
    Basic,
}

/// What the user asked to have in a config, whatever else it holds.
#[derive(Default)]
pub struct Edits {
    pub globals: Vec<(String, Value)>,
    pub problem_type: Vec<(String, Value)>,
    pub forks: Forks,
    pub guard_ranges: bool,
    pub library_client: bool,
}

pub struct Recipe<'a> {
    pub dialect: Dialect,
    pub target: &'a Target,
    pub scheme: Scheme,
    pub most_candidates: usize,
    pub edits: &'a Edits,
}

impl Recipe<'_> {
    pub fn config(&self, problem: &ProblemType, sizes: &[Size]) -> Result<Value> {
        // The user's own lists multiply the designed ones, so they come out of the cap.
        let theirs = self.edits.forks.values().map(Vec::len).fold(1, usize::saturating_mul);
        let groups = match self.scheme {
            Scheme::Designed => Designer::new(problem, self.dialect, self.target)?
                .groups(sizes, (self.most_candidates / theirs.max(1)).max(1)),
            Scheme::Basic => vec![(self.basic_forks(problem, sizes)?, sizes.to_vec())],
        };
        let groups = groups.into_iter().map(|(forks, sizes)| self.group(problem, forks, &sizes));
        let benchmark: Value =
            [Value::Object(problem.0.clone())].into_iter().chain(groups).collect();
        let mut logic = self.target.library_logic();
        if self.dialect.is_lite() && self.scheme == Scheme::Designed {
            logic["LibraryType"] = "Equality".into();
        }
        let mut config = json!({"GlobalParameters": self.header(), "BenchmarkProblems": [benchmark], "LibraryLogic": logic});
        if self.edits.library_client {
            config["LibraryClient"] = Value::Null;
        }
        Ok(config)
    }

    fn header(&self) -> Map<String, Value> {
        let header = match self.scheme {
            Scheme::Designed => json!({
                "KernelTime": true, "NumWarmups": 10, "EnqueuesPerSync": 20, "NumElementsToValidate": 256,
                // Random integers in A and B; alpha 1 and beta 0, as in most applications.
                "DataInitTypeAB": 3, "DataInitTypeAlpha": 1, "DataInitTypeBeta": 0,
                "PrintSolutionRejectionReason": true,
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
        if self.dialect == Dialect::Lite5 {
            header.retain(|key, _| {
                key != "MinimumRequiredVersion"
                    && !super::check::GONE_IN_LITE5.contains(&key.as_str())
            });
            header.entry("PrintWinnersOnly").and_modify(|value| *value = true.into());
            // Otherwise it asks the GPU for its clock, and may stop to prompt for it.
            header.insert("UseEffLike".to_owned(), false.into());
        }
        header.extend(self.edits.globals.iter().cloned());
        header
    }

    /// TensileLite lacks some of these parameters, and cannot do without a matrix instruction.
    fn basic_forks(&self, problem: &ProblemType, sizes: &[Size]) -> Result<Forks> {
        let mut forks: Forks = serde_json::from_value(json!({
            "EdgeType": ["ShiftPtr"], "KernelLanguage": ["Assembly"], "LoopTail": [true], "WorkGroupMapping": [1, 8], "DepthU": [16],
            "VectorWidth": [-1], "GlobalSplitU": [1], "GlobalReadVectorWidth": [-1], "FractionalLoad": [1],
            "PrefetchGlobalRead": [false], "PrefetchLocalRead": [false, true],
        }))?;
        if self.dialect.is_lite() {
            forks.retain(|name, _| VOCABULARY.parameters.of(self.dialect).contains(&name.as_str()));
            let mut designed = Designer::new(problem, self.dialect, self.target)?.forks(sizes, 1);
            designed.retain(|name, _| {
                ["MatrixInstruction", "DepthU", "WavefrontSize", "LocalReadVectorWidth"]
                    .contains(&name.as_str())
            });
            forks.extend(designed);
            forks.insert("PrefetchGlobalRead".to_owned(), vec![0.into()]);
            forks.insert("PrefetchLocalRead".to_owned(), vec![0.into(), 1.into()]);
        }
        Ok(forks)
    }

    fn group(&self, problem: &ProblemType, mut forks: Forks, sizes: &[Size]) -> Value {
        forks.extend(self.edits.forks.clone());
        let is_forked = |name: &str, values: &[Value]| {
            values.len() > 1 || name == "MatrixInstruction" || self.edits.forks.contains_key(name)
        };
        let listed = |forked: bool| {
            forks
                .iter()
                .filter(|(name, values)| is_forked(name, values) == forked)
                .map(|(name, values)| json!({name: values}))
                .collect::<Value>()
        };
        let entries: Value =
            sizes.iter().flat_map(|size| size.entries(self.edits.guard_ranges)).collect();
        let mut last = vec![json!({"ProblemSizes": entries})];
        last.extend(problem.0.get("BiasDataTypeList").map(|types| json!({"BiasTypeArgs": types})));
        last.extend(
            problem.is_on("Activation").then(|| json!({"ActivationArgs": [[{"Enum": "relu"}]]})),
        );
        let mut group = json!({
            "InitialSolutionParameters": null, "BenchmarkCommonParameters": listed(false), "ForkParameters": listed(true),
            "BenchmarkForkParameters": null, "JoinParameters": null, "BenchmarkJoinParameters": null, "BenchmarkFinalParameters": last,
        });
        if let Some(keys) = group.as_object_mut().filter(|_| self.scheme == Scheme::Designed) {
            keys.retain(|_, value| !value.is_null());
        }
        group
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The candidates and the sizes of each group of a config.
pub fn workload(config: &Value) -> Vec<(u64, u64)> {
    let group = |group: &Value| {
        let lists = ["BenchmarkCommonParameters", "ForkParameters"]
            .iter()
            .flat_map(|list| items(&group[list]));
        let forks: indexmap::IndexMap<_, _> =
            lists.filter_map(Value::as_object).flatten().collect();
        let choices = |(name, values): (&String, &Value)| match name.as_str() {
            "Groups" => items(values)
                .iter()
                .map(|axis| items(axis).len() as u64)
                .fold(1, u64::saturating_mul),
            _ => items(values).len().max(1) as u64,
        };
        let sizes =
            items(&group["BenchmarkFinalParameters"][0]["ProblemSizes"]).iter().map(size::count);
        (
            forks.into_iter().map(choices).fold(1, u64::saturating_mul),
            sizes.fold(0, u64::saturating_add),
        )
    };
    items(&config["BenchmarkProblems"])
        .iter()
        .flat_map(|problem| items(problem).iter().skip(1))
        .map(group)
        .collect()
}

pub fn shards(sizes: Vec<Size>, count: usize) -> Vec<Vec<Size>> {
    if count == 1 {
        return vec![sizes];
    }
    // Every size also costs a fixed time for each candidate, about that of this much work.
    let cost = |size: &Size| size.flops() + 1e10;
    crate::stats::balanced(sizes.into_iter().map(|size| (cost(&size), size)).collect(), count)
}
