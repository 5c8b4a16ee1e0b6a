//! The GPUs, clients and optional tools of this machine.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::json;
use tracing::subscriber::{NoSubscriber, with_default};

use super::agreement::{self, Agreement};
use super::client::FoundClient;
use crate::clients::{self, Build, Family, hipblaslt};
use crate::machine::{Gpu, Survey, environment, rocm_tool};
use crate::report::{Cell, Columns, List, Report};
use crate::text::counted;

/// Optional programs, and what each is for.
const TOOLS: &[(&str, &str)] = &[
    ("amd-smi", "--pin-clocks"),
    ("rocm-smi", "--pin-clocks, without amd-smi"),
    ("rocprofv3", "profile kernel"),
    ("rocprof-compute", "profile kernel"),
    ("docker", "image:NAME, and profile build --tags"),
    ("sbatch", "--slurm"),
    ("git", "bisect, and recording commits"),
];

pub struct Inventory {
    survey: Survey,
    clients: Vec<FoundClient>,
    /// Where there is a GPU, and a build with both clients.
    agreement: Option<Result<Vec<Agreement>>>,
}

impl Inventory {
    pub fn take(build: &Build) -> Self {
        let clients = clients::PROGRAMS.iter().map(|program| FoundClient::of(program, build));
        let mut clients = Vec::from_iter(clients);
        clients.extend(
            Family::ALL.iter().filter_map(|family| FoundClient::of_library(*family, build)),
        );
        // Few have NVIDIA's, so it is listed only where it is found.
        clients.retain(|client| {
            client.path.is_some() || Some(client.name) != library_name(Family::CuBlasLt)
        });
        clients.sort_by_key(|client| client.path.is_none());
        let is_found =
            |name| clients.iter().any(|client| Some(client.name) == name && client.path.is_some());
        let has_both = is_found(Some(hipblaslt::bench::PROGRAM.name))
            && is_found(library_name(Family::HipBlasLt));
        let survey = Survey::take();
        let gpu = survey.default_gpu(None).filter(|_| has_both);
        // The progress of two tiny runs would only be noise.
        let quietly =
            |gpu| with_default(NoSubscriber::default(), || agreement::measure(build, gpu));
        let agreement = gpu.map(quietly);
        Self { survey, clients, agreement }
    }

    pub fn into_report(self) -> Report<'static> {
        let survey = &self.survey;
        let default_gpu = survey.default_gpu(None).cloned();
        let tools: serde_json::Map<_, _> =
            TOOLS.iter().map(|(name, _)| ((*name).to_owned(), json!(rocm_tool(name)))).collect();
        let report = Report {
            values: json!({
                "arch": default_gpu.as_ref().map(|gpu| &gpu.arch),
                "detector": survey.source,
                "fault": survey.fault,
                "remedy": survey.fault.as_ref().map(ToString::to_string),
                "tools": tools,
                "environment": environment::current(),
            }),
            overview: match &survey.fault {
                Some(fault) => {
                    format!("No usable GPU: {fault}. `perfctl suite cpu/all` needs none.")
                }
                None => format!(
                    "{} visible, found by {}.",
                    counted(survey.gpus.len(), "GPU"),
                    survey.source.unwrap_or_default()
                ),
            },
            notes: self.remedies(),
            ..Report::default()
        };
        let report = report
            .with(List::new(self.survey.gpus, gpu_columns(default_gpu)).in_json("gpus"))
            .with(List::new(self.clients, client_columns()).in_json("clients"))
            .with(List::new(TOOLS.to_vec(), tool_columns()));
        match self.agreement {
            Some(Ok(rows)) => report.with(agreement::list(rows)),
            _ => report,
        }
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
        notes.extend(self.agreement.as_ref().map(|agreement| match agreement {
            Ok(rows) if rows.iter().all(|row| row.difference().is_none()) => {
                "The built-in client agrees with hipblaslt-bench.".to_owned()
            }
            Ok(_) => "The built-in client DISAGREES with hipblaslt-bench. Give `--client bench` to gates and tuners, and please report this.".to_owned(),
            Err(error) => format!("The two clients were not compared: {error:#}."),
        }));
        notes
    }
}

fn library_name(family: Family) -> Option<&'static str> {
    Some(family.about().builtin?.library.name)
}

fn batching_note(client: &str, why: &str) -> String {
    let start = clients::hipblaslt::bench::START_SECONDS;
    let minutes = 1000.0 * start / 60.0;
    format!(
        "{client} needs a process for each problem, because {why}. Fixing that would save about \
         {start} s a launch, or {minutes:.0} min in 1,000 launches."
    )
}

fn gpu_columns(default: Option<Gpu>) -> Columns<'static, Gpu> {
    let mut columns = Columns::<Gpu>::of_fields();
    columns.view("GPU", |gpu| Cell::count(gpu.index.into()));
    columns.view("model", Gpu::model);
    columns.view("PCI address", Gpu::pci_address);
    columns.view("note", move |gpu| {
        let mut notes = Vec::new();
        if default.as_ref() == Some(gpu) {
            notes.push("default");
        }
        if gpu.is_integrated() {
            notes.push("integrated");
        }
        notes.join(", ")
    });
    columns
}

fn client_columns() -> Columns<'static, FoundClient> {
    let mut columns = Columns::<FoundClient>::of_fields();
    columns.view("client", |client| client.name);
    columns.view("path", |client| place(client.path.clone()));
    columns.view("version", |client| client.version.clone());
    columns
}

fn tool_columns() -> Columns<'static, (&'static str, &'static str)> {
    let mut columns = Columns::<(&str, &str)>::default();
    columns.view("optional tool", |(name, _)| *name);
    columns.view("path", |(name, _)| place(rocm_tool(name)));
    columns.view("for", |(_, purpose)| *purpose);
    columns
}

fn place(path: Option<PathBuf>) -> Cell {
    match path {
        Some(path) => path.display().to_string().into(),
        None => "not found".into(),
    }
}
