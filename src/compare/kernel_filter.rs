//! `--filter` on a result's kernel: `kernel=MT128x128_GSU4`, `kernel!=SK3` or `kernel.GSU>=2`.

use anyhow::{Context, Result, ensure};

use crate::clients::solution_name;
use crate::problem::{Condition, Spec};
use crate::store::Measured;

pub struct KernelTest {
    wanted: Wanted,
    /// The same words, for a user's problem that has a field named `kernel`.
    of_own_field: Option<Condition>,
}

enum Wanted {
    /// The name has all the words of one of these, or else of none.
    Words {
        any_of: Vec<String>,
        is_negated: bool,
    },
    Number {
        setting: String,
        holds: fn(&f64, &f64) -> bool,
        limit: f64,
    },
}

pub fn has_own_kernel_field(spec: &Spec) -> bool {
    spec.get("kernel").is_some()
}

impl KernelTest {
    /// `name` is in lower case. `None` if it is about something else.
    pub fn parse(name: &str, operator: &str, value: &str, whole: &str) -> Result<Option<Self>> {
        let value = value.trim_matches(['"', '\'']);
        let setting = match name.split_once('.') {
            Some(("kernel", setting)) => setting,
            // What goes on with other comparisons is a condition on a field.
            None if name == "kernel" && !value.contains(['=', '<', '>']) => "",
            _ => return Ok(None),
        };
        let number = |holds| -> Result<Wanted> {
            let limit = value.parse().with_context(|| format!("`{operator}` takes a number"))?;
            Ok(Wanted::Number { setting: setting.to_owned(), holds, limit })
        };
        let wanted = match operator {
            "=" | "==" | "!=" => {
                ensure!(
                    !value.is_empty(),
                    "give a part of the kernel's name, as in kernel=MT128x128"
                );
                let words = |item: &str| format!("{setting}{}", item.trim().replace(' ', "_"));
                Wanted::Words {
                    any_of: value.split(',').map(words).collect(),
                    is_negated: operator == "!=",
                }
            }
            _ if setting.is_empty() => return Ok(None),
            "<" => number(f64::lt)?,
            "<=" => number(f64::le)?,
            ">" => number(f64::gt)?,
            ">=" => number(f64::ge)?,
            _ => return Ok(None),
        };
        Ok(Some(Self { wanted, of_own_field: whole.parse().ok() }))
    }

    pub fn holds(&self, row: &Measured) -> bool {
        if let Some(condition) = &self.of_own_field
            && has_own_kernel_field(&row.problem.spec)
        {
            return condition.matches(&row.problem);
        }
        self.holds_for(row.solution.as_deref().unwrap_or_default())
    }

    fn holds_for(&self, name: &str) -> bool {
        let name = name.to_lowercase().replace(' ', "_");
        let own = solution_name::words(&name);
        match &self.wanted {
            Wanted::Words { any_of, is_negated } => {
                let has = |wanted: &&str| own.iter().any(|word| is_meant_by(word, wanted));
                any_of.iter().any(|words| solution_name::words(words).iter().all(has))
                    != *is_negated
            }
            Wanted::Number { setting, holds, limit } => own.iter().any(|word| {
                let (name, value) = solution_name::setting(word);
                name == setting && value.parse().is_ok_and(|value| holds(&value, limit))
            }),
        }
    }
}

/// A tile may be given without its depth, or without its `MT`.
fn is_meant_by(word: &str, wanted: &str) -> bool {
    let is_start_of = |word: &str| {
        word.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('x'))
    };
    is_start_of(word) || wanted.contains('x') && word.strip_prefix("mt").is_some_and(is_start_of)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_settings_are_matched_and_never_parts_of_them() {
        let name = "Cijk_MT128x128x32_GSU16_SK0_WG32_8_1";
        for (left, operator, value, holds) in [
            ("kernel", "=", "mt128x128x32", true),
            ("kernel", "=", "128x128", true),
            ("kernel", "=", "mt128x12", false),
            ("kernel", "=", "gsu1", false),
            ("kernel", "=", "gsu1,gsu16", true),
            ("kernel", "=", "'mt128x128x32 gsu16'", true),
            ("kernel", "=", "mt128x128x32_sk3", false),
            ("kernel", "=", "wg32_8_1", true),
            ("kernel", "!=", "sk3", true),
            ("kernel.gsu", "=", "16", true),
            ("kernel.gsu", ">=", "2", true),
            ("kernel.sk", ">", "0", false),
        ] {
            let test = KernelTest::parse(left, operator, value, "").unwrap().unwrap();
            assert_eq!(test.holds_for(name), holds, "{left}{operator}{value}");
        }
    }
}
