//! Finds a build's client programs and learns what each one is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::loaded;
use crate::clients::lt::Image;
use crate::clients::{
    About, BatchSupport, Build, ClientKind, Family, Help, Installed, Loaded, Program,
};
use crate::digest::Digest;
use crate::machine::{git, rocm_roots, system_path};
use crate::problem::{Problem, Spec};
use crate::process::Process;

/// Where clients lie within a checkout, a build tree or an installation.
const INNER: &[&str] = &[
    "",
    "bin",
    "clients",
    "clients/staging",
    "release/clients",
    "release/clients/staging",
    "build",
    "build/clients",
    "build/release/clients",
    "build/release/clients/staging",
];

fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

fn within(dir: &Path, places: &[&str]) -> Option<PathBuf> {
    let names = places.iter().filter_map(|place| place.rsplit('/').next());
    let places: Vec<_> = places.iter().copied().chain(names).collect();
    let mut paths =
        INNER.iter().flat_map(|inner| places.iter().map(move |place| dir.join(inner).join(place)));
    paths.find(|path| is_program(path)).and_then(|path| std::path::absolute(path).ok())
}

/// The folders that are searched when the user names none, in order.
fn usual_dirs() -> Vec<PathBuf> {
    let families = || Family::ALL.iter().map(|family| family.about());
    let mut dirs: Vec<_> = families().filter_map(About::build_dir).collect();
    if let Some(top) = git::top(Path::new(".")) {
        let in_repository = families().filter_map(|about| about.search.in_repository);
        dirs.extend(in_repository.chain(["build"]).map(|build| top.join(build)));
    }
    dirs.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    dirs.extend(rocm_roots());
    dirs.extend(families().flat_map(|about| about.search.packaged).map(|dir| system_path(dir)));
    dirs
}

/// Named folders are the only ones searched: a client found elsewhere would be some other build.
pub fn locate(program: &Program, build: &Build) -> Option<PathBuf> {
    let dirs = match program.family {
        Family::Host => {
            return build
                .dirs
                .iter()
                .find_map(|dir| within(dir, program.places))
                .or(std::env::current_exe().ok());
        }
        Family::Tensile if build.tensile.is_some() => Vec::from_iter(build.tensile.clone()),
        _ if !build.dirs.is_empty() => build.dirs.clone(),
        family => family.about().build_dir().map_or_else(usual_dirs, |dir| vec![dir]),
    };
    dirs.iter().find_map(|dir| within(dir, program.places))
}

fn locate_named(name: &str, build: &Build) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(|path| is_program(path));
    }
    build.dirs.iter().find_map(|dir| within(dir, &[name])).or_else(|| which::which(name).ok())
}

/// What to do about a program that was not found.
pub fn remedy(program: &Program) -> &'static str {
    program.family.about().remedy
}

/// Asks a program for its options, and fingerprints it and what it loads.
pub fn inspect(program: &Program, path: PathBuf, build: &Build) -> Result<Installed> {
    let (help, objects) = if program.family.about().has_help {
        // Any exit code will do: the amax client exits with 1 after printing its help.
        let asked = build.with_variables(Process::new(&path).args(["--help"]));
        let (said, objects) = loaded::observe(asked)?;
        (Help::parse(&format!("{}\n{}", said.stdout, said.stderr)), objects)
    } else if program.family == Family::Host {
        (Help::UNKNOWN, Vec::new())
    } else {
        (Help::UNKNOWN, loaded::linked(&path, build))
    };
    Ok(Installed {
        sha1: Digest::of_file(&path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .to_string(),
        help,
        loads: loaded::of_program(program.family, &objects, build),
        batching: batch_support(program, &path, build),
        path,
        objects,
        opening: None,
    })
}

fn batch_support(program: &Program, path: &Path, build: &Build) -> BatchSupport {
    let ask = program.family.about().batch_requirements;
    let requirements = match ask.and_then(|ask| ask(program, path)) {
        None => return BatchSupport::Unasked,
        Some(Err(missing)) => return BatchSupport::Lacks(missing),
        Some(Ok(requirements)) => requirements,
    };
    match build.with_variables(requirements.check).stdout() {
        Ok(_) => BatchSupport::Knows(requirements.words),
        Err(error) => {
            BatchSupport::Lacks(format!("its --yaml needs Python with PyYAML: {error:#}"))
        }
    }
}

/// What to do when a problem's program is not found.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum IfMissing {
    #[default]
    Refuse,
    /// Skip its problems, if it is a library's client.
    SkipClient,
    /// Skip its problems, even if it is the user's own program.
    SkipAny,
    /// Print its usual name: nothing will be launched.
    Assume,
}

/// Fills in the programs that `problems` need.
pub fn equip<'a>(
    build: &mut Build,
    problems: impl Iterator<Item = &'a Problem>,
    if_missing: IfMissing,
) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    let mut scripts = indexmap::IndexSet::new();
    for problem in problems {
        let client = build.client(problem);
        let program = client.program();
        let name = client.program_name(build);
        if let Some(script) = client.script(build) {
            scripts.insert((name.clone(), script));
        }
        if !seen.insert(name.clone())
            || build.programs.contains_key(&name)
            || build.absent.contains(&name)
        {
            continue;
        }
        let found = if program.family == Family::User {
            locate_named(&name, build)
        } else if client.is_builtin() {
            // `gemm_library` has looked for it.
            None
        } else {
            locate(program, build)
        };
        match (found, if_missing) {
            (Some(path), _) => {
                let installed = inspect(program, path, build)?;
                build.programs.insert(name, installed);
            }
            (None, IfMissing::Assume) => {}
            // With only the library, a launch is skipped with what the built-in client lacks for it.
            (None, _)
                if matches!(problem.spec, Spec::Matmul(_))
                    && !client.is_builtin()
                    && build.client == ClientKind::Builtin
                    && program.family.about().builtin.is_some() =>
            {
                build.absent.push(name)
            }
            (None, IfMissing::SkipClient | IfMissing::SkipAny)
                if program.family != Family::User || if_missing == IfMissing::SkipAny =>
            {
                tracing::warn!("{name} was not found, so its problems are skipped");
                build.absent.push(name);
            }
            (None, _) => {
                let dirs: Vec<_> =
                    build.dirs.iter().map(|dir| format!(" in {}", dir.display())).collect();
                bail!("{name} was not found{}; {}", dirs.join(" or"), remedy(program));
            }
        }
    }
    for (name, script) in scripts {
        if script.is_file()
            && let Some(installed) = build.programs.get_mut(&name)
        {
            installed.loads.extend(loaded::describe(&script));
        }
    }
    Ok(())
}

const MIXING: &str = "timings from two builds must not mix; put the build back, or start a new run";

/// Refuses a build that is no longer what a run recorded.
pub fn ensure_unchanged(build: &Build) -> Result<()> {
    // An image is named by its content.
    let is_in_image = |path: &Path| build.image.is_some() && Image::name_in(path).is_some();
    for installed in build.programs.values() {
        installed
            .loads
            .iter()
            .filter(|loaded| !is_in_image(&loaded.path))
            .try_for_each(ensure_loaded_unchanged)?;
        // A library is among its own loads.
        if installed.opening.is_some() {
            continue;
        }
        let path = installed.path.display();
        let now = Digest::of_file(&installed.path)
            .with_context(|| format!("cannot read the run's client {path}"))?;
        ensure!(
            now.to_string() == installed.sha1,
            "the client {path} has changed since the run began: {MIXING}"
        );
    }
    Ok(())
}

/// The part of `ensure_unchanged` that reads no file's content.
pub fn ensure_folders_unchanged(build: &Build) -> Result<()> {
    let loads = build.programs.values().flat_map(|installed| &installed.loads);
    loads.filter(|loaded| loaded.path.is_dir()).try_for_each(ensure_loaded_unchanged)
}

fn ensure_loaded_unchanged(loaded: &Loaded) -> Result<()> {
    ensure!(
        loaded::fingerprint(loaded.name()).is_some_and(|now| now == loaded.fingerprint),
        "{}, which the client loads, has changed since the run began: {MIXING}",
        loaded.name().display()
    );
    Ok(())
}
