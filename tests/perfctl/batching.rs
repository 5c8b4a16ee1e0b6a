//! Many problems in one process. `real_clients/batching.rs` has the tests of AMD's real client.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Fault, Ran, Rule, Sandbox, Script, entries, eventually};

const RUN: &str = "suite sizes.yaml --build-dir shared --seed 1 --format json";

fn machine_with(rules: Vec<Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build_with_yaml("shared", Script::with(rules));
    machine.write(
        "sizes.yaml",
        "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: 100..600..100}}]",
    );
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
    machine.perfctl("doctor --build-dir 'my build'").exits(0).prints("space");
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
    machine
        .write("sizes.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: 10..400..10}}]");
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
    machine.perfctl("doctor --build-dir build").prints("1,000");
    machine.script("shared/hipblaslt_gentest.py", "echo No module named yaml >&2; exit 1");
    assert!(lacks("shared").contains("No module named yaml"));
    let before = processes(&machine);
    machine.perfctl(&format!("{RUN} --launches 1")).exits(0);
    assert_eq!(processes(&machine) - before, 6);
}

#[test]
fn a_result_that_is_left_out_never_gets_the_time_of_a_gemm_that_looks_the_same() {
    let rules = [Rule::fault("zero", Fault::Silence), Rule::slowdown("trig_float", 2.0)];
    let machine = machine_with(rules.into());
    let sweep = "initialization: [hpl, zero, trig_float, rand_int]";
    machine.write("sizes.yaml", format!("problems: [{{kind: matmul, sweep: {{{sweep}}}}}]"));
    let run = |options: &str| {
        let suite = "suite sizes.yaml --build-dir shared --launches 1 --format json";
        let ran = machine.perfctl(&format!("{suite} {options}")).exits(1);
        (ran.column("results", "status"), times(&ran))
    };
    let alone = run("--batch-size 1");
    assert_eq!(alone.0, ["ok", "failed", "ok", "ok"]);
    for seed in 1..=6 {
        assert_eq!(run(&format!("--seed {seed}")), alone, "seed {seed}");
    }
}

/// Each problem has the fault that its field names, and takes a time that tells it from the others.
const FAULTY_CLIENT: &str = r#"
one() {
    echo "$1" >>launched
    case $2 in
        exit) code=1 ;;
        abort) trap 'kill -ABRT $$' EXIT ;;
        late_check) trap 'printf "{\"correct\": false}"' EXIT ;;
        wrong) printf 'checking... ' >&2; echo '{"correct": false}'; echo done >&2 ;;
        wrong_exit) echo '{"correct": false}'; code=1 ;;
        wrong_crash) echo '{"correct": false}'; kill -SEGV $$ ;;
        noisy) echo '{"correct": false}' >&2; echo '{"ns": [7]}' >&2; printf 50%% >&2 ;;
        long) printf '%09500000d\n' 0 | fold -w 100000 ;;
        poison) poisoned=1; echo "{\"ns\": [${1}00]}"; return ;;
        crash) kill -SEGV $$ ;;
        silent) return ;;
    esac
    [ -z "$poisoned" ] || kill -SEGV $$
    echo "{\"ns\": [${1}00]}"
}
[ "$1" = --problems ] || { one "$@"; exit $code; }
place=0
for problem in $(sed 's/.*"argv":\["[^"]*","\([0-9]*\)","\([a-z_]*\)".*/\1:\2/' "$2"); do
    one "${problem%:*}" "${problem#*:}"
    echo "{\"done\": $place}"
    place=$((place + 1))
done
exit $code"#;

fn faulty_machine(faults: &[&str]) -> Sandbox {
    let machine = Sandbox::bare();
    machine.script("client", FAULTY_CLIENT);
    let mut suite = "problems:\n".to_owned();
    for (number, fault) in (1..).zip(faults) {
        let fields = format!(
            "p: {number}, fault: {fault}, batch_command: './client --problems {{problems}}'"
        );
        suite += &format!(
            "- {{kind: command, command: './client {{p}} {{fault}}', fields: {{{fields}}}}}\n"
        );
    }
    machine.write("suite.yaml", suite);
    machine
}

#[test]
fn sharing_a_process_changes_no_outcome() {
    let faults = [
        "exit",
        "abort",
        "late_check",
        "wrong",
        "wrong_exit",
        "wrong_crash",
        "noisy",
        "long",
        "poison",
        "crash",
        "silent",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (seed, first) in faults.iter().cycle().take(3 * faults.len()).enumerate() {
        let mut chosen = vec!["none"; 5];
        chosen.push(first);
        for _ in 0..seed / faults.len() {
            chosen.push(random.choice(faults).unwrap());
        }
        let machine = faulty_machine(&chosen);
        let run = |options: &str| {
            let ran =
                machine.perfctl(&format!("suite suite.yaml --launches 2 --format json {options}"));
            let mut outcomes = Vec::new();
            for result in ran.list("results") {
                let time =
                    if result["status"] == "ok" { &result["median_ns"] } else { &Value::Null };
                outcomes.push(format!("{} {time}", result["status"]));
            }
            (ran.code, outcomes)
        };
        assert_eq!(
            run(&format!("--seed {seed}")),
            run("--batch-size 1"),
            "{chosen:?}, seed {seed}"
        );
    }
}

#[test]
fn a_bad_exit_is_traced_to_its_problem_without_a_process_for_each() {
    let mut faults = vec!["none"; 64];
    faults[20] = "exit";
    let machine = faulty_machine(&faults);
    let ran = machine.perfctl("suite suite.yaml --launches 1 --format json").exits(1);
    let failed: Vec<_> = ran.column("results", "status").iter().map(|word| word != "ok").collect();
    assert_eq!(failed, Vec::from_iter((0..64).map(|job| job == 20)));
    assert_eq!(ran.launch_counts().iter().sum::<usize>(), 63);
    assert!(machine.read("launched").lines().count() <= 3 * 64);
}

#[test]
fn launches_share_a_log_and_a_failure_has_its_own() {
    for options in ["", "--batch-size 1"] {
        let machine = faulty_machine(&["none", "wrong", "none", "crash"]);
        let ran = machine.perfctl(&format!("suite suite.yaml --launches 9 {options}")).exits(1);
        let logs: Vec<_> =
            ran.stdout.lines().filter_map(|line| line.strip_prefix("  log: ")).collect();
        assert!(machine.read(logs[0]).contains(r#"{"correct": false}"#));
        assert!(machine.read(logs[1]).contains("client 4 crash"));
        let writer = entries(&machine.runs()[0].join("launches"), "").remove(0);
        let mut common = entries(&writer, "");
        common.retain(|path| !path.to_string_lossy().ends_with("first-try.log"));
        assert_eq!(common, [writer.join("output-0000.log")]);
        assert!(machine.read(&common[0]).matches(r#"{"ns": [300]}"#).count() >= 9);
    }
}
