//! Spells a `matmul` problem for the version of `hipblaslt-bench` that its help describes.

use serde_json::Value;

use crate::clients::{Help, Request, Unsupported};
use crate::problem::field::{self, Field, Record};
use crate::problem::group::OWN_FIELDS;
use crate::problem::matmul::{
    Activation, BiasSource, ComputeType, DataType, Initialization, Matmul, Scale, Transpose,
};
use crate::problem::{Arch, Generation, Kind, Role};

/// Passed even at their defaults, so that a pasted command says what it measures.
const ALWAYS: &[&str] = &[
    "transA",
    "transB",
    "m",
    "n",
    "k",
    "a_type",
    "b_type",
    "c_type",
    "d_type",
    "compute_type",
    "initialization",
    "iters",
    "cold_iters",
];

/// The help lists few of the type names, so a release is told by an option that came with it.
const SINCE_ROCM_7: &str = "aux_type";
const SINCE_SIGMOID: &str = "dump_matrix";
const SINCE_COMPLEX: &str = "alphai";

/// The options that go before the request's own arguments.
pub fn of(matmul: &Matmul, request: &Request, help: &Help) -> Result<Vec<String>, Unsupported> {
    if matmul.c_type != matmul.d_type && !help.lacks(SINCE_ROCM_7) {
        return Err(Unsupported("this client needs c_type to equal d_type".to_owned()));
    }
    if matmul.has_wide_index() {
        return Err(Unsupported("hipBLASLt's solution indices have 32 bits".to_owned()));
    }
    let changed = matmul.changed(&|_| true);
    let mut options = Vec::new();
    for (field, value) in matmul.declared().iter().zip(matmul.fields().into_values()) {
        if field.name == "group" && matmul.group.is_some() {
            options.extend(super::group::options(matmul)?);
            continue;
        }
        let is_of_members = matmul.group.is_some() && OWN_FIELDS.contains(&field.name);
        if value.is_null()
            || is_of_members
            || !is_passed(field, changed.contains_key(field.name), request, help)
        {
            continue;
        }
        let text = field::scalar_text(&value).unwrap_or_default();
        let word = match spelling(matmul, field, &value, help, request.arch) {
            Some(word) if !help.lacks(field.option()) => word,
            _ => return Err(Unsupported::field(field.name, &text)),
        };
        options.push(match field.name {
            "m" | "n" | "k" => format!("-{}", field.name),
            _ => format!("--{}", field.option()),
        });
        options.extend(Some(word).filter(|word| !word.is_empty()));
    }
    if let Some(stride) = least_bias_stride(matmul)
        && !help.lacks("bias_stride")
        && !has_argument(request, "--bias_stride")
    {
        options.extend(["--bias_stride".to_owned(), stride.to_string()]);
    }
    Ok(options)
}

fn has_argument(request: &Request, option: &str) -> bool {
    request.args.iter().any(|arg| arg == option)
}

fn is_passed(field: &Field, is_changed: bool, request: &Request, help: &Help) -> bool {
    match field.name {
        _ if field.role == Role::Place => false,
        // With adaptive timing the client chooses the counts, and refuses any that are given.
        "iters" | "cold_iters" if has_argument(request, "--adaptive") => false,
        // Without this one a search only takes longer.
        "skip_slow_solution_ratio" if help.lacks(field.name) => false,
        "workspace" if help.says(field.name, "is: 0)") => true,
        name => is_changed || ALWAYS.contains(&name),
    }
}

/// A client that has `--bias_stride` refuses its own default of 0 for these two sources.
fn least_bias_stride(matmul: &Matmul) -> Option<u64> {
    let own = match matmul.bias_source {
        BiasSource::A => matmul.m,
        BiasSource::B => matmul.n,
        BiasSource::D => return None,
    };
    matmul.members().iter().filter_map(least_bias_stride).chain([own]).max()
}

/// The option's value, which is empty for a switch, or `None` if this client has no word for it.
fn spelling(
    matmul: &Matmul,
    field: &Field,
    value: &Value,
    help: &Help,
    arch: Option<&Arch>,
) -> Option<String> {
    let text = field::scalar_text(value).ok()?;
    let listed = |word: &str| !help.is_known() || help.says(field.option(), word);
    let newest = !help.lacks(SINCE_COMPLEX);
    let known = match field.name {
        "scaleA" => return scale(matmul.scale_a, field.name, help),
        "scaleB" => return scale(matmul.scale_b, field.name, help),
        "scaleC" | "scaleD" => return Some("1".to_owned()),
        "compute_type" => match matmul.compute() {
            ComputeType::FastF16 => return Some("f32_f16_r".to_owned()),
            ComputeType::FastBf16 => return Some("f32_bf16_r".to_owned()),
            other => other != ComputeType::F16,
        },
        "transA" | "transB" => text != Transpose::C.word() || newest || listed("conjugate"),
        "activation_type" if matmul.activation == Activation::Sigmoid => !help.lacks(SINCE_SIGMOID),
        "activation_type" => matmul.activation <= Activation::Relu || listed(&text),
        "initialization" => {
            matmul.data() <= Some(Initialization::Special) || newest || listed(&text)
        }
        name if name.contains("_type") => return data_type(text.parse().ok()?, help, arch),
        _ if value.is_boolean() => return Some(String::new()),
        _ => true,
    };
    known.then_some(text)
}

fn scale(scale: Scale, option: &str, help: &Help) -> Option<String> {
    let word = match scale {
        Scale::Scalar if help.is_known() && !help.says(option, "<value>") => "",
        _ if help.is_known() && !help.says(option, "<value>") => return None,
        Scale::Scalar if help.says(option, "s = scalar") => "s",
        Scale::Vector if help.says(option, "v = vector") => "v",
        Scale::Block if help.lacks(SINCE_ROCM_7) => return None,
        // An older client takes a number that it does not know as no scale at all.
        _ if scale > Scale::Block && !lists_scale(scale, option, help) => return None,
        _ => return Some(scale.number().to_string()),
    };
    Some(word.to_owned())
}

/// The help gives the last six numbers only as a range.
fn lists_scale(scale: Scale, option: &str, help: &Help) -> bool {
    let listed = scale.min(Scale::Group32Bf16).number();
    !help.is_known() || help.says(option, &format!(" {listed} = "))
}

fn data_type(data: DataType, help: &Help, arch: Option<&Arch>) -> Option<String> {
    let is_old = help.lacks(SINCE_ROCM_7);
    // Before ROCm 7, the plain 8-bit names meant the fnuz types on the GPUs that have those.
    let plain_is_fnuz = arch.is_some_and(|arch| arch.generation() == Generation::Cdna3);
    let data = match data {
        DataType::F8Fnuz if is_old => plain_is_fnuz.then_some(DataType::F8)?,
        DataType::Bf8Fnuz if is_old => plain_is_fnuz.then_some(DataType::Bf8)?,
        DataType::F6 | DataType::Bf6 | DataType::F4 if is_old => return None,
        DataType::C32 | DataType::C64 | DataType::I4 if help.lacks(SINCE_COMPLEX) => return None,
        other => other,
    };
    Some(data.word().to_owned())
}
