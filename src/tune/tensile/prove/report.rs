//! A proof's conclusion and its tables.

use std::path::Path;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::json;

use super::files;
use super::proof::{TuneProve, is_on_rocblas};
use super::strategy::ProofStrategy;
use super::verdicts::{Evidence, Fate, Finding, TimedSize, shown};
use crate::clients::Status;
use crate::engine;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::Spec;
use crate::problem::matmul::Activation;
use crate::process::shell_quote;
use crate::report::{Case, CaseResult, Cell, Columns, List, Report, units};
use crate::store::{Origin, Recorded, Run, Side};
use crate::text::{as_typed, counted};

pub struct ProofReport<'a> {
    proof: &'a TuneProve,
    run: &'a Run,
    pub findings: Vec<Finding>,
    unfinished: usize,
    has_wrong_answer: bool,
    /// The gate's, on what went on around the launches.
    warnings: Vec<String>,
}

/// An entry's own size, or another that it would serve.
struct SizeOfEntry {
    finding: Finding,
    neighbour: Option<usize>,
}

impl<'a> ProofReport<'a> {
    pub fn of(proof: &'a TuneProve, run: &'a Run, recorded: &Recorded) -> Result<Self> {
        let evidence = Evidence::of(proof, run, recorded)?;
        let findings = match &recorded.concluded {
            Some(stored) if recorded.is_concluded() => Vec::deserialize(&stored.findings)?,
            _ => evidence.findings()?,
        };
        let unfinished =
            engine::unfinished(run, recorded, &mut ProofStrategy::new(proof, run))?.len();
        let warnings = evidence.comparisons.all_warnings();
        let mut has_wrong_answer = false;
        for record in recorded.records() {
            has_wrong_answer |= record?.status() == Status::Wrong;
        }
        Ok(Self { proof, run, findings, unfinished, has_wrong_answer, warnings })
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.findings.iter().filter(|finding| finding.fate == fate).count()
    }

    pub fn report(&self) -> Report<'static> {
        let mut report = self.for_reviewers();
        report.notes.extend(self.next_steps());
        report.stored = json!(self.findings);
        report.values = json!({
            "run_dir": self.run.dir.to_string_lossy(),
            "logic": self.proof.output_dir(self.run).to_string_lossy(),
            "unchanged": self.proof.entries.unchanged,
        });
        let entries = List::new(self.findings.clone(), Columns::of_fields());
        report
            .with(entries.in_json("entries").in_junit(case))
            .with(List::new(self.findings.iter().flat_map(sizes_of), csv_columns()).in_csv())
    }

    fn conclusion(&self) -> Conclusion {
        let is_open =
            self.count(Fate::Undecided) + self.count(Fate::ToProveAgain) + self.unfinished > 0;
        let outcome = match self.count(Fate::Failed) {
            1.. => Outcome::Failed,
            0 if is_open => Outcome::Undecided,
            0 => Outcome::Pass,
        };
        let mut conclusion = Conclusion::new(outcome, self.unfinished == 0, self.headline());
        conclusion.warnings.extend(self.warnings.iter().cloned());
        if let Some(tuning) = self.proof.tuning.as_ref().filter(|it| it.outcome != Outcome::Pass) {
            let why = format!("The tuning before this proof ended with {}.", tuning.verdict_line());
            conclusion.worsen(tuning.outcome, why);
        }
        conclusion
    }

    fn headline(&self) -> String {
        let entries = if self.findings.len() == 1 { "entry" } else { "entries" };
        let mut headline =
            format!("kept {} of {} {entries}", self.count(Fate::Kept), self.findings.len());
        for fate in [Fate::Dropped, Fate::Failed, Fate::Undecided, Fate::ToProveAgain] {
            if self.count(fate) > 0 {
                headline += &format!(", {} {}", self.count(fate), fate.word());
            }
        }
        if self.unfinished > 0 {
            headline +=
                &format!("; incomplete: {} still to finish", counted(self.unfinished, "size"));
        }
        headline
    }

    /// What goes in a pull request. It has none of this machine's paths.
    pub fn for_reviewers(&self) -> Report<'static> {
        let mut notes = vec![
            "A trial library of these entries and the shipped library took turns on one GPU, and the answer of each entry was checked. A negative change is a gain. An interval's upper end holds with 97.5% confidence, and its lower end with 90%.".to_owned(),
        ];
        notes.extend(self.epilogue_note());
        let unchanged = self.proof.entries.unchanged;
        if unchanged > 0 {
            let sizes = counted(unchanged, "size");
            notes.push(format!(
                "For {sizes} the shipped logic has the same solution, so nothing was timed."
            ));
        }
        let device = Origin::of_run(self.run, Side::Base).device();
        let title = format!("New logic against the shipped library, on {device}");
        let mut report = Report { title, notes, ..self.conclusion().into() };
        let mut by_file: IndexMap<&Path, Vec<SizeOfEntry>> = IndexMap::new();
        for finding in &self.findings {
            by_file.entry(&finding.file).or_default().extend(sizes_of(finding));
        }
        for (file, sizes) in by_file {
            let (own, others): (Vec<_>, Vec<_>) =
                sizes.into_iter().partition(|size| size.neighbour.is_none());
            let title = "The farthest other sizes that the new entries would serve";
            report = report
                .with(List::new(own, entry_columns()).titled(file.display().to_string()))
                .with(List::new(others, neighbour_columns()).titled(title));
        }
        report
    }

    /// The user may have tuned plain GEMMs, and would wonder at other times.
    fn epilogue_note(&self) -> Option<String> {
        let mut features = IndexSet::new();
        for problem in self.run.manifest.plan.problems() {
            let Spec::Matmul(matmul) = &problem.spec else { continue };
            if matmul.bias {
                features.insert("a bias");
            }
            if matmul.activation != Activation::None {
                features.insert("an activation");
            }
            if matmul.scale_alpha_vector {
                features.insert("an alpha vector");
            }
        }
        let features = Vec::from_iter(features).join(", ");
        (!features.is_empty()).then(|| {
            format!(
                "Both sides were timed with the epilogue of the logic's problem type: {features}."
            )
        })
    }

    fn next_steps(&self) -> Vec<String> {
        let path = |path: &Path| shell_quote(&as_typed(path).to_string_lossy());
        let mut notes = Vec::new();
        if self.count(Fate::Kept) > 0 {
            let what = if self.proof.settings.merges { "merged library" } else { "proven logic" };
            let [logic, table] = [self.proof.output_dir(self.run), self.run.dir.join(files::TABLE)];
            notes.push(format!(
                "The {what} is in {}, and the table for a pull request in {}.",
                path(&logic),
                path(&table)
            ));
        }
        if self.count(Fate::ToProveAgain) > 0 {
            let folder = path(&self.run.dir.join(files::AGAIN));
            notes.push(format!(
                "The entries that won are in {folder}. Give that folder to `perfctl tune prove`."
            ));
        }
        if self.count(Fate::Failed) == self.proof.entries.tried.len() && !self.has_wrong_answer {
            let library = if is_on_rocblas(self.run) { "rocBLAS" } else { "hipBLASLt" };
            notes.push(format!(
                "No entry ran. {library} loads only a library that its own version of Tensile built, so check --tensile."
            ));
        }
        notes
    }
}

fn sizes_of(finding: &Finding) -> impl Iterator<Item = SizeOfEntry> {
    let neighbours = [None].into_iter().chain((0..finding.neighbours.len()).map(Some));
    neighbours.map(|neighbour| SizeOfEntry { finding: finding.clone(), neighbour })
}

impl SizeOfEntry {
    fn timed(&self) -> &TimedSize {
        self.neighbour.map_or(&self.finding.own, |place| &self.finding.neighbours[place])
    }
}

fn add_timing(columns: &mut Columns<'static, SizeOfEntry>) {
    columns.view_number("shipped", |size| size.timed().base_ns, units::time);
    columns.view_number("new", |size| size.timed().new_ns, units::time);
    columns.view_number("change", |size| size.timed().change, units::change);
    columns.view("interval", |size| {
        let [low, high] = [size.timed().low?, size.timed().high?].map(units::change);
        Some(format!("{low} to {high}"))
    });
}

fn entry_columns() -> Columns<'static, SizeOfEntry> {
    let mut columns = Columns::<SizeOfEntry>::default();
    columns.view("MxNxK", |size| shown(size.timed().size));
    columns.view("tile", |size| size.finding.kernel.clone());
    add_timing(&mut columns);
    columns.view("result", |size| match &size.timed().reason {
        Some(reason) => format!("{}: {reason}", size.finding.fate.word()),
        None => size.finding.fate.word().to_owned(),
    });
    columns
}

fn neighbour_columns() -> Columns<'static, SizeOfEntry> {
    let mut columns = Columns::<SizeOfEntry>::default();
    columns.view("entry", |size| shown(size.finding.own.size));
    columns.view("also serves", |size| shown(size.timed().size));
    add_timing(&mut columns);
    columns.view("verdict", |size| Cell::from(&json!(size.timed().standing)));
    columns
}

fn csv_columns() -> Columns<'static, SizeOfEntry> {
    let mut columns = Columns::<SizeOfEntry>::default();
    columns.data("file", |size| size.finding.file.display().to_string());
    columns.data("entry", |size| shown(size.finding.own.size));
    for (place, key) in ["m", "n", "batch", "k"].into_iter().enumerate() {
        columns.data(key, move |size| size.timed().size[place]);
    }
    columns.data("base_ns", |size| size.timed().base_ns);
    columns.data("new_ns", |size| size.timed().new_ns);
    columns.data("change", |size| size.timed().change);
    columns.data("low", |size| size.timed().low);
    columns.data("high", |size| size.timed().high);
    columns.data("result", |size| match size.neighbour {
        Some(_) => json!(size.timed().standing),
        None => json!(size.finding.fate),
    });
    columns.data("reason", |size| size.timed().reason.clone());
    columns
}

fn case(finding: &Finding) -> Case {
    Case {
        group: "prove".to_owned(),
        name: format!("{} {}", finding.file.display(), shown(finding.own.size)),
        result: match finding.fate {
            Fate::Kept => CaseResult::Passed,
            Fate::Dropped => CaseResult::Skipped,
            Fate::Failed | Fate::Undecided | Fate::ToProveAgain => CaseResult::Failed,
        },
        message: finding.own.reason.clone().unwrap_or_default(),
    }
}
