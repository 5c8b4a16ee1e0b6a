//! `[ ... ]` and `[[ ... ]]`. What depends on files or on other programs is not known.

use anyhow::Result;
use brush_parser::ast::{BinaryPredicate, ExtendedTestExpr, UnaryPredicate, Word};

use super::variables::is_known;
use super::{Shell, Status};

const MAX_TEST_WORDS: usize = 32;

/// The arguments of `test`, or of `[` without its `]`.
pub fn test(words: &[&str]) -> Status {
    if words.len() > MAX_TEST_WORDS || !words.iter().all(|word| is_known(word)) {
        return None;
    }
    if words.len() > 3 {
        if let Some(at) = words.iter().position(|word| *word == "-o") {
            return either(test(&words[..at]), test(&words[at + 1..]));
        }
        if let Some(at) = words.iter().position(|word| *word == "-a") {
            return both(test(&words[..at]), test(&words[at + 1..]));
        }
    }
    match *words {
        [] => Some(false),
        [text] | ["-n", text] => Some(!text.is_empty()),
        ["-z", text] => Some(text.is_empty()),
        [left, "=" | "==", right] => Some(left == right),
        [left, "!=", right] => Some(left != right),
        ["!", ..] => test(&words[1..]).map(|holds| !holds),
        [left, operator, right] => compare(left.parse().ok()?, operator, right.parse().ok()?),
        _ => None,
    }
}

fn compare(left: i64, operator: &str, right: i64) -> Status {
    match operator {
        "-eq" => Some(left == right),
        "-ne" => Some(left != right),
        "-lt" => Some(left < right),
        "-le" => Some(left <= right),
        "-gt" => Some(left > right),
        "-ge" => Some(left >= right),
        _ => None,
    }
}

pub fn both(first: Status, second: Status) -> Status {
    match (first, second) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        _ => first.and(second),
    }
}

pub fn either(first: Status, second: Status) -> Status {
    match (first, second) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        _ => first.and(second),
    }
}

impl Shell {
    pub(super) fn extended_test(&mut self, expression: &ExtendedTestExpr) -> Result<Status> {
        self.nested(|shell| {
            Ok(match expression {
                ExtendedTestExpr::And(left, right) => {
                    both(shell.extended_test(left)?, shell.extended_test(right)?)
                }
                ExtendedTestExpr::Or(left, right) => {
                    either(shell.extended_test(left)?, shell.extended_test(right)?)
                }
                ExtendedTestExpr::Not(inner) => shell.extended_test(inner)?.map(|holds| !holds),
                ExtendedTestExpr::Parenthesized(inner) => shell.extended_test(inner)?,
                ExtendedTestExpr::UnaryTest(predicate, word) => {
                    shell.reach(word);
                    let text = shell.text(&word.value)?;
                    match predicate {
                        UnaryPredicate::StringHasZeroLength => test(&["-z", &text]),
                        UnaryPredicate::StringHasNonZeroLength => test(&["-n", &text]),
                        _ => None,
                    }
                }
                ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                    shell.binary_test(predicate, left, right)?
                }
            })
        })
    }

    fn binary_test(
        &mut self,
        predicate: &BinaryPredicate,
        left: &Word,
        right: &Word,
    ) -> Result<Status> {
        self.reach(left);
        let left = self.text(&left.value)?;
        Ok(match predicate.to_string().as_str() {
            "==" | "=" => self.matches(&left, right)?,
            "!=" => self.matches(&left, right)?.map(|matches| !matches),
            operator if operator.starts_with('-') => {
                let numbers = self.number_in(&left)?.zip(self.arithmetic(&right.value)?);
                numbers.and_then(|(left, right)| compare(left, operator, right))
            }
            _ => None,
        })
    }

    pub(super) fn matches(&mut self, text: &str, pattern: &Word) -> Result<Status> {
        if pattern.value == "*" {
            return Ok(Some(true));
        }
        self.spend(text.len())?;
        let pattern = self.pattern(&pattern.value)?;
        if !is_known(text) {
            return Ok(None);
        }
        Ok(pattern.map(|pattern| pattern.matches(text)))
    }
}
