//! A history for programs: JSON, CSV and JUnit.

use anyhow::Result;
use serde_json::{Value, json};

use super::trend::{LevelChange, Trend, TroubleKind};
use super::{Entry, Timeline};
use crate::goals::bisect::short;
use crate::outcome::{Conclusion, Outcome};
use crate::report::json::{Streamed, Writer};
use crate::report::subject::{identity, names_of};
use crate::report::{
    Case, CaseResult, Cell, Document, Records, Summary, Table, perfctl_command, units,
};
use crate::text::counted;

impl Entry {
    pub(super) fn name(&self) -> String {
        self.origin.path.file_name().unwrap_or_default().display().to_string()
    }

    fn json(&self) -> Value {
        let origin = &self.origin;
        json!({"run_dir": origin.path.to_string_lossy(), "commit": origin.commit, "started": origin.started})
    }
}

impl Timeline {
    pub(super) fn named(&self) -> impl Iterator<Item = (&Trend, String)> {
        self.trends.iter().zip(names_of(self.trends.iter().map(|trend| &trend.subject)))
    }

    /// The good and the bad commit of a change, if they are known and differ.
    pub(super) fn commits_of(&self, change: &LevelChange) -> Option<[&str; 2]> {
        let good = self.runs[change.before].origin.commit.as_deref()?;
        let bad = self.runs[change.after].origin.commit.as_deref()?;
        (good != bad).then(|| [short(good), short(bad)])
    }

    /// For a slower step. Only the user knows how to build a commit.
    pub(super) fn bisect_command(&self, change: &LevelChange, ids: Option<&str>) -> Option<String> {
        let [good, bad] = self.commits_of(change).filter(|_| change.is_slower_step())?;
        let mut words = vec!["bisect", good, bad, "--build", "BUILD_COMMAND"];
        for suite in &self.runs[change.after].suites {
            words.extend(["--suite", suite]);
        }
        if let Some(ids) = ids {
            words.extend(["--filter", ids]);
        }
        Some(perfctl_command(words))
    }

    pub(super) fn describe_change(&self, change: &LevelChange) -> String {
        let (share, run) = (units::change(change.share), self.runs[change.after].name());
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

    fn change_json(&self, trend: &Trend, change: &LevelChange) -> Value {
        let mut entry = self.runs[change.after].json();
        entry["run"] = change.after.into();
        entry["change"] = change.share.into();
        entry["run_before"] = change.before.into();
        entry["commit_before"] = self.runs[change.before].origin.commit.as_deref().into();
        entry["bisect"] =
            self.bisect_command(change, Some(&trend.subject.problem.id.short())).into();
        entry
    }

    fn trend_json(&self, trend: &Trend) -> Value {
        let (mut steps, mut drifts) = (Vec::new(), Vec::new());
        for change in &trend.changes {
            let list = if change.is_drift { &mut drifts } else { &mut steps };
            list.push(self.change_json(trend, change));
        }
        let mut entry = identity(&trend.subject);
        entry["device"] = self.devices.name(trend.device).into();
        entry["points"] =
            trend.points.iter().map(|point| json!({"run": point.run, "ns": point.ns})).collect();
        entry["steps"] = steps.into();
        entry["drifts"] = drifts.into();
        entry["failed_runs"] = trend.failed_runs.as_slice().into();
        entry["trouble"] = Value::Null;
        if let Some(trouble) = trend.trouble {
            entry["trouble"] = json!({
                "kind": trouble.kind,
                "since": trouble.since,
                "change": (trouble.kind != TroubleKind::Failing).then_some(trouble.share),
                "reason": trend.subject.reason,
                "new": trouble.is_new,
                "accepted": trend.accepted,
            });
        }
        entry
    }

    fn case_result(&self, trend: &Trend) -> CaseResult {
        let is_judged = self.fail_on_new.is_some();
        match trend.open_trouble() {
            _ if trend.trouble.is_none() => CaseResult::Passed,
            _ if trend.outcome() != Outcome::Pass => CaseResult::Failed,
            Some(trouble) if !is_judged && trouble.kind != TroubleKind::Suspect => {
                CaseResult::Failed
            }
            _ => CaseResult::Skipped,
        }
    }
}

#[derive(serde::Serialize)]
struct Body<'a, T> {
    runs: Vec<Value>,
    trends: T,
    rules: &'a [crate::compare::RuleUse],
    /// A conclusion brings its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<String>>,
}

impl Document for Timeline {
    fn conclusion(&self) -> Option<Conclusion> {
        self.judged()
    }

    fn json(&self, out: Writer) -> Result<()> {
        let mut runs = Vec::new();
        for run in &self.runs {
            let mut entry = run.json();
            entry["label"] = run.label.as_deref().into();
            entry["device"] = self.devices.name(run.device).into();
            runs.push(entry);
        }
        let trends = Streamed::new(self.trends.iter().map(|trend| self.trend_json(trend)));
        let warnings = if out.has_conclusion() { None } else { Some(self.own_warnings()) };
        out.write(Body { runs, trends, rules: &self.rules, warnings })
    }

    fn summary(&self) -> Summary {
        self.page()
    }

    fn records(&self) -> Records<'_> {
        let mut table = Table::new([
            "id", "problem", "run", "commit", "ns", "step", "drift", "status", "device",
        ]);
        for (trend, name) in self.named() {
            let mut times: Vec<_> = trend.points.iter().map(|at| (at.run, Some(at.ns))).collect();
            times.extend(trend.failed_runs.iter().map(|run| (*run, None)));
            times.sort_by_key(|(run, _)| *run);
            for (run, ns) in times {
                let change = trend.changes.iter().find(|change| change.after == run);
                table.rows.push(vec![
                    trend.subject.problem.id.to_string().into(),
                    name.as_str().into(),
                    self.runs[run].name().into(),
                    self.runs[run].origin.commit.as_deref().into(),
                    Cell::exact(ns),
                    Cell::exact(change.filter(|change| !change.is_drift).map(|step| step.share)),
                    Cell::exact(change.filter(|change| change.is_drift).map(|drift| drift.share)),
                    if ns.is_some() { "ok" } else { "failed" }.into(),
                    self.devices.name(trend.device).into(),
                ]);
            }
        }
        table.into()
    }

    fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for (trend, mut name) in self.named() {
            if self.devices.count() > 1 {
                name += &format!(" on {}", self.devices.name(trend.device));
            }
            let group = trend.subject.problem.kind().to_owned();
            let (result, message) = (self.case_result(trend), self.describe(trend));
            cases.push(Case { group, name, result, message });
        }
        cases
    }
}
