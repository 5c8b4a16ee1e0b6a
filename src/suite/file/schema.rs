//! The JSON Schema of suite files, with each kind's fields as it declares them.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::problem::Spec;

fn one_or_many(item: Value) -> Value {
    json!({"anyOf": [item, {"type": "array", "items": item}]})
}

/// The members of records and the clients' option names are fields too.
fn fields_of(spec: &Spec) -> Value {
    let mut properties = Map::from_iter([("use".to_owned(), json!({"$ref": "#/$defs/use"}))]);
    let nested = (0..spec.declared().len()).filter_map(|index| spec.members_at(index));
    for field in nested.flat_map(|record| record.declared()).chain(spec.declared()) {
        properties
            .extend([field.name, field.option()].map(|name| (name.to_owned(), (field.schema)())));
    }
    if matches!(spec, Spec::Matmul(_)) {
        for name in ["precision", "dtype", "in_dtype", "out_dtype"] {
            properties.insert(name.to_owned(), properties["a_type"].clone());
        }
    }
    let has_own = matches!(spec, Spec::Command(_) | Spec::Tensile(_));
    json!({"type": "object", "properties": properties, "additionalProperties": has_own})
}

pub fn schema() -> Result<Value> {
    let kinds: Vec<_> = Spec::KINDS.iter().filter(|kind| **kind != "library-build").collect();
    let rule = |kind: &&&str| {
        let fields = fields_of(&Spec::of_kind(kind)?);
        Ok(
            json!({"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": {"properties": {"fields": fields}}}),
        )
    };
    let names = one_or_many(json!({"type": "string"}));
    let entry = json!({
        "type": "object",
        "additionalProperties": false,
        "oneOf": [{"required": ["kind"]}, {"required": ["include"]}],
        "properties": {
            "kind": {"enum": kinds},
            "include": names,
            "arch": names,
            "command": {"type": ["string", "array"], "description": "A program and its arguments, with {field} where a value goes"},
            "use": {"$ref": "#/$defs/use"},
            "fields": {"type": "object"},
            "sweep": one_or_many(json!({"type": "object", "description": "Each key is an axis: a field, several joined by commas, or `use`"})),
            "where": names,
            "args": {"type": ["string", "array"], "description": "Passed on to the client"},
            "calls": {"type": "integer", "minimum": 0},
        },
        "allOf": kinds.iter().map(rule).collect::<Result<Value>>()?,
    });
    Ok(json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A perfctl suite",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "description": {"type": "string"},
            "import": names,
            "presets": {"type": "object", "additionalProperties": {"$ref": "#/$defs/use"}},
            "include": names,
            "problems": {"type": "array", "items": entry},
        },
        "$defs": {"use": {"type": ["string", "object", "array"], "description": "A preset's name, a mapping of fields, or a list of either"}},
    }))
}
