//! What all the clients that one perfctl starts have in common: GPU claims, logs and surroundings.

use super::build_watch::BuildWatch;
use super::files;
use super::log::CommonLogs;
use crate::clients::Status;
use crate::engine::executor::{Claim, Delivery};
use crate::engine::{Budget, Launch, Turn};
use crate::machine::lock::{self, Attempt};
use crate::machine::{Gpu, clocks, environment};
use crate::process::{End, Process, signals};
use crate::store::{Record, Run};
use anyhow::Result;
use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

pub struct Processes<'a> {
    pub(super) run: &'a Run,
    budget: &'a Budget,
    /// The changes that bring back the environment that the run began in.
    restored: Vec<(String, Option<String>)>,
    builds: BuildWatch<'a>,
    pub(super) shared_processes: AtomicU32,
    pub(super) logs: CommonLogs,
    /// By index. The workers of one GPU share its claim, which ends with the last of them.
    claims: Mutex<HashMap<u16, Weak<dyn Any + Send + Sync>>>,
}

impl<'a> Processes<'a> {
    pub fn new(run: &'a Run, budget: &'a Budget) -> Self {
        Self {
            run,
            budget,
            restored: environment::restoring(&run.manifest.environment),
            builds: BuildWatch::start(&run.manifest),
            shared_processes: AtomicU32::new(0),
            logs: CommonLogs::default(),
            claims: Mutex::default(),
        }
    }

    /// Gives a client's command its GPU, its time limit and the surroundings of the run's start.
    pub(super) fn prepare(
        &self,
        mut process: Process,
        launch: &Launch,
        gpu: Option<&Gpu>,
    ) -> Result<Process> {
        let restored =
            self.restored.iter().map(|(name, value)| (name.into(), value.as_ref().map(Into::into)));
        process.env.splice(..0, restored);
        if let Some(gpu) = launch.device(gpu) {
            process = environment::confine(process, gpu);
            let is_shared = self.run.manifest.options.processes_per_gpu() > 1;
            if is_shared && let Some(option) = launch.client().gpu_lock_option() {
                let file = launch.stem.with_file_name(format!("gpu-{}.lock", gpu.index));
                process = process.args([option.into(), file]);
            }
        }
        if process.cwd.is_none() {
            process.cwd = self.run.manifest.cwd.clone().filter(|dir| dir.is_dir());
        }
        files::write_input(launch)?;
        files::restore_checkpoints(launch)?;
        process.deadline = self.budget.deadline();
        Ok(process.timeout(launch.timeout()))
    }

    /// From now on, launches may be left unmade.
    pub(super) fn is_stopping(&self) -> bool {
        signals::received().is_some() || !self.budget.has_time_left()
    }

    /// A pair that was opened in time is closed, if that takes no longer than the budget's grace.
    pub(super) fn may_start(&self, launch: &Launch) -> bool {
        let may_close = launch.step.turn == Turn::ClosesPair
            && signals::received().is_none()
            && !self.budget.is_overdue();
        may_close || !self.is_stopping()
    }

    /// For a launch that was interrupted after running for so long.
    pub(super) fn report_overrun(
        &self,
        launch: &Launch,
        ran_for: Duration,
        deliver: &mut dyn FnMut(Delivery),
    ) {
        if self.budget.is_overdue() && ran_for >= self.budget.grace() {
            deliver(Delivery::Overran { job: launch.job });
        }
    }

    pub(super) fn claim_gpu(&self, gpu: &Gpu) -> Result<Claim> {
        let mut claims = self.claims.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(claim) = claims.get(&gpu.index).and_then(Weak::upgrade) {
            return Ok(Claim::Taken(Box::new(claim)));
        }
        match lock::try_gpu(gpu, &format!("run {}", self.run.dir.display()))? {
            Attempt::Taken(lock) => {
                let pinned = clocks::prepare(gpu, &self.run.manifest.options.clocks)?;
                // In this order, so that the clocks are restored before the lock is released.
                let claim: Arc<dyn Any + Send + Sync> = Arc::new((pinned, lock));
                claims.insert(gpu.index, Arc::downgrade(&claim));
                Ok(Claim::Taken(Box::new(claim)))
            }
            Attempt::Held(holder) => Ok(Claim::Held(holder.to_string())),
        }
    }

    /// The last steps before a record counts.
    pub(super) fn accept(&self, launch: &Launch, record: Record) -> Result<Delivery> {
        self.builds.ensure_unchanged()?;
        if record.status() == Status::Failed {
            files::ensure_room(&self.run.dir)?;
        }
        files::publish(launch, &record.measurement);
        Ok(Delivery::Made(Box::new(record)))
    }
}

/// Whether a client's bad end was perfctl's own interruption.
pub(super) fn was_interrupted(end: End, failed: bool) -> bool {
    // A scheduler signals the client too, which may die before perfctl has seen its own signal.
    if matches!(end, End::Signalled(libc::SIGTERM | libc::SIGINT | libc::SIGHUP)) {
        signals::sleep(Duration::from_millis(250));
    }
    end == End::Interrupted || failed && signals::received().is_some()
}
