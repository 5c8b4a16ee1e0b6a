//! Writes report files, and knows which of them a run may write again.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::digest::Digest;
use crate::files::{self, Old};
use crate::outcome::{Conclusion, Outcome};
use crate::report::{self, Format, Report};
use crate::store::{ReportFile, Run};

/// In a run directory, the digest of each report that the run has written, one on a line.
const WRITTEN: &str = "reports.txt";
const TIME_TO_REPORT: Duration = Duration::from_secs(5);
const STOPPED: &str = "incomplete: perfctl stopped before it wrote this report";

pub fn what_is_at(path: &Path) -> Old {
    if report::format_of_report(path).is_some() { Old::Report } else { Old::MaybeEdited }
}

pub fn write(file: &ReportFile, report: &Report) -> Result<()> {
    files::write(&file.path, what_is_at(&file.path), |out| {
        report::write(report, file.format, out, None)
    })
}

/// What a report file says until its report is ready.
pub fn placeholder(format: Format, run: Option<&Run>) -> Result<Vec<u8>> {
    let mut pending = Conclusion::new(Outcome::Undecided, false, STOPPED);
    if let Some(run) = run {
        let started = run.manifest.started.to_rfc3339();
        let resume = run.resume_command();
        pending.warnings.push(format!("The run began at {started}. `{resume}` finishes it."));
    }
    let mut bytes = Vec::new();
    report::write(&pending.into(), format, &mut bytes, None)?;
    Ok(bytes)
}

/// Makes the files say that there is no verdict yet, in case perfctl is killed. A file that is
/// no report holds no verdict, and is left until there is something to put in its place.
pub fn hold(reports: &[ReportFile], run: Option<&Run>) -> Result<()> {
    for file in reports {
        let old = what_is_at(&file.path);
        if old != Old::Report && file.path.exists() {
            continue;
        }
        let bytes = placeholder(file.format, run)?;
        if let Some(run) = run {
            note_digest(run, Digest::of(&bytes))?;
        }
        files::save(&file.path, old, &bytes)?;
    }
    Ok(())
}

pub fn note_written(reports: &[ReportFile], run: &Run) -> Result<()> {
    for file in reports {
        if !files::is_stream(&file.path) {
            note_digest(run, Digest::of_file(&file.path)?)?;
        }
    }
    Ok(())
}

fn note_digest(run: &Run, digest: Digest) -> Result<()> {
    let path = run.dir.join(WRITTEN);
    let mut digests = std::fs::read_to_string(&path).unwrap_or_default();
    let line = format!("{digest}\n");
    if !digests.contains(&line) {
        digests += &line;
        files::write_whole(&path, digests.as_bytes())?;
    }
    Ok(())
}

/// Whether the file holds a report that this run did not write.
pub fn is_of_another(path: &Path, run: &Run) -> Result<bool> {
    if report::format_of_report(path).is_none() {
        return Ok(false);
    }
    match std::fs::read_to_string(run.dir.join(WRITTEN)) {
        Ok(digests) => Ok(!digests.contains(&Digest::of_file(path)?.to_string())),
        // Version 0.1.0 kept no digests. A finished run has written its reports, and any other
        // wrote them no later than just after its last launch.
        Err(_) if Run::has_concluded(&run.dir) => Ok(true),
        Err(_) => {
            let mut last_launch = SystemTime::from(run.manifest.started);
            for journal in crate::text::files_under(&run.dir.join("journal")) {
                last_launch = last_launch.max(journal.metadata()?.modified()?);
            }
            Ok(path.metadata()?.modified()? > last_launch + TIME_TO_REPORT)
        }
    }
}
