//! Replays a recording of a real GPU through the decision rules. Both sides draw from the one
//! recording, in time order, and a slowdown is made by scaling the new side's times.

use indexmap::IndexMap;

pub use super::replayed_gate::recorded_time;
use super::replayed_gate::{MOST_IN_PROCESS, ReplayedGate};
use super::{Rule, RunNoise, SUSPECTS_IN_PROCESS, Verdict, has_enough_turns, launch_time};

const SLOWED: usize = 6;

/// Each problem's launches, in order.
pub fn recording() -> Vec<Vec<f64>> {
    #[derive(serde::Deserialize)]
    struct Line {
        problem: String,
        ns: Vec<f64>,
    }
    let corpus = std::env::var("PERFCTL_CORPUS").expect("this test needs PERFCTL_CORPUS");
    let mut problems: IndexMap<String, Vec<f64>> = IndexMap::new();
    for line in std::fs::read_to_string(format!("{corpus}/noise/h100.jsonl")).unwrap().lines() {
        let line: Line = serde_json::from_str(line).unwrap();
        problems.entry(line.problem).or_default().push(launch_time(&line.ns));
    }
    problems.into_values().collect()
}

/// Shares of the comparisons that failed the gate and of the slowdowns caught, and the mean launches a side.
#[derive(Debug, Default)]
struct Rates {
    gates: f64,
    caught: f64,
    launches: f64,
}

/// `judge` takes a problem's launches, the first one to use, a seed, and the new side's factor.
fn replay(
    starts: usize,
    slowdown: f64,
    judge: impl Fn(&[f64], usize, u64, f64) -> (Verdict, usize),
) -> Rates {
    const ORDERS: usize = 10;
    let problems = recording();
    let mut random = fastrand::Rng::with_seed(1);
    let mut rates = Rates::default();
    let trials = (starts * ORDERS) as f64;
    for start in (0..starts).flat_map(|start| [start; ORDERS]) {
        let slowed = random.choose_multiple(0..problems.len(), SLOWED);
        let mut failed = false;
        for (problem, times) in problems.iter().enumerate() {
            let is_slowed = slowed.contains(&problem);
            let (verdict, launches) =
                judge(times, start, random.u64(..), if is_slowed { 1.0 + slowdown } else { 1.0 });
            failed |= verdict == Verdict::Slower;
            rates.caught +=
                f64::from(is_slowed && verdict == Verdict::Slower) / trials / SLOWED as f64;
            rates.launches += launches as f64 / trials / problems.len() as f64;
        }
        rates.gates += f64::from(failed) / trials;
    }
    println!("slowdown {slowdown}: {rates:.4?}");
    rates
}

/// A second recording, made after the gate's rule was settled.
fn pytorch_recording() -> Vec<Vec<f64>> {
    let lines = include_str!("../../tests/fixtures/pytorch-noise.txt").lines().skip(1);
    lines.map(|line| line.split(' ').skip(1).map(|ns| ns.parse().unwrap()).collect()).collect()
}

struct Trial {
    gates: u64,
    problems: usize,
    slowed: usize,
    /// For each problem, on average.
    most_pairs: usize,
    suspects_in_process: usize,
}

impl Trial {
    const UNLIMITED: Self = Self {
        gates: 150,
        problems: 63,
        slowed: SLOWED,
        most_pairs: 80,
        suspects_in_process: MOST_IN_PROCESS,
    };
    const BUDGETED: Self = Self {
        gates: 100,
        problems: 1008,
        slowed: 60,
        most_pairs: 3,
        suspects_in_process: SUSPECTS_IN_PROCESS,
    };

    /// A gate that is left undecided counts as one that did not pass.
    fn rates(&self, recording: &[Vec<f64>], slowdown: f64) -> Rates {
        let mut rates = Rates::default();
        let gates = self.gates as f64;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..self.gates {
            let slowed = random.choose_multiple(0..self.problems, self.slowed);
            let mut factors = vec![1.0; self.problems];
            for job in &slowed {
                factors[*job] += slowdown;
            }
            let most_pairs = self.most_pairs * self.problems;
            let gate = ReplayedGate {
                recording,
                factors,
                most_pairs,
                suspects_in_process: self.suspects_in_process,
                seed: random.u64(..),
            }
            .run();
            let caught =
                slowed.iter().filter(|job| gate.verdicts[**job] == Verdict::Slower).count();
            rates.gates += f64::from(gate.is_regressed || gate.is_undecided) / gates;
            rates.caught += caught as f64 / self.slowed as f64 / gates;
            rates.launches += gate.pairs as f64 / self.problems as f64 / gates;
        }
        println!("{} of {} slower by {slowdown}: {rates:.4?}", self.slowed, self.problems);
        rates
    }
}

/// With nothing changed, with a few problems 5% slower, and with all of them 1.5% slower.
fn unlimited_rates(recording: &[Vec<f64>]) -> [Rates; 3] {
    [
        Trial { gates: 600, ..Trial::UNLIMITED }.rates(recording, 0.0),
        Trial::UNLIMITED.rates(recording, 0.05),
        Trial { slowed: 63, gates: 100, ..Trial::UNLIMITED }.rates(recording, 0.015),
    ]
}

/// With nothing changed, and with slowdowns of 5%, 10% and 50%.
fn budgeted_rates(recording: &[Vec<f64>]) -> [Rates; 4] {
    [0.0, 0.05, 0.1, 0.5].map(|by| Trial::BUDGETED.rates(recording, by))
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn a_gate_is_quiet_and_sensitive() {
    let [none, five, even] = unlimited_rates(&recording());
    assert!(none.gates <= 0.01 && five.caught >= 0.95 && even.gates >= 0.9);
    assert!(none.launches <= 10.0 && five.launches <= 10.0);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn three_pairs_a_problem_find_most_slowdowns() {
    let [none, five, ten, half] = budgeted_rates(&recording());
    assert!(none.gates <= 0.02 && half.caught > 0.9999);
    assert!(five.caught >= 0.8 && ten.caught >= 0.97);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn a_time_budget_fills_its_processes_and_still_finds_most() {
    let trial = Trial { suspects_in_process: MOST_IN_PROCESS, ..Trial::BUDGETED };
    let [five, ten] = [0.05, 0.1].map(|by| trial.rates(&recording(), by));
    assert!(five.caught >= 0.7 && ten.caught >= 0.95);
}

#[test]
#[ignore = "takes a minute"]
fn the_gate_holds_on_a_recording_that_it_was_not_designed_on() {
    let [none, five, even] = unlimited_rates(&pytorch_recording());
    let [budgeted_none, .., half] = budgeted_rates(&pytorch_recording());
    assert!(none.gates <= 0.02 && budgeted_none.gates <= 0.02);
    assert!(five.gates >= 0.99 && even.gates >= 0.5 && half.caught >= 0.99);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn stored_runs_allow_for_drift_with_or_without_a_history() {
    let rule = Rule::default().shared_by(63);
    for with_history in [false, true] {
        let judge = |times: &[f64], start: usize, _, factor: f64| {
            let between: Vec<f64> = times[start..start + 95].chunks(5).map(launch_time).collect();
            let new: Vec<f64> = times[start + 99..][..5].iter().map(|time| time * factor).collect();
            (
                rule.judge_runs(
                    &times[start..][..5],
                    &new,
                    if with_history { RunNoise::learn(&between) } else { None },
                )
                .verdict,
                5,
            )
        };
        let [none, _, _, half] = [0.0, 0.05, 0.1, 0.5].map(|slowdown| replay(96, slowdown, judge));
        assert!(none.gates <= 0.05 && half.caught >= 0.9);
    }
}

/// For each problem, the times of each pair of processes, as the built-in client would have taken them.
fn recorded_turns() -> Vec<Vec<[f64; 2]>> {
    #[derive(serde::Deserialize)]
    struct Visit {
        pair: usize,
        problem: String,
        sides: String,
        calls: u32,
        ns: Vec<f64>,
    }
    let corpus = std::env::var("PERFCTL_CORPUS").expect("this test needs PERFCTL_CORPUS");
    let mut problems: IndexMap<String, IndexMap<usize, [Vec<f64>; 2]>> = IndexMap::new();
    for line in std::fs::read_to_string(format!("{corpus}/noise/h100-turns.jsonl")).unwrap().lines()
    {
        let visit: Visit = serde_json::from_str(line).unwrap();
        let turns = problems.entry(visit.problem).or_default().entry(visit.pair).or_default();
        // A visit's first turn on each side is thrown away, and the recording has too few to keep to blocks.
        for (side, ns) in visit.sides.chars().zip(visit.ns).skip(2) {
            let is_in_step = turns[0].len() == turns[1].len() && !turns[0].is_empty();
            if !(is_in_step && has_enough_turns(&turns[0], &turns[1], visit.calls)) {
                turns[usize::from(side == 'B')].push(ns);
            }
        }
    }
    let times = |turns: [Vec<f64>; 2]| turns.map(|side| launch_time(&side));
    problems.into_values().map(|pairs| pairs.into_values().map(times).collect()).collect()
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn the_rule_for_turns_holds_on_the_pairs_that_it_was_not_designed_on() {
    const DESIGNED_ON: usize = 38;
    const GATES: usize = 1000;
    let recording = recorded_turns();
    let mut order = Vec::from_iter(DESIGNED_ON..recording[0].len());
    let rule = Rule { max_launches: order.len(), ..Rule::for_gate() }
        .shared_by(recording.len())
        .for_turns();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut false_gates, mut caught) = (0, 0);
    for _ in 0..GATES {
        random.shuffle(&mut order);
        // One process of the recording is the new side throughout, so a bias between the two would show.
        let new_side = random.usize(..2);
        let slowed = random.choose_multiple(0..recording.len(), SLOWED);
        let mut is_false = false;
        for (problem, pairs) in recording.iter().enumerate() {
            let side = |side: usize, by: f64| {
                Vec::from_iter(order.iter().map(|pair| pairs[*pair][side] * by))
            };
            let is_slower = |by| {
                rule.judge_pairs(&side(1 - new_side, 1.0), &side(new_side, by)).unwrap().verdict
                    == Verdict::Slower
            };
            is_false |= is_slower(1.0);
            caught += usize::from(slowed.contains(&problem) && is_slower(1.05));
        }
        false_gates += usize::from(is_false);
    }
    println!(
        "{false_gates} of {GATES} gates were false, and {caught} of {} slowdowns were caught",
        SLOWED * GATES
    );
    assert!(false_gates * 50 <= GATES && caught * 10 >= SLOWED * GATES * 9);
}
