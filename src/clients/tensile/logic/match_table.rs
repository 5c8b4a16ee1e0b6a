//! `MatchTable.yaml`, in which TensileCreateLibrary says which logic file each solution index of
//! its library came from.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::yaml::{self, Reading};

/// Where a hipBLASLt build has it: now, up to ROCm 6, and under a checkout.
const PLACES: [&str; 5] =
    ["", "device-library", "library", "build/release/device-library", "build/release/library"];

pub struct Source {
    /// On the machine that built the library.
    pub file: PathBuf,
    /// The solution's `SolutionIndex` there.
    pub index: u64,
}

/// The table itself, or the one in a build folder.
pub fn find(path: &Path) -> Result<PathBuf> {
    let mut places = vec![path.to_owned()];
    places.extend(PLACES.map(|place| path.join(place).join("MatchTable.yaml")));
    places.into_iter().find(|place| place.is_file()).with_context(|| {
        format!(
            "there is no MatchTable.yaml in {}; give the folder that hipBLASLt was built in, since an installed one lacks it",
            path.display()
        )
    })
}

/// The sources of the wanted indices. A table has hundreds of thousands, so only those are parsed.
pub fn read(path: &Path, wanted: impl Fn(u64) -> bool) -> Result<HashMap<u64, Source>> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = crate::files::open(path).with_context(unreadable)?;
    let mut text = String::new();
    let mut is_wanted = false;
    let mut has_entries = false;
    for line in BufReader::new(crate::text::decoded(file)).lines() {
        let line = line.with_context(unreadable)?;
        if line.starts_with(|c: char| c.is_ascii_digit()) {
            let index = line.split_once(':').and_then(|(index, _)| index.parse().ok());
            has_entries |= index.is_some();
            is_wanted = index.is_some_and(&wanted);
        }
        if is_wanted {
            text.extend([&line, "\n"]);
        }
    }
    let expected = "expected lines like `7: [logic.yaml, 0]`";
    anyhow::ensure!(has_entries, "{} is not a MatchTable.yaml; {expected}", path.display());
    let table = yaml::document(&text, Reading::PyYaml).with_context(unreadable)?;
    let mut sources = HashMap::new();
    for (key, source) in table.as_object().into_iter().flatten() {
        let (Some(file), Some(index)) = (source[0].as_str(), source[1].as_u64()) else {
            bail!("{}: solution {key} has no source; {expected}", path.display());
        };
        sources.insert(key.parse()?, Source { file: file.into(), index });
    }
    Ok(sources)
}
