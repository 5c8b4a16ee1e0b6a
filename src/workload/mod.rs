//! Files that users already have, recognised by their content.
//!
//! Every reader keeps one rule: nothing that could change a GEMM is dropped or guessed in silence.

mod bench_yaml;
mod columns;
mod command;
mod format;
mod found;
mod hipblaslt;
mod left_out;
mod log;
pub mod logic;
mod record;
mod rocblas;
mod script;
mod table;
mod test_lists;
mod trace;
pub mod tunable_op;

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;

use crate::problem::{Problem, Sweep};
use crate::text;
pub use format::Format;
use found::{Entry, Found};
use left_out::Reason;
pub use left_out::{LeftOut, LeftOutKind};
use script::{Outcome, Script, Shell};

/// How much of a file decides its format.
const HEAD_BYTES: u64 = 1 << 18;

const EXPECTED: &str = "expected a suite, a script or a log of hipblaslt-bench or rocblas-bench commands, their YAML or output, a tuning or TunableOp file, a PyTorch trace, tokens, or a table with columns m, n and k. --input-format names the format";

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// How to read the files, where the guess from their content is wrong
    #[arg(long, value_name = "FORMAT", hide_short_help = true)]
    pub input_format: Option<Format>,
    /// Ignore this unknown column, key or option in the input files
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub ignore: Vec<String>,
    /// Use the solution indices in logs and tuning files; they are valid only for the build that wrote them
    #[arg(long)]
    pub keep_solution_index: bool,
    /// Let a gate pass although some GEMMs of the input files could not be read
    #[arg(long, hide_short_help = true)]
    pub allow_unread: bool,
    /// Time the GEMMs of logs and traces on a warm cache, and tune on one [default: cold]
    #[arg(long)]
    pub warm: bool,
    /// When the input is library logic, keep only the sizes whose solution changed since this older logic
    #[arg(long, value_name = "FILE|DIR")]
    pub since_logic: Option<std::path::PathBuf>,
    /// No line of another library will run on hipBLASLt, so it can keep what hipBLASLt lacks.
    #[arg(skip)]
    pub is_for_own_library: bool,
    /// Tuning holds for one type and one layout, so neither may be guessed.
    #[arg(skip)]
    pub is_for_tuner: bool,
}

impl Options {
    fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|ignored| ignored.trim_start_matches('-').eq_ignore_ascii_case(name))
    }
}

/// Reads the text of a file that turns out to be a suite.
pub type SuiteReader<'a> = dyn FnMut(&Path, String) -> Result<Vec<Sweep>> + 'a;

#[derive(Default)]
pub struct Workload {
    pub sweeps: Vec<Sweep>,
    pub unread: Vec<LeftOut>,
}

/// The problems in a file, in a folder's files, or on standard input for `-`.
pub fn load(path: &Path, options: &Options, read_suite: &mut SuiteReader) -> Result<Workload> {
    if !path.is_dir() {
        return match load_file(path, open(path)?, options, read_suite)? {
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
        match load_file(&file, open(&file)?, options, read_suite)? {
            Loaded::Workload(workload) => {
                all.sweeps.extend(workload.sweeps);
                all.unread.extend(workload.unread);
            }
            Loaded::Nothing(EXPECTED) => {
                tracing::warn!("left out {}: it holds no problems", file.display())
            }
            Loaded::Nothing(why) => {
                tracing::warn!("left out {}: {why}", file.display());
                all.unread.push(LeftOut::unread(file.display(), 1, "file", why));
            }
        }
    }
    ensure!(!all.sweeps.is_empty(), "no file in {} holds problems; {EXPECTED}", path.display());
    Ok(all)
}

/// The problems in a text, such as a saved terminal session. Nothing is reported.
pub fn problems_in(text: &str) -> Vec<Problem> {
    let options = Options::default();
    let mut found = Found::new(Path::new(""), &options);
    if log::read(text.as_bytes(), text, &mut found).is_err() {
        return Vec::new();
    }
    (0..found.count()).filter_map(|position| found.problem_at(position).cloned()).collect()
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// A file's text, unpacked if it is gzipped.
fn open(path: &Path) -> Result<impl Read + use<>> {
    let mut source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(crate::files::open(path).with_context(|| unreadable(path))?),
    };
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic).with_context(|| unreadable(path))?;
    let is_packed =
        [&b"PK\x03\x04"[..], b"\xd0\xcf\x11\xe0", b"\xfd7zX", b"\x28\xb5\x2f\xfd", b"BZh9"];
    ensure!(
        !is_packed.contains(&magic.as_slice()),
        "{} is an archive or a workbook; unpack it, or save the sheet as CSV",
        path.display()
    );
    let is_gzipped = magic.starts_with(b"\x1f\x8b");
    source = Box::new(Cursor::new(magic).chain(source));
    if is_gzipped {
        source = Box::new(MultiGzDecoder::new(source));
    }
    Ok(text::decoded(source))
}

pub enum Loaded {
    Workload(Workload),
    /// What the user should give instead.
    Nothing(&'static str),
}

impl Loaded {
    fn suite(sweeps: Vec<Sweep>) -> Self {
        Self::Workload(Workload { sweeps, unread: Vec::new() })
    }
}

/// `path` names the text in messages, and places the files that it includes.
pub fn load_file(
    path: &Path,
    mut source: impl Read,
    options: &Options,
    read_suite: &mut SuiteReader,
) -> Result<Loaded> {
    let mut start = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut start).with_context(|| unreadable(path))?;
    let (head, all) = (with_newlines(&start), start.as_slice().chain(source));
    let whole = |all| text::read_from(all).with_context(|| unreadable(path));
    let mut found = Found::new(path, options);
    match options.input_format.unwrap_or_else(|| Format::guess(path, &head)) {
        Format::Suite => return read_suite(path, whole(all)?).map(Loaded::suite),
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
    let mut unread = Vec::new();
    let entries = found.finish(&mut unread)?;
    if !entries.is_empty() {
        let sweeps = entries.into_iter().map(|entry| entry.into_sweep(path)).collect();
        return Ok(Loaded::Workload(Workload { sweeps, unread }));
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
            add_commands(&outcome, found)
        }
        Err(error) => {
            found
                .note(format!("it is read line by line, without its variables and loops: {error}"));
            log::read(bytes.as_slice().chain(source), head, found)
        }
    }
}

fn add_commands(outcome: &Outcome, found: &mut Found) -> Result<()> {
    outcome.report(found);
    let mut reported = std::collections::HashSet::new();
    for ((line, command), times) in &outcome.commands {
        match command.entries(true, found) {
            Ok(entries) => {
                for entry in entries {
                    let calls = entry.calls.unwrap_or(1).saturating_mul(*times);
                    found.add(Entry { calls: Some(calls), ..entry });
                }
            }
            // A line in a loop is reported once.
            Err(error) if reported.insert(line) => found.leave_out(Some(*line), Reason::of(&error)),
            Err(_) => {}
        }
        found.refuse_past_limit(found.count())?;
    }
    Ok(())
}
