//! Short names that tell the problems of a suite apart, also once a filter has dropped the others.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::{Problem, Role, field, python};
use crate::text::excerpt;

/// A label has a further field than these only where two problems would be alike without it.
const USUAL_FIELDS: usize = 3;

/// A problem's fields, with the members of `types` and the like beside the rest.
pub fn flat_fields(fields: Map<String, Value>) -> Map<String, Value> {
    let mut flat = Map::new();
    for (name, value) in fields {
        match value {
            Value::Object(members) if name != "swizzleTileSize" => flat.extend(members),
            value => drop(flat.insert(name, value)),
        }
    }
    flat
}

/// A field's value, as a suite file or a filter would write it.
pub fn value_text(name: &str, value: &Value) -> String {
    if let Some(whole) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0) {
        return whole.to_string();
    }
    field::scalar_text(value).unwrap_or_else(|_| match value {
        Value::Object(members) if members.len() == 4 => python::plain(name, value),
        other => other.to_string(),
    })
}

/// Each row's title and part. Problems that share a title also get the fields in which they differ.
pub fn of<'a>(rows: impl Iterator<Item = (&'a Problem, Option<&'a str>)>) -> Vec<String> {
    let (problems, parts): (Vec<_>, Vec<_>) = rows.unzip();
    let mut labels: Vec<String> = problems.iter().map(|problem| problem.title()).collect();
    let mut differences = differences(&problems, &labels);
    for (index, label) in labels.iter_mut().enumerate() {
        let mut words: IndexSet<&str> = IndexSet::new();
        let own = differences.remove(&index).unwrap_or_default();
        words.extend(problems[index].distinctions.get().into_iter().flatten().map(String::as_str));
        words.extend(own.iter().map(String::as_str));
        for word in words.into_iter().chain(parts[index]) {
            label.push(' ');
            label.push_str(word);
        }
    }
    labels
}

/// Makes each problem keep what tells it from these others. Call it before dropping any of them.
pub fn remember<'a>(problems: impl Iterator<Item = &'a Problem>) {
    let problems = Vec::from_iter(problems);
    let titles: Vec<String> = problems.iter().map(|problem| problem.title()).collect();
    for (index, words) in differences(&problems, &titles) {
        if !words.is_empty() {
            // What was remembered earlier came from the larger set.
            problems[index].distinctions.get_or_init(|| words);
        }
    }
}

/// Words such as `scheduler=Cooperative`, for the problems that share a title, by their place.
fn differences(problems: &[&Problem], titles: &[String]) -> HashMap<usize, Vec<String>> {
    // A map of the titles would take over ten times the memory.
    let mut by_title = Vec::from_iter(0..titles.len());
    by_title.sort_by_key(|index| &titles[*index]);
    let mut differences = HashMap::new();
    for group in by_title.chunk_by(|a, b| titles[*a] == titles[*b]).filter(|group| group.len() > 1)
    {
        let words = differences_within(&Vec::from_iter(group.iter().map(|at| problems[*at])));
        differences.extend(group.iter().copied().zip(words));
    }
    differences
}

fn differences_within(group: &[&Problem]) -> Vec<Vec<String>> {
    // For each field, its distinct values, and which of them each problem has. 0 is the default.
    let mut fields: IndexMap<String, (IndexSet<String>, Vec<usize>)> = IndexMap::new();
    for (member, problem) in group.iter().enumerate() {
        for (name, value) in flat_fields(problem.spec.changed(&|role| role != Role::Place)) {
            let text = value_text(&name, &value);
            let (values, chosen) =
                fields.entry(name).or_insert_with(|| (IndexSet::new(), vec![0; group.len()]));
            chosen[member] = values.insert_full(text).0 + 1;
        }
    }
    fields.retain(|_, (_, chosen)| chosen.iter().any(|value| *value != chosen[0]));

    let mut words = vec![Vec::new(); group.len()];
    // Problems that the fields so far cannot tell apart have the same class.
    let mut classes = vec![0; group.len()];
    let mut class_count = 1;
    for (rank, (name, (values, chosen))) in fields.iter().enumerate() {
        let mut finer = IndexSet::new();
        for (class, value) in classes.iter_mut().zip(chosen) {
            *class = finer.insert_full((*class, *value)).0;
        }
        if rank >= USUAL_FIELDS && finer.len() == class_count {
            continue;
        }
        class_count = finer.len();
        for (own, value) in words.iter_mut().zip(chosen).filter(|(_, value)| **value > 0) {
            own.push(format!("{name}={}", excerpt(&values[value - 1], 24)));
        }
    }
    words
}
