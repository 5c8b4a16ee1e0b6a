//! The few conditions that best pick out the slower problems.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::Comparison;
use crate::problem::{Problem, Role, field};
use crate::stats::Verdict;

const MOST_PATTERNS: usize = 3;
const MOST_TERMS: usize = 3;
/// One slower problem is no pattern.
const FEWEST_SLOWER: usize = 2;
/// A further term must improve the score by this much, so that none is there for one stray problem.
const LEAST_GAIN: f64 = 0.03;
/// The fields that people think in win a tie against those that follow from them.
const PLAIN_FIELDS: [&str; 9] = ["kind", "m", "n", "k", "M", "N", "K", "a_type", "type_A"];

#[derive(Clone, Debug, Serialize)]
pub struct Pattern {
    /// As `--filter` takes it.
    pub condition: String,
    /// Of the compared problems that meet it, how many are slower, and how many there are.
    pub slower: usize,
    pub of: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Slower,
    /// It may yet prove slower, so it speaks neither for a condition nor against it.
    Suspect,
    Healthy,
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
            Verdict::Inconclusive => Some(Self::Suspect),
            Verdict::Failed | Verdict::Missing | Verdict::New => None,
        }
    }
}

/// A problem that was compared.
struct Case {
    values: Vec<Setting>,
    finding: Finding,
    /// It is slower, and no pattern so far covers it.
    is_wanted: bool,
}

/// A field's name and value. Most are the same for many problems, which share them.
type Setting = Rc<(String, String)>;

#[derive(Clone, Copy, Default)]
struct Tally {
    wanted: usize,
    healthy: usize,
}

/// One comparison of a field with a value.
struct Term {
    field: String,
    test: Test,
    score: f64,
}

enum Test {
    Equals(String),
    AtLeast(f64),
    AtMost(f64),
}

pub fn find(rows: &[Comparison]) -> Vec<Pattern> {
    let mut findings: IndexMap<&Problem, Finding> = IndexMap::new();
    for row in rows.iter().filter(|row| row.accepted.is_none()) {
        let Some(finding) = Finding::of(row) else { continue };
        let worst = findings.entry(&row.subject.problem).or_insert(finding);
        if finding == Finding::Slower || *worst == Finding::Healthy {
            *worst = finding;
        }
    }
    if findings.values().filter(|finding| **finding == Finding::Slower).count() < FEWEST_SLOWER {
        return Vec::new();
    }
    let mut cases = Vec::new();
    let mut known = HashSet::<Setting>::new();
    for (problem, finding) in findings {
        let mut values = Vec::new();
        for setting in values_of(problem) {
            let shared = known.get(&setting).cloned().unwrap_or_else(|| Rc::new(setting));
            known.insert(Rc::clone(&shared));
            values.push(shared);
        }
        cases.push(Case { values, finding, is_wanted: finding == Finding::Slower });
    }
    let mut patterns = Vec::new();
    while patterns.len() < MOST_PATTERNS
        && let Some(pattern) = next_pattern(&mut cases)
    {
        patterns.push(pattern);
    }
    patterns
}

fn next_pattern(cases: &mut [Case]) -> Option<Pattern> {
    let all_wanted = cases.iter().filter(|case| case.is_wanted).count();
    if all_wanted < FEWEST_SLOWER {
        return None;
    }
    let mut members = Vec::from_iter(0..cases.len());
    let mut score = score(tally(cases, &members), all_wanted);
    let mut terms = Vec::new();
    while terms.len() < MOST_TERMS
        && let Some(term) = best_term(cases, &members, all_wanted)
        && term.score > score + if terms.is_empty() { 0.0 } else { LEAST_GAIN }
    {
        members.retain(|member| term.holds(&cases[*member]));
        score = term.score;
        terms.push(term.to_string());
    }
    let Tally { wanted, healthy } = tally(cases, &members);
    if terms.is_empty() || wanted < FEWEST_SLOWER || wanted < healthy {
        return None;
    }
    let slower = members.iter().filter(|member| cases[**member].finding == Finding::Slower).count();
    for member in &members {
        cases[*member].is_wanted = false;
    }
    Some(Pattern { condition: terms.join(" and "), slower, of: members.len() })
}

fn tally(cases: &[Case], members: &[usize]) -> Tally {
    let mut tally = Tally::default();
    for member in members {
        tally.add(&cases[*member]);
    }
    tally
}

impl Tally {
    fn add(&mut self, case: &Case) {
        self.wanted += usize::from(case.is_wanted);
        self.healthy += usize::from(case.finding == Finding::Healthy);
    }

    fn plus(self, other: Self) -> Self {
        Self { wanted: self.wanted + other.wanted, healthy: self.healthy + other.healthy }
    }
}

/// The F0.5 score: taking in healthy problems is worse than leaving slower ones to another pattern.
fn score(tally: Tally, all_wanted: usize) -> f64 {
    let wanted = tally.wanted as f64;
    1.25 * wanted / (0.25 * all_wanted as f64 + wanted + tally.healthy as f64)
}

fn best_term(cases: &[Case], members: &[usize], all_wanted: usize) -> Option<Term> {
    let mut tallies: IndexMap<&str, IndexMap<&str, Tally>> = IndexMap::new();
    for name in PLAIN_FIELDS {
        tallies.entry(name).or_default();
    }
    for case in members.iter().map(|member| &cases[*member]) {
        for (name, value) in case.values.iter().map(Rc::as_ref) {
            tallies.entry(name).or_default().entry(value).or_default().add(case);
        }
    }
    let mut best: Option<Term> = None;
    // Every `=` is tried before any range, so that it wins a tie.
    for tests_of in [equalities, ranges] {
        for (field, by_value) in &tallies {
            for (test, tally) in tests_of(by_value) {
                let score = score(tally, all_wanted);
                if best.as_ref().is_none_or(|best| score > best.score) {
                    best = Some(Term { field: (*field).to_owned(), test, score });
                }
            }
        }
    }
    best
}

fn equalities(by_value: &IndexMap<&str, Tally>) -> Vec<(Test, Tally)> {
    by_value.iter().map(|(value, tally)| (Test::Equals((*value).to_owned()), *tally)).collect()
}

fn ranges(by_value: &IndexMap<&str, Tally>) -> Vec<(Test, Tally)> {
    let mut numbers: Vec<(f64, Tally)> = Vec::new();
    for (value, tally) in by_value {
        numbers.extend(value.parse().ok().map(|number| (number, *tally)));
    }
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut tests = Vec::new();
    let mut below = Tally::default();
    let mut above = Tally::default();
    for (rising, falling) in numbers.iter().zip(numbers.iter().rev()) {
        below = below.plus(rising.1);
        above = above.plus(falling.1);
        tests.extend([(Test::AtMost(rising.0), below), (Test::AtLeast(falling.0), above)]);
    }
    tests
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
            let can_be_named = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if let Ok(text) = field::scalar_text(&value)
                && can_be_named
                && !value.is_null()
                && !text.contains('"')
            {
                values.insert(name, text);
            }
        }
    }
    values
}

impl Term {
    fn holds(&self, case: &Case) -> bool {
        let mut values = case.values.iter().map(Rc::as_ref);
        let Some((_, value)) = values.find(|(name, _)| *name == self.field) else { return false };
        match &self.test {
            Test::Equals(wanted) => value == wanted,
            Test::AtLeast(least) => value.parse().is_ok_and(|number: f64| number >= *least),
            Test::AtMost(most) => value.parse().is_ok_and(|number: f64| number <= *most),
        }
    }
}

impl std::fmt::Display for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let is_bare = |value: &str| {
            value.parse::<f64>().is_ok()
                || !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        match &self.test {
            Test::Equals(value) if is_bare(value) => write!(f, "{}={value}", self.field),
            Test::Equals(value) => write!(f, "{}=\"{value}\"", self.field),
            Test::AtLeast(least) => write!(f, "{}>={least}", self.field),
            Test::AtMost(most) => write!(f, "{}<={most}", self.field),
        }
    }
}
