//! What a client really loads. Two builds can reach the same library through the environment.

use std::path::{Path, PathBuf};

use crate::clients::{Build, Family, Loaded, SharedLibrary};
use crate::digest::Digest;
use crate::process::Process;

fn shared_libraries() -> impl Iterator<Item = &'static SharedLibrary> {
    Family::ALL.iter().filter_map(|family| family.about().shared_library.as_ref())
}

/// The GEMM libraries that the dynamic linker would give `program`, with their kernels and
/// override files.
pub fn by(program: &Path, build: &Build) -> Vec<Loaded> {
    let ldd = build
        .env
        .iter()
        .fold(Process::new("ldd").args([program]), |ldd, (name, value)| ldd.env(name, value));
    // A script or a static program has no libraries, and `ldd` then fails.
    let listing = ldd.stdout().unwrap_or_default();
    let mut paths: Vec<PathBuf> = listing.lines().filter_map(library_in).collect();
    let variable = |name: Option<&str>| {
        let name = name?;
        let given = build.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone());
        given
            .or_else(|| std::env::var(name).ok())
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    for library in shared_libraries() {
        let linked = paths.iter().find(|path| has_prefix(path, library.file));
        // A client can have its library within itself.
        if linked.is_some() || has_prefix(program, library.file.trim_start_matches("lib")) {
            let beside = linked.and_then(|file| kernels_beside(library, file));
            paths.extend(variable(library.kernels_variable).or(beside));
            paths.extend(variable(library.override_variable));
        }
    }
    paths.iter().filter_map(|path| describe(path)).collect()
}

fn kernels_beside(library: &SharedLibrary, file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_string_lossy();
    let abi = name.split('.').nth(2).unwrap_or_default();
    let mut dirs =
        library.kernel_dirs.iter().map(|dir| file.with_file_name(dir.replace("ABI", abi)));
    dirs.find(|dir| dir.is_dir())
}

pub fn describe(name: &Path) -> Option<Loaded> {
    let (name, path) = (std::path::absolute(name).ok()?, name.canonicalize().ok()?);
    let link = (name != path).then_some(name);
    Some(Loaded { fingerprint: fingerprint(&path)?, path, link })
}

/// The libraries fall back in silence when one of these names nothing, and a gate would then
/// compare something else than it was asked to.
pub fn ensure_named_files_exist(build: &Build) -> anyhow::Result<()> {
    let naming_files: Vec<_> = shared_libraries()
        .flat_map(|library| [library.kernels_variable, library.override_variable])
        .flatten()
        .collect();
    for (name, value) in &build.env {
        let names_file = naming_files.contains(&name.as_str())
            || name == "LD_PRELOAD" && value.contains('/') && !value.contains([' ', ':'])
            || name == "LD_LIBRARY_PATH" && !value.contains([':', '$']);
        anyhow::ensure!(
            !names_file || value.is_empty() || Path::new(value).exists(),
            "{name} names {value}, which does not exist; check the path"
        );
    }
    Ok(())
}

fn has_prefix(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// `name => /path (address)`, or `/path (address)` for a preloaded one.
fn library_in(line: &str) -> Option<PathBuf> {
    let (found, _) = line.rsplit_once(" (")?;
    let path = Path::new(found.rsplit("=>").next()?.trim());
    shared_libraries().any(|library| has_prefix(path, library.file)).then(|| path.to_owned())
}

/// A file's SHA-1. A folder of kernels is gigabytes, so its files' names, sizes and times stand for it.
pub fn fingerprint(path: &Path) -> Option<String> {
    if path.is_file() {
        return Digest::of_file(path).ok().map(|digest| digest.to_string());
    }
    let describe = |entry: std::fs::DirEntry| {
        let metadata = std::fs::metadata(entry.path()).ok()?;
        let inner = entry.file_type().ok()?.is_dir().then(|| fingerprint(&entry.path())).flatten();
        let modified =
            metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs();
        Some(format!(
            "{} {}",
            entry.file_name().display(),
            inner.unwrap_or(format!("{} {modified}", metadata.len()))
        ))
    };
    let mut entries: Vec<_> =
        std::fs::read_dir(path).ok()?.flatten().filter_map(describe).collect();
    entries.sort();
    Some(Digest::of(entries.join("\n")).to_string())
}
