//! The files of rrperf and hipblaslt-perf, for the scripts and dashboards that read them.

pub mod hipblaslt_perf;
pub mod rrperf;

use std::path::Path;

use anyhow::{Context, Result};

use super::{Cell, Table, csv};
use crate::problem::Kind;
use crate::problem::matmul::Matmul;

/// A column of hipblaslt-bench's output, as the client prints it for this problem.
pub fn matmul_column(matmul: &Matmul, name: &str) -> Cell {
    let matrix = |letter: &str| "abcd".find(letter).filter(|_| letter.len() == 1);
    let whole = |number: u64| Cell::Number(number as f64, number.to_string());
    match name {
        "function" => "matmul".into(),
        "grouped_gemm" => whole(0),
        "scaleA" => whole(matmul.scale_a as u64),
        "scaleB" => whole(matmul.scale_b as u64),
        "bias_type" => matmul.bias_type.unwrap_or(matmul.d_type).word().into(),
        _ => match (
            name.strip_prefix("ld").and_then(matrix),
            name.strip_prefix("stride_").and_then(matrix),
        ) {
            (Some(matrix), _) => whole(matmul.leading_dimensions()[matrix]),
            (_, Some(matrix)) => whole(matmul.strides()[matrix]),
            _ => match matmul.get(name) {
                Some(serde_json::Value::Bool(on)) => whole(on.into()),
                value => value.as_ref().into(),
            },
        },
    }
}

fn save(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    tracing::info!("wrote {}", path.display());
    Ok(())
}

fn save_table(path: &Path, table: &Table) -> Result<()> {
    let mut bytes = Vec::new();
    csv::write(table, &mut bytes)?;
    save(path, bytes)
}
