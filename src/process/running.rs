//! Supervises one process: reads its output, keeps its time limit, and ends it when it must end.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process_group};

use super::capture::Capture;
use super::finished::FLOOD_BYTES;
use super::listener::{Lines, Listener, Reaction, Stream};
use super::signals::TICK;
use super::{End, Error, Finished, Process, children, containers, signals, watchdog};
use crate::secret;

/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a killed process has to go. One stuck in the GPU driver may never.
const KILL_WAIT: Duration = Duration::from_secs(10);

/// A longer gap between two ticks means that perfctl was suspended, as by Ctrl-Z or a scheduler.
/// The rest of the gap does not count towards the time limit.
const LONGEST_TICK: Duration = Duration::from_millis(500);

pub struct Running<'a, 'b> {
    is_detached: bool,
    deadline: Option<Instant>,
    pid: Pid,
    /// Older kernels lack this descriptor; there the exit is noticed on the next tick.
    exit: Option<OwnedFd>,
    started: Instant,
    stdout: Capture<'a>,
    stderr: Capture<'a>,
    listener: Option<&'a mut Listener<'b>>,
    time_left: Duration,
    stopping: Option<Stopping>,
    is_reaped: bool,
}

#[derive(Clone, Copy)]
struct Stopping {
    reason: End,
    since: Instant,
}

struct Reaped {
    /// Absent if the process is stuck.
    status: Option<ExitStatus>,
    cpu: Duration,
}

/// perfctl's ends of a child's pipes.
struct Pipes {
    stdout: OwnedFd,
    stderr: OwnedFd,
}

impl<'a, 'b> Running<'a, 'b> {
    pub fn start(
        process: &Process,
        log: Option<&'a File>,
        listener: Option<&'a mut Listener<'b>>,
    ) -> Result<Self, Error> {
        let mut running = Self::spawn(process, Stdio::null(), [log, log])?;
        if listener.is_some() {
            running.stdout.lines = Some(Lines::default());
            running.stderr.lines = Some(Lines::default());
        }
        running.listener = listener;
        Ok(running)
    }

    /// Its standard output is replies, which are neither kept nor logged.
    pub fn start_for_replies(
        process: &Process,
        input: PipeReader,
        log: Option<&'a File>,
    ) -> Result<Self, Error> {
        let mut running = Self::spawn(process, input.into(), [None, log])?;
        running.stdout.lines = Some(Lines::default());
        running.stdout.head_bytes = 0;
        Ok(running)
    }

    /// `logs` are for stdout and for stderr.
    fn spawn(process: &Process, input: Stdio, logs: [Option<&'a File>; 2]) -> Result<Self, Error> {
        tracing::debug!("running {}", process.shell_line());
        let mut command = command_for(process);
        command.stdin(input);
        let pipes = connect(&mut command).map_err(Error::Supervise)?;
        let mut children = children::lock();
        let started = Instant::now();
        let pid = Pid::from_child(&children.spawn(command, process)?);
        let mut stdout = Capture::new(Some(pipes.stdout), logs[0]);
        stdout.head_bytes = process.kept_bytes;
        Ok(Self {
            is_detached: process.detached,
            deadline: process.deadline,
            pid,
            exit: rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok(),
            started,
            stdout,
            stderr: Capture::new(Some(pipes.stderr), logs[1]),
            listener: None,
            time_left: process.timeout,
            stopping: None,
            is_reaped: false,
        })
    }

    /// Replaces the time limit.
    pub fn allow(&mut self, time: Duration) {
        self.time_left = time;
    }

    /// One that is being stopped has none that count.
    pub fn take_replies(&mut self) -> Vec<String> {
        let lines = self.stdout.lines.as_mut().filter(|_| self.stopping.is_none());
        lines.map(Lines::take_complete).unwrap_or_default()
    }

    pub fn finish(mut self) -> io::Result<Finished> {
        let watched = self.watch();
        let wall = self.started.elapsed();
        let ended_by_itself = watched.is_ok() && self.stopping.is_none();
        // The leader is not reaped yet, so its number still names this group and no other.
        if !self.is_detached || !ended_by_itself {
            self.signal_group(Signal::KILL);
        }
        let drained = self.stdout.drain().and_then(|()| self.stderr.drain());
        if !ended_by_itself || self.stdout.is_open() || self.stderr.is_open() {
            let mark = children::lock().mark_of(self.pid);
            if let Some(mark) = mark {
                watchdog::kill_marked(&mark);
            }
        }
        let reaped = self.reap(watched.is_err());
        children::lock().remove(self.pid);
        self.hand_over_lines();
        watched.and(drained)?;
        let Reaped { status, cpu } = reaped?;
        let end = match (self.stopping, status) {
            (Some(stopping), _) => stopping.reason,
            (None, Some(status)) => end_of(status),
            (None, None) => End::TimedOut,
        };
        Ok(Finished {
            end,
            stdout: self.stdout.finish()?,
            stderr: self.stderr.finish()?,
            wall,
            cpu,
        })
    }

    fn watch(&mut self) -> io::Result<()> {
        while self.tick()? {}
        Ok(())
    }

    /// Waits a moment for output. Returns false once the process has exited, or is given up as stuck.
    pub fn tick(&mut self) -> io::Result<bool> {
        let began = Instant::now();
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if rustix::process::waitid(WaitId::Pid(self.pid), options)?.is_some() {
            return Ok(false);
        }
        if let Some(Stopping { since, .. }) = self.stopping {
            if since.elapsed() > GRACE + KILL_WAIT {
                return Ok(false);
            }
            if since.elapsed() > GRACE || self.interruptions() > 1 {
                self.signal_group(Signal::KILL);
            }
        } else if let Some(reason) = self.reason_to_stop() {
            self.stop(reason);
        }
        self.wait_for_news()?;
        self.time_left = self.time_left.saturating_sub(began.elapsed().min(LONGEST_TICK));
        self.stdout.read_some()?;
        self.stderr.read_some()?;
        self.hand_over_lines();
        Ok(true)
    }

    fn interruptions(&self) -> usize {
        if self.is_detached { 0 } else { signals::count() }
    }

    fn reason_to_stop(&self) -> Option<End> {
        let is_overdue = self.deadline.is_some_and(|deadline| deadline <= Instant::now());
        if self.interruptions() > 0 || is_overdue {
            Some(End::Interrupted)
        } else if self.time_left.is_zero() {
            Some(End::TimedOut)
        } else if self.stdout.total() + self.stderr.total() > FLOOD_BYTES {
            Some(End::Flooded)
        } else {
            None
        }
    }

    fn stop(&mut self, reason: End) {
        if self.stopping.is_none() && !self.is_reaped {
            self.signal_group(Signal::TERM);
            self.stopping = Some(Stopping { reason, since: Instant::now() });
        }
    }

    fn signal_group(&self, signal: Signal) {
        // An error means that the group is gone already.
        let _ = kill_process_group(self.pid, signal);
    }

    /// Waits for output or for the exit, but no longer than a tick.
    fn wait_for_news(&self) -> io::Result<()> {
        let mut waiting = Vec::new();
        for fd in [self.stdout.pipe(), self.stderr.pipe(), self.exit.as_ref()].into_iter().flatten()
        {
            waiting.push(PollFd::new(fd, PollFlags::IN));
        }
        let tick = if waiting.is_empty() { TICK / 50 } else { TICK };
        match poll(&mut waiting, Timespec::try_from(tick).ok().as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn hand_over_lines(&mut self) {
        let Some(listener) = &mut self.listener else { return };
        let mut wants_stop = false;
        for (stream, capture) in
            [(Stream::Stdout, &mut self.stdout), (Stream::Stderr, &mut self.stderr)]
        {
            for line in capture.lines.iter_mut().flat_map(Lines::take_complete) {
                match listener(stream, &line) {
                    Reaction::Continue => {}
                    Reaction::TimeoutIn(time) => self.time_left = time,
                    Reaction::Stop => wants_stop = true,
                }
            }
        }
        if wants_stop {
            self.stop(End::Stopped);
        }
    }

    fn reap(&mut self, wait: bool) -> io::Result<Reaped> {
        self.is_reaped = true;
        let mut status = 0;
        let flags = if wait { 0 } else { libc::WNOHANG };
        // SAFETY: `rusage` is plain data, and both pointers outlive the call.
        let (reaped, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(self.pid.as_raw_nonzero().get(), &mut status, flags, &mut usage), usage)
        };
        if reaped < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Reaped {
            status: (reaped > 0).then(|| ExitStatus::from_raw(status)),
            cpu: duration_of(usage.ru_utime) + duration_of(usage.ru_stime),
        })
    }
}

fn command_for(process: &Process) -> Command {
    let mut command = Command::new(&process.program);
    let mut args = process.args.clone();
    if process.makes_container {
        args.insert(1, containers::owner_option().into());
    }
    command.args(args).process_group(0);
    if let Some(dir) = &process.cwd {
        command.current_dir(dir);
    }
    for (name, value) in &process.env {
        match value {
            Some(value) => command.env(name, revealed(name, value)),
            None => command.env_remove(name),
        };
    }
    command
}

/// The one place where a secret takes the place of its placeholder.
fn revealed(name: &OsStr, value: &OsStr) -> OsString {
    let placeholder = value.to_str().filter(|value| secret::is_placeholder(value));
    match placeholder.and_then(|text| secret::value_of(&name.to_string_lossy(), text)) {
        Some(secret) => secret.into(),
        None => value.to_owned(),
    }
}

fn connect(command: &mut Command) -> io::Result<Pipes> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    command.stdout(stdout_writer).stderr(stderr_writer);
    Ok(Pipes { stdout: stdout.into(), stderr: stderr.into() })
}

fn end_of(status: ExitStatus) -> End {
    match status.code() {
        Some(code) => End::Exited(code),
        None => End::Signalled(status.signal().unwrap_or(0)),
    }
}

fn duration_of(time: libc::timeval) -> Duration {
    Duration::from_micros((time.tv_sec * 1_000_000 + time.tv_usec) as u64)
}

impl Process {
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
        Running::start(self, log, None)?.finish().map_err(Error::Supervise)
    }

    /// Like `run_logged`, and hands each complete line to `listener` as it arrives.
    pub fn run_listening(
        &self,
        log: Option<&File>,
        listener: &mut Listener,
    ) -> Result<Finished, Error> {
        Running::start(self, log, Some(listener))?.finish().map_err(Error::Supervise)
    }
}
