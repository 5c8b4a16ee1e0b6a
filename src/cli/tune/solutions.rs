//! What `tune hipblaslt` and `tune rocblas` have in common.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::gate;
use crate::cli::selection::Selection;
use crate::clients::{Family, Library};
use crate::engine::Setup;

use crate::problem::{Spec, cache};
use crate::stats::Rule;
use crate::suite::Plan;
use crate::text::counted;
use crate::tune::selection::{Conditions, Group, Memory, TunerSettings};

#[derive(clap::Args)]
#[group(skip)]
pub struct SolutionOptions {
    /// A solution must be at least this much faster than the default to get an entry
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = gate::share)]
    min_change: f64,
    /// The most launches of each candidate when the best solution is compared with the default
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(2..=100_000))]
    launches: u32,
}

impl SolutionOptions {
    pub fn settings(
        &self,
        groups: Vec<Group>,
        file: PathBuf,
        workspace: Option<u64>,
        selection: &Selection,
        setup: &Setup,
    ) -> TunerSettings {
        let is_cold = !selection.adds_no_rotating_buffers(setup);
        let rotating = if is_cold { cache::COLD_ROTATING_MIB } else { 0 };
        let rule = Rule {
            min_change: self.min_change,
            tolerance: Rule::default().tolerance.max(self.min_change),
            max_launches: self.launches as usize,
            ..Rule::default()
        };
        let conditions = Conditions { rotating, workspace };
        TunerSettings {
            groups,
            rule,
            file,
            file_only_remembers: false,
            conditions,
            replays_each_entry: false,
            at_a_time: None,
            memory: Memory::default(),
        }
    }
}

/// Makes every launch run this library's own default, whatever the user's settings say.
pub fn use_defaults_of(family: Family, variable: &str, setup: &mut Setup) {
    // A resumed run restores this environment.
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::remove_var(variable) };
    setup.build.env.retain(|(name, _)| name != variable);
    let library = Library::Named(family);
    if setup.build.library.replace(library).is_some_and(|given| given != library) {
        tracing::warn!("--library is ignored, since this command tunes {}", family.about().title);
    }
}

/// The workload's GEMMs that can have an entry. It finds their client too.
pub fn gemms(selection: &Selection, names: &[String], setup: &mut Setup) -> Result<Plan> {
    let mut selection = selection.clone();
    selection.workloads.is_for_tuner = true;
    let mut plan = selection.plan(names, setup)?;
    let is_group = |spec: &Spec| matches!(spec, Spec::Matmul(matmul) if matmul.group.is_some());
    let grouped = plan.jobs.extract_if(.., |job| is_group(&job.problem.as_run().0)).count();
    if grouped > 0 {
        let grouped = counted(grouped, "grouped GEMM");
        tracing::warn!("leaving out {grouped}, for which an override file has no entry");
    }
    let others = plan.jobs.extract_if(.., |job| job.problem.kind() != "matmul").count();
    ensure!(
        !plan.jobs.is_empty(),
        "there is no matmul problem to tune; give the library's log, or a script of its benchmark's command lines"
    );
    if others > 0 {
        tracing::warn!("leaving out {} of other kinds than matmul", counted(others, "problem"));
    }
    setup.client.prefers_builtin = true;
    setup.equip_builds(&plan)?;
    Ok(plan)
}
