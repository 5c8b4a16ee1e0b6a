//! What the rest of perfctl knows of a family of programs. Each family's folder has its `ABOUT`.

use std::path::{Path, PathBuf};

use super::{BatchRequirements, Client, Program};
use crate::problem::matmul::Matmul;

pub struct About {
    /// As `--library` takes it. Its built-in suites are in the folder of this name.
    pub name: &'static str,
    /// As its makers write it.
    pub title: &'static str,
    /// Those that `doctor` looks for. The first stands for the family in messages.
    pub programs: &'static [&'static Program],
    /// What to do when one of them is not found.
    pub remedy: &'static str,
    /// Its programs list their options for `--help`.
    pub has_help: bool,
    /// The version in what its first program prints for `--version`.
    pub version: Option<fn(&str) -> Option<String>>,
    /// A tiny problem for each program, as tokens, for `doctor --bundle`. Their sizes differ from
    /// each other, so that a swap would show, and every supported GPU can run them.
    pub samples: &'static [&'static str],
    pub search: Search,
    pub shared_library: Option<SharedLibrary>,
    pub in_all: InAll,
    /// The client with which it runs a `matmul` problem.
    pub matmul: Option<fn(&Matmul) -> &dyn Client>,
    pub batch_requirements: Option<AskBatchRequirements>,
}

/// What a program at a path needs to take many problems in a process, or else what it lacks.
type AskBatchRequirements = fn(&Program, &Path) -> Option<Result<BatchRequirements, String>>;

/// Where its programs may be when the user names no folder, beside the `PATH` and ROCm's own.
pub struct Search {
    /// Names its build folder, which is then the only one searched.
    pub variable: Option<&'static str>,
    /// Its build folder within the rocm-libraries repository.
    pub in_repository: Option<&'static str>,
    /// Where distributions install them.
    pub packaged: &'static [&'static str],
}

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

    pub fn all() -> impl Iterator<Item = &'static Self> {
        super::Family::ALL.iter().filter_map(|family| family.about().shared_library.as_ref())
    }

    pub fn is_kernels_variable(name: &str) -> bool {
        Self::all().any(|library| library.kernels_variable == Some(name))
    }

    pub fn is_override_variable(name: &str) -> bool {
        Self::all().any(|library| library.override_variable == Some(name))
    }

    pub fn reads_file_named_by(variable: &str) -> bool {
        Self::is_kernels_variable(variable) || Self::is_override_variable(variable)
    }
}

/// Whether the suite `all` takes the family's own `all`.
#[derive(Clone, Copy, PartialEq)]
pub enum InAll {
    Never,
    IfFound,
    /// Unless `--library` asks for it.
    IfNoOtherIsFound,
}

impl About {
    /// That of a family with no library to find, and the defaults of the others.
    pub const PLAIN: Self = Self {
        name: "",
        title: "",
        programs: &[],
        remedy: "check its name, and that it may be executed",
        has_help: false,
        version: None,
        samples: &[],
        search: Search { variable: None, in_repository: None, packaged: &[] },
        shared_library: None,
        in_all: InAll::Never,
        matmul: None,
        batch_requirements: None,
    };

    /// The folder that its variable names.
    pub fn build_dir(&self) -> Option<PathBuf> {
        std::env::var_os(self.search.variable?).filter(|dir| !dir.is_empty()).map(PathBuf::from)
    }
}

/// Declares `Family` from a list of each variant and its `About`.
macro_rules! families {
    ($($(#[$doc:meta])* $variant:ident: $about:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Family {
            $($(#[$doc])* $variant,)*
        }

        impl Family {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn about(self) -> &'static About {
                match self {
                    $(Self::$variant => &$about,)*
                }
            }
        }
    };
}
pub(super) use families;
