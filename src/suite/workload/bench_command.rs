//! The command lines of hipBLASLt's clients, from a script or a `HIPBLASLT_LOG_MASK=32` log.

use anyhow::{Context, Result, bail, ensure};

use super::Options;
use super::columns::{Columns, Source};
use crate::problem::matmul::Matmul;
use crate::problem::{Kind, Problem, Spec};
use crate::spelling;

/// Each option with its value. A switch gets `true`, and so do the scale options that older
/// versions log without one.
pub fn pairs(args: &[String]) -> Result<Vec<(&str, &str)>> {
    let is_option = |arg: &str| {
        arg.starts_with('-')
            && arg.trim_start_matches('-').starts_with(char::is_alphabetic)
            && arg != "-inf"
    };
    let mut args = args.iter().map(String::as_str).peekable();
    let mut pairs = Vec::new();
    while let Some(arg) = args.next() {
        ensure!(is_option(arg), "`{arg}` is not an option");
        let name = arg.trim_start_matches('-');
        let attached = name.split_once('=');
        pairs
            .push(attached.unwrap_or_else(|| {
                (name, args.next_if(|next| !is_option(next)).unwrap_or("true"))
            }));
    }
    ensure!(!pairs.is_empty(), "it has no options");
    Ok(pairs)
}

pub fn matmul(args: &[String], options: &Options) -> Result<Problem> {
    let mut columns = Columns::default();
    let pairs = pairs(args)?;
    // The library logs options that nobody types.
    let has = |option: &str| pairs.iter().any(|(name, _)| *name == option);
    let logged =
        ["lda", "stride_a", "scale_type"].into_iter().all(has) || pairs.contains(&("iters", "0"));
    for (name, value) in pairs {
        let name = match name {
            "sizem" | "sizen" | "sizek" => &name[4..],
            "r" => "precision",
            "i" => "iters",
            "f" | "function" if value == "matmul" => continue,
            _ if Columns::knows(name) => name,
            _ if logged || name.starts_with("adaptive") || name == "uniform_summation_order" => {
                columns.args.push(format!("--{name}"));
                columns.args.extend((value != "true").then(|| value.to_owned()));
                continue;
            }
            _ => bail!(spelling::unknown(
                "option",
                name,
                Matmul::default().fields().keys().map(String::as_str)
            )),
        };
        // Of a repeated size, the client takes the first.
        let is_size =
            ["m", "n", "k"].contains(&name) || name.starts_with("ld") || name.starts_with("stride");
        if !is_size || columns.get(name).is_none() {
            columns.set(name, value);
        }
    }
    columns.problem(if logged { Source::Recorded } else { Source::Written }, options)
}

/// A command of the amax or the overhead client.
pub fn other(kind: &str, args: &[String]) -> Result<Problem> {
    let mut spec = Spec::of_kind(kind)?;
    for (name, value) in if args.is_empty() { Vec::new() } else { pairs(args)? } {
        let long = [
            ("t", "type"),
            ("d", "dtype"),
            ("i", "iters"),
            ("j", "cold_iters"),
            ("k", "get_all_iters"),
        ];
        let name = long.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long);
        spec.set(name, &value.into()).with_context(|| format!("--{name}"))?;
    }
    Problem::new(spec, Vec::new())
}
