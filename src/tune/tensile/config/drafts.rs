//! From a workload's sizes to a config for each problem type, or to a changed base.

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::base::Base;
use super::gemms::{LeftOut, Wanted};
use super::output::{self, Draft, Written};
use super::request::{Backend, Scheme, TuneConfig};
use super::score::Space;
use crate::clients::tensile::{ProblemType, Size, check, has_epilogue};
use crate::problem::Kind;
use crate::problem::matmul::Matmul;
use crate::yaml;

/// The sizes of one problem type.
struct OfType {
    kind: ProblemType,
    sizes: Vec<Size>,
}

impl TuneConfig {
    pub fn write(&self, base: Option<Base>) -> Result<Written> {
        let mut left_out = LeftOut::default();
        let findings = |config: &Value| check::check(config, Some(self.dialect), None).1;
        let known = base.as_ref().map_or_else(Vec::new, |base| findings(&base.config));
        let drafts = match base {
            Some(base) => self.edited(base, &mut left_out).map(|draft| vec![draft]),
            None => self.designed(&mut left_out),
        };
        for line in left_out.lines() {
            tracing::warn!("{line}");
        }
        let drafts = drafts?;
        let mut warnings = IndexSet::new();
        for finding in drafts.iter().flat_map(|draft| findings(&draft.config)) {
            if known.iter().all(|old| old.message != finding.message) {
                ensure!(!finding.is_error, "Tensile would refuse the config: {}", finding.message);
                ensure!(!finding.is_misspelt, "{}", finding.message);
                warnings.insert(finding.message);
            }
        }
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        self.save(drafts, left_out)
    }

    fn designed(&self, left_out: &mut LeftOut) -> Result<Vec<Draft>> {
        if self.scheme == Scheme::Basic {
            ensure!(self.backend == Backend::Tensile, "the basic scheme is too small for Ductile");
            tracing::warn!(
                "the basic scheme fills the matrices with zeros and does not check answers; --global DataInitTypeAB=3 --global NumElementsToValidate=256 changes that"
            );
        }
        let mut types = IndexMap::new();
        let mut has_epilogues = false;
        let taken = self.sizes.offer(left_out, |wanted| {
            has_epilogues |= wanted.matmul.as_ref().is_some_and(has_epilogue);
            self.add_to_its_type(wanted, &mut types)
        })?;
        ensure!(
            taken > 0,
            "there is no size to tune, so no config was written; give a workload, --size or --exact"
        );
        if has_epilogues && !self.dialect.is_lite() {
            tracing::warn!(
                "classic has no bias, activation or scales, so those GEMMs are tuned without them"
            );
        }
        let mut drafts = Vec::new();
        for (name, OfType { kind, sizes }) in types {
            drafts.extend(self.drafts_of(&name, &kind, sizes)?);
        }
        Ok(drafts)
    }

    /// Says why, if the size cannot be tuned.
    fn add_to_its_type(
        &self,
        wanted: &Wanted,
        types: &mut IndexMap<String, OfType>,
    ) -> Result<Option<String>> {
        let kind = match self.problem_type(wanted.matmul.as_ref().unwrap_or(&self.typed_kind)) {
            Ok(kind) => kind,
            Err(reason) => return Ok(Some(reason.to_string())),
        };
        let size = wanted.size.clone().shaped(kind.is_on("Batched"))?;
        let name = kind.name();
        let needs_kernels = self.scheme == Scheme::Designed || self.dialect.is_lite();
        if needs_kernels
            && !types.contains_key(&name)
            && let Err(reason) = Space::new(&kind, self.dialect, &self.target)
        {
            return Ok(Some(format!("{name}: {reason}")));
        }
        let sizes = &mut types.entry(name).or_insert(OfType { kind, sizes: Vec::new() }).sizes;
        // A size that is typed twice is meant twice.
        if wanted.matmul.is_none() || !sizes.contains(&size) {
            sizes.push(size);
        }
        Ok(None)
    }

    /// An error says why this GPU or this Tensile has none for the GEMM.
    fn problem_type(&self, matmul: &Matmul) -> Result<ProblemType> {
        let arch = self.target.arch.parse().ok();
        if let Some(reason) = arch.and_then(|arch| matmul.unsupported_on(&arch)) {
            bail!(reason);
        }
        let mut kind = ProblemType::of(matmul, self.dialect, &self.target)?;
        kind.0.extend(self.edits.problem_type.iter().cloned());
        Ok(kind)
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

    fn edited(&self, mut base: Base, left_out: &mut LeftOut) -> Result<Draft> {
        let mut edits = self.edits.clone();
        edits.problem_type.splice(..0, self.named_type_keys()?);
        let target = self.names_target.then_some(&self.target);
        base.apply(&edits, target).with_context(|| base.path.display().to_string())?;
        if self.replace_sizes {
            base.clear_sizes();
        }
        let taken = self.sizes.offer(left_out, |wanted| {
            let kind_of = |matmul| ProblemType::of(matmul, self.dialect, &self.target);
            Ok(match wanted.matmul.as_ref().map(kind_of).transpose() {
                Ok(kind) if base.add_size(kind.as_ref(), &wanted.size, edits.guard_ranges)? => None,
                Ok(_) => Some("the base has no group of its type".to_owned()),
                Err(reason) => Some(reason.to_string()),
            })
        })?;
        let has_sizes = taken > 0 || left_out.0.is_empty() && !self.replace_sizes;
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
