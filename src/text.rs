//! Files as text. Editors and spreadsheets add byte-order marks or save as UTF-16.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most that is read into memory at once. Logs are streamed and have no limit.
pub const MAX_BYTES: u64 = 64 << 20;

/// The bytes of `source` as UTF-8, without a byte-order mark.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub fn read(path: &Path) -> Result<String> {
    crate::files::open(path)
        .map_err(anyhow::Error::from)
        .and_then(read_from)
        .with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_from(source: impl Read) -> Result<String> {
    let mut bytes = Vec::with_capacity(1 << 12);
    decoded(source).take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "it is over the limit of {} MiB; split it",
        MAX_BYTES >> 20
    );
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// One printable line of at most `limit` characters, for quoting other people's text.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut chars = text.trim().chars();
    let mut line: String =
        chars.by_ref().take(limit).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// `3 problems`, `1 launch`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// A length of time to two units: `45 s`, `3 min 20 s`, `2 h 5 min`.
pub fn duration(length: std::time::Duration) -> String {
    let seconds = length.as_secs().saturating_add(u64::from(length.subsec_millis() >= 500));
    match seconds {
        0 => "under 1 s".to_owned(),
        1..60 => format!("{seconds} s"),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
}

/// Every file under a folder, sorted.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let pattern = format!("{}/**/*", glob::Pattern::escape(&dir.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().filter(|path| path.is_file()).collect()
}

/// A path as the user would type it: from the working directory, if it is below that.
pub fn as_typed(path: &Path) -> &Path {
    let cwd = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(cwd).ok().filter(|below| !below.as_os_str().is_empty()).unwrap_or(path)
}
