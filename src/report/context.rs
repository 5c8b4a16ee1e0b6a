//! What was measured where, and by which command. Every format states it.

use std::borrow::Cow;

use serde::Serialize;

use super::rerun;
use crate::problem::{Problem, Spec};
use crate::store::{Origin, Run, Side};
use crate::workload::LeftOut;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Context {
    pub gpu: Option<String>,
    /// Where the host's processor is what was measured.
    pub cpu: Option<String>,
    pub build: Option<String>,
    pub baseline: Option<String>,
    /// The command that measured the new build.
    pub command: Option<String>,
    /// The types and layouts that the inputs did not give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed: Option<String>,
    /// JSON has these beside the context.
    #[serde(skip)]
    pub left_out: Vec<LeftOut>,
}

/// One member of a context.
pub(super) struct Fact<'a> {
    pub key: &'static str,
    pub heading: &'static str,
    pub value: Cow<'a, str>,
}

impl Context {
    pub fn of_run(run: &Run) -> Self {
        let base = run.manifest.baseline.as_ref().map(|_| Origin::of_run(run, Side::Base));
        let new = Origin::of_run(run, Side::New);
        let left_out = run.manifest.options.left_out.clone();
        Self { left_out, ..Self::new(&new, base.as_ref(), run.manifest.plan.problems()) }
    }

    pub fn new<'a>(
        new: &Origin,
        base: Option<&Origin>,
        problems: impl Iterator<Item = &'a Problem>,
    ) -> Self {
        let mut problems = problems.peekable();
        let on_host = problems.peek().is_some()
            && problems.all(|problem| matches!(problem.spec, Spec::Cpu(_)));
        let names_gpu = |origin: &&Origin| origin.arch.is_some() || origin.device_name.is_some();
        let gpu = [new].into_iter().chain(base).find(names_gpu).map(Origin::device);
        Self {
            gpu: if on_host { None } else { gpu },
            cpu: if on_host { new.cpu.clone() } else { None },
            build: build_of(new),
            baseline: base.and_then(build_of),
            command: (!new.command.is_empty()).then(|| rerun::as_typed(&new.command)),
            assumed: assumed_by(new, base),
            left_out: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.facts().is_empty()
    }

    pub(super) fn facts(&self) -> Vec<Fact<'_>> {
        let mut facts = Vec::new();
        for (key, heading, value) in [
            ("gpu", "GPU", &self.gpu),
            ("cpu", "Host CPU", &self.cpu),
            ("build", "Build", &self.build),
            ("baseline", "Baseline", &self.baseline),
            ("command", "Command", &self.command),
            ("assumed", "Assumed", &self.assumed),
        ] {
            facts.extend(value.as_deref().map(|value| Fact { key, heading, value: value.into() }));
        }
        if !self.left_out.is_empty() {
            let items: Vec<_> = self.left_out.iter().map(LeftOut::to_string).collect();
            facts.push(Fact {
                key: "left_out",
                heading: "Left out",
                value: items.join("; ").into(),
            });
        }
        facts
    }
}

fn assumed_by(new: &Origin, base: Option<&Origin>) -> Option<String> {
    let all = base.into_iter().chain([new]).flat_map(|origin| &origin.assumed);
    let distinct: indexmap::IndexSet<&str> = all.map(String::as_str).collect();
    (!distinct.is_empty()).then(|| Vec::from_iter(distinct).join("; "))
}

fn build_of(origin: &Origin) -> Option<String> {
    let commit = origin.commit.as_deref().map(|commit| commit.get(..10).unwrap_or(commit));
    match (&origin.build, commit) {
        (Some(build), Some(commit)) => Some(format!("{build}, commit {commit}")),
        (Some(build), None) => Some(build.clone()),
        (None, commit) => commit.map(|commit| format!("commit {commit}")),
    }
}
