//! A model's config as a workload, and `--tokens`.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{Fault, Ran, Rule, Sandbox, Script};

const CONFIG: &str = r#"{"model_type": "llama", "torch_dtype": "bfloat16", "hidden_size": 512,
  "intermediate_size": 1536, "num_hidden_layers": 4, "num_attention_heads": 8,
  "num_key_value_heads": 2, "vocab_size": 1000}"#;

fn machine(script: Script) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", script);
    machine.write("model/config.json", CONFIG);
    machine.write("model/tokenizer.json", "{}");
    machine
}

const SUITE: &str = "suite model --tp 2 --tokens 1,64 --build-dir build --launches 1";

#[test]
fn a_report_totals_by_layer_and_by_token_count() {
    let machine = machine(Script::default());
    let ran = machine.perfctl(&format!("{SUITE} --format json")).exits(0);
    let results = ran.list("results");
    let sum = |key: &str, value| -> f64 {
        let own = results.iter().filter(|result| result[key] == value);
        own.map(|it| it["median_ns"].as_f64().unwrap() * it["calls"].as_f64().unwrap()).sum()
    };
    let is_near =
        |total: &serde_json::Value, sum: f64| (total.as_f64().unwrap() - sum).abs() < 1e-3;
    let layers = ["qkv_proj", "o_proj", "gate_up_proj", "down_proj", "lm_head"];
    assert_eq!(ran.column("by_layer", "layer"), layers);
    assert_eq!(ran.list("by_layer")[0]["calls"], 4);
    assert!(is_near(&ran.list("by_layer")[2]["total_ns"], sum("layer", json!("gate_up_proj"))));
    assert_eq!(ran.list("by_tokens").len(), 2);
    assert!(is_near(&ran.list("by_tokens")[1]["step_ns"], sum("tokens", json!(64))));
    machine.perfctl("show latest").prints("qkv_proj bf16 TN 384x64x512").prints("By token count");
    assert_eq!(machine.plan("suite latest")[0]["layer"], "qkv_proj");
}

#[test]
fn a_total_that_lacks_a_gemm_has_no_time() {
    let machine = machine(Script::with([Rule::fault("-m 384 -n 64", Fault::Crash)]));
    let totals = machine.perfctl(&format!("{SUITE} --format json")).exits(1).list("by_tokens");
    assert!(totals[0]["step_ns"].is_number() && totals[1]["step_ns"].is_null());
    assert_eq!(totals[1]["unmeasured"], 1);
}

#[test]
fn a_gate_totals_its_changes_by_layer_and_by_token_count() {
    let machine = machine(Script::with([Rule::slowdown("-m 384 -n 64", 1.5)]));
    machine.build("old", Script::default());
    let gate = "suite model --tp 2 --tokens 1,64 --build-dir build --against old --format json";
    let ran = machine.perfctl(gate).exits(3);
    let change = |key: &str, place: usize| ran.list(key)[place]["change"].as_f64().unwrap();
    let layer = |name: &str| ran.column("by_layer", "layer").iter().position(|own| own == name);
    assert!(change("by_tokens", 0).abs() < 0.01 && change("by_tokens", 1) > 0.02);
    assert!(change("by_layer", layer("o_proj").unwrap()).abs() < 0.01);
    assert!((0.2..=0.51).contains(&change("by_layer", layer("qkv_proj").unwrap())));
}

#[test]
fn a_gate_passes_although_a_fused_kernel_runs_the_experts() {
    let machine = machine(Script::default());
    machine.build("old", Script::default());
    machine.write(
        "model/config.json",
        CONFIG.replace("\"llama\"", "\"mixtral\", \"num_local_experts\": 8"),
    );
    let ran = machine.perfctl("suite model --tokens 8 --build-dir build --against old");
    ran.exits(0).prints("Left out: routed experts");
}

#[test]
fn fp8_has_the_form_of_the_gpu() {
    let machine = Sandbox::bare();
    machine.write(
        "config.json",
        CONFIG.replace('}', r#", "quantization_config": {"quant_method": "fp8"}}"#),
    );
    for (arch, data_type) in [("gfx942", "f8_fnuz_r"), ("gfx950", "f8_r")] {
        let planned = machine.plan(&format!("suite config.json --arch {arch}"));
        assert_eq!(planned[0]["fields"]["a_type"], data_type);
    }
}

#[test]
fn options_that_cannot_act_are_refused() {
    let machine = machine(Script::default());
    machine.write("app.log", "hipblaslt-bench -m 8 -n 8 -k 8 --batch_count 4");
    machine.perfctl("suite app.log --tp 2 --list").exits(2).logs("--tp splits a model");
    machine.perfctl("suite app.log --tokens 2 --list").exits(2).logs("--tokens needs a model");
    machine.perfctl("suite model --tokens 1..300000 --list").exits(2).logs("give --tokens a step");
}

#[test]
#[ignore = "needs transformers for PERFCTL_PYTORCH"]
fn needs_pytorch_to_run_the_same_gemms_for_each_architecture() {
    let machine = Sandbox::bare();
    let python = std::env::var_os("PERFCTL_PYTORCH").expect("this test needs PERFCTL_PYTORCH");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/perfctl/models.py");
    let ran = Ran::from(machine.program(python).arg(script)).exits(0);
    let models: BTreeMap<String, BTreeMap<String, u64>> =
        serde_json::from_str(&ran.stdout).unwrap();
    assert!(models.len() > 30);
    for (model, in_pytorch) in models {
        let mut own = BTreeMap::new();
        for problem in machine.plan(&format!("suite ./{model} --tokens 7 --arch gfx942")) {
            let fields = &problem["fields"];
            // transformers has no absorbed form of latent attention.
            if fields["batch_count"] == 1 {
                let shape = format!("{} {} {}", fields["m"], fields["k"], fields["bias_vector"]);
                *own.entry(shape).or_default() += problem["calls"].as_u64().unwrap();
            }
        }
        assert_eq!(own, in_pytorch, "{model}");
    }
}
