//! Where AMD's client times a GEMM, the built-in client checks its answer in a launch of its own.

use super::{Launch, Retry, Step, Turn};
use crate::clients::{Facts, Status};
use crate::store::{Manifest, Purpose, Record};

/// The inspections that must come before these steps.
pub fn missing(manifest: &Manifest, job: usize, steps: &[Step], earlier: &[Record]) -> Vec<Step> {
    let mut missing = Vec::new();
    for step in steps.iter().filter(|step| step.checks_answer) {
        let launch = Launch::new(manifest, job, step.clone(), earlier);
        if launch.inspection(earlier).is_none() && launch.can_be_inspected() {
            missing.push(like(step.clone()));
        }
    }
    if steps.first().is_some_and(|step| step.turn != Turn::ClosesPair) {
        missing.extend(of_other_solutions(earlier));
    }
    missing
}

/// A second one for each side whose client then timed another solution than the one that was checked.
/// It may keep the fastest of several, and without a table the library picks anew in each process.
pub fn of_other_solutions(earlier: &[Record]) -> Vec<Step> {
    let inspections =
        Vec::from_iter(earlier.iter().filter(|record| record.purpose == Purpose::Inspect));
    let mut missing = Vec::new();
    for inspection in &inspections {
        let is_alike = |record: &Record| {
            record.side == inspection.side && record.variant == inspection.variant
        };
        let is_only = inspections.iter().filter(|other| is_alike(other)).count() == 1;
        let timed = earlier.iter().find(|own| own.purpose == Purpose::Time && is_alike(own));
        if let Some(Facts { solution_index: Some(index), solution_name: Some(name), .. }) =
            timed.and_then(Record::facts)
            && inspection.facts().is_some_and(|facts| facts.solution_index != Some(*index))
            && is_only
            && earlier.iter().all(|record| record.status() == Status::Ok)
        {
            missing.push(like(Step {
                side: inspection.side,
                variant: inspection.variant.clone(),
                wanted_solution: Some(name.as_str().into()),
                checks_answer: true,
                identifies_code: true,
                ..Step::default()
            }));
        }
    }
    missing
}

fn like(step: Step) -> Step {
    Step { purpose: Purpose::Inspect, turn: Turn::Queued, retry: Retry::IfShared, ..step }
}
