//! How a checkpoint's linear layers are quantised, in the terms of each tool that writes one.

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use serde_json::Value;

use super::architectures::USE_A_LOG;
use crate::text::excerpt;

/// What stands before `layers.N` in a module's name.
const PREFIXES: [&str; 3] = ["model", "language_model.model", "model.language_model"];
const EXCLUDING_KEYS: [&str; 5] =
    ["ignore", "ignored_layers", "modules_to_not_convert", "exclude", "exclude_modules"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    None,
    /// Weights and activations in fp8. Each has one scale, or one for each output or token.
    Fp8 {
        weight_rows: bool,
        token_rows: bool,
    },
    /// The servers have kernels of their own for it. The text says what it is.
    OwnKernels(&'static str),
}

const PER_TENSOR: Scheme = Scheme::Fp8 { weight_rows: false, token_rows: false };
const PER_ROW: Scheme = Scheme::Fp8 { weight_rows: true, token_rows: true };
const FP8_BLOCKS: Scheme = Scheme::OwnKernels("fp8 with block scales");
const WEIGHTS_ONLY: Scheme = Scheme::OwnKernels("quantised weights");
const NOT_FP8: Scheme = Scheme::OwnKernels("integers or 4-bit floats");

pub struct Quantisation {
    scheme: Scheme,
    /// The modules that keep the model's own type.
    excluded: Vec<Regex>,
}

impl Quantisation {
    /// `settings` is null for a model that is not quantised.
    pub fn new(settings: &Value) -> Result<Self> {
        let lists = EXCLUDING_KEYS.iter().filter_map(|key| settings[key].as_array());
        let names = lists.flatten().filter_map(Value::as_str);
        Ok(Self {
            scheme: scheme_of(settings)?,
            excluded: names.map(pattern).collect::<Result<_>>()?,
        })
    }

    /// `module` is a name such as `layers.3.mlp.down_proj`.
    pub fn of(&self, module: &str) -> Scheme {
        let names = PREFIXES.map(|prefix| format!("{prefix}.{module}"));
        let is_excluded = |pattern: &Regex| names.iter().any(|name| pattern.is_match(name));
        if self.excluded.iter().any(is_excluded) { Scheme::None } else { self.scheme }
    }
}

/// A regular expression after `re:`, or else whole parts of a name, with `*` for anything.
fn pattern(text: &str) -> Result<Regex> {
    let expression = match text.strip_prefix("re:") {
        Some(expression) => format!("^(?:{expression})"),
        None => {
            let parts = Vec::from_iter(text.split('*').map(regex_lite::escape));
            format!(r"(^|\.){}($|\.)", parts.join(".*"))
        }
    };
    Regex::new(&expression).with_context(|| {
        format!("cannot read the pattern `{}` of its quantisation", excerpt(text, 80))
    })
}

fn scheme_of(settings: &Value) -> Result<Scheme> {
    let method = settings["quant_method"].as_str().map(str::to_lowercase);
    Ok(match (method.as_deref(), settings["quant_algo"].as_str()) {
        _ if settings.is_null() => Scheme::None,
        (Some("fp8"), _) if settings["weight_block_size"].is_array() => FP8_BLOCKS,
        (Some("fp8"), _) | (_, Some("FP8")) => PER_TENSOR,
        (Some("fbgemm_fp8"), _) | (_, Some("FP8_PER_CHANNEL_PER_TOKEN")) => PER_ROW,
        (_, Some("NVFP4")) => NOT_FP8,
        (Some("compressed-tensors"), _) => of_compressed_tensors(settings)?,
        (Some("quark"), _) => of_quark(settings)?,
        // It applies to the routed experts alone.
        (Some("mxfp4"), _) => Scheme::None,
        (Some("awq" | "gptq" | "bitsandbytes" | "auto-round"), _) => WEIGHTS_ONLY,
        (method, algorithm) => bail!(
            "the quantisation `{}` is not known; {USE_A_LOG}",
            excerpt(algorithm.or(method).unwrap_or("without a quant_method"), 60)
        ),
    })
}

fn of_compressed_tensors(settings: &Value) -> Result<Scheme> {
    let groups = Vec::from_iter(settings["config_groups"].as_object().into_iter().flatten());
    let group = match groups[..] {
        // Only the KV cache is quantised.
        [] => return Ok(Scheme::None),
        [(_, group)] if group["targets"] == serde_json::json!(["Linear"]) => group,
        _ => bail!("its quantisation differs between layers, which is not read; {USE_A_LOG}"),
    };
    let is_fp8 = |tensor: &Value| tensor["type"] == "float" && tensor["num_bits"] == 8;
    Ok(of_tensors(&group["weights"], &group["input_activations"], is_fp8, "strategy"))
}

fn of_quark(settings: &Value) -> Result<Scheme> {
    let whole = &settings["global_quant_config"];
    // A layer's own entry mostly adds only a scale for the KV cache.
    let is_as_whole =
        |own: &Value| ["weight", "input_tensors"].iter().all(|key| own[key] == whole[key]);
    let own_settings =
        ["layer_quant_config", "layer_type_quant_config"].map(|key| settings[key].as_object());
    ensure!(
        own_settings.into_iter().flatten().flat_map(|layers| layers.values()).all(is_as_whole),
        "its quantisation differs between layers, which is not read; {USE_A_LOG}"
    );
    let is_fp8 = |tensor: &Value| tensor["dtype"] == "fp8_e4m3";
    Ok(of_tensors(&whole["weight"], &whole["input_tensors"], is_fp8, "qscheme"))
}

/// `key` says what each scale of a tensor covers.
fn of_tensors(
    weights: &Value,
    inputs: &Value,
    is_fp8: impl Fn(&Value) -> bool,
    key: &str,
) -> Scheme {
    let has_rows = |tensor: &Value| match tensor[key].as_str()?.trim_start_matches("per_") {
        "tensor" => Some(false),
        "channel" | "token" => Some(true),
        _ => None,
    };
    match (has_rows(weights), has_rows(inputs)) {
        _ if weights.is_null() => Scheme::None,
        _ if inputs.is_null() => WEIGHTS_ONLY,
        _ if !is_fp8(weights) || !is_fp8(inputs) => NOT_FP8,
        (Some(weight_rows), Some(token_rows)) => Scheme::Fp8 { weight_rows, token_rows },
        _ => FP8_BLOCKS,
    }
}
