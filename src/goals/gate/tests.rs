//! The gate on simulated GPUs.

use super::Gate;
use super::strategy::GateStrategy;
use crate::clients::{Facts, Measurement, Part};
use crate::compare::Comparisons;
use crate::drive::Goal;
use crate::engine::Allowance;
use crate::engine::fake::{Ended, FakeRun, Made, timed};
use crate::outcome::Outcome;
use crate::problem::Problem;
use crate::stats::{Rule, Verdict};
use crate::store::Side;

/// A time with 1% of noise, which the new side multiplies by `factor`.
fn noisy(made: Made, factor: f64) -> f64 {
    let mut random = fastrand::Rng::with_seed((made.process * 10_000 + made.job) as u64);
    let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    1000.0 * (0.01 * normal).exp() * if made.side == Side::New { factor } else { 1.0 }
}

fn launch(
    gate: &Gate,
    fake: &FakeRun,
    launches: Option<usize>,
    measure: impl Fn(Made) -> Measurement + Sync,
) -> (Ended, Comparisons) {
    let ended = fake.launch(&mut GateStrategy::new(gate, &fake.run), launches, &measure);
    let judged = gate.judged(&fake.run, &ended.recorded).unwrap();
    (ended, judged)
}

fn usual_gate() -> Gate {
    Gate::new(Rule::for_gate(), false)
}

#[test]
fn a_tight_budget_goes_to_the_suspects() {
    for gpus in [1, 2] {
        let measure = |made: Made| timed(noisy(made, if made.job >= 96 { 2.0 } else { 1.0 }));
        let (ended, judged) = launch(&usual_gate(), &FakeRun::new(100, gpus), Some(500), measure);
        assert!(ended.made.len() <= 500);
        assert_eq!((judged.count(Verdict::Slower), judged.coverage()), (4, (100, 100)));
        assert_eq!(judged.patterns[0].condition, "n>=96");
        assert_eq!(judged.conclusion().outcome, Outcome::Regressed);
    }
}

#[test]
fn a_pattern_counts_the_problems_that_are_not_yet_decided() {
    let measure = |made: Made| {
        let factor = match made.job {
            ..16 => 1.0,
            18 => 1.1 + 1.5_f64.powi(made.process as i32),
            _ => 2.0,
        };
        timed(if made.side == Side::New { 100.0 * factor } else { 100.0 })
    };
    let gate = Gate::new(Rule { max_launches: 4, ..Rule::for_gate() }, false);
    let (_, judged) = launch(&gate, &FakeRun::new(20, 1), None, measure);
    let pattern = &judged.patterns[0];
    assert_eq!((pattern.condition.as_str(), pattern.slower, pattern.of), ("n>=16", 3, 4));
}

#[test]
fn the_halves_of_a_pair_are_in_neighbouring_processes() {
    let (ended, _) =
        launch(&usual_gate(), &FakeRun::new(20, 1), None, |made| timed(noisy(made, 1.0)));
    for job in 0..20 {
        let own: Vec<_> = ended.made.iter().filter(|made| made.job == job).collect();
        for pair in own.chunks(2) {
            assert!(pair[0].side != pair[1].side && pair[0].process + 1 == pair[1].process);
        }
    }
}

#[test]
fn a_gate_that_did_not_look_is_undecided_until_it_is_resumed() {
    let gate = usual_gate();
    let fake = FakeRun::new(10, 1);
    let (_, judged) = launch(&gate, &fake, Some(12), |_| timed(100.0));
    let conclusion = judged.conclusion();
    assert_eq!((conclusion.outcome, conclusion.complete), (Outcome::Undecided, false));
    assert!(conclusion.headline.contains("compared 6 of 10"), "{}", conclusion.headline);

    let (ended, judged) = launch(&gate, &fake, None, |_| timed(100.0));
    assert_eq!((ended.made.len(), judged.conclusion().outcome), (48, Outcome::Pass));
}

#[test]
fn the_end_of_a_time_budget_goes_only_to_what_would_leave_the_gate_undecided() {
    let mut fake = FakeRun::new(2, 1);
    fake.launch_seconds = 275.0;
    launch(&usual_gate(), &fake, Some(4), |made| match (made.job, made.side) {
        (1, Side::New) => timed(115.0),
        _ => timed(100.0),
    });
    // A pair then fits in the budget, but not in what is left of it without the reserve.
    fake.time_budget = Some(std::time::Duration::from_secs(600));
    let (ended, judged) = launch(&usual_gate(), &fake, None, |_| timed(100.0));
    let launches_of = |job| ended.made.iter().filter(|made| made.job == job).count();
    assert_eq!((launches_of(0), launches_of(1)), (0, 2));
    assert!(judged.rows.iter().all(|row| !row.looks_slower));
}

#[test]
fn a_small_slowdown_of_everything_fails() {
    let (_, judged) =
        launch(&usual_gate(), &FakeRun::new(40, 1), Some(240), |made| timed(noisy(made, 1.015)));
    assert_eq!(judged.whole.overall.unwrap().verdict, Verdict::Slower);
    assert_eq!(judged.conclusion().outcome, Outcome::Regressed);
}

#[test]
fn a_build_that_stalls_now_and_then_fails() {
    let measure = |made: Made| {
        let stalls =
            fastrand::Rng::with_seed((made.process * 1000 + made.job) as u64).u8(..10) == 0;
        timed(noisy(made, if stalls { 10.0 } else { 1.0 }))
    };
    let (_, judged) = launch(&usual_gate(), &FakeRun::new(20, 1), Some(600), measure);
    assert!(judged.whole.stalls.unwrap().proven);
    assert_eq!(judged.conclusion().outcome, Outcome::Regressed);
}

/// The new build runs another kernel for job 7, and a slower one. `hidden` slows all the others.
fn changed_only(hidden: f64) -> Comparisons {
    let mut gate = Gate { changed_only: true, ..usual_gate() };
    let fake = FakeRun::new(40, 1);
    gate.prepare(&fake.run.manifest, Allowance::default()).unwrap();
    let measure = |made: Made| {
        let (name, factor) = match made.side {
            Side::New if made.job == 7 => ("other", 1.2),
            Side::New => ("usual", hidden),
            Side::Base => ("usual", 1.0),
        };
        let facts = Facts { solution_name: Some(name.to_owned()), ..Facts::default() };
        Measurement::measured(vec![Part::new(None, [100.0 * factor], facts)])
    };
    launch(&gate, &fake, None, measure).1
}

#[test]
fn changed_only_times_what_the_change_reaches() {
    let judged = changed_only(1.0);
    let counts = [Verdict::Slower, Verdict::Same, Verdict::Unchanged].map(|v| judged.count(v));
    assert_eq!(counts, [1, 0, 39]);
}

#[test]
fn changed_only_times_everything_when_its_probes_move() {
    assert_eq!(changed_only(1.1).count(Verdict::Slower), 40);
}

/// How often `api-overhead` was launched beside four quiet kernels, and the outcome. `ns` gives its times.
fn gate_with_api_overhead(ns: impl Fn(Made) -> f64 + Sync) -> (usize, Outcome) {
    let mut fake = FakeRun::new(5, 1);
    let overhead = crate::problem::api_overhead::ApiOverhead::default();
    fake.run.manifest.plan.jobs[0].problem = Problem::new(overhead, Vec::new()).unwrap();
    let gate = Gate { loosens_api_overhead: true, ..usual_gate() };
    let measure = |made: Made| timed(if made.job == 0 { ns(made) } else { 1000.0 });
    let (ended, judged) = launch(&gate, &fake, None, measure);
    (ended.made.iter().filter(|made| made.job == 0).count(), judged.conclusion().outcome)
}

fn host_noise(made: Made, seed: usize) -> f64 {
    fastrand::Rng::with_seed((seed * 10_000 + made.process) as u64).f64()
}

#[test]
fn a_noisy_host_costs_few_launches_and_leaves_no_gate_undecided() {
    for seed in 0..20 {
        let (launches, outcome) =
            gate_with_api_overhead(|made| 1000.0 * (1.0 + host_noise(made, seed)));
        assert!(launches <= 20, "{launches}");
        assert_eq!(outcome, Outcome::Pass, "{seed}");
    }
}

#[test]
fn an_api_call_that_takes_twice_as_long_still_fails_the_gate() {
    let usual = |made: Made| if made.side == Side::New { 2000.0 } else { 1000.0 };
    let (_, outcome) =
        gate_with_api_overhead(|made| usual(made) * (1.0 + 0.2 * host_noise(made, 0)));
    assert_eq!(outcome, Outcome::Regressed);
}

mod conformance {
    use super::*;
    use crate::stats::conformance::{recorded_time, recording};

    /// The rates in `stats::conformance` come from a quicker model of this.
    #[test]
    #[ignore = "needs PERFCTL_CORPUS"]
    fn the_real_scheduler_catches_as_much_as_its_model() {
        const GATES: usize = 5;
        let recording = recording();
        let mut random = fastrand::Rng::with_seed(1);
        let mut caught = 0;
        for _ in 0..GATES {
            let slowed = random.choose_multiple(0..1008, 60);
            let start = random.usize(..1000);
            let measure = |made: Made| {
                let is_slowed = made.side == Side::New && slowed.contains(&made.job);
                let time = recorded_time(&recording, made.job, start + made.process);
                timed(if is_slowed { 1.05 * time } else { time })
            };
            let (_, judged) =
                launch(&usual_gate(), &FakeRun::new(1008, 1), Some(6 * 1008), measure);
            caught += judged.count(Verdict::Slower);
        }
        let share = caught as f64 / (60 * GATES) as f64;
        println!("caught {share:.3} of the 5% slowdowns");
        assert!(share >= 0.75);
    }
}
