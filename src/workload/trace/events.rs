//! A trace's events, one at a time. A trace of one step can be hundreds of megabytes.

use std::fmt;
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub cat: String,
    pub name: String,
    pub pid: Value,
    pub tid: Value,
    /// Its start and its length, in microseconds.
    pub ts: Value,
    pub dur: Value,
    pub args: Args,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Args {
    /// Ties a kernel to the operator that launched it.
    #[serde(rename = "External id", alias = "external id")]
    pub external_id: Option<u64>,
    /// Ties a kernel to the runtime's call that launched it.
    pub correlation: Option<u64>,
    #[serde(rename = "Input Dims", alias = "Input dims")]
    pub dims: Vec<Value>,
    #[serde(rename = "Input Strides")]
    pub strides: Vec<Value>,
    #[serde(rename = "Input type")]
    pub types: Vec<Value>,
    #[serde(rename = "Concrete Inputs")]
    pub scalars: Vec<Value>,
}

/// The events are a list, on its own or under `traceEvents`.
pub fn each(source: impl Read, take: &mut dyn FnMut(Event)) -> serde_json::Result<()> {
    let mut reader =
        serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 18, source));
    Events(take).deserialize(&mut reader)?;
    reader.end()
}

struct Events<'a>(&'a mut dyn FnMut(Event));

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a profiler's trace")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            if key == "traceEvents" {
                members.next_value_seed(Events(self.0))?;
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            (self.0)(event);
        }
        Ok(())
    }
}
