//! Real logs of TensileCreateLibrary, and real files of rocprofv3.

use serde_json::json;

use crate::profile_build::machine_with;
use crate::profile_kernel::machine_with_rocprofv3;
use crate::support::{corpus, quoted};

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn build_logs_give_their_phases_counts_and_faults() {
    let replay = |log: &str, code: u8| {
        let log = quoted(&corpus(&format!("tensile/tcl/{log}.log")));
        let machine = machine_with(&format!(
            "mkdir -p $2/library; echo >$2/library/file; cat {log}; exit {code}"
        ));
        machine.perfctl("profile build --jobs 2 --format json").list("builds").remove(0)
    };
    let classic = replay("classic-4.44-run-tcl", 0);
    assert_eq!(
        json!([classic["status"], classic["kernels"], classic["phases"]]),
        json!(["ok", 1, {"Kernel Building": 6.4}])
    );
    let lite = replay("lite-4.33-print-timing", 0);
    assert_eq!(
        json!([
            lite["status"],
            lite["phases"]["Generating kernels"],
            lite["phases"]["writeSolutionsAndKernels"]
        ]),
        json!(["ok", 23.5, 63.94778837399997])
    );
    for (log, code, cause) in [
        ("classic-4.44-no-matching-logic", 0, "the library is empty"),
        ("classic-4.44-missing-logic-path", 255, "doesn't exist"),
    ] {
        let build = replay(log, code);
        assert!(
            build["status"] == "failed" && build["reason"].as_str().unwrap().contains(cause),
            "{build}"
        );
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn rocprofv3_files_give_their_kernels() {
    let read = |file: &str, name: &str| {
        let machine = machine_with_rocprofv3(&format!(
            "cp {} profile_kernel_{name}.csv",
            quoted(&corpus(&format!("tensile/rocprofv3/{file}.csv")))
        ));
        let ran = machine.perfctl("profile kernel matmul --build-dir build --format json").exits(0);
        ran.list("profiles")[0]["kernels"].as_array().unwrap().clone()
    };
    let new = read("kernel_trace-new", "trace");
    let divide = new.iter().find(|kernel| kernel["name"] == "divide_kernel").unwrap();
    let found = ["total_ns", "vgpr", "agpr", "sgpr", "workgroup", "grid"].map(|key| &divide[key]);
    assert_eq!(json!(found), json!([13080.0, 12, 4, 16, [64, 1, 1], [1024, 1024, 1]]));
    let old = read("kernel_trace-2024", "trace");
    assert_eq!(old.iter().map(|kernel| kernel["calls"].as_u64().unwrap()).sum::<u64>(), 7);
    assert!(old.iter().all(|kernel| kernel["lds_bytes"] == 0 && kernel["vgpr"].is_null()));
    for (file, count, calls, total_ns) in
        [("kernel_stats-head", 9, 142, 916515855.0), ("hip_api_stats-2024", 17, 4, 262497406.0)]
    {
        let kernels = read(file, "stats");
        assert_eq!(
            json!([kernels.len(), kernels[0]["calls"], kernels[0]["total_ns"]]),
            json!([count, calls, total_ns])
        );
    }
}
