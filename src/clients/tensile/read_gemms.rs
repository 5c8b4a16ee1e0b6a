//! The GEMMs of a tuning config or of its results, as `matmul` problems.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value};

use super::problem_type::ProblemType;
use super::size::{self, Size};
use super::{config, results};
use crate::clients::reading::{FoundProblem, RecordedTime};
use crate::problem::matmul::Matmul;
use crate::problem::{MAX_PROBLEMS, Problem};
use crate::text::excerpt;
use crate::yaml::{self, Reading};

/// How a kernel's name spells each type. Longer ones come first, because they start alike.
const LETTERS: [&str; 18] = [
    "F8B8N", "B8F8N", "F8B8", "B8F8", "F8N", "B8N", "F8", "B8", "I8", "F6", "B6", "F4", "H", "B",
    "S", "D", "I", "C",
];

const MOST_TITLE_LINES: usize = 50;

/// Each GEMM, or why a size gives none.
type Gemms = Vec<Result<FoundProblem>>;

pub fn is_config(head: &str) -> bool {
    head.lines().any(|line| line.starts_with("BenchmarkProblems:"))
}

pub fn is_results(head: &str) -> bool {
    head.lines().take(MOST_TITLE_LINES).any(is_header)
}

fn is_header(line: &str) -> bool {
    line.contains("SizeI") && line.contains("TotalFlops")
}

pub fn of_config(text: &str) -> Result<Gemms> {
    let config = yaml::document(text, Reading::PyYaml).context("it is not valid YAML")?;
    let groups = config::groups(&config);
    let count: u128 = groups.iter().map(|group| u128::from(group.sizes)).sum();
    ensure!(count > 0, "this config of Tensile has no sizes under ProblemSizes");
    ensure!(count <= MAX_PROBLEMS, "its {count} sizes are past the limit of {MAX_PROBLEMS}");
    let mut gemms = Vec::new();
    for group in groups {
        let kind = group.problem_type.matmul();
        for entry in group.entries {
            match (&kind, size::all(entry)) {
                (Ok(kind), Some(sizes)) => gemms.extend(sizes.iter().map(|size| found(size, kind))),
                (Err(error), _) => gemms.push(Err(anyhow!("{error}"))),
                (_, None) => gemms.push(Err(anyhow!("it is no plain Exact or Range"))),
            }
        }
    }
    Ok(gemms)
}

pub fn of_results(text: &str) -> Result<Gemms> {
    // Without what a spreadsheet or a page adds: titles, empty rows, fences and quotes.
    let lines = text.lines().skip_while(|line| !is_header(line));
    let lines = Vec::from_iter(
        lines.filter(|line| line.contains(|c: char| c.is_ascii_digit() || c == '_')),
    );
    let text = &lines.join("\n").replace('"', "");
    let mut cells = text.split([',', ';', '\t', '\n']).map(str::trim);
    let name = cells.find(|cell| cell.starts_with("Cijk_"));
    let name =
        name.context("these results of Tensile name no GEMM kernel, which would give the types")?;
    let kind = type_in_name(name)
        .with_context(|| {
            format!("the types of Tensile's kernel {} are not known", excerpt(name, 60))
        })?
        .matmul()?;
    // Under `PerformanceMetric: CUEfficiency` a speed is that of one compute unit.
    let has_times = !text.contains("GFlopsPerCU");
    ensure!(lines.len() > 1, "it has no rows below its header");
    let mut gemms = Vec::new();
    for row in results::rows(text)? {
        let size =
            Size::of_numbers(&[row.size, row.leading].concat()).context("it is not a GEMM's size");
        let winner = row.winner.filter(|_| has_times);
        let time =
            winner.and_then(|it| RecordedTime::new(row.flops / it.speed, Some(it.name.into())));
        let gemm = size.and_then(|size| found(&size, &kind));
        gemms.push(gemm.map(|gemm| FoundProblem { times: Vec::from_iter(time), ..gemm }));
    }
    Ok(gemms)
}

fn found(size: &Size, kind: &Matmul) -> Result<FoundProblem> {
    let problem = Problem::new(size.matmul(kind), Vec::new())?;
    Ok(FoundProblem { by_time: true, ..FoundProblem::written(problem) })
}

/// From a name such as `Cijk_Alik_Bljk_BBS_BH_Bias_MT64x64x32`. `None` if it has a mark that may
/// change the GEMM and is not known.
fn type_in_name(name: &str) -> Option<ProblemType> {
    let mut words = name.split('_').skip(1).take_while(|word| !word.starts_with("MT"));
    let mut keys = Map::new();
    let mut set = |key: &str, value: Value| keys.insert(key.to_owned(), value);
    set("TransposeA", words.next()?.starts_with("Alik").into());
    set("TransposeB", words.next()?.starts_with("Bjlk").into());
    let [input, output, compute] = letters(words.next()?)?;
    for (key, letter) in
        [("DataType", input), ("DestDataType", output), ("ComputeDataType", compute)]
    {
        set(key, letter.into());
    }
    set("HighPrecisionAccumulate", (input != compute).into());
    for word in words {
        match word {
            // Beta, accumulation, how arguments are passed, and what a solution merely allows.
            "B" | "BH" | "H" | "UserArgs" | "HA" | "HAS" | "AS" | "A" | "S" | "SAV" | "SCD" => None,
            "MX" => set("F32XdlMathOp", "X".into()),
            "SAB" => set("UseScaleAB", "Scalar".into()),
            "SABV" => set("UseScaleAB", "Vector".into()),
            _ if word.starts_with("Bias") && !word.contains("Src") => set("UseBias", 1.into()),
            _ => return None,
        };
    }
    Some(ProblemType(keys))
}

/// The types of the inputs, the output and the arithmetic.
fn letters(word: &str) -> Option<[&str; 3]> {
    match word {
        // Classic Tensile joins its marks for beta and for accumulation to a single type.
        "HBH" | "BBH" => return Some([&word[..1], &word[..1], "S"]),
        "S" | "D" | "H" | "C" | "Z" | "SB" | "DB" | "HB" | "CB" | "ZB" => {
            return Some([&word[..1]; 3]);
        }
        _ => {}
    }
    let mut found = Vec::new();
    let mut rest = word;
    while let Some(letter) = LETTERS.iter().find(|letter| rest.starts_with(**letter)) {
        found.push(*letter);
        rest = &rest[letter.len()..];
    }
    // `F8B8S` has inputs of F8 and an output of B8.
    if let [pair, compute] = found[..]
        && pair.len() == 4
    {
        found = vec![&pair[..2], &pair[2..], compute];
    }
    found.try_into().ok().filter(|_| rest.is_empty())
}
