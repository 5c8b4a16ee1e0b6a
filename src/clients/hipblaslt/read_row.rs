//! The problem of a row that one of hipBLASLt's clients printed, or of a row of a tuning file.

use anyhow::{Result, ensure};

use crate::clients::Family;
use crate::clients::reading::record::value;
use crate::clients::reading::{
    Columns, FoundProblem, NoGemm, Pair, Rules, Source, described, is_off,
};
use crate::problem::{Problem, Spec};

pub fn is_header(names: &[&str]) -> bool {
    let has = |name| names.contains(&name);
    match names {
        ["transA", ..] => true,
        ["function", ..] => has("transA") || has("us/iter") || has("dtype") && has("us"),
        _ => has("hipblaslt-Gflops"),
    }
}

/// Whether a tuning file's row only repeats the one before it, under the compute type that the
/// C++ interface looks up.
pub fn repeats_for_cpp(row: &str, before: &str) -> bool {
    [",f32_f16_r,", ",f32_bf16_r,"]
        .iter()
        .any(|cell| row.contains(cell) && row.replace(cell, ",f32_r,") == before)
}

pub fn read(pairs: &[Pair], rules: &Rules) -> Result<FoundProblem> {
    let function = value(pairs, "function").unwrap_or("matmul");
    if ["amax", "api_overhead", "api-overhead"].contains(&function) {
        return of_small_client(function, pairs);
    }
    ensure!(function == "matmul", NoGemm::function(function));
    let described = described(pairs, rules)?;
    let mut described: Vec<_> = described.iter().map(|(name, value)| (*name, &**value)).collect();
    described.extend(pairs.iter().filter(|(name, _)| *name == "solution_index"));
    described.retain(|(name, _)| *name != "function");
    let mut columns = Columns::of_library(Family::HipBlasLt);
    if rules.is_for_results {
        // The solution is a result, and the row does not say that the library logged it.
        described.retain(|(name, _)| Columns::knows(name) && *name != "solution_index");
        columns = Columns::default();
    }
    if described.iter().any(|(name, count)| *name == "grouped_gemm" && !is_off(count)) {
        columns.take_group(&mut described)?;
    }
    for (name, value) in described {
        if !Columns::knows(name) {
            columns.note_unknown("column", name, &[]);
        }
        columns.set(name, value);
    }
    if columns.get("transA").is_none() {
        columns.settle_transposes();
    }
    let missing = "the types (give the client's command lines, and not only its output)";
    if columns.type_of("d_type").is_none() {
        columns.guess("the type f16", missing);
        columns.assume("its rows name no type, so f16_r is assumed");
    } else if columns.type_of("a_type").is_none() {
        columns.guess("inputs of the output's type", missing);
        columns.set("precision", columns.type_of("d_type").unwrap_or_default().to_owned());
        columns.assume(
            "this client prints only the output's type, so the inputs are taken to have it too",
        );
    }
    columns.into_problem(Source::Recorded, rules)
}

fn of_small_client(kind: &str, pairs: &[Pair]) -> Result<FoundProblem> {
    let mut spec = Spec::of_kind(kind)?;
    for (name, value) in pairs {
        if spec.get(name).is_some() && !value.is_empty() {
            spec.set(name, &(*value).into())?;
        }
    }
    Ok(FoundProblem { by_time: true, ..FoundProblem::written(Problem::new(spec, Vec::new())?) })
}
