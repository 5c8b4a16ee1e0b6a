//! The only place that starts a process. Each gets its own process group and a time limit, and
//! none outlives perfctl.

mod capture;
pub mod signals;
pub mod warden;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process_group};

use capture::Capture;

use crate::text::excerpt;

/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a killed process has to go. One stuck in the GPU driver may never.
const KILL_WAIT: Duration = Duration::from_secs(10);
/// Output past this ends the process: it is in a loop.
const FLOOD_BYTES: u64 = 1 << 30;
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub struct Process {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: Option<PathBuf>,
    /// Changes to the inherited environment, in order. `None` removes a variable.
    pub env: Vec<(OsString, Option<OsString>)>,
    pub timeout: Duration,
    /// Runs on after an interruption, and may start things that outlive perfctl: for cleaning
    /// up, and for handing work to a scheduler.
    pub detached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Flooded,
    /// perfctl itself was told to stop.
    Interrupted,
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    /// The start and the end of each stream; the middle of a very long one is dropped.
    pub stdout: String,
    pub stderr: String,
    pub wall: Duration,
    /// User and system time of the process and the children that it waited for.
    pub cpu: Duration,
}

#[derive(Debug)]
pub enum Error {
    Start(PathBuf, io::Error),
    /// perfctl's own fault, such as a log that cannot be written. It says nothing of the program.
    Supervise(io::Error),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Start(program, error) => write!(f, "cannot start {}: {error}", program.display()),
            Self::Supervise(error) => write!(f, "cannot record a program's output: {error}"),
        }
    }
}

impl std::error::Error for Error {}

impl Process {
    /// A process with a time limit that suits a query.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            cwd: None,
            env: Vec::new(),
            timeout: Duration::from_secs(60),
            detached: false,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), Some(value.into())));
        self
    }

    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        self.env.push((name.into(), None));
        self
    }

    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.cwd = Some(dir.as_ref().to_owned());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    pub fn detached(mut self) -> Self {
        self.detached = true;
        self
    }

    pub fn argv(&self) -> Vec<String> {
        let words =
            [self.program.as_os_str()].into_iter().chain(self.args.iter().map(OsString::as_os_str));
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// The command as it can be pasted into a shell, with the variables that it sets.
    pub fn shell_line(&self) -> String {
        let quote = |word: &OsStr| shell_quote(&word.to_string_lossy());
        let set = self.env.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let variables = set.map(|(name, value)| format!("{}={}", name.display(), quote(value)));
        let words = self.argv().into_iter().map(|word| shell_quote(&word));
        variables.chain(words).collect::<Vec<_>>().join(" ")
    }

    pub fn run(&self) -> Result<Finished, Error> {
        self.run_logged(None)
    }

    /// The trimmed output of a query that must succeed.
    pub fn stdout(&self) -> anyhow::Result<String> {
        let finished = self.run()?;
        if finished.end != End::Exited(0) {
            anyhow::bail!("`{}` {}", self.shell_line(), finished.complaint());
        }
        Ok(finished.stdout.trim().to_owned())
    }

    /// Runs to the end, copying both streams to `log` as they arrive.
    pub fn run_logged(&self, log: Option<&File>) -> Result<Finished, Error> {
        tracing::debug!("running {}", self.shell_line());
        let mut command = Command::new(&self.program);
        command.args(&self.args).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(dir) = &self.cwd {
            command.current_dir(dir);
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let ward = (!self.detached).then(|| warden::Ward::mark(&mut command));
        let ward = ward.transpose().map_err(Error::Supervise)?;
        let started = Instant::now();
        let child = command.spawn().map_err(|error| Error::Start(self.program.clone(), error))?;
        Running::new(child, ward, started).supervise(self, log).map_err(Error::Supervise)
    }
}

/// Quotes a word for a POSIX shell, leaving `--name=value` bare.
pub fn shell_quote(word: &str) -> String {
    let is_option = word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,./:+".contains(c));
    if is_option { word.to_owned() } else { shell_words::quote(word).into_owned() }
}

struct Running {
    child: Child,
    pid: Pid,
    ward: Option<warden::Ward>,
    started: Instant,
}

impl Running {
    fn new(child: Child, mut ward: Option<warden::Ward>, started: Instant) -> Self {
        let pid = Pid::from_child(&child);
        if let Some(ward) = &mut ward {
            ward.guard(pid);
        }
        Self { child, pid, ward, started }
    }

    fn supervise(mut self, process: &Process, log: Option<&File>) -> io::Result<Finished> {
        let mut streams = [
            Capture::new(self.child.stdout.take().map(OwnedFd::from), log),
            Capture::new(self.child.stderr.take().map(OwnedFd::from), log),
        ];
        let stopped = self.watch(process, &mut streams);
        let wall = self.started.elapsed();
        // The leader is not reaped yet, so its number still names this group and no other.
        if !process.detached || !matches!(stopped, Ok(None)) {
            let _ = kill_process_group(self.pid, Signal::KILL);
        }
        let drained = streams.iter_mut().try_for_each(Capture::drain);
        let escaped = !matches!(stopped, Ok(None)) || streams.iter().any(Capture::is_open);
        if let Some(ward) = self.ward.take().filter(|_| escaped) {
            ward.kill_descendants();
        }
        let (status, cpu) = self.reap(stopped.is_ok())?;
        drained?;
        let end = match (stopped?, status) {
            (Some(end), _) => end,
            (None, Some(status)) => {
                status.code().map_or(End::Signalled(status.signal().unwrap_or(0)), End::Exited)
            }
            (None, None) => End::TimedOut,
        };
        let [stdout, stderr] = streams.map(Capture::finish);
        Ok(Finished { end, stdout: stdout?, stderr: stderr?, wall, cpu })
    }

    /// Reads until the process has exited. Returns why it was stopped, if it was.
    fn watch(&self, process: &Process, streams: &mut [Capture; 2]) -> io::Result<Option<End>> {
        // Older kernels lack this descriptor; there the exit is noticed on the next tick.
        let exit = rustix::process::pidfd_open(self.pid, PidfdFlags::empty()).ok();
        let mut stopping: Option<(End, Instant)> = None;
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        while rustix::process::waitid(WaitId::Pid(self.pid), options)?.is_none() {
            let interruptions = if process.detached { 0 } else { signals::count() };
            match stopping {
                None => {
                    let reasons = [
                        (interruptions > 0, End::Interrupted),
                        (self.started.elapsed() >= process.timeout, End::TimedOut),
                        (
                            streams.iter().map(Capture::total).sum::<u64>() > FLOOD_BYTES,
                            End::Flooded,
                        ),
                    ];
                    if let Some((_, end)) = reasons.into_iter().find(|(applies, _)| *applies) {
                        let _ = kill_process_group(self.pid, Signal::TERM);
                        stopping = Some((end, Instant::now()));
                    }
                }
                Some((_, since)) if since.elapsed() > GRACE + KILL_WAIT => break,
                Some((_, since)) if since.elapsed() > GRACE || interruptions > 1 => {
                    let _ = kill_process_group(self.pid, Signal::KILL);
                }
                Some(_) => {}
            }
            let open = streams.iter().filter_map(Capture::pipe).chain(&exit);
            let mut waiting: Vec<_> =
                open.map(|fd| PollFd::from_borrowed_fd(fd.as_fd(), PollFlags::IN)).collect();
            let tick = if waiting.is_empty() { TICK / 50 } else { TICK };
            match poll(&mut waiting, Timespec::try_from(tick).ok().as_ref()) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            for stream in streams.iter_mut() {
                stream.read_some()?;
            }
        }
        Ok(stopping.map(|(end, _)| end))
    }

    /// `settled` means that waiting any longer is pointless.
    fn reap(&self, settled: bool) -> io::Result<(Option<ExitStatus>, Duration)> {
        let mut status = 0;
        let flags = if settled { libc::WNOHANG } else { 0 };
        // SAFETY: `rusage` is plain data, and both pointers outlive the call.
        let (reaped, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(self.pid.as_raw_nonzero().get(), &mut status, flags, &mut usage), usage)
        };
        if reaped < 0 {
            return Err(io::Error::last_os_error());
        }
        let time = |time: libc::timeval| {
            Duration::from_micros((time.tv_sec * 1_000_000 + time.tv_usec) as u64)
        };
        Ok((
            (reaped > 0).then(|| ExitStatus::from_raw(status)),
            time(usage.ru_utime) + time(usage.ru_stime),
        ))
    }
}

impl Finished {
    /// How the process ended and the line most likely to say why: `exited with 1: no such file`.
    pub fn complaint(&self) -> String {
        let how = match self.end {
            End::Exited(code) => format!("exited with {code}"),
            End::Signalled(signal) => format!("was killed by {}", signals::name(signal)),
            End::TimedOut => format!("did not finish in {:.0?}", self.wall),
            End::Flooded => format!("printed more than {} GiB", FLOOD_BYTES >> 30),
            End::Interrupted => "was interrupted".to_owned(),
        };
        match telling_line(&self.stderr).or_else(|| telling_line(&self.stdout)) {
            Some(line) => format!("{how}: {}", excerpt(line, 300)),
            None => how,
        }
    }
}

/// The last line that sounds like an error, or else the last line.
fn telling_line(output: &str) -> Option<&str> {
    let mut lines = output.lines().rev().filter(|line| !line.trim().is_empty()).take(50);
    let last = lines.clone().next();
    let words = ["what()", "error", "invalid", "not defined", "fatal"];
    lines
        .find(|line| words.iter().any(|word| excerpt(line, 300).to_lowercase().contains(word)))
        .or(last)
}
