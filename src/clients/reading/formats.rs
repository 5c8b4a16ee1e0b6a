//! The forms in which a library and its clients write GEMMs down.

use anyhow::Result;

use super::{FoundProblem, Pair, Rules};

/// A library's part of `About` for the readers of workloads and saved output.
pub struct Formats {
    pub commands: &'static [CommandFormat],
    pub records: Option<RecordFormat>,
    pub rows: Option<RowFormat>,
    /// Text that only the library and its clients write, so a file that has it is no table.
    pub marks: &'static [&'static str],
    /// The marks of each log that lacks a GEMM's settings, and how to get a usable one.
    pub useless_logs: &'static [(&'static [&'static str], &'static str)],
    /// How PyTorch's TunableOp starts the names of its solutions.
    pub tunable_op_prefix: Option<&'static str>,
}

impl Formats {
    pub const NONE: Self = Self {
        commands: &[],
        records: None,
        rows: None,
        marks: &[],
        useless_logs: &[],
        tunable_op_prefix: None,
    };
}

/// An option without its dashes, and its value.
pub type OptionValue<'a> = (&'a str, Option<&'a str>);

/// A client's command line.
pub struct CommandFormat {
    /// The programs that take it, the usual one first. Each name has `blas` in it.
    pub names: &'static [&'static str],
    /// Options that no other client takes.
    pub own_options: &'static [&'static str],
    /// Its name alone runs nothing of interest.
    pub needs_sizes: bool,
    /// The flag says that the command stands in a script, where its counts are the user's.
    pub read: fn(&[OptionValue], bool, &Rules) -> Result<FoundProblem>,
    /// For a command that the library logs. It takes the arguments, and their options on one line.
    pub wholeness: Option<fn(&[String], &str) -> Wholeness>,
}

/// What a command's options say of whether its line was cut short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wholeness {
    /// It has all that the library logs.
    Whole,
    /// It may be all that a person typed.
    Short,
    /// It is cut if a whole line of the same log starts like it.
    Doubtful,
    Cut,
}

/// A YAML record: a line of a profile log, or a test.
pub struct RecordFormat {
    /// What may stand before the key `function`.
    pub key_prefix: Option<&'static str>,
    /// A part of the name of each function that is a GEMM.
    pub gemm_word: &'static str,
    pub is_own: fn(&[Pair]) -> bool,
    pub knows: fn(&str) -> bool,
    /// Its tests mix GEMMs with other functions, so `read` judges every key, and a test that it
    /// refuses does not stop the file.
    pub has_other_functions: bool,
    /// The flag says that the library logged the record.
    pub read: fn(&[Pair], bool, &Rules) -> Result<FoundProblem>,
}

/// The rows that a client prints, and those of tuning and override files.
pub struct RowFormat {
    pub is_header: fn(&[&str]) -> bool,
    /// The columns of the files that need no header.
    pub implied_headers: &'static [&'static str],
    pub is_own: fn(&[Pair]) -> bool,
    /// Its client leaves out of a row much of what the command said, such as the types.
    pub needs_its_command: bool,
    /// Whether a row only spells the row before it in another way.
    pub repeats: Option<fn(&str, &str) -> bool>,
    pub read: fn(&[Pair], &Rules) -> Result<FoundProblem>,
}
