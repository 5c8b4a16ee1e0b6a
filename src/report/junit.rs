//! JUnit XML, with a test suite for each kind of problem.

use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::printable;
use super::{Case, CaseResult, Context};
use crate::outcome::{Conclusion, Outcome};

pub fn write(
    mut cases: Vec<Case>,
    conclusion: Option<&Conclusion>,
    context: &Context,
    out: &mut dyn Write,
) -> Result<()> {
    if let Some(conclusion) = conclusion {
        agree(&mut cases, conclusion);
    }
    let mut suites: IndexMap<String, TestSuite> = IndexMap::new();
    for case in cases {
        let mut status = match case.result {
            CaseResult::Passed => TestCaseStatus::success(),
            CaseResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            CaseResult::Skipped => TestCaseStatus::skipped(),
        };
        status.set_message(printable(&case.message));
        let mut test = TestCase::new(printable(&case.name), status);
        test.set_classname(format!("perfctl.{}", case.group))
            .set_system_out(printable(&case.message));
        suites
            .entry(case.group)
            .or_insert_with_key(|group| TestSuite::new(group))
            .add_test_case(test);
    }
    let mut report = Report::new("perfctl");
    for mut suite in suites.into_values() {
        if let Some(conclusion) = conclusion {
            suite.add_property(("outcome", conclusion.outcome.word()));
            suite.add_property(("summary", printable(&conclusion.verdict_line()).as_str()));
            for warning in &conclusion.warnings {
                suite.add_property(("warning", printable(warning).as_str()));
            }
        }
        for fact in context.facts() {
            suite.add_property((fact.key, printable(&fact.value).as_str()));
        }
        report.add_test_suite(suite);
    }
    Ok(report.serialize(out)?)
}

/// A CI system reads only the cases, so one fails exactly when the outcome is not a pass.
fn agree(cases: &mut Vec<Case>, conclusion: &Conclusion) {
    let passes = conclusion.outcome == Outcome::Pass;
    let mut any_failed = false;
    for case in cases.iter_mut().filter(|case| matches!(case.result, CaseResult::Failed)) {
        any_failed = true;
        if passes {
            case.result = CaseResult::Skipped;
        }
    }
    if cases.is_empty() || !passes && !any_failed {
        cases.push(Case {
            group: "report".to_owned(),
            name: "outcome".to_owned(),
            result: if passes { CaseResult::Passed } else { CaseResult::Failed },
            message: conclusion.verdict_line(),
        });
    }
}
