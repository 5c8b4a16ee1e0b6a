//! `perfctl suite`.

use std::path::PathBuf;

use anyhow::Result;

use super::selection::Selection;
use super::{Exit, changes, measure};
use crate::drive::GoalRun;
use crate::engine::Repeat;
use crate::goals::measure::Measure;
use crate::problem::{Spec, cache};
use crate::report::plan::PlanPreview;
use crate::report::{Columns, List, Report};
use crate::suite::{Loader, builtin, write};

/// Measure or compare built-in suites, suite files, models, logs or scripts
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl suite all --quick
  perfctl suite rocroller/sgemm hipblaslt/matmul_set_3 --filter 'M>=4096' \\
      --devices all
  perfctl suite app.log -o report.html
  perfctl suite all --build-dir new/build --against old/build
  perfctl suite config.json --build-dir new-venv --against old-venv
  perfctl suite --list")]
pub struct Args {
    /// `all`, a built-in suite, a file, a folder of files, or - for standard input
    #[arg(value_name = "NAME|FILE|DIR", required_unless_present_any = ["list", "suite", "run_sh"])]
    names: Vec<String>,
    /// A suite, in hipblaslt-perf's form; implies --full
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// List the built-in suites, or the problems of the suites named
    #[arg(long)]
    list: bool,
    /// Write the problems to FILE as an editable suite, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    write_suite: Option<PathBuf>,
    /// Measure every matmul problem with a cold cache, as those of logs are: use 512 MiB of rotating buffers, unless it sets its own
    #[arg(long, conflicts_with = "warm")]
    cold: bool,
    /// Have the library's own client compare each whole answer with a reference on the host, which can take very long
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: measure::Args,
}

pub fn run(args: Args) -> Result<Exit> {
    let is_old_form = !args.suite.is_empty();
    let names = args.measure.old_tools.names([args.names, args.suite].concat());
    if names.is_empty() {
        return args.measure.output.write(&catalogue()?);
    }
    let mut setup = args.measure.setup(&names, is_old_form)?;
    setup.dry_run |= args.list || args.write_suite.is_some();
    let listed = Vec::from_iter(names.iter().filter(|name| !changes::is_named(name)).cloned());
    let mut sweeps = args.selection.sweeps(&listed, &mut setup)?;
    let (changes, found) = changes::sweeps(&names, &args.selection, &mut setup)?.unzip();
    sweeps.extend(found.unwrap_or_default());
    if args.cold {
        for sweep in &mut sweeps {
            cache::make_cold(&mut sweep.base);
        }
    }
    for sweep in sweeps.iter_mut().filter(|_| args.verify) {
        if matches!(sweep.base, Spec::Matmul(_) | Spec::Amax(_)) {
            sweep.base.set("verify", &true.into())?;
        }
    }
    let plan = args.measure.plan(&args.selection, &sweeps, &setup)?;
    if let Some(path) = &args.write_suite {
        plan.ensure_no_secret()?;
        if plan.jobs.iter().any(|job| job.by_time && !job.problem.spec.has_default_counts()) {
            tracing::info!(
                "a suite file's iteration counts are used in full; run it with --kernel-time 200ms to measure as the original does"
            );
        }
        let description = format!("Written from {}", names.join(", "));
        crate::files::check_writable(path)?;
        crate::files::replace(path, write::to_yaml(&description, &plan.jobs).as_bytes())?;
        tracing::info!("wrote {}", path.display());
        return Ok(Exit::Success);
    }
    if args.list {
        let planned = GoalRun::plan(setup, plan, Measure::new(1))?;
        let preview = PlanPreview::new(&planned.run, Box::new(Repeat(1)));
        return args.measure.output.write(&preview.listing());
    }
    let exports = args.measure.old_tools.exports(&names, &sweeps, &plan)?;
    drop(sweeps);
    args.measure.start(setup, plan, exports, changes)
}

fn catalogue() -> Result<Report<'static>> {
    let mut suites = Vec::new();
    for suite in builtin::all() {
        suites.push((suite.name, Loader::description(suite)?));
    }
    suites.push((
        crate::goals::changes::NAME,
        "What differs between a gate's two libraries".to_owned(),
    ));
    let mut columns = Columns::<(&str, String)>::default();
    columns.data("name", |(name, _)| *name).show("suite");
    columns.data("description", |(_, description)| description.clone()).show("description");
    let note = "`all` is the `all` of each GPU family whose client is found. \
                `perfctl suite NAME --list` shows a suite's problems.";
    let report = Report { notes: vec![note.to_owned()], ..Report::default() };
    Ok(report.with(List::new(suites, columns).in_json("suites")))
}
