//! Progress on stderr: a bar with an ETA in a terminal, plain lines in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::{BatchLimit, Launch, Strategy};
use crate::clients::Status;
use crate::store::{History, Purpose, Record, Run};
use crate::text::{counted, duration};

/// A log gets every failure, and otherwise a line at most this often.
const LINE_EVERY: Duration = Duration::from_secs(5);
/// CI systems end a job that stays silent, and one launch can take many minutes.
const HEARTBEAT: Duration = Duration::from_secs(60);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Runs `print` with the bar, if there is one, out of the way.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    match BAR.lock().ok().and_then(|bar| bar.clone()) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

#[derive(Clone, Copy, Default)]
struct Outlook {
    launches_left: usize,
    /// A guess until `measured`, then the last launch's own.
    seconds_each: f64,
    measured: bool,
}

pub struct Progress<'a> {
    run: &'a Run,
    usual_launches: usize,
    limit: BatchLimit,
    workers: usize,
    jobs: Vec<Outlook>,
    done: usize,
    left: usize,
    /// Seconds left in jobs that have been launched, and guessed for those that have not.
    measured_left: f64,
    guessed_left: f64,
    /// What first launches took and what was guessed for them, which corrects the other guesses.
    first_took: f64,
    first_guessed: f64,
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl<'a> Progress<'a> {
    /// Announces the work, with an estimate of its time.
    pub fn start(
        run: &'a Run,
        history: &History,
        jobs: &[usize],
        strategy: &dyn Strategy,
        workers: usize,
    ) -> Result<Self> {
        let check = strategy.final_check().filter(|check| jobs == [check.job]);
        let mut progress = Self {
            run,
            usual_launches: check.map_or(strategy.usual_launches(), |check| check.launches),
            limit: strategy.batch_limit(),
            workers: workers.min(jobs.len()).max(1),
            jobs: vec![Outlook::default(); run.manifest.plan.jobs.len()],
            done: 0,
            left: 0,
            measured_left: 0.0,
            guessed_left: 0.0,
            first_took: 0.0,
            first_guessed: 0.0,
            bar: None,
            last_line: Instant::now(),
        };
        for job in jobs {
            let outlook = match history.of(*job)?.last() {
                Some(last) => progress.outlook_after(last),
                None => progress.first_outlook(*job, strategy.job_seconds(*job)),
            };
            progress.update(*job, outlook);
        }
        let skipped = jobs.iter().filter(|job| progress.jobs[**job].launches_left == 0).count();
        let skipped =
            if skipped > 0 { format!(" ({skipped} to be skipped)") } else { String::new() };
        let is_long = progress.eta() > Duration::from_secs(1800)
            && !run.manifest.options.quick
            && run.manifest.is_of_suite_or_run();
        let hint = if is_long { "; --quick or --filter would shorten it" } else { "" };
        let (problems, launches) =
            (counted(jobs.len(), "problem"), counted(progress.left, "launch"));
        let time = duration(progress.eta());
        match check {
            Some(_) => tracing::info!("checking the whole result with {launches}"),
            None => {
                tracing::info!("{problems}{skipped}, about {launches}, estimated time {time}{hint}")
            }
        }
        if std::io::stderr().is_terminal() && tracing::enabled!(tracing::Level::INFO) {
            let style = ProgressStyle::with_template("{bar:20} {pos}/{len} {prefix} {wide_msg}");
            progress.bar =
                style.ok().map(|style| ProgressBar::new(progress.left as u64).with_style(style));
            if let Ok(mut shown) = BAR.lock() {
                shown.clone_from(&progress.bar);
            }
        }
        Ok(progress)
    }

    fn first_outlook(&self, job: usize, job_seconds: Option<f64>) -> Outlook {
        let launch = Launch::preview(&self.run.manifest, job);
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
        self.left = self.left + outlook.launches_left - old.launches_left;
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

    fn eta(&self) -> Duration {
        let seconds = self.measured_left + self.guessed_left * self.correction().unwrap_or(1.0);
        Duration::try_from_secs_f64(seconds.max(0.0) / self.workers as f64).unwrap_or(Duration::MAX)
    }

    pub fn launched(&mut self, record: &Record) {
        let job = record.job;
        let (before, status) = (self.jobs[job], record.status());
        // A pass over all solutions says nothing of how long the other launches take.
        let is_typical = !matches!(record.purpose, Purpose::Screen | Purpose::Nominate);
        if !before.measured && is_typical && status == Status::Ok {
            self.first_took += f64::from(record.wall_s);
            self.first_guessed += before.seconds_each;
        }
        self.done += usize::from(record.wall_s > 0.0);
        let may_go_on = status == Status::Ok && record.number + 1 != self.usual_launches;
        let outlook = if !may_go_on {
            Outlook::default()
        } else if is_typical {
            self.outlook_after(record)
        } else {
            Outlook { launches_left: self.outlook_after(record).launches_left, ..before }
        };
        self.update(job, outlook);

        let title = || crate::text::excerpt(&self.run.problem_of(record).title(), 200);
        let line =
            || format!("[{}/{}] {}: {}", self.done, self.done + self.left, title(), status.word());
        if status.fails_run() && record.purpose.gives_result() {
            tracing::warn!(
                "{}: {}",
                line(),
                record.measurement.reason.as_deref().unwrap_or_default()
            );
        } else if self.bar.is_none()
            && (self.done == 1 && status == Status::Ok || self.last_line.elapsed() >= LINE_EVERY)
        {
            tracing::info!("{}, {} left", line(), duration(self.eta()));
            self.last_line = Instant::now();
        } else {
            tracing::debug!("{}", line());
        }
        if let Some(bar) = &self.bar {
            bar.set_length((self.done + self.left) as u64);
            bar.set_position(self.done as u64);
            bar.set_prefix(format!("ETA {}", duration(self.eta())));
            bar.set_message(title());
        }
    }

    pub fn finished(&mut self, job: usize) {
        self.update(job, Outlook::default());
    }

    pub fn restarted(&mut self, job: usize) {
        let outlook = self.first_outlook(job, None);
        self.update(job, outlook);
    }

    /// Called while no launch has ended for a moment.
    pub fn tick(&mut self) {
        if let Some(bar) = &self.bar {
            bar.tick();
        } else if self.last_line.elapsed() >= HEARTBEAT {
            tracing::info!("[{}/{}] still running", self.done, self.done + self.left);
            self.last_line = Instant::now();
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Some(bar) = BAR.lock().ok().and_then(|mut bar| bar.take()) {
            bar.finish_and_clear();
        }
    }
}
