//! Turns suite files into sweeps.

mod axes;
mod presets;
mod schema;
mod sizes;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use presets::{FieldValues, Presets};
pub use schema::schema;
use source::{MAX_DEPTH, Node, Origin, Source, items};

use super::{bind_files, builtin};
use crate::problem::command::Words;
use crate::problem::field::FieldType;
use crate::problem::sweep::Patch;
use crate::problem::{Arch, Axis, Generation, Layer, MAX_PROBLEMS, Problem, Spec, Sweep};
use crate::workload;

const MAX_INCLUDES: usize = 10_000;

const FILE_KEYS: [&str; 5] = ["description", "import", "presets", "include", "problems"];
const ENTRY_KEYS: [&str; 10] =
    ["kind", "include", "arch", "command", "use", "fields", "sweep", "where", "args", "calls"];

pub struct Loader<'a> {
    arch: &'a Arch,
    workloads: &'a workload::InputOptions,
    sources: HashMap<String, Rc<Source>>,
    /// The files being read, outermost first.
    within: Vec<String>,
    includes: usize,
    /// An entry's `arch` decided something, so the architecture mattered.
    pub consulted_arch: bool,
    /// The GEMMs of the workloads so far that could not be read.
    pub unread: Vec<workload::LeftOut>,
    /// Of the GPUs that the override files so far were tuned on.
    pub compute_units: BTreeSet<u32>,
    /// Those of the models so far, for which `load` gives no sweeps.
    pub layers: Vec<Layer>,
    /// The types and layouts that were guessed so far.
    pub assumed: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(arch: &'a Arch, workloads: &'a workload::InputOptions) -> Self {
        Self {
            arch,
            workloads,
            sources: HashMap::new(),
            within: Vec::new(),
            includes: 0,
            consulted_arch: false,
            unread: Vec::new(),
            compute_units: BTreeSet::new(),
            layers: Vec::new(),
            assumed: Vec::new(),
        }
    }

    /// What a word on the command line names: a file, a folder, `-`, or a built-in suite.
    pub fn load(&mut self, name: &str) -> Result<Vec<Sweep>> {
        let path = Path::new(name);
        let builtin = builtin::find(name);
        // A folder that happens to have a suite's name does not hide the suite; `./name` reaches it.
        if name == "-" || path.exists() && !(path.is_dir() && builtin.is_ok()) {
            let workloads = self.workloads;
            if workloads.since_logic.is_some() || workload::logic::recognises(path) {
                self.consulted_arch = true;
                let since = workloads.since_logic.as_deref();
                return workload::logic::read(path, since, self.arch, &mut self.unread);
            }
            let read =
                workload::load(path, workloads, &mut |path, text| self.load_text(path, text))?;
            self.unread.extend(read.left_out);
            self.compute_units.extend(read.compute_units);
            self.assumed.extend(read.assumed);
            for layer in read.layers {
                let layer = self.in_own_fp8(layer)?;
                self.layers.push(layer);
            }
            return Ok(read.sweeps);
        }
        ensure!(
            !name.starts_with(['.', '/']) && path.extension().is_none(),
            "there is no file or folder {name}"
        );
        let source = self.source(Origin::Builtin(builtin?))?;
        ensure!(
            self.workloads.since_logic.is_none(),
            "--since-logic needs library logic, and {name} is a built-in suite"
        );
        self.sweeps_of(&source)
    }

    /// Servers convert a checkpoint's fp8 to the form that the GPU has.
    fn in_own_fp8(&mut self, layer: Layer) -> Result<Layer> {
        if layer.template.spec.get("a_type") != Some("f8_r".into()) {
            return Ok(layer);
        }
        self.consulted_arch = true;
        let own = if self.arch.generation() == Generation::Cdna3 { "f8_fnuz_r" } else { "f8_r" };
        let template = layer.template.edited(|spec| spec.set("input_type", &own.into()))?;
        Ok(Layer { template, ..layer })
    }

    /// The sweeps of a suite file whose text is already read.
    fn load_text(&mut self, path: &Path, text: String) -> Result<Vec<Sweep>> {
        self.sweeps_of(&Source::parse(Origin::File(path.to_owned()), text)?)
    }

    /// A built-in suite's own description.
    pub fn description(suite: builtin::Builtin) -> Result<String> {
        let source = Source::read(Origin::Builtin(suite))?;
        let [description, ..] = source.root().keys(FILE_KEYS)?;
        description.map_or(Ok(String::new()), |node| node.text())
    }

    fn source(&mut self, origin: Origin) -> Result<Rc<Source>> {
        let identity = origin.identity();
        if let Some(source) = self.sources.get(&identity) {
            return Ok(Rc::clone(source));
        }
        let source = Rc::new(Source::read(origin)?);
        self.sources.insert(identity, Rc::clone(&source));
        Ok(source)
    }

    fn named_source(&mut self, name: &Node) -> Result<Rc<Source>> {
        let origin = name.blame(name.source.origin.resolve(&name.text()?))?;
        self.source(origin)
    }

    fn sweeps_of(&mut self, source: &Source) -> Result<Vec<Sweep>> {
        let [description, import, own_presets, include, problems] =
            source.root().keys(FILE_KEYS)?;
        let imported = items(&import)
            .iter()
            .map(|name| self.named_source(name))
            .collect::<Result<Vec<_>>>()?;
        let mut presets = Presets::default();
        for other in &imported {
            let [_, _, section, ..] = other.root().keys(FILE_KEYS)?;
            section.iter().try_for_each(|section| presets.add(section))?;
        }
        own_presets.iter().try_for_each(|section| presets.add(section))?;

        self.within.push(source.origin.identity());
        let mut sweeps = self.included(&include)?;
        if let Some(include) = &include {
            self.check_sizes(&mut sweeps, include)?;
        }
        let description = description.as_ref().and_then(|node| node.value.as_str());
        let may_omit_sizes = description.is_some_and(sizes::may_be_omitted_under);
        if let Some(problems) = &problems {
            source.each_entry(problems, |entry| {
                sweeps.extend(self.entry(entry, &presets, may_omit_sizes)?);
                refuse_too_many(&sweeps, entry)
            })?;
        }
        self.within.pop();
        Ok(sweeps)
    }

    fn included(&mut self, names: &Option<Node>) -> Result<Vec<Sweep>> {
        let mut sweeps = Vec::new();
        for name in items(names) {
            let source = self.named_source(&name)?;
            self.includes += 1;
            if self.within.contains(&source.origin.identity()) {
                return Err(name.error(format_args!("{} includes itself", source.origin.name())));
            }
            if self.within.len() > MAX_DEPTH || self.includes > MAX_INCLUDES {
                return Err(name.error(format_args!(
                    "includes are past the limit of {MAX_INCLUDES}, or {MAX_DEPTH} deep"
                )));
            }
            sweeps.extend(self.sweeps_of(&source)?);
            refuse_too_many(&sweeps, &name)?;
        }
        Ok(sweeps)
    }

    /// An included suite may leave sizes to the one that includes it, so only the outermost refuses.
    fn check_sizes(&self, sweeps: &mut [Sweep], at: &Node) -> Result<()> {
        for sweep in sweeps {
            let Some(fault) = sizes::fault(sweep) else { continue };
            if sweep.origin == at.source.origin.name() {
                sweep.origin = at.place();
            }
            ensure!(self.within.len() > 1, "{}: {fault}", sweep.origin);
        }
        Ok(())
    }

    fn entry<'s>(
        &mut self,
        entry: &Node<'s>,
        presets: &Presets<'s>,
        may_omit_sizes: bool,
    ) -> Result<Vec<Sweep>> {
        let [kind, include, arch, command, used, fields, axes, conditions, args, calls] =
            entry.keys(ENTRY_KEYS)?;
        let mut sweeps = match (&kind, &include) {
            (Some(kind), None) => {
                let base = kind.blame(Spec::of_kind(&kind.text()?))?;
                vec![Sweep { by_time: true, ..Sweep::single(base, entry.source.origin.name()) }]
            }
            (None, Some(_)) => self.included(&include)?,
            _ => return Err(entry.error("an entry needs either `kind` or `include`")),
        };
        let mut settings = FieldValues::default();
        for node in used.iter().chain(&fields) {
            settings.0.extend(presets.settings(node)?.0);
        }
        let patch = settings.patch();
        for sweep in &mut sweeps {
            let axes_before = sweep.axes.len();
            if let Some(command) = &command {
                command.blame(sweep.base.set("command", command.value))?;
            }
            settings.apply(&mut sweep.base)?;
            sweep.stop_varying(&patch);
            let given = if may_omit_sizes { sizes::all() } else { sizes::given_by(&patch) };
            sweep.given_sizes.extend(given);
            if let Some(axes) = &axes {
                let mut axes = axes::read(axes, presets, &sweep.base)?;
                for patch in axes.iter().filter_map(|axis| axis.choices.first()) {
                    sweep.stop_varying(patch);
                }
                if matches!(sweep.base, Spec::Matmul(_)) {
                    axes::keep_given_types(&mut axes, &settings);
                }
                // The entry's own axes are the outer loops.
                sweep.axes.splice(..0, axes);
            }
            for condition in items(&conditions) {
                sweep.conditions.push(condition.blame(condition.text()?.parse())?);
            }
            if let Some(args) = &args {
                let mut words = Words::default();
                args.blame(words.assign(args.value))?;
                sweep.args.extend_from_slice(&words.0);
            }
            if let Some(calls) = &calls {
                let written =
                    calls.value.as_str().and_then(|text| crate::quantity::calls(text).ok()?);
                let value = written.map_or_else(|| calls.value.clone(), Into::into);
                calls.blame(sweep.calls.assign(&value).context("calls"))?;
            }
            sweep.by_time = match entry.source.origin {
                Origin::Builtin(_) => true,
                Origin::File(_) => {
                    let own_axes = &sweep.axes[..sweep.axes.len() - axes_before];
                    sweep.by_time && !sets_count(&sweep.base, &patch, own_axes)
                }
            };
            entry.blame(bind(sweep, entry.source.origin.dir()))?;
            check(sweep, entry)?;
        }
        self.check_sizes(&mut sweeps, entry)?;
        // Entries for other GPUs are checked too, so that a mistake does not wait for that GPU.
        Ok(if self.applies(&arch)? { sweeps } else { Vec::new() })
    }

    /// Patterns such as `gfx94*`; one that starts with `!` excludes.
    fn applies(&mut self, patterns: &Option<Node>) -> Result<bool> {
        let mut wanted = None;
        let mut excluded = false;
        for node in items(patterns) {
            let text = node.text()?.to_lowercase();
            let (negated, pattern) =
                text.strip_prefix('!').map_or((false, text.as_str()), |pattern| (true, pattern));
            let product = pattern.parse::<Arch>();
            let pattern = product.as_ref().map_or(pattern, Arch::name);
            let has_wildcard = pattern.contains(['*', '?', '[']);
            let is_valid = product.is_ok()
                || has_wildcard && (pattern.starts_with("gfx") || pattern.starts_with('*'));
            let pattern = match glob::Pattern::new(pattern) {
                Ok(pattern) if is_valid => pattern,
                _ => {
                    return Err(node.error(format_args!(
                        "`{text}` is not an architecture or a pattern such as gfx94*"
                    )));
                }
            };
            let matches = pattern.matches(self.arch.name());
            if negated {
                excluded |= matches;
            } else {
                wanted = Some(wanted.unwrap_or(false) || matches);
            }
            self.consulted_arch = true;
        }
        Ok(wanted.unwrap_or(true) && !excluded)
    }
}

/// Whether the fields or any choice name an iteration count, even at its default value.
fn sets_count(base: &Spec, fields: &Patch, axes: &[Axis]) -> bool {
    let swept = axes.iter().flat_map(|axis| &axis.choices).flatten();
    let names: HashSet<_> = fields.iter().chain(swept).map(|(name, _)| name).collect();
    names.into_iter().any(|name| base.is_count(name))
}

fn refuse_too_many(sweeps: &[Sweep], at: &Node) -> Result<()> {
    if sweeps.len() as u128 > MAX_PROBLEMS {
        return Err(
            at.error(format_args!("the suite is past the limit of {MAX_PROBLEMS} problems"))
        );
    }
    Ok(())
}

/// Ties the base, and each choice that names a Tensile config, to its files.
fn bind(sweep: &mut Sweep, dir: &Path) -> Result<()> {
    bind_files(&mut sweep.base, dir)?;
    if !matches!(sweep.base, Spec::Tensile(_)) {
        return Ok(());
    }
    let choices = sweep.axes.iter_mut().flat_map(|axis| &mut axis.choices);
    for patch in
        choices.filter(|patch| patch.iter().any(|(name, _)| name.eq_ignore_ascii_case("config")))
    {
        let mut spec = sweep.base.clone();
        patch.iter().try_for_each(|(name, value)| spec.set(name, value))?;
        bind_files(&mut spec, dir)?;
        patch.extend(
            ["config", "config_sha1"]
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), spec.get(name)?))),
        );
    }
    Ok(())
}

/// Gives later errors the entry's line. Finding a line is slow, so a single problem is checked now
/// instead; so is a small sweep, and a built-in one is checked by the tests.
fn check(sweep: &mut Sweep, entry: &Node) -> Result<()> {
    const SMALL: u128 = 1000;
    match entry.source.origin {
        Origin::Builtin(_) => {}
        Origin::File(_) if sweep.size() > SMALL => sweep.origin = entry.place(),
        Origin::File(_) => {
            for index in 0..sweep.size() {
                let spec = entry.blame(sweep.spec_at(&sweep.coordinates(index)))?;
                entry.blame(spec.map(|spec| Problem::check(spec, &sweep.args)).transpose())?;
            }
        }
    }
    Ok(())
}
