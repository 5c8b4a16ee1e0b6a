//! `profile kernel`, with shell scripts for the profilers.

use serde_json::json;

use crate::support::Sandbox;

/// A rocprofv3 that runs the client and then this, in its output folder.
pub fn machine_with_rocprofv3(writes: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let script = format!(
        "echo \"$@\" >\"$HOME/asked\"\nwhile [ \"$1\" != -- ]; do [ \"$1\" = -d ] && dir=$2; shift; done; shift\n\"$@\" && mkdir -p \"$dir/pass\" && cd \"$dir\" && {writes}"
    );
    machine.script("bin/rocprofv3", &script);
    machine
}

#[test]
fn counters_are_summed_and_profiled_times_are_never_results() {
    let machine = machine_with_rocprofv3(
        r#"printf 'Kernel_Name,Start_Timestamp,End_Timestamp,VGPR_Count\n"k<a, b>",10,30,96\n"k<a, b>",40,80,96\n' >profile_kernel_trace.csv
printf 'Kernel_Name,Counter_Name,Counter_Value\n"k<a, b>",TCC_HIT,1\n"k<a, b>",TCC_HIT,2\n"k<a, b>",TCC_MISS,1\n' >pass/profile_counter_collection.csv"#,
    );
    let profile = "profile kernel matmul iters=1000 --l2 --build-dir build --format json";
    let kernel = machine.perfctl(profile).exits(0).list("profiles")[0]["kernels"][0].clone();
    assert_eq!(
        json!([
            kernel["name"],
            kernel["calls"],
            kernel["total_ns"],
            kernel["vgpr"],
            kernel["l2_hit_rate"]
        ]),
        json!(["k<a, b>", 2, 60.0, 96, 0.75])
    );
    assert!(
        machine.read("asked").contains("--pmc TCC_HIT TCC_MISS -- /")
            && machine.calls()[0].option("--iters") == Some("19")
    );
    machine.perfctl(profile).exits(0);
    machine.perfctl("compare previous latest").exits(2);
}

#[test]
fn a_missing_profiler_or_an_empty_profile_is_no_success() {
    let machine = machine_with_rocprofv3("true");
    machine.perfctl("profile kernel sgemm --build-dir build").exits(1).says("recorded no kernel");
    let compute = "profile kernel gemm --profiler omniperf --build-dir build";
    machine.perfctl(compute).exits(2).says("install the package rocprofiler-compute");
    machine.script("bin/omniperf", r#"[ "$1" = analyze ] && exec touch "$5"
mkdir -p "$5/MI300X"; printf 'Kernel_Name,Start_Timestamp,End_Timestamp,Grid_Size\nmy_gemm,0,5000,4096\n' >"$5/MI300X/pmc_perf.csv""#);
    machine.perfctl(compute).exits(0).says("my_gemm").says("5.000 µs");
    assert!(machine.runs()[1].join("gemm-000000.profile/analysis.txt").exists());
}
