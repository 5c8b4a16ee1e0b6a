//! The file for `HIPBLASLT_TUNING_OVERRIDE_FILE`. The library ignores a line of the wrong form,
//! and the whole file if its first line is not exactly its own version, and says nothing.

use crate::clients::hipblaslt::output::{TUNING_COLUMNS_6_4, column};
use crate::clients::{Facts, Help};
use crate::problem::field::scalar_text;
use crate::problem::matmul::{DataType, Matmul};
use crate::problem::{Generation, Problem, Spec};
use crate::store::Run;

pub const VARIABLE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";
pub const VERSION_LABEL: &str = "Git Version: ";

const COLUMNS: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,\
stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,swizzle_a,\
swizzle_b,activation_type,bias_vector,bias_type,aux_type,rotating_buffer,flush,use_gpu_timer,hipblaslt-Gflops,\
hipblaslt-GB/s,us,solution_index,gcnArchName,CUs";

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
        let Matmul { trans_a, trans_b, batch_count, m, n, k, .. } = matmul;
        let compute_type = matmul.compute();
        // One GPU has either kind of 8-bit type, under both names.
        let [a, b, c] = [matmul.a_type, matmul.b_type, matmul.c_type]
            .map(|data| data.word().replace("_fnuz", ""));
        let b = if self == Self::Headed { &b } else { "" };
        format!("{trans_a}{trans_b} {batch_count} {m} {n} {k} {a} {b} {c} {compute_type}")
    }
}

pub struct Entry {
    pub index: i32,
    pub name: Option<String>,
    pub git_version: String,
    lines: String,
}

impl Entry {
    /// `facts` come from a launch with the solution.
    pub fn new(run: &Run, problem: &Problem, facts: &Facts, ns: f64) -> Option<Self> {
        let Spec::Matmul(matmul) = &problem.spec else { return None };
        let (version, index) = (facts.version.as_ref()?, facts.solution_index?);
        let form =
            if version.number? < FIRST_WITH_HEADERS { Form::Positional } else { Form::Headed };
        let has_fnuz = run.manifest.arch.as_ref()?.generation() == Generation::Cdna3;
        let rounded =
            |value: f64| format!("{value:.5e}").parse::<f64>().unwrap_or(value).to_string();
        let cell = |name| match name {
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
        let row = format!("    {}\n", names.split(',').map(cell).collect::<Vec<_>>().join(","));
        let lines = if form == Form::Headed { format!("    {names}\n{row}") } else { row };
        Some(Self {
            index,
            name: facts.solution_name.clone(),
            git_version: version.git.clone()?,
            lines,
        })
    }
}

pub fn text<'a>(git_version: &str, entries: impl IntoIterator<Item = &'a Entry>) -> String {
    entries
        .into_iter()
        .fold(format!("{VERSION_LABEL}{git_version}\n"), |text, entry| text + &entry.lines)
}
