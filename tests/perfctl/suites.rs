//! The suite format and the built-in suites.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn field(plan: &[Value], name: &str) -> Value {
    plan.iter().map(|problem| problem["fields"][name].clone()).collect()
}

#[test]
fn every_listed_suite_expands() {
    let machine = Sandbox::bare();
    let mut names = machine.perfctl("suite --list --format json").exits(0).column("suites", "name");
    // It has no problems of its own.
    assert_eq!(names.extract_if(.., |name| name == "changes").count(), 1);
    assert_eq!(names.iter().filter(|name| name.starts_with("rocroller/")).count(), 96);
    let listing = machine.perfctl(&format!("suite {} --list --arch gfx950", names.join(" ")));
    listing.exits(0).prints("problems for gfx950");
}

#[test]
fn all_is_chosen_by_architecture_and_says_what_it_leaves_out() {
    let machine = Sandbox::with_gpus(&["gfx1201"]);
    machine
        .perfctl("suite all --build-dir build --quick")
        .exits(0)
        .logs("estimated time")
        .prints("138 ok");
    machine.install(&["only/hipblaslt-bench"], Default::default());
    let ran = machine.perfctl("suite all --build-dir only --quick").exits(0);
    ran.logs("leaving out rocroller/all").prints("45 ok, 1 skipped");
}

#[test]
fn presets_axes_and_conditions_combine() {
    let machine = Sandbox::bare();
    machine.write("base.yaml", "problems: [{kind: matmul, sweep: {k: 8..24..8}, where: k != 16}]");
    machine.write(
        "suite.yaml",
        "presets: {tall: {m: 9, n: 1}, wide: {use: tall, m: 1}}
problems:
  - {include: base.yaml, sweep: {use: [tall, wide]}}
  - {kind: matmul, arch: gfx90*, fields: {m: 7, n: 7, k: 7}}
  - {kind: matmul, fields: {m: 9, n: 1, k: 8}}",
    );
    let plan = machine.plan("suite suite.yaml --arch gfx942");
    assert_eq!(field(&plan, "m"), json!([9, 9, 1, 1]));
    assert_eq!(field(&plan, "k"), json!([8, 24, 8, 24]));
}

#[test]
fn an_entrys_fields_and_sweep_win_over_the_sweep_that_it_includes() {
    let machine = Sandbox::bare();
    machine
        .write("inner.yaml", "problems: [{kind: matmul, sweep: {n: 128, k: 128, m: [64, 128]}}]");
    for (own, expected) in [("fields: {m: 999}", vec![999]), ("sweep: {M: [7, 9]}", vec![7, 9])] {
        machine.write("outer.yaml", format!("problems: [{{include: inner.yaml, {own}}}]"));
        let plan = machine.plan("suite outer.yaml --arch gfx942");
        let sizes: Vec<_> = plan.iter().map(|job| job["fields"]["m"].clone()).collect();
        assert_eq!(sizes, expected);
    }
}

#[test]
fn a_slip_that_would_change_what_is_measured_is_refused() {
    let machine = Sandbox::bare();
    machine.write("s.yaml", "problems: [{kind: matmul}, {kind: amax, arch: gxf942}]");
    machine.write("tables/a.csv", "m,n,k,epilogue_name\n64,64,64,gelu\n");
    for (command, cause) in [
        ("suite s.yaml --list", "gxf942"),
        ("suite hipblaslt/all --since-logic tables --list", "built-in"),
        ("suite tables/a.csv --list", "epilogue_name"),
        ("suite tables -o tables/a.csv --list", "input folder"),
        ("run matmul 64x64x64 M=32 --dry-run", "twice"),
        ("run matmul --kernel-time 200 --dry-run", "unit"),
    ] {
        machine.perfctl(command).exits(2).logs(cause);
    }
    assert!(machine.read("tables/a.csv").contains("gelu"));
}

#[test]
fn lists_and_ranges_on_the_command_line_are_swept() {
    let machine = Sandbox::bare();
    let swept = |fields: &str, name: &str| {
        let planned = machine.plan(&format!("run {fields} --arch gfx942"));
        Vec::from_iter(planned.iter().map(|problem| problem["fields"][name].to_string())).join(" ")
    };
    assert_eq!(swept("matmul m=8 k=8 n=1,2,8..24..8", "n"), "1 2 8 16 24");
    assert_eq!(swept("matmul 8x8x8,4x4x4 transA=N,T", "m"), "8 8 4 4");
    assert_eq!(swept("matmul a_type=f8 precision=[f16,bf16]", "a_type"), "\"f8_r\" \"f8_r\"");
    assert_eq!(swept("matmul 8x8x8 --tokens 1..3", "n"), "1 2 3");
    machine.perfctl("run matmul n=4,096").exits(2).logs("thousands separators");
    machine.perfctl("run matmul m=1..2000 n=1..2000").exits(2).logs("past the limit");
}
