//! What differs between the tables and the kernels of two builds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::folder::{Contents, KernelFolder};
use super::table::{self, BuiltSolution, Entry};
use crate::clients::solution_name;
use crate::digest::Digest;
use crate::problem::matmul::Matmul;
use crate::problem::region::Sizes;

/// Of the sizes that a table gives a changed kernel, this many are kept.
const SIZES_OF_KERNEL: usize = 6;

/// One type of problem whose files differ.
#[derive(Default)]
pub struct TableDifference {
    /// The plainest GEMM that it serves. `None` for a kind that cannot be asked about.
    pub gemm: Option<Matmul>,
    /// Entries that one side lacks, or that name other solutions: those for one size alone, and those
    /// of a grid, which serve the sizes near them.
    pub exact: Vec<Sizes>,
    pub grid: Vec<Sizes>,
    /// The solutions whose code or settings differ, by their identity, with some sizes that they serve.
    pub kernels: BTreeMap<String, Vec<Sizes>>,
}

fn have_same_bytes(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) if one == other => true,
        (Ok(one), Ok(other)) => {
            std::fs::read(one).is_ok_and(|one| std::fs::read(other).is_ok_and(|other| one == other))
        }
        (one, other) => one.is_err() && other.is_err(),
    }
}

/// The tables that only one side has, or whose bytes or code objects differ.
pub fn differing_tables(base: &KernelFolder, new: &KernelFolder) -> Vec<String> {
    let has_other_helpers = base.has_other_helpers_than(new);
    let mut differing = Vec::new();
    for name in BTreeSet::from_iter(base.tables.keys().chain(new.tables.keys())) {
        let is_same = base.tables.get(name).zip(new.tables.get(name)).is_some_and(|(old, own)| {
            have_same_bytes(old, own)
                && have_same_bytes(&base.code_object_of(name), &new.code_object_of(name))
        });
        if !is_same || has_other_helpers {
            differing.push(name.clone());
        }
    }
    differing
}

/// A solution's identity, and how many before it in its table have the same. Such twins can differ
/// in their settings.
type Twin = (Digest, usize);

/// One side's table, whole.
#[derive(Default)]
struct Table {
    contents: Contents,
    /// For each of its solutions.
    twins: Vec<Twin>,
    entries: HashMap<Entry, Twin>,
}

impl Table {
    fn read(folder: &KernelFolder, name: &str, reads_code: bool) -> Result<Self> {
        let Some(path) = folder.tables.get(name) else { return Ok(Self::default()) };
        let contents = folder.contents(name, reads_code)?;
        let mut counts: HashMap<Digest, usize> = HashMap::new();
        let mut twins = Vec::new();
        for solution in &contents.solutions {
            let count = counts.entry(identity_of(solution)).or_default();
            twins.push((identity_of(solution), *count));
            *count += 1;
        }
        let identities: HashMap<_, _> =
            contents.solutions.iter().map(|solution| solution.index).zip(twins.clone()).collect();
        let listed = table::bytes_of(path).and_then(|bytes| table::entries(&bytes));
        let mut entries = HashMap::new();
        for (entry, index) in listed.with_context(|| format!("cannot read {}", path.display()))? {
            // The library takes the first of several for one size.
            if let Some(identity) = identities.get(&index) {
                entries.entry(entry).or_insert(*identity);
            }
        }
        Ok(Self { contents, twins, entries })
    }
}

fn identity_of(solution: &BuiltSolution) -> Digest {
    Digest::of(solution_name::identity(&solution.name))
}

/// A newer release has settings that the older one lacks.
fn agree(one: &Map<String, Value>, other: &Map<String, Value>) -> bool {
    one.iter().all(|(setting, value)| other.get(setting).is_none_or(|own| own == value))
}

pub fn of_table(
    base: &KernelFolder,
    new: &KernelFolder,
    name: &str,
    has_other_helpers: bool,
) -> Result<TableDifference> {
    let is_on_both = base.tables.contains_key(name) && new.tables.contains_key(name);
    let has_same_code =
        is_on_both && have_same_bytes(&base.code_object_of(name), &new.code_object_of(name));
    let (old, own) =
        (Table::read(base, name, !has_same_code)?, Table::read(new, name, !has_same_code)?);
    let holder = if new.tables.contains_key(name) { new } else { base };
    let gemm =
        holder.problem_type(name).and_then(|problem| problem.gemms()).map(|[plain, _]| plain);
    let mut difference = TableDifference { gemm, ..TableDifference::default() };

    let earlier: HashMap<_, _> = old.twins.iter().zip(&old.contents.solutions).collect();
    let mut swapped = HashSet::new();
    for (entry, now) in &own.entries {
        if old.entries.get(entry).is_some_and(|before| before.0 == now.0 && before.1 != now.1) {
            swapped.insert(now);
        }
    }
    let mut changed = HashMap::new();
    for (twin, solution) in own.twins.iter().zip(&own.contents.solutions) {
        let is_same = match earlier.get(twin) {
            // Asking cannot tell twins apart.
            _ if swapped.contains(twin) => false,
            // One that is new shows as another pick, unless the whole table is.
            None => is_on_both,
            Some(before) => {
                let code = own.contents.code_of(solution);
                (has_same_code && before.kernel() == solution.kernel()
                    || code.is_some() && code == old.contents.code_of(before))
                    && agree(&solution.size_mapping, &before.size_mapping)
                    && agree(&solution.internal_args_support, &before.internal_args_support)
                    && !(has_other_helpers && solution.may_run_helpers())
            }
        };
        if !is_same {
            changed.insert(
                identity_of(solution),
                (solution_name::identity(&solution.name), Vec::new()),
            );
        }
    }
    let all = BTreeSet::from_iter(old.entries.keys().chain(own.entries.keys()));
    for entry in all {
        let now = own.entries.get(entry);
        if old.entries.get(entry) != now {
            let list = if entry.is_exact { &mut difference.exact } else { &mut difference.grid };
            list.push(entry.sizes);
        } else if let Some((_, sizes)) = now.and_then(|(identity, _)| changed.get_mut(identity)) {
            sizes.push(entry.sizes);
        }
    }
    for (identity, sizes) in changed.into_values() {
        let step = sizes.len().div_ceil(SIZES_OF_KERNEL).max(1);
        difference.kernels.insert(identity, sizes.into_iter().step_by(step).collect());
    }
    Ok(difference)
}
