//! Whether some runs are all the shards of one gate.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::clients::{Build, Installed};
use crate::store::{Manifest, Run};

/// For the report of a shard on its own.
pub fn shard_note(manifest: &Manifest) -> Option<String> {
    let shard = manifest.options.shard?;
    Some(format!(
        "This is shard {} of {}. `perfctl show` of all their runs gives the whole verdict.",
        shard.number, shard.of
    ))
}

/// A sentence for each reason why the shards are not a whole. A shard that is there twice is an error.
pub fn shard_gaps<'a>(runs: impl Iterator<Item = &'a Run>) -> Result<Vec<String>> {
    let mut plans: IndexMap<_, IndexMap<usize, &Run>> = IndexMap::new();
    for run in runs {
        let Some(shard) = run.manifest.options.shard else { continue };
        let shards = plans.entry((shard.plan, shard.of)).or_default();
        ensure!(
            shards.insert(shard.number, run).is_none(),
            "{} is a second run of shard {} of {}; give one run of each",
            run.shown().display(),
            shard.number,
            shard.of
        );
    }
    let mut gaps = Vec::new();
    for ((_, of), shards) in plans {
        let missing = (1..=of).filter(|number| !shards.contains_key(number));
        let missing: Vec<String> = missing.map(|number| format!("{number}/{of}")).collect();
        if !missing.is_empty() {
            let missing = missing.join(", ");
            gaps.push(format!("These shards are missing: {missing}. Give the runs of all {of}."));
        }
        let Some((first, model)) = shards.first() else { continue };
        for (number, run) in &shards {
            let mut sides = model.manifest.builds().zip(run.manifest.builds());
            if !sides.all(|(one, other)| is_same_build(one, other)) {
                gaps.push(format!(
                    "Shard {number}/{of} ran other builds than shard {first}/{of}. Run every shard with the same builds."
                ));
            }
        }
    }
    Ok(gaps)
}

/// Each shard's job may build the same commit again, and get other bytes.
fn is_same_build(one: &Build, other: &Build) -> bool {
    if let Some((one, other)) = one.commit.as_ref().zip(other.commit.as_ref()) {
        return one == other;
    }
    // Each machine may keep its build in another place, and a shard has only the programs that it needs.
    for own in one.programs.values() {
        let is_namesake = |theirs: &&Installed| theirs.path.file_name() == own.path.file_name();
        if let Some(theirs) = other.programs.values().find(is_namesake)
            && (own.sha1 != theirs.sha1 || !has_same_library(own, theirs))
        {
            return false;
        }
    }
    true
}

/// A folder's fingerprint holds its files' dates, which differ between machines.
fn has_same_library(one: &Installed, other: &Installed) -> bool {
    let is_library = |program: &Installed| {
        let name = program.loads.first().and_then(|loaded| loaded.path.file_name());
        name.is_some_and(|name| name.to_string_lossy().contains(".so"))
    };
    !is_library(one) || one.library_fingerprint() == other.library_fingerprint()
}
