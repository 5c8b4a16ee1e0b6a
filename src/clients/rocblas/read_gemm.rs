//! rocBLAS's GEMMs, from its client's options, records, tests and rows, as `matmul` problems.

use anyhow::{Context, Result, bail, ensure};

use super::names::{self, FUNCTION_KEYS, HARMLESS, SHARED};
use crate::clients::Family;
use crate::clients::reading::{Columns, NoGemm, OptionValue, Rules, is_off};
use crate::problem::matmul::DataType;

/// The bits of `--flags` that only steer the choice of a kernel.
const HARMLESS_FLAGS: u32 = CU_EFFICIENCY_FLAG | 8;
const CU_EFFICIENCY_FLAG: u32 = 2;
const PACKED_INT8_FLAG: u32 = 1;
/// The other ways to round half-precision products.
const ROUNDING_FLAGS: u32 = 4 | 16 | 32;

struct Function<'a> {
    /// `s` in `sgemm`.
    type_letter: &'a str,
    is_batched: bool,
    /// Its batch is a list of pointers.
    has_pointers: bool,
    /// Each matrix has a type of its own.
    is_ex: bool,
}

impl<'a> Function<'a> {
    fn named(name: &'a str) -> Result<Self> {
        let name = name.trim_start_matches("rocblas_");
        let (type_letter, variant) =
            name.split_once("gemm").ok_or_else(|| NoGemm::function(name))?;
        // `gemmt` computes one triangle.
        ensure!(!variant.starts_with('t'), NoGemm::function(name));
        let variant = variant.trim_end_matches("_64");
        let batching = variant.trim_end_matches("_ex3").trim_end_matches("_ex");
        let is_gemm =
            type_letter.len() <= 1 && ["", "_batched", "_strided_batched"].contains(&batching);
        ensure!(is_gemm, "{name} is not a GEMM that perfctl knows");
        Ok(Self {
            type_letter,
            is_batched: !batching.is_empty(),
            has_pointers: batching == "_batched",
            is_ex: batching != variant,
        })
    }
}

/// `what` is `option`, `key` or `column`.
pub fn columns(what: &str, settings: &[OptionValue], rules: &Rules) -> Result<Columns> {
    let function = settings.iter().rfind(|(name, _)| FUNCTION_KEYS.contains(name));
    let function = Function::named(function.and_then(|(_, value)| *value).unwrap_or("gemm"))?;
    let mut columns = Columns::of_library(Family::RocBlas);
    columns.set("precision", "f32_r");
    let mut modes = Vec::new();
    for &(written, value) in settings {
        let name = names::field_of(written);
        let shared = SHARED.iter().find(|shared| shared.eq_ignore_ascii_case(name));
        match (shared, value) {
            (Some(&"compute_type"), Some("-1" | "invalid")) => {}
            // Older clients' word for it.
            (Some(&"initialization"), Some("random_int")) => columns.set(name, "rand_int"),
            (Some(shared), Some(value)) => columns.set(shared, value),
            (Some(&"HMM"), None) => columns.set(name, "true"),
            // Some versions log these without their numbers.
            (Some(shared), None) if shared.starts_with("ld") => {
                columns
                    .assume(format!("{name} has no value, so the smallest legal one is assumed"));
            }
            (Some(_), None) => bail!("the {what} {written} has no value"),
            _ if FUNCTION_KEYS.contains(&name) => {
                ensure!(value.is_some(), "its function has no name")
            }
            _ if HARMLESS.iter().any(|known| known.eq_ignore_ascii_case(name)) => {}
            _ => modes.push((name, value.unwrap_or_default())),
        }
    }
    settle_types(&function, rules, &mut columns)?;
    settle_layout(&function, &mut columns);
    for (name, value) in modes {
        match name {
            "flags" => apply_flags(&value.to_lowercase(), rules, &mut columns)?,
            _ => apply_mode(what, name, value, &mut columns)?,
        }
    }
    columns.refuse_unknown()?;
    settle_choice_of_kernel(settings, rules, &mut columns);
    if rules.is_for_tuner && rules.is_for_own_library && function.is_batched {
        ensure!(
            !is_one_with_padded_strides(&columns),
            "rocBLAS looks a strided batch of one up by its strides, and these are padded, so no entry would apply to it"
        );
    }
    Ok(columns)
}

/// A problem keeps no strides for a single GEMM, so its entry has only the usual ones.
fn is_one_with_padded_strides(columns: &Columns) -> bool {
    let number = |name: &str| columns.get(name)?.parse::<u64>().ok();
    let is_plain = |name| columns.get(name).is_none_or(|word| word.eq_ignore_ascii_case("N"));
    let matrices = [
        ("stride_a", "lda", if is_plain("transA") { "k" } else { "m" }),
        ("stride_b", "ldb", if is_plain("transB") { "n" } else { "k" }),
        ("stride_c", "ldc", "n"),
    ];
    let mut strides = Vec::new();
    let mut smallest = Vec::new();
    for (stride, leading, width) in matrices {
        let (Some(stride), Some(leading), Some(width)) =
            (number(stride), number(leading), number(width))
        else {
            return false;
        };
        strides.push(stride);
        smallest.push(leading.saturating_mul(width));
    }
    number("batch_count").unwrap_or(1) == 1
        && strides != smallest
        && strides != [0; 3]
        && strides != [1; 3]
}

fn settle_choice_of_kernel(settings: &[OptionValue], rules: &Rules, columns: &mut Columns) {
    let given =
        |key: &str| settings.iter().rfind(|(name, _)| *name == key).map(|(_, value)| *value);
    for (word, allowed) in [("atomics_allowed", "true"), ("atomics_not_allowed", "false")] {
        if given(word).is_some() || given("atomics_mode") == Some(Some(word)) {
            columns.set("logged_atomics", allowed);
        }
    }
    // The library takes an index only with this algorithm, and 0 is its own choice.
    let index = given("solution_index").flatten().filter(|index| *index != "0");
    if let Some(index) = index
        && rules.is_for_own_library
        && given("algo") == Some(Some("1"))
    {
        columns.set("solution_index", index);
    }
}

fn input_type(columns: &Columns) -> Result<DataType> {
    columns.type_of("a_type").unwrap_or_default().parse().context("the type of A")
}

fn settle_types(function: &Function, rules: &Rules, columns: &mut Columns) -> Result<()> {
    if !function.type_letter.is_empty() {
        columns.set("precision", function.type_letter);
    } else if !function.is_ex {
        let only_type = input_type(columns)?;
        columns.set("precision", only_type.word());
    }
    let compute = match columns.get("compute_type") {
        Some(name) if function.is_ex => name.parse().context("compute_type")?,
        _ => input_type(columns)?,
    };
    if compute == DataType::F16 && !rules.is_for_own_library {
        columns.assume("rocBLAS adds f16 products up in f16 here, and hipBLASLt adds them in f32");
    }
    // hipBLASLt computes with complex numbers in their real type.
    let compute = match compute {
        DataType::F64 | DataType::C64 => "f64_r",
        DataType::I8 | DataType::I32 => "i32_r",
        DataType::F16 if rules.is_for_own_library => "f16_r",
        _ => "f32_r",
    };
    columns.set("compute_type", compute);
    Ok(())
}

fn settle_layout(function: &Function, columns: &mut Columns) {
    if !function.is_batched {
        if columns.get("batch_count").is_some_and(|count| count != "1" && count != "0") {
            columns.assume("a function without `batched` in its name ignores the batch count");
        }
        columns.set("batch_count", "1");
    }
    columns.set("pointer_batch", function.has_pointers.to_string());
    // Without `_ex` the result overwrites C.
    for (d, c) in [("ldd", "ldc"), ("stride_d", "stride_c")] {
        if let (None, Some(value)) = (columns.get(d), columns.get(c)) {
            columns.set(d, value.to_owned());
        }
    }
    // rocBLAS takes a small stride as given: 0 repeats one matrix over the batch.
    columns.set("any_stride", "true");
}

/// The settings that hipBLASLt spells in another way, or lacks.
fn apply_mode(what: &str, name: &str, value: &str, columns: &mut Columns) -> Result<()> {
    let is_f32 = input_type(columns)? == DataType::F32;
    match (name, value.to_lowercase().as_str()) {
        ("h" | "help" | "version", _) => {
            bail!(NoGemm(format!("with --{name} the client runs no GEMM")))
        }
        ("math_mode", "0")
        | ("composite_compute_type", "-1" | "f32" | "invalid")
        | ("flush_batch_count", "0" | "1")
        | ("flush_memory_size", "0")
        | ("compute_type_gemm", "c32f" | "c64f" | "c32i") => {}
        // The mode only applies to f32.
        ("math_mode", "1") | ("compute_type_gemm", "c32f_fast_tf32") => {
            if is_f32 {
                columns.set("compute_type", "xf32_r");
            }
        }
        ("flush_memory_size", bytes) => columns.set("rotating", format!("{bytes} bytes")),
        ("flush_batch_count", _) => {
            columns.assume("flush_batch_count is not applied; `-- --rotating MIB` has its effect");
        }
        ("stochastic_rounding", value) if is_off(value) => {}
        (
            "math_mode" | "composite_compute_type" | "compute_type_gemm" | "stochastic_rounding",
            _,
        ) => {
            bail!("hipBLASLt has nothing like {name} {value}")
        }
        _ => {
            let own = ["transposeA", "transposeB", "precision", "math_mode", "flags", "function"];
            columns.note_unknown(what, name, &own);
        }
    }
    Ok(())
}

fn apply_flags(flags: &str, rules: &Rules, columns: &mut Columns) -> Result<()> {
    let bits = match flags {
        "none" => 0,
        "pack_int8x4" | "pack_int8" => PACKED_INT8_FLAG,
        "use_cu_efficiency" => 2,
        "fp16_alt_impl" => 4,
        "check_solution_index" => 8,
        "fp16_alt_impl_rnz" | "fp16_alt_impl_round" => 16,
        "stochastic_rounding" => 32,
        number => number.parse().ok().with_context(|| format!("flags `{number}` is not known"))?,
    };
    ensure!(
        bits & !(HARMLESS_FLAGS | PACKED_INT8_FLAG | ROUNDING_FLAGS) == 0,
        "flags {bits} is not known"
    );
    if bits & PACKED_INT8_FLAG != 0 && input_type(columns)? == DataType::I8 {
        columns.assume("rocBLAS's packed int8x4 is read as plain int8");
    }
    let own = bits & (ROUNDING_FLAGS | CU_EFFICIENCY_FLAG);
    if own != 0 && rules.is_for_own_library {
        columns.args.extend(["--flags".to_owned(), own.to_string()]);
    } else if bits & ROUNDING_FLAGS != 0 {
        columns.assume("rocBLAS's flags for other ways of rounding are not applied");
    }
    Ok(())
}
