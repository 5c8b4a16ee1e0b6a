//! Tensile's `ProblemType` for a GEMM, epilogue included.

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::dialect::VOCABULARY;
use super::{Dialect, Target};
use crate::problem::matmul::{
    Activation, BiasSource, ComputeType, DataType, Matmul, Scale, Transpose,
};
use crate::problem::{Generation, Precision};

/// Kept as a mapping, because users add any of Tensile's keys to it.
#[derive(Clone, Debug, PartialEq)]
pub struct ProblemType(pub Map<String, Value>);

fn letter(data: DataType, dialect: Dialect, target: &Target) -> &'static str {
    let fnuz = dialect == Dialect::Lite5 && target.generation() == Generation::Cdna3;
    match data {
        DataType::F32 => "s",
        DataType::F64 => "d",
        DataType::C32 => "c",
        DataType::C64 => "z",
        DataType::F16 => "h",
        DataType::Bf16 => "b",
        DataType::I32 => "i",
        DataType::I8 => "I8",
        DataType::F8 | DataType::F8Fnuz => {
            if fnuz {
                "F8N"
            } else {
                "F8"
            }
        }
        DataType::Bf8 | DataType::Bf8Fnuz => {
            if fnuz {
                "B8N"
            } else {
                "B8"
            }
        }
        DataType::F6 => "F6",
        DataType::Bf6 => "B6",
        DataType::F4 => "F4",
        DataType::I4 => "I4",
    }
}

pub fn has_epilogue(matmul: &Matmul) -> bool {
    !epilogue(matmul, |_| "").is_empty()
}

fn epilogue(
    matmul: &Matmul,
    letter: impl Fn(DataType) -> &'static str,
) -> Vec<(&'static str, Value)> {
    let scale = matmul.scale_a.max(matmul.scale_b);
    let activation = matmul.activation != Activation::None;
    let keys = [
        (matmul.bias, "UseBias", json!(1)),
        (
            matmul.bias,
            "BiasDataTypeList",
            json!([letter(matmul.bias_type.unwrap_or(
                if matmul.d_type.precision() < Precision::Bits16 {
                    DataType::F32
                } else {
                    matmul.d_type
                }
            ))]),
        ),
        (
            matmul.bias_source != BiasSource::D,
            "BiasSrc",
            json!(matmul.bias_source.word().to_uppercase()),
        ),
        (activation, "Activation", json!(true)),
        (activation, "ActivationType", json!("hipblaslt_all")),
        (scale == Scale::Scalar, "UseScaleAB", json!("Scalar")),
        (scale == Scale::Vector, "UseScaleAB", json!("Vector")),
        (matmul.scale_a == Scale::Block, "MXBlockA", json!(32)),
        (matmul.scale_b == Scale::Block, "MXBlockB", json!(32)),
        (matmul.scale_c || matmul.scale_d, "UseScaleCD", json!(true)),
        (matmul.scale_alpha_vector, "UseScaleAlphaVec", json!(1)),
        (matmul.amax_d, "OutputAmaxD", json!(true)),
        (matmul.use_e, "UseE", json!(true)),
        (matmul.gradient, "Gradient", json!(true)),
    ];
    keys.into_iter().filter(|(applies, ..)| *applies).map(|(_, key, value)| (key, value)).collect()
}

impl ProblemType {
    /// An error says why this Tensile has no such type. Classic has no epilogues, and gets the bare GEMM.
    pub fn of(matmul: &Matmul, dialect: Dialect, target: &Target) -> Result<Self> {
        let letter = |data| letter(data, dialect, target);
        ensure!(
            ![matmul.trans_a, matmul.trans_b].contains(&Transpose::C),
            "conjugate transposes are not supported"
        );
        ensure!(!matmul.swizzle_a && !matmul.swizzle_b, "swizzled operands are not supported");
        ensure!(
            dialect == Dialect::Lite5 || matmul.scale_a.max(matmul.scale_b) != Scale::Block,
            "block scaling needs lite5"
        );
        let scale = matmul.scale_a.max(matmul.scale_b);
        ensure!(scale <= Scale::Block, "{scale} scales are not supported");
        let (a, b) = (letter(matmul.a_type), letter(matmul.b_type));
        let input = match matmul.compute() {
            ComputeType::FastF16 => "h".to_owned(),
            ComputeType::FastBf16 => "b".to_owned(),
            _ if a == b => a.to_owned(),
            _ if a.len() > 1 && b.len() > 1 => format!("{}{b}", a.trim_end_matches('N')),
            _ => (if a.len() > 1 { b } else { a }).to_owned(),
        };
        let output = letter(matmul.d_type);
        let compute = match matmul.compute() {
            _ if ["d", "c", "z"].contains(&output) => output,
            ComputeType::I32 => "i",
            ComputeType::F16 => "h",
            _ => "s",
        };
        let types = format!("{input}/{output}/{compute}").to_uppercase();
        if dialect != Dialect::Lite5 && !VOCABULARY.gemm_types.of(dialect).contains(&types.as_str())
        {
            bail!("{} has no GEMM of input/output/compute {types}", dialect.name());
        }
        let mut keys = vec![("OperationType", json!("GEMM")), ("DataType", json!(input))];
        if input.len() <= 3 && (a != input || b != input) {
            ensure!(dialect.is_lite(), "classic needs A and B in one type");
            keys.extend([("DataTypeA", json!(a)), ("DataTypeB", json!(b))]);
        }
        if input != output || input != compute {
            keys.extend([
                ("DestDataType", json!(output)),
                ("ComputeDataType", json!(compute)),
                ("HighPrecisionAccumulate", json!(true)),
            ]);
        }
        keys.extend((matmul.compute() == ComputeType::Xf32).then(|| ("F32XdlMathOp", json!("x"))));
        // Tensile's defaults for these four surprise people, so they are always written.
        let transposed = |transpose| json!(transpose == Transpose::T);
        keys.extend([
            ("Batched", json!(true)),
            ("UseBeta", json!(true)),
            ("TransposeA", transposed(matmul.trans_a)),
            ("TransposeB", transposed(matmul.trans_b)),
        ]);
        keys.extend(epilogue(matmul, letter).into_iter().filter(|_| dialect.is_lite()));
        Ok(Self(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()))
    }

    pub fn is_on(&self, key: &str) -> bool {
        let default = ["TransposeB", "UseBeta"].contains(&key);
        self.0.get(key).map_or(default, |value| {
            ![json!(false), json!(0), json!(""), Value::Null].contains(value)
        })
    }

    /// The letters of the input, output and compute types. Old files number them.
    pub fn letters(&self) -> [String; 3] {
        let letter = |key: &str| match self.0.get(key)? {
            Value::Number(number) => ["S", "D", "C", "Z", "H", "4XI8", "I", "B", "I8"]
                .get(number.as_u64()? as usize)
                .map(|letter| (*letter).to_owned()),
            other => {
                let long = [
                    ("SINGLE", "S"),
                    ("DOUBLE", "D"),
                    ("HALF", "H"),
                    ("BFLOAT16", "B"),
                    ("INT8", "I8"),
                    ("INT32", "I"),
                ];
                let word = other.as_str()?.to_uppercase();
                Some(
                    long.iter()
                        .find(|(name, _)| *name == word)
                        .map_or(word, |(_, letter)| (*letter).to_owned()),
                )
            }
        };
        let input = letter("DataType").unwrap_or_default();
        let output = letter("DestDataType").unwrap_or(input.clone());
        let compute = letter("ComputeDataType").unwrap_or(output.clone());
        let widened =
            self.is_on("HighPrecisionAccumulate") && ["H", "B"].contains(&compute.as_str());
        [input, output, if widened { "S".to_owned() } else { compute }]
    }

    /// The type that the matrix instructions multiply.
    pub fn multiplied(&self) -> String {
        let is_xf32 = self
            .0
            .get("F32XdlMathOp")
            .and_then(Value::as_str)
            .is_some_and(|op| op.eq_ignore_ascii_case("x"));
        if is_xf32 { "X".to_owned() } else { self.letters()[0].clone() }
    }

    /// Transposes and types, as Tensile spells them: `Cijk_Alik_Bljk_HHS`.
    pub fn core_name(&self) -> String {
        let a = if self.is_on("TransposeA") { "Alik" } else { "Ailk" };
        let b = if self.is_on("TransposeB") { "Bjlk" } else { "Bljk" };
        let [_, output, compute] = self.letters();
        format!("Cijk_{a}_{b}_{}{output}{compute}", self.multiplied())
    }

    /// Different for each type that `of` makes.
    pub fn name(&self) -> String {
        let mut name = self.core_name();
        for (key, value) in &self.0 {
            let word = value
                .to_string()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "")
                .replace("true", "");
            match key.as_str() {
                "DataTypeA" | "DataTypeB" => {
                    name += &format!("_{}{}", &key[8..], word.to_uppercase())
                }
                "BiasDataTypeList" => name += &format!("_Bias{}", word.to_uppercase()),
                "BiasSrc" | "Activation" | "UseScaleAB" | "MXBlockA" | "MXBlockB"
                | "UseScaleCD" | "UseScaleAlphaVec" | "OutputAmaxD" | "UseE" | "Gradient" => {
                    name += &format!(
                        "_{}{}",
                        key.trim_start_matches("Use"),
                        word.trim_start_matches('1')
                    );
                }
                _ => {}
            }
        }
        name
    }
}
