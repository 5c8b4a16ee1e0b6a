//! Reads YAML within limits, with merge keys applied.

use std::cell::Cell;
use std::fmt;

use anyhow::{Result, bail};
use serde::de::{self, DeserializeSeed, VariantAccess, Visitor};
use serde_json::{Map, Value};

/// Values in one file once aliases are expanded. 32 bytes of text count as one more.
const MAX_VALUES: usize = 4_000_000;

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
    documents_within(text, reading, MAX_VALUES)
}

/// The document in a file that a program wrote, which may be far past the usual limits.
pub fn large_document(path: &std::path::Path, reading: Reading) -> Result<Value> {
    let read = || {
        let text = std::io::read_to_string(crate::text::decoded(std::fs::File::open(path)?))?;
        only(documents_within(&text, reading, MAX_VALUES.max(text.len()))?)
    };
    anyhow::Context::with_context(read(), || format!("cannot read {}", path.display()))
}

fn documents_within(text: &str, reading: Reading, most_values: usize) -> Result<Vec<Value>> {
    let budget = Cell::new(most_values);
    let reader = Reader { text, reading, budget: &budget };
    let mut found = Vec::new();
    // The library repeats a syntax error for ever, so the first one must end the loop.
    for document in serde_yaml::Deserializer::from_str(text) {
        match reader.deserialize(document)? {
            Value::Null => {}
            value => found.push(value),
        }
    }
    Ok(found)
}

/// The one document in `text`, or null.
pub fn document(text: &str, reading: Reading) -> Result<Value> {
    only(documents(text, reading)?)
}

fn only(mut found: Vec<Value>) -> Result<Value> {
    if found.len() > 1 {
        bail!("expected one YAML document, but a `---` line starts another");
    }
    Ok(found.pop().unwrap_or_default())
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    reading: Reading,
    budget: &'a Cell<usize>,
}

impl Reader<'_> {
    fn spend<E: de::Error>(self, values: usize) -> Result<(), E> {
        let left = self.budget.get().checked_sub(values).ok_or_else(|| {
            E::custom(format_args!(
                "the file expands past the limit of {MAX_VALUES} values; split it or use fewer aliases"
            ))
        })?;
        self.budget.set(left);
        Ok(())
    }

    /// The library does not say how a scalar was written, but a borrowed one points into the source.
    fn is_unquoted(self, scalar: &str) -> bool {
        let offset = (scalar.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        let before = self.text.get(..offset);
        before.is_some_and(|before| !before.ends_with(['"', '\'']) && !before.ends_with("!!str "))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(1)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value, with integers of at most 64 bits")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    /// JSON has no `.nan` or `.inf`, so they become text that `str::parse` reads back.
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(if value.is_finite() { value.into() } else { value.to_string().into() })
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        self.spend(value.len() / 32)?;
        let retyped = (self.reading == Reading::PyYaml && self.is_unquoted(value))
            .then(|| super::pyyaml_scalar(value));
        Ok(retyped.flatten().unwrap_or_else(|| value.into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(self)? {
            list.push(item);
        }
        list.shrink_to_fit();
        Ok(Value::Array(list))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut own = Map::new();
        let mut merged = Vec::new();
        while let Some(key) = entries.next_key::<String>()? {
            self.spend(2 + key.len() / 32)?;
            if self.reading == Reading::Strict && own.contains_key(&key) {
                return Err(de::Error::custom(format_args!(
                    "`{key}` is given twice; remove one from the mapping"
                )));
            }
            match entries.next_value_seed(self)? {
                Value::Array(sources) if key == "<<" => merged.extend(sources),
                source if key == "<<" => merged.push(source),
                value => drop(own.insert(key, value)),
            }
        }
        if merged.is_empty() {
            return Ok(Value::Object(own));
        }
        // The mapping's own keys win, then the earlier of the merged mappings.
        let mut all = Map::new();
        for source in merged.into_iter().rev() {
            let Value::Object(source) = source else {
                return Err(de::Error::custom("`<<` takes a mapping or a list of them"));
            };
            all.extend(source);
        }
        all.extend(own);
        Ok(Value::Object(all))
    }

    /// A tag, such as `!rrperfMachineSpecs`, is dropped.
    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (_, content) = tagged.variant::<de::IgnoredAny>()?;
        content.newtype_variant_seed(self)
    }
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
}
