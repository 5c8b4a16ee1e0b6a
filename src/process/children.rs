//! The list of perfctl's children, and the end of the orphans that they leave.
//!
//! perfctl is a subreaper, so a daemon that a client starts becomes perfctl's own child. It is found
//! there after each launch, without a search of every process, and cannot disturb the next one.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::process::{Child, Command};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

use super::watchdog::{self, MARK, Watchdog};
use super::{Error, Process};

/// How long killed orphans have to go.
const KILL_WAIT: Duration = Duration::from_secs(2);

pub struct Children {
    watchdog: Option<Watchdog>,
    /// Each running child with its mark. A detached one has none.
    running: HashMap<Pid, Option<String>>,
    /// Killed, but stuck in the kernel.
    stuck: HashSet<Pid>,
    /// Some orphans may not be a client's: a shell's `tee`, say. Then only marked ones are killed.
    has_unrelated: bool,
}

pub fn lock() -> MutexGuard<'static, Children> {
    static CHILDREN: LazyLock<Mutex<Children>> = LazyLock::new(|| Mutex::new(Children::new()));
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Children {
    fn new() -> Self {
        let has_unrelated = getpid().is_init() || !all_children().is_empty();
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { watchdog: None, running: HashMap::new(), stuck: HashSet::new(), has_unrelated }
    }

    /// Takes the command so as to close perfctl's copies of the child's ends of its pipes.
    pub fn spawn(&mut self, mut command: Command, process: &Process) -> Result<Child, Error> {
        let mut mark = None;
        if process.makes_container {
            self.watchdog()?.add_engine(&process.program);
        }
        if !process.detached {
            command.env(MARK, mark.insert(self.watchdog()?.new_mark()));
        }
        let child = command.spawn().map_err(|error| Error::of_start(&process.program, error))?;
        let pid = Pid::from_child(&child);
        if let Some(watchdog) = &self.watchdog
            && mark.is_some()
        {
            watchdog.add_group(pid);
        }
        self.running.insert(pid, mark);
        Ok(child)
    }

    fn watchdog(&mut self) -> Result<&mut Watchdog, Error> {
        Ok(match &mut self.watchdog {
            Some(watchdog) => watchdog,
            absent => absent.insert(Watchdog::start().map_err(Error::Supervise)?),
        })
    }

    pub fn mark_of(&self, child: Pid) -> Option<String> {
        self.running.get(&child).cloned().flatten()
    }

    /// Forgets a child that has been waited for, and ends what it left behind.
    pub fn remove(&mut self, child: Pid) {
        let was_detached = self.running.remove(&child).flatten().is_none();
        if was_detached {
            for orphan in self.live_orphans() {
                self.has_unrelated |= self.own_mark_of(orphan).is_none();
            }
        } else if let Some(watchdog) = &self.watchdog {
            watchdog.remove_group(child);
        }
        self.kill_leftovers();
    }

    /// The children of a killed orphan are the next orphans, so this repeats until there is none.
    fn kill_leftovers(&mut self) {
        let started = Instant::now();
        loop {
            let mut leftovers = self.live_orphans();
            leftovers.retain(|orphan| !self.stuck.contains(orphan) && self.is_leftover(*orphan));
            if leftovers.is_empty() {
                return;
            }
            for orphan in &leftovers {
                let _ = kill_process(*orphan, Signal::KILL);
            }
            if started.elapsed() > KILL_WAIT {
                self.stuck.extend(leftovers);
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn is_leftover(&self, orphan: Pid) -> bool {
        match self.own_mark_of(orphan) {
            Some(mark) => !self.running.values().flatten().any(|running| *running == mark),
            // It cleared its environment, so it could belong to any child that still runs.
            None => self.running.is_empty() && !self.has_unrelated,
        }
    }

    fn own_mark_of(&self, orphan: Pid) -> Option<String> {
        let watchdog = self.watchdog.as_ref()?;
        watchdog::mark_of(orphan).filter(|mark| watchdog.gave(mark))
    }

    /// The children that perfctl did not start itself. Those that have exited are reaped.
    fn live_orphans(&self) -> Vec<Pid> {
        let watchdog = self.watchdog.as_ref().map(Watchdog::pid);
        loop {
            let mut orphans = all_children();
            orphans.retain(|pid| !self.running.contains_key(pid) && Some(*pid) != watchdog);
            let listed = orphans.len();
            orphans.retain(|pid| !matches!(waitpid(Some(*pid), WaitOptions::NOHANG), Ok(Some(_))));
            // One that has just exited may have left children that the list lacks.
            if orphans.len() == listed {
                return orphans;
            }
        }
    }
}

/// Empty on a kernel that does not list them.
fn all_children() -> Vec<Pid> {
    let mut children = Vec::new();
    for thread in fs::read_dir("/proc/self/task").into_iter().flatten().flatten() {
        let list = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        for number in list.split_whitespace() {
            children.extend(number.parse().ok().and_then(Pid::from_raw));
        }
    }
    children
}
