//! What the libraries' readers share. They turn a line, a record or a row into a problem.

mod columns;
mod formats;
mod found_problem;
mod labels;
pub mod record;
mod rows;
mod rules;

pub use columns::{Columns, Source, TYPE_COLUMN, is_off};
pub use formats::{CommandFormat, Formats, OptionValue, RecordFormat, RowFormat, Wholeness};
pub use found_problem::{FoundProblem, NoGemm, RecordedTime};
pub use labels::is_label_or_result;
pub use record::Pair;
pub use rows::{PrintedRow, RowReader, cells, described, problem_of_row};
pub use rules::Rules;
