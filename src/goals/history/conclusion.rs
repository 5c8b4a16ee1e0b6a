//! What a history comes to.

use super::trend::TroubleKind;
use super::{FEWEST_RUNS, Timeline};
use crate::outcome::{Conclusion, Outcome};
use crate::text::counted;

impl TroubleKind {
    const WORST_FIRST: [Self; 4] = [Self::Failing, Self::Slower, Self::Drifting, Self::Suspect];

    pub fn word(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Slower => "slower",
            Self::Drifting => "drifting",
            Self::Suspect => "suspect",
        }
    }
}

impl Timeline {
    /// `None` unless the newest runs are to be judged.
    pub(super) fn judged(&self) -> Option<Conclusion> {
        let newest = match self.fail_on_new?.min(self.runs.len()) {
            1 => "run".to_owned(),
            runs => format!("{runs} runs"),
        };
        let new = match self.troubles(true).as_slice() {
            [] => "nothing new".to_owned(),
            counts => counts.join(", "),
        };
        let mut headline = format!("{new} in the last {newest}; {}", self.extent());
        let old = self.troubles(false);
        if !old.is_empty() {
            headline += &format!("; from before: {}", old.join(", "));
        }
        let mut conclusion = Conclusion::new(Outcome::Pass, self.unfinished().is_empty(), headline);
        for trend in &self.trends {
            conclusion.outcome = conclusion.outcome.worse(trend.outcome());
        }
        for gap in &self.gaps {
            conclusion.worsen(Outcome::Undecided, gap);
        }
        conclusion.warnings.extend(self.warnings.iter().cloned());
        Some(conclusion)
    }

    /// The verdict line of a history that judges nothing.
    pub(super) fn overview(&self) -> String {
        let stepped = self.trends.iter().filter(|trend| trend.changes.iter().any(|c| !c.is_drift));
        let mut line = format!("{}, {} with a step", self.extent(), stepped.count());
        let troubles = self.troubles(false);
        if !troubles.is_empty() {
            line += &format!("; now {}", troubles.join(", "));
        }
        line
    }

    fn extent(&self) -> String {
        let mut words =
            vec![counted(self.runs.len(), "run"), counted(self.trends.len(), "problem")];
        let accepted = self.trends.iter().filter(|trend| trend.accepted.is_some()).count();
        if accepted > 0 {
            words.push(format!("{accepted} accepted"));
        }
        words.join(", ")
    }

    /// Such as `2 failing`, for the troubles that no rule accepts.
    fn troubles(&self, are_new: bool) -> Vec<String> {
        let mut counts = Vec::new();
        for kind in TroubleKind::WORST_FIRST {
            let open = self.trends.iter().filter_map(|trend| trend.open_trouble());
            let count = open.filter(|open| open.kind == kind && open.is_new == are_new).count();
            if count > 0 {
                counts.push(format!("{count} {}", kind.word()));
            }
        }
        counts
    }

    /// Each device's newest run, if it is incomplete.
    fn unfinished(&self) -> Vec<usize> {
        let mut places = Vec::new();
        let first = self.fail_on_new.map_or(0, |_| self.first_new_run());
        for device in 0..self.devices.count() {
            let newest = self.runs.iter().rposition(|run| run.device == device);
            places.extend(newest.filter(|run| *run >= first && self.runs[*run].unfinished > 0));
        }
        places
    }

    pub(super) fn add_doubts(&mut self) {
        for run in self.unfinished() {
            let left = counted(self.runs[run].unfinished, "problem");
            let name = self.runs[run].name();
            self.gaps.push(format!("The run {name} is incomplete, with {left} still to finish."));
        }
        self.add_short_trends();
        let unlike = self.trends.iter().filter(|trend| !trend.length_changes.is_empty()).count();
        if unlike > 0 {
            self.warnings.push(format!(
                "For {} the runs were measured for very different lengths, and a GPU's speed depends on how long it runs. Use --full or the same --kernel-time in every run.",
                counted(unlike, "problem")
            ));
        }
    }

    fn add_short_trends(&mut self) {
        let first = self.fail_on_new.map_or(0, |_| self.first_new_run());
        let mut short = 0;
        let mut long = 0;
        for trend in &self.trends {
            match trend.points.last() {
                Some(last) if last.run < first => {}
                Some(_) if trend.points.len() >= FEWEST_RUNS => long += 1,
                Some(_) => short += 1,
                None => {}
            }
        }
        let why =
            format!("fewer than {FEWEST_RUNS} runs, in which a step can hardly be told from noise");
        match (short, long) {
            (0, 0) => self.gaps.push("The newest runs measured none of these problems.".to_owned()),
            (_, 0) => self.gaps.push(format!(
                "Each problem has {why}. To compare two runs, use `perfctl compare`."
            )),
            (0, _) => {}
            _ => self.warnings.push(format!("For {} there are {why}.", counted(short, "problem"))),
        }
    }
}
