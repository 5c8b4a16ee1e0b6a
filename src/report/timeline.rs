//! Runs over time, and the commits that a bisection names.

use anyhow::Result;
use serde_json::{Value, json};

use super::subject::{identity, names_of};
use super::{
    Axis, Case, CaseResult, Cell, Chart, Document, Plot, Point, Records, Series, Style, Summary,
    Table, Unit, units,
};
use crate::outcome::{Conclusion, Outcome};
use crate::store::Origin;
use crate::text::counted;
use crate::timeline::bisect::Bisection;
use crate::timeline::{Timeline, Trend};

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn run_name(origin: &Origin) -> String {
    origin.path.file_name().unwrap_or_default().display().to_string()
}

impl Timeline {
    fn named(&self) -> impl Iterator<Item = (&Trend, String)> {
        self.trends.iter().zip(names_of(self.trends.iter().map(|trend| &trend.subject)))
    }

    fn steps_of(&self, trend: &Trend) -> String {
        let words = trend.steps.iter().map(|step| {
            format!("{} at {}", units::change(step.change), run_name(&self.runs[step.at].origin))
        });
        words.collect::<Vec<_>>().join("; ")
    }
}

impl Document for Timeline {
    fn conclusion(&self) -> Option<Conclusion> {
        None
    }

    fn json(&self, out: super::json::Writer) -> Result<()> {
        let place = |origin: &Origin| json!({"run_dir": origin.path.to_string_lossy(), "commit": origin.commit, "started": origin.started});
        let trend = |trend: &Trend| {
            let mut entry = identity(&trend.subject);
            entry["points"] =
                trend.points.iter().map(|(run, ns)| json!({"run": run, "ns": ns})).collect();
            let step = |step: &crate::stats::Shift| {
                let mut entry = place(&self.runs[step.at].origin);
                (entry["run"], entry["change"]) = (step.at.into(), step.change.into());
                entry
            };
            entry["steps"] = trend.steps.iter().map(step).collect();
            entry
        };
        let runs: Value = self.runs.iter().map(|run| place(&run.origin)).collect();
        out.write(json!({"runs": runs, "trends": self.trends.iter().map(trend).collect::<Value>()}))
    }

    fn summary(&self) -> Summary {
        let mut trends =
            Table::new(["id", "problem", "runs", "latest", "since first", "trend", "steps"]);
        for (trend, name) in self.named() {
            let times: Vec<f64> = trend.points.iter().map(|(_, ns)| *ns).collect();
            trends.rows.push(vec![
                trend.subject.problem.id.short().into(),
                name.into(),
                Cell::count(times.len()),
                Cell::number(times.last().copied(), units::time),
                Cell::number(times.last().map(|last| last / times[0] - 1.0), units::change),
                Chart::Trend(times).into(),
                self.steps_of(trend).into(),
            ]);
        }
        let mut runs = Table {
            title: Some("Runs".to_owned()),
            ..Table::new(["", "run", "started (UTC)", "commit", "measured", "failed"])
        };
        for (index, run) in self.runs.iter().enumerate() {
            runs.rows.push(vec![
                Cell::count(index),
                run_name(&run.origin).into(),
                run.origin.started.map(|time| time.format("%Y-%m-%d %H:%M").to_string()).into(),
                run.origin.commit.as_deref().map(short).into(),
                Cell::count(run.measured),
                Cell::count(run.failed),
            ]);
        }
        let stepped = self.trends.iter().filter(|trend| !trend.steps.is_empty()).count();
        Summary {
            title: self
                .runs
                .last()
                .map(|run| format!("History on {} (+ is slower)", run.origin.device()))
                .unwrap_or_default(),
            verdict: format!(
                "{}, {}, {stepped} with a step",
                counted(self.runs.len(), "run"),
                counted(self.trends.len(), "problem")
            ),
            warnings: self.warnings.clone(),
            tables: vec![trends.without_empty_columns(), runs.without_empty_columns()],
            plots: vec![Plot {
                title: "All problems".to_owned(),
                x: Axis::new("run", Unit::Count),
                y: Axis::new("time, in % of each problem's median", Unit::Number),
                series: vec![Series::new(
                    "geometric mean",
                    Style::Line,
                    self.overall().into_iter().map(|(x, y)| Point::new(x, y)).collect(),
                )],
                ..Plot::default()
            }],
            ..Summary::default()
        }
    }

    fn records(&self) -> Records<'_> {
        let mut table = Table::new(["id", "problem", "run", "commit", "ns", "step"]);
        for (trend, name) in self.named() {
            for (run, ns) in &trend.points {
                let origin = &self.runs[*run].origin;
                let step = trend.steps.iter().find(|step| step.at == *run).map(|step| step.change);
                let id = trend.subject.problem.id.to_string();
                table.rows.push(vec![
                    id.into(),
                    name.as_str().into(),
                    run_name(origin).into(),
                    origin.commit.as_deref().into(),
                    Cell::exact(Some(*ns)),
                    Cell::exact(step),
                ]);
            }
        }
        table.into()
    }

    fn cases(&self) -> Vec<Case> {
        let case = |(trend, name): (&Trend, String)| Case {
            group: trend.subject.problem.kind().to_owned(),
            name,
            result: if trend.steps.last().is_some_and(|step| step.change > 0.0) {
                CaseResult::Failed
            } else {
                CaseResult::Passed
            },
            message: self.steps_of(trend),
        };
        self.named().map(case).collect()
    }
}

impl Document for Bisection {
    fn conclusion(&self) -> Option<Conclusion> {
        let mut named = Vec::new();
        for culprit in &self.culprits {
            named.push(format!("{}: {}", culprit.commit.hash, culprit.commit.subject));
        }
        let headline = match named.as_slice() {
            [] => "No single commit was shown to be slower than the one before it".to_owned(),
            [only] => format!("The first slower commit is {only}"),
            several => {
                format!("{} commits made problems slower: {}", several.len(), several.join("; "))
            }
        };
        let warnings = self.warnings.clone();
        Some(Conclusion { warnings, ..Conclusion::new(Outcome::Regressed, true, headline) })
    }

    fn json(&self, out: super::json::Writer) -> Result<()> {
        let culprits: Value = self.culprits.iter().map(|culprit| {
            let problem = |(row, change): &(_, f64)| {
                let mut entry = identity(row);
                entry["change"] = (*change).into();
                entry
            };
            json!({
                "commit": culprit.commit.hash,
                "subject": culprit.commit.subject,
                "untested": culprit.untested.iter().map(|commit| &commit.hash).collect::<Vec<_>>(),
                "problems": culprit.problems.iter().map(problem).collect::<Value>(),
            })
        }).collect();
        out.write(
            json!({"commit": culprits[0]["commit"], "culprits": culprits, "skipped": self.skipped}),
        )
    }

    fn summary(&self) -> Summary {
        let mut table = Table::new(["commit", "subject", "change", "id", "problem"]);
        let mut notes = Vec::new();
        for culprit in &self.culprits {
            let commit = &culprit.commit;
            for ((row, change), name) in
                culprit.problems.iter().zip(names_of(culprit.problems.iter().map(|(row, _)| row)))
            {
                let change = Cell::number(Some(*change), units::change);
                table.rows.push(vec![
                    short(&commit.hash).into(),
                    commit.subject.as_str().into(),
                    change,
                    row.problem.id.short().into(),
                    name.into(),
                ]);
            }
            let untested: Vec<_> =
                culprit.untested.iter().map(|commit| commit.hash.as_str()).collect();
            notes.extend((!untested.is_empty()).then(|| format!("The cause may also be just before {}, in a commit that could not be tested: {}", short(&commit.hash), untested.join(" "))));
        }
        notes.extend((!self.skipped.is_empty()).then(|| {
            format!("Skipped {} that did not build or run.", counted(self.skipped.len(), "commit"))
        }));
        Summary { tables: vec![table], notes, ..Summary::default() }
    }
}
