//! Finds the library that the built-in client loads for a build, and chooses between the two clients.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use object::{Object, ObjectSection};

use super::{builds, loaded};
use crate::clients::lt::protocol::Description;
use crate::clients::lt::{Image, Loader, Opening, find};
use crate::clients::{Build, ClientKind, Family, Installed, Loaded, SharedLibrary};
use crate::problem::{Problem, Spec};
use crate::process::{End, Finished, Process};

/// Which client a command would rather use, and whether the user said so.
#[derive(Clone, Copy, Default)]
pub struct ClientWish {
    pub given: Option<ClientKind>,
    pub prefers_builtin: bool,
}

/// Gives each build its library where it has one that loads, and all of them one client.
pub fn equip<'a>(
    builds: &mut [&mut Build],
    problems: impl Iterator<Item = &'a Problem>,
    wish: ClientWish,
) -> Result<()> {
    let mut families = vec![IndexSet::new(); builds.len()];
    for problem in problems.filter(|problem| matches!(problem.spec, Spec::Matmul(_))) {
        for (build, own) in builds.iter().zip(&mut families) {
            own.insert(build.bench_client(&problem.spec).program().family);
        }
    }
    let uses = |family: &Family| families.iter().any(|own| own.contains(family));
    ensure!(
        !uses(&Family::CuBlasLt) || families.iter().flatten().all(|own| *own == Family::CuBlasLt),
        "one run cannot use two makers' GPUs; make a run of each, and give both to `perfctl compare`"
    );
    let mut all_have_library = true;
    let mut all_have_bench = true;
    for (build, own) in builds.iter_mut().zip(&families) {
        for family in own.iter().filter(|family| family.about().builtin.is_some()) {
            let bench = bench_of(*family, build)?;
            all_have_bench &= bench.is_some();
            let is_needed = bench.is_none() || wish.given == Some(ClientKind::Builtin);
            match add(*family, build, bench.as_ref(), is_needed) {
                Err(error) if !is_needed => tracing::debug!("no built-in client: {error:#}"),
                added => added?,
            }
            all_have_library &= build.opening(*family).is_some();
        }
    }
    // rocBLAS has only its own client, so a library that is compared with it has too.
    let are_alike = families.iter().all(|own| *own == families[0]);
    let is_possible =
        are_alike && families[0].iter().any(|family| family.about().builtin.is_some());
    let prefers_builtin = wish.prefers_builtin && !differ_only_in_their_clients(builds);
    let client = match wish.given {
        Some(ClientKind::Builtin) if !is_possible && !families[0].is_empty() => {
            bail!("only hipBLASLt and cuBLASLt have a built-in client; leave out --client")
        }
        Some(ClientKind::Bench) if uses(&Family::CuBlasLt) => {
            bail!("cuBLASLt has only the built-in client; leave out --client")
        }
        Some(given) => given,
        None if is_possible && all_have_library && (prefers_builtin || !all_have_bench) => {
            ClientKind::Builtin
        }
        None => ClientKind::Bench,
    };
    for build in builds {
        build.client = client;
    }
    Ok(())
}

/// Whether two builds have one library, and their benchmark programs load other code beside it. The
/// built-in client would miss that difference.
fn differ_only_in_their_clients(builds: &[&mut Build]) -> bool {
    let [one, other] = builds else { return false };
    let loads_the_same =
        |name: &str| Some(one.programs.get(name)?.loads_the_same_as(other.programs.get(name)?));
    Family::ALL.iter().map(|family| family.about()).any(|about| {
        let (Some(builtin), Some(bench)) = (about.builtin, about.programs.first()) else {
            return false;
        };
        loads_the_same(builtin.library.name) == Some(true)
            && loads_the_same(bench.name) == Some(false)
    })
}

/// The library that the built-in client would load for a build.
pub fn of(family: Family, build: &Build) -> Result<Option<Installed>> {
    let mut build = build.clone();
    let bench = bench_of(family, &mut build)?;
    add(family, &mut build, bench.as_ref(), true)?;
    Ok(build.program_with_library(family).filter(|found| found.opening.is_some()).cloned())
}

/// The library's own benchmark program, if the build has it.
fn bench_of(family: Family, build: &mut Build) -> Result<Option<Installed>> {
    let Some(program) = family.about().programs.first() else { return Ok(None) };
    if !build.programs.contains_key(program.name)
        && let Some(path) = builds::locate(program, build)
    {
        build.programs.insert(program.name.to_owned(), builds::inspect(program, path, build)?);
    }
    Ok(build.programs.get(program.name).cloned())
}

/// Beside a benchmark program, the library is the one that it loads, since no other is that build.
fn add(
    family: Family,
    build: &mut Build,
    bench: Option<&Installed>,
    may_search: bool,
) -> Result<()> {
    let about = family.about();
    let (Some(builtin), Some(shared)) = (about.builtin, &about.shared_library) else {
        return Ok(());
    };
    if build.programs.contains_key(builtin.library.name) {
        return Ok(());
    }
    let installed = if let Some(image) = &build.image {
        inspect_image(family, image, build)?
    } else if let Some(opening) = bench.and_then(|bench| opening_like(bench, shared)) {
        inspect(family, opening, build)?
    } else if may_search && let Some(library) = locate(shared, build)? {
        inspect(family, Opening { library, ..Opening::default() }, build)?
    } else {
        return Ok(());
    };
    build.programs.insert(builtin.library.name.to_owned(), installed);
    Ok(())
}

/// Named places are the only ones searched.
pub fn locate(shared: &SharedLibrary, build: &Build) -> Result<Option<PathBuf>> {
    if build.dirs.is_empty() {
        return find::in_usual_places(shared);
    }
    for place in &build.dirs {
        if let Some(file) = find::within(place, shared)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// Loads the library with the program's own linker and from its folders. `None` for a script, which
/// may set anything before it starts the program.
fn opening_like(bench: &Installed, shared: &SharedLibrary) -> Option<Opening> {
    let library = bench.objects.iter().find(|object| shared.is_file(object))?.clone();
    let loader = Loader { linker: linker_of(&bench.path)?, folders: folders_of(&bench.objects) };
    Some(Opening { library, loader: Some(loader), ..Opening::default() })
}

fn linker_of(program: &Path) -> Option<PathBuf> {
    let file = object::ReadCache::new(std::fs::File::open(program).ok()?);
    let name = object::File::parse(&file).ok()?.section_by_name(".interp")?.data().ok()?;
    Some(std::ffi::CStr::from_bytes_until_nul(name).ok()?.to_str().ok()?.into())
}

/// A folder comes late if it has namesakes of objects that were loaded from elsewhere.
fn folders_of(objects: &[PathBuf]) -> Vec<PathBuf> {
    let namesakes = |folder: &PathBuf| {
        let has_other = |object: &&PathBuf| {
            let namesake = folder.join(object.file_name().unwrap_or_default()).canonicalize();
            namesake.is_ok_and(|namesake| object.canonicalize().is_ok_and(|own| own != namesake))
        };
        objects.iter().filter(has_other).count()
    };
    let folders: IndexSet<_> = objects.iter().filter_map(|object| object.parent()).collect();
    let mut folders = Vec::from_iter(folders.into_iter().map(Path::to_owned));
    folders.sort_by_cached_key(namesakes);
    folders
}

fn describing(family: Family, opening: &Opening, build: &Build) -> Process {
    build.with_variables(opening.process(family, build, None, None).args(["--describe"]))
}

fn description_in(said: &Finished, place: &str) -> Result<Description> {
    ensure!(
        said.end == End::Exited(0),
        "cannot load {place}: the built-in client {}",
        said.complaint()
    );
    serde_json::from_str(&said.stdout).with_context(|| format!("cannot load {place}"))
}

fn inspect(family: Family, opening: Opening, build: &Build) -> Result<Installed> {
    let (said, objects) = loaded::observe(describing(family, &opening, build))?;
    let Description { version, .. } = description_in(&said, &opening.library.to_string_lossy())?;
    let loads = loaded::of_program(family, &objects, build);
    let library =
        loads.first().filter(|first| first.is_gemm_library()).context("it was not seen to load")?;
    let (path, sha1) = (opening.library.clone(), library.fingerprint.clone());
    Ok(Installed {
        path,
        sha1,
        loads,
        opening: Some(Opening { version, ..opening }),
        ..Installed::default()
    })
}

fn inspect_image(family: Family, image: &Image, build: &Build) -> Result<Installed> {
    let mut opening = Opening::default();
    let mut said = describing(family, &opening, build).run()?;
    // perfctl was built with a newer C library than the image has, so it brings its own.
    if said.stderr.contains("GLIBC_") {
        let own = std::env::current_exe()?;
        let folders = folders_of(&loaded::linked(&own, &Build::default()));
        opening.loader = linker_of(&own).map(|linker| Loader { linker, folders });
        said = describing(family, &opening, build).run()?;
    }
    let place = format!("{} from {}", family.about().title, build.dirs[0].display());
    let Description { library, version, fingerprint } = description_in(&said, &place)?;
    let sha1 = fingerprint.unwrap_or_default();
    let path = image.path_of(&library);
    let mut loads = vec![
        Loaded { path: path.clone(), fingerprint: sha1.clone(), link: None },
        // It stands for the kernels, and for all else that the library needs.
        Loaded { path: image.path_of("/".as_ref()), fingerprint: image.id.clone(), link: None },
    ];
    loads.extend(loaded::of_program(family, &[], build));
    let opening = Some(Opening { library, version, ..opening });
    Ok(Installed { path, sha1, loads, opening, ..Installed::default() })
}
