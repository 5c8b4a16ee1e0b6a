//! `--filter`: id prefixes, kinds and conditions on fields.

use anyhow::{Result, bail};

use crate::problem::{Condition, Problem, Spec};
use crate::text::counted;

/// A problem passes with any of the ids, any of the kinds, and all of the conditions.
#[derive(Debug, Default)]
pub struct Filter {
    ids: Vec<String>,
    kinds: Vec<&'static str>,
    conditions: Vec<Condition>,
}

impl Filter {
    pub fn parse(texts: &[String]) -> Result<Self> {
        let mut filter = Self::default();
        for text in texts {
            if text.contains(['=', '<', '>']) {
                filter.conditions.push(text.parse()?);
                continue;
            }
            for word in text.split(',').map(str::trim) {
                if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    filter.ids.push(word.to_lowercase());
                } else {
                    let hint =
                        "--filter takes an id prefix, a kind, or a condition such as 'M>=4096'";
                    filter
                        .kinds
                        .push(Spec::of_kind(word).map_err(|error| error.context(hint))?.kind());
                }
            }
        }
        Ok(filter)
    }

    /// Keeping nothing is an error, and so is a condition that fits no problem's kind.
    pub fn apply<T>(
        &self,
        mut items: Vec<T>,
        problem_of: impl Fn(&T) -> &Problem,
    ) -> Result<Vec<T>> {
        let before = items.len();
        for condition in &self.conditions {
            let mut results = items.iter().map(|item| condition.holds(&problem_of(item).spec));
            if let Some(Err(error)) = results.next()
                && !results.any(|result| result.is_ok())
            {
                return Err(error);
            }
        }
        items.retain(|item| {
            let problem = problem_of(item);
            (self.ids.is_empty()
                || self.ids.iter().any(|prefix| problem.id.to_string().starts_with(prefix)))
                && (self.kinds.is_empty() || self.kinds.contains(&problem.kind()))
                && self
                    .conditions
                    .iter()
                    .all(|condition| condition.holds(&problem.spec).unwrap_or(false))
        });
        if items.is_empty() && before > 0 {
            bail!(
                "the filter keeps none of {}; `--dry-run` without it lists them",
                counted(before, "problem")
            );
        }
        Ok(items)
    }
}
