//! A family's shared library.

use std::path::{Path, PathBuf};

use super::Family;

/// The library that its programs load, and the files that the library reads.
pub struct SharedLibrary {
    /// How the file's name starts.
    pub file: &'static str,
    /// Where it looks for its kernels, from its own folder. `ABI` is the number after `.so.`.
    pub kernel_dirs: &'static [&'static str],
    /// Names another folder of kernels.
    pub kernels_variable: Option<&'static str>,
    /// Names a file that chooses solutions.
    pub override_variable: Option<&'static str>,
}

impl SharedLibrary {
    pub fn is_file(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A helper of the clients may start with the same name.
        name.strip_prefix(self.file).is_some_and(|rest| rest.starts_with('.'))
    }

    /// The folder of kernels that it reads with these variables, if it is loaded as `file`.
    pub fn kernels_of(
        &self,
        file: Option<&Path>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Option<PathBuf> {
        if let Some(named) = self.kernels_variable.and_then(variable) {
            return Some(named.into());
        }
        let file = file?;
        let name = file.file_name()?.to_string_lossy();
        let abi = name.split('.').nth(2).unwrap_or_default();
        let mut dirs =
            self.kernel_dirs.iter().map(|dir| file.with_file_name(dir.replace("ABI", abi)));
        dirs.find(|dir| dir.is_dir())
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        Family::ALL.iter().filter_map(|family| family.about().shared_library.as_ref())
    }

    pub fn is_kernels_variable(name: &str) -> bool {
        Self::all().any(|library| library.kernels_variable == Some(name))
    }

    pub fn is_override_variable(name: &str) -> bool {
        Self::all().any(|library| library.override_variable == Some(name))
    }

    /// Whether the variable says which library or which kernels are loaded.
    pub fn is_picked_by(variable: &str) -> bool {
        ["LD_LIBRARY_PATH", "LD_PRELOAD"].contains(&variable) || Self::is_kernels_variable(variable)
    }

    pub fn reads_file_named_by(variable: &str) -> bool {
        Self::is_kernels_variable(variable) || Self::is_override_variable(variable)
    }
}
