//! The verdicts of a gate or of `compare`.

mod changes;
mod columns;
mod plot;
mod totals;

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::rerun::{self, Failure};
use super::subject::Subject;
use super::{Context, Highlights, List, NextCommand, Report};
use crate::compare::{Comparison, Comparisons, Method, Pattern};
use crate::outcome::Outcome;
use crate::stats::Verdict;
use crate::text::{as_typed, counted};
use columns::{ComparisonRow, columns};

/// `command` has the arguments of a gate, for the command that runs its bad problems again.
pub fn report(all: Comparisons, command: Option<&[String]>) -> Report<'static> {
    let [base, new] = [&all.base, &all.new].map(|side| as_typed(&side.path).display());
    let rerun = command.and_then(|command| rerun_command(&all, command));
    let accept_rule = all.rule_to_accept();
    let problems = all.rows.iter().map(|row| &row.subject.problem);
    let mut report = Report {
        conclusion: Some(all.conclusion()),
        context: Context::new(&all.new, Some(&all.base), problems),
        stored: json!({"overall": all.whole.overall, "stalls": all.whole.stalls, "baseline_id": all.baseline_id}),
        values: values(&all, rerun.as_deref(), accept_rule.as_deref()),
        title: match all.method {
            Method::Interleaved if all.runs > 1 => {
                format!("Interleaved comparison in {} runs (+ is slower)", all.runs)
            }
            Method::Interleaved => format!("Interleaved comparison in {new} (+ is slower)"),
            Method::Stored => format!("{new} against {base} (+ is slower)"),
        },
        findings: findings(&all),
        notes: notes(&all),
        ..Report::default()
    };
    if let Some(line) = rerun {
        let purpose = "To run only the slower and failed problems again";
        report.commands.push(NextCommand::new(purpose, line));
    }
    if let Some(rule) = accept_rule {
        let purpose = "To accept this against this baseline only, add to the --policy file";
        report.commands.push(NextCommand::new(purpose, rule));
    }
    let changes = all.changes.as_ref().map(|changes| changes::describe(&mut report, &all, changes));
    report.lists.extend(totals::lists(&all.rows));
    let highlights = highlights(&all);
    let tolerance = all.rule.tolerance;
    let rows = ComparisonRow::each_of(all);
    report.notes.extend(failure_notes(&rows));
    let list = List::new(rows, columns())
        .in_json("comparisons")
        .in_csv()
        .in_junit(ComparisonRow::junit_case)
        .highlighted(highlights)
        .plotted(move |rows| Vec::from_iter(plot::change_against_size(rows, tolerance)));
    let report = report.with(list);
    match changes {
        Some((totals, timed)) => report.with(totals).with(timed),
        None => report,
    }
}

fn values(all: &Comparisons, rerun: Option<&str>, accept_rule: Option<&str>) -> Value {
    let overall = all.whole.overall.map(|overall| {
        let (low, high) = overall.bounds.unzip();
        json!({"change": overall.change, "low": low, "high": high, "verdict": overall.verdict})
    });
    let (compared, problems) = all.coverage();
    json!({
        "method": all.method,
        "base_dir": all.base.path.to_string_lossy(),
        "run_dir": all.new.path.to_string_lossy(),
        "geometric_mean": all.mean_change(),
        "compared": compared,
        "problems": problems,
        "overall": overall,
        "stalls": all.whole.stalls,
        "crashes": all.crashes(),
        "unchecked": all.unchecked(),
        "patterns": all.patterns,
        "rules": all.rules,
        "notes": notes_of_gate(all),
        "rerun": rerun,
        "accept_rule": accept_rule,
        "baseline_id": all.baseline_id,
    })
}

fn pattern_line(pattern: &Pattern, all_slower: usize) -> String {
    let Pattern { condition, slower, of } = pattern;
    let which = if slower == of { format!("all {of}") } else { format!("{slower} of the {of}") };
    let others = if *slower == all_slower { ", and no other" } else { "" };
    format!("Slower: {which} with {condition}{others}.")
}

fn findings(all: &Comparisons) -> Vec<String> {
    let is_slower = |row: &&Comparison| row.verdict == Verdict::Slower && row.accepted.is_none();
    let slower: HashSet<_> =
        all.rows.iter().filter(is_slower).map(|row| &row.subject.problem).collect();
    all.patterns.iter().map(|pattern| pattern_line(pattern, slower.len())).collect()
}

fn notes_of_gate(all: &Comparisons) -> Vec<String> {
    let mut notes = Vec::new();
    let unchanged = all.count(Verdict::Unchanged);
    if unchanged > 0 {
        let problems = counted(unchanged, "problem");
        notes.push(format!("The gate left out {problems} for which both sides run the same code."));
    }
    notes.extend(all.notes.iter().cloned());
    notes
}

fn notes(all: &Comparisons) -> Vec<String> {
    let mut notes: Vec<_> = all.rules.iter().map(ToString::to_string).collect();
    let ruled = all.rows.iter().filter(|row| row.is_under_rule).count();
    if ruled > 0 && all.method == Method::Interleaved {
        let ruled = counted(ruled, "result");
        notes.push(format!("The policy leaves {ruled} out of the test of the whole suite."));
    }
    notes.extend(notes_of_gate(all));
    notes
}

fn failure_notes(rows: &[ComparisonRow]) -> Vec<String> {
    let mut failures = Vec::new();
    for row in rows {
        if row.comparison().verdict == Verdict::Failed && row.comparison().accepted.is_none() {
            let reason = row.subject().reason.as_deref().unwrap_or_default();
            failures.push(Failure { row: row.subject(), name: row.label(), reason });
        }
    }
    rerun::failure_notes(&failures)
}

/// What keeps it from passing, or else what got faster.
fn highlights(all: &Comparisons) -> Highlights {
    let places = |wanted: &dyn Fn(&Comparison) -> bool| {
        Vec::from_iter((0..all.rows.len()).filter(|place| wanted(&all.rows[*place])))
    };
    let mut worst = places(&|row| row.outcome(all.strict) != Outcome::Pass);
    if worst.is_empty() && all.whole.slowdown().is_some() {
        worst = places(&|row| row.accepted.is_none() && row.change() > 0.0);
        worst.sort_by(|a, b| all.rows[*b].change().total_cmp(&all.rows[*a].change()));
    }
    if !worst.is_empty() {
        return Highlights::new("The worst", worst);
    }
    let best = places(&|row| row.verdict == Verdict::Faster);
    Highlights::new("The most improved", best.into_iter().rev())
}

fn rerun_command(all: &Comparisons, command: &[String]) -> Option<String> {
    const MOST_IDS: usize = 12;
    let is_proven_bad = |row: &&Comparison| {
        row.outcome(all.strict) != Outcome::Pass && row.outcome(false) != Outcome::Undecided
    };
    let bad: Vec<_> = all.rows.iter().filter(is_proven_bad).collect();
    // No one run has the results of several shards.
    if bad.len() <= MOST_IDS || all.runs > 1 {
        let ids = rerun::id_filter(bad.iter().map(|row| &row.subject))?;
        return Some(rerun::command(command, &["--filter", &ids]));
    }
    let verdicts: IndexSet<_> = bad.iter().map(|row| row.verdict.word()).collect();
    let filter = format!("verdict={}", Vec::from_iter(verdicts).join(","));
    let run = as_typed(&all.new.path).to_string_lossy();
    Some(rerun::command(command, &["--filter", &filter, "--results-of", &run]))
}
