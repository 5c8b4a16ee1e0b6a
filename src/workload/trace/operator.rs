//! One of PyTorch's GEMM operators in BLAS's terms. PyTorch is row-major, so X Y becomes Yᵀ Xᵀ.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::events::Args;
use crate::clients::reading::Columns;

pub const NO_SHAPES: &str = "it has no shapes; profile with record_shapes=True";

/// Only these call the libraries. `aten::linear`, `aten::matmul` and the like enclose one of them.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "aten::mm", "aten::_int_mm", "aten::bmm", "aten::addmm", "aten::addmm_", "aten::baddbmm",
    "aten::baddbmm_", "aten::_addmm_activation", "aten::_scaled_mm", "aten::_scaled_mm_v2",
    "aten::_grouped_mm", "aten::_scaled_grouped_mm",
];

pub fn is_gemm(name: &str) -> bool {
    NAMES.contains(&name)
}

/// A matrix, or a batch of them.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    batch: u64,
    batch_stride: Option<u64>,
    rows: u64,
    columns: u64,
    row_stride: u64,
    column_stride: u64,
    data_type: &'a str,
}

/// How BLAS is given a matrix.
struct Layout {
    is_transposed: bool,
    leading_dimension: u64,
    batch_stride: Option<u64>,
}

impl Matrix<'_> {
    fn transposed(self) -> Self {
        let Self { rows, columns, row_stride, column_stride, .. } = self;
        Self {
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
            ..self
        }
    }

    fn layout(self) -> Layout {
        let Self { rows, columns, row_stride, column_stride, batch_stride, .. } = self;
        let is_contiguous =
            (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns);
        if is_contiguous {
            Layout { is_transposed: false, leading_dimension: columns, batch_stride }
        } else if column_stride == 1 && row_stride >= columns {
            Layout { is_transposed: false, leading_dimension: row_stride, batch_stride }
        } else if row_stride == 1 && column_stride >= rows {
            Layout { is_transposed: true, leading_dimension: column_stride, batch_stride }
        } else {
            // PyTorch makes a contiguous copy first.
            Layout { is_transposed: false, leading_dimension: columns, batch_stride: None }
        }
    }
}

struct Inputs<'a>(&'a Args);

impl<'a> Inputs<'a> {
    fn numbers(lists: &[Value], index: usize) -> Option<Vec<u64>> {
        lists.get(index)?.as_array()?.iter().map(Value::as_u64).collect()
    }

    fn dims(&self, index: usize) -> Vec<u64> {
        Self::numbers(&self.0.dims, index).unwrap_or_default()
    }

    fn data_type(&self, index: usize) -> &'a str {
        self.0.types.get(index).and_then(Value::as_str).unwrap_or_default()
    }

    fn scalar(&self, index: usize) -> Option<&'a str> {
        self.0.scalars.get(index)?.as_str().filter(|text| !text.is_empty())
    }

    fn matrix(&self, index: usize) -> Result<Matrix<'a>> {
        let (batch, rows, columns) = match self.dims(index)[..] {
            [rows, columns] => (1, rows, columns),
            [batch, rows, columns] => (batch, rows, columns),
            _ => bail!("its input {index} is not a matrix"),
        };
        ensure!(
            batch > 0 && rows > 0 && columns > 0,
            "a matrix is empty, so nothing is multiplied"
        );
        let (batch_stride, row_stride, column_stride) =
            match Self::numbers(&self.0.strides, index).as_deref() {
                Some(&[row, column]) => (None, row, column),
                Some(&[batch, row, column]) => (Some(batch), row, column),
                _ => (None, columns, 1),
            };
        Ok(Matrix {
            batch,
            batch_stride,
            rows,
            columns,
            row_stride,
            column_stride,
            data_type: self.data_type(index),
        })
    }

    /// The tensor of `out=`, which comes last.
    fn result(&self, first_free: usize) -> Option<Matrix<'a>> {
        self.matrix(self.0.dims.len().checked_sub(1).filter(|last| *last >= first_free)?).ok()
    }
}

pub fn columns(name: &str, args: &Args) -> Result<Columns> {
    ensure!(!args.dims.is_empty(), NO_SHAPES);
    let operator = name.trim_start_matches("aten::").trim_end_matches('_');
    ensure!(
        !operator.contains("grouped"),
        "{name} keeps its sizes in a tensor, which a trace lacks"
    );
    ensure!(operator != "_scaled_mm_v2", "the scaling recipes of {name} are not read");
    let inputs = Inputs(args);
    let mut columns = Columns::default();
    let has_addend = operator.contains("add");
    let first = usize::from(has_addend);
    let x = inputs.matrix(first)?;
    let y = inputs.matrix(first + 1)?;
    ensure!(x.columns == y.rows && x.batch == y.batch, "the sizes of its inputs do not match");
    let result = inputs.result(if operator == "_scaled_mm" { 8 } else { first + 2 });
    set_matrices(x, y, result, &mut columns);
    match operator {
        "_int_mm" => columns.set("output_type", "i32_r"),
        "_scaled_mm" => set_scales(&inputs, x, y, &mut columns)?,
        _ if has_addend => set_addend(operator, &inputs, &mut columns)?,
        _ => {
            if let Some(number) = inputs.scalar(2) {
                columns.set("output_type", scalar_type(number)?);
            }
        }
    }
    if args.strides.is_empty() {
        columns.guess(
            "no transposes",
            "the transposes (give a trace that has strides, or the library's log)",
        );
        columns
            .assume("the trace has no strides, so every matrix is assumed to be contiguous (NN)");
    }
    if x.data_type == "float" {
        columns
            .assume("a trace does not say whether TF32 was allowed, so f32 GEMMs compute in f32");
    }
    Ok(columns)
}

fn set_matrices(x: Matrix, y: Matrix, result: Option<Matrix>, columns: &mut Columns) {
    // A column-major result needs no swap.
    let is_column_major = result.is_some_and(|result| result.layout().is_transposed);
    let (a, b) = if is_column_major { (x.transposed(), y.transposed()) } else { (y, x) };
    for (name, size) in [("m", a.columns), ("n", b.rows), ("k", a.rows), ("batch_count", a.batch)] {
        columns.set(name, size.to_string());
    }
    columns.set("precision", x.data_type);
    for (matrix, [transpose, leading, stride, data_type]) in
        [(a, ["transA", "lda", "stride_a", "a_type"]), (b, ["transB", "ldb", "stride_b", "b_type"])]
    {
        let layout = matrix.layout();
        columns.set(transpose, if layout.is_transposed { "T" } else { "N" });
        columns.set(leading, layout.leading_dimension.to_string());
        columns
            .set(stride, layout.batch_stride.map(|stride| stride.to_string()).unwrap_or_default());
        columns.set(data_type, matrix.data_type);
    }
    if let Some(layout) = result.map(Matrix::layout) {
        for (leading, stride) in [("ldc", "stride_c"), ("ldd", "stride_d")] {
            columns.set(leading, layout.leading_dimension.to_string());
            columns.set(
                stride,
                layout.batch_stride.map(|stride| stride.to_string()).unwrap_or_default(),
            );
        }
    }
    // A stride of 0 repeats one matrix over the batch.
    columns.set("any_stride", "true");
}

fn set_addend(operator: &str, inputs: &Inputs, columns: &mut Columns) -> Result<()> {
    let mut next = 3;
    // The form with `out_dtype` has it before beta and alpha.
    if operator != "_addmm_activation" && inputs.data_type(5) == "Scalar" {
        columns.set("output_type", scalar_type(inputs.scalar(3).unwrap_or_default())?);
        next += 1;
    }
    if inputs.0.scalars.is_empty() {
        columns.assume("the trace has no scalars, so alpha and beta are assumed to be 1");
    }
    let beta = inputs.scalar(next).unwrap_or("1");
    let alpha = inputs.scalar(next + 1).unwrap_or("1");
    columns.set("alpha", alpha);
    let is_bias = operator != "baddbmm" && inputs.dims(0).len() == 1 && beta.parse() == Ok(1.0);
    if !is_bias {
        columns.set("beta", beta);
        return Ok(());
    }
    columns.set("bias_vector", "true");
    // Without a bias, the activation is a kernel of its own.
    if operator == "_addmm_activation" {
        let uses_gelu =
            inputs.scalar(5).context("the trace does not say which activation it has")?;
        columns.set(
            "activation_type",
            if uses_gelu.eq_ignore_ascii_case("true") { "gelu" } else { "relu" },
        );
    }
    Ok(())
}

fn set_scales(inputs: &Inputs, x: Matrix, y: Matrix, columns: &mut Columns) -> Result<()> {
    for (field, index, length) in [("scaleB", 2, x.rows), ("scaleA", 3, y.columns)] {
        let count = inputs.dims(index).into_iter().fold(1, u64::saturating_mul);
        let scale = match inputs.data_type(index) {
            "float" if count == 1 => "scalar",
            "float" if count == length => "vector",
            "c10::Float8_e8m0fnu" => "block",
            other => bail!("its {count} scales of type `{other}` are of no known kind"),
        };
        columns.set(field, scale);
    }
    if !inputs.dims(4).is_empty() {
        columns.set("bias_vector", "true");
        columns.set("bias_type", inputs.data_type(4));
    }
    columns.set("scaleD", (inputs.data_type(5) == "float").to_string());
    ensure!(!inputs.0.scalars.is_empty(), "the trace does not give its output's type");
    if let Some(number) = inputs.scalar(6) {
        columns.set("output_type", scalar_type(number)?);
    }
    Ok(())
}

/// A `c10::ScalarType`, by its number.
fn scalar_type(number: &str) -> Result<&'static str> {
    Ok(match number {
        "3" => "i32_r",
        "5" => "f16_r",
        "6" => "f32_r",
        "7" => "f64_r",
        "15" => "bf16_r",
        "23" => "bf8_r",
        "24" => "f8_r",
        "25" => "bf8_fnuz_r",
        "26" => "f8_fnuz_r",
        _ => bail!("its output's type, number {number}, is not known"),
    })
}
