//! A GEMM of a model at any number of tokens.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::matmul::{Matmul, Transpose};
use super::sweep::listed_numbers;
use super::{Kind, LayerCall, Problem, Spec, Sweep};

/// Token counts, rising and without repeats.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tokens(Arc<[u64]>);

impl Tokens {
    /// From one sequence that decodes to a full chunk of prefill.
    pub fn usual() -> Self {
        Self::from_iter([1, 16, 128, 1024, 8192])
    }

    pub fn counts(&self) -> &[u64] {
        &self.0
    }

    pub fn up_to(&self, most: u64) -> Self {
        self.0.iter().copied().filter(|count| *count <= most).collect()
    }
}

impl FromIterator<u64> for Tokens {
    fn from_iter<I: IntoIterator<Item = u64>>(counts: I) -> Self {
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();
        counts.dedup();
        Self(counts.into())
    }
}

impl FromStr for Tokens {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = listed_numbers(text)
            .context("expected counts or ranges, such as 1,16,512 or 1..8192 or 64..8k..64")??;
        ensure!(numbers.iter().all(|count| *count > 0), "a step has at least 1 token");
        Ok(numbers.into_iter().map(i64::unsigned_abs).collect())
    }
}

/// Which of a GEMM's sizes grows with the tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenSize {
    N,
    /// As in the gradient of a layer's weights.
    K,
}

impl TokenSize {
    pub fn of(self, matmul: &Matmul) -> u64 {
        match self {
            Self::N => matmul.n,
            Self::K => matmul.k,
        }
    }

    /// Also resets the leading dimensions and strides that depend on this size.
    pub fn set(self, matmul: &mut Matmul, size: u64) {
        let [lda, ldb, ldc, ldd, lde] = matmul.leading_dimensions();
        // A stride below the leading dimension interleaves the batch, whatever the size.
        let reset = |stride: &mut Option<u64>, leading| stride.take_if(|stride| *stride >= leading);
        reset(&mut matmul.stride_b, ldb);
        match self {
            Self::N => {
                matmul.n = size;
                matmul.ldb.take_if(|_| matmul.trans_b != Transpose::N);
                reset(&mut matmul.stride_c, ldc);
                reset(&mut matmul.stride_d, ldd);
                reset(&mut matmul.stride_e, lde);
            }
            Self::K => {
                matmul.k = size;
                matmul.lda.take_if(|_| matmul.trans_a != Transpose::N);
                matmul.ldb.take_if(|_| matmul.trans_b == Transpose::N);
                reset(&mut matmul.stride_a, lda);
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layer {
    /// Such as `qkv_proj`. The layers of a log are named by their shapes.
    pub name: Arc<str>,
    /// Its `matmul` problem at one token.
    pub template: Problem,
    pub token_size: TokenSize,
    /// That size is this many times the tokens.
    pub per_token: u64,
    /// In one step of the model.
    pub calls: u64,
    /// The counts at which it runs.
    pub tokens: Tokens,
    /// The user did not write its iteration counts.
    pub by_time: bool,
}

impl Layer {
    pub fn at(&self, tokens: u64) -> Result<Problem> {
        let Spec::Matmul(template) = &self.template.spec else { bail!("a layer is a matmul") };
        let mut matmul = Matmul::clone(template);
        self.token_size.set(&mut matmul, tokens.saturating_mul(self.per_token));
        if self.by_time {
            matmul.choose_counts();
        }
        Problem::new(matmul, self.template.args.clone())
    }

    /// One for each of its token counts.
    pub fn sweeps(&self) -> Result<Vec<Sweep>> {
        let mut sweeps = Vec::new();
        for &tokens in self.tokens.counts() {
            let sweep = Sweep::of_problem(&self.at(tokens)?, Some(self.calls), &*self.name);
            let call = LayerCall { layer: Arc::clone(&self.name), tokens, calls: self.calls };
            sweeps.push(Sweep { by_time: self.by_time, layer: Some(call), ..sweep });
        }
        Ok(sweeps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_counts_are_sorted_lists_and_ranges() {
        let tokens: Tokens = "2k, 1..3,2,64..192..64".parse().unwrap();
        assert_eq!(tokens.counts(), [1, 2, 3, 64, 128, 192, 2048]);
        for (text, cause) in [
            ("1-8192", "1..8192"),
            ("", "1..8192"),
            ("0..4", "at least 1"),
            ("8..1", "upwards"),
            ("1,024", "thousands"),
            ("1..99999999999", "limit"),
        ] {
            let error = text.parse::<Tokens>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
