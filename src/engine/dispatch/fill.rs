//! Asks the strategy for steps, queues their jobs, and fills a batch from the queue.

use anyhow::Result;

use super::Dispatcher;
use crate::clients::Status;
use crate::engine::batch::{self, JobLaunches};
use crate::engine::launch::Launch;
use crate::engine::queue::Source;
use crate::engine::{Next, Turn, processes};
use crate::store::{Device, Record, Side};

/// The launches chosen for one process so far.
#[derive(Default)]
struct Filling<'a> {
    jobs: Vec<JobLaunches<'a>>,
    /// Their own time, which the batch's limit is on.
    seconds: f64,
    /// What they commit a time budget to.
    budgeted_seconds: f64,
}

impl<'a> Dispatcher<'a, '_> {
    pub(super) fn fill_queue(&mut self, jobs: &[usize]) -> Result<()> {
        let mut jobs = jobs.to_vec();
        if self.workers.len() > 1 {
            // Longest first, so that no GPU is left with a long job while the others idle.
            let seconds = |job: &usize| self.pace.launch_seconds(*job);
            jobs.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
        }
        jobs.sort_by_key(|job| self.recorded.launches_of(*job));
        for job in jobs {
            self.drop_half_pair(job)?;
            let worker = self.reclaim(job)?;
            self.enqueue(job, worker)?;
        }
        for record in self.recorded.records() {
            self.health.remember(&record?);
        }
        Ok(())
    }

    /// A pair that an interruption split starts again, since its halves must run within seconds.
    fn drop_half_pair(&mut self, job: usize) -> Result<()> {
        let records = self.recorded.of(job)?;
        let Some(last) = records.last() else { return Ok(()) };
        // A failure stands, and so does a crash that was tried again.
        let can_be_repeated = last.status() == Status::Ok && last.first_failure.is_none();
        if last.writer != self.journal.writer
            && can_be_repeated
            && let Next::Launch(steps) = self.strategy.next(job, &records)
            && steps.first().is_some_and(|step| step.turn == Turn::ClosesPair)
        {
            let keep = records.len() - 1;
            self.recorded.rewind(self.journal, job, keep)?;
        }
        Ok(())
    }

    /// The worker with the GPU that a job was on. If there is none, the job keeps only the launches
    /// that can be mixed with another GPU's.
    fn reclaim(&mut self, job: usize) -> Result<Option<usize>> {
        let records = self.recorded.of(job)?;
        let Some(last) = records.last().filter(|last| last.device != Device::Host) else {
            // A run on the host has one worker.
            return Ok(records.last().map(|_| job % self.workers.len()));
        };
        let is_its_gpu = |worker: &super::WorkerHandle| {
            let Some(gpu) = worker.gpu else { return false };
            if last.host.as_ref() != self.host {
                return false;
            }
            match self.run.gpu_of(last) {
                Some(identity) => identity == gpu.identity,
                None => last.device == Device::Gpu(gpu.index),
            }
        };
        let worker = self.workers.iter().position(is_its_gpu);
        let keep = self.strategy.kept_on_another_gpu(&records);
        // Slurm gives each task whichever GPU is free, so starting again could go on for ever.
        if worker.is_none() && keep < records.len() && self.host.is_none() {
            let title = self.run.problem(job).title();
            tracing::info!("{title} was on a GPU that is not in use now, so launches are repeated");
            self.recorded.rewind(self.journal, job, keep)?;
            self.pace.restarted(job);
        }
        Ok(worker)
    }

    /// A job's next launches. For a job that is finished, it stores what the strategy decided.
    fn ask(&mut self, job: usize) -> Result<Option<JobLaunches<'a>>> {
        let mut records = self.recorded.of(job)?;
        if let Some(keep) = batch::spoilt_by_sharing(&records)
            && self.kept_alone.insert(job)
        {
            let title = self.run.problem(job).title();
            tracing::info!(
                "{title} gets another solution in each shared process, so it is measured alone"
            );
            self.recorded.rewind(self.journal, job, keep)?;
            self.pace.restarted(job);
            records = self.recorded.of(job)?;
        }
        match self.strategy.next(job, &records) {
            Next::Launch(steps) => {
                let may_share = !self.kept_alone.contains(&job);
                return Ok(JobLaunches::of(&self.run.manifest, job, steps, &records, may_share));
            }
            Next::Decided(decision) => self.recorded.decide(self.journal, job, decision)?,
            Next::Finished => {}
        }
        self.pace.finished(job);
        Ok(None)
    }

    /// Puts a job that has more launches to make with its worker, or in the shared queue.
    pub(super) fn enqueue(&mut self, job: usize, worker: Option<usize>) -> Result<()> {
        let Some(next) = self.ask(job)? else { return Ok(()) };
        let step = next.first_step();
        match (worker, step.turn) {
            (Some(worker), Turn::AtOnce | Turn::ClosesPair) => {
                self.workers[worker].urgent.push(job)
            }
            _ => self.queue.push(Source { worker, key: next.key }, job, step.priority),
        }
        Ok(())
    }

    /// Empty if the worker has nothing to do that the budget allows.
    pub(super) fn next_batch(&mut self, worker: usize) -> Result<Vec<Launch<'a>>> {
        let mut batch = Filling::default();
        self.take_urgent(worker, &mut batch)?;
        while batch.jobs.is_empty() && !self.budget.is_spent() {
            let Some(source) = self.queue.source_for(worker, self.limit.at_a_time.is_some()) else {
                break;
            };
            self.take_queued(source, &mut batch)?;
            // A place in a process may be faster or slower than another, so no problem keeps one.
            self.random.shuffle(&mut batch.jobs);
        }
        Ok(batch.jobs.into_iter().flat_map(|next| next.launches).collect())
    }

    /// The second halves of pairs keep the order of the first, so that their places cancel.
    fn take_urgent(&mut self, worker: usize, batch: &mut Filling<'a>) -> Result<()> {
        for job in std::mem::take(&mut self.workers[worker].urgent) {
            let Some(next) = self.ask(job)? else { continue };
            if batch.jobs.first().is_none_or(|first| first.key.is_some() && first.key == next.key) {
                self.add(next, batch)?;
            } else {
                self.workers[worker].urgent.push(job);
            }
        }
        Ok(())
    }

    fn take_queued(&mut self, source: Source, batch: &mut Filling<'a>) -> Result<()> {
        let most_jobs = match source {
            Source { key: None, .. } => 1,
            Source { worker: None, .. } => self.limit.problems.min(self.fair_share),
            _ if self.budget.counts_only_launches() => {
                self.limit.problems.min(self.limit.problems_on_launch_budget)
            }
            _ => self.limit.problems,
        };
        let most_jobs =
            most_jobs.min(source.worker.and(self.limit.at_a_time).unwrap_or(usize::MAX));
        while batch.jobs.len() < most_jobs
            && batch.seconds < self.limit.seconds
            && !self.budget.is_spent()
        {
            let Some(job) = self.queue.pop(source) else { break };
            if let Some(next) = self.ask(job)? {
                self.add(next, batch)?;
            }
        }
        Ok(())
    }

    /// Adds a job's launches if the budget allows them, and names their files.
    fn add(&mut self, mut next: JobLaunches<'a>, batch: &mut Filling<'a>) -> Result<()> {
        let job = next.launches[0].job;
        let earlier = self.recorded.of(job)?;
        let launches = next.committed_launches();
        if launches > 0 {
            let mut seconds = batch.budgeted_seconds;
            if self.budget.has_time_limit() {
                seconds +=
                    launches as f64 * self.pace.expected_seconds(&next.launches[0], &earlier);
            }
            if !self.budget.allows(launches, seconds, next.first_step().is_optional) {
                self.ran_short = true;
                return Ok(());
            }
            batch.budgeted_seconds = seconds;
        }
        self.budget.spend(launches);
        for (offset, launch) in next.launches.iter_mut().enumerate() {
            launch.stem = self.run.stem(self.journal.writer, job, earlier.len() + offset);
            if offset == 0 && is_first_result(launch, &earlier) {
                launch.publish_to = Some(self.run.first_stem(job));
            }
            if self.recorded.was_rewound(job) {
                processes::clear_files(launch);
            }
        }
        batch.seconds += next.own_seconds();
        batch.jobs.push(next);
        Ok(())
    }
}

/// Whether this is the launch whose files go where rrperf expects them.
fn is_first_result(launch: &Launch, earlier: &[Record]) -> bool {
    let step = &launch.step;
    step.side == Side::New
        && step.purpose.gives_result()
        && step.profiler.is_empty()
        && !earlier.iter().any(|record| record.side == Side::New && record.purpose.gives_result())
}
