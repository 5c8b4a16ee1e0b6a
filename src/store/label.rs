//! A name that the user gave a run. It has a file of its own, so that finding it reads no plan.

use std::path::Path;

use anyhow::{Result, ensure};

pub(super) const FILE: &str = "label.txt";

/// Refuses a label that could not be used as a RUN, and hides any secret in it.
pub fn check_label(text: &str) -> Result<String> {
    let label = text.trim();
    ensure!(!label.is_empty(), "a label cannot be empty");
    ensure!(!label.contains(char::is_control), "a label is one line of text");
    ensure!(
        !["latest", "previous"].contains(&label),
        "`latest` and `previous` already name runs; choose another label"
    );
    Ok(crate::secret::hidden(label))
}

pub fn label_of(dir: &Path) -> Option<String> {
    check_label(&crate::text::read(&dir.join(FILE)).ok()?).ok()
}
