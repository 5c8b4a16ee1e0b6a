//! Spells a `matmul` problem for `rocblas-bench`, or says what rocBLAS lacks for it.

use super::names::{EXPRESSED, IGNORED, TRANSPOSE_OPTIONS};
use crate::clients::{Family, Help, Library, Unsupported};
use crate::problem::matmul::DataType::{Bf16, C32, C64, F16, F32, F64, I8, I32};
use crate::problem::matmul::{AlgoMethod, ComputeType, DataType, Initialization, Matmul};
use crate::problem::{Kind, Role, field};

/// The name that rocBLAS has for the problem's compute type, if it can run the problem.
pub fn compute_type(matmul: &Matmul) -> Result<DataType, Unsupported> {
    for (name, value) in matmul.changed(&|role| role != Role::Place) {
        let is_as_stored = name.starts_with("compute_input_type") && value == matmul.a_type.word();
        if !EXPRESSED.contains(&&*name) && !IGNORED.contains(&&*name) && !is_as_stored {
            let value = field::scalar_text(&value).unwrap_or_default();
            let value = crate::text::excerpt(&value, 24);
            return Err(Unsupported(format!("rocBLAS cannot run a GEMM with {name}={value}")));
        }
    }
    let Matmul { a_type, b_type, c_type, d_type, .. } = *matmul;
    let compute = match (a_type, d_type, matmul.compute()) {
        _ if a_type != b_type || c_type != d_type => None,
        (F16, F16, ComputeType::F16) => Some(F16),
        (F16, F16 | F32, ComputeType::F32) | (Bf16, Bf16 | F32, ComputeType::F32) => Some(F32),
        (F32, F32, ComputeType::F32 | ComputeType::Xf32) => Some(F32),
        (F64, F64, ComputeType::F64) => Some(F64),
        (I8, I32, ComputeType::I32) => Some(I32),
        (C32, C32, ComputeType::F32) | (C64, C64, ComputeType::F64) => Some(a_type),
        _ => None,
    };
    compute.ok_or_else(|| {
        let [a, b, c, d] = [a_type, b_type, c_type, d_type].map(DataType::short);
        let compute = matmul.compute();
        Unsupported(format!(
            "rocBLAS has no GEMM of types {a}, {b}, {c}, {d} computed in {compute}"
        ))
    })
}

/// The name of the function that runs it. Only the `_ex` ones take every type and a solution.
pub fn function(matmul: &Matmul) -> &'static str {
    match matmul.batch_count {
        _ if matmul.pointer_batch => "gemm_batched_ex",
        1 => "gemm_ex",
        _ => "gemm_strided_batched_ex",
    }
}

pub fn initialization(matmul: &Matmul) -> Result<Initialization, Unsupported> {
    match matmul.data().unwrap_or(Initialization::Hpl) {
        data @ (Initialization::Hpl | Initialization::RandInt | Initialization::TrigFloat) => {
            Ok(data)
        }
        other => Err(Unsupported(format!("rocblas-bench has no initialization {other}"))),
    }
}

struct Arguments<'a> {
    words: Vec<String>,
    help: &'a Help,
}

impl Arguments<'_> {
    fn switch(&mut self, option: &str) -> Result<(), Unsupported> {
        if self.help.lacks(option.trim_start_matches('-')) {
            return Err(Unsupported(format!("this rocblas-bench has no option {option}")));
        }
        self.words.push(option.to_owned());
        Ok(())
    }

    fn add(&mut self, option: &str, value: impl ToString) -> Result<(), Unsupported> {
        self.switch(option)?;
        self.words.push(value.to_string());
        Ok(())
    }
}

/// The options that go before the request's own arguments.
pub fn of(matmul: &Matmul, help: &Help) -> Result<Vec<String>, Unsupported> {
    let mut options = Arguments { words: Vec::new(), help };
    add_gemm(matmul, &mut options)?;
    add_layout(matmul, &mut options)?;
    add_solution(matmul, &mut options)?;
    options.add("--initialization", initialization(matmul)?)?;
    if matmul.rotating > 0 {
        options.add("--flush_memory_size", u64::from(matmul.rotating) << 20)?;
    }
    options.add("--iters", matmul.iters)?;
    options.add("--cold_iters", matmul.cold_iters)?;
    if matmul.verify {
        options.add("--verify", 1)?;
    }
    Ok(options.words)
}

fn add_gemm(matmul: &Matmul, options: &mut Arguments) -> Result<(), Unsupported> {
    let compute = compute_type(matmul)?;
    options.add("-f", function(matmul))?;
    options.add(TRANSPOSE_OPTIONS[0], matmul.trans_a)?;
    options.add(TRANSPOSE_OPTIONS[1], matmul.trans_b)?;
    options.add("-m", matmul.m)?;
    options.add("-n", matmul.n)?;
    options.add("-k", matmul.k)?;
    options.add("--a_type", matmul.a_type)?;
    options.add("--b_type", matmul.b_type)?;
    options.add("--c_type", matmul.c_type)?;
    options.add("--d_type", matmul.d_type)?;
    options.add("--compute_type", compute)?;
    if matmul.compute() == ComputeType::Xf32 {
        options.add("--math_mode", 1)?;
    }
    options.add("--alpha", matmul.alpha)?;
    options.add("--beta", matmul.beta)
}

/// Every size is passed, because the client keeps a default that is larger than the matrix needs.
fn add_layout(matmul: &Matmul, options: &mut Arguments) -> Result<(), Unsupported> {
    const MATRICES: [&str; 4] = ["a", "b", "c", "d"];
    let leading = matmul.leading_dimensions();
    if matmul.has_wide_index() {
        return Err(Unsupported("rocBLAS's solution indices have 32 bits".to_owned()));
    }
    if leading.iter().chain([&matmul.n, &matmul.k]).any(|size| i32::try_from(*size).is_err()) {
        return Err(Unsupported(format!("rocblas-bench takes sizes up to {}", i32::MAX)));
    }
    for (matrix, leading) in MATRICES.iter().zip(leading) {
        options.add(&format!("--ld{matrix}"), leading)?;
    }
    if matmul.pointer_batch {
        options.add("--batch_count", matmul.batch_count)?;
    } else if matmul.batch_count > 1 {
        options.add("--batch_count", matmul.batch_count)?;
        for (matrix, stride) in MATRICES.iter().zip(matmul.strides()) {
            options.add(&format!("--stride_{matrix}"), stride)?;
        }
        if matmul.any_stride {
            options.switch("--any_stride")?;
        }
    }
    if !matmul.c_equal_d {
        let is_old = options.help.describe("c_noalias_d").is_some();
        options.switch(if is_old { "--c_noalias_d" } else { "--outofplace" })?;
    }
    if matmul.managed_memory {
        options.switch("--HMM")?;
    }
    Ok(())
}

fn add_solution(matmul: &Matmul, options: &mut Arguments) -> Result<(), Unsupported> {
    if matmul.algo_method == AlgoMethod::All {
        let why = "rocblas-bench cannot try every solution";
        return Err(Unsupported(why.to_owned()));
    }
    if let Some(index) = matmul.solution_index {
        if let Some(other) = Library::logged_for(matmul).filter(|own| *own != Family::RocBlas) {
            let title = other.about().title;
            return Err(Unsupported(format!("solution_index={index} is one of {title}'s")));
        }
        options.add("--algo", 1)?;
        options.add("--solution_index", index)?;
    }
    match matmul.logged_atomics {
        // A client without the option allows them by default.
        Some(true) if !options.help.lacks("atomics_allowed") => options.switch("--atomics_allowed"),
        Some(false) => options.switch("--atomics_not_allowed"),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_has_every_size_and_type() {
        let matmul = Matmul { m: 8, n: 4, k: 2, ..Matmul::default() };
        assert_eq!(
            of(&matmul, &Help::UNKNOWN).unwrap().join(" "),
            "-f gemm_ex --transposeA N --transposeB N -m 8 -n 4 -k 2 --a_type f16_r --b_type f16_r \
         --c_type f16_r --d_type f16_r --compute_type f32_r --alpha 1 --beta 0 --lda 8 --ldb 2 \
         --ldc 8 --ldd 8 --outofplace --initialization hpl --iters 10 --cold_iters 2"
        );
    }

    #[test]
    fn what_rocblas_lacks_is_named() {
        let reason = |matmul: Matmul| compute_type(&matmul).unwrap_err().0;
        assert_eq!(
            reason(Matmul { bias: true, ..Matmul::default() }),
            "rocBLAS cannot run a GEMM with bias_vector=true"
        );
        assert!(
            reason(Matmul { b_type: Bf16, ..Matmul::default() })
                .contains("of types f16, bf16, f16, f16")
        );
    }
}
