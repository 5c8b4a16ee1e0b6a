//! The dispatcher on simulated GPUs.

use std::collections::HashSet;

use super::fake::{FakeRun, Made, timed};
use super::{Repeat, Stop};
use crate::clients::{Facts, Measurement, Part, Status};
use crate::store::{Device, Journal, Recorded};

fn of_job(made: &[Made], job: usize) -> Vec<Made> {
    made.iter().copied().filter(|made| made.job == job).collect()
}

#[test]
fn a_problems_launches_are_in_different_processes_and_places() {
    let made = FakeRun::new(20, 1).launch(&mut Repeat(5), None, &|_| timed(100.0)).made;
    assert_eq!(made.len(), 100);
    for job in 0..20 {
        let processes: Vec<_> = of_job(&made, job).iter().map(|made| made.process).collect();
        assert_eq!(processes, [0, 1, 2, 3, 4]);
        let places: HashSet<_> =
            made.chunks(20).map(|batch| batch.iter().position(|made| made.job == job)).collect();
        assert!(places.len() > 1);
    }
}

#[test]
fn a_problem_stays_on_one_gpu() {
    let made = FakeRun::new(24, 3).launch(&mut Repeat(3), None, &|_| timed(100.0)).made;
    for job in 0..24 {
        let own = of_job(&made, job);
        assert!(own.len() == 3 && own.iter().all(|made| made.gpu == own[0].gpu), "{own:?}");
    }
}

#[test]
fn a_budget_goes_to_first_launches_and_a_resume_makes_only_the_rest() {
    let fake = FakeRun::new(10, 1);
    let first = fake.launch(&mut Repeat(3), Some(12), &|_| timed(100.0));
    assert_eq!((first.stop, first.made.len()), (Stop::BudgetSpent, 12));
    assert!((0..10).all(|job| first.recorded.launches_of(job) > 0));
    let rest = fake.launch(&mut Repeat(3), None, &|_| timed(100.0));
    assert_eq!((rest.stop, rest.made.len(), rest.recorded.launches()), (Stop::Finished, 18, 30));
}

#[test]
fn a_broken_gpu_leaves_no_result_behind() {
    let measure = |made: Made| if made.gpu == 1 { Measurement::failed("no") } else { timed(100.0) };
    let fake = FakeRun::new(40, 2);
    let ended = fake.launch(&mut Repeat(2), None, &measure);
    assert_eq!((ended.stop, ended.recorded.launches()), (Stop::Finished, 80));
    assert!(ended.recorded.is_retired(&fake.run.manifest.gpus[1], None));
    for record in ended.recorded.records().map(Result::unwrap) {
        assert_eq!((record.status(), record.device), (Status::Ok, Device::Gpu(0)));
    }
}

#[test]
fn a_retired_gpu_stays_retired_until_it_is_reinstated() {
    let fake = FakeRun::new(40, 2);
    let launch = |launches| fake.launch(&mut Repeat(launches), None, &|_| timed(100.0));
    let mut recorded = Recorded::load(&fake.run).unwrap();
    let mut journal = Journal::start(&fake.run).unwrap();
    recorded.retire(&mut journal, &fake.run.manifest.gpus[1], None).unwrap();
    assert!(launch(1).made.iter().all(|made| made.gpu == 0));

    recorded.retire(&mut journal, &fake.run.manifest.gpus[0], None).unwrap();
    assert_eq!(launch(2).stop, Stop::NoGpuLeft);

    recorded.reinstate_gpus(&mut journal).unwrap();
    assert_eq!(launch(2).stop, Stop::Finished);
}

#[test]
fn a_problem_whose_solution_depends_on_its_process_is_measured_alone() {
    let measure = |made: Made| {
        let index = if made.job == 3 { made.process as i64 } else { 0 };
        let facts = Facts { solution_index: Some(index), ..Facts::default() };
        Measurement::measured(vec![Part::new(None, [100.0], facts)])
    };
    let ended = FakeRun::new(10, 1).launch(&mut Repeat(5), None, &measure);
    assert_eq!((ended.made.len(), ended.recorded.launches()), (52, 50));
    for own in &of_job(&ended.made, 3)[2..] {
        assert_eq!(ended.made.iter().filter(|made| made.process == own.process).count(), 1);
    }
}
