//! The files that have a time for each of their GEMMs, beside the clients' own output.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::format::guess_format;
use super::found::Found;
use super::open::open;
use super::options::{Format, InputOptions};
use super::readers::{read_problems, start_of, whole, with_newlines};
use super::trace;
use crate::clients::reading::{FoundProblem, Rules};
use crate::clients::tensile::read_gemms;
use crate::clients::tunable_op;

/// GEMMs with the times that a program recorded for them.
pub struct Timed {
    pub problems: Vec<FoundProblem>,
    pub assumed: Option<String>,
    /// The GPU's product name or its target.
    pub device: Option<String>,
}

pub enum Saved {
    /// A trace, a TunableOp file or Tensile's results.
    Timed(Timed),
    /// Any other file, unpacked, and with every kind of line break as `\n`.
    Text(String),
}

/// It reads the file once, since that may be a pipe.
pub fn saved(path: &Path) -> Result<Saved> {
    let mut source = open(path)?;
    let start = start_of(path, &mut source)?;
    let head = with_newlines(&start);
    let all = start.as_slice().chain(source);
    let format = guess_format(path, &head);
    let device = match format {
        Format::Trace => trace::device_name(&head),
        Format::Tensile if read_gemms::is_results(&head) => None,
        Format::Log if head.contains(tunable_op::MARK) && !head.contains("-Gflops") => {
            tunable_op::Contents::parse(&head).arch().map(str::to_owned)
        }
        _ => return whole(path, all).map(Saved::Text),
    };
    let options = InputOptions::default();
    let mut found = Found::new(path, &options);
    found.rules = Rules::for_results();
    read_problems(format, all, &head, &mut found)?;
    let assumed = found.assumption();
    let mut warnings = Vec::new();
    let problems = found.finish(&mut Vec::new(), &mut warnings)?;
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(Saved::Timed(Timed { problems, assumed, device }))
}
