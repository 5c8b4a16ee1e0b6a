//! A GEMM for hipBLASLt or rocBLAS. Names are hipblaslt-bench's columns, and defaults its command line's.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::field::{self, Record, choice, record};
use super::group::Group;
use super::kind::share_calls;
use super::length::Length;
use super::{Arch, Kind, Precision, Work, type_name};

/// AMD's indices have 32 bits. cuBLASLt has none, and its attributes packed into one need more.
pub type SolutionIndex = i64;

choice!(DataType {
    F32 "f32_r" | "s" | "f32" | "fp32" | "float",
    F64 "f64_r" | "d" | "f64" | "fp64" | "double",
    F16 "f16_r" | "h" | "f16" | "fp16" | "half" | "fp16_r",
    Bf16 "bf16_r" | "bf16" | "bfloat16",
    F8 "f8_r" | "f8" | "fp8",
    Bf8 "bf8_r" | "bf8",
    F8Fnuz "f8_fnuz_r" | "f8_fnuz",
    Bf8Fnuz "bf8_fnuz_r" | "bf8_fnuz",
    F6 "f6_r" | "f6" | "fp6",
    Bf6 "bf6_r" | "bf6",
    F4 "f4_r" | "f4" | "fp4",
    I8 "i8_r" | "i8" | "int8",
    I32 "i32_r" | "i" | "i32" | "int32",
    I4 "i4_r",
    C32 "f32_c" | "c",
    C64 "f64_c" | "z",
});
choice!(ComputeType {
    F32 "f32_r" | "s" | "f32" | "c_f32_r",
    Xf32 "xf32_r" | "x" | "xf32" | "c_xf32_r",
    F64 "f64_r" | "d" | "f64" | "c_f64_r",
    I32 "i32_r" | "i" | "i32" | "c_i32_r",
    F16 "f16_r" | "h" | "c_f16_r",
    FastF16 "f32_fast_f16_r" | "f32_f16_r" | "c_f32_fast_f16_r",
    FastBf16 "f32_fast_bf16_r" | "f32_bf16_r" | "c_f32_fast_bf16_r",
});
choice!(Transpose { N "N", T "T", C "C", });
choice!(Scale {
    None "none" | "0" | "false",
    Scalar "scalar" | "1" | "s" | "true",
    Vector "vector" | "2" | "v",
    Block "block" | "3",
    Block16 "block16" | "4",
    Block32E4m3 "block32_e4m3" | "5",
    Block16E4m3 "block16_e4m3" | "6",
    Block32E5m3 "block32_e5m3" | "7",
    Block16E5m3 "block16_e5m3" | "8",
    BlockSwizzled "block_preswizzled" | "1001",
    Group32Bf16 "group32_bf16" | "1006",
    Group64Bf16 "group64_bf16" | "1007",
    Group128Bf16 "group128_bf16" | "1008",
    Group32Bf16Zp "group32_bf16_zp" | "1009",
    Group64Bf16Zp "group64_bf16_zp" | "1010",
    Group128Bf16Zp "group128_bf16_zp" | "1011",
    Group32F16 "group32_f16" | "1012",
    Group64F16 "group64_f16" | "1013",
    Group128F16 "group128_f16" | "1014",
    Group32F16Zp "group32_f16_zp" | "1015",
    Group64F16Zp "group64_f16_zp" | "1016",
    Group128F16Zp "group128_f16_zp" | "1017",
});
choice!(Initialization {
    Hpl "hpl",
    RandInt "rand_int",
    TrigFloat "trig_float",
    Special "special",
    Zero "zero",
    NormDist "norm_dist",
    Uniform "uniform_01",
    UniformLowPrecision "uniform_low_precision",
    IntegerExact "integer_exact",
});
choice!(Activation {
    None "none",
    Gelu "gelu",
    Relu "relu",
    Swish "swish",
    Clamp "clamp",
    Sigmoid "sigmoid",
});
choice!(BiasSource { A "a", B "b", D "d", });
choice!(AlgoMethod { Heuristic "heuristic" | "0", All "all" | "1", Index "index" | "2", });
choice!(ApiMethod { C "c" | "0", Mix "mix" | "1", Cpp "cpp" | "2", });

record!(Matmul {
    Problem trans_a "transA": Transpose = Transpose::N,
    Problem trans_b "transB": Transpose = Transpose::N,
    Problem m "m" ["sizem"]: u64 = 128,
    Problem n "n" ["sizen"]: u64 = 128,
    Problem k "k" ["sizek"]: u64 = 128,
    Problem batch_count "batch_count": u64 = 1,
    /// The members of a grouped GEMM. `m`, `n` and `k` are then the first one's.
    Problem group "group": Option<Group> = None,
    /// A group's sizes are passed in the GPU's memory.
    Problem use_user_args "use_user_args": bool = false,
    Problem a_type "a_type": DataType = DataType::F16,
    Problem b_type "b_type": DataType = DataType::F16,
    Problem c_type "c_type": DataType = DataType::F16,
    Problem d_type "d_type": DataType = DataType::F16,
    /// Unset means the usual one for the inputs. `compute()` gives the one in force.
    Problem compute_type "compute_type": Option<ComputeType> = None,
    Problem compute_input_a "compute_input_typeA": Option<DataType> = None,
    Problem compute_input_b "compute_input_typeB": Option<DataType> = None,
    Problem scale_type "scale_type": Option<DataType> = None,
    Problem alpha "alpha": f64 = 1.0,
    Problem beta "beta": f64 = 0.0,
    /// Unset means the smallest legal value, as do the strides.
    Problem lda "lda": Option<u64> = None,
    Problem ldb "ldb": Option<u64> = None,
    Problem ldc "ldc": Option<u64> = None,
    Problem ldd "ldd": Option<u64> = None,
    Problem lde "lde": Option<u64> = None,
    Problem stride_a "stride_a": Option<u64> = None,
    Problem stride_b "stride_b": Option<u64> = None,
    Problem stride_c "stride_c": Option<u64> = None,
    Problem stride_d "stride_d": Option<u64> = None,
    Problem stride_e "stride_e": Option<u64> = None,
    Problem any_stride "any_stride": bool = false,
    Problem scale_a "scaleA": Scale = Scale::None,
    Problem scale_b "scaleB": Scale = Scale::None,
    Problem scale_c "scaleC": bool = false,
    Problem scale_d "scaleD": bool = false,
    Problem scale_alpha_vector "scaleAlpha_vector": bool = false,
    Problem amax_scale_a "amaxScaleA": bool = false,
    Problem amax_scale_b "amaxScaleB": bool = false,
    Problem amax_d "amaxD": bool = false,
    Problem swizzle_a "swizzle_a" ["swizzleA"]: bool = false,
    Problem swizzle_b "swizzle_b" ["swizzleB"]: bool = false,
    Problem activation "activation_type": Activation = Activation::None,
    Problem activation_arg1 "activation_arg1": Option<f64> = None,
    Problem activation_arg2 "activation_arg2": Option<f64> = None,
    Problem bias "bias_vector": bool = false,
    Problem bias_type "bias_type": Option<DataType> = None,
    Problem bias_source "bias_source": BiasSource = BiasSource::D,
    Problem use_e "use_e": bool = false,
    Problem aux_type "aux_type": Option<DataType> = None,
    Problem gradient "gradient": bool = false,
    Problem c_equal_d "c_equal_d": bool = false,
    Problem managed_memory "HMM": bool = false,
    /// Unset means the client's default. `data()` gives the one in force.
    Problem initialization "initialization": Option<Initialization> = None,
    Problem rotating "rotating": u32 = 0,
    Problem flush "flush": bool = false,
    Problem gpu_timer "use_gpu_timer": bool = false,
    Problem api_method "api_method": ApiMethod = ApiMethod::C,
    /// The batch is a list of pointers and not one strided array, which takes other kernels.
    Problem pointer_batch "pointer_batch": bool = false,
    Solution algo_method "algo_method": AlgoMethod = AlgoMethod::Heuristic,
    Solution solution_index "solution_index": Option<SolutionIndex> = None,
    Solution requested_solution "requested_solution": i32 = 1,
    /// The client's own default changed from 0 to 128 MiB in ROCm 6.4.
    Solution workspace "workspace": u64 = 128 << 20,
    Solution split_k "splitk": u32 = 0,
    Solution wgm "wgm": u32 = 0,
    Effort skip_slow_ratio "skip_slow_solution_ratio": f64 = 0.0,
    Effort iters "iters": u32 = 10,
    Effort cold_iters "cold_iters": u32 = 2,
    Effort verify "verify": bool = false,
    /// The library whose log or client it came from, which runs it unless `--library` names another.
    Place logged_by "logged_by": Option<String> = None,
    /// Whether that library was allowed kernels that add with atomics.
    Place logged_atomics "logged_atomics": Option<bool> = None,
});

impl DataType {
    pub fn precision(self) -> Precision {
        match self {
            Self::F64 | Self::C64 => Precision::Bits64,
            Self::F32 | Self::C32 | Self::I32 => Precision::Bits32,
            Self::F16 => Precision::Bits16,
            Self::Bf16 => Precision::Bf16,
            Self::F8 | Self::Bf8 | Self::F8Fnuz | Self::Bf8Fnuz | Self::I8 => Precision::Bits8,
            Self::F6 | Self::Bf6 => Precision::Bits6,
            Self::F4 | Self::I4 => Precision::Bits4,
        }
    }

    /// The name without `_r`.
    pub fn short(self) -> &'static str {
        self.word().trim_end_matches("_r")
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// The size of one element.
    pub fn bytes(self) -> f64 {
        self.precision().bytes() * if self.is_complex() { 2.0 } else { 1.0 }
    }
}

impl Scale {
    /// The client's number for it.
    pub fn number(self) -> u32 {
        if self >= Self::Group32Bf16 {
            1006 + self as u32 - Self::Group32Bf16 as u32
        } else if self == Self::BlockSwizzled {
            1001
        } else {
            self as u32
        }
    }

    /// Whether it is a microscaling format, which needs support in the GPU.
    pub fn is_block(self) -> bool {
        (Self::Block..=Self::BlockSwizzled).contains(&self)
    }
}

impl Matmul {
    /// The GEMMs of its group, each as a problem of its own. A plain GEMM has none.
    pub fn members(&self) -> Vec<Self> {
        self.group.as_ref().map_or_else(Vec::new, |group| group.members(self))
    }

    /// An index that AMD's clients and libraries would wrap in silence.
    pub fn has_wide_index(&self) -> bool {
        self.solution_index.is_some_and(|index| i32::try_from(index).is_err())
    }

    pub fn compute(&self) -> ComputeType {
        self.compute_type.unwrap_or(self.usual_compute_type())
    }

    /// The type of alpha and beta, unless `scale_type` gives another.
    pub fn usual_scale_type(&self) -> DataType {
        match self.compute() {
            _ if self.a_type.is_complex() => self.a_type,
            ComputeType::F64 => DataType::F64,
            ComputeType::I32 => DataType::I32,
            _ => DataType::F32,
        }
    }

    /// Its types and its layout, such as `f8>bf16 TN`.
    pub fn types_and_layout(&self) -> String {
        let mut words = self.a_type.short().to_owned();
        if self.b_type != self.a_type {
            words += &format!("*{}", self.b_type.short());
        }
        if self.d_type != self.a_type {
            words += &format!(">{}", self.d_type.short());
        }
        format!("{words} {}{}", self.trans_a, self.trans_b)
    }

    /// The type of the bias, which AMD's client derives from the others where it is not given.
    pub fn bias_data_type(&self) -> DataType {
        let are_narrow = self.a_type.bytes() <= 1.0 && self.b_type.bytes() <= 1.0;
        self.bias_type.unwrap_or(match (self.compute(), self.d_type) {
            (ComputeType::I32, _) => DataType::I32,
            (_, DataType::F32 | DataType::Bf16) if are_narrow => DataType::Bf16,
            _ if are_narrow => DataType::F16,
            (_, output) => output,
        })
    }

    /// The least and the most that the activation `clamp` lets through.
    pub fn clamp_limits(&self) -> [f64; 2] {
        [self.activation_arg1.unwrap_or(0.0), self.activation_arg2.unwrap_or(f64::INFINITY)]
    }

    /// What the matrices are filled with. `None` leaves it to the client: hpl rounds half of all
    /// 4-bit numbers to zero, so the versions that have something better default to that.
    pub fn data(&self) -> Option<Initialization> {
        let default = (!self.has_f4_input()).then_some(Initialization::Hpl);
        self.initialization.or(default)
    }

    fn has_f4_input(&self) -> bool {
        self.a_type == DataType::F4 || self.b_type == DataType::F4
    }

    /// The precision in which the inputs are multiplied.
    fn multiplied_in(&self) -> Precision {
        let a = self.compute_input_a.unwrap_or(self.a_type).precision();
        let b = self.compute_input_b.unwrap_or(self.b_type).precision();
        match self.compute() {
            ComputeType::Xf32 => Precision::Xf32,
            ComputeType::FastF16 => Precision::Bits16,
            ComputeType::FastBf16 => Precision::Bf16,
            // The library narrows a wider input to 8 bits, but widens one of 4 or 6 bits.
            _ if a.min(b) >= Precision::Bits8 => a.min(b),
            _ => a.max(b),
        }
    }

    /// Spells the compute type and the data one way. A problem's names hold them unless they are
    /// f32 and hpl by default.
    fn settle_defaults(&mut self) {
        let usual = self.usual_compute_type();
        let is_plain = self.compute() == ComputeType::F32 && usual == ComputeType::F32;
        self.compute_type = (!is_plain).then_some(self.compute());
        if self.initialization == Some(Initialization::Hpl) && !self.has_f4_input() {
            self.initialization = None;
        }
    }

    /// The client would wrap or round these numbers in silence, and so time another problem.
    fn ensure_client_holds_numbers(&self) -> Result<()> {
        let counts = [
            ("batch_count", self.batch_count),
            ("iters", self.iters.into()),
            ("cold_iters", self.cold_iters.into()),
            ("rotating", self.rotating.into()),
        ];
        for (name, count) in counts {
            ensure!(i32::try_from(count).is_ok(), "{name} must be at most {}", i32::MAX);
        }
        for (name, factor) in [("alpha", self.alpha), ("beta", self.beta)] {
            ensure!(
                self.compute() != ComputeType::I32 || factor.fract() == 0.0,
                "{name} must be a whole number when compute_type is i32_r"
            );
        }
        Ok(())
    }
}

impl Kind for Matmul {
    fn title(&self) -> String {
        let sizes = match &self.group {
            Some(group) => group.title(),
            None => format!("{}x{}x{}", self.m, self.n, self.k),
        };
        let mut title = format!("matmul {} {sizes}", self.types_and_layout());
        if self.batch_count > 1 || self.pointer_batch {
            title += &format!(" batch {}", self.batch_count);
        }
        if self.pointer_batch {
            title += " of pointers";
        }
        if self.compute() != self.usual_compute_type() {
            title += &format!(" in {}", self.compute().word().trim_end_matches("_r"));
        }
        if self.bias {
            title += " +bias";
        }
        if self.activation != Activation::None {
            title += &format!(" +{}", self.activation);
        }
        title
    }

    fn settle(&mut self) -> Result<()> {
        // A member of a group can be empty, as an expert with no tokens is.
        let has_sizes = self.m > 0 && self.n > 0 && self.k > 0 || self.group.is_some();
        ensure!(has_sizes, "m, n and k must be at least 1");
        ensure!(self.group.is_some() || !self.use_user_args, "use_user_args needs a group");
        ensure!(self.batch_count > 0, "batch_count must be at least 1");
        ensure!(self.iters > 0, "iters must be at least 1, or nothing is timed");
        ensure!(self.split_k <= 255 && self.wgm <= 255, "splitk and wgm must be at most 255");
        self.ensure_client_holds_numbers()?;
        // The C interface has neither setting.
        if self.api_method == ApiMethod::C && self.split_k + self.wgm > 0 {
            self.api_method = ApiMethod::Mix;
        }
        self.solution_index = self.solution_index.filter(|index| *index != -1);
        if self.solution_index.is_some() {
            self.algo_method = AlgoMethod::Index;
        }
        ensure!(
            self.algo_method != AlgoMethod::Index || self.solution_index.is_some(),
            "algo_method index needs a solution_index"
        );
        if !self.bias {
            (self.bias_type, self.bias_source) = (None, BiasSource::D);
        }
        if self.activation == Activation::None {
            (self.activation_arg1, self.activation_arg2) = (None, None);
        }
        self.settle_defaults();
        self.scale_type = self.scale_type.filter(|given| *given != self.usual_scale_type());
        if let Some(group) = self.group.take() {
            // Only the C++ interface has groups, and a profile record does not say so.
            self.api_method = ApiMethod::Cpp;
            return group.settle(self);
        }
        self.settle_layout();
        Ok(())
    }

    fn work(&self) -> Option<Work> {
        // With alpha 0 the library skips the product, so a speed in FLOP/s means nothing.
        if self.alpha == 0.0 {
            return None;
        }
        let sizes = [self.m, self.n, self.k, self.batch_count];
        let mut work = Work::of_gemm(sizes, self.multiplied_in());
        if self.group.is_some() {
            let members = self.members();
            work.flops = members.iter().filter_map(Kind::work).map(|work| work.flops).sum();
        } else if self.a_type.is_complex() {
            // A complex multiply and add is four real ones.
            work.flops *= 4.0;
        }
        work.bytes = self.least_bytes();
        Some(work)
    }

    fn bytes_moved(&self) -> Option<f64> {
        Some(self.least_bytes())
    }

    fn calls_per_launch(&self) -> u64 {
        /// A guess at how many solutions a library has for one problem.
        const SOLUTIONS: u64 = 1000;
        let tries_all = self.algo_method == AlgoMethod::All || self.requested_solution < 0;
        (u64::from(self.iters) + u64::from(self.cold_iters)) * if tries_all { SOLUTIONS } else { 1 }
    }

    fn limit_calls(&mut self, calls: u64) {
        share_calls(calls, &mut self.cold_iters, &mut self.iters);
    }

    fn choose_counts(&mut self) {
        let counts = Length::usual_counts(self.work().map_or(0.0, |work| work.flops));
        self.cold_iters = counts.warm_up;
        self.iters = counts.timed;
    }

    fn unsupported_on(&self, arch: &Arch) -> Option<String> {
        let missing = self.missing_on(arch.generation())?;
        Some(format!("{arch} has no {missing}"))
    }

    fn get(&self, name: &str) -> Option<Value> {
        let name = fields_named(name)[0];
        if name.eq_ignore_ascii_case("compute_type") {
            Some(self.compute().word().into())
        } else if name.eq_ignore_ascii_case("initialization") {
            Some(self.data().map(Initialization::word).into())
        } else {
            self.get_field(name)
        }
    }

    fn fields(&self) -> Map<String, Value> {
        let mut fields = field::to_map(self.values());
        for name in ["compute_type", "initialization"] {
            fields[name] = self.get(name).unwrap_or_default();
        }
        fields
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        // These two are plain numbers to the client, of bytes and of MiB.
        let bytes = || crate::quantity::bytes(value.as_str()?).ok();
        let plain = match name {
            "workspace" => bytes().map(Value::from),
            "rotating" => bytes().map(|bytes| bytes.div_ceil(1 << 20).into()),
            _ => None,
        };
        let value = plain.as_ref().unwrap_or(value);
        fields_named(name).iter().try_for_each(|field| self.set_field(field, value))
    }
}

/// The fields that `precision` fills.
pub const TYPE_FIELDS: [&str; 4] = ["a_type", "b_type", "c_type", "d_type"];

pub fn is_precision(name: &str) -> bool {
    type_name::fields_of(name) == TYPE_FIELDS
}

/// The fields behind the client's other names for them. `precision` sets all four types.
fn fields_named(name: &str) -> Vec<&str> {
    match name.to_lowercase().as_str() {
        name if !type_name::fields_of(name).is_empty() => type_name::fields_of(name).to_vec(),
        "rotating_buffer" => vec!["rotating"],
        "batch" => vec!["batch_count"],
        "i" => vec!["iters"],
        "j" => vec!["cold_iters"],
        "v" => vec!["verify"],
        _ => vec![name],
    }
}
