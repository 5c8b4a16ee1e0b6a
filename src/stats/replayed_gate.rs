//! A gate whose launches come from a recording of a real GPU. Each of its processes takes the next
//! recorded one, so problems that share a process share its luck, and drift is as it was.

use super::{
    Arm, PairedSamples, RESERVED_SHARE_OF_LAUNCHES, Rule, Sample, Verdict, overall, stalls,
    suspicion,
};

/// As many launches of the usual length as fit in a gate's process.
pub const MOST_IN_PROCESS: usize = 25;
/// Where a recording has too few problems, each further copy starts this many launches later.
const COPY_OFFSET: usize = 12;

pub struct ReplayedGate<'a> {
    /// Each recorded problem's times, in order.
    pub recording: &'a [Vec<f64>],
    /// For each problem of the gate, the factor on its new side.
    pub factors: Vec<f64>,
    pub most_pairs: usize,
    /// The most problems in a process, once each has its first pair.
    pub suspects_in_process: usize,
    pub seed: u64,
}

pub struct Replayed {
    pub verdicts: Vec<Verdict>,
    pub is_regressed: bool,
    /// A problem was left inconclusive, and looks too much slower to pass.
    pub is_undecided: bool,
    pub pairs: usize,
}

#[derive(Clone, Default)]
struct Problem {
    base: Vec<Sample>,
    new: Vec<Sample>,
    /// `None` once it is decided.
    priority: Option<f64>,
    /// The side that opens its next pair.
    base_leads: bool,
}

impl Problem {
    fn looks_slower(&self, rule: &Rule) -> bool {
        let judgement = rule.judge_pairs(&times(&self.base), &times(&self.new));
        judgement.is_some_and(|judgement| rule.looks_slower(&judgement))
    }
}

fn times(samples: &[Sample]) -> Vec<f64> {
    samples.iter().map(|sample| sample.ns).collect()
}

impl ReplayedGate<'_> {
    pub fn run(&self) -> Replayed {
        let count = self.factors.len();
        let rule = Rule::for_gate().shared_by(count);
        let mut random = fastrand::Rng::with_seed(self.seed);
        let seeds: Vec<u64> = (0..count).map(|_| random.u64(..)).collect();
        let base_leads =
            |job: usize, pairs: usize| Arm::of_launch(seeds[job], 2 * pairs) == Arm::Base;
        let mut problems = vec![Problem::default(); count];
        for (job, problem) in problems.iter_mut().enumerate() {
            problem.priority = Some(100.0 + random.f64());
            problem.base_leads = base_leads(job, 0);
        }
        let mut process = random.usize(..1000);
        let mut pairs = 0;
        loop {
            let most = if pairs < count { MOST_IN_PROCESS } else { self.suspects_in_process };
            let room = count.div_ceil(5).min(most).min(self.most_pairs - pairs);
            let reserve = (RESERVED_SHARE_OF_LAUNCHES * self.most_pairs as f64) as usize;
            let batch = match self.most_pairs.saturating_sub(pairs + reserve) {
                0 => next_batch(&problems, room, |problem| problem.looks_slower(&rule)),
                optional => next_batch(&problems, room.min(optional), |_| true),
            };
            if batch.is_empty() {
                return judge(&problems, &rule, pairs);
            }
            for &job in &batch {
                let problem = &mut problems[job];
                let second = usize::from(problem.base_leads);
                problem.base.push(self.sample(job, process + 1 - second, 1.0));
                problem.new.push(self.sample(job, process + second, self.factors[job]));
                let base = times(&problem.base);
                let new = times(&problem.new);
                problem.priority = rule.wants_more(&base, &new).then(|| suspicion(&base, &new));
                problem.base_leads = base_leads(job, base.len());
            }
            process += 2;
            pairs += batch.len();
        }
    }

    fn sample(&self, job: usize, process: usize, factor: f64) -> Sample {
        Sample { ns: recorded_time(self.recording, job, process) * factor, process: process as u64 }
    }
}

pub fn recorded_time(recording: &[Vec<f64>], job: usize, process: usize) -> f64 {
    let recorded = &recording[job % recording.len()];
    let launch = process + job / recording.len() * COPY_OFFSET;
    recorded[launch % recorded.len()]
}

/// The most suspect problem, and the next ones whose pairs open on the same side.
fn next_batch(
    problems: &[Problem],
    room: usize,
    is_wanted: impl Fn(&Problem) -> bool,
) -> Vec<usize> {
    let mut waiting = Vec::new();
    for (job, problem) in problems.iter().enumerate() {
        if let Some(priority) = problem.priority
            && is_wanted(problem)
        {
            waiting.push((priority, job));
        }
    }
    let Some(&(_, first)) = waiting.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Vec::new();
    };
    waiting.retain(|(_, job)| problems[*job].base_leads == problems[first].base_leads);
    if room < waiting.len() {
        waiting.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0));
    }
    waiting.into_iter().take(room).map(|(_, job)| job).collect()
}

fn judge(problems: &[Problem], rule: &Rule, pairs: usize) -> Replayed {
    let mut verdicts = Vec::new();
    let mut paired = Vec::new();
    let mut is_undecided = false;
    for Problem { base, new, .. } in problems {
        let judgement = rule.judge_pairs(&times(base), &times(new)).expect("a first pair");
        is_undecided |= rule.looks_slower(&judgement);
        verdicts.push(judgement.verdict);
        paired.push(PairedSamples { base, new });
    }
    let is_regressed = verdicts.contains(&Verdict::Slower)
        || overall(&paired, rule, 1).is_some_and(|whole| whole.verdict == Verdict::Slower)
        || stalls(&paired, 1).proven;
    Replayed { verdicts, is_regressed, is_undecided, pairs }
}
