//! Keeps two perfctl processes, of any user, from measuring on one GPU at once.
//!
//! The kernel releases the lock when its holder dies, so none is ever stale.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Gpu;
use crate::digest::Digest;
use crate::text::excerpt;

/// Held until dropped.
pub struct Lock {
    _file: File,
    _socket: Option<UnixDatagram>,
}

pub enum Attempt {
    Taken(Lock),
    /// Says by whom.
    Held(String),
}

/// Where every user's perfctl keeps its notes on this machine's GPUs.
pub fn shared_dir() -> Result<PathBuf> {
    let dir = std::env::var_os("PERFCTL_LOCK_DIR")
        .map_or_else(|| "/tmp/perfctl-locks".into(), PathBuf::from);
    if !dir.is_dir() {
        let made = fs::create_dir_all(&dir)
            .and_then(|()| fs::set_permissions(&dir, Permissions::from_mode(0o1777)));
        made.with_context(|| {
            format!(
                "cannot create {}; set PERFCTL_LOCK_DIR to a folder that all users can write",
                dir.display()
            )
        })?;
    }
    Ok(dir)
}

/// Opens a file that any user may have made and that all may write.
pub fn open_shared(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).custom_flags(libc::O_NOFOLLOW);
    // Linux refuses to "create" another user's existing file in a shared folder.
    let file = match options.clone().create_new(true).open(path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o666)).map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
        Err(error) => Err(error),
    };
    let file = file.with_context(|| format!("cannot open {}", path.display()))?;
    let metadata = file.metadata()?;
    ensure!(
        metadata.is_file() && metadata.nlink() == 1,
        "{} is not a plain file; remove it",
        path.display()
    );
    Ok(file)
}

/// A GPU is locked twice. The file reaches containers that share the folder, but a user or a
/// cleaner of /tmp can remove it. The name of an abstract socket cannot be removed.
pub fn try_gpu(gpu: &Gpu, purpose: &str) -> Result<Attempt> {
    let path = shared_dir()?.canonicalize()?.join(format!("{}.lock", gpu.identity));
    let file = open_shared(&path)?;
    let name = format!("perfctl-{}", Digest::of(path.as_os_str().as_encoded_bytes()));
    let socket = match UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?) {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => return held(file),
        // Where sockets are forbidden, the file alone must do.
        bound => bound.ok(),
    };
    Ok(match try_file(file, purpose)? {
        Attempt::Taken(lock) => Attempt::Taken(Lock { _socket: socket, ..lock }),
        held => held,
    })
}

fn held(file: File) -> Result<Attempt> {
    let holder = excerpt(&crate::text::read_from(file)?, 300);
    Ok(Attempt::Held(if holder.is_empty() { "another perfctl".to_owned() } else { holder }))
}

/// Waits for the lock on the file at `path`, until `may_wait` gives an error.
pub fn wait_for_file(
    path: &Path,
    purpose: &str,
    may_wait: impl Fn() -> Result<()>,
) -> Result<Lock> {
    let mut has_said = false;
    loop {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        match try_file(file, purpose)? {
            Attempt::Taken(lock) => return Ok(lock),
            Attempt::Held(holder) if !has_said => {
                tracing::info!("waiting for {}: {holder}", path.display());
                has_said = true;
            }
            Attempt::Held(_) => crate::process::signals::sleep(Duration::from_millis(200)),
        }
        may_wait()?;
    }
}

/// Takes the lock on `file` and writes into it who holds it, or reads that.
pub fn try_file(mut file: File, purpose: &str) -> Result<Attempt> {
    match file.try_lock() {
        Ok(()) => {
            let user = std::env::var("USER")
                .unwrap_or_else(|_| format!("user {}", rustix::process::getuid().as_raw()));
            let holder = format!(
                "{user} on {}, process {}, {purpose}",
                super::specs::hostname(),
                std::process::id()
            );
            // The note is a courtesy; on a full disk the lock still holds.
            let _ = file.set_len(0).and_then(|()| file.write_all(holder.as_bytes()));
            Ok(Attempt::Taken(Lock { _file: file, _socket: None }))
        }
        Err(TryLockError::WouldBlock) => held(file),
        Err(TryLockError::Error(error)) => Err(error).context("cannot take a file lock"),
    }
}
