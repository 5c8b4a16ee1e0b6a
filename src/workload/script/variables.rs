//! A script's variables, as far as they are constant.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use crate::workload::command::BenchClient;

/// Stands for text that only running the script would give. A word can be partly known, as in
/// `$HOME/bin/hipblaslt-bench`.
pub const UNKNOWN: &str = "\u{fffd}";

pub fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

/// As in bash, a plain variable is an array with one item, at 0.
#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    pub items: IndexMap<String, String>,
    pub is_associative: bool,
    pub is_integer: bool,
    pub is_exported: bool,
    /// It may have more items than these, so no index and no length can be trusted.
    pub is_incomplete: bool,
}

impl Variable {
    pub fn unknown() -> Self {
        let items = IndexMap::from([("0".to_owned(), UNKNOWN.to_owned())]);
        Self { items, is_incomplete: true, ..Self::default() }
    }

    /// What is sure of a variable that is either this or `other`. A client's name is kept, so that its
    /// command is still read, or reported, when the variable is run.
    fn in_common_with(&self, other: &Self) -> Self {
        let words = |variable: &Self| -> Vec<String> {
            variable
                .items
                .values()
                .flat_map(|item| item.split(' '))
                .take(20)
                .map(str::to_owned)
                .collect()
        };
        let own = words(self);
        let others = words(other);
        let client = |words: &[String]| words.iter().find_map(|word| BenchClient::at(word));
        let mut common = Self::default();
        match client(&own).filter(|one| client(&others) == Some(*one)) {
            None => return Self::unknown(),
            Some(client) if own.len() == 1 && others.len() == 1 => {
                common.push(format!("{UNKNOWN}/{}", client.name()));
            }
            // An array that is expanded in quotes is not split into words again.
            Some(client) if self.items.len() > 1 && other.items.len() > 1 => {
                common.push(client.name().to_owned());
                common.push(format!("-{UNKNOWN}"));
            }
            Some(client) => common.push(format!("{} -{UNKNOWN}", client.name())),
        }
        common
    }

    pub fn item(&self, key: &str) -> &str {
        if self.is_incomplete || !is_known(key) {
            return UNKNOWN;
        }
        self.items.get(key).map_or("", String::as_str)
    }

    pub fn set(&mut self, key: String, value: String) {
        self.is_incomplete |= !is_known(&key);
        if self.is_associative {
            self.items.insert(key, value);
        } else {
            let number = |key: &String| key.parse::<i64>().unwrap_or(0);
            match self.items.binary_search_by_key(&number(&key), |key, _| number(key)) {
                Ok(position) => self.items[position] = value,
                Err(position) => drop(self.items.shift_insert(position, key, value)),
            }
        }
    }

    pub fn push(&mut self, value: String) {
        self.is_incomplete |= value == UNKNOWN;
        self.items.insert(self.next_index().to_string(), value);
    }

    pub fn next_index(&self) -> i64 {
        let last = self.items.last().and_then(|(key, _)| key.parse::<i64>().ok());
        last.map_or(0, |last| last.saturating_add(1))
    }
}

/// What `local` hid, to put back when the function returns.
type Hidden = Vec<(String, Option<Rc<Variable>>)>;

#[derive(Clone, Default, PartialEq)]
pub struct Variables {
    named: HashMap<String, Rc<Variable>>,
    /// `$1` and on. `None` for the script's own, which are not known.
    pub arguments: Option<Rc<Vec<String>>>,
    scopes: Vec<Hidden>,
}

impl Variables {
    /// `None` for one that the script has not set, which may come from the environment.
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.named.get(name).map(Rc::as_ref)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        Some(self.get(name)?.item("0"))
    }

    pub fn entry(&mut self, name: &str) -> &mut Variable {
        Rc::make_mut(self.named.entry(name.to_owned()).or_default())
    }

    pub fn set(&mut self, name: &str, value: String) {
        let variable = self.entry(name);
        variable.is_incomplete &= variable.items.len() > 1;
        variable.set("0".to_owned(), value);
    }

    pub fn replace(&mut self, name: &str, variable: Variable) {
        self.named.insert(name.to_owned(), Rc::new(variable));
    }

    pub fn count(&self) -> usize {
        self.named.len()
    }

    /// What a shell that this one starts would see.
    pub fn exported(&self) -> Self {
        let mut named = self.named.clone();
        named.retain(|_, variable| variable.is_exported);
        Self { named, ..Self::default() }
    }

    pub fn exported_names(&self) -> impl Iterator<Item = &String> {
        self.named.iter().filter(|(_, variable)| variable.is_exported).map(|(name, _)| name)
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Hidden::new());
    }

    /// The variable gets its present value back when the scope closes.
    pub fn make_local(&mut self, name: &str) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.push((name.to_owned(), self.named.get(name).cloned()));
        }
    }

    pub fn close_scope(&mut self) {
        for (name, hidden) in self.scopes.pop().unwrap_or_default().into_iter().rev() {
            match hidden {
                Some(variable) => self.named.insert(name, variable),
                None => self.named.remove(&name),
            };
        }
    }

    /// Keeps only what holds whichever of two branches was taken.
    pub fn merge(&mut self, other: &Self) {
        let mut differing = Vec::new();
        for name in self.named.keys().chain(other.named.keys()) {
            let is_same = match (self.named.get(name), other.named.get(name)) {
                (Some(own), Some(others)) => Rc::ptr_eq(own, others) || own == others,
                _ => false,
            };
            if !is_same {
                differing.push(name.clone());
            }
        }
        for name in differing {
            let common = match (self.get(&name), other.get(&name)) {
                (Some(own), Some(others)) => own.in_common_with(others),
                _ => Variable::unknown(),
            };
            let is_exported = [&*self, other]
                .iter()
                .any(|variables| variables.get(&name).is_some_and(|one| one.is_exported));
            self.replace(&name, Variable { is_exported, ..common });
        }
        if self.arguments != other.arguments {
            self.arguments = Some(Rc::new(vec![UNKNOWN.to_owned()]));
        }
    }
}
