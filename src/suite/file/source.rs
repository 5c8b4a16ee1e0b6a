//! A suite file as read, and places within it that errors can name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use crate::problem::field::{expected, scalar_text};
use crate::spelling;
use crate::suite::builtin::{self, Builtin};
use crate::yaml::{self, Step};

/// How deep includes, and presets within presets, may nest.
pub const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub enum Origin {
    Builtin(Builtin),
    File(PathBuf),
}

impl Origin {
    pub fn name(&self) -> String {
        match self {
            Self::Builtin(suite) => suite.name.to_owned(),
            Self::File(path) => path.display().to_string(),
        }
    }

    /// The same for every path that reaches one file.
    pub fn identity(&self) -> String {
        match self {
            Self::Builtin(suite) => suite.name.to_owned(),
            Self::File(path) => path.canonicalize().as_ref().unwrap_or(path).display().to_string(),
        }
    }

    pub fn dir(&self) -> &Path {
        match self {
            Self::Builtin(_) => Path::new(""),
            Self::File(path) => path.parent().unwrap_or(Path::new("")),
        }
    }

    /// What `name` means here: a neighbour first, then any built-in suite.
    pub fn resolve(&self, name: &str) -> Result<Self> {
        let neighbour = match self {
            Self::Builtin(suite) => {
                builtin::exact(&format!("{}/{name}", suite.family())).map(Self::Builtin)
            }
            Self::File(_) => {
                Some(self.dir().join(name)).filter(|path| path.is_file()).map(Self::File)
            }
        };
        neighbour.map_or_else(|| builtin::find(name).map(Self::Builtin), Ok)
    }
}

pub struct Source {
    pub origin: Origin,
    text: String,
    value: Value,
    /// The items under `problems`, as JSON, which takes a tenth of the memory that values do.
    entries: Vec<String>,
}

impl Source {
    pub fn read(origin: Origin) -> Result<Self> {
        let text = match &origin {
            Origin::Builtin(suite) => suite.text.to_owned(),
            Origin::File(path) => crate::text::read(path)?,
        };
        Self::parse(origin, text)
    }

    pub fn parse(origin: Origin, text: String) -> Result<Self> {
        let mut entries = Vec::new();
        let mut keep = |entry: Value| entries.push(entry.to_string());
        let value = yaml::suite_document(&text, "problems", &mut keep)
            .with_context(|| format!("{} is not valid YAML", origin.name()))?;
        Ok(Self { origin, text, value, entries })
    }

    /// Calls `take` with each entry. `problems` is the node of that key.
    pub fn each_entry(
        &self,
        problems: &Node,
        mut take: impl FnMut(&Node) -> Result<()>,
    ) -> Result<()> {
        for (index, json) in self.entries.iter().enumerate() {
            let entry = problems.blame(serde_json::from_str(json).map_err(Into::into))?;
            take(&problems.child(index.into(), &entry))?;
        }
        // A single entry needs no list, and a list may come from an alias.
        problems.items().iter().try_for_each(take)
    }

    pub fn root(&self) -> Node<'_> {
        Node { source: self, path: Vec::new(), value: &self.value }
    }
}

/// A value and the way to it. Its line is looked up only for an error, which takes a second reading.
#[derive(Clone)]
pub struct Node<'a> {
    pub source: &'a Source,
    path: Vec<Step>,
    pub value: &'a Value,
}

impl<'a> Node<'a> {
    fn child(&self, step: Step, value: &'a Value) -> Self {
        Self { source: self.source, path: self.path.iter().cloned().chain([step]).collect(), value }
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.source.origin.name(), yaml::line_of(&self.source.text, &self.path))
    }

    /// Puts this place on an error.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| self.place())
    }

    pub fn error(&self, message: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {message}", self.place())
    }

    /// A mapping's entries. Null is an empty mapping.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => Ok(map
                .iter()
                .map(|(key, value)| (key.as_str(), self.child(key.as_str().into(), value)))
                .collect()),
            other => Err(self.error(expected("a mapping such as {name: value}", other))),
        }
    }

    /// The values of `keys`, in any letter case, in a mapping that has no others.
    pub fn keys<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut found = [const { None }; N];
        for (key, node) in self.entries()? {
            let Some(index) = keys.iter().position(|known| known.eq_ignore_ascii_case(key)) else {
                return Err(node.error(spelling::unknown("key", key, keys)));
            };
            if found[index].replace(node.clone()).is_some() {
                return Err(node.error(format_args!("`{key}` is given twice; remove one")));
            }
        }
        Ok(found)
    }

    /// A list's items. One value is a list of one, and null is none.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| self.child(index.into(), item))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn text(&self) -> Result<String> {
        match self.value {
            Value::Array(_) | Value::Object(_) => Err(self.error(expected("one word", self.value))),
            value => self.blame(scalar_text(value)),
        }
    }
}

/// The items under a key that may be absent.
pub fn items<'a>(node: &Option<Node<'a>>) -> Vec<Node<'a>> {
    node.as_ref().map_or_else(Vec::new, Node::items)
}
