//! A trace's events, one at a time. A trace of one step can be hundreds of megabytes.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::text::MAX_BYTES;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    #[serde(deserialize_with = "text")]
    pub cat: String,
    #[serde(deserialize_with = "text")]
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
    #[serde(rename = "External id", alias = "external id", deserialize_with = "id")]
    pub external_id: Option<u64>,
    /// Ties a kernel to the runtime's call that launched it.
    #[serde(deserialize_with = "id")]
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

/// A tool that rewrites a trace may leave an id as text or with a decimal point.
fn id<'de, D: Deserializer<'de>>(source: D) -> Result<Option<u64>, D::Error> {
    let value = Value::deserialize(source)?;
    let rewritten = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    Ok(value.as_u64().or_else(|| rewritten().map(|id| id as u64)))
}

fn text<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(source)?.unwrap_or_default())
}

/// The events are a list, on its own or under `traceEvents`.
pub fn each(source: impl Read, take: &mut dyn FnMut(Event)) -> serde_json::Result<()> {
    let held = Cell::new(Some(0));
    let source = BufReader::with_capacity(1 << 18, Limited { source, held: &held });
    let mut reader = serde_json::Deserializer::from_reader(source);
    Events { take, held: &held }.deserialize(&mut reader)?;
    reader.end()
}

/// The bytes that were read for the event or key in hand. `None` while a value is only passed over,
/// which takes no memory.
type Held = Cell<Option<u64>>;

struct Limited<'a, R> {
    source: R,
    held: &'a Held,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.held.set(self.held.get().map(|bytes| bytes + length as u64));
        if self.held.get() > Some(MAX_BYTES) {
            let why = format!("an event is over the limit of {} MiB", MAX_BYTES >> 20);
            return Err(io::Error::other(why));
        }
        Ok(length)
    }
}

struct Events<'a> {
    take: &'a mut dyn FnMut(Event),
    held: &'a Held,
}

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
                members.next_value_seed(Events { take: self.take, held: self.held })?;
            } else {
                self.held.set(None);
                members.next_value::<IgnoredAny>()?;
            }
            self.held.set(Some(0));
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            (self.take)(event);
            self.held.set(Some(0));
        }
        Ok(())
    }
}
