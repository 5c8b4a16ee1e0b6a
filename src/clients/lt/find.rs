//! Finds a library in a build tree, an installation or a Python environment.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;

use crate::clients::SharedLibrary;
use crate::machine::{rocm_roots, system_path};

/// Where Python keeps packages, from the root of an environment. The folder may be one of them itself.
const SITES: &[&str] = &[
    "lib*/python*/site-packages/",
    "lib/python*/dist-packages/",
    "local/lib/python*/dist-packages/",
    "",
];
const IN_PACKAGES: &[&str] = &["torch/lib", "_rocm_sdk_libraries*/lib", "nvidia/*/lib"];
const IN_FOLDER: &[&str] = &[
    ".",
    "lib",
    "lib64",
    "lib/*-linux-gnu",
    "usr/lib/*-linux-gnu",
    "library",
    "library/src",
    "release/library",
    "build/library",
    "build/release/library",
];

/// A Python environment's own comes first, since that is the one that a model runs on.
pub fn within(place: &Path, library: &SharedLibrary) -> Result<Option<PathBuf>> {
    if place.is_file() {
        return Ok(library.is_file(place).then(|| place.to_owned()));
    }
    let mut patterns = Vec::new();
    for site in SITES {
        patterns.extend(IN_PACKAGES.iter().map(|package| format!("{site}{package}")));
    }
    patterns.extend(IN_FOLDER.iter().map(|folder| (*folder).to_owned()));
    let root = glob::Pattern::escape(&place.to_string_lossy());
    for pattern in patterns {
        let folder = if pattern == "." { root.clone() } else { format!("{root}/{pattern}") };
        // A library has several names, and looks for its kernels beside the one that it was opened by.
        let mut files = IndexMap::new();
        for name in glob::glob(&format!("{folder}/{}.so*", library.file))?.flatten() {
            if let Ok(file) = name.canonicalize() {
                files.entry(file).or_insert(name);
            }
        }
        let mut names = files.into_values();
        match (names.next(), names.next()) {
            (None, _) => {}
            (Some(only), None) => return Ok(Some(only)),
            (Some(one), Some(other)) => bail!(
                "{} has both {} and {}; give the one that you mean with --build-dir",
                place.display(),
                one.display(),
                other.display()
            ),
        }
    }
    Ok(None)
}

/// In the active Python environment, and then where ROCm and CUDA are installed.
pub fn in_usual_places(library: &SharedLibrary) -> Result<Option<PathBuf>> {
    let named = |variable: &str| std::env::var_os(variable).filter(|path| !path.is_empty());
    let mut places = Vec::new();
    places.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(named).map(PathBuf::from));
    // An image seldom activates its environment, and only puts it on the path.
    let python = which::which("python3").ok();
    let prefix = python.as_deref().and_then(|python| python.ancestors().nth(2));
    places.extend(
        prefix
            .filter(|prefix| !["/", "/usr"].iter().any(|own| prefix == &Path::new(own)))
            .map(Path::to_owned),
    );
    places.extend(named("HOME").map(|home| Path::new(&home).join(".local")));
    places.push(system_path("/usr/local"));
    places.extend(rocm_roots());
    places.extend(named("CUDA_HOME").map(PathBuf::from));
    places.extend(["/usr/local/cuda", "/opt/venv", "/opt/conda", "/usr"].map(system_path));
    for place in places {
        if let Some(file) = within(&place, library)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::Family;

    fn found(files: &[&str], from: &str) -> Result<Option<PathBuf>> {
        let dir = tempfile::Builder::new().prefix("a[1]").tempdir()?;
        for file in files {
            std::fs::create_dir_all(dir.path().join(file).parent().unwrap())?;
            std::fs::write(dir.path().join(file), "")?;
        }
        let library = Family::HipBlasLt.about().shared_library.as_ref().unwrap();
        let file = within(&dir.path().join(from), library)?;
        Ok(file.map(|file| file.strip_prefix(dir.path()).unwrap().to_owned()))
    }

    #[test]
    fn a_wheel_is_found_from_each_of_its_folders_and_before_the_environments_own() {
        let wheel = "env/lib/python3.12/site-packages/torch/lib/libhipblaslt.so";
        for from in Path::new(wheel).ancestors().filter_map(Path::to_str) {
            if !["", "env/lib", "env/lib/python3.12"].contains(&from) {
                let file = found(&[wheel, "env/lib/libhipblaslt.so.1"], from).unwrap();
                assert_eq!(file, Some(wheel.into()), "{from}");
            }
        }
    }

    #[test]
    fn two_releases_in_one_folder_are_refused_and_a_helper_is_not_the_library() {
        let error = found(&["lib/libhipblaslt.so.0", "lib/libhipblaslt.so.1"], "").unwrap_err();
        assert!(error.to_string().contains("has both"));
        assert_eq!(found(&["lib/libhipblaslt-clients-common.so"], "").unwrap(), None);
    }
}
