//! What was measured where, and by which command. Every format states it.

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use super::{Case, Document, Records, Summary, json, rerun};
use crate::outcome::Conclusion;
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
            gpu: gpu.filter(|_| !on_host),
            cpu: new.cpu.clone().filter(|_| on_host),
            build: build_of(new),
            baseline: base.and_then(build_of),
            command: (!new.command.is_empty()).then(|| rerun::as_typed(&new.command)),
            left_out: Vec::new(),
        }
    }

    pub(super) fn facts(&self) -> Vec<Fact<'_>> {
        let mut facts = Vec::new();
        for (key, heading, value) in [
            ("gpu", "GPU", &self.gpu),
            ("cpu", "Host CPU", &self.cpu),
            ("build", "Build", &self.build),
            ("baseline", "Baseline", &self.baseline),
            ("command", "Command", &self.command),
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

fn build_of(origin: &Origin) -> Option<String> {
    let commit = origin.commit.as_deref().map(|commit| commit.get(..10).unwrap_or(commit));
    match (&origin.build, commit) {
        (Some(build), Some(commit)) => Some(format!("{build}, commit {commit}")),
        (Some(build), None) => Some(build.clone()),
        (None, commit) => commit.map(|commit| format!("commit {commit}")),
    }
}

/// A goal's document, which gets what was left out, and the rest of this context unless it has its own.
pub struct InContext<'a> {
    pub document: Box<dyn Document + 'a>,
    pub context: Context,
}

impl Document for InContext<'_> {
    fn context(&self) -> Context {
        let own = self.document.context();
        if own.facts().is_empty() {
            return self.context.clone();
        }
        Context { left_out: self.context.left_out.clone(), ..own }
    }

    fn conclusion(&self) -> Option<Conclusion> {
        self.document.conclusion()
    }

    fn findings(&self) -> serde_json::Value {
        self.document.findings()
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        self.document.json(out)
    }

    fn summary(&self) -> Summary {
        self.document.summary()
    }

    fn abridged(&self) -> Summary {
        self.document.abridged()
    }

    fn records(&self) -> Records<'_> {
        self.document.records()
    }

    fn cases(&self) -> Vec<Case> {
        self.document.cases()
    }

    fn lines(&self) -> Option<Box<dyn Iterator<Item = String> + '_>> {
        self.document.lines()
    }
}
