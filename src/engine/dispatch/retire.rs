//! Tests a GPU whose launches keep failing, and takes it out of use if it is broken.

use anyhow::Result;
use indexmap::IndexSet;

use super::{Dispatcher, State};
use crate::clients::Status;
use crate::engine::{Launch, processes};
use crate::store::Record;

impl Dispatcher<'_, '_> {
    pub(super) fn needs_test(&self, worker: usize) -> bool {
        // A broken GPU's last failures are too few to look suspicious, so they are tested as well.
        let has_other_gpu = self.workers.len() > self.run.manifest.options.processes_per_gpu();
        let is_done = has_other_gpu && !self.has_work(worker);
        self.health.is_suspect(worker) || self.health.streak(worker) > 0 && is_done
    }

    /// Returns whether there is a problem that is known to work.
    pub(super) fn start_test(&mut self, worker: usize) -> Result<bool> {
        let Some((job, step)) = self.health.test() else { return Ok(false) };
        let mut launch = Launch::new(&self.run.manifest, job, step, &self.recorded.of(job)?);
        launch.stem = self.run.launch_dir(self.journal.writer).join(format!("gpu-test.{worker}"));
        processes::clear_files(&launch);
        self.workers[worker].give(State::Testing, vec![launch]);
        Ok(true)
    }

    /// Failing is fast, so a GPU that cannot be tested yet would take every job if it did not wait.
    pub(super) fn should_wait(&self, worker: usize) -> bool {
        (0..self.workers.len()).any(|other| {
            matches!(self.workers[other].state, State::Starting | State::Measuring)
                && self.health.streak(other) < self.health.streak(worker)
        })
    }

    pub(super) fn finish_test(&mut self, worker: usize, test: &Record) -> Result<()> {
        if !matches!(test.status(), Status::Failed | Status::Timeout) {
            self.health.clear(worker);
            return Ok(());
        }
        let index = self.workers[worker].gpu.map_or(0, |gpu| gpu.index);
        let reason = test.measurement.reason.as_deref().unwrap_or_default();
        let cause = format!("it also fails a problem that is known to work ({reason})");
        tracing::warn!("retiring GPU {index}: {cause}");
        self.recorded.note(self.journal, format!("GPU {index} was retired: {cause}."))?;
        if let Some(gpu) = self.workers[worker].gpu {
            self.recorded.retire(self.journal, gpu, self.host)?;
        }
        self.workers[worker].dismiss();
        if self.workers.iter().all(|worker| worker.state == State::Gone) {
            return Ok(());
        }
        self.move_jobs(worker)
    }

    /// Starts a retired GPU's unfinished and failed jobs again on the others, so that all of a
    /// problem's launches are from one GPU.
    fn move_jobs(&mut self, worker: usize) -> Result<()> {
        let suspect = self.health.first_to_fail(worker);
        let mut jobs: IndexSet<usize> = IndexSet::from_iter(self.queue.take_from(worker));
        jobs.extend(std::mem::take(&mut self.workers[worker].urgent));
        jobs.extend(self.health.clear(worker));
        for job in jobs {
            let is_wrong = |record: &Record| record.status() == Status::Wrong;
            if self.suspected.contains(&job) || self.recorded.of(job)?.iter().any(is_wrong) {
                // Its failure stands: it has broken two GPUs, or no GPU explains it.
                self.enqueue(job, None)?;
            } else if suspect == Some(job) {
                self.suspected.insert(job);
                self.postponed.push(job);
            } else {
                self.restart(job)?;
            }
        }
        Ok(())
    }

    pub(super) fn release_postponed(&mut self) -> Result<()> {
        let has_gpu = self.workers.iter().any(|worker| worker.state != State::Gone);
        for job in std::mem::take(&mut self.postponed) {
            if has_gpu && !self.budget.is_spent() {
                self.restart(job)?;
            }
        }
        Ok(())
    }

    fn restart(&mut self, job: usize) -> Result<()> {
        self.recorded.rewind(self.journal, job, 0)?;
        self.pace.restarted(job);
        self.enqueue(job, None)
    }
}
