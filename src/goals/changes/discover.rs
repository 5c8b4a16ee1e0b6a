//! Asks both libraries about each class of GEMMs that may differ, and sorts the differences.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::files::Files;
use crate::clients::solution_name;
use crate::compare::changes::{ChangeKind, Changes, Tally};
use crate::engine::asking::{Answer, Asker, SLOW_LOOKUP_NS, Solution};
use crate::problem::matmul::Matmul;
use crate::problem::region::{Sizes, random_size};
use crate::process::signals;
use crate::text::counted;

/// Where no table helps, a look-up takes milliseconds. A class gets as many as fit in its time.
const RANDOM_SIZES: std::ops::RangeInclusive<usize> = 100..=2000;
const NS_FOR_RANDOM_SIZES: f64 = 2e8;
/// The sizes that the tables name get far more, which runs out only where the tables go unused.
const NS_FOR_NAMED_SIZES: f64 = 4e9;
const PILOT_SIZES: usize = 30;
const MOST_GRID_ENTRIES: usize = 2000;
/// Of each class, the widest changes are looked at for picks by chance, which cover all that no table has.
const MOST_CHANCE_CHECKS: usize = 3;

const FEWEST_SLOW_SIZES: usize = 3;
const SLOW_LOOKUP_FACTOR: f64 = 5.0;

/// What the sizes of one change have in common. The solution is the new one's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: ChangeKind,
    solution: String,
    exact: Option<Sizes>,
}

pub struct Found {
    pub gemm: Rc<Matmul>,
    pub key: Key,
    pub points: Vec<Sizes>,
    /// How often each was picked there before, by name.
    before: IndexMap<String, usize>,
    after: Option<Rc<Solution>>,
}

pub struct Libraries {
    pub base: Asker,
    pub new: Asker,
    /// The identities of the solutions whose code or settings differ.
    changed_kernels: HashSet<String>,
}

pub struct Discovery {
    pub libraries: Libraries,
    pub found: Vec<Found>,
    /// With nothing planned yet.
    pub changes: Changes,
}

/// With `has_other_host`, the code that chooses differs, or its variables do. `entries` are the GEMMs
/// of the sides' override files.
pub fn discover(
    base: Asker,
    new: Asker,
    has_other_host: bool,
    entries: &[Matmul],
    deadline: Option<Instant>,
) -> Result<Discovery> {
    let is_late = || deadline.is_some_and(|deadline| Instant::now() > deadline);
    let files = Files::compare(base.kernels.as_ref(), new.kernels.as_ref(), &is_late)?;
    let changed_kernels =
        files.tables.iter().flat_map(|table| table.kernels.keys().cloned()).collect();
    let mut classes = IndexMap::new();
    for gemm in
        [new.classes(false), base.classes(false), new.classes(true), base.classes(true)].concat()
    {
        let has_other_files = files.tables.iter().any(|table| is_for(table.gemm.as_ref(), &gemm));
        if has_other_host || files.may_differ_anywhere || has_other_files {
            classes.entry(gemm.class()).or_insert(gemm);
        }
    }
    if !classes.is_empty() {
        tracing::info!("asking both libraries about {} of GEMM", counted(classes.len(), "kind"));
    }
    let libraries = Libraries { base, new, changed_kernels };
    let mut discovery = Discovery { libraries, found: Vec::new(), changes: Changes::default() };
    let mut questions = Vec::from_iter(classes.into_values().map(|gemm| (gemm, Some(&files))));
    questions.extend(entries.iter().map(|gemm| (gemm.clone(), None)));
    let mut seen = HashSet::new();
    let mut unasked = 0;
    for (gemm, files) in questions {
        if is_late() {
            unasked += 1;
        } else if let Err(error) = discovery.add(Rc::new(gemm.clone()), files, &mut seen) {
            anyhow::ensure!(signals::received().is_none(), "interrupted");
            discovery
                .changes
                .gaps
                .push(format!("Nothing is known of {}: {error:#}.", gemm.class()));
        }
    }
    let mut left_out = Vec::new();
    if files.unread > 0 {
        left_out.push(counted(files.unread, "table"));
    }
    if unasked > 0 {
        left_out.push(format!("{} of GEMM", counted(unasked, "kind")));
    }
    if !left_out.is_empty() {
        discovery.changes.gaps.push(format!(
            "The search for changes used its half of the time budget, and left out {}. Give it more time.",
            left_out.join(" and ")
        ));
    }
    discovery.count(&files);
    Ok(discovery)
}

/// Any epilogue of a table's types may be looked up in it.
fn is_for(of_table: Option<&Matmul>, gemm: &Matmul) -> bool {
    of_table.is_some_and(|own| own.types_and_layout() == gemm.types_and_layout())
}

/// The exact entries that differ, and the other sizes: random ones, and those that the tables point to.
fn sizes_to_ask(
    gemm: &Matmul,
    files: &Files,
    libraries: &mut Libraries,
) -> Result<(Vec<Sizes>, Vec<Sizes>)> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut exact = BTreeSet::new();
    let mut named = Vec::new();
    for table in files.tables.iter().filter(|table| is_for(table.gemm.as_ref(), gemm)) {
        exact.extend(&table.exact);
        named.extend(table.kernels.values().flatten());
        named.extend(random.choose_multiple(table.grid.iter().copied(), MOST_GRID_ENTRIES));
    }
    let mut others = random_sizes();
    let mut pilot_ns = 0.0;
    for (_, [old, own]) in libraries.compare(gemm, &others[..PILOT_SIZES])? {
        pilot_ns += old.lookup_ns.max(own.lookup_ns);
    }
    let affordable = |ns: f64| (ns / pilot_ns * PILOT_SIZES as f64) as usize;
    others.truncate(affordable(NS_FOR_RANDOM_SIZES).max(*RANDOM_SIZES.start()));
    others.extend(named.into_iter().take(affordable(NS_FOR_NAMED_SIZES)));
    Ok((exact.into_iter().collect(), others))
}

/// From all over, in the same order on every machine.
fn random_sizes() -> Vec<Sizes> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut sizes = Vec::new();
    for _ in 0..*RANDOM_SIZES.end() {
        let [m, n, k] = [4, 1, 8].map(|least| random_size(&mut random, least, 1 << 15));
        sizes.push([m, n, k, if random.u8(..8) == 0 { random.u64(2..=64) } else { 1 }]);
    }
    sizes
}

impl Libraries {
    /// For each size, how the two differ there, with the baseline's answer and the new one's.
    pub fn compare(
        &mut self,
        gemm: &Matmul,
        sizes: &[Sizes],
    ) -> Result<Vec<(Option<Key>, [Answer; 2])>> {
        let both = self.base.ask(gemm, sizes)?.into_iter().zip(self.new.ask(gemm, sizes)?);
        Ok(both.map(|(old, own)| (self.difference(&old, &own), [old, own])).collect())
    }

    fn difference(&self, old: &Answer, own: &Answer) -> Option<Key> {
        let key =
            |kind, solution: &str| Some(Key { kind, solution: solution.to_owned(), exact: None });
        let before = old.solution.as_ref()?;
        let Some(after) = &own.solution else { return key(ChangeKind::LostSolution, "") };
        if own.lookup_ns > SLOW_LOOKUP_NS.max(SLOW_LOOKUP_FACTOR * old.lookup_ns) {
            key(ChangeKind::SlowLookup, "")
        } else if before.identity != after.identity {
            key(ChangeKind::Pick, &after.identity)
        } else if self.changed_kernels.contains(&after.identity) || self.new.kernels.is_none() {
            key(ChangeKind::Kernel, &after.identity)
        } else {
            None
        }
    }
}

impl Discovery {
    /// Without `files`, it asks only about the GEMM's own size.
    /// `seen` has the changes of earlier classes. One with an epilogue often runs the plain one's kernels.
    fn add(
        &mut self,
        gemm: Rc<Matmul>,
        files: Option<&Files>,
        seen: &mut HashSet<(String, Key)>,
    ) -> Result<()> {
        let (exact, others) = match files {
            Some(files) => sizes_to_ask(&gemm, files, &mut self.libraries)?,
            None => (vec![gemm.sizes()], Vec::new()),
        };
        let sizes = Vec::from_iter(
            IndexSet::<&Sizes>::from_iter(exact.iter().chain(&others)).into_iter().copied(),
        );

        tracing::debug!("asking about {} sizes of {}", sizes.len(), gemm.class());
        let mut groups: IndexMap<Key, Found> = IndexMap::new();
        for (place, (key, [old, own])) in
            self.libraries.compare(&gemm, &sizes)?.into_iter().enumerate()
        {
            let Some(mut key) = key else { continue };
            if key.kind == ChangeKind::Pick && place < exact.len() {
                key = Key { kind: ChangeKind::Entry, exact: Some(sizes[place]), ..key };
            }
            let group = groups.entry(key.clone()).or_insert_with(|| Found {
                gemm: Rc::clone(&gemm),
                key,
                points: Vec::new(),
                before: IndexMap::new(),
                after: own.solution,
            });
            group.points.push(sizes[place]);
            *group
                .before
                .entry(old.solution.map_or_else(String::new, |it| it.name.clone()))
                .or_default() += 1;
        }
        // A look-up that really became slow is so at more than a stray size or two.
        groups.retain(|key, found| {
            key.kind != ChangeKind::SlowLookup
                || found.points.len() >= FEWEST_SLOW_SIZES.min(sizes.len())
        });
        self.leave_out_chance(&gemm, &mut groups)?;
        for (key, group) in groups {
            let is_about_kernels = key.kind >= ChangeKind::Pick;
            let scope = if is_about_kernels { gemm.types_and_layout() } else { gemm.class() };
            if seen.insert((scope, key)) {
                self.found.push(group);
            }
        }
        Ok(())
    }

    /// Two processes of one library could differ as much there, so no timing of it would be evidence.
    fn leave_out_chance(&mut self, gemm: &Matmul, groups: &mut IndexMap<Key, Found>) -> Result<()> {
        let mut picks =
            Vec::from_iter(groups.values().filter(|own| own.key.kind == ChangeKind::Pick));
        picks.sort_by_key(|own| std::cmp::Reverse(own.points.len()));
        let mut by_chance = Vec::new();
        for found in picks.into_iter().take(MOST_CHANCE_CHECKS) {
            let Libraries { base, new, .. } = &mut self.libraries;
            let sizes = found.points[0];
            if new.picks_by_chance(gemm, sizes)? && base.picks_by_chance(gemm, sizes)? {
                by_chance.push(found.key.clone());
            }
        }
        if !by_chance.is_empty() {
            groups.retain(|key, _| !by_chance.contains(key));
            self.changes.notes.push(format!(
                "Some sizes of {} are in neither library's tables, so each process picks by chance there. They were not timed.",
                gemm.class()
            ));
        }
        Ok(())
    }

    fn count(&mut self, files: &Files) {
        let mut counts: IndexMap<_, usize> = IndexMap::new();
        for found in &self.found {
            *counts.entry((found.gemm.class(), found.key.kind)).or_default() += 1;
        }
        let tally = |((class, kind), count)| Tally { class, kind, count };
        self.changes.found = counts.into_iter().map(tally).collect();
        let reached: HashSet<_> = self.found.iter().map(|found| &found.key.solution).collect();
        let unreached =
            self.libraries.changed_kernels.iter().filter(|own| !reached.contains(own)).count();
        if unreached > 0 && self.changes.gaps.is_empty() {
            let kernels = counted(unreached, "more kernel");
            self.changes.notes.push(format!(
                "{kernels} changed, and no size was found at which both sides pick them."
            ));
        }
        let unasked = files.tables.iter().filter(|table| table.gemm.is_none()).count();
        if unasked > 0 {
            let tables = counted(unasked, "table");
            self.changes.notes.push(format!(
                "{tables} of grouped, sparse or swizzled GEMMs changed too. Only a suite that lists such GEMMs times them."
            ));
        }
    }
}

impl Found {
    pub fn what(&self) -> String {
        let after = self.after.as_ref().map_or("", |solution| &solution.name);
        match self.key.kind {
            ChangeKind::LostSolution => "it has no solution now".to_owned(),
            ChangeKind::SlowLookup => "choosing a solution became slow".to_owned(),
            ChangeKind::Kernel => {
                format!("{} has other code or settings", solution_name::short(after))
            }
            ChangeKind::Pick | ChangeKind::Entry => {
                let commonest = self
                    .before
                    .iter()
                    .max_by_key(|(_, count)| **count)
                    .map_or("", |(name, _)| name);
                let [before, after] = solution_name::contrast(commonest, after);
                match self.before.len() - 1 {
                    0 => format!("{before} became {after}"),
                    others => format!("{before} and {} became {after}", counted(others, "other")),
                }
            }
        }
    }
}
