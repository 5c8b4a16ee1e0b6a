//! Nothing is lost and nothing is left behind, however a run or a client ends.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use crate::support::{Fault, Ran, Rule, Sandbox, Script, entries, eventually};

const RUN: &str = "suite sizes.yaml --build-dir build --format json";

fn machine_with(rules: impl IntoIterator<Item = Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"; 2]);
    machine.build("build", Script { noise: 0.2, ..Script::with(rules) });
    machine.write(
        "sizes.yaml",
        "problems: [{kind: matmul, fields: {n: 128, k: 99999}, sweep: {m: 101..104}}]",
    );
    machine
}

fn assert_no_survivor(machine: &Sandbox) {
    eventually("every client has ended", || machine.survivors().is_empty());
}

/// The whole records in a run's journals.
fn journalled(run: &Path) -> BTreeSet<String> {
    let files = run.join("journal").read_dir().into_iter().flatten();
    let text: Vec<_> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    text.iter()
        .flat_map(|text| text.split_inclusive('\n'))
        .filter(|line| line.ends_with('\n'))
        .map(str::to_owned)
        .collect()
}

#[test]
fn two_hundred_kills_lose_no_launch_and_count_none_twice() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut kills = 0;
    while kills < 200 {
        let machine = machine_with([]);
        let mut command = machine.command(&format!("{RUN} --launches 25 --devices all"));
        let (mut saved, mut cut_short) = (BTreeSet::new(), 0);
        while saved.len() < 80 {
            // Also before the first launch, while a resume is still reading the journals.
            let running =
                machine.started(&mut command, random.usize(usize::from(saved.is_empty())..3));
            std::thread::sleep(Duration::from_micros(random.u64(..10_000)));
            running.signal(
                [libc::SIGKILL, libc::SIGKILL, libc::SIGINT, libc::SIGTERM, libc::SIGHUP]
                    [random.usize(..5)],
            );
            let now = journalled(&machine.runs()[0]);
            assert!(now.is_superset(&saved));
            (saved, cut_short, kills) = (now, cut_short + 2, kills + 1);
            command = machine.command("resume");
        }
        let ran = machine.perfctl("resume --format json").exits(0);
        assert_eq!(ran.launch_counts(), [25; 4]);
        let all = journalled(&machine.runs()[0]);
        assert!(all.len() == 100 && all.is_superset(&saved));
        // Only a launch that was under way, one a GPU, may have been started again.
        assert!(machine.calls().len() <= 100 + cut_short);
        assert_no_survivor(&machine);
    }
}

#[test]
fn a_signal_stops_the_client_and_show_says_that_the_run_is_incomplete() {
    for (signal, code) in
        [(libc::SIGINT, Some(130)), (libc::SIGTERM, Some(143)), (libc::SIGKILL, None)]
    {
        let hang = Rule {
            while_exists: Some("sizes.yaml".into()),
            ..Rule::fault("-m 103 ", Fault::HangDeaf)
        };
        let machine = machine_with([hang]);
        assert_eq!(machine.started(&mut machine.command(RUN), 3).signal(signal).code, code);
        assert_no_survivor(&machine);
        assert_eq!(
            machine.perfctl("show latest --format json").prints("incomplete").launch_counts(),
            [1, 1]
        );
        std::fs::remove_file(machine.path("sizes.yaml")).unwrap();
        assert_eq!(machine.perfctl("resume latest --format json").exits(0).launch_counts(), [5; 4]);
        assert_eq!(machine.calls().len(), 21);
    }
}

#[test]
fn each_fault_costs_only_its_own_problem() {
    let cases = [
        (Fault::Hang, "timeout"),
        (Fault::HangPrinting, "timeout"),
        (Fault::HangDeaf, "timeout"),
        (Fault::Crash, "failed"),
        (Fault::Silence, "failed"),
        (Fault::Truncation, "failed"),
        (Fault::GrandchildHoldsPipe, "ok"),
        (Fault::NotUtf8, "ok"),
        (Fault::Flood, "failed"),
    ];
    for (fault, status) in cases {
        let machine = machine_with([Rule::fault("-m 102 ", fault)]);
        let timeout = if status == "timeout" { 2 } else { 200 };
        let ran = machine.perfctl(&format!("{RUN} --launches 2 --timeout {timeout}"));
        assert_eq!(ran.column("results", "status"), ["ok", status, "ok", "ok"], "{fault:?}");
        if status != "ok" {
            let log = machine.runs()[0].join("matmul-000001.log");
            assert!(log.metadata().unwrap().len() < 20 << 20);
        }
        assert_no_survivor(&machine);
    }
}

#[test]
fn a_torn_record_is_measured_again_and_a_full_disk_loses_nothing() {
    let machine = machine_with([]);
    let limited = format!("ulimit -f 16; exec \"$0\" {RUN} --launches 20");
    let ran =
        Ran::from(machine.program("sh").args(["-c", &limited, env!("CARGO_BIN_EXE_perfctl")]));
    ran.exits(2).logs("every finished launch saved");
    let journal = entries(&machine.runs()[0].join("journal"), ".jsonl").remove(0);
    let whole = machine.read(&journal);
    machine.write(&journal, &whole[..whole.len() - 10]);
    assert_eq!(machine.perfctl("resume --format json").exits(0).launch_counts(), [20; 4]);
    // The torn one, and perhaps one whose output found the disk full.
    assert!((81..=82).contains(&machine.calls().len()));
}

#[test]
fn a_journal_emptied_under_a_run_stops_it_and_resume_measures_again() {
    let machine = machine_with([]);
    machine.script(
        "wrapped/hipblaslt-bench",
        &format!(
            r#"case "$*" in *'-m 103 '*) mkdir {once} && truncate -s 0 {runs}/*/journal/*;; esac
exec {client} "$@""#,
            once = machine.path("once").display(),
            runs = machine.path("perfctl-runs").display(),
            client = machine.path("build/hipblaslt-bench").display()
        ),
    );
    machine
        .perfctl("suite sizes.yaml --build-dir wrapped --launches 2")
        .exits(2)
        .logs("another program cut")
        .never_says("4 ok");
    assert_eq!(machine.perfctl("resume --format json").exits(0).launch_counts(), [2; 4]);
}

#[test]
fn a_run_opens_with_more_journals_than_a_process_may_have_files() {
    let machine = machine_with([]);
    let whole = machine.perfctl(&format!("{RUN} --launches 50")).exits(0).json();
    let journal = entries(&machine.runs()[0].join("journal"), ".jsonl").remove(0);
    for (number, line) in machine.read(&journal).split_inclusive('\n').enumerate() {
        machine.write(journal.with_file_name(format!("{number}.jsonl")), line);
    }
    std::fs::remove_file(journal).unwrap();
    let limited = "ulimit -n 160; exec \"$0\" show --format json";
    let ran = Ran::from(machine.program("sh").args(["-c", limited, env!("CARGO_BIN_EXE_perfctl")]));
    assert_eq!(ran.exits(0).json(), whole);
}

#[test]
fn resume_retries_on_request_and_refuses_another_gpu_or_build() {
    let mut machine = machine_with([Rule::fault("-m 102 ", Fault::Crash)]);
    machine.script(
        "wrapped/hipblaslt-bench",
        &format!("exec {} \"$@\"", machine.path("build/hipblaslt-bench").display()),
    );
    machine.perfctl("suite sizes.yaml --build-dir wrapped --launches 2").exits(1);
    machine.build("build", Script::default());
    machine.perfctl("resume").exits(1).logs("already complete");
    machine.set_gpus(&["gfx950"]);
    machine.perfctl("resume --retry-failed").exits(2).logs("the run began on");
    machine.set_gpus(&["gfx942"]);
    let client = machine.read("wrapped/hipblaslt-bench");
    machine.write("wrapped/hipblaslt-bench", format!("{client}# rebuilt\n"));
    machine.perfctl("resume --retry-failed").exits(2).logs("has changed since the run began");
    machine.write("wrapped/hipblaslt-bench", client);
    machine.perfctl("resume --retry-failed").exits(0).prints("4 ok");
    assert_eq!(machine.calls().len(), 7 + 2);
}

#[test]
fn a_second_perfctl_waits_for_the_gpu_and_cannot_write_to_the_same_run() {
    let machine = machine_with([Rule::fault("-m 101 ", Fault::Hang)]);
    let first = machine.started(&mut machine.command(RUN), 1);
    machine.perfctl("resume latest").exits(2).logs("is in use by");
    machine.perfctl("run matmul --build-dir build --devices 1").exits(0).never_says("waiting");
    let mut second = machine.command("run matmul m=7 --build-dir build");
    let mut second = second
        .stderr(std::fs::File::create(machine.path("second.log")).unwrap())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let holder = format!("process {}", first.0.id());
    eventually("it says for whom it waits", || machine.read("second.log").contains(&holder));
    assert!(machine.calls().iter().all(|call| call.option("-m") != Some("7")));
    first.signal(libc::SIGKILL);
    assert!(second.wait().unwrap().success());
    assert_eq!(machine.runs().len(), 3);
}
