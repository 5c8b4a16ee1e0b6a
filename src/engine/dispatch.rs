//! The owner of a run: hands launches to the workers and writes down what comes back.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::health::Health;
use super::progress::Progress;
use super::queue::Queue;
use super::worker::{Event, Order, Worker};
use super::{Launch, Step, Strategy};
use crate::clients::Status;
use crate::machine::Gpu;
use crate::process::signals;
use crate::store::{Device, History, Journal, Record, Run};

const TICK: Duration = Duration::from_millis(100);

/// Why launching ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Finished,
    Interrupted(i32),
    OutOfTime,
    /// Every GPU has been retired.
    NoGpuLeft,
    /// Slurm has the work, and nothing waits for it.
    Submitted,
    /// Someone else cancelled its Slurm jobs.
    Cancelled,
}

/// One process's work on a run.
pub struct Session<'a> {
    pub run: &'a Run,
    /// The unfinished jobs to work on.
    pub jobs: Vec<usize>,
    /// With none, there is one worker, on the host.
    pub gpus: &'a [Gpu],
    /// No launch starts that is not expected to end within this.
    pub time_budget: Option<Duration>,
    /// Recorded with each launch, in a run that spans machines.
    pub host: Option<Arc<str>>,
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

struct Seat<'a> {
    gpu: Option<&'a Gpu>,
    state: State,
    orders: Option<Sender<Order<'a>>>,
    /// A step that must not wait for its job's next turn.
    urgent: Option<(usize, Step)>,
}

struct Owner<'a, 'b> {
    session: &'b Session<'a>,
    history: &'b mut History,
    strategy: &'b mut dyn Strategy,
    journal: Journal,
    seats: Vec<Seat<'a>>,
    queue: Queue,
    health: Health,
    progress: Progress<'a>,
    started: Instant,
    out_of_time: bool,
    error: Option<anyhow::Error>,
}

impl Session<'_> {
    /// Launches until the jobs are finished or something stops it. Whatever happens, the journal
    /// holds every launch that ended.
    pub fn execute(&self, history: &mut History, strategy: &mut dyn Strategy) -> Result<Stop> {
        signals::catch();
        let gpus: Vec<Option<&Gpu>> =
            if self.gpus.is_empty() { vec![None] } else { self.gpus.iter().map(Some).collect() };
        let progress =
            Progress::start(self.run, history, &self.jobs, strategy.usual_launches(), gpus.len())?;
        let mut owner = Owner {
            session: self,
            journal: Journal::start(self.run)?,
            history,
            strategy,
            seats: Vec::new(),
            queue: Queue::new(gpus.len()),
            health: Health::new(gpus.len()),
            progress,
            started: Instant::now(),
            out_of_time: false,
            error: None,
        };
        std::thread::scope(|scope| {
            let (events, inbox) = mpsc::channel();
            for (number, gpu) in gpus.into_iter().enumerate() {
                let (sender, orders) = mpsc::channel();
                let worker = Worker { number, run: self.run, gpu, orders, events: events.clone() };
                scope.spawn(move || worker.serve());
                owner.seats.push(Seat {
                    gpu,
                    state: State::Starting,
                    orders: Some(sender),
                    urgent: None,
                });
            }
            owner.fill_queue()?;
            // Taken by value: dropping the owner hangs up on the workers, which the scope then joins.
            owner.direct(&inbox)
        })
    }
}

impl<'a> Owner<'a, '_> {
    fn fill_queue(&mut self) -> Result<()> {
        let mut jobs = self.session.jobs.clone();
        if self.seats.len() > 1 {
            // Longest first, so that no GPU is left with a long job while the others idle.
            jobs.sort_by(|a, b| {
                self.progress.launch_seconds(*b).total_cmp(&self.progress.launch_seconds(*a))
            });
        }
        jobs.sort_by_key(|job| self.history.launches_of(*job));
        for job in jobs {
            let records = self.history.of(job)?;
            let last = records.last();
            let was_here = |seat: &Seat| {
                last.zip(seat.gpu).is_some_and(|(last, gpu)| {
                    last.device == Device::Gpu(gpu.index) && last.host == self.session.host
                })
            };
            let step = last.and_then(|_| self.strategy.next(job, &records));
            self.queue.push(
                self.seats.iter().position(was_here),
                job,
                step.map_or(0.0, |step| step.priority),
            );
        }
        for record in self.history.records() {
            let record = record?;
            if used_gpu(&record) {
                self.health.remember(&record);
            }
        }
        Ok(())
    }

    fn direct(mut self, inbox: &Receiver<(usize, Event)>) -> Result<Stop> {
        loop {
            let stopping = self.error.is_some() || signals::received().is_some();
            if !stopping {
                self.error = self.hand_out_work().err();
            }
            if !self.any(&[State::Measuring, State::Testing]) {
                let has_work = |(worker, seat): (usize, &Seat)| {
                    seat.state != State::Gone && self.queue.has_work_for(worker)
                };
                let may_get_work =
                    !self.is_past_budget(0.0) && self.seats.iter().enumerate().any(has_work);
                if stopping || !may_get_work {
                    break;
                }
                if !self.any(&[State::Starting]) {
                    // Holding some GPUs while waiting for others could deadlock with their holder.
                    self.seats
                        .iter_mut()
                        .filter(|seat| seat.state == State::Idle)
                        .for_each(Seat::dismiss);
                }
            }
            match inbox.recv_timeout(TICK) {
                Ok((worker, event)) => {
                    if let Err(error) = self.receive(worker, event) {
                        self.error.get_or_insert(error);
                    }
                }
                Err(RecvTimeoutError::Timeout) => self.progress.tick(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.error.map_or_else(|| self.journal.sync(), Err)?;
        let unfinished =
            !self.queue.is_empty() || self.seats.iter().any(|seat| seat.urgent.is_some());
        Ok(match signals::received() {
            Some(signal) => Stop::Interrupted(signal),
            None if self.seats.iter().all(|seat| seat.state == State::Gone) => Stop::NoGpuLeft,
            None if self.out_of_time || unfinished => Stop::OutOfTime,
            None => Stop::Finished,
        })
    }

    fn any(&self, states: &[State]) -> bool {
        self.seats.iter().any(|seat| states.contains(&seat.state))
    }

    fn is_past_budget(&self, more_seconds: f64) -> bool {
        self.session.time_budget.is_some_and(|budget| {
            self.started.elapsed().as_secs_f64() + more_seconds > budget.as_secs_f64()
        })
    }

    fn hand_out_work(&mut self) -> Result<()> {
        let mut idle: Vec<_> = (0..self.seats.len())
            .filter(|worker| self.seats[*worker].state == State::Idle)
            .collect();
        idle.sort_by_key(|worker| self.health.streak(*worker));
        for worker in idle {
            let streak = self.health.streak(worker);
            // A broken GPU's last failures are too few to look suspicious, so they are tested as well.
            let is_done = self.seats.len() > 1
                && self.seats[worker].urgent.is_none()
                && !self.queue.has_work_for(worker);
            if self.health.is_suspect(worker) || streak > 0 && is_done {
                if let Some((job, step)) = self.health.test() {
                    let stem = self
                        .session
                        .run
                        .launch_dir(self.journal.writer)
                        .join(format!("gpu-test.{worker}"));
                    let launch = Launch::new(
                        &self.session.run.manifest,
                        job,
                        step,
                        &self.history.of(job)?,
                        stem,
                    );
                    launch.clear_files();
                    self.seats[worker].give(State::Testing, Order { launch, publish_to: None });
                    continue;
                }
                // Nothing is known to work yet. Failing is fast, so wait, or this GPU takes every job.
                let may_succeed = |(other, seat): (usize, &Seat)| {
                    matches!(seat.state, State::Starting | State::Measuring)
                        && self.health.streak(other) < streak
                };
                if self.seats.iter().enumerate().any(may_succeed) {
                    continue;
                }
            }
            if let Some(order) = self.next_order(worker)? {
                self.seats[worker].give(State::Measuring, order);
            }
        }
        Ok(())
    }

    fn next_order(&mut self, worker: usize) -> Result<Option<Order<'a>>> {
        let run = self.session.run;
        loop {
            let (job, urgent) = self.seats[worker].urgent.take().unzip();
            let Some(job) = job.or_else(|| self.queue.pop(worker)) else { return Ok(None) };
            let earlier = &*self.history.of(job)?;
            let Some(step) = urgent.or_else(|| self.strategy.next(job, earlier)) else { continue };
            let stem = run.stem(self.journal.writer, job, earlier.len());
            let launch = Launch::new(&run.manifest, job, step, earlier, stem);
            if self.session.time_budget.is_some()
                && self.is_past_budget(self.progress.expected_seconds(&launch, earlier))
            {
                self.out_of_time = true;
                continue;
            }
            if self.history.was_rewound(job) {
                launch.clear_files();
            }
            let publish_to = launch.is_first(earlier).then(|| run.first_stem(job));
            return Ok(Some(Order { launch, publish_to }));
        }
    }

    fn receive(&mut self, worker: usize, event: Event) -> Result<()> {
        let was = std::mem::replace(&mut self.seats[worker].state, State::Idle);
        match event {
            Event::Waiting => self.seats[worker].state = State::Waiting,
            Event::Ready | Event::Finished(None) => {}
            Event::Finished(Some(record)) if was == State::Measuring => {
                self.record(worker, *record)?
            }
            Event::Finished(Some(test)) if test.outcome.status == Status::Ok => {
                drop(self.health.clear(worker))
            }
            Event::Finished(Some(test)) => self.retire(worker, &test)?,
            Event::Broken(error) => {
                self.seats[worker].dismiss();
                return Err(error);
            }
        }
        Ok(())
    }

    fn record(&mut self, worker: usize, mut record: Record) -> Result<()> {
        let job = record.job;
        record.host.clone_from(&self.session.host);
        self.history.add(&mut self.journal, &mut record)?;
        if used_gpu(&record) {
            self.health.observe(worker, &record);
        }
        let records = self.history.of(job)?;
        let next = self.strategy.next(job, &records);
        self.progress.launched(job, &records, next.is_none());
        match next {
            Some(step) if step.at_once => self.seats[worker].urgent = Some((job, step)),
            Some(step) => self.queue.push(Some(worker), job, step.priority),
            None => {}
        }
        Ok(())
    }

    /// Takes a GPU out of use. Its unfinished and failed jobs start again on the others, so that
    /// all of a problem's launches are from one GPU.
    fn retire(&mut self, worker: usize, test: &Record) -> Result<()> {
        let name = self.seats[worker].gpu.map_or(0, |gpu| gpu.index);
        let reason = test.outcome.reason.as_deref().unwrap_or_default();
        tracing::warn!(
            "retiring GPU {name}: it also fails a problem that is known to work ({reason})"
        );
        self.seats[worker].dismiss();
        if self.seats.iter().all(|seat| seat.state == State::Gone) {
            return Ok(());
        }
        let mut jobs = self.queue.take_from(worker);
        jobs.extend(self.seats[worker].urgent.take().map(|(job, _)| job));
        jobs.extend(self.health.clear(worker));
        for job in jobs.into_iter().collect::<indexmap::IndexSet<_>>() {
            self.history.rewind(&mut self.journal, job, 0)?;
            self.progress.restarted(job);
            self.queue.push(None, job, 0.0);
        }
        Ok(())
    }
}

/// Whether the launch says anything about the health of a GPU.
fn used_gpu(record: &Record) -> bool {
    record.device != Device::Host && !record.profiled
}

impl<'a> Seat<'a> {
    fn give(&mut self, state: State, order: Order<'a>) {
        if self.orders.as_ref().is_some_and(|orders| orders.send(order).is_ok()) {
            self.state = state;
        }
    }

    fn dismiss(&mut self) {
        (self.state, self.orders) = (State::Gone, None);
    }
}
