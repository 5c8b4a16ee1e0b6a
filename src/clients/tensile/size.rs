//! A GEMM's sizes in Tensile's order: M, N, batch, K, and perhaps ldd, ldc, lda and ldb.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::problem::matmul::Matmul;

#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub m: u64,
    pub n: u64,
    /// Absent for a problem type that is not batched.
    pub batch: Option<u64>,
    pub k: u64,
    leading: Vec<u64>,
}

fn numbers(text: &str, separator: &[char]) -> Option<Vec<u64>> {
    text.trim_matches(['[', ']'])
        .split(separator)
        .map(|number| number.trim().parse().ok())
        .collect()
}

impl Size {
    pub fn of(matmul: &Matmul) -> Self {
        let [lda, ldb, ldc, ldd, _] = matmul.leading_dimensions();
        let is_padded =
            [matmul.lda, matmul.ldb, matmul.ldc, matmul.ldd].iter().any(Option::is_some);
        let leading = if is_padded { vec![ldd, ldc, lda, ldb] } else { Vec::new() };
        Self { m: matmul.m, n: matmul.n, batch: Some(matmul.batch_count), k: matmul.k, leading }
    }

    /// From the numbers of an `Exact` or of an entry in a logic file.
    pub fn of_numbers(sizes: &[u64]) -> Option<Self> {
        let k = match sizes.len() {
            3 | 7 => 2,
            4 | 8 => 3,
            _ => return None,
        };
        Some(Self {
            m: sizes[0],
            n: sizes[1],
            batch: (k == 3).then(|| sizes[2]),
            k: sizes[k],
            leading: sizes[k + 1..].to_vec(),
        })
    }

    pub fn of_key([m, n, batch, k]: [u64; 4]) -> Self {
        Self { m, n, batch: Some(batch), k, leading: Vec::new() }
    }

    /// M, N, batch and K, by which a library looks a size up.
    pub fn key(&self) -> [u64; 4] {
        [self.m, self.n, self.batch.unwrap_or(1), self.k]
    }

    pub fn without_leading_dimensions(&self) -> Self {
        Self { leading: Vec::new(), ..*self }
    }

    pub fn has_leading_dimensions(&self) -> bool {
        !self.leading.is_empty()
    }

    /// The GEMM of this size, with the types and the epilogue of `kind`.
    pub fn matmul(&self, kind: &Matmul) -> Matmul {
        let [m, n, batch_count, k] = self.key();
        let mut matmul = Matmul { m, n, batch_count, k, ..kind.clone() };
        if let [ldd, ldc, lda, ldb] = self.leading[..] {
            [matmul.ldd, matmul.ldc, matmul.lda, matmul.ldb] = [ldd, ldc, lda, ldb].map(Some);
        }
        matmul
    }

    pub fn parse_product(text: &str) -> Result<Self> {
        let sizes =
            numbers(text, &['x', 'X', '×']).and_then(|sizes| <[u64; 3]>::try_from(sizes).ok());
        let [m, n, k] = sizes
            .filter(|sizes| !sizes.contains(&0))
            .context("expected MxNxK, such as 4096x1024x512; for a batch, use --exact")?;
        Ok(Self { m, n, batch: Some(1), k, leading: Vec::new() })
    }

    pub fn parse_exact(text: &str) -> Result<Self> {
        Self::of_numbers(&numbers(text, &[',']).unwrap_or_default())
            .context("expected M,N,BATCH,K or M,N,BATCH,K,LDD,LDC,LDA,LDB")
    }

    /// As a problem type that is batched, or not, needs it.
    pub fn shaped(mut self, batched: bool) -> Result<Self> {
        ensure!(
            !batched || self.batch.is_some(),
            "{self} lacks the batch; write M,N,BATCH,K, or give --problem-type Batched=false"
        );
        ensure!(
            batched || self.batch.is_none_or(|batch| batch == 1),
            "{self} has a batch, and the problem type is not Batched"
        );
        if !batched {
            self.batch = None;
        }
        Ok(self)
    }

    pub fn numbers(&self) -> Vec<u64> {
        [self.m, self.n]
            .into_iter()
            .chain(self.batch)
            .chain([self.k])
            .chain(self.leading.iter().copied())
            .collect()
    }

    pub fn flops(&self) -> f64 {
        2.0 * self.m as f64 * self.n as f64 * self.k as f64 * self.batch.unwrap_or(1) as f64
    }

    /// Whether it fills whole tiles of the kernels that guard ranges are meant for.
    pub fn is_aligned(&self) -> bool {
        self.m.is_multiple_of(64)
            && self.n.is_multiple_of(128)
            && self.k.is_multiple_of(64)
            && self.k >= 128
    }

    /// Its entry under `ProblemSizes`; or, as guards, one less and one more in each of M, N and K.
    pub fn entries(&self, as_guards: bool) -> Vec<Value> {
        let numbers = self.numbers();
        let around = |varied: usize| {
            let range = |(at, size): (usize, &u64)| {
                if at == varied {
                    vec![size.saturating_sub(1), 2, size.saturating_add(1)]
                } else {
                    vec![*size]
                }
            };
            json!({"Range": numbers.iter().enumerate().map(range).collect::<Vec<_>>()})
        };
        if as_guards {
            [0, 1, 2 + usize::from(self.batch.is_some())].map(around).into()
        } else {
            vec![json!({"Exact": numbers})]
        }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}", self.numbers())
    }
}

/// The sizes along one index of a `Range`. `None` if it is a bare number, which names an earlier index.
fn along(range: &Value) -> Option<impl Iterator<Item = u64>> {
    let numbers: Vec<u64> = range.as_array()?.iter().filter_map(Value::as_u64).collect();
    let (first, step, growth, last) = match numbers[..] {
        [only] => (only, 1, 0, only),
        [first, last] => (first, first, 0, last),
        [first, step, last] => (first, step, 0, last),
        [first, step, growth, last] => (first, step, growth, last),
        _ => return None,
    };
    let next = move |(size, step): &(u64, u64)| {
        Some((size.checked_add(*step)?, step.checked_add(growth)?))
    };
    let sizes = std::iter::successors(Some((first, step.max(1))), next).map(|(size, _)| size);
    Some(sizes.take_while(move |size| *size <= last).take(1_000_000))
}

/// The sizes that an entry under `ProblemSizes` stands for, if it is a plain `Exact` or `Range`.
pub fn all(entry: &Value) -> Option<Vec<Size>> {
    if let Some(exact) = entry["Exact"].as_array() {
        let numbers: Option<Vec<u64>> = exact.iter().map(Value::as_u64).collect();
        return Some(vec![Size::of_numbers(&numbers?)?]);
    }
    let mut lists: Vec<Vec<u64>> = vec![Vec::new()];
    for range in entry["Range"].as_array()? {
        for list in std::mem::take(&mut lists) {
            let sizes = match range.as_u64() {
                Some(earlier) => vec![*list.get(earlier as usize)?],
                None => along(range)?.collect(),
            };
            lists.extend(sizes.into_iter().map(|size| [&list[..], &[size]].concat()));
        }
    }
    lists.iter().map(|numbers| Size::of_numbers(numbers)).collect()
}

/// How many sizes an entry under `ProblemSizes` stands for.
pub fn count(entry: &Value) -> u64 {
    let along = |range| along(range).map_or(1, |sizes| sizes.count() as u64);
    entry["Range"].as_array().map_or(u64::from(!entry["Exact"].is_null()), |ranges| {
        ranges.iter().map(along).fold(1, u64::saturating_mul)
    })
}

/// The size that an entry under `ProblemSizes` stands for, or the largest of them.
pub fn largest(entry: &Value) -> Option<Size> {
    let mut sizes: Vec<u64> = Vec::new();
    for number in entry["Exact"].as_array().or(entry["Range"].as_array())? {
        sizes.push(match number {
            Value::Array(range) => range.last()?.as_u64()?,
            // Within a range, a bare number names an earlier index.
            index if entry["Exact"].is_null() => *sizes.get(index.as_u64()? as usize)?,
            size => size.as_u64().unwrap_or(0),
        });
    }
    Size::of_numbers(&sizes)
}
