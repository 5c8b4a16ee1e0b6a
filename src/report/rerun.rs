//! What to do about a problem that failed or is slower.

use indexmap::IndexSet;

use crate::process::shell_quote;
use crate::store::Measured;

/// The closing notes name at most this many failures.
const MOST_NOTED: usize = 20;
/// More ids than this make a command too long to paste.
const MOST_IDS: usize = 100;
/// The options that chose problems or cut the run short. Each takes a value.
const NARROWING: [&str; 5] =
    ["--filter", "--results-of", "--shard", "--time-budget", "--launch-budget"];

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
    let words = ["perfctl"].into_iter().chain(arguments.iter().map(String::as_str));
    words.map(shell_quote).collect::<Vec<_>>().join(" ")
}

/// A run's own command line, with these options in place of what narrowed it.
pub fn command(arguments: &[String], choosing: &[&str]) -> String {
    let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let (own, for_client) = arguments.split_at(end);
    let mut words = vec!["perfctl"];
    let mut own = own.iter();
    while let Some(word) = own.next() {
        let option = word.split('=').next().unwrap_or_default();
        if word == "--changed-only" {
            continue;
        } else if !NARROWING.contains(&option) {
            words.push(word);
        } else if option == word {
            own.next();
        }
    }
    words.extend(choosing);
    words.extend(for_client.iter().map(String::as_str));
    words.into_iter().map(shell_quote).collect::<Vec<_>>().join(" ")
}
