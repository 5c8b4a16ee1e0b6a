//! The memory and CPU time of a process and all its descendants, from `/proc`.

use std::collections::HashMap;
use std::fs;

#[derive(Clone, Copy, Default)]
pub struct TreeUsage {
    /// Proportional: a page that forked workers share counts once.
    pub bytes: u64,
    pub cpu_s: f64,
}

/// The numbers of `/proc/PID/stat` from the parent's id on. The name before them may hold anything.
fn stat(pid: u32) -> Option<Vec<u64>> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut words = text.rsplit_once(')')?.1.split_whitespace();
    words.next().filter(|state| *state != "X")?;
    Some(words.map(|word| word.parse().unwrap_or(0)).collect())
}

/// Tells a process from a later one with the same id.
pub fn start_time(pid: u32) -> Option<u64> {
    stat(pid)?.get(18).copied()
}

fn bytes(pid: u32) -> u64 {
    let kibibytes = |file: &str, key: &str| {
        let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    // Another user's process shows only its resident size.
    kibibytes("smaps_rollup", "Pss:").or_else(|| kibibytes("status", "VmRSS:")).unwrap_or(0) * 1024
}

impl TreeUsage {
    pub fn of(root: u32, leave_out: impl Fn(u32) -> bool) -> Self {
        let pids = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let stats: HashMap<u32, Vec<u64>> =
            pids.filter_map(|pid| Some((pid, stat(pid).filter(|stat| stat.len() > 13)?))).collect();
        let (mut usage, mut open) = (Self::default(), vec![root]);
        while let Some(pid) = open.pop() {
            open.extend(
                stats.iter().filter(|(_, stat)| stat[0] == u64::from(pid)).map(|(child, _)| child),
            );
            if let Some(stat) = stats.get(&pid).filter(|_| !leave_out(pid)) {
                usage.bytes += bytes(pid);
                // Its own user and system time, and that of the children that it has waited for.
                usage.cpu_s += stat[10..14].iter().sum::<u64>() as f64
                    / rustix::param::clock_ticks_per_second() as f64;
            }
        }
        usage
    }
}
