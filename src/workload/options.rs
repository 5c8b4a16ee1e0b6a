//! How the user wants input files read.

use crate::clients::reading::Rules;
use crate::problem::Tokens;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// A perfctl suite
    Suite,
    /// A shell script
    Script,
    /// Lines among other text: logs, pasted commands, clients' output, tuning and TunableOp files
    Log,
    /// The YAML tests of hipblaslt-bench or rocblas-bench
    BenchYaml,
    /// A table or a YAML list of sizes, in BLAS's column-major terms
    Table,
    /// A table of the row-major shapes of linear layers, as AITER's are
    Aiter,
    /// A tuning config of Tensile, or its results
    Tensile,
    /// A trace of PyTorch's profiler, or TraceLens's sheet of its GEMMs
    Trace,
    /// A model's config.json from Hugging Face
    Model,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct InputOptions {
    /// Token counts for a model or a log, such as 1..8192 or 1,16,512 [default for a model: 1,16,128,1024,8192]
    #[arg(long, value_name = "LIST")]
    pub tokens: Option<Tokens>,
    /// Split a model over this many GPUs by tensor parallelism, and take one GPU's GEMMs [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=4096))]
    pub tp: Option<u64>,
    /// How to read the files, where the guess from their content is wrong
    #[arg(long, value_name = "FORMAT", hide_short_help = true)]
    pub input_format: Option<Format>,
    /// Ignore this unknown column, key or option in the input files
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub ignore: Vec<String>,
    /// Use the solution indices in logs and tuning files; they are valid only for the build that wrote them
    #[arg(long)]
    pub keep_solution_index: bool,
    /// Let a gate pass although some GEMMs of the input files could not be read
    #[arg(long, hide_short_help = true)]
    pub allow_unread: bool,
    /// Time the GEMMs of logs, traces and models on a warm cache, and tune on one [default: cold]
    #[arg(long)]
    pub warm: bool,
    /// When the input is library logic, keep only the sizes whose solution changed since this older logic
    #[arg(long, value_name = "FILE|DIR")]
    pub since_logic: Option<std::path::PathBuf>,
    /// No line of another library will run on hipBLASLt, so it can keep what hipBLASLt lacks.
    #[arg(skip)]
    pub is_for_own_library: bool,
    /// Tuning holds for one type and one layout, so neither may be guessed.
    #[arg(skip)]
    pub is_for_tuner: bool,
}

impl InputOptions {
    pub fn rules(&self) -> Rules<'_> {
        Rules {
            ignored: &self.ignore,
            keep_solution_index: self.keep_solution_index,
            warm: self.warm,
            is_for_own_library: self.is_for_own_library,
            is_for_tuner: self.is_for_tuner,
            is_for_results: false,
        }
    }
}
