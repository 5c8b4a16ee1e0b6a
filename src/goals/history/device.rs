//! Sorts runs by the model that they were measured on, so that two models never share a trend.

use crate::compare::stored::{named_device, other_model};
use crate::problem::Spec;
use crate::store::{Origin, Results};

#[derive(Default)]
pub struct Devices {
    models: Vec<Model>,
    /// Places in `models`, the one with the newest run first.
    by_last_use: Vec<usize>,
}

struct Model {
    origin: Origin,
    is_host: bool,
    /// The processor of a run on the host, or what a user's own client says that it ran on.
    name: Option<String>,
}

impl Model {
    fn of(results: &Results) -> Self {
        let on_host = |spec: &Spec| matches!(spec, Spec::Cpu(_) | Spec::LibraryBuild(_));
        let is_host =
            !results.rows.is_empty() && results.rows.iter().all(|row| on_host(&row.problem.spec));
        let name = if is_host { results.origin.cpu.clone() } else { named_device(results) };
        Self { origin: results.origin.clone(), is_host, name }
    }

    /// As far as both are known. A client that crashed has named no device.
    fn may_be(&self, other: &Self) -> bool {
        let names_differ = self.name.is_some() && other.name.is_some() && self.name != other.name;
        self.is_host == other.is_host
            && !names_differ
            && other_model(&self.origin, &other.origin).is_none()
    }
}

impl Devices {
    pub fn place_of(&mut self, results: &Results) -> usize {
        let model = Model::of(results);
        let known = self.by_last_use.iter().position(|place| self.models[*place].may_be(&model));
        let place = match known {
            Some(rank) => {
                let place = self.by_last_use.remove(rank);
                let known = &mut self.models[place];
                known.name = known.name.take().or(model.name);
                if known.origin.gpu.is_none() && model.origin.arch.is_some() {
                    known.origin = model.origin;
                }
                place
            }
            None => {
                self.models.push(model);
                self.models.len() - 1
            }
        };
        self.by_last_use.insert(0, place);
        place
    }

    pub fn count(&self) -> usize {
        self.models.len()
    }

    pub fn name(&self, place: usize) -> String {
        let model = &self.models[place];
        model.name.clone().unwrap_or_else(|| model.origin.device())
    }
}
