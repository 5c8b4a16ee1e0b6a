//! Files that users already have, recognised by their content.
//!
//! Every reader keeps one rule: nothing that could change a GEMM is dropped or guessed in silence.

mod bench_yaml;
mod command;
mod format;
mod found;
mod layers;
mod left_out;
mod loaded;
mod log;
pub mod logic;
mod model;
mod open;
mod options;
mod record;
mod script;
mod table;
mod test_lists;
#[cfg(test)]
mod tests;
mod trace;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::problem::{Problem, Sweep};
use crate::text;
pub use format::guess_format;
use found::Found;
pub use layers::Layers;
pub use left_out::{LeftOut, LeftOutKind};
pub use loaded::{Loaded, Workload};
use open::{open, unreadable};
pub use options::{Format, InputOptions};
use script::{Script, Shell};

/// How much of a file decides its format.
const HEAD_BYTES: u64 = 1 << 18;

const EXPECTED: &str = "expected a suite, a script or a log of hipblaslt-bench or rocblas-bench commands, their YAML or output, a tuning or TunableOp file, a PyTorch trace, a model's config.json, tokens, or a table with columns m, n and k. --input-format names the format";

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

/// The problems in a text, such as a saved terminal session. Nothing is reported.
pub fn problems_in(text: &str) -> Vec<Problem> {
    let options = InputOptions::default();
    let mut found = Found::new(Path::new(""), &options);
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
    let mut start = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut start).with_context(|| unreadable(path))?;
    let head = with_newlines(&start);
    let all = start.as_slice().chain(source);
    let whole = |all| text::read_from(all).with_context(|| unreadable(path));
    let mut found = Found::new(path, options);
    match options.input_format.unwrap_or_else(|| guess_format(path, &head)) {
        Format::Suite => return read_suite(path, whole(all)?).map(Loaded::suite),
        Format::Model => {
            let model = model::read(path, &whole(all)?, options);
            return model.map(Loaded::Workload).with_context(|| path.display().to_string());
        }
        Format::Script => read_script(all, &head, &mut found)?,
        Format::Log => {
            log::read(all, &head, &mut found)?;
            if head.contains("|--") || head.contains("| --") || head.contains("|:-") {
                note_unread_table(&head, &mut found);
            }
        }
        Format::BenchYaml => bench_yaml::read(&with_newlines(whole(all)?.as_bytes()), &mut found)?,
        Format::Table | Format::Aiter if table::list::recognises(&head) => {
            table::list::read(&whole(all)?, &mut found)?;
        }
        Format::Table | Format::Aiter => {
            table::read(&with_newlines(whole(all)?.as_bytes()), &mut found)?
        }
        Format::Trace => trace::read(all, &mut found)?,
    }
    let compute_units = found.compute_units.clone();
    let mut workload = Workload { compute_units, ..Workload::default() };
    let problems = found.finish(&mut workload.left_out, &mut workload.warnings)?;
    if !problems.is_empty() {
        workload.sweeps = problems.into_iter().map(|found| found.into_sweep(path)).collect();
        return Ok(Loaded::Workload(workload));
    }
    // Most likely a suite with a misspelt key, which its own reader can point at.
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let may_be_suite = head.contains("kind:") || is_yaml && head.lines().count() < 20;
    match format::other_log(&head) {
        None if may_be_suite && options.input_format.is_none() => {
            read_suite(path, head).map(Loaded::suite)
        }
        advice => Ok(Loaded::Nothing(advice.unwrap_or(EXPECTED))),
    }
}

/// The text with every kind of line break as `\n`.
fn with_newlines(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

fn note_unread_table(head: &str, found: &mut Found) {
    if table::has_header(head) {
        let why =
            "its commands are read, and not its table of sizes; --input-format table reads that";
        found.note(why);
        found.other_unread.push(LeftOut::unread(found.path.display(), 1, "table", why));
    }
}

/// A script that is too large or is not valid shell is read a line at a time.
fn read_script(mut source: impl Read, head: &str, found: &mut Found) -> Result<()> {
    let mut bytes = Vec::new();
    let read = source.by_ref().take(script::MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.with_context(|| unreadable(found.path))?;
    let text = with_newlines(&bytes);
    let parsed = if bytes.len() > script::MAX_BYTES {
        Err(anyhow::anyhow!("it is over {} MiB", script::MAX_BYTES >> 20))
    } else {
        Script::parse(&text)
    };
    match parsed {
        Ok(script) => {
            let outcome = Shell::default().follow(&script, 1);
            let outcome = outcome.with_context(|| found.path.display().to_string())?;
            // A file can be named like a script and be something else.
            if outcome.commands.is_empty() && outcome.left_out.is_empty() {
                return log::read(text.as_bytes(), head, found);
            }
            outcome.add_to(found)
        }
        Err(error) => {
            found
                .note(format!("it is read line by line, without its variables and loops: {error}"));
            log::read(bytes.as_slice().chain(source), head, found)
        }
    }
}
