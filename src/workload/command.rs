//! A command of one of the libraries' clients, from a script, a log or a pasted text.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;

use super::columns::Source;
use super::found::{Entry, Found};
use super::{bench_yaml, hipblaslt, rocblas};
use crate::text;

pub const NO_CLIENT: &str =
    "it has a client's options, but not the name hipblaslt-bench, rocblas-bench or hipblas-bench";

/// Programs that take a client's name without running it.
#[rustfmt::skip]
const MENTIONING: &[&str] = &[
    "echo", "printf", "which", "ls", "cp", "mv", "ln", "rm", "chmod", "grep", "alias", "find",
    "make", "ninja", "cmake", "ldd", "file", "type", "hash", "pgrep", "pkill", "killall",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    HipBlasLt,
    Amax,
    ApiOverhead,
    RocBlas,
}

/// Longer names first. hipBLAS's client takes rocBLAS's options, and calls rocBLAS.
const NAMES: [(&str, Client); 6] = [
    ("hipblaslt-bench-extop-amax", Client::Amax),
    ("hipblaslt-bench", Client::HipBlasLt),
    ("hipblaslt-api-overhead", Client::ApiOverhead),
    ("rocblas-bench", Client::RocBlas),
    ("hipblas-bench", Client::RocBlas),
    ("hipblas_v2-bench", Client::RocBlas),
];

/// Where a client's name stands in a line.
#[derive(Clone, Copy)]
pub struct Mark {
    pub client: Client,
    pub start: usize,
    /// Where its arguments start.
    pub end: usize,
}

impl Client {
    /// The client that a path leads to.
    pub fn at(path: &str) -> Option<Self> {
        let file = path.rsplit(['/', '\\', '\u{fffd}']).next()?.trim_end_matches(".exe");
        NAMES.iter().find(|(name, _)| *name == file).map(|(_, client)| *client)
    }

    /// The first name that options follow. A folder, a log file or a sentence can have one too.
    pub fn find(line: &str) -> Option<Mark> {
        static BLAS: LazyLock<Finder> = LazyLock::new(|| Finder::new("blas"));
        let mut doubtful = None;
        for at in BLAS.find_iter(line.as_bytes()) {
            let start = at.saturating_sub(3);
            let Some(text) = line.get(start..) else { continue };
            let Some((name, client)) = NAMES.iter().find(|(name, _)| text.starts_with(name)) else {
                continue;
            };
            let rest = text[name.len()..].trim_start_matches(".exe");
            let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
            let mark = Mark { client: *client, start, end: line.len() - rest.len() };
            let arguments = rest.trim_start();
            let ends_word = rest.is_empty() || arguments.len() < rest.len();
            if !ends_word {
                continue;
            }
            let has_options = arguments.starts_with(['-', '–', '—'])
                && !arguments.starts_with("- ")
                || arguments.trim_start_matches('"').starts_with('$');
            if has_options || arguments.is_empty() && !client.needs_sizes() {
                return Some(mark);
            }
            if rest.contains(" -k ") {
                doubtful = Some(mark);
            }
        }
        doubtful
    }

    pub fn needs_sizes(self) -> bool {
        matches!(self, Self::HipBlasLt | Self::RocBlas)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, client)| *client == self).map_or("", |(name, _)| name)
    }
}

pub fn only_mentions(program: &str) -> bool {
    MENTIONING.contains(&program)
}

/// Whether text that names no client has a size and an option that only the clients take.
pub fn has_gemm_options(text: &str) -> bool {
    let options = ["--transA ", "--transB ", "--transposeA ", "--transposeB ", "--a_type "];
    text.contains("-m ") && options.iter().any(|option| text.contains(option))
}

pub fn is_option(word: &str) -> bool {
    word.starts_with('-')
        && word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
        && word != "-inf"
}

/// An option without its dashes, and its value.
pub type Setting<'a> = (&'a str, Option<&'a str>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub client: Client,
    pub args: Vec<String>,
}

impl Command {
    pub fn settings(&self) -> Result<Vec<Setting<'_>>> {
        let mut args = self.args.iter().map(String::as_str).peekable();
        let mut settings = Vec::new();
        while let Some(arg) = args.next() {
            ensure!(is_option(arg), "`{arg}` is not an option");
            let name = arg.trim_start_matches('-');
            settings.push(match name.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (name, args.next_if(|next| !is_option(next)).filter(|v| !v.is_empty())),
            });
        }
        Ok(settings)
    }

    /// Its problems, of which only a `--yaml` file gives several. In a script, the counts of a line
    /// that was copied from a log are the user's.
    pub fn entries(&self, is_in_script: bool, found: &mut Found) -> Result<Vec<Entry>> {
        let mut settings = self.settings()?;
        settings.retain(|(name, _)| !found.options.ignores(name));
        // The client ignores the other options then.
        if let Some((_, file)) = settings.iter().find(|(name, _)| *name == "yaml") {
            return problem_file(file.context("the option yaml has no value")?, found);
        }
        Ok(vec![match self.client {
            Client::HipBlasLt => hipblaslt::matmul(&settings, is_in_script, found.options)?,
            Client::Amax => hipblaslt::other("amax", &settings)?,
            Client::ApiOverhead => hipblaslt::other("api-overhead", &settings)?,
            Client::RocBlas => {
                let columns = rocblas::columns("option", &settings, found.options)?;
                // The library logs no counts.
                let is_logged = !is_in_script && columns.get("iters").is_none();
                let source = if is_logged { Source::Recorded } else { Source::Listed };
                columns.entry(source, found.options)?
            }
        }])
    }
}

fn problem_file(name: &str, found: &mut Found) -> Result<Vec<Entry>> {
    let beside = Some(found.path.with_file_name(name)).filter(|path| path.exists());
    let path = beside.unwrap_or_else(|| name.into());
    ensure!(path.is_file(), "there is no file {name}");
    let mut tests = Found::new(&path, found.options);
    bench_yaml::read(&text::read(&path)?, &mut tests)?;
    let entries = tests.finish(&mut found.other_unread)?;
    ensure!(!entries.is_empty(), "{name} has no tests");
    Ok(entries)
}
