//! Shares a scan's time among its three stages. Each takes its sizes a few at a time, in order, until
//! the journal shows that its share is spent.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;

use super::evidence::{Evidence, LEAST_LOSS, MOST_CONFIRMED, Size, Stages, sizes_of};
use super::settings::Scan;
use crate::engine::{BatchLimit, Next, Strategy};
use crate::stats;
use crate::store::{Record, Recorded, Run};

/// The share of the planned time by which each stage ends. The rest is for the last step's excess.
const ENDS: [f64; 3] = [0.3, 0.55, 0.85];
/// What a size may cost in each stage, however cheap those before it were. A confirmation in sustained
/// turns takes about twice this, and a third of them need those.
const LEAST_SECONDS: [f64; 3] = [0.0, 0.0, 5.0];
const MOST_SURVEYED: usize = 200;
/// A default under this share of the roofline is suspect, however its neighbours do.
const FAIR_SHARE: f64 = 0.5;
/// Trying every solution costs in proportion to the time of a call, past about this.
const CHEAP_CALL_NS: f64 = 3e5;

pub struct Scanner<'a> {
    scan: &'a Scan,
    run: &'a Run,
    stages: Vec<Stages>,
    /// For each job, as of the last review.
    pub evidence: Vec<Evidence>,
    /// Every stage has had its share.
    pub is_finished: bool,
    /// It takes long to work out, and does not change.
    survey_order: Option<Vec<usize>>,
}

impl<'a> Scanner<'a> {
    pub fn new(scan: &'a Scan, run: &'a Run) -> Self {
        let jobs = scan.suspects.len();
        let (stages, evidence) = (vec![Stages::default(); jobs], vec![Evidence::default(); jobs]);
        Self { scan, run, stages, evidence, is_finished: false, survey_order: None }
    }

    pub fn size(&self, job: usize) -> Size<'a> {
        Size { manifest: &self.run.manifest, job, suspect: &self.scan.suspects[job] }
    }

    /// What like findings have in common.
    pub fn key_of(&self, job: usize) -> (String, Option<i64>) {
        (self.scan.scope_of(self.scan.suspects[job].line), self.evidence[job].pick)
    }

    /// Returns whether the stage is over. Its steps grow, so that it takes few of them.
    fn advance(
        &mut self,
        stage: usize,
        order: &[usize],
        first_step: usize,
        recorded: &Recorded,
    ) -> Result<bool> {
        let earlier: f64 = self.evidence.iter().flat_map(|own| &own.seconds[..stage]).sum();
        let seconds = self.scan.seconds * self.run.manifest.gpus.len().max(1) as f64;
        let allowed = (ENDS[stage] * seconds - earlier).max(0.1 * seconds);
        let (mut done, mut spent) = (0, 0.0);
        while done < order.len() && spent < 0.8 * allowed {
            let each = (spent / done.max(1) as f64).max(LEAST_SECONDS[stage]);
            // Later sizes may cost more than those so far, so a step leaves some time over.
            let affordable = (0.7 * (allowed - spent) / each) as usize;
            let step = affordable.clamp(1, first_step.max(4 * done)).min(order.len() - done);
            let mut is_waiting = false;
            for &job in &order[done..done + step] {
                let Stages { screen, survey, confirm } = &mut self.stages[job];
                *[screen, survey, confirm][stage] = true;
                let mut evidence = Evidence::default();
                is_waiting |= self
                    .size(job)
                    .examine(self.stages[job], &recorded.of(job)?, &mut evidence)
                    .is_err();
                spent += evidence.seconds[stage];
                self.evidence[job] = evidence;
            }
            if is_waiting {
                return Ok(false);
            }
            done += step;
        }
        Ok(true)
    }

    /// The sizes where trying every solution may show most for its cost.
    fn rank_for_survey(&self) -> Vec<usize> {
        let mut classes: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (job, suspect) in self
            .scan
            .suspects
            .iter()
            .enumerate()
            .filter(|(job, _)| self.evidence[*job].ns.is_some())
        {
            classes.entry(&self.scan.lines[suspect.line].class).or_default().push(job);
        }
        let mut scores = Vec::new();
        for jobs in classes.into_values() {
            let sizes = Vec::from_iter(jobs.iter().map(|job| sizes_of(self.run.problem(*job))));
            let times = Vec::from_iter(jobs.iter().filter_map(|job| self.evidence[*job].ns));
            let best = Vec::from_iter(jobs.iter().filter_map(|job| self.evidence[*job].best_ns()));
            for ((job, ns), excess) in
                jobs.into_iter().zip(&times).zip(stats::excess(&sizes, &times, &best))
            {
                let shortfall =
                    self.size(job).share_of_roofline(*ns).map_or(1.0, |share| FAIR_SHARE / share);
                scores.push((job, excess.max(shortfall).ln() / (1.0 + ns / CHEAP_CALL_NS).sqrt()));
            }
        }
        self.varied(scores, MOST_SURVEYED)
    }

    /// Highest first, but a score counts for less with each one before it that is like it.
    fn varied(&self, mut scores: Vec<(usize, f64)>, most: usize) -> Vec<usize> {
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut of_pick: HashMap<_, f64> = HashMap::new();
        let mut of_scope: HashMap<_, f64> = HashMap::new();
        for (job, score) in &mut scores {
            let key = self.key_of(*job);
            let in_scope = of_scope.entry(key.0.clone()).or_default();
            let with_pick = of_pick.entry(key).or_default();
            *score /= (1.0 + *with_pick).powi(2) * (1.0 + *in_scope).sqrt();
            (*in_scope, *with_pick) = (*in_scope + 1.0, *with_pick + 1.0);
        }
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.into_iter().take(most).map(|(job, _)| job).collect()
    }
}

impl Strategy for Scanner<'_> {
    fn review(&mut self, recorded: &Recorded) -> Result<()> {
        self.stages.fill(Stages::default());
        let all = Vec::from_iter(0..self.stages.len());
        let first_screened = (self.scan.seconds as usize).max(self.scan.slow_lookups.len() + 1);
        if !self.advance(0, &all, first_screened, recorded)? {
            return Ok(());
        }
        let order = self.survey_order.take().unwrap_or_else(|| self.rank_for_survey());
        let is_surveyed =
            self.advance(1, &order, (self.scan.seconds / 100.0).ceil() as usize, recorded)?;
        self.survey_order = Some(order);
        if is_surveyed {
            let losses = self.evidence.iter().map(Evidence::seeming_loss).enumerate();
            let seeming = losses
                .filter(|(_, loss)| *loss >= LEAST_LOSS)
                .map(|(job, loss)| (job, loss.ln_1p()));
            let order = self.varied(seeming.collect(), MOST_CONFIRMED);
            self.is_finished = self.advance(2, &order, MOST_CONFIRMED, recorded)?;
        }
        Ok(())
    }

    fn next(&mut self, job: usize, records: &[Record]) -> Next {
        match self.size(job).examine(self.stages[job], records, &mut Evidence::default()) {
            Ok(()) => Next::Finished,
            Err(steps) => Next::Launch(steps),
        }
    }

    fn usual_launches(&self) -> usize {
        if self.stages.iter().any(|stages| stages.confirm) {
            10
        } else {
            1 + usize::from(self.survey_order.is_some())
        }
    }

    fn job_seconds(&self, job: usize) -> Option<f64> {
        self.stages[job].screen.then_some(0.02)
    }

    fn doing(&self) -> Option<&'static str> {
        Some(match self.stages.iter().any(|stages| stages.confirm) {
            true => "confirming cliffs",
            false if self.survey_order.is_some() => "trying every solution on the worst suspects",
            false => "timing suspects beside their neighbours' picks",
        })
    }

    fn batch_limit(&self) -> BatchLimit {
        // Each step is sized by what earlier ones took, which says more than an estimate.
        BatchLimit { seconds: self.scan.seconds, ..BatchLimit::TURNS }
    }
}
