//! The rows that the clients print, and those of the libraries' tuning and override files.

use anyhow::{Result, bail, ensure};

use crate::clients::Family;
use crate::clients::hipblaslt::output::{TUNING_COLUMNS_6_4, cells, repeats_for_cpp};
use crate::workload::columns::{Columns, Source, is_off};
use crate::workload::found::Entry;
use crate::workload::left_out::NoGemm;
use crate::workload::record::Pair;
use crate::workload::{Options, rocblas, table};

/// rocBLAS reads its override file by position, and needs no header.
const OVERRIDE_COLUMNS: [&str; 2] = [
    "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,input_type,output_type,compute_type,solution_index",
    "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,stride_a,stride_b,stride_c,input_type,output_type,compute_type,solution_index",
];

/// Parts of the names of what a client measures and prints before its speed.
const MEASURES: [&str; 8] =
    ["freq", "MCLK", "_gran", "num_cu", "tiles_per_cu", "_bytes", "efficiency", "Gflops"];

#[derive(Default)]
pub struct Rows {
    header: Option<String>,
    /// The next row is another candidate for the problem before it, or the winner among them.
    repeats_problem: bool,
    last_row: String,
}

impl Rows {
    /// Takes a header, and says whether the line is a row of a new problem.
    pub fn is_row(&mut self, line: &str) -> bool {
        if line.starts_with("Winner:") {
            self.repeats_problem = true;
            return false;
        }
        let (label, rest) =
            line.strip_prefix('[').and_then(|rest| rest.split_once("]:")).unwrap_or(("", line));
        let Some((first, after)) = rest.split_once(',') else { return false };
        let is_transpose = |cell: &str| ["N", "T", "C"].contains(&cell.trim());
        if first == "transA" || ["function", "a_type"].contains(&first) && after.contains("transA,")
        {
            self.header = Some(rest.to_owned());
            self.repeats_problem |= label.parse::<usize>().is_ok_and(|position| position > 0);
            return false;
        }
        let position = self
            .header
            .as_deref()
            .and_then(|header| header.split(',').position(|name| name == "transA"));
        let values = rest.split(',').skip(position.unwrap_or(0));
        let wanted = if self.header.is_some() { 1 } else { 2 };
        if values.take(wanted).filter(|cell| is_transpose(cell)).count() < wanted {
            return false;
        }
        let before = std::mem::replace(&mut self.last_row, line.to_owned());
        !std::mem::take(&mut self.repeats_problem) && !repeats_for_cpp(line, &before)
    }

    pub fn pairs<'a>(&'a self, row: &'a str) -> Result<Vec<Pair<'a>>> {
        let values = cells(row);
        let fits = |header: &&str| header.split(',').count() == values.len();
        let is_override = self.header.as_deref().is_none_or(|header| header.contains("input_type"));
        let by_length = OVERRIDE_COLUMNS.into_iter().find(fits).filter(|_| is_override);
        let names = cells(
            self.header
                .as_deref()
                .filter(fits)
                .or(by_length)
                .or(self.header.as_deref())
                .unwrap_or(TUNING_COLUMNS_6_4),
        );
        ensure!(
            names.len() == values.len(),
            "the row has {} of {} columns",
            values.len(),
            names.len()
        );
        Ok(names.into_iter().zip(values).collect())
    }
}

pub fn entry(pairs: &[Pair], options: &Options) -> Result<Entry> {
    let has = |column: &str| pairs.iter().any(|(name, _)| *name == column);
    let is_rocblas = has("input_type") || has("rocblas-Gflops") || has("hipblas-Gflops");
    // All that follows the speed is a result, whatever its name: `batch` there counts calls.
    let speed = pairs.iter().position(|(name, _)| name.ends_with("-Gflops")).unwrap_or(pairs.len());
    let mut described = pairs[..speed].to_vec();
    described.retain(|(name, _)| {
        let is_result = MEASURES.iter().any(|part| name.contains(part));
        !is_result && !options.ignores(name) && (Columns::knows(name) || !table::is_harmless(name))
    });
    // A spreadsheet may have saved the file.
    let mut values = Vec::new();
    for (name, value) in &described {
        let is_needed = ["m", "n", "k", "input_type", "output_type"]
            .iter()
            .any(|n| n.eq_ignore_ascii_case(name));
        ensure!(!is_needed || !value.is_empty(), "{name} is empty");
        values.push(if ["alpha", "beta"].contains(name) {
            (*value).to_owned()
        } else {
            table::whole_number(value)?
        });
    }
    let names = described.iter().map(|(name, _)| *name);
    let mut described: Vec<_> = names.zip(values.iter().map(String::as_str)).collect();
    if is_rocblas {
        ensure!(
            has("input_type") || has("a_type"),
            "the client prints no types; keep its command above its output, or run it with --log_datatype"
        );
        let mut settings = vec![("function", Some("gemm_strided_batched_ex"))];
        settings.extend(described.iter().map(|(name, value)| (*name, Some(*value))));
        return rocblas::columns("column", &settings, options)?.entry(Source::Recorded, options);
    }
    let mut columns = Columns::of_library(Family::HipBlasLt);
    described.extend(pairs[speed..].iter().filter(|(name, _)| *name == "solution_index"));
    if described.iter().any(|(name, count)| *name == "grouped_gemm" && !is_off(count)) {
        columns.take_group(&mut described)?;
    }
    for (name, value) in described {
        match name {
            "function" => ensure!(value == "matmul", NoGemm::function(value)),
            _ if Columns::knows(name) => columns.set(name, value),
            _ => bail!(Columns::unknown("column", name, &[])),
        }
    }
    if columns.type_of("d_type").is_none() || columns.type_of("a_type").is_none() {
        columns.guess("the types (give the client's command lines, and not only its output)");
    }
    if columns.type_of("d_type").is_none() {
        columns.assume("its rows name no type, so f16_r is assumed");
    } else if columns.type_of("a_type").is_none() {
        columns.set("precision", columns.type_of("d_type").unwrap_or_default().to_owned());
        columns.assume(
            "this client prints only the output's type, so the inputs are taken to have it too",
        );
    }
    columns.entry(Source::Recorded, options)
}
