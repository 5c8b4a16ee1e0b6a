//! Runs through a real Slurm: the cluster of `.ci/slurm`, which these tests disturb.

use std::collections::HashSet;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::{Ran, Rule, Sandbox, Script, eventually, kill, required_path};

const RUN: &str =
    "suite sizes.yaml --build-dir build --slurm --arch gfx942 --launches 3 --format json";

struct Cluster {
    machine: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

impl Cluster {
    /// Each of the 12 problems takes this long to launch.
    fn with_launches_of(milliseconds: u64) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let machine = Sandbox::with_gpus(&["gfx942"; 2]);
        machine.build("build", Script::with([Rule::sleep("", milliseconds)]));
        machine
            .write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: 1..12}}]");
        eventually("both nodes are idle", || slurm("sinfo -h -N -o %t") == "idle\nidle\n");
        Self { machine, _turn: turn }
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.machine.command(args);
        command.env("SLURM_CONF", required_path("SLURM_CONF")).env("HIP_VISIBLE_DEVICES", "7");
        command
    }

    fn perfctl(&self, args: &str) -> Ran {
        Ran::from(&mut self.command(args))
    }
}

fn slurm(line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    Ran::from(Command::new(words[0]).args(&words[1..])).stdout
}

/// Stops one of the cluster's own daemons, and starts it again when dropped.
struct Outage(&'static str);

impl Outage {
    fn of(pid_file: &str, restart: &'static str, signal: i32) -> Self {
        let pid =
            std::fs::read_to_string(required_path("SLURM_CONF").with_file_name(pid_file)).unwrap();
        kill(pid.trim().parse().unwrap(), signal);
        Self(restart)
    }
}

impl Drop for Outage {
    fn drop(&mut self) {
        slurm(self.0);
    }
}

#[test]
#[ignore = "needs SLURM_CONF"]
fn needs_slurm_to_share_a_suite_within_the_array_limit() {
    let cluster = Cluster::with_launches_of(100);
    let ran =
        cluster.perfctl(&format!("{RUN} --partition gpu --sbatch='--time=5 --mem=10'")).exits(0);
    assert_eq!(ran.launch_counts(), [3; 12]);
    ran.logs("12 problems in 6 tasks").logs("pending (").prints("\"n1\"").prints("\"n2\"");
    let calls = cluster.machine.calls();
    assert!(calls.len() == 36 && calls.iter().all(|call| call.gpu.as_deref() == Some("0")));
    assert!(calls.iter().any(|call| call.env["ROCR_VISIBLE_DEVICES"] == "1"));
    cluster.perfctl("show latest").exits(0).prints("MI300X");
}

#[test]
#[ignore = "needs SLURM_CONF"]
fn needs_slurm_to_gate_with_problems_that_share_processes() {
    let cluster = Cluster::with_launches_of(0);
    cluster.machine.build_with_yaml("old", Script::default());
    cluster.machine.build_with_yaml("new", Script::with([Rule::slowdown("-m 7 ", 1.5)]));
    let gate = "suite sizes.yaml --build-dir new --against old --slurm --arch gfx942 --tasks 2";
    cluster.perfctl(gate).exits(3).prints("1 slower, 11 same");
    let calls = cluster.machine.calls();
    let processes: HashSet<_> = calls.iter().map(|call| call.pid).collect();
    assert!(processes.len() < calls.len(), "{} processes", processes.len());
}

#[test]
#[ignore = "needs SLURM_CONF"]
fn needs_slurm_to_explain_a_refusal_and_the_wrong_gpu() {
    let cluster = Cluster::with_launches_of(0);
    cluster.perfctl(&format!("{RUN} --partition none")).exits(2).logs("partition");
    cluster
        .perfctl(&format!("{RUN} --tasks 1 --arch gfx950"))
        .exits(2)
        .logs("this node has AMD Instinct MI300X");
}

#[test]
#[ignore = "needs SLURM_CONF"]
fn needs_slurm_to_resume_after_cancelling_and_after_not_waiting() {
    let cluster = Cluster::with_launches_of(700);
    let machine = &cluster.machine;
    machine.started(&mut cluster.command(RUN), 3).signal(libc::SIGINT).exits(130);
    eventually("the jobs are gone", || slurm("squeue -h").is_empty());
    let running = machine.started(&mut cluster.command("resume"), 3);
    slurm("scancel --partition gpu");
    running.wait().exits(1).prints("were cancelled");
    assert_eq!(cluster.perfctl("resume --format json").exits(0).launch_counts(), [3; 12]);
    assert!(machine.calls().len() <= 36 + 2 * 4);

    let before = machine.calls().len();
    cluster.perfctl(&format!("{RUN} --no-wait --launches 1")).exits(0);
    let ran = cluster.perfctl("resume --format json").exits(0).never_says("submitted");
    assert_eq!((ran.launch_counts(), machine.calls().len() - before), (vec![1; 12], 12));
}

#[test]
#[ignore = "needs SLURM_CONF"]
fn needs_slurm_to_outlast_a_killed_node_and_a_silent_controller() {
    let cluster = Cluster::with_launches_of(300);
    let machine = &cluster.machine;
    // The tasks on the second node stay busy, so that they still run when Slurm gives the node up.
    let client = format!(
        "[ \"$SLURMD_NODENAME\" = n2 ] && touch on-n2 && while [ -e sizes.yaml ]; do sleep 0.2; done; exec {} \"$@\"",
        machine.path("build/hipblaslt-bench").display()
    );
    machine.script("slow/hipblaslt-bench", &client);
    // Each node has its own locks, as on a real cluster.
    machine.script("bin/sbatch", "for script; do :; done; sed -i 's|^exec|PERFCTL_LOCK_DIR=$PERFCTL_LOCK_DIR.$SLURMD_NODENAME exec|' \"$script\"; exec /usr/bin/sbatch \"$@\"");
    let running = machine.started(&mut cluster.command(&RUN.replace("dir build", "dir slow")), 1);
    eventually("a task runs on the second node", || machine.path("on-n2").exists());
    let controller = Outage::of("controller.pid", "slurmctld", libc::SIGTERM);
    std::thread::sleep(std::time::Duration::from_secs(8));
    drop(controller);
    let _node = Outage::of("n2.pid", "slurmd -N n2", libc::SIGKILL);
    let ran = running.wait().exits(0).logs("does not answer").logs("left unfinished");
    assert_eq!(ran.launch_counts(), [3; 12]);

    // The lost tasks now go on, as second copies, and change nothing.
    std::fs::remove_file(machine.path("sizes.yaml")).unwrap();
    eventually("the second copies have ended", || machine.survivors().is_empty());
    assert!(machine.calls().len() > 36);
    assert_eq!(
        cluster.perfctl("show latest --format json").exits(0).list("results"),
        ran.list("results")
    );
}
