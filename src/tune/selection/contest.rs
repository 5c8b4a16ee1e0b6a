//! The stages that take GEMMs with solutions in common from a survey to a proven winner.

use super::choice::{Basis, Choice, Decision, Interval, STILL_BEST, Winner};
use super::gemm::{Gemm, Times};
use super::settings::TunerSettings;
use super::survey::{Survey, add_times};
use super::tuned_library::TunedLibrary;
use crate::clients::{Facts, Status};
use crate::compare::paired::{self, Judged, Paired, Pairing};
use crate::engine::{Pending, Replay, Step, Sustain};
use crate::problem::Length;
use crate::problem::matmul::SolutionIndex;
use crate::stats::{Arm, Rule, Verdict, median, variance};
use crate::store::{Purpose, Record, Side};
use crate::tune::ranking::{self, Ranking};

/// The most solutions that a round launches one by one.
const MOST_SHORTLISTED: usize = 48;
const MOST_FINALISTS: usize = 8;
/// The solutions as fast as the winner that are tried in a smaller workspace.
const MOST_RIVALS: usize = 4;
/// Sustained pairs are long, and so steady that more would decide little.
const MOST_SUSTAINED_PAIRS: usize = 6;
/// Winners that may fail their answer check before the default is kept.
const MOST_REJECTED: usize = 5;

pub(super) struct Contest<'a> {
    library: &'a dyn TunedLibrary,
    settings: &'a TunerSettings,
    gemms: &'a [Gemm],
    seed: u64,
    /// Two kernels can differ in the power that they draw, which short turns hide.
    sustain: Sustain,
    /// The default's index, if it is the same for all. GEMMs with different defaults can still
    /// gain from the one that some of them already have.
    default: Option<SolutionIndex>,
}

/// A solution, and the smallest workspace that it was seen to run in.
struct Candidate {
    index: SolutionIndex,
    workspace: Option<u64>,
}

impl<'a> Contest<'a> {
    pub fn new(
        library: &'a dyn TunedLibrary,
        settings: &'a TunerSettings,
        gemms: &'a [Gemm],
        seed: u64,
    ) -> Self {
        let first = gemms[0].default.solution_index;
        let is_common = gemms.iter().all(|gemm| gemm.default.solution_index == first);
        let default = if is_common { first } else { None };
        Self { library, settings, gemms, seed, sustain: Sustain::Always, default }
    }

    pub fn decide(&self, replay: &mut Replay, survey: Survey) -> Pending<Choice> {
        let mut screen = self.screen(replay, &survey)?;
        let mut choice = self.choose(replay, &mut screen, survey.remarks)?;
        if survey.is_partial {
            choice.efficiency = None;
        }
        let winner = choice.winner().map(|winner| winner.index);
        let others = screen.fastest_first().into_iter().filter(|index| Some(*index) != winner);
        choice.shortlist = winner.into_iter().chain(others).take(MOST_FINALISTS).collect();
        Ok(choice)
    }

    /// For the solution that was best on another build. `None` if it is not shown to be so on this one.
    pub fn decide_again(
        &self,
        replay: &mut Replay,
        index: SolutionIndex,
    ) -> Pending<Option<Choice>> {
        let mut choice = Choice::of(self.gemms, Decision::keep(STILL_BEST));
        if self.default != Some(index) {
            let Ok(checked) = self.check_answer(replay, index)? else { return Ok(None) };
            let workspace = self.settings.conditions.workspace.or(checked.workspace);
            // It has won in sustained turns before, so they are taken only if longer turns raise a doubt.
            let again = Self { sustain: Sustain::IfItDiffers, ..*self };
            choice = again.confirm(replay, Candidate { index, workspace }, checked, choice)?;
            if choice.winner().is_none() {
                return Ok(None);
            }
        }
        Ok(Some(Choice { basis: Basis::Confirmed, shortlist: vec![index], ..choice }))
    }

    /// It takes from `screen` the solutions that turn out to be of no use.
    fn choose(
        &self,
        replay: &mut Replay,
        screen: &mut Ranking<SolutionIndex>,
        remarks: Vec<String>,
    ) -> Pending<Choice> {
        let min_change = self.settings.rule.min_change;
        let mut choice = Choice::of(self.gemms, Decision::keep("no solution looks faster"));
        choice.remarks = remarks;
        for _ in 0..MOST_REJECTED {
            let mut finalists = screen.challengers(self.default, min_change);
            finalists.truncate(MOST_FINALISTS);
            if finalists.is_empty() {
                if self.default.is_some_and(|index| screen.has(index)) {
                    choice.efficiency =
                        Some(Interval { share: 1.0, low: 1.0 - min_change, high: 1.0 });
                }
                return Ok(choice);
            }
            let Some(fastest) = self.fastest_of(replay, &finalists)? else {
                for index in finalists {
                    choice.remarks.push(format!("solution {index} failed when it was timed again"));
                    screen.remove(index);
                }
                continue;
            };
            let candidate = self.leanest(replay, screen, fastest)?;
            let fault = match self.check_answer(replay, candidate.index)? {
                Ok(checked) => {
                    let index = candidate.index;
                    let choice = self.confirm(replay, candidate, checked, choice)?;
                    if choice.efficiency.is_none_or(|efficiency| efficiency.share >= 1.0) {
                        screen.remove(index);
                    }
                    return Ok(choice);
                }
                Err(fault) => fault,
            };
            choice.remarks.push(format!("solution {} {fault}", candidate.index));
            screen.remove(candidate.index);
        }
        choice.decision = Decision::keep("the fastest solutions all failed or gave wrong answers");
        Ok(choice)
    }

    fn screen(&self, replay: &mut Replay, survey: &Survey) -> Pending<Ranking<SolutionIndex>> {
        let mut screen = Ranking::new(&survey.times);
        let mut can_survey = survey.is_repeatable;
        let shares_process = self.gemms.iter().all(|gemm| gemm.shares_process);
        while screen.wants_more(self.settings.rule.min_change) {
            let all = screen.candidates();
            let mut shortlist = screen.contenders();
            let is_short = !screen.knows_noise() || shortlist.len() <= MOST_SHORTLISTED;
            shortlist.truncate(MOST_SHORTLISTED);
            let is_cheaper = shares_process || self.is_cheaper_alone(shortlist.len(), all.len());
            if can_survey && !(is_short && is_cheaper) {
                match self.survey_again(replay)? {
                    Some(times) => screen.add(&all, &times),
                    None => can_survey = false,
                }
                continue;
            }
            if !is_cheaper {
                shortlist.truncate(MOST_FINALISTS);
            }
            shortlist.extend(self.default.filter(|index| !shortlist.contains(index)));
            let totals = self.totals(replay, Purpose::Shortlist, &shortlist, Length::SHORT)?;
            let timed = shortlist.iter().zip(totals).filter_map(|(index, ns)| Some((*index, ns?)));
            screen.add(&shortlist, &timed.collect());
        }
        Ok(screen)
    }

    /// Whether a process for each of a few solutions takes less than one for them all.
    fn is_cheaper_alone(&self, few: usize, all: usize) -> bool {
        let mut alone = 0.0;
        let mut together = 0.0;
        for gemm in self.gemms {
            alone += few as f64 * (gemm.overhead_seconds + gemm.seconds(Length::SHORT));
            together += gemm.overhead_seconds + all as f64 * gemm.seconds(Length::SURVEY);
        }
        alone < together
    }

    fn survey_again(&self, replay: &mut Replay) -> Pending<Option<Times>> {
        let mut totals: Option<Times> = None;
        for (gemm, survey) in self.gemms.iter().zip(self.library.survey(replay, self.gemms)?) {
            let Ok(Survey { times, is_repeatable: true, .. }) = survey else { return Ok(None) };
            totals = Some(add_times(totals.as_ref(), gemm, &times));
        }
        Ok(totals)
    }

    /// For each solution, its launch of each GEMM.
    fn launch_each<'r>(
        &self,
        replay: &mut Replay<'r>,
        indices: &[SolutionIndex],
        step_of: impl Fn(&Gemm, SolutionIndex) -> Step,
    ) -> Pending<Vec<Vec<&'r Record>>> {
        let mut steps = Vec::new();
        for index in indices {
            steps.extend(self.gemms.iter().map(|gemm| step_of(gemm, *index)));
        }
        Ok(replay.launch_all(steps)?.chunks(self.gemms.len()).map(<[_]>::to_vec).collect())
    }

    /// The application's time with each solution, unless a launch of it fails.
    fn totals(
        &self,
        replay: &mut Replay,
        purpose: Purpose,
        indices: &[SolutionIndex],
        length: Length,
    ) -> Pending<Vec<Option<f64>>> {
        let step_of = |gemm: &Gemm, index| gemm.step(purpose.clone(), Some(index), length);
        let mut totals = Vec::new();
        for records in self.launch_each(replay, indices, step_of)? {
            let each = self.gemms.iter().zip(records);
            totals.push(each.map(|(gemm, record)| Some(gemm.calls * record.time_ns()?)).sum());
        }
        Ok(totals)
    }

    /// `None` if they all fail.
    fn fastest_of(
        &self,
        replay: &mut Replay,
        finalists: &[SolutionIndex],
    ) -> Pending<Option<SolutionIndex>> {
        if let [only] = finalists {
            return Ok(Some(*only));
        }
        let time_each =
            |order: &[SolutionIndex]| self.totals(replay, Purpose::Final, order, Length::FULL);
        if !self.is_sustained() {
            return Ok(ranking::hold_finals(finalists, 1, time_each)?.pop());
        }
        let left = ranking::hold_finals(finalists, 2, time_each)?;
        let [first, second] = left[..] else { return Ok(left.first().copied()) };
        let last_round = self.compare(replay, Purpose::Final, Some(first), second, 1)?;
        Ok(Some(match last_round.judgement() {
            Ok(judgement) if judgement.change < 0.0 => second,
            Err(Arm::Base) => second,
            _ => first,
        }))
    }

    fn is_sustained(&self) -> bool {
        self.gemms.iter().any(|gemm| gemm.is_sustained)
    }

    /// Times two solutions in pairs. With no `base`, it is the default.
    fn compare<'r>(
        &self,
        replay: &mut Replay<'r>,
        purpose: Purpose,
        base: Option<SolutionIndex>,
        new: SolutionIndex,
        most_pairs: usize,
    ) -> Pending<Paired<'r>> {
        let weights: Vec<f64> = self.gemms.iter().map(|gemm| gemm.calls).collect();
        let step_of = |gemm: usize, arm| {
            let (index, side) = match arm {
                Arm::Base => (base, Side::Base),
                Arm::New => (Some(new), Side::New),
            };
            let step = self.gemms[gemm].step(purpose.clone(), index, Length::FULL);
            Step { side, sustain: self.sustain, ..step }
        };
        let rule = Rule {
            max_launches: self.settings.rule.max_launches.min(most_pairs),
            ..self.settings.rule
        };
        Pairing { rule, seed: self.seed, judged: Judged::Total(&weights), step_of: &step_of }
            .finish(replay)
    }

    /// The fastest solution, or one as fast that needs less workspace. A library passes over an
    /// entry that needs more than the application gives, and says nothing.
    fn leanest(
        &self,
        replay: &mut Replay,
        screen: &Ranking<SolutionIndex>,
        fastest: SolutionIndex,
    ) -> Pending<Candidate> {
        let small_workspaces = self.library.small_workspaces();
        if small_workspaces.is_empty() {
            return Ok(Candidate { index: fastest, workspace: self.settings.conditions.workspace });
        }
        let allowed = self.gemms.iter().map(Gemm::workspace).max().unwrap_or(0);
        let mut rivals = screen.as_fast_as(fastest, self.settings.rule.min_change);
        rivals.retain(|index| Some(*index) != self.default);
        rivals.truncate(MOST_RIVALS);
        for &workspace in small_workspaces {
            if workspace >= allowed || self.settings.conditions.workspace.is_some() {
                break;
            }
            for indices in [&[fastest][..], &rivals] {
                if let Some(index) = self.first_to_fit(replay, indices, workspace)? {
                    return Ok(Candidate { index, workspace: Some(workspace) });
                }
            }
        }
        Ok(Candidate { index: fastest, workspace: Some(allowed) })
    }

    fn first_to_fit(
        &self,
        replay: &mut Replay,
        indices: &[SolutionIndex],
        workspace: u64,
    ) -> Pending<Option<SolutionIndex>> {
        let launches = self.launch_each(replay, indices, |gemm, index| {
            gemm.edited_step(Purpose::FitWorkspace, Length::ONCE, |matmul| {
                matmul.solution_index = Some(index);
                matmul.workspace = workspace;
            })
        })?;
        let fits = |records: &Vec<&Record>| records.iter().all(|record| record.time_ns().is_some());
        Ok(launches.iter().position(fits).map(|place| indices[place]))
    }

    /// What the client said of the solution on the first GEMM, or else what is wrong with it.
    fn check_answer(
        &self,
        replay: &mut Replay,
        index: SolutionIndex,
    ) -> Pending<Result<Facts, &'static str>> {
        let launches = self.launch_each(replay, &[index], |gemm, index| {
            gemm.edited_step(Purpose::Verify, Length::ONCE, |matmul| {
                matmul.solution_index = Some(index);
                matmul.verify = true;
            })
        })?;
        for record in &launches[0] {
            if record.status() == Status::Wrong {
                return Ok(Err("gives a wrong answer"));
            } else if record.time_ns().is_none() {
                return Ok(Err("failed when its answer was checked"));
            } else if !record.facts().is_some_and(|facts| facts.checked) {
                return Ok(Err("was left out, since the client did not check its answer"));
            }
        }
        Ok(Ok(launches[0][0].facts().cloned().unwrap_or_default()))
    }

    fn confirm(
        &self,
        replay: &mut Replay,
        best: Candidate,
        checked: Facts,
        mut choice: Choice,
    ) -> Pending<Choice> {
        let most_pairs = if self.is_sustained() { MOST_SUSTAINED_PAIRS } else { usize::MAX };
        let paired = self.compare(replay, Purpose::Confirm, None, best.index, most_pairs)?;
        let medians = |arm: &[Vec<&Record>]| -> Vec<f64> {
            arm.iter().map(|records| median(&paired::times(records))).collect()
        };
        if let Ok(judgement) = &paired.judgement() {
            let pairs =
                paired::times(&paired.new[0]).into_iter().zip(paired::times(&paired.base[0]));
            choice.pair_variance =
                Some(variance(&Vec::from_iter(pairs.map(|(new, base)| (new / base).ln()))));
            choice.default_ns = medians(&paired.base);
            choice.efficiency = Interval::efficiency(judgement);
        }
        choice.decision = match paired.judgement() {
            Err(Arm::Base) => {
                Decision::Failed("the default failed in the final comparison".to_owned())
            }
            Err(Arm::New) => Decision::keep("the best candidate failed in the final comparison"),
            Ok(judgement) if judgement.verdict != Verdict::Faster => {
                Decision::keep("the best candidate was not shown to be faster")
            }
            Ok(judgement) => Decision::Override(Box::new(Winner {
                index: best.index,
                ns: medians(&paired.new),
                judgement,
                workspace: best.workspace,
                // rocBLAS names its kernel only in a launch that is not timed.
                facts: Facts {
                    solution_name: checked.solution_name,
                    ..paired.new[0][0].facts().cloned().unwrap_or_default()
                },
            })),
        };
        Ok(choice)
    }
}
