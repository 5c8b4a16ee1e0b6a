//! Replays a recording of a real GPU through the decision rules. Both sides draw from the one
//! recording, in time order, and a slowdown is made by scaling the new side's times.

use indexmap::IndexMap;

use super::{Arm, Rule, RunNoise, Verdict, launch_time};

const SLOWED: usize = 6;

/// Each problem's launches, in order.
fn recording() -> Vec<Vec<f64>> {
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
    let (problems, mut random, mut rates) =
        (recording(), fastrand::Rng::with_seed(1), Rates::default());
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

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn the_interleaved_gate_is_quiet_and_sensitive() {
    let rule = Rule::default().shared_by(63);
    let judge = |times: &[f64], start: usize, seed: u64, factor: f64| {
        let side = |arm: Arm, factor: f64| -> Vec<f64> {
            let launches =
                (0..2 * rule.max_launches).filter(|launch| Arm::of_launch(seed, *launch) == arm);
            launches.map(|launch| times[start + launch] * factor).collect()
        };
        let judgement = rule.judge_pairs(&side(Arm::Base, 1.0), &side(Arm::New, factor)).unwrap();
        (judgement.verdict, judgement.launches)
    };
    let [none, five, ten] = [0.0, 0.05, 0.1].map(|slowdown| replay(120, slowdown, judge));
    assert!(none.gates <= 0.02 && five.caught >= 0.85 && ten.caught >= 0.99);
    assert!([none, five, ten].iter().all(|rates| rates.launches <= 12.0));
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
                    RunNoise::learn(&between).filter(|_| with_history),
                )
                .verdict,
                5,
            )
        };
        let [none, _, _, half] = [0.0, 0.05, 0.1, 0.5].map(|slowdown| replay(96, slowdown, judge));
        assert!(none.gates <= 0.05 && half.caught >= 0.9);
    }
}
