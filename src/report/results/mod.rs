//! The results of a run.

mod columns;
mod line;
mod plots;
mod summary;
mod sweep;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::subject::names_of;
use super::{Case, CaseResult, Columns, Context, Document, Extent, Records, Summary, units};
use crate::clients::Status;
use crate::outcome::{self, Conclusion, Outcome};
use crate::store::{History, Measured, Origin, Results, Run, Side, Timing};
use crate::text::counted;
use columns::columns;
use line::Line;

pub struct ResultsReport<'a> {
    source: Source<'a>,
    origin: Origin,
    lines: Vec<Line>,
    /// The first device that a client named.
    named_device: Option<String>,
    /// Problems with launches still to make.
    unfinished: usize,
    unchecked: usize,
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
        let mut lines = Vec::new();
        let mut named_device = None;
        let mut unchecked = 0;
        for row in source.rows() {
            let row = row?;
            named_device = named_device.or_else(|| row.facts()?.device_name.clone());
            unchecked += usize::from(row.is_unchecked());
            lines.push(Line::of(&row, &origin));
        }
        let labels = names_of(lines.iter().map(|line| &line.subject));
        for (line, label) in lines.iter_mut().zip(labels) {
            line.label = label;
        }
        Ok(Self {
            source,
            origin,
            lines,
            named_device,
            unfinished,
            unchecked,
            faults: Vec::new(),
            cautions: Vec::new(),
        })
    }

    fn subjects(&self) -> impl Iterator<Item = &Measured> + Clone {
        self.lines.iter().map(|line| &line.subject)
    }

    /// The time that the application spends on all of them, where their calls are known.
    fn total_weight(&self) -> f64 {
        self.lines.iter().filter_map(Line::weight).sum()
    }

    fn run(&self) -> Option<&Run> {
        match self.source {
            Source::Run(run, _) => Some(run),
            Source::Read(_) => None,
        }
    }
}

/// A row in JSON. One that could not be read fails the document.
struct Entry<'a> {
    row: Result<Measured>,
    line: &'a Line,
    columns: &'a Columns<'a, Line>,
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row =
            self.row.as_ref().map_err(|error| serde::ser::Error::custom(format!("{error:#}")))?;
        let mut entry = self.columns.json(self.line);
        entry.insert("facts".to_owned(), json!(row.facts()));
        entry.insert("launches".to_owned(), row.launches.iter().map(launch_json).collect());
        entry.serialize(serializer)
    }
}

fn launch_json(launch: &Timing) -> Value {
    let mut samples = Vec::new();
    for ns in launch.ns.iter() {
        samples.push(if ns.fract() == 0.0 && *ns < 1e15 { json!(*ns as u64) } else { json!(ns) });
    }
    json!({"device": launch.device, "host": launch.host, "ns": samples, "calls": launch.calls})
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
        headline += &format!(
            "; incomplete: more launches are needed for {}",
            counted(unfinished, "problem")
        );
    }
    Conclusion::new(outcome, unfinished == 0, headline)
}

impl Document for ResultsReport<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        let mut conclusion = conclusion_of(self.subjects().map(|row| row.status), self.unfinished);
        conclusion.headline += &outcome::unchecked_clause(self.unchecked);
        for fault in &self.faults {
            conclusion.worsen(Outcome::Failed, fault);
        }
        conclusion.warnings.extend(self.cautions.iter().cloned());
        Some(conclusion)
    }

    fn context(&self) -> Context {
        let mut context = Context::new(&self.origin, None, self.subjects().map(|row| &row.problem));
        if context.gpu.is_none() && context.cpu.is_none() {
            context.gpu.clone_from(&self.named_device);
        }
        context
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        #[derive(Serialize)]
        struct Body<R> {
            #[serde(flatten)]
            head: Value,
            results: R,
        }
        let origin = &self.origin;
        let head = json!({
            "run_dir": origin.path.to_string_lossy(),
            "arch": origin.arch,
            "commit": origin.commit,
            "unchecked": self.unchecked,
        });
        let columns = &columns(self.total_weight());
        let entries = self.source.rows().zip(&self.lines);
        let entries = entries.map(|(row, line)| Entry { row, line, columns });
        out.write(Body { head, results: Streamed::new(entries) })
    }

    fn summary(&self) -> Summary {
        self.summary_of(Extent::Whole)
    }

    fn abridged(&self) -> Summary {
        self.summary_of(Extent::Text)
    }

    fn records(&self) -> Records<'_> {
        columns(self.total_weight())
            .records(self.lines.iter())
            .with_fields(self.subjects().map(|row| &row.problem))
    }

    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for line in &self.lines {
            let row = &line.subject;
            let reason = row.reason.as_deref().map(str::to_owned);
            cases.push(Case {
                group: row.problem.kind().to_owned(),
                name: format!("{} [{}]", line.label, row.problem.id.short()),
                result: match row.status {
                    Status::Ok => CaseResult::Passed,
                    Status::Skipped => CaseResult::Skipped,
                    _ => CaseResult::Failed,
                },
                message: reason.or(line.median_ns().map(units::time)).unwrap_or_default(),
            });
        }
        cases
    }
}
