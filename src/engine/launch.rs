//! One client process for one problem: its command, its files and its outcome.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Step, estimate};
use crate::clients::{self, Measurement, Request, Status, Unsupported};
use crate::machine::{Gpu, environment, peak};
use crate::problem::{Problem, Spec};
use crate::process::{self, End, Process, signals};
use crate::store::{Device, Manifest, Record, Side};

/// Boost clocks and cards that are not in the table can beat a published peak by a little.
const PEAK_MARGIN: f64 = 1.25;
/// With less space than this, a client's failure may be the disk's.
const LEAST_FREE_BYTES: u64 = 1 << 16;

/// The ending of the file that a step may give its client.
const INPUT: &str = "input";

pub struct Launch<'a> {
    manifest: &'a Manifest,
    pub job: usize,
    pub step: Step,
    pub problem: Problem,
    /// The fields and arguments as the client gets them.
    spec: Spec,
    args: Vec<String>,
    stem: PathBuf,
    checked_before: bool,
}

impl<'a> Launch<'a> {
    /// `earlier` are the job's launches so far, and `stem` starts the names of this one's files.
    pub fn new(
        manifest: &'a Manifest,
        job: usize,
        step: Step,
        earlier: &[Record],
        stem: PathBuf,
    ) -> Self {
        let problem = step.variant.as_ref().unwrap_or(&manifest.plan.jobs[job].problem).clone();
        let (mut spec, args) = problem.as_run();
        if manifest.options.quick {
            estimate::quicken(&mut spec, manifest.arch.as_ref());
        }
        let checked_before = earlier.iter().any(|record| {
            (record.side, &record.variant, record.outcome.status)
                == (step.side, &step.variant, Status::Ok)
        });
        Self { manifest, job, step, problem, spec, args, stem, checked_before }
    }

    /// A job's first launch, for printing or estimating. Its files would be `OUT.*`.
    pub fn preview(manifest: &'a Manifest, job: usize) -> Self {
        Self::new(manifest, job, Step::default(), &[], "OUT".into())
    }

    fn request(&self) -> Request<'_> {
        Request {
            build: self.manifest.build_of(self.step.side),
            args: &self.args,
            stem: &self.stem,
            arch: self.manifest.arch.as_ref(),
            generate_only: self.manifest.options.generate_only,
            checked_before: self.checked_before,
        }
    }

    /// The client's command, even for a problem that this GPU cannot run.
    pub fn command(&self) -> Result<Process, Unsupported> {
        let request = self.request();
        let mut process = clients::of(&self.spec).process(&request)?;
        process.env.extend(
            request.build.env.iter().map(|(name, value)| (name.into(), Some(value.into()))),
        );
        process.env.extend(
            self.step.input.iter().map(|(name, _)| (name.into(), Some(request.file(INPUT).into()))),
        );
        if let Some((profiler, args)) = self.step.profiler.split_first() {
            let client = std::mem::replace(&mut process.program, profiler.into());
            process.args.splice(..0, args.iter().cloned().chain([client.into()]));
        }
        Ok(process)
    }

    /// Why no client could run the problem here.
    pub fn skip_reason(&self) -> Option<String> {
        let (client, build) = (clients::of(&self.spec), self.manifest.build_of(self.step.side));
        if self.manifest.options.generate_only && !client.can_generate_only() {
            Some(format!("{} problems have no kernel to generate", self.problem.kind()))
        } else if build.absent.iter().any(|name| name == client.program().name) {
            Some(format!("{} is not installed", client.program().name))
        } else {
            self.spec.unsupported_on(self.manifest.arch.as_ref()?)
        }
    }

    /// The command to run, or why the problem is skipped.
    pub fn runnable(&self) -> Result<Process, Unsupported> {
        self.skip_reason().map_or_else(|| self.command(), |reason| Err(Unsupported(reason)))
    }

    pub fn estimated_seconds(&self) -> f64 {
        let calls =
            if self.manifest.options.generate_only { 0 } else { self.spec.calls_per_launch() };
        let call = estimate::call_seconds(&self.spec, self.manifest.arch.as_ref());
        clients::of(&self.spec).overhead_seconds(&self.request()) + calls as f64 * call
    }

    pub fn needs_gpu(&self) -> bool {
        clients::of(&self.spec).needs_gpu()
    }

    /// Runs it. `None` means that perfctl was interrupted, and the launch does not count.
    /// An error is perfctl's own, such as a full disk, and says nothing of the problem.
    pub(super) fn run(
        &self,
        gpu: Option<&Gpu>,
        restored: &[(String, Option<String>)],
    ) -> Result<Option<Record>> {
        let on_gpu = gpu.filter(|_| !matches!(self.spec, Spec::Cpu(_)));
        let record = |outcome, wall: Duration, cpu: Duration| Record {
            job: self.job,
            number: 0,
            attempt: 0,
            at: 0,
            after: 0,
            writer: 0,
            side: self.step.side,
            variant: self.step.variant.clone(),
            stage: self.step.stage.clone(),
            profiled: !self.step.profiler.is_empty(),
            device: on_gpu.map_or(Device::Host, |gpu| Device::Gpu(gpu.index)),
            host: None,
            wall_s: wall.as_secs_f32(),
            cpu_s: cpu.as_secs_f32(),
            outcome,
        };
        let unstarted = |outcome| Ok(Some(record(outcome, Duration::ZERO, Duration::ZERO)));
        let mut process = match self.runnable() {
            Ok(process) => process,
            Err(Unsupported(reason)) => {
                return unstarted(Measurement::because(Status::Skipped, reason));
            }
        };
        let restored =
            restored.iter().map(|(name, value)| (name.into(), value.as_ref().map(Into::into)));
        process.env.splice(..0, restored);
        if let Some(gpu) = on_gpu {
            process = environment::confine(process, gpu);
        }
        let given = self
            .manifest
            .options
            .timeout_s
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        process.timeout = given.unwrap_or_else(|| estimate::timeout(self.estimated_seconds()));

        let request = self.request();
        if let Some((_, text)) = &self.step.input {
            fs::write(request.file(INPUT), text)
                .with_context(|| format!("cannot write {}", request.file(INPUT).display()))?;
        }
        let log = self.start_log(&request.file("log"), &process)?;
        let finished = match process.run_logged(Some(&log)) {
            Ok(finished) => finished,
            Err(error @ process::Error::Start(..)) => {
                return unstarted(Measurement::failed(error.to_string()));
            }
            Err(error) => return Err(error.into()),
        };
        let mut outcome = clients::of(&self.spec).read(&request, &finished);
        // A profiler may swallow or rewrite the client's output, and its timings are not wanted anyway.
        if !self.step.profiler.is_empty()
            && finished.end == End::Exited(0)
            && outcome.status == Status::Failed
        {
            outcome = Measurement::untimed();
        }
        // A scheduler signals the client too, which may die before perfctl has seen its own signal.
        if matches!(finished.end, End::Signalled(libc::SIGTERM | libc::SIGINT | libc::SIGHUP)) {
            signals::sleep(Duration::from_millis(250));
        }
        if finished.end == End::Interrupted
            || signals::received().is_some() && outcome.status.fails_run()
        {
            return Ok(None);
        }
        if outcome.status == Status::Failed {
            let free = rustix::fs::fstatvfs(&log)
                .map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
            ensure!(free >= LEAST_FREE_BYTES, "the disk of {} is full", self.stem.display());
        }
        if let Some(doubt) = self.beats_the_peak(&outcome) {
            outcome = Measurement::failed(doubt);
        }
        Ok(Some(record(outcome, finished.wall, finished.cpu)))
    }

    /// The three lines that rrperf starts a log with.
    fn start_log(&self, path: &Path, process: &Process) -> Result<File> {
        let mut variables = self.manifest.environment.clone();
        for (name, value) in &process.env {
            match value {
                Some(value) => {
                    variables.insert(name.display().to_string(), value.display().to_string())
                }
                None => variables.remove(&name.display().to_string()),
            };
        }
        let variables: Vec<_> = variables
            .iter()
            .map(|(name, value)| format!("{name}={}", process::shell_quote(value)))
            .collect();
        let command: Vec<_> =
            process.argv().iter().map(|word| process::shell_quote(word)).collect();
        let token = self
            .problem
            .token()
            .map(|token| format!("# token: {}\n", token.replacen('(', "Run(", 1)));
        let header = format!(
            "# env: {}\n# command: {}\n{}",
            variables.join(" "),
            command.join(" "),
            token.unwrap_or_default()
        );
        let started =
            File::create(path).and_then(|mut log| log.write_all(header.as_bytes()).map(|()| log));
        started.with_context(|| format!("cannot write {}", path.display()))
    }

    /// A kernel that did not really run can show any speed.
    fn beats_the_peak(&self, outcome: &Measurement) -> Option<String> {
        let (work, arch) =
            (self.spec.work().filter(|_| self.needs_gpu())?, self.manifest.arch.as_ref()?);
        let peak = peak::limit(arch, self.manifest.gpus.first(), work.precision)
            .filter(|_| outcome.status == Status::Ok)?;
        let speed = work.flops / crate::stats::median(&outcome.parts.first()?.ns) * 1e9;
        (speed > peak * PEAK_MARGIN).then(|| {
            format!(
                "implausible: {:.0} TFLOP/s is above the peak of this {arch}, {:.0}",
                speed / 1e12,
                peak / 1e12
            )
        })
    }

    /// Whether this is the launch whose files go where rrperf expects them.
    pub(super) fn is_first(&self, earlier: &[Record]) -> bool {
        self.step.side == Side::New
            && self.step.profiler.is_empty()
            && earlier.iter().all(|record| record.side != Side::New)
    }

    /// Moves the log, and a result file that rrperf can read, to `stem`.
    pub(super) fn publish(&self, stem: &Path, outcome: &Measurement) {
        let endings: &[&str] = if outcome.parts.is_empty() { &["log"] } else { &["log", "yaml"] };
        for ending in endings {
            // Not every launch has these files, and one left where it is can still be found.
            let _ = fs::rename(self.request().file(ending), stem.with_added_extension(ending));
        }
    }

    /// Removes what an earlier attempt left under the same name, which could pass for this one's result.
    pub(super) fn clear_files(&self) {
        let _ = fs::remove_file(self.request().file("yaml"));
        let _ = fs::remove_dir_all(self.request().file(clients::tensile::benchmark::OUTPUT));
    }
}
