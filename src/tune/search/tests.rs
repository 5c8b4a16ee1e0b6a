//! The search on a simulated client.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::TuneSearch;
use super::result::SearchResult;
use crate::clients::{Measurement, Status};
use crate::drive::Goal;
use crate::engine::fake::{FakeRun, timed};
use crate::stats::{Rule, Verdict};
use crate::store::Purpose;

struct Searched {
    result: SearchResult,
    /// The x and y of each trial.
    tried: Vec<[u64; 2]>,
    /// The x of each launch after the trials.
    finalists: Vec<u64>,
}

impl Searched {
    /// The x of each candidate that worked, best first.
    fn ranking(&self) -> Vec<u64> {
        self.result.candidates.iter().map(|ranked| self.tried[ranked.trial][0]).collect()
    }
}

fn axis(name: &str, count: u64) -> Value {
    json!({"choices": Vec::from_iter((1..=count).map(|value| json!([[name, value]])))})
}

/// Searches x and y from 1 up to `counts`.
fn search(
    counts: [u64; 2],
    budget: usize,
    client: impl Fn(&Purpose, [u64; 2]) -> Measurement + Sync,
) -> Searched {
    let sweep = json!({
        "base": {"kind": "command", "fields": {"command": ["client", "{x}", "{y}"]}},
        "axes": [axis("x", counts[0]), axis("y", counts[1])],
        "args": [], "conditions": [], "calls": null, "by_time": false, "origin": "",
    });
    let spaces = vec![vec![serde_json::from_value(sweep).unwrap()]];
    let goal = TuneSearch { spaces, budget, rule: Rule::default(), winners: Vec::new() };
    let fake = FakeRun::new(1, 1);
    let tried = Mutex::new(Vec::new());
    let finalists = Mutex::new(Vec::new());
    let ended = fake.launch_steps(&mut *goal.strategy(&fake.run).unwrap(), None, &|_, launch| {
        let point = ["x", "y"].map(|name| launch.problem.spec.get(name).unwrap().as_u64().unwrap());
        match launch.step.purpose {
            Purpose::Try(_) => tried.lock().unwrap().push(point),
            _ => finalists.lock().unwrap().push(point[0]),
        }
        client(&launch.step.purpose, point)
    });
    Searched {
        result: ended.recorded.decision(0).unwrap().unwrap(),
        tried: tried.into_inner().unwrap(),
        finalists: finalists.into_inner().unwrap(),
    }
}

/// Five candidates, each as slow as its x. The launches that `fails` picks give a wrong answer.
fn search_five(fails: fn(&Purpose, u64) -> bool) -> Searched {
    search([5, 1], 100, |purpose, [x, _]| {
        if fails(purpose, x) {
            Measurement::because(Status::Wrong, "wrong")
        } else {
            timed(100.0 * x as f64)
        }
    })
}

#[test]
fn a_small_space_is_tried_whole_and_only_its_best_three_are_timed_again() {
    let searched = search_five(|_, _| false);
    assert_eq!(searched.ranking(), [1, 2, 3, 4, 5]);
    assert_eq!(HashSet::from_iter(searched.finalists), HashSet::from([1, 2, 3]));
    assert!(searched.result.is_exhaustive && searched.result.is_confirmed);
    let lead = searched.result.lead.unwrap();
    assert!(lead.verdict == Verdict::Faster && (lead.change + 0.5).abs() < 1e-9);
}

#[test]
fn a_lucky_trial_does_not_win() {
    let searched = search([5, 1], 100, |purpose, [x, _]| {
        let is_lucky = x == 3 && matches!(purpose, Purpose::Try(_));
        timed(if is_lucky { 10.0 } else { 100.0 * x as f64 })
    });
    assert_eq!(searched.ranking(), [1, 2, 3, 4, 5]);
}

#[test]
fn a_finalist_that_fails_gives_its_place_to_the_next_candidate() {
    let searched = search_five(|purpose, x| x == 1 && *purpose == Purpose::Final);
    assert_eq!(searched.ranking(), [2, 3, 4, 5]);
    assert!(searched.finalists.contains(&4) && !searched.finalists.contains(&5));
}

#[test]
fn either_of_the_last_two_may_fail_in_their_comparison() {
    let leader_fails = search_five(|purpose, x| x == 1 && *purpose == Purpose::Confirm);
    assert_eq!(leader_fails.ranking(), [2, 3, 4, 5]);
    let second_fails = search_five(|purpose, x| x == 2 && *purpose == Purpose::Confirm);
    assert_eq!(second_fails.ranking(), [1, 3, 4, 5]);
    assert!((second_fails.result.lead.unwrap().change + 2.0 / 3.0).abs() < 1e-9);
}

#[test]
fn the_last_finalist_that_works_wins_without_a_lead() {
    let searched = search_five(|purpose, x| x < 5 && !matches!(purpose, Purpose::Try(_)));
    assert_eq!(searched.ranking(), [5]);
    assert!(searched.result.lead.is_none());
}

#[test]
fn nothing_wins_if_every_finalist_fails() {
    assert!(search_five(|purpose, _| !matches!(purpose, Purpose::Try(_))).ranking().is_empty());
}

#[test]
fn a_large_space_yields_its_best_within_the_budget_and_says_which_field_matters() {
    let searched = search([40, 10], 24, |_, [x, _]| match x {
        36.. => Measurement::failed("too large"),
        _ => timed(100.0 + 4.0 * x.abs_diff(27).pow(2) as f64),
    });
    assert_eq!(searched.ranking()[0], 27);
    assert_eq!(searched.tried.iter().collect::<HashSet<_>>().len(), 24);
    assert_eq!(searched.result.importance[0].0, "x");
    assert!(!searched.result.is_exhaustive);
}
