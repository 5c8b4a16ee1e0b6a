//! Files that users already have, recognised by their content.
//!
//! Every reader keeps one rule: nothing that could change a GEMM is dropped or guessed in silence.

mod bench_yaml;
mod command;
mod format;
mod found;
mod invocation;
mod layers;
mod left_out;
mod loaded;
mod log;
pub mod logic;
mod model;
mod open;
mod options;
mod readers;
mod record;
mod script;
mod table;
mod test_lists;
#[cfg(test)]
mod tests;
mod timed;
mod trace;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::clients::reading::Rules;
use crate::problem::{Problem, Sweep};
use crate::text::is_yaml;
pub use format::guess_format;
use found::Found;
pub use invocation::Invocation;
pub use layers::Layers;
pub use left_out::{LeftOut, LeftOutKind};
pub use loaded::{Loaded, Workload};
pub use log::after_prompt;
pub use open::open;
pub use options::{Format, InputOptions};
use readers::{HEAD_BYTES, read_problems, start_of, whole, with_newlines};
pub use timed::{Saved, Timed, saved};

const EXPECTED: &str = "expected a suite, a script or a log of hipblaslt-bench or rocblas-bench commands, their YAML or output, a tuning or TunableOp file, a PyTorch trace, a model's config.json, Tensile's config or results, tokens, or a table with columns m, n and k. --input-format names the format";

/// Reads the text of a file that turns out to be a suite.
pub type SuiteReader<'a> = dyn FnMut(&Path, String) -> Result<Vec<Sweep>> + 'a;

/// The problems in a file, in a folder's files, or on standard input for `-`.
pub fn load(path: &Path, options: &InputOptions, read_suite: &mut SuiteReader) -> Result<Workload> {
    if let Some(config) = model::config_in(path) {
        return load(&config, options, read_suite);
    }
    if !path.is_dir() {
        return match load_and_warn(path, options, read_suite)? {
            Loaded::Workload(workload) => Ok(workload),
            Loaded::Nothing(why) => bail!("{} holds no problems; {why}", path.display()),
        };
    }
    let entries = path.read_dir().with_context(|| format!("cannot read {}", path.display()))?;
    let visible =
        entries.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<_> =
        visible.map(|entry| entry.path()).filter(|file| file.is_file()).collect();
    files.sort();
    let mut all = Workload::default();
    for file in files {
        match load_and_warn(&file, options, read_suite)? {
            Loaded::Workload(workload) => {
                all.sweeps.extend(workload.sweeps);
                all.layers.extend(workload.layers);
                all.left_out.extend(workload.left_out);
                all.compute_units.extend(workload.compute_units);
                all.assumed.extend(workload.assumed);
            }
            Loaded::Nothing(EXPECTED) => {
                tracing::warn!("left out {}: it holds no problems", file.display())
            }
            Loaded::Nothing(why) => {
                tracing::warn!("left out {}: {why}", file.display());
                all.left_out.push(LeftOut::unread(file.display(), 1, "file", why));
            }
        }
    }
    ensure!(
        all.sweeps.len() + all.layers.len() > 0,
        "no file in {} holds problems; {EXPECTED}",
        path.display()
    );
    Ok(all)
}

fn load_and_warn(
    path: &Path,
    options: &InputOptions,
    read_suite: &mut SuiteReader,
) -> Result<Loaded> {
    let loaded = load_file(path, open(path)?, options, read_suite)?;
    if let Loaded::Workload(workload) = &loaded {
        for warning in &workload.warnings {
            tracing::warn!("{warning}");
        }
    }
    Ok(loaded)
}

/// The problems of the commands in a text, as they are written. Nothing is reported.
pub fn problems_in(text: &str) -> Vec<Problem> {
    let options = InputOptions::default();
    let mut found = Found::new(Path::new(""), &options);
    found.rules = Rules::for_results();
    if log::read(text.as_bytes(), text, &mut found).is_err() {
        return Vec::new();
    }
    (0..found.count()).filter_map(|position| found.problem_at(position).cloned()).collect()
}

/// `path` names the text in messages, and places the files that it includes.
pub fn load_file(
    path: &Path,
    mut source: impl Read,
    options: &InputOptions,
    read_suite: &mut SuiteReader,
) -> Result<Loaded> {
    let start = start_of(path, &mut source)?;
    let head = with_newlines(&start);
    let all = start.as_slice().chain(source);
    let mut found = Found::new(path, options);
    let format = options.input_format.unwrap_or_else(|| guess_format(path, &head));
    match format {
        Format::Suite => return read_suite(path, whole(path, all)?).map(Loaded::suite),
        Format::Model => {
            let model = model::read(path, &whole(path, all)?, options);
            return model.map(Loaded::Workload).with_context(|| path.display().to_string());
        }
        _ => read_problems(format, all, &head, &mut found)?,
    }
    // Among a log's real lines, a stray `m=1 n=2 k=3` is not taken for a GEMM.
    let is_all_seen = (start.len() as u64) < HEAD_BYTES;
    if format == Format::Log
        && found.is_empty()
        && is_all_seen
        && format::other_log(&head).is_none()
        && !head.contains("kind:")
    {
        table::printed::read(&head, &mut found)?;
        if found.is_empty() {
            table::refuse_missing_size(&head, &found)?;
        }
    }
    let mut workload = Workload {
        compute_units: found.compute_units.clone(),
        assumed: Vec::from_iter(found.assumption()),
        ..Workload::default()
    };
    let problems = found.finish(&mut workload.left_out, &mut workload.warnings)?;
    if !problems.is_empty() {
        workload.sweeps = problems.into_iter().map(|found| found.into_sweep(path)).collect();
        return Ok(Loaded::Workload(workload));
    }
    // Most likely a suite with a misspelt key, which its own reader can point at.
    let may_be_suite = head.contains("kind:") || is_yaml(path) && head.lines().count() < 20;
    match format::other_log(&head) {
        None if may_be_suite && options.input_format.is_none() => {
            read_suite(path, head).map(Loaded::suite)
        }
        advice => Ok(Loaded::Nothing(advice.unwrap_or(EXPECTED))),
    }
}
