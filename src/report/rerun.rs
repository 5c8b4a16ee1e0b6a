//! What to do about a problem that failed or is slower.

use indexmap::IndexSet;

use crate::problem::is_id_prefix;
use crate::process::shell_quote;
use crate::store::Measured;

/// The closing notes name at most this many failures.
const MOST_NOTED: usize = 20;
/// More ids than this make a command too long to paste.
const MOST_IDS: usize = 100;
/// The options that chose problems, cut the run short or named it. Each takes a value.
const NARROWING: [&str; 6] =
    ["--filter", "--results-of", "--shard", "--time-budget", "--launch-budget", "--label"];

/// A command line, or some lines of a file, that every format leaves fit to paste.
#[derive(Clone, Debug, serde::Serialize)]
pub struct NextCommand {
    /// Such as "To find the commit".
    pub purpose: String,
    pub line: String,
}

impl NextCommand {
    pub fn new(purpose: impl Into<String>, line: impl Into<String>) -> Self {
        Self { purpose: purpose.into(), line: line.into() }
    }

    pub(super) fn has_several_lines(&self) -> bool {
        self.line.contains('\n')
    }
}

pub struct Failure<'a> {
    pub row: &'a Measured,
    pub name: &'a str,
    pub reason: &'a str,
}

/// Each failure's reason and log.
pub fn failure_notes(failures: &[Failure]) -> Vec<String> {
    let mut notes = Vec::new();
    for Failure { row, name, reason } in failures.iter().take(MOST_NOTED) {
        let status = if row.status.fails_run() { row.status.word() } else { "failed" };
        notes.push(format!(
            "{} {} {name}: {reason}",
            status.to_uppercase(),
            row.problem.id.short()
        ));
        if let Some(log) = &row.log {
            notes.push(format!("  log: {}", log.display()));
        }
    }
    if failures.len() > MOST_NOTED {
        let more = failures.len() - MOST_NOTED;
        notes.push(format!("… and {more} more; --format csv has every reason"));
    }
    notes
}

/// A filter that keeps just these rows, unless they are too many.
pub fn id_filter<'a>(rows: impl Iterator<Item = &'a Measured>) -> Option<String> {
    let ids: IndexSet<String> = rows.map(|row| row.problem.id.short()).collect();
    (1..=MOST_IDS).contains(&ids.len()).then(|| Vec::from_iter(ids).join(","))
}

/// A run's own command line.
pub fn as_typed(arguments: &[String]) -> String {
    perfctl_command(arguments.iter().map(String::as_str))
}

/// After a program's name, `n=16` is no assignment and needs no quotes.
pub fn perfctl_command<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = "perfctl".to_owned();
    for word in arguments {
        let plain = word.replace('=', "");
        let is_plain = !word.starts_with('=') && shell_quote(&plain) == plain;
        line += &format!(" {}", if is_plain { word.to_owned() } else { shell_quote(word) });
    }
    line
}

/// A command's arguments without these options, each of which takes a value.
pub fn without_options(arguments: &[String], options: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let option = word.split('=').next().unwrap_or_default();
        if word == "--" {
            kept.push(word.clone());
            kept.extend(words.by_ref().cloned());
        } else if !options.contains(&option) {
            kept.push(word.clone());
        } else if option == word {
            words.next();
        }
    }
    kept
}

/// A run's own command line, with these options in place of what narrowed it.
pub fn command(arguments: &[String], choosing: &[&str]) -> String {
    let arguments = without_options(arguments, &NARROWING);
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let (own, for_client) = arguments.split_at(end);
    let mut words = Vec::new();
    let mut own = own.iter().peekable();
    while let Some(word) = own.next() {
        if word.split('=').next() == Some("--id-filter") {
            while own.next_if(|word| is_id_prefix(word)).is_some() {}
        } else if word != "--changed-only" {
            words.push(word.as_str());
        }
    }
    words.extend(choosing);
    words.extend(for_client.iter().map(String::as_str));
    perfctl_command(words)
}
