//! Tensile's `ProblemType` for a GEMM, epilogue included.

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::kernel::{Generator, Limits};
use super::{Dialect, Target};
use crate::problem::matmul::{
    Activation, BiasSource, ComputeType, DataType, Matmul, Scale, Transpose,
};
use crate::problem::{Generation, Precision};

/// Kept as a mapping, because users add any of Tensile's keys to it.
#[derive(Clone, Debug, PartialEq)]
pub struct ProblemType(pub Map<String, Value>);

/// TensileLite's types, by their number in logic files. 11 to 14 are gfx942's fnuz types in lite5.
const NUMBERED: [&str; 22] = [
    "S", "D", "C", "Z", "H", "4XI8", "I", "B", "I8", "I64", "X", "F8", "B8", "F8B8", "B8F8", "F8",
    "B8", "F8B8", "B8F8", "F6", "B6", "F4",
];
const NAMED: [(&str, &str); 6] = [
    ("SINGLE", "S"),
    ("DOUBLE", "D"),
    ("HALF", "H"),
    ("BFLOAT16", "B"),
    ("INT8", "I8"),
    ("INT32", "I"),
];

/// The types of A and of B that a letter stands for. On gfx942 the client itself takes f8 and bf8
/// for their fnuz forms.
fn data_types(letter: &str) -> Option<[DataType; 2]> {
    let both = match letter.trim_end_matches('N') {
        "S" | "X" => DataType::F32,
        "D" => DataType::F64,
        "C" => DataType::C32,
        "Z" => DataType::C64,
        "H" => DataType::F16,
        "B" => DataType::Bf16,
        "I" => DataType::I32,
        "I8" => DataType::I8,
        "I4" => DataType::I4,
        "F8" => DataType::F8,
        "B8" => DataType::Bf8,
        "F6" => DataType::F6,
        "B6" => DataType::Bf6,
        "F4" => DataType::F4,
        // A pair of narrow floats, such as F8B8.
        pair if pair.len() == 4 && pair.starts_with(['F', 'B']) => {
            let (a, b) = pair.split_at_checked(2)?;
            return Some([data_types(a)?[0], data_types(b)?[0]]);
        }
        _ => return None,
    };
    Some([both; 2])
}

/// Whether the GPU's 8-bit floats end in N. Before lite5, `F8` meant whichever kind the GPU has.
pub(super) fn spells_fnuz(dialect: Dialect, target: &Target) -> bool {
    dialect == Dialect::Lite5 && target.generation() == Generation::Cdna3
}

fn letter(data: DataType, dialect: Dialect, target: &Target) -> &'static str {
    let fnuz = spells_fnuz(dialect, target);
    match data {
        DataType::F32 => "s",
        DataType::F64 => "d",
        DataType::C32 => "c",
        DataType::C64 => "z",
        DataType::F16 => "h",
        DataType::Bf16 => "b",
        DataType::I32 => "i",
        DataType::I8 => "I8",
        DataType::F8 | DataType::F8Fnuz if fnuz => "F8N",
        DataType::F8 | DataType::F8Fnuz => "F8",
        DataType::Bf8 | DataType::Bf8Fnuz if fnuz => "B8N",
        DataType::Bf8 | DataType::Bf8Fnuz => "B8",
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
    let is_narrow = matmul.d_type.precision() < Precision::Bits16;
    let bias_type =
        matmul.bias_type.unwrap_or(if is_narrow { DataType::F32 } else { matmul.d_type });
    let keys = [
        (matmul.bias, "UseBias", json!(1)),
        (matmul.bias, "BiasDataTypeList", json!([letter(bias_type)])),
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
        let scale = matmul.scale_a.max(matmul.scale_b);
        ensure!(dialect == Dialect::Lite5 || scale != Scale::Block, "block scaling needs lite5");
        ensure!(scale <= Scale::Block, "{scale} scales are not supported");
        let a = letter(matmul.a_type);
        let b = letter(matmul.b_type);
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
        let name = dialect.name();
        ensure!(dialect.has_gemm(&types), "{name} has no GEMM of input/output/compute {types}");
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
        if dialect.is_lite() {
            keys.extend(epilogue(matmul, letter));
        }
        Ok(Self(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()))
    }

    pub fn is_on(&self, key: &str) -> bool {
        let default = ["TransposeB", "UseBeta"].contains(&key);
        self.0.get(key).map_or(default, |value| {
            ![json!(false), json!(0), json!(""), Value::Null].contains(value)
        })
    }

    /// Whether TensileLite wrote it into a logic file. Classic has no epilogues.
    pub fn is_lite(&self) -> bool {
        self.0.contains_key("UseBias") || self.0.contains_key("Activation")
    }

    /// Of A and B, unless they have block scales.
    pub fn scale(&self) -> Scale {
        match self.0.get("UseScaleAB") {
            Some(mode) if mode == "Vector" => Scale::Vector,
            _ if self.is_on("UseScaleAB") => Scale::Scalar,
            _ => Scale::None,
        }
    }

    /// The letter of the type under a key. Configs give a letter or a name, and logic files a number.
    fn letter(&self, key: &str) -> Option<String> {
        self.letter_of(self.0.get(key)?)
    }

    fn letter_of(&self, value: &Value) -> Option<String> {
        if let Some(number) = value.as_u64() {
            // Only TensileLite numbers a 64-bit integer too.
            let skipped = usize::from(!self.is_lite() && number >= 9);
            return Some((*NUMBERED.get(skipped.checked_add(number as usize)?)?).to_owned());
        }
        let word = value.as_str()?.to_uppercase();
        let named = NAMED.iter().find(|(name, _)| *name == word);
        Some(named.map_or(word, |(_, letter)| (*letter).to_owned()))
    }

    /// The letters of the input, output and compute types.
    pub fn letters(&self) -> [String; 3] {
        let input = self.letter("DataType").unwrap_or_default();
        let output = self.letter("DestDataType").unwrap_or(input.clone());
        let compute = self.letter("ComputeDataType").unwrap_or(output.clone());
        let widened =
            self.is_on("HighPrecisionAccumulate") && ["H", "B"].contains(&compute.as_str());
        [input, output, if widened { "S".to_owned() } else { compute }]
    }

    /// The type that the matrix instructions multiply.
    pub fn multiplied(&self) -> String {
        match self.letter("F32XdlMathOp") {
            Some(op) if op == "X" => op,
            _ => self.letters()[0].clone(),
        }
    }

    /// The types of A and B in memory.
    fn stored_types(&self) -> Option<[DataType; 2]> {
        let input = self.letter("DataType")?;
        let a = self.letter("DataTypeA").unwrap_or(input.clone());
        let b = self.letter("DataTypeB").unwrap_or(input);
        Some([data_types(&a)?[0], data_types(&b)?[1]])
    }

    /// Whether Tensile allows a `GlobalSplitU` above 1.
    pub fn can_split_k(&self) -> bool {
        !self.has_8_bit_float_output() && !self.has_second_output()
    }

    fn has_second_output(&self) -> bool {
        ["OutputAmaxD", "UseE", "Gradient"].iter().any(|key| self.is_on(key))
    }

    fn generator(&self, dialect: Dialect, target: &Target) -> Generator {
        // The types of which real kernels for gfx950 were seen: no conversion, and no block scales.
        let input = self.multiplied();
        let is_seen = ["H", "B", "F8", "B8", "F8B8", "B8F8"].contains(&input.as_str())
            && self.stored_types() == data_types(&input)
            && !["MXBlockA", "MXBlockB", "Sparse", "GroupedGemm"].iter().any(|key| self.is_on(key))
            && !self.has_second_output();
        match dialect {
            Dialect::Classic => Generator::Classic,
            Dialect::Lite5 if is_seen && target.generation() == Generation::Cdna4 => {
                Generator::Gfx950
            }
            _ => Generator::Lite,
        }
    }

    pub fn has_8_bit_float_output(&self) -> bool {
        let output = &self.letters()[1];
        output.starts_with("F8") || output.starts_with("B8")
    }

    /// An error says why no kernel can be built.
    pub fn limits(&self, dialect: Dialect, target: &Target) -> Result<Limits> {
        let letter = self.multiplied();
        // Narrower elements count as a byte, which errs on the safe side.
        let bytes = |data: DataType| data.bytes().ceil() as u32;
        let unknown = || format!("perfctl does not know the type {letter}");
        let multiplied = bytes(data_types(&letter).with_context(unknown)?[0]);
        let accumulates_wide = multiplied > 2 || self.is_on("HighPrecisionAccumulate");
        let instruction =
            if accumulates_wide { target.instructions(&letter).first() } else { None };
        // Only classic can make kernels of plain arithmetic.
        ensure!(
            instruction.is_some() || !dialect.is_lite() && ["S", "D", "H"].contains(&&*letter),
            "{} has no matrix instructions for it",
            target.arch
        );
        let output = data_types(&self.letters()[1]).with_context(unknown)?[0];
        let vectors = ["UseBias", "UseScaleAlphaVec", "UseScaleAB", "UseE"];
        let vectors = vectors.iter().filter(|key| self.is_on(key)).count() as u32;
        Ok(Limits {
            store_bytes: multiplied.max(4) * (1 + vectors) + bytes(output),
            generator: self.generator(dialect, target),
            bytes: multiplied,
            stored_bytes: self.stored_types().with_context(unknown)?.map(bytes),
            along_tile: [!self.is_on("TransposeA"), self.is_on("TransposeB")],
            instruction_depth: instruction.map(|(_, depth)| *depth),
            wave_size: target.wave_size(),
            duplicates_inputs: target.generation() == Generation::Rdna3,
            accumulator_registers: if target.wave_size() == 64 { 256 } else { 0 },
            lds_bytes: target.lds_bytes(),
        })
    }

    /// A GEMM of this type that uses all of its epilogue, so that no plainer kernel can serve it.
    /// An error says why hipblaslt-bench cannot run one.
    pub fn matmul(&self) -> Result<Matmul> {
        for (key, value) in &self.0 {
            let looks_off = ["0", "false", "False"].iter().any(|word| value == word);
            ensure!(!looks_off, "{key} is {value}, which Python takes for true; remove the quotes");
        }
        for key in ["GroupedGemm", "Sparse"] {
            ensure!(!self.is_on(key), "a matmul problem cannot express {key}");
        }
        let is_gemm = self.0.get("OperationType").is_none_or(|operation| operation == "GEMM");
        let is_fused = self.0.get("FusedA2A").is_some_and(|mode| mode != "Disabled");
        ensure!(is_gemm && !is_fused, "it is not a plain GEMM");
        let unknown = "it has a data type that perfctl does not know";
        let single = |letter: &str| Some(data_types(letter)?[0]);
        let [a_type, b_type] = self.stored_types().context(unknown)?;
        let [input, output, compute] = self.letters();
        let d_type = single(&output).context(unknown)?;
        let is_converted = a_type == b_type && Some(a_type) != single(&input);
        let compute_type = match (&*self.multiplied(), &*compute) {
            ("X", _) => ComputeType::Xf32,
            ("H", _) if is_converted => ComputeType::FastF16,
            ("B", _) if is_converted => ComputeType::FastBf16,
            (_, "D" | "Z") => ComputeType::F64,
            ("I8", _) | (_, "I") => ComputeType::I32,
            (_, "H") => ComputeType::F16,
            _ => ComputeType::F32,
        };
        let transpose = |key| if self.is_on(key) { Transpose::T } else { Transpose::N };
        let scale = |block| if self.is_on(block) { Scale::Block } else { self.scale() };
        let bias_types = self.0.get("BiasDataTypeList").and_then(Value::as_array);
        let bias_types: Vec<DataType> = bias_types
            .into_iter()
            .flatten()
            .filter_map(|data| single(&self.letter_of(data)?))
            .collect();
        let activation = match (self.is_on("Activation"), self.is_on("Gradient")) {
            (false, _) => Activation::None,
            // hipBLASLt has a gradient of gelu in every version.
            (true, true) => Activation::Gelu,
            (true, false) => Activation::Relu,
        };
        Ok(Matmul {
            trans_a: transpose("TransposeA"),
            trans_b: transpose("TransposeB"),
            a_type,
            b_type,
            c_type: d_type,
            d_type,
            compute_type: Some(compute_type),
            scale_a: scale("MXBlockA"),
            scale_b: scale("MXBlockB"),
            scale_c: self.is_on("UseScaleCD"),
            scale_d: self.is_on("UseScaleCD"),
            scale_alpha_vector: self.is_on("UseScaleAlphaVec"),
            amax_d: self.is_on("OutputAmaxD"),
            swizzle_a: self.is_on("SwizzleTensorA"),
            swizzle_b: self.is_on("SwizzleTensorB"),
            activation,
            bias: self.is_on("UseBias"),
            bias_type: if bias_types.contains(&d_type) {
                None
            } else {
                bias_types.first().copied()
            },
            bias_source: match self.0.get("BiasSrc").and_then(Value::as_str) {
                Some("A") => BiasSource::A,
                Some("B") => BiasSource::B,
                _ => BiasSource::D,
            },
            use_e: self.is_on("UseE"),
            gradient: self.is_on("Gradient"),
            ..Matmul::default()
        })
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
