//! `suite all` against stand-ins that refuse whatever each real version refuses.

use std::collections::BTreeMap;

use crate::support::{Sandbox, Script, corpus};

/// How many problems ran, and how many were skipped for each reason.
fn run_all(arch: &str, filter: &str, script: Script) -> (usize, BTreeMap<String, usize>) {
    let machine = Sandbox::with_gpus(&[arch]);
    let script = Script { corpus: Some(corpus("")), ..script };
    let mut build = "build";
    if script.rocroller_version.as_deref() == Some("rocm-7.0") {
        build = "old";
        machine.install(
            &["old/bin/client/rocRoller_gemm", "old/bin/client/rocRoller_codegen_stress"],
            script.clone(),
        );
    }
    machine.build("build", script);
    let all = format!("suite all --build-dir {build} --quick --format json {filter}");
    let mut skipped = BTreeMap::new();
    for result in machine.perfctl(&all).exits(0).list("results") {
        if result["status"] != "ok" {
            let reason = result["reason"].as_str().unwrap();
            let reason = reason.trim_start_matches("this version of the client cannot express ");
            *skipped.entry(reason.to_owned()).or_default() += 1;
        }
    }
    (machine.calls().len(), skipped)
}

#[track_caller]
fn assert_counts(found: (usize, BTreeMap<String, usize>), ran: usize, skipped: &[(&str, usize)]) {
    let skipped = skipped.iter().map(|(reason, count)| ((*reason).to_owned(), *count)).collect();
    assert_eq!(found, (ran, skipped));
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn all_ends_green_on_every_architecture() {
    let all = |arch| run_all(arch, "", Script::default());
    assert_counts(all("gfx950"), 368, &[]);
    assert_counts(all("gfx1201"), 133, &[]);
    assert_counts(all("gfx1100"), 44, &[("rocRoller does not generate code for gfx1100", 115)]);
    assert_counts(all("gfx90a"), 567, &[("gfx90a has no f8_fnuz_r", 280)]);
    assert_counts(all("gfx942"), 1031, &[("gfx942 has no f4_r", 1), ("gfx942 has no f6_r", 1)]);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_hipblaslt_since_6_3_runs_all_that_the_gpu_can() {
    for version in ["6.3", "6.4", "7.1"] {
        let script = Script { hipblaslt_version: Some(version.to_owned()), ..Script::default() };
        let found = run_all("gfx942", "--filter matmul,api-overhead", script);
        assert_counts(found, 916, &[("gfx942 has no f4_r", 1), ("gfx942 has no f6_r", 1)]);
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn older_rocrollers_skip_only_what_they_cannot_express() {
    for version in ["rocm-7.0", "2025-09"] {
        let script = || Script { rocroller_version: Some(version.to_owned()), ..Script::default() };
        let all = |arch| run_all(arch, "--filter gemm,codegen", script());
        assert_counts(all("gfx942"), 98, &[("streamK=TwoTileDPFirst", 17)]);
        let skipped = [
            ("padLDS_A=2048,8", 1),
            ("schedulerCost=LinearWeightedSimple", 17),
            ("schedulerCost=LinearWeightedSimpleStreamK", 6),
            ("streamK=TwoTileDPFirst", 17),
            ("swizzleTileSize=32x8/32x8", 3),
            ("swizzleTileSize=64x16/64x16", 6),
            ("swizzleTileSize=64x8/64x8", 7),
        ];
        assert_counts(all("gfx950"), 140, &skipped);
    }
}
