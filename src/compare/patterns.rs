//! The few conditions, on problems' fields and on their kernels' settings, that best pick out the
//! slower problems. Among so many conditions one always fits, so each must beat shuffled verdicts.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;
use statrs::function::factorial::ln_binomial;

use super::Comparison;
use super::kernel_filter::has_own_kernel_field;
use crate::clients::solution_name;
use crate::problem::{Problem, Role, field};
use crate::stats::Verdict;
use crate::store::Measured;

const MOST_PATTERNS: usize = 3;
const MOST_TERMS: usize = 3;
/// Any two problems have something in common.
const FEWEST_SLOWER: usize = 3;
/// A further term must improve the score by this much, so that none is there for one stray problem.
const LEAST_GAIN: f64 = 0.03;
const SHUFFLES: usize = 400;
/// At most so many of them may find as good a pattern, which is one in twenty.
const MOST_AS_GOOD: usize = 20;
/// No search tries enough conditions to find one as surprising as this, so it needs no shuffles.
const BEYOND_CHANCE: f64 = 25.0;
/// What a term takes from a pattern's surprise. The tile is the first suspect, and takes nothing.
const TERM_COST: f64 = 1.0;
const KERNEL: &str = "kernel.";
const TILE: &str = "kernel.MT";
/// What people think in wins a tie against what follows from it.
const PLAIN_FIELDS: [&str; 10] = ["kind", TILE, "m", "n", "k", "M", "N", "K", "a_type", "type_A"];

#[derive(Clone, Debug, Serialize)]
pub struct Pattern {
    /// As `--filter` takes it.
    pub condition: String,
    /// Of the compared problems that meet it, how many are slower, and how many there are.
    pub slower: usize,
    pub of: usize,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Finding {
    Healthy,
    /// It speaks neither for a condition nor against it: it may yet prove slower, or a pattern covers it.
    Neutral,
    Slower,
}

impl Finding {
    /// `None` for a row that was not compared.
    fn of(row: &Comparison) -> Option<Self> {
        const SUSPECT_CHANGE: f64 = 0.03;
        match row.verdict {
            Verdict::Slower => Some(Self::Slower),
            Verdict::Same | Verdict::Faster | Verdict::Unchanged => Some(Self::Healthy),
            Verdict::Inconclusive if row.judgement.is_none() => None,
            Verdict::Inconclusive if row.change() < SUSPECT_CHANGE => Some(Self::Healthy),
            Verdict::Inconclusive => Some(Self::Neutral),
            Verdict::Failed | Verdict::Missing | Verdict::New => None,
        }
    }
}

/// A field or a kernel's setting, over all the problems.
#[derive(Default)]
struct Field {
    name: String,
    values: IndexSet<String>,
    /// The values that are numbers, each with its place in `values`, in rising order.
    numbers: Vec<(f64, usize)>,
    /// Each problem's place in `values`. One that lacks the field has `ABSENT`.
    of_problem: Vec<u32>,
}

const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Tally {
    slower: usize,
    healthy: usize,
}

struct Term<'a> {
    field: &'a Field,
    test: Test,
    score: f64,
}

enum Test {
    Equals(usize),
    AtLeast(f64),
    AtMost(f64),
}

/// The best condition, which may be due to chance.
struct Found<'a> {
    terms: Vec<Term<'a>>,
    members: Vec<usize>,
    /// The logarithm of the odds against so many slower members, less the cost of the terms.
    surprise: f64,
}

pub fn find(rows: &[Comparison]) -> Vec<Pattern> {
    let mut worst: IndexMap<&Problem, (Finding, &Measured)> = IndexMap::new();
    for row in rows.iter().filter(|row| row.accepted.is_none()) {
        let Some(finding) = Finding::of(row) else { continue };
        let known = worst.entry(&row.subject.problem).or_insert((finding, &row.subject));
        if finding > known.0 {
            *known = (finding, &row.subject);
        }
    }
    let all = Vec::from_iter(worst.values().map(|(finding, _)| *finding));
    if Tally::of(&all, 0..all.len()).slower < FEWEST_SLOWER {
        return Vec::new();
    }
    let fields = fields_of(worst.values().map(|(_, subject)| *subject));
    let mut findings = all.clone();
    let mut patterns = Vec::new();
    while patterns.len() < MOST_PATTERNS
        && let Some(found) = search(&fields, &findings)
        && !is_chance(&fields, &findings, found.surprise)
    {
        patterns.push(Pattern {
            condition: Vec::from_iter(found.terms.iter().map(Term::to_string)).join(" and "),
            slower: Tally::of(&all, found.members.iter().copied()).slower,
            of: found.members.len(),
        });
        for member in found.members.into_iter().filter(|member| all[*member] == Finding::Slower) {
            findings[member] = Finding::Neutral;
        }
    }
    patterns
}

/// Whether the same search often finds as much when the slower problems are drawn by lot.
fn is_chance(fields: &[Field], findings: &[Finding], surprise: f64) -> bool {
    if surprise > BEYOND_CHANCE {
        return false;
    }
    let mut random = fastrand::Rng::with_seed(1);
    let places = Vec::from_iter((0..findings.len()).filter(|at| findings[*at] != Finding::Neutral));
    let mut shuffled = findings.to_vec();
    let is_as_good = |_: &usize| {
        for (before, place) in places.iter().enumerate() {
            shuffled.swap(*place, places[random.usize(..=before)]);
        }
        search(fields, &shuffled).is_some_and(|found| found.surprise >= surprise - 1e-9)
    };
    (0..SHUFFLES).filter(is_as_good).nth(MOST_AS_GOOD).is_some()
}

fn search<'a>(fields: &'a [Field], findings: &[Finding]) -> Option<Found<'a>> {
    let all = Tally::of(findings, 0..findings.len());
    let mut members = Vec::from_iter(0..findings.len());
    let mut score = all.score(all.slower);
    let mut terms = Vec::new();
    while terms.len() < MOST_TERMS
        && let Some(term) = best_term(fields, findings, &members, all.slower)
        && term.score > score + if terms.is_empty() { 0.0 } else { LEAST_GAIN }
    {
        members.retain(|member| term.holds(*member));
        score = term.score;
        terms.push(term);
    }
    let own = Tally::of(findings, members.iter().copied());
    if terms.is_empty() || own.slower < FEWEST_SLOWER || own.slower < own.healthy {
        return None;
    }
    let others = Tally { slower: all.slower - own.slower, healthy: all.healthy - own.healthy };
    let cost = TERM_COST * terms.iter().filter(|term| term.field.name != TILE).count() as f64;
    let surprise = all.ln_orders() - own.ln_orders() - others.ln_orders() - cost;
    Some(Found { terms, members, surprise })
}

impl Tally {
    fn of(findings: &[Finding], members: impl Iterator<Item = usize>) -> Self {
        members.fold(Self::default(), |tally, member| tally.with(findings[member]))
    }

    fn with(self, finding: Finding) -> Self {
        let [slower, healthy] =
            [Finding::Slower, Finding::Healthy].map(|it| usize::from(finding == it));
        self.plus(Self { slower, healthy })
    }

    fn plus(self, other: Self) -> Self {
        Self { slower: self.slower + other.slower, healthy: self.healthy + other.healthy }
    }

    /// The F0.5 score: taking in healthy problems is worse than leaving slower ones to another pattern.
    fn score(self, all_slower: usize) -> f64 {
        let slower = self.slower as f64;
        1.25 * slower / (0.25 * all_slower as f64 + slower + self.healthy as f64)
    }

    /// The logarithm of the number of ways to choose which of them are slower.
    fn ln_orders(self) -> f64 {
        ln_binomial((self.slower + self.healthy) as u64, self.slower as u64)
    }
}

fn best_term<'a>(
    fields: &'a [Field],
    findings: &[Finding],
    members: &[usize],
    all_slower: usize,
) -> Option<Term<'a>> {
    let mut best: Option<Term> = None;
    for field in fields {
        let mut tallies = vec![Tally::default(); field.values.len()];
        for member in members {
            if let Some(tally) = tallies.get_mut(field.of_problem[*member] as usize) {
                *tally = tally.with(findings[*member]);
            }
        }
        let mut offer = |test: Test, tally: Tally| {
            let term = Term { field, test, score: tally.score(all_slower) };
            if best.as_ref().is_none_or(|best| term.rank() > best.rank()) {
                best = Some(term);
            }
        };
        for (value, tally) in tallies.iter().enumerate() {
            offer(Test::Equals(value), *tally);
        }
        let mut below = Tally::default();
        let mut above = Tally::default();
        for (rising, falling) in field.numbers.iter().zip(field.numbers.iter().rev()) {
            below = below.plus(tallies[rising.1]);
            above = above.plus(tallies[falling.1]);
            offer(Test::AtMost(rising.0), below);
            offer(Test::AtLeast(falling.0), above);
        }
    }
    best
}

/// Those in which the problems differ.
fn fields_of<'a>(subjects: impl ExactSizeIterator<Item = &'a Measured>) -> Vec<Field> {
    let count = subjects.len();
    let mut fields: IndexMap<String, Field> =
        PLAIN_FIELDS.map(|name| (name.to_owned(), Field::default())).into();
    let mut settings = HashMap::new();
    for (problem, subject) in subjects.enumerate() {
        let solution =
            subject.solution.as_deref().filter(|_| !has_own_kernel_field(&subject.problem.spec));
        let of_kernel =
            settings.entry(solution).or_insert_with(|| settings_of(solution.unwrap_or_default()));
        for (name, value) in values_of(&subject.problem).iter().chain(&*of_kernel) {
            if !fields.contains_key(name) {
                fields.insert(name.clone(), Field::default());
            }
            let field = &mut fields[name];
            let place = field.values.get_index_of(value);
            let place = place.unwrap_or_else(|| field.values.insert_full(value.clone()).0);
            field.of_problem.resize(count, ABSENT);
            field.of_problem[problem] = place as u32;
        }
    }
    fields.retain(|_, field| field.of_problem.iter().any(|value| *value != field.of_problem[0]));
    for (name, field) in &mut fields {
        field.name.clone_from(name);
        for (place, value) in field.values.iter().enumerate() {
            field.numbers.extend(value.parse().ok().map(|number| (number, place)));
        }
        field.numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    fields.into_values().collect()
}

fn is_bare(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn settings_of(solution: &str) -> IndexMap<String, String> {
    let mut settings = IndexMap::new();
    for word in solution_name::words(solution).into_iter().filter(|word| is_bare(word)) {
        let (name, value) = solution_name::setting(word);
        // Such as `1LDSB0`, whose name begins with a digit.
        let (name, value) = if name.is_empty() { (word, "") } else { (name, value) };
        settings.insert(format!("{KERNEL}{name}"), value.to_owned());
    }
    settings
}

/// The fields that say what is measured, as far as a condition can spell them.
fn values_of(problem: &Problem) -> IndexMap<String, String> {
    let mut values = IndexMap::from([("kind".to_owned(), problem.kind().to_owned())]);
    for (outer, value) in problem.spec.fields() {
        if !matches!(problem.spec.role(&outer), Some(Role::Problem | Role::Solution)) {
            continue;
        }
        let members = match value {
            Value::Object(mut members) => {
                members.retain(|name, value| problem.spec.get(name).as_ref() == Some(value));
                Vec::from_iter(members)
            }
            value => vec![(outer, value)],
        };
        for (name, value) in members {
            if let Ok(text) = field::scalar_text(&value)
                && is_bare(&name)
                && !value.is_null()
                && !text.contains('"')
            {
                values.insert(name, text);
            }
        }
    }
    values
}

impl Term<'_> {
    /// In a tie, a kernel's minor setting loses to all else, and a range to an `=`.
    fn rank(&self) -> (f64, bool, bool) {
        let is_minor = self.field.name.starts_with(KERNEL) && self.field.name != TILE;
        (self.score, !is_minor, matches!(self.test, Test::Equals(_)))
    }

    fn holds(&self, problem: usize) -> bool {
        let place = self.field.of_problem[problem] as usize;
        let number = || self.field.values.get_index(place)?.parse::<f64>().ok();
        match self.test {
            Test::Equals(wanted) => place == wanted,
            Test::AtLeast(least) => number().is_some_and(|number| number >= least),
            Test::AtMost(most) => number().is_some_and(|number| number <= most),
        }
    }
}

impl std::fmt::Display for Term<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = &self.field.name;
        match self.test {
            Test::Equals(place) => match (name.strip_prefix(KERNEL), &self.field.values[place]) {
                (Some(setting), value) => write!(f, "kernel={setting}{value}"),
                (None, value) if is_bare(value) || value.parse::<f64>().is_ok() => {
                    write!(f, "{name}={value}")
                }
                (None, value) => write!(f, "{name}=\"{value}\""),
            },
            Test::AtLeast(least) => write!(f, "{name}>={least}"),
            Test::AtMost(most) => write!(f, "{name}<={most}"),
        }
    }
}
