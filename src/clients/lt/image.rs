//! A container image as a build. perfctl's own binary is mounted in it, and ends when its pipe closes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::opening::{Image, Loader, PREFIX};
use crate::clients::{Build, Family, SharedLibrary};
use crate::machine::{environment, mask};
use crate::process::Process;

const ENGINES: [&str; 2] = ["docker", "podman"];
const OWN_BINARY: &str = "/perfctl/perfctl";
/// Where this machine's C library is mounted, for an image whose own is too old for perfctl.
const OWN_C_LIBRARY: &str = "/perfctl/lib";
const C_LIBRARY_FILES: [&str; 6] =
    ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libgcc_s.so.1"];

/// An option of Docker or Podman. Its value is a line of CSV.
pub fn bind_mount(inside: &Path, outside: &Path, is_read_only: bool) -> String {
    let [inside, outside] =
        [inside, outside].map(|path| path.to_string_lossy().replace('"', "\"\""));
    let mode = if is_read_only { ",readonly" } else { "" };
    format!("--mount=type=bind,\"source={outside}\",\"target={inside}\"{mode}")
}

impl Image {
    pub fn find(name: &str) -> Result<Self> {
        let mut complaints = Vec::new();
        for engine in ENGINES.into_iter().filter(|engine| which::which(engine).is_ok()) {
            let inspect = ["image", "inspect", "--format", "{{.Id}}", "--", name];
            match Process::new(engine).args(inspect).stdout() {
                Ok(id) => return Ok(Self { engine: engine.to_owned(), id }),
                Err(error) => complaints.push(format!("{error:#}")),
            }
        }
        if complaints.is_empty() {
            bail!("{PREFIX}{name} needs Docker or Podman, and neither is installed");
        }
        bail!("cannot use the image {name}; pull it first, or check its name: {}", complaints[0])
    }

    pub(super) fn process(
        &self,
        own: &Path,
        loader: Option<&Loader>,
        family: Family,
        build: &Build,
        shared: Option<&Path>,
    ) -> Process {
        let mut process = Process::new(&self.engine)
            .making_container()
            .args(["run", "--rm", "--interactive", "--init", "--pull=never", "--network=none"])
            .args(["--security-opt=label=disable", "--log-driver=none"])
            .args(self.gpu_options(family))
            .args([bind_mount(OWN_BINARY.as_ref(), own, true)])
            .args(shared.map(|folder| bind_mount(folder, folder, false)));
        for name in passed_variables(build) {
            if SharedLibrary::reads_file_named_by(&name)
                && let Some(file) = build.variable(&name).map(PathBuf::from)
                && file.is_absolute()
                && file.exists()
            {
                process = process.args([bind_mount(&file, &file, true)]);
            }
            // Given only a name, the engine takes the value from its own environment.
            process = process.args([format!("--env={name}")]);
        }
        let Some(Loader { linker, folders }) = loader else {
            return process.args(["--entrypoint", OWN_BINARY, &self.id]);
        };
        let inside = Path::new(OWN_C_LIBRARY);
        process = process.args([bind_mount(&inside.join("ld.so"), linker, true)]);
        for name in C_LIBRARY_FILES {
            let file = folders.iter().map(|folder| folder.join(name)).find(|file| file.exists());
            process = process.args(file.map(|file| bind_mount(&inside.join(name), &file, true)));
        }
        process.args([format!("--entrypoint={OWN_C_LIBRARY}/ld.so"), self.id.clone()]).args([
            "--library-path",
            OWN_C_LIBRARY,
            OWN_BINARY,
        ])
    }

    fn gpu_options(&self, family: Family) -> Vec<String> {
        if family == Family::CuBlasLt {
            return vec!["--gpus=all".to_owned()];
        }
        let mut options = Vec::new();
        // An engine refuses a device that the machine lacks, and WSL has only the last.
        for device in ["/dev/kfd", "/dev/dri", "/dev/dxg"] {
            if Path::new(device).exists() {
                options.push(format!("--device={device}"));
            }
        }
        // The image's own user may lack the groups that own the devices.
        options.push("--user=0".to_owned());
        if self.engine == "podman" {
            options.push("--group-add=keep-groups".to_owned());
        }
        options
    }
}

/// Those of the build, and this machine's settings for ROCm. Its paths would mean nothing inside.
fn passed_variables(build: &Build) -> indexmap::IndexSet<String> {
    let mut names = indexmap::IndexSet::new();
    for name in environment::current().into_keys() {
        if !name.starts_with("LD_") && !name.ends_with("_PATH") {
            names.insert(name);
        }
    }
    names.extend(build.env.iter().map(|(name, _)| name.clone()));
    names.extend([mask::HIP, mask::CUDA].map(str::to_owned));
    names.extend(SharedLibrary::all().filter_map(|own| Some(own.override_variable?.to_owned())));
    names
}
