//! A GEMM from named values, which every workload format comes down to.

use anyhow::{Result, bail, ensure};

use super::{FoundProblem, NoGemm, Rules};
use crate::clients::Family;
use crate::problem::field::Record;
use crate::problem::group::Group;
use crate::problem::matmul::{AlgoMethod, Matmul};
use crate::problem::{Kind, Problem, cache, type_name};
use crate::spelling;

/// Names that say nothing about what is measured.
#[rustfmt::skip]
const IDLE: &[&str] = &[
    "name", "category", "device", "devices", "threads", "streams", "pad", "gpu_arch",
    "gpu_arch_exclude", "timing", "algo", "unit_check", "norm_check_assert", "known_bug_platforms",
    "workspace_size", "call_count", "print_kernel_info", "print_solution_found",
    "log_function_name", "function_filter", "solution_name", "kernel_name", "c_noalias_d",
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
const UNSUPPORTED: &[&str] = &["grouped_gemm", "use_ext", "use_ext_setproblem", "scaleE"];

pub const TYPE_COLUMN: &str = "the type (add a `dtype` column, such as bf16)";

/// Where a GEMM was found, which decides whether its iteration counts, cache and solution are its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A person wrote it for hipBLASLt's client, to be run as it stands.
    Written,
    /// A person wrote it for another use: a table, another library's client, or a logged line with counts in a script.
    Listed,
    /// A program recorded it.
    Recorded,
}

#[derive(Default)]
pub struct Columns {
    pairs: Vec<(String, String)>,
    /// Options that perfctl does not know, for the client.
    pub args: Vec<String>,
    pub assumed: Vec<String>,
    /// The types and the layout that are assumed, each with what the user should give instead.
    guessed: Vec<(&'static str, &'static str)>,
    unknown: Vec<UnknownName>,
}

struct UnknownName {
    /// `option`, `key` or `column`.
    what: String,
    name: String,
    meant: Option<String>,
}

impl Columns {
    pub fn of_library(library: Family) -> Self {
        let mut columns = Self::default();
        columns.set("logged_by", library.about().name);
        columns
    }

    /// Takes a grouped GEMM's members out of the values in which their fields repeat.
    pub fn take_group(&mut self, pairs: &mut Vec<(&str, &str)>) -> Result<()> {
        self.set("group", Group::take_from(pairs)?.to_string());
        Ok(())
    }

    /// A later value replaces an earlier one.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.pairs.retain(|(own, _)| own != name);
        self.pairs.push((name.to_owned(), value.into()));
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let mut pairs = self.pairs.iter().filter(|(own, value)| !is_unset(own, value));
        pairs.rfind(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The type given for one matrix, such as `a_type`, under whichever name.
    pub fn type_of(&self, field: &str) -> Option<&str> {
        let given = self.pairs.iter().rev().filter(|(name, value)| {
            type_name::fields_of(name).contains(&field) && !is_unset(name, value)
        });
        let narrowest = given.min_by_key(|(name, _)| type_name::fields_of(name).len());
        self.get(field).or(narrowest.map(|(_, value)| value.as_str()))
    }

    pub fn assume(&mut self, note: impl Into<String>) {
        self.assumed.push(note.into());
    }

    /// Notes that a type or a layout is assumed, which a tuner refuses.
    pub fn guess(&mut self, assumption: &'static str, missing: &'static str) {
        self.guessed.push((assumption, missing));
    }

    /// Sets the transposes that are not given. A leading dimension often shows one, and N is the guess.
    pub fn settle_transposes(&mut self) {
        let mut is_guessed = false;
        for (transpose, leading, rows, columns) in
            [("transA", "lda", "m", "k"), ("transB", "ldb", "k", "n")]
        {
            if self.get(transpose).is_some() {
                continue;
            }
            let number = |name| self.get(name)?.parse::<u64>().ok().filter(|number| *number > 0);
            match (number(leading), number(rows), number(columns)) {
                (Some(leading), Some(rows), Some(columns)) if rows != columns => {
                    let only_fits_transposed = (columns..rows).contains(&leading);
                    if only_fits_transposed || leading == columns {
                        self.set(transpose, "T");
                    }
                    is_guessed |= !only_fits_transposed
                        && leading != columns
                        && leading != rows
                        && leading > columns;
                    self.assume(
                        "transposes that are not given are taken from the leading dimensions",
                    );
                }
                _ => is_guessed = true,
            }
        }
        if is_guessed {
            self.guess("no transposes", "the transposes (add a `layout` column, such as TN)");
            self.assume("transposes that are not given are N, with BLAS's column-major sizes; for the row-major shapes of a linear layer, add --input-format aiter");
        }
    }

    pub fn knows(name: &str) -> bool {
        let others = IDLE.iter().chain(UNSUPPORTED).chain(PASSED.iter().map(|(name, _)| name));
        others.into_iter().any(|other| *other == name) || Matmul::default().get(name).is_some()
    }

    /// Whether the option may stand without a value. Older versions log the scales so.
    pub fn is_switch(name: &str) -> bool {
        let is_flag = Matmul::default().get(name).is_some_and(|value| value.is_boolean());
        is_flag || ["scaleA", "scaleB"].iter().chain(IDLE).chain(UNSUPPORTED).any(|s| *s == name)
    }

    /// The field, or the one of `others`, that a name is a slip for.
    pub fn meant_by<'a>(name: &str, others: &[&'a str]) -> Option<&'a str> {
        let field = || spelling::nearest(name, Matmul::default().names());
        spelling::nearest(name, others.iter().copied()).or_else(field)
    }

    /// Notes a name that is not known. `what` is `option`, `key` or `column`.
    pub fn note_unknown(&mut self, what: &str, name: &str, others: &[&str]) {
        const MOST_NAMES: usize = 40;
        if self.unknown.len() < MOST_NAMES {
            let name = crate::text::excerpt(name, 60);
            let meant = Self::meant_by(&name, others).map(str::to_owned);
            self.unknown.push(UnknownName { what: what.to_owned(), name, meant });
        }
    }

    /// The error names them all, so that one more attempt is enough.
    pub fn refuse_unknown(&self) -> Result<()> {
        let mut faults = Vec::new();
        let mut names = Vec::new();
        let mut flags = Vec::new();
        for UnknownName { what, name, meant } in &self.unknown {
            if let Some(meant) = meant {
                faults.push(format!("unknown {what} `{name}`; did you mean `{meant}`?"));
            } else {
                names.push(format!("`{name}`"));
                flags.push(format!("--ignore {}", shell_words::quote(name)));
            }
        }
        if !names.is_empty() {
            let (ending, they) = if names.len() == 1 { ("", "it does") } else { ("s", "they do") };
            faults.push(format!(
                "unknown {}{ending} {}; if {they} not change the GEMM, add {}",
                self.unknown[0].what,
                names.join(", "),
                flags.join(" ")
            ));
        }
        ensure!(faults.is_empty(), "{}", faults.join(" Also, "));
        Ok(())
    }

    pub fn into_problem(mut self, source: Source, rules: &Rules) -> Result<FoundProblem> {
        self.refuse_unknown()?;
        let (guesses, missing): (Vec<_>, Vec<_>) = self.guessed.iter().copied().unzip();
        let mut matmul = self.matmul()?;
        self.check_sizes()?;
        if rules.is_for_results {
            let found = FoundProblem::written(Problem::new(matmul, self.args)?);
            return Ok(FoundProblem { assumed: self.assumed, guesses, ..found });
        }
        if rules.is_for_tuner && !self.guessed.is_empty() {
            bail!("a tuner does not guess {}", missing.join(", or "));
        }
        let has_counts = self.get("iters").is_some() && matmul.iters > 0;
        if matmul.iters == 0 || !has_counts && source != Source::Written {
            matmul.choose_counts();
        }
        if source == Source::Recorded {
            if rules.warm {
                cache::make_warm(&mut matmul);
            } else if matmul.rotating == 0 {
                matmul.rotating = cache::COLD_ROTATING_MIB;
            }
        }
        if source != Source::Written && !rules.keep_solution_index {
            matmul.solution_index = None;
            if matmul.algo_method == AlgoMethod::Index {
                matmul.algo_method = AlgoMethod::Heuristic;
            }
        }
        let has_warm_up =
            source == Source::Written && self.get("cold_iters").is_some_and(|n| n != "0");
        Ok(FoundProblem {
            by_time: source == Source::Recorded || !has_counts && !has_warm_up,
            assumed: self.assumed,
            guesses,
            ..FoundProblem::written(Problem::new(matmul, self.args)?)
        })
    }

    fn matmul(&mut self) -> Result<Matmul> {
        let mut matmul = Matmul::default();
        // A name for several types only fills those that are not given, wherever it stands.
        self.pairs.sort_by_cached_key(|(name, _)| type_name::precedence(name));
        for (name, value) in &self.pairs {
            if let Some((_, neutral)) = PASSED.iter().find(|(passed, _)| passed == name) {
                if !is_same(value, neutral) {
                    self.args.extend([format!("--{name}"), value.clone()]);
                }
            } else if UNSUPPORTED.contains(&name.as_str()) {
                if !is_off(value) {
                    bail!("{name} is not supported");
                }
            } else if !IDLE.contains(&name.as_str()) && !is_unset(name, value) {
                matmul.set(name, &value.as_str().into())?;
            }
        }
        Ok(matmul)
    }

    fn check_sizes(&mut self) -> Result<()> {
        let is_missing =
            |size: &&str| self.get(size).or(self.get(&format!("size{size}"))).is_none();
        let missing: Vec<_> = ["m", "n", "k"].into_iter().filter(is_missing).collect();
        if self.get("group").is_some() {
            return Ok(());
        }
        if missing.len() == 3 {
            bail!(NoGemm("it gives no size".to_owned()));
        }
        if !missing.is_empty() {
            self.assume("a size that is not given is 128, as it is for the client");
        }
        Ok(())
    }
}

fn is_same(value: &str, word: &str) -> bool {
    value == word || value.parse::<f64>().is_ok_and(|number| word.parse() == Ok(number))
}

pub fn is_off(value: &str) -> bool {
    is_same(value, "0")
        || ["", "false", "none", "no"].iter().any(|off| off.eq_ignore_ascii_case(value))
}

fn is_unset(name: &str, value: &str) -> bool {
    ["", "*", "hipblaslt_datatype_invalid", "non-supported type"].contains(&value)
        || name == "activation_arg2" && value == "inf"
}
