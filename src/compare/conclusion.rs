//! The one place where a gate or a comparison passes or does not.

use super::{Comparison, Comparisons, Crashes, Method, RuleUse};
use crate::outcome::{self, Conclusion, Outcome};
use crate::stats::Verdict;
use crate::text::counted;

impl Comparison {
    /// What this problem alone makes of the whole. With `strict`, it must be shown not to be slower.
    pub fn outcome(&self, strict: bool) -> Outcome {
        match self.verdict {
            _ if self.accepted.is_some() => Outcome::Pass,
            Verdict::Failed | Verdict::Missing => Outcome::Failed,
            Verdict::Slower => Outcome::Regressed,
            Verdict::Inconclusive if strict => Outcome::Regressed,
            _ if self.was_never_compared() || self.looks_slower => Outcome::Undecided,
            Verdict::Inconclusive | Verdict::Faster | Verdict::New => Outcome::Pass,
            Verdict::Same | Verdict::Unchanged => Outcome::Pass,
        }
    }

    fn was_never_compared(&self) -> bool {
        self.base_failed || self.verdict == Verdict::Inconclusive && self.judgement.is_none()
    }

    fn is_decided(&self) -> bool {
        let has_verdict = !matches!(self.verdict, Verdict::Inconclusive | Verdict::New);
        has_verdict || self.accepted.is_some()
    }
}

impl Comparisons {
    pub fn conclusion(&self) -> Conclusion {
        let mut conclusion = Conclusion::new(Outcome::Pass, self.unfinished == 0, self.headline());
        for row in &self.rows {
            conclusion.outcome = conclusion.outcome.worse(row.outcome(self.strict));
        }
        let has_evidence =
            |row: &Comparison| row.judgement.is_some() || row.verdict == Verdict::Unchanged;
        if !self.rows.iter().any(has_evidence) && conclusion.outcome != Outcome::Failed {
            conclusion.outcome = Outcome::Undecided;
            conclusion.warnings.push("No problem was measured on both sides.".to_owned());
        } else if !self.rows.iter().any(Comparison::is_decided) {
            conclusion.worsen(
                Outcome::Undecided,
                "The launches were too few or too noisy to decide any problem.",
            );
        }
        self.add_whole(&mut conclusion);
        self.add_crashes(&mut conclusion);
        for gap in self.gaps.iter().chain(&self.surroundings.gap()) {
            conclusion.worsen(Outcome::Undecided, gap);
        }
        self.add_doubts(&mut conclusion.warnings);
        conclusion.warnings.extend(self.all_warnings());
        conclusion
    }

    fn add_whole(&self, conclusion: &mut Conclusion) {
        if self.whole.slowdown().is_some() {
            conclusion.outcome = conclusion.outcome.worse(Outcome::Regressed);
        }
        if let Some(stalls) = self.whole.stalls.filter(|stalls| stalls.proven) {
            let why = format!(
                "The new build stalls: a launch took at least twice its usual time in {} of its processes, and in {} of the baseline's.",
                stalls.new, stalls.base
            );
            conclusion.worsen(Outcome::Regressed, why);
        }
    }

    fn add_crashes(&self, conclusion: &mut Conclusion) {
        let crashes = self.crashes();
        if crashes.outcome() != Outcome::Pass {
            conclusion.outcome = conclusion.outcome.worse(crashes.outcome());
            conclusion.headline += &format!(
                "; the new build crashed {} and the baseline {}",
                counted(crashes.new as usize, "time"),
                crashes.base
            );
        }
    }

    /// Without those that the policy expects.
    pub fn crashes(&self) -> Crashes {
        let mut all = Crashes::default();
        for row in self.rows.iter().filter(|row| !row.may_crash) {
            all.base += row.crashes.base;
            all.new += row.crashes.new;
        }
        all
    }

    pub fn unchecked(&self) -> usize {
        self.rows.iter().filter(|row| row.is_unchecked).count()
    }

    fn add_doubts(&self, warnings: &mut Vec<String>) {
        let broken = self.open_rows().filter(|row| row.base_failed).count();
        if broken > 0 {
            let count = counted(broken, "problem");
            warnings.push(format!("The baseline failed on {count}, which could not be compared."));
        }
        let suspects = self.open_rows().filter(|row| row.looks_slower).count();
        if suspects > 0 {
            let count = counted(suspects, "problem");
            warnings.push(format!(
                "For {count} the new build looks slower, without enough launches to prove it."
            ));
        }
        if self.method == Method::Interleaved {
            warnings.extend(self.rules.iter().filter_map(RuleUse::warning));
        }
    }

    /// Those that no rule accepts.
    fn open_rows(&self) -> impl Iterator<Item = &Comparison> {
        self.rows.iter().filter(|row| row.accepted.is_none())
    }

    fn headline(&self) -> String {
        let mut counts = Vec::new();
        for verdict in Verdict::WORST_FIRST {
            let count = self.open_rows().filter(|row| row.verdict == verdict).count();
            if count > 0 {
                counts.push(format!("{count} {}", verdict.word()));
            }
        }
        let accepted = self.rows.len() - self.open_rows().count();
        for (count, word) in [(accepted, "accepted"), (self.skipped, "skipped")] {
            if count > 0 {
                counts.push(format!("{count} {word}"));
            }
        }
        let mut headline = counts.join(", ");
        // One figure for the whole: that of its test, if nothing else explains the verdict.
        let is_any_slower = self.open_rows().any(|row| row.verdict == Verdict::Slower);
        if let Some(overall) = self.whole.slowdown().filter(|_| !is_any_slower) {
            headline += &format!("; {:.1}% slower as a whole", overall.change * 100.0);
        } else if let Some(mean) = self.mean_change() {
            headline += &format!("; geometric mean {:+.1}%", mean * 100.0);
        }
        let (compared, rows) = self.coverage();
        if compared < rows {
            // A problem with parts has a row for each.
            let has_parts = self.rows.iter().any(|row| row.subject.part.is_some());
            let noun = if has_parts { " results" } else { "" };
            headline += &format!("; compared {compared} of {rows}{noun}");
        }
        headline += &outcome::unfinished_clause(self.unfinished);
        headline + &outcome::unchecked_clause(self.unchecked())
    }

    /// How many rows were timed on both sides, and how many there are.
    pub fn coverage(&self) -> (usize, usize) {
        (self.rows.iter().filter(|row| row.judgement.is_some()).count(), self.rows.len())
    }
}
