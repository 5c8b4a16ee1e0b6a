//! `perfctl suite`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::goal::AnyGoal;
use super::selection::Selection;
use super::{Exit, measure, output};
use crate::report::plan::PlanReport;
use crate::report::{self, Document, Summary, Table};
use crate::suite::{Loader, builtin, write};

/// Run suites: built-in ones, suite files, scripts of bench commands or application logs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl suite all --quick
  perfctl suite rocroller/sgemm hipblaslt/matmul_set_3 --filter 'M>=4096' --devices all
  perfctl suite app.log -o report.html
  perfctl suite all --build-dir new/build --against old/build
  perfctl suite --list")]
pub struct Args {
    /// `all`, a built-in suite, a file, a folder of files, or - for standard input
    #[arg(value_name = "NAME|FILE|DIR", required_unless_present_any = ["list", "suite", "run_sh"])]
    names: Vec<String>,
    /// The same, as hipblaslt-perf takes it
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    suite: Vec<String>,
    /// List the built-in suites, or the problems of the suites named
    #[arg(long)]
    list: bool,
    /// Write the problems to FILE as an editable suite, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    write_suite: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: measure::Args,
}

pub fn run(args: Args) -> Result<Exit> {
    let names = args.measure.old_tools.names([args.names, args.suite].concat());
    if names.is_empty() {
        args.measure.output.write(&Catalogue::read()?)?;
        return Ok(Exit::Success);
    }
    let mut setup = args.measure.setup()?;
    setup.dry_run |= args.list || args.write_suite.is_some();
    let sweeps = args.selection.sweeps(&names, &mut setup)?;
    let plan = args.selection.expand(&sweeps)?;
    if let Some(path) = &args.write_suite {
        let description = format!("The problems of {}", names.join(", "));
        output::save(
            &output::destination(path, &names)?,
            &write::to_yaml(&description, &plan.jobs),
        )?;
        return Ok(Exit::Success);
    }
    if args.list {
        let manifest = setup.manifest(plan, &AnyGoal::Measure(measure::Measure::default()))?;
        args.measure.output.write(&PlanReport { manifest: &manifest, as_commands: false })?;
        return Ok(Exit::Success);
    }
    let exports = args.measure.old_tools.exports(&names, &sweeps, &plan)?;
    drop(sweeps);
    args.measure.start(setup, plan, exports)
}

/// The built-in suites' names and descriptions.
struct Catalogue(Vec<(&'static str, String)>);

impl Catalogue {
    fn read() -> Result<Self> {
        let described = builtin::all().map(|suite| Ok((suite.name, Loader::description(suite)?)));
        Ok(Self(described.collect::<Result<_>>()?))
    }
}

impl Document for Catalogue {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        let suites: Vec<_> = self
            .0
            .iter()
            .map(|(name, description)| json!({"name": name, "description": description}))
            .collect();
        report::json::write(out, json!({"suites": suites}))
    }

    fn summary(&self) -> Summary {
        let rows = self
            .0
            .iter()
            .map(|(name, description)| vec![(*name).into(), description.as_str().into()]);
        Summary {
            tables: vec![Table { rows: rows.collect(), ..Table::new(["suite", "description"]) }],
            notes: vec!["`all` is the `all` of each GPU family whose client is found. `perfctl suite NAME --list` shows a suite's problems.".to_owned()],
            ..Summary::default()
        }
    }
}
