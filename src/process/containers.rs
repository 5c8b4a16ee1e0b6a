//! A container belongs to its engine's daemon, so no signal of perfctl's ends it. Each is labelled with
//! the process that started it, and is removed once that has gone.

use std::path::Path;

use super::{Process, Stat};

const OWNER_LABEL: &str = "perfctl.owner";

/// An option of `run` or `create`.
pub(super) fn owner_option() -> String {
    format!("--label={OWNER_LABEL}={}", owner(std::process::id()).unwrap_or_default())
}

/// Removes the containers of every perfctl that no longer runs.
pub fn remove_leftovers(engine: &Path) {
    let output = |args: &[&str]| Process::new(engine).args(args).detached().stdout();
    let listed = output(&["ps", "--all", "--quiet", "--filter", &format!("label={OWNER_LABEL}")]);
    let format = format!("{{{{index .Config.Labels \"{OWNER_LABEL}\"}}}}");
    for id in listed.unwrap_or_default().lines() {
        let label = output(&["inspect", "--format", &format, id]).unwrap_or_default();
        let pid =
            label.strip_prefix(&place()).and_then(|rest| rest.split(':').next()?.parse().ok());
        if pid.is_some_and(|pid| owner(pid) != Some(label)) {
            tracing::warn!("removing the container {id}, which an earlier run left");
            let _ = output(&["rm", "--force", "--volumes", id]);
        }
    }
}

/// Its start time tells a running process from a later one with the same id. A zombie has none: where
/// the first process reaps no orphans, as in many CI containers, a killed process stays one for good.
fn owner(pid: u32) -> Option<String> {
    let stat = Stat::of(pid).filter(|stat| !stat.is_zombie)?;
    Some(format!("{}{pid}:{}", place(), stat.start_time))
}

/// Process ids mean something only on one machine, and in one namespace of it.
fn place() -> String {
    let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{}:{}:", rustix::system::uname().nodename().to_string_lossy(), namespace.display())
}

#[cfg(test)]
mod tests {
    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

    use super::owner;

    #[test]
    fn a_killed_process_owns_nothing_even_before_it_is_reaped() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let running = owner(child.id());
        child.kill().unwrap();
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
            .unwrap();
        let killed = owner(child.id());
        child.wait().unwrap();
        assert!(running.is_some() && killed.is_none(), "{running:?}, then {killed:?}");
    }
}
