//! Any workload as layers, whose GEMMs differ only in their tokens.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::problem::layer::TokenSize;
use crate::problem::matmul::{Matmul, Transpose};
use crate::problem::{Kind, Layer, MAX_PROBLEMS, Problem, Spec, Sweep, Tokens};
use crate::text::counted;

#[derive(Default)]
pub struct Layers {
    pub layers: Vec<Layer>,
    /// The problems that have no size for the tokens, such as attention's, as they are.
    pub others: Vec<Sweep>,
}

/// GEMMs that are equal but for one size.
#[derive(Default)]
struct Series {
    /// Each GEMM, by that size.
    members: BTreeMap<u64, Sweep>,
}

impl Layers {
    /// Finds the layers among the other GEMMs. They run at `tokens`, or else as they were recorded.
    pub fn find_more(&mut self, tokens: Option<&Tokens>) -> Result<()> {
        if self.others.is_empty() {
            return Ok(());
        }
        let found = Self::among(&self.others, tokens)?;
        if tokens.is_some() {
            ensure!(
                self.layers.len() + found.layers.len() > 0,
                "--tokens needs a model, or GEMMs whose n is a token count; grouped GEMMs and batches of one size have none"
            );
            tracing::info!("{}", found.note());
        }
        self.layers.extend(found.layers);
        self.others = found.others;
        Ok(())
    }

    fn among(sweeps: &[Sweep], tokens: Option<&Tokens>) -> Result<Self> {
        let mut found = Self::default();
        let mut all = series_of(sweeps, &mut found.others)?;
        // Attention's batches grow in m as well as n, and so never repeat with another n alone.
        all.retain(|(template, _), series| {
            let is_layer = series.members.len() > 1 || matmul_of(template).batch_count == 1;
            if !is_layer {
                found.others.extend(std::mem::take(&mut series.members).into_values());
            }
            is_layer
        });
        let usual = commonest_sizes(&all);
        // Every layer is called in every step, so the steps divide each layer's calls.
        let steps = all.values().map(Series::calls).fold(0, greatest_common_divisor).max(1);
        for ((template, token_size), series) in all {
            let per_token = series.multiple_of(&usual);
            let recorded = series.members.keys().map(|size| size / per_token).collect();
            let mut layer = Layer {
                name: name_of(matmul_of(&template), token_size, per_token).into(),
                template,
                token_size,
                per_token,
                calls: series.calls() / steps,
                tokens: tokens.cloned().unwrap_or(recorded),
                by_time: series.members.values().all(|sweep| sweep.by_time),
            };
            layer.template = layer.at(1)?;
            found.layers.push(layer);
        }
        for calls in found.others.iter_mut().filter_map(|sweep| sweep.calls.as_mut()) {
            *calls = calls.div_ceil(steps);
        }
        Ok(found)
    }

    /// What was assumed to find them.
    fn note(&self) -> String {
        let in_k = self.layers.iter().filter(|layer| layer.token_size == TokenSize::K).count();
        let mut note = format!(
            "--tokens takes n for the tokens, as it is in PyTorch's linear layers, and finds {}",
            counted(self.layers.len(), "layer")
        );
        if in_k > 0 {
            note += &format!(", with k for the tokens in {}", counted(in_k, "gradient"));
        }
        if !self.others.is_empty() {
            let others = counted(self.others.len(), "other problem");
            note +=
                &format!("; it does not change {others}, such as {}", self.others[0].base.title());
        }
        note
    }

    /// Every layer at each of its token counts, then the others.
    pub fn into_sweeps(self) -> Result<Vec<Sweep>> {
        let count: usize = self.layers.iter().map(|layer| layer.tokens.counts().len()).sum();
        ensure!(
            count as u128 <= MAX_PROBLEMS,
            "{} at these token counts make {count} problems, past the limit of {MAX_PROBLEMS}; give --tokens a step, as in 64..8192..64",
            counted(self.layers.len(), "layer")
        );
        let mut sweeps = Vec::new();
        for layer in &self.layers {
            sweeps.extend(layer.sweeps()?);
        }
        sweeps.extend(self.others);
        Ok(sweeps)
    }
}

impl Series {
    fn calls(&self) -> u64 {
        self.members.values().map(|sweep| sweep.calls.unwrap_or(1)).fold(0, u64::saturating_add)
    }

    /// A layer that runs for each head or expert of a token has a multiple of the usual sizes.
    fn multiple_of(&self, usual: &[u64]) -> u64 {
        let (Some(first), [least, _, ..]) = (self.members.keys().next(), usual) else { return 1 };
        let factor = first / least;
        let scaled = usual.iter().map(|size| size.saturating_mul(factor));
        if self.members.keys().copied().eq(scaled) { factor } else { 1 }
    }
}

/// By the GEMM with that size at 1. What is no plain GEMM goes to `others`.
fn series_of(
    sweeps: &[Sweep],
    others: &mut Vec<Sweep>,
) -> Result<IndexMap<(Problem, TokenSize), Series>> {
    let size = sweeps.iter().map(Sweep::size).fold(0, u128::saturating_add);
    ensure!(size <= MAX_PROBLEMS, "the workload is past the limit of {MAX_PROBLEMS} problems");
    let mut gemms = Vec::new();
    for sweep in sweeps {
        for problem in sweep.problems() {
            let single = Sweep::of_problem(&problem?, sweep.calls, &sweep.origin);
            let single = Sweep { by_time: sweep.by_time, ..single };
            match &single.base {
                Spec::Matmul(matmul) if matmul.group.is_none() => {
                    gemms.push((matmul.clone(), single))
                }
                _ => others.push(single),
            }
        }
    }
    let forward = gemms.iter().filter(|(matmul, _)| matmul.trans_b == Transpose::N);
    let forward_tokens: Tokens = forward.map(|(matmul, _)| matmul.n).collect();
    let mut all: IndexMap<_, Series> = IndexMap::new();
    for (mut matmul, sweep) in gemms {
        let is_gradient = (matmul.trans_a, matmul.trans_b) == (Transpose::N, Transpose::T)
            && forward_tokens.counts().binary_search(&matmul.k).is_ok();
        let token_size = if is_gradient { TokenSize::K } else { TokenSize::N };
        let size = token_size.of(&matmul);
        token_size.set(&mut matmul, 1);
        if sweep.by_time {
            matmul.choose_counts();
        }
        let template = Problem::new(*matmul, sweep.args.clone())?;
        let calls = sweep.calls.unwrap_or(1);
        let members = &mut all.entry((template, token_size)).or_default().members;
        let member = members.entry(size).or_insert(Sweep { calls: None, ..sweep });
        member.calls = Some(member.calls.unwrap_or(0).saturating_add(calls));
    }
    Ok(all)
}

fn matmul_of(template: &Problem) -> &Matmul {
    match &template.spec {
        Spec::Matmul(matmul) => matmul,
        _ => unreachable!("a template is made from a matmul"),
    }
}

/// The sizes that the most layers were recorded at, and the smaller of two that tie.
fn commonest_sizes(all: &IndexMap<(Problem, TokenSize), Series>) -> Vec<u64> {
    let mut counts: BTreeMap<Vec<u64>, usize> = BTreeMap::new();
    for series in all.values() {
        *counts.entry(series.members.keys().copied().collect()).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).unwrap_or_default().0
}

/// Such as `bf16 TN 6144xTx4096`.
fn name_of(template: &Matmul, token_size: TokenSize, per_token: u64) -> String {
    let Matmul { m, n, k, .. } = template;
    let tokens = if per_token == 1 { "T".to_owned() } else { format!("{per_token}T") };
    let sizes = match token_size {
        TokenSize::N => format!("{m}x{tokens}x{k}"),
        TokenSize::K => format!("{m}x{n}x{tokens}"),
    };
    template.title().replacen("matmul ", "", 1).replacen(&format!("{m}x{n}x{k}"), &sizes, 1)
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
