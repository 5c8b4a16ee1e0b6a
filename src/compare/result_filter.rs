//! `--filter` on results, such as `verdict=slower`, beside the conditions on problems.

use anyhow::{Context, Result, bail, ensure};

use super::Comparison;
use crate::clients::Status;
use crate::problem::label;
use crate::spelling;
use crate::stats::Verdict;
use crate::store::Measured;
use crate::suite::Filter;

#[derive(Default)]
pub struct ResultFilter {
    tests: Vec<Test>,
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
                match Test::parse(part).with_context(|| format!("in the filter `{text}`"))? {
                    Some(test) => {
                        filter.tests.push(test);
                        has_test = true;
                    }
                    None => others.push(part),
                }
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

    pub fn tests_results(&self) -> bool {
        !self.tests.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.problem_texts.is_empty()
    }

    pub fn problems(&self) -> &Filter {
        &self.problems
    }

    /// Keeping nothing is an error.
    pub fn apply_to_comparisons(&self, rows: Vec<Comparison>) -> Result<Vec<Comparison>> {
        let mut rows = self.problems.apply(rows, |row| &row.subject.problem)?;
        for test in &self.tests {
            label::remember(rows.iter().map(|row| &row.subject.problem));
            rows.retain(|row| test.holds(row));
            ensure!(!rows.is_empty(), "no problem has the result that the filter asks for");
        }
        Ok(rows)
    }

    pub fn apply_to_timings(&self, rows: Vec<Measured>) -> Result<Vec<Measured>> {
        let mut rows = self.problems.apply(rows, |row| &row.problem)?;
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
    fn parse(text: &str) -> Result<Option<Self>> {
        const STATUSES: [Status; 6] = [
            Status::Ok,
            Status::Skipped,
            Status::NoSolution,
            Status::Wrong,
            Status::Failed,
            Status::Timeout,
        ];
        let is_operator = |c: char| "=!<>".contains(c);
        let Some(at) = text.find(is_operator) else { return Ok(None) };
        let value = text[at..].trim_start_matches(is_operator);
        let operator = &text[at..text.len() - value.len()];
        let name = text[..at].trim().to_lowercase();
        let value = value.trim().to_lowercase();
        Ok(Some(match (name.as_str(), operator) {
            ("verdict", _) => Self::Verdict(chosen(
                &name,
                operator,
                &value,
                &Verdict::WORST_FIRST,
                Verdict::word,
            )?),
            ("status", _) => {
                Self::Status(chosen(&name, operator, &value, &STATUSES, Status::word)?)
            }
            ("change", ">" | ">=") => Self::ChangeAbove(share(&value)?),
            ("change", "<" | "<=") => Self::ChangeBelow(share(&value)?),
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
