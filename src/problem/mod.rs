//! What to measure: typed kinds, their defaults, names and tokens. Nothing here touches the machine.

pub mod amax;
pub mod api_overhead;
mod arch;
pub mod cache;
pub mod codegen;
pub mod command;
mod condition;
pub mod cpu;
pub mod field;
pub mod gemm;
pub mod group;
mod kind;
pub mod label;
pub mod layer;
pub mod layer_call;
pub mod legacy;
mod length;
pub mod library_build;
pub mod matmul;
mod matmul_bytes;
mod matmul_group;
mod matmul_layout;
mod matmul_types;
pub mod python;
pub mod region;
pub mod sweep;
pub mod tensile;
pub mod token;
mod token_class;
pub mod type_name;

use std::borrow::Borrow;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use arch::{Arch, Generation};
pub use condition::{Condition, is_id_prefix};
pub use field::Role;
pub use kind::{Kind, Precision, Work};
pub use layer::{Layer, TokenSize, Tokens};
pub use layer_call::LayerCall;
pub use length::Length;
pub use sweep::{Axis, MAX_PROBLEMS, Sweep};

use crate::digest::Digest;
use crate::spelling;

macro_rules! kinds {
    ($($variant:ident($type:ty) $name:literal,)*) => {
        /// A problem's kind and fields, while they can still be changed.
        #[derive(Clone, Debug)]
        pub enum Spec {
            $($variant(Box<$type>),)*
        }

        impl Spec {
            pub const KINDS: &[&str] = &[$($name),*];

            /// The defaults of the kind with this name.
            pub fn of_kind(kind: &str) -> Result<Self> {
                match kind.to_lowercase().replace('_', "-").as_str() {
                    $($name => Ok(Self::$variant(Box::default())),)*
                    _ => Err(spelling::unknown("kind", kind, Self::KINDS.iter().copied())),
                }
            }

            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)*
                }
            }
        }

        impl Deref for Spec {
            type Target = dyn Kind;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$variant(fields) => &**fields,)*
                }
            }
        }

        impl DerefMut for Spec {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$variant(fields) => &mut **fields,)*
                }
            }
        }

        $(impl From<$type> for Spec {
            fn from(fields: $type) -> Self {
                Self::$variant(Box::new(fields))
            }
        })*
    };
}

kinds! {
    Gemm(gemm::Gemm) "gemm",
    Codegen(codegen::Codegen) "codegen",
    Tensile(tensile::Tensile) "tensile",
    Matmul(matmul::Matmul) "matmul",
    Amax(amax::Amax) "amax",
    ApiOverhead(api_overhead::ApiOverhead) "api-overhead",
    Cpu(cpu::Cpu) "cpu",
    Command(command::Command) "command",
    LibraryBuild(library_build::LibraryBuild) "library-build",
}

impl Spec {
    pub fn with_fields(kind: &str, fields: &Map<String, Value>) -> Result<Self> {
        let mut spec = Self::of_kind(kind)?;
        spec.set_together(fields.iter().map(|(name, value)| (name.as_str(), value)).collect())?;
        Ok(spec)
    }

    /// Sets fields that were given together. `precision` fills only the types not among them.
    pub fn set_together(&mut self, mut fields: Vec<(&str, impl Borrow<Value>)>) -> Result<()> {
        fields.sort_by_key(|(name, _)| type_name::precedence(name));
        fields.iter().try_for_each(|(name, value)| self.set(name, value.borrow()))
    }

    /// Whether the field, under any of its names, is an iteration count.
    pub fn is_count(&self, name: &str) -> bool {
        // A name such as `-i` has no role of its own, so the rest are tried.
        if self.role(name).is_some_and(|role| role != Role::Effort) {
            return false;
        }
        let calls_with = |count: u32| {
            let mut trial = self.clone();
            trial.set(name, &count.into()).ok().map(|()| trial.calls_per_launch())
        };
        calls_with(2).is_some_and(|two| calls_with(3).is_some_and(|three| two != three))
    }

    /// Whether every iteration count is its kind's default.
    pub fn has_default_counts(&self) -> bool {
        !self.changed(&|role| role == Role::Effort).keys().any(|name| self.is_count(name))
    }

    /// The client's arguments, less those that set an iteration count.
    pub fn without_counts<'a>(&self, args: &'a [String]) -> Vec<&'a String> {
        let mut others = Vec::new();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let name = arg.trim_start_matches('-').split('=').next().unwrap_or_default();
            if !arg.starts_with('-') || !self.takes_fields_as_options() || !self.is_count(name) {
                others.push(arg);
            } else if !arg.contains('=') {
                args.next();
            }
        }
        others
    }

    fn takes_fields_as_options(&self) -> bool {
        !matches!(self, Self::Command(_) | Self::Tensile(_))
    }

    /// Sets the fields that client options in `args` name, and returns the other arguments.
    pub fn absorb(&mut self, args: &[String]) -> Result<Vec<String>> {
        let mut fields = Vec::new();
        let mut others = Vec::new();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let option = arg.trim_start_matches('-');
            let (name, attached) =
                option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let is_option = option.len() < arg.len() && self.takes_fields_as_options();
            let field = if is_option { self.get(name) } else { None };
            let value = match field {
                None => {
                    others.push(arg.clone());
                    continue;
                }
                Some(Value::Bool(_)) => attached.unwrap_or("true"),
                Some(_) => (attached.or_else(|| args.next().map(String::as_str)))
                    .with_context(|| format!("`{arg}` needs a value"))?,
            };
            fields.push((name, Value::from(value)));
        }
        self.set_together(fields)?;
        Ok(others)
    }
}

/// How a `Spec` is stored: its kind, and the fields that differ from their defaults.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    kind: String,
    fields: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    args: Vec<String>,
    /// A problem keeps the names that it had, whatever fields its kind gains. Version 0.1.0 stored none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    distinctions: Option<Vec<String>>,
}

impl Stored {
    fn new(spec: &Spec, args: &[String]) -> Self {
        let fields = spec.changed(&|_| true);
        Self { kind: spec.kind().to_owned(), fields, args: args.to_vec(), ..Self::default() }
    }
}

impl Serialize for Spec {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::new(self, &[]).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        Self::with_fields(&stored.kind, &stored.fields).map_err(serde::de::Error::custom)
    }
}

/// A checked, named problem. Cheap to clone. Two are equal when both names and the arguments are.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Problem(Arc<Named>);

#[derive(Debug)]
pub struct Named {
    pub spec: Spec,
    /// Passed on to the client after the fields.
    pub args: Vec<String>,
    /// rrperf's id for rrperf's kinds.
    pub id: Digest,
    /// What runs are matched on: all that changes what is measured, and nothing else.
    pub key: Digest,
    /// What tells it from problems of its suite that were then left out. See `label`.
    distinctions: OnceLock<Vec<String>>,
}

impl Problem {
    pub fn new(spec: impl Into<Spec>, args: Vec<String>) -> Result<Self> {
        let spec = Self::check(spec.into(), &args)?;
        let id = id_of(&spec);
        let key = key_of(&spec, &spec.without_counts(&args));
        Ok(Self(Arc::new(Named { spec, args, id, key, distinctions: OnceLock::new() })))
    }

    /// The settled fields, if they and the arguments make a problem.
    pub fn check(mut spec: Spec, args: &[String]) -> Result<Spec> {
        spec.settle()?;
        if !args.is_empty() {
            as_run(&spec, args).context("in the arguments for the client")?;
        }
        Ok(spec)
    }

    /// The key that this version gives it. In format 1, counts among the arguments were part of a key.
    pub fn current_key(&self) -> Digest {
        let others = self.spec.without_counts(&self.args);
        if others.len() == self.args.len() { self.key } else { key_of(&self.spec, &others) }
    }

    /// The same problem with some fields changed.
    pub fn edited(&self, edit: impl FnOnce(&mut Spec) -> Result<()>) -> Result<Self> {
        let mut spec = self.spec.clone();
        edit(&mut spec)?;
        Self::new(spec, self.args.clone())
    }

    /// The fields as the client will get them, and the arguments left to pass after them. An
    /// argument that names a field replaces it, because clients refuse or ignore a repeated option.
    pub fn as_run(&self) -> (Spec, Vec<String>) {
        as_run(&self.spec, &self.args).unwrap_or_else(|_| (self.spec.clone(), self.args.clone()))
    }

    pub fn work(&self) -> Option<Work> {
        if self.args.is_empty() { self.spec.work() } else { self.as_run().0.work() }
    }

    pub fn kind(&self) -> &'static str {
        self.spec.kind()
    }

    pub fn title(&self) -> String {
        let mut words = vec![self.spec.title()];
        words.extend(self.args.iter().cloned());
        words.join(" ")
    }

    pub fn token(&self) -> Option<String> {
        self.spec.token(self.kind())
    }
}

fn id_of(spec: &Spec) -> Digest {
    Digest::of(python::json(&spec.identity(spec.kind())))
}

fn key_of(spec: &Spec, args: &[impl Serialize]) -> Digest {
    let measured = spec.changed(&|role| matches!(role, Role::Problem | Role::Solution));
    Digest::of(python::json(&json!([spec.kind(), measured, args])))
}

fn as_run(spec: &Spec, args: &[String]) -> Result<(Spec, Vec<String>)> {
    let mut spec = spec.clone();
    let others = spec.absorb(args)?;
    spec.settle()?;
    Ok((spec, others))
}

impl Deref for Problem {
    type Target = Named;

    fn deref(&self) -> &Named {
        &self.0
    }
}

impl PartialEq for Problem {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.args == other.args && self.current_key() == other.current_key()
    }
}

impl Eq for Problem {}

impl std::hash::Hash for Problem {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.id, self.current_key()).hash(state);
    }
}

impl Serialize for Problem {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored::new(&self.spec, &self.args);
        let distinctions = self.distinctions.get().cloned();
        Stored { id: Some(self.id), key: Some(self.key), distinctions, ..stored }
            .serialize(serializer)
    }
}

impl TryFrom<Stored> for Problem {
    type Error = anyhow::Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let spec = Spec::with_fields(&stored.kind, &stored.fields)?;
        let spec = Self::check(spec, &stored.args)?;
        let id = stored.id.unwrap_or_else(|| id_of(&spec));
        // The version that stored no key made it of all the arguments.
        let key = stored.key.unwrap_or_else(|| key_of(&spec, &stored.args));
        let distinctions = stored.distinctions.map(OnceLock::from).unwrap_or_default();
        Ok(Self(Arc::new(Named { spec, args: stored.args, id, key, distinctions })))
    }
}
