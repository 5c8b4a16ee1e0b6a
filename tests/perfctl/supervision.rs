//! Signals, daemons and locks: what perfctl and its clients leave behind.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Fault, Ran, Rule, Running, Sandbox, Script, eventually, kill};

const RUN: &str = "suite suite.yaml --format json";

/// A client that runs `body` and then reports a time.
fn machine_with(body: &str) -> Sandbox {
    let machine = Sandbox::bare();
    machine.script("client", &format!("cd \"$HOME\"\n{body}\necho '{{\"ns\": [100]}}'"));
    machine.write("suite.yaml", "problems: [{kind: command, command: ./client}]");
    machine
}

fn wait_for_pid(machine: &Sandbox, file: &str) -> u32 {
    eventually("the client runs", || machine.path(file).exists() && !machine.read(file).is_empty());
    machine.read(file).trim().parse().unwrap()
}

#[test]
fn time_spent_suspended_does_not_count_towards_the_limit() {
    let machine = machine_with("echo $$ >pid; until [ -e go ]; do sleep 0.1; done; sleep 0.2");
    let mut command = machine.command(&format!("{RUN} --launches 1 --timeout 4"));
    let running = machine.started(&mut command, 0);
    let both = [wait_for_pid(&machine, "pid"), running.0.id()];
    both.iter().for_each(|pid| kill(*pid, libc::SIGSTOP));
    std::thread::sleep(Duration::from_millis(4100));
    machine.write("go", "");
    both.iter().for_each(|pid| kill(*pid, libc::SIGCONT));
    running.wait().exits(0);
}

#[test]
fn a_signal_ends_a_perfctl_whose_output_nobody_reads() {
    let machine = machine_with("echo $$ >pid");
    let (_reader, mut writer) = std::io::pipe().unwrap();
    let capacity = rustix::pipe::fcntl_getpipe_size(&writer).unwrap();
    writer.write_all(&vec![0; capacity]).unwrap();
    let mut command = machine.command(&format!("{RUN} --launches 1"));
    let mut perfctl = command.stdout(writer).stderr(Stdio::null()).spawn().unwrap();
    wait_for_pid(&machine, "pid");
    // Time to reach the report.
    std::thread::sleep(Duration::from_secs(1));
    kill(perfctl.id(), libc::SIGTERM);
    eventually("it ends", || perfctl.try_wait().unwrap().is_some());
    assert_eq!(perfctl.wait().unwrap().code(), Some(143));
}

#[test]
fn a_daemon_ends_with_the_launch_that_started_it() {
    for prefix in ["", "env -i"] {
        let machine = machine_with(&format!(
            "[ -e pid ] && kill -0 $(cat pid) && exit 1
rm -f pid; {prefix} setsid sh -c 'sleep 60 & echo $! >pid; wait' >/dev/null 2>&1 &
until [ -s pid ]; do sleep 0.01; done"
        ));
        assert_eq!(machine.perfctl(&format!("{RUN} --launches 3")).exits(0).launch_counts(), [3]);
        assert!(!machine.path(format!("/proc/{}", machine.read("pid").trim())).exists());
    }
}

#[test]
fn a_child_that_the_shell_left_to_perfctl_is_spared() {
    let machine = machine_with("");
    let line = format!(
        "(until [ -e go ]; do sleep 0.1; done; touch alive) >/dev/null 2>&1 & exec \"$0\" {RUN}"
    );
    let ran = Ran::from(machine.program("sh").args(["-c", &line, env!("CARGO_BIN_EXE_perfctl")]));
    machine.write("go", "");
    ran.exits(0);
    eventually("it goes on", || machine.path("alive").exists());
}

#[test]
fn a_gpu_stays_locked_when_the_lock_folder_is_removed() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Script::with([Rule::fault("-m 1 ", Fault::Hang)]));
    let first = machine.started(&mut machine.command("run matmul m=1 --build-dir build"), 1);
    std::fs::remove_dir_all(machine.path("locks")).unwrap();
    let log = std::fs::File::create(machine.path("second.log")).unwrap();
    let mut command = machine.command("run matmul --build-dir build");
    let second = Running(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
    eventually("it waits", || machine.read("second.log").contains("waiting for GPU 0"));
    assert_eq!(machine.calls().len(), 1);
    first.signal(libc::SIGTERM);
    second.wait().exits(0);
}
