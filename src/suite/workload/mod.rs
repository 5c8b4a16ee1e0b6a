//! Files that users already have, recognised by their content.

mod bench_command;
mod bench_yaml;
mod columns;
mod lines;
pub mod logic;
mod profile_record;
mod rocblas;
mod shell;
mod size_table;
mod tunable_op;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Sweep;
use crate::text;

/// How much of a file decides its format.
const HEAD_BYTES: u64 = 1 << 18;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Keep the solution indices in logs and tuning files, which hold for one build only
    #[arg(long)]
    pub keep_solution_index: bool,
    /// Of library logic, take only the sizes whose solution differs from that in this older logic
    #[arg(long, value_name = "FILE|DIR")]
    pub since_logic: Option<std::path::PathBuf>,
}

/// Reads the text of a file that turns out to be a suite.
pub type SuiteReader<'a> = dyn FnMut(&Path, String) -> Result<Vec<Sweep>> + 'a;

/// The problems in a file, in a folder's files, or on standard input for `-`.
pub fn load(path: &Path, options: &Options, read_suite: &mut SuiteReader) -> Result<Vec<Sweep>> {
    let formats = "a suite, hipblaslt-bench or rocblas-bench lines, a profile log, hipblaslt-bench YAML, a tuning or TunableOp file, tokens, or a table with columns m, n and k";
    if !path.is_dir() {
        let found = load_file(path, options, read_suite)?;
        return found
            .with_context(|| format!("{} holds no problems; expected {formats}", path.display()));
    }
    let entries = path.read_dir().with_context(|| format!("cannot read {}", path.display()))?;
    let visible =
        entries.flatten().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<_> =
        visible.map(|entry| entry.path()).filter(|file| file.is_file()).collect();
    files.sort();
    let mut sweeps = Vec::new();
    for file in files {
        match load_file(&file, options, read_suite)? {
            Some(found) => sweeps.extend(found),
            None => tracing::warn!("left out {}: it holds no problems", file.display()),
        }
    }
    ensure!(!sweeps.is_empty(), "no file in {} holds problems; expected {formats}", path.display());
    Ok(sweeps)
}

/// `None` for a file of no known format.
fn load_file(
    path: &Path,
    options: &Options,
    read_suite: &mut SuiteReader,
) -> Result<Option<Vec<Sweep>>> {
    let unreadable = || format!("cannot read {}", path.display());
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(File::open(path).with_context(unreadable)?),
    };
    let (mut source, mut start) = (text::decoded(source), Vec::new());
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut start).with_context(unreadable)?;
    let (head, all) = (String::from_utf8_lossy(&start), start.as_slice().chain(source));
    let whole = |all| text::read_from(all).with_context(unreadable);
    if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\x1f\x8b") {
        bail!(
            "{} is compressed or a workbook; unpack it, or save the sheet as CSV",
            path.display()
        );
    }
    let sweeps = if bench_yaml::recognises(&head) {
        bench_yaml::read(path, &whole(all)?, options)?
    } else if is_suite(&head) {
        return read_suite(path, whole(all)?).map(Some);
    } else if !lines::recognises(&head) && size_table::recognises(&head) {
        size_table::read(path, &whole(all)?, options)?
    } else {
        lines::read(path, all, options)?
    };
    // Most likely a suite with a misspelt key, which its own reader can point at.
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    if sweeps.is_empty() && (head.contains("kind:") || is_yaml && head.lines().count() < 20) {
        return read_suite(path, head.into_owned()).map(Some);
    }
    Ok(Some(sweeps).filter(|sweeps| !sweeps.is_empty()))
}

fn is_suite(head: &str) -> bool {
    let is_key = |line: &str| {
        let key =
            line.split_once(':').map_or("", |(key, _)| key.trim_matches([' ', '{', '"', '\'']));
        ["problems", "presets", "include"].iter().any(|known| known.eq_ignore_ascii_case(key))
    };
    // A log may have such a line too, but does not start as a mapping.
    let mut lines = head.lines().filter(|line| {
        !matches!(line.trim().chars().next(), None | Some('#')) && !line.starts_with("---")
    });
    let starts_mapping = |line: &str| {
        line.trim_start().starts_with('{')
            || line
                .split_once(':')
                .is_some_and(|(key, _)| key.trim().chars().all(|c| c.is_alphabetic()))
    };
    lines.clone().next().is_some_and(starts_mapping) && lines.any(is_key)
}
