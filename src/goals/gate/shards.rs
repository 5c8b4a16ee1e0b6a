//! Whether some runs are all the shards of one gate, and what tells one build from another on any machine.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::clients::{Build, SharedLibrary};
use crate::digest::Digest;
use crate::store::{Manifest, Run, Side};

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
            if let Some(what) = first_difference(&model.manifest, &run.manifest) {
                gaps.push(format!(
                    "Shard {number}/{of} ran other builds than shard {first}/{of}: they differ in {what}. Run every shard with the same builds and variables."
                ));
            }
        }
    }
    Ok(gaps)
}

fn first_difference(one: &Manifest, other: &Manifest) -> Option<String> {
    for (side, owner) in [(Side::New, "the new build's"), (Side::Base, "the baseline's")] {
        let [own, theirs] =
            [one, other].map(|manifest| ingredients(manifest, manifest.build_of(side)));
        let mut names = own.keys().chain(theirs.keys());
        if let Some(name) = names.find(|name| own.get(*name) != theirs.get(*name)) {
            return Some(format!("{owner} {name}"));
        }
    }
    None
}

/// The same for every copy of the baseline. `None` if its folders cannot be read.
pub(super) fn baseline_id(manifest: &Manifest) -> Option<Digest> {
    let mut build = manifest.baseline.clone()?;
    // A shard read them when it began.
    if manifest.options.shard.is_none() {
        crate::engine::record_content(&mut build, manifest.arch.as_ref()).ok()?;
    }
    serde_json::to_string(&ingredients(manifest, &build)).ok().map(Digest::of)
}

/// All that a side ran, by name. Machines keep their files in different places, so a file stands for
/// its content and no path is compared.
fn ingredients(manifest: &Manifest, build: &Build) -> BTreeMap<String, BTreeSet<String>> {
    let mut all: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut add = |name: &str, content: String| {
        all.entry(name.to_owned()).or_default().insert(content);
    };
    for program in build.programs.values() {
        add(&program.path.file_name().unwrap_or_default().to_string_lossy(), program.sha1.clone());
        for loaded in &program.loads {
            match build.folder_contents.get(&loaded.path) {
                Some(content) => add("kernels", content.to_string()),
                None => add("libraries or input files", loaded.fingerprint.clone()),
            }
        }
    }
    for content in build.dirs.iter().filter_map(|dir| build.folder_contents.get(dir)) {
        add("folder", content.to_string());
    }
    if let Some(library) = build.library {
        add("--library", library.into());
    }
    let mut variables = manifest.environment.clone();
    variables.retain(|name, _| !describes_machine(name));
    variables.extend(build.env.iter().cloned());
    let knows_libraries = build.programs.values().any(|program| program.library().is_some());
    for (name, value) in variables {
        let is_judged_by_content =
            SharedLibrary::reads_file_named_by(&name) || name.starts_with("LD_") && knows_libraries;
        if !is_judged_by_content {
            add(&name, value);
        }
    }
    all
}

/// Inherited variables that say which GPU to use or where things are.
fn describes_machine(name: &str) -> bool {
    let endings = ["_VISIBLE_DEVICES", "_DEVICE_ORDINAL", "_PATH", "_DIR", "_HOME", "_LOG_FILE"];
    endings.iter().any(|ending| name.ends_with(ending))
}
