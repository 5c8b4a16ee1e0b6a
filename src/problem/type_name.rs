//! The names that libraries, frameworks and people have for each type of number.

/// Each row is one type, under hipBLASLt's name first.
const NAMES: &[&[&str]] = &[
    &["f64_r", "f64", "fp64", "float64", "double"],
    &["f32_r", "f32", "fp32", "float32", "float", "single"],
    &["xf32_r", "xf32", "tf32"],
    &["f16_r", "f16", "fp16", "fp16_r", "float16", "half"],
    &["bf16_r", "bf16", "bfloat16"],
    &["f8_r", "f8", "fp8", "float8", "float8_e4m3fn", "float8_e4m3", "fp8_e4m3", "f8e4m3fn"],
    &["bf8_r", "bf8", "bfloat8", "float8_e5m2", "fp8_e5m2", "f8e5m2"],
    &["f8_fnuz_r", "f8_fnuz", "fp8_fnuz", "float8_e4m3fnuz", "fp8_e4m3fnuz", "f8e4m3fnuz"],
    &["bf8_fnuz_r", "bf8_fnuz", "float8_e5m2fnuz", "fp8_e5m2fnuz", "f8e5m2fnuz"],
    &["f6_r", "f6", "fp6", "float6", "float6_e2m3fn"],
    &["bf6_r", "bf6", "float6_e3m2fn"],
    &["f4_r", "f4", "fp4", "float4", "float4_e2m1fn", "fp4_e2m1"],
    &["i4_r", "i4", "int4"],
    &["i8_r", "i8", "int8", "signed char"],
    // rocBLAS's logs have `i_r32`.
    &["i32_r", "i32", "int32", "i_r32"],
    &["f32_c", "complex64", "single complex", "complex<float>"],
    &["f64_c", "complex128", "double complex", "complex<double>"],
];

const NAMESPACES: &[&str] = &["torch.", "c10::", "at::", "numpy.", "np.", "jnp.", "tl.", "dtypes."];

/// hipBLASLt's name for the type that `name` means, in any letter case.
pub fn standard(name: &str) -> Option<&'static str> {
    let name = name.trim();
    let bare = NAMESPACES.iter().find_map(|namespace| name.strip_prefix(namespace)).unwrap_or(name);
    let row = NAMES.iter().find(|row| row.iter().any(|known| known.eq_ignore_ascii_case(bare)))?;
    Some(row[0])
}

/// The fields of a `matmul` problem that a name for several of its types fills. Any other name has
/// none.
pub fn fields_of(name: &str) -> &'static [&'static str] {
    let is_among = |names: &[&str]| {
        let letters =
            name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase());
        names.iter().any(|known| letters.clone().eq(known.bytes()))
    };
    // `d_type` is the field for D alone.
    if name.eq_ignore_ascii_case("dtype") || is_among(&["precision", "r", "datatype"]) {
        &["a_type", "b_type", "c_type", "d_type"]
    } else if is_among(&["inputtype", "intype", "inputdtype", "indtype"]) {
        &["a_type", "b_type"]
    } else if is_among(&["outputtype", "outtype", "outputdtype", "outdtype"]) {
        &["c_type", "d_type"]
    } else {
        &[]
    }
}

/// The order in which to set fields, so that a name for several types fills only those not given.
pub fn precedence(name: &str) -> u8 {
    match fields_of(name).len() {
        0 => 2,
        2 => 1,
        _ => 0,
    }
}
