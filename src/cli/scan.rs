//! `perfctl scan`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

use super::output::Output;
use super::selection::Selection;
use super::{Exit, launch, setup};
use crate::clients::{ClientKind, lt};
use crate::engine::Setup;
use crate::engine::asking::{self, Asker};
use crate::goals::scan::{self, Scan};
use crate::problem::cache::COLD_ROTATING_MIB;
use crate::problem::matmul::Matmul;
use crate::problem::region::LARGEST_SIZE;
use crate::problem::{Layer, Spec};
use crate::suite::{Job, Plan};
use crate::text::counted;

const USUAL_TIME: Duration = Duration::from_secs(600);

/// Find the sizes at which a library is slow or wrong, with no baseline
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl scan -o scan.html -o scan.md
  perfctl scan --filter a_type=bf16_r --filter transA=T --time-budget 3m
  perfctl scan config.json --tp 8 --tokens 1..4096 --build-dir .venv
  perfctl tune hipblaslt latest -o tuning.txt")]
pub struct Args {
    /// Search around the GEMMs of these models, logs or suites [default: every type, layout and size, for ten minutes]
    #[arg(value_name = "WORKLOAD")]
    names: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    output: Output,
}

pub fn run(mut args: Args) -> Result<Exit> {
    args.output.check_outside(&args.names)?;
    args.output.check()?;
    ensure!(
        !args.setup.slurm.slurm,
        "a scan chooses as it goes, so start it on the GPU's node, as with `srun perfctl scan`"
    );
    ensure!(
        args.setup.client != Some(ClientKind::Bench),
        "a scan needs the built-in client; leave out --client"
    );
    let time = *args.setup.budget.time_budget.get_or_insert(USUAL_TIME);
    let mut setup = args.setup.setup()?;
    setup.client.given = Some(ClientKind::Builtin);
    let layers = args.layers(&mut setup)?;
    let example = Matmul::default().at([128, 128, 128, 1])?;
    let family = setup.build.bench_client(&example.spec).program().family;
    setup.equip_builds(&Plan { jobs: vec![Job::new(example, None)] })?;
    let gpu = setup.survey().choose(setup.options.devices.as_ref(), setup.arch.as_ref())?.remove(0);
    let filter = Some(args.selection.filter()?).filter(|_| !args.selection.filter.is_empty());

    let (scan, plan) = {
        let _lock = asking::wait_for(&gpu)?;
        let mut asker = Asker::new(family, &setup.build, &gpu).context("cannot scan this build")?;
        let lines = match layers {
            Some(layers) => scan::of_layers(layers, args.selection.workloads.tokens.is_some()),
            None => scan::of_classes(args.classes(&asker), &args.sizes_in_filter())?,
        };
        if let Some(filter) = &filter {
            filter.check(lines.iter().map(|(layer, _)| &layer.template))?;
        }
        let scan = Scan {
            seconds: time.as_secs_f64(),
            is_of_workload: !args.names.is_empty(),
            ..Scan::default()
        };
        scan::plan(scan, lines, &mut asker, &gpu.arch, filter.as_ref())?
    };
    launch::start(setup, plan, scan, &args.output)
}

impl Args {
    /// `None` without a workload.
    fn layers(&self, setup: &mut Setup) -> Result<Option<Vec<Layer>>> {
        if self.names.is_empty() {
            ensure!(
                self.selection.workloads.tokens.is_none(),
                "--tokens needs a workload; without one, give a filter such as 'n<=512'"
            );
            return Ok(None);
        }
        let found = self.selection.layers(&self.names, setup)?;
        let mut layers = Vec::new();
        let mut left_out = found.others.len();
        for mut layer in found.layers {
            let (Spec::Matmul(gemm), args) = layer.template.as_run() else { continue };
            // Rotating buffers already keep the data out of the caches.
            let gemm = Matmul { flush: false, solution_index: None, logged_by: None, ..*gemm };
            if lt::obstacle(&gemm, &args).is_some() {
                left_out += 1;
                continue;
            }
            layer.template = crate::problem::Problem::new(gemm, args)?;
            layers.push(layer);
        }
        ensure!(
            !layers.is_empty(),
            "the workload has no GEMM that the built-in client can run at other token counts"
        );
        if left_out > 0 {
            tracing::warn!(
                "leaving out {}, with no token count or for AMD's client alone",
                counted(left_out, "problem")
            );
        }
        Ok(Some(layers))
    }

    fn classes(&self, asker: &Asker) -> Vec<Matmul> {
        let rotating = if self.selection.workloads.warm { 0 } else { COLD_ROTATING_MIB };
        // Epilogues mostly share the plain GEMM's kernels, so they are searched only if a filter asks.
        let has_epilogue = |text: &String| {
            ["bias", "activation", "scale", "gradient", "use_e"]
                .iter()
                .any(|word| text.contains(word))
        };
        let classes = asker.classes(self.selection.filter.iter().any(has_epilogue));
        let distinct: IndexMap<_, _> =
            classes.into_iter().map(|gemm| (gemm.class(), Matmul { rotating, ..gemm })).collect();
        distinct.into_values().collect()
    }

    fn sizes_in_filter(&self) -> Vec<u64> {
        let words = self
            .selection
            .filter
            .iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words
            .filter_map(crate::quantity::count)
            .filter(|size| (1..=LARGEST_SIZE).contains(size))
            .take(8)
            .collect()
    }
}
