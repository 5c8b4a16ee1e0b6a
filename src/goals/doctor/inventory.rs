//! The GPUs, clients and optional tools of this machine.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::client::FoundClient;
use crate::clients::{self, Build};
use crate::machine::{Survey, environment, rocm_tool};
use crate::outcome::Conclusion;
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

pub struct Inventory {
    survey: Survey,
    clients: Vec<FoundClient>,
}

impl Inventory {
    pub fn take(build: &Build) -> Self {
        let clients = clients::PROGRAMS.iter().map(|program| FoundClient::of(program, build));
        Self { survey: Survey::take(), clients: clients.collect() }
    }

    fn gpu_table(&self) -> Table {
        let mut table = Table::new(["GPU", "model", "PCI address", "note"]);
        for gpu in &self.survey.gpus {
            let mut notes = Vec::new();
            if self.survey.default_gpu(None) == Some(gpu) {
                notes.push("default");
            }
            if gpu.is_integrated() {
                notes.push("integrated");
            }
            table.rows.push(vec![
                Cell::count(gpu.index.into()),
                gpu.model().into(),
                gpu.pci_address().into(),
                notes.join(", ").into(),
            ]);
        }
        table.without_empty_columns()
    }

    fn client_table(&self) -> Table {
        let mut table = Table::new(["client", "path", "version"]);
        for client in &self.clients {
            let version = client.version.clone();
            table.rows.push(vec![client.name.into(), place(client.path.clone()), version.into()]);
        }
        table.without_empty_columns()
    }

    fn remedies(&self) -> Vec<String> {
        let mut clients_by_remedy: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for client in &self.clients {
            if let Some(remedy) = &client.remedy {
                clients_by_remedy.entry(remedy).or_default().push(client.name);
            }
        }
        let mut notes = Vec::new();
        for (remedy, names) in clients_by_remedy {
            notes.push(format!("For {}: {remedy}.", names.join(", ")));
        }
        for client in &self.clients {
            notes.extend(client.batching_lacks.as_ref().map(|why| batching_note(client.name, why)));
        }
        notes
    }
}

fn batching_note(client: &str, why: &str) -> String {
    let start = clients::hipblaslt::bench::START_SECONDS;
    let minutes = 1000.0 * start / 60.0;
    format!(
        "{client} needs a process for each problem, because {why}. Fixing that would save about \
         {start} s a launch, or {minutes:.0} min in 1,000 launches."
    )
}

fn tool_table() -> Table {
    let mut table = Table::new(["optional tool", "path", "for"]);
    for &(name, purpose) in TOOLS {
        table.rows.push(vec![name.into(), place(rocm_tool(name)), purpose.into()]);
    }
    table
}

fn place(path: Option<PathBuf>) -> Cell {
    match path {
        Some(path) => path.display().to_string().into(),
        None => "not found".into(),
    }
}

impl Document for Inventory {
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
        let verdict = match &self.survey.fault {
            Some(fault) => format!("No usable GPU: {fault}. `perfctl suite cpu/all` needs none."),
            None => format!(
                "{} visible, found by {}.",
                counted(self.survey.gpus.len(), "GPU"),
                self.survey.source.unwrap_or_default()
            ),
        };
        Summary {
            verdict,
            tables: vec![self.gpu_table(), self.client_table(), tool_table()],
            notes: self.remedies(),
            ..Summary::default()
        }
    }
}
