//! A table of solutions, which is MessagePack.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};

use super::problem_type::ProblemType;
use crate::problem::matmul::SolutionIndex;
use crate::problem::region::Sizes;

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

/// That of its first solution, which is found without reading the rest.
pub fn problem_type(table: &[u8]) -> Option<ProblemType> {
    const KEY: &[u8] = b"\xabproblemType";
    rmp_serde::from_slice(&table[memchr::memmem::find(table, KEY)? + KEY.len()..]).ok()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry {
    pub sizes: Sizes,
    /// It is for this size alone, and no point of a grid.
    pub is_exact: bool,
}

/// A node of the tree that chooses a solution. Only its leaves of sizes are read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    rows: Vec<Branch>,
    map: BTreeMap<String, Node>,
    distance: String,
    table: Vec<Row>,
}

#[derive(Deserialize)]
struct Branch {
    library: Node,
}

/// Other kinds of leaves list bare indices, which have no size.
struct Row(Option<SizedRow>);

#[derive(Deserialize)]
struct SizedRow {
    key: Vec<i64>,
    index: Option<SolutionIndex>,
    /// Before ROCm 6.2, the index was within this.
    value: Option<Value>,
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct RowVisitor;
        impl<'de> serde::de::Visitor<'de> for RowVisitor {
            type Value = Row;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an entry or an index")
            }

            fn visit_u64<E>(self, _: u64) -> Result<Row, E> {
                Ok(Row(None))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<Row, A::Error> {
                SizedRow::deserialize(serde::de::value::MapAccessDeserializer::new(map))
                    .map(|row| Row(Some(row)))
            }
        }
        deserializer.deserialize_any(RowVisitor)
    }
}

/// Each entry with its solution's index, in the order in which the library tries their leaves.
pub fn entries(table: &[u8]) -> Result<Vec<(Entry, SolutionIndex)>> {
    let mut entries = Vec::new();
    add_entries(value_of("library", table)?, &mut entries);
    Ok(entries)
}

fn add_entries(node: Node, entries: &mut Vec<(Entry, SolutionIndex)>) {
    let is_exact = node.distance == "Equality";
    for SizedRow { key, index, value } in node.table.into_iter().filter_map(|row| row.0) {
        let sizes = match key[..] {
            [m, n, batch, k] => [m, n, k, batch],
            [m, n, k] => [m, n, k, 1],
            _ => continue,
        };
        let entry = Entry { sizes: sizes.map(|size| size.max(1) as u64), is_exact };
        entries.extend(index.or_else(|| value?["index"].as_i64()).map(|index| (entry, index)));
    }
    for inner in node.rows.into_iter().map(|row| row.library).chain(node.map.into_values()) {
        add_entries(inner, entries);
    }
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
