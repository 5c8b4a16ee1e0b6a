//! A process for many problems. Each is recorded as its output ends, and has its own time limit.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::local::was_interrupted;
use super::{Processes, files, log};
use crate::clients::{Batching, Measurement, Splitter, Status, is_shell_safe};
use crate::engine::Launch;
use crate::engine::executor::Delivery;
use crate::machine::Gpu;
use crate::process::{self, End, Finished, LINE_BYTES, Reaction, Stream};
use crate::store::Record;

/// What a shared process came to.
#[derive(Default)]
pub(super) struct Shared {
    /// How many of its launches got a record.
    pub finished: usize,
    /// How many of those are known to have their own output. If the client left a problem out, the
    /// others may have that of a later one that looks the same.
    pub identified: usize,
    pub wrong_jobs: Vec<usize>,
    pub trouble: Option<Trouble>,
}

pub(super) enum Trouble {
    Interrupted,
    /// It crashed or hung at its next problem.
    Failed(Box<Record>),
    /// What it printed cannot be tied to its next problem.
    Unclear,
    /// It finished every problem, and then gave this sign that something was amiss.
    BadExit(String),
}

/// Follows the output of one process.
struct Follower<'a> {
    processes: &'a Processes<'a>,
    batch: &'a [&'a Launch<'a>],
    batching: &'a dyn Batching,
    gpu: Option<&'a Gpu>,
    deliver: &'a mut dyn FnMut(Delivery),
    splitter: Box<dyn Splitter>,
    serial: u32,
    /// Has the whole of its output.
    log: &'a Path,
    shared: Shared,
    /// When the current problem began, and how much it has printed.
    since: Instant,
    bytes: usize,
    /// How much of that a process of its own would keep, once it has been looked up.
    kept_bytes: usize,
    /// Nothing more that it prints is used.
    has_stopped: bool,
    /// It printed a result after its last problem.
    has_stray_result: bool,
    error: Option<anyhow::Error>,
}

impl Processes<'_> {
    pub(super) fn run_shared(
        &self,
        batch: &[&Launch],
        gpu: Option<&Gpu>,
        deliver: &mut dyn FnMut(Delivery),
    ) -> Result<Shared> {
        let first = batch[0];
        let batching = first.client().batching().context("this client takes no batch")?;
        let file = self.write_problems(batch)?;
        let process = self.prepare(first.shared_command(batching, file.path()), first, gpu)?;
        let log = self.logs.start(batch, &process)?;
        let mut follower = Follower {
            processes: self,
            batch,
            batching,
            gpu,
            deliver,
            splitter: batching.splitter(),
            serial: self.shared_processes.fetch_add(1, Ordering::Relaxed),
            log: &log.path,
            shared: Shared::default(),
            since: Instant::now(),
            bytes: 0,
            kept_bytes: LINE_BYTES,
            has_stopped: false,
            has_stray_result: false,
            error: None,
        };
        let ended =
            process.run_listening(Some(&log.file), &mut |stream, line| follower.take(stream, line));
        if let Some(error) = follower.error.take() {
            return Err(error);
        }
        let trouble = match ended {
            Ok(ended) => follower.trouble(ended)?,
            Err(process::Error::Start(..)) => Some(Trouble::Unclear),
            Err(error) => return Err(error.into()),
        };
        let shared = Shared { trouble, ..follower.shared };
        if shared.trouble.is_none() && shared.wrong_jobs.is_empty() {
            files::remove_large_input(first);
        }
        self.logs.put_back(log);
        Ok(shared)
    }

    fn write_problems(&self, batch: &[&Launch]) -> Result<NamedTempFile> {
        let mut text = String::new();
        for (place, launch) in batch.iter().enumerate() {
            let batching = launch.client().batching();
            let entry = batching.and_then(|batching| batching.entry(&launch.request(), place));
            text += &(entry.context("a problem cannot share its process")? + "\n");
        }
        let beside = batch[0].stem.parent().filter(|dir| is_shell_safe(dir));
        let dir = beside.unwrap_or(Path::new("/tmp"));
        let write = || {
            let mut file = tempfile::Builder::new().prefix("problems-").tempfile_in(dir)?;
            file.write_all(text.as_bytes()).map(|()| file)
        };
        write().with_context(|| format!("cannot write to {}", dir.display()))
    }
}

impl Follower<'_> {
    fn take(&mut self, stream: Stream, line: &str) -> Reaction {
        if self.has_stopped {
            return Reaction::Continue;
        }
        let Some(launch) = self.batch.get(self.shared.finished) else {
            self.has_stray_result |= self.batching.affects_outcome(stream, line);
            return Reaction::Continue;
        };
        // The order between the streams is lost, so such a line may be any problem's.
        if stream == Stream::Stderr {
            let is_telling = self.batching.affects_outcome(stream, line);
            return if is_telling { self.stop() } else { Reaction::Continue };
        }
        if self.would_be_cut(launch, line) {
            return self.stop();
        }
        let Some(output) = self.splitter.take(line) else { return Reaction::Continue };
        match self.finish_problem(launch, output) {
            Ok(true) => match self.batch.get(self.shared.finished) {
                Some(next) if !self.processes.may_start(next) => {
                    self.shared.trouble = Some(Trouble::Interrupted);
                    self.stop()
                }
                // The last problem's limit is also what the process has to exit in.
                next => Reaction::TimeoutIn(next.unwrap_or(launch).timeout()),
            },
            Ok(false) => self.stop(),
            Err(error) => {
                self.error = Some(error);
                self.stop()
            }
        }
    }

    fn stop(&mut self) -> Reaction {
        self.has_stopped = true;
        Reaction::Stop
    }

    /// Such a problem is left to a process of its own, so that it is cut in the one way.
    fn would_be_cut(&mut self, launch: &Launch, line: &str) -> bool {
        self.bytes += line.len() + 1;
        // Few problems print so much, so the command is rarely built.
        if self.bytes > self.kept_bytes
            && let Ok(alone) = launch.command()
        {
            self.kept_bytes = alone.kept_bytes;
        }
        self.bytes > self.kept_bytes || line.len() >= LINE_BYTES
    }

    /// Returns whether the output gave the current problem's record.
    fn finish_problem(&mut self, launch: &Launch, stdout: String) -> Result<bool> {
        let place = self.shared.finished;
        if !is_output_of(launch, place, &stdout) {
            tracing::debug!("the output is not that of {}:\n{stdout}", launch.problem.title());
            return Ok(false);
        }
        let alone = self.as_if_alone(End::Exited(0), stdout, String::new());
        let record = self.record(launch.client().read(&launch.request(), &alone), &alone)?;
        if record.status() == Status::Failed {
            return Ok(false);
        }
        if record.status() == Status::Wrong {
            self.shared.wrong_jobs.push(launch.job);
        }
        (self.deliver)(self.processes.accept(launch, record)?);
        self.shared.finished += 1;
        // Outputs come in order, so if this one is in its place, none before it was left out.
        if !self.fits_later_problem(launch, &alone.stdout) {
            self.shared.identified = self.shared.finished;
        }
        self.since = Instant::now();
        self.bytes = 0;
        self.kept_bytes = LINE_BYTES;
        Ok(true)
    }

    fn fits_later_problem(&self, launch: &Launch, stdout: &str) -> bool {
        let Some(batching) = launch.client().batching() else { return false };
        for (place, later) in self.batch.iter().enumerate().skip(self.shared.finished) {
            if batching.may_look_like(&later.spec) && is_output_of(later, place, stdout) {
                return true;
            }
        }
        false
    }

    fn trouble(&mut self, ended: Finished) -> Result<Option<Trouble>> {
        if self.shared.trouble.is_some() {
            return Ok(self.shared.trouble.take());
        }
        if was_interrupted(ended.end, ended.end != End::Exited(0)) {
            let last = self.batch[self.shared.finished.min(self.batch.len() - 1)];
            self.processes.report_overrun(last, self.since.elapsed(), self.deliver);
            return Ok(Some(Trouble::Interrupted));
        }
        if self.shared.finished == self.batch.len() {
            return Ok(self.complaint_at_exit(&ended).map(Trouble::BadExit));
        }
        // The limit on a flood is for one problem's output.
        if self.has_stopped || ended.end == End::Flooded {
            return Ok(Some(Trouble::Unclear));
        }
        let stdout = self.splitter.rest();
        let alone = self.as_if_alone(ended.end, stdout, ended.stderr);
        let Some(failure) = Measurement::of_bad_end(&alone) else {
            return Ok(Some(Trouble::Unclear));
        };
        let launch = self.batch[self.shared.finished];
        let printed = launch.client().read(&launch.request(), &alone);
        let measurement = if printed.status == Status::Wrong { printed } else { failure };
        Ok(Some(Trouble::Failed(Box::new(self.record(measurement, &alone)?))))
    }

    fn complaint_at_exit(&self, ended: &Finished) -> Option<String> {
        let unended_line = ended.stdout.rsplit('\n').next().unwrap_or_default();
        let complaint = if ended.end != End::Exited(0) {
            ended.complaint()
        } else if self.has_stray_result
            || self.batching.affects_outcome(Stream::Stdout, unended_line)
        {
            "printed another result".to_owned()
        } else {
            return None;
        };
        Some(format!("after its last problem, the client {complaint}"))
    }

    fn as_if_alone(&self, end: End, stdout: String, stderr: String) -> Finished {
        Finished { end, stdout, stderr, wall: self.since.elapsed(), cpu: Duration::ZERO }
    }

    /// A problem that failed gets a log too, under the command that would run it alone.
    fn record(&self, measurement: Measurement, alone: &Finished) -> Result<Record> {
        let launch = self.batch[self.shared.finished];
        let record = launch.record(self.gpu, measurement);
        if record.status().fails_run()
            && let Ok(command) = launch.command()
        {
            let command = self.processes.prepare(command, launch, self.gpu)?;
            let text = format!(
                "# problem {} of {} in a process whose whole output is in {}\n{}{}",
                self.shared.finished + 1,
                self.batch.len(),
                self.log.strip_prefix(&self.processes.run.dir).unwrap_or(self.log).display(),
                alone.stdout,
                alone.stderr
            );
            log::start_own(launch, &command)?.write(&crate::secret::masked(&text))?;
        }
        let wall_s = alone.wall.as_secs_f32();
        Ok(Record { shared_process: Some(self.serial), wall_s, ..record })
    }
}

fn is_output_of(launch: &Launch, place: usize, stdout: &str) -> bool {
    let batching = launch.client().batching();
    batching.is_some_and(|batching| batching.is_own_output(&launch.request(), place, stdout))
}
