//! The rows of the file that `ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH` names. The library reads them by
//! position, and passes over a row of another form without a word.

use super::names::OVERRIDE_HEADERS;
use super::options;
use crate::problem::matmul::{DataType, Matmul, SolutionIndex};

const COLUMNS: [usize; 2] = [15, 18];
/// Newer releases number Tensile's solutions down from here.
const LAST_RESERVED_INDEX: SolutionIndex = -10;

/// All that the library looks a row up by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// Transposes, sizes, beta, leading dimensions and types.
    pub gemm: String,
    strides: [u64; 3],
}

/// The form of a solution's index that every release reads. One of rocBLAS's own kernels has none.
pub fn in_file(index: SolutionIndex) -> Option<SolutionIndex> {
    match index {
        1.. => Some(index),
        ..LAST_RESERVED_INDEX => LAST_RESERVED_INDEX.checked_sub(index),
        _ => None,
    }
}

/// The rows that give a GEMM this solution. A single GEMM needs three, because the library looks it
/// up with other strides for `gemm_ex`, for `sgemm` and its like, and for a batch of one.
pub fn rows(matmul: &Matmul, index_in_file: SolutionIndex) -> Vec<String> {
    let Matmul { trans_a, trans_b, m, n, batch_count, k, alpha, a_type, c_type, .. } = matmul;
    let compute_type = options::compute_type(matmul).unwrap_or(*a_type);
    // The library looks every other beta up as 2.
    let beta = [0.0, 1.0, -1.0].into_iter().find(|beta| *beta == matmul.beta).unwrap_or(2.0);
    let ([lda, ldb, ldc, ..], [a, b, c, ..]) = (matmul.leading_dimensions(), matmul.strides());
    let start =
        format!("{trans_a},{trans_b},{m},{n},{batch_count},{k},{alpha},{beta},{lda},{ldb},{ldc}");
    let end = format!("{a_type},{c_type},{compute_type},{index_in_file}");
    let mut rows = Vec::new();
    if *batch_count == 1 {
        rows.extend([format!("{start},{end}"), format!("{start},0,0,0,{end}")]);
    }
    rows.push(format!("{start},{a},{b},{c},{end}"));
    rows
}

pub fn keys_of(matmul: &Matmul) -> Vec<Key> {
    rows(matmul, 1).iter().filter_map(|row| key(row)).collect()
}

/// Equal for the GEMMs that share their rows.
pub fn entry_name(matmul: &Matmul) -> String {
    format!("{:?} {}", keys_of(matmul), matmul.pointer_batch)
}

/// The user's other lines, then the rows of each form under a header, as `rocblas-gemm-tune` prints them.
pub fn in_sections(lines: &[String]) -> String {
    let mut text = String::new();
    let mut sections = [String::new(), String::new()];
    for line in lines {
        let place = match key(line) {
            Some(_) => &mut sections[usize::from(has_strides(line))],
            None => &mut text,
        };
        place.extend([line, "\n"]);
    }
    for (header, rows) in OVERRIDE_HEADERS.iter().zip(sections) {
        if !rows.is_empty() {
            text += &format!("{header}\n{rows}");
        }
    }
    text
}

pub fn is_header(line: &str) -> bool {
    line.starts_with("transA,")
}

fn has_strides(row: &str) -> bool {
    row.split(',').count() == COLUMNS[1]
}

/// `None` for a line that is no row.
pub fn key(row: &str) -> Option<Key> {
    let cells: Vec<&str> = row.split(',').collect();
    if !COLUMNS.contains(&cells.len()) {
        return None;
    }
    let number = |column: usize| cells[column].trim().parse::<u64>().ok();
    let [trans_a, trans_b] = [cells[0] != "N", cells[1] != "N"];
    let [m, n, batch, k] = [number(2)?, number(3)?, number(4)?, number(5)?];
    let beta: f64 = cells[7].trim().parse().ok()?;
    let [lda, ldb, ldc] = [number(8)?, number(9)?, number(10)?];
    let strides = if has_strides(row) {
        [number(11)?, number(12)?, number(13)?]
    } else if batch > 1 {
        let columns = [if trans_a { m } else { k }, if trans_b { k } else { n }, n];
        [lda.checked_mul(columns[0])?, ldb.checked_mul(columns[1])?, ldc.checked_mul(columns[2])?]
    } else {
        [1; 3]
    };
    let data_type = |from_end: usize| cells[cells.len() - from_end].parse::<DataType>().ok();
    let input = data_type(4)?;
    let output = data_type(3)?;
    let compute = data_type(2)?;
    let sizes = [m, n, batch, k, lda, ldb, ldc];
    let gemm = format!("{trans_a} {trans_b} {sizes:?} {beta} {input} {output} {compute}");
    Some(Key { gemm, strides })
}

pub fn index_in(row: &str) -> Option<SolutionIndex> {
    key(row)?;
    row.rsplit(',').next()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_index_of_tensile_has_a_form_for_the_file() {
        let forms = [7, 0, -1, -10, -11, -79].map(in_file);
        assert_eq!(forms, [Some(7), None, None, None, Some(1), Some(69)]);
    }

    #[test]
    fn a_batch_without_strides_has_the_key_of_a_packed_one() {
        let short = key("T,N,8,4,3,16,5,0,16,16,8,h,h,s,7").unwrap();
        assert_eq!(Some(short), key("C,N,8,4,3,16,1,0.0,16,16,8,128,64,32,f16_r,f16_r,f32_r,9"));
        assert_eq!(OVERRIDE_HEADERS.map(key), [None, None]);
    }
}
