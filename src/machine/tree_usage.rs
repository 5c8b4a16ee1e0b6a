//! The memory and CPU time of a process and all its descendants, from `/proc`.

use std::collections::HashMap;
use std::fs;

use crate::process::Stat;

#[derive(Clone, Copy, Default)]
pub struct TreeUsage {
    /// Proportional: a page that forked workers share counts once.
    pub bytes: u64,
    pub cpu_s: f64,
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
        let stats: HashMap<u32, Stat> =
            pids.filter_map(|pid| Some((pid, Stat::of(pid)?))).collect();
        let mut usage = Self::default();
        let mut open = vec![root];
        while let Some(pid) = open.pop() {
            open.extend(
                stats
                    .iter()
                    .filter(|(_, stat)| stat.parent == u64::from(pid))
                    .map(|(child, _)| child),
            );
            if !leave_out(pid)
                && let Some(stat) = stats.get(&pid)
            {
                usage.bytes += bytes(pid);
                usage.cpu_s +=
                    stat.cpu_ticks as f64 / rustix::param::clock_ticks_per_second() as f64;
            }
        }
        usage
    }
}
