"""Runs models in transformers on PyTorch's meta device, and prints the GEMMs of each as JSON.

It saves each model's config in the working directory, in a folder with the model's name.
"""

import json
from collections import Counter
from pathlib import Path

import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

TOKENS = 7

# transformers' default for each of these is one of the family's published models.
DEFAULTS = """llama mistral ministral3 phi3 granite olmo2 olmo3 cohere cohere2 smollm3 gemma gemma2 gemma3_text qwen2
qwen2_vl qwen2_5_vl qwen3 qwen3_vl glm4 mixtral olmoe gpt_oss qwen2_moe qwen3_moe qwen3_vl_moe llama4 deepseek_v3"""


def sizes(hidden, intermediate, layers, heads, kv_heads, vocabulary):
    return {
        "hidden_size": hidden,
        "intermediate_size": intermediate,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "vocab_size": vocabulary,
    }


# The sizes of published models, and only the keys that their configs have.
WRITTEN = {
    "llama-3-70b": {"model_type": "llama", **sizes(8192, 28672, 80, 64, 8, 128256)},
    "qwen3-32b": {"model_type": "qwen3", **sizes(5120, 25600, 64, 64, 8, 151936), "head_dim": 128},
    "gemma-3-4b": {
        "model_type": "gemma3",
        "text_config": {
            "model_type": "gemma3_text",
            "hidden_size": 2560,
            "intermediate_size": 10240,
            "num_hidden_layers": 34,
        },
    },
    "llava-1.5-7b": {"model_type": "llava", "text_config": {"model_type": "llama", "vocab_size": 32064}},
    "llama-4-maverick": {
        "model_type": "llama4_text",
        **sizes(5120, 8192, 48, 40, 8, 202048),
        "intermediate_size_mlp": 16384,
        "interleave_moe_layer_step": 2,
        "num_local_experts": 128,
    },
    "glm-4.5-air": {
        "model_type": "glm4_moe",
        **sizes(4096, 10944, 46, 96, 8, 151552),
        "head_dim": 128,
        "attention_bias": True,
        "moe_intermediate_size": 1408,
        "n_routed_experts": 128,
    },
    "deepseek-v2-lite": {
        "model_type": "deepseek_v2",
        **sizes(2048, 10944, 27, 16, 16, 102400),
        "q_lora_rank": None,
        "kv_lora_rank": 512,
        "qk_nope_head_dim": 128,
        "qk_rope_head_dim": 64,
        "v_head_dim": 128,
        "first_k_dense_replace": 1,
        "moe_intermediate_size": 1408,
        "n_routed_experts": 64,
        "num_experts_per_tok": 6,
    },
}

# The projections that the servers run as one. Those of a group read the same input.
FUSED = [{"q_proj", "k_proj", "v_proj"}, {"gate_proj", "up_proj"}, {"q_a_proj", "kv_a_proj_with_mqa"}]


class Recorder(TorchDispatchMode):
    """Notes each product of two matrices under the module that is running."""

    def __init__(self):
        super().__init__()
        self.module = ""
        self.gemms = {}

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.overloadpacket.__name__
        if name in ("mm", "addmm"):
            (tokens, inputs), (_, outputs) = args[-2].shape, args[-1].shape
            assert tokens == TOKENS, self.module
            self.gemms[self.module] = (outputs, inputs, name == "addmm")
        return operator(*args, **(kwargs or {}))


def run(folder):
    config = transformers.AutoConfig.from_pretrained(folder)
    is_nested = config.get_text_config() is not config
    auto = transformers.AutoModelForImageTextToText if is_nested else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        model = auto.from_config(config, dtype=torch.bfloat16, attn_implementation="eager")
    recorder = Recorder()
    for name, module in model.named_modules():
        module.register_forward_pre_hook(lambda *_, name=name: setattr(recorder, "module", name))
        # Routing needs values, which the meta device lacks, and the servers run these in a fused kernel.
        if name.endswith(".experts"):
            module.forward = lambda hidden, *_, **__: hidden
    tokens = torch.zeros((1, TOKENS), dtype=torch.long, device="meta")
    with torch.no_grad(), recorder:
        model(input_ids=tokens, use_cache=True)
    return recorder.gemms


def as_served(gemms):
    """How often each shape is called, once the projections are fused and the vocabulary is padded."""
    for module in list(gemms):
        parent = module.rpartition(".")[0]
        for group in FUSED:
            members = [f"{parent}.{name}" for name in sorted(group)]
            if all(member in gemms for member in members):
                parts = [gemms.pop(member) for member in members]
                gemms[members[0]] = (sum(part[0] for part in parts), *parts[0][1:])
    head = next(module for module in gemms if module.endswith("lm_head"))
    gemms[head] = (-(-gemms[head][0] // 64) * 64, *gemms[head][1:])
    return Counter(f"{outputs} {inputs} {str(bias).lower()}" for outputs, inputs, bias in gemms.values())


for model_type in DEFAULTS.split():
    transformers.AutoConfig.for_model(model_type).save_pretrained(model_type)
for name, config in WRITTEN.items():
    Path(name).mkdir()
    Path(name, "config.json").write_text(json.dumps(config))
print(json.dumps({name: as_served(run(name)) for name in [*DEFAULTS.split(), *WRITTEN]}))
