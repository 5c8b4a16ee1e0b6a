//! A report as the formats for people show it.

use super::context::Fact;
use super::model::Report;
use super::plot::Plot;
use super::table::{Medium, Table};

pub struct Page<'a> {
    pub report: &'a Report<'a>,
    pub verdict: String,
    pub warnings: Vec<String>,
    /// The context, without a device that the title names already.
    pub facts: Vec<Fact<'a>>,
    /// Those that have rows.
    pub tables: Vec<Table>,
    pub plots: Vec<Plot>,
}

impl<'a> Page<'a> {
    pub fn of(report: &'a Report<'a>, medium: Medium) -> Self {
        let mut verdict = report.overview.clone();
        let mut warnings = report.warnings.clone();
        if let Some(conclusion) = &report.conclusion {
            verdict = conclusion.verdict_line();
            warnings.splice(..0, conclusion.warnings.iter().cloned());
        }
        let mut facts = report.context.facts();
        facts.retain(|fact| {
            !["gpu", "cpu"].contains(&fact.key) || !report.title.contains(&*fact.value)
        });
        let mut tables = Vec::new();
        let mut plots = report.plots.clone();
        for mut table in report.lists.iter().filter_map(|list| list.table(medium)) {
            plots.append(&mut table.plots);
            tables.push(table);
        }
        Self { report, verdict, warnings, facts, tables, plots }
    }
}
