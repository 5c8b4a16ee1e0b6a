//! A table of solutions, which is MessagePack.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};

use crate::problem::matmul::SolutionIndex;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuiltSolution {
    pub index: SolutionIndex,
    pub name: String,
    /// Before ROCm 7 a solution had only its kernel's name.
    kernel_name: Option<String>,
    /// How its kernel is launched.
    pub size_mapping: Map<String, Value>,
    #[serde(default)]
    pub internal_args_support: Map<String, Value>,
}

impl BuiltSolution {
    pub fn kernel(&self) -> &str {
        self.kernel_name.as_deref().unwrap_or(&self.name)
    }

    /// Whether a second kernel may finish its work, as when K is split.
    pub fn may_run_helpers(&self) -> bool {
        let is = |setting: &str, value: i64| self.size_mapping.get(setting) == Some(&value.into());
        !is("globalSplitU", 1) || self.name.contains("_Grad_") || self.name.contains("_BiasSrc")
    }
}

pub fn bytes_of(table: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(table)?;
    if table.extension().is_none_or(|ending| ending != "zlib") {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    flate2::read::ZlibDecoder::new(&*bytes).read_to_end(&mut unpacked)?;
    Ok(unpacked)
}

pub fn solutions(table: &[u8]) -> Result<Vec<BuiltSolution>> {
    value_of("solutions", table)
}

/// Reads no further than this key, since the tree of entries is most of the file.
fn value_of<T: DeserializeOwned>(wanted: &str, mut table: &[u8]) -> Result<T> {
    let keys = rmp::decode::read_map_len(&mut table)?;
    let mut reader = rmp_serde::Deserializer::from_read_ref(table);
    for _ in 0..keys {
        if <&str>::deserialize(&mut reader)? == wanted {
            return Ok(T::deserialize(&mut reader)?);
        }
        IgnoredAny::deserialize(&mut reader)?;
    }
    None.with_context(|| format!("it has no `{wanted}`"))
}
