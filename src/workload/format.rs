//! Which reader a file is for, from its start.

use std::path::Path;

use super::command::BenchClient;
use super::options::Format;
use super::{bench_yaml, log, model, record, table, trace};
use crate::clients::tensile::read_gemms;
use crate::clients::{Family, tunable_op};
use crate::yaml;

/// Text that only a log has, beside each library's own marks.
const LOGGED: [&str; 3] = ["call_count:", tunable_op::MARK, table::printed::AITER_MARK];

/// How to get a usable log, for each mark of another kind.
const OTHER_LOGS: &[(&[&str], &str)] = &[
    (
        &["Cijk_", "ShaderName", "MIOpenDriver ", ":hip_"],
        "it names kernels or other libraries' calls, but no GEMM's sizes; log with HIPBLASLT_LOG_MASK=32 and ROCBLAS_LAYER=2",
    ),
    (
        &["Validator,PT_VERSION"],
        "TunableOp wrote no GEMM to it; record with PYTORCH_TUNABLEOP_ENABLED=1 PYTORCH_TUNABLEOP_TUNING=0 PYTORCH_TUNABLEOP_RECORD_UNTUNED=1",
    ),
];

pub fn guess_format(path: &Path, head: &str) -> Format {
    let marks = Family::formats().flat_map(|formats| formats.marks);
    let has_lines = marks.chain(&LOGGED).any(|mark| head.contains(mark))
        || head
            .lines()
            .any(|line| BenchClient::find(line).is_some() || record::find(line).is_some());
    let as_yaml = &*yaml::cleaned(head);
    if trace::recognises(head) || trace::sheet::recognises(head) {
        Format::Trace
    } else if model::recognises(head) {
        Format::Model
    } else if read_gemms::is_config(as_yaml) || read_gemms::is_results(head) {
        Format::Tensile
    } else if bench_yaml::recognises(as_yaml) {
        Format::BenchYaml
    } else if is_suite(as_yaml) {
        Format::Suite
    } else if is_script(path, head) {
        Format::Script
    } else if !has_lines && (table::list::recognises(head) || table::recognises(head)) {
        Format::Table
    } else {
        Format::Log
    }
}

/// Why a log holds no problems, if it is of a kind that has none.
pub fn other_log(head: &str) -> Option<&'static str> {
    let mut logs = Family::formats().flat_map(|formats| formats.useless_logs).chain(OTHER_LOGS);
    let found = logs.find(|(marks, _)| marks.iter().any(|mark| head.contains(mark)));
    found.map(|(_, advice)| *advice)
}

fn is_suite(head: &str) -> bool {
    let is_key = |line: &str| {
        let key =
            line.split_once(':').map_or("", |(key, _)| key.trim_matches([' ', '{', '"', '\'']));
        ["problems", "presets", "include"].iter().any(|known| known.eq_ignore_ascii_case(key))
    };
    // A log may have such a line too, but does not start as a mapping.
    let mut lines = head.lines().filter(|line| {
        !matches!(line.trim().chars().next(), None | Some('#')) && !line.starts_with("---")
    });
    let starts_mapping = |line: &str| {
        line.trim_start().starts_with('{')
            || line
                .split_once(':')
                .is_some_and(|(key, _)| key.trim().chars().all(char::is_alphabetic))
    };
    lines.clone().next().is_some_and(starts_mapping) && lines.any(is_key)
}

fn is_script(path: &Path, head: &str) -> bool {
    let ending = path.extension().unwrap_or_default();
    let first_line = head.lines().next().unwrap_or_default();
    let is_declared = ["sh", "bash", "sbatch", "slurm"].iter().any(|known| ending == *known)
        || first_line.starts_with("#!") && first_line.contains("sh");
    if is_declared {
        return !head.lines().any(is_not_shell);
    }
    ending != "md" && needs_shell(head)
}

/// Whether a text has blocks or variables, and nothing that only a log or a pasted text has.
pub fn needs_shell(text: &str) -> bool {
    let ends_block = |line: &str| {
        let first = line.split([' ', '\t', ';']).find(|word| !word.is_empty());
        first.is_some_and(|word| ["fi", "esac"].contains(&word))
            || first == Some("done") && text.contains("do")
            || line == "}" && text.contains("()")
    };
    let assigns = |line: &str| {
        let line = line.trim_start().trim_start_matches("export ");
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        line.split_once('=').is_some_and(|(name, _)| is_name(name))
    };
    let uses_variables = text.contains('$') && text.lines().any(assigns);
    // A log that prints its environment has assignments too.
    let is_logged = |line: &str| {
        line.contains("--iters 0") && !line.contains('$')
            || line.starts_with('[')
                && BenchClient::find(line).is_some()
                && !line.starts_with("[ ")
                && !line.starts_with("[[")
    };
    (uses_variables || text.lines().any(ends_block))
        && !text.lines().any(|line| is_not_shell(line) || is_logged(line))
}

fn is_not_shell(line: &str) -> bool {
    let start = line.trim_start();
    let is_pasted = || log::after_prompt(line).is_some() || log::Number::before(line).is_some();
    start.starts_with("```")
        || start.starts_with("- {") && record::find(line).is_some()
        || BenchClient::find(line).is_some() && is_pasted()
}
