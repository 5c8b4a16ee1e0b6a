//! Short names that still tell a report's problems apart.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::problem::{Problem, Role, field};
use crate::text::excerpt;

/// The id tells apart the few that differ in more fields than this.
const MOST_FIELDS: usize = 3;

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

/// Each row's title and part. Problems that share a title also get the fields in which they differ.
pub fn of<'a>(rows: impl Iterator<Item = (&'a Problem, Option<&'a str>)>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let mut names: Vec<String> = rows.iter().map(|(problem, _)| problem.title()).collect();
    let mut groups: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        groups.entry(name).or_default().push(index);
    }
    let groups: Vec<_> = groups.into_values().filter(|group| group.len() > 1).collect();
    let changes =
        |index: usize| flat_fields(rows[index].0.spec.changed(&|role| role != Role::Place));
    for group in groups {
        let mut common = changes(group[0]);
        for index in &group {
            let own = changes(*index);
            common.retain(|name, value| own.get(name) == Some(value));
        }
        for index in group {
            let own = changes(index).into_iter().filter(|(name, _)| !common.contains_key(name));
            let words: Vec<_> = own
                .map(|(name, value)| format!(" {name}={}", excerpt(&shown(&name, &value), 24)))
                .collect();
            names[index].extend(words.iter().take(MOST_FIELDS).map(String::as_str));
            names[index].extend((words.len() > MOST_FIELDS).then_some(" …"));
        }
    }
    for (name, (_, part)) in names.iter_mut().zip(rows) {
        name.extend(part.into_iter().flat_map(|part| [" ", part]));
    }
    names
}

fn shown(name: &str, value: &Value) -> String {
    field::scalar_text(value).unwrap_or_else(|_| match value {
        Value::Object(members) if members.len() == 4 => crate::problem::python::plain(name, value),
        other => other.to_string(),
    })
}
