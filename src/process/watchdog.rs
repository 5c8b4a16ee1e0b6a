//! A second process that outlives perfctl just long enough to kill what it started, even after
//! `kill -9`.
//!
//! The watchdog reads process groups and container engines from a pipe, and acts when the pipe
//! closes. Each child also carries a mark in its environment, which finds one that was not yet
//! announced and any descendant that left the group. A parent-death signal would reach neither, and
//! would need `fork`, whose cost grows with the size of the plan.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The watchdog's `argv[0]`. It lacks "perfctl", so that `pkill perfctl` spares it.
pub const NAME: &str = "client-watchdog";
/// The variable that holds a child's mark.
pub(super) const MARK: &str = "PERFCTL_LAUNCH";

/// perfctl's handle on its watchdog.
pub(super) struct Watchdog {
    process: Child,
    /// Starts the mark of every child of this perfctl.
    prefix: String,
    marks_given: u64,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let prefix = format!("{:x}-{:x}.", std::process::id(), fastrand::u64(..));
        let mut command = Command::new("/proc/self/exe");
        command.arg0(NAME).arg(&prefix).env_remove(MARK).process_group(0).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        match command.spawn() {
            Ok(process) => Ok(Self { process, prefix, marks_given: 0 }),
            Err(error) => Err(io::Error::other(format!("cannot start {NAME}: {error}"))),
        }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    pub fn new_mark(&mut self) -> String {
        self.marks_given += 1;
        format!("{}{}.", self.prefix, self.marks_given)
    }

    pub fn gave(&self, mark: &str) -> bool {
        mark.starts_with(&self.prefix)
    }

    pub fn add_group(&self, group: Pid) {
        self.send(group.as_raw_nonzero().get());
    }

    pub fn remove_group(&self, group: Pid) {
        self.send(-group.as_raw_nonzero().get());
    }

    pub fn add_engine(&self, engine: &Path) {
        // The watchdog has another working directory.
        if let Ok(engine) = which::which(engine) {
            self.send(engine.display());
        }
    }

    fn send(&self, message: impl Display) {
        if let Some(mut pipe) = self.process.stdin.as_ref() {
            let _ = pipe.write_all(format!("{message}\n").as_bytes());
        }
    }
}

/// The watchdog's whole life.
pub fn serve(prefix: &str) {
    // A scheduler signals every process of a job at once; the watchdog must be the last to go.
    super::signals::catch();
    let mut groups = HashSet::new();
    let mut engines = HashSet::new();
    for message in io::stdin().lock().lines().map_while(Result::ok) {
        match message.parse::<i32>() {
            Ok(group) if group > 0 => groups.insert(group),
            Ok(group) => groups.remove(&-group),
            Err(_) => engines.insert(PathBuf::from(message)),
        };
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // A process in the middle of `exec` shows no environment for a moment.
    for pause in [0, 20, 200] {
        std::thread::sleep(Duration::from_millis(pause));
        kill_marked(prefix);
    }
    for engine in engines {
        // A daemon goes on creating a container after its client has been killed.
        for pause in [0, 3] {
            std::thread::sleep(Duration::from_secs(pause));
            super::containers::remove_leftovers(&engine);
        }
    }
}

/// Kills every process whose mark starts with `prefix`, until a search finds no new one.
pub(super) fn kill_marked(prefix: &str) {
    let mut killed = HashSet::new();
    loop {
        let killed_before = killed.len();
        for pid in all_processes() {
            if mark_of(pid).is_some_and(|mark| mark.starts_with(prefix)) && killed.insert(pid) {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        if killed.len() == killed_before {
            return;
        }
    }
}

pub(super) fn mark_of(pid: Pid) -> Option<String> {
    let environment = std::fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).ok()?;
    let environment = String::from_utf8_lossy(&environment);
    let mark =
        environment.split('\0').find_map(|entry| entry.strip_prefix(MARK)?.strip_prefix('='));
    mark.map(str::to_owned)
}

fn all_processes() -> Vec<Pid> {
    let mut pids = Vec::new();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(number) = entry.file_name().to_string_lossy().parse() {
            pids.extend(Pid::from_raw(number));
        }
    }
    pids
}
