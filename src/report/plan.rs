//! A plan that is only printed: `--dry-run` and `--list`.

use std::cell::RefCell;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{self, Streamed};
use super::{Cell, Document, Summary, Table, terminal};
use crate::engine::{self, Launch, Strategy, estimate};
use crate::outcome::Conclusion;
use crate::problem::{Spec, label};
use crate::store::{Run, Side};
use crate::text::{self, counted};
use crate::workload::LeftOut;

pub struct PlanReport<'a> {
    run: &'a Run,
    strategy: RefCell<Box<dyn Strategy + 'a>>,
    /// In a terminal, print command lines rather than a table.
    pub as_commands: bool,
}

impl<'a> PlanReport<'a> {
    pub fn new(run: &'a Run, strategy: Box<dyn Strategy + 'a>) -> Self {
        Self { run, strategy: RefCell::new(strategy), as_commands: true }
    }

    fn jobs(&self) -> std::ops::Range<usize> {
        let check = self.strategy.borrow().final_check();
        0..check.map_or(self.run.manifest.plan.jobs.len(), |check| check.job)
    }

    fn first_launches(&self, job: usize) -> Vec<Launch<'a>> {
        engine::first_launches(self.run, &mut **self.strategy.borrow_mut(), job)
    }

    fn estimated_seconds(&self) -> f64 {
        let (jobs, strategy) = (self.jobs(), self.strategy.borrow());
        let gpus = self.run.manifest.gpus.len().min(jobs.len()).max(1);
        if let Some(seconds) = jobs.map(|job| strategy.job_seconds(job)).sum::<Option<f64>>() {
            return seconds / gpus as f64;
        }
        estimate::run_seconds(&self.run.manifest, strategy.usual_launches(), strategy.batch_limit())
    }

    /// What the whole run would take, in words.
    pub fn estimate(&self) -> String {
        let time = std::time::Duration::try_from_secs_f64(self.estimated_seconds());
        format!(
            "{}, about {} each, estimated time {}",
            counted(self.jobs().len(), "problem"),
            counted(self.strategy.borrow().usual_launches(), "launch"),
            text::duration(time.unwrap_or(std::time::Duration::MAX))
        )
    }

    fn entry(&self, job: usize) -> Value {
        let planned = &self.run.manifest.plan.jobs[job];
        let (problem, launches) = (&planned.problem, self.first_launches(job));
        let reason = skip_reason(&Launch::preview(&self.run.manifest, job));
        let of_new_build = launches.iter().find(|launch| launch.step.side == Side::New);
        let mut steps = Vec::new();
        for launch in &launches {
            steps.push(json!({
                "purpose": launch.step.purpose,
                "side": launch.step.side,
                "argv": argv(launch),
                "shares_process": launch.shares_process(),
            }));
        }
        let mut entry = json!({
            "id": problem.id,
            "key": problem.key,
            "kind": problem.kind(),
            "token": problem.token(),
            "fields": problem.spec.fields(),
            "calls": planned.calls.unwrap_or(1),
            "argv": of_new_build.or(launches.first()).map(argv).unwrap_or_default(),
            "skipped": reason.is_some(),
            "reason": reason,
            "steps": steps,
        });
        let tokens = match &problem.spec {
            Spec::Gemm(gemm) => gemm.report_tokens(),
            Spec::Tensile(tensile) => tensile.gemm.report_tokens(),
            Spec::Codegen(codegen) => codegen.report_tokens(),
            _ => return entry,
        };
        entry["run_invariant_token"] = tokens.run_invariant_token.into();
        entry["problem_token"] = tokens.problem_token.into();
        entry["solution_token"] = tokens.solution_token.into();
        entry
    }
}

fn argv(launch: &Launch) -> Vec<String> {
    launch.command().map(|command| command.argv()).unwrap_or_default()
}

fn skip_reason(launch: &Launch) -> Option<String> {
    launch.runnable().err().map(|unsupported| unsupported.0)
}

fn command_line(launch: Launch) -> String {
    match launch.runnable() {
        Ok(command) => command.shell_line(),
        Err(skip) => {
            terminal::printable(&format!("# skipped: {}: {}", launch.problem.title(), skip.0))
        }
    }
}

impl Document for PlanReport<'_> {
    fn conclusion(&self) -> Option<Conclusion> {
        None
    }

    fn json(&self, out: json::Writer) -> Result<()> {
        #[derive(Serialize)]
        struct Body<'a, A, P> {
            arch: A,
            estimated_seconds: f64,
            left_out: &'a [LeftOut],
            problems: P,
        }
        out.write(Body {
            arch: &self.run.manifest.arch,
            estimated_seconds: self.estimated_seconds(),
            left_out: &self.run.manifest.options.left_out,
            problems: Streamed::new(self.jobs().map(|job| self.entry(job))),
        })
    }

    fn summary(&self) -> Summary {
        let manifest = &self.run.manifest;
        let names = label::of(manifest.plan.problems().map(|problem| (problem, None)));
        let mut table = Table::new(["id", "problem", "calls", "skipped"]);
        for (job, name) in self.jobs().zip(names) {
            let planned = &manifest.plan.jobs[job];
            table.rows.push(vec![
                planned.problem.id.short().into(),
                name.into(),
                Cell::exact(planned.calls.map(|calls| calls as f64)),
                skip_reason(&Launch::preview(manifest, job)).into(),
            ]);
        }
        let target = manifest.arch.iter().map(|arch| format!(" for {arch}")).collect::<String>();
        Summary {
            verdict: format!("{}{target}", counted(table.rows.len(), "problem")),
            tables: vec![table.without_empty_columns()],
            ..Summary::default()
        }
    }

    fn lines(&self) -> Option<Box<dyn Iterator<Item = String> + '_>> {
        let lines = self.jobs().flat_map(|job| self.first_launches(job)).map(command_line);
        if self.as_commands { Some(Box::new(lines)) } else { None }
    }
}
