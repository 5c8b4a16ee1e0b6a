//! A GEMM's name in a TunableOp file.

use serde::{Deserialize, Serialize};

use super::dialect::Dialect;
use crate::problem::matmul::{Activation, ComputeType, DataType, Matmul, Scale};

pub const MARK: &str = "TunableOp_";

/// Longer names first, because they start alike.
pub const TYPES: &[(&str, &str)] = &[
    ("Float8_e4m3fnuz", "f8_fnuz_r"),
    ("Float8_e5m2fnuz", "bf8_fnuz_r"),
    ("Float8_e4m3fn", "f8_r"),
    ("Float8_e5m2", "bf8_r"),
    ("Float4_e2m1fn_x2", "f4_r"),
    ("BFloat16", "bf16_r"),
    ("Half", "f16_r"),
    ("float", "f32_r"),
    ("tf32", "f32_r"),
    ("double", "f64_r"),
    ("c10::complex<float>", "f32_c"),
    ("c10::complex<double>", "f64_c"),
];

/// What PyTorch looks a GEMM up by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub operation: String,
    pub sizes: String,
}

impl Key {
    /// `None` for a GEMM that no operation of TunableOp makes.
    pub fn of(matmul: &Matmul, dialect: Dialect) -> Option<Self> {
        let is_special = matmul.swizzle_a || matmul.swizzle_b || matmul.gradient || matmul.use_e;
        if is_special || matmul.pointer_batch || matmul.group.is_some() {
            return None;
        }
        let Matmul { trans_a, trans_b, m, n, k, batch_count, bias, .. } = *matmul;
        let transposes = format!("{trans_a}{trans_b}").replace('C', "T");
        let mut sizes = format!("{}_{m}_{n}_{k}", transposes.to_lowercase());
        if batch_count > 1 {
            sizes += &format!("_B_{batch_count}");
        }
        if dialect.has_long_keys {
            let [lda, ldb, ldc, ..] = matmul.leading_dimensions();
            sizes += &format!("_ld_{lda}_{ldb}_{ldc}");
        }
        let a = type_name(matmul.a_type)?;
        let b = type_name(matmul.b_type)?;
        let d = type_name(matmul.d_type)?;
        let operation = if a.starts_with("Float8") && b.starts_with("Float8") && batch_count == 1 {
            let ending = scaled_ending(matmul)?;
            if dialect.has_long_keys {
                sizes += &ending;
            }
            format!("ScaledGemmTunableOp_{a}_{b}_{d}")
        } else if a == b && a == d && matmul.scale_a == Scale::None {
            let data = if matmul.compute() == ComputeType::Xf32 { "tf32" } else { a };
            match (batch_count > 1, bias) {
                (false, false) => format!("GemmTunableOp_{data}"),
                (false, true) if dialect.has_bias => format!("GemmAndBiasTunableOp_{data}"),
                (true, false) => format!("GemmStridedBatchedTunableOp_{data}"),
                (_, true) => return None,
            }
        } else {
            return None;
        };
        let ending = match matmul.activation {
            Activation::None => "",
            _ if !operation.starts_with("GemmAndBias") => return None,
            Activation::Gelu => "_act_GELU",
            Activation::Relu => "_act_RELU",
            _ => return None,
        };
        if dialect.names_activation {
            sizes += ending;
        }
        Some(Self { operation: format!("{operation}_{transposes}"), sizes })
    }
}

/// With block scales, PyTorch gives a wrong answer from any solution but its default.
fn scaled_ending(matmul: &Matmul) -> Option<String> {
    let row_wise = match (matmul.scale_a, matmul.scale_b) {
        (Scale::Scalar, Scale::Scalar) => 0,
        (Scale::Vector, Scale::Vector) => 1,
        _ => return None,
    };
    let bias = match matmul.bias_type.unwrap_or(matmul.d_type) {
        _ if !matmul.bias => "None",
        DataType::F32 => "Float",
        other => type_name(other)?,
    };
    Some(format!("_rw_{row_wise}_bias_{bias}"))
}

fn type_name(data: DataType) -> Option<&'static str> {
    TYPES.iter().find(|(_, word)| *word == data.word()).map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::reading::Rules;
    use crate::problem::Spec;

    #[test]
    fn a_key_that_is_read_is_written_the_same() {
        let rows = [
            "GemmTunableOp_Half_TN,tn_8_4_2_ld_2_2_8",
            "GemmAndBiasTunableOp_BFloat16_NN,nn_8_4_2_ld_16_2_8",
            "GemmAndBiasTunableOp_Half_TN,tn_8_4_2_ld_2_2_8_act_GELU",
            "GemmStridedBatchedTunableOp_tf32_NT,nt_8_4_2_B_3_ld_8_4_8",
            "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_Half_TN,tn_8_4_2_ld_2_2_8_rw_1_bias_Float",
        ];
        for row in rows {
            let found = crate::clients::tunable_op::problem(row, &Rules::default()).unwrap();
            let Spec::Matmul(matmul) = &found.problem.spec else { panic!("{row}") };
            let key = Key::of(matmul, Dialect::of(None)).unwrap();
            assert_eq!(format!("{},{}", key.operation, key.sizes), row);
        }
    }

    #[test]
    fn each_release_has_its_own_keys() {
        let gelu = Matmul { bias: true, activation: Activation::Gelu, ..Matmul::default() };
        let (a_type, b_type) = (DataType::F8, DataType::F8);
        let (scale_a, scale_b) = (Scale::Vector, Scale::Vector);
        let fp8 = Matmul { a_type, b_type, scale_a, scale_b, ..Matmul::default() };
        for (matmul, minor, ending) in [
            (&gelu, 4, None),
            (&gelu, 6, Some("")),
            (&gelu, 15, Some("_ld_128_128_128")),
            (&gelu, 16, Some("_ld_128_128_128_act_GELU")),
            (&fp8, 6, Some("")),
            (&fp8, 7, Some("_ld_128_128_128_rw_1_bias_None")),
        ] {
            let sizes = Key::of(matmul, Dialect::of(Some((2, minor)))).map(|key| key.sizes);
            assert_eq!(sizes, ending.map(|ending| format!("nn_128_128_128{ending}")), "2.{minor}");
        }
    }

    #[test]
    fn a_gemm_that_no_operation_makes_has_no_key() {
        let (a_type, b_type) = (DataType::F8, DataType::F8);
        for matmul in [
            Matmul { d_type: DataType::F32, ..Matmul::default() },
            Matmul { activation: Activation::Relu, ..Matmul::default() },
            Matmul {
                a_type,
                b_type,
                scale_a: Scale::Block,
                scale_b: Scale::Block,
                ..Matmul::default()
            },
        ] {
            assert_eq!(Key::of(&matmul, Dialect::of(None)), None);
        }
    }
}
