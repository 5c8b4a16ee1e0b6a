//! A tuning config, and how much work it asks for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::Value;

use super::{ProblemType, Target, size};
use crate::text::{files_under, is_yaml};
use crate::yaml::{self, Reading};

/// The keys of a group that list solution parameters.
pub const PARAMETER_LISTS: [&str; 2] = ["BenchmarkCommonParameters", "ForkParameters"];

pub struct Config {
    pub text: String,
    pub value: Value,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::text::read(path)?;
        let value = yaml::document(&text, Reading::PyYaml)
            .with_context(|| format!("{} is not valid YAML", path.display()))?;
        ensure!(
            !value.is_array() && value.get("Solutions").is_none(),
            "{} looks like a logic file; give a tuning config",
            path.display()
        );
        ensure!(value.is_object(), "{} holds no config", path.display());
        Ok(Self { text, value })
    }
}

/// The files, with each folder replaced by the configs under it.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        files.extend(files_under(path).into_iter().filter(|file| is_yaml(file)));
        ensure!(files.len() > before, "there is no config (*.yaml) in {}", path.display());
    }
    Ok(files)
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The GPU that a config's `LibraryLogic` names.
pub fn target_of(config: &Value) -> Option<Target> {
    let named = &config["LibraryLogic"]["ArchitectureName"];
    named.as_str().or(named["Architecture"].as_str())?.parse().ok()
}

/// Whether it has something that only lite5 takes.
pub fn is_for_lite5(config: &Value) -> bool {
    let globals = &config["GlobalParameters"];
    globals["MinimumRequiredVersion"].as_str().is_some_and(|version| version.starts_with("5."))
        || !globals["UseEffLike"].is_null()
        || !config["Backend"].is_null()
}

/// Candidates, each of which runs on each size.
pub struct Group<'a> {
    pub problem_type: ProblemType,
    /// How many values each parameter has. The lists under `Groups` have Ductile's names for
    /// them: `group_0` and so on.
    pub choices: IndexMap<String, u64>,
    pub candidates: u64,
    /// The entries under `ProblemSizes`.
    pub entries: &'a [Value],
    pub sizes: u64,
}

pub fn groups(config: &Value) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for problem in items(&config["BenchmarkProblems"]) {
        let Some((Value::Object(kind), own)) = items(problem).split_first() else { continue };
        for group in own {
            let choices = choices(group);
            let entries = items(&group["BenchmarkFinalParameters"][0]["ProblemSizes"]);
            groups.push(Group {
                problem_type: ProblemType(kind.clone()),
                candidates: choices.values().copied().fold(1, u64::saturating_mul),
                choices,
                entries,
                sizes: entries.iter().map(size::count).fold(0, u64::saturating_add),
            });
        }
    }
    groups
}

fn choices(group: &Value) -> IndexMap<String, u64> {
    let mut choices = IndexMap::new();
    for list in PARAMETER_LISTS {
        for (name, values) in items(&group[list]).iter().filter_map(Value::as_object).flatten() {
            if name != "Groups" {
                choices.insert(name.clone(), items(values).len().max(1) as u64);
                continue;
            }
            for (index, axis) in items(values).iter().enumerate() {
                choices.insert(format!("group_{index}"), items(axis).len() as u64);
            }
        }
    }
    choices
}

/// TensileLite's genetic search, which times a population of a group's candidates each generation.
pub struct Ductile {
    pub population: u64,
    pub generations: u64,
}

impl Ductile {
    pub fn of(config: &Value) -> Option<Self> {
        let backend = &config["Backend"];
        backend["Name"].as_str()?.eq_ignore_ascii_case("ductile").then(|| Self {
            population: backend["Config"]["pop_size"].as_u64().unwrap_or(512),
            generations: backend["Config"]["n_gen"].as_u64().unwrap_or(30),
        })
    }
}
