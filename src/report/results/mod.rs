//! The results of a run.

mod line;
mod summary;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::subject::{identity, names_of};
use super::{Case, CaseResult, Cell, Document, Records, Summary, terminal, units};
use crate::clients::Status;
use crate::outcome::{Conclusion, Outcome};
use crate::store::{History, Measured, Origin, Results, Run, Side, Timing};
use crate::text::counted;
use line::Line;

pub struct ResultsReport<'a> {
    source: Source<'a>,
    origin: Origin,
    lines: Vec<Line>,
    /// The first device that a client named.
    named_device: Option<String>,
    /// Problems with launches still to make.
    unfinished: usize,
    /// What fails the run beyond its launches.
    pub faults: Vec<String>,
    /// What a reader must know, though it fails nothing.
    pub cautions: Vec<String>,
}

/// Where the whole rows are. Only JSON, which has every sample, goes back for them.
enum Source<'a> {
    Run(&'a Run, &'a History),
    Read(Vec<Measured>),
}

impl Source<'_> {
    fn rows(&self) -> Box<dyn Iterator<Item = Result<Measured>> + '_> {
        match self {
            Self::Run(run, history) => Box::new(Measured::of_run(run, history)),
            Self::Read(rows) => Box::new(rows.iter().cloned().map(Ok)),
        }
    }
}

impl<'a> ResultsReport<'a> {
    pub fn of_run(run: &'a Run, history: &'a History, unfinished: usize) -> Result<Self> {
        Self::new(Source::Run(run, history), Origin::of_run(run, Side::New), unfinished)
    }

    pub fn of(results: Results) -> Result<Self> {
        Self::new(Source::Read(results.rows), results.origin, results.unfinished)
    }

    fn new(source: Source<'a>, origin: Origin, unfinished: usize) -> Result<Self> {
        let (mut lines, mut named_device) = (Vec::new(), None);
        for row in source.rows() {
            let row = row?;
            named_device = named_device.or_else(|| row.facts()?.device_name.clone());
            lines.push(Line::of(row, &origin));
        }
        Ok(Self {
            source,
            origin,
            lines,
            named_device,
            unfinished,
            faults: Vec::new(),
            cautions: Vec::new(),
        })
    }

    fn subjects(&self) -> impl Iterator<Item = &Measured> + Clone {
        self.lines.iter().map(|line| &line.subject)
    }

    fn named_lines(&self) -> impl Iterator<Item = (&Line, String)> {
        self.lines.iter().zip(names_of(self.subjects()))
    }

    fn run(&self) -> Option<&Run> {
        match self.source {
            Source::Run(run, _) => Some(run),
            Source::Read(_) => None,
        }
    }
}

/// A row in JSON. One that could not be read fails the document.
struct Entry(Result<Measured>);

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row =
            self.0.as_ref().map_err(|error| serde::ser::Error::custom(format!("{error:#}")))?;
        let launch = |launch: &Timing| {
            let ns: Vec<_> =
                launch
                    .ns
                    .iter()
                    .map(|ns| {
                        if ns.fract() == 0.0 && *ns < 1e15 { json!(*ns as u64) } else { json!(ns) }
                    })
                    .collect();
            json!({"device": launch.device, "host": launch.host, "ns": ns, "calls": launch.calls})
        };
        let mut entry = identity(row);
        entry["calls"] = row.calls.unwrap_or(1).into();
        entry["status"] = json!(row.status);
        entry["reason"] = json!(row.reason);
        entry["per"] = json!(row.per());
        entry["median_ns"] = row.median_ns().into();
        entry["spread"] = row.spread().into();
        entry["gflops"] = row.gflops().into();
        entry["facts"] = json!(row.facts());
        entry["launches"] = row.launches.iter().map(launch).collect();
        entry.serialize(serializer)
    }
}

/// The conclusion of a run that only measures. A time budget that cuts it short is no failure.
pub fn conclusion_of(statuses: impl Iterator<Item = Status>, unfinished: usize) -> Conclusion {
    let (mut ok, mut skipped, mut failed) = (0, 0, 0);
    for status in statuses {
        match status {
            Status::Ok => ok += 1,
            Status::Skipped => skipped += 1,
            _ => failed += 1,
        }
    }
    let mut counts = Vec::new();
    for (count, word) in [(ok, "ok"), (skipped, "skipped"), (failed, "failed")] {
        if count > 0 {
            counts.push(format!("{count} {word}"));
        }
    }
    let outcome = if failed > 0 {
        Outcome::Failed
    } else if ok > 0 {
        Outcome::Pass
    } else {
        counts.push("nothing was measured".to_owned());
        Outcome::Undecided
    };
    let mut headline = counts.join(", ");
    if unfinished > 0 {
        headline += &format!("; incomplete: {} still to finish", counted(unfinished, "problem"));
    }
    Conclusion::new(outcome, unfinished == 0, headline)
}

impl Document for ResultsReport<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        let mut conclusion = conclusion_of(self.subjects().map(|row| row.status), self.unfinished);
        for fault in &self.faults {
            conclusion.worsen(Outcome::Failed, fault);
        }
        conclusion.warnings.extend(self.cautions.iter().cloned());
        Some(conclusion)
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        #[derive(Serialize)]
        struct Body<R> {
            #[serde(flatten)]
            head: Value,
            results: R,
        }
        let origin = &self.origin;
        let head = json!({"run_dir": origin.path.to_string_lossy(), "arch": origin.arch, "commit": origin.commit});
        out.write(Body { head, results: Streamed::new(self.source.rows().map(Entry)) })
    }

    fn summary(&self) -> Summary {
        self.summary_of(usize::MAX)
    }

    fn abridged(&self) -> Summary {
        self.summary_of(terminal::MAX_ROWS)
    }

    fn records(&self) -> Records<'_> {
        let columns = [
            "id",
            "key",
            "kind",
            "problem",
            "part",
            "status",
            "reason",
            "per",
            "median_ns",
            "spread",
            "gflops",
            "launches",
            "calls",
        ];
        let cells = |(line, name): (&Line, String)| {
            let row = &line.subject;
            vec![
                row.problem.id.to_string().into(),
                row.problem.key.to_string().into(),
                row.problem.kind().into(),
                name.into(),
                row.part.as_deref().into(),
                row.status.word().into(),
                row.reason.as_deref().into(),
                (&json!(row.per())).into(),
                Cell::exact(line.median_ns()),
                Cell::exact(line.spread()),
                Cell::exact(line.gflops),
                Cell::count(line.launch_medians.len()),
                Cell::exact(Some(row.calls.unwrap_or(1) as f64)),
            ]
        };
        Records::new(&columns, self.named_lines().map(cells))
            .with_fields(self.subjects().map(|row| &row.problem))
    }

    fn cases(&self) -> Vec<Case> {
        let case = |(line @ Line { subject: row, .. }, name): (&Line, String)| Case {
            group: row.problem.kind().to_owned(),
            name: format!("{name} [{}]", row.problem.id.short()),
            result: match row.status {
                Status::Ok => CaseResult::Passed,
                Status::Skipped => CaseResult::Skipped,
                _ => CaseResult::Failed,
            },
            message: row
                .reason
                .as_deref()
                .map(str::to_owned)
                .or(line.median_ns().map(units::time))
                .unwrap_or_default(),
        };
        self.named_lines().map(case).collect()
    }
}
