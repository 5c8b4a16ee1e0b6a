//! The GEMMs that one GPU of a server runs in a step, fused and split as vLLM and SGLang do.

use anyhow::{Result, ensure};

use super::architectures::{Attention, Bias, Experts};
use super::config::Config;

const MOST_LAYERS: u64 = 1000;
/// The servers pad the vocabulary to a multiple of this.
const VOCABULARY_STEP: u64 = 64;

/// One GPU's part of `y = x Wᵀ`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Gemm {
    /// The servers' name for it.
    pub name: &'static str,
    pub outputs: u64,
    pub inputs: u64,
    pub has_bias: bool,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// A linear layer that a checkpoint may quantise.
    Linear,
    Router,
    RouterInF32,
    /// It takes only each sequence's last token.
    Head,
    /// Latent attention's product for each head, which only decoding runs.
    Absorbed(HeadBatch),
}

/// The heads lie side by side in each token's row, and share the weight of `kv_b_proj`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HeadBatch {
    pub heads: u64,
    pub is_transposed: bool,
    /// From one head to the next, in the weight and in the input.
    pub weight_stride: u64,
    pub input_stride: u64,
}

#[derive(Default)]
pub struct Step {
    /// Each call, with the name of its module in the checkpoint, by which quantisation is set.
    pub calls: Vec<(Gemm, String)>,
    pub layers_with_experts: usize,
}

struct Decoder<'a> {
    config: &'a Config<'a>,
    gpus: u64,
    hidden: u64,
    /// The decoder layer that is being added, from 0.
    layer: u64,
    step: Step,
}

pub fn step(config: &Config, gpus: u64) -> Result<Step> {
    let hidden = config.size("hidden_size")?;
    let layers = config.size("num_hidden_layers")?;
    ensure!(layers <= MOST_LAYERS, "num_hidden_layers is past the limit of {MOST_LAYERS}");
    let mut decoder = Decoder { config, gpus, hidden, layer: 0, step: Step::default() };
    for layer in 0..layers {
        decoder.layer = layer;
        match config.architecture.attention {
            Attention::Heads { qkv, output } => decoder.attention(qkv, output)?,
            Attention::Latent => decoder.latent_attention()?,
        }
        decoder.feed_forward()?;
    }
    decoder.head()?;
    Ok(decoder.step)
}

impl Gemm {
    fn linear(name: &'static str, outputs: u64, inputs: u64) -> Self {
        Self { name, outputs, inputs, has_bias: false, role: Role::Linear }
    }
}

impl Decoder<'_> {
    fn add(&mut self, gemm: Gemm, module: &str) {
        self.step.calls.push((gemm, format!("layers.{}.{module}", self.layer)));
    }

    fn split(&self, size: u64, what: &str) -> Result<u64> {
        let gpus = self.gpus;
        ensure!(size.is_multiple_of(gpus), "--tp {gpus} does not divide {what}, which is {size}");
        Ok(size / gpus)
    }

    fn heads(&self) -> Result<u64> {
        self.split(self.config.size("num_attention_heads")?, "num_attention_heads")
    }

    fn has(&self, bias: Bias) -> Result<bool> {
        let set = self.config.flag("attention_bias")?.or(self.config.flag("bias")?);
        Ok(match bias {
            Bias::Never => false,
            Bias::Always => true,
            Bias::IfSet => set.unwrap_or(false),
            Bias::UnlessUnset => set.unwrap_or(true),
        })
    }

    /// The GPUs' outputs are summed, so only the first adds a bias. This is one of the others.
    fn add_summed(&mut self, gemm: Gemm, has_bias: bool, module: &str) {
        self.add(Gemm { has_bias: has_bias && self.gpus == 1, ..gemm }, module);
    }

    fn attention(&mut self, qkv: Bias, output: Bias) -> Result<()> {
        let config = self.config;
        let all_heads = config.size("num_attention_heads")?;
        let heads = self.heads()?;
        let head_size = config.number("head_dim")?.unwrap_or(self.hidden / all_heads);
        let all_kv_heads = config.number("num_key_value_heads")?.unwrap_or(all_heads);
        ensure!(
            head_size > 0 && all_kv_heads > 0,
            "head_dim and num_key_value_heads must be at least 1"
        );
        // With fewer of them than GPUs, each is repeated on several.
        let kv_heads = match self.gpus.is_multiple_of(all_kv_heads) {
            true => 1,
            false => self.split(all_kv_heads, "num_key_value_heads")?,
        };
        let fused = Gemm::linear("qkv_proj", (heads + 2 * kv_heads) * head_size, self.hidden);
        let has_bias = config.flag("qkv_bias")?.unwrap_or(self.has(qkv)?);
        self.add(Gemm { has_bias, ..fused }, "self_attn.q_proj");
        let o_proj = Gemm::linear("o_proj", self.hidden, heads * head_size);
        self.add_summed(o_proj, self.has(output)?, "self_attn.o_proj");
        Ok(())
    }

    fn latent_attention(&mut self) -> Result<()> {
        let config = self.config;
        let heads = self.heads()?;
        let rank = config.size("kv_lora_rank")?;
        let plain = config.size("qk_nope_head_dim")?;
        let rotary = config.size("qk_rope_head_dim")?;
        let value = config.size("v_head_dim")?;
        let queries = heads * (plain + rotary);
        if let Some(query_rank) = config.number("q_lora_rank")?.filter(|rank| *rank > 0) {
            let fused = Gemm::linear("fused_qkv_a_proj", query_rank + rank + rotary, self.hidden);
            self.add(fused, "self_attn.q_a_proj");
            self.add(Gemm::linear("q_b_proj", queries, query_rank), "self_attn.q_b_proj");
        } else {
            self.add(Gemm::linear("q_proj", queries, self.hidden), "self_attn.q_proj");
            let down = Gemm::linear("kv_a_proj", rank + rotary, self.hidden);
            self.add(down, "self_attn.kv_a_proj_with_mqa");
        }
        self.add(Gemm::linear("kv_b_proj", heads * (plain + value), rank), "self_attn.kv_b_proj");
        for (gemm, is_transposed, input_stride) in [
            (Gemm::linear("q_absorb", rank, plain), false, plain + rotary),
            (Gemm::linear("v_absorb", value, rank), true, rank),
        ] {
            let weight_stride = (plain + value) * rank;
            let role =
                Role::Absorbed(HeadBatch { heads, is_transposed, weight_stride, input_stride });
            self.add(Gemm { role, ..gemm }, "self_attn.kv_b_proj");
        }
        self.add(Gemm::linear("o_proj", self.hidden, heads * value), "self_attn.o_proj");
        Ok(())
    }

    fn feed_forward(&mut self) -> Result<()> {
        let (module, width) = match self.config.architecture.experts {
            Some(experts) if self.has_experts(experts)? => return self.experts(experts),
            Some(Experts::Llama4) => ("feed_forward", "intermediate_size_mlp"),
            _ => ("mlp", "intermediate_size"),
        };
        let width = self.split(self.config.size(width)?, width)?;
        self.gated(["gate_up_proj", "down_proj"], width, module)
    }

    fn gated(&mut self, [up, down]: [&'static str; 2], width: u64, module: &str) -> Result<()> {
        let has_bias = self.config.flag("mlp_bias")?.unwrap_or(false);
        let fused = Gemm { has_bias, ..Gemm::linear(up, 2 * width, self.hidden) };
        self.add(fused, &format!("{module}.gate_proj"));
        let down = Gemm::linear(down, self.hidden, width);
        self.add_summed(down, has_bias, &format!("{module}.down_proj"));
        Ok(())
    }

    fn has_experts(&self, experts: Experts) -> Result<bool> {
        let Self { config, layer, .. } = *self;
        let step = |key| Ok::<_, anyhow::Error>(config.number(key)?.unwrap_or(1));
        Ok(match experts {
            Experts::Mixtral | Experts::GptOss => true,
            Experts::Qwen => {
                let dense = config.layer_list("mlp_only_layers")?.unwrap_or_default();
                !dense.contains(&layer) && (layer + 1).is_multiple_of(step("decoder_sparse_step")?)
            }
            Experts::DeepSeek | Experts::Glm => {
                layer >= config.number("first_k_dense_replace")?.unwrap_or(0)
                    && layer.is_multiple_of(step("moe_layer_freq")?)
            }
            Experts::Llama4 => (layer + 1).is_multiple_of(step("interleave_moe_layer_step")?),
        })
    }

    /// The router, and the expert that every token goes through.
    fn experts(&mut self, experts: Experts) -> Result<()> {
        let config = self.config;
        self.step.layers_with_experts += 1;
        let count = config.any_size(&["num_local_experts", "num_experts", "n_routed_experts"])?;
        let role = if experts == Experts::Glm { Role::RouterInF32 } else { Role::Router };
        let has_bias = experts == Experts::GptOss;
        self.add(Gemm { role, has_bias, ..Gemm::linear("router", count, self.hidden) }, "mlp.gate");
        let (width, module) = match experts {
            Experts::Mixtral | Experts::GptOss => return Ok(()),
            Experts::Qwen => (
                config.number("shared_expert_intermediate_size")?.unwrap_or(0),
                "mlp.shared_expert",
            ),
            Experts::DeepSeek | Experts::Glm => {
                let shared = config.number("n_shared_experts")?.unwrap_or(0);
                (shared * config.size("moe_intermediate_size")?, "mlp.shared_experts")
            }
            Experts::Llama4 => (config.size("intermediate_size")?, "feed_forward.shared_expert"),
        };
        if width == 0 {
            return Ok(());
        }
        if experts == Experts::Qwen {
            let gate = Gemm::linear("shared_expert_gate", 1, self.hidden);
            self.add(Gemm { role: Role::Router, ..gate }, "mlp.shared_expert_gate");
        }
        let width = self.split(width, "the shared expert's width")?;
        self.gated(["shared_gate_up_proj", "shared_down_proj"], width, module)
    }

    fn head(&mut self) -> Result<()> {
        let vocabulary = self.config.size("vocab_size")?;
        let mut padded = vocabulary.next_multiple_of(VOCABULARY_STEP);
        if !padded.is_multiple_of(self.gpus) {
            padded = vocabulary.next_multiple_of(VOCABULARY_STEP * self.gpus);
        }
        let head = Gemm::linear("lm_head", padded / self.gpus, self.hidden);
        self.step.calls.push((Gemm { role: Role::Head, ..head }, "lm_head".to_owned()));
        Ok(())
    }
}
