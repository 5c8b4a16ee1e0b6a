//! A GEMM from named values, which every workload format comes down to.

use anyhow::{Result, bail};

use super::Options;
use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::problem::{Kind, Problem};

/// A recorded GEMM is timed over about this much work: a fifth of a second at 100 TFLOP/s.
const TIMED_FLOPS: f64 = 2e13;

/// Names that say nothing about what is measured.
const IDLE: &[&str] = &[
    "name",
    "category",
    "device",
    "devices",
    "threads",
    "streams",
    "pad",
    "gpu_arch",
    "timing",
    "algo",
    "unit_check",
    "norm_check_assert",
    "known_bug_platforms",
    "workspace_size",
    "call_count",
    "print_kernel_info",
    "print_solution_found",
    "log_function_name",
    "function_filter",
    "solution_name",
    "kernel_name",
    "c_noalias_d",
];

/// Options that have no field, and the values at which they do nothing. At another value they are
/// passed on to the client.
const PASSED: &[(&str, &str)] = &[
    ("alphai", "0"),
    ("betai", "0"),
    ("batch_mode", "0"),
    ("bias_stride", "0"),
    ("sm_count_target", "0"),
    ("int4_encoding", "signed"),
    ("scaleABlockRowSize", "32"),
    ("scaleABlockColSize", "1"),
    ("scaleBBlockRowSize", "1"),
    ("scaleBBlockColSize", "32"),
];

/// Modes that no problem can express, unless they are off.
const UNSUPPORTED: &[&str] =
    &["grouped_gemm", "use_user_args", "use_ext", "use_ext_setproblem", "scaleE"];

/// Where a GEMM was found, which decides whether its iteration counts and solution are its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A person wrote it to be run as it stands.
    Written,
    /// A library recorded it.
    Recorded,
}

#[derive(Default)]
pub struct Columns {
    pairs: Vec<(String, String)>,
    /// Options that perfctl does not know, for the client.
    pub args: Vec<String>,
}

impl Columns {
    /// A later value replaces an earlier one.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.pairs.push((name.to_owned(), value.into()));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.pairs.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub fn knows(name: &str) -> bool {
        let others = IDLE.iter().chain(UNSUPPORTED).chain(PASSED.iter().map(|(name, _)| name));
        others.into_iter().any(|other| *other == name) || Matmul::default().get(name).is_some()
    }

    pub fn problem(&self, source: Source, options: &Options) -> Result<Problem> {
        let (mut matmul, mut args) = (Matmul::default(), self.args.clone());
        // `precision` only fills the types that are not given, wherever it stands.
        let (precision, rest): (Vec<_>, Vec<_>) =
            self.pairs.iter().partition(|(name, _)| name == "precision");
        for (name, value) in precision.into_iter().chain(rest) {
            let is = |word: &str| {
                value == word || value.parse::<f64>().is_ok_and(|number| word.parse() == Ok(number))
            };
            if let Some((_, neutral)) = PASSED.iter().find(|(passed, _)| passed == name) {
                args.extend(
                    (!is(neutral))
                        .then(|| [format!("--{name}"), value.clone()])
                        .into_iter()
                        .flatten(),
                );
            } else if UNSUPPORTED.contains(&name.as_str()) {
                if !is("0") && !is("false") {
                    bail!("{name} is not supported");
                }
            } else if !IDLE.contains(&name.as_str()) && !is_unset(name, value) {
                matmul.set(name, &value.as_str().into())?;
            }
        }
        let counted = self.get("iters").is_some() || source == Source::Written;
        if matmul.iters == 0 || !counted {
            let flops = matmul.work().map_or(0.0, |work| work.flops);
            matmul.iters = (TIMED_FLOPS / flops).clamp(10.0, 1000.0) as u32;
            matmul.cold_iters = matmul.iters / 2;
        }
        if source == Source::Recorded && !options.keep_solution_index {
            matmul.solution_index = None;
            if matmul.algo_method == AlgoMethod::Index {
                matmul.algo_method = AlgoMethod::Heuristic;
            }
        }
        Problem::new(matmul, args)
    }
}

fn is_unset(name: &str, value: &str) -> bool {
    ["", "*", "hipblaslt_datatype_invalid", "non-supported type"].contains(&value)
        || name == "activation_arg2" && value == "inf"
}
