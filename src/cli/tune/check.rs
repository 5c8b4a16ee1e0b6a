//! `perfctl tune check`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::Exit;
use crate::cli::output::Output;
use crate::goals::tune_config::base::Base;
use crate::goals::tune_config::{Dialect, Target, check};
use crate::report::{self, Case, CaseResult, Document, Summary, Table};
use crate::text::counted;
use crate::yaml;

/// Finding a line takes a reading of the file, so only this many findings of a config are listed.
const MOST_FINDINGS: usize = 200;

/// Find what Tensile would refuse or silently ignore in a config, without a GPU
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl tune check config.yaml
  perfctl tune check configs/*.yaml --dialect lite4 --arch gfx942 --strict

Exits with 1 if Tensile would refuse a config.")]
pub struct Args {
    /// Tuning configs
    #[arg(value_name = "CONFIG", required = true)]
    configs: Vec<PathBuf>,
    /// The Tensile to check for [default: the one that each config fits best]
    #[arg(long, value_enum, ignore_case = true)]
    dialect: Option<Dialect>,
    /// The GPU whose instructions to check for [default: that of LibraryLogic]
    #[arg(long, value_name = "GFX")]
    arch: Option<Target>,
    /// Exit with 1 for warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut findings = Findings(Vec::new());
    for path in &args.configs {
        findings.0.extend(findings_in(path, &Base::read(path)?, args.dialect, args.arch));
    }
    args.output.write(&findings)?;
    Ok(if findings.0.iter().any(|finding| args.strict || finding.is_error()) {
        Exit::Failed
    } else {
        Exit::Success
    })
}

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
    config: &Base,
    dialect: Option<Dialect>,
    target: Option<Target>,
) -> Vec<Finding> {
    let (dialect, mut findings) = check::check(&config.config, dialect, target);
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

struct Findings(Vec<Finding>);

impl Document for Findings {
    fn json(&self, out: &mut dyn Write) -> Result<()> {
        report::json::write(out, json!({"findings": self.0}))
    }

    fn summary(&self) -> Summary {
        let rows = self.0.iter().map(|finding| {
            vec![finding.place().into(), finding.severity.into(), finding.message.as_str().into()]
        });
        let errors = self.0.iter().filter(|finding| finding.is_error()).count();
        Summary {
            verdict: format!(
                "{}, {}",
                counted(errors, "error"),
                counted(self.0.len() - errors, "warning")
            ),
            tables: vec![Table {
                rows: rows.collect(),
                ..Table::new(["place", "severity", "finding"])
            }],
            ..Summary::default()
        }
    }

    fn cases(&self) -> Vec<Case> {
        let case = |finding: &Finding| Case {
            group: finding.dialect.name().to_owned(),
            name: finding.place(),
            result: if finding.is_error() { CaseResult::Failed } else { CaseResult::Skipped },
            message: finding.message.clone(),
        };
        self.0.iter().map(case).collect()
    }
}
