//! Reads YAML within limits, with aliases and merge keys applied.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::events::{Event, Events, Fault, Located};
use super::scalar;

/// Values in one file once aliases are expanded. 32 bytes of text count as one more.
const MAX_VALUES: usize = 4_000_000;
const MAX_DEPTH: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// A file that a person wrote for perfctl: a repeated key is a mistake.
    Strict,
    /// A file that a client wrote: the last of a repeated key wins.
    Lenient,
    /// A file meant for a Python program: as `Lenient`, and `yes`, `off` and `010` are not text.
    PyYaml,
}

/// Every document in `text` that is not empty.
pub fn documents(text: &str, reading: Reading) -> Result<Vec<Value>> {
    Reader::new(text, reading).documents()
}

/// The document in a file that a program wrote, which may be far past the usual limits.
pub fn large_document(path: &Path, reading: Reading) -> Result<Value> {
    let read = || {
        let text = std::io::read_to_string(crate::text::decoded(crate::files::open(path)?))?;
        let mut reader = Reader::new(&text, reading);
        reader.most_values = MAX_VALUES.max(text.len());
        only(reader.documents()?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The one document in `text`, or null.
pub fn document(text: &str, reading: Reading) -> Result<Value> {
    only(documents(text, reading)?)
}

/// As `document`, but the items of the list under `key` go to `take` as they are read, so that a
/// long list is never in memory at once.
pub fn document_without_items(
    text: &str,
    reading: Reading,
    key: &str,
    take: &mut dyn FnMut(Value),
) -> Result<Value> {
    let mut reader = Reader::new(text, reading);
    reader.long_list = Some(LongList { key, take });
    only(reader.documents()?)
}

fn only(mut documents: Vec<Value>) -> Result<Value> {
    ensure!(documents.len() <= 1, "expected one YAML document, but a `---` line starts another");
    Ok(documents.pop().unwrap_or_default())
}

struct LongList<'a> {
    key: &'a str,
    take: &'a mut dyn FnMut(Value),
}

struct Anchored {
    value: Value,
    /// What it counts towards the limit on values.
    size: usize,
    height: usize,
}

struct Reader<'a> {
    events: Events<'a>,
    reading: Reading,
    long_list: Option<LongList<'a>>,
    anchors: HashMap<String, Anchored>,
    values: usize,
    most_values: usize,
    /// The line of the latest event.
    line: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, reading: Reading) -> Self {
        let (events, anchors) = (Events::of(text), HashMap::new());
        Self {
            events,
            reading,
            long_list: None,
            anchors,
            values: 0,
            most_values: MAX_VALUES,
            line: 1,
        }
    }

    fn documents(mut self) -> Result<Vec<Value>> {
        let mut found = Vec::new();
        while let Some(start) = self.next_member()? {
            match self.value(start, 0)? {
                Value::Null => {}
                value => found.push(value),
            }
        }
        Ok(found)
    }

    /// The start of the next value, or `None` at the end of the list, mapping or text.
    fn next_member(&mut self) -> Result<Option<Located>> {
        let next = self.events.next()?;
        self.line = next.line;
        Ok(Some(next).filter(|next| !matches!(next.event, Event::End | Event::StreamEnd)))
    }

    fn fault(&self, problem: impl Into<String>) -> Fault {
        Fault { problem: problem.into(), line: self.line }
    }

    fn count(&mut self, values: usize) -> Result<()> {
        self.values += values;
        if self.values > self.most_values {
            bail!(self.fault(format!(
                "the file should be split or have fewer aliases: it expands past the limit of {} values",
 self.most_values
            )));
        }
        Ok(())
    }

    fn refuse_too_deep(&self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            bail!(self.fault(format!("lists and mappings nest past the limit of {MAX_DEPTH}")));
        }
        Ok(())
    }

    fn value(&mut self, start: Located, depth: usize) -> Result<Value> {
        self.refuse_too_deep(depth)?;
        let before = self.values;
        self.count(1)?;
        let value = match start.event {
            Event::Scalar { text, is_quoted } => self.scalar(text, is_quoted)?,
            Event::Alias(name) => self.alias(&name, depth)?,
            Event::ListStart => self.list(depth)?,
            Event::MappingStart => self.mapping(depth)?,
            Event::End | Event::StreamEnd => Value::Null,
        };
        if let Some(name) = start.anchor {
            let size = self.values - before;
            // The copy that is kept for aliases takes memory too.
            self.count(size)?;
            let anchored = Anchored { size, height: height(&value), value: value.clone() };
            self.anchors.insert(name, anchored);
        }
        Ok(value)
    }

    fn scalar(&mut self, text: String, is_quoted: bool) -> Result<Value> {
        self.count(text.len() / 32)?;
        if is_quoted {
            return Ok(text.into());
        }
        let Some(value) = scalar::typed(text) else {
            bail!(self.fault("an integer has more than 64 bits"));
        };
        let word = value.as_str().filter(|_| self.reading == Reading::PyYaml);
        Ok(word.and_then(scalar::typed_by_pyyaml).unwrap_or(value))
    }

    fn alias(&mut self, name: &str, depth: usize) -> Result<Value> {
        let Some(&Anchored { size, height, .. }) = self.anchors.get(name) else {
            bail!(self.fault(format!("unknown anchor `{name}`")));
        };
        self.count(size)?;
        self.refuse_too_deep(depth + height)?;
        Ok(self.anchors[name].value.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        while let Some(start) = self.next_member()? {
            items.push(self.value(start, depth + 1)?);
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn key(&mut self, start: Located) -> Result<String> {
        let Event::Scalar { text, .. } = start.event else {
            bail!(self.fault("a key must be a word or a number"));
        };
        self.count(2 + text.len() / 32)?;
        Ok(text)
    }

    fn value_under(&mut self, key: &str, depth: usize) -> Result<Value> {
        let Some(start) = self.next_member()? else { return Ok(Value::Null) };
        let is_long_list = depth == 1
            && matches!(start.event, Event::ListStart)
            && start.anchor.is_none()
            && self.long_list.as_ref().is_some_and(|list| list.key.eq_ignore_ascii_case(key));
        if !is_long_list {
            return self.value(start, depth);
        }
        while let Some(start) = self.next_member()? {
            let item = self.value(start, depth + 1)?;
            if let Some(list) = &mut self.long_list {
                (list.take)(item);
            }
        }
        Ok(Value::Array(Vec::new()))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut own = Map::new();
        let mut merged = Vec::new();
        while let Some(start) = self.next_member()? {
            let key = self.key(start)?;
            if self.reading == Reading::Strict && own.contains_key(&key) {
                bail!(self.fault(format!("`{key}` is given twice; remove one from the mapping")));
            }
            match self.value_under(&key, depth + 1)? {
                Value::Array(sources) if key == "<<" => merged.extend(sources),
                source if key == "<<" => merged.push(source),
                value => drop(own.insert(key, value)),
            }
        }
        if merged.is_empty() {
            // Collecting leaves no spare room, which is most of a small mapping.
            return Ok(Value::Object(own.into_iter().collect()));
        }
        // The mapping's own keys win, then the earlier of the merged mappings.
        let mut all = Map::new();
        for source in merged.into_iter().rev() {
            let Value::Object(source) = source else {
                bail!(self.fault("`<<` takes a mapping or a list of them"));
            };
            all.extend(source);
        }
        all.extend(own);
        Ok(Value::Object(all))
    }
}

fn height(value: &Value) -> usize {
    let highest_member = match value {
        Value::Array(items) => items.iter().map(height).max(),
        Value::Object(members) => members.values().map(height).max(),
        _ => None,
    };
    highest_member.map_or(0, |highest| highest + 1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn chained_merge_keys_apply() {
        let text = "a: &a {x: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: *b, y: 3}";
        let value = document(text, Reading::Strict).unwrap();
        assert_eq!(value["c"], json!({"x": 1, "y": 3}));
    }

    #[test]
    fn a_repeated_key_is_refused_only_in_strict_reading() {
        assert!(document("a: 1\na: 2", Reading::Strict).is_err());
        assert_eq!(document("a: 1\na: 2", Reading::Lenient).unwrap()["a"], 2);
    }

    #[test]
    fn pyyaml_reading_retypes_only_unquoted_words() {
        let value = document("[000, '000', yes, \"yes\", 010, N]", Reading::PyYaml).unwrap();
        assert_eq!(value, json!([0, "000", true, "yes", 8, "N"]));
    }

    #[test]
    fn unquoted_words_have_their_yaml_types() {
        let text = "[~, True, -7, 0x10, 010, 1e3, .5, -.inf, 4.2.0, !!str 5, !own 5, 1..4]";
        let typed = json!([null, true, -7, 16, "010", 1e3, 0.5, "-inf", "4.2.0", "5", 5, "1..4"]);
        assert_eq!(document(text, Reading::Strict).unwrap(), typed);
    }

    #[test]
    fn aliases_cannot_nest_past_the_limit() {
        let links = (1..200).map(|level| format!("- &a{level} [*a{}]\n", level - 1));
        let text = format!("- &a0 x\n{}", links.collect::<String>());
        let error = document(&text, Reading::Strict).unwrap_err();
        assert!(error.to_string().contains("limit of 128"), "{error}");
    }
}
