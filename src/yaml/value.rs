//! Builds values from what `serde_yaml` reads. Its own `Value` would not limit what aliases expand
//! to, follow a chain of merge keys, allow a repeated key, or tell `yes` from `"yes"`.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};
use serde_json::{Map, Value};

use super::scalar::{as_written, typed_by_pyyaml};

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// A file that a person wrote for perfctl: a repeated key is a mistake.
    Strict,
    /// A file that a client wrote: the last of a repeated key wins.
    Lenient,
    /// A file meant for a Python program: as `Lenient`, and `yes`, `off` and `010` are not text.
    PyYaml,
}

/// The items of the list under `key`, at the top of a document, go to `take` and are not kept.
pub struct LongList<'a> {
    pub key: &'a str,
    pub take: &'a mut dyn FnMut(Value),
}

pub struct Builder<'a, 'list> {
    text: &'a str,
    reading: Reading,
    long_list: Option<LongList<'list>>,
    most_values: usize,
    /// A key counts as two, and 32 bytes of text as one more.
    values: usize,
    depth: usize,
    is_under_long_key: bool,
    /// The count of `values` at each number and truth value, if these are noted.
    pub typed_places: Option<Vec<usize>>,
    /// Those of an earlier reading, whose text this one asks for.
    pub places_as_written: Vec<usize>,
}

impl<'a, 'list> Builder<'a, 'list> {
    pub fn new(
        text: &'a str,
        reading: Reading,
        most_values: usize,
        long_list: Option<LongList<'list>>,
    ) -> Self {
        Self {
            text,
            reading,
            long_list,
            most_values,
            values: 0,
            depth: 0,
            is_under_long_key: false,
            typed_places: None,
            places_as_written: Vec::new(),
        }
    }

    fn typed<E>(&mut self, value: impl Into<Value>) -> Result<Value, E> {
        if let Some(places) = &mut self.typed_places {
            places.push(self.values);
        }
        Ok(value.into())
    }

    fn count<E: Error>(&mut self, values: usize) -> Result<(), E> {
        self.values += values;
        if self.values > self.most_values {
            return Err(E::custom(format_args!(
                "the file should be split or have fewer aliases: it expands past the limit of {} values",
                self.most_values
            )));
        }
        Ok(())
    }

    /// `word` is a slice of the text.
    fn is_marked_as_text(&self, word: &str) -> bool {
        let (before, rest) = self.text.split_at(word.as_ptr().addr() - self.text.as_ptr().addr());
        rest[word.len()..].starts_with(['"', '\'']) || before.trim_end().ends_with("!!str")
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'de, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Value, D::Error> {
        self.count(1)?;
        if self.places_as_written.binary_search(&self.values).is_ok() {
            return Ok(as_written(&String::deserialize(source)?));
        }
        self.depth += 1;
        let value = source.deserialize_any(&mut *self);
        self.depth -= 1;
        // The library gives this error no place, but gives one to any error of ours.
        value.map_err(|error| match error.to_string().as_str() {
            "repetition limit exceeded" => {
                Error::custom("aliases of aliases are past the limit of 100 for each value")
            }
            _ => error,
        })
    }
}

impl<'de> Visitor<'de> for &mut Builder<'de, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an integer of at most 64 bits")
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        self.typed(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        self.typed(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        self.typed(value)
    }

    /// JSON has no NaN or infinity, so they become text that `str::parse` reads back.
    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        if value.is_finite() { self.typed(value) } else { self.typed(value.to_string()) }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.count(text.len() / 32)?;
        Ok(text.into())
    }

    fn visit_borrowed_str<E: Error>(self, word: &'de str) -> Result<Value, E> {
        if self.reading == Reading::PyYaml
            && let Some(value) = typed_by_pyyaml(word)
            && !self.is_marked_as_text(word)
        {
            return Ok(value);
        }
        self.visit_str(word)
    }

    /// A tag, such as `!rrperfMachineSpecs`, is dropped.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let is_long = self.is_under_long_key && self.depth == 2;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            match &mut self.long_list {
                Some(long_list) if is_long => (long_list.take)(item),
                _ => items.push(item),
            }
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Value, A::Error> {
        let mut own = Map::new();
        let mut merged = Vec::new();
        while let Some(key) = mapping.next_key_seed(Key { reading: self.reading, earlier: &own })? {
            self.count(2 + key.len() / 32)?;
            if self.depth == 1 {
                self.is_under_long_key =
                    self.long_list.as_ref().is_some_and(|list| list.key.eq_ignore_ascii_case(&key));
            }
            match mapping.next_value_seed(&mut *self)? {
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
                return Err(Error::custom("`<<` takes a mapping or a list of them"));
            };
            all.extend(source);
        }
        all.extend(own);
        Ok(Value::Object(all))
    }
}

/// A repeated key is refused while it is read, so that the error has the key's line.
struct Key<'a> {
    reading: Reading,
    earlier: &'a Map<String, Value>,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<String, D::Error> {
        source.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a word or a number as the key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        if self.reading == Reading::Strict && self.earlier.contains_key(key) {
            return Err(E::custom(format_args!("`{key}` is given twice; remove one")));
        }
        Ok(key.to_owned())
    }
}
