//! What rows and rules make of a comparison.

use chrono::NaiveDate;
use serde_json::json;

use super::{Comparisons, Method, Policy, ResultFilter};
use crate::clients::{Measurement, Status};
use crate::digest::Digest;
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
        assert_eq!(all.rows[2].verdict == Verdict::New, status == Status::NoSolution);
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

#[test]
fn a_rule_with_a_baseline_holds_against_that_build_or_commit_alone() {
    let id = Digest::of("a build");
    let against = |build: &str, commit: &str| {
        let mut all = with_second(Verdict::Slower, 0.07, 0.11);
        all.baseline_id = Some(Digest::of(build));
        all.base.commit = Some(commit.repeat(40));
        all
    };
    let rule = |baseline: &str| format!("match = 'n=2'\nallow = '8%'\nbaseline = '{baseline}'");
    assert_eq!(outcome_under(against("a build", "1"), &rule(&id.short())), Outcome::Pass);
    assert_eq!(outcome_under(against("the next", "1"), &rule(&id.short())), Outcome::Regressed);
    assert_eq!(outcome_under(against("a build", "a"), &rule(" AAAAAAA")), Outcome::Pass);
    assert_eq!(outcome_under(against("a build", "b"), &rule("aaaaaaa")), Outcome::Regressed);
}

#[test]
fn an_inconclusive_row_whose_interval_is_all_slower_says_that_this_is_no_proof() {
    let remark = |low| with_second(Verdict::Inconclusive, low, 0.077).rows[1].reason.clone();
    assert_eq!(remark(0.06).as_deref(), Some("likely slower, but not proven"));
    assert_eq!(remark(-0.01), None);
}

/// A problem for each `n` below `count`. Each pattern must also work as a filter.
fn patterns(
    count: usize,
    solution: impl Fn(usize) -> String,
    is_slower: impl Fn(usize) -> bool,
) -> Vec<String> {
    let mut all =
        Comparisons::new(Method::Stored, Rule::default(), Origin::default(), Origin::default());
    for n in 0..count {
        let verdict = if is_slower(n) { Verdict::Slower } else { Verdict::Same };
        let judgement = Judgement { verdict, change: 0.0, bounds: None, launches: 3, needed: None };
        let side = || {
            row(n + 1, &timed(1.0))
                .map(|row| Measured { solution: Some(solution(n).into()), ..row })
        };
        all.add(side(), side(), |_, _| Some(judgement));
    }
    all.judge(&Policy::default(), NaiveDate::MIN);
    for pattern in &all.patterns {
        let filter = ResultFilter::parse(std::slice::from_ref(&pattern.condition)).unwrap();
        assert_eq!(all.rows.iter().filter(|row| filter.keeps(&row.subject)).count(), pattern.of);
    }
    all.patterns.into_iter().map(|pattern| pattern.condition).collect()
}

fn varied_solution(n: usize) -> String {
    format!("Cijk_MT{}x64x32_GSU{}_PGR{}_WG32_{}_1", 32 << (n % 3), 1 << (n % 5), n % 2, n % 7)
}

#[test]
fn a_pattern_is_sought_among_the_settings_of_the_kernels() {
    assert_eq!(patterns(9, varied_solution, |n| n % 3 == 2), ["kernel=MT128x64x32"]);
    assert_eq!(patterns(30, varied_solution, |n| n % 5 >= 2), ["kernel.GSU>=4"]);
    assert_eq!(patterns(30, varied_solution, |n| n % 7 == 3), ["kernel=WG32_3_1"]);
    assert_eq!(patterns(60, varied_solution, |n| n % 2 == 1 && n >= 40), ["n>=42 and kernel=PGR1"]);
}

#[test]
fn two_problems_are_no_pattern_and_verdicts_drawn_by_lot_seldom_make_one() {
    assert!(patterns(100, varied_solution, |n| n >= 98).is_empty());
    let mut random = fastrand::Rng::with_seed(7);
    let mut found = 0;
    for _ in 0..100 {
        let slower = random.choose_multiple(0..20, 5);
        found += usize::from(!patterns(20, varied_solution, |n| slower.contains(&n)).is_empty());
    }
    println!("{found} of 100 have a pattern");
    assert!(found <= 10, "{found}");
}
