//! Gathers the logic files of a tuning run, and merges them into a library with Tensile's own tool.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;

use super::{Dialect, Target};
use crate::process::Process;
use crate::text::{self, files_under};
use crate::yaml::{self, Reading};

fn copy(from: &Path, to: &Path) -> Result<()> {
    // Through a read, so that a read-only original gives a copy that can be merged into.
    let copied =
        fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::write(to, fs::read(from)?));
    copied.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

pub struct Librarian<'a> {
    /// Tensile's Python package.
    pub package: &'a Path,
    pub env: &'a [(String, String)],
}

impl Librarian<'_> {
    /// Classic TensileCreateLibrary silently skips a file without its architecture's word in the name.
    fn name_of(&self, file: &Path) -> Result<String> {
        let name = file.file_name().unwrap_or_default().display().to_string();
        let logic = yaml::document(&text::read(file)?, Reading::Lenient)
            .with_context(|| file.display().to_string())?;
        let arch = logic[2]
            .as_str()
            .or(logic[2]["Architecture"].as_str())
            .or(logic["ArchitectureName"].as_str());
        let word =
            arch.and_then(|arch| arch.parse::<Target>().ok()).map(|target| target.file_word());
        Ok(
            match word.filter(|word| {
                !name.contains(word) && !Dialect::of_package(self.package).0.is_lite()
            }) {
                Some(word) => format!("{word}_{}", &name[name.find("Cij").unwrap_or(0)..]),
                None => name,
            },
        )
    }

    /// Shards of one problem type yield files of one name, which become one file.
    pub fn collect(&self, files: &[PathBuf], dir: &Path) -> Result<Vec<PathBuf>> {
        let mut collected: IndexMap<String, PathBuf> = IndexMap::new();
        for (index, file) in files.iter().enumerate() {
            let mut name = self.name_of(file)?;
            match collected.get(&name).map(|earlier| self.merge(file, earlier)) {
                Some(Ok(())) => continue,
                Some(Err(error)) => {
                    name = name.replace(".yaml", &format!("_{index}.yaml"));
                    tracing::warn!("{error:#}; it is kept apart, as {name}");
                }
                None => {}
            }
            copy(file, &dir.join(&name))?;
            collected.insert(name.clone(), dir.join(name));
        }
        Ok(collected.into_values().collect())
    }

    /// Copies the library to `dir` and merges the files into the copy. Tensile's tool would drop a
    /// file with no partner, on either side.
    pub fn merge_into(&self, library: &Path, files: &[PathBuf], dir: &Path) -> Result<()> {
        let mut copies = Vec::new();
        for original in files_under(library) {
            copies.push(dir.join(original.strip_prefix(library)?));
            copy(&original, &copies[copies.len() - 1])?;
        }
        for file in files {
            let mut partners: Vec<_> =
                copies.iter().filter(|copy| copy.file_name() == file.file_name()).collect();
            // hipBLASLt has a folder for each library type, which is a logic file's last entry.
            let kind = text::read(file)?
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("- ")
                .to_owned();
            let is_other_kind = |copy: &&PathBuf| {
                copy.parent().is_some_and(|folder| {
                    !folder.ends_with(&kind)
                        && ["Equality", "GridBased", "FreeSize"]
                            .iter()
                            .any(|other| folder.ends_with(other))
                })
            };
            partners.retain(|copy| !is_other_kind(copy));
            match partners[..] {
                [partner] => self.merge(file, partner)?,
                [] => {
                    let folder = Some(dir.join(&kind))
                        .filter(|folder| folder.is_dir())
                        .unwrap_or(dir.to_owned());
                    copy(file, &folder.join(file.file_name().unwrap_or_default()))?;
                }
                _ => bail!(
                    "{} has {} files named {}; give the folder of one GPU model",
                    library.display(),
                    partners.len(),
                    file.file_name().unwrap_or_default().display()
                ),
            }
        }
        Ok(())
    }

    /// Keeps the faster entry for each size. The tool's own default keeps the newer.
    fn merge(&self, new: &Path, into: &Path) -> Result<()> {
        let merge = || {
            let tools = ["bin/TensileMergeLibrary", "Utilities/merge.py"]
                .map(|tool| self.package.join(tool));
            let tool = tools
                .into_iter()
                .find(|tool| tool.is_file())
                .context("this Tensile has no merge tool")?;
            let scratch = tempfile::tempdir()?;
            let (name, folders) = (
                into.file_name().unwrap_or_default(),
                ["old", "new", "merged"].map(|folder| scratch.path().join(folder)),
            );
            copy(into, &folders[0].join(name))?;
            copy(new, &folders[1].join(name))?;
            let python = self
                .env
                .iter()
                .fold(Process::new("python3"), |python, (name, value)| python.env(name, value));
            let python = python
                .args([tool])
                .args(&folders)
                .args(["--force_merge", "false"])
                .cwd(scratch.path());
            python.timeout(Duration::from_secs(3600)).stdout()?;
            ensure!(folders[2].join(name).is_file(), "Tensile's merge tool wrote nothing");
            copy(&folders[2].join(name), into)
        };
        merge().with_context(|| format!("cannot merge {} into {}", new.display(), into.display()))
    }
}
