//! The trial library: the new entries alone, as TensileCreateLibrary builds them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::entries::{NewEntry, NewLogic};
use crate::clients::tensile::checkout::{Checkout, PYTHON_PATH};
use crate::clients::tensile::create_library::{LAUNCHER, compiler_args, layout_options};
use crate::clients::tensile::effort::Effort;
use crate::clients::tensile::logic::match_table;
use crate::clients::tensile::{Dialect, benchmark};
use crate::clients::{Build, Facts};
use crate::digest::Digest;
use crate::engine::{BudgetSpent, Setup, builds, estimate};
use crate::machine::lock;
use crate::process::{End, Process, signals};
use crate::text::{self, counted, files_under};

/// Beside the runs, since a run is planned from the library, and several may use one.
pub const FOLDER: &str = "trial-libraries";
const LOGIC: &str = "logic";
/// Within the package, from TensileLite 5. hipBLASLt's build stops at logic that it rejects.
const CHECKER: &str = "bin/TensileLogic";
/// Held during a build. Its time says when the library was last used.
pub const LOCK: &str = "build.lock";
/// Written last, so that it marks a whole build.
const RECORD: &str = "trial.json";

#[derive(Default, Serialize, Deserialize)]
pub struct TrialLibrary {
    /// What it was built from.
    pub logic: PathBuf,
    /// The folder that the library is told to load its kernels from.
    pub library: PathBuf,
    /// For each solution index of the library, the logic file and the position there. JSON
    /// has only text for keys. Classic Tensile writes no such table.
    sources: HashMap<String, (PathBuf, usize)>,
}

pub fn checkout(build: &Build) -> Result<Checkout> {
    let checkout = match (&build.tensile, builds::locate(&benchmark::PROGRAM, build)) {
        (Some(dir), _) => Checkout::find(dir)?,
        (None, Some(program)) => Checkout::of_program(&program),
        (None, None) => bail!(
            "a proof builds a library; give --tensile a checkout of hipBLASLt, or of Tensile for rocBLAS"
        ),
    };
    let package = checkout.package.display();
    ensure!(checkout.package.join(LAUNCHER).is_file(), "{package} has no {LAUNCHER}");
    Ok(checkout)
}

impl TrialLibrary {
    /// A library that the same Tensile has built from the same logic is used again.
    pub fn build(new: &NewLogic, setup: &Setup, args: &[String]) -> Result<Self> {
        let checkout = checkout(&setup.build)?;
        let texts: Vec<_> =
            new.files.iter().map(|(path, file)| (path, file.logic.to_yaml())).collect();
        let sources = sources_of(&checkout)?;
        let imports = checkout.python_path(&setup.build);
        let name =
            Digest::of(format!("{texts:?} {args:?} {:?} {imports} {sources}", setup.build.env));
        let dir = std::path::absolute(&setup.rundir)?.join(FOLDER).join(name.to_string());
        let program = |within: &str| {
            let process = Process::new(checkout.package.join(within)).cwd(&dir);
            // TensileLite 4 cannot read logic by a relative path.
            setup.build.with_variables(process).env(PYTHON_PATH, &imports).args([dir.join(LOGIC)])
        };
        let process = program(LAUNCHER)
            .args([dir.join("build")])
            .args(["HIP".to_owned(), format!("--architecture={}", new.arch)])
            .args(layout_options(checkout.dialect == Dialect::Lite5))
            .args(args);
        if setup.dry_run {
            tracing::info!("the new side would load the library of: {}", process.shell_line());
            return Ok(Self::default());
        }
        fs::create_dir_all(&dir)
            .with_context(|| format!("cannot create {}; choose another --rundir", dir.display()))?;
        // Another perfctl may be building the same one.
        let _turn = lock::wait_for_file(&dir.join(LOCK), "building", || {
            ensure!(signals::received().is_none(), "interrupted");
            ensure!(setup.budget.has_time_left(), not_built());
            Ok(())
        })?;
        let earlier = fs::read(dir.join(RECORD)).ok();
        let earlier: Option<Self> = earlier.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if let Some(trial) =
            earlier.filter(|it| it.library.starts_with(&dir) && it.library.is_dir())
        {
            tracing::info!("using the trial library in {}", text::as_typed(&dir).display());
            return Ok(trial);
        }
        ensure!(setup.budget.has_time_left(), not_built());
        for (path, text) in &texts {
            crate::files::replace(&dir.join(LOGIC).join(path), text.as_bytes())?;
        }
        let solutions = new.files.values().map(|file| file.logic.solution_count()).sum();
        let seconds = Effort::of_solutions(solutions as f64).seconds();
        if checkout.package.join(CHECKER).is_file() {
            let check = program(CHECKER).args(["--check-all"]).args(compiler_args(args));
            run(check, "TensileLogic", &dir.join("check.log"), seconds, setup)
                .context("the logic did not pass the check that hipBLASLt's build starts with")?;
        }
        let log = dir.join("build.log");
        tracing::info!(
            "building a trial library of {}, which takes about {}; its log is {}",
            counted(solutions, "solution"),
            text::duration(Duration::from_secs_f64(seconds)),
            text::as_typed(&log).display()
        );
        // What a build that was cut short left could pass for this one's.
        let _ = fs::remove_dir_all(dir.join("build"));
        let _ = fs::remove_file(dir.join("MatchTable.yaml"));
        run(process, "TensileCreateLibrary", &log, seconds, setup)?;
        let trial = Self::read(&dir, &new.arch, checkout.dialect)?;
        fs::write(dir.join(RECORD), serde_json::to_vec(&trial)?)?;
        Ok(trial)
    }

    fn read(dir: &Path, arch: &str, dialect: Dialect) -> Result<Self> {
        let log = dir.join("build.log");
        let lacks = |what: &str| {
            format!("TensileCreateLibrary exited with 0 but wrote no {what}; see {}", log.display())
        };
        let table = format!("TensileLibrary_lazy_{arch}.");
        let is_table = |file: &PathBuf| {
            file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&table))
        };
        let found = files_under(&dir.join("build")).into_iter().find(is_table);
        let library = found.with_context(|| lacks(&format!("library for {arch}")))?;
        let mut sources = HashMap::new();
        if dialect.is_lite() {
            let table = match_table::find(dir).ok().with_context(|| lacks("MatchTable.yaml"))?;
            for (index, source) in match_table::read(&table, |_| true)? {
                sources.insert(index.to_string(), (source.file, source.index as usize));
            }
        }
        Ok(Self { logic: dir.join(LOGIC), library: library.with_file_name(""), sources })
    }

    /// Whether a launch on this library ran the entry's solution, if the client says which it ran.
    pub fn ran(&self, entry: &NewEntry, facts: &Facts) -> Option<bool> {
        // A library has one file for a problem type, so rocBLAS's index into that is enough.
        if let Some(position) = facts.logic_index {
            return Some(position as usize == entry.solution);
        }
        let source = self.sources.get(&facts.solution_index?.to_string());
        Some(source.is_some_and(|(file, at)| file.ends_with(&entry.file) && *at == entry.solution))
    }
}

/// A digest of the generator, whose changes are not always committed.
fn sources_of(checkout: &Checkout) -> Result<Digest> {
    let mut digests = Digest::of_file(&checkout.package.join(LAUNCHER))?.to_string();
    for file in files_under(&checkout.package) {
        if file.extension().is_some_and(|ending| ending == "py" || ending == "s") {
            digests += &Digest::of_file(&file)?.to_string();
        }
    }
    Ok(Digest::of(digests))
}

fn not_built() -> anyhow::Error {
    anyhow::Error::new(BudgetSpent).context("the trial library was not built")
}

fn run(process: Process, name: &str, log: &Path, seconds: f64, setup: &Setup) -> Result<()> {
    let given = setup.options.timeout_s.and_then(|it| Duration::try_from_secs_f64(it).ok());
    let mut process = process.timeout(estimate::timeout(seconds).max(given.unwrap_or_default()));
    process.deadline = setup.budget.deadline();
    let finished = process.run_logged(Some(&File::create(log)?))?;
    if finished.end == End::Interrupted && setup.budget.is_overdue() {
        return Err(not_built());
    }
    ensure!(
        finished.end == End::Exited(0),
        "{name} {}; see {}",
        finished.complaint(),
        text::as_typed(log).display()
    );
    Ok(())
}
