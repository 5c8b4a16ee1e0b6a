//! Library logic as a workload: every size that it has an entry for, or those that a change touches.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::left_out::{LeftOut, Reason};
use crate::clients::reading::NoGemm;
use crate::clients::tensile::logic::{self, Logic};
use crate::digest::Digest;
use crate::problem::{Arch, Problem, Sweep};
use crate::text::counted;

/// Where a library looks a GEMM up.
#[derive(PartialEq, Eq, Hash)]
struct Place {
    problem: Problem,
    compute_units: Option<u64>,
    library_type: String,
}

/// The solutions for each place, by content. Indices shift whenever a file is merged.
type Table = IndexMap<Place, BTreeSet<Digest>>;

/// A logic file, or a folder that has them under it and no other workload in it.
pub fn recognises(path: &Path) -> bool {
    let Ok(entries) = path.read_dir() else { return logic::is_logic(path) };
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_no_workload = name.starts_with('.')
            || name == "CMakeLists.txt"
            || [".md", ".bak"].iter().any(|ending| name.ends_with(ending));
        if entry.path().is_file() && !is_no_workload && !logic::is_logic(&entry.path()) {
            return false;
        }
    }
    !logic::files_in(path).is_empty()
}

/// Of logic for several architectures, only that for `arch` is read.
pub fn read(
    path: &Path,
    since: Option<&Path>,
    arch: &Arch,
    unread: &mut Vec<LeftOut>,
) -> Result<Vec<Sweep>> {
    let mut new = logic::files_in(path);
    ensure!(
        !new.is_empty(),
        "{} holds no library logic, which --since-logic needs",
        path.display()
    );
    let mut old = Vec::new();
    if let Some(since) = since {
        old = logic::files_in(since);
        ensure!(!old.is_empty(), "{} holds no library logic to compare with", since.display());
    }
    let is_for_one = new.iter().all(|file| file.arch == new[0].arch);
    let wanted = if is_for_one { new[0].arch.clone() } else { arch.to_string() };
    let [new, old] = [&mut new, &mut old].map(|files| {
        files.retain(|file| file.arch == wanted);
        files.iter().map(|file| file.path.as_path()).collect::<Vec<_>>()
    });
    ensure!(!new.is_empty(), "{} has no logic for {arch}; choose with --arch", path.display());

    let problems = match since {
        None => table_of(&new, unread)?.into_keys().map(|place| place.problem).collect(),
        Some(since) => {
            let changed = changed(&new, &old, unread)?;
            ensure!(
                !changed.is_empty(),
                "every size for {wanted} has the same solution in {} as in {}, so there is nothing to measure",
                path.display(),
                since.display()
            );
            changed
        }
    };
    ensure!(!problems.is_empty(), "{} has no size that can be measured", path.display());
    let origin = path.display().to_string();
    let sweep = |problem| Sweep { by_time: true, ..Sweep::of_problem(problem, None, &origin) };
    Ok(problems.iter().map(sweep).collect())
}

/// The sizes that were added, were removed, or have another solution.
fn changed(new: &[&Path], old: &[&Path], unread: &mut Vec<LeftOut>) -> Result<IndexSet<Problem>> {
    // A change touches few of a library's files, and only those need parsing.
    let digests = |files: &[&Path]| {
        files.iter().map(|file| Digest::of_file(file)).collect::<Result<Vec<_>, _>>()
    };
    let new_digests = digests(new)?;
    let old_digests = digests(old)?;
    let mut differing = |files: &[&Path], own: &[Digest], others: &[Digest]| {
        let files = files.iter().zip(own).filter(|(_, digest)| !others.contains(digest));
        table_of(&files.map(|(file, _)| *file).collect::<Vec<_>>(), unread)
    };
    let new = differing(new, &new_digests, &old_digests)?;
    let old = differing(old, &old_digests, &new_digests)?;
    let mut changed = IndexSet::new();
    for place in new.keys().chain(old.keys()) {
        if new.get(place) != old.get(place) {
            changed.insert(place.problem.clone());
        }
    }
    Ok(changed)
}

fn table_of(files: &[&Path], unread: &mut Vec<LeftOut>) -> Result<Table> {
    let mut table = Table::new();
    let mut left_out: IndexMap<Reason, Vec<&Path>> = IndexMap::new();
    for file in files {
        let logic = Logic::read(file)?;
        let kind = if logic.has_sizes() {
            logic.problem_type().matmul()
        } else {
            Err(NoGemm(format!("{} logic lists no sizes", logic.library_type())).into())
        };
        let kind = match kind {
            Ok(kind) => kind,
            Err(reason) => {
                left_out.entry(Reason::of(&reason)).or_default().push(file);
                continue;
            }
        };
        let digests: Vec<_> =
            (0..logic.solution_count()).map(|position| logic.solution(position).digest()).collect();
        // A grid may have a corner at zero, which is no GEMM.
        for entry in logic.entries.iter().filter(|entry| !entry.size.key().contains(&0)) {
            // A library looks no leading dimension up, and Tensile's merge tools drop them.
            let matmul = entry.size.without_leading_dimensions().matmul(&kind);
            let place = Place {
                problem: Problem::new(matmul, Vec::new())?,
                compute_units: logic.compute_units(),
                library_type: logic.library_type().to_owned(),
            };
            table.entry(place).or_default().insert(digests[entry.solution]);
        }
    }
    for (reason, files) in left_out {
        let count = counted(files.len(), "logic file");
        tracing::warn!("left out {count}, such as {}: {}", files[0].display(), reason.text);
        if reason.is_unread {
            let place = format!("logic such as {}", files[0].display());
            unread.push(LeftOut::unread(place, files.len(), "file", &reason.text));
        }
    }
    Ok(table)
}
