//! A record of a `HIPBLASLT_LOG_MASK=64` log, or a test of the client's YAML.

use anyhow::{Result, ensure};

use super::names::{INTERFACE_KEYS, field_of_key};
use crate::clients::Family;
use crate::clients::reading::record::value;
use crate::clients::reading::{Columns, FoundProblem, NoGemm, Pair, Rules, Source, is_off};

pub fn knows(key: &str) -> bool {
    key == "function" || Columns::knows(field_of_key(key))
}

pub fn read(pairs: &[Pair], is_logged: bool, rules: &Rules) -> Result<FoundProblem> {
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
        let field = field_of_key(key);
        if !knows(key) {
            if Columns::meant_by(key, &[]).is_some() || is_logged && !is_off(value) {
                columns.note_unknown("key", key, &[]);
            }
            let why = if is_logged { "which is off" } else { "as the client does" };
            columns.assume(format!("ignoring the unknown key `{key}`, {why}"));
        } else if !["function", "api_method"].contains(&key)
            && !INTERFACE_KEYS.contains(&key)
            && (field != "verify" || !is_off(value))
        {
            columns.set(field, value);
        }
    }
    columns.refuse_unknown()?;
    ensure!(columns.type_of("a_type").is_some(), "it names no data types");
    if ["b_type", "c_type", "d_type"].iter().any(|field| columns.type_of(field).is_none()) {
        columns.assume("a type that is not given is taken to be f16_r");
    }
    match INTERFACE_KEYS.map(|key| value(pairs, key).is_some_and(|value| !is_off(value))) {
        [true, true] => columns.set("api_method", "cpp"),
        [true, false] => columns.set("api_method", "mix"),
        [false, _] => {}
    }
    columns.into_problem(if is_logged { Source::Recorded } else { Source::Written }, rules)
}
