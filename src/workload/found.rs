//! What one file came to: its distinct problems, what was assumed, and what was left out.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::left_out::{LeftOut, Reason};
use super::options::InputOptions;
use crate::clients::reading::{FoundProblem, RecordedTime, Rules};
use crate::problem::{MAX_PROBLEMS, Problem};
use crate::text::{counted, excerpt};

const MOST_REASONS: usize = 10;
const MOST_LINE_NUMBERS: usize = 8;
const MOST_NOTES: usize = 20;

#[derive(Default)]
struct Tally {
    calls: Option<u64>,
    /// The part of the calls that a profile counted.
    profiled_calls: u64,
    has_written_counts: bool,
    times: Vec<RecordedTime>,
}

#[derive(Default)]
struct Occurrences {
    count: usize,
    first_lines: Vec<usize>,
    has_more_lines: bool,
}

impl Occurrences {
    /// `file:3, 7`, or the file alone if its items have no lines.
    fn place_in(&self, path: &Path) -> String {
        let mut lines: Vec<_> = self.first_lines.iter().map(usize::to_string).collect();
        if lines.is_empty() {
            return path.display().to_string();
        }
        if self.has_more_lines {
            lines.push("…".to_owned());
        }
        format!("{}:{}", path.display(), lines.join(", "))
    }
}

pub struct Found<'a> {
    pub path: &'a Path,
    pub options: &'a InputOptions,
    pub rules: Rules<'a>,
    /// What the file's items are called in messages.
    pub unit: &'static str,
    /// The variables that the file sets for its commands.
    pub environment: BTreeSet<String>,
    /// Of the GPUs that its rows say they were tuned on.
    pub compute_units: BTreeSet<u32>,
    /// By the library that logged each, so that one library's profile hides no line of the other.
    problems: IndexMap<(Problem, Option<Value>), Tally>,
    left_out: IndexMap<Reason, Occurrences>,
    /// What is unread beside the file's own items, such as the tests of a file that it names.
    pub other_unread: Vec<LeftOut>,
    /// The warnings about those files.
    pub other_warnings: Vec<String>,
    notes: IndexSet<String>,
    guesses: IndexSet<&'static str>,
}

impl<'a> Found<'a> {
    pub fn new(path: &'a Path, options: &'a InputOptions) -> Self {
        Self {
            path,
            options,
            rules: options.rules(),
            unit: "line",
            environment: BTreeSet::new(),
            compute_units: BTreeSet::new(),
            problems: IndexMap::new(),
            left_out: IndexMap::new(),
            other_unread: Vec::new(),
            other_warnings: Vec::new(),
            notes: IndexSet::new(),
            guesses: IndexSet::new(),
        }
    }

    /// `file:line`.
    pub fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.path.display())
    }

    /// Nothing in the file looked like a problem.
    pub fn is_empty(&self) -> bool {
        self.problems.is_empty() && self.left_out.is_empty()
    }

    pub fn count(&self) -> usize {
        self.problems.len()
    }

    /// The problem's position among the distinct ones. Its calls are not counted yet.
    pub fn register(&mut self, entry: FoundProblem) -> usize {
        entry.assumed.into_iter().for_each(|note| self.note(note));
        self.guesses.extend(entry.guesses);
        let library = entry.problem.spec.get("logged_by");
        let slot = self.problems.entry((entry.problem, library));
        let position = slot.index();
        let tally = slot.or_default();
        tally.has_written_counts |= !entry.by_time;
        tally.times.extend(entry.times);
        position
    }

    pub fn add(&mut self, entry: FoundProblem) -> usize {
        let calls = entry.calls;
        let position = self.register(entry);
        if let Some(calls) = calls {
            self.add_calls(position, calls);
        }
        position
    }

    pub fn add_calls(&mut self, position: usize, calls: u64) {
        let sum = self.problems[position].calls.get_or_insert(0);
        *sum = sum.saturating_add(calls);
    }

    /// Calls that the same log may also have a line each for.
    pub fn add_profiled_calls(&mut self, position: usize, calls: u64) {
        self.add_calls(position, calls);
        let sum = &mut self.problems[position].profiled_calls;
        *sum = sum.saturating_add(calls);
    }

    pub fn problem_at(&self, position: usize) -> Option<&Problem> {
        Some(&self.problems.get_index(position)?.0.0)
    }

    /// Each problem that has them, with the times of its calls.
    pub fn times(&self) -> impl Iterator<Item = (&Problem, &[RecordedTime])> {
        let all = self.problems.iter().map(|((problem, _), tally)| (problem, &tally.times[..]));
        all.filter(|(_, times)| !times.is_empty())
    }

    /// The types and layouts that were guessed, for a report to state.
    pub fn assumption(&self) -> Option<String> {
        let guesses = Vec::from_iter(self.guesses.iter().copied()).join(" and ");
        (!guesses.is_empty()).then(|| format!("{guesses} for {}", self.path.display()))
    }

    /// Something to tell the user once.
    pub fn note(&mut self, note: impl Into<String>) {
        if self.notes.len() < MOST_NOTES {
            self.notes.insert(excerpt(&note.into(), 400));
        }
    }

    pub fn leave_out(&mut self, line: Option<usize>, mut reason: Reason) {
        // Each sort has its own limit, so that other functions do not crowd out the unread GEMMs.
        let alike = self.left_out.keys().filter(|other| other.is_unread == reason.is_unread);
        if alike.count() >= MOST_REASONS && !self.left_out.contains_key(&reason) {
            reason.text = "other reasons".to_owned();
        }
        let left_out = self.left_out.entry(reason).or_default();
        left_out.count += 1;
        if line.is_none() || left_out.first_lines.last() == line.as_ref() {
            return;
        }
        if left_out.first_lines.len() < MOST_LINE_NUMBERS {
            left_out.first_lines.extend(line);
        } else {
            left_out.has_more_lines = true;
        }
    }

    pub fn refuse_past_limit(&self, distinct: usize) -> Result<()> {
        ensure!(
            distinct as u128 <= MAX_PROBLEMS,
            "{} is past the limit of {MAX_PROBLEMS} distinct problems; split the file",
            self.path.display()
        );
        Ok(())
    }

    /// It is an error if everything was left out. The GEMMs that could not be read are added to
    /// `unread`, and what was assumed and left out to `warnings`.
    pub fn finish(
        mut self,
        unread: &mut Vec<LeftOut>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<FoundProblem>> {
        self.count_calls_once()?;
        warnings.append(&mut self.other_warnings);
        let path = self.path.display();
        let count = self.left_out.values().map(|left_out| left_out.count).sum();
        if count > 0 {
            let items = counted(count, self.unit);
            let details = self.reasons();
            let mut message = format!("left out {items} that looked like problems:{details}");
            if self.problems.is_empty() {
                self.notes.iter().for_each(|note| message += &format!("\n  {path}: {note}"));
                bail!("{path} has no usable {}; {message}", self.unit);
            }
            warnings.push(message);
        }
        if self.problems.is_empty() {
            return Ok(Vec::new());
        }
        for (reason, occurrences) in self.left_out.iter().filter(|(reason, _)| reason.is_unread) {
            let place = occurrences.place_in(self.path);
            unread.push(LeftOut::unread(place, occurrences.count, self.unit, &reason.text));
        }
        for other in &self.other_unread {
            if !unread.contains(other) {
                unread.push(other.clone());
            }
        }
        for note in &self.notes {
            warnings.push(format!("{path}: {note}"));
        }
        self.warn_of_variables_and_options(warnings);
        let mut entries = Vec::with_capacity(self.problems.len());
        for ((problem, _), tally) in self.problems {
            let by_time = !tally.has_written_counts;
            entries.push(FoundProblem {
                calls: tally.calls,
                by_time,
                times: tally.times,
                ..FoundProblem::written(problem)
            });
        }
        Ok(entries)
    }

    fn reasons(&self) -> String {
        let mut text = String::new();
        for (reason, occurrences) in &self.left_out {
            text += &format!("\n  {}: ", occurrences.place_in(self.path));
            if occurrences.first_lines.is_empty() {
                text += &format!("{}: ", counted(occurrences.count, self.unit));
            }
            text += &reason.text;
        }
        text
    }

    fn warn_of_variables_and_options(&self, warnings: &mut Vec<String>) {
        let path = self.path.display();
        if !self.environment.is_empty() {
            let names = Vec::from_iter(self.environment.iter().map(String::as_str)).join(", ");
            warnings.push(format!(
                "{path} sets {names} for its commands; to apply a variable, give it with --env"
            ));
        }
        let args = self.problems.keys().flat_map(|(problem, _)| &problem.args);
        let passed: BTreeSet<_> = args.filter(|arg| arg.starts_with("--")).cloned().collect();
        if !passed.is_empty() {
            let names = Vec::from_iter(passed).join(", ");
            warnings.push(format!(
                "{path}: perfctl has no field for {names}; the client gets them as written"
            ));
        }
    }

    /// Mask 96 logs each call as a line and counts it again in a record, which names no interface.
    fn count_calls_once(&mut self) -> Result<()> {
        if self.problems.values().all(|tally| tally.profiled_calls == 0) {
            return Ok(());
        }
        let mut logged = HashMap::new();
        for ((problem, library), tally) in &self.problems {
            let lines = tally.calls.unwrap_or(0) - tally.profiled_calls;
            if lines > 0 && problem.kind() == "matmul" {
                let as_profiled = problem.edited(|spec| spec.set("api_method", &"c".into()))?;
                let sum: &mut u64 = logged.entry((as_profiled.key, library.clone())).or_default();
                *sum = sum.saturating_add(lines);
            }
        }
        self.problems.retain(|(problem, library), tally| {
            let lines = logged.get(&(problem.key, library.clone())).unwrap_or(&0);
            let twice = tally.profiled_calls.min(*lines);
            tally.calls = tally.calls.map(|calls| calls - twice);
            twice == 0 || tally.calls != Some(0)
        });
        Ok(())
    }
}
