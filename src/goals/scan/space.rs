//! The lines along which a scan asks.

use anyhow::Result;

use crate::problem::matmul::Matmul;
use crate::problem::region::random_size;
use crate::problem::{Layer, TokenSize, Tokens};

const LARGEST: u64 = 1 << 14;
const ROWS_OF_MAP: u32 = 14;
const DEPTHS: [u64; 3] = [64, 1024, 4096];
const COUNTS_OF_LINE: usize = 72;
/// A workload is searched up to here, and to twice its own counts.
const USUAL_TOKENS: u64 = 4096;

/// A layer, and the name of the map that it is drawn in.
pub type Mapped = (Layer, String);

/// For each class, lines along n at values of m and k from all over. A filter can only keep sizes that
/// are there, so those that it names are `wanted` on every axis.
pub fn of_classes(classes: Vec<Matmul>, wanted: &[u64]) -> Result<Vec<Mapped>> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut lines = Vec::new();
    for gemm in classes {
        for &k in indexmap::IndexSet::<&u64>::from_iter(DEPTHS.iter().chain(wanted)) {
            // Each row takes a part of the way from 16 to the largest.
            let edge = |row: u32| {
                (16.0 * (LARGEST as f64 / 16.0).powf(f64::from(row) / f64::from(ROWS_OF_MAP)))
                    as u64
            };
            let rows =
                (0..ROWS_OF_MAP).map(|row| random_size(&mut random, edge(row), edge(row + 1)));
            for m in std::collections::BTreeSet::from_iter(rows.chain(wanted.iter().copied())) {
                let counts = (0..COUNTS_OF_LINE).map(|_| random_size(&mut random, 1, LARGEST));
                let layer = Layer {
                    name: format!("m={m}").into(),
                    template: gemm.at([m, 1, k, 1])?,
                    token_size: TokenSize::N,
                    per_token: 1,
                    calls: 1,
                    tokens: counts.chain(wanted.iter().copied()).chain([1, LARGEST]).collect(),
                    by_time: true,
                };
                lines.push((layer, format!("{}, k={k}", gemm.class())));
            }
        }
    }
    Ok(lines)
}

/// Unless the user gave the counts, each layer gets every count around its own.
pub fn of_layers(layers: Vec<Layer>, has_given_tokens: bool) -> Vec<Mapped> {
    let mut lines = Vec::new();
    for mut layer in layers {
        if !has_given_tokens {
            let own = layer.tokens.counts();
            let around = own
                .iter()
                .flat_map(|count| (4..=16).map(move |eighths| (count * eighths / 8).max(1)));
            layer.tokens = Tokens::from_iter((1..=USUAL_TOKENS).chain(around));
        }
        lines.push((layer, "the workload".to_owned()));
    }
    lines
}
