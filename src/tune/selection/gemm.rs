//! One GEMM as a tuner launches it: under the application's conditions, and for a set time.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clients::Facts;
use crate::engine::{Pending, Replay, Step, estimate};
use crate::machine::roofline;
use crate::problem::matmul::{Matmul, SolutionIndex};
use crate::problem::{Length, Problem, Spec};
use crate::store::{KernelTime, Manifest, Purpose};
use crate::suite::Job;

/// Nanoseconds by solution index.
pub type Times = IndexMap<SolutionIndex, f64>;

/// What the application is like, beyond its GEMMs. The default leaves them as they are written.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    /// The rotating buffer in MiB, for a GEMM that has none of its own.
    pub rotating: u32,
    /// The most bytes of workspace that a solution may need, where that is known.
    pub workspace: Option<u64>,
}

#[derive(Clone)]
pub struct Gemm {
    /// Its place in its group.
    pub member: usize,
    pub problem: Problem,
    pub calls: f64,
    /// The time of one call at the default: an estimate, until that has been launched.
    pub call_ns: f64,
    /// What that launch said.
    pub default: Facts,
    pub shares_process: bool,
    /// Its pairs take sustained turns, each of which lasts a second.
    pub is_sustained: bool,
    conditions: Conditions,
    /// What a launch with a process of its own costs beyond its kernels.
    pub overhead_seconds: f64,
}

impl Gemm {
    pub(super) fn new(
        manifest: &Manifest,
        member: usize,
        job: &Job,
        conditions: Conditions,
    ) -> Self {
        Self {
            member,
            problem: job.problem.clone(),
            calls: job.calls.unwrap_or(1) as f64,
            call_ns: estimate::call_seconds(&job.problem.spec, manifest.arch.as_ref()) * 1e9,
            default: Facts::default(),
            shares_process: false,
            is_sustained: false,
            conditions,
            overhead_seconds: 0.0,
        }
    }

    /// Whether the built-in client runs it, and would give it sustained turns.
    pub fn takes_sustained_turns(&self, manifest: &Manifest) -> bool {
        manifest.build.client(&self.problem).is_builtin()
            && manifest.options.kernel_time == KernelTime::Usual
            && roofline::may_be_limited_by_compute(
                &self.problem.spec,
                self.call_ns,
                manifest.gpus.first(),
            )
    }

    /// What it costs the application at the default.
    pub fn total_ns(&self) -> f64 {
        self.calls * self.call_ns
    }

    /// The workspace that its launches allow.
    pub fn workspace(&self) -> u64 {
        let own = if let Spec::Matmul(matmul) = &self.problem.spec { matmul.workspace } else { 0 };
        self.conditions.workspace.unwrap_or(own)
    }

    /// The kernel time of a launch, for one solution as fast as the default.
    pub fn seconds(&self, length: Length) -> f64 {
        let counts = length.counts(self.call_ns, 1e9);
        f64::from(counts.warm_up + counts.timed) * self.call_ns / 1e9
    }

    /// A rough time with each of these solutions. One that fails is left out.
    pub fn time_each(
        &self,
        replay: &mut Replay,
        indices: &[SolutionIndex],
        length: Length,
    ) -> Pending<Times> {
        let step_of = |index: &SolutionIndex| self.step(Purpose::Screen, Some(*index), length);
        let records = replay.launch_all(indices.iter().map(step_of).collect())?;
        let mut times = Times::new();
        for (index, record) in indices.iter().zip(records) {
            times.extend(record.time_ns().map(|ns| (*index, ns)));
        }
        Ok(times)
    }

    /// A launch with this solution, or the default.
    pub fn step(&self, purpose: Purpose, index: Option<SolutionIndex>, length: Length) -> Step {
        self.edited_step(purpose, length, |matmul| matmul.solution_index = index)
    }

    pub fn edited_step(
        &self,
        purpose: Purpose,
        length: Length,
        edit: impl FnOnce(&mut Matmul),
    ) -> Step {
        let variant = self.problem.edited(|spec| {
            if let Spec::Matmul(matmul) = spec {
                let counts = length.counts(self.call_ns, 1e9);
                matmul.cold_iters = counts.warm_up;
                matmul.iters = counts.timed;
                matmul.workspace = self.workspace();
                if matmul.rotating == 0 {
                    matmul.rotating = self.conditions.rotating;
                }
                edit(matmul);
            }
            Ok(())
        });
        Step { purpose, variant: variant.ok(), ..Step::default() }
    }
}
