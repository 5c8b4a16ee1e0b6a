//! The decoders whose GEMMs are known, and how they differ.

use anyhow::{Result, bail};

use crate::text::excerpt;

pub const USE_A_LOG: &str = "give a log of the server instead, from HIPBLASLT_LOG_MASK=32";

pub struct Architecture {
    /// Its values of `model_type`.
    names: &'static [&'static str],
    pub attention: Attention,
    pub experts: Option<Experts>,
    /// transformers' own, for the keys that real configs leave out. Any other size must be given.
    pub defaults: &'static [(&'static str, u64)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attention {
    /// Multi-head or grouped-query, with a bias on the fused input and on the output.
    Heads { qkv: Bias, output: Bias },
    /// DeepSeek's, through a low-rank cache.
    Latent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bias {
    Never,
    Always,
    /// As `attention_bias` says, and off without it.
    IfSet,
    UnlessUnset,
}

/// Whose names and rules a mixture of experts has.
#[derive(Clone, Copy, PartialEq)]
pub enum Experts {
    /// Every layer has them, and none is shared.
    Mixtral,
    /// The same, with a bias on the router.
    GptOss,
    Qwen,
    DeepSeek,
    /// DeepSeek's, with a router in f32.
    Glm,
    Llama4,
}

const fn heads(qkv: Bias, output: Bias) -> Attention {
    Attention::Heads { qkv, output }
}

const PLAIN: Architecture = Architecture {
    names: &[],
    attention: heads(Bias::Never, Bias::Never),
    experts: None,
    defaults: &[],
};
const BOTH_IF_SET: Attention = heads(Bias::IfSet, Bias::IfSet);
const QKV_IF_SET: Attention = heads(Bias::IfSet, Bias::Never);
const QKV_ALWAYS: Attention = heads(Bias::Always, Bias::Never);

#[rustfmt::skip]
const ALL: &[Architecture] = &[
    Architecture {
        names: &["llama"], attention: BOTH_IF_SET,
        defaults: &[
            ("hidden_size", 4096), ("intermediate_size", 11008), ("num_hidden_layers", 32),
            ("num_attention_heads", 32), ("vocab_size", 32000),
        ],
        ..PLAIN
    },
    Architecture {
        names: &["mistral"],
        defaults: &[
            ("hidden_size", 4096), ("intermediate_size", 14336), ("num_hidden_layers", 32),
            ("num_attention_heads", 32), ("num_key_value_heads", 8), ("vocab_size", 32000),
        ],
        ..PLAIN
    },
    Architecture { names: &["ministral3"], defaults: &[("num_key_value_heads", 8), ("head_dim", 128)], ..PLAIN },
    Architecture { names: &["phi3"], ..PLAIN },
    Architecture { names: &["granite", "olmo2", "olmo3"], attention: BOTH_IF_SET, ..PLAIN },
    Architecture { names: &["cohere", "cohere2"], ..PLAIN },
    Architecture { names: &["smollm3"], attention: BOTH_IF_SET, defaults: &[("num_key_value_heads", 4)], ..PLAIN },
    Architecture {
        names: &["gemma"], attention: BOTH_IF_SET,
        defaults: &[("num_key_value_heads", 16), ("head_dim", 256)],
        ..PLAIN
    },
    Architecture {
        names: &["gemma2"], attention: BOTH_IF_SET,
        defaults: &[("num_key_value_heads", 4), ("head_dim", 256)],
        ..PLAIN
    },
    Architecture {
        names: &["gemma3_text", "gemma3"], attention: BOTH_IF_SET,
        defaults: &[
            ("num_attention_heads", 8), ("num_key_value_heads", 4), ("head_dim", 256),
            ("vocab_size", 262_208),
        ],
        ..PLAIN
    },
    Architecture { names: &["qwen2"], attention: QKV_ALWAYS, defaults: &[("num_key_value_heads", 32)], ..PLAIN },
    Architecture {
        names: &["qwen2_vl", "qwen2_vl_text", "qwen2_5_vl", "qwen2_5_vl_text"], attention: QKV_ALWAYS,
        defaults: &[("num_key_value_heads", 8)],
        ..PLAIN
    },
    Architecture {
        names: &["qwen3", "qwen3_vl_text"], attention: QKV_IF_SET,
        defaults: &[("num_key_value_heads", 32), ("head_dim", 128)],
        ..PLAIN
    },
    Architecture {
        names: &["glm4"], attention: heads(Bias::UnlessUnset, Bias::Never),
        defaults: &[("num_key_value_heads", 2), ("head_dim", 128)],
        ..PLAIN
    },
    Architecture {
        names: &["mixtral"], experts: Some(Experts::Mixtral),
        defaults: &[("num_key_value_heads", 8)],
        ..PLAIN
    },
    Architecture { names: &["olmoe"], attention: BOTH_IF_SET, experts: Some(Experts::Mixtral), ..PLAIN },
    Architecture {
        names: &["gpt_oss"], attention: heads(Bias::UnlessUnset, Bias::UnlessUnset),
        experts: Some(Experts::GptOss),
        defaults: &[("num_key_value_heads", 8), ("head_dim", 64)],
    },
    Architecture {
        names: &["qwen2_moe"], attention: QKV_ALWAYS, experts: Some(Experts::Qwen),
        defaults: &[("num_key_value_heads", 16), ("shared_expert_intermediate_size", 5632)],
    },
    Architecture {
        names: &["qwen3_moe"], attention: QKV_IF_SET, experts: Some(Experts::Qwen),
        defaults: &[("num_key_value_heads", 4)],
    },
    Architecture {
        names: &["qwen3_vl_moe_text"], attention: QKV_IF_SET, experts: Some(Experts::Qwen),
        defaults: &[("num_key_value_heads", 16)],
    },
    Architecture {
        names: &["llama4_text"], experts: Some(Experts::Llama4),
        defaults: &[("num_key_value_heads", 8), ("head_dim", 128)],
        ..PLAIN
    },
    Architecture {
        names: &["glm4_moe"], attention: QKV_IF_SET, experts: Some(Experts::Glm),
        defaults: &[("num_key_value_heads", 8), ("first_k_dense_replace", 1), ("n_shared_experts", 1)],
    },
    Architecture {
        names: &["deepseek_v2"], attention: Attention::Latent, experts: Some(Experts::DeepSeek),
        defaults: &[("q_lora_rank", 1536), ("n_shared_experts", 2)],
    },
    Architecture {
        names: &["deepseek_v3", "kimi_k2"], attention: Attention::Latent, experts: Some(Experts::DeepSeek),
        defaults: &[("q_lora_rank", 1536), ("first_k_dense_replace", 3), ("n_shared_experts", 1)],
    },
];

pub fn find(model_type: &str) -> Result<&'static Architecture> {
    if let Some(found) = ALL.iter().find(|known| known.names.contains(&model_type)) {
        return Ok(found);
    }
    let known = Vec::from_iter(ALL.iter().flat_map(|known| known.names.iter().copied()));
    bail!(
        "the architecture `{}` is not known; {USE_A_LOG}. These are known: {}",
        excerpt(model_type, 60),
        known.join(", ")
    )
}
