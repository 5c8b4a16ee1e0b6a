//! A temporary folder that stands for a whole machine, so tests behave alike on one with real GPUs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::script::{self, Call, Script};
use super::{Ran, Running};

pub const PERFCTL: &str = env!("CARGO_BIN_EXE_perfctl");
const CLIENTS: &[&str] = &[
    "client/rocroller-gemm",
    "client/rocroller-codegen-stress",
    "hipblaslt-bench",
    "hipblaslt-bench-extop-amax",
    "hipblaslt-api-overhead",
];

pub struct Sandbox {
    root: PathBuf,
    gpus: Vec<String>,
    _dir: tempfile::TempDir,
}

/// Plain `cargo test` has built it already; running one test target or a benchmark has not.
fn stand_in() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let profile_dir = Path::new(PERFCTL).parent().unwrap();
        let path = profile_dir.join("examples/stand-in");
        let modified =
            |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let sources = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stand_in")).unwrap();
        if modified(&path) < sources.flatten().filter_map(|source| modified(&source.path())).max() {
            let mut cargo = Command::new(env!("CARGO"));
            cargo
                .args(["build", "--quiet", "--example", "stand-in", "--target-dir"])
                .arg(profile_dir.parent().unwrap());
            cargo
                .args(profile_dir.ends_with("release").then_some("--release"))
                .current_dir(env!("CARGO_MANIFEST_DIR"));
            assert!(cargo.status().unwrap().success());
        }
        path
    })
}

/// The system's programs without ROCm's, as a folder of links that all sandboxes share.
fn system_programs() -> &'static Path {
    static LINKED: OnceLock<PathBuf> = OnceLock::new();
    LINKED.get_or_init(|| {
        let links = Path::new(env!("CARGO_TARGET_TMPDIR")).join("system-programs");
        fs::create_dir_all(&links).unwrap();
        let folders = ["/usr/local/bin", "/usr/bin", "/bin"]
            .iter()
            .filter_map(|folder| fs::read_dir(folder).ok());
        for program in folders.flatten().flatten() {
            let name = program.file_name().to_string_lossy().into_owned();
            if !["roc", "hip", "amd", "omniperf", "Tensile"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
            {
                // An error means that an earlier folder, or an earlier test run, had one of this name.
                let _ = symlink(program.path(), links.join(name));
            }
        }
        links
    })
}

impl Sandbox {
    /// No GPU, no ROCm and no client.
    pub fn bare() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { root: dir.path().canonicalize().unwrap(), gpus: Vec::new(), _dir: dir }
    }

    /// A `rocminfo` that lists GPUs of these architectures, and every client in `build/`.
    pub fn with_gpus(gpus: &[&str]) -> Self {
        let mut sandbox = Self::bare();
        sandbox.set_gpus(gpus);
        sandbox.build("build", Script::default());
        sandbox
    }

    pub fn set_gpus(&mut self, gpus: &[&str]) {
        self.gpus = gpus.iter().map(|arch| (*arch).to_owned()).collect();
        self.install(&["bin/rocminfo"], Script::default());
    }

    /// Puts every client in the folder `name`, or changes how those there behave.
    pub fn build(&self, name: &str, script: Script) {
        let paths: Vec<_> = CLIENTS.iter().map(|client| format!("{name}/{client}")).collect();
        self.install(&paths, Script { label: name.to_owned(), ..script });
    }

    /// Like `build`, with the files that `hipblaslt-bench --yaml` needs.
    pub fn build_with_yaml(&self, name: &str, script: Script) {
        let words = script::YAML_WORDS.split_whitespace().map(|word| format!("{word}: 0\n"));
        self.write(format!("{name}/hipblaslt_common.yaml"), words.collect::<String>());
        self.write(format!("{name}/hipblaslt_template.yaml"), "Tests:\n");
        self.script(format!("{name}/hipblaslt_gentest.py"), r#"[ "$1" = --help ] || cat "$3""#);
        // The files count only beside the program itself, so a link will not do.
        let client = self.path(format!("{name}/hipblaslt-bench"));
        let mut copy = Command::new("cp");
        copy.arg("--remove-destination").arg(stand_in()).arg(client);
        assert!(copy.status().unwrap().success());
        self.build(name, script);
    }

    /// Links stand-ins at these paths. `bin/` is on the `PATH`.
    pub fn install(&self, paths: &[impl AsRef<Path>], script: Script) {
        let script =
            Script { gpus: self.gpus.clone(), log: Some(self.path("calls.jsonl")), ..script };
        for path in paths.iter().map(|path| self.path(path)) {
            self.write(path.with_file_name(script::FILE), serde_json::to_string(&script).unwrap());
            if !path.exists() {
                symlink(stand_in(), path).unwrap();
            }
        }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable shell script.
    pub fn script(&self, relative: impl AsRef<Path>, body: &str) -> PathBuf {
        // Another thread's `fork` can hold a file that this process wrote open, which makes it "busy".
        let draft = self.write("draft.sh", format!("#!/bin/sh\n{body}\n"));
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(Command::new("cp").arg(&draft).arg(&path).status().unwrap().success());
        fs::remove_file(draft).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Any program, in this machine's folder and environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("HOME", &self.root);
        command.env(
            "PATH",
            std::env::join_paths([self.path("bin").as_path(), system_programs()]).unwrap(),
        );
        command
            .env("PERFCTL_SYSROOT", self.path("sysroot"))
            .env("PERFCTL_LOCK_DIR", self.path("locks"));
        command
    }

    /// perfctl with these arguments, split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(PERFCTL);
        command.args(shell_words::split(args).unwrap());
        command
    }

    pub fn perfctl(&self, args: &str) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Starts perfctl, and returns once the stand-ins have been launched this often.
    pub fn started(&self, command: &mut Command, calls: usize) -> Running {
        let before = self.calls().len();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let begun = || self.calls().len() >= before + calls;
        super::eventually("enough launches have begun", || {
            begun() || child.try_wait().unwrap().is_some()
        });
        assert!(begun(), "perfctl ended early: {}", Running(child).wait().stderr);
        Running(child)
    }

    /// The problems that these arguments would run.
    #[track_caller]
    pub fn plan(&self, args: &str) -> Vec<serde_json::Value> {
        self.perfctl(&format!("{args} --dry-run --format json")).exits(0).list("problems")
    }

    /// Every launch of a stand-in client so far, in order.
    pub fn calls(&self) -> Vec<Call> {
        let log = fs::read_to_string(self.path("calls.jsonl")).unwrap_or_default();
        log.split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The run directories, oldest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        let mut runs: Vec<_> = fs::read_dir(self.path("perfctl-runs"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|run| run.path())
            .filter(|path| path.is_dir())
            .collect();
        runs.sort();
        runs
    }

    /// The command lines of the processes that were started on this machine and still run.
    pub fn survivors(&self) -> Vec<String> {
        let mark = format!("PERFCTL_SYSROOT={}\0", self.path("sysroot").display());
        let text = |path: PathBuf| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
        };
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let ours = processes.filter(|process| text(process.join("environ")).contains(&mark));
        ours.map(|process| text(process.join("cmdline")).replace('\0', " ")).collect()
    }
}
