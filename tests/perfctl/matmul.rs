//! What a hipBLASLt problem means, and how the client is asked for it.

use serde_json::Value;

use crate::support::{Sandbox, Script};

fn planned(fields: &str) -> Value {
    Sandbox::bare().plan(&format!("run matmul {fields}")).remove(0)
}

/// The command for the newest client.
fn command(args: &str) -> String {
    Sandbox::bare().perfctl(&format!("run --dry-run --arch gfx950 {args}")).exits(0).stdout
}

#[test]
fn the_compute_type_follows_the_inputs_unless_it_is_given() {
    for (inputs, compute) in
        [("i8_r", "i32_r"), ("f64_r", "f64_r"), ("f64_c", "f64_r"), ("bf16_r", "f32_r")]
    {
        let implied = planned(&format!("precision={inputs}"));
        assert_eq!(implied["fields"]["compute_type"], compute);
        assert_eq!(implied, planned(&format!("compute_type={compute} precision={inputs}")));
    }
    let given = command("matmul compute_type=f32_r precision=i8_r");
    assert!(given.contains("--compute_type f32_r "), "{given}");
}

#[test]
fn a_complex_gemm_is_four_times_the_work() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let speed = |precision: &str| {
        let run =
            format!("run matmul precision={precision} --build-dir build --quick --format json");
        machine.perfctl(&run).exits(0).list("results")[0]["gflops"].as_f64().unwrap()
    };
    assert!((speed("f32_c") / speed("f32_r") - 4.0).abs() < 1e-3);
}

#[test]
fn the_newest_client_gets_what_it_needs() {
    for number in [4, 8, 1001, 1006, 1017] {
        let line = command(&format!("matmul scaleA={number}"));
        assert!(line.contains(&format!("--scaleA {number} ")), "{line}");
    }
    let line = command("matmul m=64 n=32 gradient=true bias_vector=true bias_source=b");
    assert!(line.contains("--bias_stride 32 "), "{line}");
    assert!(!command("matmul -- --adaptive").contains("iters"));
    assert!(!command("matmul a_type=f4_r").contains("--initialization"));
    assert!(command("matmul a_type=f4_r initialization=hpl").contains("--initialization hpl"));
}

#[test]
fn tuning_variables_do_not_reach_the_client() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let mut run = machine.command("run matmul --build-dir build --quick");
    run.env("HIPBLASLT_TUNING_MODE", "tune").env("HIPBLASLT_TUNING_CACHE_PATH", "cache");
    assert!(run.output().unwrap().status.success());
    assert!(machine.calls()[0].env.keys().all(|name| !name.contains("TUNING")));
}

#[test]
fn an_option_that_the_client_lacks_fails_the_problem() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let help = "--iters\n--cold_iters\n".to_owned();
    machine.build("build", Script { help, ..Script::default() });
    let ran = machine.perfctl("run api-overhead --build-dir build --quick --format json -- --new");
    ran.exits(1).prints("has no option --new");
}

#[test]
fn an_overhead_client_with_one_count_lists_solutions_only_a_few_times() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let help = "--iters\n--cold_iters\n".to_owned();
    machine.build("build", Script { help, ..Script::default() });
    machine.perfctl("run api-overhead --build-dir build --quick").exits(0);
    assert_eq!(machine.calls()[0].args, ["--cold_iters", "1", "--iters", "5"]);
}

#[test]
fn a_number_that_the_client_would_wrap_or_round_is_refused() {
    for (fields, message) in [
        ("batch_count=4294967298", "batch_count must be at most 2147483647"),
        ("iters=3000000000", "iters must be at most 2147483647"),
        ("precision=i8_r alpha=0.5", "alpha must be a whole number"),
    ] {
        Sandbox::bare().perfctl(&format!("run matmul {fields} --dry-run")).exits(2).logs(message);
    }
}

#[test]
fn a_layout_that_the_client_would_raise_is_warned_of() {
    let run = |fields: &str| {
        Sandbox::bare().perfctl(&format!("run --dry-run --arch gfx942 matmul {fields}")).exits(0)
    };
    run("256x64x64 lda=100").logs("lda=100 is too small").logs("so 256 is used");
    run("64x64x64 batch_count=4 stride_d=10").logs("stride_d=10 is too small");
    for fine in
        ["256x64x64 lda=0 stride_d=10", "64x64x64 batch_count=4 stride_d=10 any_stride=true"]
    {
        run(fine).never_says("too small");
    }
    Sandbox::bare().perfctl("suite all --dry-run --arch gfx942").exits(0).never_says("too small");
}
