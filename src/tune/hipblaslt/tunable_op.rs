//! PyTorch's TunableOp results file. PyTorch drops the whole file unless its validators are exactly
//! its own, and raises an error at a solution that its hipBLASLt lacks.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clients::reading::Rules;
use crate::clients::tunable_op::{self, Contents, Dialect, Key, of_gpu};
use crate::clients::{Family, Version};
use crate::files::{self, Old};
use crate::problem::matmul::SolutionIndex;
use crate::problem::{Arch, Problem, Spec};
use crate::text::counted;
use crate::tune::selection::{Choice, Group};

const HOW_TO_GET_VALIDATORS: &str = "run the application once with PYTORCH_TUNABLEOP_ENABLED=1, \
    and give the tunableop_results0.csv that it writes as --validators";
/// In KiB.
pub const WORKSPACE_VARIABLE: &str = "HIPBLASLT_WORKSPACE_SIZE";

/// The file to write.
#[derive(Serialize, Deserialize)]
pub struct ResultsFile {
    /// As `PYTORCH_TUNABLEOP_FILENAME` takes it, without a GPU's number.
    path: PathBuf,
    gpus: usize,
    /// The user's own file, whose validators and rows are carried over.
    pub own: Contents,
    /// The keys in the workload's TunableOp files.
    recorded: Vec<Key>,
}

impl ResultsFile {
    /// Without `validators`, they come from the file that is already there, or from the workload.
    pub fn new(
        path: &Path,
        validators: Option<&Path>,
        inputs: &[Contents],
        gpus: usize,
    ) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let first = of_gpu(&path, 0);
        files::destination(&first, Old::Merged)?;
        let own = match validators.or(Some(first.as_path()).filter(|first| first.exists())) {
            Some(file) => {
                let own = Contents::read(file)?;
                let file = file.display();
                ensure!(
                    !own.validators.is_empty(),
                    "{file} has no validators; {HOW_TO_GET_VALIDATORS}"
                );
                own
            }
            None => {
                let tuned = inputs.iter().find(|input| !input.validators.is_empty()).cloned();
                tuned.with_context(|| {
                    format!("--tunableop needs your PyTorch's validators; {HOW_TO_GET_VALIDATORS}")
                })?
            }
        };
        let recorded = inputs.iter().flat_map(|input| &input.rows).map(|(key, _)| key.clone());
        Ok(Self { path, gpus, own, recorded: recorded.collect() })
    }

    pub fn check_arch(&self, arch: &Arch) -> Result<()> {
        let Some(named) = self.own.arch() else { return Ok(()) };
        ensure!(
            named == arch.name(),
            "the validators are for {named}, and this GPU is {arch}; tune on the application's GPU"
        );
        Ok(())
    }

    /// Refuses the validators of a PyTorch whose hipBLASLt is not this one.
    pub fn check_version(&self, version: &Version) -> Result<()> {
        let Some(named) = self.own.validators.get("HIPBLASLT_VERSION") else { return Ok(()) };
        let Version { number: Some(number), git: Some(git) } = version else {
            bail!("the client did not print its version, so it cannot be compared with PyTorch's")
        };
        let dotted = format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100);
        ensure!(
            [format!("{number}-{git}"), format!("{dotted}-{git}")].contains(named),
            "nothing was written: PyTorch has hipBLASLt {named}, and the client has {number}-{git}. \
             Solution indices differ between versions, and a wrong one makes PyTorch raise an error. Give --build-dir a hipblaslt-bench \
             that runs on PyTorch's own library"
        );
        Ok(())
    }

    /// Refuses a rocBLAS that is not PyTorch's, since its indices would mean other solutions there.
    pub fn check_rocblas(&self, release: &str) -> Result<()> {
        let named = self.own.validators.get("ROCBLAS_VERSION");
        let named = named.context("the validators name no rocBLAS")?;
        let parts = |text: &str| text.trim_end_matches(['.', '-']).replace('-', ".");
        ensure!(
            parts(named) == parts(release),
            "PyTorch has {named}, and the client has {release}"
        );
        Ok(())
    }

    /// PyTorch tries rocBLAS only for a GEMM with no bias and no scales.
    pub fn can_name_rocblas_for(&self, problem: &Problem) -> bool {
        key_of(problem, self.own.dialect(&[])).is_some_and(|key| {
            ["GemmTunableOp", "GemmStridedBatched"].iter().any(|own| key.operation.starts_with(own))
        })
    }

    pub fn warning(&self) -> Option<String> {
        (!self.own.validators.contains_key("HIPBLASLT_VERSION")).then(|| {
            "The validators name no hipBLASLt, so nothing shows that this PyTorch has these solutions."
                .to_owned()
        })
    }

    /// What makes PyTorch use the file.
    pub fn variables(&self) -> String {
        let file = crate::process::shell_quote(&self.path.to_string_lossy());
        format!(
            "PYTORCH_TUNABLEOP_ENABLED=1 PYTORCH_TUNABLEOP_TUNING=0 PYTORCH_TUNABLEOP_FILENAME={file}"
        )
    }

    pub fn is_missing(&self) -> bool {
        (0..self.gpus).any(|gpu| !of_gpu(&self.path, gpu).exists())
    }

    pub fn write(
        &self,
        groups: &[Group],
        choices: &[Vec<Choice>],
        only_missing: bool,
    ) -> Result<()> {
        let ours = self.rows(groups, choices);
        let mut gpu = 0;
        while gpu < self.gpus || of_gpu(&self.path, gpu).exists() {
            let path = of_gpu(&self.path, gpu);
            if !(only_missing && path.exists()) {
                files::save(&path, Old::Merged, self.merged(&path, &ours)?.text().as_bytes())?;
                tracing::info!("wrote {}", path.display());
            }
            gpu += 1;
        }
        Ok(())
    }

    /// The rows for the winners.
    fn rows(&self, groups: &[Group], choices: &[Vec<Choice>]) -> IndexMap<Key, Vec<String>> {
        let dialect = self.own.dialect(&self.recorded);
        let shared = shared_keys(groups, choices, dialect);
        let mut spellings: IndexMap<Key, Vec<&Key>> = IndexMap::new();
        for key in &self.recorded {
            let line = format!("{},{}", key.operation, key.sizes);
            let entry = tunable_op::problem(&line, &Rules::default());
            if let Some(composed) = entry.ok().and_then(|entry| key_of(&entry.problem, dialect)) {
                spellings.entry(composed).or_default().push(key);
            }
        }
        let mut rows = IndexMap::new();
        let mut without_key = 0;
        for (group, choices) in groups.iter().zip(choices) {
            for choice in choices {
                for (place, member) in choice.members.iter().enumerate() {
                    let Some(composed) = key_of(&group[*member].problem, dialect) else {
                        without_key += usize::from(choice.winner().is_some());
                        continue;
                    };
                    let row = best_of(choice, place).filter(|_| !shared.contains(&composed));
                    let Some((library, index, ns)) = row else { continue };
                    let solution = dialect.solution(library, &composed.operation, index);
                    let milliseconds = format!("{:.6}", ns / 1e6);
                    for key in spellings.get(&composed).cloned().unwrap_or(vec![&composed]) {
                        rows.entry(key.clone())
                            .or_insert(vec![solution.clone(), milliseconds.clone()]);
                    }
                }
            }
        }
        if without_key > 0 {
            let count = counted(without_key, "tuned GEMM");
            tracing::warn!(
                "this TunableOp has no key for {count}; only an override file can hold them"
            );
        }
        if !shared.is_empty() {
            let count = counted(shared.len(), "key");
            tracing::warn!(
                "{count} of this TunableOp stand for GEMMs that need different solutions, and get no row"
            );
        }
        rows
    }

    /// The user's rows and ours. One that chose rocBLAS gives way only to another such, since its
    /// solution was not timed.
    fn merged(&self, path: &Path, ours: &IndexMap<Key, Vec<String>>) -> Result<Contents> {
        let mut there = if path.exists() { Contents::read(path)? } else { Contents::default() };
        if there.validators != self.own.validators && !there.rows.is_empty() {
            tracing::warn!(
                "the rows in {} are for another PyTorch, so they are dropped",
                path.display()
            );
            there.rows.clear();
        }
        let mut rows = IndexMap::new();
        for (key, rest) in there.rows.into_iter().chain(self.own.rows.iter().cloned()) {
            if !rest.is_empty() {
                rows.entry(key).or_insert(rest);
            }
        }
        let is_on_rocblas =
            |row: &Vec<String>| tunable_op::library_of(&row[0]) == Some(Family::RocBlas);
        let mut on_rocblas = 0;
        for (key, rest) in ours {
            if rows.get(key).is_some_and(is_on_rocblas) && !is_on_rocblas(rest) {
                on_rocblas += 1;
            } else {
                rows.insert(key.clone(), rest.clone());
            }
        }
        if on_rocblas > 0 {
            let count = counted(on_rocblas, "row");
            tracing::info!("{} keeps {count} for which PyTorch chose rocBLAS", path.display());
        }
        Ok(Contents { validators: self.own.validators.clone(), rows: rows.into_iter().collect() })
    }
}

/// The solution for one of a choice's GEMMs, with its time, unless that is the default.
fn best_of(choice: &Choice, place: usize) -> Option<(Family, SolutionIndex, f64)> {
    if let Some(own) = choice.on_rocblas.iter().find(|own| own.member == choice.members[place]) {
        return Some((Family::RocBlas, own.index, own.ns));
    }
    // PyTorch's keys are finer, so a GEMM that loses by its group's winner need not.
    let (index, ns) = choice.winner_at(place)?;
    Some((Family::HipBlasLt, index, ns))
}

/// The keys whose GEMMs did not all get one winner. PyTorch leaves a GEMM's output unwritten if its
/// row's solution cannot run it.
fn shared_keys(groups: &[Group], choices: &[Vec<Choice>], dialect: Dialect) -> HashSet<Key> {
    let mut winners = HashMap::new();
    let mut shared = HashSet::new();
    for (group, choices) in groups.iter().zip(choices) {
        for choice in choices {
            let index = choice.winner().map(|winner| winner.index);
            for key in
                choice.members.iter().filter_map(|member| key_of(&group[*member].problem, dialect))
            {
                if *winners.entry(key.clone()).or_insert(index) != index {
                    shared.insert(key);
                }
            }
        }
    }
    shared
}

fn key_of(problem: &Problem, dialect: Dialect) -> Option<Key> {
    let Spec::Matmul(matmul) = &problem.spec else { return None };
    Key::of(matmul, dialect)
}
