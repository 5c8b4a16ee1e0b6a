//! `$name` and the forms of `${...}`.

use anyhow::Result;
use brush_parser::word::{
    Parameter, ParameterExpr, ParameterTestType, SpecialParameter, SubstringMatchKind,
};

use super::Shell;
use super::variables::{UNKNOWN, is_known};

/// Cutting by a pattern tries every place, so only values of the length of a path are cut.
const MAX_CUT_BYTES: usize = 200;

pub enum Expanded {
    One(String),
    /// The items of `$@` or `${name[@]}`, which stay apart within quotes.
    Each(Vec<String>),
}

impl Expanded {
    fn unknown() -> Self {
        Self::One(UNKNOWN.to_owned())
    }

    pub fn into_items(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::Each(items) => items,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Cut {
    ShortestPrefix,
    LongestPrefix,
    ShortestSuffix,
    LongestSuffix,
}

impl Shell {
    pub(super) fn parameter(&mut self, expression: &ParameterExpr) -> Result<Expanded> {
        use ParameterExpr as Form;
        let text = match expression {
            Form::Parameter { parameter, indirect: false }
            | Form::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. } => {
                return Ok(self.look_up(parameter)?.unwrap_or_else(Expanded::unknown));
            }
            Form::UseDefaultValues { parameter, indirect: false, test_type, default_value } => {
                return self.or_default(parameter, test_type, default_value.as_deref());
            }
            Form::AssignDefaultValues { parameter, indirect: false, test_type, default_value } => {
                let value = self.or_default(parameter, test_type, default_value.as_deref())?;
                let text = value.into_items().join(" ");
                if let Parameter::Named(name) = parameter {
                    self.variables.set(name, text.clone());
                }
                Some(text)
            }
            Form::UseAlternativeValue {
                parameter,
                indirect: false,
                test_type: ParameterTestType::UnsetOrNull,
                alternative_value,
            } => match self.known_text(parameter)? {
                Some(text) if !text.is_empty() => {
                    Some(self.text(alternative_value.as_deref().unwrap_or_default())?)
                }
                other => other,
            },
            Form::ParameterLength { parameter, indirect: false } => self.length(parameter)?,
            Form::MemberKeys { variable_name, concatenate } => {
                let variable = self.variables.get(variable_name).filter(|one| !one.is_incomplete);
                let keys = variable.map(|variable| variable.items.keys().cloned().collect());
                return Ok(
                    keys.map_or_else(Expanded::unknown, |keys| self.list(keys, *concatenate))
                );
            }
            Form::RemoveSmallestPrefixPattern { parameter, indirect: false, pattern } => {
                self.cut(parameter, pattern.as_deref(), Cut::ShortestPrefix)?
            }
            Form::RemoveLargestPrefixPattern { parameter, indirect: false, pattern } => {
                self.cut(parameter, pattern.as_deref(), Cut::LongestPrefix)?
            }
            Form::RemoveSmallestSuffixPattern { parameter, indirect: false, pattern } => {
                self.cut(parameter, pattern.as_deref(), Cut::ShortestSuffix)?
            }
            Form::RemoveLargestSuffixPattern { parameter, indirect: false, pattern } => {
                self.cut(parameter, pattern.as_deref(), Cut::LongestSuffix)?
            }
            Form::Substring { parameter, indirect: false, offset, length } => {
                let length = length.as_ref().map(|length| length.value.as_str());
                self.substring(parameter, &offset.value, length)?
            }
            Form::ReplaceSubstring {
                parameter,
                indirect: false,
                pattern,
                replacement,
                match_kind,
            } => self.replaced(parameter, pattern, replacement.as_deref(), match_kind)?,
            Form::UppercasePattern { parameter, indirect: false, pattern: None } => {
                self.known_text(parameter)?.map(|text| text.to_uppercase())
            }
            Form::LowercasePattern { parameter, indirect: false, pattern: None } => {
                self.known_text(parameter)?.map(|text| text.to_lowercase())
            }
            _ => None,
        };
        Ok(text.map_or_else(Expanded::unknown, Expanded::One))
    }

    /// `None` for what the script has not set.
    fn look_up(&mut self, parameter: &Parameter) -> Result<Option<Expanded>> {
        let arguments = self.variables.arguments.clone();
        let one = |text: &str| Expanded::One(text.to_owned());
        Ok(match parameter {
            Parameter::Named(name) => self.variables.text(name).map(one),
            Parameter::NamedWithIndex { name, index } => {
                let key = self.key(name, index)?;
                self.variables.get(name).map(|variable| one(variable.item(&key)))
            }
            Parameter::NamedWithAllIndices { name, concatenate } => {
                let items = self.variables.get(name).map(|one| one.items.values().cloned());
                items.map(|items| self.list(items.collect(), *concatenate))
            }
            Parameter::Positional(number) => arguments.map(|arguments| {
                let given = arguments.get((*number as usize).wrapping_sub(1));
                // An unknown word may have been several.
                let is_sure = *number > 0 && arguments.iter().all(|word| word != UNKNOWN);
                one(given.map_or(if is_sure { "" } else { UNKNOWN }, String::as_str))
            }),
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                if arguments.is_none() {
                    self.assume_no_arguments();
                }
                Some(self.list(arguments.as_deref().cloned().unwrap_or_default(), *concatenate))
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount) => arguments
                .filter(|arguments| arguments.iter().all(|word| word != UNKNOWN))
                .map(|arguments| one(&arguments.len().to_string())),
            Parameter::Special(_) => Some(Expanded::unknown()),
        })
    }

    /// The key that a subscript names. In a plain array it is arithmetic, and can count from the end.
    pub(super) fn key(&mut self, name: &str, subscript: &str) -> Result<String> {
        if self.variables.get(name).is_some_and(|variable| variable.is_associative) {
            return self.text(subscript);
        }
        let end = self.variables.get(name).map_or(0, |variable| variable.next_index());
        Ok(match self.arithmetic(subscript)? {
            Some(index) if index < 0 => index.saturating_add(end).to_string(),
            Some(index) => index.to_string(),
            None => UNKNOWN.to_owned(),
        })
    }

    fn list(&self, items: Vec<String>, is_joined: bool) -> Expanded {
        if !is_joined {
            return Expanded::Each(items);
        }
        let separator: String = self.separators().chars().take(1).collect();
        Expanded::One(items.join(&separator))
    }

    fn known_text(&mut self, parameter: &Parameter) -> Result<Option<String>> {
        let Some(Expanded::One(text)) = self.look_up(parameter)? else { return Ok(None) };
        self.spend_on(&text)?;
        Ok(Some(text).filter(|text| is_known(text)))
    }

    fn or_default(
        &mut self,
        parameter: &Parameter,
        test: &ParameterTestType,
        default: Option<&str>,
    ) -> Result<Expanded> {
        let found = self.look_up(parameter)?;
        let is_from_outside = found.is_none();
        let takes_empty = matches!(test, ParameterTestType::Unset);
        match found {
            Some(Expanded::One(text)) if text.is_empty() && !takes_empty => {}
            Some(Expanded::Each(items)) if items.is_empty() => {}
            Some(value) => return Ok(value),
            None => {}
        }
        let default = self.text(default.unwrap_or_default())?;
        // A path only says where things are.
        if is_from_outside && !default.contains('/') {
            self.outcome.defaulted.insert(match parameter {
                Parameter::Positional(number) => format!("${number}"),
                Parameter::Special(_) => "$@".to_owned(),
                Parameter::Named(name)
                | Parameter::NamedWithIndex { name, .. }
                | Parameter::NamedWithAllIndices { name, .. } => format!("${name}"),
            });
        }
        Ok(Expanded::One(default))
    }

    fn length(&mut self, parameter: &Parameter) -> Result<Option<String>> {
        let length = match parameter {
            Parameter::NamedWithAllIndices { name, .. } => {
                let variable = self.variables.get(name).filter(|one| !one.is_incomplete);
                variable.map(|variable| variable.items.len())
            }
            _ => self.known_text(parameter)?.map(|text| text.chars().count()),
        };
        Ok(length.map(|length| length.to_string()))
    }

    fn cut(
        &mut self,
        parameter: &Parameter,
        pattern: Option<&str>,
        cut: Cut,
    ) -> Result<Option<String>> {
        let text = self.known_text(parameter)?.filter(|text| text.len() <= MAX_CUT_BYTES);
        let (Some(text), Some(pattern)) = (text, self.pattern(pattern.unwrap_or_default())?) else {
            return Ok(None);
        };
        self.spend(text.len())?;
        let mut places: Vec<_> = (0..=text.len()).filter(|at| text.is_char_boundary(*at)).collect();
        if cut == Cut::LongestPrefix || cut == Cut::ShortestSuffix {
            places.reverse();
        }
        for at in places {
            let (start, end) = text.split_at(at);
            let (removed, kept) = match cut {
                Cut::ShortestPrefix | Cut::LongestPrefix => (start, end),
                Cut::ShortestSuffix | Cut::LongestSuffix => (end, start),
            };
            if pattern.matches(removed) {
                return Ok(Some(kept.to_owned()));
            }
        }
        Ok(Some(text))
    }

    fn substring(
        &mut self,
        parameter: &Parameter,
        offset: &str,
        length: Option<&str>,
    ) -> Result<Option<String>> {
        let count = |number: Option<i64>| usize::try_from(number?).ok();
        let offset = count(self.arithmetic(offset)?);
        let length = match length {
            Some(length) => count(self.arithmetic(length)?),
            None => Some(usize::MAX),
        };
        let (Some(text), Some(offset), Some(length)) =
            (self.known_text(parameter)?, offset, length)
        else {
            return Ok(None);
        };
        Ok(Some(text.chars().skip(offset).take(length).collect()))
    }

    /// Only for a pattern without wildcards.
    fn replaced(
        &mut self,
        parameter: &Parameter,
        pattern: &str,
        replacement: Option<&str>,
        kind: &SubstringMatchKind,
    ) -> Result<Option<String>> {
        let old = self.text(pattern)?;
        let new = self.text(replacement.unwrap_or_default())?;
        let Some(text) = self.known_text(parameter)? else { return Ok(None) };
        if old.is_empty() || old.contains(['*', '?', '[']) || !is_known(&old) {
            return Ok(None);
        }
        self.spend(text.matches(&old).count().saturating_mul(1 + new.len() / 16))?;
        Ok(match kind {
            SubstringMatchKind::Anywhere => Some(text.replace(&old, &new)),
            SubstringMatchKind::FirstOccurrence => Some(text.replacen(&old, &new, 1)),
            SubstringMatchKind::Prefix | SubstringMatchKind::Suffix => None,
        })
    }
}
