//! Whether some runs are all the shards of their plans.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::store::Run;

/// Starts the note that a shard has in its own report.
pub const SHARD_NOTE: &str = "This is shard";

/// A sentence for each plan that lacks a shard. A shard that is there twice is an error.
pub fn missing_shards<'a>(runs: impl Iterator<Item = &'a Run>) -> Result<Vec<String>> {
    let mut plans: IndexMap<_, Vec<usize>> = IndexMap::new();
    for run in runs {
        let Some(shard) = run.manifest.options.shard else { continue };
        let numbers = plans.entry((shard.plan, shard.of)).or_default();
        ensure!(
            !numbers.contains(&shard.number),
            "{} is a second run of shard {} of {}; give one run of each",
            run.shown().display(),
            shard.number,
            shard.of
        );
        numbers.push(shard.number);
    }
    let mut gaps = Vec::new();
    for ((_, of), numbers) in plans {
        let missing = (1..=of).filter(|number| !numbers.contains(number));
        let missing: Vec<String> = missing.map(|number| format!("{number}/{of}")).collect();
        if !missing.is_empty() {
            let missing = missing.join(", ");
            gaps.push(format!("These shards are missing: {missing}. Give the runs of all {of}."));
        }
    }
    Ok(gaps)
}
