//! Streams a log or a pasted text of any size, and picks out the lines that describe problems.

mod cut_short;
mod distinct;
mod lead;
mod lines;

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::command::{self, BenchClient, Command, Mark};
use super::found::Found;
use super::left_out::Reason;
use super::open::{open, unreadable};
use super::script::{Outcome, Script, Shell};
use super::table::printed;
use super::{format, record};
use crate::clients::reading::record::pairs;
use crate::clients::reading::{FoundProblem, PrintedRow, RowReader, problem_of_row};
use crate::clients::tunable_op;
use crate::problem::{Problem, token};
use cut_short::WholeLines;
use lead::Lead;
pub use lead::{Number, after_prompt, variables};
use lines::{Line, LineReader, Lines};

/// Logs repeat themselves, so each distinct text is parsed once, until the texts fill this much.
const CACHE_BYTES: usize = 32 << 20;
/// With this many problems, it is worth a look at whether the whole file is within the limit.
const MANY_PROBLEMS: usize = 5_000;
const SHELL_SYNTAX: [char; 12] = ['"', '\'', '\\', '|', '&', ';', '<', '>', '(', ')', '#', '{'];
/// A larger number without padding may be a date, a time or a process id.
const MOST_BARE_COUNT: u64 = 9_999;
const NOT_WHOLE: &str = "it is not a whole shell command";
const CUT_SHORT: &str = "the line is cut short";

/// What one command came to: each problem's position and calls, or why it is not used.
type Parsed = Result<Vec<(usize, u64)>, Reason>;

struct Reader<'f, 'a> {
    found: &'f mut Found<'a>,
    shell: Shell,
    cache: HashMap<Box<str>, Rc<[Parsed]>>,
    cached_bytes: usize,
    rows: RowReader,
    whole_lines: WholeLines,
    /// What the latest command line came to. Rows below it are its output.
    latest: Rc<[Parsed]>,
    /// Every line is `uniq -c`'s, so a number that lacks its padding is a count too.
    is_counted: bool,
    /// The numbers before the lines count up, as in a listing.
    is_numbered: bool,
    is_within_limit: bool,
    /// Asks a source that cannot be read twice to look ahead.
    wants_count: Rc<Cell<bool>>,
}

/// `head` is the start of the text.
pub fn read(source: impl Read, head: &str, found: &mut Found) -> Result<()> {
    let numbers: Vec<_> =
        head.lines().filter(|line| BenchClient::find(line).is_some()).map(Number::before).collect();
    let is_counted = numbers.iter().all(Option::is_some)
        && numbers.iter().any(|number| matches!(number, Some(Number::Count(_))));
    let counts_up = |pair: &[Option<Number>]| matches!(pair, [Some(Number::Unpadded(one)), Some(Number::Unpadded(next))] if one.checked_add(1) == Some(*next));
    let is_numbered = numbers.len() > 1 && numbers.windows(2).all(counts_up);
    let mut reader = Reader {
        found,
        shell: Shell::default(),
        cache: HashMap::new(),
        cached_bytes: 0,
        rows: RowReader::default(),
        whole_lines: WholeLines::default(),
        latest: Rc::new([]),
        is_counted,
        is_numbered,
        is_within_limit: false,
        wants_count: Rc::default(),
    };
    let source = distinct::Lookahead::new(source, Rc::clone(&reader.wants_count));
    Lines::feed(source, reader.found.path, &mut reader)
}

impl LineReader for Reader<'_, '_> {
    fn take(&mut self, line: &Line) -> Result<()> {
        let text = line.text.trim();
        if let Some(mark) = line.mark {
            self.command_line(line, mark)?;
        } else if tunable_op::is_row(text) {
            self.once(text, line, |reader| tunable_op::problem(text, &reader.found.rules));
        } else if let Some(start) = text.find(printed::AITER_MARK) {
            // It logs a shape once in each worker, so the lines do not count calls.
            let shape = &text[start..];
            let parsed =
                self.cached_entry(shape, |reader| printed::aiter_line(shape, reader.found));
            if let [Err(_)] = *parsed {
                self.count(&parsed, 1, line.number);
            }
        } else if let Some(start) = record::find(text) {
            if !text.starts_with('#') {
                self.record(&text[start..], line);
            }
        } else if let Some(row) = self.rows.take(text) {
            self.row(row, line.number);
        } else {
            self.other_line(text, line)?;
        }
        self.check_limit()
    }

    fn take_script(&mut self, text: &str, first_line: usize) -> Result<bool> {
        let script = format::needs_shell(text).then(|| Script::parse(text));
        let Some(Ok(script)) = script else { return Ok(false) };
        let outcome = self.follow(&script, first_line)?;
        outcome.add_to(self.found)?;
        self.shell.forget_variables();
        Ok(true)
    }
}

impl Reader<'_, '_> {
    fn follow(&mut self, script: &Script, line: usize) -> Result<Outcome> {
        self.shell.follow(script, line).with_context(|| self.found.path.display().to_string())
    }

    fn command_line(&mut self, line: &Line, mark: Mark) -> Result<()> {
        let text = &line.text;
        let times = self.times(line);
        let before = &text[..mark.start];
        let name = &text[mark.start..mark.end];
        let mut arguments = &text[mark.end..];
        let mut after = "";
        let lead = Lead::of(before, name);
        match lead {
            Lead::Comment => {
                self.found.leave_out(
                    Some(line.number),
                    Reason::no_gemm("it follows a `#`; if that is a prompt, remove it"),
                );
                return Ok(());
            }
            Lead::Quoted(quote) => {
                (arguments, after) = arguments.split_once(quote).unwrap_or((arguments, ""))
            }
            Lead::Plain | Lead::Shell => {}
        }
        if before.contains('=') {
            self.found.environment.extend(variables(before).map(|(name, _)| name.to_owned()));
        }
        let command = &text[mark.start..mark.end + arguments.len()];
        if lead == Lead::Shell || memchr::memchr2(b'$', b'`', arguments.as_bytes()).is_some() {
            let whole = without_number(after_prompt(text).unwrap_or(text));
            let alone = format!("{}{arguments}", mark.client.name());
            let choices = if matches!(lead, Lead::Quoted('`')) {
                [&alone, &alone]
            } else {
                [&whole.to_owned(), &alone]
            };
            let parsed = self.shell_line(choices.map(String::as_str), line)?;
            self.latest = parsed.into();
        } else {
            self.latest = self
                .cached(command, |reader| reader.commands(mark.client, arguments, command, line))?;
        }
        self.count(&Rc::clone(&self.latest), times, line.number);
        // A sentence or a table's row can quote several commands.
        match BenchClient::find(after) {
            Some(mark) if line.text.len() < 4000 => {
                self.command_line(&Line { text: after.to_owned(), mark: Some(mark), ..*line }, mark)
            }
            Some(_) => {
                self.found.leave_out(
                    Some(line.number),
                    Reason::unread("it has too many commands; give each a line"),
                );
                Ok(())
            }
            None => Ok(()),
        }
    }

    fn times(&mut self, line: &Line) -> u64 {
        match Number::before(&line.text) {
            Some(Number::Count(count)) => count,
            Some(Number::Unpadded(count)) if self.is_counted => count,
            Some(Number::Unpadded(count)) if count <= MOST_BARE_COUNT && !self.is_numbered => {
                self.found.note("the number before a line is taken for a count of `uniq -c` that lost its padding");
                count
            }
            Some(Number::Unpadded(_)) => {
                self.found.note("the number before a line is not taken for a count of calls");
                1
            }
            None => 1,
        }
    }

    /// The commands of a line without variables, from its first client's arguments on.
    fn commands(
        &mut self,
        client: BenchClient,
        arguments: &str,
        text: &str,
        line: &Line,
    ) -> Result<Vec<Parsed>> {
        let mut arguments = arguments;
        if arguments.contains(SHELL_SYNTAX) {
            let alone = format!("{}{arguments}", client.name());
            if let Ok(script) = Script::parse(&alone) {
                return self.scripted(&script, line);
            }
            // The text around it is not the shell's: the end of a table's cell, or of a bracket.
            arguments = arguments.split(['|', ')', '<']).next().unwrap_or_default();
        }
        let command =
            Command { client, args: arguments.split_whitespace().map(str::to_owned).collect() };
        let is_start_of = |whole: &str| {
            whole.len() > text.len()
                && whole.starts_with(text)
                && !whole[text.len()..].starts_with(' ')
        };
        let is_cut = self.whole_lines.is_cut_short(&command, line.is_unterminated)
            || line.is_unterminated
                && text.contains(" --lda ")
                && self.cache.keys().any(|whole| is_start_of(whole));
        if is_cut {
            return Ok(vec![Err(Reason::unread(CUT_SHORT))]);
        }
        let entries = command.entries(false, self.found);
        Ok(vec![self.register(entries, 1)])
    }

    /// Follows the first of the texts that is valid shell.
    fn shell_line(&mut self, texts: [&str; 2], line: &Line) -> Result<Vec<Parsed>> {
        for text in texts {
            if let Ok(script) = Script::parse(text) {
                return self.scripted(&script, line);
            }
            self.shell.forget_variables();
        }
        Ok(vec![Err(Reason::unread(NOT_WHOLE))])
    }

    fn scripted(&mut self, script: &Script, line: &Line) -> Result<Vec<Parsed>> {
        let mut outcome = self.follow(script, line.number)?;
        let mut parsed: Vec<_> =
            outcome.left_out.drain(..).map(|(_, reason)| Err(Reason::unread(&reason))).collect();
        outcome.report(self.found);
        for ((_, command), times) in &outcome.commands {
            let entries = command.entries(false, self.found);
            parsed.push(self.register(entries, *times));
        }
        Ok(parsed)
    }

    fn record(&mut self, text: &str, line: &Line) {
        let times = self.times(line);
        let parsed =
            self.cached_entry(text, |reader| record::problem(&pairs(text)?, &reader.found.rules));
        let Some(Ok(problems)) = parsed.first() else { return self.count(&parsed, 1, line.number) };
        for (position, calls) in problems {
            self.found.add_profiled_calls(*position, calls.saturating_mul(times));
        }
    }

    fn row(&mut self, row: Result<PrintedRow>, number: usize) {
        if row.as_ref().is_ok_and(|row| row.continues || self.is_latest_output(row)) {
            return;
        }
        let units = row.iter().flat_map(PrintedRow::pairs).filter(|(name, _)| *name == "CUs");
        let units = units.filter_map(|(_, count)| count.trim().parse::<u32>().ok());
        self.found.compute_units.extend(units.filter(|count| *count > 0));
        let found = row.and_then(|row| problem_of_row(&row.pairs(), &self.found.rules));
        let parsed = self.register(found.map(|found| vec![found]), 1);
        self.count(&[parsed], 1, number);
    }

    /// Whether a row has the sizes of one of the latest command's problems.
    fn is_latest_output(&self, row: &PrintedRow) -> bool {
        let mut latest = self.latest.iter().flatten().flatten();
        latest.any(|(position, _)| {
            self.found.problem_at(*position).is_some_and(|problem| row.has_sizes_of(problem))
        })
    }

    /// A token, a command that may set variables or use them, or text that is passed over.
    fn other_line(&mut self, text: &str, line: &Line) -> Result<()> {
        let token = text.strip_prefix("# token: ").unwrap_or(text);
        if token::looks_like(token) {
            self.once(token, line, |_| {
                Ok(FoundProblem::written(Problem::new(token::parse(token)?, Vec::new())?))
            });
            return Ok(());
        }
        let typed = after_prompt(text);
        let has_variable_program =
            text.contains('$') && text.contains(" -m ") && text.contains(" -k ")
                || text.starts_with('$') && text.contains(" -m ");
        if typed.is_some() || has_variable_program && !text.starts_with('#') {
            self.latest = match Script::parse(typed.unwrap_or(text)) {
                Ok(script) => self.scripted(&script, line)?.into(),
                Err(_) => {
                    self.shell.forget_variables();
                    Rc::from_iter(has_variable_program.then(|| Err(Reason::unread(NOT_WHOLE))))
                }
            };
            self.count(&Rc::clone(&self.latest), 1, line.number);
        } else if command::has_gemm_options(text) && !text.starts_with('#') {
            self.found.leave_out(Some(line.number), Reason::unread(command::NO_CLIENT));
        }
        Ok(())
    }

    fn once(&mut self, text: &str, line: &Line, parse: impl FnOnce(&Self) -> Result<FoundProblem>) {
        let parsed = self.cached_entry(text, parse);
        self.count(&parsed, 1, line.number);
    }

    fn cached_entry(
        &mut self,
        text: &str,
        parse: impl FnOnce(&Self) -> Result<FoundProblem>,
    ) -> Rc<[Parsed]> {
        let parse = |reader: &mut Self| {
            let entries = parse(reader).map(|entry| vec![entry]);
            Ok(vec![reader.register(entries, 1)])
        };
        self.cached(text, parse).unwrap_or_else(|_| Rc::new([]))
    }

    fn cached(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Self) -> Result<Vec<Parsed>>,
    ) -> Result<Rc<[Parsed]>> {
        if let Some(parsed) = self.cache.get(text) {
            return Ok(Rc::clone(parsed));
        }
        let parsed: Rc<[Parsed]> = parse(self)?.into();
        self.cached_bytes += text.len() + 200;
        if self.cached_bytes > CACHE_BYTES {
            (self.cache, self.cached_bytes) = Default::default();
        }
        self.cache.insert(text.into(), Rc::clone(&parsed));
        Ok(parsed)
    }

    fn register(&mut self, entries: Result<Vec<FoundProblem>>, times: u64) -> Parsed {
        let mut problems = Vec::new();
        for entry in entries.map_err(|error| Reason::of(&error))? {
            let calls = entry.calls.unwrap_or(1).saturating_mul(times);
            problems.push((self.found.register(entry), calls));
        }
        Ok(problems)
    }

    fn count(&mut self, parsed: &[Parsed], times: u64, number: usize) {
        for command in parsed {
            match command {
                Ok(problems) => {
                    for (position, calls) in problems {
                        self.found.add_calls(*position, calls.saturating_mul(times));
                    }
                }
                Err(reason) => self.found.leave_out(Some(number), reason.clone()),
            }
        }
    }

    fn check_limit(&mut self) -> Result<()> {
        let path = self.found.path;
        if self.found.count() > MANY_PROBLEMS && !self.is_within_limit {
            self.is_within_limit = true;
            // Only a plain file can be read twice.
            if path.is_file() {
                let distinct = distinct::count(open(path)?);
                let distinct = distinct.with_context(|| unreadable(path))?;
                self.found.refuse_past_limit(distinct)?;
            } else {
                self.wants_count.set(true);
            }
        }
        self.found.refuse_past_limit(self.found.count())
    }
}

/// A command without the number that `history` puts before it.
fn without_number(line: &str) -> &str {
    let text = line.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.starts_with([' ', '\t']) { rest } else { text }
}
