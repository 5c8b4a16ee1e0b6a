//! The rule of a policy that would accept a gate's slowdown, and none against a later baseline.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::{Comparison, Comparisons, ResultFilter, Ruled};
use crate::outcome::Outcome;
use crate::stats::{Judgement, Verdict};

/// More than these are named by what they have in common, if anything.
const FEW_IDS: usize = 12;
/// More than these are too many to paste, and are named by their kinds.
const MOST_IDS: usize = 100;

impl Comparisons {
    /// As TOML. `None` unless something is proven slower.
    pub fn rule_to_accept(&self) -> Option<String> {
        let baseline = self.baseline_id?.to_string();
        let is_open = |row: &&Comparison| row.outcome(self.strict) != Outcome::Pass;
        let slower =
            Vec::from_iter(self.rows.iter().filter(is_open).filter(|row| row.slowdown().is_some()));
        let is_proven = slower.iter().any(|row| row.verdict == Verdict::Slower);
        if !is_proven && self.whole.slowdown().is_none() {
            return None;
        }
        let ids: HashSet<_> = slower.iter().map(|row| row.subject.problem.id).collect();
        let of_others = self.test_whole(|row| !ids.contains(&row.subject.problem.id)).slowdown();
        let matching = match of_others {
            Some(_) => kinds(self.rows.iter()),
            None => self.condition_for(&slower),
        };
        // The next gate measures anew, so the limit leaves room for its noise.
        let highest = |own: Judgement| own.bounds.map_or(own.change, |(_, high)| high);
        let judgements = slower.iter().filter_map(|row| row.judgement).chain(of_others);
        let percent = (judgements.map(highest).fold(0.0, f64::max) * 100.0 - 1e-6).ceil();
        Some(format!(
            "[[rule]]\nmatch = {}\nallow = \"{percent}%\"\nbaseline = \"{baseline:.10}\"\nreason = \"Say why this is accepted\"",
            serde_json::Value::from(matching)
        ))
    }

    fn condition_for(&self, rows: &[&Comparison]) -> String {
        let keeps_all = |condition: &&String| {
            ResultFilter::parse(std::slice::from_ref(condition))
                .is_ok_and(|filter| rows.iter().all(|row| filter.keeps(&row.subject)))
        };
        let shared = self.patterns.iter().map(|pattern| &pattern.condition).find(keeps_all);
        match shared {
            Some(condition) if rows.len() > FEW_IDS => condition.clone(),
            _ if rows.len() > MOST_IDS => kinds(rows.iter().copied()),
            _ => list(rows.iter().map(|row| row.subject.problem.id.short())),
        }
    }
}

fn kinds<'a>(rows: impl Iterator<Item = &'a Comparison>) -> String {
    list(rows.map(|row| row.subject.problem.kind().to_owned()))
}

fn list(words: impl Iterator<Item = String>) -> String {
    Vec::from_iter(IndexSet::<String>::from_iter(words)).join(",")
}
