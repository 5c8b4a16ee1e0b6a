//! hipblaslt-bench's problem files, with their textual includes and list products.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::{Options, profile_record};
use crate::problem::field::scalar_text;
use crate::suite::Sweep;
use crate::suite::plan::MAX_PROBLEMS;
use crate::text::{self, MAX_BYTES};
use crate::yaml::{self, Reading};

const MAX_INCLUDES: usize = 100;

/// Lists whose items are merged into the test, outermost first.
const MERGED: &[&str] = &[
    "arguments",
    "transA_transB",
    "alpha_beta",
    "alphai_betai",
    "matrix_size",
    "precision",
    "threads_streams",
];

type Test = Map<String, Value>;

/// Records that fit one line each, without lists or aliases, are streamed as a log instead.
pub fn recognises(head: &str) -> bool {
    let is_more_than_a_line = |line: &str| {
        let record = line.trim_start().trim_start_matches(['-', ' ']);
        record.starts_with("function:")
            || line.starts_with("- {")
                && line.contains("function:")
                && (line.contains(['[', '*', '&'])
                    || line.contains("..")
                    || line.trim_end().ends_with(',') && !line.contains('}'))
    };
    let is_log =
        head.contains("call_count:") || head.contains("-bench -") && !head.contains("Tests:");
    let is_suite = head.contains("kind:");
    head.lines().any(|line| {
        line.trim_end() == "Tests:" && !is_suite && head.contains("function")
            || !is_log && !is_suite && is_more_than_a_line(line)
    })
}

/// A file with its includes in place, and where each line came from.
#[derive(Default)]
struct Joined {
    text: String,
    places: Vec<(Rc<PathBuf>, usize)>,
    includes: usize,
}

impl Joined {
    fn add(&mut self, path: &Path, text: &str, mut needs_heading: bool) -> Result<()> {
        let file = Rc::new(path.to_owned());
        for (number, line) in (1..).zip(text.lines()) {
            if let Some(name) = line.strip_prefix("include:") {
                self.includes += 1;
                let name = name.split_whitespace().next().unwrap_or_default();
                let included = path.parent().unwrap_or(Path::new("")).join(name);
                let place = || format!("{}:{number}", path.display());
                ensure!(
                    self.includes <= MAX_INCLUDES && self.text.len() as u64 <= MAX_BYTES,
                    "{}: the includes loop, or are past the limit of {MAX_INCLUDES}",
                    place()
                );
                self.add(&included, &text::read(&included).with_context(place)?, false)?;
                continue;
            }
            // The client puts this heading before a file of bare records.
            let heading =
                (line.starts_with("- ") && std::mem::take(&mut needs_heading)).then_some("Tests:");
            for line in heading.into_iter().chain([line]) {
                // The empty pairs that some builds log.
                self.text += &line.replace(", : ,", ",").replace(", : ,", ",");
                self.text.push('\n');
                self.places.push((Rc::clone(&file), number));
            }
        }
        Ok(())
    }

    fn place(&self, line: usize) -> String {
        let found = self.places.get(line.saturating_sub(1)).or(self.places.last());
        found.map_or_else(String::new, |(file, line)| format!("{}:{line}", file.display()))
    }
}

pub fn read(path: &Path, text: &str, options: &Options) -> Result<Vec<Sweep>> {
    let mut joined = Joined::default();
    joined.add(path, text, !text.lines().any(|line| line.starts_with("Tests:")))?;
    let documents = yaml::documents(&joined.text, Reading::PyYaml).map_err(|error| {
        let place = joined
            .place(error.downcast_ref::<yaml::Fault>().map_or(usize::MAX, |fault| fault.line));
        let message = error.to_string();
        let hint =
            if message.contains("anchor") { "; include the file that defines it" } else { "" };
        anyhow::anyhow!(
            "{place}: not valid YAML: {}{hint}",
            message.split(" at line").next().unwrap_or_default()
        )
    })?;
    let (mut sweeps, mut unknown) = (Vec::new(), BTreeSet::new());
    let mut lines = yaml::lines_of_items(&joined.text, "Tests").into_iter();
    for document in &documents {
        let defaults = document["Defaults"].as_object().cloned().unwrap_or_default();
        for own in document["Tests"].as_array().into_iter().flatten() {
            let line = lines.next().unwrap_or(1);
            let place = || joined.place(line);
            let mut test = defaults.clone();
            test.extend(
                own.as_object()
                    .cloned()
                    .with_context(|| format!("{}: a test must be a mapping", place()))?,
            );
            let mut take = |test: &Test| {
                ensure!(
                    (sweeps.len() as u128) < MAX_PROBLEMS,
                    "this is past the limit of {MAX_PROBLEMS} problems"
                );
                unknown.extend(
                    test.keys()
                        .filter(|key| {
                            !profile_record::knows(key)
                                && !defaults.contains_key(*key)
                                && !test.contains_key("rocblas_function")
                        })
                        .cloned(),
                );
                let texts = test
                    .values()
                    .map(scalar_text)
                    .map(Result::unwrap_or_default)
                    .collect::<Vec<_>>();
                let pairs: Vec<_> =
                    test.keys().map(String::as_str).zip(texts.iter().map(String::as_str)).collect();
                let (problem, calls) = profile_record::problem(&pairs, options)?;
                sweeps.push(Sweep::of_problem(&problem, calls, path.display().to_string()));
                Ok(())
            };
            expand(test, &mut take, 1).with_context(place)?;
        }
    }
    if !unknown.is_empty() {
        tracing::warn!(
            "{}: ignoring unknown keys: {}",
            path.display(),
            Vec::from_iter(unknown).join(", ")
        );
    }
    Ok(sweeps)
}

/// Calls `take` for each test of the product, in the client's order. `size` is the product so far.
fn expand(mut test: Test, take: &mut dyn FnMut(&Test) -> Result<()>, size: u128) -> Result<()> {
    let merged = MERGED
        .iter()
        .find(|key| test.get(**key).is_some_and(|value| value.is_array() || value.is_object()));
    let patches: Vec<Test> = if let Some(key) = merged {
        let list = test.shift_remove(*key).unwrap_or_default();
        let items = list.as_array().cloned().unwrap_or_else(|| vec![list]);
        let patch = |item: Value| match item {
            Value::Object(members) => members,
            other => Test::from_iter([((*key).to_owned(), other)]),
        };
        items.into_iter().map(patch).collect()
    } else if let Some(functions) = test.get("function").and_then(Value::as_object) {
        let patch = |(name, precision): (&String, &Value)| {
            Test::from_iter([
                ("function".to_owned(), name.as_str().into()),
                ("precision".to_owned(), precision.clone()),
            ])
        };
        functions.iter().map(patch).collect()
    } else if let Some((key, values)) = test
        .iter()
        .filter_map(|(key, value)| Some((key, choices(value)?)))
        .min_by_key(|(key, _)| *key)
    {
        values?.into_iter().map(|value| Test::from_iter([(key.clone(), value)])).collect()
    } else {
        return take(&test);
    };
    let size = size * patches.len() as u128;
    ensure!(size <= MAX_PROBLEMS, "its lists make more than the limit of {MAX_PROBLEMS} problems");
    patches.into_iter().try_for_each(|patch| {
        let mut case = test.clone();
        case.extend(patch);
        expand(case, take, size)
    })
}

/// The items of a list, or the numbers of `A..B[..STEP]`.
fn choices(value: &Value) -> Option<Result<Vec<Value>>> {
    if let Value::Array(items) = value {
        return Some(Ok(items.clone()));
    }
    let numbers = crate::suite::sweep::range(value.as_str()?)?;
    Some(numbers.and_then(|numbers| match numbers.size_hint().0 as u128 {
        count if count > MAX_PROBLEMS => bail!("the range is past the limit of {MAX_PROBLEMS}"),
        _ => Ok(numbers.map(Value::from).collect()),
    }))
}
