//! Before and after for each GEMM, and the saving and the default's efficiency for the whole workload.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Choice, Conditions, Decision, Group, Interval};
use crate::outcome::{Conclusion, Outcome};
use crate::problem::label;
use crate::report::{self, Case, CaseResult, Cell, Document, Summary, Table, units};
use crate::suite::Job;
use crate::text::counted;

pub struct Tuning<'a> {
    /// With the most time first.
    parts: Vec<Part<'a>>,
    conditions: Conditions,
    /// Why the file cannot be relied on yet, which keeps the outcome from being a pass.
    pub doubt: Option<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

struct Part<'a> {
    group: &'a [Job],
    choice: Choice,
}

/// One GEMM.
struct Row<'a> {
    job: &'a Job,
    choice: &'a Choice,
    default_ns: Option<f64>,
    tuned_ns: Option<f64>,
}

fn calls(job: &Job) -> f64 {
    job.calls.unwrap_or(1) as f64
}

impl Part<'_> {
    fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (place, member) in self.choice.members.iter().enumerate() {
            rows.push(Row {
                job: &self.group[*member],
                choice: &self.choice,
                default_ns: self.choice.default_ns.get(place).copied(),
                tuned_ns: self.choice.winner().map(|winner| winner.ns[place]),
            });
        }
        rows
    }

    fn default_total(&self) -> f64 {
        self.rows().iter().map(|row| calls(row.job) * row.default_ns.unwrap_or(0.0)).sum()
    }
}

impl Row<'_> {
    fn outcome(&self) -> &'static str {
        match self.choice.decision {
            Decision::Override(_) => "override",
            Decision::Keep(_) => "default",
            Decision::Failed(_) => "failed",
            Decision::Skipped(_) => "skipped",
            Decision::Unfinished => "unfinished",
        }
    }

    fn remarks(&self) -> String {
        let mut remarks = Vec::new();
        if let Decision::Keep(why) | Decision::Failed(why) | Decision::Skipped(why) =
            &self.choice.decision
        {
            remarks.push(why.clone());
        }
        let sharers = self.choice.members.len();
        if sharers > 1 {
            remarks.push(format!(
                "{sharers} GEMMs share this entry, which was chosen by their total time"
            ));
        }
        remarks.extend(self.choice.remarks.iter().cloned());
        remarks.join("; ")
    }

    fn json(&self) -> Value {
        let winner = self.choice.winner();
        let mut fields = self.job.problem.spec.fields();
        if let Some(winner) = winner {
            fields["algo_method"] = "index".into();
            fields["solution_index"] = winner.index.into();
        }
        let bounds = winner.and_then(|winner| winner.judgement.bounds);
        json!({
            "id": self.job.problem.id,
            "fields": fields,
            "calls": self.job.calls,
            "median_ns": self.tuned_ns.or(self.default_ns),
            "default_ns": self.default_ns,
            "outcome": self.outcome(),
            "reason": self.remarks(),
            "solution_name": winner.and_then(|winner| winner.facts.solution_name.as_ref()),
            "change": winner.map(|winner| winner.judgement.change),
            "low": bounds.map(|(low, _)| low),
            "high": bounds.map(|(_, high)| high),
            "efficiency": self.choice.efficiency,
            "fits_workspace": winner.and_then(|winner| winner.workspace),
        })
    }
}

fn in_words(interval: Interval) -> String {
    let [share, low, high] = [interval.share, interval.low, interval.high].map(units::percent);
    format!("{share} ({low} to {high})")
}

impl<'a> Tuning<'a> {
    /// `choices` has a list for each group.
    pub fn new(groups: &'a [Group], choices: Vec<Vec<Choice>>, conditions: Conditions) -> Self {
        let mut parts = Vec::new();
        for (group, choices) in groups.iter().zip(choices) {
            parts.extend(choices.into_iter().map(|choice| Part { group, choice }));
        }
        parts.sort_by(|a, b| b.default_total().total_cmp(&a.default_total()));
        Self { parts, conditions, doubt: None, warnings: Vec::new(), notes: Vec::new() }
    }

    fn rows(&self) -> Vec<Row<'_>> {
        self.parts.iter().flat_map(Part::rows).collect()
    }

    fn count(&self, counts: impl Fn(&Choice) -> bool) -> usize {
        self.rows().iter().filter(|row| counts(row.choice)).count()
    }

    /// The share of the measured GEMMs' time that is saved.
    fn saving(&self) -> Interval {
        const NOTHING: Interval = Interval { share: 0.0, low: 0.0, high: 0.0 };
        let mut weighted = Vec::new();
        for part in &self.parts {
            let mut saving = NOTHING;
            if let Some(winner) = part.choice.winner()
                && let Some((low, high)) = winner.judgement.bounds
            {
                saving = Interval { share: -winner.judgement.change, low: -high, high: -low };
            }
            weighted.push((part.default_total(), saving));
        }
        Interval::mean(&weighted).unwrap_or(NOTHING)
    }

    /// The time with the best solutions over the time with the defaults, where both are known.
    fn efficiency(&self) -> Option<Interval> {
        let mut weighted = Vec::new();
        for part in &self.parts {
            weighted.extend(part.choice.efficiency.map(|own| (part.default_total(), own)));
        }
        let mean = Interval::mean(&weighted)?;
        Some(Interval { share: mean.share.min(1.0), high: mean.high.min(1.0), ..mean })
    }

    fn findings_in_words(&self) -> Vec<String> {
        let mut findings = Vec::new();
        if let Some(efficiency) = self.efficiency() {
            findings.push(format!(
                "Selection efficiency: the defaults reach {} of the best solutions' speed, over {}.",
                in_words(efficiency),
                counted(self.count(|choice| choice.efficiency.is_some()), "GEMM")
            ));
        }
        let Conditions { rotating, workspace } = self.conditions;
        if rotating > 0 {
            findings
                .push(format!("Timed on a cold cache, with {rotating} MiB of rotating buffers."));
        }
        if let Some(bytes) = workspace {
            findings.push(format!("Winners fit a workspace of {}.", units::bytes(bytes as f64)));
        }
        findings
    }

    /// Without the application's own workspace, the user must know what the winners may need.
    fn workspace_note(&self) -> Option<String> {
        let winners = self.parts.iter().filter_map(|part| part.choice.winner());
        let most = winners.filter_map(|winner| winner.workspace).max()?;
        (most > 0 && self.conditions.workspace.is_none()).then(|| {
            format!(
                "Some winners need a workspace, of up to {}. If the application gives less, they \
                 do not apply: tune with --workspace.",
                units::bytes(most as f64)
            )
        })
    }
}

impl Document for Tuning<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        let saving = self.saving();
        let [share, low, high] = [saving.share, saving.low, saving.high].map(units::percent);
        let headline = format!(
            "{} of {} tuned; expected saving {share} of their time ({low} to {high})",
            self.count(|choice| choice.winner().is_some()),
            counted(self.rows().len(), "GEMM")
        );
        let outcome = if self.count(Choice::has_failed) > 0 {
            Outcome::Failed
        } else if self.count(Choice::is_settled) == 0 {
            Outcome::Undecided
        } else {
            Outcome::Pass
        };
        let left = self.count(|choice| matches!(choice.decision, Decision::Unfinished));
        let mut conclusion = Conclusion::new(outcome, left == 0 && self.doubt.is_none(), headline);
        if left > 0 {
            let left = counted(left, "GEMM");
            conclusion.warnings.push(format!("Tuning is incomplete, with {left} left to do."));
        }
        if let Some(doubt) = &self.doubt {
            conclusion.worsen(Outcome::Undecided, doubt);
        }
        conclusion.warnings.extend(self.warnings.iter().cloned());
        Some(conclusion)
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        out.write(json!({
            "best": self.rows().iter().map(Row::json).collect::<Value>(),
            "saving": self.saving(),
            "efficiency": self.efficiency(),
            "conditions": self.conditions,
        }))
    }

    fn cases(&self) -> Vec<Case> {
        let rows = self.rows();
        let names = label::of(rows.iter().map(|row| (&row.job.problem, None)));
        let mut cases = Vec::new();
        for (row, name) in rows.iter().zip(names) {
            let result = match row.choice.decision {
                Decision::Override(_) | Decision::Keep(_) => CaseResult::Passed,
                Decision::Failed(_) => CaseResult::Failed,
                Decision::Skipped(_) | Decision::Unfinished => CaseResult::Skipped,
            };
            let message = match row.remarks().as_str() {
                "" => row.outcome().to_owned(),
                remarks => format!("{}: {remarks}", row.outcome()),
            };
            cases.push(Case { group: "tune".to_owned(), name, result, message });
        }
        cases
    }

    fn summary(&self) -> Summary {
        let rows = self.rows();
        let mut table = Table::new([
            "problem",
            "calls",
            "before",
            "after",
            "change",
            "outcome",
            "solution",
            "remarks",
            "efficiency",
        ]);
        let names = label::of(rows.iter().map(|row| (&row.job.problem, None)));
        for (row, name) in rows.iter().zip(names) {
            let change =
                row.tuned_ns.zip(row.default_ns).map(|(after, before)| after / before - 1.0);
            let efficiency = row.choice.efficiency;
            table.rows.push(vec![
                name.into(),
                Cell::exact(Some(calls(row.job))),
                Cell::number(row.default_ns, units::time),
                Cell::number(row.tuned_ns, units::time),
                Cell::number(change, units::change),
                row.outcome().into(),
                Cell::exact(row.choice.winner().map(|winner| winner.index.into())),
                row.remarks().into(),
                efficiency.map_or(Cell::Empty, |own| Cell::Number(own.share, in_words(own))),
            ]);
        }
        Summary {
            findings: self.findings_in_words(),
            tables: vec![table.without_empty_columns()],
            notes: self.workspace_note().into_iter().chain(self.notes.iter().cloned()).collect(),
            ..Summary::default()
        }
    }
}
