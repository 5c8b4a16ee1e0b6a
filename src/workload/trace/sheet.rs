//! The GEMM sheet of a report by AMD's TraceLens. Each row sums up one operator's calls in a trace.

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::events::Args;
use super::{operator, slow_gemms};
use crate::clients::reading::{FoundProblem, RecordedTime, Rules, Source, is_off};
use crate::quantity;
use crate::workload::found::Found;
use crate::workload::left_out::Reason;
use crate::workload::table::cells::{self, SEPARATORS};

const MARK: &str = "param: K";

pub fn recognises(head: &str) -> bool {
    head.lines().take(50).any(|line| line.contains(MARK) && line.contains("param: M"))
}

/// A row's cells that are not empty, by their headings.
struct Row<'a>(IndexMap<&'a str, &'a str>);

pub fn read(text: &str, found: &mut Found) -> Result<()> {
    found.unit = "row";
    for separator in SEPARATORS {
        let mut rows = cells::rows(text, separator);
        let Some(header) = rows.find(|row| row.cells().any(|cell| cell == MARK)) else { continue };
        for row in rows {
            let own =
                Row(header.cells().zip(row.cells()).filter(|(_, cell)| !cell.is_empty()).collect());
            match own.problem(&found.rules) {
                _ if own.0.is_empty() => {}
                Ok(problem) => drop(found.add(problem)),
                Err(error) => found.leave_out(Some(row.line), Reason::of(&error)),
            }
        }
        break;
    }
    slow_gemms::point_out(found);
    Ok(())
}

impl Row<'_> {
    fn problem(&self, rules: &Rules) -> Result<FoundProblem> {
        let name = self.0.get("name").context("it names no operator")?;
        ensure!(operator::is_gemm(name), "{name} is not one of PyTorch's own GEMM operators");
        let args = match self.inputs() {
            Some(args) => args,
            None => self.inputs_from_parameters(name)?,
        };
        let mut found = operator::columns(name, &args)?.into_problem(Source::Recorded, rules)?;
        if let Some(count) = self.0.get("name_count").or(self.0.get("operation_count")) {
            found.calls = Some(quantity::calls(count)?.context("its count is no whole number")?);
        }
        let us = self
            .0
            .get("Kernel Time (µs)_mean")
            .and_then(|us| us.replace(',', ".").parse::<f64>().ok());
        found.times.extend(us.and_then(|us| RecordedTime::new(us * 1e3, None)));
        Ok(found)
    }

    /// A list or a tuple as Python prints it.
    fn list(&self, heading: &str) -> Option<Vec<Value>> {
        let text = self.0.get(heading)?.replace('(', "[").replace(",)", "]").replace(')', "]");
        serde_json::from_str(&text.replace('\'', "\"").replace("None", "null")).ok()
    }

    /// The operator's inputs as the trace had them, where the sheet has all those columns.
    fn inputs(&self) -> Option<Args> {
        Some(Args {
            dims: self.list("Input Dims_first")?,
            strides: self.list("Input Strides_first")?,
            types: self.list("Input type_first")?,
            scalars: self.list("Concrete Inputs_first").unwrap_or_default(),
            ..Args::default()
        })
    }

    fn size(&self, letter: &str) -> Result<u64> {
        let heading = format!("param: {letter}");
        let size = quantity::whole_number(self.0.get(&*heading).unwrap_or(&""))?;
        size.parse().with_context(|| format!("`{heading}` is no whole number"))
    }

    fn inputs_from_parameters(&self, name: &str) -> Result<Args> {
        let (rows, columns, inner) = (self.size("M")?, self.size("N")?, self.size("K")?);
        let batch = if name.contains("bmm") { vec![self.size("B")?] } else { Vec::new() };
        let matrix = |sizes: &[u64]| json!([&batch[..], sizes].concat());
        let strides = ["param: stride_A", "param: stride_B"].map(|heading| self.list(heading));
        let mut args = Args {
            dims: vec![matrix(&[rows, inner]), matrix(&[inner, columns])],
            strides: strides
                .into_iter()
                .map(|list| list.map(Value::from))
                .collect::<Option<_>>()
                .unwrap_or_default(),
            types: self.list("param: dtype_A_B").context("it has no `param: dtype_A_B`")?,
            ..Args::default()
        };
        if name.contains("add") {
            let recorded = self.list("Input Dims_first").and_then(|dims| dims.into_iter().next());
            let has_bias = self.0.get("param: bias").is_some_and(|bias| !is_off(bias));
            let addend = if has_bias { json!([columns]) } else { json!([rows, columns]) };
            args.dims.insert(0, recorded.unwrap_or(addend));
            args.types.insert(0, Value::Null);
            if !args.strides.is_empty() {
                args.strides.insert(0, Value::Null);
            }
        }
        Ok(args)
    }
}
