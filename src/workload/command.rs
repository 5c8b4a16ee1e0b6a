//! A command of one of the libraries' clients, from a script, a log or a pasted text.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;

use super::bench_yaml;
use super::found::Found;
use crate::clients::Family;
use crate::clients::reading::{CommandFormat, FoundProblem, OptionValue};
use crate::text;

pub const NO_CLIENT: &str =
    "it has a client's options, but not the name hipblaslt-bench, rocblas-bench or hipblas-bench";

/// Programs that take a client's name without running it.
#[rustfmt::skip]
const MENTIONING: &[&str] = &[
    "echo", "printf", "which", "ls", "cp", "mv", "ln", "rm", "chmod", "grep", "alias", "find",
    "make", "ninja", "cmake", "ldd", "file", "type", "hash", "pgrep", "pkill", "killall",
];

/// What every client's name has, which makes a quick search.
const COMMON_PART: &str = "blas";

static FORMATS: LazyLock<Vec<&CommandFormat>> =
    LazyLock::new(|| Family::formats().flat_map(|formats| formats.commands).collect());

struct Name {
    text: &'static str,
    /// How many bytes stand before its common part.
    lead: usize,
    client: BenchClient,
}

/// Longer names come first, because some start alike.
static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let mut names = Vec::new();
    for client in BenchClient::all() {
        for text in client.format().names {
            names.extend(text.find(COMMON_PART).map(|lead| Name { text, lead, client }));
        }
    }
    names.sort_by_key(|name| std::cmp::Reverse(name.text.len()));
    names
});

/// A place in `FORMATS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BenchClient(usize);

/// Where a client's name stands in a line.
#[derive(Clone, Copy)]
pub struct Mark {
    pub client: BenchClient,
    pub start: usize,
    /// Where its arguments start.
    pub end: usize,
}

impl BenchClient {
    fn all() -> impl Iterator<Item = Self> {
        (0..FORMATS.len()).map(Self)
    }

    pub fn format(self) -> &'static CommandFormat {
        FORMATS[self.0]
    }

    /// The only client that takes this option.
    pub fn taking(option: &str) -> Option<Self> {
        Self::all().find(|client| client.format().own_options.contains(&option))
    }

    /// The client that a path leads to.
    pub fn at(path: &str) -> Option<Self> {
        let file = path.rsplit(['/', '\\', '\u{fffd}']).next()?.trim_end_matches(".exe");
        NAMES.iter().find(|name| name.text == file).map(|name| name.client)
    }

    /// The first name that options follow. A folder, a log file or a sentence can have one too.
    pub fn find(line: &str) -> Option<Mark> {
        static BLAS: LazyLock<Finder> = LazyLock::new(|| Finder::new(COMMON_PART));
        let mut doubtful = None;
        for at in BLAS.find_iter(line.as_bytes()) {
            let Some((name, start)) = name_around(line, at) else { continue };
            let client = name.client;
            let rest = line[start + name.text.len()..].trim_start_matches(".exe");
            let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
            let mark = Mark { client, start, end: line.len() - rest.len() };
            let arguments = rest.trim_start();
            let ends_word = rest.is_empty() || arguments.len() < rest.len();
            if !ends_word {
                continue;
            }
            let has_options = arguments.starts_with(['-', '–', '—'])
                && !arguments.starts_with("- ")
                || arguments.trim_start_matches('"').starts_with('$');
            if has_options || arguments.is_empty() && !client.format().needs_sizes {
                return Some(mark);
            }
            if rest.contains(" -k ") {
                doubtful = Some(mark);
            }
        }
        doubtful
    }

    pub fn name(self) -> &'static str {
        self.format().names[0]
    }
}

/// The client's name whose common part is at this byte, and where the name starts.
fn name_around(line: &str, at: usize) -> Option<(&'static Name, usize)> {
    NAMES.iter().find_map(|name| {
        let start = at.checked_sub(name.lead)?;
        line.get(start..)?.starts_with(name.text).then_some((name, start))
    })
}

pub fn only_mentions(program: &str) -> bool {
    MENTIONING.contains(&program)
}

/// Whether text that names no client has a size and an option that only the clients take.
pub fn has_gemm_options(text: &str) -> bool {
    let own = FORMATS.iter().flat_map(|format| format.own_options);
    text.contains("-m ") && own.chain(&["--a_type"]).any(|own| text.contains(&format!("{own} ")))
}

pub fn is_option(word: &str) -> bool {
    word.starts_with('-')
        && word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
        && word != "-inf"
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub client: BenchClient,
    pub args: Vec<String>,
}

impl Command {
    pub fn settings(&self) -> Result<Vec<OptionValue<'_>>> {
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
    pub fn entries(&self, is_in_script: bool, found: &mut Found) -> Result<Vec<FoundProblem>> {
        let mut settings = self.settings()?;
        settings.retain(|(name, _)| !found.rules.ignores(name));
        // The client ignores the other options then.
        if let Some((_, file)) = settings.iter().find(|(name, _)| *name == "yaml") {
            return problem_file(file.context("the option yaml has no value")?, found);
        }
        Ok(vec![(self.client.format().read)(&settings, is_in_script, &found.rules)?])
    }
}

fn problem_file(name: &str, found: &mut Found) -> Result<Vec<FoundProblem>> {
    let beside = Some(found.path.with_file_name(name)).filter(|path| path.exists());
    let path = beside.unwrap_or_else(|| name.into());
    ensure!(path.is_file(), "there is no file {name}");
    let mut tests = Found::new(&path, found.options);
    bench_yaml::read(&text::read(&path)?, &mut tests)?;
    let entries = tests.finish(&mut found.other_unread, &mut found.other_warnings)?;
    ensure!(!entries.is_empty(), "{name} has no tests");
    Ok(entries)
}
