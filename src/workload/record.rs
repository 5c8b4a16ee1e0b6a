//! Finds the clients' YAML records, and hands each to its library.

use anyhow::{Context, Result};

use crate::clients::Family;
use crate::clients::reading::record::value;
use crate::clients::reading::{FoundProblem, Pair, RecordFormat, Rules};

fn formats() -> impl DoubleEndedIterator<Item = &'static RecordFormat> {
    Family::formats().filter_map(|formats| formats.records.as_ref())
}

/// Where a record with a `function` key starts in a line.
pub fn find(line: &str) -> Option<usize> {
    let start = memchr::memchr(b'{', line.as_bytes())?;
    let (before, after) = line[start..].split_once("function")?;
    let is_key = after.trim_start_matches(['"', '\'']).starts_with(':');
    // JSON logs have such a key too.
    let is_of = |format: &RecordFormat| {
        after.contains(format.gemm_word)
            || format.key_prefix.is_some_and(|prefix| before.ends_with(prefix))
    };
    if !is_key || !formats().any(is_of) {
        return None;
    }
    Some(start + before.rfind('{')?)
}

pub fn starts_with_function_key(text: &str) -> bool {
    let mut prefixes = formats().filter_map(|format| format.key_prefix);
    prefixes.find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text).starts_with("function:")
}

/// The first library takes what no later one claims.
pub fn format_of(pairs: &[Pair]) -> Result<&'static RecordFormat> {
    formats().rfind(|format| (format.is_own)(pairs)).context("no library writes such a record")
}

/// A record with a `call_count` is a log's, and any other a test that a person wrote.
pub fn problem(pairs: &[Pair], rules: &Rules) -> Result<FoundProblem> {
    let calls = value(pairs, "call_count").map(str::parse).transpose().context("call_count")?;
    let pairs: Vec<_> = pairs.iter().copied().filter(|(key, _)| !rules.ignores(key)).collect();
    let found = (format_of(&pairs)?.read)(&pairs, calls.is_some(), rules)?;
    Ok(FoundProblem { calls, ..found })
}
