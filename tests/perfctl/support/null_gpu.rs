//! A sandbox with AMD's real clients on the null GPU, which tests/nullgpu/README.md describes.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::kernel_log::KernelLog;
use super::sandbox::PERFCTL;
use super::{Ran, Sandbox};

const LOG: &str = "kernels.log";

/// Its folders `old`, `new` and `rocblas` are for `--build-dir`. The rest is a `Sandbox`'s.
pub struct NullGpu {
    sandbox: Sandbox,
    settings: Vec<(String, String)>,
    binary: PathBuf,
}

/// A Docker image, by its name. It is removed when dropped.
pub struct Image(pub String);

impl Drop for Image {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rmi", "--force", &self.0]).output();
    }
}

fn run_script(name: &str, args: &[&str]) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nullgpu").join(name);
    let output = Command::new(script).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The folder that `tests/nullgpu/setup` fills.
pub fn cache() -> PathBuf {
    let usual = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache/perfctl-nullgpu");
    std::env::var_os("PERFCTL_NULLGPU").map_or_else(usual, PathBuf::from)
}

impl NullGpu {
    pub const VERSIONS: [&str; 2] = ["old", "new"];

    pub fn is_set_up() -> bool {
        cache().join("bin/rocminfo").exists()
    }

    /// One GPU of this architecture. For gfx942, `new` has the relabelled tables and `old` has none.
    pub fn new(arch: &str) -> Self {
        assert!(Self::is_set_up(), "this needs the null GPU: run tests/nullgpu/setup");
        let (sandbox, cache) = (Sandbox::bare(), cache().canonicalize().unwrap());
        let new = if arch == "gfx942" { "gfx942" } else { "new" };
        std::fs::create_dir(sandbox.path("bin")).unwrap();
        for name in ["old", "rocblas", "bin/rocminfo"] {
            symlink(cache.join(name), sandbox.path(name)).unwrap();
        }
        symlink(cache.join(new), sandbox.path("new")).unwrap();
        let log = sandbox.path(LOG).display().to_string();
        Self { sandbox, settings: Vec::new(), binary: PERFCTL.into() }
            .with("NULLGPU_ARCH", arch)
            .with("NULLGPU_LOG", &log)
    }

    /// The file names of a version's solution tables, which give their types and architecture.
    pub fn solution_tables(version: &str) -> Vec<String> {
        let folder = format!("packages/{version}/usr/lib/x86_64-linux-gnu/hipblaslt/library");
        let tables = super::entries(&cache().join(folder), ".dat");
        tables.iter().map(|path| path.file_name().unwrap().display().to_string()).collect()
    }

    /// Adds `installs/{old,new}/{rocm,venv}`, which need a copy of perfctl on a newer C library.
    pub fn without_clients(mut self) -> Self {
        symlink(cache().join("installs"), self.path("installs")).unwrap();
        self.binary = self.path("perfctl");
        run_script("relink", &[PERFCTL, self.binary.to_str().unwrap()]);
        self
    }

    pub fn with_docker(self) -> Self {
        symlink(which::which("docker").unwrap(), self.path("bin/docker")).unwrap();
        self
    }

    /// `kind` is a release and a layout, such as `old rocm`.
    pub fn make_image(&self, kind: &str) -> Image {
        let name = format!("perfctl-test-{}-{}", kind.replace(' ', "-"), fastrand::u32(..));
        run_script("image", &Vec::from_iter([name.as_str()].into_iter().chain(kind.split(' '))));
        Image(name)
    }

    /// Makes `folder` a copy of the new release's kernels with one fault. `fault` is what follows the
    /// folders in a command of `tests/nullgpu/plant.py`, and the result is what that prints.
    pub fn plant(&self, folder: &str, fault: &str) -> serde_json::Value {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nullgpu/plant.py");
        let kernels = cache().join("packages/new/usr/lib/x86_64-linux-gnu/hipblaslt/library");
        let mut python = Command::new(cache().join("python/bin/python3"));
        python.arg(script).arg(kernels).arg(self.path(folder)).args(fault.split(' '));
        serde_json::from_str(&Ran::from(&mut python).exits(0).stdout).unwrap_or_default()
    }

    /// Sets a variable for every later command.
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.settings.push((variable.to_owned(), value.to_owned()));
        self
    }

    /// Any program, with arguments that are split as a shell would.
    fn program_with(&self, program: impl AsRef<OsStr>, args: &str) -> Command {
        let mut command = self.sandbox.program(program);
        command.envs(self.settings.iter().cloned()).args(shell_words::split(args).unwrap());
        command
    }

    /// A real client, such as `new/hipblaslt-bench`, without perfctl.
    pub fn client(&self, path: &str, args: &str) -> Command {
        self.program_with(self.path(path), args)
    }

    pub fn command(&self, args: &str) -> Command {
        self.program_with(&self.binary, args)
    }

    pub fn perfctl(&self, args: &str) -> Ran {
        Ran::from(&mut self.command(args))
    }

    /// What the clients have done since the last call.
    pub fn take_log(&self) -> KernelLog {
        let text = std::fs::read_to_string(self.path(LOG)).unwrap_or_default();
        self.write(LOG, "");
        KernelLog::parse(&text)
    }
}

impl std::ops::Deref for NullGpu {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}
