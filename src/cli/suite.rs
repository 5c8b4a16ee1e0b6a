//! `perfctl suite`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::goal::AnyGoal;
use super::selection::Selection;
use super::{Exit, measure};
use crate::report::plan::PlanReport;
use crate::report::{self, Document, Summary, Table};
use crate::suite::{Loader, builtin};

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
    #[arg(value_name = "NAME|FILE|DIR", required_unless_present = "list")]
    names: Vec<String>,
    /// List the built-in suites, or the problems of the suites named
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: measure::Args,
}

pub fn run(args: Args) -> Result<Exit> {
    if args.names.is_empty() {
        args.measure.output.write(&Catalogue::read()?)?;
        return Ok(Exit::Success);
    }
    let mut setup = args.measure.setup()?;
    setup.dry_run |= args.list;
    let plan = args.selection.plan(&args.names, &mut setup)?;
    if args.list {
        let manifest = setup.manifest(plan, &AnyGoal::Measure(measure::Measure { launches: 0 }))?;
        args.measure.output.write(&PlanReport { manifest: &manifest, as_commands: false })?;
        return Ok(Exit::Success);
    }
    args.measure.start(setup, plan)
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
