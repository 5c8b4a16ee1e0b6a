//! The verdicts of a gate or of `compare`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::subject::{identity, names_of, share_of_peak};
use super::{Case, CaseResult, Cell, Chart, Document, Records, Summary, Table, terminal, units};
use crate::compare::{Comparison, Comparisons, Method, Times};
use crate::stats::Verdict;
use crate::store::Measured;

pub struct ComparisonReport<'a> {
    pub comparisons: &'a Comparisons,
    /// An inconclusive problem fails the gate too.
    pub strict: bool,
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
    let differences = row.differences.iter().map(String::as_str);
    row.reason.as_deref().into_iter().chain(differences).collect::<Vec<_>>().join("; ")
}

impl ComparisonReport<'_> {
    fn subjects(&self) -> impl Iterator<Item = &Measured> + Clone {
        self.comparisons.rows.iter().map(|row| &row.subject)
    }

    fn named_rows(&self) -> impl Iterator<Item = (&Comparison, String)> {
        self.comparisons.rows.iter().zip(names_of(self.subjects()))
    }

    fn fails(&self, verdict: Verdict) -> bool {
        verdict < Verdict::Inconclusive || self.strict && verdict == Verdict::Inconclusive
    }

    fn verdict(&self) -> String {
        let rows = &self.comparisons.rows;
        let counts = rows
            .chunk_by(|a, b| a.verdict == b.verdict)
            .map(|same| format!("{} {}", same.len(), same[0].verdict.word()));
        let skipped =
            (self.comparisons.skipped > 0).then(|| format!("{} skipped", self.comparisons.skipped));
        let mean = self
            .comparisons
            .mean_change()
            .map(|mean| format!("; geometric mean {}", units::change(mean)));
        let outcome = match self.comparisons.mean_change() {
            _ if rows.iter().any(|row| self.fails(row.verdict)) => "FAIL",
            None => "NOTHING COMPARED",
            Some(_) => "PASS",
        };
        format!(
            "{outcome}: {}{}",
            counts.chain(skipped).collect::<Vec<_>>().join(", "),
            mean.unwrap_or_default()
        )
    }

    fn summary_of(&self, most_rows: usize) -> Summary {
        let all = self.comparisons;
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
                        base: base.launch_times.to_vec(),
                        new: new.launch_times.to_vec(),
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
            verdict: self.verdict(),
            warnings: all.warnings.clone(),
            tables: vec![table.without_empty_columns()],
            ..Summary::default()
        }
    }
}

impl Document for ComparisonReport<'_> {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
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
            entry
        };
        let all = self.comparisons;
        let head = json!({
            "method": all.method,
            "base_dir": all.base.path.to_string_lossy(),
            "run_dir": all.new.path.to_string_lossy(),
            "geometric_mean": all.mean_change(),
            "warnings": all.warnings,
        });
        json::write(out, Body { head, comparisons: Streamed::new(all.rows.iter().map(entry)) })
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
                verdict if self.fails(verdict) => CaseResult::Failed,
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
