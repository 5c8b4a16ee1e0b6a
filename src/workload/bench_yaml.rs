//! The problem files of hipblaslt-bench and rocblas-bench, with their textual includes.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::found::Found;
use super::left_out::Reason;
use super::record;
use super::test_lists::{self, Test};
use crate::problem::field::scalar_text;
use crate::text::{self, MAX_BYTES};
use crate::yaml::{self, Reading};

const MAX_INCLUDES: usize = 100;

/// A key with this value takes the value of `scan`.
const SCANNED: &str = "-999";

/// Records that fit one line each, without lists or aliases, are streamed as a log instead.
pub fn recognises(head: &str) -> bool {
    let is_more_than_a_line = |line: &str| {
        record::starts_with_function_key(line.trim_start().trim_start_matches(['-', ' ']))
            || line.starts_with("- {")
                && record::find(line).is_some()
                && (line.contains(['[', '*', '&'])
                    || line.contains("..")
                    || line.trim_end().ends_with(',') && !line.contains('}'))
    };
    let is_log = head.contains("call_count:") && head.contains("- {") && !head.contains("Tests:")
        || head.contains("-bench -") && !head.contains("Tests:");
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
                ensure!(
                    included.is_file(),
                    "{}: there is no file {}; copy it from the client's folder",
                    place(),
                    included.display()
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

    /// The line's number in `file`, unless it was included from another.
    fn line_in(&self, file: &Path, line: usize) -> Option<usize> {
        let (own_file, line) = self.places.get(line.checked_sub(1)?)?;
        (**own_file == file).then_some(*line)
    }

    fn place(&self, line: usize) -> String {
        let found = self.places.get(line.saturating_sub(1)).or(self.places.last());
        found.map_or_else(String::new, |(file, line)| format!("{}:{line}", file.display()))
    }
}

pub fn read(text: &str, found: &mut Found) -> Result<()> {
    let mut joined = Joined::default();
    joined.add(found.path, text, !text.lines().any(|line| line.starts_with("Tests:")))?;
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
    let mut lines = yaml::lines_of_items(&joined.text, "Tests").into_iter();
    let mut tests = Vec::new();
    for document in &documents {
        let defaults = document["Defaults"].as_object();
        for own in document["Tests"].as_array().into_iter().flatten() {
            let line = lines.next().unwrap_or(1);
            let not_mapping = || format!("{}: a test must be a mapping", joined.place(line));
            tests.push(Written { line, defaults, own: own.as_object().with_context(not_mapping)? });
        }
    }
    // Counted first, so that a file past the limit is refused before any problem is made.
    let mut counter = test_lists::Counter::default();
    for test in &tests {
        counter.add(test.with_defaults()).with_context(|| joined.place(test.line))?;
    }
    found.unit = "test";
    for test in &tests {
        let own_line = joined.line_in(found.path, test.line);
        let mut take = |case: &Test| test.add_case(case, own_line, found);
        test_lists::expand(test.with_defaults(), &mut take)
            .with_context(|| joined.place(test.line))?;
    }
    Ok(())
}

/// A test as it stands in the file.
struct Written<'a> {
    line: usize,
    defaults: Option<&'a Test>,
    own: &'a Test,
}

impl Written<'_> {
    fn with_defaults(&self) -> Test {
        let mut test = self.defaults.cloned().unwrap_or_default();
        test.extend(self.own.clone());
        test
    }

    fn add_case(&self, case: &Test, line: Option<usize>, found: &mut Found) -> Result<()> {
        let texts: Vec<_> =
            case.values().map(|value| scalar_text(value).unwrap_or_default()).collect();
        let mut pairs: Vec<_> =
            case.keys().map(String::as_str).zip(texts.iter().map(String::as_str)).collect();
        let format = record::format_of(&pairs)?;
        if let Some((key, _)) = self
            .own
            .iter()
            .find(|(key, value)| value.is_null() && (format.knows)(key) && *key != "name")
        {
            bail!("{key} has no value");
        }
        let scan = pairs.iter().find(|(key, _)| *key == "scan").map_or(SCANNED, |(_, value)| value);
        for (_, value) in pairs.iter_mut().filter(|(_, value)| *value == SCANNED) {
            *value = scan;
        }
        // The client's own defaults need not all be known here, as long as the test keeps them.
        let is_default = |key: &str| self.defaults.and_then(|all| all.get(key)) == case.get(key);
        pairs.retain(|(key, _)| {
            format.has_other_functions || (format.knows)(key) || !is_default(key)
        });
        let has_own_counts = ["iters", "cold_iters"]
            .iter()
            .any(|key| self.own.contains_key(*key) || !is_default(key));
        match record::problem(&pairs, &found.rules) {
            Ok(mut entry) => {
                // `Defaults` are mostly the client's, which has 10 calls.
                entry.by_time |= !has_own_counts && pairs.contains(&("iters", "10"));
                found.add(entry);
            }
            Err(error) if format.has_other_functions => found.leave_out(line, Reason::of(&error)),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
