//! The verdicts of a gate or of `compare`.

mod columns;
mod plot;

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::rerun::{self, Failure};
use super::subject::{Subject, names_of};
use super::{
    Case, CaseResult, Context, Document, Extent, Highlights, NextCommand, Records, Summary, units,
};
use crate::compare::{Comparison, Comparisons, Method, Pattern};
use crate::outcome::{Conclusion, Outcome};
use crate::stats::{Judgement, Verdict};
use crate::store::Measured;
use crate::text::{as_typed, counted};
use columns::{Row, columns};

pub struct ComparisonReport {
    pub comparisons: Comparisons,
    /// The arguments of the gate, for the command that runs its bad problems again.
    pub command: Option<Vec<String>>,
}

fn pattern_line(pattern: &Pattern, all_slower: usize) -> String {
    let Pattern { condition, slower, of } = pattern;
    let which = if slower == of { format!("all {of}") } else { format!("{slower} of the {of}") };
    let others = if *slower == all_slower { ", and no other" } else { "" };
    format!("Slower: {which} with {condition}{others}.")
}

impl ComparisonReport {
    fn subjects(&self) -> impl Iterator<Item = &Measured> + Clone {
        self.comparisons.rows.iter().map(|row| &row.subject)
    }

    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let all = &self.comparisons;
        let labelled = all.rows.iter().zip(names_of(self.subjects()));
        labelled.map(|(comparison, label)| Row::new(all, comparison, label))
    }

    fn findings_in_words(&self) -> Vec<String> {
        let all = &self.comparisons;
        let is_slower =
            |row: &&Comparison| row.verdict == Verdict::Slower && row.accepted.is_none();
        let slower: HashSet<_> =
            all.rows.iter().filter(is_slower).map(|row| &row.subject.problem).collect();
        let mut lines: Vec<_> =
            all.patterns.iter().map(|pattern| pattern_line(pattern, slower.len())).collect();
        if let Some(Judgement { change, bounds: Some((low, high)), verdict, .. }) =
            all.whole.overall
            && all.rows.len() > 1
        {
            // The interval is less strict than the test that can fail a gate.
            let is_unproven = verdict == Verdict::Inconclusive && (low > 0.0 || high < 0.0);
            let word = if is_unproven { "which is not proven" } else { verdict.word() };
            let [change, low, high] = [change, low, high].map(units::change);
            lines.push(format!("As a whole: {change} ({low} to {high}), {word}."));
        }
        lines
    }

    /// The problems that keep it from passing.
    fn bad_rows(&self) -> impl Iterator<Item = &Comparison> {
        let all = &self.comparisons;
        all.rows.iter().filter(|row| row.outcome(all.strict) != Outcome::Pass)
    }

    fn notes(&self, rows: &[Row]) -> Vec<String> {
        let all = &self.comparisons;
        let mut notes: Vec<_> = all.rules.iter().map(ToString::to_string).collect();
        let ruled = all.rows.iter().filter(|row| row.is_under_rule).count();
        if ruled > 0 && all.method == Method::Interleaved {
            let ruled = counted(ruled, "result");
            notes.push(format!("The policy leaves {ruled} out of the test of the whole suite."));
        }
        notes.extend(all.notes.iter().cloned());
        let mut failures = Vec::new();
        for row in rows {
            if row.comparison.verdict == Verdict::Failed && row.comparison.accepted.is_none() {
                let reason = row.subject().reason.as_deref().unwrap_or_default();
                failures.push(Failure { row: row.subject(), name: row.label(), reason });
            }
        }
        notes.extend(rerun::failure_notes(&failures));
        notes
    }

    /// What keeps it from passing, or else what got faster.
    fn highlights(&self) -> Highlights {
        let all = &self.comparisons;
        let places = |wanted: &dyn Fn(&Comparison) -> bool| {
            Vec::from_iter((0..all.rows.len()).filter(|place| wanted(&all.rows[*place])))
        };
        let mut worst = places(&|row| row.outcome(all.strict) != Outcome::Pass);
        if worst.is_empty()
            && all.whole.overall.is_some_and(|whole| whole.verdict == Verdict::Slower)
        {
            worst = places(&|row| row.accepted.is_none() && row.change() > 0.0);
            worst.sort_by(|a, b| all.rows[*b].change().total_cmp(&all.rows[*a].change()));
        }
        if !worst.is_empty() {
            return Highlights { title: "The worst".to_owned(), rows: worst };
        }
        let mut best = places(&|row| row.verdict == Verdict::Faster);
        best.reverse();
        Highlights { title: "The most improved".to_owned(), rows: best }
    }

    fn rerun_command(&self) -> Option<String> {
        const MOST_IDS: usize = 12;
        let (all, command) = (&self.comparisons, self.command.as_ref()?);
        let is_proven = |row: &&Comparison| row.outcome(false) != Outcome::Undecided;
        let bad: Vec<_> = self.bad_rows().filter(is_proven).collect();
        if bad.len() <= MOST_IDS {
            let ids = rerun::id_filter(bad.iter().map(|row| &row.subject))?;
            return Some(rerun::command(command, &["--filter", &ids]));
        }
        let verdicts: IndexSet<_> = bad.iter().map(|row| row.verdict.word()).collect();
        let filter = format!("verdict={}", Vec::from_iter(verdicts).join(","));
        let run = as_typed(&all.new.path).to_string_lossy();
        Some(rerun::command(command, &["--filter", &filter, "--results-of", &run]))
    }

    fn summary_of(&self, extent: Extent) -> Summary {
        let all = &self.comparisons;
        let rows = Vec::from_iter(self.rows());
        let mut table = columns(all.rule.tolerance).table(rows.iter(), extent);
        table.highlights = Some(self.highlights());
        let [base, new] = [&all.base, &all.new].map(|side| as_typed(&side.path).display());
        let mut summary = Summary {
            title: match all.method {
                Method::Interleaved => format!("Interleaved comparison in {new} (+ is slower)"),
                Method::Stored => format!("{new} against {base} (+ is slower)"),
            },
            findings: self.findings_in_words(),
            notes: self.notes(&rows),
            tables: vec![table],
            ..Summary::default()
        };
        if let Some(line) = self.rerun_command() {
            summary
                .commands
                .push(NextCommand::new("To run only the slower and failed problems again", line));
        }
        if extent == Extent::Whole {
            summary.plots.extend(plot::change_against_size(&rows, all.rule.tolerance));
        }
        summary
    }
}

impl Document for ComparisonReport {
    fn conclusion(&self) -> Option<Conclusion> {
        Some(self.comparisons.conclusion())
    }

    fn context(&self) -> Context {
        let all = &self.comparisons;
        Context::new(&all.new, Some(&all.base), self.subjects().map(|row| &row.problem))
    }

    fn findings(&self) -> Value {
        json!(self.comparisons.whole)
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        #[derive(Serialize)]
        struct Body<C> {
            #[serde(flatten)]
            head: Value,
            comparisons: C,
        }
        let all = &self.comparisons;
        let overall = all.whole.overall.map(|overall| {
            let (low, high) = overall.bounds.unzip();
            json!({"change": overall.change, "low": low, "high": high, "verdict": overall.verdict})
        });
        let (compared, problems) = all.coverage();
        let head = json!({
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
            "notes": all.notes,
            "rerun": self.rerun_command(),
        });
        let columns = columns(all.rule.tolerance);
        // JSON has a problem's fields in place of a label.
        let entries = all.rows.iter().map(|row| columns.json(&Row::new(all, row, String::new())));
        out.write(Body { head, comparisons: Streamed::new(entries) })
    }

    fn summary(&self) -> Summary {
        self.summary_of(Extent::Whole)
    }

    fn abridged(&self) -> Summary {
        self.summary_of(Extent::Text)
    }

    fn records(&self) -> Records<'_> {
        columns(self.comparisons.rule.tolerance)
            .records(self.rows())
            .with_fields(self.subjects().map(|row| &row.problem))
    }

    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for row in self.rows() {
            let (comparison, problem) = (row.comparison, &row.subject().problem);
            let result = if comparison.outcome(self.comparisons.strict) != Outcome::Pass {
                CaseResult::Failed
            } else if comparison.accepted.is_some() || comparison.verdict == Verdict::Inconclusive {
                CaseResult::Skipped
            } else {
                CaseResult::Passed
            };
            let change = row.change().map(units::change).unwrap_or_default();
            let message = format!("{} {change} {}", comparison.verdict.word(), row.remarks());
            cases.push(Case {
                group: problem.kind().to_owned(),
                name: format!("{} [{}]", row.label(), problem.id.short()),
                result,
                message: message.trim_end().to_owned(),
            });
        }
        cases
    }
}
