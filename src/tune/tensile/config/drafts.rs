//! From a workload's sizes to a config for each problem type, or to a changed base.

use anyhow::{Context, Result, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::base::Base;
use super::gemms::{LeftOut, Wanted};
use super::output::{self, Draft, Written};
use super::request::{Backend, Scheme, TuneConfig};
use crate::clients::tensile::{ProblemType, Size, check, has_epilogue};
use crate::problem::Kind;
use crate::yaml;

/// The sizes of one problem type.
struct OfType {
    kind: ProblemType,
    sizes: Vec<Size>,
    /// For messages.
    names: Vec<String>,
}

impl TuneConfig {
    pub fn write(&self, base: Option<Base>) -> Result<Written> {
        let mut left_out = LeftOut::default();
        let wanted = self.sizes.gather(&mut left_out)?;
        let findings = |config: &Value| check::check(config, Some(self.dialect), None).1;
        let known = base.as_ref().map_or_else(Vec::new, |base| findings(&base.config));
        let drafts = match base {
            Some(base) => self.edited(base, wanted, &mut left_out).map(|draft| vec![draft]),
            None => self.designed(wanted, &mut left_out),
        };
        for line in left_out.lines() {
            tracing::warn!("{line}");
        }
        let drafts = drafts?;
        let mut warnings = IndexSet::new();
        for finding in drafts.iter().flat_map(|draft| findings(&draft.config)) {
            if known.iter().all(|old| old.message != finding.message) {
                ensure!(!finding.is_error, "Tensile would refuse the config: {}", finding.message);
                warnings.insert(finding.message);
            }
        }
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        self.save(drafts, left_out)
    }

    fn designed(&self, wanted: Vec<Wanted>, left_out: &mut LeftOut) -> Result<Vec<Draft>> {
        if !self.dialect.is_lite() && wanted.iter().flat_map(|one| &one.matmul).any(has_epilogue) {
            tracing::warn!(
                "classic has no bias, activation or scales, so those GEMMs are tuned without them"
            );
        }
        if self.scheme == Scheme::Basic {
            ensure!(self.backend == Backend::Tensile, "the basic scheme is too small for Ductile");
            tracing::warn!(
                "the basic scheme fills the matrices with zeros and does not check answers; --global DataInitTypeAB=3 --global NumElementsToValidate=256 changes that"
            );
        }
        let mut drafts = Vec::new();
        for (name, of_type) in self.by_type(wanted, left_out)? {
            match self.drafts_of(&name, &of_type.kind, of_type.sizes) {
                Ok(own) => drafts.extend(own),
                Err(reason) => {
                    for size in of_type.names {
                        left_out.add(format!("{name}: {reason}"), size);
                    }
                }
            }
        }
        ensure!(
            !drafts.is_empty(),
            "there is no size to tune, so no config was written; give a workload, --size or --exact"
        );
        Ok(drafts)
    }

    fn by_type(
        &self,
        wanted: Vec<Wanted>,
        left_out: &mut LeftOut,
    ) -> Result<IndexMap<String, OfType>> {
        let mut types = IndexMap::new();
        for wanted in wanted {
            let matmul = wanted.matmul.as_ref().unwrap_or(&self.typed_kind);
            let arch = self.target.arch.parse().ok();
            let kind = match arch.and_then(|arch| matmul.unsupported_on(&arch)) {
                Some(reason) => Err(anyhow::anyhow!(reason)),
                None => ProblemType::of(matmul, self.dialect, &self.target),
            };
            let mut kind = match kind {
                Ok(kind) => kind,
                Err(reason) => {
                    left_out.add(reason.to_string(), wanted.name());
                    continue;
                }
            };
            kind.0.extend(self.edits.problem_type.iter().cloned());
            let size = wanted.size.clone().shaped(kind.is_on("Batched"))?;
            let of_type = types.entry(kind.name());
            let of_type = of_type.or_insert(OfType { kind, sizes: Vec::new(), names: Vec::new() });
            // A size that is typed twice is meant twice.
            if wanted.matmul.is_none() || !of_type.sizes.contains(&size) {
                of_type.sizes.push(size);
                of_type.names.push(match &wanted.matmul {
                    Some(matmul) => matmul.title(),
                    None => format!("{} {}", matmul.a_type, wanted.size),
                });
            }
        }
        Ok(types)
    }

    fn drafts_of(&self, name: &str, kind: &ProblemType, sizes: Vec<Size>) -> Result<Vec<Draft>> {
        let mut drafts = Vec::new();
        for (shard, sizes) in shards(sizes, self.shards).iter().enumerate() {
            let configs = self.configs(kind, sizes)?;
            let has_groups = configs.len() > 1;
            for (group, config) in configs.into_iter().enumerate() {
                let mut name = name.to_owned();
                if self.shards > 1 {
                    name += &format!("{}{shard}", output::SHARD);
                }
                if has_groups {
                    name += &format!("{}{group}", output::GROUP);
                }
                drafts.push(Draft { name: name + ".yaml", text: yaml::to_string(&config), config });
            }
        }
        Ok(drafts)
    }

    fn edited(&self, mut base: Base, wanted: Vec<Wanted>, left_out: &mut LeftOut) -> Result<Draft> {
        let mut edits = self.edits.clone();
        edits.problem_type.splice(..0, self.named_type_keys()?);
        let target = self.names_target.then_some(&self.target);
        base.apply(&edits, target).with_context(|| base.path.display().to_string())?;
        if self.replace_sizes {
            base.clear_sizes();
        }
        let mut has_sizes = wanted.is_empty() && left_out.0.is_empty() && !self.replace_sizes;
        for wanted in wanted {
            let kind_of = |matmul| ProblemType::of(matmul, self.dialect, &self.target);
            match wanted.matmul.as_ref().map(kind_of).transpose() {
                Ok(kind) if base.add_size(kind.as_ref(), &wanted.size, edits.guard_ranges)? => {
                    has_sizes = true;
                }
                Ok(_) => left_out.add("the base has no group of its type", wanted.name()),
                Err(reason) => left_out.add(reason.to_string(), wanted.name()),
            }
        }
        ensure!(has_sizes, "no size fits {}, so nothing was written", base.path.display());
        let name = base.path.file_name().unwrap_or_default().display().to_string();
        Ok(Draft { name, text: base.to_yaml(), config: base.config })
    }

    /// The keys of a problem type that the user's types and transposes set.
    fn named_type_keys(&self) -> Result<Vec<(String, Value)>> {
        if !self.names_types && !self.names_transposes {
            return Ok(Vec::new());
        }
        let kind = ProblemType::of(&self.typed_kind, self.dialect, &self.target)?;
        let mut keys: Vec<(&str, Value)> = Vec::new();
        if self.names_types {
            let letters = kind.letters().map(Value::from);
            keys.extend(["DataType", "DestDataType", "ComputeDataType"].into_iter().zip(letters));
            keys.push(("HighPrecisionAccumulate", kind.is_on("HighPrecisionAccumulate").into()));
            keys.extend(kind.0.get("F32XdlMathOp").map(|op| ("F32XdlMathOp", op.clone())));
        }
        if self.names_transposes {
            keys.extend(["TransposeA", "TransposeB"].map(|key| (key, kind.is_on(key).into())));
        }
        Ok(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

fn shards(sizes: Vec<Size>, count: usize) -> Vec<Vec<Size>> {
    if count == 1 {
        return vec![sizes];
    }
    // Every size also costs a fixed time for each candidate, about that of this much work.
    let cost = |size: &Size| size.flops() + 1e10;
    crate::stats::balanced(sizes.into_iter().map(|size| (cost(&size), size)).collect(), count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_balanced_by_work_and_not_by_count() {
        let sizes = [512, 8192, 256, 1024].map(|side| Size::of_key([side, side, 1, side]));
        let mut counts = Vec::from_iter(shards(sizes.into(), 2).iter().map(Vec::len));
        counts.sort_unstable();
        assert_eq!(counts, [1, 3]);
    }
}
