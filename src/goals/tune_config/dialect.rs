//! The three kinds of Tensile, and the names and values that each accepts.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::yaml::{self, Reading};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Tensile 4, rocBLAS's generator
    Classic,
    /// TensileLite 4, hipBLASLt's generator up to ROCm 6
    Lite4,
    /// TensileLite 5
    Lite5,
}

#[derive(Deserialize)]
pub struct ByDialect<T> {
    both: T,
    classic: T,
    lite: T,
}

#[derive(Deserialize)]
pub struct Vocabulary {
    pub globals: ByDialect<Vec<String>>,
    pub problem_type: ByDialect<Vec<String>>,
    pub logic: ByDialect<Vec<String>>,
    /// Input, output and compute type, as `H/H/S`.
    pub gemm_types: ByDialect<Vec<String>>,
    pub parameters: ByDialect<BTreeMap<String, String>>,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let document = yaml::document(include_str!("vocabulary.yaml"), Reading::Strict);
    Vocabulary::deserialize(document.expect("valid YAML")).expect("a whole vocabulary")
});

impl<T> ByDialect<T> {
    fn parts(&self, dialect: Dialect) -> [&T; 2] {
        [&self.both, if dialect.is_lite() { &self.lite } else { &self.classic }]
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
    pub fn is_lite(self) -> bool {
        self != Self::Classic
    }

    pub fn name(self) -> &'static str {
        ["classic", "lite4", "lite5"][self as usize]
    }

    /// The version that the vocabulary was taken from. For lite5 it is only near.
    pub fn version(self) -> (u32, u32) {
        [(4, 44), (4, 33), (5, 0)][self as usize]
    }

    /// The dialect and version of the `Tensile` package folder.
    pub fn of_package(package: &Path) -> (Self, Option<(u32, u32)>) {
        let init = crate::text::read(&package.join("__init__.py")).unwrap_or_default();
        let version = init.lines().find_map(|line| {
            major_minor(line.strip_prefix("__version__")?.trim_matches([' ', '=', '"', '\'']))
        });
        let is_lite = package.join("Activation.py").exists()
            || package.parent().is_some_and(|parent| parent.ends_with("tensilelite"));
        match version {
            Some((5.., _)) => (Self::Lite5, version),
            _ if is_lite => (Self::Lite4, version),
            _ => (Self::Classic, version),
        }
    }
}

pub fn major_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
