//! How the next launches are chosen. This is all that tells a plain run from a gate or a tuner.

use anyhow::Result;

use super::step::{BatchLimit, Step};
use super::{Launch, inspection};
use crate::clients::Status;
use crate::store::{Purpose, Record, Recorded, Run};

pub enum Next {
    /// The launches that can be made before the strategy must see a result, in order. The engine
    /// makes those that can share the first one's process, and asks again.
    Launch(Vec<Step>),
    Finished,
    /// Finished, with a decision to store. The strategy is not asked about the job again.
    Decided(serde_json::Value),
}

/// A straight-line strategy's decision, if the job has one to store.
impl<T: serde::Serialize> From<Result<Option<T>, Vec<Step>>> for Next {
    fn from(pending: Result<Option<T>, Vec<Step>>) -> Self {
        match pending {
            Err(steps) => Self::Launch(steps),
            Ok(None) => Self::Finished,
            Ok(Some(decision)) => {
                serde_json::to_value(decision).map_or(Self::Finished, Self::Decided)
            }
        }
    }
}

impl From<Step> for Next {
    fn from(step: Step) -> Self {
        Self::Launch(vec![step])
    }
}

/// A last job that checks what the others found, and is no problem of the user's.
#[derive(Clone, Copy)]
pub struct FinalCheck {
    pub job: usize,
    /// Known once the other jobs are decided.
    pub launches: usize,
}

/// Its choices must depend only on the journal and the manifest. That is what lets any run be
/// resumed, or split over GPUs and machines.
pub trait Strategy {
    /// Shows the strategy the whole run: before the first launch, and whenever no job has a step left.
    fn review(&mut self, _recorded: &Recorded) -> Result<()> {
        Ok(())
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next;

    /// About how many launches a job takes, for estimates.
    fn usual_launches(&self) -> usize;

    /// About how long a job takes in all, where its launches are unlike its problem's own.
    fn job_seconds(&self, _job: usize) -> Option<f64> {
        None
    }

    /// What its next launches are for, if it has stages.
    fn doing(&self) -> Option<&'static str> {
        None
    }

    fn final_check(&self) -> Option<FinalCheck> {
        None
    }

    fn batch_limit(&self) -> BatchLimit {
        BatchLimit::default()
    }

    /// The first of a job's launches that `--retry-failed` should make again.
    fn first_to_retry(&self, records: &[Record]) -> Option<usize> {
        let failed = records.iter().position(|record| record.status().fails_run())?;
        may_retry(records).then_some(failed)
    }

    /// How many of an unfinished job's launches still count when it must go on on another GPU.
    fn kept_on_another_gpu(&self, records: &[Record]) -> usize {
        records.len()
    }
}

/// An answer that is wrong only now and then is a race, which a second try would hide.
pub fn may_retry(records: &[Record]) -> bool {
    records.iter().all(|record| record.status() != Status::Wrong)
}

/// The run's jobs that still have launches to make.
pub fn unfinished(
    run: &Run,
    recorded: &Recorded,
    strategy: &mut dyn Strategy,
) -> Result<Vec<usize>> {
    if recorded.is_concluded() {
        return Ok(Vec::new());
    }
    strategy.review(recorded)?;
    let mut left = Vec::new();
    for job in 0..run.manifest.plan.jobs.len() {
        if !recorded.is_decided(job)
            && matches!(strategy.next(job, &recorded.of(job)?), Next::Launch(_))
        {
            left.push(job);
        }
    }
    Ok(left)
}

/// What a new run would launch first for a job.
pub fn first_launches<'a>(
    run: &'a Run,
    strategy: &mut dyn Strategy,
    job: usize,
) -> Vec<Launch<'a>> {
    let Next::Launch(steps) = strategy.next(job, &[]) else { return Vec::new() };
    steps.into_iter().map(|step| Launch::new(&run.manifest, job, step, &[])).collect()
}

/// The same launch a fixed number of times, unless it fails or is skipped.
pub struct Repeat(pub usize);

impl Strategy for Repeat {
    fn next(&mut self, _job: usize, records: &[Record]) -> Next {
        let timed = records.iter().filter(|record| record.purpose == Purpose::Time).count();
        // An inspection that fails only leaves the answer unchecked.
        let is_sound =
            |record: &Record| record.status() == Status::Ok || record.purpose == Purpose::Inspect;
        if timed < self.0 && records.iter().all(is_sound) {
            let is_first = timed == 0;
            return Step { checks_answer: is_first, identifies_code: is_first, ..Step::default() }
                .into();
        }
        inspection::of_other_solutions(records).pop().map_or(Next::Finished, Next::from)
    }

    fn usual_launches(&self) -> usize {
        self.0
    }

    /// Two GPUs of one model differ, and a result must not be a mix of both.
    fn kept_on_another_gpu(&self, _records: &[Record]) -> usize {
        0
    }
}
