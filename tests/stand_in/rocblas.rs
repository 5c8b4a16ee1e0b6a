//! `rocblas-bench` and `rocblas-gemm-tune`, with the newer numbering of solutions.

use std::env::var;
use std::process::ExitCode;

use crate::Invocation;
use crate::script::{DEFAULT_SOLUTION, Fault, Library};

/// For each solution, its index and its time over the default's.
fn solutions(library: &Library) -> Vec<(i32, f64)> {
    (DEFAULT_SOLUTION..).zip(&library.factors).map(|(index, own)| (-index, own[0])).collect()
}

/// The solution of the last row without strides that has this M.
fn overridden(m: &str) -> Option<i32> {
    let text = std::fs::read_to_string(var("ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH").ok()?).ok()?;
    let mut rows = text.lines().map(|line| Vec::from_iter(line.split(',')));
    let in_file: i32 = rows.rfind(|row| row.len() == 15 && row[2] == m)?[14].parse().ok()?;
    Some(-in_file - 10)
}

pub fn bench(invocation: &Invocation) -> ExitCode {
    let usual = Library { factors: vec![[1.0; 2]], ..Library::default() };
    let library = invocation.script.library.as_ref().unwrap_or(&usual);
    let [m, n, k] = ["-m", "-n", "-k"].map(|size| invocation.number(size, 128.0));
    let asked = invocation.value("--solution_index").map(|index| index.parse().unwrap());
    let from_file = overridden(&m.to_string()).filter(|_| !library.ignores_overrides);
    let index = asked.or(from_file).unwrap_or(-DEFAULT_SOLUTION);
    let Some((_, factor)) = solutions(library).into_iter().find(|(own, _)| *own == index) else {
        println!("  Actual: false (got rocblas_status_invalid_value instead of success)");
        return ExitCode::SUCCESS;
    };
    println!("rocBLAS version: 5.2.0.");
    if var("TENSILE_DB").is_ok() && var("ROCBLAS_USE_HIPBLASLT").as_deref() != Ok("1") {
        println!("Library logic solution index of winning solution: {}", -index - DEFAULT_SOLUTION);
        println!("Running kernel: Cijk_Ailk_Bljk_HHS_BH_MT{}", -index);
    }
    let flops = 2.0 * m * n * k;
    let ns = invocation.time(flops) * factor;
    let mut header = "M,N,K,rocblas-Gflops,us".to_owned();
    let mut row = format!("{m},{n},{k}, {}, {}", flops / ns, ns / 1e3);
    if invocation.has("--verify") {
        header += ",norm_error_1";
        let is_wrong =
            library.wrong.contains(&-index) || invocation.fault == Some(Fault::WrongAnswer);
        row += if is_wrong { ",0.9" } else { ",1e-06" };
    }
    println!("{header}\n{row}");
    ExitCode::SUCCESS
}

pub fn gemm_tune(invocation: &Invocation) -> ExitCode {
    let record = std::fs::read_to_string(invocation.value("--yaml").unwrap()).unwrap();
    assert!(record.starts_with("- { rocblas_function: 'rocblas_gemm_ex',"), "{record}");
    let all = solutions(invocation.script.library.as_ref().unwrap());
    for (index, _) in all.iter().filter(|_| var("ROCBLAS_LAYER").as_deref() == Ok("2")) {
        eprintln!("./rocblas-bench -f gemm_ex --algo 1 --solution_index {index} --flags 0");
    }
    if var("STAND_IN_SILENT_TUNER").is_err() {
        let (fastest, _) = all.iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        println!("N,N,128,128,1,128,1,0,128,128,128,f16_r,f16_r,f32_r,{fastest}");
    }
    ExitCode::SUCCESS
}
