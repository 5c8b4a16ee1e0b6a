//! What a build's folders hold, in a form that is the same on every machine.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};

use crate::clients::{Build, PROGRAMS};
use crate::digest::Digest;
use crate::problem::Arch;
use crate::store::USUAL_RUNDIR;
use crate::text::files_under;

/// Reads the folders for which the build has no digest of content: those of kernels, and those that a
/// user's program is only pointed at. That can be gigabytes, so only a shard does it.
pub fn record(build: &mut Build, arch: Option<&Arch>) -> Result<()> {
    let mut folders = BTreeSet::new();
    for (name, program) in &build.programs {
        let loads = || program.loads.iter().map(|loaded| &loaded.path);
        folders.extend(loads().filter(|path| path.is_dir()).cloned());
        let is_client =
            program.opening.is_some() || PROGRAMS.iter().any(|client| client.name == name);
        let is_in_build = |path: &Path| build.dirs.iter().any(|dir| path.starts_with(dir));
        let has_own_script = program.loads.iter().any(|loaded| is_in_build(loaded.name()));
        if !is_client && !is_in_build(&program.path) && !has_own_script {
            folders.extend(build.dirs.iter().cloned());
        }
    }
    for folder in folders {
        let digest = of_folder(&folder, arch)?;
        build.folder_contents.insert(folder, digest);
    }
    Ok(())
}

fn of_folder(folder: &Path, arch: Option<&Arch>) -> Result<Digest> {
    let mut listing = String::new();
    for file in files_under(folder) {
        let name = file.strip_prefix(folder)?.to_string_lossy();
        let is_for_other_gpu =
            name.contains("gfx") && arch.is_some_and(|arch| !name.contains(arch.name()));
        let is_left_by_tools =
            |part: &str| part.starts_with('.') || part == "__pycache__" || part == USUAL_RUNDIR;
        if is_for_other_gpu || name.split('/').any(is_left_by_tools) {
            continue;
        }
        let digest =
            Digest::of_file(&file).with_context(|| format!("cannot read {}", file.display()))?;
        listing += &format!("{name} {digest}\n");
    }
    Ok(Digest::of(listing))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_gpus_bytes_count() {
        let digest = |own: &str, other: &str| {
            let dir = tempfile::tempdir().unwrap();
            std::fs::write(dir.path().join("HH_gfx90a.co"), own).unwrap();
            std::fs::write(dir.path().join("HH_gfx942.co"), other).unwrap();
            of_folder(dir.path(), Some(&"gfx90a".parse().unwrap())).unwrap()
        };
        assert_eq!(digest("a", "b"), digest("a", "c"));
        assert_ne!(digest("a", "b"), digest("c", "b"));
    }
}
