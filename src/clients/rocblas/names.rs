//! How rocBLAS spells a problem's fields. The readers and the writers share these tables.

pub const TRANSPOSE_OPTIONS: [&str; 2] = ["--transposeA", "--transposeB"];
pub const FUNCTION_KEYS: [&str; 3] = ["f", "function", "rocblas_function"];
/// The column of the speed, in the output of rocBLAS's client and of hipBLAS's.
pub const SPEED_COLUMNS: [&str; 2] = ["rocblas-Gflops", "hipblas-Gflops"];

/// Its other names for a field, as options, keys or columns.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("transA", &["transposeA"]),
    ("transB", &["transposeB"]),
    ("m", &["sizem"]),
    ("n", &["sizen"]),
    ("k", &["sizek"]),
    ("precision", &["r"]),
    ("iters", &["i", "hot_iters"]),
    ("cold_iters", &["j"]),
    ("initialization", &["init"]),
    ("batch_count", &["batch"]),
    ("stride_a", &["bsa"]),
    ("stride_b", &["bsb"]),
    ("stride_c", &["bsc"]),
];

/// The names that mean the same to both libraries.
#[rustfmt::skip]
pub const SHARED: &[&str] = &[
    "transA", "transB", "m", "n", "k", "batch_count", "alpha", "beta", "alphai", "betai", "lda",
    "ldb", "ldc", "ldd", "stride_a", "stride_b", "stride_c", "stride_d", "a_type", "b_type",
    "c_type", "d_type", "input_type", "output_type", "compute_type", "precision", "iters",
    "cold_iters", "initialization", "HMM",
];

/// Names that leave the GEMM as it is: they choose among rocBLAS's own kernels, check the answer,
/// say how the client runs, or belong to other functions.
#[rustfmt::skip]
pub const HARMLESS: &[&str] = &[
    "algo", "solution_index", "workspace", "workspace_size", "user_allocated_workspace",
    "atomics_mode", "atomics_allowed", "atomics_not_allowed", "use_hipblaslt", "outofplace",
    "inplace", "c_noalias_d", "any_stride", "stride_scale",
    "v", "verify", "t", "test", "norm_check", "unit_check", "res_check", "repeatability_check",
    "name", "category", "known_bug_platforms", "gpu_arch", "os_flags", "device", "devices",
    "parallel_devices", "threads", "streams", "api", "fortran", "pad", "timing", "cleanup",
    "graph_test", "pointer_mode_host", "pointer_mode_device", "log_function_name", "log_datatype",
    "function_filter", "name_filter", "call_count", "scan",
    "kl", "ku", "incx", "incy", "stride_x", "stride_y", "side", "uplo", "diag", "geam_op",
    "geam_ex_op",
];

/// The fields that become options.
pub const EXPRESSED: &[&str] = &[
    "transA",
    "transB",
    "m",
    "n",
    "k",
    "batch_count",
    "pointer_batch",
    "a_type",
    "b_type",
    "c_type",
    "d_type",
    "compute_type",
    "alpha",
    "beta",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "stride_a",
    "stride_b",
    "stride_c",
    "stride_d",
    "any_stride",
    "c_equal_d",
    "HMM",
    "initialization",
    "rotating",
    "algo_method",
    "solution_index",
    "iters",
    "cold_iters",
    "verify",
];
/// These say how hipBLASLt is called or timed, and leave the GEMM as it is.
pub const IGNORED: &[&str] =
    &["api_method", "workspace", "use_gpu_timer", "skip_slow_solution_ratio"];

/// The columns of an override file's row, and of one with strides.
pub const OVERRIDE_HEADERS: [&str; 2] = [
    "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,input_type,output_type,compute_type,solution_index",
    "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,stride_a,stride_b,stride_c,input_type,output_type,compute_type,solution_index",
];

pub fn field_of(name: &str) -> &str {
    OTHER_NAMES.iter().find(|(_, others)| others.contains(&name)).map_or(name, |(field, _)| field)
}
