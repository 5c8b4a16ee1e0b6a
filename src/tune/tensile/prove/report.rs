//! A proof's conclusion and its tables.

use std::path::Path;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::{Value, json};

use super::verdicts::{Evidence, Fate, Finding, Timed, shown};
use super::{ProofStrategy, TuneProve, files, is_on_rocblas};
use crate::clients::Status;
use crate::engine;

use crate::outcome::{Conclusion, Outcome};
use crate::problem::Spec;
use crate::problem::matmul::Activation;
use crate::process::shell_quote;
use crate::report::{self, Case, CaseResult, Cell, Document, Records, Summary, Table, units};
use crate::store::{History, Origin, Run, Side};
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

/// The report without this machine's paths.
pub struct ForReviewers<'a>(&'a ProofReport<'a>);

impl<'a> ProofReport<'a> {
    pub fn of(proof: &'a TuneProve, run: &'a Run, history: &History) -> Result<Self> {
        let evidence = Evidence::of(proof, run, history)?;
        let findings = match history.concluded.as_ref().filter(|_| history.is_concluded()) {
            Some(stored) => Vec::deserialize(&stored.findings)?,
            None => evidence.findings()?,
        };
        let unfinished =
            engine::unfinished(run, history, &mut ProofStrategy::new(proof, run))?.len();
        let warnings = evidence.comparisons.warnings;
        let mut has_wrong_answer = false;
        for record in history.records() {
            has_wrong_answer |= record?.status() == Status::Wrong;
        }
        Ok(Self { proof, run, findings, unfinished, has_wrong_answer, warnings })
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.findings.iter().filter(|finding| finding.fate == fate).count()
    }

    pub fn for_reviewers(&self) -> ForReviewers<'_> {
        ForReviewers(self)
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

    /// What goes in a pull request.
    fn evidence(&self) -> Summary {
        let mut by_file: IndexMap<&Path, Vec<&Finding>> = IndexMap::new();
        for finding in &self.findings {
            by_file.entry(&finding.file).or_default().push(finding);
        }
        let mut tables = Vec::new();
        for (file, findings) in by_file {
            tables.push(entry_table(file, &findings));
            if findings.iter().any(|finding| !finding.neighbours.is_empty()) {
                tables.push(neighbour_table(&findings));
            }
        }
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
        Summary { title, tables, notes, ..Summary::default() }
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
            let [logic, table] =
                [files::output_dir(self.proof, self.run), self.run.dir.join(files::TABLE)];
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

fn timing_cells(timed: &Timed) -> [Cell; 4] {
    let interval = timed.low.zip(timed.high);
    [
        Cell::number(timed.base_ns, units::time),
        Cell::number(timed.new_ns, units::time),
        Cell::number(timed.change, units::change),
        interval
            .map(|(low, high)| format!("{} to {}", units::change(low), units::change(high)))
            .into(),
    ]
}

fn entry_table(file: &Path, findings: &[&Finding]) -> Table {
    let mut table = Table::new(["MxNxK", "tile", "shipped", "new", "change", "interval", "result"]);
    table.title = Some(file.display().to_string());
    for Finding { kernel, fate, own, .. } in findings {
        let mut row = vec![shown(own.size).into(), kernel.as_deref().into()];
        row.extend(timing_cells(own));
        row.push(match &own.reason {
            Some(reason) => format!("{}: {reason}", fate.word()).into(),
            None => fate.word().into(),
        });
        table.rows.push(row);
    }
    table.without_empty_columns()
}

fn neighbour_table(findings: &[&Finding]) -> Table {
    let mut table =
        Table::new(["entry", "also serves", "shipped", "new", "change", "interval", "verdict"]);
    table.title = Some("The farthest other sizes that the new entries would serve".to_owned());
    for finding in findings {
        for timed in &finding.neighbours {
            let mut row = vec![shown(finding.own.size).into(), shown(timed.size).into()];
            row.extend(timing_cells(timed));
            row.push(Cell::from(&json!(timed.standing)));
            table.rows.push(row);
        }
    }
    table.without_empty_columns()
}

fn record(finding: &Finding, timed: &Timed, result: Value) -> Vec<Cell> {
    let mut row = vec![finding.file.display().to_string().into(), shown(finding.own.size).into()];
    row.extend(timed.size.map(|length| Cell::count(length as usize)));
    row.extend([timed.base_ns, timed.new_ns, timed.change, timed.low, timed.high].map(Cell::exact));
    row.extend([Cell::from(&result), timed.reason.as_deref().into()]);
    row
}

impl Document for ProofReport<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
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
        Some(conclusion)
    }

    fn findings(&self) -> Value {
        json!(self.findings)
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        out.write(json!({
            "run_dir": self.run.dir.to_string_lossy(),
            "logic": files::output_dir(self.proof, self.run).to_string_lossy(),
            "unchanged": self.proof.entries.unchanged,
            "entries": self.findings,
        }))
    }

    fn summary(&self) -> Summary {
        let mut summary = self.evidence();
        summary.notes.extend(self.next_steps());
        summary
    }

    fn records(&self) -> Records<'_> {
        let mut rows = Vec::new();
        for finding in &self.findings {
            rows.push(record(finding, &finding.own, json!(finding.fate)));
            rows.extend(
                finding.neighbours.iter().map(|it| record(finding, it, json!(it.standing))),
            );
        }
        let columns = [
            "file", "entry", "m", "n", "batch", "k", "base_ns", "new_ns", "change", "low", "high",
            "result", "reason",
        ];
        Records::new(&columns, rows.into_iter())
    }

    fn cases(&self) -> Vec<Case> {
        let case = |finding: &Finding| Case {
            group: "prove".to_owned(),
            name: format!("{} {}", finding.file.display(), shown(finding.own.size)),
            result: match finding.fate {
                Fate::Kept => CaseResult::Passed,
                Fate::Dropped => CaseResult::Skipped,
                Fate::Failed | Fate::Undecided | Fate::ToProveAgain => CaseResult::Failed,
            },
            message: finding.own.reason.clone().unwrap_or_default(),
        };
        self.findings.iter().map(case).collect()
    }
}

impl Document for ForReviewers<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        self.0.conclusion()
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        self.0.json(out)
    }

    fn summary(&self) -> Summary {
        self.0.evidence()
    }
}
