//! What a client's `--help` says that it accepts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each option's description, by its lower-case name without dashes. Empty when the client was
/// not asked or did not answer, and then the newest version is assumed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Help(BTreeMap<String, String>);

impl Help {
    pub const UNKNOWN: Self = Self(BTreeMap::new());

    /// Takes names only from the start of a line, because descriptions mention other options.
    pub fn parse(text: &str) -> Self {
        let mut options = BTreeMap::new();
        let mut current: Vec<String> = Vec::new();
        for line in text.lines() {
            let words = line.split([' ', '\t', ',', '|']).filter(|word| !word.is_empty());
            let is_name = |word: &&str| {
                word.starts_with('-')
                    && word.trim_start_matches('-').starts_with(char::is_alphabetic)
            };
            let names: Vec<_> = words
                .take_while(is_name)
                .map(|name| name.trim_start_matches('-').to_lowercase())
                .collect();
            if !names.is_empty() || line.trim().is_empty() {
                current = names;
            }
            for name in &current {
                let description: &mut String = options.entry(name.clone()).or_default();
                description.extend(line.split_whitespace().flat_map(|word| [word, " "]));
            }
        }
        Self(options)
    }

    pub fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether the client is known not to have the option.
    pub fn lacks(&self, option: &str) -> bool {
        self.is_known() && self.describe(option).is_none()
    }

    /// Whether the option's description holds this text.
    pub fn says(&self, option: &str, text: &str) -> bool {
        self.describe(option).is_some_and(|description| description.contains(text))
    }

    pub fn describe(&self, option: &str) -> Option<&str> {
        self.0.get(&option.to_lowercase()).map(String::as_str)
    }
}
