//! A layer at many token counts, through a simulated built-in client.

use std::sync::Mutex;

use serde_json::json;

use super::{DEFAULT_NS, FakeTuning, Tuned, job, matmul_of};
use crate::clients::{ClientKind, Facts, Measurement, Part, Status, Version};
use crate::engine::Launch;
use crate::problem::LayerCall;
use crate::problem::matmul::{AlgoMethod, Matmul, SolutionIndex};
use crate::store::Purpose;
use crate::suite::Job;
use crate::tune::hipblaslt::TuneHipblaslt;
use crate::tune::selection::{Basis, Choice};

const DEFAULT: SolutionIndex = 1000;
const SOLUTIONS: std::ops::Range<SolutionIndex> = DEFAULT..DEFAULT + 12;

/// A solution's time over the default's, at a token count.
type Factor = fn(SolutionIndex, u64) -> f64;

fn layer(most_tokens: u64) -> FakeTuning<TuneHipblaslt> {
    let at = |tokens| Job {
        layers: vec![LayerCall { layer: "qkv_proj".into(), tokens, calls: 1 }],

        ..job(Matmul { m: 64, n: tokens, k: 64, ..Matmul::default() }, 1)
    };
    let groups = Vec::from_iter((1..=most_tokens).map(|tokens| vec![at(tokens)]));
    let mut tuning = FakeTuning::of_groups(groups, json!({}));
    tuning.fake.run.manifest.build.client = ClientKind::Builtin;
    tuning
}

/// `luck` gives a factor for each solution in each process, which all its turns there share.
fn measure(launch: &Launch, factor: Factor, luck: &dyn Fn() -> f64) -> Measurement {
    let (matmul, step) = (matmul_of(&launch.problem), &launch.step);
    let ns = |index| DEFAULT_NS * factor(index, matmul.n) * luck();
    let entry = step.input.as_ref().and_then(|(_, file)| {
        let row = file.lines().find(|row| row.contains(&format!(",64,{},64,", matmul.n)))?;
        row.rsplit(',').nth(2)?.parse().ok()
    });
    let index = matmul.solution_index.or(entry).unwrap_or(DEFAULT);
    let turns = usize::from(step.brief_rounds.max(1));
    let candidates = match matmul.solution_index {
        Some(_) if step.brief_rounds > 0 => vec![(DEFAULT, ns(DEFAULT)); turns],
        _ if matmul.algo_method == AlgoMethod::All => SOLUTIONS.map(|own| (own, ns(own))).collect(),
        _ => {
            step.rivals.iter().filter(|own| **own != DEFAULT).map(|own| (*own, ns(*own))).collect()
        }
    };
    let facts = Facts {
        checked: matmul.verify || step.checks_answer,
        solution_index: Some(index),
        candidates,
        version: Some(Box::new(Version { number: Some(100_100), git: Some("1a2b".to_owned()) })),
        ..Facts::default()
    };
    Measurement::measured(vec![Part::new(None, vec![ns(index); turns], facts)])
}

/// 1001 is the best below 20 tokens and 1002 from there on, but at 24 the default is.
fn two_winners(index: SolutionIndex, tokens: u64) -> f64 {
    match (index, tokens) {
        (DEFAULT, _) => 1.0,
        (_, 24) => 1.5,
        (1001, ..20) | (1002, 20..) => 0.7,
        (1001 | 1002, _) => 0.9,
        _ => 1.5,
    }
}

fn carried(tuned: &Tuned) -> Vec<&Choice> {
    tuned.choices.iter().filter(|choice| choice.basis == Basis::Carried).collect()
}

#[test]
fn powers_of_two_are_searched_and_every_other_count_gets_its_own_best_of_their_winners() {
    let tuned = layer(40).launch(None, |launch| measure(launch, two_winners, &|| 1.0));
    let mut searched = tuned.launched(Purpose::Screen);
    searched.retain(|matmul| matmul.algo_method == AlgoMethod::All);
    let mut searched = Vec::from_iter(searched.iter().map(|matmul| matmul.n));
    searched.sort_unstable();
    assert_eq!(searched, [1, 2, 4, 8, 16, 32, 40]);
    let best = |tokens| (tokens != 24).then_some(if tokens < 20 { 1001 } else { 1002 });
    assert_eq!(tuned.winners(), Vec::from_iter((1..=40).map(best)));
    assert_eq!(tuned.file.matches(",f32_r,").count(), 39);
}

#[test]
fn a_carried_solution_that_is_wrong_at_one_count_gives_way_there() {
    let tuned = layer(16).launch(None, |launch| {
        let matmul = matmul_of(&launch.problem);
        if launch.step.checks_answer && (matmul.n, matmul.solution_index) == (11, Some(1001)) {
            return Measurement::because(Status::Wrong, "wrong answer");
        }
        measure(launch, two_winners, &|| 1.0)
    });
    assert_eq!(tuned.winners()[9..12], [Some(1001), Some(1002), Some(1001)]);
    assert_eq!(tuned.choices[10].remarks, ["solution 1001 gives a wrong answer"]);
}

#[test]
fn a_carried_solution_whose_answer_was_not_checked_gets_no_entry() {
    let tuned = layer(8).launch(None, |launch| {
        let mut measurement = measure(launch, two_winners, &|| 1.0);
        if launch.step.brief_rounds > 0 {
            let facts = Facts { checked: false, ..Facts::clone(&measurement.parts[0].facts) };
            measurement.parts[0] = Part::new(None, measurement.parts[0].ns.to_vec(), facts);
        }
        measurement
    });
    assert_eq!(
        Vec::from_iter(carried(&tuned).iter().map(|own| own.winner().is_some())),
        [false; 4]
    );
}

/// The share of the carried counts that get an entry, where each process has 1.5% of luck.
fn share_with_entries(factor: Factor) -> f64 {
    let random = Mutex::new(fastrand::Rng::with_seed(1));
    let luck = || 1.0 + 0.015 * (0..12).map(|_| random.lock().unwrap().f64() - 0.5).sum::<f64>();
    let tuned = layer(256).launch(None, |launch| measure(launch, factor, &luck));
    let carried = carried(&tuned);
    carried.iter().filter(|choice| choice.winner().is_some()).count() as f64 / carried.len() as f64
}

#[test]
fn the_luckiest_of_many_rivals_earns_few_entries_and_a_true_gain_earns_most() {
    // The best of seven equal rivals looks over 1% faster than the default at most counts.
    let only_where_searched: Factor =
        |index, tokens| if index != DEFAULT && tokens.is_power_of_two() { 0.8 } else { 1.0 };
    let by_luck = share_with_entries(only_where_searched);
    assert!(by_luck < 0.02, "{by_luck}");
    let by_gain = share_with_entries(|index, _| if index == 1003 { 0.92 } else { 1.0 });
    assert!(by_gain > 0.9, "{by_gain}");
}

#[test]
fn a_budget_that_ends_while_carrying_leaves_the_heaviest_counts_finished() {
    let client = |launch: &Launch| measure(launch, two_winners, &|| 1.0);
    let whole = layer(256).launch(None, client);
    let searching = whole.steps.iter().position(|step| step.brief_rounds > 0).unwrap();
    let mut tuning = layer(256);
    tuning.goal.settings.at_a_time = Some(1);
    let part = tuning.launch(Some(searching + 120), client);
    assert_eq!(carried(&part).len(), 60);
    assert!(part.file.contains(",64,255,64,") && !part.file.contains(",64,100,64,"));
}
