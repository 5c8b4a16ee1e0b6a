//! Suite files, sweeps, scripts and logs to a list of problems.

pub mod builtin;
mod file;
mod filter;
mod plan;
pub mod write;

pub use file::{Loader, schema};
pub use filter::Filter;
pub use plan::{Job, Plan};

use std::path::Path;

use anyhow::{Context, Result};

use crate::digest::Digest;
use crate::problem::Spec;

/// Ties a problem to the files that it names, which are relative to `dir`.
pub fn bind_files(spec: &mut Spec, dir: &Path) -> Result<()> {
    let absolute = |path: &Path| std::path::absolute(path).map(|path| path.display().to_string());
    match spec {
        Spec::Tensile(tensile) if !tensile.config.is_empty() => {
            let path = dir.join(&tensile.config);
            let digest = Digest::of_file(&path)
                .with_context(|| format!("cannot read the config {}", path.display()))?;
            (tensile.config, tensile.config_sha1) = (absolute(&path)?, digest.to_string());
        }
        Spec::Command(command) if command.dir.is_empty() => {
            command.dir = absolute(&dir.join("."))?.trim_end_matches('/').to_owned()
        }
        _ => {}
    }
    Ok(())
}
