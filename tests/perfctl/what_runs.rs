//! The defaults that decide what is timed: the suite, the cache, the counts and the sizes.

use serde_json::Value;

use crate::support::{Ran, Sandbox, read_json};

fn argv(problem: &Value) -> String {
    problem["argv"].to_string().replace("\",\"", " ").replace("\"]", " ")
}

#[test]
fn all_has_every_layout_and_a_bias_on_a_gpu_that_no_set_names() {
    for arch in ["gfx908", "gfx1151", "gfx1300"] {
        let listed = Sandbox::bare().perfctl(&format!("suite hipblaslt/all --list --arch {arch}"));
        listed.exits(0).prints("bf16 TT").prints("f32 NT").prints("i8>i32 TN").prints("+bias");
    }
}

#[test]
fn all_does_not_turn_to_the_cpu_where_a_gpu_is_expected() {
    let all = "suite all --quick --filter m=128";
    let machine = Sandbox::bare();
    machine.perfctl(&format!("{all} --env ROCBLAS_USE_HIPBLASLT=1")).exits(2).logs("no GPU client");
    let inherited = Ran::from(machine.command(all).env("HIPBLASLT_TENSILE_LIBPATH", "."));
    inherited.exits(2).logs("no GPU client");
    machine.script("rocm/bin/rocminfo", "echo 'ROCk module is NOT loaded'; exit 1");
    let broken = Ran::from(machine.command(all).env("ROCM_PATH", machine.path("rocm")));
    broken.exits(2).logs("driver is not loaded");
}

#[test]
fn what_a_program_recorded_is_timed_cold_and_what_a_person_wrote_as_it_stands() {
    let line = "hipblaslt-bench -m 8 -n 8 -k 8";
    let record = "- { function: matmul, M: 8, N: 8, K: 8, a_type: f16_r, call_count: 1";
    let cases = [
        (format!("{line} --rotating 0 --iters 0"), [512, 0]),
        (format!("{line} --rotating 640 --iters 0"), [640, 0]),
        (format!("{record}, rotating: 512, flush: true }}"), [512, 0]),
        ("./rocblas-bench -f gemm -m 8 -n 8 -k 8".to_owned(), [512, 0]),
        (line.to_owned(), [0, 0]),
        (format!("{line} --rotating 64"), [64, 64]),
    ];
    let machine = Sandbox::bare();
    for (content, expected) in cases {
        machine.write("app.log", format!("{content}\n"));
        for (option, mib) in ["", "--warm"].into_iter().zip(expected) {
            let plan = machine.plan(&format!("suite app.log {option}"));
            assert_eq!(plan[0]["fields"]["rotating"], mib, "{content} {option}");
        }
    }
    machine.write("app.log", "./rocblas-bench -f gemm -m 8 -n 8 -k 8\n");
    let own = argv(
        &machine
            .perfctl("suite app.log --dry-run --format json -- --flush_memory_size 1000")
            .list("problems")[0],
    );
    assert_eq!(own.matches("--flush_memory_size").count(), 1, "{own}");
}

#[test]
fn counts_that_nobody_wrote_are_raised_and_lowered() {
    let machine = Sandbox::bare();
    machine.write("s.yaml", "problems: [{kind: matmul, fields: {m: 64, n: 64, k: 64}}]");
    let cases = [
        ("suite s.yaml", "--iters 1000 "),
        ("suite s.yaml --full", "--iters 10 "),
        ("run matmul 64x64x64", "--iters 1000 "),
        ("run matmul 64kx64kx64k", "--iters 1 "),
        ("run matmul 64kx64kx64k iters=10", "--iters 10 "),
        ("run matmul 64x64x64 -- --iters 10", "--iters 10 "),
        ("run --token 'Matmul(m=64)'", "--iters 10 "),
    ];
    for (command, expected) in cases {
        let (name, rest) = command.split_once(' ').unwrap();
        let ran = machine.perfctl(&format!("{name} --dry-run --format json {rest}")).exits(0);
        let argv = argv(&ran.list("problems")[0]);
        assert!(argv.contains(expected), "{command}: {argv}");
    }
}

#[test]
fn counts_among_the_clients_arguments_change_no_key_and_older_keys_still_match() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let key = |label: &str, args: &str| {
        let run = format!("run matmul --build-dir build --format json --label {label} -- {args}");
        machine.perfctl(&run).exits(0).column("results", "key").remove(0)
    };
    let counted = key("old", "--iters 50");
    assert_eq!(key("new", "-i=70 --cold_iters 3"), counted);
    assert_ne!(key("other", "--alpha 2"), counted);

    let path = machine.runs()[0].join("run.json");
    let mut manifest = read_json(&path);
    manifest["plan"][0]["problem"]["key"] = "1".repeat(40).into();
    machine.write(path, manifest.to_string());
    let compared = machine.perfctl("compare old new --format json");
    assert_eq!(compared.list("comparisons").len(), 1);
}

#[test]
fn a_suites_matmul_gives_all_its_sizes_or_none() {
    let machine = Sandbox::bare();
    let entries = [
        "fields: {m: 8, n: 8}",
        "fields: {m: 8}, sweep: {use: [{n: 8, k: 8}, {n: 8}]}",
        "fields: {m: 8, group: [16, 48]}",
    ];
    machine.write("outer.yaml", "include: s.yaml");
    for entry in entries {
        machine
            .write("s.yaml", format!("problems:\n  - kind: amax\n  - {{kind: matmul, {entry}}}"));
        for suite in ["s.yaml", "outer.yaml"] {
            let ran = machine.perfctl(&format!("suite {suite} --dry-run"));
            ran.exits(2).logs("s.yaml:3: this matmul has no k");
        }
    }
}

#[test]
fn a_written_suite_opens_although_a_size_is_128() {
    let machine = Sandbox::bare();
    let released =
        "description: The problems of app.log\nproblems: [{kind: matmul, fields: {m: 8}}]";
    machine.write("released.yaml", released);
    machine.perfctl("suite released.yaml --write-suite new.yaml").exits(0);
    assert_eq!(machine.plan("suite new.yaml"), machine.plan("suite released.yaml"));
}
