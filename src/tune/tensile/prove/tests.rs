//! A proof on a simulated trial library.

use serde_json::{Value, json};

use super::TuneProve;
use super::verdicts::{Evidence, Finding};
use crate::clients::{Facts, Family, Library, Measurement, Status};
use crate::drive::Goal;
use crate::engine::Launch;
use crate::engine::fake::{FakeRun, timed_with};
use crate::problem::Problem;
use crate::problem::matmul::Matmul;
use crate::stats::Rule;
use crate::store::{Purpose, Side};
use crate::suite::{Job, Plan};

/// Each job's M. The later jobs are larger.
const SIZES: [u64; 4] = [100, 200, 300, 400];

struct FakeProof {
    proof: TuneProve,
    fake: FakeRun,
}

struct Proven {
    findings: Vec<Finding>,
    /// How many launches each job got.
    launches: [usize; SIZES.len()],
}

fn entry(job: usize, neighbours: &[usize], bounded_by: &[usize]) -> Value {
    json!({
        "file": "Equality/a.yaml", "size": [SIZES[job], 8, 1, 8], "solution": 0, "kernel": null,
        "job": job, "neighbours": neighbours, "bounded_by": bounded_by,
    })
}

/// The trial library runs this solution of its logic, in `factor` times the shipped library's time.
fn running(solution: u32, factor: f64, launch: &Launch) -> Measurement {
    let factor = if launch.step.side == Side::New { factor } else { 1.0 };
    let checked = launch.step.purpose == Purpose::CheckAnswer;
    timed_with(1e5 * factor, Facts { checked, logic_index: Some(solution), ..Facts::default() })
}

/// With a factor for each job.
fn taking(factors: [f64; SIZES.len()]) -> impl Fn(&Launch) -> Measurement + Sync {
    move |launch| running(0, factors[launch.job], launch)
}

impl FakeProof {
    fn of(entries: &[Value]) -> Self {
        let proof = json!({
            "settings": {"merges": false, "rule": Rule::default(), "build_args": []},
            "entries": {"tried": entries, "unfit": [], "unchanged": 0},
            "trial": {"logic": "", "library": "", "sources": {}},
        });
        let mut jobs = Vec::new();
        for m in SIZES {
            let matmul = Matmul { m, n: 8, k: 8, ..Matmul::default() };
            jobs.push(Job::new(Problem::new(matmul, Vec::new()).unwrap(), None));
        }
        let mut fake = FakeRun::of_plan(Plan { jobs }, 1);
        fake.run.manifest.arch = Some("gfx942".parse().unwrap());
        Self { proof: serde_json::from_value(proof).unwrap(), fake }
    }

    fn launch(
        &self,
        launches: Option<usize>,
        client: impl Fn(&Launch) -> Measurement + Sync,
    ) -> Proven {
        let run = &self.fake.run;
        let mut strategy = self.proof.strategy(run).unwrap();
        let recorded =
            self.fake.launch_steps(&mut *strategy, launches, &|_, own| client(own)).recorded;
        Proven {
            findings: Evidence::of(&self.proof, run, &recorded).unwrap().findings().unwrap(),
            launches: std::array::from_fn(|job| recorded.launches_of(job)),
        }
    }
}

impl Proven {
    fn fates(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding.fate.word()).collect()
    }

    fn first_reason(&self) -> &str {
        self.findings[0].own.reason.as_deref().unwrap()
    }
}

#[test]
fn only_an_entry_that_is_faster_is_kept() {
    let proof = FakeProof::of(&[0, 1, 2].map(|job| entry(job, &[], &[])));
    let proven = proof.launch(None, taking([0.8, 1.0, 1.2, 1.0]));
    assert_eq!(proven.fates(), ["kept", "dropped", "dropped"]);
    assert!((proven.findings[0].own.change.unwrap() + 0.2).abs() < 1e-9);
}

#[test]
fn a_wrong_answer_is_never_timed_and_fails_unless_the_shipped_kernel_is_wrong_too() {
    for (is_shipped_wrong, fate) in [(false, "failed"), (true, "undecided")] {
        let proven = FakeProof::of(&[entry(0, &[], &[])]).launch(None, |launch| {
            if launch.step.side == Side::New || is_shipped_wrong {
                return Measurement::because(Status::Wrong, "wrong");
            }
            running(0, 1.0, launch)
        });
        assert_eq!((proven.fates(), proven.launches[0]), (vec![fate], 2));
    }
}

#[test]
fn a_gain_proves_nothing_if_another_solution_ran_or_no_answer_was_checked() {
    let proof = || FakeProof::of(&[entry(0, &[], &[])]);
    let other = proof().launch(None, |launch| running(1, 0.5, launch));
    assert_eq!(other.fates(), ["undecided"]);
    assert_eq!(other.first_reason(), "the trial library ran another solution");
    let unchecked = proof().launch(None, |launch| match launch.step.purpose {
        Purpose::CheckAnswer => timed_with(1e5, Facts::default()),
        _ => running(0, 0.5, launch),
    });
    assert_eq!(unchecked.fates(), ["undecided"]);
    assert_eq!(unchecked.first_reason(), "the client checked no answer");
}

#[test]
fn an_entry_for_a_size_that_the_shipped_library_cannot_run_is_kept() {
    let proven =
        FakeProof::of(&[entry(0, &[], &[])]).launch(None, |launch| match launch.step.side {
            Side::Base => Measurement::because(Status::NoSolution, "no solution"),
            _ => running(0, 1.0, launch),
        });
    assert_eq!(proven.fates(), ["kept"]);
}

#[test]
fn a_winner_is_dropped_for_a_size_that_it_would_slow_and_a_losers_sizes_are_not_timed() {
    let proof = FakeProof::of(&[entry(1, &[0], &[]), entry(2, &[3], &[])]);
    let proven = proof.launch(None, taking([1.6, 0.8, 1.2, 1.0]));
    assert_eq!(proven.fates(), ["dropped", "dropped"]);
    assert!(proven.first_reason().ends_with("100x8x8, and slow that by 60.0%"));
    assert_eq!(proven.launches[3], 0);
}

#[test]
fn a_neighbour_that_is_larger_than_its_entry_has_no_check_of_its_own() {
    let proven = FakeProof::of(&[entry(1, &[0, 2], &[])]).launch(None, taking([0.8; 4]));
    assert_eq!(proven.fates(), ["kept"]);
    assert_eq!(proven.launches, [7, 7, 6, 0]);
}

#[test]
fn winners_that_a_loser_bounded_are_proven_again_one_after_another() {
    let proof = FakeProof::of(&[entry(0, &[], &[1]), entry(1, &[], &[2]), entry(2, &[], &[])]);
    let proven = proof.launch(None, taking([0.8, 0.8, 1.2, 1.0]));
    assert_eq!(proven.fates(), ["to prove again", "to prove again", "dropped"]);
}

#[test]
fn a_winner_is_undecided_until_its_neighbours_are_timed() {
    let proof = FakeProof::of(&[entry(1, &[0], &[])]);
    let cut_short = proof.launch(Some(8), taking([0.8; 4]));
    assert!(cut_short.findings[0].own.standing.wins());
    assert_eq!(cut_short.fates(), ["undecided"]);
    assert_eq!(proof.launch(None, taking([0.8; 4])).fates(), ["kept"]);
}

#[test]
fn a_size_where_rocblas_passes_over_the_entry_does_not_count_against_it() {
    let mut proof = FakeProof::of(&[entry(0, &[1], &[])]);
    proof.fake.run.manifest.build.library = Some(Library::Named(Family::RocBlas));
    let proven = proof.launch(None, |launch| match launch.job {
        0 => running(0, 0.8, launch),
        _ => running(1, 2.0, launch),
    });
    assert_eq!(proven.fates(), ["kept"]);
}
