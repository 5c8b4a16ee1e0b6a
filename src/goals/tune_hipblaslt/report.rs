//! Before and after for each GEMM, and the saving for the whole workload.

use anyhow::Result;
use serde_json::{Value, json};

use super::override_file::Entry;
use super::{Decision, Selection, Tuner, calls};
use crate::outcome::{Conclusion, Outcome};
use crate::report::{self, Cell, Document, Summary, Table, names, units};
use crate::stats::{Judgement, median};
use crate::store::History;
use crate::suite::Job;
use crate::text::counted;

pub struct Tuning<'a> {
    /// With the most time first. A group that is not finished has no decision.
    groups: Vec<(&'a [Job], Selection, Option<Decision>)>,
    /// The client said which library it is, without which no file can be written.
    pub has_version: bool,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

struct Row<'a> {
    job: &'a Job,
    before: Option<f64>,
    after: Option<f64>,
    entry: Option<&'a Entry>,
    judgement: Option<Judgement>,
    outcome: &'static str,
    remark: String,
}

fn total_before(members: &[Job], selection: &Selection) -> f64 {
    members.iter().zip(&selection.before).map(|(job, times)| calls(job) * median(times)).sum()
}

impl<'a> Tuning<'a> {
    pub fn of(tuner: &Tuner<'a>, history: &History) -> Result<Self> {
        let group = |(job, members): (usize, &'a Vec<Job>)| {
            let (selection, decision) = tuner.select(job, &history.of(job)?);
            Ok((members.as_slice(), selection, decision.ok()))
        };
        let mut groups: Vec<_> =
            tuner.groups.iter().enumerate().map(group).collect::<Result<_>>()?;
        groups.sort_by(|a, b| total_before(b.0, &b.1).total_cmp(&total_before(a.0, &a.1)));
        let left = groups
            .iter()
            .filter(|(_, _, decision)| decision.is_none())
            .map(|(members, ..)| members.len())
            .sum();
        let warnings = Vec::from_iter((left > 0).then(|| {
            format!("Tuning is incomplete: {} keep the default for now.", counted(left, "GEMM"))
        }));
        Ok(Self { groups, has_version: false, warnings, notes: Vec::new() })
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.groups.iter().filter_map(|(.., decision)| match decision {
            Some(Decision::Override(entry)) => Some(entry),
            _ => None,
        })
    }

    fn any_failed(&self) -> bool {
        self.groups.iter().any(|(.., decision)| matches!(decision, Some(Decision::Failed(_))))
    }

    /// The share of the measured GEMMs' time that is saved, and its bounds. The groups' errors are independent.
    fn saving(&self) -> [f64; 3] {
        let all: f64 = self
            .groups
            .iter()
            .map(|(members, selection, _)| total_before(members, selection))
            .sum();
        let (mut saved, mut below, mut above) = (0.0, 0.0_f64, 0.0_f64);
        for (members, selection, decision) in &self.groups {
            if let (
                Some(Decision::Override(_)),
                Some(Judgement { change, bounds: Some((low, high)), .. }),
            ) = (decision, selection.judgement)
            {
                let share = total_before(members, selection) / all;
                saved -= share * change;
                below = below.hypot(share * (high - change));
                above = above.hypot(share * (change - low));
            }
        }
        [saved, saved - below, saved + above]
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (members, selection, decision) in &self.groups {
            let (outcome, entry, reason) = match decision {
                Some(Decision::Override(entry)) => ("override", Some(entry), ""),
                Some(Decision::Keep(reason)) => ("default", None, *reason),
                Some(Decision::Failed(reason)) => ("failed", None, reason.as_str()),
                Some(Decision::Skipped(reason)) => ("skipped", None, reason.as_str()),
                None => ("unfinished", None, ""),
            };
            let mut remarks = Vec::from_iter((!reason.is_empty()).then(|| reason.to_owned()));
            remarks.extend((members.len() > 1).then(|| {
                format!("one of {} that share an entry, judged by their total", members.len())
            }));
            remarks.extend(
                selection
                    .wrong
                    .iter()
                    .map(|index| format!("solution {index} gives a wrong answer")),
            );
            for (member, job) in members.iter().enumerate() {
                let before = selection.before.get(member).map(|times| median(times));
                let after = entry.map(|_| median(&selection.after[member])).or(before);
                rows.push(Row {
                    job,
                    before,
                    after,
                    entry,
                    judgement: entry.and(selection.judgement),
                    outcome,
                    remark: remarks.join("; "),
                });
            }
        }
        rows
    }
}

impl Document for Tuning<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        let rows = self.rows();
        let [share, low, high] = self.saving().map(units::percent);
        let tuned = rows.iter().filter(|row| row.entry.is_some()).count();
        let headline = format!(
            "{tuned} of {} tuned; expected saving {share} of their time ({low} to {high})",
            counted(rows.len(), "GEMM")
        );
        let outcome = match self.has_version {
            _ if self.any_failed() => Outcome::Failed,
            true => Outcome::Pass,
            false => Outcome::Undecided,
        };
        let complete = self.groups.iter().all(|(.., decision)| decision.is_some());
        Some(Conclusion { outcome, complete, headline, warnings: self.warnings.clone() })
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let best = |row: &Row| {
            let mut fields = row.job.problem.spec.fields();
            if let Some(entry) = row.entry {
                (fields["algo_method"], fields["solution_index"]) =
                    ("index".into(), entry.index.into());
            }
            let bounds = row.judgement.and_then(|judgement| judgement.bounds);
            json!({
                "id": row.job.problem.id, "fields": fields, "calls": row.job.calls, "median_ns": row.after, "default_ns": row.before,
                "outcome": row.outcome, "reason": row.remark, "solution_name": row.entry.and_then(|entry| entry.name.as_ref()),
                "change": row.judgement.map(|judgement| judgement.change), "low": bounds.map(|(low, _)| low), "high": bounds.map(|(_, high)| high),
            })
        };
        let [share, low, high] = self.saving();
        let best: Value = self.rows().iter().map(best).collect();
        out.write(json!({"best": best, "saving": {"share": share, "low": low, "high": high}}))
    }

    fn summary(&self) -> Summary {
        let rows = self.rows();
        let mut table = Table::new([
            "problem", "calls", "before", "after", "change", "outcome", "solution", "remarks",
        ]);
        for (row, name) in
            rows.iter().zip(names::of(rows.iter().map(|row| (&row.job.problem, None))))
        {
            table.rows.push(vec![
                name.into(),
                Cell::exact(Some(calls(row.job))),
                Cell::number(row.before, units::time),
                Cell::number(row.entry.and(row.after), units::time),
                Cell::number(
                    row.entry
                        .and(row.after.zip(row.before))
                        .map(|(after, before)| after / before - 1.0),
                    units::change,
                ),
                row.outcome.into(),
                Cell::exact(row.entry.map(|entry| entry.index.into())),
                row.remark.as_str().into(),
            ]);
        }
        Summary {
            tables: vec![table.without_empty_columns()],
            notes: self.notes.clone(),
            ..Summary::default()
        }
    }
}
