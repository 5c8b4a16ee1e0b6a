//! A checkout of Tensile: where its Python package is, and which dialect it speaks.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::dialect::{Dialect, major_minor};
use crate::clients::Build;

pub const PYTHON_PATH: &str = "PYTHONPATH";

/// Where the package lies under a folder that a user may name. TensileLite's was `Tensile` until
/// it was renamed in 2026.
const PACKAGES: [&str; 5] =
    ["Tensile", "tensilelite/Tensile", "tensilelite", "tensilelite/tensilelite", ""];

pub struct Checkout {
    pub package: PathBuf,
    pub dialect: Dialect,
    version: Option<(u32, u32)>,
}

impl Checkout {
    pub fn find(dir: &Path) -> Result<Self> {
        for inner in PACKAGES {
            let package = dir.join(inner);
            if package.join("__init__.py").is_file() && package.join("bin").is_dir() {
                return Ok(Self::of_package(&package.canonicalize()?));
            }
        }
        bail!(
            "{} holds no Tensile; give --tensile a checkout of Tensile, or of hipBLASLt",
            dir.display()
        )
    }

    /// From the path of a program in the package's `bin`.
    pub fn of_program(program: &Path) -> Self {
        Self::of_package(program.ancestors().nth(2).unwrap_or(program))
    }

    pub fn of_package(package: &Path) -> Self {
        let init = crate::text::read(&package.join("__init__.py")).unwrap_or_default();
        let version = init.lines().find_map(|line| {
            major_minor(line.strip_prefix("__version__")?.trim_matches([' ', '=', '"', '\'']))
        });
        let is_renamed = package.ends_with("tensilelite");
        let is_lite = package.join("Activation.py").exists()
            || package.parent().is_some_and(|parent| parent.ends_with("tensilelite"));
        let dialect = match version {
            Some((5.., _)) => Dialect::Lite5,
            _ if is_renamed => Dialect::Lite5,
            _ if is_lite => Dialect::Lite4,
            _ => Dialect::Classic,
        };
        Self { package: package.to_owned(), dialect, version }
    }

    /// The build's `PYTHONPATH` with this checkout first. Tensile's launchers import an installed
    /// Tensile before their own.
    pub fn python_path(&self, build: &Build) -> String {
        let given = build.variable(PYTHON_PATH).unwrap_or_default();
        match self.package.parent().map(Path::to_string_lossy) {
            Some(own) if self.package.join("__init__.py").is_file() => {
                let others = given.split(':').filter(|dir| !dir.is_empty() && *dir != own);
                Vec::from_iter([&*own].into_iter().chain(others)).join(":")
            }
            _ => given,
        }
    }

    /// Whether it is the very version that the vocabulary is of. Another may know other names.
    pub fn is_known(&self) -> bool {
        self.version == Some(self.dialect.version())
    }
}
