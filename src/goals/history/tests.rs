//! Trends over made-up nights.

use super::device::Devices;
use super::trend::{Trend, TrendRule, TroubleKind, Unmeasured};
use crate::clients::{Facts, Status};
use crate::engine::fake::{measured, numbered_problem};
use crate::outcome::Outcome;
use crate::stats::Rule;
use crate::store::{Measured, Results};

const CRASHED: f64 = 0.0;
const SKIPPED: f64 = -1.0;

/// `stretches` are so many nights at such a time. The last `new` nights are judged.
fn trend(stretches: &[(usize, f64)], new: usize) -> Trend {
    trend_with_calls(stretches, new, |_| 1000)
}

fn trend_with_calls(stretches: &[(usize, f64)], new: usize, calls: fn(usize) -> u64) -> Trend {
    let problem = numbered_problem(0);
    let mut trend = Trend::new(&Measured::unlaunched(&problem), 0);
    let mut unmeasured = Unmeasured::default();
    let times = Vec::from_iter(stretches.iter().flat_map(|(nights, ns)| vec![*ns; *nights]));
    for (night, &ns) in times.iter().enumerate() {
        if ns > 0.0 {
            let wobble = 1.0 + ((night + 1) * 7 % 5) as f64 * 0.001;
            let mut row = measured(&problem, ns * wobble);
            row.launches[0].calls = Some(calls(night));
            trend.add(night, &row);
        } else {
            let status = if ns == SKIPPED { Status::Skipped } else { Status::Failed };
            unmeasured.add(night, Measured { status, ..Measured::unlaunched(&problem) });
        }
    }
    trend.add_failures(&unmeasured);
    let Rule { min_change, false_alarms, .. } = Rule::default();
    trend.analyse(&TrendRule { min_change, false_alarms, first_new_run: times.len() - new });
    trend
}

#[test]
fn steady_nights_have_no_change() {
    let trend = trend(&[(12, 100.0)], 3);
    assert!(trend.changes.is_empty() && trend.trouble.is_none());
}

#[test]
fn a_step_is_found_at_its_night_and_regresses_only_while_it_is_new() {
    let nights = [(8, 100.0), (3, 120.0)];
    let found = trend(&nights, 3);
    let [step] = found.changes[..] else { panic!("{} changes", found.changes.len()) };
    assert_eq!((step.before, step.after, step.is_slower_step()), (7, 8, true));
    assert!((step.share - 0.2).abs() < 0.005);
    assert_eq!(found.outcome(), Outcome::Regressed);
    assert_eq!(trend(&nights, 2).outcome(), Outcome::Pass);
}

#[test]
fn one_slow_night_is_suspect_until_the_next_night_settles_it() {
    assert_eq!(trend(&[(8, 100.0), (1, 120.0)], 1).outcome(), Outcome::Undecided);
    assert_eq!(trend(&[(8, 100.0), (2, 120.0)], 1).outcome(), Outcome::Regressed);
    assert!(trend(&[(8, 100.0), (1, 120.0), (1, 100.0)], 2).trouble.is_none());
}

#[test]
fn a_small_step_in_the_last_night_of_one_check_is_new_at_the_next() {
    let outcomes = [1, 4, 7].map(|nights| trend(&[(8, 100.0), (nights, 107.0)], 3).outcome());
    assert_eq!(outcomes, [Outcome::Pass, Outcome::Regressed, Outcome::Pass]);
}

#[test]
fn a_speedup_and_a_slowdown_that_was_undone_are_no_trouble() {
    let faster = trend(&[(8, 100.0), (3, 80.0)], 3);
    assert!(faster.changes.len() == 1 && faster.trouble.is_none());
    let undone = trend(&[(8, 100.0), (3, 120.0), (3, 100.0)], 6);
    assert!(undone.changes.len() == 2 && undone.trouble.is_none());
}

#[test]
fn a_slow_drift_is_no_step() {
    let mut nights = vec![(5, 100.0)];
    nights.extend((1..=20).map(|night| (1, 100.0 + 0.4 * f64::from(night))));
    let trend = trend(&nights, 18);
    let trouble = trend.trouble.unwrap();
    assert!(trouble.kind == TroubleKind::Drifting && (trouble.share - 0.08).abs() < 0.01);
    assert!(trend.changes.iter().all(|change| change.is_drift));
}

#[test]
fn a_step_that_comes_with_another_length_of_measurement_is_only_suspect() {
    let calls = |night| if night < 8 { 10 } else { 1000 };
    let trend = trend_with_calls(&[(8, 100.0), (3, 120.0)], 3, calls);
    assert_eq!(trend.length_changes, [8]);
    assert_eq!(trend.outcome(), Outcome::Undecided);
}

#[test]
fn a_failing_problem_has_no_time_until_it_works_again() {
    let failing = trend(&[(6, 100.0), (3, CRASHED)], 3);
    assert_eq!(failing.failing_runs(), [6, 7, 8]);
    assert_eq!((failing.latest_ns(), failing.outcome()), (None, Outcome::Failed));
    let mended = trend(&[(6, 100.0), (3, CRASHED), (1, 100.0)], 5);
    assert_eq!((mended.latest_ns().unwrap().round(), mended.outcome()), (100.0, Outcome::Pass));
}

#[test]
fn a_skip_is_a_failure_only_after_the_problem_has_been_measured() {
    assert_eq!(trend(&[(2, SKIPPED), (6, 100.0), (1, SKIPPED)], 1).failed_runs, [8]);
}

#[test]
fn new_trouble_sorts_before_old_and_a_failure_before_a_slowdown() {
    let worst_first = [
        trend(&[(10, 100.0), (1, CRASHED)], 3),
        trend(&[(8, 100.0), (3, 150.0)], 3),
        trend(&[(8, 100.0), (3, 120.0)], 3),
        trend(&[(8, 100.0), (8, 300.0)], 3),
        trend(&[(11, 100.0)], 3),
    ];
    assert!(worst_first.is_sorted_by(|a, b| a.worst_first(b).is_lt()));
}

#[test]
fn a_run_that_names_no_device_joins_the_one_that_was_used_last() {
    let mut devices = Devices::default();
    let places = [None, Some("MI300X"), Some("MI100"), None, Some("MI300X")].map(|name| {
        let mut row = measured(&numbered_problem(0), 100.0);
        row.launches[0].facts =
            Facts { device_name: name.map(str::to_owned), ..Facts::default() }.into();
        devices.place_of(&Results { rows: vec![row], ..Results::default() })
    });
    assert_eq!(places, [0, 0, 1, 1, 0]);
    assert_eq!(devices.name(0), "MI300X");
}
