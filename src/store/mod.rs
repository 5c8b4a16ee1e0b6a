//! The run directory, and readers for the older tools' results.

mod client_output;
mod entry;
mod find;
mod format;
pub mod hipblaslt_perf;
mod journal;
mod journal_reader;
mod label;
mod logged_tokens;
mod manifest;
mod merging;
pub mod migrate;
mod purpose;
mod reader;
mod record;
mod recorded;
mod recorded_times;
mod results;
mod rrperf;
mod rrperf_headers;
mod run;
mod secrets;
mod session;

pub use find::{names_run, resolve, runs_in, started};
pub use format::FORMAT_VERSION;
pub use journal::Journal;
pub use label::{check_label, label_of};
pub use manifest::{Format, KernelTime, Manifest, ReportFile, RunOptions, Shard, Side};
pub use purpose::{Candidate, Purpose};
pub use reader::ResultsReader;
pub use record::{Device, Record};
pub use recorded::Recorded;
pub use results::{Measured, Origin, Results, Timing};
pub use rrperf::is_rocroller_result;
pub use run::{Concluded, Run, USUAL_RUNDIR};
