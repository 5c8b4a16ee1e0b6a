//! How a kind declares its fields. Ids, tokens, command lines and the schema all derive from this.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value, json};

use super::type_name;
use crate::text::excerpt;
use crate::{quantity, spelling};

/// What a field decides, and so which of a problem's two names it is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What is computed.
    Problem,
    /// How it is computed: what a search may vary.
    Solution,
    /// How long it is measured, and whether it is checked. Not in the key.
    Effort,
    /// Which build it came from. Not in the key.
    Build,
    /// Where a file lies on this machine, or where the problem was found. In neither name.
    Place,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    /// The client's option, where it is not the field's name. Accepted as a name too.
    pub flag: Option<&'static str>,
    pub role: Role,
    pub schema: fn() -> Value,
}

impl Field {
    pub fn option(&self) -> &'static str {
        self.flag.unwrap_or(self.name)
    }
}

/// A type that a field can have.
pub trait FieldType: PartialEq {
    /// Takes a value from YAML or JSON, or text from a command line. Records keep unnamed members.
    fn assign(&mut self, value: &Value) -> Result<()>;
    fn value(&self) -> Value;
    fn schema() -> Value;

    fn same(&self, other: &Self) -> bool {
        self == other
    }

    /// The members, if this is a record.
    fn members(&self) -> Option<&dyn Record> {
        None
    }
    /// The value without the members that equal those of `default`.
    fn difference(&self, _default: &Self) -> Value {
        self.value()
    }
}

/// A struct declared with `record!`.
pub trait Record {
    fn declared(&self) -> &'static [Field];
    fn value_at(&self, index: usize) -> Value;
    fn members_at(&self, index: usize) -> Option<&dyn Record>;
    fn assign_at(&mut self, index: usize, value: &Value) -> Result<()>;
    /// The fields that differ from their defaults.
    fn changes(&self) -> Vec<(&'static Field, Value)>;

    fn values(&self) -> Vec<(&'static Field, Value)> {
        let fields = self.declared().iter().enumerate();
        fields.map(|(index, field)| (field, self.value_at(index))).collect()
    }

    /// Finds a field by name, then by its option or in another case, then among the members of
    /// its records, as `type_A` or `types.type_A`.
    fn find(&self, name: &str) -> Option<(usize, Option<usize>)> {
        let position = |record: &'static [Field], name: &str| {
            let alike = |field: &Field| {
                field.name.eq_ignore_ascii_case(name) || field.option().eq_ignore_ascii_case(name)
            };
            let exact = record.iter().position(|field| field.name == name);
            exact.or_else(|| record.iter().position(alike))
        };
        let member = |index: usize, name: &str| {
            let member = position(self.members_at(index)?.declared(), name)?;
            Some((index, Some(member)))
        };
        if let Some((outer, inner)) = name.split_once('.') {
            return member(position(self.declared(), outer)?, inner);
        }
        let own = position(self.declared(), name).map(|index| (index, None));
        own.or_else(|| (0..self.declared().len()).find_map(|index| member(index, name)))
    }

    /// Every name that `find` knows, members included.
    fn names(&self) -> Vec<&'static str> {
        let nested = (0..self.declared().len()).filter_map(|index| self.members_at(index));
        let fields = self.declared().iter().chain(nested.flat_map(Record::declared));
        fields.map(|field| field.name).collect()
    }

    fn get_field(&self, name: &str) -> Option<Value> {
        Some(match self.find(name)? {
            (index, None) => self.value_at(index),
            (index, Some(member)) => self.members_at(index)?.value_at(member),
        })
    }

    fn set_field(&mut self, name: &str, value: &Value) -> Result<()> {
        let unknown = || spelling::unknown("field", name, self.names());
        let (index, member) = self.find(name).ok_or_else(unknown)?;
        match member.zip(self.members_at(index)) {
            Some((member, record)) => {
                let nested = json!({record.declared()[member].name: value});
                self.assign_at(index, &nested)
            }
            None => self.assign_at(index, value).with_context(|| name.to_owned()),
        }
    }
}

pub fn to_map(values: Vec<(&'static Field, Value)>) -> Map<String, Value> {
    let named = values.into_iter();
    named.map(|(field, value)| (field.name.to_owned(), value)).collect()
}

pub fn record_schema(fields: &[Field]) -> Value {
    let property = |field: &Field| (field.name.to_owned(), (field.schema)());
    let properties = Map::from_iter(fields.iter().map(property));
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

/// Declares a struct and its fields: `Role rust_name "clientName" ["option"]: Type = default`.
///
/// `from_text` names a function that reads the whole record from its short spelling.
macro_rules! record {
    (
        $(#[$about:meta])*
        $name:ident $(from_text $parse:path,)? {
            $($(#[$doc:meta])* $role:ident $field:ident $label:literal $([$flag:literal])?: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        const _: () = {
            use serde_json::Value;
            use $crate::problem::field::{self, Field, FieldType, Record, Role};

            #[allow(non_camel_case_types)]
            enum Index { $($field,)* }

            const FIELDS: &[Field] = &[$(Field {
                name: $label,
                flag: $crate::problem::field::record!(@optional $($flag)?),
                role: Role::$role,
                schema: <$type as FieldType>::schema,
            },)*];

            static DEFAULT: std::sync::LazyLock<$name> = std::sync::LazyLock::new($name::default);

            fn differences(this: &$name, base: &$name) -> Vec<(&'static Field, Value)> {
                let mut found = Vec::new();
                $(if !this.$field.same(&base.$field) {
                    found.push((&FIELDS[Index::$field as usize], this.$field.difference(&base.$field)));
                })*
                found
            }

            impl Record for $name {
                fn declared(&self) -> &'static [Field] {
                    FIELDS
                }

                fn value_at(&self, index: usize) -> Value {
                    $(if index == Index::$field as usize { return self.$field.value(); })*
                    Value::Null
                }

                fn members_at(&self, index: usize) -> Option<&dyn Record> {
                    $(if index == Index::$field as usize { return self.$field.members(); })*
                    None
                }

                fn assign_at(&mut self, index: usize, value: &Value) -> anyhow::Result<()> {
                    $(if index == Index::$field as usize { return self.$field.assign(value); })*
                    Ok(())
                }

                fn changes(&self) -> Vec<(&'static Field, Value)> {
                    differences(self, &DEFAULT)
                }
            }

            impl FieldType for $name {
                fn assign(&mut self, value: &Value) -> anyhow::Result<()> {
                    $(if let Value::String(text) = value {
                        *self = $parse(text)?;
                        return Ok(());
                    })?
                    let members = value.as_object().ok_or_else(|| field::expected("a mapping", value))?;
                    members.iter().try_for_each(|(name, value)| self.set_field(name, value))
                }

                fn value(&self) -> Value {
                    field::to_map(self.values()).into()
                }

                fn schema() -> Value {
                    let schema = field::record_schema(FIELDS);
                    $(
                        let _ = $parse;
                        let schema = serde_json::json!({"anyOf": [schema, {"type": "string"}]});
                    )?
                    schema
                }

                fn same(&self, other: &Self) -> bool {
                    true $(&& self.$field.same(&other.$field))*
                }

                fn members(&self) -> Option<&dyn Record> {
                    Some(self)
                }

                fn difference(&self, default: &Self) -> Value {
                    field::to_map(differences(self, default)).into()
                }
            }
        };
    };
    (@optional) => { None };
    (@optional $flag:literal) => { Some($flag) };
}
pub(crate) use record;

/// Declares an enum of a client's words: `Variant "word" | "other spelling"`.
macro_rules! choice {
    ($(#[$about:meta])* $name:ident { $($variant:ident $word:literal $(| $alias:literal)*,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const WORDS: &[&str] = &[$($word,)*];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                $(if [$word $(, $alias)*].iter().any(|word| word.eq_ignore_ascii_case(text.trim())) {
                    return Ok(Self::$variant);
                })*
                Ok([$(Self::$variant),*][$crate::problem::field::same_type(text, Self::WORDS)?])
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.word())
            }
        }

        impl $crate::problem::field::FieldType for $name {
            fn assign(&mut self, value: &serde_json::Value) -> anyhow::Result<()> {
                *self = $crate::problem::field::scalar_text(value)?.parse()?;
                Ok(())
            }

            fn value(&self) -> serde_json::Value {
                self.word().into()
            }

            fn schema() -> serde_json::Value {
                serde_json::json!({"enum": [$($word, $($alias,)*)*]})
            }
        }

        /// Only for `assign` to overwrite, when an optional field gains a value.
        impl Default for $name {
            fn default() -> Self {
                [$(Self::$variant),*][0]
            }
        }
    };
}
pub(crate) use choice;

/// Which of a choice's words names the same type of number as `text`, which is none of them.
pub fn same_type(text: &str, words: &[&str]) -> Result<usize> {
    let Some(meant) = type_name::standard(text) else {
        return Err(spelling::unknown("value", text, words.iter().copied()));
    };
    // A type that is spelt alike is another type, so none is suggested.
    let found = words.iter().position(|word| type_name::standard(word) == Some(meant));
    found.with_context(|| format!("it cannot be `{text}`; the choices are {}", words.join(", ")))
}

pub fn expected(what: &str, found: &Value) -> anyhow::Error {
    let found = scalar_text(found).unwrap_or_else(|_| found.to_string());
    anyhow!("expected {what}, found `{}`", excerpt(&found, 60))
}

pub fn scalar_text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Null => bail!("expected a value, found none"),
        _ => bail!("expected one value, found several; to try each, put the field under `sweep`"),
    }
}

macro_rules! scalar {
    ($type:ty, $schema:tt, $parse:expr) => {
        impl FieldType for $type {
            fn assign(&mut self, value: &Value) -> Result<()> {
                let parse: fn(&str) -> Result<$type, &'static str> = $parse;
                *self = parse(scalar_text(value)?.trim()).map_err(|what| expected(what, value))?;
                Ok(())
            }

            fn value(&self) -> Value {
                (*self).into()
            }

            fn schema() -> Value {
                json!($schema)
            }

            /// By text as well, because `-0.0` and `0.0` have different ids.
            fn same(&self, other: &Self) -> bool {
                self == other && (*self != Self::default() || self.to_string() == other.to_string())
            }
        }
    };
}

fn whole<T: std::str::FromStr + TryFrom<u64>>(text: &str) -> Option<T> {
    let radix = match text.get(..2) {
        Some("0x") => 16,
        Some("0o") => 8,
        Some("0b") => 2,
        _ => return text.parse().ok().or_else(|| quantity::count(text)?.try_into().ok()),
    };
    u64::from_str_radix(&text[2..], radix).ok()?.try_into().ok()
}

/// A field of the user's own keeps a number such as `1.50` as text.
pub fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

scalar!(i32, {"type": "integer"}, |text| whole(text).ok_or("a whole number of at most 32 bits"));
scalar!(i64, {"type": "integer"}, |text| whole(text).ok_or("a whole number"));
scalar!(u32, {"type": "integer", "minimum": 0}, |text| {
    whole(text).ok_or("a whole number from 0 to 4294967295")
});
scalar!(u64, {"type": "integer", "minimum": 0}, |text| {
    whole(text).ok_or("a whole number, 0 or more")
});
scalar!(f64, {"type": "number"}, |text| {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or("a finite number")
});
scalar!(bool, {"type": "boolean"}, |text| match text.to_lowercase().as_str() {
    "true" | "t" | "1" | "yes" | "on" => Ok(true),
    "false" | "f" | "0" | "no" | "off" => Ok(false),
    _ => Err("true or false"),
});

impl FieldType for String {
    fn assign(&mut self, value: &Value) -> Result<()> {
        *self = scalar_text(value)?;
        Ok(())
    }

    fn value(&self) -> Value {
        self.as_str().into()
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }
}

/// Null leaves the choice to the client.
impl<T: FieldType + Default> FieldType for Option<T> {
    fn assign(&mut self, value: &Value) -> Result<()> {
        if value.is_null() || value == "default" {
            *self = None;
            return Ok(());
        }
        self.get_or_insert_default().assign(value)
    }

    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::value)
    }

    fn schema() -> Value {
        json!({"anyOf": [T::schema(), {"type": "null"}]})
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(this), Some(other)) => this.same(other),
            _ => self.is_none() && other.is_none(),
        }
    }
}

/// A pair: `[2048, 8]`, or `2048,8` on a command line.
impl FieldType for [i32; 2] {
    fn assign(&mut self, value: &Value) -> Result<()> {
        let items: Vec<Value> = match value {
            Value::Array(items) => items.clone(),
            Value::String(text) => text.split(',').map(Value::from).collect(),
            _ => Vec::new(),
        };
        let [first, second] = items.as_slice() else {
            return Err(expected("a pair such as [2048, 8]", value));
        };
        self[0].assign(first)?;
        self[1].assign(second)
    }

    fn value(&self) -> Value {
        json!(self)
    }

    fn schema() -> Value {
        json!({"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2})
    }
}
