//! `show` and `compare` on what other programs saved.

use crate::support::{Ran, Sandbox};

const HEADER: &str =
    "[0]:transA,transB,m,n,k,a_type,b_type,c_type,d_type,compute_type,hipblaslt-Gflops,us";

/// A command, and the client's output for it.
fn run(command: &str, device: &str, us: u32, after: &str) -> String {
    format!(
        "{command}\nhipBLASLt version: 100100\nDevice ID 0 : {device}\n{HEADER}\n    \
         N,N,64,64,64,f16_r,f16_r,f16_r,f16_r,f32_r,9,{us}\n{after}\n"
    )
}

/// Each result's name without its title, and its microseconds.
fn shown(session: &str) -> Vec<String> {
    let machine = Sandbox::bare();
    machine.write("saved.txt", session);
    let csv = machine.perfctl("show saved.txt --format csv").exits(0).stdout;
    let mut rows = Vec::new();
    for row in csv::Reader::from_reader(csv.as_bytes()).deserialize() {
        let row: std::collections::HashMap<String, String> = row.unwrap();
        let name = row["problem"].replace("matmul f16 NN 64x64x64", "");
        rows.push(format!("{} {}", name.trim(), row["median_ns"].parse::<f64>().unwrap() / 1e3));
    }
    rows
}

const BENCH: &str = "hipblaslt-bench -m 64 -n 64 -k 64";
const GPU: &str = "MI300X gfx942";

#[test]
fn a_pipe_is_read_from_its_start() {
    let machine = Sandbox::bare();
    let filler = "some other text\n".repeat(20_000);
    machine.write("saved.txt", run(BENCH, GPU, 10, &filler) + &run(BENCH, GPU, 30, ""));
    let line = "cat saved.txt | \"$0\" show /dev/stdin";
    let mut shell = machine.program("sh");
    Ran::from(shell.args(["-c", line, env!("CARGO_BIN_EXE_perfctl")])).exits(0).prints("20.00 µs");
}

#[test]
fn only_equal_experiments_are_merged() {
    let plain = run(&format!("$ {BENCH}"), GPU, 10, "");
    let other = |command: &str| shown(&(plain.clone() + &run(command, GPU, 30, "")));
    assert_eq!(other(&format!("$ {BENCH}")), [" 20"]);
    assert_eq!(
        other(&format!("$ {BENCH} \\\n --initialization zero")),
        [" 10", "initialization=zero 30"]
    );
    assert_eq!(other(&format!("$ A=1 {BENCH}")), [" 10", "A=1 30"]);
    assert_eq!(other(&format!("$ export A=2\n$ {BENCH}")), [" 10", "A=2 30"]);
    assert_eq!(
        other(&format!("$ new/{BENCH}")),
        ["from hipblaslt-bench 10", "from new/hipblaslt-bench 30"]
    );
    assert_eq!(
        shown(&(plain.clone() + &run(BENCH, "MI210 gfx90a:xnack-", 30, ""))),
        ["on MI300X gfx942 10", "on MI210 gfx90a 30"]
    );
    let solutions = [(10, 7), (30, 8)]
        .map(|(us, index)| run("", GPU, us, &format!("--Solution index: {index}")));
    assert_eq!(shown(&solutions.concat()), ["solution 7 10", "solution 8 30"]);
}

#[test]
fn the_rounds_of_a_loop_that_may_differ_are_not_merged() {
    let command = format!("$ for data in zero hpl; do {BENCH} --initialization $data; done");
    assert_eq!(
        shown(&(run(&command, GPU, 10, "") + &run("", GPU, 30, ""))),
        ["run 1 10", "run 2 30"]
    );
}

#[test]
fn a_secret_before_a_command_is_not_shown() {
    let secret = run(&format!("$ HF_TOKEN=hf_abcdefghijklmnop {BENCH}"), GPU, 10, "");
    let names = shown(&(secret + &run(BENCH, GPU, 30, ""))).concat();
    assert!(names.contains("HF_TOKEN") && !names.contains("abcdefgh"), "{names}");
}

#[test]
fn a_report_states_the_type_and_layout_that_were_assumed() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Default::default());
    machine.write("rows.csv", "transA,transB,m,n,k,hipblaslt-Gflops,us\nT,N,8,8,8,1,2\n");
    machine.perfctl("show rows.csv").exits(0).prints("Assumed: the type f16 for rows.csv");
    machine.write("sizes.csv", "m,n,k\n8,8,8\n");
    machine.perfctl("suite sizes.csv --build-dir build --quick").exits(0);
    machine.perfctl("show latest").prints("Assumed: the type f16 and no transposes for sizes.csv");
}

#[test]
fn tunableop_results_are_compared() {
    let machine = Sandbox::bare();
    let file = |arch: &str, solution: &str, ms: f64| {
        format!(
            "Validator,GCN_ARCH_NAME,{arch}\nGemmTunableOp_Half_TN,tn_8_4_2_ld_2_2_8,{solution},{ms}\n"
        )
    };
    machine.write("old.csv", file("gfx942:xnack-", "Gemm_Rocblas_5", 0.01));
    machine.write("new.csv", file("gfx942:xnack-", "Gemm_Hipblaslt_7", 0.04));
    machine.write("other.csv", file("gfx90a", "Default", 0.04));
    machine.write("untuned.csv", "GemmTunableOp_Half_TN,tn_8_4_2_ld_2_2_8\n");
    assert_eq!(
        machine.perfctl("show old.csv --format json").list("results")[0]["median_ns"],
        10_000.0
    );
    machine.perfctl("compare old.csv new.csv").exits(3);
    machine.perfctl("compare old.csv other.csv").exits(2).logs("different models");
    machine.perfctl("show untuned.csv").exits(2).logs("has no times");
}

#[test]
fn a_trace_and_tensiles_results_are_shown_with_their_own_times() {
    let machine = Sandbox::bare();
    machine.write(
        "trace.json",
        r#"{"traceEvents": [
          {"cat": "cpu_op", "name": "aten::mm", "args": {"External id": 1, "Input Dims": [[8, 4], [4, 2]],
           "Input Strides": [[4, 1], [2, 1]], "Input type": ["c10::Half", "c10::Half"]}},
          {"cat": "kernel", "name": "copy", "dur": 50, "args": {"External id": 1}},
          {"cat": "kernel", "name": "Cijk_Ailk_Bljk_HHS", "dur": 4, "args": {"External id": 1}}]}"#,
    );
    machine.write(
        "tensile.csv",
        "GFlops,SizeI,SizeJ,SizeK,SizeL,TotalFlops,Cijk_Ailk_Bljk_SB_MT8,Cijk_Ailk_Bljk_SB_MT16\n0,20,20,1,10,8000,1,2\n",
    );
    for file in ["trace.json", "tensile.csv"] {
        let results =
            machine.perfctl(&format!("show {file} --format json")).exits(0).list("results");
        assert_eq!(results[0]["median_ns"], 4000.0, "{file}");
    }
}

#[test]
fn results_of_two_gpus_each_name_their_own() {
    let machine = Sandbox::bare();
    machine.write("a.txt", run(BENCH, GPU, 10, ""));
    machine.write("b.txt", run(BENCH, "MI210 gfx90a", 30, ""));
    let ran = machine.perfctl("show a.txt b.txt").exits(0);
    ran.prints("Measured on MI210 gfx90a and MI300X gfx942").prints("64x64x64 on MI210, gfx90a");
}

#[test]
fn a_result_of_rocroller_is_a_workload_too() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Default::default());
    machine.perfctl("run gemm M=512 --build-dir build --quick").exits(0);
    let result = crate::support::entries(&machine.runs()[0], ".yaml")
        .into_iter()
        .find(|file| std::fs::read_to_string(file).unwrap().contains("resultType"));
    machine.write("result.yaml", std::fs::read(result.unwrap()).unwrap());
    assert_eq!(machine.plan("suite result.yaml")[0]["fields"]["M"], 512);
}

#[test]
fn a_report_in_place_of_a_run_is_called_one() {
    let machine = Sandbox::bare();
    machine.perfctl("run cpu 8x8x8 --quick -o r.json -o r.csv -o r.md -o r.html").exits(0);
    for file in ["r.json", "r.csv", "r.md", "r.html"] {
        for command in ["show", "compare latest", "suite"] {
            let ran = machine.perfctl(&format!("{command} {file}")).exits(2);
            ran.logs(&format!("{file} is a report, not a run; give the run's folder"));
        }
    }
}

#[test]
fn a_test_of_results_within_a_condition_is_told_to_stand_alone() {
    let machine = Sandbox::bare();
    machine.perfctl("run cpu 8x8x8 --quick").exits(0);
    machine.perfctl("show --filter 'not kernel=MT64x64'").exits(2).logs("--filter of its own");
    machine.perfctl("show perfctl-runs").exits(2).logs("give it with --rundir");
}
