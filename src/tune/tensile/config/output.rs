//! Saves the configs, and says how much work they are.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use super::gemms::LeftOut;
use super::request::TuneConfig;
use crate::clients::tensile::config::{self, Ductile};
use crate::clients::tensile::effort::Effort;
use crate::clients::tensile::{Dialect, Target};
use crate::files;
use crate::report::{Cell, Columns, List, Report};
use crate::text::{self, counted};

/// What stands before a number in the name of one of a problem type's several configs.
pub const SHARD: &str = "_shard";
pub const GROUP: &str = "_group";

pub struct Draft {
    pub name: String,
    pub config: Value,
    pub text: String,
}

pub struct Written {
    configs: Vec<ConfigEffort>,
    left_out: LeftOut,
    dialect: Dialect,
    target: Target,
}

#[derive(Default, Serialize)]
struct ConfigEffort {
    file: String,
    groups: u64,
    /// For Ductile, the most that it builds.
    candidates: u64,
    sizes: u64,
    /// Candidates × sizes, over the groups.
    timings: u64,
    estimated_seconds: f64,
    estimated_gpu_seconds: f64,
}

impl TuneConfig {
    pub(super) fn save(&self, drafts: Vec<Draft>, left_out: LeftOut) -> Result<Written> {
        let is_file = text::is_yaml(&self.output);
        if is_file {
            let count = counted(drafts.len(), "config");
            ensure!(
                drafts.len() == 1,
                "this makes {count}, one for each problem type and shard; give -o a folder"
            );
        } else {
            std::fs::create_dir_all(&self.output)
                .with_context(|| format!("cannot create {}", self.output.display()))?;
        }
        let mut configs = Vec::new();
        for draft in &drafts {
            let path = if is_file { self.output.clone() } else { self.output.join(&draft.name) };
            files::destination(&path, files::Old::MaybeEdited)?;
            files::replace(&path, draft.text.as_bytes())?;
            configs.push(ConfigEffort::of(&path, &draft.config, &self.target));
        }
        if !is_file {
            self.set_stale_aside(&drafts)?;
        }
        Ok(Written { configs, left_out, dialect: self.dialect, target: self.target })
    }

    /// `tune run` takes every config in a folder, and would tune an earlier split's sizes again.
    fn set_stale_aside(&self, drafts: &[Draft]) -> Result<()> {
        let mut others = Vec::new();
        for entry in self.output.read_dir()? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if !text::is_yaml(&path) || drafts.iter().any(|draft| draft.name == name) {
                continue;
            }
            if !files::is_input(&path)
                && drafts.iter().any(|draft| type_of(&draft.name) == type_of(&name))
            {
                let copy = files::set_aside(&path)?;
                tracing::warn!(
                    "{name} is left over from an earlier `tune config`, and is now {}",
                    copy.display()
                );
            } else {
                others.push(name);
            }
        }
        if let Some(first) = others.iter().min() {
            tracing::warn!(
                "{} also holds {} from before, such as {first}, which `tune run` on the folder will run too",
                self.output.display(),
                counted(others.len(), "config")
            );
        }
        Ok(())
    }
}

/// A config's name without its numbers.
fn type_of(name: &str) -> &str {
    let mut name = name.trim_end_matches(".yaml");
    for word in [GROUP, SHARD] {
        if let Some((before, number)) = name.rsplit_once(word)
            && number.parse::<usize>().is_ok()
        {
            name = before;
        }
    }
    name
}

impl ConfigEffort {
    fn of(path: &Path, config: &Value, target: &Target) -> Self {
        let effort = Effort::of_config(config, target.arch.parse().ok().as_ref());
        let mut counts = Self {
            file: path.display().to_string(),
            estimated_seconds: effort.seconds().round(),
            estimated_gpu_seconds: effort.gpu_seconds.round(),
            ..Self::default()
        };
        for group in config::groups(config) {
            let searched = Ductile::of(config)
                .map_or(u64::MAX, |search| search.population.saturating_mul(search.generations));
            let candidates = group.candidates.min(searched);
            counts.groups += 1;
            counts.candidates = counts.candidates.saturating_add(candidates);
            counts.sizes = counts.sizes.saturating_add(group.sizes);
            counts.timings = counts.timings.saturating_add(candidates.saturating_mul(group.sizes));
        }
        counts
    }
}

fn duration(seconds: f64) -> String {
    text::duration(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

impl Written {
    pub fn into_report(self) -> Report<'static> {
        let configs = &self.configs;
        let timings = configs.iter().map(|config| config.timings).fold(0, u64::saturating_add);
        let report = Report {
            values: json!({"arch": self.target.arch, "dialect": self.dialect, "left_out": self.left_out.0}),
            overview: format!(
                "{} for {}, with {} to make",
                counted(configs.len(), "config"),
                self.dialect.name(),
                counted(timings as usize, "timing")
            ),
            notes: vec![format!(
                "A rough estimate, for one config after another with this machine's cores: {}, of which the GPU is busy for {}.",
                duration(configs.iter().map(|config| config.estimated_seconds).sum()),
                duration(configs.iter().map(|config| config.estimated_gpu_seconds).sum())
            )],
            ..Report::default()
        };
        let mut columns = Columns::<ConfigEffort>::of_fields();
        columns.view("config", |config| config.file.clone());
        columns.view("groups", |config| Cell::count(config.groups as usize));
        columns.view("candidates", |config| Cell::count(config.candidates as usize));
        columns.view("sizes", |config| Cell::count(config.sizes as usize));
        columns.view("candidates × sizes", |config| Cell::count(config.timings as usize));
        columns.view_number("estimated time", |config| config.estimated_seconds, duration);
        report.with(List::new(self.configs, columns).in_json("configs"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_numbers_of_shards_and_groups_are_no_part_of_a_type() {
        assert_eq!(type_of("HHS_TN_shard2_group10.yaml"), "HHS_TN");
        assert_eq!(type_of("HHS_TN_grouped.yaml"), "HHS_TN_grouped");
    }
}
