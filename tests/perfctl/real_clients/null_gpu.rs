//! The null GPU itself does what its README says, since other tests rest on that.

use crate::support::{NullGpu, Ran};

const BENCH: &str = "new/hipblaslt-bench";

/// One column of each result row, for either library.
fn column(ran: &Ran, name: &str) -> Vec<String> {
    let lines: Vec<_> = ran.stdout.lines().collect();
    let mut values = Vec::new();
    for pair in lines.windows(2) {
        if let Some(place) = pair[0].split(',').position(|heading| heading.trim() == name) {
            values.push(pair[1].split(',').nth(place).unwrap().trim().to_owned());
        }
    }
    values
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_log_kernels_and_delay_the_chosen_ones() {
    let gpu = NullGpu::new("gfx90a");
    let gemm = "-m 4096 -n 2048 -k 1024 -i 100 -j 10";
    let time = |variable: &str, value: &str| -> f64 {
        let ran = Ran::from(gpu.client(BENCH, gemm).env(variable, value)).exits(0);
        column(&ran, "us")[0].parse().unwrap()
    };
    Ran::from(&mut gpu.client(BENCH, "--help")).exits(0);
    let usual = time("NULLGPU_SLOW_N", "4096");
    let log = gpu.take_log();
    let [gemm] = &log.gemms()[..] else { panic!("{log:?}") };
    assert_eq!((gemm.count, gemm.sizes.as_str()), (110, "4096x2048x1024x1"));
    assert!((gemm.ns / 1e3 / usual - 1.0).abs() < 0.05);
    assert!((log.device_seconds() - 2.0 - 110.0 * usual / 1e6).abs() < 1e-3, "{log:?}");
    for (variable, value) in
        [("NULLGPU_SCALE", "1.1"), ("NULLGPU_SLOW_N", "2048"), ("NULLGPU_SLOW", &gemm.solution)]
    {
        assert!((time(variable, value) / usual - 1.1).abs() < 0.01, "{variable}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_answer_each_problem_of_a_yaml_file() {
    let gpu = NullGpu::new("gfx90a").with("NULLGPU_WRONG", "x77x");
    let common = "function: matmul, transA: N, transB: T, a_type: f16_r, b_type: f16_r, \
        c_type: f16_r, d_type: f16_r, compute_type: c_f32_r, scale_type: f32_r, \
        norm_check: 1, allclose_check: 1, norm_check_assert: false";
    let problems = [
        "N: 77",
        "N: 78, beta: 2, batch_count: 3, bias_vector: 1, activation_type: gelu, rotating: 8",
        "N: 79, use_ext: 1",
        "N: 80, use_ext: 1, use_ext_setproblem: 1, bias_vector: 1, activation_type: relu",
    ];
    gpu.write("list.yaml", problems.map(|own| format!("- {{{common}, {own}}}\n")).concat());
    let ran = Ran::from(&mut gpu.client(BENCH, "--yaml list.yaml")).exits(0);
    let is_right: Vec<_> = column(&ran, "atol").iter().map(|atol| atol != "failed").collect();
    assert_eq!(is_right, [false, true, true, true], "{ran}");
    assert_eq!(gpu.take_log().openings(), 1);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_run_and_check_rocblas() {
    let gpu = NullGpu::new("gfx942").with("NULLGPU_WRONG", "x77x");
    let error = |args: &str| -> f64 {
        let args = format!("-r f32_r --compute_type f32_r -m 64 -k 32 -v 1 {args}");
        let ran = Ran::from(&mut gpu.client("rocblas/rocblas-bench", &args)).exits(0);
        column(&ran, "norm_error_1")[0].parse().unwrap()
    };
    assert!(error("-f gemm_strided_batched_ex -n 48 --batch_count 2") < 1e-5);
    assert_eq!(gpu.take_log().gemms()[0].sizes, "64x48x32x2");
    assert!(error("-f gemm_ex -n 77") > 0.1);
}
