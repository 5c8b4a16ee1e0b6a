//! A process for one problem.

use std::fs::File;

use anyhow::Result;

use super::local::was_interrupted;
use super::{Processes, files, log};
use crate::clients::{Measurement, Status, Unsupported};
use crate::engine::Launch;
use crate::machine::Gpu;
use crate::process::{self, End, Process};
use crate::store::Record;

impl Processes<'_> {
    /// `None` if perfctl was interrupted, and the launch does not count.
    pub(super) fn run_alone(&self, launch: &Launch, gpu: Option<&Gpu>) -> Result<Option<Record>> {
        let process = match launch.runnable() {
            Ok(process) => self.prepare(process, launch, gpu)?,
            Err(Unsupported(reason)) => {
                return Ok(Some(launch.record(gpu, Measurement::because(Status::Skipped, reason))));
            }
        };
        if log::is_kept_apart(launch) {
            return run(launch, gpu, &process, &log::start_own(launch, &process)?.file);
        }
        let log = self.logs.start(&[launch], &process)?;
        let record = run(launch, gpu, &process, &log.file)?;
        if record.as_ref().is_some_and(|record| record.status().fails_run()) {
            log.move_last_to_own(launch)?;
        }
        self.logs.put_back(log);
        Ok(record)
    }
}

fn run(
    launch: &Launch,
    gpu: Option<&Gpu>,
    process: &Process,
    log: &File,
) -> Result<Option<Record>> {
    let finished = match process.run_logged(Some(log)) {
        Ok(finished) => finished,
        Err(error @ process::Error::Start(..)) => {
            return Ok(Some(launch.record(gpu, Measurement::failed(error.to_string()))));
        }
        Err(error) => return Err(error.into()),
    };
    let mut measurement = launch.client().read(&launch.request(), &finished);
    // A profiler may swallow or rewrite the client's output, and its timings are not wanted anyway.
    let is_profiled = !launch.step.profiler.is_empty();
    if is_profiled && finished.end == End::Exited(0) && measurement.status == Status::Failed {
        measurement = Measurement::untimed();
    }
    if was_interrupted(finished.end, measurement.status.fails_run()) {
        return Ok(None);
    }
    let record = launch.record(gpu, measurement);
    if !record.status().fails_run() {
        files::remove_large_input(launch);
    }
    Ok(Some(Record {
        wall_s: finished.wall.as_secs_f32(),
        cpu_s: finished.cpu.as_secs_f32(),
        ..record
    }))
}
