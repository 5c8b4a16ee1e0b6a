//! A history's troubles in words.

use super::trend::{LevelChange, Trend, TroubleKind};
use super::{Timeline, TimelineRun};
use crate::compare::KernelChange;
use crate::report::units;
use crate::text::counted;

impl TimelineRun {
    pub(super) fn name(&self) -> String {
        self.origin.path.file_name().unwrap_or_default().display().to_string()
    }
}

/// As in a comparison, a slowdown says what became of its kernel even if that is not known.
fn change_of_kernel(trend: &Trend, before: usize, after: usize, share: f64) -> String {
    let change = trend.kernel_change(before, after);
    if change == KernelChange::Unknown && share < 0.0 {
        return String::new();
    }
    format!(" ({})", change.describe(trend.solution_at(before), trend.solution_at(after)))
}

impl Timeline {
    fn describe_change(&self, change: &LevelChange, trend: &Trend) -> String {
        let share = units::change(change.share);
        let run = self.runs[change.after].name();
        let kernel = change_of_kernel(trend, change.before, change.after, change.share);
        if change.is_drift {
            format!("drift of {share} from {} to {run}{kernel}", self.runs[change.before].name())
        } else {
            format!("{share} at {run}{kernel}")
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
                    "{} in {since} alone, which may be a spike{}",
                    units::change(trouble.share),
                    change_of_kernel(
                        trend,
                        trouble.since.saturating_sub(1),
                        trouble.since,
                        trouble.share
                    )
                )),
                TroubleKind::Slower | TroubleKind::Drifting => {}
            }
        }
        parts.extend(trend.changes.iter().map(|change| self.describe_change(change, trend)));
        parts.extend(trend.accepted.iter().map(|reason| format!("accepted: {reason}")));
        parts.join("; ")
    }
}
