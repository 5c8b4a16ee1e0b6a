//! `perfctl doctor`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::Exit;
use super::output::Output;
use super::setup::Clients;
use crate::clients::{self, Build, Family, Loaded, Program};
use crate::engine::builds;
use crate::machine::{Survey, environment, rocm_tool};
use crate::outcome::Conclusion;
use crate::process::Process;
use crate::report::{self, Cell, Document, Summary, Table};
use crate::text::counted;

/// Optional programs, and what each is for.
const TOOLS: &[(&str, &str)] = &[
    ("amd-smi", "--pin-clocks"),
    ("rocm-smi", "--pin-clocks, without amd-smi"),
    ("rocprofv3", "profile kernel"),
    ("rocprof-compute", "profile kernel"),
    ("docker", "profile build --tags"),
    ("sbatch", "--slurm"),
    ("git", "bisect, and recording commits"),
];

/// Show the GPUs and clients that were found, and what to do about anything missing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl doctor
  perfctl doctor --build-dir build --format json
  perfctl doctor --build-dir build --bundle first-contact.txt")]
pub struct Args {
    /// Also run a tiny problem through each client, check what comes back, and save it all for a bug report
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    clients: Clients,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    let findings = Findings::gather(&args.clients.build()?);
    let Some(bundle) = &args.bundle else {
        return args.output.write(&findings);
    };
    let mut json = Vec::new();
    findings.json(report::json::Writer::new(&mut json, None))?;
    let checks = super::first_contact::run(&args.clients, &String::from_utf8(json)?, bundle)?;
    args.output.write(&checks)
}

struct Findings {
    survey: Survey,
    clients: Vec<ClientFinding>,
}

#[derive(Serialize)]
struct ClientFinding {
    name: &'static str,
    found: bool,
    path: Option<PathBuf>,
    version: Option<String>,
    loads: Vec<Loaded>,
    remedy: Option<String>,
}

impl ClientFinding {
    fn of(program: &Program, build: &Build) -> Self {
        let path = builds::locate(program, build);
        let installed = path.clone().map(|path| builds::inspect(program, path, build));
        let remedy = match &installed {
            None => Some(builds::remedy(program).to_owned()),
            Some(Err(error)) => Some(format!("{error:#}")),
            Some(Ok(found)) if program.family != Family::Tensile && !found.help.is_known() => {
                let said = Process::new(&found.path).args(["--help"]).run();
                said.ok().map(|said| {
                    format!(
                        "it lists no options, so it may be broken: `--help` {}",
                        said.complaint()
                    )
                })
            }
            Some(Ok(_)) => None,
        };
        let installed = installed.and_then(Result::ok);
        let version = installed.as_ref().map(|found| {
            // Only hipblaslt-bench can say, and only with a GPU.
            let asked = (*program == clients::hipblaslt::bench::PROGRAM)
                .then(|| Process::new(&found.path).args(["--version"]).stdout().ok());
            let version =
                clients::hipblaslt::output::parse(&asked.flatten().unwrap_or_default()).version;
            let said: Vec<_> = version
                .number
                .map(|number| number.to_string())
                .into_iter()
                .chain(version.git)
                .collect();
            if said.is_empty() { format!("sha1 {}", &found.sha1[..8]) } else { said.join(" ") }
        });
        Self {
            name: program.name,
            found: path.is_some(),
            path,
            version,
            loads: installed.map_or_else(Vec::new, |found| found.loads),
            remedy,
        }
    }
}

impl Findings {
    fn gather(build: &Build) -> Self {
        Self {
            survey: Survey::take(),
            clients: clients::PROGRAMS
                .iter()
                .map(|program| ClientFinding::of(program, build))
                .collect(),
        }
    }
}

impl Document for Findings {
    fn conclusion(&self) -> Option<Conclusion> {
        None
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let survey = &self.survey;
        let tools: serde_json::Map<_, _> =
            TOOLS.iter().map(|(name, _)| ((*name).to_owned(), json!(rocm_tool(name)))).collect();
        let body = json!({
            "arch": survey.default_gpu(None).map(|gpu| &gpu.arch),
            "gpus": survey.gpus,
            "detector": survey.source,
            "fault": survey.fault,
            "remedy": survey.fault.as_ref().map(ToString::to_string),
            "clients": self.clients,
            "tools": tools,
            "environment": environment::current(),
        });
        out.write(body)
    }

    fn summary(&self) -> Summary {
        let default = self.survey.default_gpu(None);
        let mut gpus = Table::new(["GPU", "model", "PCI address", "note"]);
        for gpu in &self.survey.gpus {
            let notes = [(default == Some(gpu), "default"), (gpu.is_integrated(), "integrated")];
            let notes: Vec<_> =
                notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
            gpus.rows.push(vec![
                Cell::count(gpu.index.into()),
                gpu.model().into(),
                gpu.pci_address().into(),
                notes.join(", ").into(),
            ]);
        }
        let place = |path: Option<PathBuf>| {
            Cell::from(
                path.map_or_else(|| "not found".to_owned(), |path| path.display().to_string()),
            )
        };
        let mut clients = Table::new(["client", "path", "version"]);
        clients.rows.extend(self.clients.iter().map(|client| {
            vec![client.name.into(), place(client.path.clone()), client.version.clone().into()]
        }));
        let mut tools = Table::new(["optional tool", "path", "for"]);
        tools.rows.extend(TOOLS.iter().map(|(name, purpose)| {
            vec![(*name).into(), place(rocm_tool(name)), (*purpose).into()]
        }));

        let mut remedies: indexmap::IndexMap<&str, Vec<&str>> = indexmap::IndexMap::new();
        for client in &self.clients {
            if let Some(remedy) = &client.remedy {
                remedies.entry(remedy).or_default().push(client.name);
            }
        }
        Summary {
            verdict: match (&self.survey.fault, self.survey.source) {
                (Some(fault), _) => {
                    format!("No usable GPU: {fault}. `perfctl suite cpu/all` needs none.")
                }
                (None, source) => format!(
                    "{} visible, found by {}.",
                    counted(self.survey.gpus.len(), "GPU"),
                    source.unwrap_or_default()
                ),
            },
            tables: [gpus, clients, tools].map(Table::without_empty_columns).into(),
            notes: remedies
                .into_iter()
                .map(|(remedy, names)| format!("For {}: {remedy}.", names.join(", ")))
                .collect(),
            ..Summary::default()
        }
    }
}
