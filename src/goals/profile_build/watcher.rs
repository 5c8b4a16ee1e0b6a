//! Runs one library build, on the host or in a container, and reports what it used.
//!
//! The kernel reports only the largest single process's peak, and a container's own counter
//! includes the page cache, so the tree's memory is sampled.

use std::fs::{self, File};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::container::{Confinement, Container, Engine};
use crate::clients::hipblaslt::built;
use crate::clients::tensile::create_library::{BUILD_DIR, USAGE_LABEL, Usage};
use crate::machine::tree_usage::TreeUsage;
use crate::process::{End, Finished, Process, signals, watchdog};
use crate::text::files_under;

const SAMPLE_EVERY: Duration = Duration::from_millis(50);

/// The process that a library build starts
#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    dir: PathBuf,
    #[arg(long)]
    env: Vec<String>,
    #[arg(long, requires = "image")]
    engine: Option<PathBuf>,
    #[arg(long)]
    image: Option<String>,
    #[command(flatten)]
    limits: Confinement,
    #[arg(last = true, required = true)]
    argv: Vec<String>,
}

pub fn watch(args: Args) -> Result<()> {
    signals::catch();
    fs::create_dir_all(&args.dir)?;
    let dir = args.dir.canonicalize()?;
    let engine = args.engine.map(Engine);
    let container = engine
        .as_ref()
        .zip(args.image)
        .map(|(engine, image)| engine.create(&image, &args.limits, &dir, &args.env, &args.argv))
        .transpose()?;
    let on_host = || {
        let settings = args.env.iter().filter_map(|setting| setting.split_once('='));
        settings.fold(
            Process::new(&args.argv[0]).args(&args.argv[1..]).cwd(&dir),
            |build, (name, value)| build.env(name, value),
        )
    };
    // The perfctl that started this one keeps the time limit.
    let build = container.as_ref().map_or_else(on_host, Container::start).timeout(Duration::MAX);
    let (finished, peak) = sampled(&build, container.as_ref())?;

    let library = files_under(&dir.join(BUILD_DIR).join("library"));
    let said = |words: &str| finished.stdout.contains(words) || finished.stderr.contains(words);
    let failure = match finished.end {
        _ if container.as_ref().is_some_and(Container::ran_out_of_memory) => {
            Some("out of memory; give it more, or fewer jobs".to_owned())
        }
        End::Exited(0) => None,
        end if end == End::Signalled(libc::SIGKILL)
            || said("MemoryError")
            || said("SIGKILL(-9)") =>
        {
            Some(format!("probably out of memory: the build {}", finished.complaint()))
        }
        _ => Some(format!("the build {}", finished.complaint())),
    };
    let usage = Usage {
        wall_s: finished.wall.as_secs_f64(),
        cpu_s: if container.is_some() {
            peak.map(|peak| peak.cpu_s)
        } else {
            Some(finished.cpu.as_secs_f64())
        },
        peak_bytes: peak.map(|peak| peak.bytes),
        library_bytes: library
            .iter()
            .filter_map(|file| file.metadata().ok())
            .map(|facts| facts.len())
            .sum(),
        kernels: Some(library.iter().map(|file| kernels_in(file)).sum()).filter(|count| *count > 0),
        failure,
        ..Usage::default()
    };
    println!("\n{USAGE_LABEL}{}", serde_json::to_string(&usage)?);
    Ok(())
}

/// Runs the build, passing its output on. The peaks are absent if its processes could not be seen.
fn sampled(
    build: &Process,
    container: Option<&Container>,
) -> Result<(Finished, Option<TreeUsage>)> {
    let output = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    let (running, ended) = mpsc::channel::<()>();
    let sample = move || {
        let own = std::process::id();
        let is_ours = |pid: u32| {
            pid == own
                || fs::read(format!("/proc/{pid}/cmdline"))
                    .is_ok_and(|line| line.starts_with(watchdog::NAME.as_bytes()))
        };
        let mut root = container.is_none().then_some(own);
        let mut peak = None::<TreeUsage>;
        let mut pause = SAMPLE_EVERY;
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            root = root.or_else(|| container?.pid());
            let started = Instant::now();
            if let Some(now) = root.map(|root| TreeUsage::of(root, is_ours)) {
                let before = peak.unwrap_or_default();
                peak = Some(TreeUsage {
                    bytes: before.bytes.max(now.bytes),
                    cpu_s: before.cpu_s.max(now.cpu_s),
                });
            }
            // Reading a large tree takes a while, and must not become part of what is measured.
            pause = SAMPLE_EVERY.max(10 * started.elapsed());
        }
        peak
    };
    std::thread::scope(|scope| {
        let sampler = scope.spawn(sample);
        let finished = build.run_logged(Some(&output));
        drop(running);
        Ok((finished?, sampler.join().ok().flatten()))
    })
}

/// 0 for a file that is no code object.
fn kernels_in(file: &Path) -> u64 {
    if file.extension().is_none_or(|ending| ending != "co") {
        return 0;
    }
    let kernels = built::kernels_in(&fs::read(file).unwrap_or_default());
    kernels.map_or(0, |kernels| kernels.len() as u64)
}
