//! What the rest of perfctl knows of a family of programs. Each family's folder has its `ABOUT`.

use std::path::{Path, PathBuf};

use super::lt::Builtin;
use super::reading::Formats;
use super::{BatchRequirements, Client, Program, SharedLibrary};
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
    /// The client that loads its library itself.
    pub builtin: Option<&'static Builtin>,
    /// How its logs, commands and output are read.
    pub formats: Formats,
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
        builtin: None,
        formats: Formats::NONE,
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

            pub fn formats() -> impl DoubleEndedIterator<Item = &'static reading::Formats> {
                Self::ALL.iter().map(|family| &family.about().formats)
            }
        }
    };
}
pub(super) use families;
