//! How likely each kernel is to win on a size: a weighted sum of features, turned into shares of 1.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::features::{self, Features, Gemm, NAMES, OF_GFX950};
use crate::clients::tensile::kernel::{Generator, Kernel, Limits};
use crate::clients::tensile::{Dialect, ProblemType, Size, Target};
use crate::yaml::{self, Reading};

#[derive(Clone)]
pub struct Model {
    pub weights: Features,
}

/// The kernels of one problem type on one GPU.
pub struct Space {
    pub limits: Limits,
    pub kernels: Vec<Kernel>,
    compute_units: u32,
    can_split: bool,
}

/// A kernel, by its position in the space, with a `GlobalSplitU`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    pub kernel: usize,
    pub split: u32,
}

impl Space {
    /// An error says why there is no kernel.
    pub fn new(kind: &ProblemType, dialect: Dialect, target: &Target) -> Result<Self> {
        let limits = kind.limits(dialect, target)?;
        let kernels = limits.kernels();
        ensure!(!kernels.is_empty(), "no kernel for it fits {}", target.arch);
        // Stream-K takes the place of a split.
        let can_split = kind.can_split_k() && limits.generator != Generator::Gfx950;
        Ok(Self { limits, kernels, compute_units: target.compute_units, can_split })
    }

    pub fn has_gfx950_recipes(&self) -> bool {
        self.limits.generator == Generator::Gfx950
    }

    /// Everything worth scoring for a size.
    pub fn choices(&self, size: &Size) -> (Vec<Choice>, Vec<Features>) {
        let [m, n, batch, k] = size.key().map(|length| length.max(1) as f64);
        let compute_units = f64::from(self.compute_units);
        let gemm = Gemm { m, n, batch, k, compute_units, can_split: self.can_split };
        let mut choices = Vec::new();
        let mut features = Vec::new();
        for (position, kernel) in self.kernels.iter().enumerate() {
            // The first is the smallest, which is tried on any size.
            if position > 0 && gemm.wastes(kernel) {
                continue;
            }
            for split in gemm.splits(kernel) {
                choices.push(Choice { kernel: position, split });
                features.push(features::of(&gemm, &self.limits, kernel, split));
            }
        }
        (choices, features)
    }
}

impl Model {
    pub fn built_in(space: &Space) -> Self {
        let text = if space.has_gfx950_recipes() {
            include_str!("weights-gfx950.yaml")
        } else {
            include_str!("weights.yaml")
        };
        Self::parse(text).expect("a weight for each feature")
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&crate::text::read(path)?).with_context(|| {
            format!(
                "{} is not a weights file for this version of perfctl; make one with `perfctl tune fit`",
                path.display()
            )
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let document = yaml::document(text, Reading::Strict)?;
        for name in document.as_object().context("expected a weight for each feature")?.keys() {
            ensure!(NAMES.contains(&name.as_str()), "there is no feature `{name}`");
        }
        let mut weights = [0.0; NAMES.len()];
        for (weight, name) in weights.iter_mut().zip(NAMES) {
            let absent = OF_GFX950.contains(name).then_some(0.0);
            let given = document.get(name).map_or(absent, Value::as_f64);
            *weight = given
                .filter(|weight| weight.abs() < 1e6)
                .with_context(|| format!("`{name}` needs a number"))?;
        }
        Ok(Self { weights })
    }

    /// Each choice's chance of being the winner.
    pub fn chances(&self, features: &[Features]) -> Vec<f64> {
        let mut scores = Vec::with_capacity(features.len());
        for features in features {
            let mut score = 0.0;
            for (feature, weight) in features.iter().zip(&self.weights) {
                score += feature * weight;
            }
            scores.push(score);
        }
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        let odds: Vec<f64> = scores.iter().map(|score| (score - best).exp()).collect();
        let total: f64 = odds.iter().sum();
        odds.iter().map(|odds| odds / total).collect()
    }
}
