//! A GEMM's name in a TunableOp file.

use serde::{Deserialize, Serialize};

use crate::problem::matmul::{ComputeType, DataType, Matmul, Scale};

pub const MARK: &str = "TunableOp_";

/// Longer names first, because they start alike.
pub const TYPES: &[(&str, &str)] = &[
    ("Float8_e4m3fnuz", "f8_fnuz_r"),
    ("Float8_e5m2fnuz", "bf8_fnuz_r"),
    ("Float8_e4m3fn", "f8_r"),
    ("Float8_e5m2", "bf8_r"),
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
    pub fn of(matmul: &Matmul, has_early_form: bool) -> Option<Self> {
        let Matmul { trans_a, trans_b, m, n, k, batch_count, bias, .. } = *matmul;
        let transposes = format!("{trans_a}{trans_b}").replace('C', "T");
        let mut sizes = format!("{}_{m}_{n}_{k}", transposes.to_lowercase());
        if batch_count > 1 {
            sizes += &format!("_B_{batch_count}");
        }
        if !has_early_form {
            let [lda, ldb, ldc, ..] = matmul.leading_dimensions();
            sizes += &format!("_ld_{lda}_{ldb}_{ldc}");
        }
        let a = type_name(matmul.a_type)?;
        let b = type_name(matmul.b_type)?;
        let d = type_name(matmul.d_type)?;
        let operation = if a.starts_with("Float8") && b.starts_with("Float8") && batch_count == 1 {
            sizes += &scaled_ending(matmul)?;
            format!("ScaledGemmTunableOp_{a}_{b}_{d}")
        } else if a == b && a == d && matmul.scale_a == Scale::None {
            let data = if matmul.compute() == ComputeType::Xf32 { "tf32" } else { a };
            match (batch_count > 1, bias) {
                (false, false) => format!("GemmTunableOp_{data}"),
                (false, true) => format!("GemmAndBiasTunableOp_{data}"),
                (true, false) => format!("GemmStridedBatchedTunableOp_{data}"),
                (true, true) => return None,
            }
        } else {
            return None;
        };
        Some(Self { operation: format!("{operation}_{transposes}"), sizes })
    }
}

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
            "GemmStridedBatchedTunableOp_tf32_NT,nt_8_4_2_B_3_ld_8_4_8",
            "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_Half_TN,tn_8_4_2_ld_2_2_8_rw_1_bias_Float",
        ];
        for row in rows {
            let found = crate::clients::tunable_op::problem(row, &Rules::default()).unwrap();
            let Spec::Matmul(matmul) = &found.problem.spec else { panic!("{row}") };
            let key = Key::of(matmul, false).unwrap();
            assert_eq!(format!("{},{}", key.operation, key.sizes), row);
        }
    }

    #[test]
    fn an_early_key_has_no_leading_dimensions_and_mixed_types_have_none() {
        assert_eq!(Key::of(&Matmul::default(), true).unwrap().sizes, "nn_128_128_128");
        assert_eq!(Key::of(&Matmul { d_type: DataType::F32, ..Matmul::default() }, false), None);
    }
}
