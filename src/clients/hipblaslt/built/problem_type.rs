//! From the type of problem that a table is for, to GEMMs that the library looks up in it.

use serde::Deserialize;
use serde_json::Value;

use crate::problem::matmul::{
    Activation, BiasSource, ComputeType, DataType, Matmul, Scale, Transpose,
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ProblemType {
    /// Such as `Contraction_l_Alik_Bljk_Cijk_Dijk`.
    operation_identifier: String,
    a_type: String,
    b_type: String,
    d_type: String,
    compute_input_type: String,
    f32_xdl_math_op: String,
    activation_type: String,
    /// Releases give these two as switches, numbers or words.
    use_bias: Value,
    #[serde(rename = "useScaleAB")]
    use_scale_ab: Value,
    use_e: bool,
    use_gradient: bool,
    output_amax_d: bool,
    grouped_gemm: bool,
    sparse: u8,
    swizzle_tensor_a: bool,
    swizzle_tensor_b: bool,
}

fn data_type(name: &str) -> Option<DataType> {
    Some(match name {
        "Float" => DataType::F32,
        "Double" => DataType::F64,
        "Half" => DataType::F16,
        "BFloat16" => DataType::Bf16,
        "Int8" => DataType::I8,
        "Int32" => DataType::I32,
        // A GPU has one kind of 8-bit float, and the plain name stands for it.
        "Float8" | "Float8_fnuz" => DataType::F8,
        "BFloat8" | "BFloat8_fnuz" => DataType::Bf8,
        "Float6" => DataType::F6,
        "BFloat6" => DataType::Bf6,
        "Float4" => DataType::F4,
        "ComplexFloat" => DataType::C32,
        "ComplexDouble" => DataType::C64,
        _ => return None,
    })
}

impl ProblemType {
    /// The plainest GEMM of its types and layout, and one with the whole epilogue that it is for.
    /// `None` for a kind that the built-in client cannot ask about.
    pub fn gemms(&self) -> Option<[Matmul; 2]> {
        if self.grouped_gemm || self.sparse > 0 || self.swizzle_tensor_a || self.swizzle_tensor_b {
            return None;
        }
        let transpose = |word| {
            if self.operation_identifier.contains(word) { Transpose::T } else { Transpose::N }
        };
        let (a_type, b_type, d_type) =
            (data_type(&self.a_type)?, data_type(&self.b_type)?, data_type(&self.d_type)?);
        let compute_type = match data_type(&self.compute_input_type) {
            _ if self.f32_xdl_math_op == "XFloat32" => Some(ComputeType::Xf32),
            Some(DataType::F16) if [a_type, b_type] != [DataType::F16; 2] => {
                Some(ComputeType::FastF16)
            }
            Some(DataType::Bf16) if [a_type, b_type] != [DataType::Bf16; 2] => {
                Some(ComputeType::FastBf16)
            }
            _ => None,
        };
        let (trans_a, trans_b) = (transpose("Alik"), transpose("Bjlk"));
        let plain = Matmul {
            trans_a,
            trans_b,
            a_type,
            b_type,
            c_type: d_type,
            d_type,
            compute_type,
            ..Matmul::default()
        };
        let scale = match self.use_scale_ab.as_str() {
            Some("Vector") => Scale::Vector,
            Some("Scalar") => Scale::Scalar,
            _ if self.use_scale_ab == true => Scale::Scalar,
            _ => Scale::None,
        };
        let has_activation = !matches!(self.activation_type.as_str(), "" | "None");
        let is_bias_gradient = self.use_gradient && !self.use_e;
        let whole = Matmul {
            scale_a: scale,
            scale_b: scale,
            bias: self.use_bias == true || self.use_bias.as_u64().is_some_and(|sides| sides > 0),
            bias_source: if is_bias_gradient { BiasSource::B } else { BiasSource::D },
            activation: match has_activation {
                _ if self.use_e => Activation::Gelu,
                true if !is_bias_gradient => Activation::Relu,
                _ => Activation::None,
            },
            use_e: self.use_e,
            gradient: self.use_gradient,
            amax_d: self.output_amax_d,
            ..plain.clone()
        };
        Some([plain, whole])
    }
}
