//! Where one client is, which version it has, and what to do if it is missing or broken.

use std::path::PathBuf;

use serde::Serialize;

use crate::clients::{BatchSupport, Build, Family, Installed, Loaded, Program};
use crate::engine::{builds, gemm_library};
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
    /// The library that the built-in client loads. `None` for a family that has no such client.
    pub fn of_library(family: Family, build: &Build) -> Option<Self> {
        let name = family.about().builtin?.library.name;
        let (installed, remedy) = match gemm_library::of(family, build) {
            Ok(installed) => (installed, None),
            Err(error) => (None, Some(format!("{error:#}"))),
        };
        Some(Self {
            name,
            found: installed.is_some(),
            path: installed.as_ref().map(|own| own.path.clone()),
            version: installed
                .as_ref()
                .and_then(|own| Some(own.opening.as_ref()?.version.to_string())),
            loads: installed.map(|own| own.loads).unwrap_or_default(),
            remedy,
            batching_lacks: None,
        })
    }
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
    if !program.family.about().has_help || installed.help.is_known() {
        return None;
    }
    let said = Process::new(&installed.path).args(["--help"]).run().ok()?;
    Some(format!("it lists no options, so it may be broken: `--help` {}", said.complaint()))
}

fn version(program: &Program, installed: &Installed) -> String {
    let about = program.family.about();
    if program == about.programs[0]
        && let Some(version_in) = about.version
        && let Ok(text) = Process::new(&installed.path).args(["--version"]).stdout()
        && let Some(version) = version_in(&text)
    {
        return version;
    }
    format!("sha1 {}", &installed.sha1[..8])
}
