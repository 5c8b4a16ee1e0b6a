//! The settings of a model's text decoder, as transformers reads them.

use std::cell::RefCell;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::architectures::{self, Architecture};
use crate::text::excerpt;

/// Where a model with several parts keeps its decoder.
const NESTED: [&str; 4] = ["text_config", "llm_config", "language_config", "thinker_config"];
/// Far above any model, and small enough that no product of three sizes overflows.
const MOST_SIZE: u64 = 1 << 21;

pub struct Config<'a> {
    /// The whole file first, and the decoder's own mapping last.
    levels: Vec<&'a Map<String, Value>>,
    pub architecture: &'static Architecture,
    /// The keys that were missing, and the defaults that stood in.
    defaulted: RefCell<IndexMap<&'static str, u64>>,
}

impl<'a> Config<'a> {
    pub fn new(file: &'a Value) -> Result<Self> {
        let mut own =
            file.as_object().context("expected a mapping, as in a model's config.json")?;
        let mut levels = vec![own];
        while let Some(inner) = NESTED.iter().find_map(|key| own.get(*key)?.as_object()) {
            own = inner;
            levels.push(own);
        }
        let model_type = levels.iter().rev().find_map(|level| level.get("model_type")?.as_str());
        let architecture = architectures::find(model_type.context("it has no model_type")?)?;
        let classes = file["architectures"].as_array().into_iter().flatten();
        for class in classes.filter_map(Value::as_str) {
            let generates = class.ends_with("ForCausalLM") || class.ends_with("Generation");
            // An EAGLE draft has its target's model_type, and other layers.
            ensure!(
                generates && !class.contains("Eagle"),
                "the architecture {} is not a plain decoder, so its GEMMs are not known; {}",
                excerpt(class, 60),
                architectures::USE_A_LOG
            );
        }
        Ok(Self { levels, architecture, defaulted: RefCell::default() })
    }

    pub fn is_nested(&self) -> bool {
        self.levels.len() > 1
    }

    pub fn get(&self, key: &str) -> Option<&'a Value> {
        self.levels.last()?.get(key).filter(|value| !value.is_null())
    }

    /// A setting that may stand at any level. The outermost wins.
    pub fn of_whole(&self, keys: &[&str]) -> Option<&'a Value> {
        let values =
            self.levels.iter().flat_map(|level| keys.iter().filter_map(|key| level.get(*key)));
        values.into_iter().find(|value| !value.is_null())
    }

    /// `None` where the key is null, or is missing and the architecture has no default for it.
    pub fn number(&self, key: &'static str) -> Result<Option<u64>> {
        let Some(value) = self.levels.last().and_then(|own| own.get(key)) else {
            let default = self.architecture.defaults.iter().find(|(name, _)| *name == key);
            self.defaulted.borrow_mut().extend(default.copied());
            return Ok(default.map(|(_, number)| *number));
        };
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        match number {
            _ if value.is_null() => Ok(None),
            Some(number) if number.fract() == 0.0 && (0.0..=MOST_SIZE as f64).contains(&number) => {
                Ok(Some(number as u64))
            }
            _ => bail!(
                "{key} must be a whole number up to {MOST_SIZE}, and is {}",
                excerpt(&value.to_string(), 40)
            ),
        }
    }

    pub fn size(&self, key: &'static str) -> Result<u64> {
        let size = self.number(key)?.with_context(|| format!("it has no {key}; add it"))?;
        ensure!(size > 0, "{key} must be at least 1");
        Ok(size)
    }

    /// The size under the first of these keys that the file has.
    pub fn any_size(&self, keys: &[&'static str]) -> Result<u64> {
        self.size(keys.iter().find(|key| self.get(key).is_some()).unwrap_or(&keys[0]))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        let read =
            |value: &Value| value.as_bool().with_context(|| format!("{key} must be true or false"));
        self.get(key).map(read).transpose()
    }

    /// The numbers of the decoder layers that a key lists.
    pub fn layer_list(&self, key: &str) -> Result<Option<Vec<u64>>> {
        let numbers = |value: &Value| -> Option<Vec<u64>> {
            value.as_array()?.iter().map(Value::as_u64).collect()
        };
        let read =
            |value| numbers(value).with_context(|| format!("{key} must list layers' numbers"));
        self.get(key).map(read).transpose()
    }

    pub fn note_of_defaults(&self) -> Option<String> {
        let defaulted = self.defaulted.borrow();
        let settings =
            Vec::from_iter(defaulted.iter().map(|(key, value)| format!("{key}={value}")));
        (!settings.is_empty()).then(|| {
            format!("what it does not give has transformers' default: {}", settings.join(", "))
        })
    }
}
