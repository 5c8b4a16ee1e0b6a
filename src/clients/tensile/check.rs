//! Finds what Tensile would refuse, which is an error, or silently ignore, which is a warning.

use serde_json::Value;

use super::config::{self, items};
use super::dialect::major_minor;
use super::problem_type::spells_fnuz;
use super::vocabulary::VOCABULARY;
use super::{Dialect, ProblemType, Target};
use crate::spelling::nearest;
use crate::yaml::Step;

const SECTIONS: &[&str] =
    &["GlobalParameters", "BenchmarkProblems", "LibraryLogic", "LibraryClient", "TestParameters"];
const RETIRED: &[&str] = &[
    "InitialSolutionParameters",
    "BenchmarkForkParameters",
    "JoinParameters",
    "BenchmarkJoinParameters",
];
const LISTS: [&str; 2] = ["BenchmarkCommonParameters", "ForkParameters"];
const TYPE_KEYS: [&str; 5] = ["DataType", "DataTypeA", "DataTypeB", "DataTypeE", "DestDataType"];
const FINAL: &str = "BenchmarkFinalParameters";

pub struct Finding {
    pub is_error: bool,
    pub path: Vec<Step>,
    pub message: String,
}

#[derive(Clone)]
struct Place<'a> {
    value: &'a Value,
    path: Vec<Step>,
}

impl<'a> Place<'a> {
    fn to(&self, step: Step, value: &'a Value) -> Self {
        Self { value, path: self.path.iter().cloned().chain([step]).collect() }
    }

    fn key(&self, key: &str) -> Self {
        self.to(key.into(), &self.value[key])
    }

    fn entries(&self) -> Vec<(&'a str, Self)> {
        self.value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| (key.as_str(), self.key(key)))
            .collect()
    }

    fn items(&self) -> Vec<Self> {
        items(self.value)
            .iter()
            .enumerate()
            .map(|(index, item)| self.to(index.into(), item))
            .collect()
    }
}

struct Checker {
    dialect: Dialect,
    /// The GPU, and whether the user named it. A config's own `LibraryLogic` is only a hint.
    target: Option<(Target, bool)>,
    findings: Vec<Finding>,
}

/// Without a dialect, the config is checked as the one that it fits best.
pub fn check(
    config: &Value,
    dialect: Option<Dialect>,
    target: Option<Target>,
) -> (Dialect, Vec<Finding>) {
    let own = config::target_of(config);
    let target = target.map(|target| (target, true)).or(own.map(|target| (target, false)));
    let checked = |dialect| {
        let mut checker = Checker { dialect, target, findings: Vec::new() };
        checker.config(&Place { value: config, path: Vec::new() });
        (dialect, checker.findings)
    };
    let globals = &config["GlobalParameters"];
    let is_lite5 =
        globals["MinimumRequiredVersion"].as_str().is_some_and(|version| version.starts_with("5."))
            || !globals["UseEffLike"].is_null()
            || !config["Backend"].is_null();
    if let Some(dialect) = dialect.or(is_lite5.then_some(Dialect::Lite5)) {
        return checked(dialect);
    }
    let misfit = |(_, findings): &(Dialect, Vec<Finding>)| {
        (findings.iter().filter(|finding| finding.is_error).count(), findings.len())
    };
    let classic = checked(Dialect::Classic);
    if target.is_some_and(|(target, _)| target.oldest_dialect() == Dialect::Lite5) {
        return std::cmp::min_by_key(checked(Dialect::Lite5), classic, misfit);
    }
    let older = std::cmp::min_by_key(classic, checked(Dialect::Lite4), misfit);
    // lite5 forgives unknown names, so it must know more of the config, not just object less.
    let lite5 = checked(Dialect::Lite5);
    if lite5.1.len() < older.1.len() { lite5 } else { older }
}

impl Checker {
    fn add(&mut self, is_error: bool, place: &Place, message: impl Into<String>) {
        self.findings.push(Finding { is_error, path: place.path.clone(), message: message.into() });
    }

    fn unknown(
        &mut self,
        is_error: bool,
        place: &Place,
        name: &str,
        known: &dyn Fn(Dialect) -> Vec<&'static str>,
    ) {
        let own = known(self.dialect);
        if own.contains(&name) {
            return;
        }
        let dialects = [Dialect::Classic, Dialect::Lite4, Dialect::Lite5];
        let owner = dialects.into_iter().find(|other| known(*other).contains(&name));
        let is_foreign = owner.is_some();
        let mend = match (owner, nearest(name, own)) {
            (Some(owner), _) => format!("it belongs to {}, so remove it", owner.name()),
            (None, Some(near)) => format!("did you mean `{near}`?"),
            (None, None) => "check its spelling".to_owned(),
        };
        // lite5 gains names every month.
        let (is_error, effect) = match (self.dialect, is_error) {
            (Dialect::Lite5, _) if !is_foreign => (false, "may not know"),
            (_, true) => (true, "refuses"),
            _ => (false, "ignores"),
        };
        self.add(is_error, place, format!("{} {effect} `{name}`; {mend}", self.dialect.name()));
    }

    fn unknown_keys(&mut self, place: &Place, known: &dyn Fn(Dialect) -> Vec<&'static str>) {
        place.entries().iter().for_each(|(name, entry)| self.unknown(false, entry, name, known));
    }

    fn config(&mut self, root: &Place) {
        if !root.value.is_object() {
            return self.add(
                true,
                root,
                "this is not a tuning config; expected a mapping with BenchmarkProblems",
            );
        }
        if root.value.get("ProblemType").is_some() {
            return self.add(false, root, "this is the alternate format, which is not checked; Tensile needs --alternate-format for it");
        }
        self.unknown_keys(root, &|dialect| {
            let later: &[&str] = if dialect == Dialect::Lite5 { &["Backend"] } else { &[] };
            [SECTIONS, later].concat()
        });
        if self.dialect == Dialect::Lite5 && !root.value["Backend"].is_null() {
            self.backend(root);
        }
        self.globals(&root.key("GlobalParameters"));
        self.unknown_keys(&root.key("LibraryLogic"), &|dialect| VOCABULARY.logic.of(dialect));
        let problems = root.key("BenchmarkProblems");
        if problems.items().is_empty() {
            self.add(problems.value.is_object(), &problems, "there is nothing to tune; list [problem type, group] pairs under BenchmarkProblems");
        }
        for problem in problems.items() {
            let parts = problem.items();
            let Some((first, kind)) = parts
                .first()
                .and_then(|first| Some((first, ProblemType(first.value.as_object()?.clone()))))
            else {
                self.add(true, &problem, "expected a list of a problem type and then its groups");
                continue;
            };
            self.problem_type(first, &kind);
            parts[1..].iter().for_each(|group| self.group(group, &kind));
            if parts.len() == 1 {
                self.add(
                    false,
                    first,
                    "the problem type has no group, and so no sizes; add one after it",
                );
            }
        }
    }

    fn backend(&mut self, root: &Place) {
        let backend = root.key("Backend");
        self.unknown_keys(&backend, &|_| vec!["Name", "Config"]);
        let name = backend.value["Name"].as_str().unwrap_or_default().to_lowercase();
        if !["ductile", "tensile"].contains(&name.as_str()) {
            return self.add(true, &backend, "Backend needs `Name: Ductile` or `Name: Tensile`");
        }
        let Some(search) = config::Ductile::of(root.value) else { return };
        let settings = backend.key("Config");
        self.unknown_keys(&settings, &|_| VOCABULARY.ductile.iter().map(String::as_str).collect());
        for group in config::groups(root.value) {
            if group.candidates < search.population {
                let message = format!(
                    "a group has {} candidates, fewer than Ductile's population of {}; add values, or lower pop_size",
                    group.candidates, search.population
                );
                self.add(true, &settings, message);
            }
            for (gene, weights) in settings.key("weights").items().iter().flat_map(Place::entries) {
                let given = items(weights.value).len();
                match group.choices.get(gene) {
                    Some(choices) if *choices == given as u64 => {}
                    Some(choices) => {
                        let message = format!("{gene} has {choices} values but {given} weights");
                        self.add(true, &weights, message);
                    }
                    None => self.add(false, &weights, format!("no parameter is named {gene}")),
                }
            }
        }
    }

    fn globals(&mut self, globals: &Place) {
        self.unknown_keys(globals, &|dialect| VOCABULARY.globals(dialect));
        let required = globals.key("MinimumRequiredVersion");
        let own = self.dialect.version();
        let name = self.dialect.name();
        if let Some(version) = required
            .value
            .as_str()
            .and_then(major_minor)
            .filter(|version| version.0 != own.0 || *version > own)
        {
            self.add(
                version.0 != own.0,
                &required,
                format!("{name} {}.{} refuses this version; leave the key out", own.0, own.1),
            );
        }
    }

    fn problem_type(&mut self, place: &Place, kind: &ProblemType) {
        self.unknown_keys(place, &|dialect| VOCABULARY.problem_type.of(dialect));
        let types = kind.letters().join("/");
        if !kind.0.contains_key("DataType") {
            self.add(true, place, "the problem type needs a DataType");
        } else if place.value["OperationType"] == "GEMM"
            && self.dialect != Dialect::Lite5
            && !VOCABULARY.gemm_types.of(self.dialect).contains(&types.as_str())
        {
            let is_certain = kind.letters().iter().all(|letter| letter.len() == 1)
                && !kind.is_on("HighPrecisionAccumulate");
            self.add(is_certain, &place.key("DataType"), format!("{} has no GEMM of input/output/compute {types}; correct DestDataType or ComputeDataType", self.dialect.name()));
        }
        for key in TYPE_KEYS {
            self.eight_bit_float(&place.key(key));
        }
        if kind.is_on("TileAwareSelection") && !self.dialect.is_lite() {
            self.add(
                false,
                &place.key("TileAwareSelection"),
                "with TileAwareSelection classic runs none of the sizes; remove it to tune them",
            );
        }
    }

    /// A GPU computes in either the fnuz or the OCP kind, and has no use for kernels of the other.
    fn eight_bit_float(&mut self, place: &Place) {
        let given = place.value.as_str().unwrap_or_default().to_uppercase();
        let plain = given.trim_end_matches('N');
        if !["F8", "B8", "F8B8", "B8F8"].contains(&plain) {
            return;
        }
        let is_fnuz = plain != given;
        let message = match self.target {
            _ if is_fnuz && self.dialect != Dialect::Lite5 => {
                format!("{} has no {given}, which is lite5's; write {plain}", self.dialect.name())
            }
            Some((target, _)) if is_fnuz != spells_fnuz(self.dialect, &target) => {
                let (kind, ending) = if is_fnuz { ("fnuz", "") } else { ("OCP", "N") };
                format!(
                    "in lite5 {given} is the {kind} kind of 8-bit float, which {} lacks; write {plain}{ending}",
                    target.arch
                )
            }
            _ => return,
        };
        self.add(true, place, message);
    }

    fn group(&mut self, group: &Place, kind: &ProblemType) {
        self.unknown_keys(group, &|_| {
            [RETIRED, &LISTS, &[FINAL, "CustomKernels", "InternalSupportParams"]].concat()
        });
        for name in RETIRED.iter().filter(|name| !group.value[name].is_null()) {
            self.add(true, &group.key(name), format!("{name} is no longer supported; move its parameters to ForkParameters and leave it empty"));
        }
        let mut parameters = indexmap::IndexMap::new();
        for list in LISTS.map(|name| group.key(name)) {
            if !list.value.is_null()
                && (!list.value.is_array()
                    || items(list.value).iter().any(|entry| !entry.is_object()))
            {
                self.add(true, &list, "expected a list of entries like `- DepthU: [32, 64]`");
            }
            for (name, values) in list.items().iter().flat_map(Place::entries) {
                if let Some(earlier) = parameters
                    .insert(name, values.clone())
                    .filter(|earlier| earlier.value != values.value)
                {
                    self.add(
                        false,
                        &earlier,
                        format!(
                            "{name} is given again further down, and only that counts; remove one"
                        ),
                    );
                }
            }
        }
        self.splitting(&parameters);
        for (name, values) in parameters {
            match name {
                "ProblemSizes" | "InternalSupportParams" => {}
                "Groups" => {
                    let settings = values
                        .items()
                        .iter()
                        .flat_map(Place::items)
                        .flat_map(|choice| choice.entries())
                        .collect::<Vec<_>>();
                    settings.iter().for_each(|(name, value)| {
                        self.parameter(name, value, std::slice::from_ref(value), kind)
                    });
                }
                _ if !values.value.is_array() && !values.value.is_object() => self.add(
                    true,
                    &values,
                    format!("{name} needs a list of candidates, such as [{}]", values.value),
                ),
                _ if values.value.as_array().is_some_and(Vec::is_empty) => {
                    self.add(false, &values, format!("{name} has no values; give at least one"));
                    self.parameter(name, &values, &[], kind);
                }
                _ => self.parameter(name, &values, &values.items(), kind),
            }
        }
        self.sizes(group, kind);
    }

    /// Stream-K and `GlobalSplitU` are two ways to share K out, and a kernel has one of them.
    fn splitting(&mut self, parameters: &indexmap::IndexMap<&str, Place>) {
        let (Some(splits), Some(streams)) =
            (parameters.get("GlobalSplitU"), parameters.get("StreamK"))
        else {
            return;
        };
        let numbers =
            |place: &Place| Vec::from_iter(items(place.value).iter().filter_map(Value::as_i64));
        let (split_by, modes) = (numbers(splits), numbers(streams));
        if self.dialect == Dialect::Lite5 && split_by == [0] && modes == [0] {
            self.add(
                false,
                splits,
                "lite5 drops each candidate with neither GlobalSplitU nor StreamK; set one of them",
            );
        } else if !modes.contains(&0) && split_by.iter().any(|split| *split > 1) {
            self.add(
                false,
                splits,
                "a kernel with StreamK ignores GlobalSplitU; add a StreamK of 0",
            );
        }
    }

    fn parameter(&mut self, name: &str, place: &Place, values: &[Place], kind: &ProblemType) {
        self.unknown(true, place, name, &|dialect| VOCABULARY.parameters.of(dialect));
        for value in values {
            if let Some(valid) = VOCABULARY.parameters.refusal(self.dialect, name, value.value) {
                self.add(
                    self.dialect != Dialect::Lite5,
                    value,
                    format!("{name} cannot be {}; it takes {valid}", value.value),
                );
            } else if name == "MatrixInstruction" {
                self.instruction(value, kind);
            } else if self.dialect == Dialect::Lite5
                && value.value.is_number()
                && VOCABULARY.switches.iter().any(|switch| switch == name)
            {
                self.add(
                    false,
                    value,
                    format!("newer lite5 refuses a number for {name}; write true or false"),
                );
            } else if name == "GlobalSplitU"
                && self.dialect == Dialect::Lite4
                && value.value.as_i64() > Some(1)
                && kind.has_8_bit_float_output()
            {
                self.add(false, value, "lite4 drops each candidate that splits K for an 8-bit float output; use a GlobalSplitU of 1");
            }
        }
    }

    fn instruction(&mut self, place: &Place, kind: &ProblemType) {
        let numbers: Vec<u64> = items(place.value).iter().filter_map(Value::as_u64).collect();
        let form = "[M, N, K, B, BM, tileM, tileN, wavesM, wavesN]";
        match numbers[..] {
            [] if place.value.is_array() => return,
            [_, _, _, _] if self.dialect.is_lite() => self.add(
                false,
                place,
                format!("TensileLite stops with a KeyError at four numbers; write {form}"),
            ),
            [_, _, _, _] => {}
            [_, _, _, _, _, m, n, across, down]
                if m * n > 0 && [across, down].iter().all(|waves| [1, 2, 4].contains(waves)) => {}
            _ => {
                return self.add(
                    true,
                    place,
                    format!("expected {form}, with 1, 2 or 4 waves each way"),
                );
            }
        }
        // Only the one-block, dense instructions of the real types are tabled.
        let letter = kind.multiplied();
        let is_tabled = numbers[3] == 1
            && numbers[0] >= 16
            && !kind.is_on("Sparse")
            && !["C", "Z", "4XI8"].contains(&letter.as_str());
        if is_tabled && let Some((target, is_named)) = self.target {
            let known = target.instructions(&letter);
            if !known
                .iter()
                .any(|(side, depth)| [*side, *side, *depth].map(u64::from) == numbers[..3])
            {
                let listed: Vec<_> =
                    known.iter().map(|(side, depth)| format!("{side}x{side}x{depth}")).collect();
                let mend = if known.is_empty() {
                    "it has none for that type".to_owned()
                } else {
                    format!("use {}", listed.join(" or "))
                };
                self.add(
                    is_named,
                    place,
                    format!(
                        "{} has no {}x{}x{} instruction for {letter}; {mend}",
                        target.arch, numbers[0], numbers[1], numbers[2]
                    ),
                );
            }
        }
    }

    fn sizes(&mut self, group: &Place, kind: &ProblemType) {
        let last = group.key(FINAL);
        let entries = last.items();
        let Some(sizes) = entries
            .first()
            .filter(|first| first.value.get("ProblemSizes").is_some())
            .map(|first| first.key("ProblemSizes"))
        else {
            return self.add(group.value.get(FINAL).is_some(), &last, format!("the group has no sizes; start {FINAL} with `- ProblemSizes:` and a list of them"));
        };
        for (name, later) in entries[1..].iter().flat_map(Place::entries) {
            if name == "ProblemSizes" {
                self.add(
                    false,
                    &later,
                    "Tensile ignores a second ProblemSizes; move these sizes into the first",
                );
            } else {
                self.unknown(false, &later, name, &|dialect| {
                    [
                        &["ProblemSizes"][..],
                        if dialect.is_lite() {
                            &["ActivationArgs", "BiasTypeArgs", "FactorDimArgs", "ICacheFlush"]
                        } else {
                            &[]
                        },
                    ]
                    .concat()
                });
            }
        }
        if sizes.items().is_empty() {
            self.add(false, &sizes, "the group has no sizes, so nothing will run; add one like `- Exact: [M, N, batch, K]`");
        }
        let (length, order) = if kind.is_on("Batched") {
            (4, "[M, N, batch, K]")
        } else {
            (3, "[M, N, K], as the type is not Batched")
        };
        for item in sizes.items().iter().filter(|item| item.value.is_array()) {
            self.add(true, item, format!("a size needs its form; write `- Exact: {order}`"));
        }
        for (form, size) in sizes.items().iter().flat_map(Place::entries) {
            let is_numbers =
                size.value.as_array().is_some_and(|all| all.iter().all(Value::is_number));
            if form == "Exact" && !is_numbers && !size.value.is_object() {
                self.add(true, &size, format!("the size is not a list of numbers; write {order}"));
            }
            self.unknown(true, &size, form, &|dialect| {
                ["Exact", "Range", "MinStride"]
                    .into_iter()
                    .chain((!dialect.is_lite()).then_some("Conv"))
                    .collect()
            });
            if kind.0.get("OperationType").is_some_and(|operation| operation != "GEMM") {
                continue;
            }
            let Some(numbers) = size.value.as_array() else {
                continue;
            };
            if form == "Exact" && ![length, length + 4].contains(&numbers.len())
                || form == "Range" && numbers.len() < length
            {
                self.add(
                    form == "Exact",
                    &size,
                    format!("the size has {} numbers; write {order}", numbers.len()),
                );
            } else if let ("Exact", Some(numbers)) =
                (form, numbers.iter().map(Value::as_i64).collect::<Option<Vec<_>>>())
                && numbers.len() > length
            {
                let m = numbers[0];
                let n = numbers[1];
                let k = numbers[length - 1];
                let least = [
                    m,
                    m,
                    if kind.is_on("TransposeA") { k } else { m },
                    if kind.is_on("TransposeB") { n } else { k },
                ];
                if numbers[length..]
                    .iter()
                    .zip(least)
                    .any(|(given, least)| (1..least).contains(given))
                {
                    self.add(false, &size, format!("Tensile raises a leading dimension that is too small; ldd, ldc, lda and ldb must be at least {least:?}"));
                }
            }
        }
    }
}
