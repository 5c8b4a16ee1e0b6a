//! How long the remaining launches will take: guesses at first, corrected by what was measured.

use std::time::Duration;

use anyhow::Result;

use crate::clients::Status;
use crate::engine::launch::Launch;
use crate::engine::step::BatchLimit;
use crate::engine::strategy::Strategy;
use crate::store::{Manifest, Purpose, Record, Recorded};

#[derive(Clone, Copy, Default)]
struct Outlook {
    launches_left: usize,
    /// A guess until `measured`, then the last launch's own.
    seconds_each: f64,
    measured: bool,
}

/// For a tuner, whose launches are too unlike each other to predict the next. Its jobs are guessed
/// whole, those of its later stages too, and the jobs that have ended correct the guesses.
#[derive(Default)]
struct WholeJobs {
    /// Each job's guessed and spent seconds, until it ends.
    jobs: Vec<(f64, f64)>,
    guessed: f64,
    spent: f64,
    ended_guessed: f64,
    ended_spent: f64,
}

impl WholeJobs {
    fn of(recorded: &Recorded, strategy: &dyn Strategy, count: usize) -> Result<Self> {
        let mut whole = Self::default();
        for job in 0..count {
            let mut seconds = (0.0, 0.0);
            if !recorded.is_decided(job) {
                seconds.0 = strategy.job_seconds(job).unwrap_or(0.0);
                seconds.1 = recorded.of(job)?.iter().map(|record| f64::from(record.wall_s)).sum();
            }
            whole.guessed += seconds.0;
            whole.spent += seconds.1;
            whole.jobs.push(seconds);
        }
        Ok(whole)
    }

    fn launched(&mut self, record: &Record) {
        self.jobs[record.job].1 += f64::from(record.wall_s);
        self.spent += f64::from(record.wall_s);
    }

    fn finished(&mut self, job: usize) {
        let (guessed, spent) = std::mem::take(&mut self.jobs[job]);
        self.guessed -= guessed;
        self.spent -= spent;
        self.ended_guessed += guessed;
        self.ended_spent += spent;
    }

    fn seconds_left(&self) -> f64 {
        // The first jobs to end are the easy ones, so they count for little.
        let trust = 0.05 * self.guessed + f64::EPSILON;
        let correction = (self.ended_spent + trust) / (self.ended_guessed + trust);
        // Jobs that have outrun their guess are not about to end.
        (correction * self.guessed - self.spent).max(self.spent / 4.0)
    }
}

pub struct Pace<'a> {
    manifest: &'a Manifest,
    usual_launches: usize,
    limit: BatchLimit,
    workers: usize,
    jobs: Vec<Outlook>,
    pub launches_done: usize,
    pub launches_left: usize,
    /// Seconds left in jobs that have been launched, and guessed for those that have not.
    measured_left: f64,
    guessed_left: f64,
    /// What first launches took and what was guessed for them, which corrects the other guesses.
    first_took: f64,
    first_guessed: f64,
    whole_jobs: Option<WholeJobs>,
}

impl<'a> Pace<'a> {
    pub fn of(
        manifest: &'a Manifest,
        recorded: &Recorded,
        jobs: &[usize],
        strategy: &dyn Strategy,
        workers: usize,
    ) -> Result<Self> {
        let check = strategy.final_check().filter(|check| jobs == [check.job]);
        let mut pace = Self {
            manifest,
            usual_launches: check.map_or(strategy.usual_launches(), |check| check.launches),
            limit: strategy.batch_limit(),
            workers: workers.min(jobs.len()).max(1),
            jobs: vec![Outlook::default(); manifest.plan.jobs.len()],
            launches_done: 0,
            launches_left: 0,
            measured_left: 0.0,
            guessed_left: 0.0,
            first_took: 0.0,
            first_guessed: 0.0,
            whole_jobs: None,
        };
        if let Some(last) = strategy.final_check()
            && check.is_none()
            && manifest.options.slurm.is_none()
        {
            pace.whole_jobs = Some(WholeJobs::of(recorded, strategy, last.job + 1)?);
        }
        for job in jobs {
            let outlook = match recorded.of(*job)?.last() {
                Some(last) => pace.outlook_after(last),
                None => pace.first_outlook(*job, strategy.job_seconds(*job)),
            };
            pace.update(*job, outlook);
        }
        Ok(pace)
    }

    pub fn will_launch(&self, job: usize) -> bool {
        self.jobs[job].launches_left > 0
    }

    fn first_outlook(&self, job: usize, job_seconds: Option<f64>) -> Outlook {
        let launch = Launch::preview(self.manifest, job);
        if launch.skip_reason().is_some() {
            return Outlook::default();
        }
        let seconds_each = match job_seconds {
            Some(seconds) => seconds / self.usual_launches.max(1) as f64,
            None => launch.mean_seconds(self.usual_launches, self.limit),
        };
        Outlook { launches_left: self.usual_launches.max(1), seconds_each, measured: false }
    }

    /// For a job that has at least one more launch to make.
    fn outlook_after(&self, last: &Record) -> Outlook {
        let launches_left = self.usual_launches.saturating_sub(last.number + 1).max(1);
        Outlook { launches_left, seconds_each: last.wall_s.into(), measured: true }
    }

    fn update(&mut self, job: usize, outlook: Outlook) {
        let old = std::mem::replace(&mut self.jobs[job], outlook);
        self.launches_left = self.launches_left + outlook.launches_left - old.launches_left;
        for (outlook, sign) in [(old, -1.0), (outlook, 1.0)] {
            let total =
                if outlook.measured { &mut self.measured_left } else { &mut self.guessed_left };
            *total += sign * outlook.launches_left as f64 * outlook.seconds_each;
        }
    }

    pub fn launch_seconds(&self, job: usize) -> f64 {
        self.jobs[job].seconds_each
    }

    /// How long a launch should take, by the like of it if one has run. With nothing measured yet
    /// it is 0, so that a poor guess cannot keep a run from starting.
    pub fn expected_seconds(&self, launch: &Launch, earlier: &[Record]) -> f64 {
        let step = &launch.step;
        let alike = earlier
            .iter()
            .rfind(|record| record.variant == step.variant && record.purpose == step.purpose);
        let guessed = || launch.estimated_seconds(self.limit) * self.correction().unwrap_or(0.0);
        alike.map_or_else(guessed, |record| record.wall_s.into())
    }

    fn correction(&self) -> Option<f64> {
        (self.first_guessed > 0.0).then(|| self.first_took / self.first_guessed)
    }

    pub fn time_left(&self) -> Duration {
        let seconds = match &self.whole_jobs {
            Some(whole) => whole.seconds_left(),
            None => self.measured_left + self.guessed_left * self.correction().unwrap_or(1.0),
        };
        Duration::try_from_secs_f64(seconds.max(0.0) / self.workers as f64).unwrap_or(Duration::MAX)
    }

    pub fn launched(&mut self, record: &Record) {
        if let Some(whole) = &mut self.whole_jobs {
            whole.launched(record);
        }
        let job = record.job;
        let before = self.jobs[job];
        let status = record.status();
        // A pass over all solutions says nothing of how long the other launches take.
        let is_typical = !matches!(record.purpose, Purpose::Screen | Purpose::Nominate);
        if !before.measured && is_typical && status == Status::Ok {
            self.first_took += f64::from(record.wall_s);
            self.first_guessed += before.seconds_each;
        }
        self.launches_done += usize::from(record.wall_s > 0.0);
        let may_go_on = status == Status::Ok && record.number + 1 != self.usual_launches;
        let outlook = if !may_go_on {
            Outlook::default()
        } else if is_typical {
            self.outlook_after(record)
        } else {
            Outlook { launches_left: self.outlook_after(record).launches_left, ..before }
        };
        self.update(job, outlook);
    }

    pub fn finished(&mut self, job: usize) {
        if let Some(whole) = &mut self.whole_jobs {
            whole.finished(job);
        }
        self.update(job, Outlook::default());
    }

    pub fn restarted(&mut self, job: usize) {
        let outlook = self.first_outlook(job, None);
        self.update(job, outlook);
    }
}

/// The seconds that so many launches of every problem take, shared among the run's GPUs.
pub fn run_seconds(manifest: &Manifest, launches: usize, limit: BatchLimit) -> f64 {
    let mut seconds = 0.0;
    for job in 0..manifest.plan.jobs.len() {
        let launch = Launch::preview(manifest, job);
        if launch.skip_reason().is_none() {
            seconds += launches as f64 * launch.mean_seconds(launches, limit);
        }
    }
    seconds / manifest.gpus.len().clamp(1, manifest.plan.jobs.len().max(1)) as f64
}
