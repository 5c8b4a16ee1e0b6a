//! From logic files to the entries to prove, and the GEMMs that prove each.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::clients::Family;
use crate::clients::tensile::Size;
use crate::clients::tensile::logic::grid::{Grid, Key, Lookup};
use crate::clients::tensile::logic::library::{self, Named};
use crate::clients::tensile::logic::{self, EQUALITY, GRID_BASED, Logic, NEAREST};
use crate::engine::Setup;
use crate::problem::Problem;
use crate::problem::matmul::Matmul;
use crate::suite::{Job, Plan};

/// The most calls to warm up, and to time. A launch makes fewer if they take too long.
const CALLS: u32 = 1000;
/// As when tuning, inputs come from memory and not from the last call's cache.
const ROTATING_MIB: u32 = 512;

/// Logic for one architecture, by its path within a library: `Equality/NAME.yaml`.
pub struct NewLogic {
    pub files: IndexMap<PathBuf, Named>,
    pub arch: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct NewEntries {
    pub tried: Vec<NewEntry>,
    pub unfit: Vec<Unfit>,
    /// How many the shipped logic has already.
    pub unchanged: usize,
}

#[derive(Serialize, Deserialize)]
pub struct NewEntry {
    pub file: PathBuf,
    pub size: Key,
    /// Its solution's position in the trial's copy of the file.
    pub solution: usize,
    pub kernel: Option<String>,
    /// The job that times its own size.
    pub job: usize,
    /// The jobs that time the edges of what it captures.
    pub neighbours: Vec<usize>,
    /// The entries whose sizes it would capture if they were dropped.
    pub bounded_by: Vec<usize>,
}

/// An entry that no timing could prove.
#[derive(Serialize, Deserialize)]
pub struct Unfit {
    pub file: PathBuf,
    pub size: Key,
    pub reason: String,
    /// It cannot work. Otherwise it is only perfctl that cannot time it.
    pub is_ruled_out: bool,
}

/// What the shipped logic has for one new file's GPU and problem type.
#[derive(Default)]
struct Shipped {
    partner: Option<Logic>,
    /// The sizes with an `Equality` entry, which goes before any grid.
    exact: IndexSet<Key>,
}

fn keys(logic: &Logic) -> impl Iterator<Item = Key> {
    logic.entries.iter().map(|entry| entry.size.key())
}

impl NewLogic {
    pub fn read(paths: &[PathBuf], family: Family) -> Result<Self> {
        let mut by_type: IndexMap<String, Vec<Named>> = IndexMap::new();
        let mut archs = IndexSet::new();
        for path in paths {
            let found = logic::files_in(path);
            ensure!(!found.is_empty(), "{} holds no library logic", path.display());
            for file in found {
                let named = Named::read(&file.path)?;
                let path = file.path.display();
                let kind = named.logic.library_type().to_owned();
                match (named.logic.is_lite(), family == Family::HipBlasLt) {
                    (false, true) => bail!(
                        "{path} is classic Tensile's logic, for rocBLAS; give --tensile a checkout of classic Tensile"
                    ),
                    (true, false) => bail!(
                        "{path} is TensileLite's logic, for hipBLASLt; give --tensile a checkout of hipBLASLt"
                    ),
                    _ => {}
                }
                let other = if named.logic.is_lite() { GRID_BASED } else { NEAREST };
                ensure!(
                    [EQUALITY, other].contains(&kind.as_str()),
                    "{path} is {kind} logic; only {EQUALITY} and {other} can be proven"
                );
                archs.insert(file.arch);
                named.join(by_type.entry(kind).or_default());
            }
        }
        let arch = Vec::from_iter(archs.iter().cloned()).join(" and ");
        ensure!(archs.len() == 1, "the logic is for {arch}; prove each on a GPU of its own");
        let mut files = IndexMap::new();
        for (kind, own) in by_type {
            files.extend(own.into_iter().map(|file| (Path::new(&kind).join(&file.name), file)));
        }
        Ok(Self { files, arch })
    }

    /// A library passes over logic for another GPU.
    pub fn ensure_fits_gpu(&self, setup: &mut Setup) -> Result<()> {
        let arch = self.arch.parse()?;
        if let Some(asked) = setup.arch.as_ref().filter(|asked| **asked != arch) {
            bail!("the logic is for {arch}, not {asked}; leave out --arch");
        }
        if !setup.dry_run && setup.options.slurm.is_none() {
            let gpu = &setup.survey().choose(setup.options.devices.as_ref(), Some(&arch))?[0];
            ensure!(gpu.arch == arch, "the logic is for {arch}, and this GPU is a {}", gpu.arch);
            for file in self.files.values() {
                if let (Some(wanted), Some(own)) = (file.logic.compute_units(), gpu.compute_units) {
                    let name = &file.name;
                    ensure!(
                        wanted == u64::from(own),
                        "{name} is for {wanted} compute units, and this GPU has {own}"
                    );
                }
            }
        }
        setup.arch = Some(arch);
        Ok(())
    }

    /// It takes out of the files whatever is not to be tried.
    pub fn entries(&mut self, shipped_logic: Option<&Path>) -> Result<(NewEntries, Plan)> {
        let mut entries = NewEntries::default();
        let mut problems = IndexSet::new();
        for (path, file) in &mut self.files {
            let shipped = Shipped::of(shipped_logic, file)?;
            entries.take_out_untried(path, &mut file.logic, &shipped);
            if !file.logic.entries.is_empty() {
                entries.add(path, &file.logic, &shipped, &mut problems)?;
            }
        }
        self.files.retain(|_, file| !file.logic.entries.is_empty());
        if entries.tried.is_empty() {
            match entries.unfit.first() {
                Some(Unfit { file, size, reason, .. }) => {
                    bail!(
                        "no entry can be proven; for example, {size:?} in {}: {reason}",
                        file.display()
                    )
                }
                None => bail!("there is nothing to prove: the logic has no new entry"),
            }
        }
        let job = |problem| Job { by_time: true, ..Job::new(problem, None) };
        Ok((entries, Plan { jobs: problems.into_iter().map(job).collect() }))
    }
}

impl Shipped {
    fn of(library: Option<&Path>, new: &Named) -> Result<Self> {
        let kind = new.logic.library_type();
        let Some(library) = library else {
            ensure!(
                Lookup::of(kind).is_none(),
                "{} is {kind} logic, so its entries also apply to nearby sizes, and finding those needs the shipped logic; give --shipped-logic or --merge-into",
                new.name
            );
            return Ok(Self::default());
        };
        let partner = library::partner(library, new)?.map(|(_, logic)| logic);
        let mut exact = IndexSet::new();
        let equality = Named { name: new.name.clone(), logic: new.logic.empty_equality() };
        if Lookup::of(kind).is_some()
            && let Some((_, logic)) = library::partner(library, &equality)?
        {
            exact.extend(keys(&logic));
        }
        Ok(Self { partner, exact })
    }

    /// `None` if each entry serves only its own size.
    fn grid(&self, new: &Logic) -> Option<Grid> {
        Some(Grid::of(Lookup::of(new.library_type())?, self.partner.iter().flat_map(keys)))
    }

    fn grid_with(&self, new: &Logic) -> Option<Grid> {
        let all = self.partner.iter().flat_map(keys).chain(keys(new));
        Some(Grid::of(Lookup::of(new.library_type())?, all))
    }
}

/// The GEMM that times the logic's entries, but for its sizes.
fn kind_of(logic: &Logic) -> Result<Matmul> {
    let kind = logic.problem_type();
    if !logic.is_lite() {
        let has_pointers = kind.0.contains_key("StridedBatched") && !kind.is_on("StridedBatched");
        ensure!(!has_pointers, "perfctl cannot time a batch of pointers");
        let conjugates = kind.is_on("ComplexConjugateA") || kind.is_on("ComplexConjugateB");
        ensure!(!conjugates, "perfctl cannot time logic for conjugates");
    }
    kind.matmul()
}

impl NewEntries {
    fn take_out_untried(&mut self, file: &Path, logic: &mut Logic, shipped: &Shipped) {
        let mut old = IndexMap::new();
        if let Some(partner) = &shipped.partner {
            old.extend(partner.entries.iter().map(|it| (it.size.key(), (partner, it.solution))));
        }
        let kind = kind_of(logic);
        let grid = shipped.grid_with(logic);
        let mut seen = IndexSet::new();
        let mut is_tried = Vec::new();
        for entry in &logic.entries {
            let size = entry.size.key();
            let solution = logic.solution(entry.solution);
            let old = old.get(&size).map(|(partner, position)| partner.solution(*position));
            if old.is_some_and(|old| old.digest() == solution.digest()) {
                self.unchanged += 1;
                is_tried.push(false);
                continue;
            }
            let reason = match &kind {
                Err(reason) => Some(reason.to_string()),
                _ if size.contains(&0) => Some("one of its sizes is zero".to_owned()),
                _ if !seen.insert(size) => Some("an earlier entry has its size".to_owned()),
                _ => grid
                    .as_ref()
                    .and_then(|grid| grid_fault(size, &solution, grid, shipped))
                    .map(str::to_owned),
            };
            is_tried.push(reason.is_none());
            if let Some(reason) = reason {
                let file = file.to_owned();
                let is_ruled_out = kind.is_ok();
                self.unfit.push(Unfit { file, size, reason, is_ruled_out });
            }
        }
        logic.retain(|position| is_tried[position]);
    }

    fn add(
        &mut self,
        file: &Path,
        logic: &Logic,
        shipped: &Shipped,
        problems: &mut IndexSet<Problem>,
    ) -> Result<()> {
        let kind = kind_of(logic)?;
        let kind = Matmul { iters: CALLS, cold_iters: CALLS, rotating: ROTATING_MIB, ..kind };
        let mut job_of = |size: Key| -> Result<usize> {
            let matmul = Size::of_key(size).matmul(&kind);
            let problem = Problem::new(matmul, Vec::new());
            let problem = problem.with_context(|| format!("{}: {size:?}", file.display()))?;
            Ok(problems.insert_full(problem).0)
        };
        let first = self.tried.len();
        let sizes = Vec::from_iter(keys(logic));
        let mut old = shipped.grid(logic);
        let merged = shipped.grid_with(logic);
        for entry in &logic.entries {
            let size = entry.size.key();
            let job = job_of(size)?;
            let mut neighbours = Vec::new();
            let mut bounded_by = Vec::new();
            if let (Some(old), Some(merged)) = (&mut old, &merged) {
                let multiples = logic.solution(entry.solution).multiples();
                for edge in merged.edges_in_multiples(size, multiples) {
                    neighbours.push(job_of(edge)?);
                }
                let bounds = bounds_of(size, &sizes, old, merged);
                bounded_by.extend(bounds.iter().map(|position| first + position));
            }
            let solution = entry.solution;
            let kernel = logic.solution(entry.solution).shape();
            let file = file.to_owned();
            self.tried.push(NewEntry { file, size, solution, kernel, job, neighbours, bounded_by });
        }
        Ok(())
    }
}

fn grid_fault(
    size: Key,
    solution: &logic::Solution,
    merged: &Grid,
    shipped: &Shipped,
) -> Option<&'static str> {
    if shipped.exact.contains(&size) {
        Some("a shipped Equality entry for its size takes priority")
    } else if merged.lookup == Lookup::Nearest {
        let why = "another entry has the same M, N and K, and rocBLAS does not look up the batch";
        (merged.serving(size) != Some(size)).then_some(why)
    } else if !solution.takes_any_size() {
        Some(
            "its kernel runs only sizes that are multiples of some number, and GridBased logic needs one that runs any size",
        )
    } else if merged.serving(size) != Some(size) {
        Some("the grid gives its size to another entry")
    } else {
        None
    }
}

/// The positions of the new entries that take sizes which `entry` would have if it came alone.
fn bounds_of(entry: Key, new: &[Key], old: &mut Grid, merged: &Grid) -> Vec<usize> {
    let was_added = old.insert(entry);
    let at_edges: Vec<Key> = old.edges(entry).iter().flat_map(|it| merged.serving(*it)).collect();
    let mut bounds = Vec::new();
    for (position, other) in new.iter().enumerate() {
        // One that replaces a shipped entry leaves that entry behind when it is dropped.
        let is_added = old.serving(*other) != Some(*other);
        if is_added && (at_edges.contains(other) || old.serving(*other) == Some(entry)) {
            bounds.push(position);
        }
    }
    if was_added {
        old.remove(entry);
    }
    bounds
}
