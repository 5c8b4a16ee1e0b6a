//! Where results go, and in which format.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::printable::Printable;
use super::{Exit, report_files};
use crate::files;
use crate::report::{self, Format, Report};
use crate::store::ReportFile;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// How to write the results [default: table, or by the ending of -o]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Write the results to a file, and the table to stdout; repeat for several formats
    #[arg(short, long = "output", value_name = "PATH")]
    pub output: Vec<PathBuf>,
    /// The files that a resumed run was started with.
    #[arg(skip)]
    pub of_run: Vec<ReportFile>,
}

/// For commands whose `-o` means something else.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct FormatOnly {
    /// How to print the results [default: table]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
}

impl From<FormatOnly> for Output {
    fn from(only: FormatOnly) -> Self {
        Self { format: only.format, ..Self::default() }
    }
}

/// The parent of the run directories.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct RunDir {
    /// The folder that holds the run directories
    #[arg(long, value_name = "DIR", default_value = crate::store::USUAL_RUNDIR)]
    pub rundir: PathBuf,
}

/// Writes to stdout. A reader that stops early, like `head`, is not an error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Printable::new(io::stdout().lock()));
    let is_closed_pipe = |error: &anyhow::Error| {
        error.chain().any(|cause| {
            cause
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        })
    };
    match write(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        result => result,
    }
}

impl Output {
    /// Refuses a file that cannot be written, or that is a part of a run or an input so far.
    pub fn check(&self) -> Result<()> {
        for file in self.files()? {
            files::destination(&file.path, report_files::what_is_at(&file.path))?;
        }
        Ok(())
    }

    /// Refuses to replace a file that would be read as a part of a folder of workloads.
    pub fn check_outside(&self, workloads: &[String]) -> Result<()> {
        let is_readable = |file: &&ReportFile| !matches!(file.format, Format::Html | Format::Junit);
        for file in self.files()?.iter().filter(is_readable).filter(|file| file.path.is_file()) {
            let folder = file.path.parent().and_then(|folder| folder.canonicalize().ok());
            for name in workloads {
                ensure!(
                    Path::new(name).canonicalize().ok() != folder,
                    "{} is in the input folder {name}; write to another folder",
                    file.path.display()
                );
            }
        }
        Ok(())
    }

    pub fn files(&self) -> Result<Vec<ReportFile>> {
        let mut files = self.of_run.clone();
        for path in self.output.iter().filter(|path| path.as_os_str() != "-") {
            files.push(ReportFile {
                path: std::path::absolute(path)?,
                format: self.format_of(path)?,
            });
        }
        Ok(files)
    }

    fn format_of(&self, path: &Path) -> Result<Format> {
        let by_ending =
            match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
                "json" => Some(Format::Json),
                "csv" => Some(Format::Csv),
                "md" => Some(Format::Md),
                "xml" => Some(Format::Junit),
                "html" | "htm" => Some(Format::Html),
                "txt" | "log" => Some(Format::Table),
                _ => None,
            };
        // Text can be in any format, but one --format cannot be meant for several files.
        let is_open =
            by_ending.is_none() || by_ending == Some(Format::Table) && self.output.len() == 1;
        match self.format.filter(|_| is_open).or(by_ending) {
            Some(format) => Ok(format),
            None => {
                bail!("cannot tell the format of {} from its ending; give --format", path.display())
            }
        }
    }

    /// The exit code comes from the same conclusion as every format's verdict.
    pub fn write(&self, report: &Report) -> Result<Exit> {
        let files = self.files()?;
        for file in &files {
            report_files::write(file, report)?;
        }
        let is_for_file = |format: &Format| {
            self.output.iter().all(|path| path.as_os_str() != "-")
                && files[self.of_run.len()..].iter().any(|file| file.format == *format)
        };
        let format = self.format.filter(|format| !is_for_file(format)).unwrap_or(Format::Table);
        print(|out| report::write(report, format, out, screen_width()))?;
        let conclusion = report.conclusion.as_ref();
        Ok(conclusion.map_or(Exit::Success, |conclusion| Exit::Judged(conclusion.outcome)))
    }
}

/// `COLUMNS` also gives a width to a pipe or a CI log, which otherwise get rows of any length.
fn screen_width() -> Option<u16> {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok());
    let terminal = rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| size.ws_col);
    [asked, terminal].into_iter().flatten().find(|columns| *columns > 0)
}
