//! One GEMM as a tuner launches it: under the application's conditions, and for a set time.

use serde::{Deserialize, Serialize};

use super::Times;
use crate::clients::Facts;
use crate::engine::{Step, estimate};
use crate::goals::replay::{Pending, Replay};
use crate::problem::matmul::Matmul;
use crate::problem::{Problem, Spec};
use crate::store::{KernelTime, Manifest, Purpose};
use crate::suite::Job;

/// What the application is like, beyond its GEMMs. The default leaves them as they are written.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    /// The rotating buffer in MiB, for a GEMM that has none of its own.
    pub rotating: u32,
    /// The most bytes of workspace that a solution may need, where that is known.
    pub workspace: Option<u64>,
}

/// How long a launch times each solution.
#[derive(Clone, Copy)]
pub struct Length {
    timed_ns: f64,
    fewest_calls: u32,
    most_calls: u32,
    /// The warm-up's calls over the timed ones. There is always one, which loads the kernel.
    warm_up: f64,
}

impl Length {
    /// To see whether it runs, or is right.
    pub const ONCE: Self = Self { timed_ns: 0.0, fewest_calls: 1, most_calls: 1, warm_up: 0.0 };
    /// For thousands of solutions in a row, which keep the GPU warm for each other. A client
    /// rotates through no more buffers than it makes calls, so fewer would run from the cache.
    pub const SURVEY: Self = Self { timed_ns: 5e5, fewest_calls: 1, most_calls: 100, warm_up: 0.0 };
    pub const SHORT: Self = Self { timed_ns: 5e6, fewest_calls: 2, most_calls: 200, warm_up: 0.25 };
    pub const FIRST: Self = Self { timed_ns: 3e7, fewest_calls: 2, most_calls: 500, warm_up: 0.5 };
    pub const FULL: Self = Self { timed_ns: 1e8, fewest_calls: 3, most_calls: 500, warm_up: 0.5 };
}

#[derive(Clone)]
pub struct Gemm {
    /// Its place in its group.
    pub member: usize,
    problem: Problem,
    pub calls: f64,
    /// The time of one call at the default: an estimate, until that has been launched.
    pub call_ns: f64,
    /// What that launch said.
    pub default: Facts,
    pub shares_process: bool,
    conditions: Conditions,
    /// The most timed kernel time, where the user set it.
    most_timed_ns: f64,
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
            conditions,
            most_timed_ns: match manifest.options.kernel_time {
                KernelTime::Seconds(seconds) => seconds / 2.0 * 1e9,
                KernelTime::Usual | KernelTime::Full => f64::INFINITY,
            },
        }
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
        let (warm_up, timed) = self.counts(length);
        f64::from(warm_up + timed) * self.call_ns / 1e9
    }

    fn counts(&self, length: Length) -> (u32, u32) {
        let wanted = length.timed_ns.min(self.most_timed_ns) / self.call_ns;
        let timed = (wanted as u32).clamp(length.fewest_calls, length.most_calls);
        (((f64::from(timed) * length.warm_up).ceil() as u32).max(1), timed)
    }

    /// A rough time with each of these solutions. One that fails is left out.
    pub fn time_each(
        &self,
        replay: &mut Replay,
        indices: &[i32],
        length: Length,
    ) -> Pending<Times> {
        let step_of = |index: &i32| self.step(Purpose::Screen, Some(*index), length);
        let records = replay.launch_all(indices.iter().map(step_of).collect())?;
        let mut times = Times::new();
        for (index, record) in indices.iter().zip(records) {
            times.extend(record.time_ns().map(|ns| (*index, ns)));
        }
        Ok(times)
    }

    /// A launch with this solution, or the default.
    pub fn step(&self, purpose: Purpose, index: Option<i32>, length: Length) -> Step {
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
                (matmul.cold_iters, matmul.iters) = self.counts(length);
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
