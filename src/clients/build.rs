//! The benchmark programs, and a build: one set of them with its environment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::help::Help;
use super::lt::{Image, Opening};
use super::{Family, Library, SharedLibrary};
use crate::digest::Digest;
use crate::process::Process;
use crate::text::as_typed;

#[derive(Debug, PartialEq)]
pub struct Program {
    pub name: &'static str,
    pub family: Family,
    /// Where it lies under a build or install folder. The first is shown when it is not found.
    pub places: &'static [&'static str],
}

/// What runs `matmul` problems.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum ClientKind {
    /// perfctl itself, which loads the library
    Builtin,
    /// The library's own benchmark program
    #[default]
    Bench,
}

/// A program that was found, or a library for the built-in client.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Installed {
    pub path: PathBuf,
    pub sha1: String,
    pub help: Help,
    /// The libraries, kernel folders and other files that it loads in this build's environment.
    pub loads: Vec<Loaded>,
    pub batching: BatchSupport,
    /// For a library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Opening>,
    /// Every shared object that it was seen to start.
    #[serde(skip)]
    pub objects: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loaded {
    pub path: PathBuf,
    pub fingerprint: String,
    /// The name that it is loaded by, where that is a link. An upgrade moves the link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<PathBuf>,
}

/// Whether an installed program can take a file of problems.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BatchSupport {
    /// It has no such form, or needs nothing for it.
    #[default]
    Unasked,
    /// The keys and the named values that its file may have.
    Knows(BTreeSet<String>),
    /// What is missing.
    Lacks(String),
}

impl Installed {
    /// A short name for the build of its library, which needs no version number.
    pub fn library_fingerprint(&self) -> String {
        let library = self.library().map(|library| &library.fingerprint);
        library.unwrap_or(&self.sha1).chars().take(12).collect()
    }

    /// The GEMM library that it was seen to load.
    pub fn library(&self) -> Option<&Loaded> {
        self.loads.iter().find(|loaded| loaded.is_gemm_library())
    }

    /// The fingerprints of its shared objects.
    fn host_code(&self) -> Vec<&str> {
        let is_code = |loaded: &&Loaded| loaded.is_library_or_kernels() && !loaded.path.is_dir();
        self.loads.iter().filter(is_code).map(|loaded| loaded.fingerprint.as_str()).collect()
    }

    pub fn loads_the_same_as(&self, other: &Self) -> bool {
        let own = self.loads.iter().map(|loaded| &loaded.fingerprint);
        own.eq(other.loads.iter().map(|loaded| &loaded.fingerprint))
    }
}

impl Loaded {
    /// The rest are files that a program reads, such as a script or an override file.
    pub fn is_library_or_kernels(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("lib") && name.contains(".so") || self.path.is_dir()
    }

    pub fn is_gemm_library(&self) -> bool {
        SharedLibrary::all().any(|library| library.is_file(self.name()))
    }

    pub fn name(&self) -> &Path {
        self.link.as_ref().unwrap_or(&self.path)
    }
}

/// One side of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Build {
    /// The places that the user named. With none, the usual ones are searched.
    pub dirs: Vec<PathBuf>,
    /// Where the one place is `image:NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// The client of each `matmul` that both can run.
    #[serde(default)]
    pub client: ClientKind,
    pub tensile: Option<PathBuf>,
    /// What runs `matmul` problems, if not the usual library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<Library>,
    pub env: Vec<(String, String)>,
    pub commit: Option<String>,
    /// By `Client::program_name`.
    pub programs: BTreeMap<String, Installed>,
    /// Programs that the run does without: their problems are skipped.
    pub absent: Vec<String>,
    /// In a shard, the content of the folders that its programs read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub folder_contents: BTreeMap<PathBuf, Digest>,
}

impl Build {
    /// The value that its programs see, if it is not empty.
    pub fn variable(&self, name: &str) -> Option<String> {
        let given = self.env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        given.or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    pub fn with_variables(&self, mut process: Process) -> Process {
        for (name, value) in &self.env {
            process = process.env(name, value);
        }
        process
    }

    /// Its folders, its variables and the libraries that it loads. Secrets must be hidden by now.
    pub fn description(&self) -> Option<String> {
        let mut places =
            Vec::from_iter(self.dirs.iter().chain(&self.tensile).map(PathBuf::as_path));
        if places.is_empty() {
            let programs = self.programs.values().filter(|found| found.opening.is_none());
            places.extend(programs.filter_map(|found| found.path.parent()));
            places.sort_unstable();
            places.dedup();
        }
        let mut words =
            Vec::from_iter(places.iter().map(|place| as_typed(place).display().to_string()));
        words.extend(self.env.iter().map(|(name, value)| format!("{name}={value}")));
        for library in self.programs.values().filter_map(Installed::library) {
            let is_it = |own: &&Installed| own.sha1 == library.fingerprint;
            let opening = self.programs.values().find(is_it).and_then(|own| own.opening.as_ref());
            let described = match opening {
                Some(Opening { library: file, version, .. }) => {
                    format!("{} {version} ({:.8})", as_typed(file).display(), library.fingerprint)
                }
                None => {
                    format!("{} ({:.8})", as_typed(&library.path).display(), library.fingerprint)
                }
            };
            if !words.contains(&described) {
                words.push(described);
            }
        }
        (!words.is_empty()).then(|| words.join(", "))
    }

    /// How the built-in client loads this family's library, if it can.
    pub fn opening(&self, family: Family) -> Option<&Opening> {
        self.programs.get(family.about().builtin?.library.name)?.opening.as_ref()
    }

    /// The family's library, or else its main program.
    pub fn program_with_library(&self, family: Family) -> Option<&Installed> {
        let about = family.about();
        let programs = about
            .builtin
            .map(|own| &own.library)
            .into_iter()
            .chain(about.programs.first().copied());
        programs.filter_map(|program| self.programs.get(program.name)).next()
    }

    /// The folder of kernels that the family's library reads, if it is on this machine.
    pub fn kernel_folder(&self, family: Family) -> Option<&Path> {
        family.about().shared_library.as_ref()?.kernels_variable?;
        let mut loads = self.program_with_library(family)?.loads.iter();
        loads.find(|loaded| loaded.path.is_dir()).map(|loaded| loaded.path.as_path())
    }

    /// Whether the family's library is the same in both, with all that it needs on the host.
    pub fn has_same_host_code(&self, other: &Self, family: Family) -> bool {
        let (Some(own), Some(theirs)) =
            (self.program_with_library(family), other.program_with_library(family))
        else {
            return false;
        };
        let bench = family.about().programs.first().map_or("", |program| program.name);
        let benches = self.programs.get(bench).zip(other.programs.get(bench));
        own.host_code() == theirs.host_code()
            && benches.is_none_or(|(own, theirs)| own.host_code() == theirs.host_code())
            && self.image.as_ref().map(|own| &own.id) == other.image.as_ref().map(|own| &own.id)
    }

    /// The variables that pick no code. They may still change what the same code does.
    pub fn settings(&self) -> BTreeMap<&str, &str> {
        let variables = self.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        variables.filter(|(name, _)| !SharedLibrary::is_picked_by(name)).collect()
    }

    /// The path to run. A plan that is only printed may name a program that was not found.
    pub fn path_of(&self, program: &Program) -> &Path {
        self.programs.get(program.name).map_or(Path::new(program.places[0]), |found| &found.path)
    }

    pub fn help_of(&self, program: &Program) -> &Help {
        static UNKNOWN: Help = Help::UNKNOWN;
        self.programs.get(program.name).map_or(&UNKNOWN, |found| &found.help)
    }
}
