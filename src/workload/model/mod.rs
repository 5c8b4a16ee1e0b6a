//! A model's `config.json` from Hugging Face, as the layers that a server hands to the BLAS library.

mod architectures;
mod config;
mod decoder;
mod quantisation;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{InputOptions, LeftOut, Workload};
use crate::clients::reading::{Columns, Source};
use crate::problem::layer::TokenSize;
use crate::problem::{Layer, Tokens, type_name};
use crate::text;
use crate::yaml::{self, Reading};
use config::Config;
use decoder::{Gemm, HeadBatch, Role};
use quantisation::{Quantisation, Scheme};

/// The most sequences in a step of vLLM, unless it is told otherwise.
const MOST_SEQUENCES: u64 = 1024;

const TYPE_KEYS: [&str; 2] = ["dtype", "torch_dtype"];

pub fn recognises(head: &str) -> bool {
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
    let keys = ["\"model_type\"", "'model_type'", "\"architectures\"", "\"num_hidden_layers\""];
    lines.find(|line| !line.starts_with(['#', '`', '/'])).is_some_and(|line| line.starts_with('{'))
        && keys.iter().any(|key| head.contains(key))
}

/// The config of a model's folder, whose other files are weights and a tokenizer.
pub fn config_in(dir: &Path) -> Option<PathBuf> {
    let config = dir.join("config.json");
    text::read(&config).is_ok_and(|text| recognises(&text)).then_some(config)
}

pub fn read(path: &Path, text: &str, options: &InputOptions) -> Result<Workload> {
    let lines =
        text.lines().map(|line| if line.trim_start().starts_with("//") { "" } else { line });
    let text = Vec::from_iter(lines).join("\n");
    let file = yaml::document(&text, Reading::Lenient).context("it is not valid JSON")?;
    let config = Config::new(&file)?;
    let quantisation = Quantisation::new(&quantisation_settings(path, &config)?)?;
    let step = decoder::step(&config, options.tp.unwrap_or(1))?;
    let mut notes = Vec::from_iter(config.note_of_defaults());
    let data_type = data_type(&config, &mut notes)?;

    let mut calls: IndexMap<(Gemm, Scheme), u64> = IndexMap::new();
    for (gemm, module) in step.calls {
        let scheme =
            if gemm.role == Role::Linear { quantisation.of(&module) } else { Scheme::None };
        *calls.entry((gemm, scheme)).or_default() += 1;
    }
    let tokens = options.tokens.clone().unwrap_or_else(Tokens::usual);
    let mut workload = Workload::default();
    if config.of_whole(&TYPE_KEYS).is_none() {
        workload.assumed.push(format!("the type bf16 for {}", path.display()));
    }
    let mut in_own_kernels: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    let mut for_sequences = Vec::new();
    for ((gemm, scheme), calls) in calls {
        if let Scheme::OwnKernels(what) = scheme {
            in_own_kernels.entry(what).or_default().insert(gemm.name);
            continue;
        }
        let mut own_tokens = tokens.clone();
        if matches!(gemm.role, Role::Head | Role::Absorbed(_)) {
            own_tokens = tokens.up_to(MOST_SEQUENCES);
            for_sequences.extend((own_tokens != tokens).then_some(gemm.name));
        }
        let found =
            columns(&gemm, scheme, data_type).into_problem(Source::Recorded, &options.rules());
        workload.layers.push(Layer {
            name: gemm.name.into(),
            template: found.context(gemm.name)?.problem,
            token_size: TokenSize::N,
            per_token: 1,
            calls,
            tokens: own_tokens,
            by_time: true,
        });
    }
    workload.layers.retain(|layer| !layer.tokens.counts().is_empty());

    let left_out = &mut workload.left_out;
    for (what, names) in in_own_kernels {
        let why = format!("servers have their own kernels for {what}");
        left_out.push(LeftOut::layers(
            &Vec::from_iter(names.clone()).join(", "),
            names.len(),
            &why,
        ));
    }
    if step.layers_with_experts > 0 {
        left_out.push(LeftOut::layers(
            "routed experts",
            step.layers_with_experts,
            "a fused kernel runs them",
        ));
    }
    if !for_sequences.is_empty() {
        let names = format!("{} above {MOST_SEQUENCES} tokens", for_sequences.join(", "));
        left_out.push(LeftOut::layers(&names, for_sequences.len(), "one token of each sequence"));
    }
    if config.is_nested() || file.get("vision_config").is_some() {
        left_out.push(LeftOut::layers("vision and audio", 1, "only the text decoder is read"));
    }
    notes.extend(left_out.iter().map(|item| format!("left out {item}")));
    if workload.layers.is_empty() {
        bail!("no layer is left to run: {}", notes.join("; "));
    }
    workload.warnings = notes.iter().map(|note| format!("{}: {note}", path.display())).collect();
    Ok(workload)
}

/// NVIDIA's ModelOpt keeps them in a file beside the config.
fn quantisation_settings(path: &Path, config: &Config) -> Result<Value> {
    let beside = path.with_file_name("hf_quant_config.json");
    match config.of_whole(&["quantization_config", "compression_config"]) {
        Some(own) => Ok(own.clone()),
        None if path.ends_with("config.json") && beside.is_file() => {
            let file = yaml::document(&text::read(&beside)?, Reading::Lenient);
            Ok(file.with_context(|| beside.display().to_string())?["quantization"].clone())
        }
        None => Ok(Value::Null),
    }
}

fn data_type(config: &Config, notes: &mut Vec<String>) -> Result<&'static str> {
    let Some(given) = config.of_whole(&TYPE_KEYS) else {
        notes.push("it has no torch_dtype, so bf16 is assumed, as in vLLM".to_owned());
        return Ok("bf16_r");
    };
    match given.as_str().and_then(type_name::standard) {
        Some(half @ ("bf16_r" | "f16_r")) => Ok(half),
        Some("f32_r") => {
            notes.push("vLLM runs a float32 model in bf16, so that is assumed".to_owned());
            Ok("bf16_r")
        }
        _ => bail!(
            "its torch_dtype is {}; expected bfloat16, float16 or float32",
            text::excerpt(&given.to_string(), 40)
        ),
    }
}

/// At one token. PyTorch is row-major, so the weight is A and the tokens are n.
fn columns(gemm: &Gemm, scheme: Scheme, data_type: &str) -> Columns {
    let mut columns = Columns::default();
    columns.set("transA", "T");
    columns.set("m", gemm.outputs.to_string());
    columns.set("n", "1");
    columns.set("k", gemm.inputs.to_string());
    columns.set("precision", if gemm.role == Role::RouterInF32 { "f32_r" } else { data_type });
    if gemm.has_bias {
        columns.set("bias_vector", "true");
        columns.set("bias_type", data_type);
    }
    if let Role::Absorbed(batch) = gemm.role {
        set_head_batch(gemm, batch, &mut columns);
    }
    let Scheme::Fp8 { weight_rows, token_rows } = scheme else { return columns };
    columns.set("input_type", "f8_r");
    let is_row_wise = weight_rows && token_rows && data_type == "bf16_r";
    for scale in ["scaleA", "scaleB"] {
        columns.set(scale, if is_row_wise { "vector" } else { "scalar" });
    }
    // PyTorch takes no other mix of scales, so the server applies them and the bias afterwards.
    if (weight_rows || token_rows) && !is_row_wise {
        columns.set("output_type", "f32_r");
        columns.set("bias_vector", "false");
    }
    // vLLM pads such a weight's rows on ROCm.
    if !weight_rows && gemm.inputs.is_multiple_of(512) {
        columns.set("lda", (gemm.inputs + 256).to_string());
    }
    columns
}

fn set_head_batch(gemm: &Gemm, batch: HeadBatch, columns: &mut Columns) {
    let HeadBatch { heads, is_transposed, weight_stride, input_stride } = batch;
    columns.set("transA", if is_transposed { "T" } else { "N" });
    columns.set("any_stride", "true");
    for (field, value) in [
        ("batch_count", heads),
        ("stride_a", weight_stride),
        ("stride_b", input_stride),
        ("stride_c", gemm.outputs),
        ("stride_d", gemm.outputs),
        ("ldb", heads * input_stride),
        ("ldc", heads * gemm.outputs),
        ("ldd", heads * gemm.outputs),
    ] {
        columns.set(field, value.to_string());
    }
}
