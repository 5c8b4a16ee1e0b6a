//! What a run leaves out of its manifest because it may be a secret, and how it gets that back.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::{Manifest, Side};
use crate::problem::{Problem, Spec, label};
use crate::secret::{self, HIDDEN, HIDDEN_FOR_BASELINE};
use crate::suite::Plan;

impl Manifest {
    pub fn hide_secrets(&mut self) {
        secret::note(&self.command);
        secret::hide(&mut self.build.env, HIDDEN);
        if let Some(baseline) = &mut self.baseline {
            secret::hide(&mut baseline.env, HIDDEN_FOR_BASELINE);
        }
        for (name, value) in &mut self.environment {
            if secret::may_be_secret(name, value) {
                *value = HIDDEN.to_owned();
            }
        }
        self.command = secret::hidden_words(&without_secrets(&self.command));
    }

    /// Refuses a secret that would have to be stored, because a run cannot go on without it.
    pub fn ensure_no_secret_is_stored(&self) -> Result<()> {
        let sbatch = self.options.slurm.as_ref().and_then(|options| options["sbatch"].as_array());
        for options in sbatch.into_iter().flatten().filter_map(Value::as_str) {
            ensure!(
                secret::hidden(&secret::hide_assignments(options)) == options,
                "--sbatch holds what may be a secret, and would be stored with the run; give it as a variable with --env instead"
            );
        }
        self.plan.ensure_no_secret()
    }

    /// Takes a hidden value that the user has given again. Returns whether the run has use for it.
    pub fn take_secret(&self, side: Side, name: &str, value: &str) -> bool {
        let Some((_, stored)) = self.build_of(side).env.iter().rfind(|(own, _)| own == name) else {
            return false;
        };
        if secret::is_placeholder(stored) {
            secret::keep(name, stored, value);
        }
        secret::is_placeholder(stored) || stored == value
    }

    /// Refuses to launch a client without a variable that the run was given.
    pub fn ensure_secrets_are_known(&self) -> Result<()> {
        for (name, value) in self.builds().flat_map(|build| &build.env) {
            if secret::is_placeholder(value) && secret::value_of(name, value).is_none() {
                let remedy = match value.as_str() {
                    HIDDEN => format!("--env {name}=VALUE, or set {name} in the environment"),
                    _ => format!("--against-env {name}=VALUE"),
                };
                bail!(
                    "{name} may be a secret, so its value was not stored; give it again with {remedy}"
                );
            }
        }
        for (name, value) in &self.environment {
            if value == HIDDEN && std::env::var_os(name).is_none() {
                tracing::warn!(
                    "{name} was set when the run began, and may be a secret, so it was not stored; set it again if the clients need it"
                );
            }
        }
        Ok(())
    }
}

impl Plan {
    pub fn ensure_no_secret(&self) -> Result<()> {
        for problem in self.problems() {
            let words = free_text(problem);
            ensure!(
                secret::find(&words).is_empty(),
                "a problem holds what may be a secret, which would be stored with it: {}; give the secret with --env NAME=VALUE, and have the program read it there, or pass it on as in sh -c 'program --token \"$NAME\"'",
                crate::text::excerpt(&secret::hidden_words(&words).join(" "), 200)
            );
        }
        Ok(())
    }
}

/// What a user may have written freely in a problem, as words.
pub(super) fn free_text(problem: &Problem) -> Vec<String> {
    let mut words = Vec::new();
    if let Spec::Command(command) = &problem.spec {
        words.extend(command.argv("{build_dir}").unwrap_or_default());
    }
    words.extend(problem.args.iter().cloned());
    if let Spec::Command(command) = &problem.spec {
        words.extend(command.batch_template.0.iter().skip(1).cloned());
    }
    if matches!(problem.spec, Spec::Command(_) | Spec::Tensile(_) | Spec::LibraryBuild(_)) {
        for (name, value) in problem.spec.fields().iter().filter(|(name, _)| *name != "command") {
            words.push(format!("{name}={}", label::value_text(name, value)));
        }
    }
    words
}

fn without_secrets(command: &[String]) -> Vec<String> {
    let mut words = Vec::new();
    let mut previous = "";
    for word in command {
        let (option, setting) = match word.split_once('=') {
            Some((option, setting)) if option.starts_with("--") => (option, setting),
            _ => (previous, word.as_str()),
        };
        let placeholder = if option == "--env" { HIDDEN } else { HIDDEN_FOR_BASELINE };
        words.push(match (option, setting.split_once('=')) {
            ("--env" | "--against-env", Some((name, value))) => {
                let shown = if secret::may_be_secret(name, value) { placeholder } else { value };
                format!("{}{shown}", &word[..word.len() - value.len()])
            }
            _ => secret::hide_assignments(word),
        });
        previous = word;
    }
    words
}
