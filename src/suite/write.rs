//! Writes problems out as a suite that a person can edit.

use serde_json::{Map, Value, json};

use super::Job;
use crate::problem::Spec;
use crate::yaml;

pub fn to_yaml<'a>(description: &str, jobs: impl IntoIterator<Item = &'a Job>) -> String {
    let entry = |job: &Job| {
        let mut fields = job.problem.spec.changed(&|_| true);
        // It is read from the config again.
        fields.shift_remove("config_sha1");
        add_telling_defaults(job, &mut fields);
        let mut entry = json!({"kind": job.problem.kind(), "fields": fields});
        if !job.problem.args.is_empty() {
            entry["args"] = json!(job.problem.args);
        }
        if let Some(calls) = job.calls {
            entry["calls"] = calls.into();
        }
        entry
    };
    let problems: Value = jobs.into_iter().map(entry).collect();
    yaml::to_string(&json!({"description": description, "problems": problems}))
}

/// A GEMM must have all its sizes, and counts that the user wrote must stay written.
fn add_telling_defaults(job: &Job, fields: &mut Map<String, Value>) {
    let spec = &job.problem.spec;
    let Spec::Matmul(matmul) = spec else { return };
    let mut names = Vec::new();
    if matmul.group.is_none() {
        names.extend(["m", "n", "k"]);
    }
    if !job.by_time && spec.has_default_counts() {
        names.push("iters");
    }
    for name in names {
        fields.entry(name).or_insert_with(|| spec.get(name).unwrap_or_default());
    }
}
