//! Converts the GEMM fields of older rocRoller versions, as found in tokens and result files.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use super::field::FieldType;

type Fields = Map<String, Value>;

pub fn convert(fields: &mut Fields) -> Result<()> {
    for dropped in ["unroll_x", "unroll_y", "matchMemoryAccess", "match_memory_access"] {
        fields.shift_remove(dropped);
    }
    if let Some(mapping) = fields.shift_remove("workgroupMapping") {
        let Some([dim, value]) = mapping.as_array().map(Vec::as_slice) else {
            bail!("workgroupMapping should hold a dimension and a value");
        };
        fields.insert("workgroupMappingDim".to_owned(), dim.clone());
        fields.insert("workgroupMappingValue".to_owned(), value.clone());
    }
    let via_lds = "BufferToLDSViaVGPR";
    for side in ["A", "B"] {
        let direct = format!("direct2LDS_{side}");
        let lds = format!("loadLDS_{side}");
        // Loading through LDS was the default, so a token may leave it out.
        if fields.contains_key(&direct) && !fields.contains_key(&lds) {
            fields.insert(lds.clone(), true.into());
        }
        let paths = [(direct.as_str(), "BufferToLDS"), (lds.as_str(), via_lds)];
        from_switches(fields, &format!("load_{side}"), &paths, "BufferToVGPR")?;
        let lds = format!("loadLDSScale_{side}");
        from_switches(fields, &format!("loadScale_{side}"), &[(&lds, via_lds)], "BufferToVGPR")?;
    }
    let store = [("storeLDS_D", "VGPRToGlobalMemoryViaLDSWithBuffer")];
    from_switches(fields, "store", &store, "VGPRToGlobalMemoryWithBuffer")?;
    let stream_k = [
        ("streamKTwoTile", "TwoTile"),
        ("streamKTwoTileDPFirst", "TwoTileDPFirst"),
        ("streamK", "Standard"),
    ];
    from_switches(fields, "streamK", &stream_k, "None")?;
    let permlane = |fields: &mut Fields| {
        let name = "scaleSkipPermlane";
        from_switches(fields, name, &[(name, "PreSwizzleScale")], "None")
    };
    if let Some(Value::Object(types)) = fields.get_mut("types") {
        permlane(types)?;
    }
    permlane(fields)
}

/// Replaces old switches by the word of the first that is on.
fn from_switches(
    fields: &mut Fields,
    name: &str,
    switches: &[(&str, &str)],
    off: &str,
) -> Result<()> {
    let mut word = None;
    let mut any = false;
    for (switch, meaning) in switches {
        let is_modern = *switch == name && !fields.get(name).is_some_and(Value::is_boolean);
        if let Some(value) = (!is_modern).then(|| fields.shift_remove(*switch)).flatten() {
            let mut on = false;
            on.assign(&value).with_context(|| (*switch).to_owned())?;
            word = word.or(on.then_some(*meaning));
            any = true;
        }
    }
    if any && (word.is_some() || !fields.contains_key(name)) {
        fields.insert(name.to_owned(), word.unwrap_or(off).into());
    }
    Ok(())
}
