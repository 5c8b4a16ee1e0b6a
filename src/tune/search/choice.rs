//! Chooses the next candidate: at random at first, then where the models expect most gain.
//!
//! Speed and failure have a model each. Counting a failure as slow would put a cliff in the speed
//! just where the best candidates often are, beside a resource limit.

use std::collections::HashSet;

use fastrand::Rng;
use indexmap::IndexSet;

use super::model::{Kernel, Model};
use super::space::{Point, Space};
use crate::problem::Problem;
use crate::tune::ranking::Ranking;

const RANDOM_STARTS: usize = 12;
const CLIMB_FROM: usize = 20;
/// A model's cost grows with the cube of its points, so it takes the best and the newest.
const MOST_MODELLED: usize = 120;
/// The candidates that are scored: from anywhere, and from around the leaders.
const FAR: usize = 700;
const NEAR: usize = 700;
const LEADERS: usize = 5;
/// Only the most promising are scored for failure too.
const SHORTLIST: usize = 300;

#[derive(Clone)]
pub struct Trial {
    pub point: Point,
    pub problem: Problem,
    pub features: Vec<f64>,
    /// Absent if it failed, or gave a wrong answer.
    pub ns: Option<f64>,
}

/// The places of the trials that worked, by their one launch.
pub fn fastest_first(trials: &[Trial]) -> Vec<usize> {
    let timed = trials.iter().enumerate().filter_map(|(place, trial)| Some((place, trial.ns?)));
    Ranking::new(&timed.collect()).fastest_first()
}

fn kernel(space: &Space) -> Kernel {
    Kernel::new(space.features.iter().map(|feature| feature.ordered).collect())
}

/// Of the logarithm of speed over the best so far, since settings tend to multiply each other's effects.
pub fn speed_model(space: &Space, trials: &[Trial]) -> Option<Model> {
    let order = fastest_first(trials);
    let ns_at = |rank: usize| trials[*order.get(rank)?].ns;
    let best = ns_at(0)?;
    let slowest_kept = ns_at(MOST_MODELLED / 2).unwrap_or(f64::INFINITY);
    let timed =
        trials.iter().rev().filter_map(|trial| Some((trial.features.as_slice(), trial.ns?)));
    let (fast, slow): (Vec<_>, Vec<_>) = timed.partition(|(_, ns)| *ns < slowest_kept);
    let points: Vec<_> = fast
        .into_iter()
        .chain(slow)
        .take(MOST_MODELLED)
        .map(|(features, ns)| (features, (best / ns).ln()))
        .collect();
    (points.len() > 2).then(|| Model::fit(kernel(space), &points))
}

/// Whether the choice after so many trials depends on their times.
pub fn uses_results(space: &Space, trials: usize, budget: usize) -> bool {
    space.size() > budget as u128 && trials >= RANDOM_STARTS.min(budget / 3)
}

/// `None` when no candidate is left.
pub fn next(
    space: &Space,
    trials: &[Trial],
    budget: usize,
    random: &mut Rng,
) -> Option<(Point, Problem)> {
    let tried: HashSet<_> = trials.iter().map(|trial| &trial.point).collect();
    let keys: HashSet<_> = trials.iter().map(|trial| trial.problem.current_key()).collect();
    let usable = |point: Point| {
        let problem = (!tried.contains(&point)).then(|| space.problem(&point).ok()?).flatten()?;
        (!keys.contains(&problem.current_key())).then_some((point, problem))
    };
    if space.size() <= budget as u128 {
        return (trials.len() as u128..space.size()).map(|index| space.at(index)).find_map(usable);
    }
    let mut pool: IndexSet<Point> = (0..FAR).map(|_| space.random(random)).collect();
    if uses_results(space, trials.len(), budget)
        && let Some(speed) = speed_model(space, trials)
    {
        let leaders = fastest_first(trials);
        let leader = |turn: usize| &trials[leaders[turn % LEADERS.min(leaders.len())]].point;
        pool.extend((0..NEAR).map(|turn| space.near(leader(turn), random)));
        pool.retain(|point| !tried.contains(point));
        // A smooth model misses the narrow peaks of real kernels, so every other turn climbs from the leader.
        if trials.len() >= CLIMB_FROM.min(budget / 2) && trials.len().is_multiple_of(2) {
            let beside = space.beside(leader(0));
            let two_steps: IndexSet<_> =
                beside.iter().flat_map(|point| space.beside(point)).take(NEAR).collect();
            // More of one thing for less of another keeps to a ridge, such as tiles of one area, that single steps fall off.
            let trades =
                two_steps.iter().filter(|point| point.is_trade_from(leader(0))).cloned().collect();
            let climb = |mut points: IndexSet<Point>| {
                points.retain(|point| !tried.contains(point));
                by_promise(space, trials, &speed, points).into_iter().find_map(usable)
            };
            if let Some(found) = [beside, trades, two_steps].into_iter().find_map(climb) {
                return Some(found);
            }
        }
        pool = by_promise(space, trials, &speed, pool);
    }
    pool.into_iter().find_map(usable).or_else(|| space.survey(random).find_map(usable))
}

fn by_promise(
    space: &Space,
    trials: &[Trial],
    speed: &Model,
    pool: IndexSet<Point>,
) -> IndexSet<Point> {
    let mut scored: Vec<_> = pool
        .into_iter()
        .map(|point| (speed.expected_gain(&space.encode(&point), 0.0), point))
        .collect();
    let sort = |scored: &mut [(f64, Point)]| scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    sort(&mut scored);
    let recent = trials.iter().rev().take(MOST_MODELLED);
    if recent.clone().any(|trial| trial.ns.is_none()) {
        let outcomes: Vec<_> = recent
            .map(|trial| (trial.features.as_slice(), f64::from(trial.ns.is_some())))
            .collect();
        let works = Model::new(kernel(space), &outcomes);
        let shortlist = SHORTLIST.min(scored.len());
        scored[..shortlist]
            .iter_mut()
            .for_each(|(gain, point)| *gain *= works.chance_above(&space.encode(point), 0.5));
        sort(&mut scored[..shortlist]);
    }
    scored.into_iter().map(|(_, point)| point).collect()
}
