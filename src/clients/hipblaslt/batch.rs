//! Many problems in one `hipblaslt-bench`, through `--yaml`. That form has other names and defaults
//! than the options have, and ignores a key that it does not know. So every value is written out,
//! and only in words that the installation's own definitions have.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::names::{CHECK_KEYS, INTERFACE_KEYS, RENAMED_KEYS, SOLUTION_COUNT_KEY};
use super::{bench, output};
use crate::clients::{
    Asked, BatchRequirements, BatchSupport, Batching, Request, Splitter, is_shell_safe,
};
use crate::problem::field::scalar_text;
use crate::problem::matmul::{
    Activation, AlgoMethod, ApiMethod, BiasSource, DataType, Matmul, Scale,
};
use crate::problem::{Kind, Role, Spec};
use crate::process::{Process, Stream};

const EXPANDER: &str = "hipblaslt_gentest.py";
const DEFINITIONS: &str = "hipblaslt_common.yaml";
const TEMPLATE: &str = "hipblaslt_template.yaml";
/// What the options leave a type at when it is not given.
const UNSET_TYPE: &str = "hipblaslt_datatype_invalid";

/// The fields that have the same name and the same values in both forms.
const ALIKE: &[&str] = &[
    "transA",
    "transB",
    "batch_count",
    "a_type",
    "b_type",
    "c_type",
    "d_type",
    "alpha",
    "beta",
    "scaleC",
    "scaleD",
    "scaleAlpha_vector",
    "amaxScaleA",
    "amaxScaleB",
    "amaxD",
    "activation_type",
    "bias_vector",
    "bias_source",
    "use_e",
    "gradient",
    "c_equal_d",
    "HMM",
    "initialization",
    "rotating",
    "flush",
    "use_gpu_timer",
    "solution_index",
    "skip_slow_solution_ratio",
    "iters",
    "cold_iters",
];
const OPTIONAL_TYPES: [&str; 4] =
    ["compute_input_typeA", "compute_input_typeB", "bias_type", "aux_type"];
/// The other fields that `pairs` writes. A problem that sets any field beyond these runs alone,
/// such as a swizzle, which the client checks against the layout only among its options.
const TRANSLATED: [&str; 9] = [
    "requested_solution",
    "compute_type",
    "scaleA",
    "scaleB",
    "activation_arg1",
    "activation_arg2",
    "api_method",
    "algo_method",
    "verify",
];
const MATRICES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// The columns of a row that must repeat what was asked.
const ECHOED: &str = "transA,transB,batch_count,m,n,k,alpha,beta,lda,ldb,ldc,ldd,stride_a,stride_b,\
stride_c,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,swizzle_a,\
swizzle_b,activation_type,bias_vector,rotating_buffer,flush,use_gpu_timer";

pub fn requirements(client: &Path) -> Result<BatchRequirements, String> {
    // The client looks beside its own file, wherever a link to it may be.
    let client = client.canonicalize().map_err(|error| error.to_string())?;
    let mut missing = vec![EXPANDER, DEFINITIONS, TEMPLATE];
    missing.retain(|name| !client.with_file_name(name).is_file());
    if !missing.is_empty() {
        return Err(format!(
            "its folder lacks {}, which come with hipBLASLt's tests",
            missing.join(", ")
        ));
    }
    if !is_shell_safe(&client) {
        return Err("its path has a space or another character that its --yaml cannot take".into());
    }
    let definitions = crate::text::read(&client.with_file_name(DEFINITIONS));
    let definitions = definitions.map_err(|error| format!("{error:#}"))?;
    let mut words = BTreeSet::new();
    for line in definitions.lines() {
        if let Some((word, _)) = line.trim_start_matches([' ', '-']).split_once(':')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            words.insert(word.to_owned());
        }
    }
    // It imports PyYAML before it reads its options.
    let check = Process::new(client.with_file_name(EXPANDER)).args(["--help"]);
    Ok(BatchRequirements { check, words })
}

fn has_key(field: &str) -> bool {
    let matrix = field.strip_prefix("ld").or(field.strip_prefix("stride_"));
    ALIKE.contains(&field)
        || OPTIONAL_TYPES.contains(&field)
        || TRANSLATED.contains(&field)
        || RENAMED_KEYS.iter().any(|(name, _)| *name == field)
        || matrix.is_some_and(|matrix| MATRICES.contains(&matrix))
}

fn scale_word(scale: Scale) -> Option<&'static str> {
    match scale {
        Scale::None => Some("none"),
        Scale::Scalar => Some("Scalar"),
        Scale::Vector => Some("Vector"),
        _ => None,
    }
}

/// Every key with its value, unless a field has none.
fn pairs(matmul: &Matmul) -> Option<Vec<(String, Value)>> {
    let changed = matmul.changed(&|role| role != Role::Place);
    if !changed.keys().all(|field| has_key(field)) || matmul.data().is_none() {
        return None;
    }
    let mut pairs = Vec::new();
    let mut add = |key: &str, value: Value| pairs.push((key.to_owned(), value));
    for &field in ALIKE {
        add(field, matmul.get(field)?);
    }
    for (field, key) in RENAMED_KEYS {
        add(key, matmul.get(field)?);
    }
    for field in OPTIONAL_TYPES {
        let given = matmul.get(field)?;
        add(field, if given.is_null() { UNSET_TYPE.into() } else { given });
    }
    let leading = matmul.leading_dimensions();
    let strides = matmul.strides();
    for (index, matrix) in MATRICES.iter().enumerate() {
        add(&format!("ld{matrix}"), leading[index].into());
        add(&format!("stride_{matrix}"), strides[index].into());
    }
    add("compute_type", format!("c_{}", matmul.compute()).into());
    // The file has no usable default for it.
    add("scale_type", matmul.usual_scale_type().word().into());
    add("scaleA", scale_word(matmul.scale_a)?.into());
    add("scaleB", scale_word(matmul.scale_b)?.into());
    if matmul.activation != Activation::None {
        add("activation_arg1", matmul.activation_arg1.unwrap_or(0.0).into());
        // The option's default is infinity, which is what this becomes in 32 bits.
        add("activation_arg2", matmul.activation_arg2.unwrap_or(f64::MAX).into());
    }
    add(INTERFACE_KEYS[0], (matmul.api_method != ApiMethod::C).into());
    add(INTERFACE_KEYS[1], (matmul.api_method == ApiMethod::Cpp).into());
    // Among the options, the method sets the count of solutions too.
    let (algo_method, solutions) = match matmul.algo_method {
        AlgoMethod::Heuristic => (0, matmul.requested_solution),
        AlgoMethod::All => (1, -1),
        AlgoMethod::Index => (2, 1),
    };
    add("algo_method", algo_method.into());
    add(SOLUTION_COUNT_KEY, solutions.into());
    for key in CHECK_KEYS {
        add(key, u8::from(matmul.verify).into());
    }
    add("norm_check_assert", false.into());
    add("print_kernel_info", true.into());
    pairs.retain(|(_, value)| !value.is_null());
    Some(pairs)
}

impl Batching for Matmul {
    fn entry(&self, request: &Request, place: usize) -> Option<String> {
        let BatchSupport::Knows(words) = &request.build.programs.get(bench::PROGRAM.name)?.batching
        else {
            return None;
        };
        let needs_bias_stride = self.bias_source != BiasSource::D && words.contains("bias_stride");
        if !request.args.is_empty() || needs_bias_stride || request.asked == Asked::AllSolutions {
            return None;
        }
        // The client runs equal problems once, so each gets a name.
        let mut members = vec!["function: matmul".to_owned(), format!("name: p{place}")];
        for (key, value) in pairs(self)? {
            if !words.contains(&key) {
                // An older client lacks a setting that is off anyway.
                if value == false || value == UNSET_TYPE {
                    continue;
                }
                return None;
            }
            members.push(match value {
                Value::String(word) if key.starts_with("trans") || words.contains(&word) => {
                    format!("{key}: '{word}'")
                }
                Value::String(_) => return None,
                // YAML 1.1 would take 1e-5 for text.
                number if number.is_f64() => format!("{key}: !!float {number}"),
                other => format!("{key}: {other}"),
            });
        }
        Some(format!("- {{{}}}", members.join(", ")))
    }

    fn process(&self, request: &Request, file: &Path) -> Process {
        bench::started(&bench::PROGRAM, request).args([Path::new("--yaml"), file])
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::new(Blocks::default())
    }

    fn is_own_output(&self, _request: &Request, _place: usize, output: &str) -> bool {
        let printed = output::parse(output);
        // Worked out once, since a pass over all solutions has thousands of rows.
        let mut asked = Vec::new();
        for name in ECHOED.split(',') {
            asked.push((name, scalar_text(&output::column(self, name)).unwrap_or_default()));
        }
        !printed.rows.is_empty() && printed.rows.iter().all(|row| echoes(self, &asked, row))
    }

    fn may_look_like(&self, other: &Spec) -> bool {
        let Spec::Matmul(other) = other else { return false };
        let has_other_solution = match (self.solution_index, other.solution_index) {
            (Some(own), Some(other)) => own != other,
            _ => false,
        };
        self.m == other.m && self.n == other.n && self.k == other.k && !has_other_solution
    }

    fn affects_outcome(&self, stream: Stream, line: &str) -> bool {
        output::says_unsolved(line) || stream == Stream::Stdout && output::parse(line).announced > 0
    }

    fn start_seconds(&self) -> f64 {
        bench::START_SECONDS
    }
}

fn echoes(matmul: &Matmul, asked: &[(&str, String)], row: &output::TimedRow) -> bool {
    for (name, asked) in asked {
        let Some(printed) = row.get(name) else { continue };
        if printed != asked && !means_the_same(name, printed, asked) {
            return false;
        }
    }
    let checked = row.get("norm_error").or(row.get("norm_error_1")).is_some();
    checked == matmul.verify
        && (matmul.solution_index.is_none() || matmul.solution_index == row.solution_index)
}

fn means_the_same(column: &str, printed: &str, asked: &str) -> bool {
    if let ("alpha" | "beta", Ok(printed), Ok(asked)) =
        (column, printed.parse::<f64>(), asked.parse::<f64>())
    {
        return (printed - asked).abs() <= 1e-5 * asked.abs();
    }
    // On gfx942 the client swaps the 8-bit types for their fnuz forms.
    let is_8_bit = matches!(asked.parse(), Ok(DataType::F8 | DataType::Bf8));
    printed == asked || is_8_bit && printed.replace("_fnuz", "") == asked
}

/// A problem's output ends with the name of its only kernel or of its winner, or with an error.
#[derive(Default)]
struct Blocks {
    /// The version and the device, which each problem's output begins with.
    banner: String,
    current: String,
    /// The next kernel name is the problem's last.
    is_last_row: bool,
}

impl Splitter for Blocks {
    fn take(&mut self, line: &str) -> Option<String> {
        let text = line.trim();
        if text.starts_with("hipBLASLt ") || text.starts_with("Device ID ") {
            self.banner.extend([line, "\n"]);
            return None;
        }
        self.current.extend([line, "\n"]);
        self.is_last_row |= text.starts_with("Is supported 1 ") || text.starts_with("Winner:");
        let has_ended =
            self.is_last_row && text.starts_with("--kernel name:") || output::says_unsolved(text);
        has_ended.then(|| self.rest())
    }

    fn rest(&mut self) -> String {
        self.is_last_row = false;
        self.banner.clone() + &std::mem::take(&mut self.current)
    }
}
