//! What rows and rules make of a comparison.

use chrono::NaiveDate;
use serde_json::json;

use super::{Comparisons, Method, Policy, ResultFilter};
use crate::clients::{Measurement, Status};
use crate::engine::fake::timed;
use crate::outcome::Outcome;
use crate::problem::{Problem, Spec};
use crate::stats::{Judgement, Rule, Verdict};
use crate::store::{Measured, Origin};

fn row(n: usize, measurement: &Measurement) -> Option<Measured> {
    let fields = json!({"m": 64, "n": n, "k": 64});
    let spec = Spec::with_fields("matmul", fields.as_object().unwrap()).unwrap();
    Measured::of_launches(&Problem::new(spec, Vec::new()).unwrap(), [measurement]).pop()
}

/// Problem 1 is the same, and problem 2 has this verdict and interval.
fn with_second(verdict: Verdict, low: f64, high: f64) -> Comparisons {
    let mut all =
        Comparisons::new(Method::Stored, Rule::default(), Origin::default(), Origin::default());
    for (n, verdict, low, high) in [(1, Verdict::Same, -0.01, 0.01), (2, verdict, low, high)] {
        let change = f64::midpoint(low, high);
        let judgement =
            Judgement { verdict, change, bounds: Some((low, high)), launches: 3, needed: None };
        all.add(row(n, &timed(1000.0)), row(n, &timed(1000.0)), |_, _| Some(judgement));
    }
    all
}

fn outcome_under(mut all: Comparisons, rule: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("[[rule]]\nreason = 'known'\n{rule}")).unwrap();
    all.judge(&Policy::read(file.path()).unwrap(), NaiveDate::from_ymd_opt(2030, 6, 1).unwrap());
    all.conclusion().outcome
}

#[test]
fn an_inconclusive_problem_passes_only_if_it_is_no_suspect() {
    for (low, high, outcome) in [
        (-0.02, 0.08, Outcome::Pass),
        (0.04, 0.08, Outcome::Undecided),
        (-0.05, 0.3, Outcome::Undecided),
    ] {
        let conclusion = with_second(Verdict::Inconclusive, low, high).conclusion();
        assert_eq!(conclusion.outcome, outcome, "{low} to {high}");
    }
}

#[test]
fn a_comparison_that_decided_nothing_is_undecided() {
    let mut all = with_second(Verdict::Inconclusive, -0.05, 0.05);
    all.rows.remove(0);
    assert_eq!(all.conclusion().outcome, Outcome::Undecided);
}

#[test]
fn a_rule_accepts_a_slowdown_unless_it_is_shown_to_be_past_the_limit() {
    let slower = || with_second(Verdict::Slower, 0.07, 0.11);
    assert_eq!(outcome_under(slower(), "match = 'n=2'\nallow = '8%'"), Outcome::Pass);
    assert_eq!(outcome_under(slower(), "match = 'n=2'\nallow = '6%'"), Outcome::Regressed);
    assert_eq!(outcome_under(slower(), "match = 'n=1'\nallow = '8%'"), Outcome::Regressed);
}

#[test]
fn a_floor_is_a_time_and_a_rule_ends_after_its_day() {
    let slower = || with_second(Verdict::Slower, 0.07, 0.11);
    let rule = "match = 'matmul'\nfloor = '0.1us'";
    assert_eq!(outcome_under(slower(), &format!("{rule}\nuntil = 2030-06-01")), Outcome::Pass);
    assert_eq!(outcome_under(slower(), &format!("{rule}\nuntil = 2030-05-31")), Outcome::Regressed);
    assert_eq!(outcome_under(slower(), "match = 'matmul'\nfloor = '50ns'"), Outcome::Regressed);
}

#[test]
fn only_a_rule_for_the_one_problem_accepts_a_wrong_answer() {
    let wrong = || {
        let mut all = with_second(Verdict::Same, 0.0, 0.0);
        all.add(row(3, &timed(1.0)), row(3, &Measurement::because(Status::Wrong, "")), |_, _| None);
        all
    };
    assert_eq!(outcome_under(wrong(), "match = 'n>=3'\nexpect = 'fail'"), Outcome::Failed);
    assert_eq!(outcome_under(wrong(), "match = 'n=3'\nexpect = 'fail'"), Outcome::Pass);
}

#[test]
fn a_baseline_that_failed_is_undecided_and_one_with_no_kernel_is_not() {
    for (status, outcome) in
        [(Status::Failed, Outcome::Undecided), (Status::NoSolution, Outcome::Pass)]
    {
        let mut all = with_second(Verdict::Same, 0.0, 0.0);
        all.add(row(3, &Measurement::because(status, "")), row(3, &timed(1.0)), |_, _| None);
        assert_eq!(all.conclusion().outcome, outcome);
    }
}

#[test]
fn a_filter_tests_results_and_problems_together() {
    let kept = |filter: &str| {
        let rows = with_second(Verdict::Slower, 0.07, 0.11).rows;
        let filter = ResultFilter::parse(&[filter.to_owned()]).unwrap();
        filter.apply_to_comparisons(rows).map_or(0, |rows| rows.len())
    };
    assert_eq!(kept("verdict=slower,same"), 2);
    assert_eq!(kept("change>5% and m=64"), 1);
    assert_eq!(kept("verdict!=slower and n=2"), 0);
}
