//! Folders of logic files: which shipped file a new one belongs in, and a merged copy of them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::merge::Merged;
use super::{FOLDERS, Logic, Replace, files_in};
use crate::files::{self, Old};
use crate::text::{counted, files_under};

/// A logic file, with the name that it is written under.
#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub logic: Logic,
}

impl Named {
    pub fn read(path: &Path) -> Result<Self> {
        let logic = Logic::read(path)?;
        let mut name = path.file_name().unwrap_or_default().display().to_string();
        // Classic TensileCreateLibrary silently skips a file without this word in its name.
        if let Ok(target) = logic.target()
            && !logic.is_lite()
            && !name.contains(target.file_word())
        {
            name = format!("{}_{}", target.file_word(), &name[name.find("Cij").unwrap_or(0)..]);
        }
        Ok(Self { name, logic })
    }

    /// Becomes part of the file of its name, as the shards of a problem type do, or else is added.
    pub fn join(mut self, collected: &mut Vec<Self>) {
        if let Some(earlier) = collected.iter_mut().find(|earlier| earlier.name == self.name) {
            let joined = if earlier.logic.has_same_compute_units(&self.logic) {
                earlier.logic.merge(&self.logic, Replace::UnlessSlower)
            } else {
                Err(anyhow!("they are for different counts of compute units"))
            };
            let Err(error) = joined else { return };
            let name = unused_name(&self.name, |name| collected.iter().any(|one| one.name == name));
            tracing::warn!(
                "two files named {} cannot be joined ({error:#}), so one is {name}",
                self.name
            );
            self.name = name;
        }
        collected.push(self);
    }
}

pub fn write(files: &[Named], dir: &Path) -> Result<()> {
    for file in files {
        files::replace(&dir.join(&file.name), file.logic.to_yaml().as_bytes())?;
    }
    Ok(())
}

/// Collects in `dir` the files that were tuned on so many compute units, and returns those that could
/// be read. The others are copied as they are, since they may have taken a night to make.
pub fn deliver(paths: &[PathBuf], units: Option<u32>, dir: &Path) -> Result<Vec<Named>> {
    let mut collected = Vec::new();
    let mut unreadable = Vec::new();
    for path in paths {
        match Named::read(path) {
            Ok(mut file) => {
                if let (Some(units), None) = (units, file.logic.compute_units()) {
                    file.logic.note_tuned_on(units);
                }
                file.join(&mut collected);
            }
            Err(error) => {
                tracing::warn!("{error:#}; it is copied as it is, and cannot be merged");
                unreadable.push(path);
            }
        }
    }
    write(&collected, dir)?;
    let mut names: Vec<_> = collected.iter().map(|file| file.name.clone()).collect();
    for path in unreadable {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = unused_name(&name, |name| names.iter().any(|other| other == name));
        files::replace(&dir.join(&name), &std::fs::read(path)?)?;
        names.push(name);
    }
    Ok(collected)
}

/// The name, or else it with a number.
fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut unused = name.to_owned();
    let mut number = 1;
    while is_taken(&unused) {
        number += 1;
        unused = format!("{}_{number}.yaml", name.trim_end_matches(".yaml"));
    }
    unused
}

/// Every version's name for a problem type starts like `Cijk_Alik_Bljk_HHS`. A user's name may not.
fn name_other_types(one: &str, other: &str) -> bool {
    fn core_of(name: &str) -> Option<Vec<&str>> {
        Some(name[name.find("Cij")?..].split(['_', '.']).take(4).collect())
    }
    core_of(one).zip(core_of(other)).is_some_and(|(one, other)| one != other)
}

/// The file of `library` that `new` belongs in. Names change between versions, so its content decides.
pub fn partner(library: &Path, new: &Named) -> Result<Option<(PathBuf, Logic)>> {
    let mut partners = Vec::new();
    for found in files_in(library) {
        let name = found.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let within = found.path.strip_prefix(library)?.to_owned();
        let is_in_other_folder = within.iter().any(|folder| {
            FOLDERS.iter().any(|other| folder == *other) && folder != new.logic.library_type()
        });
        if found.arch != new.logic.arch()
            || is_in_other_folder
            || name_other_types(&name, &new.name)
        {
            continue;
        }
        let logic = Logic::read(&found.path)?;
        // Where logic states no compute units, the user does, by naming one model's folder.
        let is_chosen_model = new.logic.compute_units().is_none()
            && within.parent().is_none_or(|folder| {
                folder.as_os_str().is_empty() || folder.as_os_str() == new.logic.library_type()
            });
        if (logic.has_same_compute_units(&new.logic) || is_chosen_model)
            && logic.library_type() == new.logic.library_type()
            && logic.problem_type_difference(&new.logic).is_none()
        {
            partners.push((within, logic));
        }
    }
    if partners.iter().any(|(path, _)| path.ends_with(&new.name)) {
        partners.retain(|(path, _)| path.ends_with(&new.name));
    }
    if let [(first, _), (second, _), ..] = &partners[..] {
        bail!(
            "{} could be merged into {} of {}, such as {} and {}; give the folder of one GPU model",
            new.name,
            counted(partners.len(), "file"),
            library.display(),
            first.display(),
            second.display()
        );
    }
    Ok(partners.pop())
}

/// Refuses to write within a folder that is to stay as it is.
pub fn ensure_outside(output: &Path, library: &Path) -> Result<()> {
    let real = files::real_path(output)?;
    ensure!(
        !library.canonicalize().is_ok_and(|library| real.starts_with(library)),
        "-o is inside {}, which must stay as it is; choose another folder",
        library.display()
    );
    let holds_input = library.is_file() && library.canonicalize()?.parent() == Some(&real);
    ensure!(!holds_input, "-o holds the input {}; choose another folder", library.display());
    for original in files_under(library) {
        files::note_input(&original);
        let copy = real.join(original.strip_prefix(library)?);
        ensure!(
            !files::is_same_file(&copy, &original),
            "{} is a link to {}, which must stay as it is; choose another folder for -o",
            copy.display(),
            original.display()
        );
    }
    Ok(())
}

/// Writes a copy of `library` to `dir`, with the new files merged in or, lacking a partner, added.
pub fn merge_into(library: &Path, files: &[Named], replace: Replace, dir: &Path) -> Result<()> {
    ensure_outside(dir, library)?;
    let mut changed: BTreeMap<PathBuf, Logic> = BTreeMap::new();
    for new in files {
        if let Some((path, shipped)) = partner(library, new)? {
            let merged = changed.entry(path.clone()).or_insert(shipped).merge(&new.logic, replace);
            let failure = || format!("cannot merge {} into {}", new.name, path.display());
            announce(&path, &merged.with_context(failure)?);
        } else {
            let path = free_place(library, new);
            tracing::warn!(
                "{}: the library has no file for its GPU, problem type and library type, so it was added as {}",
                new.name,
                path.display()
            );
            changed.insert(path, new.logic.clone());
        }
    }
    for original in files_under(library) {
        let within = original.strip_prefix(library)?;
        if !changed.contains_key(within) {
            let bytes = std::fs::read(&original)
                .with_context(|| format!("cannot read {}", original.display()))?;
            files::replace(&dir.join(within), &bytes)?;
        }
    }
    for (within, logic) in &changed {
        let path = dir.join(within);
        let text = logic.to_yaml();
        // A plain copy of the shipped file, from a merge that kept nothing, needs no backup.
        match (std::fs::read(&path), std::fs::read(library.join(within))) {
            (Ok(old), Ok(shipped)) if old == shipped => {
                files::save(&path, Old::Generated, text.as_bytes())?;
            }
            _ => files::replace(&path, text.as_bytes())?,
        }
    }
    for found in files_in(dir) {
        let within = found.path.strip_prefix(dir)?;
        if !changed.contains_key(within) && !library.join(within).exists() {
            let path = found.path.display();
            tracing::warn!("{path} is not from this merge; remove it before you use the folder");
        }
    }
    Ok(())
}

/// In the folder of its library type, and never over a shipped file of another problem type.
pub fn free_place(library: &Path, new: &Named) -> PathBuf {
    let has_folders = FOLDERS.iter().any(|folder| library.join(folder).is_dir());
    let folder = Path::new(if has_folders { new.logic.library_type() } else { "" });
    folder.join(unused_name(&new.name, |name| library.join(folder).join(name).exists()))
}

fn announce(path: &Path, Merged { added, replaced, left_out }: &Merged) {
    let done =
        format!("{}: {} added, {replaced} replaced", path.display(), counted(*added, "size"));
    if *left_out == 0 {
        tracing::info!("{done}");
    } else {
        tracing::warn!("{done}, {left_out} left out, for which the shipped entry stays");
    }
}
