//! Tells a worse choice of solution from a slower kernel, by running the old solution on the new build.

use super::reach::solution_name;
use super::strategy::timed;
use crate::clients::{Build, Solution, Status, is_same_solution};
use crate::engine::{Retry, Step};
use crate::problem::Problem;
use crate::report::units;
use crate::stats::median;
use crate::store::{Purpose, Record, Side};

const LAUNCHES: usize = 3;
/// Trying every solution takes hundreds of calls, which is too long for a slower one than this.
const LONGEST_SEARCHED_NS: f64 = 2e6;
/// Within a budget, deciding other problems comes first.
const PRIORITY: f64 = -1.0;

pub enum Explaining {
    Needs(Box<Step>),
    /// `None` if the solution did not change, or nothing could be learnt.
    Done(Option<String>),
}

/// `build` is the new one.
pub fn slowdown(build: &Build, problem: &Problem, records: &[Record]) -> Explaining {
    explain(build, problem, records).unwrap_or(Explaining::Done(None))
}

fn explain(build: &Build, problem: &Problem, records: &[Record]) -> Option<Explaining> {
    let side = |side| timed(records).filter(move |record| record.side == side);
    let base = side(Side::Base).next()?;
    let name = solution_name(base)?;
    if is_same_solution(name, solution_name(side(Side::New).next()?)?) {
        return None;
    }
    let step = |purpose, solution| {
        let chosen = build.client(&problem.spec).with_solution(solution)?;
        Some(Explaining::Needs(Box::new(Step {
            purpose,
            variant: Some(Problem::new(chosen, problem.args.clone()).ok()?),
            wanted_solution: Some(name.into()),
            retry: Retry::Never,
            priority: PRIORITY,
            ..Step::default()
        })))
    };
    let made = |purpose| Vec::from_iter(records.iter().filter(|record| record.purpose == purpose));
    let (base_ns, new_ns) = (median_ns(side(Side::Base))?, median_ns(side(Side::New))?);

    // A rebuild may have given the solution another index.
    let index = match made(Purpose::FindOldSolution).as_slice() {
        [] => {
            return step(Purpose::FindOldSolution, Solution::Index(base.facts()?.solution_index?));
        }
        [.., last] if last.status() == Status::Ok => last.facts()?.solution_index?,
        [_] if base_ns <= LONGEST_SEARCHED_NS => {
            return step(Purpose::FindOldSolution, Solution::Every);
        }
        [_, last] if last.status() == Status::Skipped => {
            return Some(Explaining::Done(Some("the new build lacks the old solution".to_owned())));
        }
        _ => return None,
    };
    let launches = made(Purpose::TimeOldSolution);
    if launches.len() < LAUNCHES && launches.iter().all(|record| record.status() == Status::Ok) {
        return step(Purpose::TimeOldSolution, Solution::Index(index));
    }
    let old_ns = median_ns(launches.into_iter())?;
    let is_nearer_base = old_ns * old_ns < base_ns * new_ns;
    let cause = if is_nearer_base { "a worse choice" } else { "a slower kernel" };
    let time = units::time(old_ns);
    Some(Explaining::Done(Some(format!("{cause}: the old solution takes {time} on the new build"))))
}

fn median_ns<'a>(records: impl Iterator<Item = &'a Record>) -> Option<f64> {
    let times: Vec<f64> = records.filter_map(Record::time_ns).collect();
    (!times.is_empty()).then(|| median(&times))
}
