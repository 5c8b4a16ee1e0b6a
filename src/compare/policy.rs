//! A team's rules for a gate or a history: the slowdowns, small differences and failures that it accepts.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{Comparison, ResultFilter};
use crate::clients::Status;
use crate::problem::{Problem, is_id_prefix};
use crate::quantity;
use crate::stats::Verdict;
use crate::store::Measured;

use crate::workload::LeftOut;

/// The share of a problem's time below which a floor does not put it under the rule.
const NEGLIGIBLE_FLOOR: f64 = 0.01;
/// Fewer digits could name another build by chance.
const FEWEST_DIGITS: usize = 7;

/// Whether a rule's `baseline` names this digest or commit. rrperf keeps only the start of a commit.
pub fn names_build(baseline: &str, name: Option<&str>) -> bool {
    name.is_some_and(|name| {
        name.starts_with(baseline) || name.len() >= FEWEST_DIGITS && baseline.starts_with(name)
    })
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    pub rules: Vec<PolicyRule>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyRule {
    /// Anything that `--filter` takes. For unread GEMMs, a part of their place or reason, or `*`.
    #[serde(rename = "match")]
    pub matching: String,
    pub accepts: Accepts,
    pub reason: Arc<str>,
    /// The last day on which it applies.
    pub until: Option<NaiveDate>,
    /// The start of the id or the commit of the one baseline against which it applies.
    #[serde(default)]
    pub baseline: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Accepts {
    /// Up to this share. 0.08 is 8%.
    Slowdown(f64),
    /// Any slowdown of up to this many nanoseconds.
    Nanoseconds(f64),
    Failure,
    /// GEMMs of the workload that could not be read. The rule matches text, and no problem.
    Unread,
}

/// What rules are applied to: a row of a comparison, or a problem's trend.
pub trait Ruled {
    fn subject(&self) -> &Measured;
    fn has_failed(&self) -> bool;
    fn slowdown(&self) -> Option<Slowdown>;
    /// The reason of the rule that accepts it.
    fn acceptance(&mut self) -> &mut Option<Arc<str>>;
    /// Tells it that a rule matches it, whether or not that rule accepts it.
    fn put_under_rule(&mut self, _accepts: Accepts) {}
}

pub struct Slowdown {
    /// 0.05 is 5% slower.
    pub share: f64,
    pub base_ns: f64,
}

/// What one rule did in one comparison.
#[derive(Clone, Debug, Serialize)]
pub struct RuleUse {
    #[serde(flatten)]
    pub rule: PolicyRule,
    pub state: RuleState,
    pub matched: usize,
    pub accepted: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleState {
    Applied,
    Expired,
    Unmatched,
    OtherBaseline,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPolicy {
    #[serde(default)]
    rule: Vec<toml::Spanned<WrittenRule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    #[serde(rename = "match")]
    matching: String,
    allow: Option<toml::Value>,
    floor: Option<toml::Value>,
    expect: Option<String>,
    reason: String,
    until: Option<toml::Value>,
    baseline: Option<toml::Value>,
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::text::read(path)?;
        let written: WrittenPolicy =
            toml::from_str(&text).with_context(|| path.display().to_string())?;
        let mut rules = Vec::new();
        for rule in written.rule {
            let line = text[..rule.span().start].matches('\n').count() + 1;
            let place = || format!("{}:{line}", path.display());
            rules.push(rule.into_inner().checked().with_context(place)?);
        }
        Ok(Self { rules })
    }

    /// Refuses a rule with a misspelt field, which would match nothing.
    pub fn check<'a>(&self, problems: impl Iterator<Item = &'a Problem> + Clone) -> Result<()> {
        for rule in self.rules_on_problems() {
            rule.filter()?.problems().check(problems.clone()).context("in the policy")?;
        }
        Ok(())
    }

    /// Marks the rows that the rules match or accept. `is_against` says whether a row has a rule's baseline.
    pub fn apply<R: Ruled>(
        &self,
        rows: &mut [R],
        today: NaiveDate,
        is_against: &dyn Fn(&R, &str) -> bool,
    ) -> Vec<RuleUse> {
        self.rules_on_problems().map(|rule| rule.apply(rows, today, is_against)).collect()
    }

    pub fn names_a_baseline(&self) -> bool {
        self.rules.iter().any(|rule| rule.baseline.is_some())
    }

    fn rules_on_problems(&self) -> impl Iterator<Item = &PolicyRule> {
        self.rules.iter().filter(|rule| rule.accepts != Accepts::Unread)
    }

    /// The rule that accepts these unread GEMMs.
    pub fn rule_for_unread(&self, unread: &LeftOut, today: NaiveDate) -> Option<&PolicyRule> {
        self.rules.iter().find(|rule| {
            let text = rule.matching.as_str();
            let matches =
                text == "*" || unread.place.contains(text) || unread.reason.contains(text);
            matches && rule.accepts == Accepts::Unread && !rule.has_expired(today)
        })
    }
}

impl PolicyRule {
    fn filter(&self) -> Result<ResultFilter> {
        ResultFilter::without_outcomes(std::slice::from_ref(&self.matching))
    }

    pub fn has_expired(&self, today: NaiveDate) -> bool {
        self.until.is_some_and(|until| until < today)
    }

    fn apply<R: Ruled>(
        &self,
        rows: &mut [R],
        today: NaiveDate,
        is_against: &dyn Fn(&R, &str) -> bool,
    ) -> RuleUse {
        let mut used =
            RuleUse { rule: self.clone(), state: RuleState::Unmatched, matched: 0, accepted: 0 };
        if self.has_expired(today) {
            return RuleUse { state: RuleState::Expired, ..used };
        }
        // It was parsed when the policy was read.
        let Ok(filter) = self.filter() else { return used };
        let mut matched: Vec<_> =
            rows.iter_mut().filter(|row| filter.keeps(row.subject())).collect();
        let filter = filter.problems();
        let is_one_problem =
            matched.iter().all(|row| row.subject().problem == matched[0].subject().problem);
        let names_problem = filter.has_ids() || is_one_problem && filter.has_only_equalities();
        if let Some(baseline) = self.baseline.as_ref().filter(|_| !matched.is_empty()) {
            used.state = RuleState::OtherBaseline;
            matched.retain(|row| is_against(row, baseline));
        }
        for row in matched {
            row.put_under_rule(self.accepts);
            used.state = RuleState::Applied;
            used.matched += 1;
            if row.acceptance().is_none() && self.accepts(row, names_problem) {
                *row.acceptance() = Some(Arc::clone(&self.reason));
                used.accepted += 1;
            }
        }
        used
    }

    fn accepts(&self, row: &impl Ruled, names_problem: bool) -> bool {
        match (self.accepts, row.slowdown()) {
            (Accepts::Failure, _) => {
                row.has_failed() && (names_problem || row.subject().status != Status::Wrong)
            }
            // Rounding must not put a change of exactly the limit past it.
            (Accepts::Slowdown(most), Some(slowdown)) => slowdown.share <= most + 1e-9,
            (Accepts::Nanoseconds(most), Some(slowdown)) => {
                slowdown.share * slowdown.base_ns <= most + 1e-6
            }
            (Accepts::Unread, _) | (_, None) => false,
        }
    }
}

impl Ruled for Comparison {
    fn subject(&self) -> &Measured {
        &self.subject
    }

    fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::Missing) || self.base_failed
    }

    fn slowdown(&self) -> Option<Slowdown> {
        let judgement = self.judgement?;
        let share = match (self.verdict, judgement.bounds) {
            // It must be shown to be past the limit, or one that is just within would fail at random.
            (Verdict::Slower, Some((low, _))) => low,
            (Verdict::Slower | Verdict::Inconclusive, _) if judgement.change > 0.0 => {
                judgement.change
            }
            _ => return None,
        };
        Some(Slowdown { share, base_ns: self.base.as_ref()?.median_ns })
    }

    fn acceptance(&mut self) -> &mut Option<Arc<str>> {
        &mut self.accepted
    }

    fn put_under_rule(&mut self, accepts: Accepts) {
        self.may_crash |= accepts == Accepts::Failure;
        // A floor for the whole suite is meant for its shortest problems, and must not hide the rest.
        self.is_under_rule |= match (accepts, &self.base) {
            (Accepts::Nanoseconds(most), Some(base)) => most >= NEGLIGIBLE_FLOOR * base.median_ns,
            _ => true,
        };
    }
}

impl WrittenRule {
    fn checked(self) -> Result<PolicyRule> {
        let accepts = match (&self.allow, &self.floor, &self.expect) {
            (Some(allow), None, None) => Accepts::Slowdown(percentage(allow)?),
            (None, Some(floor), None) => Accepts::Nanoseconds(nanoseconds(floor)?),
            (None, None, Some(expect)) if expect.eq_ignore_ascii_case("fail") => Accepts::Failure,
            (None, None, Some(expect)) if expect.eq_ignore_ascii_case("unread") => Accepts::Unread,
            (None, None, Some(_)) => bail!("`expect` takes \"fail\" or \"unread\""),
            _ => bail!("a rule needs exactly one of `allow`, `floor` and `expect`"),
        };
        ensure!(!self.reason.trim().is_empty(), "`reason` is empty; say why this is accepted");
        ensure!(
            !self.matching.trim().is_empty(),
            "`match` is empty; give ids, a kind or a condition"
        );
        let until = self.until.as_ref().map(date).transpose()?;
        let baseline = self.baseline.as_ref().map(baseline).transpose()?;
        let rule = PolicyRule {
            matching: self.matching,
            accepts,
            reason: self.reason.into(),
            until,
            baseline,
        };
        if accepts == Accepts::Unread {
            ensure!(rule.baseline.is_none(), "a rule for unread GEMMs takes no `baseline`");
        } else {
            rule.filter()?;
        }
        Ok(rule)
    }
}

/// A bare 0.08 could be 8% or 0.08%, so the % is needed.
fn percentage(value: &toml::Value) -> Result<f64> {
    let share = value.as_str().and_then(quantity::percentage).filter(|share| *share >= 0.0);
    share.context("`allow` takes a percentage with a % sign, such as \"8%\"")
}

fn nanoseconds(value: &toml::Value) -> Result<f64> {
    let seconds = value.as_str().and_then(quantity::seconds_with_unit);
    Ok(seconds.context("`floor` takes a time with its unit, such as \"0.5us\"")? * 1e9)
}

fn baseline(value: &toml::Value) -> Result<String> {
    let name = value.as_str().map(|name| name.trim().to_lowercase());
    name.filter(|name| name.len() >= FEWEST_DIGITS && is_id_prefix(name)).with_context(|| {
        format!("`baseline` takes the id that a gate prints, or {FEWEST_DIGITS} or more digits of a commit, in quotes")
    })
}

fn date(value: &toml::Value) -> Result<NaiveDate> {
    let text = match value {
        toml::Value::Datetime(written) => written.date.map(|date| date.to_string()),
        other => other.as_str().map(|text| text.trim().replace('/', "-")),
    };
    // With the year first, the order of day and month is not in doubt.
    let text = text.filter(|text| text.find('-') == Some(4));
    text.and_then(|text| text.parse().ok()).context("`until` takes a date such as 2027-03-01")
}

impl RuleUse {
    /// Each gate has the last one's change in its baseline, so such a rule lets slowdowns add up.
    pub(super) fn warning(&self) -> Option<String> {
        let is_open_ended =
            matches!(self.rule.accepts, Accepts::Slowdown(_)) && self.rule.baseline.is_none();
        (is_open_ended && self.accepted > 0).then(|| {
            format!(
                "Policy rule `{}` has no `baseline`, so it accepts as much again in every later gate. Without it, the gate prints a rule that has one.",
                self.rule.matching
            )
        })
    }
}

impl std::fmt::Display for RuleUse {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let PolicyRule { matching, reason, until, .. } = &self.rule;
        write!(f, "Policy rule `{matching}` ({reason}) ")?;
        match (self.state, until) {
            (RuleState::Expired, Some(until)) => write!(f, "expired after {until}."),
            (RuleState::Applied, _) => {
                write!(f, "applied: it matched {} and accepted {}.", self.matched, self.accepted)
            }
            (RuleState::OtherBaseline, _) => write!(f, "is for another baseline."),
            _ => write!(f, "matched nothing."),
        }
    }
}
