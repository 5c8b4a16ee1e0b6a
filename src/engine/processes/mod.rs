//! The executor that starts real clients.

mod alone;
mod build_watch;
mod files;
mod shared;

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use anyhow::Result;

use super::executor::{Claim, Executor};
use super::{Launch, Retry};
use crate::clients::Status;
use crate::machine::lock::{self, Attempt};
use crate::machine::{Gpu, clocks, environment};
use crate::process::{End, Process, signals};
use crate::store::{Record, Run};
use build_watch::BuildWatch;
pub use files::clear as clear_files;
use shared::Trouble;

/// After this many shared processes in a row gave nothing, the batch's other problems run alone.
const MOST_FRUITLESS: usize = 3;

pub struct Processes<'a> {
    run: &'a Run,
    /// The changes that bring back the environment that the run began in.
    restored: Vec<(String, Option<String>)>,
    builds: BuildWatch<'a>,
    shared_processes: AtomicU32,
    /// By index. The workers of one GPU share its claim, which ends with the last of them.
    claims: Mutex<HashMap<u16, Weak<dyn Any + Send + Sync>>>,
}

impl<'a> Processes<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self {
            run,
            restored: environment::restoring(&run.manifest.environment),
            builds: BuildWatch::start(&run.manifest),
            shared_processes: AtomicU32::new(0),
            claims: Mutex::default(),
        }
    }

    /// Gives a client's command its GPU, its time limit and the surroundings of the run's start.
    fn prepare(&self, mut process: Process, launch: &Launch, gpu: Option<&Gpu>) -> Result<Process> {
        let restored =
            self.restored.iter().map(|(name, value)| (name.into(), value.as_ref().map(Into::into)));
        process.env.splice(..0, restored);
        if let Some(gpu) = launch.device(gpu) {
            process = environment::confine(process, gpu);
            let is_shared = self.run.manifest.options.processes_per_gpu() > 1;
            if let Some(option) = launch.client().gpu_lock_option().filter(|_| is_shared) {
                let file = launch.stem.with_file_name(format!("gpu-{}.lock", gpu.index));
                process = process.args([option.into(), file]);
            }
        }
        if process.cwd.is_none() {
            process.cwd = self.run.manifest.cwd.clone().filter(|dir| dir.is_dir());
        }
        files::write_input(launch)?;
        files::restore_checkpoints(launch)?;
        Ok(process.timeout(launch.timeout()))
    }

    /// The last steps before a record counts.
    fn accept(&self, launch: &Launch, record: Record) -> Result<Record> {
        self.builds.ensure_unchanged()?;
        if record.status() == Status::Failed {
            files::ensure_room(&self.run.dir)?;
        }
        files::publish(launch, &record.measurement);
        Ok(record)
    }

    /// `None` if perfctl was interrupted, and the launch does not count.
    fn run_alone_with_retry(&self, launch: &Launch, gpu: Option<&Gpu>) -> Result<Option<Record>> {
        match self.run_alone(launch, gpu)? {
            Some(record) if launch.step.retry == Retry::Once && is_crash_or_hang(&record) => {
                self.run_again(launch, gpu, &record)
            }
            other => Ok(other),
        }
    }

    fn run_again(
        &self,
        launch: &Launch,
        gpu: Option<&Gpu>,
        first: &Record,
    ) -> Result<Option<Record>> {
        files::ensure_room(&self.run.dir)?;
        let reason = first.measurement.reason.clone();
        let (title, why) = (launch.problem.title(), reason.as_deref().unwrap_or_default());
        tracing::warn!("trying {title} again: {why}");
        files::set_aside(launch);
        Ok(self.run_alone(launch, gpu)?.map(|record| Record { first_failure: reason, ..record }))
    }

    /// The record of the launch at which a shared process ended early.
    fn settle(
        &self,
        launch: &Launch,
        gpu: Option<&Gpu>,
        trouble: Trouble,
        was_first: bool,
    ) -> Result<Option<Record>> {
        let failure = match trouble {
            Trouble::Interrupted => return Ok(None),
            Trouble::Unclear => return self.run_alone_with_retry(launch, gpu),
            Trouble::Failed(record) => *record,
        };
        let counts = match (launch.step.retry, failure.status()) {
            (Retry::Once, _) => false,
            (_, Status::Timeout) => true,
            (Retry::IfShared, _) => false,
            // A process that gave nothing at all may have failed over its file of problems.
            (Retry::Never, _) => !was_first,
        };
        if counts { Ok(Some(failure)) } else { self.run_again(launch, gpu, &failure) }
    }
}

impl Executor for Processes<'_> {
    fn claim(&self, gpu: &Gpu) -> Result<Claim> {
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

    fn run(&self, batch: &[Launch], gpu: Option<&Gpu>, done: &mut dyn FnMut(Record)) -> Result<()> {
        let (mut rest, mut fruitless) = (batch, 0);
        while !rest.is_empty() && signals::received().is_none() {
            let record = if rest.len() > 1 && fruitless < MOST_FRUITLESS {
                let (finished, trouble) = self.run_shared(rest, gpu, done)?;
                rest = &rest[finished..];
                let Some(launch) = rest.first() else { break };
                fruitless = if finished == 0 { fruitless + 1 } else { 0 };
                self.settle(launch, gpu, trouble, finished == 0)?
            } else {
                self.run_alone_with_retry(&rest[0], gpu)?
            };
            let Some(record) = record else { break };
            done(self.accept(&rest[0], record)?);
            rest = &rest[1..];
        }
        Ok(())
    }
}

fn is_crash_or_hang(record: &Record) -> bool {
    matches!(record.status(), Status::Failed | Status::Timeout)
}

/// Whether a client's bad end was perfctl's own interruption.
fn was_interrupted(end: End, failed: bool) -> bool {
    // A scheduler signals the client too, which may die before perfctl has seen its own signal.
    if matches!(end, End::Signalled(libc::SIGTERM | libc::SIGINT | libc::SIGHUP)) {
        signals::sleep(Duration::from_millis(250));
    }
    end == End::Interrupted || failed && signals::received().is_some()
}
