//! The commits that made problems slower or fail, as a report.

use serde_json::json;

use super::builder::{Commit, short};
use super::search::{Bisection, Culprit, Failing, Harmed};
use crate::outcome::{Conclusion, Outcome};
use crate::report::subject::{self, Subject, names_of};
use crate::report::{Case, CaseResult, Cell, Columns, List, Report, units};
use crate::store::Measured;
use crate::text::{counted, excerpt};

impl Culprit {
    fn has(&self, failure: bool) -> bool {
        self.problems.iter().any(|problem| problem.failure.is_some() == failure)
    }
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
    remarks: String,
    /// The commit that did it, if one was found.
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
        let bad = self.bad_problems();
        let harmed_by = |hash: Option<&String>| {
            let is_its = |it: &&BadProblem| it.commit.as_ref().map(|commit| &commit.hash) == hash;
            Vec::from_iter(bad.iter().filter(is_its).cloned())
        };
        let mut culprits = Vec::new();
        for Culprit { commit, untested, .. } in &self.culprits {
            culprits.push(CulpritRow {
                commit: commit.clone(),
                untested: untested.iter().map(|commit| commit.hash.clone()).collect(),
                problems: harmed_by(Some(&commit.hash)),
            });
        }
        let unexplained = harmed_by(None).into_iter().filter(|problem| problem.change.is_some());
        let unexplained = List::new(unexplained, data_columns()).in_json("unexplained");
        let mut failing_columns = data_columns();
        failing_columns
            .data("commit", |failing| failing.commit.as_ref().map(|commit| commit.hash.clone()));
        let failing = bad.iter().filter(|problem| problem.change.is_none()).cloned();
        let failing = List::new(failing, failing_columns).in_json("failing");
        let report = Report {
            values: json!({
                "commit": self.culprits.first().map(|culprit| &culprit.commit.hash),
                "skipped": self.skipped,
            }),
            notes: self.notes(),
            ..self.judged().into()
        };
        report
            .with(List::new(bad, table_columns()).in_junit(BadProblem::junit_case))
            .with(List::new(culprits, culprit_columns()).in_json("culprits"))
            .with(unexplained)
            .with(failing)
    }

    pub fn judged(&self) -> Conclusion {
        let mut parts = Vec::new();
        for (failure, word, effect) in [(true, "failing", "fail"), (false, "slower", "slower")] {
            let culprits = self.culprits.iter().filter(|culprit| culprit.has(failure));
            let is_left = self.unexplained.iter().any(|one| one.failure.is_some() == failure);
            parts.push(match &Vec::from_iter(culprits.map(Culprit::describe))[..] {
                [] if !is_left => continue,
                [] if !self.complete => {
                    format!("incomplete: the first {word} commit has not been found yet")
                }
                [] => format!("no single commit was shown to make problems {effect}"),
                [only] => format!("the first {word} commit is {only}"),
                several => format!(
                    "{} commits made problems {effect}: {}",
                    several.len(),
                    several.join("; ")
                ),
            });
        }
        let mut headline = parts.join("; ");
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
        let gradual = self.unexplained.iter().filter(|one| one.failure.is_none()).count();
        if self.complete && gradual > 0 {
            conclusion.warnings.push(format!(
                "For {} the bad commit is slower than the good one, but no single commit is the cause. The change may be gradual: try a lower --min-change, or --each.",
                counted(gradual, "problem")
            ));
        }

        conclusion.warnings.extend(self.warnings.iter().cloned());
        conclusion
    }

    fn bad_problems(&self) -> Vec<BadProblem> {
        let mut found: Vec<(Option<&Culprit>, &Harmed)> = Vec::new();
        for culprit in &self.culprits {
            found.extend(culprit.problems.iter().map(|harmed| (Some(culprit), harmed)));
        }
        found.extend(self.unexplained.iter().map(|harmed| (None, harmed)));
        let mut bad = Vec::new();
        for (culprit, harmed) in found {
            let cause = culprit.map_or("no single commit".to_owned(), Culprit::describe);
            let change = harmed.failure.is_none().then_some(harmed.change);
            let effect = change.map_or_else(|| harmed.remarks.clone(), units::change);
            bad.push(BadProblem {
                subject: harmed.subject(),
                label: String::new(),
                change,
                remarks: harmed.remarks.clone(),
                commit: culprit.map(|culprit| culprit.commit.clone()),
                message: format!("{effect} at {cause}"),
            });
        }
        // One that did not work at the good commit either was not followed.
        for Failing { problem, reason } in &self.failing {
            if !bad.iter().any(|known| known.change.is_none() && known.subject.problem == *problem)
            {
                bad.push(BadProblem {
                    subject: Measured::unlaunched(problem),
                    label: String::new(),
                    change: None,
                    remarks: reason.clone(),
                    commit: None,
                    message: reason.clone(),
                });
            }
        }
        let labels = names_of(bad.iter().map(|problem| &problem.subject));
        bad.iter_mut().zip(labels).for_each(|(problem, label)| problem.label = label);
        bad
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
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

fn data_columns() -> Columns<'static, BadProblem> {
    let mut columns = subject::identity_columns::<BadProblem>();
    columns.data("change", |problem| problem.change);
    columns.data("reason", |problem| problem.remarks.clone());
    subject::add_kernel(&mut columns);
    columns.for_programs()
}

fn culprit_columns() -> Columns<'static, CulpritRow> {
    let mut columns = Columns::<CulpritRow>::default();
    columns.data("commit", |culprit| culprit.commit.hash.clone());
    columns.data("subject", |culprit| culprit.commit.subject.clone());
    columns.data("untested", |culprit| culprit.untested.clone());
    columns.nested("problems", |culprit| &culprit.problems, data_columns());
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
    subject::add_kernel(&mut columns);
    columns.view("remarks", |problem| problem.remarks.clone());
    columns
}
