//! The files of rrperf and hipblaslt-perf, for the scripts and dashboards that read them.

pub mod hipblaslt_perf;
pub mod rrperf;

use std::path::Path;

use anyhow::Result;

use super::{Cell, csv};
use crate::clients::hipblaslt::output;
use crate::files::{self, Old};
use crate::problem::matmul::Matmul;

fn matmul_column(matmul: &Matmul, name: &str) -> Cell {
    (&output::column(matmul, name)).into()
}

fn save(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    files::save(path, Old::Generated, content.as_ref())?;
    tracing::info!("wrote {}", path.display());
    Ok(())
}

/// Its first row has the headings.
fn save_table(path: &Path, table: Vec<Vec<Cell>>) -> Result<()> {
    let mut bytes = Vec::new();
    csv::write_rows(table, &mut bytes)?;
    save(path, bytes)
}
