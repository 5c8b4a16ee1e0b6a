//! The CSV of rrperf's `--dump_csv`, which puts rocRoller's results in hipblaslt-bench's columns.

use std::path::Path;

use anyhow::Result;

use super::{matmul_column, save_table};
use crate::problem::Spec;
use crate::problem::matmul::DataType;
use crate::report::Cell;
use crate::report::csv::heading_row;
use crate::stats;
use crate::store::Measured;

const COLUMNS: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,\
ldc,stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,\
activation_type,bias_vector,bias_type,rotating_buffer,rocroller-Gflops,gbs,us,macro_tile,grid_size,extra_fields";

pub fn dump_csv(path: &Path, rows: &[Measured]) -> Result<()> {
    let mut table = vec![heading_row(COLUMNS.split(','))];
    for row in rows.iter().filter(|row| row.is_measured()) {
        let Spec::Gemm(gemm) = row.problem.as_run().0 else { continue };
        let matmul = gemm.as_matmul()?;
        let samples: Vec<f64> =
            row.launches.iter().flat_map(|launch| launch.ns.iter().copied()).collect();
        let ns = stats::mean(&samples);
        let [m, n, k] = [gemm.m, gemm.n, gemm.k].map(|size| size as f64);
        let size = |data: DataType| data.precision().bytes();
        let bytes = m * k * size(matmul.a_type)
            + k * n * size(matmul.b_type)
            + m * n * (size(matmul.c_type) + size(matmul.d_type));
        let cell = |name| match name {
            "compute_type" => gemm
                .types
                .acc
                .word()
                .parse()
                .map_or(Cell::Empty, |data: DataType| data.word().into()),
            "rocroller-Gflops" => Cell::exact(Some(2.0 * m * n * k / ns)),
            "gbs" => Cell::exact(Some(bytes / ns)),
            "us" => Cell::exact(Some(ns / 1e3)),
            "macro_tile" => format!("{}x{}x{}", gemm.mac_m, gemm.mac_n, gemm.mac_k).into(),
            _ => matmul_column(&matmul, name),
        };
        table.push(COLUMNS.split(',').map(cell).collect());
    }
    save_table(path, table)
}
