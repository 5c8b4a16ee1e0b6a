//! JUnit XML, with a test suite for each kind of problem.

use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::printable;
use super::{Case, CaseResult};

pub fn write(cases: &[Case], out: &mut dyn Write) -> Result<()> {
    let mut suites: IndexMap<&str, TestSuite> = IndexMap::new();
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
            .entry(&case.group)
            .or_insert_with(|| TestSuite::new(&case.group))
            .add_test_case(test);
    }
    let mut report = Report::new("perfctl");
    report.add_test_suites(suites.into_values());
    Ok(out.write_all(report.to_string()?.as_bytes())?)
}
