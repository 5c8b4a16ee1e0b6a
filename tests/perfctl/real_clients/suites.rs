//! The built-in suites and `doctor`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::NullGpu;

const SETS: [&str; 8] = [
    "api_overhead",
    "matmul_set_1",
    "matmul_set_2",
    "matmul_set_3",
    "matmul_set_4",
    "matmul_set_5",
    "matmul_set_6",
    "matmul_portable",
];

pub struct Sample {
    pub id: String,
    pub kind: String,
    /// What it must come to.
    pub status: &'static str,
}

fn expected_status(problem: &Value) -> &'static str {
    let fields = &problem["fields"];
    if problem["skipped"] == true {
        "skipped"
    } else if fields["a_type"] != fields["b_type"] {
        // Only gfx942's own tables have these, and the null GPU has gfx1201's in their place.
        "no_solution"
    } else {
        "ok"
    }
}

/// From each set that `all` has on this architecture, a problem of each type, layout and scaling.
pub fn slice_of_all(gpu: &NullGpu, arch: &str) -> Vec<Sample> {
    let plan = |suite: &str| gpu.plan(&format!("suite hipblaslt/{suite} --arch {arch}"));
    let id_of = |problem: &Value| problem["id"].as_str().unwrap().to_owned();
    let mut untaken: BTreeSet<_> = plan("all").iter().map(id_of).collect();
    let mut slice = Vec::new();
    for set in SETS {
        let mut sorts = BTreeSet::new();
        for problem in plan(set) {
            let fields = &problem["fields"];
            let names = ["a_type", "b_type", "d_type", "transA", "transB", "scaleA"];
            let sort = (names.map(|name| fields[name].to_string()), fields["batch_count"] == 1);
            if untaken.remove(&id_of(&problem)) && sorts.insert(sort) {
                let kind = problem["kind"].as_str().unwrap().to_owned();
                slice.push(Sample { id: id_of(&problem), kind, status: expected_status(&problem) });
            }
        }
    }
    assert!(untaken.is_empty(), "`all` has a set that is not listed here");
    slice
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_run_every_set_and_type_of_all() {
    for (version, arch) in [("old", "gfx90a"), ("new", "gfx1201"), ("new", "gfx942")] {
        // The older client adds a fifth to each matrix, and then the largest GEMM is over 64 GiB.
        let gpu = NullGpu::new(arch);
        let gpu = if version == "old" { gpu.with("NULLGPU_VRAM_GB", "80") } else { gpu };
        let slice = slice_of_all(&gpu, arch);
        let ids: Vec<_> = slice.iter().map(|sample| sample.id.as_str()).collect();
        let options = format!("--quick --build-dir {version} --format json");
        let ran = gpu.perfctl(&format!("suite all {options} --filter {}", ids.join(",")));
        let results = ran.exits(i32::from(arch == "gfx942")).list("results");
        for sample in slice {
            let result = results.iter().find(|result| result["id"] == sample.id).unwrap();
            assert_eq!(result["status"], sample.status, "{version} {arch}: {result}");
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_hold_every_assumption_of_the_doctor() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        gpu.perfctl(&format!("doctor --bundle bundle.txt --build-dir {version}")).exits(0);
        let bundle = gpu.read("bundle.txt");
        assert!(bundle.contains("ok: hipblaslt-bench checks its answer"), "{bundle}");
        assert!(!bundle.contains("Some("), "{bundle}");
        assert_eq!(bundle.contains("lacks hipblaslt_gentest.py"), version == "old", "{bundle}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_find_a_kernel_for_every_portable_gemm() {
    for arch in ["gfx908", "gfx90a", "gfx1100", "gfx1151", "gfx1201"] {
        let gpu = NullGpu::new(arch);
        let ran = gpu.perfctl("suite matmul_portable --quick --build-dir new --format json");
        let statuses = ran.exits(0).column("results", "status");
        assert!(statuses.len() >= 22 && statuses.iter().all(|status| status == "ok"), "{arch}");
    }
}
