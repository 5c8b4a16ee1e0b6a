//! A second process that outlives perfctl just long enough to kill what it started, even after
//! `kill -9`.
//!
//! The warden reads process groups from a pipe, and acts when the pipe closes. Each child also
//! carries a mark in its environment, which finds one that was not yet announced and any
//! descendant that left the group. A parent-death signal would reach neither, and would need
//! `fork`, whose cost grows with the size of the plan.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The warden's `argv[0]`. It lacks "perfctl", so that `pkill perfctl` spares it.
pub const NAME: &str = "client-warden";
const MARK: &str = "PERFCTL_LAUNCH";

struct Warden {
    pipe: ChildStdin,
    /// Starts the mark of every child of this perfctl.
    prefix: String,
}

fn warden() -> io::Result<&'static Warden> {
    static WARDEN: OnceLock<io::Result<Warden>> = OnceLock::new();
    let start = || {
        let prefix = format!("{:x}-{:x}.", std::process::id(), fastrand::u64(..));
        let mut command = Command::new("/proc/self/exe");
        command.arg0(NAME).arg(&prefix).env_remove(MARK).process_group(0).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let pipe = command.spawn()?.stdin.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Warden { pipe, prefix })
    };
    let started = WARDEN.get_or_init(start).as_ref();
    started.map_err(|error| io::Error::other(format!("cannot start {NAME}: {error}")))
}

/// One child under the warden's care, until this is dropped.
pub(super) struct Ward {
    warden: &'static Warden,
    mark: String,
    group: Option<Pid>,
}

impl Ward {
    pub fn mark(command: &mut Command) -> io::Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let warden = warden()?;
        let mark = format!("{}{}.", warden.prefix, SERIAL.fetch_add(1, Ordering::Relaxed));
        command.env(MARK, &mark);
        Ok(Self { warden, mark, group: None })
    }

    pub fn guard(&mut self, group: Pid) {
        self.group = Some(group);
        self.tell(group.as_raw_nonzero().get());
    }

    pub fn kill_descendants(&self) {
        kill_marked(&self.mark);
    }

    /// A positive number is a group to guard; its negative releases it.
    fn tell(&self, message: i32) {
        let _ = (&self.warden.pipe).write_all(format!("{message}\n").as_bytes());
    }
}

impl Drop for Ward {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            self.tell(-group.as_raw_nonzero().get());
        }
    }
}

/// The warden's whole life.
pub fn serve(prefix: &str) {
    // A scheduler signals every process of a job at once; the warden must be the last to go.
    super::signals::catch();
    let mut groups = HashSet::new();
    for message in io::stdin().lock().lines().map_while(|line| line.ok()?.parse::<i32>().ok()) {
        if message > 0 {
            groups.insert(message);
        } else {
            groups.remove(&-message);
        }
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // A process in the middle of `exec` shows no environment for a moment.
    for pause in [0, 20, 200] {
        std::thread::sleep(Duration::from_millis(pause));
        kill_marked(prefix);
    }
}

/// Kills every process whose mark starts with `prefix`, until a search finds no new one.
fn kill_marked(prefix: &str) {
    let wanted = format!("{MARK}={prefix}");
    let is_marked = |pid: &i32| {
        let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|entry| entry.starts_with(wanted.as_bytes()))
    };
    let mut killed = HashSet::new();
    loop {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let new: Vec<i32> = pids.filter(is_marked).filter(|pid| killed.insert(*pid)).collect();
        if new.is_empty() {
            return;
        }
        for pid in new.into_iter().filter_map(Pid::from_raw) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
