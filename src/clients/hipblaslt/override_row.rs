//! The rows of the file that `HIPBLASLT_TUNING_OVERRIDE_FILE` names. The library passes over a row
//! of the wrong form without a word.

use super::names::{KEY_COLUMNS, TUNING_COLUMNS, TUNING_COLUMNS_6_4};
use super::output::column;
use crate::clients::reading::cells;
use crate::clients::{Build, Family};
use crate::problem::field::scalar_text;
use crate::problem::matmul::{ComputeType, DataType, Matmul, SolutionIndex, Transpose};
use crate::problem::{Generation, Kind};

/// hipBLASLt's numbers for ROCm 6.4's build, and for the first after it.
const FIRST_WITH_OVERRIDES: u32 = 1200;
const FIRST_WITH_HEADERS: u32 = 1300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// ROCm 6.4: rows of fixed positions.
    Positional,
    /// Later: a header before every row.
    Headed,
}

impl Form {
    /// `None` for a library older than override files.
    pub fn of_build(build: &Build) -> Option<Self> {
        if let Some(number) = build.opening(Family::HipBlasLt).and_then(|own| own.version.number) {
            return (number >= FIRST_WITH_OVERRIDES).then(|| Self::of_version(number));
        }
        // Before a launch, only its help tells which release a client is.
        let help = build.help_of(&super::bench::PROGRAM);
        (!help.lacks("skip_slow_solution_ratio"))
            .then(|| if help.lacks("swizzleA") { Self::Positional } else { Self::Headed })
    }

    pub fn of_version(number: u32) -> Self {
        if number < FIRST_WITH_HEADERS { Self::Positional } else { Self::Headed }
    }

    /// All that the library looks an entry up by. Bias, activation and the layout are not in it.
    pub fn key(self, matmul: &Matmul) -> String {
        let Matmul { batch_count, m, n, k, .. } = matmul;
        let [trans_a, trans_b] = [matmul.trans_a, matmul.trans_b]
            .map(|transpose| if transpose == Transpose::N { "N" } else { "T" });
        let compute_type = compute_types(matmul)[0];
        // One GPU has either kind of 8-bit type, under both names.
        let [a, b, c] = [matmul.a_type, matmul.b_type, matmul.c_type]
            .map(|data| data.word().replace("_fnuz", ""));
        let b = if self == Self::Headed { &b } else { "" };
        format!("{trans_a}{trans_b} {batch_count} {m} {n} {k} {a} {b} {c} {compute_type}")
    }
}

/// The compute types that an entry needs a row for. The C interface looks up the one that the
/// application gave. For 16-bit inputs, the C++ and mixed interfaces look up the type that the
/// inputs are multiplied in. A profile does not say which interface an application uses.
fn compute_types(matmul: &Matmul) -> Vec<ComputeType> {
    let Matmul { a_type, b_type, .. } = *matmul;
    let narrower = if a_type.bytes() <= b_type.bytes() { a_type } else { b_type };
    match (narrower, matmul.compute()) {
        (DataType::F16, ComputeType::F32 | ComputeType::FastF16) => {
            vec![ComputeType::F32, ComputeType::FastF16]
        }
        (DataType::Bf16, ComputeType::F32 | ComputeType::FastBf16) => {
            vec![ComputeType::F32, ComputeType::FastBf16]
        }
        (_, given) => vec![given],
    }
}

/// A GEMM with its solution, and all else that its row tells.
pub struct TunedGemm<'a> {
    pub matmul: &'a Matmul,
    pub solution_index: SolutionIndex,
    pub ns: f64,
    pub gb_per_s: Option<f64>,
    /// As the client's banner has it, with the target last.
    pub device_name: Option<&'a str>,
    pub generation: Generation,
    pub compute_units: Option<u32>,
}

impl TunedGemm<'_> {
    pub fn lines(&self, form: Form) -> String {
        let names = if form == Form::Headed { TUNING_COLUMNS } else { TUNING_COLUMNS_6_4 };
        let mut lines = String::new();
        for compute_type in compute_types(self.matmul) {
            let keyed = Matmul { compute_type: Some(compute_type), ..self.matmul.clone() };
            let row: Vec<_> = names.split(',').map(|name| self.cell(&keyed, name, form)).collect();
            if form == Form::Headed {
                lines += &format!("    {names}\n");
            }
            lines += &format!("    {}\n", row.join(","));
        }
        lines
    }

    fn cell(&self, keyed: &Matmul, name: &str, form: Form) -> String {
        match name {
            "hipblaslt-Gflops" => rounded(keyed.work().map_or(0.0, |work| work.flops) / self.ns),
            "hipblaslt-GB/s" => rounded(self.gb_per_s.unwrap_or(0.0)),
            "us" => rounded(self.ns / 1e3),
            "solution_index" => self.solution_index.to_string(),
            "gcnArchName" => {
                self.device_name.and_then(|name| name.rsplit(' ').next()).unwrap_or("").to_owned()
            }
            "CUs" => self.compute_units.unwrap_or(0).to_string(),
            _ => {
                let text = scalar_text(&column(keyed, name)).unwrap_or_default();
                let is_8_bit = matches!(text.parse(), Ok(DataType::F8 | DataType::Bf8));
                if form == Form::Positional {
                    text.replace("_fnuz", "")
                } else if is_8_bit && self.generation == Generation::Cdna3 {
                    text.replace("_r", "_fnuz_r")
                } else {
                    text
                }
            }
        }
    }
}

/// To the six digits that the client prints.
fn rounded(value: f64) -> String {
    format!("{value:.5e}").parse::<f64>().unwrap_or(value).to_string()
}

pub fn is_header(line: &str) -> bool {
    line.trim_start().starts_with("transA,")
}

/// What its key is made of, and its solution. `None` for a line that the library would pass over.
pub fn entry_of_row(header: Option<&str>, row: &str) -> Option<(Matmul, Option<SolutionIndex>)> {
    let names = cells(header.unwrap_or(TUNING_COLUMNS_6_4));
    let values = cells(row);
    let value = |name: &str| values.get(names.iter().position(|own| *own == name)?).copied();
    let mut matmul = Matmul::default();
    for name in KEY_COLUMNS.split(',') {
        matmul.set(name, &value(name)?.into()).ok()?;
    }
    Some((matmul, value("solution_index").and_then(|index| index.parse().ok())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(matmul: &Matmul, form: Form) -> String {
        let tuned = TunedGemm {
            matmul,
            solution_index: 77,
            ns: 2000.0,
            gb_per_s: Some(1.0 / 3.0),
            device_name: Some("AMD Instinct MI300X gfx942:xnack-"),
            generation: Generation::Cdna3,
            compute_units: Some(304),
        };
        tuned.lines(form)
    }

    #[test]
    fn a_positional_row_has_every_column_of_rocm_6_4() {
        let lines = lines(&Matmul { m: 8, n: 4, k: 2, ..Matmul::default() }, Form::Positional);
        let row = "    N,N,0,1,8,4,2,1,8,16,0,2,8,8,32,8,32,f16_r,f16_r,f16_r,f16_r,f32_r,0,0,0,0,0,none,0,f16_r,0,0.064,0.333333,2,77,gfx942:xnack-,304\n";
        assert_eq!(lines, format!("{row}{}", row.replace("f32_r", "f32_f16_r")));
    }

    #[test]
    fn a_row_that_was_written_has_the_key_of_its_gemm() {
        let matmul = Matmul { a_type: DataType::F8, trans_a: Transpose::C, ..Matmul::default() };
        let lines = lines(&matmul, Form::Headed);
        let (header, row) = lines.trim_end().split_once('\n').unwrap();
        assert!(row.contains(",f8_fnuz_r,f16_r,"), "{row}");
        assert_eq!(Form::Headed.key(&matmul), "TN 1 128 128 128 f8_r f16_r f16_r f32_r");
        let (read, index) = entry_of_row(Some(header), row).unwrap();
        assert_eq!((Form::Headed.key(&read), index), (Form::Headed.key(&matmul), Some(77)));
    }
}
