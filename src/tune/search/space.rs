//! The candidates for one problem, which are sampled and never listed in full.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use indexmap::IndexMap;
use serde_json::Value;

use crate::problem::field::number_in;
use crate::problem::label::flat_fields;
use crate::problem::{Axis, MAX_PROBLEMS, Problem, Role, Spec, Sweep};

/// How many points are tried against the conditions before a space counts as used up.
const MOST_TRIES: u128 = 300_000;

/// One of the space's sweeps, and a choice on each of its axes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub sweep: usize,
    pub choices: Vec<usize>,
}

/// A field that differs between candidates.
pub struct Feature {
    pub name: String,
    /// Numbers have an order. Words are only equal or not.
    pub ordered: bool,
    values: Vec<Value>,
}

pub struct Space<'a> {
    sweeps: &'a [Sweep],
    pub features: Vec<Feature>,
    /// For each sweep, the features of its base, and those that each choice of each axis sets.
    encoded: Vec<(Vec<f64>, Vec<Vec<Setting>>)>,
}

type Setting = Vec<(usize, f64)>;

/// Splits suites into one list of sweeps for each distinct problem, with only solution fields left to vary.
pub fn by_problem(sweeps: Vec<Sweep>) -> Result<Vec<Vec<Sweep>>> {
    let mut spaces: IndexMap<String, Vec<Sweep>> = IndexMap::new();
    for mut sweep in sweeps {
        let origin = sweep.origin.clone();
        ensure!(
            matches!(sweep.base, Spec::Gemm(_) | Spec::Command(_)),
            "{origin}: a {} problem has nothing to search; use gemm or command problems, or `tune hipblaslt`",
            sweep.base.kind()
        );
        settle_tunable(&mut sweep)?;
        let says_how = |axis: &Axis| {
            axis.choices
                .iter()
                .flatten()
                .all(|(name, _)| sweep.base.role(name) == Some(Role::Solution))
        };
        let (inner, outer) = sweep.axes.iter().cloned().partition(says_how);
        let problems = Sweep { axes: outer, conditions: Vec::new(), ..sweep.clone() };
        ensure!(
            problems.size() <= MAX_PROBLEMS / 100,
            "{origin}: this is past the limit of {} problems to search",
            MAX_PROBLEMS / 100
        );
        for index in 0..problems.size() {
            let base =
                problems.spec_at(&problems.coordinates(index))?.context("no condition applies")?;
            let identity = serde_json::to_string(&(
                base.kind(),
                base.changed(&|role| role == Role::Problem),
                &sweep.args,
            ))?;
            spaces.entry(identity).or_default().push(Sweep {
                base,
                axes: Vec::clone(&inner),
                ..sweep.clone()
            });
        }
    }
    Ok(spaces.into_values().collect())
}

/// Only the user knows which of a command's fields are sizes, of which the smallest would win.
fn settle_tunable(sweep: &mut Sweep) -> Result<()> {
    let Spec::Command(command) = &mut sweep.base else { return Ok(()) };
    if !command.tunable.0.is_empty() {
        return Ok(());
    }
    let mut swept = Vec::new();
    for (name, _) in sweep.axes.iter().flat_map(|axis| axis.choices.iter().flatten()) {
        if !swept.contains(name) && !command.effort.0.contains(name) {
            swept.push(name.clone());
        }
    }
    ensure!(
        swept.len() <= 1,
        "{}: it sweeps {}, and does not say which of them to tune; list those in its fields, as `tunable: [NAME]`. Each value of the others gets a search of its own",
        sweep.origin,
        swept.join(", ")
    );
    command.tunable.0 = swept.into();
    Ok(())
}

impl<'a> Space<'a> {
    pub fn new(sweeps: &'a [Sweep]) -> Self {
        let solution = |spec: &Spec| {
            flat_fields(
                spec.fields()
                    .into_iter()
                    .filter(|(name, _)| spec.role(name) == Some(Role::Solution))
                    .collect(),
            )
        };
        // Read back from a problem, so that two spellings of a field or a value are one.
        let settings = |sweep: &Sweep, axis: &Axis| -> Vec<Vec<(String, Value)>> {
            let mut spec = sweep.base.clone();
            let name_of = |spec: &Spec, name: &str| match spec.find(name) {
                Some((at, _)) if !matches!(spec, Spec::Command(_)) => {
                    spec.declared()[at].name.to_owned()
                }
                _ => name.to_owned(),
            };
            let mut read = |(name, value): &(String, Value)| {
                spec.set(name, value)
                    .ok()
                    .and(spec.get(name))
                    .map(|value| (name_of(&spec, name), value))
            };
            axis.choices.iter().map(|patch| patch.iter().filter_map(&mut read).collect()).collect()
        };
        let raw: Vec<(_, Vec<_>)> = sweeps
            .iter()
            .map(|sweep| {
                (
                    solution(&sweep.base),
                    sweep.axes.iter().map(|axis| settings(sweep, axis)).collect(),
                )
            })
            .collect();

        let mut values: IndexMap<&str, IndexMap<String, &Value>> = IndexMap::new();
        for (base, axes) in &raw {
            let always_set = |name: &str| {
                axes.iter()
                    .any(|axis| axis.iter().all(|patch| patch.iter().any(|(set, _)| set == name)))
            };
            let swept = axes.iter().flatten().flatten().map(|(name, value)| (name, value));
            for (name, value) in base.iter().filter(|(name, _)| !always_set(name)).chain(swept) {
                values.entry(name).or_default().insert(value.to_string(), value);
            }
        }
        values.retain(|_, values| values.len() > 1);
        let feature = |(name, values): (&&str, &IndexMap<String, &Value>)| {
            let mut values: Vec<Value> = values.values().map(|value| (*value).clone()).collect();
            let ordered = values.iter().all(|value| number_in(value).is_some());
            values.sort_by(|a, b| {
                number_in(a).unwrap_or(0.0).total_cmp(&number_in(b).unwrap_or(0.0))
            });
            Feature { name: (*name).to_owned(), ordered, values }
        };
        let features: Vec<Feature> = values.iter().map(feature).collect();
        let encode = |name: &str, value: &Value| {
            let at = values.get_index_of(name)?;
            Some((at, features[at].rank(value)?))
        };
        let encoded = raw.iter().map(|(base, axes)| {
            let mut start = vec![0.0; features.len()];
            base.iter()
                .filter_map(|(name, value)| encode(name, value))
                .for_each(|(at, rank)| start[at] = rank);
            let patch = |patch: &Vec<(String, Value)>| {
                patch.iter().filter_map(|(name, value)| encode(name, value)).collect()
            };
            (start, axes.iter().map(|axis| axis.iter().map(patch).collect()).collect())
        });
        Self { sweeps, encoded: encoded.collect(), features }
    }

    /// The number of points, before the conditions.
    pub fn size(&self) -> u128 {
        self.sweeps.iter().fold(0, |size, sweep| size.saturating_add(sweep.size()))
    }

    /// Each feature from 0 to 1, by the rank of its value.
    pub fn encode(&self, point: &Point) -> Vec<f64> {
        let (start, axes) = &self.encoded[point.sweep];
        let mut features = start.clone();
        axes.iter()
            .zip(&point.choices)
            .flat_map(|(axis, choice)| &axis[*choice])
            .for_each(|(at, rank)| features[*at] = *rank);
        features
    }

    /// `None` where a condition rules the point out.
    pub fn problem(&self, point: &Point) -> Result<Option<Problem>> {
        self.sweeps[point.sweep].problem_at(&point.choices)
    }

    pub fn at(&self, mut index: u128) -> Point {
        let mut sweep = 0;
        while sweep + 1 < self.sweeps.len() && index >= self.sweeps[sweep].size() {
            index -= self.sweeps[sweep].size();
            sweep += 1;
        }
        Point { sweep, choices: self.sweeps[sweep].coordinates(index) }
    }

    pub fn random(&self, random: &mut Rng) -> Point {
        let sweep = self.at(random.u128(..self.size())).sweep;
        Point {
            sweep,
            choices: self.sweeps[sweep]
                .axes
                .iter()
                .map(|axis| random.usize(..axis.choices.len()))
                .collect(),
        }
    }

    /// The point with a few of its choices changed, mostly by a step.
    pub fn near(&self, point: &Point, random: &mut Rng) -> Point {
        let axes = &self.sweeps[point.sweep].axes;
        let mut near = point.clone();
        for _ in 0..random.usize(1..=3).min(axes.len()) {
            let axis = random.usize(..axes.len());
            let count = axes[axis].choices.len();
            let choice = &mut near.choices[axis];
            let reach = if random.bool() { count } else { 1 + count / 20 };
            *choice = random.usize(choice.saturating_sub(reach)..count.min(*choice + reach + 1));
        }
        near
    }

    /// The points one step away on one axis. A long axis has long steps too, and words have no order.
    pub fn beside(&self, point: &Point) -> indexmap::IndexSet<Point> {
        const MOST_WORDS: usize = 8;
        let mut beside = indexmap::IndexSet::new();
        for (at, (axis, choice)) in
            self.encoded[point.sweep].1.iter().zip(&point.choices).enumerate()
        {
            let is_ordered =
                axis.iter().flatten().all(|(feature, _)| self.features[*feature].ordered);
            let steps = if is_ordered {
                vec![1, axis.len() / 32, axis.len() / 8]
            } else {
                (1..=MOST_WORDS).collect()
            };
            let others =
                steps.into_iter().flat_map(|step| [choice.wrapping_sub(step), choice + step]);
            for other in others.filter(|other| other != choice && *other < axis.len()) {
                let mut moved = point.clone();
                moved.choices[at] = other;
                beside.insert(moved);
            }
        }
        beside
    }

    /// Every point of a small space, or many of a large one.
    pub fn survey(&self, random: &mut Rng) -> impl Iterator<Item = Point> {
        let is_small = self.size() <= MOST_TRIES;
        (0..self.size().min(MOST_TRIES))
            .map(move |index| if is_small { self.at(index) } else { self.random(random) })
    }
}

impl Feature {
    fn rank(&self, value: &Value) -> Option<f64> {
        let place = match self.ordered {
            true => self.values.partition_point(|other| number_in(other) < number_in(value)),
            false => self.values.iter().position(|other| other == value)?,
        };
        Some(place as f64 / (self.values.len() - 1) as f64)
    }
}

/// `2:0,5,1`, as the journal keeps it.
impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "{}:{}",
            self.sweep,
            self.choices.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
        )
    }
}

impl Point {
    /// Whether one choice went up and another went down.
    pub fn is_trade_from(&self, other: &Self) -> bool {
        let moves = || self.choices.iter().zip(&other.choices);
        moves().any(|(own, other)| own > other) && moves().any(|(own, other)| own < other)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (sweep, choices) = text.split_once(':')?;
        Some(Self {
            sweep: sweep.parse().ok()?,
            choices: choices
                .split_terminator(',')
                .map(|choice| choice.parse().ok())
                .collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The number of problems to search, when each of these fields has two values.
    fn searches(mut fields: Value, swept: &[&str]) -> Result<usize> {
        fields["command"] = json!(["bench"]);
        let axis = |name| json!({"choices": [[[name, 1]], [[name, 2]]]});
        let sweep = json!({
            "base": {"kind": "command", "fields": fields}, "axes": Vec::from_iter(swept.iter().map(axis)),
            "args": [], "conditions": [], "calls": null, "by_time": false, "origin": "q.yaml",
        });
        Ok(by_problem(vec![serde_json::from_value(sweep)?])?.len())
    }

    #[test]
    fn which_of_several_swept_fields_to_tune_is_never_guessed() {
        let refusal = searches(json!({}), &["m", "chunks"]).unwrap_err().to_string();
        assert!(refusal.starts_with("q.yaml: it sweeps m, chunks"), "{refusal}");
        assert_eq!(searches(json!({"tunable": ["chunks"]}), &["m", "chunks"]).unwrap(), 2);
        assert_eq!(searches(json!({}), &["chunks"]).unwrap(), 1);
    }
}
