//! Times whole processes, and keeps score against the targets.

use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use rustix::process::{Pid, WaitId, WaitIdOptions};

/// Of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The largest resident size of the process, or of any child that it waited for.
    pub peak_mb: f64,
}

/// Runs a command that must succeed, with its output thrown away.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it, and gives its memory too")]
pub fn once(command: &mut Command) -> Cost {
    // A child starts with this process's peak as its own, so bring that down first.
    // SAFETY: it only returns free memory to the system.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let started = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed");
    Cost {
        seconds: started.elapsed().as_secs_f64(),
        peak_mb: usage.ru_maxrss as f64 * 1024.0 / 1e6,
    }
}

/// The CPU time of a command that must succeed, without that of the processes that it starts.
pub fn own_cpu_seconds(command: &mut Command) -> f64 {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // Until it is reaped, the kernel still tells its own time from its children's.
    let exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    rustix::process::waitid(WaitId::Pid(Pid::from_child(&child)), exited).unwrap();
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    assert!(child.wait().unwrap().success(), "{command:?} failed");
    let after_name = stat.rsplit(") ").next().unwrap();
    let user_and_system = after_name.split(' ').skip(11).take(2);
    let ticks: f64 = user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    ticks / TICKS_PER_SECOND
}

/// The median cost of each command. They take turns, so that a change in load touches all alike.
pub fn side_by_side<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [Cost; N] {
    let rounds: Vec<[Cost; N]> = (0..rounds).map(|_| commands.each_mut().map(once)).collect();
    std::array::from_fn(|index| {
        let mut costs: Vec<Cost> = rounds.iter().map(|round| round[index]).collect();
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs[costs.len() / 2]
    })
}

#[derive(Default)]
pub struct Scoreboard {
    missed: usize,
}

impl Scoreboard {
    pub fn at_least(&mut self, what: &str, value: f64, target: f64) {
        self.score(what, value, "at least", target, value >= target);
    }

    pub fn at_most(&mut self, what: &str, value: f64, target: f64) {
        self.score(what, value, "at most", target, value <= target);
    }

    fn score(&mut self, what: &str, value: f64, bound: &str, target: f64, met: bool) {
        self.missed += usize::from(!met);
        println!(
            "  {} {what}: {value:.2} (target: {bound} {target})",
            if met { "met   " } else { "MISSED" }
        );
    }

    /// A figure that has no target of its own.
    pub fn note(&self, what: &str, cost: Cost) {
        println!("         {what}: {:.4} s, {:.0} MB", cost.seconds, cost.peak_mb);
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
