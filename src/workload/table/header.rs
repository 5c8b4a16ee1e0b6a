//! A table's header, which turns each row of cells into a GEMM.

use anyhow::{Context, Result, bail, ensure};

use super::aiter;
use super::headings::{self, Meaning};
use crate::clients::reading::{Columns, FoundProblem, Source, TYPE_COLUMN};
use crate::problem::matmul::{DataType, Transpose};
use crate::quantity;
use crate::workload::Format;
use crate::workload::found::Found;

const TYPE_COLUMNS: [&str; 3] = ["precision", "input_type", "a_type"];

pub struct Header {
    headings: Vec<String>,
    meanings: Vec<Meaning>,
    is_aiter: bool,
}

impl Header {
    pub fn new(headings: Vec<String>, found: &Found) -> Result<Self> {
        let is_aiter = match found.options.input_format {
            Some(format) => format == Format::Aiter,
            None => aiter::recognises(found.path, &headings),
        };
        Self::of_kind(headings, is_aiter, found)
    }

    pub fn of_kind(headings: Vec<String>, is_aiter: bool, found: &Found) -> Result<Self> {
        let mut meanings = Vec::new();
        for heading in &headings {
            let is_ignored = found.rules.ignores(heading) || is_aiter && aiter::is_result(heading);
            let meaning = if is_ignored { Meaning::Harmless } else { headings::meaning(heading) };
            if let Some(first) = meanings.iter().position(|other| *other == meaning) {
                let what = match meaning {
                    Meaning::Harmless | Meaning::Unknown => None,
                    Meaning::Field(name) => Some(name),
                    _ => Some(headings[first].as_str()),
                };
                if let Some(what) = what {
                    bail!(
                        "two columns give {what}: `{}` and `{heading}`; remove one",
                        headings[first]
                    );
                }
            }
            meanings.push(meaning);
        }
        Ok(Self { headings, meanings, is_aiter })
    }

    pub fn len(&self) -> usize {
        self.headings.len()
    }

    /// The cells under m, n and k.
    pub fn sizes<'a>(&self, cells: &[&'a str]) -> impl Iterator<Item = &'a str> {
        let is_size = |meaning: &Meaning| {
            matches!(meaning, Meaning::Field("m" | "n" | "k") | Meaning::Sizes(_))
        };
        self.meanings
            .iter()
            .zip(cells)
            .filter(move |(meaning, _)| is_size(meaning))
            .map(|(_, cell)| *cell)
    }

    /// The cells that tell one GEMM from another.
    pub fn telling<'a>(&self, cells: &[&'a str]) -> impl Iterator<Item = &'a str> {
        let tells = |meaning: &Meaning| !matches!(meaning, Meaning::Harmless | Meaning::Calls);
        self.meanings
            .iter()
            .zip(cells)
            .filter(move |(meaning, _)| tells(meaning))
            .map(|(_, cell)| *cell)
    }

    /// Why a well-formed row is no GEMM that perfctl can run.
    pub fn unsupported(&self, cells: &[&str]) -> Option<&'static str> {
        if !self.is_aiter {
            return None;
        }
        let columns = self.headings.iter().zip(&self.meanings).zip(cells);
        let mut unknown = columns.filter(|((_, meaning), _)| **meaning == Meaning::Unknown);
        unknown.find_map(|((heading, _), cell)| aiter::unsupported(heading, cell))
    }

    pub fn entry(&self, cells: &[&str], found: &Found) -> Result<FoundProblem> {
        ensure!(
            cells.iter().skip(self.len()).all(|cell| cell.is_empty()),
            "the row has more cells than the header; a number such as 4,096 needs quotes"
        );
        let mut columns = Columns::default();
        let mut calls = None;
        for ((heading, meaning), cell) in self.headings.iter().zip(&self.meanings).zip(cells) {
            match meaning {
                Meaning::Field(name) if cell.is_empty() && !name.ends_with("type") => {
                    columns.assume(format!(
                        "an empty cell under `{heading}` takes the default, not the value above it"
                    ));
                }
                _ if cell.is_empty() => {}
                Meaning::Field(name @ ("m" | "n" | "k")) => {
                    let size = quantity::count(&quantity::whole_number(cell)?).with_context(|| {
                        format!(
                            "{heading}: expected a whole number with all its digits, found `{cell}`"
                        )
                    })?;
                    columns.set(name, size.to_string());
                }
                Meaning::Field(name) => columns.set(name, field_value(name, cell)?),
                Meaning::Sizes(order) => {
                    let sizes = quantity::product(cell)
                        .with_context(|| format!("expected MxNxK or (M, N, K), found `{cell}`"))?;
                    for (name, size) in order.iter().zip(sizes) {
                        columns.set(name, size.to_string());
                    }
                }
                Meaning::Transposes => {
                    let (a, b) = transposes(cell).with_context(|| {
                        format!("{heading}: expected transposes such as TN, found `{cell}`")
                    })?;
                    columns.set("transA", a.word());
                    columns.set("transB", b.word());
                }
                Meaning::Calls => {
                    calls = Some(quantity::calls(cell)?.with_context(|| {
                        format!("{heading}: expected a whole number of calls, found `{cell}`")
                    })?);
                }
                Meaning::Harmless => {}
                Meaning::Unknown if self.is_aiter && aiter::is_setting(heading) => {
                    aiter::apply_setting(heading, cell, &mut columns);
                }
                Meaning::Unknown => {
                    columns.note_unknown("column", heading, &["dtype", "layout", "calls", "batch"])
                }
            }
        }
        columns.refuse_unknown()?;
        self.refuse_gaps(&columns)?;
        if self.is_aiter {
            aiter::convert(found.path, &mut columns)?;
        }
        fill_types(&mut columns)?;
        columns.settle_transposes();
        Ok(FoundProblem { calls, ..columns.into_problem(Source::Listed, &found.rules)? })
    }

    /// An empty cell may mean "as above", so it takes no default.
    fn refuse_gaps(&self, columns: &Columns) -> Result<()> {
        let has = |name| self.meanings.contains(&Meaning::Field(name));
        let missing = if let Some(size) =
            ["m", "n", "k"].into_iter().find(|size| columns.get(size).is_none())
        {
            size
        } else if TYPE_COLUMNS.into_iter().any(has) && columns.type_of("a_type").is_none() {
            "the type"
        } else if (has("transA") || self.meanings.contains(&Meaning::Transposes))
            && columns.get("transA").is_none()
            || has("transB") && columns.get("transB").is_none()
        {
            "a transpose"
        } else {
            return Ok(());
        };
        bail!("{missing} is empty; fill it in, or remove the row")
    }
}

fn field_value(name: &str, cell: &str) -> Result<String> {
    let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    Ok(match name {
        "alpha" | "beta" | "activation_arg1" | "activation_arg2" => cell.replace(',', "."),
        "transA" | "transB" if is(&["true", "yes", "1"]) => "T".to_owned(),
        "transA" | "transB" if is(&["false", "no", "0"]) => "N".to_owned(),
        _ => quantity::whole_number(cell)?,
    })
}

fn transposes(cell: &str) -> Option<(Transpose, Transpose)> {
    let (a, b) = cell.split_at_checked(1)?;
    Some((a.parse().ok()?, b.trim_start_matches([',', '/', ' ']).parse().ok()?))
}

/// B follows A, C and D follow each other, and the output follows the input where it can.
fn fill_types(columns: &mut Columns) -> Result<()> {
    let given = |columns: &Columns, fields: [&str; 2]| {
        columns.type_of(fields[0]).or(columns.type_of(fields[1])).map(str::to_owned)
    };
    let output = given(columns, ["d_type", "c_type"]);
    let Some(input) = given(columns, ["a_type", "b_type"]).or(output.clone()) else {
        columns.guess("the type f16", TYPE_COLUMN);
        columns.assume("it names no type, so f16_r is assumed; a `dtype` column gives another");
        return Ok(());
    };
    if given(columns, ["a_type", "b_type"]).is_none() {
        columns.guess("inputs of the output's type", "the input's type (add an `in_dtype` column)");
    }
    let natural_output = match input.parse().context("the type")? {
        DataType::I8 => DataType::I32,
        narrow if narrow.bytes() < 2.0 => {
            if output.is_none() {
                columns.guess(
                    "an output in f16",
                    "the output's type (add an `out_dtype` column, such as bf16)",
                );
            }
            DataType::F16
        }
        same => same,
    };
    let output = output.unwrap_or_else(|| natural_output.word().to_owned());
    for (field, value) in
        [("a_type", &input), ("b_type", &input), ("c_type", &output), ("d_type", &output)]
    {
        if columns.type_of(field).is_none() {
            columns.set(field, value);
            columns.assume(format!(
                "it gives no {field}, so that follows the types that it does give"
            ));
        }
    }
    Ok(())
}
