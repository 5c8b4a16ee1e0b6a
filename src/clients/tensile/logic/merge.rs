//! Adds entries to a logic file, and takes them out.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::solution::plain;
use super::{Logic, PROBLEM_TYPE, SizeEntry, Solution};
use crate::clients::tensile::Size;
use crate::digest::Digest;

/// What an entry for a size that is there already does.
#[derive(Clone, Copy, PartialEq)]
pub enum Replace {
    Always,
    /// Unless the stored speed is higher, which says little unless one machine measured both.
    UnlessSlower,
    Never,
}

impl Replace {
    fn keeps(self, old: &SizeEntry, new: &SizeEntry) -> bool {
        match self {
            Self::Always => false,
            Self::UnlessSlower => old.speed > new.speed,
            Self::Never => true,
        }
    }
}

/// Counts of the new entries.
#[derive(Default)]
pub struct Merged {
    pub added: usize,
    pub replaced: usize,
    /// The old entry stayed.
    pub left_out: usize,
}

/// Keys of a problem type that change which GEMMs its kernels serve, besides types and transposes.
const FEATURES: [&str; 20] = [
    "Activation",
    "Batched",
    "ComplexConjugateA",
    "ComplexConjugateB",
    "Fp16AltImpl",
    "Gradient",
    "GroupedGemm",
    "HighPrecisionAccumulate",
    "MXBlockA",
    "MXBlockB",
    "OutputAmaxD",
    "Sparse",
    "StochasticRounding",
    "SwizzleTensorA",
    "SwizzleTensorB",
    "UseBeta",
    "UseBias",
    "UseE",
    "UseScaleAlphaVec",
    "UseScaleCD",
];
/// Keys that must agree where both files have them. Older files lack some.
const DETAILS: [&str; 10] = [
    "ActivationType",
    "BiasDataTypeList",
    "BiasSrc",
    "DataType",
    "DataTypeA",
    "DataTypeB",
    "DataTypeE",
    "StridedBatched",
    "SupportUserArgs",
    "UseBias",
];

impl Logic {
    /// What keeps the solutions of `other` from serving this file's problem type, if anything.
    pub fn problem_type_difference(&self, other: &Self) -> Option<&'static str> {
        let own = self.problem_type();
        let other = other.problem_type();
        if own.core_name() != other.core_name() {
            return Some("types or transposes");
        }
        if own.scale() != other.scale() {
            return Some("UseScaleAB");
        }
        let differs = |key: &&str| match (own.0.get(*key), other.0.get(*key)) {
            (Some(own), Some(other)) => plain(own) != plain(other),
            _ => false,
        };
        let feature = FEATURES.into_iter().find(|key| own.is_on(key) != other.is_on(key));
        feature.or(DETAILS.into_iter().find(differs))
    }

    /// Solutions keep their places where they can, so that the change is small to review.
    pub fn merge(&mut self, new: &Self, replace: Replace) -> Result<Merged> {
        ensure!(
            self.arch() == new.arch(),
            "one is for {}, the other for {}",
            self.arch(),
            new.arch()
        );
        if let Some(difference) = self.problem_type_difference(new) {
            anyhow::bail!("their problem types differ in {difference}");
        }
        let types = [self.library_type(), new.library_type()];
        ensure!(types[0] == types[1], "one is {} logic, the other {}", types[0], types[1]);
        ensure!(self.has_sizes(), "{} logic has no table of sizes to merge", types[0]);
        let mut merged = Merged::default();
        let was_used = self.used_solutions();
        let mut positions = self.positions();
        for entry in &new.entries {
            let old = self.entries.iter().find(|old| old.size.key() == entry.size.key());
            match old {
                Some(old) if replace.keeps(old, entry) => {
                    merged.left_out += 1;
                    continue;
                }
                Some(_) => merged.replaced += 1,
                None => merged.added += 1,
            }
            let solution = self.place(new.solution(entry.solution), &mut positions);
            self.set_entry(SizeEntry { solution, ..entry.clone() });
        }
        // A solution that never had an entry can still be asked for by its index.
        let is_used = self.used_solutions();
        self.retain_solutions(|at| is_used[at] || was_used.get(at) == Some(&false));
        Ok(merged)
    }

    pub fn insert(&mut self, size: Size, solution: Solution, speed: f64) {
        let solution = self.place(solution, &mut self.positions());
        self.set_entry(SizeEntry { size, solution, speed });
    }

    /// Keeps the entries at these positions, and only the solutions that they use.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let entries = std::mem::take(&mut self.entries).into_iter().enumerate();
        self.entries = entries.filter(|(at, _)| is_kept(*at)).map(|(_, entry)| entry).collect();
        let is_used = self.used_solutions();
        self.retain_solutions(|at| is_used[at]);
    }

    fn used_solutions(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.solutions.len()];
        for entry in &self.entries {
            is_used[entry.solution] = true;
        }
        is_used
    }

    fn positions(&self) -> HashMap<Digest, usize> {
        (0..self.solutions.len()).rev().map(|at| (self.solution(at).digest(), at)).collect()
    }

    /// The position of an equal solution, which is added if there is none.
    fn place(&mut self, solution: Solution, positions: &mut HashMap<Digest, usize>) -> usize {
        let digest = solution.digest();
        if let Some(position) = positions.get(&digest) {
            return *position;
        }
        let mut values = solution.0;
        if let Some(defaults) = self.defaults() {
            values.retain(|name, value| defaults.get(name).map(plain) != Some(plain(value)));
        }
        // Up to lite4, each solution repeats the file's problem type.
        let repeats_type = match self.solutions.first() {
            Some(first) => first.contains_key("ProblemType"),
            None => values.contains_key("ProblemType"),
        };
        if repeats_type {
            values.insert("ProblemType".to_owned(), PROBLEM_TYPE.of(&self.header).clone());
        } else {
            values.shift_remove("ProblemType");
        }
        self.solutions.push(values);
        positions.insert(digest, self.solutions.len() - 1);
        self.renumber();
        self.solutions.len() - 1
    }

    /// Takes the place of every entry for its size, and their number of dimensions.
    fn set_entry(&mut self, mut entry: SizeEntry) {
        if self.entries.first().is_some_and(|first| !first.size.has_leading_dimensions()) {
            entry.size = entry.size.without_leading_dimensions();
        }
        let key = entry.size.key();
        let place = self.entries.iter().position(|old| old.size.key() == key);
        self.entries.retain(|old| old.size.key() != key);
        self.entries.insert(place.unwrap_or(self.entries.len()), entry);
    }

    fn retain_solutions(&mut self, is_kept: impl Fn(usize) -> bool) {
        let mut new_positions = Vec::new();
        for (at, solution) in std::mem::take(&mut self.solutions).into_iter().enumerate() {
            new_positions.push(self.solutions.len());
            if is_kept(at) {
                self.solutions.push(solution);
            }
        }
        for entry in &mut self.entries {
            entry.solution = new_positions[entry.solution];
        }
        self.renumber();
    }

    /// Tensile's merge tools take `SolutionIndex` for the position.
    fn renumber(&mut self) {
        for (position, solution) in self.solutions.iter_mut().enumerate() {
            solution.insert("SolutionIndex".to_owned(), Value::from(position));
        }
    }
}
