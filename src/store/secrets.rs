//! What a run leaves out of its manifest because it may be a secret, and how it gets that back.

use anyhow::{Result, bail};

use super::{Manifest, Side};
use crate::secret::{self, HIDDEN, HIDDEN_FOR_BASELINE};

impl Manifest {
    pub fn hide_secrets(&mut self) {
        secret::hide(&mut self.build.env, HIDDEN);
        if let Some(baseline) = &mut self.baseline {
            secret::hide(&mut baseline.env, HIDDEN_FOR_BASELINE);
        }
        for (name, value) in &mut self.environment {
            if secret::may_be_secret(name, value) {
                *value = HIDDEN.to_owned();
            }
        }
        self.command = without_secrets(&self.command);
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
