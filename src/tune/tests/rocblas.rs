use serde_json::{Value, json};

use super::{DEFAULT_NS, FakeTuning, Tuned, gemm, has_entry, matmul_of};
use crate::clients::{Facts, Family, Library, Measurement, Status};
use crate::engine::Launch;
use crate::engine::fake::{timed, timed_with};
use crate::problem::matmul::SolutionIndex;
use crate::store::Purpose;
use crate::tune::rocblas::TuneRocblas;

/// Each solution's index, its index in an override file, and its time over the default's.
const SOLUTIONS: [(SolutionIndex, SolutionIndex, f64); 4] =
    [(-1000, 990, 1.0), (-1001, 991, 0.8), (-1002, 992, 0.5), (-1003, 993, 2.0)];

fn naming(solutions: &[SolutionIndex]) -> Measurement {
    Measurement { solutions: solutions.into(), ..Measurement::untimed() }
}

/// rocBLAS gives the name of the kernel that it ran, and not its index.
fn rocblas(launch: &Launch) -> Measurement {
    match launch.step.purpose {
        Purpose::Nominate => return naming(&[-1002]),
        Purpose::ListSolutions => return naming(&SOLUTIONS.map(|own| own.0)),
        _ => {}
    }
    let matmul = matmul_of(&launch.problem);
    let is_chosen = |own: &(SolutionIndex, SolutionIndex, f64)| {
        matmul.solution_index == Some(own.0) || has_entry(launch, own.1)
    };
    let (index, _, factor) = SOLUTIONS.into_iter().find(is_chosen).unwrap_or(SOLUTIONS[0]);
    let solution_name = Some(format!("Cijk{index}"));
    timed_with(
        factor * DEFAULT_NS,
        Facts { checked: matmul.verify, solution_name, ..Facts::default() },
    )
}

/// `exception` answers the launches that are not as usual.
fn tune(changes: Value, exception: impl Fn(&Launch) -> Option<Measurement> + Sync) -> Tuned {
    let mut tuning = FakeTuning::<TuneRocblas>::new(vec![gemm(100, 1)], changes);
    tuning.fake.run.manifest.build.library = Some(Library::Named(Family::RocBlas));
    tuning.launch(None, |launch| exception(launch).unwrap_or_else(|| rocblas(launch)))
}

fn on(purpose: Purpose, answer: Measurement) -> impl Fn(&Launch) -> Option<Measurement> {
    move |launch| (launch.step.purpose == purpose).then(|| answer.clone())
}

#[test]
fn only_the_solution_that_the_librarys_tuner_names_is_timed() {
    let tuned = tune(json!({}), |_| None);
    assert_eq!(tuned.winners(), [Some(-1002)]);
    assert_eq!(tuned.launched(Purpose::Screen).len(), 1);
    assert!(tuned.file.contains(",992\n"), "{}", tuned.file);
}

#[test]
fn a_wrong_answer_never_wins_and_more_candidates_find_another() {
    let is_wrong = |launch: &Launch| {
        let matmul = matmul_of(&launch.problem);
        let is_wrong = matmul.verify && matmul.solution_index == Some(-1002);
        is_wrong.then(|| Measurement::because(Status::Wrong, "wrong"))
    };
    assert_eq!(tune(json!({}), is_wrong).winners(), [None]);
    assert_eq!(tune(json!({"candidates": 3}), is_wrong).winners(), [Some(-1001)]);
}

#[test]
fn without_a_nomination_the_listed_solutions_are_timed() {
    let all = tune(json!({}), on(Purpose::Nominate, naming(&[])));
    assert_eq!((all.winners(), all.choices[0].remarks.len()), (vec![Some(-1002)], 0));
    let some = tune(json!({"candidates": 2}), on(Purpose::Nominate, naming(&[])));
    assert_eq!(some.launched(Purpose::Screen).len(), 2);
    assert!(some.choices[0].remarks[0].contains("2 of the 4 solutions were tried"));
}

#[test]
fn a_gemm_that_tensile_does_not_run_is_skipped() {
    let tuned = tune(json!({}), on(Purpose::Probe, timed(DEFAULT_NS)));
    assert!(tuned.reason().starts_with("skipped: rocBLAS does not run it with a Tensile kernel"));
    assert!(tuned.launched(Purpose::Nominate).is_empty() && tuned.file.is_empty());
}

#[test]
fn a_crash_of_the_librarys_tuner_fails_the_gemm() {
    let tuned = tune(json!({}), on(Purpose::Nominate, Measurement::failed("it crashed")));
    assert_eq!(tuned.reason(), "failed: rocblas-gemm-tune failed: it crashed");
}

#[test]
fn an_answer_that_the_client_did_not_check_wins_nothing() {
    let tuned = tune(json!({}), on(Purpose::Verify, timed(DEFAULT_NS)));
    assert_eq!(tuned.winners(), [None]);
    assert!(tuned.choices[0].remarks[0].ends_with("did not check its answer"));
}

#[test]
fn an_entry_whose_replay_runs_another_kernel_fails() {
    let facts = Facts { solution_name: Some("Cijk-1000".to_owned()), ..Facts::default() };
    let ignored = on(Purpose::Replay, timed_with(DEFAULT_NS, facts));
    let tuned = tune(json!({"replays_each_entry": true}), ignored);
    assert!(tuned.reason().starts_with("failed: the library did not use solution -1002"));
    assert_eq!(tuned.file, "");
}
