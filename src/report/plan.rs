//! A plan that is only printed: `--dry-run` and `--list`.

use std::cell::{LazyCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Cell, Columns, List, Report, subject, terminal};
use crate::engine::{self, Launch, Strategy, estimate};
use crate::problem::{Spec, label, layer_call};
use crate::store::{Run, Side};
use crate::text::{self, counted};

pub struct PlanPreview<'a> {
    run: &'a Run,
    strategy: RefCell<Box<dyn Strategy + 'a>>,
    /// Without a final check, which is no problem of the user's.
    jobs: usize,
    estimated_seconds: f64,
}

impl<'a> PlanPreview<'a> {
    pub fn new(run: &'a Run, strategy: Box<dyn Strategy + 'a>) -> Self {
        let jobs = strategy.final_check().map_or(run.manifest.plan.jobs.len(), |check| check.job);
        let gpus = run.manifest.gpus.len().min(jobs).max(1);
        let own_seconds: Option<f64> = (0..jobs).map(|job| strategy.job_seconds(job)).sum();
        let estimated_seconds = match own_seconds {
            Some(seconds) => seconds / gpus as f64,
            None => estimate::run_seconds(
                &run.manifest,
                strategy.usual_launches(),
                strategy.batch_limit(),
            ),
        };
        Self { run, strategy: RefCell::new(strategy), jobs, estimated_seconds }
    }

    /// What the whole run would take, in words.
    pub fn estimate(&self) -> String {
        let time = Duration::try_from_secs_f64(self.estimated_seconds);
        format!(
            "{}, about {} each, estimated time {}",
            counted(self.jobs, "problem"),
            counted(self.strategy.borrow().usual_launches(), "launch"),
            text::duration(time.unwrap_or(Duration::MAX))
        )
    }

    /// A terminal gets a table of the problems.
    pub fn listing(self) -> Report<'a> {
        Report { script: None, ..self.commands() }
    }

    /// A terminal gets the command lines of the first launches.
    pub fn commands(self) -> Report<'a> {
        let manifest = &self.run.manifest;
        let target = manifest.arch.iter().map(|arch| format!(" for {arch}")).collect::<String>();
        let preview = Rc::new(self);
        let list = List::new(0..preview.jobs, columns(Rc::clone(&preview))).in_json("problems");
        let report = Report {
            values: json!({
                "arch": manifest.arch,
                "estimated_seconds": preview.estimated_seconds,
                "left_out": manifest.options.left_out,
            }),
            overview: format!("{}{target}", counted(preview.jobs, "problem")),
            script: Some(Box::new(move |out| {
                for launch in (0..preview.jobs).flat_map(|job| preview.first_launches(job)) {
                    writeln!(out, "{}", command_line(launch))?;
                }
                Ok(())
            })),
            ..Report::default()
        };
        report.with(list)
    }

    fn first_launches(&self, job: usize) -> Vec<Launch<'a>> {
        engine::first_launches(self.run, &mut **self.strategy.borrow_mut(), job)
    }
}

/// A row is a job's place in the plan.
fn columns(preview: Rc<PlanPreview<'_>>) -> Columns<'_, usize> {
    let manifest = &preview.run.manifest;
    let problem = |job: &usize| &manifest.plan.jobs[*job].problem;
    let calls = |job: &usize| manifest.plan.jobs[*job].calls;
    let skip_reason = |job: &usize| Some(Launch::preview(manifest, *job).runnable().err()?.0);
    let names = LazyCell::new(|| label::of(manifest.plan.problems().map(|it| (it, None))));
    let mut columns = Columns::default();
    columns.data("id", move |job| json!(problem(job).id));
    columns.view("id", move |job| problem(job).id.short());
    columns.view("problem", move |job| {
        let mut name = names[*job].clone();
        layer_call::name_label(&mut name, &manifest.plan.jobs[*job].layers);
        name
    });
    columns.each_key_of(move |job| subject::layer_keys(&manifest.plan.jobs[*job].layers));
    columns.data("key", move |job| json!(problem(job).key));
    columns.data("kind", move |job| problem(job).kind());
    columns.data("token", move |job| problem(job).token());
    columns.data("fields", move |job| problem(job).spec.fields());
    columns.data("calls", move |job| calls(job).unwrap_or(1));
    columns.view("calls", move |job| Cell::exact(calls(job).map(|calls| calls as f64)));
    columns.each_key_of(move |job| {
        let reason = skip_reason(job);
        json!({"skipped": reason.is_some(), "reason": reason})
    });
    columns.view("skipped", skip_reason);
    columns.each_key_of(move |job| launch_keys(&preview.first_launches(*job)));
    columns.each_key_of(move |job| rrperf_tokens(&problem(job).spec));
    columns
}

fn launch_keys(launches: &[Launch]) -> Value {
    let mut steps = Vec::new();
    for launch in launches {
        steps.push(json!({
            "purpose": launch.step.purpose,
            "side": launch.step.side,
            "argv": argv(launch),
            "shares_process": launch.shares_process(),
        }));
    }
    let of_new_build = launches.iter().find(|launch| launch.step.side == Side::New);
    json!({"argv": of_new_build.or(launches.first()).map(argv).unwrap_or_default(), "steps": steps})
}

fn rrperf_tokens(spec: &Spec) -> Value {
    match spec {
        Spec::Gemm(gemm) => json!(gemm.report_tokens()),
        Spec::Tensile(tensile) => json!(tensile.gemm.report_tokens()),
        Spec::Codegen(codegen) => json!(codegen.report_tokens()),
        _ => Value::Null,
    }
}

fn argv(launch: &Launch) -> Vec<String> {
    launch.command().map(|command| command.argv()).unwrap_or_default()
}

fn command_line(launch: Launch) -> String {
    match launch.runnable() {
        Ok(command) => command.shell_line(),
        Err(skip) => {
            terminal::printable(&format!("# skipped: {}: {}", launch.problem.title(), skip.0))
        }
    }
}
