//! Where results go, and in which format.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use crate::files::{check_writable, destination, save};
use crate::report::{self, Document, Format};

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
        Self { format: only.format, output: Vec::new() }
    }
}

/// The parent of the run directories.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct RunDir {
    /// The folder that holds the run directories
    #[arg(long, value_name = "DIR", default_value = "perfctl-runs")]
    pub rundir: PathBuf,
}

/// Writes to stdout. A reader that stops early, like `head`, is not an error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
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
    pub fn check(&self) -> Result<()> {
        self.files().try_for_each(|path| check_writable(path).and(self.format_of(path)).map(drop))
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.output.iter().filter(|path| path.as_os_str() != "-")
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
        // One --format cannot be meant for several files.
        match if self.output.len() > 1 {
            by_ending.or(self.format)
        } else {
            self.format.or(by_ending)
        } {
            Some(format) => Ok(format),
            None => {
                bail!("cannot tell the format of {} from its ending; give --format", path.display())
            }
        }
    }

    pub fn write(&self, document: &dyn Document) -> Result<()> {
        for path in self.files() {
            let write = || {
                let format = self.format_of(path)?;
                let mut file = BufWriter::new(File::create(path)?);
                report::write(document, format, &mut file, None)?;
                anyhow::Ok(file.flush()?)
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
        let only_files = !self.output.is_empty() && self.files().count() == self.output.len();
        let format = self.format.filter(|_| !only_files).unwrap_or(Format::Table);
        let width = rustix::termios::tcgetwinsize(io::stdout())
            .ok()
            .map(|size| size.ws_col)
            .filter(|columns| *columns > 0);
        print(|out| report::write(document, format, out, width))
    }
}
