//! Models' configs, and logs as layers.

use clap::Parser;
use serde_json::{Value, json};

use super::{Flags, read};
use crate::problem::{Layer, Sweep};
use crate::workload::{Layers, Loaded, load_file};

fn llama_70b() -> Value {
    json!({
        "architectures": ["LlamaForCausalLM"], "model_type": "llama", "torch_dtype": "bfloat16",
        "hidden_size": 8192, "intermediate_size": 28672, "num_hidden_layers": 80,
        "num_attention_heads": 64, "num_key_value_heads": 8, "vocab_size": 128256,
    })
}

fn deepseek_v3() -> Value {
    json!({
        "model_type": "deepseek_v3", "torch_dtype": "bfloat16", "hidden_size": 7168,
        "intermediate_size": 18432, "moe_intermediate_size": 2048, "num_hidden_layers": 61,
        "num_attention_heads": 128, "vocab_size": 129280, "q_lora_rank": 1536, "kv_lora_rank": 512,
        "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
        "n_routed_experts": 256, "n_shared_experts": 1, "first_k_dense_replace": 3,
    })
}

fn with(mut config: Value, more: Value) -> Value {
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    config
}

/// The layers of a model or a log, and the warnings.
fn layers(text: &str, flags: &str) -> anyhow::Result<(Layers, String)> {
    let options = Flags::parse_from(format!("suite {flags}").split_whitespace()).options;
    let loaded =
        load_file("input".as_ref(), text.as_bytes(), &options, &mut |_, _| Ok(Vec::new()))?;
    let Loaded::Workload(workload) = loaded else { panic!("{text}") };
    let mut layers = Layers { layers: workload.layers, others: workload.sweeps };
    layers.find_more(options.tokens.as_ref())?;
    Ok((layers, workload.warnings.join("\n")))
}

/// Its name, its calls, and some fields at 16 tokens.
fn described(layer: &Layer, fields: &str) -> String {
    let values = layer.at(16).unwrap().spec.fields();
    let texts = fields.split(' ').map(|name| values[name].to_string().replace('"', ""));
    format!("{} {}: {}", layer.name, layer.calls, Vec::from_iter(texts).join(" "))
}

fn gemms(text: impl ToString, flags: &str, fields: &str) -> Vec<String> {
    let (found, _) = layers(&text.to_string(), flags).unwrap();
    found.layers.iter().map(|layer| described(layer, fields)).collect()
}

fn warnings(config: &Value) -> String {
    layers(&config.to_string(), "").unwrap().1
}

#[test]
fn a_dense_model_is_fused_and_split() {
    assert_eq!(
        gemms(llama_70b(), "--tp 8", "transA m n k a_type rotating"),
        [
            "qkv_proj 80: T 1280 16 8192 bf16_r 512",
            "o_proj 80: T 8192 16 1024 bf16_r 512",
            "gate_up_proj 80: T 7168 16 8192 bf16_r 512",
            "down_proj 80: T 8192 16 3584 bf16_r 512",
            "lm_head 1: T 16032 16 8192 bf16_r 512",
        ]
    );
}

#[test]
fn key_and_value_heads_are_repeated_on_more_gpus_than_there_are_heads() {
    assert_eq!(gemms(llama_70b(), "--tp 16", "m")[0], "qkv_proj 80: 768");
}

#[test]
fn only_one_gpu_adds_the_bias_of_a_summed_layer() {
    let config = with(llama_70b(), json!({"attention_bias": true}));
    assert_eq!(gemms(&config, "", "bias_vector")[..2], ["qkv_proj 80: true", "o_proj 80: true"]);
    assert_eq!(gemms(&config, "--tp 2", "bias_vector")[1], "o_proj 80: false");
}

#[test]
fn latent_attention_and_experts() {
    assert_eq!(
        gemms(deepseek_v3(), "--tp 8", "m k batch_count"),
        [
            "fused_qkv_a_proj 61: 2112 7168 1",
            "q_b_proj 61: 3072 1536 1",
            "kv_b_proj 61: 4096 512 1",
            "q_absorb 61: 512 128 16",
            "v_absorb 61: 128 512 16",
            "o_proj 61: 7168 2048 1",
            "gate_up_proj 3: 4608 7168 1",
            "down_proj 3: 7168 2304 1",
            "router 58: 256 7168 1",
            "shared_gate_up_proj 58: 512 7168 1",
            "shared_down_proj 58: 7168 256 1",
            "lm_head 1: 16160 7168 1",
        ]
    );
    let layout = "transA ldb ldd stride_a stride_b stride_d";
    assert_eq!(
        gemms(deepseek_v3(), "--tp 8", layout)[3],
        "q_absorb 61: N 3072 8192 131072 192 512"
    );
    assert!(warnings(&deepseek_v3()).contains("left out routed experts"));
}

#[test]
fn the_head_runs_for_no_more_tokens_than_a_step_has_sequences() {
    let (found, said) = layers(&llama_70b().to_string(), "--tokens 1..8192").unwrap();
    let counts = Vec::from_iter(found.layers.iter().map(|layer| layer.tokens.counts().len()));
    assert_eq!(counts, [8192, 8192, 8192, 8192, 1024]);
    assert!(said.contains("lm_head above 1024 tokens"), "{said}");
}

#[test]
fn a_nested_decoder_takes_the_outer_type_and_its_own_defaults() {
    let config = json!({
        "model_type": "gemma3", "torch_dtype": "float16", "vision_config": {"hidden_size": 1152},
        "text_config": {
            "model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240,
            "num_hidden_layers": 34,
        },
    });
    assert_eq!(gemms(&config, "", "m k a_type")[0], "qkv_proj 34: 4096 2560 f16_r");
    assert!(warnings(&config).contains("head_dim=256") && warnings(&config).contains("vision"));
}

#[test]
fn each_tools_fp8_has_its_scales() {
    let compressed = |weights: &str, inputs: &str| {
        let tensor = |strategy| json!({"type": "float", "num_bits": 8, "strategy": strategy});
        let group = json!({"targets": ["Linear"], "weights": tensor(weights), "input_activations": tensor(inputs)});
        json!({"quant_method": "compressed-tensors", "config_groups": {"group_0": group}})
    };
    let tensor = json!({"dtype": "fp8_e4m3", "qscheme": "per_tensor"});
    let quark = json!({"quant_method": "quark", "global_quant_config": {"weight": tensor, "input_tensors": tensor}});
    for (quantisation, expected) in [
        (json!({"quant_method": "fp8"}), "f8_r bf16_r scalar 8448"),
        (json!({"quant_method": "modelopt", "quant_algo": "FP8"}), "f8_r bf16_r scalar 8448"),
        (quark, "f8_r bf16_r scalar 8448"),
        (json!({"quant_method": "fbgemm_fp8"}), "f8_r bf16_r vector null"),
        (compressed("channel", "token"), "f8_r bf16_r vector null"),
        (compressed("channel", "tensor"), "f8_r f32_r scalar null"),
    ] {
        let config = with(llama_70b(), json!({"quantization_config": quantisation}));
        let all = gemms(config, "", "a_type d_type scaleA lda");
        assert_eq!(all[0], format!("qkv_proj 80: {expected}"));
        assert_eq!(all[4], "lm_head 1: bf16_r bf16_r none null");
    }
}

#[test]
fn excluded_modules_keep_the_models_type() {
    let ignored = [
        "re:.*self_attn.*",
        "model.layers.0.mlp.down_proj",
        "model.layers.7*.down_proj",
        "mlp.gate",
    ];
    let fp8 = json!({"quantization_config": {"quant_method": "fp8", "ignored_layers": ignored}});
    assert_eq!(
        gemms(with(llama_70b(), fp8), "", "a_type")[..5],
        [
            "qkv_proj 80: bf16_r",
            "o_proj 80: bf16_r",
            "gate_up_proj 80: f8_r",
            "down_proj 12: bf16_r",
            "down_proj 68: f8_r"
        ]
    );
}

#[test]
fn layers_in_a_servers_own_kernels_are_left_out_by_name() {
    let blocks = json!({"quant_method": "fp8", "weight_block_size": [128, 128]});
    let config = with(llama_70b(), json!({"quantization_config": blocks}));
    assert_eq!(gemms(&config, "", "m"), ["lm_head 1: 128256"]);
    assert!(warnings(&config).contains("qkv_proj, o_proj, gate_up_proj, down_proj (servers have"));
}

#[test]
fn what_is_not_known_is_refused() {
    for (change, flags, cause) in [
        (json!({"model_type": "jamba"}), "", "`jamba` is not known"),
        (json!({"architectures": ["LlamaForCausalLMEagle3"]}), "", "not a plain decoder"),
        (json!({"quantization_config": {"quant_method": "hqq"}}), "", "`hqq` is not known"),
        (json!({"hidden_size": -1}), "", "hidden_size must be a whole number"),
        (json!({"num_attention_heads": 0}), "", "must be at least 1"),
        (json!({"model_type": "qwen3_moe"}), "", "it has no num_local_experts"),
        (json!({"torch_dtype": "int8"}), "", "expected bfloat16"),
        (json!({}), "--tp 3", "--tp 3 does not divide num_attention_heads"),
    ] {
        super::read_as("config.json", with(llama_70b(), change).to_string(), flags).says(cause);
    }
    read("{\"model_type\": \"llama\", ").says("not valid JSON");
}

fn log(lines: &[(&str, usize)]) -> String {
    lines.iter().map(|(line, times)| format!("hipblaslt-bench {line}\n").repeat(*times)).collect()
}

#[test]
fn a_logs_gemms_that_differ_only_in_n_are_a_layer() {
    let log = log(&[
        ("--transA T -m 96 -n 4 -k 64", 6),
        ("--transA T -m 96 -n 32 -k 64", 3),
        ("--transA T -m 500 -n 4 -k 64", 2),
        ("--transA T -m 500 -n 32 -k 64", 1),
        ("--transA T -m 8 -n 16 -k 8", 2),
        ("--transA T -m 8 -n 128 -k 8", 1),
        ("--transB T -m 64 -n 96 -k 32", 3),
        ("-m 32 -n 32 -k 16 --batch_count 8", 3),
    ]);
    assert_eq!(
        gemms(&log, "", "m n k"),
        [
            "f16 TN 96xTx64 3: 96 16 64",
            "f16 TN 500xTx64 1: 500 16 64",
            "f16 TN 8x4Tx8 1: 8 64 8",
            "f16 NT 64x96xT 1: 64 96 16"
        ]
    );
    assert_eq!(layers(&log, "").unwrap().0.layers[2].tokens.counts(), [4, 32]);
    let sweeps = layers(&log, "--tokens 1..3").unwrap().0.into_sweeps().unwrap();
    assert_eq!(sweeps.len(), 4 * 3 + 1);
    assert_eq!(sweeps[12].base.title(), "matmul f16 NN 32x32x16 batch 8");
}

#[test]
fn a_widened_gemm_is_the_one_that_would_have_been_logged() {
    let rows = |n: u64| {
        format!(
            "GemmTunableOp_Half_TN,tn_4096_{n}_4096_ld_4352_4096_4096\n\
             GemmTunableOp_Half_TT,tt_96_{n}_64_ld_64_{n}_96\n\
             GemmStridedBatchedTunableOp_Half_TN,tn_96_{n}_64_B_4_ld_64_64_96\n"
        )
    };
    let problem = |sweep: &Sweep| sweep.problems().next().unwrap().unwrap();
    let widened =
        layers(&(rows(16) + &rows(24)), "--tokens 5000").unwrap().0.into_sweeps().unwrap();
    let logged = read(rows(5000)).problems.into_iter().map(|found| found.problem);
    assert_eq!(Vec::from_iter(widened.iter().map(problem)), Vec::from_iter(logged));
}

#[test]
fn any_value_in_a_config_gives_layers_that_run_or_an_error() {
    let values = json!([0, 1, 3, 64, 2_097_152, u64::MAX, -1, 0.5, null, true, "x", [], {}]);
    let values = values.as_array().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..300 {
        let mut config = if round % 2 == 0 { llama_70b() } else { deepseek_v3() };
        config["num_hidden_layers"] = 4.into();
        for _ in 0..2 {
            let keys = Vec::from_iter(config.as_object().unwrap().keys().cloned());
            config[random.choice(&keys).unwrap()] = random.choice(values).unwrap().clone();
        }
        if let Ok((found, _)) = layers(&config.to_string(), "--input-format model --tp 2") {
            assert!(found.layers.iter().all(|layer| layer.at(8192).is_ok()), "{config}");
            accepted += 1;
        }
    }
    assert!(accepted > 10, "{accepted}");
}
