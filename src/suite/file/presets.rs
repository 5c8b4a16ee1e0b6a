//! Named sets of fields, which entries and other presets `use`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::source::{MAX_DEPTH, Node};
use crate::problem::Spec;
use crate::problem::matmul::is_precision;
use crate::problem::sweep::Patch;
use crate::spelling;

/// How many presets one `use` may pull in, directly or not.
const MAX_USES: usize = 1000;

#[derive(Default)]
pub struct Presets<'a>(BTreeMap<&'a str, Node<'a>>);

/// Fields to set, each with the place where it was written.
#[derive(Default)]
pub struct FieldValues<'a>(pub Vec<(&'a str, Node<'a>)>);

impl<'a> Presets<'a> {
    /// A later preset replaces an earlier one of its name.
    pub fn add(&mut self, section: &Node<'a>) -> Result<()> {
        self.0.extend(section.entries()?);
        Ok(())
    }

    /// The settings of a preset's name, a mapping of fields, or a list of either.
    pub fn settings(&self, node: &Node<'a>) -> Result<FieldValues<'a>> {
        let mut settings = FieldValues::default();
        self.gather(node, &mut Vec::new(), &mut 0, &mut settings)?;
        Ok(settings)
    }

    fn gather(
        &self,
        node: &Node<'a>,
        within: &mut Vec<String>,
        uses: &mut usize,
        settings: &mut FieldValues<'a>,
    ) -> Result<()> {
        for item in node.items() {
            if item.value.is_array() {
                self.gather(&item, within, uses, settings)?;
                continue;
            }
            if item.value.is_object() {
                // A mapping's own fields win over the presets that it uses, wherever `use` stands.
                let (used, own): (Vec<_>, Vec<_>) =
                    item.entries()?.into_iter().partition(|(key, _)| *key == "use");
                used.iter()
                    .try_for_each(|(_, names)| self.gather(names, within, uses, settings))?;
                settings.0.extend(own);
                continue;
            }
            let name = item.text()?;
            let Some(preset) = self.0.get(name.as_str()) else {
                return Err(item.error(spelling::unknown("preset", &name, self.0.keys().copied())));
            };
            *uses += 1;
            if within.contains(&name) {
                return Err(item.error(format_args!("the preset `{name}` uses itself")));
            }
            if *uses > MAX_USES || within.len() > MAX_DEPTH {
                return Err(item.error(format_args!(
                    "presets use presets past the limit of {MAX_USES}, or {MAX_DEPTH} deep"
                )));
            }
            within.push(name);
            self.gather(preset, within, uses, settings)?;
            within.pop();
        }
        Ok(())
    }
}

impl FieldValues<'_> {
    /// A later setting wins, except that `precision` fills only the types that are not given.
    pub fn apply(&self, spec: &mut Spec) -> Result<()> {
        let (precisions, others): (Vec<_>, Vec<_>) = self
            .0
            .iter()
            .partition(|(name, _)| matches!(spec, Spec::Matmul(_)) && is_precision(name));
        for (name, node) in precisions.into_iter().chain(others) {
            node.blame(spec.set(name, node.value))?;
        }
        Ok(())
    }

    pub fn patch(&self) -> Patch {
        self.0.iter().map(|(name, node)| ((*name).to_owned(), node.value.clone())).collect()
    }
}
