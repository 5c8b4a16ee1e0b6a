//! Tells logic files from others by their first lines, since a library has gigabytes of them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::text;

/// Enough for a licence and the header.
const HEAD_BYTES: u64 = 8192;

/// The architecture in either form: third in a list that starts with the version, or by its key
/// at the margin, where a tuning config never has it.
static ARCHITECTURE: LazyLock<Regex> = LazyLock::new(|| {
    let in_list = r"^- \{?MinimumRequiredVersion:.*\n- .*\n- (?:\{?Architecture: )?";
    let pattern = format!(r#"(?m)(?:{in_list}|^ArchitectureName: )["']?(\w+)"#);
    Regex::new(&pattern).expect("a valid pattern")
});

pub struct Found {
    pub path: PathBuf,
    pub arch: String,
}

fn head(path: &Path) -> Option<String> {
    // Looking into a pipe would use up its first lines.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    text::read_from(file.take(HEAD_BYTES)).ok()
}

fn arch_of(path: &Path) -> Option<String> {
    Some(ARCHITECTURE.captures(&head(path)?)?[1].to_owned())
}

pub(super) fn first_comments(path: &Path) -> String {
    let head = head(path).unwrap_or_default();
    let comments = head.lines().take_while(|line| line.starts_with('#') || line.is_empty());
    comments.flat_map(|line| [line, "\n"]).collect()
}

pub fn is_logic(path: &Path) -> bool {
    arch_of(path).is_some()
}

/// The logic file at this path, or those under it.
pub fn files_in(path: &Path) -> Vec<Found> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files = text::files_under(path);
        files.retain(|file| text::is_yaml(file));
    }
    files.into_iter().filter_map(|path| Some(Found { arch: arch_of(&path)?, path })).collect()
}
