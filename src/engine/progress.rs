//! Progress on stderr: a bar with an ETA in a terminal, plain lines in a log.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::budget::Budget;
use super::estimate::Pace;
use super::strategy::Strategy;
use crate::clients::Status;
use crate::store::{Record, Run};
use crate::text::{counted, duration};

/// A log gets every failure, and otherwise a line at most this often.
const LINE_EVERY: Duration = Duration::from_secs(5);
/// CI systems end a job that stays silent, and one launch can take many minutes.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// A stage can take dozens of short rounds, so it is announced at most this often.
const STAGE_EVERY: Duration = Duration::from_secs(15);

static LAST_STAGE: Mutex<Option<(&str, Instant)>> = Mutex::new(None);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Runs `print` with the bar, if there is one, out of the way.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    match BAR.lock().ok().and_then(|bar| bar.clone()) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

pub struct Progress<'a> {
    run: &'a Run,
    budget: Budget,
    bar: Option<ProgressBar>,
    is_announced: bool,
    last_line: Instant,
}

impl<'a> Progress<'a> {
    /// Announces the work, with an estimate of its time.
    pub fn start(
        run: &'a Run,
        jobs: &[usize],
        strategy: &dyn Strategy,
        pace: &Pace,
        budget: Budget,
    ) -> Self {
        let is_announced = strategy.doing().is_none_or(is_due);
        let launches = counted(pace.launches_left, "launch");
        if strategy.final_check().is_some_and(|check| jobs == [check.job]) {
            tracing::info!("checking the whole result with {launches}");
        } else if is_announced {
            let mut problems = counted(jobs.len(), "problem");
            let skipped = jobs.iter().filter(|job| !pace.will_launch(**job)).count();
            if skipped > 0 {
                problems += &format!(" ({skipped} to be skipped)");
            }
            let is_long = pace.time_left() > Duration::from_secs(1800)
                && !run.manifest.options.quick
                && run.manifest.is_of_suite_or_run();
            let hint = if is_long { "; --quick or --filter would shorten it" } else { "" };
            let time = duration(pace.time_left());
            let doing = strategy.doing().map_or_else(String::new, |doing| format!("{doing}: "));
            tracing::info!("{doing}{problems}, about {launches}, estimated time {time}{hint}");
        }
        let mut bar = None;
        if std::io::stderr().is_terminal() && tracing::enabled!(tracing::Level::INFO) {
            let style = ProgressStyle::with_template("{bar:20} {pos}/{len} {prefix} {wide_msg}");
            let length = pace.launches_left as u64;
            bar = style.ok().map(|style| ProgressBar::new(length).with_style(style));
            if let Ok(mut shown) = BAR.lock() {
                shown.clone_from(&bar);
            }
        }
        Self { run, budget, bar, is_announced, last_line: Instant::now() }
    }

    pub fn launched(&mut self, record: &Record, pace: &Pace) {
        let status = record.status();
        let title = || crate::text::excerpt(&self.run.problem_of(record).title(), 200);
        let line = || format!("{} {}: {}", count(pace), title(), status.word());
        let is_first = self.is_announced && pace.launches_done == 1 && status == Status::Ok;
        if status.fails_run() && record.purpose.gives_result() {
            let reason = record.measurement.reason.as_deref().unwrap_or_default();
            tracing::warn!("{}: {reason}", line());
        } else if self.bar.is_none() && (is_first || self.last_line.elapsed() >= LINE_EVERY) {
            tracing::info!("{}, {} left", line(), self.time_left(pace));
            self.last_line = Instant::now();
        } else {
            tracing::debug!("{}", line());
        }
        if let Some(bar) = &self.bar {
            bar.set_length((pace.launches_done + pace.launches_left) as u64);
            bar.set_position(pace.launches_done as u64);
            bar.set_prefix(format!("ETA {}", self.time_left(pace)));
            bar.set_message(title());
        }
    }

    fn time_left(&self, pace: &Pace) -> String {
        duration(pace.time_left().min(self.budget.left().time.unwrap_or(Duration::MAX)))
    }

    /// Called while no launch has ended for a moment.
    pub fn tick(&mut self, pace: &Pace) {
        if let Some(bar) = &self.bar {
            bar.tick();
        } else if self.last_line.elapsed() >= HEARTBEAT {
            tracing::info!("{} still running", count(pace));
            self.last_line = Instant::now();
        }
    }
}

/// Whether to announce a round of this stage.
fn is_due(stage: &'static str) -> bool {
    let Ok(mut last) = LAST_STAGE.lock() else { return true };
    if last.is_some_and(|(own, since)| own == stage && since.elapsed() < STAGE_EVERY) {
        return false;
    }
    *last = Some((stage, Instant::now()));
    true
}

fn count(pace: &Pace) -> String {
    format!("[{}/{}]", pace.launches_done, pace.launches_done + pace.launches_left)
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Some(bar) = BAR.lock().ok().and_then(|mut bar| bar.take()) {
            bar.finish_and_clear();
        }
    }
}
