//! The commands that find the commits behind a history's steps and failures.

use super::Timeline;
use super::trend::{LevelChange, Trend, TroubleKind};
use crate::goals::bisect::short;
use crate::report::{NextCommand, perfctl_command};
use crate::text::as_typed;

/// Only the user knows how to build a commit.
const PLACEHOLDER: &str = "BUILD_COMMAND";

impl Timeline {
    /// `None` unless the commits of the two runs are known and differ.
    fn bisect_between(&self, good_run: usize, bad_run: usize, trend: &Trend) -> Option<String> {
        let run = &self.runs[bad_run];
        let good = self.runs[good_run].origin.commit.as_deref()?;
        let bad = run.origin.commit.as_deref().filter(|bad| *bad != good)?;
        let mut words = vec!["bisect", short(good), short(bad)];
        if !run.bisect_options.iter().any(|word| word.split('=').next() == Some("--build")) {
            words.extend(["--build", self.build_command.as_deref().unwrap_or(PLACEHOLDER)]);
        }
        words.extend(run.bisect_options.iter().map(String::as_str));
        // The run has the very problem, whichever files and options made it.
        let suite = as_typed(&self.runs[good_run].origin.path).to_string_lossy();
        let id = trend.subject.problem.id.short();
        words.extend(["--suite", &suite, "--filter", &id]);
        Some(perfctl_command(words))
    }

    pub(super) fn bisect_step(&self, change: &LevelChange, trend: &Trend) -> Option<String> {
        self.bisect_between(change.before, change.after, trend).filter(|_| change.is_slower_step())
    }

    pub(super) fn bisect_failure(&self, trend: &Trend) -> Option<String> {
        let trouble = trend.trouble.filter(|trouble| trouble.kind == TroubleKind::Failing)?;
        self.bisect_between(trend.last_good_run()?, trouble.since, trend)
    }

    /// The bisection of the worst failure or slowdown that still stands.
    pub(super) fn next_command(&self) -> Option<NextCommand> {
        for trend in self.trends.iter().filter(|trend| trend.open_trouble().is_some()) {
            let of_step =
                || trend.changes.iter().rev().find_map(|step| self.bisect_step(step, trend));
            if let Some(line) = self.bisect_failure(trend).or_else(of_step) {
                let mut purpose = "To find the commit behind the worst of these".to_owned();
                if line.contains(PLACEHOLDER) {
                    purpose += &format!(", with your own {PLACEHOLDER}");
                }
                return Some(NextCommand::new(purpose, line));
            }
        }
        None
    }
}
