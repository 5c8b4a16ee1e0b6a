//! Streams a script or a log of any size, and picks out the lines that describe problems.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use memchr::memmem::Finder;

use super::columns::{Columns, Source};
use super::shell::{self, Lead};
use super::{Options, bench_command, bench_yaml, profile_record, rocblas, tunable_op};
use crate::clients::hipblaslt::output::{TUNING_COLUMNS_6_4, cells, repeats_for_cpp};
use crate::problem::{Problem, token};
use crate::suite::Sweep;
use crate::suite::plan::MAX_PROBLEMS;
use crate::text::{self, counted, excerpt};

/// A longer line is no command. Progress bars make such lines, and its rest is read as another.
const MAX_LINE_BYTES: u64 = 1 << 20;
/// Logs repeat themselves, so each distinct text is parsed once, until the texts fill this much.
const CACHE_BYTES: usize = 32 << 20;
const MOST_REASONS: usize = 10;
const MOST_LINE_NUMBERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Matmul,
    Other(&'static str),
    RocBlas,
    Record,
}

/// Text that marks a line's form, wherever in the line it stands. Longer names come first.
const MARKS: &[(&str, Form)] = &[
    ("hipblaslt-bench-extop-amax", Form::Other("amax")),
    ("hipblaslt-bench", Form::Matmul),
    ("hipblaslt-api-overhead", Form::Other("api-overhead")),
    ("rocblas-bench", Form::RocBlas),
    ("function:", Form::Record),
];

/// Whether the start of a file has a line of these forms. A title that names the client is none.
pub fn recognises(head: &str) -> bool {
    ["-bench -", "call_count:", "Git Version:", "gcnArchName"]
        .iter()
        .any(|mark| head.contains(mark))
}

/// What one text came to: each problem's place and calls, or why it is not used.
type Parsed = Result<Vec<(usize, u64)>, String>;

struct Reader<'a> {
    path: &'a Path,
    options: &'a Options,
    marks: Vec<(Finder<'static>, Form)>,
    problems: IndexMap<Problem, u64>,
    /// The part of each problem's calls that came from profile records, by its place.
    profiled: HashMap<usize, u64>,
    cache: HashMap<Box<str>, Parsed>,
    cached_bytes: usize,
    /// The columns of a tuning file's next row.
    header: Option<String>,
    last_row: String,
    /// For each reason, how many lines had it and the first of their numbers.
    unused: IndexMap<String, (usize, Vec<usize>)>,
    variables: BTreeSet<String>,
}

pub fn read(path: &Path, source: impl Read, options: &Options) -> Result<Vec<Sweep>> {
    let mut reader = Reader {
        path,
        options,
        marks: MARKS.iter().map(|(mark, form)| (Finder::new(mark), *form)).collect(),
        problems: IndexMap::new(),
        profiled: HashMap::new(),
        cache: HashMap::new(),
        cached_bytes: 0,
        header: None,
        last_row: String::new(),
        unused: IndexMap::new(),
        variables: BTreeSet::new(),
    };
    let mut source = BufReader::with_capacity(1 << 18, source);
    let (mut line, mut first) = (Vec::new(), 1);
    for number in 1.. {
        let read = source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        let at_end = read.with_context(|| format!("cannot read {}", path.display()))? == 0;
        line.truncate(line.trim_ascii_end().len());
        let continues = line.ends_with(b"\\")
            && !line.starts_with(b"#")
            && (line.len() as u64) < MAX_LINE_BYTES;
        if continues && !at_end {
            line.pop();
            line.push(b' ');
            continue;
        }
        match str::from_utf8(&line) {
            Ok(text) => text.split('\r').for_each(|text| reader.take(text, first)),
            Err(_) => reader.take(&String::from_utf8_lossy(&line), first),
        }
        ensure!(
            reader.problems.len() as u128 <= MAX_PROBLEMS,
            "{}:{number}: this is past the limit of {MAX_PROBLEMS} distinct problems; split the file",
            path.display()
        );
        if at_end {
            break;
        }
        line.clear();
        first = number + 1;
    }
    reader.finish()
}

impl Reader<'_> {
    fn take(&mut self, line: &str, number: usize) {
        let marked = self.marked(line);
        let is_record = matches!(marked, Some((Form::Record, ..)));
        let (parsed, times) = match marked {
            Some((form, at, end)) => match Lead::of(&line[..at]) {
                Lead::Comment => return,
                Lead::Mention => (Err("the client is only mentioned".to_owned()), 0),
                Lead::Command { calls, variables } => {
                    self.variables.extend(variables.into_iter().map(str::to_owned));
                    (self.cached(form, &line[at..], end - at), calls)
                }
            },
            None => match self.unmarked(line.trim()) {
                Some(problem) => (self.register(problem.map(|problem| vec![(problem, 1)])), 1),
                None => return,
            },
        };
        match parsed {
            Ok(found) => {
                for (index, calls) in found {
                    let calls = calls.saturating_mul(times);
                    self.problems[index] = self.problems[index].saturating_add(calls);
                    if is_record {
                        let profiled = self.profiled.entry(index).or_default();
                        *profiled = profiled.saturating_add(calls);
                    }
                }
            }
            Err(reason) => {
                let is_listed =
                    self.unused.len() < MOST_REASONS || self.unused.contains_key(&reason);
                let reason = if is_listed { reason } else { "other reasons".to_owned() };
                let (count, numbers) = self.unused.entry(reason).or_default();
                *count += 1;
                numbers.extend((numbers.len() < MOST_LINE_NUMBERS).then_some(number));
            }
        }
    }

    /// The line's form, where its own text starts, and where the arguments do.
    fn marked(&self, line: &str) -> Option<(Form, usize, usize)> {
        self.marks.iter().find_map(|(finder, form)| {
            let mut places = finder.find_iter(line.as_bytes());
            if *form == Form::Record {
                let brace = line[..places.next()?].rfind('{')?;
                return Some((*form, brace, brace));
            }
            // A folder or a log file can have the client's name within its own.
            places.find_map(|at| {
                let rest = &line[at + finder.needle().len()..];
                let rest = rest.trim_start_matches(".exe").trim_start_matches(['"', '\'']);
                let ends_word = rest.is_empty() || rest.starts_with([' ', '\t']);
                // The client starts its own messages with its name.
                let is_message = rest.starts_with(" INFO:");
                (ends_word && !is_message).then_some((*form, at, line.len() - rest.len()))
            })
        })
    }

    fn cached(&mut self, form: Form, text: &str, arguments: usize) -> Parsed {
        if let Some(parsed) = self.cache.get(text) {
            return parsed.clone();
        }
        let problems = self.parse(form, &text[arguments..]);
        let parsed = self.register(problems);
        self.cached_bytes += text.len() + 100;
        if self.cached_bytes > CACHE_BYTES {
            (self.cache, self.cached_bytes) = Default::default();
        }
        self.cache.insert(text.into(), parsed.clone());
        parsed
    }

    fn register(&mut self, problems: Result<Vec<(Problem, u64)>>) -> Parsed {
        let problems = problems.map_err(|error| excerpt(&format!("{error:#}"), 200))?;
        let place = |(problem, calls)| {
            let entry = self.problems.entry(problem);
            let index = entry.index();
            entry.or_default();
            (index, calls)
        };
        Ok(problems.into_iter().map(place).collect())
    }

    /// The problems of a record, or of all the commands on a line.
    fn parse(&self, mut form: Form, mut text: &str) -> Result<Vec<(Problem, u64)>> {
        if form == Form::Record {
            let (problem, calls) =
                profile_record::problem(&profile_record::pairs(text)?, self.options)?;
            return Ok(vec![(problem, calls.unwrap_or(1))]);
        }
        let mut found = Vec::new();
        loop {
            let (args, rest) = shell::arguments(text)?;
            found.extend(self.command(form, &args)?.into_iter().map(|problem| (problem, 1)));
            let is_command = |(form, at, _): &(Form, usize, usize)| {
                *form != Form::Record
                    && !rest.starts_with('#')
                    && matches!(Lead::of(&rest[..*at]), Lead::Command { .. })
            };
            match self.marked(rest).filter(is_command) {
                Some((next, _, end)) => (form, text) = (next, &rest[end..]),
                None => return Ok(found),
            }
        }
    }

    fn command(&self, form: Form, args: &[String]) -> Result<Vec<Problem>> {
        let yaml = args.iter().position(|arg| arg == "--yaml").and_then(|at| args.get(at + 1));
        Ok(match (form, yaml) {
            (Form::Other(kind), _) => vec![bench_command::other(kind, args)?],
            // The client ignores the other options then.
            (_, Some(file)) => {
                let path = Some(self.path.with_file_name(file)).filter(|path| path.exists());
                let path = path.unwrap_or_else(|| file.into());
                let sweeps = bench_yaml::read(&path, &text::read(&path)?, self.options)?;
                sweeps.iter().flat_map(Sweep::problems).collect::<Result<_>>()?
            }
            (Form::RocBlas, None) => {
                vec![rocblas::problem(&bench_command::pairs(args)?, self.options)?]
            }
            (_, None) => vec![bench_command::matmul(args, self.options)?],
        })
    }

    /// The forms that fill a whole line: tokens, TunableOp's rows and a tuning file's.
    fn unmarked(&mut self, line: &str) -> Option<Result<Problem>> {
        let (first_word, rest) = line.split_once([' ', ',', ';', '\t']).unwrap_or((line, ""));
        let first_word = first_word.trim_matches('"');
        let token = line.strip_prefix("# token: ").unwrap_or(line);
        if token::looks_like(token) {
            return Some(token::parse(token).and_then(|spec| Problem::new(spec, Vec::new())));
        }
        match first_word {
            "transA" => self.header = Some(line.to_owned()),
            "N" | "T" | "C" if line.contains(',') => {
                let before = std::mem::replace(&mut self.last_row, line.to_owned());
                return (!repeats_for_cpp(line, &before)).then(|| self.tuning_row(line));
            }
            _ if tunable_op::is_row(first_word, rest) => {
                return Some(tunable_op::problem(line, self.options));
            }
            _ if first_word.starts_with('$') && line.contains(" -m ") => {
                return Some(Err(anyhow::anyhow!(
                    "the program is a shell variable; write the client's name out"
                )));
            }
            _ => {}
        }
        None
    }

    fn tuning_row(&self, line: &str) -> Result<Problem> {
        let names = cells(self.header.as_deref().unwrap_or(TUNING_COLUMNS_6_4));
        let values = cells(line);
        ensure!(
            names.len() == values.len(),
            "the row has {} of {} columns",
            values.len(),
            names.len()
        );
        let mut columns = Columns::default();
        names
            .into_iter()
            .zip(values)
            .filter(|(name, _)| Columns::knows(name))
            .for_each(|(name, value)| columns.set(name, value));
        columns.problem(Source::Recorded, self.options)
    }

    /// Mask 96 logs each call as a line and counts it again in a record, which names no interface.
    fn count_calls_once(&mut self) -> Result<()> {
        if self.profiled.is_empty() {
            return Ok(());
        }
        let as_profiled = |problem: &Problem| {
            problem.edited(|spec| spec.set("api_method", &"c".into())).map(|plain| plain.key)
        };
        let mut logged = HashMap::new();
        for (index, (problem, calls)) in self.problems.iter().enumerate() {
            if problem.kind() == "matmul" {
                let lines = calls - self.profiled.get(&index).unwrap_or(&0);
                let sum: &mut u64 = logged.entry(as_profiled(problem)?).or_default();
                *sum = sum.saturating_add(lines);
            }
        }
        for (index, profiled) in &self.profiled {
            let lines = self.problems.get_index(*index).and_then(|(p, _)| logged.get(&p.key));
            self.problems[*index] -= lines.unwrap_or(&0).min(profiled);
        }
        self.problems.retain(|_, calls| *calls > 0);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Sweep>> {
        self.count_calls_once()?;
        let path = self.path.display();
        let describe = |(reason, (count, numbers)): (&String, &(usize, Vec<usize>))| {
            let mut shown: Vec<_> = numbers.iter().map(usize::to_string).collect();
            shown.extend((*count > numbers.len()).then(|| "…".to_owned()));
            format!("\n  {path}:{}: {reason}", shown.join(", "))
        };
        let count = self.unused.values().map(|(count, _)| count).sum();
        let details: String = self.unused.iter().map(describe).collect();
        let unused = format!("{} that looked like problems", counted(count, "line"));
        match (count, self.problems.is_empty()) {
            (0, _) => {}
            (_, true) => bail!("{path} has no usable line; left out {unused}:{details}"),
            _ => tracing::warn!("left out {unused}:{details}"),
        }
        if !self.variables.is_empty() && !self.problems.is_empty() {
            let names = Vec::from_iter(self.variables).join(", ");
            tracing::warn!(
                "{path} sets {names} for its commands; to apply a variable, give it with --env"
            );
        }
        let args = self.problems.keys().flat_map(|problem| &problem.args);
        let passed: BTreeSet<_> = args.filter(|arg| arg.starts_with("--")).cloned().collect();
        if !passed.is_empty() {
            let names = Vec::from_iter(passed).join(", ");
            tracing::warn!(
                "{path}: perfctl has no field for {names}; the client gets them as written"
            );
        }
        let sweep = |(problem, calls): (Problem, u64)| {
            Sweep::of_problem(&problem, Some(calls), path.to_string())
        };
        Ok(self.problems.into_iter().map(sweep).collect())
    }
}
