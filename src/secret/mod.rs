//! Keeps secrets out of every file, report and message.
//!
//! A run holds a placeholder in place of a variable's value. The value itself stays in this process's
//! memory, and is put back only as a client starts.

mod known;
mod mask;
mod placeholder;
mod recognize;
mod within;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use known::{find, hidden, hidden_words, note, without_known};
pub use mask::{Masker, masked};
pub use placeholder::{HIDDEN, HIDDEN_FOR_BASELINE, is_placeholder};
pub use recognize::{hide_assignments, may_be_secret};

/// The hidden values, each by the name of the variable that carries it to a Slurm task.
fn kept() -> MutexGuard<'static, BTreeMap<String, String>> {
    static KEPT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn carrier(name: &str, placeholder: &str) -> String {
    let side = if placeholder == HIDDEN { "" } else { "BASELINE_" };
    format!("PERFCTL_{side}SECRET_{name}")
}

/// Remembers what the placeholder stands for in this variable.
pub fn keep(name: &str, placeholder: &str, value: &str) {
    if !is_placeholder(value) {
        kept().insert(carrier(name, placeholder), value.to_owned());
    }
}

/// Puts the placeholder in place of each value that may be a secret.
pub fn hide(variables: &mut [(String, String)], placeholder: &str) {
    for (name, value) in variables {
        if may_be_secret(name, value) && !is_placeholder(value) {
            let is_shared = kept().get(&carrier(name, HIDDEN)) == Some(value);
            let placeholder = if is_shared { HIDDEN } else { placeholder };
            keep(name, placeholder, value);
            *value = placeholder.to_owned();
        }
    }
}

/// What the placeholder stands for: the value that was given, or else the one in the environment.
pub fn value_of(name: &str, placeholder: &str) -> Option<String> {
    let carrier = carrier(name, placeholder);
    if let Some(value) = kept().get(&carrier) {
        return Some(value.clone());
    }
    match std::env::var(carrier) {
        Err(_) if placeholder == HIDDEN => std::env::var(name).ok(),
        found => found.ok(),
    }
}

/// The variables that hand every hidden value to a perfctl that this one starts.
pub fn carriers() -> Vec<(String, String)> {
    kept().clone().into_iter().collect()
}
