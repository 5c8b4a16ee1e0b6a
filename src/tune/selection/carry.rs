//! Carries the solutions that did well at a layer's searched token counts to its other counts.
//!
//! One process picks the fastest of them, and only the turns of later processes show that it beats the
//! default. So neither a lucky turn nor a lucky process earns an entry.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::choice::{Basis, Choice, Decision, Interval, STILL_BEST, Winner};
use super::gemm::Gemm;
use super::groups::Group;
use super::survey::add_times;
use crate::clients::Status;
use crate::engine::{Pending, Replay, Step};
use crate::problem::matmul::SolutionIndex;
use crate::problem::{Length, Spec};
use crate::stats::{self, Judgement, Verdict};
use crate::store::{Manifest, Purpose, Record};

/// A count tries as many rivals as fit in this time, within these limits.
const SCREEN_SECONDS: f64 = 0.01;
const FEWEST_RIVALS: usize = 3;
const MOST_RIVALS: usize = 16;
/// The library's own next choices are tried too. They mend a bad pick that covers only a few counts.
const MOST_RUNNERS_UP: usize = 7;
/// Each side of a confirmation runs for about this long in one process.
const CONFIRM_SECONDS: f64 = 2e-3;
const MOST_PROCESSES: usize = 4;
/// The spread of one more process, which is imagined beside the few that are seen.
const LUCK: f64 = 0.015;
/// The standard errors by which a winner must lead.
const LEAST_LEAD: f64 = 3.0;
const MOST_REJECTED: usize = 3;

/// The groups of a layer that are searched, each with its token count.
pub type Searched = Vec<(u64, usize)>;

/// Which groups are searched, and which take their candidates from those.
#[derive(Default)]
pub struct Layers {
    pub searched: Vec<Searched>,
    /// For each carried group, its layer's place in `searched` and its token count.
    pub carried: BTreeMap<usize, (usize, u64)>,
}

impl Layers {
    /// Of a layer's counts up to each power of two, the largest is searched.
    pub fn of(groups: &[Group], manifest: &Manifest) -> Self {
        let mut counts: IndexMap<String, BTreeMap<u64, usize>> = IndexMap::new();
        for (job, group) in groups.iter().enumerate() {
            if let Some((name, tokens)) = layer_of(group)
                && group.iter().all(|gemm| manifest.build.client(&gemm.problem).is_builtin())
            {
                counts.entry(name).or_default().entry(tokens).or_insert(job);
            }
        }
        let mut layers = Self::default();
        for (layer, counts) in counts.into_values().enumerate() {
            let mut searched = Searched::new();
            for (tokens, job) in counts.into_iter().rev() {
                let power = tokens.next_power_of_two();
                if searched.last().is_some_and(|(above, _)| above.next_power_of_two() == power) {
                    layers.carried.insert(job, (layer, tokens));
                } else {
                    searched.push((tokens, job));
                }
            }
            layers.searched.push(searched);
        }
        layers
    }
}

/// What is the same for all the groups of a layer, and this one's tokens.
fn layer_of(group: &Group) -> Option<(String, u64)> {
    let job = group.iter().find(|job| !job.layers.is_empty())?;
    let (call, Spec::Matmul(matmul)) = (&job.layers[0], &job.problem.spec) else { return None };
    // Two models have layers of one name.
    let per_token = matmul.n.saturating_mul(matmul.k).checked_div(call.tokens)?;
    Some((format!("{} {} {} {per_token}", call.layer, matmul.a_type, matmul.m), call.tokens))
}

pub struct Carry<'a> {
    pub gemms: &'a [Gemm],
    pub tokens: u64,
    /// What the searches of its layer came to, each with its token count.
    pub searched: &'a [(u64, Choice)],
    /// The solution that was best on an earlier build, if this one has it.
    pub earlier: Option<SolutionIndex>,
    pub min_change: f64,
}

/// What some turns of a candidate and of the default showed, in one process.
struct Visit {
    default_ns: Vec<f64>,
    ns: Vec<f64>,
    /// Of the candidate's total time over the default's.
    log_ratio: f64,
    /// The variance that the spread of its turns gives that.
    variance: f64,
}

enum Confirmed {
    /// It wins, or it is the default.
    Settled(Box<Choice>),
    NotFaster,
    /// Says what is wrong with the candidate.
    Rejected(&'static str),
}

impl Carry<'_> {
    pub fn decide(&self, replay: &mut Replay) -> Pending<Choice> {
        let mut rivals = self.rivals();
        let mut remarks = Vec::new();
        if let Some(index) = self.earlier {
            match self.confirm(replay, index, None)? {
                Confirmed::Settled(choice) => {
                    return Ok(Choice { basis: Basis::Confirmed, ..*choice });
                }
                Confirmed::NotFaster => {}
                Confirmed::Rejected(fault) => remarks.push(format!("solution {index} {fault}")),
            }
            rivals.retain(|rival| *rival != index);
        }
        let step_of = |gemm: &Gemm| Step {
            rivals: rivals.clone(),
            brief_rounds: 1,
            ..gemm.edited_step(Purpose::Screen, Length::BRIEF, |matmul| {
                matmul.requested_solution = 1 + runner_up_count(gemm) as i32;
            })
        };
        let mut gemms = self.gemms.to_vec();
        let mut totals = None;
        for (gemm, record) in
            gemms.iter_mut().zip(replay.launch_all(self.gemms.iter().map(step_of).collect())?)
        {
            let (Some(ns), Some(facts)) = (record.time_ns(), record.facts()) else {
                let members = Vec::from_iter(0..self.gemms.len());
                return Ok(Choice::new(members, Decision::of_failure(record)));
            };
            (gemm.call_ns, gemm.default) = (ns, facts.clone());
            totals = Some(add_times(totals.as_ref(), gemm, &record.solution_times()));
        }
        let mut totals = totals.unwrap_or_default();
        totals.retain(|index, _| Some(*index) != self.earlier);
        let default_total: f64 = gemms.iter().map(Gemm::total_ns).sum();
        totals.retain(|_, total| *total < default_total * (1.0 - self.min_change));
        totals.sort_by(|_, a, _, b| a.total_cmp(b));
        let mut choice =
            Choice::of(&gemms, Decision::keep("no carried solution was shown to be faster"));
        for (index, total) in totals.into_iter().take(MOST_REJECTED) {
            match self.confirm(replay, index, Some((total / default_total).ln()))? {
                Confirmed::Settled(faster) => choice = *faster,
                Confirmed::NotFaster => {}
                Confirmed::Rejected(fault) => {
                    remarks.push(format!("solution {index} {fault}"));
                    continue;
                }
            }
            break;
        }
        Ok(Choice { basis: Basis::Carried, remarks, ..choice })
    }

    /// The winners of the nearest searches come first, and then their runners-up and farther winners.
    fn rivals(&self) -> Vec<SolutionIndex> {
        let mut ranked = Vec::new();
        for (tokens, choice) in self.searched {
            let distance = doublings(*tokens, self.tokens);
            for (place, index) in choice.shortlist.iter().enumerate() {
                ranked.push((distance + place as f64, *index));
            }
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let distinct: IndexSet<_> = ranked.into_iter().map(|(_, index)| index).collect();
        distinct.into_iter().take(rival_count(&self.gemms[0])).collect()
    }

    /// `screened` is the candidate's log ratio in the process that picked it. It only shows how much
    /// processes differ.
    fn confirm(
        &self,
        replay: &mut Replay,
        index: SolutionIndex,
        screened: Option<f64>,
    ) -> Pending<Confirmed> {
        let mut visits = Vec::new();
        let mut checked: Vec<&Record> = Vec::new();
        while visits.len() < MOST_PROCESSES {
            let step_of = |gemm: &Gemm| Step {
                brief_rounds: rounds(gemm),
                checks_answer: visits.is_empty(),
                ..gemm.step(Purpose::Confirm, Some(index), Length::BRIEF)
            };
            let records = replay.launch_all(self.gemms.iter().map(step_of).collect())?;
            if records.iter().any(|record| record.status() == Status::Wrong) {
                return Ok(Confirmed::Rejected("gives a wrong answer"));
            }
            let Some(visit) = self.visit_of(&records) else {
                return Ok(Confirmed::Rejected("failed when it was timed again"));
            };
            let is_default = |record: &&Record| {
                record.facts().is_some_and(|facts| facts.candidates[0].0 == index)
            };
            if records.iter().all(is_default) {
                let name = records[0].facts().and_then(|facts| facts.solution_name.clone());
                let kept = Choice::of(self.gemms, Decision::keep(STILL_BEST));
                let kept =
                    Choice { default_ns: visit.default_ns, default: Some((index, name)), ..kept };
                return Ok(Confirmed::Settled(kept.into()));
            }
            visits.push(visit);
            if checked.is_empty() {
                checked = records;
            }
            let judgement = self.judge(&visits, screened);
            let is_checked = |record: &&Record| record.facts().is_some_and(|facts| facts.checked);
            if judgement.change > -self.min_change || !checked.iter().all(is_checked) {
                break;
            } else if judgement.verdict == Verdict::Faster {
                return Ok(Confirmed::Settled(
                    self.won_by(index, &visits, judgement, &checked).into(),
                ));
            }
        }
        Ok(Confirmed::NotFaster)
    }

    fn visit_of(&self, records: &[&Record]) -> Option<Visit> {
        let (mut default_ns, mut ns, mut variance) = (Vec::new(), Vec::new(), 0.0_f64);
        for record in records {
            ns.push(record.time_ns()?);
            let of_default = Vec::from_iter(record.facts()?.candidates.iter().map(|(_, ns)| *ns));
            default_ns.push(stats::launch_time(&of_default));
            let turns = record.measurement.parts[0].ns.iter().zip(of_default);
            let ratios = Vec::from_iter(turns.map(|(own, default)| (own / default).ln()));
            variance = variance.max(stats::variance(&ratios) / ratios.len() as f64);
        }
        let total =
            |ns: &[f64]| self.gemms.iter().zip(ns).map(|(gemm, ns)| gemm.calls * ns).sum::<f64>();
        Some(Visit { log_ratio: (total(&ns) / total(&default_ns)).ln(), default_ns, ns, variance })
    }

    fn judge(&self, visits: &[Visit], screened: Option<f64>) -> Judgement {
        let mut ratios = Vec::from_iter(visits.iter().map(|visit| visit.log_ratio));
        let mean = stats::mean(&ratios);
        ratios.extend(screened);
        let count = ratios.len() as f64;
        let of_processes = (stats::variance(&ratios) * (count - 1.0) + LUCK.powi(2)) / count;
        let of_turns = stats::mean(&Vec::from_iter(visits.iter().map(|visit| visit.variance)));
        let nearby =
            self.searched.iter().filter(|(tokens, _)| doublings(*tokens, self.tokens) <= 2.0);
        let nearby = Vec::from_iter(nearby.filter_map(|(_, choice)| choice.pair_variance));
        // With no search nearby, the mean is NaN, which `max` passes over.
        let error =
            (of_processes.max(of_turns).max(stats::mean(&nearby)) / visits.len() as f64).sqrt();
        Judgement {
            verdict: if mean < -LEAST_LEAD * error {
                Verdict::Faster
            } else {
                Verdict::Inconclusive
            },
            change: mean.exp_m1(),
            bounds: Some(((mean - 2.0 * error).exp_m1(), (mean + 2.0 * error).exp_m1())),
            launches: visits.len(),
            needed: None,
        }
    }

    fn won_by(
        &self,
        index: SolutionIndex,
        visits: &[Visit],
        judgement: Judgement,
        checked: &[&Record],
    ) -> Choice {
        let typical = |of: fn(&Visit) -> &Vec<f64>| {
            let of_gemm =
                |gemm| stats::median(&Vec::from_iter(visits.iter().map(|visit| of(visit)[gemm])));
            Vec::from_iter((0..self.gemms.len()).map(of_gemm))
        };
        let mut facts = checked[0].facts().cloned().unwrap_or_default();
        facts.candidates.clear();
        let workspace = checked.iter().filter_map(|record| record.facts()?.workspace).max();
        let winner = Winner { index, ns: typical(|visit| &visit.ns), judgement, workspace, facts };
        Choice {
            default_ns: typical(|visit| &visit.default_ns),
            efficiency: Interval::efficiency(&judgement),
            ..Choice::of(self.gemms, Decision::Override(Box::new(winner)))
        }
    }
}

/// About how long a call takes at a count, by the nearest search. Its time grows with the tokens at most
/// in proportion, and this takes the middle.
pub fn call_ns(tokens: u64, searched: &[(u64, Choice)]) -> Option<f64> {
    let timed =
        searched.iter().filter_map(|(own, choice)| Some((*own, choice.default_ns.first()?)));
    let (nearest, ns) =
        timed.min_by(|a, b| doublings(a.0, tokens).total_cmp(&doublings(b.0, tokens)))?;
    Some(ns * (tokens as f64 / nearest as f64).sqrt())
}

/// How many times the tokens double between two counts.
fn doublings(one: u64, other: u64) -> f64 {
    (one as f64 / other as f64).log2().abs()
}

fn turn_seconds(gemm: &Gemm) -> f64 {
    f64::from(Length::BRIEF.counts(gemm.call_ns, 1e9).timed) * gemm.call_ns / 1e9
}

fn rival_count(gemm: &Gemm) -> usize {
    ((SCREEN_SECONDS / turn_seconds(gemm)) as usize).clamp(FEWEST_RIVALS, MOST_RIVALS)
}

fn runner_up_count(gemm: &Gemm) -> usize {
    rival_count(gemm).min(MOST_RUNNERS_UP)
}

/// They come in twos, there and back, so that drift cancels.
fn rounds(gemm: &Gemm) -> u8 {
    2 * ((CONFIRM_SECONDS / turn_seconds(gemm) / 2.0).round() as u8).clamp(1, 3)
}

/// About how long a carried GEMM takes.
pub fn estimated_seconds(gemm: &Gemm) -> f64 {
    const BESIDE_TURNS_SECONDS: f64 = 0.01;
    let turns = rival_count(gemm) + runner_up_count(gemm) + 2 + 2 * usize::from(rounds(gemm));
    BESIDE_TURNS_SECONDS + turns as f64 * turn_seconds(gemm)
}
