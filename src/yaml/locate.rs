//! Finds the line of a value after the document has been read, for error messages. `serde_yaml`
//! tells a place in two ways: an error has one, and a key is a slice of the text.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::anchors;

#[derive(Clone, Debug)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The line, from 1, of the value at `path`, or of the deepest part of `path` that exists.
/// The line of a mapping's value is that of its key.
pub fn line_of(text: &str, path: &[Step]) -> usize {
    let text = anchors::made_unique(super::typed::cleaned(text));
    let mut walk = Walk { path, last_key: None };
    let stop = walk.deserialize(serde_yaml::Deserializer::from_str(&text)).err();
    match walk.last_key {
        Some(key) => lines_of_keys(&text, &[key])[0],
        None => stop.and_then(|error| error.location()).map_or(1, |place| place.line()),
    }
}

/// The line of each item of the list under a key, in every document of the text, as far as the
/// first item that is not a mapping.
pub fn lines_of_items(text: &str, key: &str) -> Vec<usize> {
    let text = anchors::made_unique(super::typed::cleaned(text));
    let mut items = Items { key, first_keys: Vec::new() };
    let stop = serde_yaml::Deserializer::from_str(&text)
        .find_map(|document| document.deserialize_map(&mut items).err());
    let mut lines = lines_of_keys(&text, &items.first_keys);
    lines.extend(stop.and_then(|error| error.location()).map(|place| place.line()));
    lines
}

/// Each key is a slice of the text.
fn lines_of_keys(text: &str, keys: &[&str]) -> Vec<usize> {
    let mut line_ends = Vec::new();
    for (index, end) in text.match_indices(['\n', '\r']) {
        if !text[index..].starts_with("\r\n") {
            line_ends.push(end.as_ptr());
        }
    }
    keys.iter().map(|key| 1 + line_ends.partition_point(|end| *end < key.as_ptr())).collect()
}

/// Follows a path as far as it exists, and stops there with an error.
struct Walk<'a, 'text> {
    path: &'a [Step],
    /// Set if the last step taken was a key.
    last_key: Option<&'text str>,
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a mapping")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant::<IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if let [Step::Index(index), rest @ ..] = self.path {
            for _ in 0..*index {
                list.next_element::<IgnoredAny>()?;
            }
            self.path = rest;
            let list_key = self.last_key.take();
            list.next_element_seed(&mut *self)?;
            self.last_key = list_key;
        }
        Err(Error::custom("the path ends here"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<(), A::Error> {
        if let [Step::Key(wanted), rest @ ..] = self.path {
            while let Some(key) = mapping.next_key::<&str>()? {
                if key == wanted {
                    self.path = rest;
                    self.last_key = Some(key);
                    return mapping.next_value_seed(self);
                }
                mapping.next_value::<IgnoredAny>()?;
            }
        }
        Err(Error::custom("the path ends here"))
    }
}

/// Collects the first key of each mapping in the list under `key`.
struct Items<'a, 'text> {
    key: &'a str,
    first_keys: Vec<&'text str>,
}

impl<'de> DeserializeSeed<'de> for &mut Items<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Items<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of mappings")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut document: A) -> Result<(), A::Error> {
        while let Some(key) = document.next_key::<String>()? {
            if key == self.key {
                document.next_value_seed(&mut *self)?;
            } else {
                document.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(item) = list.next_element::<IndexMap<&str, IgnoredAny>>()? {
            // An empty item has no key to tell its place, and takes that of the one before.
            let first_key = item.keys().next().or(self.first_keys.last());
            self.first_keys.push(first_key.copied().unwrap_or_default());
        }
        Ok(())
    }
}
