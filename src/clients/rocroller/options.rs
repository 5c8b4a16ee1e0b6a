//! Spells a `gemm` problem for the version of rocRoller's client that its help describes.

use serde_json::Value;

use crate::clients::{Help, Unsupported};
use crate::problem::field::{Field, Record};
use crate::problem::gemm::{Gemm, LoadPath, SkipPermlane, StorePath, StreamK};
use crate::problem::{Role, python};

type OptionValues = Vec<(String, String)>;

/// Each option's name and value, in rrperf's order. All are passed: the client's defaults differ.
pub fn of(gemm: &Gemm, help: &Help, generate_only: bool) -> Result<OptionValues, Unsupported> {
    let changed: Vec<_> = gemm.changes().into_iter().chain(gemm.types.changes()).collect();
    let mut options = Vec::new();
    for (field, text) in newest(gemm, generate_only) {
        let refusal = || Unsupported::field(field.name, &text);
        match older(gemm, field.name, help) {
            Some(spelt) => options.extend(spelt.ok_or_else(refusal)?),
            None if !help.lacks(field.option()) => options.push((field.option().to_owned(), text)),
            // Each default is what the client did before it had the option.
            None if changed.iter().any(|(own, _)| own.name == field.name) => return Err(refusal()),
            None => {}
        }
    }
    Ok(options)
}

fn newest(gemm: &Gemm, generate_only: bool) -> Vec<(&'static Field, String)> {
    let spelt = |(field, value): (&'static Field, Value)| match &value {
        Value::Array(pair) => (field, format!("{},{}", pair[0], pair[1])),
        _ => (field, python::plain(field.name, &value)),
    };
    let mut options = Vec::new();
    for (field, value) in gemm.values() {
        match field.name {
            "types" => options.extend(gemm.types.values().into_iter().map(spelt)),
            "architecture" if gemm.target.name.is_empty() => {}
            "architecture" => {
                let sramecc = if gemm.target.sramecc { ":sramecc+" } else { "" };
                let xnack = if gemm.target.xnack { ":xnack+" } else { "" };
                options.push((field, format!("{}{sramecc}{xnack}", gemm.target.name)));
            }
            _ if field.role == Role::Build || value.is_null() => {}
            _ if generate_only && field.option().starts_with("num_") => {}
            _ => options.push(spelt((field, value))),
        }
    }
    options
}

/// `None` if the client takes the field as the newest does. Otherwise its own options for the
/// field, if it has any for this value.
fn older(gemm: &Gemm, name: &str, help: &Help) -> Option<Option<OptionValues>> {
    let has = |option: &str| help.describe(option).is_some();
    let switch = |option: &str, on: bool| (option.to_owned(), python::repr("", &on.into()));
    let side = name.rsplit('_').next().unwrap_or_default();
    let of_side = |a: LoadPath, b: LoadPath| if side == "A" { a } else { b };
    Some(match name {
        "load_A" | "load_B" if help.lacks(name) => {
            let path = of_side(gemm.load_a, gemm.load_b);
            (path <= LoadPath::BufferToLds).then(|| {
                vec![
                    switch(&format!("loadLDS_{side}"), path != LoadPath::BufferToVgpr),
                    switch(&format!("direct2LDS_{side}"), path == LoadPath::BufferToLds),
                ]
            })
        }
        "loadScale_A" | "loadScale_B" if help.lacks(name) => {
            let path = of_side(gemm.load_scale_a, gemm.load_scale_b);
            let via_lds = switch(&format!("loadLDSScale_{side}"), path != LoadPath::BufferToVgpr);
            (path <= LoadPath::BufferToLdsViaVgpr).then(|| vec![via_lds])
        }
        "store" if help.lacks(name) => {
            matches!(gemm.store, StorePath::Buffer | StorePath::LdsBuffer)
                .then(|| vec![switch("storeLDS_D", gemm.store == StorePath::LdsBuffer)])
        }
        "streamK" if has("streamKTwoTile") => {
            let mut options = vec![
                switch("streamK", gemm.stream_k != StreamK::None),
                switch("streamKTwoTile", gemm.stream_k == StreamK::TwoTile),
            ];
            let dp_first = gemm.stream_k == StreamK::DpFirst;
            options.extend(dp_first.then(|| switch("streamKTwoTileDPFirst", true)));
            (!dp_first || has("streamKTwoTileDPFirst")).then_some(options)
        }
        "scaleSkipPermlane" if help.says(name, "BOOLEAN") => {
            let skip = gemm.types.skip_permlane;
            (skip != SkipPermlane::Gfx950).then(|| vec![switch(name, skip != SkipPermlane::None)])
        }
        "noCheck" if has("no-check") => Some(vec![switch("no-check", gemm.no_check)]),
        "workgroupMappingDim" if has("workgroupMapping") => {
            let pair = format!("{},{}", gemm.mapping_dim, gemm.mapping_value);
            Some(vec![("workgroupMapping".to_owned(), pair)])
        }
        "workgroupMappingValue" if has("workgroupMapping") => Some(Vec::new()),
        // These clients take -1 literally, and pick a size only when the option is left out.
        "workgroup_size_x" if has("storeLDS_D") && gemm.workgroup_size_x == -1 => Some(Vec::new()),
        "workgroup_size_y" if has("storeLDS_D") && gemm.workgroup_size_y == -1 => Some(Vec::new()),
        _ => return None,
    })
}
