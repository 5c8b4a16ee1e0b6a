//! Which Tensile a build of hipBLASLt or rocBLAS was made with.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::clients::lt::find;
use crate::clients::tensile::checkout::Checkout;
use crate::clients::tensile::{Dialect, Target};
use crate::clients::{Build, Family};
use crate::engine::builds;

/// `None` if no folder is named. Of a build with both libraries, hipBLASLt counts.
pub fn dialect_of_build(dirs: &[PathBuf], target: &Target) -> Result<Option<Dialect>> {
    let Some(first) = dirs.first() else { return Ok(None) };
    if let Some(checkout) = dirs.iter().find_map(|dir| checkout_around(dir)) {
        return Ok(Some(checkout.dialect));
    }
    let build = Build { dirs: dirs.to_vec(), ..Build::default() };
    let hipblaslt = library_names(Family::HipBlasLt, &build)?;
    let can_use_hipblaslt = !hipblaslt.is_empty() && target.oldest_dialect().is_lite();
    if !can_use_hipblaslt && !library_names(Family::RocBlas, &build)?.is_empty() {
        return Ok(Some(Dialect::Classic));
    }
    // hipBLASLt 1.0 came with ROCm 7 and TensileLite 5.
    let major = |name: &String| name.split('.').nth(2)?.parse::<u32>().ok();
    match hipblaslt.iter().find_map(major) {
        Some(0) => Ok(Some(Dialect::Lite4)),
        Some(_) => Ok(Some(Dialect::Lite5)),
        None => bail!(
            "cannot tell which Tensile built {}, which has no rocBLAS and no hipBLASLt with a version in its name; give --dialect or --tensile",
            first.display()
        ),
    }
}

/// The checkout of hipBLASLt that has this folder as its `build/release`, or the like.
fn checkout_around(dir: &Path) -> Option<Checkout> {
    let dir = dir.canonicalize().ok()?;
    let top = dir.ancestors().take(3).find(|top| top.join("tensilelite").is_dir())?;
    Checkout::find(top).ok()
}

/// The file names of the family's library: that which its client loads, and those in the folders.
fn library_names(family: Family, build: &Build) -> Result<Vec<String>> {
    let about = family.about();
    let mut files = Vec::new();
    if let Some(client) = builds::locate(about.programs[0], build) {
        let installed = builds::inspect(about.programs[0], client, build)?;
        files.extend(installed.loads.into_iter().map(|loaded| loaded.path));
    }
    let Some(library) = &about.shared_library else { return Ok(Vec::new()) };
    for dir in &build.dirs {
        // Its plain name is a link to the one with the version.
        files.extend(find::within(dir, library)?.and_then(|file| file.canonicalize().ok()));
    }
    files.retain(|file| library.is_file(file));
    Ok(files
        .iter()
        .map(|file| file.file_name().unwrap_or_default().display().to_string())
        .collect())
}
