//! The options of hipBLASLt's clients, from a script or a `HIPBLASLT_LOG_MASK=32` log.

use anyhow::{Context, Result, bail, ensure};

use super::Options;
use super::columns::{Columns, Source};
use super::command::Setting;
use super::found::Entry;
use super::left_out::NoGemm;
use crate::clients::Family;
use crate::problem::{Problem, Spec};

/// Options of the client that have no field, beside those of adaptive timing.
const PASSED_ON: &[&str] =
    &["uniform_summation_order", "streamk_tile_scheduling", "hybrid_assignment_policy", "ulp"];

/// The library logs options that nobody types.
pub fn is_logged(settings: &[Setting]) -> bool {
    let has = |option: &str| settings.iter().any(|(name, _)| *name == option);
    ["lda", "stride_a", "scale_type"].into_iter().all(has)
        || settings.contains(&("iters", Some("0")))
}

pub fn matmul(settings: &[Setting], is_in_script: bool, options: &Options) -> Result<Entry> {
    let mut columns = Columns::of_library(Family::HipBlasLt);
    let is_logged = is_logged(settings);
    let mut settings = settings.to_vec();
    if settings.contains(&("grouped_gemm", None)) {
        let mut pairs: Vec<_> =
            settings.iter().map(|(name, value)| (*name, value.unwrap_or(""))).collect();
        columns.take_group(&mut pairs)?;
        settings.retain(|(name, _)| pairs.iter().any(|(left, _)| left == name));
    }
    for (written, value) in settings {
        let name = match written {
            "sizem" | "sizen" | "sizek" => &written[4..],
            "i" => "iters",
            "j" => "cold_iters",
            "h" | "help" | "version" => {
                bail!(NoGemm(format!("with --{written} the client runs no GEMM")))
            }
            "f" | "function" => {
                let function = value.context("its function has no name")?;
                ensure!(function == "matmul", NoGemm::function(function));
                continue;
            }
            name if Columns::knows(name) => name,
            name if is_logged || name.starts_with("adaptive") || PASSED_ON.contains(&name) => {
                columns.args.push(format!("--{name}"));
                columns.args.extend(value.map(str::to_owned));
                continue;
            }
            name => bail!(Columns::unknown("option", name, &["precision"])),
        };
        ensure!(value.is_some() || Columns::is_switch(name), "the option {written} has no value");
        // Of a repeated size, the client takes the first.
        let is_size =
            ["m", "n", "k"].contains(&name) || name.starts_with("ld") || name.starts_with("stride");
        if !is_size || columns.get(name).is_none() {
            columns.set(name, value.unwrap_or("true"));
        }
    }
    let has_counts = columns.get("iters").is_some_and(|iters| iters != "0");
    let source = match (is_logged, is_in_script && has_counts) {
        (false, _) => Source::Written,
        (true, true) => Source::Listed,
        (true, false) => Source::Recorded,
    };
    columns.entry(source, options)
}

/// A command of the amax or the overhead client.
pub fn other(kind: &str, settings: &[Setting]) -> Result<Entry> {
    const LONG_NAMES: [(&str, &str); 5] = [
        ("t", "type"),
        ("d", "dtype"),
        ("i", "iters"),
        ("j", "cold_iters"),
        ("k", "get_all_iters"),
    ];
    let mut spec = Spec::of_kind(kind)?;
    let mut by_time = true;
    for &(name, value) in settings {
        let long = LONG_NAMES.iter().find(|(short, _)| *short == name);
        let name = long.map_or(name, |(_, long)| long);
        let value = value.with_context(|| format!("the option {name} has no value"))?;
        spec.set(name, &value.into()).with_context(|| format!("--{name}"))?;
        by_time &= !spec.is_count(name);
    }
    Ok(Entry { by_time, ..Entry::written(Problem::new(spec, Vec::new())?) })
}
