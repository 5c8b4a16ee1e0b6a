//! Many problems in one `hipblaslt-bench`. `real_clients/batching.rs` has the real client's tests.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Fault, Ran, Rule, Sandbox, Script, eventually};

const RUN: &str = "suite sizes.yaml --build-dir shared --seed 1 --format json";

fn machine_with(rules: Vec<Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build_with_yaml("shared", Script::with(rules));
    machine.write("sizes.yaml", "problems: [{kind: matmul, sweep: {m: 100..600..100}}]");
    machine
}

/// How many processes have measured something.
fn processes(machine: &Sandbox) -> usize {
    machine.calls().iter().map(|call| call.pid).collect::<BTreeSet<_>>().len()
}

fn times(ran: &Ran) -> Vec<Value> {
    ran.list("results").iter().map(|result| result["median_ns"].clone()).collect()
}

#[test]
fn a_round_shares_a_process_and_gives_the_results_of_one_each() {
    let machine = machine_with(Vec::new());
    let shared = machine.perfctl(&format!("{RUN} --launches 3")).exits(0);
    assert_eq!((shared.launch_counts(), processes(&machine)), (vec![3; 6], 3));
    let sizes: Vec<_> =
        machine.calls().iter().map(|call| call.option("-m").unwrap().to_owned()).collect();
    assert_eq!(sizes.chunks(6).collect::<BTreeSet<_>>().len(), 3, "each round has its own order");
    let alone = machine.perfctl(&format!("{RUN} --launches 1 --batch-size 1")).exits(0);
    assert_eq!((times(&alone), processes(&machine)), (times(&shared), 3 + 6));
}

#[test]
fn a_fault_costs_only_its_own_problem() {
    let clean = times(&machine_with(Vec::new()).perfctl(&format!("{RUN} --launches 1")));
    for (fault, status) in [
        (Fault::Crash, "failed"),
        (Fault::HipError, "failed"),
        (Fault::Silence, "failed"),
        (Fault::Truncation, "failed"),
        (Fault::BadTime, "failed"),
        (Fault::WrongAnswer, "wrong"),
        (Fault::Unsupported, "no_solution"),
        (Fault::Hang, "timeout"),
    ] {
        let machine = machine_with(vec![Rule::fault("-m 300 ", fault)]);
        let ran = machine.perfctl(&format!("{RUN} --launches 2 --timeout 5s")).exits(1);
        let times = times(&ran);
        assert_eq!((&times[..2], &times[3..]), (&clean[..2], &clean[3..]), "{fault:?}");
        assert_eq!(ran.column("results", "status"), ["ok", "ok", status, "ok", "ok", "ok"]);
        assert!(processes(&machine) <= 4, "{fault:?}: the others go on together");
        eventually("no client is left", || machine.survivors().is_empty());
    }
}

#[test]
fn the_time_limit_is_each_problems_own() {
    let machine = machine_with(vec![Rule::sleep("", 1000)]);
    machine.perfctl(&format!("{RUN} --launches 1 --timeout 5s")).exits(0);
    assert_eq!(processes(&machine), 1);
}

#[test]
fn a_problem_that_the_file_cannot_express_runs_alone() {
    let machine = machine_with(Vec::new());
    // The stand-in's definitions lack `swish`, as an older client's do.
    let lines = "-m 1\n-m 2\n-m 3 --activation_type swish\n-m 4 --transA T --swizzleA\n\
                 -m 5 --batch_count 2 --any_stride --stride_a 0\n-m 6 --adaptive";
    let script: Vec<_> = lines.lines().map(|line| format!("hipblaslt-bench {line}\n")).collect();
    machine.write("app.sh", script.concat());
    machine.perfctl("suite app.sh --build-dir shared --launches 1").exits(0);
    assert_eq!((machine.calls().len(), processes(&machine)), (6, 5));
}

#[test]
fn problems_that_come_to_the_same_entry_are_each_measured() {
    let machine = machine_with(Vec::new());
    let fields = "fields: {m: 4096, n: 4096, k: 4096, cold_iters: 900}, sweep: {iters: [900, 901]}";
    machine.write("sizes.yaml", format!("problems: [{{kind: matmul, {fields}}}]"));
    machine.perfctl(&format!("{RUN} --launches 1 --kernel-time 10ms")).exits(0);
    let calls = machine.calls();
    assert_eq!((calls.len(), processes(&machine)), (2, 1));
    assert_eq!(calls[0].args, calls[1].args);
}

#[test]
fn no_path_is_read_by_the_clients_shell() {
    let machine = machine_with(Vec::new());
    machine.perfctl(&format!("{RUN} --launches 1 --rundir 'my runs; touch made'")).exits(0);
    assert_eq!(processes(&machine), 1);
    assert!(!machine.path("made").exists());
    machine.build_with_yaml("my build", Script::default());
    machine.perfctl("suite sizes.yaml --build-dir 'my build' --launches 1").exits(0);
    assert_eq!(processes(&machine), 1 + 6);
    machine.perfctl("doctor --build-dir 'my build'").exits(0).says("space");
}

#[test]
fn an_interrupted_process_keeps_its_finished_problems() {
    let machine = machine_with(Vec::new());
    let flag = machine.write("hanging", "");
    let hang = Rule { while_exists: Some(flag.clone()), ..Rule::fault("-m 300 ", Fault::Hang) };
    machine.build("shared", Script::with([hang]));
    let mut command = machine.command(&format!("{RUN} --launches 1"));
    let running = machine.started(&mut command, 1);
    eventually("the hanging problem is reached", || {
        machine.calls().last().unwrap().option("-m") == Some("300")
    });
    let finished = machine.calls().len() - 1;
    assert!(finished > 0, "choose a seed that puts it later");
    eventually("the earlier problems are journalled", || {
        let shown = machine.perfctl("show latest --format json");
        shown.launch_counts().iter().sum::<usize>() == finished
    });
    running.signal(libc::SIGINT);
    std::fs::remove_file(flag).unwrap();
    assert_eq!(machine.perfctl("resume --format json").exits(0).launch_counts(), [1; 6]);
    assert_eq!((machine.calls().len(), processes(&machine)), (7, 2));
}

#[test]
fn a_gates_sides_take_turns_in_shared_processes() {
    let machine = machine_with(vec![Rule::slowdown("-m 300 ", 1.2)]);
    machine.build_with_yaml("base", Script::default());
    machine.write("sizes.yaml", "problems: [{kind: matmul, sweep: {m: 10..400..10}}]");
    let ran = machine.perfctl(&format!("{RUN} --against base")).exits(3);
    let mut slower = ran.list("comparisons");
    slower.retain(|row| row["verdict"] != "same");
    assert_eq!((slower.len(), &slower[0]["fields"]["m"]), (1, &300.into()));
    assert!(processes(&machine) * 2 < machine.calls().len());
}

#[test]
fn the_doctor_says_what_a_client_lacks_and_what_that_costs() {
    let machine = machine_with(Vec::new());
    let lacks = |build: &str| {
        let ran = machine.perfctl(&format!("doctor --build-dir {build} --format json")).exits(0);
        ran.column("clients", "batching_lacks").concat()
    };
    assert_eq!(lacks("shared"), "");
    assert!(lacks("build").contains("lacks hipblaslt_gentest.py"));
    machine.perfctl("doctor --build-dir build").says("1,000");
    machine.script("shared/hipblaslt_gentest.py", "echo No module named yaml >&2; exit 1");
    assert!(lacks("shared").contains("No module named yaml"));
    let before = processes(&machine);
    machine.perfctl(&format!("{RUN} --launches 1")).exits(0);
    assert_eq!(processes(&machine) - before, 6);
}
