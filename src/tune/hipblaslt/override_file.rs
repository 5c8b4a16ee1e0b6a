//! The file for `HIPBLASLT_TUNING_OVERRIDE_FILE`. The library ignores a line of the wrong form,
//! and the whole file if its first line is not exactly its own version, and says nothing.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::clients::hipblaslt::bench::PROGRAM;
use crate::clients::hipblaslt::output::{TUNING_COLUMNS_6_4, cells, column};
use crate::clients::override_stamp::{BUILD_LABEL, OverrideStamp, VERSION_LABEL};
use crate::clients::{Facts, Help};
use crate::problem::field::scalar_text;
use crate::problem::matmul::{ComputeType, DataType, Matmul, Transpose};
use crate::problem::{Generation, Kind, Problem, Spec};
use crate::store::Run;
use crate::suite::Job;
use crate::tune::selection::{Choice, Merged};

pub const VARIABLE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";

const COLUMNS: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,\
stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,swizzle_a,\
swizzle_b,activation_type,bias_vector,bias_type,aux_type,rotating_buffer,flush,use_gpu_timer,hipblaslt-Gflops,\
hipblaslt-GB/s,us,solution_index,gcnArchName,CUs";

const KEY_COLUMNS: &str = "transA,transB,batch_count,m,n,k,a_type,b_type,c_type,compute_type";

/// hipBLASLt's number for the first build after ROCm 6.4's.
const FIRST_WITH_HEADERS: u32 = 1300;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// ROCm 6.4: rows of fixed positions.
    Positional,
    /// Later: a header before every row.
    Headed,
}

impl Form {
    /// `None` for a client older than override files. Only the help is known before a launch.
    pub fn of_help(help: &Help) -> Option<Self> {
        (!help.lacks("skip_slow_solution_ratio"))
            .then(|| if help.lacks("swizzleA") { Self::Positional } else { Self::Headed })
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

pub struct Entry {
    pub git_version: String,
    pub lines: String,
}

impl Entry {
    /// `None` without a winner, or if the client did not say enough about it.
    pub fn of(run: &Run, group: &[Job], choice: &Choice) -> Option<Self> {
        let winner = choice.winner()?;
        Self::new(run, &group[choice.members[0]].problem, &winner.facts, winner.ns[0])
    }

    fn new(run: &Run, problem: &Problem, facts: &Facts, ns: f64) -> Option<Self> {
        let Spec::Matmul(matmul) = &problem.spec else { return None };
        let (version, index) = (facts.version.as_ref()?, facts.solution_index?);
        let form =
            if version.number? < FIRST_WITH_HEADERS { Form::Positional } else { Form::Headed };
        let has_fnuz = run.manifest.arch.as_ref()?.generation() == Generation::Cdna3;
        let rounded =
            |value: f64| format!("{value:.5e}").parse::<f64>().unwrap_or(value).to_string();
        let cell = |matmul: &Matmul, name| match name {
            "hipblaslt-Gflops" => rounded(problem.work().map_or(0.0, |work| work.flops) / ns),
            "hipblaslt-GB/s" => rounded(facts.gb_per_s.unwrap_or(0.0)),
            "us" => rounded(ns / 1e3),
            "solution_index" => index.to_string(),
            "gcnArchName" => facts
                .device_name
                .as_deref()
                .and_then(|name| name.rsplit(' ').next())
                .unwrap_or_default()
                .to_owned(),
            "CUs" => run.gpu().and_then(|gpu| gpu.compute_units).unwrap_or(0).to_string(),
            _ => {
                let text = scalar_text(&column(matmul, name)).unwrap_or_default();
                match text.parse() {
                    Ok(DataType::F8 | DataType::Bf8) if has_fnuz && form == Form::Headed => {
                        text.replace("_r", "_fnuz_r")
                    }
                    _ if form == Form::Positional => text.replace("_fnuz", ""),
                    _ => text,
                }
            }
        };
        let names = if form == Form::Headed { COLUMNS } else { TUNING_COLUMNS_6_4 };
        let mut lines = String::new();
        for compute_type in compute_types(matmul) {
            let keyed = Matmul { compute_type: Some(compute_type), ..(**matmul).clone() };
            let row: Vec<_> = names.split(',').map(|name| cell(&keyed, name)).collect();
            if form == Form::Headed {
                lines += &format!("    {names}\n");
            }
            lines += &format!("    {}\n", row.join(","));
        }
        Some(Self { git_version: version.git.clone()?, lines })
    }
}

pub fn text(run: &Run, git_version: &str, entries: &str) -> String {
    let mut text = format!("{VERSION_LABEL}{git_version}\n");
    if git_version.is_empty() {
        text += &format!("{BUILD_LABEL}{}\n", build_name(run, git_version));
    }
    text + entries
}

/// The file at `path` with these entries, and without what it had for the `settled` GEMMs.
pub fn merged(
    run: &Run,
    git_version: &str,
    path: &Path,
    entries: &str,
    settled: &[&Matmul],
) -> Result<Merged> {
    // The client's own tuning names no build where there is no git version.
    let is_own = |build: String| build == git_version || build == build_name(run, git_version);
    if !build_of(&path.to_string_lossy()).is_some_and(is_own) {
        let text = text(run, git_version, entries);
        return Ok(Merged { text, kept: 0, is_foreign: path.is_file() });
    }
    let mut replaced = HashSet::new();
    for matmul in settled {
        replaced.extend([Form::Positional.key(matmul), Form::Headed.key(matmul)]);
    }
    let old = crate::text::read(path)?;
    let (mut lines, mut kept, mut header) = (String::new(), HashSet::new(), None);
    for line in old.lines().skip(1).filter(|line| !line.starts_with(BUILD_LABEL)) {
        if line.trim_start().starts_with("transA,") {
            header = Some(line);
            continue;
        }
        let (header, key) = (header, key_of_row(header.take(), line));
        if key.as_ref().is_some_and(|key| replaced.contains(key)) {
            continue;
        }
        kept.extend(key);
        for line in header.into_iter().chain([line]) {
            lines += &format!("{line}\n");
        }
    }
    let text = text(run, git_version, &(lines + entries));
    Ok(Merged { text, kept: kept.len(), is_foreign: false })
}

/// `None` for a line that the library would pass over.
fn key_of_row(header: Option<&str>, row: &str) -> Option<String> {
    let (names, values) = (cells(header.unwrap_or(TUNING_COLUMNS_6_4)), cells(row));
    let mut matmul = Matmul::default();
    for name in KEY_COLUMNS.split(',') {
        let value = values.get(names.iter().position(|own| *own == name)?)?;
        matmul.set(name, &(*value).into()).ok()?;
    }
    Some(if header.is_some() { Form::Headed } else { Form::Positional }.key(&matmul))
}

/// Debian's builds have no git version, so their library's fingerprint stands for it.
fn build_name(run: &Run, git_version: &str) -> String {
    let client = run.manifest.build.programs.get(PROGRAM.name);
    let Some(client) = client.filter(|_| git_version.is_empty()) else {
        return git_version.to_owned();
    };
    client.library_fingerprint()
}

/// The build that a tuning file was made with, which is empty if the file does not name one.
pub fn build_of(path: &str) -> Option<String> {
    let stamp = OverrideStamp::read(Path::new(path));
    let git_version = stamp.git_version?;
    Some(stamp.fingerprint.unwrap_or(git_version))
}

/// What to know about builds. `earlier` has the tuning files among the inputs, with their builds.
pub fn warnings(run: &Run, git_version: &str, earlier: &[(String, String)]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, build) in earlier {
        if build.is_empty() {
            warnings.push(format!(
                "{file} does not say which build it is from. Its indices were not used, and its GEMMs were tuned again."
            ));
        } else if *build != build_name(run, git_version) {
            warnings.push(format!(
                "{file} is from another build, {build}. Its indices mean nothing here, so its GEMMs were tuned again."
            ));
        }
    }
    if git_version.is_empty() {
        warnings.push(
            "This hipBLASLt has no git version, so a later one may accept this file and run other \
             solutions than those chosen. Tune again after every upgrade."
                .to_owned(),
        );
    }
    warnings
}
