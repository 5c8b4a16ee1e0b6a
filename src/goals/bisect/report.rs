//! The commits that made problems slower, as a report.

use serde_json::json;

use super::builder::{Commit, short};
use super::search::{Bisection, Culprit, Slowed};
use crate::outcome::{Conclusion, Outcome};
use crate::report::subject::{self, Subject, names_of};
use crate::report::{Case, CaseResult, Cell, Columns, List, Report, units};
use crate::store::Measured;
use crate::text::{counted, excerpt};

impl Culprit {
    fn describe(&self) -> String {
        let commit =
            format!("{} ({})", short(&self.commit.hash), excerpt(&self.commit.subject, 60));
        match self.untested.len() {
            0 => commit,
            count => format!("{commit} or the {} before it", counted(count, "untested commit")),
        }
    }
}

/// A problem that is slower, or that fails at the bad commit.
#[derive(Clone)]
struct BadProblem {
    subject: Measured,
    label: String,
    change: Option<f64>,
    /// The commit that slowed it, if one was found.
    commit: Option<Commit>,
    /// What is wrong, in words.
    message: String,
}

struct CulpritRow {
    commit: Commit,
    untested: Vec<String>,
    problems: Vec<BadProblem>,
}

impl Subject for BadProblem {
    fn subject(&self) -> &Measured {
        &self.subject
    }

    fn label(&self) -> &str {
        &self.label
    }
}

impl BadProblem {
    fn junit_case(&self) -> Case {
        Case { name: self.label.clone(), ..self.case(CaseResult::Failed, self.message.clone()) }
    }
}

impl Bisection {
    pub fn report(&self) -> Report<'static> {
        let slower = self.slower();
        let slowed_by = |hash: Option<&String>| {
            let is_its = |it: &&BadProblem| it.commit.as_ref().map(|commit| &commit.hash) == hash;
            Vec::from_iter(slower.iter().filter(is_its).cloned())
        };
        let mut culprits = Vec::new();
        for Culprit { commit, untested, .. } in &self.culprits {
            culprits.push(CulpritRow {
                commit: commit.clone(),
                untested: untested.iter().map(|commit| commit.hash.clone()).collect(),
                problems: slowed_by(Some(&commit.hash)),
            });
        }
        let unexplained = List::new(slowed_by(None), slower_columns()).in_json("unexplained");
        let mut failing_columns = subject::identity_columns::<BadProblem>().for_programs();
        failing_columns.data("reason", |failing| failing.message.clone());
        let failing = List::new(self.failing(), failing_columns).in_json("failing");
        let report = Report {
            values: json!({
                "commit": self.culprits.first().map(|culprit| &culprit.commit.hash),
                "skipped": self.skipped,
            }),
            notes: self.notes(),
            ..self.judged().into()
        };
        report
            .with(List::new(slower, table_columns()).in_junit(BadProblem::junit_case))
            .with(List::new(culprits, culprit_columns()).in_json("culprits"))
            .with(unexplained)
            .with(failing.in_junit(BadProblem::junit_case))
    }

    pub fn judged(&self) -> Conclusion {
        let named: Vec<_> = self.culprits.iter().map(Culprit::describe).collect();
        let mut headline = match named.as_slice() {
            [] if !self.complete => {
                "incomplete: the first slower commit has not been found yet".to_owned()
            }
            [] => "no single commit was shown to be slower than the one before it".to_owned(),
            [only] => format!("the first slower commit is {only}"),
            several => {
                format!("{} commits made problems slower: {}", several.len(), several.join("; "))
            }
        };
        if !self.failing.is_empty() {
            headline +=
                &format!("; {} failed at the bad commit", counted(self.failing.len(), "problem"));
        }
        let outcome = match (self.failing.is_empty(), self.culprits.is_empty()) {
            (false, _) => Outcome::Failed,
            (true, false) => Outcome::Regressed,
            (true, true) => Outcome::Undecided,
        };
        let mut conclusion = Conclusion::new(outcome, self.complete, headline);
        if self.complete && !self.unexplained.is_empty() {
            conclusion.warnings.push(format!(
                "For {} the bad commit is slower than the good one, but no single commit is the cause. The change may be gradual: try a lower --min-change, or --each.",
                counted(self.unexplained.len(), "problem")
            ));
        }

        conclusion.warnings.extend(self.warnings.iter().cloned());
        conclusion
    }

    fn slower(&self) -> Vec<BadProblem> {
        let mut found: Vec<(Option<&Culprit>, &Slowed)> = Vec::new();
        for culprit in &self.culprits {
            found.extend(culprit.problems.iter().map(|slowed| (Some(culprit), slowed)));
        }
        found.extend(self.unexplained.iter().map(|slowed| (None, slowed)));
        let subjects: Vec<_> = found.iter().map(|(_, slowed)| slowed.subject()).collect();
        let mut slower = Vec::new();
        for ((culprit, slowed), label) in found.into_iter().zip(names_of(subjects.iter())) {
            let cause = culprit.map_or("no single commit".to_owned(), Culprit::describe);
            slower.push(BadProblem {
                subject: slowed.subject(),
                label,
                change: Some(slowed.change),
                commit: culprit.map(|culprit| culprit.commit.clone()),
                message: format!("{} at {cause}", units::change(slowed.change)),
            });
        }
        slower
    }

    fn failing(&self) -> impl Iterator<Item = BadProblem> {
        self.failing.iter().map(|failing| BadProblem {
            subject: Measured::unlaunched(&failing.problem),
            label: failing.problem.title(),
            change: None,
            commit: None,
            message: failing.reason.clone(),
        })
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for failing in &self.failing {
            let id = failing.problem.id.short();
            let title = failing.problem.title();
            notes.push(format!("At the bad commit, {id} {title} {}", failing.reason));
        }
        for culprit in self.culprits.iter().filter(|culprit| !culprit.untested.is_empty()) {
            let untested: Vec<_> = culprit.untested.iter().map(|one| short(&one.hash)).collect();
            notes.push(format!(
                "The cause may also be just before {}, in a commit that could not be tested: {}",
                short(&culprit.commit.hash),
                untested.join(" ")
            ));
        }
        if !self.skipped.is_empty() {
            let skipped = counted(self.skipped.len(), "commit");
            notes.push(format!("Skipped {skipped} that could not be built or measured."));
        }
        notes
    }
}

fn slower_columns() -> Columns<'static, BadProblem> {
    let mut columns = subject::identity_columns::<BadProblem>().for_programs();
    columns.data("change", |problem| problem.change);
    columns
}

fn culprit_columns() -> Columns<'static, CulpritRow> {
    let mut columns = Columns::<CulpritRow>::default();
    columns.data("commit", |culprit| culprit.commit.hash.clone());
    columns.data("subject", |culprit| culprit.commit.subject.clone());
    columns.data("untested", |culprit| culprit.untested.clone());
    columns.nested("problems", |culprit| &culprit.problems, slower_columns());
    columns
}

fn table_columns() -> Columns<'static, BadProblem> {
    let mut columns = Columns::<BadProblem>::default();
    columns.view("commit", |problem| {
        Cell::from(problem.commit.as_ref().map_or("not found", |commit| short(&commit.hash)))
    });
    columns.view("subject", |problem| Some(problem.commit.as_ref()?.subject.clone()));
    columns.view_number("change", |problem| problem.change, units::change);
    columns.view("id", |problem| problem.subject.problem.id.short());
    columns.view("problem", |problem| problem.label.clone());
    columns
}
