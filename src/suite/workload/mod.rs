//! Files that users already have, recognised by their content.

use std::path::Path;

use anyhow::Result;

use super::Sweep;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Options {}

/// Reads the text of a file that turns out to be a suite.
pub type SuiteReader<'a> = dyn FnMut(&Path, String) -> Result<Vec<Sweep>> + 'a;

/// The problems in a file, in a folder's files, or on standard input for `-`.
pub fn load(path: &Path, _options: &Options, read_suite: &mut SuiteReader) -> Result<Vec<Sweep>> {
    read_suite(path, crate::text::read(path)?)
}
