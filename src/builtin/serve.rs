//! The process that holds a GEMM library, and takes its orders on standard input.

use std::fs::File;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::Serialize;

use super::ffi::{Loaded, Reply};
use super::session::{Session, kernel_folder};
use crate::clients::Library;
use crate::clients::hipblaslt::built::KernelFolder;
use crate::clients::lt::find;
use crate::clients::lt::protocol::{Description, Order, Refusal};
use crate::digest::Digest;
use crate::problem::matmul::Matmul;
use crate::problem::{Arch, Spec};

/// How long the process has to end by itself once nobody listens.
const GRACE: Duration = Duration::from_secs(3);

/// The built-in client of hipBLASLt and cuBLASLt
#[derive(clap::Args)]
pub struct Args {
    library: String,
    /// The library's file [default: the one in the usual places]
    #[arg(long)]
    file: Option<PathBuf>,
    #[arg(long)]
    arch: Option<Arch>,
    /// Say which library it is, without opening the GPU
    #[arg(long)]
    describe: bool,
    /// Copy the library's tables and kernels for --arch to this folder
    #[arg(long)]
    copy_kernels: Option<PathBuf>,
    /// Time this one GEMM, and take no orders
    pub fields: Vec<String>,
}

pub fn run(args: Args, lone: Option<Spec>) -> Result<()> {
    let family = Library::family_named(&args.library)?;
    let about = family.about();
    let (builtin, shared) =
        about.builtin.zip(about.shared_library.as_ref()).context("it has no built-in client")?;
    let file = match &args.file {
        Some(file) => file.clone(),
        None => find::in_usual_places(shared)?
            .with_context(|| format!("it has no {}", builtin.library.name))?,
    };
    if let Some((to, arch)) = args.copy_kernels.zip(args.arch.as_ref()) {
        return copy_kernels(
            &kernel_folder(family, &file).context("it has no kernels")?,
            arch,
            &to,
        );
    }
    let mut replies = take_stdout()?;
    let loaded = Loaded::open(family, builtin.interface, &file)?;
    if args.describe {
        let fingerprint = args.file.is_none().then(|| Digest::of_file(&file)).transpose()?;
        let fingerprint = fingerprint.map(|digest| digest.to_string());
        let description = Description { library: file, version: loaded.version, fingerprint };
        return say(&mut replies, &description);
    }
    if lone.is_none() {
        std::thread::spawn(end_when_abandoned);
    }
    let mut session = Session::new(loaded.open_gpu(&file)?, file, args.arch)?;
    if let Some(gemm) = lone {
        let gemm = matmul_of(gemm)?;
        let (warm_up, calls) = (gemm.cold_iters, gemm.iters);
        let pick = session.open(0, gemm)?;
        let ns = session.turn(0, warm_up.max(1), calls)?;
        return say(&mut replies, &serde_json::json!({"ns": [ns], "kernel": pick.solution}));
    }
    for line in std::io::stdin().lock().lines() {
        obey(serde_json::from_str(&line?)?, &mut session, &mut replies)?;
    }
    Ok(())
}

fn obey(order: Order, session: &mut Session, replies: &mut File) -> Result<()> {
    match order {
        Order::Open { slot, gemm } => say(replies, &session.open(slot, matmul_of(gemm)?)),
        Order::Choose { slot, index } => say(replies, &session.choose(slot, index)),
        Order::List { slot, best } => say(replies, &session.list(slot, best)),
        Order::IsByChance { slot } => say(replies, &session.is_by_chance(slot)),
        Order::Identify { slot } => say(replies, &session.identify(slot)),
        Order::Check { slot, is_brief } => say(replies, &session.check(slot, is_brief)),
        Order::Turn { slot, warm_up, calls } => say(replies, &session.turn(slot, warm_up, calls)),
        Order::FirstCall { slot } => say(replies, &session.first_call(slot)),
        Order::Ask { gemm, sizes } => say(replies, &session.ask(matmul_of(gemm)?, &sizes)),
        Order::Pin { core } => say(replies, &pin(core)),
    }
}

fn matmul_of(spec: Spec) -> Result<Matmul> {
    match spec {
        Spec::Matmul(matmul) => Ok(*matmul),
        other => bail!("the built-in client runs no {}", other.kind()),
    }
}

fn say(replies: &mut File, reply: &impl Serialize) -> Result<()> {
    Ok(replies.write_all((serde_json::to_string(reply)? + "\n").as_bytes())?)
}

/// Keeps standard output for replies. What the library prints goes to standard error.
fn take_stdout() -> Result<File> {
    let replies = rustix::io::fcntl_dupfd_cloexec(std::io::stdout(), 3)?;
    rustix::stdio::dup2_stdout(std::io::stderr())?;
    Ok(replies.into())
}

/// In a container, no signal of perfctl's reaches a process whose library hangs.
fn end_when_abandoned() {
    let stdin = std::io::stdin();
    // With no events asked for, only a hang-up ends the wait.
    while poll(&mut [PollFd::new(&stdin, PollFlags::empty())], None).is_err() {}
    std::thread::sleep(GRACE);
    signal_hook::low_level::exit(1);
}

fn pin(from_last: usize) -> Reply<()> {
    let failed = |error| Refusal::Failed(format!("cannot choose a core: {error}"));
    let allowed = sched_getaffinity(None).map_err(failed)?;
    let cores = Vec::from_iter((0..CpuSet::MAX_CPU).rev().filter(|core| allowed.is_set(*core)));
    let mut only = CpuSet::new();
    only.set(cores[from_last % cores.len()]);
    sched_setaffinity(None, &only).map_err(failed)
}

fn copy_kernels(folder: &Path, arch: &Arch, to: &Path) -> Result<()> {
    for file in KernelFolder::files(folder, arch) {
        crate::files::write_whole(
            &to.join(file.file_name().unwrap_or_default()),
            &std::fs::read(&file)?,
        )?;
    }
    Ok(())
}
