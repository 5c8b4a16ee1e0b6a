//! PyTorch's TunableOp results file. PyTorch drops the whole file unless its validators are exactly
//! its own, and raises an error at a solution that its hipBLASLt lacks.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clients::Version;
use crate::files::{self, Old};
use crate::problem::matmul::{ComputeType, DataType, Matmul, Scale};
use crate::problem::{Arch, Problem, Spec};
use crate::text::{self, counted};
use crate::tune::selection::{Choice, Group};
use crate::workload::{self, tunable_op as reader};

const VALIDATOR: &str = "Validator";
const HOW_TO_GET_VALIDATORS: &str = "run the application once with PYTORCH_TUNABLEOP_ENABLED=1, \
    and give the tunableop_results0.csv that it writes as --validators";
/// In KiB.
pub const WORKSPACE_VARIABLE: &str = "HIPBLASLT_WORKSPACE_SIZE";

/// What PyTorch looks a GEMM up by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    operation: String,
    sizes: String,
}

/// A file that PyTorch wrote, tuned or not.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    validators: BTreeMap<String, String>,
    /// Each row's cells after its key.
    rows: Vec<(Key, Vec<String>)>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        let mut contents = Self::default();
        for line in text::read(path)?.lines() {
            // A spreadsheet may have saved it with another separator, quotes or empty cells.
            let line = line.split("BLAS_PARAMS").next().unwrap_or(line);
            let mut cells: Vec<_> =
                line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"')).collect();
            cells.retain(|cell| !cell.is_empty());
            match cells[..] {
                [label, name, value] if label.eq_ignore_ascii_case(VALIDATOR) => {
                    contents.validators.insert(name.to_owned(), value.to_owned());
                }
                [operation, sizes, ref rest @ ..] if operation.contains("TunableOp") => {
                    let key = Key { operation: operation.to_owned(), sizes: sizes.to_owned() };
                    contents.rows.push((key, rest.iter().map(|cell| cell.to_string()).collect()));
                }
                _ => {}
            }
        }
        Ok(contents)
    }

    /// The TunableOp files among a workload's files and folders.
    pub fn among(names: &[String]) -> Vec<Self> {
        let mut found = Vec::new();
        for name in names {
            let path = PathBuf::from(name);
            let files = if path.is_dir() { text::files_under(&path) } else { vec![path] };
            for file in files.iter().filter(|file| file.is_file() && starts_like_one(file)) {
                found.extend(Self::read(file).ok().filter(|contents| !contents.rows.is_empty()));
            }
        }
        found
    }

    /// PyTorch's major and minor version.
    fn release(&self) -> Option<(u32, u32)> {
        let mut numbers = self.validators.get("PT_VERSION")?.split('.');
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    }

    /// The workspace that this PyTorch has unless it is told otherwise. An unknown one gets the
    /// smallest that any has had.
    pub fn usual_workspace(&self) -> u64 {
        if self.release() >= Some((2, 7)) { 76 << 20 } else { 32 << 20 }
    }

    /// Early versions have no leading dimensions in a key, and the transposes in a solution's name.
    fn has_early_form(&self) -> bool {
        match self.rows.first() {
            Some((key, _)) => !key.sizes.contains("_ld_"),
            None => self.is_first_release(),
        }
    }

    fn is_first_release(&self) -> bool {
        self.release().is_some_and(|release| release <= (2, 4))
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (name, value) in &self.validators {
            text += &format!("{VALIDATOR},{name},{value}\n");
        }
        for (key, rest) in &self.rows {
            text += &format!("{},{},{}\n", key.operation, key.sizes, rest.join(","));
        }
        text
    }
}

/// A log can be gigabytes long.
fn starts_like_one(path: &Path) -> bool {
    let Ok(file) = std::fs::File::open(path) else { return false };
    let start = text::read_from(text::decoded(file).take(1 << 16));
    start.is_ok_and(|start| start.contains("TunableOp_"))
}

/// The file to write.
#[derive(Serialize, Deserialize)]
pub struct ResultsFile {
    /// As `PYTORCH_TUNABLEOP_FILENAME` takes it, without a GPU's number.
    path: PathBuf,
    gpus: usize,
    /// The user's own file, whose validators and rows are carried over.
    pub own: Contents,
    /// The keys in the workload's TunableOp files.
    recorded: Vec<Key>,
}

impl ResultsFile {
    /// Without `validators`, they come from the file that is already there, or from the workload.
    pub fn new(
        path: &Path,
        validators: Option<&Path>,
        inputs: &[Contents],
        gpus: usize,
    ) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let first = of_gpu(&path, 0);
        files::destination(&first, Old::Merged)?;
        let own = match validators.or(Some(first.as_path()).filter(|first| first.exists())) {
            Some(file) => {
                let own = Contents::read(file)?;
                let file = file.display();
                ensure!(
                    !own.validators.is_empty(),
                    "{file} has no validators; {HOW_TO_GET_VALIDATORS}"
                );
                own
            }
            None => {
                let tuned = inputs.iter().find(|input| !input.validators.is_empty()).cloned();
                tuned.with_context(|| {
                    format!("--tunableop needs your PyTorch's validators; {HOW_TO_GET_VALIDATORS}")
                })?
            }
        };
        let recorded = inputs.iter().flat_map(|input| &input.rows).map(|(key, _)| key.clone());
        Ok(Self { path, gpus, own, recorded: recorded.collect() })
    }

    pub fn check_arch(&self, arch: &Arch) -> Result<()> {
        let Some(named) = self.own.validators.get("GCN_ARCH_NAME") else { return Ok(()) };
        ensure!(
            named.split(':').next() == Some(arch.name()),
            "the validators are for {named}, and this GPU is {arch}; tune on the application's GPU"
        );
        Ok(())
    }

    /// Refuses the validators of a PyTorch whose hipBLASLt is not this one.
    pub fn check_version(&self, version: &Version) -> Result<()> {
        let Some(named) = self.own.validators.get("HIPBLASLT_VERSION") else { return Ok(()) };
        let Version { number: Some(number), git: Some(git) } = version else {
            bail!("the client did not print its version, so it cannot be compared with PyTorch's")
        };
        let dotted = format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100);
        ensure!(
            [format!("{number}-{git}"), format!("{dotted}-{git}")].contains(named),
            "nothing was written: PyTorch has hipBLASLt {named}, and the client has {number}-{git}. \
             Solution indices differ between versions, and a wrong one makes PyTorch raise an error. Give --build-dir a hipblaslt-bench \
             that runs on PyTorch's own library"
        );
        Ok(())
    }

    pub fn warning(&self) -> Option<String> {
        (!self.own.validators.contains_key("HIPBLASLT_VERSION")).then(|| {
            "The validators name no hipBLASLt, so nothing shows that this PyTorch has these solutions."
                .to_owned()
        })
    }

    /// What makes PyTorch use the file.
    pub fn variables(&self) -> String {
        let file = crate::process::shell_quote(&self.path.to_string_lossy());
        format!(
            "PYTORCH_TUNABLEOP_ENABLED=1 PYTORCH_TUNABLEOP_TUNING=0 PYTORCH_TUNABLEOP_FILENAME={file}"
        )
    }

    pub fn is_missing(&self) -> bool {
        (0..self.gpus).any(|gpu| !of_gpu(&self.path, gpu).exists())
    }

    pub fn write(
        &self,
        groups: &[Group],
        choices: &[Vec<Choice>],
        only_missing: bool,
    ) -> Result<()> {
        let ours = self.rows(groups, choices);
        let mut gpu = 0;
        while gpu < self.gpus || of_gpu(&self.path, gpu).exists() {
            let path = of_gpu(&self.path, gpu);
            if !(only_missing && path.exists()) {
                files::save(&path, Old::Merged, self.merged(&path, &ours)?.text().as_bytes())?;
                tracing::info!("wrote {}", path.display());
            }
            gpu += 1;
        }
        Ok(())
    }

    /// The rows for the winners.
    fn rows(&self, groups: &[Group], choices: &[Vec<Choice>]) -> IndexMap<Key, Vec<String>> {
        let mut spellings: IndexMap<Key, Vec<&Key>> = IndexMap::new();
        for key in &self.recorded {
            let line = format!("{},{}", key.operation, key.sizes);
            let entry = reader::entry(&line, &workload::Options::default());
            if let Some(composed) = entry.ok().and_then(|entry| self.key_of(&entry.problem)) {
                spellings.entry(composed).or_default().push(key);
            }
        }
        let (mut rows, mut without_key) = (IndexMap::new(), 0);
        for (group, choices) in groups.iter().zip(choices) {
            for choice in choices {
                let Some(winner) = choice.winner() else { continue };
                for (place, member) in choice.members.iter().enumerate() {
                    let Some(composed) = self.key_of(&group[*member].problem) else {
                        without_key += 1;
                        continue;
                    };
                    // PyTorch's keys are finer, so a GEMM that loses by its group's winner need not.
                    if winner.ns[place] >= choice.default_ns[place] {
                        continue;
                    }
                    let solution = self.solution_name(&composed, winner.index);
                    let milliseconds = format!("{:.6}", winner.ns[place] / 1e6);
                    for key in spellings.get(&composed).cloned().unwrap_or(vec![&composed]) {
                        rows.entry(key.clone())
                            .or_insert(vec![solution.clone(), milliseconds.clone()]);
                    }
                }
            }
        }
        if without_key > 0 {
            let count = counted(without_key, "tuned GEMM");
            tracing::warn!("TunableOp has no operation for {count}; the override file has them");
        }
        rows
    }

    fn solution_name(&self, key: &Key, index: i32) -> String {
        match key.operation.rsplit_once('_').filter(|_| self.own.is_first_release()) {
            Some((_, transposes)) => format!("Gemm_Hipblaslt_{transposes}_{index}"),
            None => format!("Gemm_Hipblaslt_{index}"),
        }
    }

    /// The user's rows and ours. A row that chose rocBLAS stays, since rocBLAS was not timed.
    fn merged(&self, path: &Path, ours: &IndexMap<Key, Vec<String>>) -> Result<Contents> {
        let mut there = if path.exists() { Contents::read(path)? } else { Contents::default() };
        if there.validators != self.own.validators && !there.rows.is_empty() {
            tracing::warn!(
                "the rows in {} are for another PyTorch, so they are dropped",
                path.display()
            );
            there.rows.clear();
        }
        let mut rows = IndexMap::new();
        for (key, rest) in there.rows.into_iter().chain(self.own.rows.iter().cloned()) {
            if !rest.is_empty() {
                rows.entry(key).or_insert(rest);
            }
        }
        let mut on_rocblas = 0;
        for (key, rest) in ours {
            if rows.get(key).is_some_and(|own| own[0].starts_with("Gemm_Rocblas")) {
                on_rocblas += 1;
            } else {
                rows.insert(key.clone(), rest.clone());
            }
        }
        if on_rocblas > 0 {
            let count = counted(on_rocblas, "row");
            tracing::info!("{} keeps {count} for which PyTorch chose rocBLAS", path.display());
        }
        Ok(Contents { validators: self.own.validators.clone(), rows: rows.into_iter().collect() })
    }

    /// `None` for a GEMM that no operation of TunableOp makes.
    fn key_of(&self, problem: &Problem) -> Option<Key> {
        let Spec::Matmul(matmul) = &problem.spec else { return None };
        let Matmul { trans_a, trans_b, m, n, k, batch_count, bias, .. } = **matmul;
        let transposes = format!("{trans_a}{trans_b}").replace('C', "T");
        let mut sizes = format!("{}_{m}_{n}_{k}", transposes.to_lowercase());
        if batch_count > 1 {
            sizes += &format!("_B_{batch_count}");
        }
        if !self.own.has_early_form() {
            let [lda, ldb, ldc, ..] = matmul.leading_dimensions();
            sizes += &format!("_ld_{lda}_{ldb}_{ldc}");
        }
        let (a, b, d) =
            (type_name(matmul.a_type)?, type_name(matmul.b_type)?, type_name(matmul.d_type)?);
        let operation = if a.starts_with("Float8") && b.starts_with("Float8") && batch_count == 1 {
            sizes += &scaled_ending(matmul)?;
            format!("ScaledGemmTunableOp_{a}_{b}_{d}")
        } else if a == b && a == d && matmul.scale_a == Scale::None {
            let data = if matmul.compute() == ComputeType::Xf32 { "tf32" } else { a };
            match (batch_count > 1, bias) {
                (false, false) => format!("GemmTunableOp_{data}"),
                (false, true) => format!("GemmAndBiasTunableOp_{data}"),
                (true, false) => format!("GemmStridedBatchedTunableOp_{data}"),
                (true, true) => return None,
            }
        } else {
            return None;
        };
        Some(Key { operation: format!("{operation}_{transposes}"), sizes })
    }
}

fn scaled_ending(matmul: &Matmul) -> Option<String> {
    let row_wise = match (matmul.scale_a, matmul.scale_b) {
        (Scale::Scalar, Scale::Scalar) => 0,
        (Scale::Vector, Scale::Vector) => 1,
        _ => return None,
    };
    let bias = match matmul.bias_type.unwrap_or(matmul.d_type) {
        _ if !matmul.bias => "None",
        DataType::F32 => "Float",
        other => type_name(other)?,
    };
    Some(format!("_rw_{row_wise}_bias_{bias}"))
}

fn type_name(data: DataType) -> Option<&'static str> {
    reader::TYPES.iter().find(|(_, word)| *word == data.word()).map(|(name, _)| *name)
}

/// PyTorch puts the GPU's number at `%d`, or else before the last dot.
fn of_gpu(path: &Path, gpu: usize) -> PathBuf {
    let path = path.to_string_lossy();
    if path.contains("%d") {
        return path.replacen("%d", &gpu.to_string(), 1).into();
    }
    match path.rsplit_once('.') {
        Some((stem, ending)) => format!("{stem}{gpu}.{ending}").into(),
        None => format!("{path}{gpu}").into(),
    }
}
