//! The suite format and the built-in suites.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn field(plan: &[Value], name: &str) -> Value {
    plan.iter().map(|problem| problem["fields"][name].clone()).collect()
}

#[test]
fn every_listed_suite_expands() {
    let machine = Sandbox::bare();
    let names = machine.perfctl("suite --list --format json").exits(0).column("suites", "name");
    assert_eq!(names.iter().filter(|name| name.starts_with("rocroller/")).count(), 96);
    let listing = machine.perfctl(&format!("suite {} --list --arch gfx950", names.join(" ")));
    listing.exits(0).says("problems for gfx950");
}

#[test]
fn all_is_chosen_by_architecture_and_says_what_it_leaves_out() {
    let machine = Sandbox::with_gpus(&["gfx1201"]);
    machine
        .perfctl("suite all --build-dir build --quick")
        .exits(0)
        .says("estimated time")
        .says("112 ok");
    machine.install(&["only/hipblaslt-bench"], Default::default());
    let ran = machine.perfctl("suite all --build-dir only --quick").exits(0);
    ran.says("leaving out rocroller/all").says("19 ok, 1 skipped");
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
  - {kind: matmul, arch: gfx90*, fields: {m: 7}}
  - {kind: matmul, fields: {m: 9, n: 1, k: 8}}",
    );
    let plan = machine.plan("suite suite.yaml --arch gfx942");
    assert_eq!(field(&plan, "m"), json!([9, 9, 1, 1]));
    assert_eq!(field(&plan, "k"), json!([8, 24, 8, 24]));
}

#[test]
fn filters_take_ids_kinds_and_conditions() {
    let machine = Sandbox::bare();
    let plan = |filter: &str| machine.plan(&format!("suite all --arch gfx942 --filter '{filter}'"));
    assert_eq!(plan("codegen").len(), 3);
    let large = plan("M>=28000 and batch_count=1");
    assert!(large.iter().all(|problem| problem["fields"]["m"].as_u64().unwrap() >= 28000));
    assert_eq!(plan(&large[0]["id"].as_str().unwrap()[..8]), large[..1]);
}
