//! The search for culprits, on made-up commits.

use std::collections::HashSet;

use super::builder::Commit;
use super::search::Bisection;
use crate::clients::Status;
use crate::compare::{Comparisons, Method};
use crate::engine::BudgetSpent;
use crate::engine::fake::{measured, numbered_problem};
use crate::outcome::Outcome;
use crate::problem::Problem;
use crate::stats::{Judgement, Rule, Verdict};
use crate::store::{Measured, Origin};

const COMMITS: usize = 64;
const CRASH: f64 = 0.0;

/// The times of two problems at a commit. `None` if it does not build.
type TimesAt = fn(usize) -> Option<[f64; 2]>;

fn compared(base: [f64; 2], new: [f64; 2], wanted: &HashSet<Problem>) -> Comparisons {
    let mut judged = Comparisons::new(
        Method::Interleaved,
        Rule::for_gate(),
        Origin::default(),
        Origin::default(),
    );
    for n in 0..2 {
        let problem = numbered_problem(n);
        if !wanted.contains(&problem) {
            continue;
        }
        let [base_row, new_row] = [base[n], new[n]].map(|ns| match ns {
            CRASH => Measured { status: Status::Failed, ..Measured::unlaunched(&problem) },
            _ => measured(&problem, ns),
        });
        let change = new[n] / base[n] - 1.0;
        let verdict = if change > 0.05 { Verdict::Slower } else { Verdict::Same };
        let judgement = Judgement {
            verdict,
            change,
            bounds: Some((change, change)),
            launches: 3,
            needed: None,
        };
        judged.add(Some(base_row), Some(new_row), |_, _| Some(judgement));
    }
    judged
}

/// Returns the commits that were judged too. The budget allows `most_steps`.
fn bisect_within(most_steps: usize, times_at: TimesAt) -> (Bisection, Vec<usize>) {
    let commit = |number: usize| Commit { hash: number.to_string(), subject: String::new() };
    let commits = Vec::from_iter((0..COMMITS).map(commit));
    let both = HashSet::from([0, 1].map(numbered_problem));
    let ends = compared(times_at(0).unwrap(), times_at(COMMITS - 1).unwrap(), &both);
    let mut steps = Vec::new();
    let bisection = Bisection::search(&commits, &ends, &mut |base, new, problems| {
        anyhow::ensure!(steps.len() < most_steps, BudgetSpent);
        steps.push(new.hash.parse()?);
        let base = times_at(base.hash.parse()?).unwrap();
        Ok(times_at(new.hash.parse()?).map(|new| compared(base, new, problems)))
    });
    (bisection.unwrap(), steps)
}

fn bisect(times_at: TimesAt) -> (Bisection, Vec<usize>) {
    bisect_within(usize::MAX, times_at)
}

fn culprits(bisection: &Bisection) -> Vec<&str> {
    bisection.culprits.iter().map(|culprit| culprit.commit.hash.as_str()).collect()
}

fn slower_from(culprit: usize, commit: usize) -> f64 {
    if commit >= culprit { 120.0 } else { 100.0 }
}

#[test]
fn one_step_in_64_commits_takes_six_gates_and_one_to_confirm_it() {
    let (found, steps) = bisect(|commit| Some([slower_from(41, commit), 100.0]));
    assert_eq!(culprits(&found), ["41"]);
    assert_eq!(steps, [31, 47, 39, 43, 41, 40, 41]);
    assert!((found.culprits[0].problems[0].change - 0.2).abs() < 1e-9);
    assert!(found.complete && found.unexplained.is_empty());
}

#[test]
fn problems_that_slow_down_at_the_first_and_the_last_commit_part_ways() {
    let (found, _) = bisect(|commit| Some([slower_from(63, commit), slower_from(1, commit)]));
    assert_eq!(culprits(&found), ["1", "63"]);
    assert_eq!(found.culprits[0].problems[0].problem, numbered_problem(1));
}

#[test]
fn nothing_is_built_if_nothing_is_slower() {
    let (found, steps) = bisect(|_| Some([100.0; 2]));
    assert!(found.complete && found.culprits.is_empty() && steps.is_empty());
}

#[test]
fn commits_that_do_not_build_are_tried_once_and_named_with_the_culprit() {
    let (found, steps) =
        bisect(|commit| (!matches!(commit, 30 | 31)).then_some([slower_from(31, commit); 2]));
    assert_eq!(culprits(&found), ["32"]);
    let untested = Vec::from_iter(found.culprits[0].untested.iter().map(|own| own.hash.as_str()));
    assert_eq!(untested, ["30", "31"]);
    assert_eq!(steps.iter().filter(|commit| matches!(commit, 30 | 31)).count(), 2);
}

#[test]
fn a_commit_where_a_suspect_crashes_is_skipped() {
    let (found, _) =
        bisect(|commit| Some([if commit == 31 { CRASH } else { slower_from(41, commit) }, 100.0]));
    assert_eq!(culprits(&found), ["41"]);
    assert_eq!(found.skipped, ["31"]);
}

#[test]
fn a_gradual_slowdown_blames_no_commit() {
    let (found, _) = bisect(|commit| Some([100.0 + commit as f64, 100.0]));
    assert_eq!((found.culprits.len(), found.unexplained.len()), (0, 1));
    let conclusion = found.judged();
    assert!(
        conclusion.outcome == Outcome::Undecided
            && conclusion.warnings.iter().any(|it| it.contains("gradual"))
    );
}

#[test]
fn a_failure_and_a_slowdown_each_get_their_commit() {
    let (found, _) =
        bisect(|commit| Some([slower_from(9, commit), if commit > 50 { CRASH } else { 100.0 }]));
    assert_eq!(culprits(&found), ["9", "51"]);
    assert_eq!(found.culprits[1].problems[0].problem, numbered_problem(1));
    let conclusion = found.judged();
    assert_eq!(conclusion.outcome, Outcome::Failed);
    assert!(
        conclusion
            .headline
            .starts_with("the first failing commit is 51 (); the first slower commit is 9")
    );
}

#[test]
fn one_commit_that_does_both_is_named_once_and_an_old_failure_is_not_followed() {
    let (found, _) =
        bisect(|commit| Some([slower_from(9, commit), if commit >= 9 { CRASH } else { 100.0 }]));
    assert_eq!((culprits(&found), found.culprits[0].problems.len()), (vec!["9"], 2));
    let (found, _) = bisect(|commit| Some([slower_from(9, commit), CRASH]));
    assert_eq!((found.culprits[0].problems.len(), found.failing.len()), (1, 1));
}

#[test]
fn a_spent_budget_keeps_what_was_found_and_leaves_the_rest_unexplained() {
    let (found, _) =
        bisect_within(8, |commit| Some([slower_from(11, commit), slower_from(41, commit)]));
    assert_eq!((culprits(&found), found.complete), (vec!["11"], false));
    let [left] = &found.unexplained[..] else { panic!("one problem is left") };
    assert_eq!(left.problem, numbered_problem(1));
}
