//! What a proof leaves: the logic that it kept, and its table for a pull request.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::proof::TuneProve;
use super::verdicts::{Fate, Finding};
use crate::clients::tensile::logic::Replace;
use crate::clients::tensile::logic::library::{self, Named};
use crate::files::{self, Old};
use crate::report::{self, Format, Report};
use crate::store::Run;

pub const TABLE: &str = "proof.md";
/// The entries that won, when some of them must be proven again without those that did not.
pub const AGAIN: &str = "to-prove-again";

pub fn write(proof: &TuneProve, run: &Run, findings: &[Finding], table: &Report) -> Result<()> {
    let output = proof.output_dir(run);
    let kept = logic_with(proof, findings, &[Fate::Kept])?;
    match &proof.settings.shipped_logic {
        Some(shipped) if proof.settings.merges => {
            write_logic(&kept, &run.dir.join("proven"))?;
            let mut kept = Vec::from_iter(kept.into_values());
            for file in kept.iter().filter(|file| file.logic.entries.is_empty()) {
                set_aside_earlier(&output.join(library::free_place(shipped, file)), file)?;
            }
            kept.retain(|file| !file.logic.entries.is_empty());
            library::merge_into(shipped, &kept, Replace::Always, &output)?;
        }
        _ => write_logic(&kept, &output)?,
    }
    if findings.iter().any(|finding| finding.fate == Fate::ToProveAgain) {
        let winners = logic_with(proof, findings, &[Fate::Kept, Fate::ToProveAgain])?;
        write_logic(&winners, &run.dir.join(AGAIN))?;
    }
    files::write(&run.dir.join(TABLE), Old::Generated, |out| {
        report::write(table, Format::Md, out, None)
    })
}

/// Each of the trial's files, with only the entries that have one of these fates.
fn logic_with(
    proof: &TuneProve,
    findings: &[Finding],
    fates: &[Fate],
) -> Result<IndexMap<PathBuf, Named>> {
    let mut sizes: IndexMap<&Path, HashSet<_>> = IndexMap::new();
    for (entry, finding) in proof.entries.tried.iter().zip(findings) {
        let own = sizes.entry(&entry.file).or_default();
        own.extend(fates.contains(&finding.fate).then_some(entry.size));
    }
    let mut logic = IndexMap::new();
    for (path, sizes) in sizes {
        let mut file = Named::read(&proof.trial.logic.join(path))?;
        let entries = &file.logic.entries;
        let is_kept: Vec<bool> = entries.iter().map(|it| sizes.contains(&it.size.key())).collect();
        file.logic.retain(|position| is_kept[position]);
        logic.insert(path.to_owned(), file);
    }
    Ok(logic)
}

/// Tensile's merge tools look in no subfolder, so only logic of two library types has them.
fn write_logic(logic: &IndexMap<PathBuf, Named>, dir: &Path) -> Result<()> {
    let folders: HashSet<_> = logic.keys().map(|path| path.parent()).collect();
    for (within, file) in logic {
        let path = if folders.len() > 1 { dir.join(within) } else { dir.join(&file.name) };
        if !file.logic.entries.is_empty() {
            files::replace(&path, file.logic.to_yaml().as_bytes())?;
        } else {
            set_aside_earlier(&path, file)?;
        }
    }
    Ok(())
}

/// What an earlier proof kept must not pass for this one's.
fn set_aside_earlier(path: &Path, file: &Named) -> Result<()> {
    if path.is_file() {
        let copy = files::set_aside(path)?;
        let name = &file.name;
        let copy = copy.display();
        tracing::warn!("this proof keeps no entry of {name}; what was there is now {copy}");
    }
    Ok(())
}
