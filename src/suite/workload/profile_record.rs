//! hipblaslt-bench's YAML records: the lines of a `HIPBLASLT_LOG_MASK=64` log, and expanded tests.

use anyhow::{Context, Result, ensure};

use super::columns::{Columns, Source};
use super::{Options, rocblas};
use crate::problem::Problem;

/// The pairs of a `{ name: value, ... }` on one line. Some builds log empty pairs, which no YAML
/// reader takes.
pub fn pairs(record: &str) -> Result<Vec<(&str, &str)>> {
    let (inside, _) =
        record.trim_start_matches('{').split_once('}').context("the record is cut short")?;
    let pair = |item| {
        let (name, value) =
            str::split_once(item, ':').with_context(|| format!("`{item}` is not name: value"))?;
        Ok((name.trim(), value.trim().trim_matches(['"', '\''])))
    };
    let mut pairs = inside
        .split(',')
        .filter(|item| !item.trim().is_empty())
        .map(pair)
        .collect::<Result<Vec<_>>>()?;
    pairs.retain(|(name, _)| !name.is_empty());
    Ok(pairs)
}

fn field_of(key: &str) -> &str {
    match key {
        "requested_solution_num" => "requested_solution",
        "user_allocated_workspace" => "workspace",
        "norm_check" | "allclose_check" => "verify",
        "gsu_vector" => "splitk",
        "wgm_vector" => "wgm",
        other => other,
    }
}

/// The client ignores any other key, and so does perfctl, but with a warning.
pub fn knows(key: &str) -> bool {
    key == "function" || Columns::knows(field_of(key))
}

/// The problem, and its calls if it comes from a log.
pub fn problem(pairs: &[(&str, &str)], options: &Options) -> Result<(Problem, Option<u64>)> {
    let value = |key: &str| pairs.iter().rfind(|(name, _)| *name == key).map(|(_, value)| *value);
    let calls = value("call_count").map(str::parse).transpose().context("call_count")?;
    if value("rocblas_function").is_some() {
        return Ok((rocblas::problem(pairs, options)?, calls));
    }
    let function = value("function").unwrap_or("matmul");
    ensure!(function == "matmul", "{function} is not a GEMM");
    ensure!(value("a_type").or(value("precision")).is_some(), "it names no data types");
    let mut columns = Columns::default();
    // A log's GEMM is the same problem whichever mask logged it, so only a test gets YAML's default.
    if calls.is_none() {
        columns.set("initialization", "rand_int");
    }
    for (key, value) in pairs.iter().filter(|(key, _)| knows(key) && *key != "function") {
        if ["api_method", "use_ext", "use_ext_setproblem"].contains(key) {
            continue;
        }
        if field_of(key) != "verify" || !["0", "false"].contains(value) {
            columns.set(field_of(key), *value);
        }
    }
    // In YAML the client ignores `api_method`, and these two keys choose the interface.
    let is_on = |key| value(key).is_some_and(|value| !["0", "false"].contains(&value));
    if is_on("use_ext") {
        columns.set("api_method", if is_on("use_ext_setproblem") { "cpp" } else { "mix" });
    }
    let source = if calls.is_some() { Source::Recorded } else { Source::Written };
    Ok((columns.problem(source, options)?, calls))
}
