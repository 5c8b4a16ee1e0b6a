//! The clients' YAML records: the lines of a profile log, and expanded tests.

use anyhow::{Context, Result, bail, ensure};

use super::columns::{Columns, Source, is_off};
use super::found::Entry;
use super::left_out::NoGemm;
use super::{Options, rocblas};
use crate::clients::Family;

pub type Pair<'a> = (&'a str, &'a str);

/// Where a record with a `function` key starts in a line.
pub fn find(line: &str) -> Option<usize> {
    let start = memchr::memchr(b'{', line.as_bytes())?;
    let (before, after) = line[start..].split_once("function")?;
    let is_key = after.trim_start_matches(['"', '\'']).starts_with(':');
    // JSON logs have such a key too.
    let is_blas =
        after.contains("matmul") || after.contains("gemm") || before.ends_with("rocblas_");
    Some(start + before.rfind('{')?).filter(|_| is_key && is_blas)
}

/// The pairs of a `{ name: value, ... }` on one line. Some builds log empty pairs, which no YAML
/// reader takes.
pub fn pairs(record: &str) -> Result<Vec<Pair<'_>>> {
    let (inside, _) =
        record.trim_start_matches('{').split_once('}').context("the record is cut short")?;
    let mut pairs = Vec::new();
    for item in inside.split(',').filter(|item| !item.trim().is_empty()) {
        let (name, value) =
            item.split_once(':').with_context(|| format!("`{item}` is not name: value"))?;
        let [name, value] = [name, value].map(|text| text.trim().trim_matches(['"', '\'']));
        if !name.is_empty() {
            pairs.push((name, value));
        }
    }
    Ok(pairs)
}

fn value<'a>(pairs: &[Pair<'a>], key: &str) -> Option<&'a str> {
    pairs.iter().rfind(|(name, _)| *name == key).map(|(_, value)| *value)
}

pub fn is_rocblas(pairs: &[Pair]) -> bool {
    value(pairs, "rocblas_function").is_some()
        || value(pairs, "function").is_some_and(|name| !name.starts_with("matmul"))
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

pub fn knows(key: &str) -> bool {
    key == "function" || Columns::knows(field_of(key))
}

/// A record with a `call_count` is a log's, and any other a test that a person wrote.
pub fn entry(pairs: &[Pair], options: &Options) -> Result<Entry> {
    let calls = value(pairs, "call_count").map(str::parse).transpose().context("call_count")?;
    let pairs: Vec<_> = pairs.iter().copied().filter(|(key, _)| !options.ignores(key)).collect();
    let (columns, source) = if is_rocblas(&pairs) {
        let settings: Vec<_> = pairs.iter().map(|(key, value)| (*key, Some(*value))).collect();
        (rocblas::columns("key", &settings, options)?, Source::Listed)
    } else {
        (hipblaslt_columns(&pairs, calls.is_some())?, Source::Written)
    };
    let source = if calls.is_some() { Source::Recorded } else { source };
    Ok(Entry { calls, ..columns.entry(source, options)? })
}

fn hipblaslt_columns(pairs: &[Pair], is_logged: bool) -> Result<Columns> {
    let function = value(pairs, "function").unwrap_or("matmul");
    ensure!(function == "matmul", NoGemm::function(function));
    let mut columns = Columns::of_library(Family::HipBlasLt);
    // A log's GEMM is the same problem whichever mask logged it, so only a test gets YAML's default.
    if !is_logged {
        columns.set("initialization", "rand_int");
    }
    let mut own = pairs.to_vec();
    // The library logs `grouped_gemm:  m: 256`. A test's lists are not a log's, and stay refused.
    if let Some(start) = own.iter_mut().find(|(key, _)| *key == "grouped_gemm")
        && let Some(m) = start.1.strip_prefix("m:")
    {
        *start = ("m", m);
        columns.take_group(&mut own)?;
    }
    for (key, value) in own {
        let field = field_of(key);
        if !knows(key) {
            if Columns::meant_by(key, &[]).is_some() || is_logged && !is_off(value) {
                bail!(Columns::unknown("key", key, &[]));
            }
            let why = if is_logged { "which is off" } else { "as the client does" };
            columns.assume(format!("ignoring the unknown key `{key}`, {why}"));
        } else if !["function", "api_method", "use_ext", "use_ext_setproblem"].contains(&key)
            && (field != "verify" || !is_off(value))
        {
            columns.set(field, value);
        }
    }
    ensure!(columns.type_of("a_type").is_some(), "it names no data types");
    if ["b_type", "c_type", "d_type"].iter().any(|field| columns.type_of(field).is_none()) {
        columns.assume("a type that is not given is taken to be f16_r");
    }
    // In YAML the client ignores `api_method`, and these two keys choose the interface.
    let is_on = |key| value(pairs, key).is_some_and(|value| !is_off(value));
    if is_on("use_ext") {
        columns.set("api_method", if is_on("use_ext_setproblem") { "cpp" } else { "mix" });
    }
    Ok(columns)
}
