//! A rocRoller GEMM. Names, order and defaults are rrperf's, because ids and tokens depend on them.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::field::{self, FieldType, Record, Role, choice, record};
use super::kind::{share_calls, with_roles};
use super::length::Length;
use super::matmul::{Matmul, Scale};
use super::{Arch, Generation, Kind, Precision, Work, python};

choice!(InputType {
    Float "float", Half "half", Bf16 "bf16", Fp8 "fp8", Bf8 "bf8", Fp6 "fp6", Bf6 "bf6", Fp4 "fp4",
});
choice!(OutputType { Float "float", Half "half", Bf16 "bf16", });
choice!(Transpose { N "N", T "T", });
choice!(ScaleMode { None "None", Single "SingleScale", Separate "Separate", });
choice!(ScaleType { None "None", E8m0 "E8M0", E5m3 "E5M3", E4m3 "E4M3", });
choice!(SkipPermlane { None "None", PreSwizzle "PreSwizzleScale", Gfx950 "PreSwizzleScaleGFX950", });
choice!(LoadPath {
    BufferToVgpr "BufferToVGPR",
    BufferToLdsViaVgpr "BufferToLDSViaVGPR",
    BufferToLds "BufferToLDS",
    GlobalToVgpr "GlobalToVGPR",
    GlobalToLdsViaVgpr "GlobalToLDSViaVGPR",
});
choice!(StorePath {
    Buffer "VGPRToGlobalMemoryWithBuffer",
    Global "VGPRToGlobalMemoryWithGlobal",
    LdsBuffer "VGPRToGlobalMemoryViaLDSWithBuffer",
    LdsGlobal "VGPRToGlobalMemoryViaLDSWithGlobal",
});
choice!(Scheduler {
    Sequential "Sequential",
    RoundRobin "RoundRobin",
    Random "Random",
    Cooperative "Cooperative",
    Priority "Priority",
});
choice!(SchedulerCost {
    None "None",
    Uniform "Uniform",
    MinNops "MinNops",
    WaitCntNop "WaitCntNop",
    LinearWeighted "LinearWeighted",
    Simple "LinearWeightedSimple",
    SimpleStreamK "LinearWeightedSimpleStreamK",
});
choice!(BankSwizzle { None "None", Swizzle "Swizzle", });
choice!(StreamK { None "None", Standard "Standard", TwoTile "TwoTile", DpFirst "TwoTileDPFirst", });

record!(Types {
    Problem a "type_A": InputType = InputType::Float,
    Problem b "type_B": InputType = InputType::Float,
    Problem c "type_C": OutputType = OutputType::Float,
    Problem d "type_D": OutputType = OutputType::Float,
    Problem acc "type_acc": OutputType = OutputType::Float,
    Problem trans_a "trans_A": Transpose = Transpose::N,
    Problem trans_b "trans_B": Transpose = Transpose::N,
    Problem scale_a "scale_A": ScaleMode = ScaleMode::None,
    Problem scale_type_a "scaleType_A": ScaleType = ScaleType::None,
    Problem scale_b "scale_B": ScaleMode = ScaleMode::None,
    Problem scale_type_b "scaleType_B": ScaleType = ScaleType::None,
    Problem scale_block_size "scaleBlockSize": i32 = -1,
    Problem skip_permlane "scaleSkipPermlane": SkipPermlane = SkipPermlane::None,
});

record!(Target from_text Target::parse, {
    Solution name "ArchString": String = String::new(),
    Solution xnack "Xnack": bool = false,
    Solution sramecc "Sramecc": bool = false,
});

record!(SwizzleTile from_text SwizzleTile::parse, {
    Solution m "m": u32 = 0,
    Solution k "k": u32 = 0,
    Solution n "n": u32 = 0,
    Solution l "l": u32 = 0,
});

record!(Gemm {
    Solution mac_m "mac_m": i32 = 16,
    Solution mac_n "mac_n": i32 = 16,
    Solution mac_k "mac_k": i32 = 16,
    Solution wave_m "wave_m": i32 = -1,
    Solution wave_n "wave_n": i32 = -1,
    Solution wave_k "wave_k": i32 = -1,
    Solution wave_b "wave_b": i32 = -1,
    Solution workgroup_size_x "workgroup_size_x": i32 = -1,
    Solution workgroup_size_y "workgroup_size_y": i32 = -1,
    Solution remap_xcc "workgroupRemapXCC": bool = false,
    Solution remap_xcc_value "workgroupRemapXCCValue": i32 = -1,
    Solution cluster_x "workgroup_cluster_size_x": i32 = 0,
    Solution cluster_y "workgroup_cluster_size_y": i32 = 0,
    Solution cluster_z "workgroup_cluster_size_z": i32 = 0,
    Solution load_a "load_A": LoadPath = LoadPath::BufferToLdsViaVgpr,
    Solution load_b "load_B": LoadPath = LoadPath::BufferToLdsViaVgpr,
    Solution store "store": StorePath = StorePath::LdsBuffer,
    Solution beta_in_fma "betaInFma": bool = true,
    Solution pad_lds_a "padLDS_A": [i32; 2] = [0, 0],
    Solution pad_lds_b "padLDS_B": [i32; 2] = [0, 0],
    Solution scheduler "scheduler": Scheduler = Scheduler::Priority,
    Solution scheduler_cost "schedulerCost": SchedulerCost = SchedulerCost::LinearWeighted,
    Solution prefetch "prefetch": bool = true,
    Solution prefetch_in_flight "prefetchInFlight": i32 = 2,
    Solution prefetch_lds_factor "prefetchLDSFactor": i32 = 0,
    Solution prefetch_mix_mem_ops "prefetchMixMemOps": bool = false,
    Solution load_scale_a "loadScale_A": LoadPath = LoadPath::BufferToVgpr,
    Solution load_scale_b "loadScale_B": LoadPath = LoadPath::BufferToVgpr,
    Solution swizzle_scale "swizzleScale": bool = false,
    Solution swizzle_tile "swizzleTileSize" ["sts"]: SwizzleTile = SwizzleTile::default(),
    Solution prefetch_scale "prefetchScale": bool = false,
    Solution pretile_scale "pretileScale": bool = false,
    Solution lds_bank_swizzle "ldsBankSwizzle": BankSwizzle = BankSwizzle::None,
    Solution stream_k "streamK": StreamK = StreamK::None,
    Solution num_wgs "numWGs": i32 = 0,
    Solution target "architecture" ["arch"]: Target = Target::default(),
    Solution tail_loops "tailLoops": bool = true,
    Build version "version": String = String::new(),
    Problem m "M": u64 = 1024,
    Problem n "N": u64 = 1024,
    Problem k "K": u64 = 1024,
    Problem alpha "alpha": f64 = 2.0,
    Problem beta "beta": f64 = 0.5,
    Problem types "types": Types = Types::default(),
    Problem scale_value_a "scaleValue_A": f64 = 1.0,
    Problem scale_value_b "scaleValue_B": f64 = 1.0,
    Problem init_a "initMode_A": InitMode = InitMode::default(),
    Problem init_b "initMode_B": InitMode = InitMode::default(),
    Problem init_c "initMode_C": InitMode = InitMode::default(),
    Solution mapping_dim "workgroupMappingDim": i32 = -1,
    Solution mapping_value "workgroupMappingValue": i32 = -1,
    /// In bytes. rrperf lacks this field, so it is in the id and the tokens only when it is set.
    Problem rotating "rotating_buff_size": Option<u64> = None,
    Effort warm_up "numWarmUp" ["num_warmup"]: u32 = 1,
    Effort outer "numOuter" ["num_outer"]: u32 = 1,
    Effort inner "numInner" ["num_inner"]: u32 = 10,
    Effort no_check "noCheck": bool = false,
    Effort visualize "visualize": bool = false,
});

impl Target {
    fn parse(text: &str) -> Result<Self> {
        Ok(Self {
            name: if text.is_empty() { String::new() } else { text.parse::<Arch>()?.to_string() },
            xnack: text.contains(":xnack+"),
            sramecc: text.contains(":sramecc+"),
        })
    }
}

impl SwizzleTile {
    fn parse(text: &str) -> Result<Self> {
        let sizes: Result<Vec<u32>, _> = text.split(['x', 'X', '/']).map(str::parse).collect();
        match sizes.as_deref() {
            Ok(&[m, k, n, l]) => Ok(Self { m, k, n, l }),
            _ => bail!("expected MxK/NxL, such as 32x8/32x8, found `{text}`"),
        }
    }
}

choice!(Pattern {
    Bounded "Bounded",
    AlternatingSign "BoundedAlternatingSign",
    Unbounded "Unbounded",
    Identity "Identity",
    Ones "Ones",
    Zeros "Zeros",
    Trigonometric "TrigonometricFromFloat",
});

/// The client silently uses `Bounded` for a word that it does not know, so words are checked here.
#[derive(Clone, Debug, PartialEq)]
pub enum InitMode {
    Pattern(Pattern),
    /// `NormalFromFloat(mean, deviation)`, as written: the text is part of the id.
    Normal(Box<str>),
}

impl Default for InitMode {
    fn default() -> Self {
        Self::Pattern(Pattern::Bounded)
    }
}

impl FieldType for InitMode {
    fn assign(&mut self, value: &Value) -> Result<()> {
        let text = field::scalar_text(value)?;
        *self = match text.strip_prefix("NormalFromFloat") {
            None => Self::Pattern(text.parse()?),
            Some(rest) => {
                let numbers = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
                let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
                numbers
                    .and_then(|numbers| numbers.split_once(','))
                    .filter(|(mean, deviation)| is_number(mean) && is_number(deviation))
                    .context("expected NormalFromFloat(MEAN, DEVIATION)")?;
                Self::Normal(text.into())
            }
        };
        Ok(())
    }

    fn value(&self) -> Value {
        match self {
            Self::Pattern(pattern) => pattern.value(),
            Self::Normal(text) => text.as_ref().into(),
        }
    }

    fn schema() -> Value {
        serde_json::json!({"anyOf": [Pattern::schema(), {"type": "string", "pattern": "^NormalFromFloat\\("}]})
    }
}

impl InputType {
    pub fn precision(self) -> Precision {
        match self {
            Self::Float => Precision::Bits32,
            Self::Half => Precision::Bits16,
            Self::Bf16 => Precision::Bf16,
            Self::Fp8 | Self::Bf8 => Precision::Bits8,
            Self::Fp6 | Self::Bf6 => Precision::Bits6,
            Self::Fp4 => Precision::Bits4,
        }
    }
}

/// The tokens by which rrperf's reports name and match results.
#[derive(serde::Serialize)]
pub struct ReportTokens {
    pub run_invariant_token: String,
    pub problem_token: String,
    pub solution_token: String,
}

/// `Class(name: value, ...)`.
pub fn listing(class: &str, fields: &Map<String, Value>) -> String {
    let pair = |(name, value): (&String, _)| format!("{name}: {}", python::plain(name, value));
    format!("{class}({})", fields.iter().map(pair).collect::<Vec<_>>().join(", "))
}

/// `Class(name=value, ...)`.
pub fn constructor(class: &str, fields: &Map<String, Value>) -> String {
    python::call(class, fields.iter().map(|(name, value)| (name.as_str(), value)))
}

impl Gemm {
    /// The same product in hipBLASLt's terms.
    pub fn as_matmul(&self) -> Result<Matmul> {
        let types = &self.types;
        let scale = |mode| match mode {
            ScaleMode::None => Scale::None,
            ScaleMode::Single => Scale::Scalar,
            ScaleMode::Separate => Scale::Block,
        };
        Ok(Matmul {
            trans_a: types.trans_a.word().parse()?,
            trans_b: types.trans_b.word().parse()?,
            m: self.m,
            n: self.n,
            k: self.k,
            alpha: self.alpha,
            beta: self.beta,
            a_type: types.a.word().parse()?,
            b_type: types.b.word().parse()?,
            c_type: types.c.word().parse()?,
            d_type: types.d.word().parse()?,
            scale_a: scale(types.scale_a),
            scale_b: scale(types.scale_b),
            ..Matmul::default()
        })
    }

    /// The fields for rrperf's id and tokens: all but those that are left to the client.
    pub fn fields_in_force(&self, wanted: &dyn Fn(Role) -> bool) -> Map<String, Value> {
        let mut fields = with_roles(self.values(), wanted);
        fields.retain(|_, value| !value.is_null());
        fields
    }

    pub fn report_tokens(&self) -> ReportTokens {
        // rrperf counts the workgroup mapping as part of the problem, so it splits by position.
        let fields = self.fields_in_force(&|role| role != Role::Effort);
        let mut solution: Map<_, _> =
            fields.clone().into_iter().take_while(|(name, _)| name != "M").collect();
        let problem: Map<_, _> = fields.into_iter().skip(solution.len()).collect();
        let solution_token = listing("GEMM", &solution);
        solution["version"] = "".into();
        ReportTokens {
            run_invariant_token: constructor("GEMMProblem", &problem)
                + &constructor("GEMMSolution", &solution),
            problem_token: listing("GEMM", &problem),
            solution_token,
        }
    }
}

/// Why rocRoller has no code for this architecture.
pub fn lacks_backend(arch: &Arch) -> Option<String> {
    (arch.generation() == Generation::Rdna3)
        .then(|| format!("rocRoller does not generate code for {arch}"))
}

impl Kind for Gemm {
    fn title(&self) -> String {
        let Types { a, b, d, trans_a, trans_b, .. } = &self.types;
        let inputs = if a == b { a.to_string() } else { format!("{a}*{b}") };
        let output = if a.word() == d.word() { String::new() } else { format!(">{d}") };
        let mut title = format!(
            "gemm {inputs}{output} {trans_a}{trans_b} {}x{}x{} tile {}x{}x{}",
            self.m, self.n, self.k, self.mac_m, self.mac_n, self.mac_k
        );
        if self.stream_k != StreamK::None {
            title += &format!(" {}", self.stream_k);
        }
        title
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(self.m > 0 && self.n > 0 && self.k > 0, "M, N and K must be at least 1");
        ensure!(self.outer > 0 && self.inner > 0, "numOuter and numInner must be at least 1");
        ensure!((-1..=1).contains(&self.mapping_dim), "workgroupMappingDim must be -1, 0 or 1");
        ensure!(
            self.mapping_value == -1 || self.mapping_value > 0,
            "workgroupMappingValue must be -1, or 1 or more"
        );
        Ok(())
    }

    fn work(&self) -> Option<Work> {
        let precision = self.types.a.precision().max(self.types.b.precision());
        let mut matmul = self.as_matmul().ok()?;
        for scale in [&mut matmul.scale_a, &mut matmul.scale_b] {
            if *scale == Scale::Block && self.types.scale_block_size == 16 {
                *scale = Scale::Block16;
            }
        }
        let work = Work::of_gemm([self.m, self.n, self.k, 1], precision);
        Some(Work { bytes: matmul.bytes_moved()?, ..work })
    }

    fn calls_per_launch(&self) -> u64 {
        u64::from(self.outer) * (u64::from(self.warm_up) + u64::from(self.inner))
    }

    fn limit_calls(&mut self, calls: u64) {
        let mut timed = self.outer.saturating_mul(self.inner);
        if calls < self.calls_per_launch() {
            share_calls(calls, &mut self.warm_up, &mut timed);
            (self.outer, self.inner) = (1, timed);
        }
    }

    fn choose_counts(&mut self) {
        self.inner = Length::usual_counts(self.work().map_or(0.0, |work| work.flops)).timed;
        self.warm_up = self.inner / 2;
    }

    fn unsupported_on(&self, arch: &Arch) -> Option<String> {
        use Generation::{Cdna1, Cdna2, Cdna3, Rdna4};
        let generation = arch.generation();
        let lacks = |input: &InputType| match input.precision() {
            Precision::Bits4 | Precision::Bits6 => {
                matches!(generation, Cdna1 | Cdna2 | Cdna3 | Rdna4)
            }
            Precision::Bits8 => matches!(generation, Cdna1 | Cdna2),
            Precision::Bits32 => generation == Rdna4,
            _ => false,
        };
        let scaled = [self.types.scale_a, self.types.scale_b] != [ScaleMode::None; 2];
        if let Some(reason) = lacks_backend(arch) {
            Some(reason)
        } else if let Some(input) = [self.types.a, self.types.b].into_iter().find(lacks) {
            Some(format!("{arch} has no {input} matrix instructions"))
        } else if scaled && matches!(generation, Cdna1 | Cdna2 | Cdna3 | Rdna4) {
            Some(format!("{arch} has no scaled matrix instructions"))
        } else if generation == Rdna4 && self.wave_m > 16 {
            Some(format!("{arch} has no {}x{} matrix instructions", self.wave_m, self.wave_n))
        } else {
            let target = &self.target.name;
            (!target.is_empty() && target != arch.name())
                .then(|| format!("it is built for {target}, not {arch}"))
        }
    }

    fn identity(&self, _kind: &str) -> Value {
        self.fields_in_force(&|_| true).into()
    }

    fn token(&self, _kind: &str) -> Option<String> {
        Some(constructor("GEMM", &self.fields_in_force(&|_| true)))
    }
}
