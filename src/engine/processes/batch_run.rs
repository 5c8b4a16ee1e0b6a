//! Makes a batch's launches so that each ends as it would in a process of its own.
//!
//! A shared process's records are delivered as they come. They stand if it exits with 0, or if it
//! ends at a problem that fails alone too. Otherwise any of them may be to blame, so they are
//! withdrawn and made again in halves.

use std::time::Instant;

use anyhow::Result;

use super::shared::{Shared, Trouble};
use super::{Processes, files};
use crate::clients::Status;
use crate::engine::executor::{Claim, Delivery, Executor};
use crate::engine::{Launch, Retry};
use crate::machine::Gpu;

use crate::store::Record;

/// After this many shared processes in a row gave nothing, the batch's other problems run alone.
const MOST_FRUITLESS: usize = 3;
/// They also do after this many bad exits, which is enough to find two culprits among 200.
const MOST_BAD_EXITS: usize = 16;

impl Executor for Processes<'_> {
    fn claim(&self, gpu: &Gpu) -> Result<Claim> {
        self.claim_gpu(gpu)
    }

    fn run(
        &self,
        batch: &[Launch],
        gpu: Option<&Gpu>,
        deliver: &mut dyn FnMut(Delivery),
    ) -> Result<()> {
        if batch[0].is_live() {
            return self.run_builtin(batch, gpu, deliver);
        }
        BatchRun::new(self, gpu, deliver).make(&Vec::from_iter(batch))
    }
}

struct BatchRun<'a> {
    processes: &'a Processes<'a>,
    gpu: Option<&'a Gpu>,
    deliver: &'a mut dyn FnMut(Delivery),
    fruitless: usize,
    bad_exits: usize,
    /// The launches that have failed in a process of their own.
    failures: usize,
}

impl<'a> BatchRun<'a> {
    pub fn new(
        processes: &'a Processes<'a>,
        gpu: Option<&'a Gpu>,
        deliver: &'a mut dyn FnMut(Delivery),
    ) -> Self {
        Self { processes, gpu, deliver, fruitless: 0, bad_exits: 0, failures: 0 }
    }

    pub fn make(&mut self, mut rest: &[&Launch]) -> Result<()> {
        while rest.first().is_some_and(|next| self.processes.may_start(next)) {
            let may_share = self.fruitless < MOST_FRUITLESS && self.bad_exits < MOST_BAD_EXITS;
            let made = if rest.len() > 1 && may_share {
                self.make_shared(rest)?
            } else {
                let Some(record) = self.run_alone_with_retry(rest[0])? else { break };
                self.finish(rest[0], record)?;
                1
            };
            rest = &rest[made..];
        }
        Ok(())
    }

    /// Starts one shared process, and returns how many of the launches that has dealt with.
    fn make_shared(&mut self, batch: &[&Launch]) -> Result<usize> {
        let Shared { finished, identified, wrong_jobs, trouble } =
            self.processes.run_shared(batch, self.gpu, self.deliver)?;
        self.fruitless = if finished == 0 { self.fruitless + 1 } else { 0 };
        let unidentified = &batch[identified..finished];
        self.withdraw(unidentified);
        let mut suspects = batch[..identified].to_vec();
        // A second try could hide a race.
        suspects.retain(|launch| !wrong_jobs.contains(&launch.job));

        let record = match trouble {
            None => return Ok(finished),
            Some(Trouble::Interrupted) => None,
            Some(Trouble::BadExit(reason)) => {
                self.find_culprits(&suspects, &reason, !wrong_jobs.is_empty())?;
                return Ok(finished);
            }
            Some(Trouble::Unclear) => self.run_alone_with_retry(batch[finished])?,
            Some(Trouble::Failed(failure)) => {
                // A process that gave nothing at all may have failed over its file of problems.
                let is_its_own = finished > 0 && unidentified.is_empty();
                let counts = failure.status() == Status::Wrong
                    || batch[finished].step.retry == Retry::Never && is_its_own;
                if counts { Some(*failure) } else { self.run_again(batch[finished], &failure)? }
            }
        };
        let Some(record) = record else { return Ok(batch.len()) };
        if record.status().fails_run() {
            suspects.clear();
        }
        self.withdraw(&suspects);
        suspects.extend(unidentified);
        self.make_in_halves(&suspects)?;
        // After an interruption it could take the place of a launch that was not made again.
        if suspects.is_empty() || !self.processes.is_stopping() {
            self.finish(batch[finished], record)?;
        }
        Ok(finished + 1)
    }

    /// For a process that ended badly after its last problem.
    fn find_culprits(&mut self, suspects: &[&Launch], reason: &str, has_wrong: bool) -> Result<()> {
        let Some((last, others)) = suspects.split_last() else { return Ok(()) };
        if self.bad_exits == 0 {
            tracing::warn!("measuring a process's problems again in smaller groups: {reason}");
        }
        self.bad_exits += 1;
        self.withdraw(suspects);
        let failures_before = self.failures;
        self.make_in_halves(others)?;
        if self.processes.is_stopping() {
            return Ok(());
        }
        let Some(mut record) = self.run_alone_with_retry(last)? else { return Ok(()) };
        // A fault that did not come back is kept, as that of any first try is.
        if self.failures == failures_before && !has_wrong && !record.status().fails_run() {
            record.first_failure.get_or_insert_with(|| reason.into());
        }
        self.finish(last, record)
    }

    fn make_in_halves(&mut self, launches: &[&Launch]) -> Result<()> {
        let (first, second) = launches.split_at(launches.len() / 2);
        self.make(first)?;
        self.make(second)
    }

    /// They must be the last that were delivered for their jobs.
    fn withdraw(&mut self, launches: &[&Launch]) {
        for launch in launches {
            (self.deliver)(Delivery::Withdrawn { job: launch.job });
        }
    }

    fn finish(&mut self, launch: &Launch, record: Record) -> Result<()> {
        self.failures += usize::from(record.status().fails_run());
        (self.deliver)(self.processes.accept(launch, record)?);
        Ok(())
    }

    /// `None` if perfctl was interrupted, and the launch does not count.
    fn run_alone(&mut self, launch: &Launch) -> Result<Option<Record>> {
        let started = Instant::now();
        let record = self.processes.run_alone(launch, self.gpu)?;
        if record.is_none() {
            self.processes.report_overrun(launch, started.elapsed(), self.deliver);
        }
        Ok(record)
    }

    fn run_alone_with_retry(&mut self, launch: &Launch) -> Result<Option<Record>> {
        match self.run_alone(launch)? {
            Some(record) if launch.step.retry == Retry::Once && is_crash_or_hang(&record) => {
                self.run_again(launch, &record)
            }
            other => Ok(other),
        }
    }

    fn run_again(&mut self, launch: &Launch, first: &Record) -> Result<Option<Record>> {
        files::ensure_room(&self.processes.run.dir)?;
        let first_failure = first.measurement.reason.clone();
        let why = first_failure.as_deref().unwrap_or_default();
        tracing::warn!("trying {} again: {why}", launch.problem.title());
        files::set_aside(launch);
        let record = self.run_alone(launch)?;
        Ok(record.map(|record| Record { first_failure, ..record }))
    }
}

fn is_crash_or_hang(record: &Record) -> bool {
    matches!(record.status(), Status::Failed | Status::Timeout)
}
