//! A set of problems described by axes, which need never be listed in full.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Condition, LayerCall, Problem, Spec, type_name};

pub const MAX_PROBLEMS: u128 = 1_000_000;

/// Fields to set, in order.
pub type Patch = Vec<(String, Value)>;

/// One dimension of a sweep. A choice can set several fields that vary together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    pub choices: Vec<Patch>,
}

/// The cross product of some axes over a base. With no axes it is one problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    pub base: Spec,
    pub args: Vec<String>,
    pub axes: Vec<Axis>,
    pub conditions: Vec<Condition>,
    /// How often an application calls each of its problems, where that is known.
    pub calls: Option<u64>,
    /// The user did not write its iteration counts, so perfctl fits them to a time.
    pub by_time: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<LayerCall>,
    /// The sizes that a suite has set in the base.
    #[serde(skip)]
    pub given_sizes: BTreeSet<&'static str>,
    /// Where it was written, for messages.
    pub origin: String,
}

impl Sweep {
    pub fn single(base: Spec, origin: impl Into<String>) -> Self {
        Self {
            base,
            args: Vec::new(),
            axes: Vec::new(),
            conditions: Vec::new(),
            calls: None,
            by_time: false,
            layer: None,
            given_sizes: BTreeSet::new(),
            origin: origin.into(),
        }
    }

    pub fn of_problem(problem: &Problem, calls: Option<u64>, origin: impl Into<String>) -> Self {
        Self { args: problem.args.clone(), calls, ..Self::single(problem.spec.clone(), origin) }
    }

    /// Takes these fields out of the axes, which would otherwise overwrite them.
    pub fn stop_varying(&mut self, patch: &Patch) {
        let is_set = |field: &str| {
            patch.iter().any(|(name, _)| {
                name.eq_ignore_ascii_case(field) || type_name::fields_of(name).contains(&field)
            })
        };
        for axis in &mut self.axes {
            if axis.choices.iter().flatten().any(|(field, _)| is_set(field)) {
                for choice in &mut axis.choices {
                    choice.retain(|(field, _)| !is_set(field));
                }
                axis.choices.dedup();
            }
        }
    }

    /// The number of points, before the conditions.
    pub fn size(&self) -> u128 {
        self.axes.iter().fold(1, |size: u128, axis| size.saturating_mul(axis.choices.len() as u128))
    }

    /// The choice on each axis at position `index`. The last axis varies fastest.
    pub fn coordinates(&self, mut index: u128) -> Vec<usize> {
        let mut point = vec![0; self.axes.len()];
        for (choice, axis) in point.iter_mut().zip(&self.axes).rev() {
            let length = axis.choices.len() as u128;
            (*choice, index) = ((index % length) as usize, index / length);
        }
        point
    }

    /// The fields at a point, or `None` where a condition rules it out.
    pub fn spec_at(&self, point: &[usize]) -> Result<Option<Spec>> {
        let mut spec = self.base.clone();
        for (axis, choice) in self.axes.iter().zip(point) {
            axis.choices[*choice].iter().try_for_each(|(name, value)| spec.set(name, value))?;
        }
        for condition in &self.conditions {
            if !condition.holds(&spec)? {
                return Ok(None);
            }
        }
        Ok(Some(spec))
    }

    pub fn problem_at(&self, point: &[usize]) -> Result<Option<Problem>> {
        let problem =
            || self.spec_at(point)?.map(|spec| Problem::new(spec, self.args.clone())).transpose();
        problem().with_context(|| self.origin.clone())
    }

    pub fn problems(&self) -> impl Iterator<Item = Result<Problem>> {
        (0..self.size()).filter_map(|index| self.problem_at(&self.coordinates(index)).transpose())
    }
}

/// The numbers of `FIRST..LAST` or `FIRST..LAST..STEP`, with both ends included.
pub fn range(text: &str) -> Option<Result<impl Iterator<Item = i64> + use<>>> {
    let numbers = text.split("..").map(number);
    let (first, last, step) = match *numbers.collect::<Option<Vec<i64>>>()?.as_slice() {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step),
        _ => return None,
    };
    Some(match usize::try_from(step) {
        Ok(step) if step > 0 && first <= last => Ok((first..=last).step_by(step)),
        _ => Err(anyhow!("a range is FIRST..LAST or FIRST..LAST..STEP, and counts upwards")),
    })
}

/// The numbers of a list such as `1,2,8..64..8`. `None` if an item is neither a number nor a range.
pub fn listed_numbers(text: &str) -> Option<Result<Vec<i64>>> {
    let mut numbers = Vec::new();
    for (place, item) in text.split(',').map(str::trim).enumerate() {
        if place > 0 && crate::quantity::is_thousands_group(item) {
            return Some(Err(anyhow!(
                "`{text}` is read as a list; leave out thousands separators"
            )));
        }
        match range(item) {
            Some(Ok(range)) => numbers.extend(range.take(MAX_PROBLEMS as usize + 1)),
            Some(Err(error)) => return Some(Err(error)),
            None => numbers.push(number(item)?),
        }
        if numbers.len() as u128 > MAX_PROBLEMS {
            return Some(Err(anyhow!("`{text}` is past the limit of {MAX_PROBLEMS} values")));
        }
    }
    Some(Ok(numbers))
}

fn number(text: &str) -> Option<i64> {
    text.trim().parse().ok().or_else(|| crate::quantity::count(text)?.try_into().ok())
}
