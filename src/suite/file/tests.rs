use std::path::Path;

use anyhow::Result;

use super::Loader;
use crate::suite::{Filter, Job, Plan, write};
use crate::workload::InputOptions;

/// The jobs of a suite for gfx942.
fn jobs(text: &str) -> Result<Vec<Job>> {
    let arch = "gfx942".parse()?;
    let options = InputOptions::default();
    let sweeps = Loader::new(&arch, &options).load_text(Path::new("bad.yaml"), text.to_owned())?;
    Ok(Plan::expand(&sweeps, &Filter::default())?.jobs)
}

/// Each problem as the values of some fields, such as `m n`, with a space between them.
fn described(text: &str, fields: &str) -> Vec<String> {
    let describe = |job: &Job| {
        let text = |name| job.problem.spec.get(name).unwrap().to_string().replace('"', "");
        fields.split(' ').map(text).collect::<Vec<_>>().join(" ")
    };
    jobs(text).unwrap().iter().map(describe).collect()
}

fn error(text: &str) -> String {
    format!("{:#}", jobs(text).unwrap_err())
}

#[test]
fn a_bad_suite_names_its_line_and_the_mend() {
    let cases = [
        ("problems:\n  - kind: gem", "bad.yaml:2", "`gemm`"),
        ("problems:\n  - kind: gemm\n    fields:\n      mac_mm: 1", "bad.yaml:4", "`mac_m`"),
        ("problems:\n  - kind: gemm\n    fields: {type_A: hlaf}", "bad.yaml:3", "`half`"),
        ("problems:\n  - kind: gemm\n    fields: {M: [1, 2]}", "bad.yaml:3", "`sweep`"),
        ("problems:\n  - kind: matmul\n    swep: {}", "bad.yaml:3", "`sweep`"),
        ("problems:\n  - kind: matmul\n    fields: {m: 0, n: 1, k: 1}", "bad.yaml:2", "at least 1"),
        ("problems:\n  - kind: matmul\n    fields: {m: 1, m: 2}", "line 3", "twice"),
        ("problems:\n  - kind: [gemm\n", "line 2", "not valid YAML"),
        ("problem:\n  - kind: gemm", "bad.yaml:1", "`problems`"),
        ("include: [sgem]", "bad.yaml:1", "`sgemm`"),
    ];
    for (text, place, mend) in cases {
        let error = error(text);
        assert!(error.contains(place) && error.contains(mend), "{error}");
    }
}

#[test]
fn the_first_axis_is_the_outer_loop() {
    let suite = "problems: [{kind: matmul, sweep: {m: [1, 2], n: 8..16..8, k: 3}}]";
    assert_eq!(described(suite, "m n"), ["1 8", "1 16", "2 8", "2 16"]);
}

#[test]
fn names_with_commas_vary_together() {
    let suite = "problems: [{kind: matmul, sweep: {'m, n, k': [[1, 2, 3], [4, 5, 6]]}}]";
    assert_eq!(described(suite, "m n k"), ["1 2 3", "4 5 6"]);
    assert!(error(&suite.replace(", 6", "")).contains("expected a list of 3 values, for m, n, k"));
}

#[test]
fn a_condition_drops_points_of_a_sweep() {
    let suite = "problems: [{kind: matmul, sweep: {m: 1..4, n: 1, k: 1}, where: m != 3}]";
    assert_eq!(described(suite, "m"), ["1", "2", "4"]);
}

#[test]
fn a_presets_own_fields_win_over_those_that_it_uses() {
    let suite = "presets: {tall: {m: 9, n: 1, k: 2}, wide: {m: 1, use: tall}}
problems: [{kind: matmul, use: wide, fields: {k: 5}}]";
    assert_eq!(described(suite, "m n k"), ["1 1 5"]);
}

#[test]
fn a_preset_cannot_use_itself() {
    let suite = "presets: {a: {use: b}, b: {use: a}}\nproblems: [{kind: matmul, use: a}]";
    assert!(error(suite).contains("the preset `a` uses itself"));
}

#[test]
fn a_swept_precision_fills_only_the_types_that_are_not_given() {
    let suite = "problems: [{kind: matmul, fields: {c_type: f32, d_type: f32}, sweep: {precision: [f16, bf16]}}]";
    assert_eq!(described(suite, "a_type d_type"), ["f16_r f32_r", "bf16_r f32_r"]);
}

#[test]
fn an_entry_is_for_the_architectures_that_it_names() {
    for (arch, count) in [("gfx94*", 1), ("gfx90a", 0), ("'!gfx942'", 0), ("'!gfx950'", 1)] {
        let suite = format!("problems: [{{kind: amax, arch: {arch}}}]");
        assert_eq!(jobs(&suite).unwrap().len(), count, "{arch}");
    }
    assert!(error("problems: [{kind: amax, arch: gxf942}]").contains("`gxf942` is not an arch"));
}

#[test]
fn a_matmul_has_all_of_its_sizes_or_none() {
    assert!(error("problems: [{kind: matmul, fields: {m: 8}}]").contains("has no n and no k"));
    assert_eq!(described("problems: [{kind: matmul}]", "m n k"), ["128 128 128"]);
}

#[test]
fn equal_problems_merge_and_their_calls_add_up() {
    let jobs = jobs("problems: [{kind: amax, calls: 2}, {kind: matmul}, {kind: amax, calls: 3}]");
    assert_eq!(Vec::from_iter(jobs.unwrap().iter().map(|job| job.calls)), [Some(5), None]);
}

#[test]
fn only_an_entry_without_counts_is_measured_by_time() {
    let cases = [
        ("", true),
        (", fields: {api_method: cpp, algo_method: heuristic, scaleA: 1}", true),
        (", fields: {i: 10}", false),
        (", sweep: {cold_iters: [2]}", false),
        (", args: --iters 10", false),
    ];
    for (more, by_time) in cases {
        let jobs = jobs(&format!("problems: [{{kind: matmul{more}}}]")).unwrap();
        assert_eq!(jobs[0].by_time, by_time, "{more}");
    }
}

#[test]
fn a_written_suite_gives_the_same_jobs() {
    let suite = "problems:
  - {kind: matmul, fields: {m: 128, n: 8, k: 128, iters: 10}, calls: 4}
  - {kind: amax, args: --extra 1}";
    let summary = |job: &Job| (job.problem.id.to_string(), job.calls, job.by_time);
    let first = jobs(suite).unwrap();
    let second = jobs(&write::to_yaml("Mine", &first)).unwrap();
    assert_eq!(
        Vec::from_iter(second.iter().map(summary)),
        Vec::from_iter(first.iter().map(summary))
    );
}
