//! A plan that is only printed: `--dry-run` and `--list`.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::json::{self, Streamed};
use super::{Cell, Document, Summary, Table, names};
use crate::engine::Launch;
use crate::problem::Spec;
use crate::store::Manifest;
use crate::text::counted;

pub struct PlanReport<'a> {
    pub manifest: &'a Manifest,
    /// In a terminal, print command lines rather than a table.
    pub as_commands: bool,
}

impl PlanReport<'_> {
    fn launches(&self) -> impl Iterator<Item = Launch<'_>> {
        (0..self.manifest.plan.jobs.len()).map(|job| Launch::preview(self.manifest, job))
    }

    fn calls(&self, launch: &Launch) -> Option<u64> {
        self.manifest.plan.jobs[launch.job].calls
    }
}

fn skip_reason(launch: &Launch) -> Option<String> {
    launch.runnable().err().map(|unsupported| unsupported.0)
}

impl Document for PlanReport<'_> {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        #[derive(Serialize)]
        struct Body<A, P> {
            arch: A,
            problems: P,
        }
        let entry = |launch: Launch| {
            let (problem, reason) = (&launch.problem, skip_reason(&launch));
            let mut entry = json!({
                "id": problem.id,
                "key": problem.key,
                "kind": problem.kind(),
                "token": problem.token(),
                "fields": problem.spec.fields(),
                "calls": self.calls(&launch).unwrap_or(1),
                "argv": launch.command().map(|command| command.argv()).unwrap_or_default(),
                "skipped": reason.is_some(),
                "reason": reason,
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
        };
        json::write(
            out,
            Body { arch: &self.manifest.arch, problems: Streamed::new(self.launches().map(entry)) },
        )
    }

    fn summary(&self) -> Summary {
        let names = names::of(self.manifest.plan.problems().map(|problem| (problem, None)));
        let mut table = Table::new(["id", "problem", "calls", "skipped"]);
        for (launch, name) in self.launches().zip(names) {
            let calls = Cell::exact(self.calls(&launch).map(|calls| calls as f64));
            table.rows.push(vec![
                launch.problem.id.short().into(),
                name.into(),
                calls,
                skip_reason(&launch).into(),
            ]);
        }
        let target =
            self.manifest.arch.iter().map(|arch| format!(" for {arch}")).collect::<String>();
        Summary {
            verdict: format!("{}{target}", counted(table.rows.len(), "problem")),
            tables: vec![table.without_empty_columns()],
            ..Summary::default()
        }
    }

    fn text(&self, out: &mut dyn Write, width: Option<u16>) -> Result<()> {
        if !self.as_commands {
            return super::terminal::write(&self.summary(), out, width);
        }
        for launch in self.launches() {
            match launch.runnable() {
                Ok(command) => writeln!(out, "{}", command.shell_line())?,
                Err(skip) => writeln!(
                    out,
                    "{}",
                    super::terminal::printable(&format!(
                        "# skipped: {}: {}",
                        launch.problem.title(),
                        skip.0
                    ))
                )?,
            }
        }
        Ok(())
    }
}
