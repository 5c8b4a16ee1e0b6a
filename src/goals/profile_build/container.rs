//! Containers, through the command line of Docker or an engine like it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::clients::lt::bind_mount;
use crate::process::{Process, containers};

const OUTPUT_MOUNT: &str = "/perfctl/out";

pub struct Engine(pub PathBuf);

/// What a container may use, beside its one writable folder.
#[derive(clap::Args)]
pub struct Confinement {
    /// A read-only folder, as INSIDE=OUTSIDE
    #[arg(long)]
    mount: Vec<String>,
    #[arg(long)]
    pub memory: Option<u64>,
    #[arg(long)]
    with_gpu: bool,
    #[arg(long)]
    unconfined: bool,
}

/// Removed when dropped.
pub struct Container<'a> {
    engine: &'a Engine,
    id: String,
}

impl Engine {
    /// Detached, because cleaning up goes on after an interruption.
    fn command(&self, args: &[&str]) -> Process {
        Process::new(&self.0).args(args).detached()
    }

    pub fn ensure_images(&self, images: &[String]) -> Result<()> {
        let engine = self.0.display();
        self.command(&["version"]).stdout().with_context(|| format!("cannot use {engine}; start it, name another with --engine, or leave out --tags to build on the host"))?;
        let missing: Vec<_> = images
            .iter()
            .filter(|image| self.command(&["image", "inspect", "--", image]).stdout().is_err())
            .cloned()
            .collect();
        ensure!(
            missing.is_empty(),
            "there is no image {}; pull it with `{engine} pull`, or correct --tags",
            missing.join(" or ")
        );
        Ok(())
    }

    pub fn remove_leftovers(&self) {
        containers::remove_leftovers(&self.0);
    }

    fn inspect(&self, id: &str, field: &str) -> Option<String> {
        self.command(&["inspect", "--format", &format!("{{{{{field}}}}}"), id]).stdout().ok()
    }

    pub fn create(
        &self,
        image: &str,
        limits: &Confinement,
        dir: &Path,
        env: &[String],
        argv: &[String],
    ) -> Result<Container<'_>> {
        let user = rustix::process::getuid().as_raw();
        let group = rustix::process::getgid().as_raw();
        let mut options = vec![
            format!("--user={user}:{group}"),
            "--pull=never".to_owned(),
            "--network=none".to_owned(),
            bind_mount(OUTPUT_MOUNT.as_ref(), dir, false),
            format!("--workdir={OUTPUT_MOUNT}"),
            format!("--env=HOME={OUTPUT_MOUNT}"),
            format!("--entrypoint={}", argv[0]),
        ];
        options.extend(
            limits
                .mount
                .iter()
                .filter_map(|pair| pair.split_once('='))
                .map(|(inside, outside)| bind_mount(inside.as_ref(), outside.as_ref(), true)),
        );
        for setting in env {
            // Given only a name, the engine takes the value from its own environment.
            let name = setting.strip_suffix(&format!("={}", crate::secret::HIDDEN));
            options.push(format!("--env={}", name.unwrap_or(setting)));
        }
        // Without the second, as much swap again is allowed.
        options.extend(
            limits
                .memory
                .iter()
                .flat_map(|bytes| [format!("--memory={bytes}"), format!("--memory-swap={bytes}")]),
        );
        let extras = [
            (limits.with_gpu, "--device=/dev/kfd --device=/dev/dri --group-add=video"),
            (limits.unconfined, "--security-opt=seccomp=unconfined"),
            (self.0.ends_with("podman") && user != 0, "--userns=keep-id"),
        ];
        options.extend(
            extras
                .iter()
                .filter(|(wanted, _)| *wanted)
                .flat_map(|(_, words)| words.split(' '))
                .map(str::to_owned),
        );
        let id = self
            .command(&["create"])
            .making_container()
            .args(options)
            .args(["--", image])
            .args(&argv[1..])
            .stdout()?;
        Ok(Container { engine: self, id })
    }
}

impl Container<'_> {
    pub fn start(&self) -> Process {
        Process::new(&self.engine.0).args(["start", "--attach", &self.id])
    }

    /// Its first process, once it runs, unless the engine is on another machine.
    pub fn pid(&self) -> Option<u32> {
        let pid = self.engine.inspect(&self.id, ".State.Pid")?.parse().ok()?;
        std::fs::read_to_string(format!("/proc/{pid}/cgroup"))
            .ok()?
            .contains(&self.id)
            .then_some(pid)
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.engine.inspect(&self.id, ".State.OOMKilled").as_deref() == Some("true")
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        let _ = self.engine.command(&["rm", "--force", "--volumes", &self.id]).run();
    }
}
