//! What a tuner needs to know of the library that it tunes.

use anyhow::Result;

use super::choice::Choice;
use super::gemm::Gemm;
use super::survey::Surveyed;
use crate::engine::{Pending, Replay};
use crate::store::Recorded;
use crate::suite::Job;

pub trait TunedLibrary {
    /// A first, rough time of each candidate, for each GEMM. A GEMM with none is decided already.
    fn survey(&self, replay: &mut Replay, gemms: &[Gemm]) -> Pending<Vec<Surveyed>>;

    /// About how many solutions it has for a GEMM, for estimates.
    fn usual_solutions(&self) -> usize;

    /// How many of those a survey gives a process each.
    fn surveyed_alone(&self) -> usize {
        0
    }

    /// Whether it also writes a file that tells apart the GEMMs that share an override entry.
    fn writes_finer_file(&self) -> bool {
        false
    }

    /// Lets another library try for a GEMM that is settled, if that file can name its solutions too.
    fn challenge(&self, _replay: &mut Replay, _gemm: &Gemm, _choice: &mut Choice) -> Pending<()> {
        Ok(())
    }

    /// The variable that names its override file, if it reads one.
    fn variable(&self) -> Option<&'static str>;

    /// An override file with only this winner's entry. An error says why it cannot have one.
    fn file_of_entry(&self, group: &[Job], choice: &Choice) -> Result<String, String>;

    /// The file that these choices of every group come to, if one can be written.
    fn whole_file(&self, recorded: &Recorded, choices: &[Vec<Choice>]) -> Result<Option<String>>;

    /// Workspace sizes that applications often have, smallest first. Where the application's own
    /// is not known, a solution that fits one of these is preferred to one that is no faster.
    fn small_workspaces(&self) -> &[u64] {
        &[]
    }
}
