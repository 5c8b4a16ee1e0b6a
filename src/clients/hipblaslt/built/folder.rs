//! The files of one GPU in a folder of kernels, and which code a solution runs.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::code;
use super::problem_type::ProblemType;
use super::table::{self, BuiltSolution};
use crate::digest::Digest;
use crate::problem::Arch;
use crate::problem::matmul::SolutionIndex;
use crate::text::files_under;

const TABLE_ENDINGS: [&str; 2] = [".dat", ".dat.zlib"];
const HELPERS: &str = "Kernels.so";

pub struct KernelFolder {
    /// By their names, without the ending.
    pub tables: BTreeMap<String, PathBuf>,
    /// The files of the kernels that finish another's work, and a digest of them.
    helper_files: Vec<PathBuf>,
    helpers: Digest,
    /// The tables that have been read.
    contents: HashMap<String, Contents>,
}

#[derive(Default)]
pub struct Contents {
    pub solutions: Vec<BuiltSolution>,
    kernels: HashMap<String, Digest>,
}

impl Contents {
    pub fn code_of(&self, solution: &BuiltSolution) -> Option<Digest> {
        self.kernels.get(solution.kernel()).copied()
    }
}

impl KernelFolder {
    pub fn open(folder: &Path, arch: &Arch) -> Result<Self> {
        let mut tables = BTreeMap::new();
        let mut helpers = BTreeMap::new();
        let mut helper_files = Vec::new();
        for file in Self::files(folder, arch) {
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if let Some(stem) = TABLE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
                tables.insert(stem.to_owned(), file);
            } else if name.starts_with(HELPERS) {
                let digest = Digest::of_file(&file);
                helpers.insert(
                    name,
                    digest.with_context(|| format!("cannot read {}", file.display()))?,
                );
                helper_files.push(file);
            }
        }
        let helpers = Digest::of(format!("{helpers:?}"));
        Ok(Self { tables, helper_files, helpers, contents: HashMap::new() })
    }

    pub fn files(folder: &Path, arch: &Arch) -> Vec<PathBuf> {
        let is_own = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.split(['_', '-', '.']).any(|word| word == arch.name())
        };
        files_under(folder).into_iter().filter(is_own).collect()
    }

    /// Whether a kernel that finishes another's work differs. One that only one side has makes no difference.
    pub fn has_other_helpers_than(&self, other: &Self) -> bool {
        let kernels = |folder: &Self| -> Option<HashMap<String, Digest>> {
            let mut all = HashMap::new();
            for file in &folder.helper_files {
                all.extend(code::kernels_in(&std::fs::read(file).ok()?).ok()?);
            }
            Some(all)
        };
        self.helpers != other.helpers
            && kernels(self).zip(kernels(other)).is_none_or(|(own, theirs)| {
                own.iter().any(|(name, code)| theirs.get(name).is_some_and(|other| other != code))
            })
    }

    /// `None` for a table that only leads to others.
    pub fn problem_type(&self, table: &str) -> Option<ProblemType> {
        table::problem_type(&table::bytes_of(self.tables.get(table)?).ok()?)
    }

    pub fn code_object_of(&self, table: &str) -> PathBuf {
        self.tables[table].with_file_name(format!("{table}.co"))
    }

    /// A code object that cannot be read has no kernels, so none of them is known to be the same.
    pub fn contents(&self, table: &str, reads_code: bool) -> Result<Contents> {
        let path = &self.tables[table];
        let solutions = table::bytes_of(path).and_then(|bytes| table::solutions(&bytes));
        let solutions = solutions.with_context(|| format!("cannot read {}", path.display()))?;
        let code = if reads_code {
            std::fs::read(self.code_object_of(table)).unwrap_or_default()
        } else {
            Vec::new()
        };
        Ok(Contents { solutions, kernels: code::kernels_in(&code).unwrap_or_default() })
    }

    /// A digest of all that decides what a solution does on the GPU. `None` unless all of it is found.
    pub fn identify(&mut self, index: SolutionIndex, name: &str) -> Option<Digest> {
        let is_it = |solution: &&BuiltSolution| solution.index == index && solution.name == name;
        let has_it = |contents: &Contents| contents.solutions.iter().any(|own| is_it(&own));
        if !self.contents.values().any(has_it) {
            for (table, path) in &self.tables {
                let may_have_it = |bytes: Vec<u8>| memchr::memmem::find(&bytes, name.as_bytes());
                if !self.contents.contains_key(table)
                    && table::bytes_of(path).ok().and_then(may_have_it).is_some()
                {
                    let contents = self.contents(table, true).ok()?;
                    self.contents.insert(table.clone(), contents);
                    if has_it(&self.contents[table]) {
                        break;
                    }
                }
            }
        }
        let contents = self.contents.values().find(|contents| has_it(contents))?;
        let solution = contents.solutions.iter().find(is_it)?;
        let helpers = solution.may_run_helpers().then_some(self.helpers);
        let settings = serde_json::json!([solution.size_mapping, solution.internal_args_support]);
        Some(Digest::of(format!("{} {helpers:?} {settings}", contents.code_of(solution)?)))
    }
}
