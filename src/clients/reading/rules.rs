//! What a command wants of the problems that it reads.

#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    /// Unknown columns, keys and options to pass over.
    pub ignored: &'a [String],
    pub keep_solution_index: bool,
    /// Recorded GEMMs are timed on a warm cache.
    pub warm: bool,
    /// No line of another library will run on hipBLASLt, so it can keep what hipBLASLt lacks.
    pub is_for_own_library: bool,
    /// Tuning holds for one type and one layout, so neither may be guessed.
    pub is_for_tuner: bool,
    /// The problem names a time that was measured, and will not run. So it gets no counts or cache
    /// of its own, and an unknown column does no harm.
    pub is_for_results: bool,
}

impl Rules<'_> {
    pub fn for_results() -> Self {
        Self { is_for_results: true, is_for_own_library: true, ..Self::default() }
    }

    pub fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|own| own.trim_start_matches('-').eq_ignore_ascii_case(name))
    }
}
