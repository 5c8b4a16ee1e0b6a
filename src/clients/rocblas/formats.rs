//! The forms in which rocBLAS and its clients write GEMMs down.

use anyhow::{Result, ensure};

use super::names::{OVERRIDE_HEADERS, SPEED_COLUMNS, TRANSPOSE_OPTIONS};
use super::{bench, read_gemm};
use crate::clients::reading::record::value;
use crate::clients::reading::{
    Columns, CommandFormat, Formats, FoundProblem, NoGemm, OptionValue, Pair, RecordFormat,
    RowFormat, Rules, Source, Wholeness, described,
};

pub const FORMATS: Formats = Formats {
    commands: &[CommandFormat {
        // hipBLAS's client takes rocBLAS's options, and calls rocBLAS.
        names: &[bench::PROGRAM.name, "hipblas-bench", "hipblas_v2-bench"],
        own_options: &TRANSPOSE_OPTIONS,
        needs_sizes: true,
        read: command,
        wholeness: Some(wholeness),
    }],
    records: Some(RecordFormat {
        key_prefix: Some("rocblas_"),
        gemm_word: "gemm",
        is_own: is_own_record,
        knows: |key| key == "function" || Columns::knows(key),
        has_other_functions: true,
        read: record,
    }),
    rows: Some(RowFormat {
        is_header,
        implied_headers: &OVERRIDE_HEADERS,
        is_own: is_own_row,
        needs_its_command: true,
        repeats: None,
        read: row,
    }),
    marks: &["blas-Gflops,", "input_type,output_type,compute_type,solution_index"],
    useless_logs: &[(
        &[
            "rocblas_create_handle",
            "rocblas_set_stream,",
            "gemm,N,",
            "gemm,T,",
            "gemm_ex,N,",
            "gemm_ex,T,",
            "batched,N,",
            "batched,T,",
            "batched_ex,N,",
            "batched_ex,T,",
        ],
        "it is rocBLAS's trace (ROCBLAS_LAYER=1); log with ROCBLAS_LAYER=2 or ROCBLAS_LAYER=4",
    )],
    tunable_op_prefix: Some("Gemm_Rocblas"),
};

fn command(options: &[OptionValue], is_in_script: bool, rules: &Rules) -> Result<FoundProblem> {
    let columns = read_gemm::columns("option", options, rules)?;
    // The library logs no counts.
    let is_logged = !is_in_script && columns.get("iters").is_none();
    columns.into_problem(if is_logged { Source::Recorded } else { Source::Listed }, rules)
}

fn wholeness(args: &[String], _options: &str) -> Wholeness {
    let has = |option: &str| args.iter().any(|arg| arg == option);
    let lacks_rest = has("--lda") && !has("--ldc") || has("--a_type") && !has("--compute_type");
    if lacks_rest || !has("-k") {
        Wholeness::Doubtful
    } else if has("--alpha") && has("--ldc") {
        Wholeness::Whole
    } else {
        Wholeness::Short
    }
}

fn is_own_record(pairs: &[Pair]) -> bool {
    value(pairs, "rocblas_function").is_some()
        || value(pairs, "function").is_some_and(|name| !name.starts_with("matmul"))
}

fn record(pairs: &[Pair], is_logged: bool, rules: &Rules) -> Result<FoundProblem> {
    let options: Vec<_> = pairs.iter().map(|(key, value)| (*key, Some(*value))).collect();
    let source = if is_logged { Source::Recorded } else { Source::Listed };
    read_gemm::columns("key", &options, rules)?.into_problem(source, rules)
}

fn is_header(names: &[&str]) -> bool {
    names.iter().any(|name| SPEED_COLUMNS.contains(name))
        || matches!(names, ["a_type", ..]) && names.contains(&"transA")
}

fn is_own_row(pairs: &[Pair]) -> bool {
    pairs.iter().any(|(name, _)| *name == "input_type" || SPEED_COLUMNS.contains(name))
}

fn row(pairs: &[Pair], rules: &Rules) -> Result<FoundProblem> {
    let has = |column| value(pairs, column).is_some();
    ensure!(has("transA"), NoGemm("the row is not a GEMM's".to_owned()));
    ensure!(
        has("input_type") || has("a_type"),
        "the client prints no types; keep its command above its output, or run it with --log_datatype"
    );
    for name in ["input_type", "output_type"] {
        ensure!(value(pairs, name) != Some(""), "{name} is empty");
    }
    let described = described(pairs, rules)?;
    let mut options = vec![("function", Some("gemm_strided_batched_ex"))];
    options.extend(described.iter().map(|(name, value)| (*name, Some(value.as_str()))));
    read_gemm::columns("column", &options, rules)?.into_problem(Source::Recorded, rules)
}
