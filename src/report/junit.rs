//! JUnit XML, with a test suite for each kind of problem.

use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::list::{Case, CaseResult};
use super::model::Report;
use super::terminal::printable;
use crate::outcome::Outcome;

/// A CI system reads only the cases, so one fails exactly when the outcome is not a pass.
pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let conclusion = report.conclusion.as_ref();
    let passes = conclusion.is_some_and(|conclusion| conclusion.outcome == Outcome::Pass);
    let mut suites = IndexMap::new();
    let mut any_failed = false;
    for mut case in report.lists.iter().flat_map(|list| list.cases()) {
        if passes && case.result == CaseResult::Failed {
            case.result = CaseResult::Skipped;
        }
        any_failed |= case.result == CaseResult::Failed;
        add(&mut suites, case);
    }
    if let Some(conclusion) = conclusion
        && (suites.is_empty() || !passes && !any_failed)
    {
        let case = Case {
            group: "report".to_owned(),
            name: "outcome".to_owned(),
            result: if passes { CaseResult::Passed } else { CaseResult::Failed },
            message: conclusion.verdict_line(),
        };
        add(&mut suites, case);
    }
    let mut xml = quick_junit::Report::new("perfctl");
    for mut suite in suites.into_values() {
        if let Some(conclusion) = conclusion {
            suite.add_property(("outcome", conclusion.outcome.word()));
            suite.add_property(("summary", printable(&conclusion.verdict_line()).as_str()));
            for warning in &conclusion.warnings {
                suite.add_property(("warning", printable(warning).as_str()));
            }
        }
        for fact in report.context.facts() {
            suite.add_property((fact.key, printable(&fact.value).as_str()));
        }
        xml.add_test_suite(suite);
    }
    Ok(xml.serialize(out)?)
}

fn add(suites: &mut IndexMap<String, TestSuite>, case: Case) {
    let mut status = match case.result {
        CaseResult::Passed => TestCaseStatus::success(),
        CaseResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CaseResult::Skipped => TestCaseStatus::skipped(),
    };
    status.set_message(printable(&case.message));
    let mut test = TestCase::new(printable(&case.name), status);
    test.set_classname(format!("perfctl.{}", case.group)).set_system_out(printable(&case.message));
    suites.entry(case.group).or_insert_with_key(|group| TestSuite::new(group)).add_test_case(test);
}
