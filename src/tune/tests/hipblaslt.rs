use serde_json::json;

use super::{DEFAULT_NS, FakeTuning, Tuned, gemm, has_entry, job, matmul_of};
use crate::clients::{Facts, Measurement, Status, Version};
use crate::engine::Launch;
use crate::engine::fake::timed_with;
use crate::problem::matmul::{AlgoMethod, Matmul, SolutionIndex};
use crate::store::Purpose;
use crate::suite::Job;
use crate::tune::hipblaslt::TuneHipblaslt;

const DEFAULT: SolutionIndex = 1000;
const MIB: u64 = 1 << 20;

/// Its solutions are numbered from `DEFAULT`.
#[derive(Default)]
struct Hipblaslt {
    /// Each solution's time over the default's. 0 is one that does not take the GEMM.
    factors: Vec<f64>,
    factors_with_bias: Vec<f64>,
    /// The bytes that each needs.
    workspaces: Vec<u64>,
}

impl Hipblaslt {
    fn with(factors: &[f64]) -> Self {
        Self { factors: factors.to_vec(), ..Self::default() }
    }

    fn solutions(&self, matmul: &Matmul) -> Vec<(SolutionIndex, f64)> {
        let factors = if matmul.bias { &self.factors_with_bias } else { &self.factors };
        let mut solutions = Vec::new();
        for (place, factor) in factors.iter().enumerate() {
            if *factor > 0.0 && *self.workspaces.get(place).unwrap_or(&0) <= matmul.workspace {
                solutions.push((DEFAULT + place as SolutionIndex, factor * DEFAULT_NS));
            }
        }
        solutions
    }

    fn measure(&self, launch: &Launch) -> Measurement {
        let matmul = matmul_of(&launch.problem);
        let solutions = self.solutions(matmul);
        let entry = solutions.iter().map(|own| own.0).find(|index| has_entry(launch, *index));
        let wanted = matmul.solution_index.or(entry).unwrap_or(solutions[0].0);
        let Some(&(index, ns)) = solutions.iter().find(|own| own.0 == wanted) else {
            return Measurement::because(Status::NoSolution, "no solution");
        };
        let version = Version { number: Some(100_100), git: Some("1a2b".to_owned()) };
        let facts = Facts {
            checked: matmul.verify,
            solution_index: Some(index),
            candidates: if matmul.algo_method == AlgoMethod::All { solutions } else { Vec::new() },
            version: Some(Box::new(version)),
            ..Facts::default()
        };
        timed_with(ns, facts)
    }

    fn tune(&self, jobs: Vec<Job>) -> Tuned {
        tuning(jobs).launch(None, |launch| self.measure(launch))
    }

    /// Tunes one GEMM. The launches that `is_hit` picks end with `fault`.
    fn tune_with_fault(
        &self,
        fault: Status,
        is_hit: fn(&Purpose, Option<SolutionIndex>) -> bool,
    ) -> Tuned {
        tuning(vec![gemm(100, 1)]).launch(None, |launch| {
            if is_hit(&launch.step.purpose, matmul_of(&launch.problem).solution_index) {
                return Measurement::because(fault, "broken");
            }
            self.measure(launch)
        })
    }
}

fn tuning(jobs: Vec<Job>) -> FakeTuning<TuneHipblaslt> {
    FakeTuning::new(jobs, json!({}))
}

fn with_bias(m: u64, calls: u64) -> Job {
    job(Matmul { bias: true, ..matmul_of(&gemm(m, 1).problem).clone() }, calls)
}

#[test]
fn the_fastest_solution_wins_and_is_checked_and_replayed() {
    let tuned = Hipblaslt::with(&[1.0, 0.9, 0.8, 2.0]).tune(vec![gemm(100, 1)]);
    assert_eq!(tuned.winners(), [Some(1002)]);
    assert_eq!(tuned.choices[0].winner().unwrap().ns[0].round(), 0.8 * DEFAULT_NS);
    assert!((tuned.choices[0].efficiency.unwrap().share - 0.8).abs() < 1e-9);
    assert_eq!(tuned.launched(Purpose::Verify)[0].solution_index, Some(1002));
    let replay = tuned.steps.last().unwrap();
    assert_eq!(&*replay.input.as_ref().unwrap().1, tuned.file);
    assert!(tuned.file.contains(",1002,"), "{}", tuned.file);
}

#[test]
fn a_default_that_is_about_the_fastest_stays_without_a_comparison() {
    let tuned = Hipblaslt::with(&[1.0, 0.998, 1.5]).tune(vec![gemm(100, 1)]);
    assert_eq!(tuned.reason(), "kept: no solution looks faster");
    assert_eq!(tuned.choices[0].efficiency.unwrap().share, 1.0);
    assert!(tuned.launched(Purpose::Confirm).is_empty());
}

#[test]
fn a_wrong_answer_gives_way_to_the_next_fastest() {
    let library = Hipblaslt::with(&[1.0, 0.5, 0.8]);
    let tuned = library.tune_with_fault(Status::Wrong, |purpose, index| {
        *purpose == Purpose::Verify && index == Some(1001)
    });
    assert_eq!(tuned.winners(), [Some(1002)]);
    assert_eq!(tuned.choices[0].remarks, ["solution 1001 gives a wrong answer"]);
}

#[test]
fn no_more_than_five_wrong_solutions_are_checked() {
    let library = Hipblaslt::with(&[1.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]);
    let tuned = library.tune_with_fault(Status::Wrong, |purpose, _| *purpose == Purpose::Verify);
    assert_eq!(tuned.winners(), [None]);
    assert_eq!(tuned.launched(Purpose::Verify).len(), 5);
}

#[test]
fn a_lead_that_fresh_launches_do_not_show_wins_nothing() {
    let tuned = tuning(vec![gemm(100, 1)]).launch(None, |launch| {
        let factor = if launch.step.purpose == Purpose::Confirm { 1.0 } else { 0.5 };
        Hipblaslt::with(&[1.0, factor]).measure(launch)
    });
    assert_eq!(tuned.reason(), "kept: the best candidate was not shown to be faster");
}

#[test]
fn a_failure_in_the_last_comparison_fails_the_gemm_only_if_it_is_the_defaults() {
    let library = Hipblaslt::with(&[1.0, 0.5]);
    let tuned = library.tune_with_fault(Status::Failed, |purpose, index| {
        *purpose == Purpose::Confirm && index.is_some()
    });
    assert_eq!(tuned.reason(), "kept: the best candidate failed in the final comparison");
    let tuned = library.tune_with_fault(Status::Failed, |purpose, index| {
        *purpose == Purpose::Confirm && index.is_none()
    });
    assert_eq!(tuned.reason(), "failed: the default failed in the final comparison");
}

#[test]
fn a_gemm_whose_default_does_not_run_gets_no_other_launch() {
    for (status, reason) in
        [(Status::Failed, "failed: broken"), (Status::Skipped, "skipped: broken")]
    {
        let tuned = Hipblaslt::with(&[1.0, 0.5]).tune_with_fault(status, |_, _| true);
        assert_eq!(tuned.reason(), reason);
        assert!(tuned.steps.iter().all(|step| step.purpose == Purpose::FindDefault));
    }
}

#[test]
fn a_solution_that_ends_the_client_costs_only_itself() {
    let library = Hipblaslt::with(&[1.0, 0.5, 0.8, 0.9]);
    let tuned = library.tune_with_fault(Status::Failed, |purpose, index| {
        *purpose == Purpose::Screen && matches!(index, None | Some(1001))
    });
    assert_eq!(tuned.winners(), [Some(1002)]);
    assert_eq!(tuned.choices[0].remarks, ["1 solution failed to run"]);
}

#[test]
fn gemms_of_one_entry_get_the_best_solution_for_their_calls_together() {
    let library =
        Hipblaslt { factors_with_bias: vec![1.0, 1.3, 0.9], ..Hipblaslt::with(&[1.0, 0.8, 1.1]) };
    for (plain, biased, winner) in [(9, 1, Some(1001)), (1, 9, Some(1002)), (1, 1, None)] {
        let tuned = library.tune(vec![gemm(100, plain), with_bias(100, biased)]);
        assert_eq!(tuned.winners(), [winner], "{plain} and {biased} calls");
    }
}

#[test]
fn gemms_of_one_entry_with_no_common_solution_leave_it_to_the_heavier() {
    let library =
        Hipblaslt { factors_with_bias: vec![0.0, 0.0, 1.0, 0.5], ..Hipblaslt::with(&[1.0, 0.5]) };
    let tuned = library.tune(vec![gemm(100, 1), with_bias(100, 9)]);
    assert_eq!(tuned.winners(), [Some(1003), None]);
}

#[test]
fn a_solution_that_needs_less_workspace_is_preferred_if_it_is_as_fast() {
    // The fastest needs 64 MiB. Its rival is 0.4% slower, or else 20%.
    for (rival, needs, given, winner, fits) in [
        (0.502, 0, None, 1002, 0),
        (0.502, MIB, None, 1002, 32 * MIB - 1),
        (0.6, 0, None, 1001, 128 * MIB),
        (0.502, 0, Some(100 * MIB), 1001, 100 * MIB),
        (0.6, 0, Some(MIB), 1002, MIB),
    ] {
        let library = Hipblaslt {
            workspaces: vec![0, 64 * MIB, needs],
            ..Hipblaslt::with(&[1.0, 0.5, rival])
        };
        let changes = json!({"conditions": {"rotating": 0, "workspace": given}});
        let tuning = FakeTuning::<TuneHipblaslt>::new(vec![gemm(100, 1)], changes);
        let tuned = tuning.launch(None, |launch| library.measure(launch));
        let chosen = tuned.choices[0].winner().unwrap();
        assert_eq!((chosen.index, chosen.workspace), (winner, Some(fits)));
    }
}

#[test]
fn the_group_with_the_most_time_is_tuned_first() {
    // The larger has more work, and so is the first job, but the smaller takes more time.
    let tuned = Hipblaslt::with(&[1.0, 0.5]).tune(vec![gemm(900, 1), gemm(100, 5)]);
    assert_eq!(tuned.launched(Purpose::Screen)[0].m, 100);
}

#[test]
fn an_entry_that_fails_its_replay_is_left_out_of_the_file() {
    let library = Hipblaslt::with(&[1.0, 0.5]);
    let tuned = library.tune_with_fault(Status::Failed, |purpose, _| *purpose == Purpose::Replay);
    assert_eq!(tuned.launched(Purpose::Replay).len(), 1);
    assert_eq!(tuned.file, "Git Version: 1a2b\n");
}

#[test]
fn a_tuning_that_is_stopped_again_and_again_makes_the_same_launches() {
    let library = Hipblaslt::with(&[1.0, 0.9, 0.8, 2.0]);
    let whole = library.tune(vec![gemm(100, 1)]);
    let tuning = tuning(vec![gemm(100, 1)]);
    let mut steps = Vec::new();
    while steps.len() < whole.steps.len() {
        let part = tuning.launch(Some(3), |launch| library.measure(launch));
        assert!(!part.steps.is_empty());
        steps.extend(part.steps);
    }
    for (step, expected) in steps.iter().zip(&whole.steps) {
        assert_eq!((&step.purpose, &step.variant), (&expected.purpose, &expected.variant));
    }
    let rest = tuning.launch(None, |launch| library.measure(launch));
    assert_eq!((rest.steps.len(), rest.file), (0, whole.file));
}
