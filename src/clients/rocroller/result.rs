//! Reads the result files of rocRoller's clients, in every form since ROCm 7.0.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use crate::clients::{Facts, Measurement, Part, Resources, Version};
use crate::problem::{Arch, Spec, field, legacy};
use crate::yaml::{self, Reading};

pub struct Written {
    kind: &'static str,
    fields: Map<String, Value>,
    pub outcome: Measurement,
}

/// The outcome in the file that a launch was told to write.
pub fn outcome_of(path: &Path) -> Measurement {
    if !path.exists() {
        return Measurement::failed("the client exited with 0 but wrote no result file");
    }
    match crate::text::read(path).and_then(|text| parse(&text)).map(|mut results| results.pop()) {
        Ok(Some(written)) => written.outcome,
        Ok(None) => Measurement::failed("the client's result file is empty"),
        Err(error) => Measurement::failed(format!("bad result file: {error:#}")),
    }
}

pub fn parse(text: &str) -> Result<Vec<Written>> {
    let results = yaml::documents(text, Reading::Lenient)?
        .into_iter()
        .map(written)
        .collect::<Result<Vec<_>>>()?;
    // A file cut inside its samples is still valid YAML, so only the end marker shows it whole.
    let text = text.trim();
    let whole = !text.starts_with("---")
        || text.ends_with("...")
        || results.last().is_none_or(Written::has_last_keys);
    ensure!(whole, "it is truncated");
    Ok(results)
}

fn written(document: Value) -> Result<Written> {
    let Value::Object(mut fields) = document else {
        bail!("it is not a rocRoller result");
    };
    for section in ["problem", "solution", "benchmark"] {
        if let Some(Value::Object(members)) = fields.swap_remove(section) {
            fields.extend(members);
        }
    }
    let kind = match fields.get("resultType").or(fields.get("client")).and_then(Value::as_str) {
        Some("GEMM" | "GEMMv00") => "gemm",
        Some("CodeGen" | "CodeGenv00") => "codegen",
        _ => bail!("it is not a rocRoller result: `resultType` is neither GEMM nor CodeGen"),
    };
    let samples = fields
        .swap_remove("kernelExecute")
        .context("it is truncated: there is no `kernelExecute`")?;
    let samples = samples.as_array().context("it is truncated: `kernelExecute` holds no list")?;
    let ns: Vec<f64> = samples.iter().map(|sample| sample.as_f64().unwrap_or(f64::NAN)).collect();
    let count = |key| u32::try_from(fields.get(key)?.as_u64()?).ok();
    let resources = || {
        Some(Resources {
            sgpr: count("sgprCount")?,
            vgpr: count("vgprCount")?,
            agpr: count("agprCount")?,
            lds_bytes: count("ldsBytes")?,
        })
    };
    let git = fields
        .get("version")
        .and_then(|version| field::scalar_text(version).ok())
        .filter(|git| !git.is_empty());
    let facts = Facts {
        checked: fields.get("checked") == Some(&Value::Bool(true)),
        resources: resources(),
        generate_ns: fields.get("kernelGenerate").and_then(Value::as_f64).filter(|ns| *ns > 0.0),
        version: git.map(|git| Box::new(Version { number: None, git: Some(git) })),
        ..Facts::default()
    };
    let mut outcome = Measurement::measured(vec![Part::new(None, ns, facts)]);
    if fields.get("correct") == Some(&Value::Bool(false)) {
        let error =
            fields.get("rnorm").and_then(|norm| field::scalar_text(norm).ok()).unwrap_or_default();
        outcome = outcome.into_wrong(format!("wrong answer: the relative error is {error}"));
    }
    Ok(Written { kind, fields, outcome })
}

impl Written {
    /// Whether the keys that follow the samples are there, as in a file whose end marker was edited out.
    fn has_last_keys(&self) -> bool {
        self.fields.contains_key("ldsBytes")
    }

    pub fn arch(&self) -> Option<Arch> {
        self.fields.get("architecture")?.get("ArchString")?.as_str()?.parse().ok()
    }

    /// The problem as the client echoed it, with the values that it picked. Use it only where the
    /// request is not known.
    pub fn echoed(&self) -> Result<Spec> {
        let mut fields = self.fields.clone();
        legacy::convert(&mut fields)?;
        let mut spec = Spec::of_kind(self.kind)?;
        let known = spec.names();
        let mut leaves = Vec::new();
        for (name, value) in fields {
            match value {
                Value::Object(members) if name != "swizzleTileSize" => leaves.extend(members),
                value => leaves.push((name, value)),
            }
        }
        // Each client version adds keys of its own.
        for (name, value) in leaves
            .into_iter()
            .filter(|(name, value)| known.contains(&name.as_str()) && !value.is_null())
        {
            spec.set(&name, &as_requested(value))?;
        }
        Ok(spec)
    }
}

/// Undoes the client's printing: `DataInitMode(Ones)` is `Ones`, and `0.100000001` a 32-bit 0.1.
fn as_requested(value: Value) -> Value {
    match &value {
        Value::String(text) => {
            let inner = text.strip_prefix("DataInitMode(").and_then(|rest| rest.strip_suffix(')'));
            inner.map_or(value.clone(), Value::from)
        }
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map_or(value.clone(), |real| (real as f32).to_string().into())
        }
        _ => value,
    }
}
