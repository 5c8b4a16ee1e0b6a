//! What a client really loads. Two builds can reach the same library through the environment.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;

use crate::clients::{Build, Family, Loaded, SharedLibrary};
use crate::digest::Digest;
use crate::process::{Finished, Process};

/// How the names start of what a GEMM library needs, and has much of its host code in.
const ROCM_OBJECTS: [&str; 5] =
    ["libtensilelite", "liborigami", "librocroller", "libamdhip64", "libhsa-runtime"];

/// Runs a client, and has the dynamic linker say which shared objects it started. Unlike `ldd`, this
/// sees through a wrapper script, and works when the variables would break any other program.
pub fn observe(process: Process) -> Result<(Finished, Vec<PathBuf>)> {
    let logs = tempfile::tempdir()?;
    let finished =
        process.env("LD_DEBUG", "libs").env("LD_DEBUG_OUTPUT", logs.path().join("linker")).run()?;
    let mut objects = IndexSet::new();
    for log in crate::text::files_under(logs.path()) {
        for line in String::from_utf8_lossy(&std::fs::read(log)?).lines() {
            if let Some((_, path)) = line.split_once("calling init: ") {
                objects.insert(PathBuf::from(path));
            }
        }
    }
    Ok((finished, objects.into_iter().collect()))
}

/// The shared objects of a program that must not be started. None are found for a script.
pub fn linked(program: &Path, build: &Build) -> Vec<PathBuf> {
    let listing = build.with_variables(Process::new("ldd").args([program])).stdout();
    let mut objects = Vec::new();
    // `name => /path (address)`, or `/path (address)` for a preloaded one.
    for line in listing.unwrap_or_default().lines() {
        if let Some((found, _)) = line.rsplit_once(" (") {
            objects.extend(found.rsplit("=>").next().map(|path| PathBuf::from(path.trim())));
        }
    }
    objects
}

/// The GEMM libraries among `objects`, the program's own first. Then come their kernels and override
/// files, and the other objects that the build supplies.
pub fn of_program(family: Family, objects: &[PathBuf], build: &Build) -> Vec<Loaded> {
    let mut families = Family::ALL.to_vec();
    families.sort_by_key(|other| *other != family);
    let mut paths = IndexSet::new();
    let mut files_read = Vec::new();
    for other in families {
        let Some(library) = &other.about().shared_library else { continue };
        let linked = objects.iter().find(|path| library.is_file(path));
        // A client can have its library within itself, and a user's program can load any later.
        if linked.is_some() || other == family || family == Family::User {
            let named = |name: Option<&str>| build.variable(name?).map(PathBuf::from);

            paths.extend(linked.cloned());
            files_read.extend(
                library.kernels_of(linked.map(PathBuf::as_path), |name| build.variable(name)),
            );
            files_read.extend(named(library.override_variable));
        }
    }
    paths.extend(files_read);
    let mut supplied = Vec::from_iter(objects.iter().filter(|path| is_supplied(path, build)));
    supplied.sort_by_key(|path| path.file_name());
    paths.extend(supplied.into_iter().cloned());
    paths.iter().filter_map(|path| describe(path)).collect()
}

/// Whether a shared object is the build's, and not the system's, which may differ between machines.
fn is_supplied(object: &Path, build: &Build) -> bool {
    let mut places = build.dirs.clone();
    for (name, value) in &build.env {
        if name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD" {
            places.extend(value.split([':', ' ']).map(PathBuf::from));
        }
    }
    let Ok(object) = object.canonicalize() else { return false };

    let name = object.file_name().unwrap_or_default().to_string_lossy();
    let is_of_rocm = ROCM_OBJECTS.iter().any(|start| name.starts_with(start));
    is_of_rocm
        || places
            .iter()
            .any(|place| place.canonicalize().is_ok_and(|place| object.starts_with(place)))
}

pub fn describe(name: &Path) -> Option<Loaded> {
    let path = name.canonicalize().ok()?;
    let name = std::path::absolute(name).ok()?;
    let link = (name != path).then_some(name);
    Some(Loaded { fingerprint: fingerprint(&path)?, path, link })
}

/// The libraries fall back in silence when one of these names nothing, and a gate would then
/// compare something else than it was asked to.
pub fn ensure_named_files_exist(build: &Build) -> Result<()> {
    for (name, value) in &build.env {
        let names_file = SharedLibrary::reads_file_named_by(name)
            || name == "LD_PRELOAD" && value.contains('/') && !value.contains([' ', ':'])
            || name == "LD_LIBRARY_PATH" && !value.contains([':', '$']);
        anyhow::ensure!(
            !names_file || value.is_empty() || Path::new(value).exists(),
            "{name} names {value}, which does not exist; check the path"
        );
    }
    Ok(())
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
