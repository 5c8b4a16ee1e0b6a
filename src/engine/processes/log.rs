//! Where clients' output is kept. Processes follow one another in a few common logs, each under a
//! heading that names its launches. A launch that failed has a log of its own.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::clients::Family;
use crate::engine::Launch;
use crate::process::{Process, shell_quote};
use crate::store::Run;

/// No process is added to a common log that is this long.
const FULL_BYTES: u64 = 1 << 20;

pub struct Log {
    pub path: PathBuf,
    pub file: File,
    /// Where its last process's heading begins, and where that ends.
    heading: Range<u64>,
}

/// A log has one process at a time, so a worker takes one out and puts it back.
#[derive(Default)]
pub struct CommonLogs {
    idle: Mutex<Vec<Log>>,
    created: AtomicU32,
}

impl CommonLogs {
    /// A log that is ready for the output of the process.
    pub fn start(&self, launches: &[&Launch], process: &Process) -> Result<Log> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut log = match idle {
            Some(log) => log,
            None => {
                let number = self.created.fetch_add(1, Ordering::Relaxed);
                Log::open(launches[0].stem.with_file_name(format!("output-{number:04}.log")))?
            }
        };
        let mut heading = Run::LOG_HEADING.to_owned();
        for launch in launches {
            heading.push(' ');
            heading += &launch.stem.file_name().unwrap_or_default().to_string_lossy();
        }
        heading.push('\n');
        let start = log.file.metadata()?.len();
        log.heading = start..start + heading.len() as u64;
        log.write(&(heading + &header(launches, process)))?;
        Ok(log)
    }

    pub fn put_back(&self, log: Log) {
        if log.file.metadata().is_ok_and(|file| file.len() < FULL_BYTES) {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(log);
        }
    }
}

impl Log {
    fn open(path: PathBuf) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, file, heading: 0..0 })
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let written = (&self.file).write_all(text.as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Makes the output of the last process the launch's own log.
    pub fn move_last_to_own(&self, launch: &Launch) -> Result<()> {
        let own = launch.request().file("log");
        let mut common = &self.file;
        let mut moved = || {
            common.seek(SeekFrom::Start(self.heading.end))?;
            io::copy(&mut common, &mut File::create(&own)?)?;
            common.set_len(self.heading.start)
        };
        moved().with_context(|| format!("cannot write {}", own.display()))
    }
}

/// rrperf reads the log of a problem's first launch, and people follow that of a long job.
pub fn is_kept_apart(launch: &Launch) -> bool {
    match launch.client().program().family {
        Family::RocRoller if launch.publish_to.is_some() => true,
        Family::Tensile => true,
        _ => !launch.step.profiler.is_empty(),
    }
}

pub fn start_own(launch: &Launch, process: &Process) -> Result<Log> {
    let path = launch.request().file("log");
    let _ = fs::remove_file(&path);
    let log = Log::open(path)?;
    log.write(&header(&[launch], process))?;
    Ok(log)
}

/// The lines that rrperf starts a log with.
fn header(launches: &[&Launch], process: &Process) -> String {
    let mut variables = launches[0].manifest.environment.clone();
    for (name, value) in &process.env {
        let name = name.display().to_string();
        match value {
            Some(value) => variables.insert(name, value.display().to_string()),
            None => variables.remove(&name),
        };
    }
    let variables: Vec<_> =
        variables.iter().map(|(name, value)| format!("{name}={}", shell_quote(value))).collect();
    let argv = crate::secret::hidden_words(&process.argv());
    let command: Vec<_> = argv.iter().map(|word| shell_quote(word)).collect();
    let mut header = format!("# env: {}\n# command: {}\n", variables.join(" "), command.join(" "));
    if let [launch] = launches
        && let Some(token) = launch.problem.token()
    {
        header += &format!("# token: {}\n", token.replacen('(', "Run(", 1));
    }
    header
}
