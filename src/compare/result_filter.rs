//! `--filter` on results, such as `verdict=slower`, beside the conditions on problems.

use anyhow::{Context, Result, bail, ensure};

use super::Comparison;
use super::kernel_filter::{KernelTest, has_own_kernel_field};
use crate::clients::Status;
use crate::problem::{Sweep, label};
use crate::spelling;
use crate::stats::Verdict;
use crate::store::Measured;
use crate::suite::Filter;

#[derive(Default)]
pub struct ResultFilter {
    tests: Vec<Test>,
    kernels: Vec<KernelTest>,
    /// The texts that are about problems, and their filter.
    pub problem_texts: Vec<String>,
    problems: Filter,
}

enum Test {
    Verdict(Vec<Verdict>),
    Status(Vec<Status>),
    ChangeAbove(f64),
    ChangeBelow(f64),
}

impl ResultFilter {
    pub fn parse(texts: &[String]) -> Result<Self> {
        let mut filter = Self::default();
        for text in texts {
            let mut others = Vec::new();
            let mut has_test = false;
            for part in text.split(" and ") {
                let is_test =
                    filter.add_test(part).with_context(|| format!("in the filter `{text}`"))?;
                has_test |= is_test;
                others.extend((!is_test).then_some(part));
            }
            ensure!(
                !has_test || !text.contains(" or "),
                "in `{text}`, give the test of results as a --filter of its own"
            );
            if !others.is_empty() {
                filter.problem_texts.push(others.join(" and "));
            }
        }
        filter.problems = Filter::parse(&filter.problem_texts)?;
        Ok(filter)
    }

    /// For what is applied before there is a verdict.
    pub fn without_outcomes(texts: &[String]) -> Result<Self> {
        let filter = Self::parse(texts)?;
        ensure!(!filter.tests_results(), "`verdict`, `status` and `change` cannot be tested here");
        Ok(filter)
    }

    /// Returns false for text that is about problems.
    fn add_test(&mut self, text: &str) -> Result<bool> {
        let is_operator = |c: char| "=!<>".contains(c);
        let Some(at) = text.find(is_operator) else { return Ok(false) };
        let value = text[at..].trim_start_matches(is_operator);
        let operator = &text[at..text.len() - value.len()];
        let name = text[..at].trim().to_lowercase();
        let value = value.trim().to_lowercase();
        if let Some(test) = KernelTest::parse(&name, operator, &value, text)? {
            self.kernels.push(test);
        } else if let Some(test) = Test::parse(&name, operator, &value)? {
            self.tests.push(test);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Whether it takes an earlier run to tell which of these problems pass.
    pub fn needs_run_for(&self, sweeps: &[Sweep]) -> bool {
        let has_own_field = |sweep: &Sweep| {
            sweep.problems().flatten().next().is_some_and(|first| has_own_kernel_field(&first.spec))
        };
        self.tests_results() || !self.kernels.is_empty() && !sweeps.iter().any(has_own_field)
    }

    /// By its problem and its kernel alone.
    pub fn keeps(&self, row: &Measured) -> bool {
        self.problems.keeps(&row.problem) && self.kernels.iter().all(|test| test.holds(row))
    }

    /// Keeping nothing is an error.
    pub fn apply_to_subjects<T>(
        &self,
        rows: Vec<T>,
        subject_of: impl Fn(&T) -> &Measured,
    ) -> Result<Vec<T>> {
        let mut rows = self.problems.apply(rows, |row| &subject_of(row).problem)?;
        if !self.kernels.is_empty() {
            label::remember(rows.iter().map(|row| &subject_of(row).problem));
            rows.retain(|row| self.keeps(subject_of(row)));
            ensure!(!rows.is_empty(), "no problem ran the kernel that the filter asks for");
        }
        Ok(rows)
    }

    pub fn tests_results(&self) -> bool {
        !self.tests.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.kernels.is_empty() && self.problem_texts.is_empty()
    }

    pub fn problems(&self) -> &Filter {
        &self.problems
    }

    pub fn apply_to_comparisons(&self, rows: Vec<Comparison>) -> Result<Vec<Comparison>> {
        let mut rows = self.apply_to_subjects(rows, |row| &row.subject)?;
        for test in &self.tests {
            label::remember(rows.iter().map(|row| &row.subject.problem));
            rows.retain(|row| test.holds(row));
            ensure!(!rows.is_empty(), "no problem has the result that the filter asks for");
        }
        Ok(rows)
    }

    pub fn apply_to_timings(&self, rows: Vec<Measured>) -> Result<Vec<Measured>> {
        let mut rows = self.apply_to_subjects(rows, |row| row)?;
        for test in &self.tests {
            let Test::Status(wanted) = test else {
                bail!(
                    "only a gate or a comparison has a verdict and a change; timings have a `status`"
                );
            };
            label::remember(rows.iter().map(|row| &row.problem));
            rows.retain(|row| wanted.contains(&row.status));
            ensure!(!rows.is_empty(), "no problem has the status that the filter asks for");
        }
        Ok(rows)
    }
}

impl Test {
    /// `None` for text that is about problems.
    fn parse(name: &str, operator: &str, value: &str) -> Result<Option<Self>> {
        const STATUSES: [Status; 6] = [
            Status::Ok,
            Status::Skipped,
            Status::NoSolution,
            Status::Wrong,
            Status::Failed,
            Status::Timeout,
        ];
        Ok(Some(match (name, operator) {
            ("verdict", _) => {
                Self::Verdict(chosen(name, operator, value, &Verdict::WORST_FIRST, Verdict::word)?)
            }
            ("status", _) => Self::Status(chosen(name, operator, value, &STATUSES, Status::word)?),
            ("change", ">" | ">=") => Self::ChangeAbove(share(value)?),
            ("change", "<" | "<=") => Self::ChangeBelow(share(value)?),
            _ => return Ok(None),
        }))
    }

    fn holds(&self, row: &Comparison) -> bool {
        match self {
            Self::Verdict(wanted) => wanted.contains(&row.verdict),
            Self::Status(wanted) => wanted.contains(&row.subject.status),
            Self::ChangeAbove(share) => row.judgement.is_some() && row.change() >= *share,
            Self::ChangeBelow(share) => row.judgement.is_some() && row.change() <= *share,
        }
    }
}

/// Those of `all` that `= a,b` or `!= a,b` leaves.
fn chosen<T: Copy>(
    name: &str,
    operator: &str,
    list: &str,
    all: &[T],
    word_of: fn(T) -> &'static str,
) -> Result<Vec<T>> {
    ensure!(["=", "==", "!="].contains(&operator), "`{name}` takes = or !=");
    let words: Vec<&str> =
        list.split(',').map(|word| word.trim_matches([' ', '"', '\''])).collect();
    for word in &words {
        if !all.iter().any(|item| word_of(*item) == *word) {
            return Err(spelling::unknown(name, word, all.iter().map(|item| word_of(*item))));
        }
    }
    let is_negated = operator == "!=";
    Ok(all.iter().copied().filter(|item| words.contains(&word_of(*item)) != is_negated).collect())
}

fn share(text: &str) -> Result<f64> {
    crate::quantity::percentage(text)
        .context("`change` takes a percentage with a % sign, such as change>5%")
}
