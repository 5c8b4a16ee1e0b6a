//! Where one client is, which version it has, and what to do if it is missing or broken.

use std::path::PathBuf;

use serde::Serialize;

use crate::clients::{BatchSupport, Build, Family, Installed, Loaded, Program, hipblaslt};
use crate::engine::builds;
use crate::process::Process;

#[derive(Serialize)]
pub struct FoundClient {
    pub name: &'static str,
    found: bool,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    loads: Vec<Loaded>,
    pub remedy: Option<String>,
    /// Why it cannot take many problems in a process, if it has such a form.
    pub batching_lacks: Option<String>,
}

impl FoundClient {
    pub fn of(program: &Program, build: &Build) -> Self {
        let path = builds::locate(program, build);
        let mut client = Self {
            name: program.name,
            found: path.is_some(),
            path: path.clone(),
            version: None,
            loads: Vec::new(),
            remedy: None,
            batching_lacks: None,
        };
        match path.map(|path| builds::inspect(program, path, build)) {
            None => client.remedy = Some(builds::remedy(program).to_owned()),
            Some(Err(error)) => client.remedy = Some(format!("{error:#}")),
            Some(Ok(installed)) => {
                client.remedy = doubt(program, &installed);
                client.version = Some(version(program, &installed));
                client.loads = installed.loads;
                if let BatchSupport::Lacks(missing) = installed.batching {
                    client.batching_lacks = Some(missing);
                }
            }
        }
        client
    }
}

fn doubt(program: &Program, installed: &Installed) -> Option<String> {
    if program.family == Family::Tensile || installed.help.is_known() {
        return None;
    }
    let said = Process::new(&installed.path).args(["--help"]).run().ok()?;
    Some(format!("it lists no options, so it may be broken: `--help` {}", said.complaint()))
}

fn version(program: &Program, installed: &Installed) -> String {
    let mut words = Vec::new();
    // Only hipblaslt-bench can say, and only with a GPU.
    if *program == hipblaslt::bench::PROGRAM {
        let said = Process::new(&installed.path).args(["--version"]).stdout().unwrap_or_default();
        let version = hipblaslt::output::parse(&said).version;
        words.extend(version.number.map(|number| number.to_string()));
        words.extend(version.git);
    }
    if words.is_empty() { format!("sha1 {}", &installed.sha1[..8]) } else { words.join(" ") }
}
