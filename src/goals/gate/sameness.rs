//! Whether a gate's sides differ as they were meant to. Two sides that run the same files always pass.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::clients::{Build, Family, Installed, Loaded, SharedLibrary};
use crate::engine::{Launch, Step};
use crate::store::{Manifest, Side};

const SAME: &str = "BOTH SIDES ARE THE SAME";

/// Found before the first launch, since it takes the files themselves to tell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sameness {
    /// Why the gate cannot pass.
    pub gaps: Vec<String>,
    pub warnings: Vec<String>,
    /// No launch could show a difference, so none is made.
    pub is_total: bool,
}

enum Likeness {
    /// They differ, or nothing is known.
    Unremarkable,
    Remark(String),
    /// They differ in less than was meant.
    PartlySame(String),
    Same(String),
}

/// One client on both sides.
struct Sides<'a> {
    manifest: &'a Manifest,
    family: Family,
    base: &'a Installed,
    new: &'a Installed,
    has_one_command: bool,
}

impl Sameness {
    pub fn of(manifest: &Manifest) -> Self {
        let base = manifest.build_of(Side::Base);
        let new = &manifest.build;
        let mut sameness = Self { is_total: base.settings() == new.settings(), ..Self::default() };
        let mut seen = HashSet::new();
        for (job, problem) in manifest.plan.problems().enumerate() {
            let base_client = base.client(problem);
            let new_client = new.client(problem);
            let names = [base_client.program_name(base), new_client.program_name(new)];
            let family = new_client.program().family;
            let has_one_command = family != Family::User || has_one_command(manifest, job);
            if !seen.insert((names.clone(), has_one_command)) {
                continue;
            }
            let likeness = match (base.programs.get(&names[0]), new.programs.get(&names[1])) {
                (Some(base), Some(new)) if base_client.program() == new_client.program() => {
                    Sides { manifest, family, base, new, has_one_command }.likeness()
                }
                (None, None) => continue,
                _ => Likeness::Unremarkable,
            };
            sameness.add(likeness);
        }
        sameness.is_total &= !sameness.gaps.is_empty();
        sameness
    }

    fn add(&mut self, likeness: Likeness) {
        self.is_total &= matches!(likeness, Likeness::Same(_));
        let (list, text) = match likeness {
            Likeness::Unremarkable => return,
            Likeness::Remark(text) => (&mut self.warnings, text),
            Likeness::PartlySame(text) | Likeness::Same(text) => (&mut self.gaps, text),
        };
        if !list.contains(&text) {
            list.push(text);
        }
    }
}

impl Sides<'_> {
    fn builds(&self) -> [&Build; 2] {
        [self.manifest.build_of(Side::Base), &self.manifest.build]
    }

    fn likeness(&self) -> Likeness {
        let [base, new] = self.builds();
        let has_other_folders = base.dirs != new.dirs || base.tensile != new.tensile;
        if !has_other_folders && variables(base) == variables(new) {
            let text = "they have the same folders and variables, so only noise can show";
            return Likeness::Remark(format!("{SAME}: {text}."));
        }
        let is_one_program = location(&self.base.path) == location(&self.new.path);
        // A user's program is itself the code under test, and may be given other code to run.
        if self.family == Family::User && !(is_one_program && self.has_one_command) {
            return self.of_copies();
        }
        let picks_code = has_other_folders || self.differ_in(SharedLibrary::is_picked_by);
        if picks_code && let Some(likeness) = self.of_code(has_other_folders, is_one_program) {
            return likeness;
        }
        let is_input = |loaded: &Loaded| !loaded.is_library_or_kernels();
        if self.differ_in(SharedLibrary::is_override_variable) && self.share(is_input) {
            let text = "Both sides read the same override file, so no change to it can show.";
            return Likeness::PartlySame(text.to_owned());
        }
        if picks_code { self.of_copies() } else { Likeness::Unremarkable }
    }

    /// For sides that were meant to run other code. `None` if they do.
    fn of_code(&self, has_other_folders: bool, is_one_program: bool) -> Option<Likeness> {
        let name = self.new.path.file_name()?.display();
        let has_same_kernels = self.share(|loaded| loaded.path.is_dir());
        let library = match self.new.library() {
            Some(library) if self.share(Loaded::is_gemm_library) => library,
            // With no library to be seen, the same variables must lead the same program to the same one.
            _ if is_one_program && !self.differ_in(SharedLibrary::is_picked_by) => {
                let path = self.new.path.display();
                return Some(self.same(format!("each runs {path}"), "--build-dir and --against"));
            }
            _ if has_same_kernels && has_other_folders => return self.of_kernels(),
            _ => return None,
        };
        let path = library.path.display();
        if !has_same_kernels {
            let text =
                format!("Each side's {name} loads {path}, so only its kernels are compared.");
            return has_other_folders.then_some(Likeness::Remark(text));
        }
        if is_script(&self.base.path) || is_script(&self.new.path) {
            return Some(Likeness::Remark(format!(
                "Each side's {name} loads {path}. It is a script, so perfctl cannot tell which kernels it gives that library."
            )));
        }
        let compares_other_library = !has_other_folders
            && !self.share(Loaded::is_library_or_kernels)
            && !self.builds().into_iter().any(|build| offers_another(build, library));
        if compares_other_library {
            return None;
        }
        let advice = "the client's RPATH, which outranks LD_LIBRARY_PATH, and the variables that perfctl inherits";
        Some(self.same(format!("each loads {path} with the same kernels"), advice))
    }

    /// For two libraries with one folder of kernels, which is fine if the user asked for it.
    fn of_kernels(&self) -> Option<Likeness> {
        let kernels = self.new.loads.iter().find(|loaded| loaded.path.is_dir())?;
        let mut inherited = None;
        for (name, value) in &self.manifest.environment {
            let is_given = |build: &&Build| variables(build).contains_key(name.as_str());
            if SharedLibrary::is_kernels_variable(name)
                && Path::new(value).canonicalize().is_ok_and(|folder| folder == kernels.path)
                && !self.builds().iter().any(is_given)
            {
                inherited = Some(name);
            }
        }
        let text = format!("Both builds load the kernels in {}", kernels.path.display());
        Some(match inherited {
            Some(name) if self.family != Family::User => Likeness::PartlySame(format!(
                "{text}, because {name} is set. Unset it, or give it with --env to compare only the host libraries."
            )),
            _ => Likeness::Remark(format!("{text}, so no change to a kernel can show.")),
        })
    }

    fn same(&self, what: String, to_check: &str) -> Likeness {
        let text = format!("{SAME}: {what}, so no change to that can show. Check {to_check}.");
        if self.differ_in(SharedLibrary::is_override_variable) {
            Likeness::PartlySame(text)
        } else {
            Likeness::Same(text)
        }
    }

    fn of_copies(&self) -> Likeness {
        let [base, new] = self.builds();
        let are_copies = self.base.sha1 == self.new.sha1
            && self.base.loads_the_same_as(self.new)
            && self.family != Family::User
            && base.settings() == new.settings();
        if !are_copies {
            return Likeness::Unremarkable;
        }
        let name = self.new.path.file_name().unwrap_or_default().display();
        let finding = if self.new.library().is_some() && !is_script(&self.new.path) {
            "each loads a copy of one library"
        } else {
            "perfctl cannot see all that it loads"
        };
        Likeness::Remark(format!("Each side has a copy of one {name}, and {finding}."))
    }

    /// Whether both load the very same files of a kind.
    fn share(&self, is_of_kind: impl Fn(&Loaded) -> bool) -> bool {
        let paths = |program: &Installed| -> Vec<PathBuf> {
            let of_kind = program.loads.iter().filter(|loaded| is_of_kind(loaded));
            of_kind.map(|loaded| loaded.path.clone()).collect()
        };
        paths(self.base) == paths(self.new)
    }

    fn differ_in(&self, is_of_kind: fn(&str) -> bool) -> bool {
        let [mut base, mut new] = self.builds().map(variables);
        base.retain(|name, _| is_of_kind(name));
        new.retain(|name, _| is_of_kind(name));
        base != new
    }
}

fn variables(build: &Build) -> BTreeMap<&str, &str> {
    build.env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

/// Whether the build's `LD_LIBRARY_PATH` has a library of this name that was not the one loaded.
fn offers_another(build: &Build, library: &Loaded) -> bool {
    let Some(folders) = variables(build).remove("LD_LIBRARY_PATH") else { return false };
    let Some(kind) = SharedLibrary::all().find(|kind| kind.is_file(library.name())) else {
        return false;
    };
    for folder in std::env::split_paths(folders) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let file = entry.path();
            if kind.is_file(&file) && file.canonicalize().is_ok_and(|file| file != library.path) {
                return true;
            }
        }
    }
    false
}

/// A link to the program itself is not followed, since a program may read what lies beside the link.
fn location(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.canonicalize().ok()?.join(program.file_name()?))
}

pub(super) fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"#!"
}

fn has_one_command(manifest: &Manifest, job: usize) -> bool {
    let arguments = |side| {
        let launch = Launch::new(manifest, job, Step { side, ..Step::default() }, &[]);
        launch.command().ok().map(|command| command.args)
    };
    arguments(Side::Base) == arguments(Side::New)
}
