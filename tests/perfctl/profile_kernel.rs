//! `profile kernel`, with shell scripts for the profilers.

use serde_json::json;

use crate::support::Sandbox;

/// A rocprofv3 that runs the client and then this, in its output folder.
pub fn machine_with_rocprofv3(writes: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let script = format!(
        "[ $1 = --version ] && exit 2\n[ $1 = --help ] && exec echo --kernel-trace --pmc\necho \"$@\" >\"$HOME/asked\"\nwhile [ \"$1\" != -- ]; do [ \"$1\" = -d ] && dir=$2; shift; done; shift\n\"$@\" && mkdir -p \"$dir/pass\" && cd \"$dir\" && {writes}"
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
            && machine.calls()[0].option("--iters") == Some("10")
    );
    machine.perfctl(profile).exits(0);
    machine.perfctl("compare previous latest").exits(2);
}

#[test]
fn a_missing_profiler_or_an_empty_profile_is_no_success() {
    let machine = machine_with_rocprofv3("true");
    machine.perfctl("profile kernel sgemm --build-dir build").exits(1).prints("recorded no kernel");
    machine.script("bin/rocprofv3", "echo --kernel-trace");
    machine.perfctl("profile kernel sgemm --l2 --build-dir build").exits(2).logs("has no --pmc");
    let compute = "profile kernel gemm --profiler rocprof-compute --build-dir build";
    machine.perfctl(compute).exits(2).logs("install the package rocprofiler-compute");
    machine.script("bin/omniperf", "echo 'No module named pandas' >&2; exit 1");
    machine.perfctl(compute).exits(2).logs("No module named pandas").logs("--version");
}

#[test]
fn a_percentage_is_averaged_and_a_radeon_has_its_own_l2_counters() {
    let mut machine = machine_with_rocprofv3(
        r"printf 'Kernel_Name,Counter_Name,Counter_Value\n' >p_counter_collection.csv
printf 'k,MfmaUtil,%s\nk,GPU_UTIL,90\nk,GL2C_HIT,1\nk,GL2C_MISS,3\nk,FetchSize,8\n' 70 80 >>p_counter_collection.csv",
    );
    machine.set_gpus(&["gfx1201"]);
    let ran = machine
        .perfctl("profile kernel matmul --l2 --counters MfmaUtil --build-dir build --format json")
        .exits(0);
    assert!(machine.read("asked").contains("--pmc MfmaUtil GL2C_HIT GL2C_MISS -- /"));
    let kernel = &ran.list("profiles")[0]["kernels"][0];
    assert_eq!(
        kernel["counters"],
        json!({"FetchSize": 16.0, "GL2C_HIT": 2.0, "GL2C_MISS": 6.0, "GPU_UTIL": 90.0, "MfmaUtil": 75.0})
    );
    assert_eq!(kernel["l2_hit_rate"], 0.25);
    machine.perfctl("show latest --format md").prints("MfmaUtil (mean)");
}

/// Takes the options and writes the files of rocprof-compute 3.MINOR, for two calls of a kernel.
const ROCPROF_COMPUTE: &str = r#"
[ $1 = --version ] && echo "rocprofiler-compute version: 3.$minor.0 (release)" && exit
[ $1 = analyze ] && { [ $# = 3 ] && [ -e "$3/sysinfo.csv" ] && echo 'Top Stats'; exit; }
while shift && [ $1 != -- ]; do
    case $1 in
    -p) [ $minor -lt 7 ] || exit 2; dir=$2 ;;
    --output-directory) [ $minor -ge 5 ] || exit 2; dir=$2 ;;
    --overwrite) [ $minor -ge 8 ] || exit 2; overwrite=yes ;;
    --no-roof) no_roof=yes ;;
    esac
done
[ "$no_roof" ] || exit 2
[ $minor -ge 8 ] && [ -e "$dir" ] && [ -z "$overwrite" ] && exit 2
mkdir -p "$dir" && cd "$dir" && touch sysinfo.csv
rm "$HOME/fail-once" && exit 1
columns=Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp
if [ $minor -lt 5 ]; then
    printf "$columns\n0,my_gemm,0,2000\n1,my_gemm,0,3000\n" | tee pmc_perf_0.csv >pmc_perf.csv
    exit
fi
{ echo $columns,Counter_Name; printf '1,my_gemm,0,2000,%s\n' A B; printf '2,my_gemm,0,3000,%s\n' A B; } >pass
[ $minor = 5 ] && exec mv pass pmc_perf.csv
cp pass results_pmc_perf_0.csv; mv pass results_pmc_perf_1.csv
[ $minor -lt 9 ] || gzip results_*"#;

#[test]
fn each_version_of_rocprof_compute_gets_its_own_options_and_has_its_files_read() {
    for minor in [2, 4, 5, 6, 7, 8, 9, 10] {
        let machine = Sandbox::with_gpus(&["gfx942"]);
        machine.script("bin/rocprof-compute", &format!("minor={minor}{ROCPROF_COMPUTE}"));
        machine.write("fail-once", "");
        machine
            .perfctl("profile kernel gemm --profiler rocprof-compute --build-dir build")
            .exits(1);
        let ran = machine.perfctl("resume --retry-failed --format json").exits(0);
        let kernel = &ran.list("profiles")[0]["kernels"][0];
        assert_eq!(json!([kernel["calls"], kernel["total_ns"]]), json!([2, 5000.0]), "3.{minor}");
        assert_eq!(ran.json()["profiler_version"], format!("3.{minor}.0"));
        let analysis = machine.runs()[0].join("gemm-000000.profile/analysis.txt");
        assert_eq!(machine.read(analysis), "Top Stats\n");
    }
}
