//! How hipBLASLt spells a problem's fields. A field's own name is its option of `hipblaslt-bench`,
//! so only what differs is listed. The readers and the writers share these tables.

/// Other options of `hipblaslt-bench` for a field.
const OTHER_OPTIONS: &[(&str, &str)] =
    &[("m", "sizem"), ("n", "sizen"), ("k", "sizek"), ("iters", "i"), ("cold_iters", "j")];

/// The short options of the amax and the overhead client.
const SMALL_CLIENTS_OPTIONS: &[(&str, &str)] =
    &[("type", "t"), ("dtype", "d"), ("iters", "i"), ("cold_iters", "j"), ("get_all_iters", "k")];

/// Options of the client that have no field, beside those of adaptive timing.
pub const PASSED_ON: &[&str] =
    &["uniform_summation_order", "streamk_tile_scheduling", "hybrid_assignment_policy", "ulp"];

/// The YAML key of each field that has another name there, and the same values.
pub const RENAMED_KEYS: &[(&str, &str)] = &[
    ("m", "M"),
    ("n", "N"),
    ("k", "K"),
    ("workspace", "user_allocated_workspace"),
    ("splitk", "gsu_vector"),
    ("wgm", "wgm_vector"),
];
pub const SOLUTION_COUNT_KEY: &str = "requested_solution_num";
/// Either makes the client check its answer.
pub const CHECK_KEYS: [&str; 2] = ["norm_check", "allclose_check"];
/// In YAML the client ignores `api_method`. The first key chooses `mix`, and both choose `cpp`.
pub const INTERFACE_KEYS: [&str; 2] = ["use_ext", "use_ext_setproblem"];

/// The columns of a tuning file of ROCm 6.4, which has no header.
pub const TUNING_COLUMNS_6_4: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,\
ldb,stride_b,ldc,stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,\
amaxD,activation_type,bias_vector,bias_type,rotating_buffer,hipblaslt-Gflops,hipblaslt-GB/s,us,\
solution_index,gcnArchName,CUs";

/// Those of a later one.
pub const TUNING_COLUMNS: &str = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,\
stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,swizzle_a,\
swizzle_b,activation_type,bias_vector,bias_type,aux_type,rotating_buffer,flush,use_gpu_timer,hipblaslt-Gflops,\
hipblaslt-GB/s,us,solution_index,gcnArchName,CUs";

/// Those that the library looks an entry up by.
pub const KEY_COLUMNS: &str = "transA,transB,batch_count,m,n,k,a_type,b_type,c_type,compute_type";

fn field_in<'a>(table: &[(&'static str, &str)], name: &'a str) -> &'a str {
    table.iter().find(|(_, other)| *other == name).map_or(name, |(field, _)| field)
}

pub fn field_of_option(option: &str) -> &str {
    field_in(OTHER_OPTIONS, option)
}

pub fn field_of_small_clients_option(option: &str) -> &str {
    field_in(SMALL_CLIENTS_OPTIONS, option)
}

pub fn field_of_key(key: &str) -> &str {
    match key {
        SOLUTION_COUNT_KEY => "requested_solution",
        _ if CHECK_KEYS.contains(&key) => "verify",
        _ => field_in(RENAMED_KEYS, key),
    }
}
