//! The command lines and files of rrperf and hipblaslt-perf.

use crate::support::Sandbox;

#[test]
fn hipblaslt_perfs_command_line_writes_its_workspace() {
    let machine = Sandbox::with_gpus(&["gfx1100"]);
    machine
        .perfctl(
            "-w out -e build --suite all --suite amax_example --samples 2 --tag v1 --csv --pts",
        )
        .exits(0);
    let folder = "out/hipBLASLt_PTS_Benchmarks_matmul/v1";
    let csv = machine.read(format!("{folder}/matmul_benchset_3_benchmark.csv"));
    let lines: Vec<_> = csv.lines().collect();
    assert!(lines[0].ends_with("rotating_buffer,sample_num,mean_GB/s,median_GB/s,mean_gflops,median_gflops,mean_us,median_us,GB/s,gflops,us"));
    assert!(
        lines[1].starts_with("matmul,N,N,0,1,8192,320,320,1,8192,2621440,0,320,102400,"),
        "{csv}"
    );
    assert_eq!((lines.len(), lines[1].split(',').count()), (20, lines[0].split(',').count() + 3));
    assert!(
        machine.read(format!("{folder}/specs.txt")).contains("device : AMD Radeon RX 7900 XTX")
    );
    assert!(
        machine
            .read("out/hipBLASLt_PTS_Benchmarks_amax/v1/amax_example_benchmark.csv")
            .contains("amax,64,64,f16_r,f32_r,2,")
    );

    // Read back, the files match the run that wrote them.
    let compared = machine.perfctl("compare out latest --format json").exits(0).list("comparisons");
    assert_eq!(compared.len(), 19 + 24 + 2 + 6);
    assert!(
        compared
            .iter()
            .all(|row| row["change"].as_f64().unwrap().abs() < 1e-9 && row["launches"] == 2)
    );
}

#[test]
fn a_script_or_a_problems_folder_names_its_own_files() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine
        .write("bench.sh", "./hipblaslt-bench -m 1\n/opt/rocm/bin/hipblaslt-bench  -m 2 --verify");
    machine.perfctl("--run_sh bench.sh --csvfile mine -e build -w out").exits(0);
    assert_eq!(machine.calls().len(), 2);
    assert!(
        machine.read("out/bench_output_csv/mine.csv").contains("gflops,GB/s,us,solution-name\n")
    );
    machine.perfctl("show out/bench_output_csv/mine.csv").exits(0).prints("2 ok");
    machine.write("problems/llama-v2.yaml", "- {function: matmul, a_type: f16_r, M: 3}");
    machine.perfctl("--suite all --problems_dir problems -e build").exits(0);
    assert!(
        machine
            .path(
                "hipBLASLt_benchmark/hipBLASLt_PTS_Benchmarks_matmul/matmul_llama-v2_benchmark.csv"
            )
            .exists()
    );
}

#[test]
fn rrperfs_command_line_writes_its_csv_in_the_right_units() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let run = "run --suite sgemm --suite codegen --id-filter 3b1a 0000 --rundir perfctl-runs --dump_csv --build-dir build --format json";
    let result = machine.perfctl(run).exits(0).list("results").remove(0);
    let csv = machine.read(machine.runs()[0].join("sgemm.csv"));
    let [names, values] =
        [0, 1].map(|line| csv.lines().nth(line).unwrap().split(',').collect::<Vec<_>>());
    let value = |name| values[names.iter().position(|own| *own == name).unwrap()];
    assert_eq!((names.len(), value("a_type"), value("macro_tile")), (37, "f32_r", "64x64x64"));
    assert_eq!(value("rocroller-Gflops").parse::<f64>().ok(), result["gflops"].as_f64());
}
