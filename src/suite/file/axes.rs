//! Reads the axes under `sweep`.

use anyhow::Result;
use serde_json::Value;

use super::presets::{Presets, Settings};
use super::source::Node;
use crate::problem::Spec;
use crate::suite::Axis;
use crate::suite::sweep::range;

const MAX_CHOICES: usize = 100_000;

/// A mapping of axes, or a list of such mappings so that `use` can be an axis more than once.
/// Every choice is tried on `base`, so that a bad one is refused at its own line.
pub fn read<'a>(sweep: &Node<'a>, presets: &Presets<'a>, base: &Spec) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    let mut trial = base.clone();
    for mapping in sweep.items() {
        for (key, values) in mapping.entries()? {
            let names: Vec<&str> = key.split(',').map(str::trim).collect();
            let mut choices = Vec::new();
            for item in values.items() {
                if let Some(range) =
                    item.value.as_str().and_then(range).filter(|_| key != "use" && names.len() == 1)
                {
                    for number in item.blame(range)?.take(MAX_CHOICES + 1) {
                        item.blame(trial.set(key, &number.into()))?;
                        choices.push(vec![(key.to_owned(), Value::from(number))]);
                    }
                } else {
                    let settings = choice(&names, &item, presets)?;
                    settings.apply(&mut trial)?;
                    choices.push(settings.patch());
                }
                if choices.len() > MAX_CHOICES {
                    return Err(values.error(format_args!("`{key}` has more values than the limit of {MAX_CHOICES}; use a step, as in 64..8192..64")));
                }
            }
            if choices.is_empty() {
                return Err(values.error(format_args!(
                    "`{key}` has no values to sweep; give it some, or remove it"
                )));
            }
            axes.push(Axis { choices });
        }
    }
    Ok(axes)
}

fn choice<'a>(names: &[&'a str], item: &Node<'a>, presets: &Presets<'a>) -> Result<Settings<'a>> {
    match names {
        ["use"] => presets.settings(item),
        [name] => Ok(Settings(vec![(name, item.clone())])),
        _ if item.items().len() == names.len() => {
            Ok(Settings(names.iter().copied().zip(item.items()).collect()))
        }
        _ => Err(item.error(format_args!(
            "expected a list of {} values, for {}",
            names.len(),
            names.join(", ")
        ))),
    }
}
