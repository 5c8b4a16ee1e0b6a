//! A solution of a logic file: a kernel, and the settings that it is launched with.

use serde_json::{Map, Value};

use crate::digest::Digest;

/// What says where a solution stands or what it is called, and nothing of what it does.
const LABELS: [&str; 11] = [
    "SolutionIndex",
    "SolutionUID",
    "SolutionNameMin",
    "KernelNameMin",
    "BaseName",
    "ProblemType",
    "CUCount",
    "DeviceNames",
    "ISA",
    "AssignedDerivedParameters",
    "AssignedProblemIndependentDerivedParameters",
];

#[derive(Clone)]
pub struct Solution(pub Map<String, Value>);

/// Tensile's versions write one value as `true`, `1` or `1.0`.
pub fn plain(value: &Value) -> Value {
    match value {
        Value::Bool(on) => f64::from(*on).into(),
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(map) => {
            let mut map: Map<_, _> =
                map.iter().map(|(key, value)| (key.clone(), plain(value))).collect();
            map.sort_keys();
            map.into()
        }
        Value::Null | Value::String(_) => value.clone(),
    }
}

impl Solution {
    /// Equal for two solutions that do the same, whatever their file, form and index.
    pub fn digest(&self) -> Digest {
        let mut values = self.0.clone();
        values.retain(|name, _| !LABELS.contains(&name.as_str()));
        Digest::of(plain(&values.into()).to_string())
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    pub fn macro_tile(&self) -> Option<[u32; 2]> {
        Some([self.number("MacroTile0")?, self.number("MacroTile1")?])
    }

    /// The tile and depth, as a kernel's name has them: `256x128x64`.
    pub fn shape(&self) -> Option<String> {
        let ([m, n], depth) = (self.macro_tile()?, self.number("DepthU")?);
        Some(format!("{m}x{n}x{depth}"))
    }

    /// What M, N, the batch and K must be multiples of.
    pub fn multiples(&self) -> [u64; 4] {
        let multiple = |of| self.number(&format!("Assert{of}ElementMultiple")).unwrap_or(1).max(1);
        [multiple("Free0"), multiple("Free1"), 1, multiple("Summation")].map(u64::from)
    }

    pub fn takes_any_size(&self) -> bool {
        self.multiples() == [1; 4]
    }

    /// Whether it is assembly that someone wrote, rather than generated.
    pub fn is_custom(&self) -> bool {
        let name = self.0.get("CustomKernelName").and_then(Value::as_str);
        name.is_some_and(|name| !name.is_empty())
            || self.0.get("CustomKernel").is_some_and(|kernel| kernel["name"].is_string())
    }
}
