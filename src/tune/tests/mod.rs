//! The tuners that choose among a library's solutions, on a simulated library.

mod carry;
mod hipblaslt;
mod rocblas;

use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::selection::{Choice, Conditions, Decision, Group, groups};
use crate::clients::Measurement;
use crate::drive::Goal;
use crate::engine::fake::FakeRun;
use crate::engine::{Launch, Step};
use crate::problem::matmul::{Matmul, SolutionIndex};
use crate::problem::{Problem, Spec};
use crate::stats::Rule;
use crate::store::Purpose;
use crate::suite::{Job, Plan};

const DEFAULT_NS: f64 = 100_000.0;
const FILE: &str = "tuning.txt";

fn gemm(m: u64, calls: u64) -> Job {
    job(Matmul { m, n: 8, k: 8, ..Matmul::default() }, calls)
}

fn job(matmul: Matmul, calls: u64) -> Job {
    Job::new(Problem::new(matmul, Vec::new()).unwrap(), Some(calls))
}

fn matmul_of(problem: &Problem) -> &Matmul {
    let Spec::Matmul(matmul) = &problem.spec else { panic!("a tuner launches only GEMMs") };
    matmul
}

/// GEMMs of one M share an entry.
fn groups_of(jobs: Vec<Job>) -> Vec<Group> {
    groups(Plan { jobs }, |matmul| matmul.m.to_string()).unwrap()
}

/// Whether the launch has an override file with a row for its M and this solution.
fn has_entry(launch: &Launch, index: SolutionIndex) -> bool {
    let Some((_, file)) = &launch.step.input else { return false };
    let wanted = [matmul_of(&launch.problem).m.to_string(), index.to_string()];
    file.lines().any(|row| wanted.iter().all(|own| row.split(',').any(|cell| cell == own)))
}

struct FakeTuning<G> {
    goal: G,
    fake: FakeRun,
    /// Where the override file goes.
    dir: TempDir,
}

struct Tuned {
    /// Those of the groups that were decided.
    choices: Vec<Choice>,
    steps: Vec<Step>,
    file: String,
}

impl<G: Goal + DeserializeOwned> FakeTuning<G> {
    /// `changes` are to the goal as it is stored.
    fn new(jobs: Vec<Job>, changes: Value) -> Self {
        Self::of_groups(groups_of(jobs), changes)
    }

    fn of_groups(groups: Vec<Group>, changes: Value) -> Self {
        let jobs = groups.iter().chain(groups.first()).map(|group| group[0].clone()).collect();
        let mut fake = FakeRun::of_plan(Plan { jobs }, 1);
        fake.run.manifest.arch = Some("gfx942".parse().unwrap());
        let dir = tempfile::tempdir().unwrap();
        let mut goal = json!({
            "groups": groups, "rule": Rule::default(), "file": dir.path().join(FILE),
            "conditions": Conditions::default(), "replays_each_entry": false, "earlier": [],
        });
        for (name, value) in changes.as_object().unwrap() {
            goal[name] = value.clone();
        }
        Self { goal: serde_json::from_value(goal).unwrap(), fake, dir }
    }

    fn launch(
        &self,
        launches: Option<usize>,
        client: impl Fn(&Launch) -> Measurement + Sync,
    ) -> Tuned {
        let run = &self.fake.run;
        let steps = Mutex::new(Vec::new());
        let mut strategy = self.goal.strategy(run).unwrap();
        let ended = self.fake.launch_steps(&mut *strategy, launches, &|_, launch| {
            steps.lock().unwrap().push(launch.step.clone());
            client(launch)
        });
        self.goal.deliver(run, &ended.recorded).unwrap();
        let mut choices = Vec::new();
        for job in 0..run.manifest.plan.jobs.len() {
            choices
                .extend(ended.recorded.decision::<Vec<Choice>>(job).unwrap().unwrap_or_default());
        }
        let file = std::fs::read_to_string(self.dir.path().join(FILE)).unwrap_or_default();
        Tuned { choices, steps: steps.into_inner().unwrap(), file }
    }
}

impl Tuned {
    fn winners(&self) -> Vec<Option<SolutionIndex>> {
        self.choices.iter().map(|choice| choice.winner().map(|winner| winner.index)).collect()
    }

    /// Why the first choice has no winner.
    fn reason(&self) -> String {
        match &self.choices[0].decision {
            Decision::Keep(why) => format!("kept: {why}"),
            Decision::Failed(why) => format!("failed: {why}"),
            Decision::Skipped(why) => format!("skipped: {why}"),
            other => panic!("{other:?}"),
        }
    }

    fn launched(&self, purpose: Purpose) -> Vec<&Matmul> {
        let steps = self.steps.iter().filter(|step| step.purpose == purpose);
        steps.map(|step| matmul_of(step.variant.as_ref().unwrap())).collect()
    }
}

#[test]
fn a_workload_is_grouped_at_its_defaults_with_the_most_work_first() {
    let pinned = Matmul { solution_index: Some(7), ..matmul_of(&gemm(100, 1).problem).clone() };
    let groups = groups_of(vec![gemm(300, 1), gemm(100, 2), job(pinned, 3)]);
    let mut found = Vec::new();
    for job in groups.concat() {
        let matmul = matmul_of(&job.problem);
        found.push((matmul.m, matmul.solution_index, job.calls));
    }
    assert_eq!(found, [(100, None, Some(5)), (300, None, Some(1))]);
}
