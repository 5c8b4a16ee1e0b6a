//! What a test tells the stand-ins, and what they tell it. Both sides compile this file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const FILE: &str = "stand-in.json";

/// The keys and named values that the stand-in's `--yaml` knows. The real definitions have them all.
pub const YAML_WORDS: &str = "function name M N K transA transB batch_count alpha beta \
    lda ldb ldc ldd lde stride_a stride_b stride_c stride_d stride_e \
    a_type b_type c_type d_type compute_type compute_input_typeA compute_input_typeB scale_type \
    bias_type aux_type scaleA scaleB scaleC scaleD scaleAlpha_vector amaxScaleA amaxScaleB amaxD \
    swizzle_a swizzle_b activation_type activation_arg1 activation_arg2 bias_vector bias_source \
    use_e gradient c_equal_d HMM initialization rotating flush use_gpu_timer use_ext \
    use_ext_setproblem algo_method solution_index requested_solution_num user_allocated_workspace \
    gsu_vector wgm_vector skip_slow_solution_ratio iters cold_iters norm_check allclose_check \
    norm_check_assert print_kernel_info \
    f16_r bf16_r f32_r f64_r i8_r i32_r f8_r bf8_r f8_fnuz_r bf8_fnuz_r hipblaslt_datatype_invalid \
    c_f32_r c_xf32_r c_f64_r c_i32_r hpl rand_int trig_float none relu gelu Scalar Vector a b d";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    /// The architecture of each GPU of the machine.
    pub gpus: Vec<String>,
    /// Names this build in the log.
    pub label: String,
    /// Each launch appends a `Call` here.
    pub log: Option<PathBuf>,
    /// Times vary between launches by up to this share.
    pub noise: f64,
    pub rules: Vec<Rule>,
    /// The folder with the real clients' option tables. With it, whatever they refuse is refused.
    pub corpus: Option<PathBuf>,
    /// What `--help` prints without those tables.
    pub help: String,
    /// The versions to be, as those tables name them. The default is the newest.
    pub hipblaslt_version: Option<String>,
    pub rocroller_version: Option<String>,
    /// Without it, hipBLASLt has one solution.
    pub library: Option<Library>,
}

/// A library's solutions. Their indices count up from that of the default, and rocBLAS's are
/// the same below zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Library {
    /// Each one's time over the default's, without a bias and with one.
    pub factors: Vec<[f64; 2]>,
    pub wrong: Vec<i32>,
    /// The bytes of workspace that each needs. Those that are not listed need none.
    pub workspaces: Vec<u64>,
    /// Series of recorded times over their median. A problem draws from the one that its `m` picks.
    pub noise: Vec<Vec<f32>>,
    pub ignores_overrides: bool,
}

pub const DEFAULT_SOLUTION: i32 = 1000;

/// Applies to the launches that meet all of its conditions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rule {
    /// Text within `program arg arg `.
    pub when: String,
    pub gpu: Option<String>,
    pub while_exists: Option<PathBuf>,
    pub fault: Option<Fault>,
    pub slowdown: Option<f64>,
    pub sleep_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    Hang,
    HangPrinting,
    /// Hangs, and ignores SIGTERM.
    HangDeaf,
    Crash,
    HipError,
    /// Exits with 0 and prints nothing.
    Silence,
    Flood,
    /// These two still give a result.
    GrandchildHoldsPipe,
    NotUtf8,
    Truncation,
    WrongAnswer,
    /// `inf`, or a time of zero.
    BadTime,
    TooFast,
    /// hipBLASLt finds no solution; rocRoller exits with 3.
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub program: String,
    pub label: String,
    pub args: Vec<String>,
    pub gpu: Option<String>,
    pub pid: u32,
    pub env: BTreeMap<String, String>,
}
