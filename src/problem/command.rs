//! Any program that prints its timings as a line of JSON. Its fields are the user's own.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::Kind;
use super::field::{self, FieldType, Record, Role, record};
use super::kind::{share_calls, with_roles};
use crate::spelling;

/// Placeholders that perfctl fills in, beside the fields.
pub const BUILD_DIR: &str = "build_dir";
pub const SUITE_DIR: &str = "suite_dir";
const PROBLEMS: &str = "problems";

record!(Command {
    /// The program and its arguments, with `{field}` where a value goes.
    Problem template "command": Words = Words::default(),
    Problem name "name": String = String::new(),
    /// The fields that say how, not what: `tune search` varies these.
    Effort tunable "tunable": Words = Words::default(),
    /// The fields that only say how long to measure, which are left out of the key.
    Effort effort "effort": Words = Words::default(),
    /// The two fields that count its warm-up calls and its timed calls, which perfctl may lower.
    Place call_counts "call_counts": Words = Words::default(),
    /// The command that measures all the problems in the file `{problems}` in one process.
    Place batch_template "batch_command": Words = Words::default(),
    /// The suite file's folder, where the program runs.
    Place dir "suite_dir": String = String::new(),
    Problem own "fields": OwnFields = OwnFields::default(),
});

/// A list, or one text split as a shell would split it. All the points of a sweep share it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(pub Arc<[String]>);

impl FieldType for Words {
    fn assign(&mut self, value: &Value) -> Result<()> {
        self.0 = match value {
            Value::Array(words) => words
                .iter()
                .map(field::scalar_text)
                .collect::<Result<_>>()
                .context("each word must be one value; put quotes around a word like \"{m}\"")?,
            other => shell_words::split(&field::scalar_text(other)?)?.into(),
        };
        Ok(())
    }

    fn value(&self) -> Value {
        json!(self.0)
    }

    fn schema() -> Value {
        json!({"type": ["array", "string"]})
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnFields(pub Vec<(String, Value)>);

impl FieldType for OwnFields {
    fn assign(&mut self, value: &Value) -> Result<()> {
        for (name, value) in value.as_object().ok_or_else(|| field::expected("a mapping", value))? {
            field::scalar_text(value).with_context(|| name.clone())?;
            match self.0.iter_mut().find(|(known, _)| known == name) {
                Some((_, old)) => *old = value.clone(),
                None => self.0.push((name.clone(), value.clone())),
            }
        }
        Ok(())
    }

    fn value(&self) -> Value {
        Value::Object(self.0.iter().cloned().collect())
    }

    fn schema() -> Value {
        json!({"type": "object"})
    }
}

/// Replaces each `{name}` in `word`. `{{` and `}}` are braces, and so is one around anything
/// that is not a name, which leaves inline JSON and `${VARIABLE}` alone.
fn fill(word: &str, mut value_of: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let mut filled = String::new();
    let mut rest = word;
    let mut open = 0;
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        filled.push_str(&rest[..at]);
        let name = after.split_once('}').map(|(name, _)| name).filter(is_name);
        match name {
            Some(name) if brace == "{" && !filled.ends_with('$') => {
                filled.push_str(&value_of(name)?);
                rest = &after[name.len() + 1..];
            }
            _ => {
                filled.push_str(brace);
                // The end of nested JSON is `}}` too, and closes two single braces.
                let doubled =
                    if brace == "{" || open == 0 { after.strip_prefix(brace) } else { None };
                if doubled.is_none() {
                    open = if brace == "{" { open + 1 } else { (open - 1).max(0) };
                }
                rest = doubled.unwrap_or(after);
            }
        }
    }
    Ok(filled + rest)
}

impl Command {
    fn own_value(&self, name: &str) -> Option<&Value> {
        self.own.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    fn own_names(&self) -> impl Iterator<Item = &str> {
        self.own.0.iter().map(|(name, _)| name.as_str())
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declared().iter().any(|field| field.name == name)
    }

    /// The command line. Each value stays within its word, whatever it holds.
    pub fn argv(&self, build_dir: &str) -> Result<Vec<String>> {
        let value_of = |name: &str| match (name, self.own_value(name)) {
            (_, Some(value)) => field::scalar_text(value),
            (BUILD_DIR, _) => Ok(build_dir.to_owned()),
            (SUITE_DIR, _) => Ok(self.dir.clone()),
            _ => {
                let known = self.own_names().chain([BUILD_DIR, SUITE_DIR]);
                Err(spelling::unknown("field", name, known)).context("in `command`")
            }
        };
        self.template.0.iter().map(|word| fill(word, value_of)).collect()
    }

    /// The command line that measures the problems in a file. It is empty without a `batch_command`.
    pub fn batch_argv(&self, build_dir: &str, problems: &str) -> Result<Vec<String>> {
        let value_of = |name: &str| match name {
            PROBLEMS => Ok(problems.to_owned()),
            BUILD_DIR => Ok(build_dir.to_owned()),
            SUITE_DIR => Ok(self.dir.clone()),
            _ => bail!("`batch_command` serves many problems, so it cannot use {{{name}}}"),
        };
        self.batch_template.0.iter().map(|word| fill(word, value_of)).collect()
    }

    fn check_batch_command(&self) -> Result<()> {
        let words = &self.batch_template.0;
        if words.is_empty() {
            return Ok(());
        }
        self.batch_argv("", "")?;
        ensure!(
            words.iter().any(|word| word.contains("{problems}")),
            "`batch_command` needs {{problems}}, where the name of the file of problems goes"
        );
        ensure!(
            words.first() == self.template.0.first(),
            "`batch_command` must start the same program as `command`"
        );
        Ok(())
    }

    /// The warm-up calls and the timed calls, if `call_counts` names two fields that hold counts.
    fn counts(&self) -> Option<[u32; 2]> {
        let [warm_up, timed] = &*self.call_counts.0 else { return None };
        let count = |name: &str| u32::try_from(self.own_value(name)?.as_u64()?).ok();
        Some([count(warm_up)?, count(timed)?])
    }

    fn with_own(
        &self,
        mut declared: Map<String, Value>,
        wanted: &dyn Fn(Role) -> bool,
    ) -> Map<String, Value> {
        declared.shift_remove("fields");
        let own = self.own.0.iter().filter(|(name, _)| self.role(name).is_some_and(wanted));
        declared.extend(own.cloned());
        declared
    }
}

impl Kind for Command {
    fn title(&self) -> String {
        let program = self.template.0.first().and_then(|path| path.rsplit('/').next());
        let name = if self.name.is_empty() { program.unwrap_or("command") } else { &self.name };
        let shown = self.own.0.iter().filter(|(name, _)| self.role(name) != Some(Role::Effort));
        shown.fold(name.to_owned(), |title, (name, value)| {
            format!("{title} {name}={}", field::scalar_text(value).unwrap_or_default())
        })
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(
            !self.template.0.is_empty(),
            "a command problem needs `command`, the program and its arguments"
        );
        self.argv("")?;
        self.check_batch_command()?;
        ensure!(
            self.call_counts.0.is_empty() || self.counts().is_some(),
            "`call_counts` must name two fields with whole numbers: the warm-up calls, then the timed calls"
        );
        self.own.0.shrink_to_fit();
        let is_used =
            |name: &&str| self.template.0.iter().any(|word| word.contains(&format!("{{{name}}}")));
        if let Some(unused) = self.own_names().find(|name| !is_used(name)) {
            bail!(
                "the field `{unused}` would have no effect; add {{{unused}}} to `command`, or remove it"
            );
        }
        let mut listed = self.tunable.0.iter().chain(&*self.effort.0);
        match listed.find(|name| self.own_value(name).is_none()) {
            Some(name) => Err(spelling::unknown("field", name, self.own_names())),
            None => Ok(()),
        }
    }

    fn calls_per_launch(&self) -> u64 {
        self.counts().map_or(1, |[warm_up, timed]| u64::from(warm_up) + u64::from(timed))
    }

    fn limit_calls(&mut self, calls: u64) {
        let Some([mut warm_up, mut timed]) = self.counts() else { return };
        share_calls(calls, &mut warm_up, &mut timed);
        for (name, value) in &mut self.own.0 {
            if *name == self.call_counts.0[0] {
                *value = warm_up.into();
            } else if *name == self.call_counts.0[1] {
                *value = timed.into();
            }
        }
    }

    fn has_adjustable_counts(&self) -> bool {
        self.counts().is_some()
    }

    fn get(&self, name: &str) -> Option<Value> {
        let declared = || self.is_declared(name).then(|| self.get_field(name)).flatten();
        self.own_value(name).cloned().or_else(declared)
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        if self.is_declared(name) {
            return self.set_field(name, value);
        }
        self.own.assign(&json!({name: value}))
    }

    fn role(&self, name: &str) -> Option<Role> {
        let listed = |words: &Words| words.0.iter().any(|word| word == name);
        match self.declared().iter().find(|field| field.name == name) {
            Some(field) => Some(field.role),
            None if listed(&self.tunable) => Some(Role::Solution),
            None if listed(&self.effort) || listed(&self.call_counts) => Some(Role::Effort),
            None => self.own_value(name).map(|_| Role::Problem),
        }
    }

    fn fields(&self) -> Map<String, Value> {
        self.changed(&|role| role != Role::Place)
    }

    fn changed(&self, wanted: &dyn Fn(Role) -> bool) -> Map<String, Value> {
        self.with_own(with_roles(self.changes(), wanted), wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_in_braces_are_filled() {
        let filled = fill(r#"-m={m} {{m}} ${HOME} {"ns": [{m}]}"#, |_| Ok("{4}".to_owned()));
        assert_eq!(filled.unwrap(), r#"-m={4} {m} ${HOME} {"ns": [{4}]}"#);
    }
}
