//! Tells a worse choice of solution from a slower kernel, by running the old solution on the new build.

use crate::clients::{self, Build, Solution, Status, solution_name};
use crate::compare::KernelChange;
use crate::compare::paired::{self, Paired};
use crate::engine::{Pending, Replay, Retry, Step};
use crate::problem::Problem;
use crate::problem::matmul::SolutionIndex;
use crate::report::units;
use crate::stats::median;
use crate::store::{Manifest, Purpose, Record, Side};

const LAUNCHES: usize = 3;
/// Trying every solution takes hundreds of calls, which is too long for a slower one than this.
const LONGEST_SEARCHED_NS: f64 = 2e6;
/// Within a budget, deciding other problems comes first.
const PRIORITY: f64 = -1.0;

/// The baseline's solution, on the new build.
struct OldSolution<'a> {
    build: &'a Build,
    problem: &'a Problem,
    name: &'a str,
}

impl OldSolution<'_> {
    /// `None` if the client cannot choose a solution.
    fn launch<'r>(
        &self,
        replay: &mut Replay<'r>,
        purpose: Purpose,
        solution: Solution,
    ) -> Pending<Option<&'r Record>> {
        let client = self.build.client(self.problem);
        // The built-in client takes the fields of hipblaslt-bench.
        let client = if client.is_builtin() { clients::of(&self.problem.spec) } else { client };
        let chosen = client.with_solution(solution);
        let variant = chosen.and_then(|spec| Problem::new(spec, self.problem.args.clone()).ok());
        if variant.is_none() {
            return Ok(None);
        }
        let step = Step {
            purpose,
            variant,
            wanted_solution: Some(self.name.into()),
            retry: Retry::Never,
            priority: PRIORITY,
            ..Step::default()
        };
        replay.launch(step).map(Some)
    }
}

/// Has both builds give a digest of the code that the problem runs, unless its solution is another anyway.
pub fn probe_code(
    manifest: &Manifest,
    problem: &Problem,
    paired: &Paired,
    replay: &mut Replay,
) -> Pending<()> {
    let gives_digest = |build: &Build| {
        build.builtin_client(problem).is_some() || build.client(problem).can_generate_only()
    };
    let change = KernelChange::by_names(name_in(paired.base[0][0]), name_in(paired.new[0][0]));
    if change != KernelChange::OtherSolution && manifest.builds().all(gives_digest) {
        let probe = |side| Step {
            purpose: Purpose::Probe,
            side,
            priority: PRIORITY,
            retry: Retry::Never,
            ..Step::default()
        };
        replay.launch_all(vec![probe(Side::Base), probe(Side::New)])?;
    }
    Ok(())
}

/// `None` if the solution did not change, or nothing could be learnt. `build` is the new one.
pub fn slowdown(
    build: &Build,
    problem: &Problem,
    paired: &Paired,
    replay: &mut Replay,
) -> Pending<Option<String>> {
    let base = &paired.base[0];
    let new = &paired.new[0];
    let (Some(name), Some(new_name), Some(old_index)) =
        (name_in(base[0]), name_in(new[0]), index_in(base[0]))
    else {
        return Ok(None);
    };
    if solution_name::is_same(name, new_name) {
        return Ok(None);
    }
    let old = OldSolution { build, problem, name };
    let base_ns = median(&paired::times(base));
    let new_ns = median(&paired::times(new));

    let mut found = old.launch(replay, Purpose::FindOldSolution, Solution::Index(old_index))?;
    // A rebuild may have given the solution another index.
    if found.and_then(index_in).is_none() && base_ns <= LONGEST_SEARCHED_NS {
        found = old.launch(replay, Purpose::FindOldSolution, Solution::Every)?;
        if found.is_some_and(|record| record.status() == Status::Skipped) {
            return Ok(Some("the new build lacks the old solution".to_owned()));
        }
    }
    let Some(index) = found.and_then(index_in) else { return Ok(None) };

    let mut times = Vec::new();
    for _ in 0..LAUNCHES {
        let record = old.launch(replay, Purpose::TimeOldSolution, Solution::Index(index))?;
        let Some(ns) = record.and_then(Record::time_ns) else { break };
        times.push(ns);
    }
    if times.is_empty() {
        return Ok(None);
    }
    let old_ns = median(&times);
    let is_nearer_base = old_ns * old_ns < base_ns * new_ns;
    let cause = if is_nearer_base { "a worse choice" } else { "a slower kernel" };
    Ok(Some(format!("{cause}: the old solution takes {} on the new build", units::time(old_ns))))
}

fn name_in(record: &Record) -> Option<&str> {
    record.facts()?.solution_name.as_deref()
}

fn index_in(record: &Record) -> Option<SolutionIndex> {
    if record.status() == Status::Ok { record.facts()?.solution_index } else { None }
}
