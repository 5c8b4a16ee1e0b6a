//! A process for many problems. Each is recorded as its output ends, and has its own time limit.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::{Processes, files, was_interrupted};
use crate::clients::{Measurement, Splitter, Status, is_shell_safe};
use crate::engine::Launch;
use crate::machine::Gpu;
use crate::process::{self, End, Finished, Reaction};
use crate::store::Record;

/// A problem that prints more than this is run alone, where its output is capped.
const MOST_OUTPUT_BYTES: usize = 256 << 20;
/// What a process has to exit in, after its last problem.
const EXIT_LIMIT: Duration = Duration::from_secs(30);

/// Why a shared process did not finish its next problem.
pub(super) enum Trouble {
    Interrupted,
    /// It crashed or hung there.
    Failed(Box<Record>),
    /// What it printed cannot be tied to the problem.
    Unclear,
}

/// Follows the output of one process.
struct Follower<'a> {
    processes: &'a Processes<'a>,
    batch: &'a [Launch<'a>],
    gpu: Option<&'a Gpu>,
    done: &'a mut dyn FnMut(Record),
    splitter: Box<dyn Splitter>,
    serial: u32,
    finished: usize,
    /// When the current problem began, and how much it has printed.
    since: Instant,
    bytes: usize,
    /// Nothing more that it prints is used.
    has_stopped: bool,
    error: Option<anyhow::Error>,
}

impl Processes<'_> {
    /// Returns how many of the launches it finished, and what stopped it if that is not all.
    pub(super) fn run_shared(
        &self,
        batch: &[Launch],
        gpu: Option<&Gpu>,
        done: &mut dyn FnMut(Record),
    ) -> Result<(usize, Trouble)> {
        let first = &batch[0];
        let batching = first.client().batching().context("this client takes no batch")?;
        let file = self.write_problems(batch)?;
        let process = self.prepare(first.shared_command(batching, file.path()), first, gpu)?;
        let mut follower = Follower {
            processes: self,
            batch,
            gpu,
            done,
            splitter: batching.splitter(),
            serial: self.shared_processes.fetch_add(1, Ordering::Relaxed),
            finished: 0,
            since: Instant::now(),
            bytes: 0,
            has_stopped: false,
            error: None,
        };
        let ended =
            process.merging_stderr().run_listening(None, &mut |_, line| follower.take(line));
        if let Some(error) = follower.error.take() {
            return Err(error);
        }
        let trouble = match ended {
            Ok(ended) => follower.trouble(ended.end)?,
            Err(process::Error::Start(..)) => Trouble::Unclear,
            Err(error) => return Err(error.into()),
        };
        Ok((follower.finished, trouble))
    }

    fn write_problems(&self, batch: &[Launch]) -> Result<NamedTempFile> {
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
    fn take(&mut self, line: &str) -> Reaction {
        if self.has_stopped || self.finished == self.batch.len() {
            return Reaction::Continue;
        }
        self.bytes += line.len() + 1;
        let accepted = match self.splitter.take(line) {
            Some(output) => self.finish_problem(output),
            None if self.bytes > MOST_OUTPUT_BYTES => Ok(false),
            None => return Reaction::Continue,
        };
        match accepted {
            Ok(true) => {
                let next = self.batch.get(self.finished);
                return Reaction::TimeoutIn(next.map_or(EXIT_LIMIT, Launch::timeout));
            }
            Ok(false) => {}
            Err(error) => self.error = Some(error),
        }
        self.has_stopped = true;
        Reaction::Stop
    }

    /// Returns whether the output gave the current problem's record.
    fn finish_problem(&mut self, output: String) -> Result<bool> {
        let launch = &self.batch[self.finished];
        let request = launch.request();
        let batching = launch.client().batching();
        if !batching.is_some_and(|own| own.is_own_output(&request, self.finished, &output)) {
            tracing::debug!("the output is not that of {}:\n{output}", launch.problem.title());
            return Ok(false);
        }
        let alone = self.as_if_alone(End::Exited(0), output);
        let record = self.record(launch.client().read(&request, &alone), &alone)?;
        if record.status() == Status::Failed {
            return Ok(false);
        }
        (self.done)(self.processes.accept(launch, record)?);
        self.finished += 1;
        (self.since, self.bytes) = (Instant::now(), 0);
        Ok(true)
    }

    fn trouble(&mut self, end: End) -> Result<Trouble> {
        if was_interrupted(end, end != End::Exited(0)) {
            return Ok(Trouble::Interrupted);
        }
        if self.has_stopped || self.finished == self.batch.len() {
            return Ok(Trouble::Unclear);
        }
        let output = self.splitter.rest();
        let alone = self.as_if_alone(end, output);
        Ok(match Measurement::of_bad_end(&alone) {
            Some(failure) => Trouble::Failed(Box::new(self.record(failure, &alone)?)),
            None => Trouble::Unclear,
        })
    }

    fn as_if_alone(&self, end: End, stdout: String) -> Finished {
        let wall = self.since.elapsed();
        Finished { end, stdout, stderr: String::new(), wall, cpu: Duration::ZERO }
    }

    /// Writes the current problem's log too, under the command that would run it alone.
    fn record(&self, measurement: Measurement, alone: &Finished) -> Result<Record> {
        let launch = &self.batch[self.finished];
        if let Ok(command) = launch.command() {
            let mut log =
                files::start_log(launch, &self.processes.prepare(command, launch, self.gpu)?)?;
            let (place, count) = (self.finished + 1, self.batch.len());
            let text = format!("# problem {place} of {count} in its process\n{}", alone.stdout);
            log.write_all(crate::secret::masked(&text).as_bytes())
                .with_context(|| format!("cannot write the log of {}", launch.stem.display()))?;
        }
        Ok(Record {
            shared_process: Some(self.serial),
            wall_s: alone.wall.as_secs_f32(),
            ..launch.record(self.gpu, measurement)
        })
    }
}
