//! Fits the score's weights to the winners in logic files, so that each winner is as likely as can
//! be among the kernels that could have been chosen. This is a multinomial logistic regression.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde_json::json;

use super::features::NAMES;
use super::score::{Choice, Model, Space};
use crate::clients::tensile::logic::{self, Logic};
use crate::clients::tensile::{Dialect, Size};
use crate::report::{Columns, List, Report};
use crate::text::counted;

/// A solution that serves more sizes of its file was probably picked from a small pool, not tuned.
const MOST_SIZES_PER_SOLUTION: usize = 4;
const LEAST_WINNERS: usize = 20;
/// Passes over the winners. The weights are averaged over the last.
const PASSES: usize = 6;
const STEP: f64 = 0.5;
/// The number of candidates at which the fit is reported.
const REPORTED_CANDIDATES: usize = 32;

struct Winner {
    space: Rc<Space>,
    size: Size,
    /// Among the size's choices. Absent when perfctl would not offer its tile and depth.
    position: Option<usize>,
}

pub struct Fitted {
    model: Model,
    built_in: Model,
    files: usize,
    winners: usize,
    /// The winners whose tile and depth are among the best candidates.
    recalled: usize,
    /// The same, with the built-in weights.
    recalled_before: usize,
}

pub fn fit(paths: &[PathBuf]) -> Result<Fitted> {
    let mut winners = Vec::new();
    let mut seen = HashSet::new();
    let mut files = 0;
    for path in paths {
        let found = logic::files_in(path);
        ensure!(!found.is_empty(), "{} holds no library logic", path.display());
        for file in found {
            let before = winners.len();
            add_winners(&Logic::read(&file.path)?, &mut seen, &mut winners);
            files += usize::from(winners.len() > before);
        }
    }
    let usable = winners.iter().filter(|winner| winner.position.is_some()).count();
    ensure!(
        usable >= LEAST_WINNERS,
        "there are only {} to learn from, and a fit needs {LEAST_WINNERS}; give more Equality logic",
        counted(usable, "tuned size")
    );
    let model = regress(&winners);
    let built_in = Model::built_in(&winners[0].space);
    Ok(Fitted {
        recalled: recalled(&model, &winners),
        recalled_before: recalled(&built_in, &winners),
        model,
        built_in,
        files,
        winners: winners.len(),
    })
}

/// One for each GPU, type and size, since libraries repeat a winner for each epilogue.
fn add_winners(logic: &Logic, seen: &mut HashSet<String>, winners: &mut Vec<Winner>) {
    let kind = logic.problem_type();
    let Ok(target) = logic.target() else { return };
    let dialect = match target.oldest_dialect() {
        _ if !logic.is_lite() => Dialect::Classic,
        Dialect::Lite5 => Dialect::Lite5,
        _ => Dialect::Lite4,
    };
    let Ok(space) = Space::new(&kind, dialect, &target).map(Rc::new) else { return };
    let mut sizes_served: HashMap<usize, usize> = HashMap::new();
    for entry in &logic.entries {
        *sizes_served.entry(entry.solution).or_default() += 1;
    }
    for entry in &logic.entries {
        if sizes_served[&entry.solution] > MOST_SIZES_PER_SOLUTION {
            continue;
        }
        let solution = logic.solution(entry.solution);
        let arch = target.arch;
        let units = target.compute_units;
        let size = entry.size.key();
        let name =
            format!("{arch} {units} {} {:?} {size:?}", kind.core_name(), space.limits.stored_bytes);
        if solution.is_custom() || !seen.insert(name) {
            continue;
        }
        let split = f64::from(solution.number("GlobalSplitU").unwrap_or(1).max(1));
        let distance = |choice: &Choice| (f64::from(choice.split) / split).ln().abs();
        let is_its_kernel = |choice: &Choice| {
            let kernel = &space.kernels[choice.kernel];
            Some(kernel.tiling.sides()) == solution.macro_tile()
                && Some(kernel.depth) == solution.number("DepthU")
        };
        let choices = space.choices(&entry.size).0;
        let position = (0..choices.len())
            .filter(|at| is_its_kernel(&choices[*at]))
            .min_by(|a, b| distance(&choices[*a]).total_cmp(&distance(&choices[*b])));
        winners.push(Winner { space: Rc::clone(&space), size: entry.size.clone(), position });
    }
}

/// Stochastic gradient ascent, in which each weight's step shrinks as its gradients add up (AdaGrad).
fn regress(winners: &[Winner]) -> Model {
    let mut model = Model { weights: [0.0; NAMES.len()] };
    let mut squared_gradients = [1e-3; NAMES.len()];
    let mut average = [0.0; NAMES.len()];
    let mut order: Vec<(&Winner, usize)> =
        winners.iter().filter_map(|winner| Some((winner, winner.position?))).collect();
    let mut random = fastrand::Rng::with_seed(0);
    for pass in 1..=PASSES {
        random.shuffle(&mut order);
        for (winner, position) in &order {
            let features = winner.space.choices(&winner.size).1;
            // The winner's features, less those that the model expects.
            let mut gradient = features[*position];
            for (features, chance) in features.iter().zip(model.chances(&features)) {
                if chance > 1e-7 {
                    for (gradient, feature) in gradient.iter_mut().zip(features) {
                        *gradient -= chance * feature;
                    }
                }
            }
            for (at, gradient) in gradient.into_iter().enumerate() {
                squared_gradients[at] += gradient * gradient;
                model.weights[at] += STEP * gradient / f64::sqrt(squared_gradients[at]);
                if pass == PASSES {
                    average[at] += model.weights[at] / order.len() as f64;
                }
            }
        }
    }
    Model { weights: average.map(|weight: f64| (weight * 100.0).round() / 100.0) }
}

fn recalled(model: &Model, winners: &[Winner]) -> usize {
    let mut recalled = 0;
    for winner in winners {
        let Some(position) = winner.position else { continue };
        let (choices, features) = winner.space.choices(&winner.size);
        let chances = model.chances(&features);
        let own = (0..choices.len()).filter(|at| choices[*at].kernel == choices[position].kernel);
        let best = own.map(|at| chances[at]).fold(0.0, f64::max);
        let ahead = chances.iter().filter(|chance| **chance > best).count();
        recalled += usize::from(ahead < REPORTED_CANDIDATES);
    }
    recalled
}

impl Fitted {
    pub fn to_yaml(&self) -> String {
        let mut text = format!(
            "# Fitted by `perfctl tune fit` to {} in {}.\n",
            counted(self.winners, "tuned size"),
            counted(self.files, "logic file")
        );
        for (name, weight) in NAMES.iter().zip(self.model.weights) {
            text += &format!("{name}: {weight:.2}\n");
        }
        text
    }

    fn percent(&self, count: usize) -> f64 {
        100.0 * count as f64 / self.winners as f64
    }

    pub fn report(&self) -> Report<'static> {
        let before = self.built_in.weights;
        let weights = self.model.weights;
        let by_name: IndexMap<_, _> = NAMES.iter().zip(weights).collect();
        let report = Report {
            values: json!({
                "files": self.files,
                "winners": self.winners,
                "recalled": self.recalled,
                "recalled_before": self.recalled_before,
                "weights": by_name,
            }),
            overview: format!(
                "The best {REPORTED_CANDIDATES} candidates have the winner's tile and depth for {:.0}% of {}; with the built-in weights, {:.0}%",
                self.percent(self.recalled),
                counted(self.winners, "size"),
                self.percent(self.recalled_before)
            ),
            notes: vec![
                "These are the sizes that the fit saw, so expect less on others.".to_owned(),
            ],
            ..Report::default()
        };
        let two_places = |weight: f64| format!("{weight:.2}");
        let mut columns = Columns::<usize>::default();
        columns.view("feature", |at| NAMES[*at]);
        columns.view_number("built-in weight", move |at| before[*at], two_places);
        columns.view_number("weight", move |at| weights[*at], two_places);
        report.with(List::new(0..NAMES.len(), columns))
    }
}
