//! Reads a shell script for its clients' commands. Nothing is run and no file is opened: variables,
//! loops and functions are followed as far as they are constant.

mod arithmetic;
mod blocks;
mod builtins;
mod conditions;
mod fields;
mod parameters;
mod programs;
mod simple;
mod streams;
mod syntax;
mod variables;
mod words;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::mem::{replace, take};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use brush_parser::ast::{CompoundCommand, Program, Word};
use brush_parser::word::WordPieceWithSource;
use indexmap::{IndexMap, IndexSet};

use super::command::{self, BenchClient, Command};
use super::found::Found;
use super::left_out::Reason;
use crate::clients::reading::FoundProblem;
use variables::{UNKNOWN, Variables};

/// A larger file is read a line at a time.
pub const MAX_BYTES: usize = 4 << 20;
/// Words that a script may expand to. 32 bytes of text count as one more.
const MAX_WORDS: usize = 4_000_000;
/// Blocks, function calls and expansions within each other.
const MAX_DEPTH: usize = 100;

/// Whether a command succeeds, if that is known.
type Status = Option<bool>;

/// The lines that are left to read, or `None` if they are not constant.
type Input = Option<Rc<RefCell<VecDeque<String>>>>;

/// Where the script goes after a command, from the nearest place to the farthest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    #[default]
    Next,
    Continue(usize),
    Break(usize),
    Return,
    Exit,
}

#[derive(Clone)]
struct Function {
    body: Rc<CompoundCommand>,
    lines_before: usize,
    has_return: bool,
}

/// Text that the shell's grammar accepts.
pub struct Script<'a> {
    text: &'a str,
    /// Its first commands. The rest is parsed again as it is followed, so a long one takes little memory.
    first: Program,
    rest: &'a str,
}

impl<'a> Script<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (first, rest) = syntax::first_part(text)?;
        let mut unchecked = rest;
        while !unchecked.is_empty() {
            let line = || text[..text.len() - unchecked.len()].lines().count();
            unchecked =
                syntax::first_part(unchecked).with_context(|| format!("after line {}", line()))?.1;
        }
        Ok(Self { text, first, rest })
    }
}

/// What a script came to.
#[derive(Default)]
pub struct Outcome {
    /// How often each command runs, with its line.
    pub commands: IndexMap<(usize, Command), u64>,
    pub left_out: IndexSet<(usize, String)>,
    /// ROCm's variables that the script sets for a client.
    environment: BTreeSet<String>,
    /// What would come from outside, and was given the script's default.
    defaulted: BTreeSet<String>,
    /// Lines of conditions that are not constant, and that commands depend on.
    undecided_lines: BTreeSet<usize>,
    assumes_no_arguments: bool,
    assumes_client: bool,
    sources_other_files: bool,
}

impl Outcome {
    /// Adds the problems of its commands, as those of a script.
    pub fn add_to(&self, found: &mut Found) -> Result<()> {
        self.report(found);
        let mut reported = HashSet::new();
        for ((line, command), times) in &self.commands {
            match command.entries(true, found) {
                Ok(entries) => {
                    for entry in entries {
                        let calls = entry.calls.unwrap_or(1).saturating_mul(*times);
                        found.add(FoundProblem { calls: Some(calls), ..entry });
                    }
                }
                // A line in a loop is reported once.
                Err(error) if reported.insert(line) => {
                    found.leave_out(Some(*line), Reason::of(&error))
                }
                Err(_) => {}
            }
            found.refuse_past_limit(found.count())?;
        }
        Ok(())
    }

    /// Passes on what was assumed and what was left out.
    pub fn report(&self, found: &mut Found) {
        for (line, reason) in &self.left_out {
            found.leave_out(Some(*line), Reason::unread(reason));
        }
        if self.commands.is_empty() {
            return;
        }
        found.environment.extend(self.environment.iter().cloned());
        if !self.defaulted.is_empty() {
            let names = Vec::from_iter(self.defaulted.iter().map(String::as_str)).join(", ");
            found.note(format!("the script's defaults are assumed for {names}"));
        }
        if self.assumes_no_arguments {
            found.note("the script is read as if it were given no arguments");
        }
        if self.assumes_client {
            found.note(
                "a program whose name is not known without running the script is taken for the client that has its options",
            );
        }
        if self.sources_other_files {
            found.note("files that the script sources are assumed to change none of its variables");
        }
        for line in &self.undecided_lines {
            found.note(format!(
                "the condition at line {line} is not known without running the script, so every command that may run is read"
            ));
        }
    }
}

#[derive(Default)]
pub struct Shell {
    variables: Variables,
    functions: HashMap<String, Function>,
    flow: Flow,
    input: Input,
    /// What has been printed, while a pipe or a `$(...)` takes it.
    output: Option<String>,
    lines_read: usize,

    /// The file's line of the word in hand.
    line: usize,
    /// The file's lines above the text in hand.
    lines_before: usize,
    words_expanded: usize,
    depth: usize,
    parsed_words: HashMap<String, Option<Rc<[WordPieceWithSource]>>>,

    outcome: Outcome,
    commands_run: usize,
    reached: HashSet<usize>,
    /// The options of each client that ran, and of each that stood in text.
    ran: BTreeSet<String>,
    mentioned: BTreeSet<(usize, String)>,
}

impl Shell {
    /// Variables and functions last from one call to the next, as in a terminal. It fails only past
    /// a limit.
    pub fn follow(&mut self, script: &Script, first_line: usize) -> Result<Outcome> {
        (self.line, self.lines_before, self.flow) = (first_line, first_line - 1, Flow::Next);
        // The limit is on what loops and variables add, however many lines a terminal has.
        self.words_expanded = self.words_expanded.saturating_sub(4 * script.text.len());
        self.parsed_words.clear();
        self.run_program(&script.first)?;
        let (mut followed, mut rest) = (script.text, script.rest);
        while !rest.is_empty() {
            self.lines_before += followed[..followed.len() - rest.len()].lines().count();
            let (program, after) = syntax::first_part(rest)?;
            self.parsed_words.clear();
            self.run_program(&program)?;
            (followed, rest) = (rest, after);
        }
        self.report_unused(script.text, first_line);
        Ok(take(&mut self.outcome))
    }

    fn run_program(&mut self, program: &Program) -> Result<()> {
        for list in &program.complete_commands {
            let followed = self.run_list(list);
            followed.map_err(|error| anyhow::anyhow!("line {}: {error}", self.line))?;
        }
        Ok(())
    }

    /// For when a command that may have set variables could not be read.
    pub fn forget_variables(&mut self) {
        self.variables = Variables::default();
    }

    fn report_unused(&mut self, text: &str, first_line: usize) {
        let ran = take(&mut self.ran);
        let reached = take(&mut self.reached);
        for (line, options) in take(&mut self.mentioned) {
            let next = ran.range(options.clone()..).next();
            let was_run = next.is_some_and(|args| args.starts_with(&options))
                || ran
                    .range(..options.clone())
                    .next_back()
                    .is_some_and(|args| options.starts_with(args));
            if !was_run {
                self.outcome.left_out.insert((
                    line,
                    "the script names the client here, but does not run it".to_owned(),
                ));
            }
        }
        for (line, text) in (first_line..).zip(text.lines()) {
            if reached.contains(&line) || text.trim_start().starts_with('#') {
                continue;
            }
            let has_sizes = [" -m ", " -n ", " -k "].iter().all(|option| text.contains(option));
            let is_command = BenchClient::find(text).is_some()
                || command::has_gemm_options(text)
                || has_sizes && text.trim_start().trim_start_matches('"').starts_with('$');
            if is_command {
                self.outcome.left_out.insert((line, "the script does not run it".to_owned()));
            }
        }
    }

    /// Follows text that the script itself made, as for `eval`.
    fn run_text(&mut self, text: &str) -> Result<Status> {
        self.spend(text.len() / 2)?;
        let Ok(program) = syntax::program(text) else {
            self.mention(text);
            self.print(UNKNOWN)?;
            return Ok(None);
        };
        let line = self.line;
        let lines_before = replace(&mut self.lines_before, line.saturating_sub(1));
        let mut status = Some(true);
        for list in &program.complete_commands {
            status = self.nested(|shell| shell.run_list(list))?;
        }
        (self.line, self.lines_before) = (line, lines_before);
        Ok(status)
    }

    fn reach(&mut self, word: &Word) {
        if let Some(span) = &word.loc {
            self.line = self.lines_before + span.start.line;
            // A word that follows a `\` starts on the line above, and a quoted one can span several.
            let is_at_line_start = span.end.column == 1 && span.end.line > span.start.line;
            let last = self.lines_before + span.end.line - usize::from(is_at_line_start);
            self.reached.extend(self.line..=last);
        }
    }

    fn leave_out(&mut self, reason: impl Into<String>) {
        self.outcome.left_out.insert((self.line, reason.into()));
    }

    fn assume_no_arguments(&mut self) {
        self.outcome.assumes_no_arguments = true;
    }

    fn spend(&mut self, words: usize) -> Result<()> {
        self.words_expanded = self.words_expanded.saturating_add(words);
        ensure!(
            self.words_expanded <= MAX_WORDS,
            "the script expands past the limit of {MAX_WORDS} words; shorten its loops, or write a suite with a `sweep`"
        );
        Ok(())
    }

    fn spend_on(&mut self, text: &str) -> Result<()> {
        self.spend(1 + text.len() / 32)
    }

    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.depth < MAX_DEPTH, "the script nests past the limit of {MAX_DEPTH}");
        self.spend(1)?;
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }
}
