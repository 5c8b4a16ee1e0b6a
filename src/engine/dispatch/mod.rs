//! Hands batches to the workers, and writes down what comes back. Only this thread writes and prints.

mod fill;
mod retire;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;

use super::budget::Budget;
use super::estimate::Pace;
use super::executor::{Delivery, Executor};
use super::health::Health;
use super::progress::Progress;
use super::queue::Queue;
use super::worker::{Event, Worker};
use super::{BatchLimit, Launch, Strategy};
use crate::machine::Gpu;
use crate::process::signals;
use crate::store::{Journal, Record, Recorded, Run};

const TICK: Duration = Duration::from_millis(100);

/// Why launching ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Finished,
    Interrupted(i32),
    BudgetSpent,
    /// Every GPU has been retired.
    NoGpuLeft,
    /// Slurm has the work, and nothing waits for it.
    Submitted,
    /// Someone else cancelled its Slurm jobs.
    Cancelled,
}

/// Where launches are made.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub executor: &'a dyn Executor,
    /// With none, there is one worker, on the host.
    pub gpus: &'a [Gpu],
    /// Recorded with each launch, in a run that spans machines.
    pub host: Option<&'a Arc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Starting,
    /// For another perfctl to release the GPU.
    Waiting,
    Idle,
    Measuring,
    /// Running a problem known to work, to see whether the GPU does.
    Testing,
    Gone,
}

/// The dispatcher's end of a worker.
struct WorkerHandle<'a> {
    gpu: Option<&'a Gpu>,
    state: State,
    batches: Option<Sender<Vec<Launch<'a>>>>,
    /// The jobs of its batch, in order.
    running: Vec<usize>,
    /// Jobs whose next launch must not wait for their turn.
    urgent: Vec<usize>,
}

struct Dispatcher<'a, 'b> {
    run: &'a Run,
    host: Option<&'a Arc<str>>,
    recorded: &'b mut Recorded,
    journal: &'b mut Journal,
    strategy: &'b mut dyn Strategy,
    budget: &'b Budget,
    workers: Vec<WorkerHandle<'a>>,
    queue: Queue,
    limit: BatchLimit,
    /// The most jobs that a GPU takes from the shared queue at once.
    fair_share: usize,
    health: Health,
    /// Jobs that may have broken a GPU. They wait until all else is done.
    postponed: Vec<usize>,
    /// Every job that has been postponed, which happens once.
    suspected: HashSet<usize>,
    /// Jobs whose solution depends on what else their process runs.
    kept_alone: HashSet<usize>,
    pace: Pace<'a>,
    progress: Progress<'a>,
    random: fastrand::Rng,
    /// A job was passed over for lack of budget.
    ran_short: bool,
    error: Option<anyhow::Error>,
}

/// What a dispatcher reads and writes.
pub struct Ledger<'b> {
    pub recorded: &'b mut Recorded,
    pub journal: &'b mut Journal,
    pub budget: &'b Budget,
}

/// Launches until the jobs are finished or something stops it. Whatever happens, the journal holds
/// every launch that ended.
pub fn dispatch(
    run: &Run,
    jobs: &[usize],
    site: Site,
    strategy: &mut dyn Strategy,
    Ledger { recorded, journal, budget }: Ledger,
) -> Result<Stop> {
    // One for each worker. Every GPU comes once before any comes twice.
    let mut gpus =
        Vec::from_iter(site.gpus.iter().map(Some)).repeat(run.manifest.options.processes_per_gpu());
    if gpus.is_empty() {
        gpus.push(None);
    }
    let mut limit = strategy.batch_limit();
    limit.problems = limit.problems.min(run.manifest.options.batch_size.unwrap_or(usize::MAX));
    let pace = Pace::of(&run.manifest, recorded, jobs, strategy, site.gpus.len())?;
    let progress = Progress::start(run, jobs, strategy, &pace, budget.clone());
    let mut dispatcher = Dispatcher {
        run,
        host: site.host,
        random: fastrand::Rng::with_seed(run.manifest.options.seed ^ recorded.launches() as u64),
        recorded,
        journal,
        strategy,
        budget,
        workers: Vec::new(),
        queue: Queue::new(gpus.len()),
        limit,
        // Several turns each, so that a GPU with long problems takes fewer.
        fair_share: if gpus.len() > 1 { jobs.len().div_ceil(4 * gpus.len()) } else { usize::MAX },
        health: Health::new(gpus.len()),
        postponed: Vec::new(),
        suspected: HashSet::new(),
        kept_alone: HashSet::new(),
        pace,
        progress,
        ran_short: false,
        error: None,
    };
    std::thread::scope(|scope| {
        let (events, inbox) = mpsc::channel();
        for (number, gpu) in gpus.into_iter().enumerate() {
            let (sender, batches) = mpsc::channel();
            let worker =
                Worker { number, executor: site.executor, gpu, batches, events: events.clone() };
            scope.spawn(move || worker.serve());
            dispatcher.workers.push(WorkerHandle {
                gpu,
                state: State::Starting,
                batches: Some(sender),
                running: Vec::new(),
                urgent: Vec::new(),
            });
        }
        // Taken by value: dropping the dispatcher hangs up on the workers, which the scope then joins.
        dispatcher.direct(jobs, &inbox)
    })
}

impl<'a> Dispatcher<'a, '_> {
    fn direct(mut self, jobs: &[usize], inbox: &Receiver<(usize, Event)>) -> Result<Stop> {
        self.fill_queue(jobs)?;
        loop {
            let stopping =
                self.error.is_some() || signals::received().is_some() || self.budget.is_overdue();
            if !stopping {
                self.error = self.hand_out_work().err();
            }
            if !self.any(&[State::Measuring, State::Testing]) {
                if stopping || !self.may_get_work() && self.postponed.is_empty() {
                    break;
                }
                if !self.may_get_work() {
                    self.error = self.release_postponed().err();
                    continue;
                }
                if !self.any(&[State::Starting]) {
                    self.release_idle_gpus();
                }
            }
            match inbox.recv_timeout(TICK) {
                Ok((worker, event)) => {
                    if let Err(error) = self.receive(worker, event) {
                        self.error.get_or_insert(error);
                    }
                }
                Err(RecvTimeoutError::Timeout) => self.progress.tick(&self.pace),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        self.journal.sync()?;
        let is_unfinished = self.ran_short
            || !self.queue.is_empty()
            || self.workers.iter().any(|worker| !worker.urgent.is_empty());
        Ok(match signals::received() {
            Some(signal) => Stop::Interrupted(signal),
            None if self.workers.iter().all(|worker| worker.state == State::Gone) => {
                Stop::NoGpuLeft
            }
            None if is_unfinished => Stop::BudgetSpent,
            None => Stop::Finished,
        })
    }

    fn any(&self, states: &[State]) -> bool {
        self.workers.iter().any(|worker| states.contains(&worker.state))
    }

    fn has_work(&self, worker: usize) -> bool {
        !self.workers[worker].urgent.is_empty() || self.queue.has_work_for(worker)
    }

    fn may_get_work(&self) -> bool {
        let can_work =
            |worker: usize| self.workers[worker].state != State::Gone && self.has_work(worker);
        !self.budget.is_spent() && (0..self.workers.len()).any(can_work)
    }

    /// Holding some GPUs while waiting for others could deadlock with their holder.
    fn release_idle_gpus(&mut self) {
        for worker in &mut self.workers {
            if worker.state == State::Idle {
                worker.dismiss();
            }
        }
    }

    fn hand_out_work(&mut self) -> Result<()> {
        let mut idle: Vec<_> = (0..self.workers.len())
            .filter(|worker| self.workers[*worker].state == State::Idle)
            .collect();
        idle.sort_by_key(|worker| self.health.streak(*worker));
        for worker in idle {
            if self.budget.has_time_left()
                && self.needs_test(worker)
                && (self.start_test(worker)? || self.should_wait(worker))
            {
                continue;
            }
            let batch = self.next_batch(worker)?;
            if !batch.is_empty() {
                self.workers[worker].running = batch.iter().map(|launch| launch.job).collect();
                self.workers[worker].running.dedup();
                self.workers[worker].give(State::Measuring, batch);
            }
        }
        Ok(())
    }

    fn receive(&mut self, worker: usize, event: Event) -> Result<()> {
        match (event, self.workers[worker].state) {
            (Event::Broken(error), _) => {
                self.workers[worker].dismiss();
                return Err(error);
            }
            (_, State::Gone) => {}
            (Event::Waiting, _) => self.workers[worker].state = State::Waiting,
            (Event::Delivered(Delivery::Made(test)), State::Testing) => {
                self.finish_test(worker, &test)?
            }
            (Event::Delivered(Delivery::Made(record)), _) => self.record(worker, *record)?,
            (Event::Delivered(Delivery::Overran { job }), _) => {
                self.recorded.note_overrun(self.journal, job)?
            }
            (Event::Delivered(Delivery::Withdrawn { job }), _) => {
                self.recorded.rewind(self.journal, job, self.recorded.launches_of(job) - 1)?;
                self.health.distrust(job);
            }
            (Event::Idle, _) => {
                self.workers[worker].state = State::Idle;
                for job in std::mem::take(&mut self.workers[worker].running) {
                    self.enqueue(job, Some(worker))?;
                }
            }
        }
        Ok(())
    }

    fn record(&mut self, worker: usize, mut record: Record) -> Result<()> {
        record.host = self.host.cloned();
        self.recorded.add(self.journal, &mut record)?;
        self.health.observe(worker, &record);
        self.pace.launched(&record);
        self.progress.launched(&record, &self.pace);
        Ok(())
    }
}

impl<'a> WorkerHandle<'a> {
    fn give(&mut self, state: State, batch: Vec<Launch<'a>>) {
        if self.batches.as_ref().is_some_and(|batches| batches.send(batch).is_ok()) {
            self.state = state;
        }
    }

    fn dismiss(&mut self) {
        self.state = State::Gone;
        self.batches = None;
    }
}
