//! Reads the axes under `sweep`.

use anyhow::Result;
use serde_json::Value;

use super::presets::{FieldValues, Presets};
use super::source::Node;
use crate::problem::matmul::{TYPE_FIELDS, is_precision};
use crate::problem::sweep::{Patch, range};
use crate::problem::{Axis, Spec};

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
                if key != "use"
                    && names.len() == 1
                    && let Some(range) = item.value.as_str().and_then(range)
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

/// Narrows each swept `precision` to the types that neither the entry's fields nor its axes give.
pub fn keep_given_types(axes: &mut [Axis], fields: &FieldValues) {
    let names_type =
        |patch: &Patch, field: &str| patch.iter().any(|(name, _)| name.eq_ignore_ascii_case(field));
    let fields = fields.patch();
    let mut open = TYPE_FIELDS.to_vec();
    open.retain(|field| {
        let is_swept = |axis: &Axis| axis.choices.iter().all(|choice| names_type(choice, field));
        !names_type(&fields, field) && !axes.iter().any(is_swept)
    });
    for choice in axes.iter_mut().flat_map(|axis| &mut axis.choices) {
        let Some((_, precision)) = choice.iter().rfind(|(name, _)| is_precision(name)).cloned()
        else {
            continue;
        };
        choice.retain(|(name, _)| !is_precision(name));
        // It goes first, so that the choice's own types win.
        if open.len() == TYPE_FIELDS.len() {
            choice.insert(0, ("precision".to_owned(), precision));
        } else {
            choice.splice(..0, open.iter().map(|field| ((*field).to_owned(), precision.clone())));
        }
    }
}

fn choice<'a>(
    names: &[&'a str],
    item: &Node<'a>,
    presets: &Presets<'a>,
) -> Result<FieldValues<'a>> {
    match names {
        ["use"] => presets.settings(item),
        [name] => Ok(FieldValues(vec![(name, item.clone())])),
        _ if item.items().len() == names.len() => {
            Ok(FieldValues(names.iter().copied().zip(item.items()).collect()))
        }
        _ => Err(item.error(format_args!(
            "expected a list of {} values, for {}",
            names.len(),
            names.join(", ")
        ))),
    }
}
