//! A process for one problem.

use anyhow::Result;

use super::{Processes, files, was_interrupted};
use crate::clients::{Measurement, Status, Unsupported};
use crate::engine::Launch;
use crate::machine::Gpu;
use crate::process::{self, End};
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
        let log = files::start_log(launch, &process)?;
        let finished = match process.run_logged(Some(&log)) {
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
        let (wall_s, cpu_s) = (finished.wall.as_secs_f32(), finished.cpu.as_secs_f32());
        Ok(Some(Record { wall_s, cpu_s, ..launch.record(gpu, measurement) }))
    }
}
