//! The file for `HIPBLASLT_TUNING_OVERRIDE_FILE`. The library ignores the whole file if its first
//! line is not exactly its own version, and says nothing.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::notes::{self, Notes};
use crate::clients::{Facts, Family};

use crate::clients::hipblaslt::override_row::{Form, TunedGemm, entry_of_row, is_header};
use crate::clients::override_stamp::{BUILD_LABEL, OverrideStamp, VERSION_LABEL};

use crate::problem::{Problem, Spec};
use crate::store::Run;
use crate::suite::Job;
use crate::tune::selection::{Basis, Choice, Merged, TunerSettings};

/// The library reads a file that has no rows anew for each look-up, so such a file stays short.
const MOST_NOTES_WITHOUT_ROWS: usize = 20;

pub struct OverrideEntry {
    pub git_version: String,
    pub lines: String,
}

impl OverrideEntry {
    /// `None` without a winner, or if the client did not say enough about it.
    pub fn of(run: &Run, group: &[Job], choice: &Choice) -> Option<Self> {
        let winner = choice.winner()?;
        Self::new(run, &group[choice.members[0]].problem, &winner.facts, winner.ns[0])
    }

    fn new(run: &Run, problem: &Problem, facts: &Facts, ns: f64) -> Option<Self> {
        let Spec::Matmul(matmul) = &problem.spec else { return None };
        let version = facts.version.as_ref()?;
        let tuned = TunedGemm {
            matmul,
            solution_index: facts.solution_index?,
            ns,
            gb_per_s: facts.gb_per_s,
            device_name: facts.device_name.as_deref(),
            generation: run.manifest.arch.as_ref()?.generation(),
            compute_units: run.gpu().and_then(|gpu| gpu.compute_units),
        };
        let lines = tuned.lines(Form::of_version(version.number?));
        Some(Self { git_version: version.git.clone()?, lines })
    }
}

pub fn text(run: &Run, git_version: &str, entries: &str) -> String {
    let mut text = format!("{VERSION_LABEL}{git_version}\n");
    if git_version.is_empty() {
        text += &format!("{BUILD_LABEL}{}\n", build_name(run, git_version));
    }
    text + entries
}

/// A file that is there already.
#[derive(Default)]
pub struct EarlierFile {
    /// Each row with its header and its key, and whatever else the user wrote.
    lines: Vec<(String, Option<String>)>,
    /// Without those whose entry the user has since changed or removed.
    pub notes: Notes,
}

impl EarlierFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = Self::default();
        let mut solutions = HashMap::new();
        let mut header = None;
        let text = crate::text::read(path)?;
        for line in text.lines().skip(1).filter(|line| !line.starts_with(BUILD_LABEL)) {
            if is_header(line) {
                header = Some(line);
            } else if !file.notes.take(line) {
                let header = header.take();
                let entry = entry_of_row(header, line);
                if let Some((matmul, index)) = &entry {
                    solutions.entry(Form::Headed.key(matmul)).or_insert(*index);
                }
                let text = header.into_iter().chain([line]).flat_map(|line| [line, "\n"]).collect();
                let form = if header.is_some() { Form::Headed } else { Form::Positional };
                file.lines.push((text, entry.map(|(matmul, _)| form.key(&matmul))));
            }
        }
        file.notes.of_gemms.retain(|key, note| {
            solutions.get(key).copied().flatten()
                == note.found.gain.as_ref().and(note.found.solution)
        });
        Ok(file)
    }
}

/// The run's file with these choices, and with what it already has for other GEMMs.
pub fn merged(
    run: &Run,
    git_version: &str,
    settings: &TunerSettings,
    choices: &[Vec<Choice>],
) -> Result<Merged> {
    let path = &settings.file;
    // The client's own tuning names no build where there is no git version.
    let is_own = |build: String| build == git_version || build == build_name(run, git_version);
    let is_own = build_of(&path.to_string_lossy()).is_some_and(is_own);
    let EarlierFile { mut lines, mut notes } =
        if is_own { EarlierFile::read(path)? } else { EarlierFile::default() };
    let mut replaced = HashSet::new();
    for matmul in settings.settled(choices) {
        replaced.extend([Form::Positional.key(matmul), Form::Headed.key(matmul)]);
    }
    lines.retain(|(_, key)| key.as_ref().is_none_or(|key| !replaced.contains(key)));
    notes.of_gemms.retain(|key, _| !replaced.contains(key));
    let kept = lines.iter().filter_map(|(_, key)| key.as_ref()).collect::<HashSet<_>>().len();
    let mut rows = String::from_iter(lines.into_iter().map(|(line, _)| line));
    let mut has_rows = kept > 0;
    let build = notes::build_of(&run.manifest);
    for (group, choices) in settings.groups.iter().zip(choices) {
        for choice in
            choices.iter().filter(|choice| !choice.is_shadowed && choice.basis != Basis::Remembered)
        {
            if let Some(entry) = OverrideEntry::of(run, group, choice) {
                rows += &entry.lines;
                has_rows = true;
            }
        }
        if let [choice] = &choices[..]
            && choice.is_settled()
        {
            notes.add(group, choice, &build, settings);
        }
    }
    if !has_rows {
        notes.of_gemms.truncate(MOST_NOTES_WITHOUT_ROWS);
    }
    let text = text(run, git_version, &(rows + &notes.text()));
    Ok(Merged { text, kept, is_foreign: !is_own && path.is_file() })
}

/// Debian's builds have no git version, so their library's fingerprint stands for it.
fn build_name(run: &Run, git_version: &str) -> String {
    match run.manifest.build.program_with_library(Family::HipBlasLt) {
        Some(client) if git_version.is_empty() => client.library_fingerprint(),
        _ => git_version.to_owned(),
    }
}

/// The build that a tuning file was made with, which is empty if the file does not name one.
pub fn build_of(path: &str) -> Option<String> {
    let stamp = OverrideStamp::read(Path::new(path));
    let git_version = stamp.git_version?;
    Some(stamp.fingerprint.unwrap_or(git_version))
}

/// What to know about builds. `earlier` has the tuning files among the inputs, with their builds.
pub fn warnings(run: &Run, git_version: &str, earlier: &[(String, String)]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, build) in earlier {
        if build.is_empty() {
            warnings.push(format!(
                "{file} does not say which build it is from. Its indices were not used, and its GEMMs were tuned again."
            ));
        } else if *build != build_name(run, git_version) {
            warnings.push(format!(
                "{file} is from another build, {build}. Its indices mean nothing here, so its GEMMs were measured again."
            ));
        }
    }
    if git_version.is_empty() {
        warnings.push(
            "This hipBLASLt has no git version, so a later one may accept this file and run other \
             solutions than those chosen. Tune again after every upgrade."
                .to_owned(),
        );
    }
    warnings
}
