//! The runs that a run leads to, such as a bisection's steps and a tuning's proof. Each is made once,
//! and a command that goes on finds it again.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::goal_run::{Goal, GoalRun};
use crate::files;
use crate::store::{self, Manifest, Run};

/// The folder for the runs that are only a part of their parent.
pub const STEPS: &str = "steps";
/// Names the run beside its parent.
const LINK: &str = "proof.txt";

pub struct Chain {
    folder: PathBuf,
    link: Option<PathBuf>,
    /// Oldest first. Each serves once, since a second request wants fresh launches.
    earlier: Vec<Run>,
}

impl Chain {
    pub fn within(parent: &Run) -> Result<Self> {
        let folder = parent.dir.join(STEPS);
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let earlier =
            store::runs_in(&folder)?.iter().map(|dir| Run::open(dir)).collect::<Result<_>>()?;
        Ok(Self { folder, link: None, earlier })
    }

    /// For a run that the user lists and shows like any other.
    pub fn beside(parent: &Run) -> Result<Self> {
        let folder = parent.dir.parent().unwrap_or(&parent.dir).to_owned();
        let link = parent.dir.join(LINK);
        let mut earlier = Vec::new();
        if let Ok(name) = crate::text::read(&link)
            && Run::is_at(&folder.join(name.trim()))
        {
            earlier.push(Run::open(&folder.join(name.trim()))?);
        }
        Ok(Self { folder, link: Some(link), earlier })
    }

    /// An earlier run that is the one wanted, or else a new one from `plan`.
    pub fn next<G: Goal + DeserializeOwned + 'static>(
        &mut self,
        is_wanted: impl Fn(&Manifest) -> bool,
        plan: impl FnOnce() -> Result<GoalRun>,
    ) -> Result<GoalRun> {
        if let Some(place) = self.earlier.iter().position(|run| is_wanted(&run.manifest)) {
            return GoalRun::of::<G>(self.earlier.remove(place));
        }
        let created = plan()?.create(&self.folder)?;
        if let Some(link) = &self.link {
            let name = created.run.dir.file_name().unwrap_or_default().display();
            files::write_whole(link, format!("{name}\n").as_bytes())?;
        }
        Ok(created)
    }
}
