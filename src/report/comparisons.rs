//! The verdicts of a gate or of `compare`.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::rerun::{self, Failure};
use super::subject::{identity, names_of, share_of_peak};
use super::{Case, CaseResult, Cell, Chart, Document, Records, Summary, Table, terminal, units};
use crate::compare::{Comparison, Comparisons, Method, Pattern, Times};
use crate::outcome::{Conclusion, Outcome};
use crate::stats::{Judgement, Verdict};
use crate::store::Measured;

pub struct ComparisonReport {
    pub comparisons: Comparisons,
    /// The arguments of the gate, for the command that runs its bad problems again.
    pub command: Option<Vec<String>>,
}

fn median_ns(side: &Option<Times>) -> Option<f64> {
    side.as_ref().map(|times| times.median_ns)
}

fn change(row: &Comparison) -> Option<f64> {
    row.judgement.map(|judgement| judgement.change)
}

fn bounds(row: &Comparison) -> Option<(f64, f64)> {
    row.judgement?.bounds
}

fn launches(row: &Comparison) -> usize {
    row.judgement.map_or(0, |judgement| judgement.launches)
}

fn remarks(row: &Comparison) -> String {
    let mut remarks = Vec::from_iter(row.accepted.as_ref().map(|why| format!("accepted: {why}")));
    remarks.extend(row.reason.as_deref().map(str::to_owned));
    remarks.extend(row.differences.iter().cloned());
    remarks.join("; ")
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

    fn named_rows(&self) -> impl Iterator<Item = (&Comparison, String)> {
        self.comparisons.rows.iter().zip(names_of(self.subjects()))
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
            let [change, low, high] = [change, low, high].map(units::change);
            lines.push(format!("As a whole: {change} ({low} to {high}), {}.", verdict.word()));
        }
        lines
    }

    /// The problems that keep it from passing.
    fn bad_rows(&self) -> impl Iterator<Item = &Comparison> {
        let all = &self.comparisons;
        all.rows.iter().filter(|row| row.outcome(all.strict) != Outcome::Pass)
    }

    fn notes(&self) -> Vec<String> {
        let all = &self.comparisons;
        let mut notes: Vec<_> = all.rules.iter().map(ToString::to_string).collect();
        notes.extend(all.notes.iter().cloned());
        let failed: Vec<_> = self.bad_rows().filter(|row| row.verdict == Verdict::Failed).collect();
        let names = names_of(failed.iter().map(|row| &row.subject));
        let mut failures = Vec::new();
        for (row, name) in failed.iter().zip(&names) {
            let reason = row.subject.reason.as_deref().unwrap_or_default();
            failures.push(Failure { row: &row.subject, name, reason });
        }
        notes.extend(rerun::failure_notes(&failures));
        notes.extend(
            self.rerun_command().map(|command| format!("To run just those again: {command}")),
        );
        notes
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
        let run = crate::text::as_typed(&all.new.path).to_string_lossy();
        Some(rerun::command(command, &["--filter", &filter, "--results-of", &run]))
    }

    fn summary_of(&self, most_rows: usize) -> Summary {
        let all = &self.comparisons;
        let mut table = Table::new([
            "verdict",
            "change",
            "interval",
            "against tolerance",
            "base",
            "new",
            "of peak",
            "launches",
            "each launch (base above)",
            "trend",
            "id",
            "problem",
            "remarks",
        ]);
        table.unbuilt = all.rows.len().saturating_sub(most_rows);
        for (row, name) in self.named_rows().take(most_rows) {
            table.rows.push(vec![
                row.verdict.word().into(),
                Cell::number(change(row), units::change),
                bounds(row).map_or(Cell::Empty, |(low, high)| {
                    Cell::Number(
                        high - low,
                        format!("{} to {}", units::change(low), units::change(high)),
                    )
                }),
                bounds(row)
                    .zip(change(row))
                    .map(|((low, high), change)| Chart::Interval {
                        low,
                        change,
                        high,
                        tolerance: all.rule.tolerance,
                    })
                    .into(),
                Cell::number(median_ns(&row.base), units::time),
                Cell::number(median_ns(&row.new), units::time),
                Cell::number(
                    row.new
                        .as_ref()
                        .and_then(|new| share_of_peak(&row.subject.problem, new.gflops?, &all.new)),
                    units::percent,
                ),
                Cell::exact(row.judgement.map(|judgement| judgement.launches as f64)),
                row.judgement
                    .and(row.base.as_ref().zip(row.new.as_ref()))
                    .map(|(base, new)| Chart::Launches {
                        base: base.launch_times(),
                        new: new.launch_times(),
                    })
                    .into(),
                (!row.trend.is_empty()).then(|| Chart::Trend(row.trend.to_vec())).into(),
                row.subject.problem.id.short().into(),
                name.into(),
                remarks(row).into(),
            ]);
        }
        let [base, new] =
            [&all.base, &all.new].map(|side| crate::text::as_typed(&side.path).display());
        Summary {
            title: match all.method {
                Method::Interleaved => format!("Interleaved comparison in {new} (+ is slower)"),
                Method::Stored => format!("{new} against {base} (+ is slower)"),
            },
            findings: self.findings_in_words(),
            notes: self.notes(),
            tables: vec![table.without_empty_columns()],
            ..Summary::default()
        }
    }
}

impl Document for ComparisonReport {
    fn conclusion(&self) -> Option<Conclusion> {
        Some(self.comparisons.conclusion())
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
        let entry = |row: &Comparison| {
            let mut entry = identity(&row.subject);
            entry["verdict"] = json!(row.verdict);
            entry["change"] = change(row).into();
            entry["low"] = bounds(row).map(|(low, _)| low).into();
            entry["high"] = bounds(row).map(|(_, high)| high).into();
            entry["launches"] = launches(row).into();
            entry["launches_needed"] = row.judgement.and_then(|judgement| judgement.needed).into();
            entry["base_ns"] = median_ns(&row.base).into();
            entry["new_ns"] = median_ns(&row.new).into();
            entry["reason"] = json!(row.reason);
            entry["differences"] = json!(row.differences);
            entry["accepted"] = json!(row.accepted);
            entry["log"] = json!(row.subject.log.as_ref().map(|log| log.to_string_lossy()));
            entry
        };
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
            "patterns": all.patterns,
            "rules": all.rules,
            "notes": all.notes,
            "rerun": self.rerun_command(),
        });
        out.write(Body { head, comparisons: Streamed::new(all.rows.iter().map(entry)) })
    }

    fn summary(&self) -> Summary {
        self.summary_of(usize::MAX)
    }

    fn abridged(&self) -> Summary {
        self.summary_of(terminal::MAX_ROWS)
    }

    fn records(&self) -> Records<'_> {
        let columns = [
            "id", "key", "kind", "problem", "part", "verdict", "change", "low", "high", "launches",
            "base_ns", "new_ns", "remarks",
        ];
        let cells = |(row, name): (&Comparison, String)| {
            let problem = &row.subject.problem;
            vec![
                problem.id.to_string().into(),
                problem.key.to_string().into(),
                problem.kind().into(),
                name.into(),
                row.subject.part.as_deref().into(),
                row.verdict.word().into(),
                Cell::exact(change(row)),
                Cell::exact(bounds(row).map(|(low, _)| low)),
                Cell::exact(bounds(row).map(|(_, high)| high)),
                Cell::count(launches(row)),
                Cell::exact(median_ns(&row.base)),
                Cell::exact(median_ns(&row.new)),
                remarks(row).into(),
            ]
        };
        Records::new(&columns, self.named_rows().map(cells))
            .with_fields(self.subjects().map(|row| &row.problem))
    }

    fn cases(&self) -> Vec<Case> {
        let case = |(row, name): (&Comparison, String)| Case {
            group: row.subject.problem.kind().to_owned(),
            name: format!("{name} [{}]", row.subject.problem.id.short()),
            result: match row.verdict {
                _ if row.outcome(self.comparisons.strict) != Outcome::Pass => CaseResult::Failed,
                _ if row.accepted.is_some() => CaseResult::Skipped,
                Verdict::Inconclusive => CaseResult::Skipped,
                _ => CaseResult::Passed,
            },
            message: [
                row.verdict.word().to_owned(),
                change(row).map(units::change).unwrap_or_default(),
                remarks(row),
            ]
            .join(" ")
            .trim_end()
            .to_owned(),
        };
        self.named_rows().map(case).collect()
    }
}
