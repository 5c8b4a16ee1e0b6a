//! The comments at the end of an override file, in which it remembers what was tuned and what won.
//!
//! They have no commas, so no release of the library takes one for a row.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clients::Family;
use crate::clients::hipblaslt::override_row::Form;
use crate::digest::Digest;
use crate::problem::matmul::SolutionIndex;
use crate::problem::{LayerCall, Spec};
use crate::store::Manifest;
use crate::suite::Job;
use crate::tune::selection::{Choice, Earlier, Finding, Group, Memory, TunerSettings};

const GEMM_LABEL: &str = "# Tuned: ";
const SOLUTION_LABEL: &str = "# Solution ";

#[derive(Default)]
pub struct Notes {
    /// By the key of their entry.
    pub of_gemms: IndexMap<String, Note>,
    names: BTreeMap<SolutionIndex, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Note {
    gemm: String,
    /// Stands for the library and the GPU.
    on: String,
    /// Stands for all the fields of the entry's GEMMs, and for the conditions of the run.
    under: String,
    calls: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layers: Vec<LayerCall>,
    pub found: Finding,
}

pub fn key_of(group: &[Job]) -> Option<String> {
    let Spec::Matmul(matmul) = &group[0].problem.spec else { return None };
    Some(Form::Headed.key(matmul))
}

pub fn build_of(manifest: &Manifest) -> String {
    let program = manifest.build.program_with_library(Family::HipBlasLt);
    let loads = program.iter().flat_map(|own| &own.loads).filter(|own| own.is_library_or_kernels());
    let parts = Vec::from_iter(loads.map(|loaded| &loaded.fingerprint));
    let library = program.map(|own| own.library_fingerprint());
    let units = manifest.gpus.first().and_then(|gpu| gpu.compute_units);
    Digest::of(format!("{library:?} {parts:?} {:?} {units:?}", manifest.arch)).short()
}

fn conditions_of(group: &[Job], settings: &TunerSettings) -> String {
    let mut text = format!("{:?} {}", settings.conditions, settings.rule.min_change);
    for job in group {
        // Calls matter only where GEMMs compete for one entry.
        text += &format!(" {} {:?}", job.problem.key, job.calls.filter(|_| group.len() > 1));
    }
    Digest::of(text).short()
}

impl Notes {
    /// Returns whether the line is a note. One that is damaged is dropped, and its GEMM is tuned again.
    pub fn take(&mut self, line: &str) -> bool {
        if let Some(text) = line.strip_prefix(GEMM_LABEL) {
            let note = serde_json::from_str::<Note>(&text.replace(';', ",")).ok();
            self.of_gemms.extend(note.map(|note| (note.gemm.clone(), note)));
            return true;
        }
        let solution = line.strip_prefix(SOLUTION_LABEL).and_then(|rest| rest.split_once(": "));
        let Some((Ok(index), name)) = solution.map(|(index, name)| (index.parse(), name)) else {
            return false;
        };
        self.names.insert(index, name.trim().to_owned());
        true
    }

    /// For a settled choice that has every GEMM of its group.
    pub fn add(&mut self, group: &[Job], choice: &Choice, on: &str, settings: &TunerSettings) {
        let Some(gemm) = key_of(group) else { return };
        if let Some((index, Some(name))) = choice.best() {
            self.names.insert(index, name.to_owned());
        }
        let note = Note {
            gemm: gemm.clone(),
            on: on.to_owned(),
            under: conditions_of(group, settings),
            calls: group.iter().map(|job| job.calls.unwrap_or(1)).fold(0, u64::saturating_add),
            layers: group.iter().flat_map(|job| job.layers.clone()).collect(),
            found: Finding::of(choice),
        };
        self.of_gemms.insert(gemm, note);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let mut names = BTreeMap::new();
        for note in self.of_gemms.values() {
            let json = serde_json::to_string(note).unwrap_or_default();
            text += &format!("{GEMM_LABEL}{}\n", json.replace(',', ";"));
            names.extend(note.found.solution.and_then(|index| self.names.get_key_value(&index)));
        }
        for (index, name) in names {
            text += &format!("{SOLUTION_LABEL}{index}: {name}\n");
        }
        text
    }

    /// Gives the GEMMs that were read from this file's rows the calls and the layers that they had.
    pub fn restore(&self, groups: &mut [Group]) {
        for group in groups {
            if let Some(note) = key_of(group).and_then(|key| self.of_gemms.get(&key))
                && let [job] = &mut group[..]
                && job.calls == Some(1)
                && job.layers.is_empty()
            {
                (job.calls, job.layers) = (Some(note.calls), note.layers.clone());
            }
        }
    }

    /// Adds what it knows of the groups that the memory lacks. A finding stands if `may_stand`, and if
    /// nothing has changed. Otherwise its winner is a candidate, unless only the conditions changed:
    /// they call for a search. That cannot be told of a file that is itself the workload.
    pub fn recall(
        &self,
        memory: &mut Memory,
        settings: &TunerSettings,
        on: &str,
        may_stand: bool,
        is_workload: bool,
    ) {
        memory.of_groups.resize_with(settings.groups.len(), || None);
        for (group, earlier) in settings.groups.iter().zip(&mut memory.of_groups) {
            let note = key_of(group).and_then(|key| self.of_gemms.get(&key));
            let (Some(note), None) = (note, &earlier) else { continue };
            let is_same = note.on == on && note.under == conditions_of(group, settings);
            if note.on == on && !is_same && !is_workload {
                continue;
            }
            let name = note.found.solution.and_then(|index| self.names.get(&index));
            let stands = is_same && may_stand && note.found.fits(group.len());
            *earlier = Some(Earlier {
                name: name.map(|name| memory.names.insert_full(name.clone()).0),
                standing: stands.then(|| note.found.clone()),
            });
        }
    }
}
