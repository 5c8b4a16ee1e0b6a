//! Version 0.1.0 stored the secrets in a problem's command. They get placeholders as the run is
//! read, so that no report can show them, and are put back only for a launch.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use serde_json::Value;

use crate::problem::Problem;
use crate::secret;
use crate::store::secrets::free_text;
use crate::store::{Manifest, Record};

/// Each has the placeholder for its place here.
fn secrets() -> MutexGuard<'static, IndexSet<String>> {
    static SECRETS: LazyLock<Mutex<IndexSet<String>>> = LazyLock::new(Mutex::default);
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn placeholder(place: usize) -> String {
    format!("<secret {}>", place + 1)
}

impl Manifest {
    pub(in crate::store) fn hide_secrets_of_problems(&mut self) {
        if !self.perfctl_version.starts_with("0.1.") {
            return;
        }
        for job in &mut self.plan.jobs {
            if let Some(hidden) = with_placeholders(&job.problem) {
                job.problem = hidden;
            }
        }
    }
}

impl Record {
    pub(in crate::store) fn hide_secrets(&mut self) {
        if secrets().is_empty() {
            return;
        }
        for reason in [&mut self.measurement.reason, &mut self.first_failure].into_iter().flatten()
        {
            *reason = secret::hidden(reason).into();
        }
        // It is named anew, as the tuner's next variants will be.
        if let Some(hidden) = self.variant.as_ref().and_then(with_placeholders) {
            self.variant = Some(hidden.edited(|_| Ok(())).unwrap_or(hidden));
        }
    }
}

impl Problem {
    /// As its client must get it.
    pub fn revealed(&self) -> Self {
        let mut replacements = Vec::new();
        for (place, secret) in secrets().iter().enumerate() {
            replacements.push((placeholder(place), secret.clone()));
        }
        replaced(self, &replacements).unwrap_or_else(|| self.clone())
    }
}

/// `None` if it has no secret.
fn with_placeholders(problem: &Problem) -> Option<Problem> {
    let words = free_text(problem);
    secret::note(&words);
    let mut replacements = Vec::new();
    for secret in secret::find(&words) {
        let (place, _) = secrets().insert_full(secret.clone());
        replacements.push((secret, placeholder(place)));
    }
    replaced(problem, &replacements)
}

/// It keeps its id and its key.
fn replaced(problem: &Problem, replacements: &[(String, String)]) -> Option<Problem> {
    if replacements.is_empty() {
        return None;
    }
    let mut stored = serde_json::to_value(problem).ok()?;
    let members = stored.as_object_mut()?;
    // They may have the start of a secret, cut short.
    members.remove("distinctions");
    for name in ["fields", "args"] {
        if let Some(value) = members.get_mut(name) {
            replace_within(value, replacements);
        }
    }
    serde_json::from_value(stored).ok()
}

fn replace_within(value: &mut Value, replacements: &[(String, String)]) {
    match value {
        Value::String(text) => {
            for (old, new) in replacements {
                *text = text.replace(old, new);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace_within(item, replacements)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| replace_within(member, replacements))
        }
        _ => {}
    }
}
