//! Finds the Tensile checkout and the logic folder near the working directory.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::clients::tensile::create_library::{SCRIPT, package_in};
use crate::machine::git;

/// Deep enough for rocm-libraries, and few enough folders that a home directory is not crawled for long.
const MOST_DEPTH: usize = 12;
const MOST_FOLDERS: usize = 50_000;

fn is_checkout(dir: &Path) -> bool {
    package_in(dir).is_some()
}

/// The folder that holds the `Tensile` package.
pub fn tensile(given: Option<&Path>, runs: &Path) -> Result<PathBuf> {
    let Some(given) = given else {
        let around =
            std::env::current_dir()?.ancestors().find(|dir| is_checkout(dir)).map(Path::to_owned);
        return around.map_or_else(|| only("Tensile checkout", "--tensile", runs, is_checkout), Ok);
    };
    let places = ["", "tensilelite", ".."].map(|inner| given.join(inner));
    let Some(found) = places.iter().find(|dir| is_checkout(dir)) else {
        let given = given.display();
        bail!("{given} has no {SCRIPT}; give --tensile a Tensile or TensileLite checkout");
    };
    Ok(found.canonicalize()?)
}

pub fn logic(given: Option<&Path>, runs: &Path) -> Result<PathBuf> {
    match given {
        Some(given) => given.canonicalize().ok().filter(|dir| dir.is_dir()).with_context(|| {
            format!("{} is not a folder; give --logic a folder of logic files", given.display())
        }),
        None => only("logic folder (Logic/asm_full)", "--logic", runs, |dir| {
            dir.ends_with("Logic/asm_full")
        }),
    }
}

/// Searches the enclosing repository, or else the working directory, but not the runs in it.
fn only(
    what: &str,
    option: &str,
    runs: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<PathBuf> {
    let cwd = std::env::current_dir()?;
    let runs = std::path::absolute(runs)?;
    let root = git::top(&cwd).unwrap_or(cwd);
    let mut found = Vec::new();
    let mut open = std::collections::VecDeque::from([(root.clone(), 0)]);
    for _ in 0..MOST_FOLDERS {
        let Some((dir, depth)) = open.pop_front() else { break };
        if is_wanted(&dir) {
            found.push(dir);
        } else if depth < MOST_DEPTH && dir != runs {
            for entry in dir.read_dir().into_iter().flatten().flatten() {
                let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
                if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    open.push_back((entry.path(), depth + 1));
                }
            }
        }
    }
    found.sort();
    match found.as_slice() {
        [one] => Ok(one.clone()),
        [] => bail!("there is no {what} under {}; name one with {option}", root.display()),
        several => bail!(
            "there is more than one {what}; name one with {option}:{}",
            several.iter().map(|dir| format!("\n  {}", dir.display())).collect::<String>()
        ),
    }
}
