//! Collects a config's findings, each with its place.

use serde_json::Value;

use crate::clients::tensile::config::items;
use crate::clients::tensile::{Dialect, Target};
use crate::spelling::nearest;
use crate::yaml::Step;

pub struct Finding {
    pub is_error: bool,
    /// It is about an unknown name that is close to a known one.
    pub is_misspelt: bool,
    pub path: Vec<Step>,
    pub message: String,
}

/// A value of the config, and the way to it.
#[derive(Clone)]
pub struct Place<'a> {
    pub value: &'a Value,
    path: Vec<Step>,
}

impl<'a> Place<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: Vec::new() }
    }

    fn to(&self, step: Step, value: &'a Value) -> Self {
        Self { value, path: self.path.iter().cloned().chain([step]).collect() }
    }

    pub fn key(&self, key: &str) -> Self {
        self.to(key.into(), &self.value[key])
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let keys = self.value.as_object().into_iter().flat_map(|mapping| mapping.keys());
        keys.map(|key| (key.as_str(), self.key(key))).collect()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = items(self.value).iter().enumerate();
        items.map(|(index, item)| self.to(index.into(), item)).collect()
    }
}

/// The names that each dialect takes in some place.
type Known<'a> = &'a dyn Fn(Dialect) -> Vec<&'static str>;

pub struct Checker {
    pub dialect: Dialect,
    pub target: Option<Target>,
    /// A target from the config's own `LibraryLogic` is only a hint.
    pub is_target_named: bool,
    pub findings: Vec<Finding>,
}

impl Checker {
    pub fn add(&mut self, is_error: bool, place: &Place, message: impl Into<String>) {
        let path = place.path.clone();
        self.findings.push(Finding { is_error, is_misspelt: false, path, message: message.into() });
    }

    pub fn error(&mut self, place: &Place, message: impl Into<String>) {
        self.add(true, place, message);
    }

    pub fn warn(&mut self, place: &Place, message: impl Into<String>) {
        self.add(false, place, message);
    }

    /// `is_refused` says whether Tensile stops at an unknown name in this place.
    pub fn name(&mut self, is_refused: bool, place: &Place, name: &str, known: Known) {
        let own = known(self.dialect);
        if own.contains(&name) {
            return;
        }
        let dialects = [Dialect::Classic, Dialect::Lite4, Dialect::Lite5];
        let owner = dialects.into_iter().find(|other| known(*other).contains(&name));
        let meant = nearest(name, own);
        let mend = match (owner, meant) {
            (Some(owner), _) => format!("it belongs to {}, so remove it", owner.name()),
            (None, Some(meant)) => format!("did you mean `{meant}`?"),
            (None, None) => "check its spelling".to_owned(),
        };
        // lite5 gains names every month.
        let (is_error, effect) = match self.dialect {
            Dialect::Lite5 if owner.is_none() => (false, "may not know"),
            _ if is_refused => (true, "refuses"),
            _ => (false, "ignores"),
        };
        self.findings.push(Finding {
            is_error,
            is_misspelt: owner.is_none() && meant.is_some(),
            path: place.path.clone(),
            message: format!("{} {effect} `{name}`; {mend}", self.dialect.name()),
        });
    }

    /// For a mapping whose unknown keys Tensile ignores.
    pub fn keys(&mut self, place: &Place, known: Known) {
        for (name, entry) in place.entries() {
            self.name(false, &entry, name, known);
        }
    }
}
