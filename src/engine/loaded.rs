//! What a client really loads. Two builds can reach the same library through the environment.

use std::path::{Path, PathBuf};

use crate::clients::{Build, Loaded};
use crate::digest::Digest;
use crate::process::Process;

const LIBRARIES: &[&str] = &["libhipblaslt", "librocroller"];
/// Where hipBLASLt looks for its kernels, relative to its own folder.
const KERNEL_DIRS: &[&str] = &["hipblaslt/library", "../Tensile/library", "library"];

/// The GEMM libraries that the dynamic linker would give `program`, and hipBLASLt's kernels.
pub fn by(program: &Path, build: &Build) -> Vec<Loaded> {
    let ldd = build
        .env
        .iter()
        .fold(Process::new("ldd").args([program]), |ldd, (name, value)| ldd.env(name, value));
    // A script or a static program has no libraries, and `ldd` then fails.
    let listing = ldd.stdout().unwrap_or_default();
    let mut paths: Vec<PathBuf> = listing.lines().filter_map(library_in).collect();
    let hipblaslt = paths.iter().find(|path| has_prefix(path, LIBRARIES[0]));
    let beside = hipblaslt.and_then(|library| {
        KERNEL_DIRS.iter().map(|dir| library.with_file_name(dir)).find(|dir| dir.is_dir())
    });
    let variable = |name: &str| {
        let given = build.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| value.clone());
        given
            .or_else(|| std::env::var(name).ok())
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    if hipblaslt.is_some() || has_prefix(program, "hipblaslt") {
        paths.extend(variable("HIPBLASLT_TENSILE_LIBPATH").or(beside));
        paths.extend(variable("HIPBLASLT_TUNING_OVERRIDE_FILE"));
    }
    paths.iter().filter_map(|path| describe(path)).collect()
}

pub fn describe(name: &Path) -> Option<Loaded> {
    let (name, path) = (std::path::absolute(name).ok()?, name.canonicalize().ok()?);
    let link = (name != path).then_some(name);
    Some(Loaded { fingerprint: fingerprint(&path)?, path, link })
}

/// The libraries fall back in silence when one of these names nothing, and a gate would then
/// compare something else than it was asked to.
pub fn ensure_named_files_exist(build: &Build) -> anyhow::Result<()> {
    const NAMING_FILES: [&str; 4] = [
        "HIPBLASLT_TUNING_OVERRIDE_FILE",
        "HIPBLASLT_TENSILE_LIBPATH",
        "ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH",
        "ROCBLAS_TENSILE_LIBPATH",
    ];
    for (name, value) in &build.env {
        let names_file = NAMING_FILES.contains(&name.as_str())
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
    LIBRARIES.iter().any(|library| has_prefix(path, library)).then(|| path.to_owned())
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
