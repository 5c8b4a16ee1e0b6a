//! hipBLASLt's three clients, which print their results.

use std::process::ExitCode;

use crate::script::Fault;
use crate::solutions::{self, Solution};
use crate::{Invocation, rocm};

fn print(invocation: &Invocation, text: &str) -> ExitCode {
    let cut = if invocation.fault == Some(Fault::Truncation) {
        text.rfind(',').unwrap() + 2
    } else {
        text.len()
    };
    print!("{}", &text[..cut]);
    ExitCode::SUCCESS
}

fn microseconds(invocation: &Invocation, ns: f64) -> f64 {
    if invocation.fault == Some(Fault::BadTime) { 0.0 } else { (ns * 10.0).round() / 1e4 }
}

pub fn banner(invocation: &Invocation) -> String {
    let number = match invocation.script.hipblaslt_version.as_deref() {
        Some("6.3") => 1000,
        Some("6.4") => 1201,
        Some("7.1") => 100_100,
        _ => 100_200,
    };
    let arch = invocation.script.gpus.first().map_or("gfx942", String::as_str);
    format!(
        "hipBLASLt version: {number}\nhipBLASLt git version: 1a2b3c4d\n\
         Query device success: there are 1 devices. (Target device ID is 0)\n\
         Device ID 0 : {} {arch}:sramecc+:xnack-\nwith 206.1 GB memory, max. SCLK 2100 MHz, max. MCLK 1300 MHz, compute capability 9.4\n\
         maxGridDimX 2147483647, sharedMemPerBlock 65.5 KB, maxThreadsPerBlock 1024, warpSize 64\n\n",
        rocm::product(arch).0
    )
}

/// The columns that describe the problem, as this version prints them.
pub fn columns(invocation: &Invocation) -> Vec<(&'static str, String)> {
    let text = |option: &str, default: &str| invocation.value(option).unwrap_or(default).to_owned();
    let switch = |option: &str| u8::from(invocation.has(option)).to_string();
    let size = |option: &str, default| invocation.number(option, default);
    let (m, n, k) = (size("-m", 128.0), size("-n", 128.0), size("-k", 128.0));
    let a = if text("--transA", "N") == "N" { (m, k) } else { (k, m) };
    let b = if text("--transB", "N") == "N" { (k, n) } else { (n, k) };
    let layout = |names: [&'static str; 2], (rows, columns): (f64, f64)| {
        let leading = size(&format!("--{}", names[0]), rows);
        [
            (names[0], leading.to_string()),
            (names[1], size(&format!("--{}", names[1]), leading * columns).to_string()),
        ]
    };
    let mut columns = vec![
        ("transA", text("--transA", "N")),
        ("transB", text("--transB", "N")),
        ("grouped_gemm", "0".to_owned()),
    ];
    columns.extend([
        ("batch_count", text("--batch_count", "1")),
        ("m", m.to_string()),
        ("n", n.to_string()),
        ("k", k.to_string()),
    ]);
    columns.push(("alpha", size("--alpha", 1.0).to_string()));
    columns.extend(layout(["lda", "stride_a"], a));
    columns.push(("beta", size("--beta", 0.0).to_string()));
    columns.extend(
        [
            layout(["ldb", "stride_b"], b),
            layout(["ldc", "stride_c"], (m, n)),
            layout(["ldd", "stride_d"], (m, n)),
        ]
        .concat(),
    );
    columns.extend(
        ["a_type", "b_type", "c_type", "d_type"]
            .map(|name| (name, text(&format!("--{name}"), "f16_r"))),
    );
    columns.push(("compute_type", text("--compute_type", "f32_r")));
    columns.extend(
        ["scaleA", "scaleB", "scaleC", "scaleD"]
            .map(|name| (name, text(&format!("--{name}"), "0"))),
    );
    columns.extend([
        ("amaxD", switch("--amaxD")),
        ("swizzle_a", switch("--swizzleA")),
        ("swizzle_b", switch("--swizzleB")),
    ]);
    columns.extend([
        ("activation_type", text("--activation_type", "none")),
        ("bias_vector", switch("--bias_vector")),
    ]);
    let d_type = text("--d_type", "f16_r");
    let bias_type =
        if invocation.value("--compute_type") == Some("i32_r") { "i32_r" } else { &d_type };
    columns.push(("bias_type", text("--bias_type", bias_type)));
    columns.push(("aux_type", text("--aux_type", &d_type)));
    columns.extend([
        ("rotating_buffer", text("--rotating", "0")),
        ("flush", switch("--flush")),
        ("use_gpu_timer", switch("--use_gpu_timer")),
    ]);
    if invocation.is_rocm_6() {
        let is_later = |name: &str| {
            ["swizzle_a", "swizzle_b", "aux_type", "flush", "use_gpu_timer"].contains(&name)
        };
        columns.retain(|(name, value)| {
            !is_later(name) && (*name != "rotating_buffer" || value != "0")
        });
    }
    columns
}

fn block(invocation: &Invocation, position: usize, solution: &Solution, flops: f64) -> String {
    let us = microseconds(invocation, solution.ns);
    let mut columns = columns(invocation);
    columns.extend(
        [("hipblaslt-Gflops", flops / us / 1e3), ("hipblaslt-GB/s", 1e4 / us), ("us", us)]
            .map(|(name, value)| (name, value.to_string())),
    );
    let is_wrong = !solution.correct || invocation.fault == Some(Fault::WrongAnswer);
    if invocation.has("--verify") || invocation.fault == Some(Fault::WrongAnswer) {
        let (error, tolerance) = if is_wrong { ("0.73", "failed") } else { ("2e-07", "1e-05") };
        let checks = [
            ("CPU-Gflops", "10"),
            ("CPU-us", "1000"),
            ("norm_error", error),
            ("atol", tolerance),
            ("rtol", tolerance),
        ];
        columns.extend(checks.map(|(name, value)| (name, value.to_owned())));
    }
    let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let mut block = format!("[{position}]:{}\n    {}\n", names.join(","), values.join(","));
    if invocation.has("--print_kernel_info") {
        let index = solution.index;
        block += &format!(
            "    --Solution index: {index}\n    --Solution name:  Cijk_Ailk_Bljk_MT128x128x32_GSU2_PGR2_S{index}\n    --kernel name:    Cijk_Ailk_Bljk_K{index}\n"
        );
    }
    block
}

/// What follows the banner for one problem.
pub fn bench(invocation: &Invocation) -> ExitCode {
    let mut text = String::new();
    let (rotating, iters) =
        (invocation.number("--rotating", 0.0), invocation.number("--iters", 10.0));
    if rotating > 0.0 {
        println!(
            "Rotating buffer {rotating} MiB. Needed Size: 0 MiB. Needed block count: {iters} (Capped to max iters: {iters})"
        );
    }
    let flops =
        ["-m", "-n", "-k"].map(|size| invocation.number(size, 128.0)).iter().product::<f64>()
            * 2.0
            * invocation.number("--batch_count", 1.0);
    let solutions = solutions::timed(invocation, invocation.time(flops));
    if solutions.is_empty() || invocation.fault == Some(Fault::Unsupported) {
        eprintln!("error: NO solution found! at testing_matmul.hpp:2534");
        return ExitCode::SUCCESS;
    }
    text += &format!("Is supported {0} / Total solutions: {0}\n", solutions.len());
    text.extend(
        solutions
            .iter()
            .enumerate()
            .map(|(position, solution)| block(invocation, position, solution, flops)),
    );
    if solutions.len() > 1 {
        let (position, winner) =
            solutions.iter().enumerate().min_by(|a, b| a.1.ns.total_cmp(&b.1.ns)).unwrap();
        text += &format!("Winner: \n{}", block(invocation, position, winner, flops));
    }
    print(invocation, &text)
}

pub fn amax(invocation: &Invocation) -> ExitCode {
    let (m, n) = (invocation.number("--m", 64.0), invocation.number("--n", 64.0));
    let element = |option| if invocation.value(option) == Some("H") { "f16_r" } else { "f32_r" };
    let error = if invocation.fault == Some(Fault::WrongAnswer) { 0.5 } else { 0.0 };
    let us = microseconds(invocation, invocation.time(m * n * 10.0));
    let (input, output) = (element("--type"), element("--dtype"));
    print(
        invocation,
        &format!(
            "max error : {error}\n[amax]:function,m,n,type,dtype,us\namax,{m},{n},{input},{output},{us:.6}\n"
        ),
    )
}

pub fn api_overhead(invocation: &Invocation) -> ExitCode {
    let mut text = "[overhead]:function,api_name,us/iter,best_us\n".to_owned();
    for (name, ns) in [
        ("hipblasLtMatmulAlgoGetHeuristic", 1e5),
        ("hipblasLtMatmul", 9e3),
        ("hipblaslt_ext::algoGetHeuristic", 4e3),
        ("hipblaslt_ext::getAllAlgos", 9e7),
        ("hipblaslt_ext::getAlgosFromIndex", 3e3),
        ("hipblaslt_ext::run", 8e3),
    ] {
        let us = microseconds(invocation, ns * invocation.slowdown);
        text += &format!("api_overhead,{name},{us:.6},{:.6}\n", us * 0.9);
    }
    print(invocation, &text)
}
