//! The names and values that each dialect accepts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::Dialect;
use crate::yaml::{self, Reading};

#[derive(Deserialize)]
pub struct ByDialect<T> {
    both: T,
    classic: T,
    lite: T,
    /// What lite5 adds to `lite`, or changes.
    lite5: T,
}

#[derive(Deserialize)]
pub struct Vocabulary {
    globals: ByDialect<Vec<String>>,
    globals_gone_in_lite5: Vec<String>,
    pub problem_type: ByDialect<Vec<String>>,
    pub logic: ByDialect<Vec<String>>,
    /// Input, output and compute type, as `H/H/S`.
    gemm_types: ByDialect<Vec<String>>,
    pub parameters: ByDialect<BTreeMap<String, String>>,
    /// The parameters that lite5 wants as `true` or `false`, where older ones take 1 and 0 too.
    pub switches: Vec<String>,
    pub ductile: Vec<String>,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let document = yaml::document(include_str!("vocabulary.yaml"), Reading::Strict);
    Vocabulary::deserialize(document.expect("valid YAML")).expect("a whole vocabulary")
});

impl Vocabulary {
    pub fn globals(&self, dialect: Dialect) -> Vec<&str> {
        let mut names = self.globals.of(dialect);
        if dialect == Dialect::Lite5 {
            names.retain(|name| !self.globals_gone_in_lite5.iter().any(|gone| gone == name));
        }
        names
    }
}

impl<T> ByDialect<T> {
    /// The most particular first.
    fn parts(&self, dialect: Dialect) -> Vec<&T> {
        match dialect {
            Dialect::Classic => vec![&self.classic, &self.both],
            Dialect::Lite4 => vec![&self.lite, &self.both],
            Dialect::Lite5 => vec![&self.lite5, &self.lite, &self.both],
        }
    }
}

impl ByDialect<Vec<String>> {
    pub fn of(&self, dialect: Dialect) -> Vec<&str> {
        self.parts(dialect).into_iter().flatten().map(String::as_str).collect()
    }
}

impl ByDialect<BTreeMap<String, String>> {
    pub fn of(&self, dialect: Dialect) -> Vec<&str> {
        self.parts(dialect).into_iter().flat_map(BTreeMap::keys).map(String::as_str).collect()
    }

    /// The values that the parameter takes, if this is not one of them.
    pub fn refusal(&self, dialect: Dialect, name: &str, value: &Value) -> Option<&str> {
        let valid = self.parts(dialect).into_iter().find_map(|part| part.get(name))?;
        let number = value.as_f64().or(value.as_bool().map(f64::from));
        let allows = |word: &str| {
            let (first, last) = word.split_once("..").unwrap_or((word, word));
            match (number, first.parse::<f64>(), last.parse::<f64>()) {
                (Some(number), Ok(first), Ok(last)) => (first..=last).contains(&number),
                _ => word == "any" || value == word || value == "",
            }
        };
        (!valid.split(' ').any(allows)).then_some(valid)
    }
}

impl Dialect {
    pub fn has_parameter(self, name: &str) -> bool {
        VOCABULARY.parameters.of(self).contains(&name)
    }

    /// `types` is like `H/H/S`. Those of lite5 are not listed.
    pub fn has_gemm(self, types: &str) -> bool {
        self == Self::Lite5 || VOCABULARY.gemm_types.of(self).contains(&types)
    }

    pub fn has_global(self, name: &str) -> bool {
        VOCABULARY.globals(self).contains(&name)
    }
}
