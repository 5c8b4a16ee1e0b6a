//! Which GEMMs the built-in client runs exactly as they are written.

use crate::problem::matmul::{
    Activation, ApiMethod, BiasSource, ComputeType, DataType, Matmul, Scale,
};

/// What keeps it from running this one, if anything does. `args` are the user's own for the client.
pub fn obstacle(matmul: &Matmul, args: &[String]) -> Option<String> {
    if let Some(arg) = args.first() {
        return Some(format!("the built-in client has no option {arg}"));
    }
    let types = [matmul.a_type, matmul.b_type, matmul.c_type, matmul.d_type];
    let is_bias_gradient = matmul.bias && matmul.bias_source != BiasSource::D;
    let has_gradient = match matmul.activation {
        Activation::None => is_bias_gradient && !matmul.use_e,
        Activation::Gelu => matmul.use_e,
        _ => false,
    };
    let obstacles = [
        (matmul.group.is_some(), "grouped GEMMs"),
        (matmul.pointer_batch, "a batch of pointers"),
        (matmul.split_k + matmul.wgm > 0, "splitk or wgm"),
        (matmul.api_method != ApiMethod::C, "the C++ interface"),
        // That takes a kernel of the client's own.
        (matmul.flush, "flush, which --warm takes out"),
        (matmul.managed_memory, "managed memory"),
        (matmul.swizzle_a || matmul.swizzle_b, "swizzled inputs"),
        (matmul.amax_scale_a || matmul.amax_scale_b, "amaxScaleA or amaxScaleB"),
        (matmul.scale_a.max(matmul.scale_b) > Scale::Block, "this format of block scales"),
        (types.contains(&DataType::I4), "i4"),
        (matmul.d_type.bytes() < 1.0, "an output of under 8 bits"),
        (matmul.compute() == ComputeType::F16, "compute_type f16_r"),
        (matmul.scale_type.is_some(), "this scale_type"),
        (matmul.c_equal_d && matmul.c_type != matmul.d_type, "c_equal_d with two types"),
        (matmul.gradient && !has_gradient, "this gradient"),
        (matmul.use_e && matmul.activation == Activation::None, "use_e without an activation"),
    ];
    let (_, what) = obstacles.into_iter().find(|(is_there, _)| *is_there)?;
    Some(format!("the built-in client cannot run {what}"))
}
