//! A history's troubles in words, and the commands that look into them.

use super::trend::{LevelChange, Trend, TroubleKind};
use super::{Timeline, TimelineRun};
use crate::goals::bisect::short;
use crate::report::{NextCommand, perfctl_command, units};
use crate::text::counted;

impl TimelineRun {
    pub(super) fn name(&self) -> String {
        self.origin.path.file_name().unwrap_or_default().display().to_string()
    }
}

impl Timeline {
    /// The good and the bad commit of a change, if they are known and differ.
    fn commits_of(&self, change: &LevelChange) -> Option<[&str; 2]> {
        let good = self.runs[change.before].origin.commit.as_deref()?;
        let bad = self.runs[change.after].origin.commit.as_deref()?;
        (good != bad).then(|| [short(good), short(bad)])
    }

    /// For a slower step. Only the user knows how to build a commit.
    pub(super) fn bisect_command(&self, change: &LevelChange, trend: &Trend) -> Option<String> {
        if !change.is_slower_step() {
            return None;
        }
        let [good, bad] = self.commits_of(change)?;
        let mut words = vec!["bisect", good, bad, "--build", "BUILD_COMMAND"];
        for suite in &self.runs[change.after].suites {
            words.extend(["--suite", suite]);
        }
        let id = trend.subject.problem.id.short();
        words.extend(["--filter", &id]);
        Some(perfctl_command(words))
    }

    fn describe_change(&self, change: &LevelChange) -> String {
        let share = units::change(change.share);
        let run = self.runs[change.after].name();
        if change.is_drift {
            format!("drift of {share} from {} to {run}", self.runs[change.before].name())
        } else {
            format!("{share} at {run}")
        }
    }

    /// Its failure, its steps and drifts, and what the policy says.
    pub(super) fn describe(&self, trend: &Trend) -> String {
        let mut parts = Vec::new();
        if let Some(trouble) = trend.trouble {
            let since = self.runs[trouble.since].name();
            match trouble.kind {
                TroubleKind::Failing => parts.push(format!(
                    "{} in {} since {since}: {}",
                    trend.subject.status.word(),
                    counted(trend.failing_runs().len(), "run"),
                    trend.subject.reason.as_deref().unwrap_or("no reason was given")
                )),
                TroubleKind::Suspect
                    if trend.length_changes.iter().any(|run| *run >= trouble.since) =>
                {
                    parts.push("slower since its iteration count changed greatly".to_owned());
                }
                TroubleKind::Suspect => parts.push(format!(
                    "{} in {since} alone, which may be a spike",
                    units::change(trouble.share)
                )),
                TroubleKind::Slower | TroubleKind::Drifting => {}
            }
        }
        parts.extend(trend.changes.iter().map(|change| self.describe_change(change)));
        parts.extend(trend.accepted.iter().map(|reason| format!("accepted: {reason}")));
        parts.join("; ")
    }

    /// The bisection of the worst slowdown that still stands.
    pub(super) fn next_command(&self) -> Option<NextCommand> {
        for trend in self.trends.iter().filter(|trend| trend.open_trouble().is_some()) {
            for change in trend.changes.iter().rev() {
                if let Some(line) = self.bisect_command(change, trend) {
                    return Some(NextCommand::new(
                        "To find the commit behind the worst step",
                        line,
                    ));
                }
            }
        }
        None
    }
}
