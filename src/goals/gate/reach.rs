//! Which problems a change can reach: those that get another solution, or whose code differs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::sameness;
use crate::clients::{Build, Client, Family, Installed, SharedLibrary, Status};
use crate::digest::Digest;
use crate::engine::{Pending, Replay, Step, estimate};
use crate::store::{Manifest, Purpose, Record, Side};
use crate::text::files_under;

/// A call this short is mostly the host's work, so a change to the host library can show in it.
const HOST_BOUND_SECONDS: f64 = 2e-5;
/// Before any pair, since the probes say which pairs matter.
const PRIORITY: f64 = 400.0;
/// Every Tensile solution's name starts with this.
const NAME_START: &[u8] = b"Cijk_";

/// How the files of two builds differ.
#[derive(Default, Serialize, Deserialize)]
pub struct Reach {
    /// Digests of the names of the solutions whose code object differs.
    solutions: BTreeSet<Digest>,
    /// Kernels differ that cannot be tied to their solutions.
    all_kernels: bool,
    pub host_library: bool,
    /// A variable differs, which can change how any kernel is launched.
    #[serde(default)]
    pub variables: bool,
}

pub fn can_probe(client: &dyn Client) -> bool {
    client.names_kernel() || client.can_generate_only()
}

impl Reach {
    pub fn of(manifest: &Manifest) -> Self {
        let variables =
            variables_of(manifest.build_of(Side::Base)) != variables_of(&manifest.build);
        let mut reach = Self { variables, ..Self::default() };
        let mut folders = BTreeSet::new();
        for (name, new) in &manifest.build.programs {
            let Some(base) = manifest.build_of(Side::Base).programs.get(name) else { continue };
            reach.host_library |= libraries(base) != libraries(new);
            let base = kernel_folders(base);
            let new = kernel_folders(new);
            reach.all_kernels |= base.len() != new.len();
            folders.extend(base.into_iter().zip(new).filter(|(base, new)| base != new));
        }
        let arch = manifest.arch.as_ref().map_or("", |arch| arch.name());
        for (base, new) in folders {
            reach.add_code_objects(base, new, arch);
        }
        reach
    }

    fn add_code_objects(&mut self, base: &Path, new: &Path, arch: &str) {
        for file in files_under(new) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_code = name.ends_with(".co") || name.ends_with(".hsaco");
            // These hold no GEMM.
            let is_other_work = name.starts_with("extop") || name.contains("Transform");
            let is_other_arch = name.contains("gfx") && !name.contains(arch);
            if !is_code || is_other_work || is_other_arch {
                continue;
            }
            let old = base.join(file.strip_prefix(new).unwrap_or(&file));
            if have_same_bytes(&old, &file) {
                continue;
            }
            match solutions_in(&file.with_extension("dat")) {
                Some(solutions) => self.solutions.extend(solutions),
                None => self.all_kernels = true,
            }
        }
    }

    /// Whether the change can reach a problem. Each side is asked which code it runs, if it can say.
    pub fn includes(&self, manifest: &Manifest, job: usize, replay: &mut Replay) -> Pending<bool> {
        let spec = &manifest.plan.jobs[job].problem.spec;
        let client = manifest.build.client(spec);
        if self.variables
            || client.program() != manifest.build_of(Side::Base).client(spec).program()
        {
            return Ok(true);
        }
        if !can_probe(client) {
            return Ok(runs_other_code(manifest, client));
        }
        let probe =
            |side| Step { purpose: Purpose::Probe, side, priority: PRIORITY, ..Step::default() };
        let base = replay.launch(probe(Side::Base))?;
        let new = replay.launch(probe(Side::New))?;
        if base.status() != Status::Ok || new.status() != Status::Ok {
            return Ok(true);
        }
        if let Some(code) = new.measurement.generated_code {
            return Ok(base.measurement.generated_code != Some(code));
        }
        let Some(name) = solution_name(new) else { return Ok(true) };
        let is_host_bound =
            estimate::call_seconds(spec, manifest.arch.as_ref()) < HOST_BOUND_SECONDS;
        Ok(solution_name(base) != Some(name)
            || self.all_kernels
            || self.solutions.contains(&Digest::of(name))
            || self.host_library && is_host_bound)
    }
}

/// An override file only picks solutions, which a probe sees.
fn variables_of(build: &Build) -> BTreeMap<&str, &str> {
    let mut variables = sameness::settings(build);
    variables.retain(|name, _| !SharedLibrary::is_override_variable(name));
    variables
}

pub fn solution_name(record: &Record) -> Option<&str> {
    record.facts()?.solution_name.as_deref()
}

/// For a client that cannot say which kernel it runs, any difference may matter.
fn runs_other_code(manifest: &Manifest, client: &dyn Client) -> bool {
    let base = manifest.build_of(Side::Base);
    let new = &manifest.build;
    let programs = base.programs.get(&client.program_name(base));
    match programs.zip(new.programs.get(&client.program_name(new))) {
        // A user's program may load anything.
        Some((old, own)) if client.program().family != Family::User => {
            base.env != new.env || old.sha1 != own.sha1 || !old.loads_the_same_as(own)
        }
        _ => true,
    }
}

fn libraries(program: &Installed) -> Vec<&str> {
    let loads = program.loads.iter();
    let loads = loads.filter(|loaded| loaded.is_library_or_kernels() && loaded.path.is_file());
    loads.map(|loaded| loaded.fingerprint.as_str()).collect()
}

/// rocBLAS can load hipBLASLt, and then has the kernels of both.
fn kernel_folders(program: &Installed) -> Vec<&Path> {
    program.loads.iter().map(|loaded| loaded.path.as_path()).filter(|path| path.is_dir()).collect()
}

fn have_same_bytes(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) if one == other => true,
        (Ok(one), Ok(other)) => match (Digest::of_file(&one), Digest::of_file(&other)) {
            (Ok(one), Ok(other)) => one == other,
            _ => false,
        },
        _ => false,
    }
}

/// The solutions of a code object are named in the table beside it. `None` if none can be read.
fn solutions_in(table: &Path) -> Option<Vec<Digest>> {
    let bytes = std::fs::read(table).ok()?;
    let mut solutions = Vec::new();
    for start in memchr::memmem::find_iter(&bytes, NAME_START) {
        // The table is MessagePack, in which the byte after a name is the next key's marker.
        let length = bytes[start..].iter().take_while(|byte| byte.is_ascii_graphic()).count();
        solutions.push(Digest::of(&bytes[start..start + length]));
    }
    (!solutions.is_empty()).then_some(solutions)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A table with one solution, as MessagePack has it: `{"name": NAME, "index": 1}`.
    fn table(name: &str) -> Vec<u8> {
        [b"\x82\xa4name\xd9", &[name.len() as u8][..], name.as_bytes(), b"\xa5index\x01"].concat()
    }

    #[test]
    fn a_changed_code_object_reaches_only_its_own_solutions() {
        let [base, new] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for (dir, half) in [(&base, "old"), (&new, "new")] {
            let write = |name: &str, bytes: &[u8]| std::fs::write(dir.path().join(name), bytes);
            write("HH_gfx90a.co", half.as_bytes()).unwrap();
            write("HH_gfx90a.dat", &table("Cijk_HH_MT64")).unwrap();
            write("SS_gfx90a.co", b"same").unwrap();
            write("SS_gfx90a.dat", &table("Cijk_SS_MT64")).unwrap();
            write("Kernels-gfx942.hsaco", half.as_bytes()).unwrap();
        }
        let mut reach = Reach::default();
        reach.add_code_objects(base.path(), new.path(), "gfx90a");
        assert_eq!(reach.solutions, BTreeSet::from([Digest::of("Cijk_HH_MT64")]));
        assert!(!reach.all_kernels);

        reach.add_code_objects(base.path(), new.path(), "gfx942");
        assert!(reach.all_kernels, "a code object with no table may hold any kernel");
    }
}
