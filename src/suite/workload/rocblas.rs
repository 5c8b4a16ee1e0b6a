//! rocBLAS's GEMMs, from `rocblas-bench` lines and `ROCBLAS_LAYER=4` records, as hipBLASLt problems.

use anyhow::{Result, ensure};

use super::Options;
use super::columns::{Columns, Source};
use crate::problem::Problem;
use crate::problem::matmul::DataType;

/// The names that mean the same to both libraries. The rest choose among rocBLAS's own kernels.
const SHARED: &[&str] = &[
    "transA",
    "transB",
    "m",
    "n",
    "k",
    "batch_count",
    "alpha",
    "beta",
    "alphai",
    "betai",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "stride_a",
    "stride_b",
    "stride_c",
    "stride_d",
    "a_type",
    "b_type",
    "c_type",
    "d_type",
    "compute_type",
    "precision",
    "iters",
    "cold_iters",
    "initialization",
];

pub fn problem(pairs: &[(&str, &str)], options: &Options) -> Result<Problem> {
    let mut columns = Columns::default();
    columns.set("precision", "f32_r");
    let mut function = "gemm";
    for (name, value) in pairs {
        let name = match *name {
            "f" | "function" | "rocblas_function" => {
                function = value.trim_start_matches("rocblas_");
                continue;
            }
            "transposeA" => "transA",
            "transposeB" => "transB",
            "sizem" | "sizen" | "sizek" => &name[4..],
            "r" => "precision",
            "i" => "iters",
            "j" => "cold_iters",
            other => other,
        };
        if let Some(shared) = SHARED.iter().find(|shared| shared.eq_ignore_ascii_case(name)) {
            // rocBLAS's logs spell i32_r this way.
            columns.set(shared, if *value == "i_r32" { "i32_r" } else { value });
        }
    }
    let (letter, variant) = function.split_once("gemm").unwrap_or(("?", ""));
    ensure!(
        letter.len() <= 1 && letter != "?" && !variant.starts_with('t'),
        "{function} is not a GEMM"
    );
    if !letter.is_empty() {
        columns.set("precision", letter);
    }
    if !variant.contains("batched") {
        columns.set("batch_count", "1");
    }
    // Without `_ex` the result overwrites C.
    for (d, c) in [("ldd", "ldc"), ("stride_d", "stride_c")] {
        if let Some(value) = columns.get(c).filter(|_| columns.get(d).is_none()).map(str::to_owned)
        {
            columns.set(d, value);
        }
    }
    // rocBLAS takes a small stride as given: 0 repeats one matrix over the batch.
    columns.set("any_stride", "true");
    // hipBLASLt accumulates 16-bit inputs in 32 bits, and complex ones in their real type.
    let named = columns.get("compute_type").or(columns.get("a_type")).or(columns.get("precision"));
    let compute = match named.unwrap_or_default().parse()? {
        DataType::F64 | DataType::C64 => "f64_r",
        DataType::I8 | DataType::I32 => "i32_r",
        _ => "f32_r",
    };
    columns.set("compute_type", compute);
    columns.problem(Source::Recorded, options)
}
