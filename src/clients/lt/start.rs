//! The command that starts the built-in client so that it loads one build's library.

use std::ffi::OsString;
use std::path::Path;

use super::opening::{Loader, Opening};
use crate::clients::{Build, Family, hipblaslt};
use crate::problem::Arch;
use crate::process::Process;

pub const SUBCOMMAND: &str = "lt-client";

impl Opening {
    /// The client, waiting for orders. In an image, it can also read and write the folder `shared`.
    pub fn process(
        &self,
        family: Family,
        build: &Build,
        arch: Option<&Arch>,
        shared: Option<&Path>,
    ) -> Process {
        let own = std::env::current_exe().unwrap_or_else(|_| "perfctl".into());
        let mut process = match &build.image {
            Some(image) => image.process(&own, self.loader.as_ref(), family, build, shared),
            None => match &self.loader {
                Some(Loader { linker, folders }) => {
                    let mut path = std::env::join_paths(folders).unwrap_or_default();
                    if let Some(given) = build.variable("LD_LIBRARY_PATH") {
                        path.push(format!(":{given}"));
                    }
                    Process::new(linker).args(["--library-path".into(), path, own.into()])
                }
                None => Process::new(own),
            },
        };
        process = process.args([SUBCOMMAND, family.about().name]);
        if !self.library.as_os_str().is_empty() {
            process = process.args([OsString::from("--file"), self.library.clone().into()]);
        }
        if let Some(arch) = arch {
            process = process.args(["--arch", arch.name()]);
        }
        hipblaslt::bench::without_tuning_and_logs(process)
    }
}
