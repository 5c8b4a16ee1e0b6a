//! `suite` and `run`, from the command line to the run directory.

use crate::support::{Fault, Rule, Sandbox, Script};

pub const THREE_MATMULS: &str =
    "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [100, 200, 300]}}]";

fn machine_with(rules: Vec<Rule>) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Script { rules, ..Script::default() });
    machine.write("three.yaml", THREE_MATMULS);
    machine
}

fn sizes_launched(machine: &Sandbox) -> Vec<String> {
    let size = |args: &[String]| args[args.iter().position(|arg| arg == "-m").unwrap() + 1].clone();
    machine.calls().iter().map(|call| size(&call.args)).collect()
}

#[test]
fn without_a_gpu_all_measures_the_host_and_says_so() {
    let machine = Sandbox::bare();
    machine
        .perfctl("suite all --launches 2 --filter 'm<=128'")
        .exits(0)
        .logs("cpu/all")
        .prints("host CPU f32 NN 128x128x128");
    let results = machine.perfctl("show latest --format json").exits(0).list("results");
    assert_eq!(results.len(), 4);
    for result in results {
        assert_eq!(result["facts"]["checked"], true);
        assert_eq!(result["launches"][1]["device"], "host");
        assert!(result["gflops"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_broken_gpu_host_never_falls_back_to_the_cpu() {
    Sandbox::with_gpus(&["gfx942"]).perfctl("suite all").exits(2).logs("no GPU client was found");
    Sandbox::with_gpus(&[])
        .perfctl("run matmul --build-dir build")
        .exits(2)
        .logs("driver is not loaded");
    Sandbox::bare().perfctl("suite all --arch gfx942").exits(2).logs("no GPU client was found");
}

#[test]
fn launches_go_in_rounds_and_a_failure_is_not_repeated() {
    let machine = machine_with(vec![Rule::fault("-m 200 ", Fault::HipError)]);
    let ran = machine.perfctl("suite three.yaml --build-dir build --launches 3").exits(1);
    assert_eq!(sizes_launched(&machine), ["100", "200", "300", "100", "300", "100", "300"]);

    let rerun = ran
        .prints("out of memory")
        .stdout
        .lines()
        .rev()
        .find_map(|line| line.split_once(": perfctl "))
        .unwrap()
        .1
        .to_owned();
    machine.build("build", Script::default());
    machine.perfctl(&rerun).exits(0).prints("1 ok");
}

#[test]
fn a_result_counts_only_if_it_is_whole_and_plausible() {
    let kinds = ["matmul m=4096", "gemm", "amax", "api-overhead", "codegen instCount=100"];
    let cases = [
        (Fault::Silence, &kinds[..], "failed"),
        (Fault::Crash, &kinds, "failed"),
        (Fault::BadTime, &kinds, "failed"),
        (Fault::Truncation, &kinds, "failed"),
        (Fault::WrongAnswer, &kinds[..3], "wrong"),
        (Fault::TooFast, &kinds[..2], "failed"),
        (Fault::Unsupported, &kinds[..1], "no_solution"),
    ];
    for (fault, kinds, status) in cases {
        let machine = machine_with(vec![Rule::fault("", fault)]);
        for kind in kinds {
            let ran = machine.perfctl(&format!("run {kind} --build-dir build --format json"));
            let result = &ran.exits(1).list("results")[0];
            assert_eq!(result["status"], status, "{fault:?} {kind}");
            assert!(result["reason"].is_string());
        }
    }
}

#[test]
fn a_skip_is_green_unless_nothing_else_ran() {
    let machine = machine_with(vec![Rule::fault("--M=64 ", Fault::Unsupported)]);
    machine.write("suite.yaml", "problems: [{kind: gemm, sweep: {M: [64, 128]}}, {kind: matmul, fields: {precision: f4_r}}]");
    let ran = machine.perfctl("suite suite.yaml --build-dir build --format json").exits(0);
    assert_eq!(ran.column("results", "status"), ["skipped", "ok", "skipped"]);
    assert_eq!(machine.calls().len(), 1 + 5);
    machine.perfctl("run gemm M=64 --build-dir build").exits(2).prints("nothing was measured");
}

#[test]
fn only_the_first_launch_checks_the_answer_and_has_rrperfs_files() {
    let machine = machine_with(Vec::new());
    let planned = machine
        .perfctl("run gemm M=2048 --dry-run --format json")
        .exits(0)
        .column("problems", "id");
    let ran =
        machine.perfctl("run gemm M=2048 --build-dir build --launches 3 --format json").exits(0);
    assert_eq!(ran.column("results", "id"), planned);

    let calls = machine.calls();
    let checks: Vec<_> =
        calls.iter().map(|call| call.args.contains(&"--noCheck=False".to_owned())).collect();
    assert_eq!(checks, [true, false, false]);
    assert_eq!(calls[0].env["ROCROLLER_ENFORCE_GRAPH_CONSTRAINTS"], "1");
    assert_eq!(calls[0].env["ROCROLLER_AUDIT_CONTROL_TRACERS"], "1");

    let run = &machine.runs()[0];
    assert!(run.to_string_lossy().ends_with("-NO_COMMIT-000"));
    assert!(machine.read(run.join("machine-specs.txt")).starts_with("!rrperfMachineSpecs\n"));
    let log = machine.read(run.join("gemm-000000.log"));
    assert!(
        log.contains("# token: GEMMRun(") && log.matches("Average GFLOPS").count() == 2,
        "{log}"
    );

    // Without its own files the directory is one of rrperf's, and names the same problem.
    std::fs::remove_file(run.join("run.json")).unwrap();
    assert_eq!(
        machine.perfctl("show latest --format json").exits(0).column("results", "id"),
        planned
    );
}

#[test]
fn generating_needs_no_gpu_and_changes_no_id() {
    let machine = Sandbox::with_gpus(&[]);
    let id = machine.perfctl("run gemm --dry-run --format json").column("problems", "id");
    let ran = machine
        .perfctl("run gemm --generate-only --arch gfx950 --build-dir build --format json")
        .exits(0);
    assert_eq!(ran.column("results", "id"), id);
    let args = &machine.calls()[0].args;
    assert!(args.contains(&"--arch=gfx950".to_owned()) && args.last().unwrap() == "generate");
    assert!(!args.iter().any(|arg| arg.starts_with("--yaml") || arg.starts_with("--num_")));
}

#[test]
fn extra_arguments_change_the_key_and_replace_a_field() {
    let machine = Sandbox::bare();
    let plan = |args: &str| {
        machine
            .perfctl(&format!("run gemm --dry-run --format json {args}"))
            .exits(0)
            .list("problems")
            .remove(0)
    };
    let (plain, extra) = (plan(""), plan("-- --M=64 --timers=t.txt"));
    assert_eq!(plain["id"], extra["id"]);
    assert_ne!(plain["key"], extra["key"]);
    let argv = extra["argv"].to_string();
    assert!(
        argv.contains("--M=64") && !argv.contains("--M=1024") && argv.contains("--timers=t.txt")
    );
    assert_eq!(plain["key"], plan("numInner=99 version=abc")["key"]);
}

#[test]
fn a_dry_run_can_be_pasted_into_a_shell() {
    let machine = machine_with(Vec::new());
    let script = machine
        .perfctl("run gemm 'initMode_A=NormalFromFloat(0.0, 1.0)' --build-dir build --dry-run")
        .exits(0)
        .stdout;
    assert!(machine.calls().is_empty() && machine.runs().is_empty());
    assert!(machine.program("sh").args(["-c", &script]).output().unwrap().status.success());
    assert!(machine.calls()[0].args.contains(&"--initMode_A=NormalFromFloat(0.0, 1.0)".to_owned()));
}

#[test]
fn quick_cuts_long_problems_to_about_a_second() {
    let machine = machine_with(Vec::new());
    machine.write("suite.yaml", "problems: [{kind: matmul, fields: {iters: 1000, cold_iters: 1000}, sweep: {'m, n, k': [[64, 64, 64], [28000, 28000, 28000]]}}]");
    machine.perfctl("suite suite.yaml --build-dir build --quick").exits(0);
    let iterations: Vec<_> = machine
        .calls()
        .iter()
        .map(|call| {
            call.args[call.args.iter().position(|arg| arg == "--iters").unwrap() + 1].clone()
        })
        .collect();
    assert_eq!(iterations, ["1000", "6"]);
}

#[test]
fn a_client_that_times_several_things_gives_a_result_for_each() {
    let ran = machine_with(Vec::new())
        .perfctl("run api-overhead --build-dir build --format json")
        .exits(0);
    let parts = ran.column("results", "part");
    assert_eq!(parts.len(), 6);
    assert_eq!(parts[..2], ["hipblasLtMatmulAlgoGetHeuristic", "hipblasLtMatmul"]);
    assert_eq!(ran.list("results")[1]["median_ns"], 9000.0);
}

#[test]
fn two_tensile_configs_are_two_problems_with_one_id() {
    let machine = machine_with(Vec::new());
    machine.script(
        "tensile/Tensile/bin/Tensile",
        r#"mkdir -p "$2/2_BenchmarkData"
        printf 'GFlops, SizeI, SizeJ, SizeK, SizeL, TotalFlops, Cijk_A, Cijk_B, Cijk_C\n0, 100, 100, 1, 50, 1000000, 10, %s, -1\n' \
            "$(cat "$1")" > "$2/2_BenchmarkData/Cijk_00.csv""#,
    );
    machine.write("configs/slow.yaml", "20");
    machine.write("configs/fast.yaml", "40");
    machine.write(
        "configs/suite.yaml",
        "problems: [{kind: tensile, fields: {M: 5}, sweep: {config: [slow.yaml, fast.yaml]}}]",
    );
    let ran = machine
        .perfctl("suite configs/suite.yaml --tensile tensile --launches 1 --format json")
        .exits(0)
        .logs("M will have no effect");
    let results = ran.list("results");
    assert_eq!(results[0]["id"], results[1]["id"]);
    assert_eq!([&results[0]["gflops"], &results[1]["gflops"]], [20.0, 40.0]);
    assert_eq!(results[0]["part"], "Cijk_00 100x100x1x50");
}

#[test]
fn a_moved_run_still_opens_and_a_deleted_name_is_not_reused() {
    let machine = machine_with(Vec::new());
    for _ in 0..2 {
        machine.perfctl("suite three.yaml --build-dir build --quick").exits(0);
    }
    std::fs::rename(&machine.runs()[0], machine.path("archive")).unwrap();
    machine.perfctl("suite three.yaml --build-dir build --quick").exits(0);
    assert!(machine.runs()[1].to_string_lossy().ends_with("-002"));
    assert_eq!(machine.perfctl("show archive --format csv").exits(0).stdout.lines().count(), 4);
}
