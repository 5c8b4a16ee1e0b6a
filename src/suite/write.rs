//! Writes problems out as a suite that a person can edit.

use serde_json::{Value, json};

use super::Job;
use crate::yaml;

pub fn to_yaml<'a>(description: &str, jobs: impl IntoIterator<Item = &'a Job>) -> String {
    let entry = |job: &Job| {
        let mut fields = job.problem.spec.changed(&|_| true);
        // It is read from the config again.
        fields.shift_remove("config_sha1");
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
