//! Before and after for each GEMM, and the saving and the default's efficiency for the whole workload.

use serde_json::{Map, Value, json};

use super::choice::{Basis, Choice, Decision, Interval};
use super::gemm::Conditions;
use super::groups::Group;
use super::layer_totals::{self, Timed};
use crate::clients::solution_name;
use crate::outcome::{Conclusion, Outcome};
use crate::problem::{label, layer_call};
use crate::report::{Case, CaseResult, Cell, Column, Columns, List, Report, subject, units};
use crate::suite::Job;
use crate::text::counted;

pub struct Tuning<'a> {
    /// With the most time first.
    parts: Vec<SharedChoice<'a>>,
    conditions: Conditions,
    /// Why the file cannot be relied on yet, which keeps the outcome from being a pass.
    pub doubt: Option<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// The GEMMs of a group that one choice is for.
struct SharedChoice<'a> {
    group: &'a [Job],
    choice: Choice,
    is_carried: bool,
}

struct TunedGemm<'a> {
    job: &'a Job,
    label: String,
    choice: Choice,
    /// Its winner comes from the searches at other token counts, so people get it in its layer's total.
    is_carried: bool,
    default_ns: Option<f64>,
    tuned_ns: Option<f64>,
}

fn calls(job: &Job) -> f64 {
    job.calls.unwrap_or(1) as f64
}

impl SharedChoice<'_> {
    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.choice.members.iter().map(|member| &self.group[*member])
    }

    fn default_total(&self) -> f64 {
        self.jobs().zip(&self.choice.default_ns).map(|(job, ns)| calls(job) * ns).sum()
    }
}

impl TunedGemm<'_> {
    fn solution_name(&self) -> Option<&str> {
        self.choice.winner()?.facts.solution_name.as_deref()
    }

    fn outcome(&self) -> &'static str {
        match self.choice.decision {
            Decision::Override(_) => "override",
            Decision::Keep(_) => "default",
            Decision::Failed(_) => "failed",
            Decision::Skipped(_) => "skipped",
            Decision::Unfinished => "unfinished",
        }
    }

    fn remarks(&self) -> String {
        let mut remarks = Vec::new();
        if let Decision::Keep(why) | Decision::Failed(why) | Decision::Skipped(why) =
            &self.choice.decision
        {
            remarks.push(why.clone());
        }
        let sharers = self.choice.members.len();
        if sharers > 1 {
            remarks.push(format!(
                "{sharers} GEMMs share this entry, which was chosen by their total time"
            ));
        }
        remarks.extend(self.choice.remarks.iter().cloned());
        remarks.join("; ")
    }

    /// With the winner in place of the default.
    fn fields(&self) -> Map<String, Value> {
        let mut fields = self.job.problem.spec.fields();
        if let Some(winner) = self.choice.winner() {
            fields["algo_method"] = "index".into();
            fields["solution_index"] = winner.index.into();
        }
        fields
    }

    fn case(&self) -> Case {
        let result = match self.choice.decision {
            Decision::Override(_) | Decision::Keep(_) => CaseResult::Passed,
            Decision::Failed(_) => CaseResult::Failed,
            Decision::Skipped(_) | Decision::Unfinished => CaseResult::Skipped,
        };
        let message = match self.remarks().as_str() {
            "" => self.outcome().to_owned(),
            remarks => format!("{}: {remarks}", self.outcome()),
        };
        Case { group: "tune".to_owned(), name: self.label.clone(), result, message }
    }
}

fn columns<'a>() -> Columns<'a, TunedGemm<'a>> {
    let mut columns = Columns::<TunedGemm>::default();
    columns.data("id", |gemm| json!(gemm.job.problem.id));
    columns.data("problem", |gemm| gemm.label.clone()).csv_only().show("problem");
    columns.data("fields", TunedGemm::fields).json_only();
    columns.each_key_of(|gemm| label::flat_fields(gemm.fields())).csv_only();
    columns.each_key_of(|gemm| subject::layer_keys(&gemm.job.layers));
    columns.data("calls", |gemm| gemm.job.calls);
    columns.view("calls", |gemm| Cell::exact(Some(calls(gemm.job))));
    columns.data("default_ns", |gemm| gemm.default_ns).show_number("before", units::time);
    columns.data("median_ns", |gemm| gemm.tuned_ns.or(gemm.default_ns));
    columns.view_number("after", |gemm| gemm.tuned_ns, units::time);
    // Programs get the change of the whole entry, which is what the interval is of.
    columns.data("change", |gemm| Some(gemm.choice.winner()?.judgement.change));
    columns.data("low", |gemm| Some(gemm.choice.winner()?.judgement.bounds?.0));
    columns.data("high", |gemm| Some(gemm.choice.winner()?.judgement.bounds?.1));
    columns.view_number(
        "change",
        |gemm| Some(gemm.tuned_ns? / gemm.default_ns? - 1.0),
        units::change,
    );
    columns.data("outcome", TunedGemm::outcome).show("outcome");
    columns.data("basis", |gemm| json!(gemm.choice.basis));
    columns.view(Column::new("solution").if_room(), |gemm| {
        Cell::exact(gemm.choice.winner().map(|it| it.index as f64))
    });
    columns.data("solution_name", |gemm| gemm.solution_name().map(str::to_owned));
    columns.view("kernel", |gemm| gemm.solution_name().map(solution_name::short));
    columns.data("reason", TunedGemm::remarks).show("remarks");
    columns.data("efficiency", |gemm| json!(gemm.choice.efficiency)).json_only();
    columns.data("fits_workspace", |gemm| gemm.choice.winner()?.workspace);
    columns
}

impl<'a> Tuning<'a> {
    /// `choices` has a list for each group.
    pub fn new(
        groups: &'a [Group],
        choices: Vec<Vec<Choice>>,
        conditions: Conditions,
        is_carried: impl Fn(usize) -> bool,
    ) -> Self {
        let mut parts = Vec::new();
        for (job, (group, choices)) in groups.iter().zip(choices).enumerate() {
            let is_carried = is_carried(job);
            parts.extend(choices.into_iter().map(|choice| SharedChoice {
                group,
                choice,
                is_carried,
            }));
        }
        parts.sort_by(|a, b| b.default_total().total_cmp(&a.default_total()));
        Self { parts, conditions, doubt: None, warnings: Vec::new(), notes: Vec::new() }
    }

    pub fn into_report(self) -> Report<'a> {
        let report = Report {
            values: json!({
                "saving": self.saving(),
                "efficiency": self.efficiency(),
                "conditions": self.conditions,
            }),
            findings: self.findings(),
            notes: self.workspace_note().into_iter().chain(self.notes.iter().cloned()).collect(),
            ..self.conclusion().into()
        };
        let gemms = self.gemms();
        let layers = layer_totals::list(layer_totals::of(gemms.iter().map(|gemm| Timed {
            layers: &gemm.job.layers,
            default_ns: gemm.default_ns,
            tuned_ns: gemm.tuned_ns,
            winner_name: gemm.solution_name(),
        })));
        let is_shown =
            |place: &usize| !gemms[*place].is_carried || gemms[*place].choice.has_failed();
        let shown = Vec::from_iter((0..gemms.len()).filter(is_shown));
        let has_carried = shown.len() < gemms.len();
        let mut best =
            List::new(gemms, columns()).in_json("best").in_csv().in_junit(TunedGemm::case);
        if has_carried {
            best = best.ordered(shown).titled("The token counts that the winners are carried from");
        }
        report.with(best).with(layers)
    }

    fn gemms(&self) -> Vec<TunedGemm<'a>> {
        let jobs = self.parts.iter().flat_map(SharedChoice::jobs);
        let mut labels = label::of(jobs.map(|job| (&job.problem, None))).into_iter();
        let mut gemms = Vec::new();
        for SharedChoice { group, choice, is_carried } in &self.parts {
            for (place, member) in choice.members.iter().enumerate() {
                let mut label = labels.next().unwrap_or_default();
                layer_call::name_label(&mut label, &group[*member].layers);
                gemms.push(TunedGemm {
                    job: &group[*member],
                    label,
                    is_carried: *is_carried,
                    choice: choice.clone(),
                    default_ns: choice.default_ns.get(place).copied(),
                    tuned_ns: choice.winner().map(|winner| winner.ns[place]),
                });
            }
        }
        gemms
    }

    /// The GEMMs that have such a choice.
    fn count(&self, counts: impl Fn(&Choice) -> bool) -> usize {
        let choices = self.parts.iter().map(|part| &part.choice);
        choices.filter(|choice| counts(choice)).map(|choice| choice.members.len()).sum()
    }

    /// The share of the measured GEMMs' time that is saved.
    fn saving(&self) -> Interval {
        const NOTHING: Interval = Interval { share: 0.0, low: 0.0, high: 0.0 };
        let mut weighted = Vec::new();
        for part in &self.parts {
            let mut saving = NOTHING;
            if let Some(winner) = part.choice.winner()
                && let Some((low, high)) = winner.judgement.bounds
            {
                saving = Interval { share: -winner.judgement.change, low: -high, high: -low };
            }
            weighted.push((part.default_total(), saving));
        }
        Interval::mean(&weighted).unwrap_or(NOTHING)
    }

    /// The time with the best solutions over the time with the defaults, where both are known.
    fn efficiency(&self) -> Option<Interval> {
        let mut weighted = Vec::new();
        for part in &self.parts {
            weighted.extend(part.choice.efficiency.map(|own| (part.default_total(), own)));
        }
        let mean = Interval::mean(&weighted)?;
        Some(Interval { share: mean.share.min(1.0), high: mean.high.min(1.0), ..mean })
    }

    fn findings(&self) -> Vec<String> {
        let mut findings = Vec::new();
        for (basis, what) in [
            (Basis::Carried, "Tried with the best solutions of nearby token counts"),
            (Basis::Confirmed, "Found again from an earlier tuning, and confirmed"),
            (Basis::Remembered, "Already settled, and measured again only with --retune"),
        ] {
            let count = self.count(|choice| choice.basis == basis);
            findings.extend((count > 0).then(|| format!("{what}: {}.", counted(count, "GEMM"))));
        }
        let Conditions { rotating, workspace } = self.conditions;
        if rotating > 0 {
            findings
                .push(format!("Timed on a cold cache, with {rotating} MiB of rotating buffers."));
        }
        if let Some(bytes) = workspace {
            findings.push(format!("Winners fit a workspace of {}.", units::bytes(bytes as f64)));
        }
        findings
    }

    /// Without the application's own workspace, the user must know what the winners may need.
    fn workspace_note(&self) -> Option<String> {
        let winners = self.parts.iter().filter_map(|part| part.choice.winner());
        let most = winners.filter_map(|winner| winner.workspace).max()?;
        (most > 0 && self.conditions.workspace.is_none()).then(|| {
            format!(
                "Some winners need a workspace, of up to {}. If the application gives less, they \
                 do not apply: tune with --workspace.",
                units::bytes(most as f64)
            )
        })
    }

    fn conclusion(&self) -> Conclusion {
        let saving = self.saving();
        let [share, low, high] = [saving.share, saving.low, saving.high].map(units::percent);
        let headline = format!(
            "{} of {} tuned; expected saving {share} of their time ({low} to {high})",
            self.count(|choice| choice.winner().is_some()),
            counted(self.count(|_| true), "GEMM")
        );
        let outcome = if self.count(Choice::has_failed) > 0 {
            Outcome::Failed
        } else if self.count(Choice::is_settled) == 0 {
            Outcome::Undecided
        } else {
            Outcome::Pass
        };
        let left = self.count(|choice| matches!(choice.decision, Decision::Unfinished));
        let mut conclusion = Conclusion::new(outcome, left == 0 && self.doubt.is_none(), headline);
        if left > 0 {
            let left = counted(left, "GEMM");
            conclusion.warnings.push(format!("Tuning is incomplete, with {left} left to do."));
        }
        if let Some(doubt) = &self.doubt {
            conclusion.worsen(Outcome::Undecided, doubt);
        }
        conclusion.warnings.extend(self.warnings.iter().cloned());
        conclusion
    }
}
