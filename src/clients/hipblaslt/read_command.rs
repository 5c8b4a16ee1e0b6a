//! The options of hipBLASLt's clients, from a script or a `HIPBLASLT_LOG_MASK=32` log.

use anyhow::{Context, Result, bail, ensure};

use super::names::{self, PASSED_ON};
use crate::clients::Family;
use crate::clients::reading::{
    Columns, FoundProblem, NoGemm, OptionValue, Rules, Source, Wholeness,
};
use crate::problem::{Problem, Spec};

/// The library logs options that nobody types.
fn is_logged(settings: &[OptionValue]) -> bool {
    let has = |option: &str| settings.iter().any(|(name, _)| *name == option);
    ["lda", "stride_a", "scale_type"].into_iter().all(has)
        || settings.contains(&("iters", Some("0")))
}

pub fn matmul(settings: &[OptionValue], is_in_script: bool, rules: &Rules) -> Result<FoundProblem> {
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
        let name = match names::field_of_option(written) {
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
            name => {
                columns.note_unknown("option", name, &["precision"]);
                continue;
            }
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
    columns.into_problem(source, rules)
}

/// A command of the amax or the overhead client.
pub fn other(kind: &str, settings: &[OptionValue]) -> Result<FoundProblem> {
    let mut spec = Spec::of_kind(kind)?;
    let mut by_time = true;
    for &(name, value) in settings {
        let name = names::field_of_small_clients_option(name);
        let value = value.with_context(|| format!("the option {name} has no value"))?;
        spec.set(name, &value.into()).with_context(|| format!("--{name}"))?;
        by_time &= !spec.is_count(name);
    }
    Ok(FoundProblem { by_time, ..FoundProblem::written(Problem::new(spec, Vec::new())?) })
}

pub fn wholeness(args: &[String], options: &str) -> Wholeness {
    /// How every version starts a logged line, after the interface.
    const LOGGED_START: &str = "-m -n -k --lda --ldb --ldc --ldd";
    let has = |option: &str| args.iter().any(|arg| arg == option);
    // People leave types out too, but do not write out a stride of 0 or 1.000000.
    let is_logged_value =
        |pair: &[String]| pair == ["--stride_a", "0"] || pair == ["--alpha", "1.000000"];
    let is_logged = options.contains(LOGGED_START) && args.windows(2).any(is_logged_value);
    if is_logged && !["--compute_type", "--scale_type", "-r", "--precision"].into_iter().any(has) {
        Wholeness::Cut
    } else if ["--lda", "--stride_a", "--compute_type"].into_iter().all(has) {
        Wholeness::Whole
    } else {
        Wholeness::Doubtful
    }
}
