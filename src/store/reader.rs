//! Reads results, whichever tool wrote them.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{
    Recorded, Results, Run, client_output, hipblaslt_perf, logged_tokens, recorded_times, rrperf,
};
use crate::workload::{self, Saved};

/// Reads one source of results after another, or several at once.
#[derive(Default)]
pub struct ResultsReader {
    tokens: logged_tokens::LoggedTokens,
}

impl ResultsReader {
    /// The results in a run directory of either tool, or in a file that a client wrote.
    pub fn read(&self, path: &Path) -> Result<Results> {
        let results = if Run::is_at(path) {
            let run = Run::open(path)?;
            return Results::of_run(&run, &Recorded::load(&run)?);
        } else if path.is_dir() {
            hipblaslt_perf::read_dir(path)
                .unwrap_or_else(|| rrperf::read_dir(path, &self.tokens))?
        } else {
            match workload::saved(path)? {
                Saved::Timed(timed) => recorded_times::results(path, timed)?,
                Saved::Text(text) => hipblaslt_perf::read_file(path, &text)
                    .or_else(|| client_output::read(path, &text))
                    .unwrap_or_else(|| rrperf::read_file(path, &text, &self.tokens))?,
            }
        };
        ensure!(
            !results.rows.is_empty(),
            "{} holds no results; if it is a folder of runs, give it with --rundir, and name a run such as `latest`",
            path.display()
        );
        Ok(results)
    }
}
