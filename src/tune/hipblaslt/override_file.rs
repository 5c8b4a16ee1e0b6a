//! The file for `HIPBLASLT_TUNING_OVERRIDE_FILE`. The library ignores the whole file if its first
//! line is not exactly its own version, and says nothing.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::clients::{Facts, Family};

use crate::clients::hipblaslt::override_row::{Form, TunedGemm, is_header, key_of_row};
use crate::clients::override_stamp::{BUILD_LABEL, OverrideStamp, VERSION_LABEL};
use crate::problem::matmul::Matmul;
use crate::problem::{Problem, Spec};
use crate::store::Run;
use crate::suite::Job;
use crate::tune::selection::{Choice, Merged};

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

/// The file at `path` with these entries, and without what it had for the `settled` GEMMs.
pub fn merged(
    run: &Run,
    git_version: &str,
    path: &Path,
    entries: &str,
    settled: &[&Matmul],
) -> Result<Merged> {
    // The client's own tuning names no build where there is no git version.
    let is_own = |build: String| build == git_version || build == build_name(run, git_version);
    if !build_of(&path.to_string_lossy()).is_some_and(is_own) {
        let text = text(run, git_version, entries);
        return Ok(Merged { text, kept: 0, is_foreign: path.is_file() });
    }
    let mut replaced = HashSet::new();
    for matmul in settled {
        replaced.extend([Form::Positional.key(matmul), Form::Headed.key(matmul)]);
    }
    let old = crate::text::read(path)?;
    let mut lines = String::new();
    let mut kept = HashSet::new();
    let mut header = None;
    for line in old.lines().skip(1).filter(|line| !line.starts_with(BUILD_LABEL)) {
        if is_header(line) {
            header = Some(line);
            continue;
        }
        let header = header.take();
        let key = key_of_row(header, line);
        if key.as_ref().is_some_and(|key| replaced.contains(key)) {
            continue;
        }
        kept.extend(key);
        for line in header.into_iter().chain([line]) {
            lines += &format!("{line}\n");
        }
    }
    let text = text(run, git_version, &(lines + entries));
    Ok(Merged { text, kept: kept.len(), is_foreign: false })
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
                "{file} is from another build, {build}. Its indices mean nothing here, so its GEMMs were tuned again."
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
