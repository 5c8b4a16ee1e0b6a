//! What Tensile would refuse or silently ignore in configs, with the line of each finding.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::clients::tensile::config::{self, Config};
use crate::clients::tensile::{Dialect, Target, check};
use crate::outcome::{Conclusion, Outcome};
use crate::report::{Case, CaseResult, Columns, List, Report};
use crate::text::counted;
use crate::yaml;

/// Finding a line takes a reading of the file, so only this many findings of a config are listed.
const MOST_FINDINGS: usize = 200;

#[derive(Serialize)]
pub struct Finding {
    file: String,
    line: usize,
    severity: &'static str,
    dialect: Dialect,
    message: String,
}

pub fn findings_in(
    path: &Path,
    config: &Config,
    dialect: Option<Dialect>,
    target: Option<Target>,
) -> Vec<Finding> {
    let (dialect, mut findings) = check::check(&config.value, dialect, target);
    if findings.len() > MOST_FINDINGS {
        let path = path.display();
        let count = findings.len();
        tracing::warn!("{path}: only the first {MOST_FINDINGS} of {count} findings are listed");
    }
    findings.sort_by_key(|finding| !finding.is_error);
    let placed = |finding: check::Finding| Finding {
        file: path.display().to_string(),
        line: yaml::line_of(&config.text, &finding.path),
        severity: if finding.is_error { "error" } else { "warning" },
        dialect,
        message: finding.message,
    };
    findings.into_iter().take(MOST_FINDINGS).map(placed).collect()
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.place(), self.message)
    }
}

pub struct Findings {
    list: Vec<Finding>,
    /// Warnings fail the check too.
    pub is_strict: bool,
}

impl Findings {
    /// Of configs, and of the configs in folders.
    pub fn of(paths: &[PathBuf], dialect: Option<Dialect>, target: Option<Target>) -> Result<Self> {
        let mut findings = Vec::new();
        for path in config::files(paths)? {
            findings.extend(findings_in(&path, &Config::read(&path)?, dialect, target));
        }
        Ok(Self { list: findings, is_strict: false })
    }

    pub fn into_report(self) -> Report<'static> {
        let errors = self.list.iter().filter(|finding| finding.is_error()).count();
        let warnings = self.list.len() - errors;
        let fails = errors > 0 || self.is_strict && warnings > 0;
        let outcome = if fails { Outcome::Failed } else { Outcome::Pass };
        let headline = format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"));
        let mut columns = Columns::<Finding>::of_fields();
        columns.view("place", Finding::place);
        columns.view("severity", |finding| finding.severity);
        columns.view("finding", |finding| finding.message.clone());
        let list = List::new(self.list, columns).in_json("findings").in_junit(|finding| Case {
            group: finding.dialect.name().to_owned(),
            name: finding.place(),
            result: if finding.is_error() { CaseResult::Failed } else { CaseResult::Skipped },
            message: finding.message.clone(),
        });
        Report::from(Conclusion::new(outcome, true, headline)).with(list)
    }
}
