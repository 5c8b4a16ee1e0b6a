//! Finds the line of a value after the document has been read, for error messages.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, Visitor};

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
pub fn line_of(text: &str, path: &[Step]) -> usize {
    // The library gives positions only to errors, so walk to the value and fail there.
    Walk(path)
        .deserialize(serde_yaml::Deserializer::from_str(text))
        .err()
        .and_then(|error| error.location())
        .map_or(1, |location| location.line())
}

/// The line that an error from reading a document points at.
pub fn line_of_error(error: &anyhow::Error) -> Option<usize> {
    Some(error.downcast_ref::<serde_yaml::Error>()?.location()?.line())
}

/// Has no `visit_` method for scalars, so reaching one is an error too.
struct Walk<'a>(&'a [Step]);

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or mapping")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let [Step::Index(index), rest @ ..] = self.0 {
            for _ in 0..*index {
                items.next_element::<IgnoredAny>()?;
            }
            items.next_element_seed(Walk(rest))?;
        }
        Err(de::Error::custom("here"))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        if let [Step::Key(name), rest @ ..] = self.0 {
            let last = rest.is_empty();
            while let Some(found) = entries.next_key_seed(Key { name, last })? {
                if found {
                    return entries.next_value_seed(Walk(rest));
                }
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Err(de::Error::custom("here"))
    }
}

/// Fails on the path's last key, whose value may start on a later line.
struct Key<'a> {
    name: &'a str,
    last: bool,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = bool;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<bool, E> {
        if key == self.name && self.last {
            return Err(E::custom("here"));
        }
        Ok(key == self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_keys_and_items() {
        let text = "a: 1\nb:\n  - x\n  - c:\n      d: 1\n";
        assert_eq!(line_of(text, &["b".into()]), 2);
        assert_eq!(line_of(text, &["b".into(), 0.into()]), 3);
        assert_eq!(line_of(text, &["b".into(), 1.into(), "c".into(), "d".into()]), 5);
    }
}
