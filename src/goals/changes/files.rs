//! What the two libraries' files say has changed, before either is asked.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use crate::clients::hipblaslt::built::{KernelFolder, TableDifference, differing_tables, of_table};
use crate::clients::{Build, Family};
use crate::process::signals;
use crate::store::{Manifest, Side};
use crate::text::counted;

#[derive(Default)]
pub struct Files {
    pub tables: Vec<TableDifference>,
    /// A table differs that leads to the others, or none could be read.
    pub may_differ_anywhere: bool,
    /// The tables that differ, and that there was no time for.
    pub unread: usize,
}

impl Files {
    pub fn compare(
        base: Option<&KernelFolder>,
        new: Option<&KernelFolder>,
        is_late: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self> {
        let (Some(base), Some(new)) = (base, new) else {
            return Ok(Self { may_differ_anywhere: true, ..Self::default() });
        };
        let names = differing_tables(base, new);
        let is_root =
            |name: &String| [base, new].iter().all(|folder| folder.problem_type(name).is_none());
        let (roots, names): (Vec<_>, Vec<_>) = names.into_iter().partition(is_root);
        if !names.is_empty() {
            tracing::info!("reading {} whose files differ", counted(names.len(), "table"));
        }
        let has_other_helpers = base.has_other_helpers_than(new);
        let next = AtomicUsize::new(0);
        let read_some = || {
            let mut read = Vec::new();
            while let Some(name) = names.get(next.fetch_add(1, Ordering::Relaxed))
                && !is_late()
            {
                anyhow::ensure!(signals::received().is_none(), "interrupted");
                read.push((name, of_table(base, new, name, has_other_helpers)?));
            }
            Ok(read)
        };
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        let mut tables = std::thread::scope(|scope| {
            let mut tables = Vec::new();
            for thread in Vec::from_iter((0..threads).map(|_| scope.spawn(read_some))) {
                tables.extend(
                    thread.join().map_err(|_| anyhow::anyhow!("reading a table crashed"))??,
                );
            }
            anyhow::Ok(tables)
        })?;
        tables.sort_by_key(|(name, _)| *name);
        let unread = names.len() - tables.len();
        let tables = tables.into_iter().map(|(_, table)| table).collect();
        Ok(Self { tables, unread, may_differ_anywhere: !roots.is_empty() })
    }
}

/// For a gate on another suite: a sentence, if its libraries may differ at other sizes too.
pub fn difference_outside(manifest: &Manifest) -> Option<String> {
    let builds = [Side::Base, Side::New].map(|side| manifest.build_of(side));
    let library = |build: &Build| {
        Some(build.program_with_library(Family::HipBlasLt)?.library()?.fingerprint.clone())
    };
    let [old, own] = builds.map(library);
    let mut what = Vec::new();
    if old.as_ref()? != own.as_ref()? {
        what.push("their host code".to_owned());
    }
    let folder = |build: &Build| {
        KernelFolder::open(build.kernel_folder(Family::HipBlasLt)?, manifest.arch.as_ref()?).ok()
    };
    if let [Some(base), Some(new)] = builds.map(folder) {
        let names = differing_tables(&base, &new);
        let class = |name: &String| {
            Some([&new, &base].iter().find_map(|own| own.problem_type(name))?.gemms()?[0].class())
        };
        let classes = Vec::from_iter(BTreeSet::from_iter(names.iter().filter_map(class)));
        match &classes[..] {
            [] if names.is_empty() => {}
            [_] | [_, _] | [_, _, _] => {
                what.push(format!("the selection tables or kernels of {}", classes.join(", ")))
            }
            _ => what.push(format!("{} or their kernels", counted(names.len(), "selection table"))),
        }
    }
    (!what.is_empty()).then(|| {
        format!(
            "The libraries differ in {}, which can reach other sizes than these. The suite `changes` gates those.",
            what.join(", and in ")
        )
    })
}
