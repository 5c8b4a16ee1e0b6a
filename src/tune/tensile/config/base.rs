//! Changes an existing config, and nothing in it that was not asked for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::edits::Edits;
use crate::clients::tensile::config::{self, Config};
use crate::clients::tensile::{ProblemType, Size, Target};
use crate::yaml::{self, Reading};

pub struct Base {
    pub path: PathBuf,
    pub text: String,
    pub original: Value,
    pub config: Value,
}

/// The mapping under a key, which is made if it is absent or null.
fn section<'a>(parent: &'a mut Value, key: &str, empty: Value) -> Result<&'a mut Value> {
    let value =
        parent.as_object_mut().context("expected a mapping")?.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = empty;
    }
    Ok(value)
}

fn mapping<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Map<String, Value>> {
    section(parent, key, json!({}))?
        .as_object_mut()
        .with_context(|| format!("{key} is not a mapping"))
}

fn list<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Vec<Value>> {
    section(parent, key, json!([]))?.as_array_mut().with_context(|| format!("{key} is not a list"))
}

impl Base {
    pub fn read(path: &Path) -> Result<Self> {
        let Config { text, value } = Config::read(path)?;
        Ok(Self { path: path.to_owned(), text, original: value.clone(), config: value })
    }

    /// Each problem type, with its groups after it.
    fn problems(&mut self) -> impl Iterator<Item = (&mut Map<String, Value>, &mut [Value])> {
        let problems = self
            .config
            .get_mut("BenchmarkProblems")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        problems.filter_map(|problem| {
            problem
                .as_array_mut()?
                .split_first_mut()
                .and_then(|(kind, groups)| Some((kind.as_object_mut()?, groups)))
        })
    }

    pub fn apply(&mut self, edits: &Edits, target: Option<&Target>) -> Result<()> {
        if !edits.globals.is_empty() {
            mapping(&mut self.config, "GlobalParameters")?.extend(edits.globals.iter().cloned());
        }
        // A config that is for this GPU already keeps its own names for it.
        let own = config::target_of(&self.config).map(|own| own.arch);
        if let Some(target) = target.filter(|target| Some(target.arch) != own)
            && let Value::Object(logic) = target.library_logic()
        {
            mapping(&mut self.config, "LibraryLogic")?.extend(logic);
        }
        if edits.library_client {
            section(&mut self.config, "LibraryClient", Value::Null)?;
        }
        let edits_problems = !edits.problem_type.is_empty() || !edits.forks.is_empty();
        ensure!(
            !edits_problems || self.problems().next().is_some(),
            "it has no BenchmarkProblems to change"
        );
        for (kind, groups) in self.problems() {
            kind.extend(edits.problem_type.iter().cloned());
            for group in groups {
                edits.forks.iter().try_for_each(|(name, values)| set_fork(group, name, values))?;
            }
        }
        Ok(())
    }

    pub fn clear_sizes(&mut self) {
        let groups = self.problems().flat_map(|(_, groups)| groups);
        groups
            .filter_map(|group| group.pointer_mut("/BenchmarkFinalParameters/0/ProblemSizes"))
            .for_each(|sizes| *sizes = json!([]));
    }

    /// Adds a size to every group of this type, or of any. Returns whether there was one.
    pub fn add_size(
        &mut self,
        wanted: Option<&ProblemType>,
        size: &Size,
        as_guards: bool,
    ) -> Result<bool> {
        let mut added = false;
        for (kind, groups) in self.problems() {
            let kind = ProblemType(kind.clone());
            if wanted.is_some_and(|wanted| wanted.core_name() != kind.core_name()) {
                continue;
            }
            for group in groups {
                let last = list(group, "BenchmarkFinalParameters")?;
                if last.first().is_none_or(|first| first.get("ProblemSizes").is_none()) {
                    last.insert(0, json!({}));
                }
                // Tensile reads only the first such list.
                let sizes = list(&mut last[0], "ProblemSizes")?;
                let mut entries = size.clone().shaped(kind.is_on("Batched"))?.entries(as_guards);
                entries.retain(|entry| !sizes.contains(entry));
                sizes.extend(entries);
                added = true;
            }
        }
        Ok(added)
    }

    /// The new text. A section that did not change keeps its own, comments and all.
    pub fn to_yaml(&self) -> String {
        let mut texts: Vec<(&str, String)> = vec![("", String::new())];
        for line in self.text.lines().filter(|line| line.trim_end() != "...") {
            let key = line
                .split_once(':')
                .map(|(key, _)| key.trim_end())
                .filter(|key| self.original.get(key).is_some());
            texts.extend(key.map(|key| (key, String::new())));
            texts.last_mut().into_iter().for_each(|(_, text)| text.extend([line, "\n"]));
        }
        let section =
            |(key, value): (&String, &Value)| match texts.iter().rfind(|(own, _)| own == key) {
                Some((_, text)) if self.original[key] == *value => text.clone(),
                old => {
                    if old.is_some_and(|(_, text)| text.contains('#')) {
                        tracing::warn!(
                            "{key} changed, so the comments within it are not in the new file"
                        );
                    }
                    yaml::to_string(&json!({key: value}))
                }
            };
        let sections = self.config.as_object().into_iter().flatten().map(section);
        let kept = texts[0].1.clone() + &sections.collect::<String>();
        // An alias may point into a section that was written anew.
        let reads_back =
            yaml::document(&kept, Reading::PyYaml).is_ok_and(|again| again == self.config);
        if reads_back { kept } else { yaml::to_string(&self.config) }
    }
}

/// Replaces the parameter where it stands, or adds it to the forks.
fn set_fork(group: &mut Value, name: &str, values: &[Value]) -> Result<()> {
    let mut found = false;
    for key in config::PARAMETER_LISTS {
        let entries = group.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        for old in entries.filter_map(|entry| entry.get_mut(name)) {
            (*old, found) = (values.into(), true);
        }
    }
    if !found {
        list(group, "ForkParameters")?.push(json!({name: values}));
    }
    // An entry under `Groups` would override it.
    for entry in group.get_mut("ForkParameters").and_then(Value::as_array_mut).into_iter().flatten()
    {
        for axis in entry.get_mut("Groups").and_then(Value::as_array_mut).into_iter().flatten() {
            let Value::Array(choices) = axis else { continue };
            let mut distinct = Vec::new();
            for mut choice in choices.drain(..) {
                choice.as_object_mut().map(|settings| settings.shift_remove(name));
                if !distinct.contains(&choice) {
                    distinct.push(choice);
                }
            }
            *choices = distinct;
        }
    }
    Ok(())
}
