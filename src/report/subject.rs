//! What every report says of the problem that a row is about, and of how well it used the GPU.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::columns::Columns;
use super::list::{Case, CaseResult};
use super::table::Column;
use super::units;
use crate::clients::About;
use crate::machine::roofline::{Efficiency, Roofline};
use crate::problem::{LayerCall, Role, Spec, label, layer_call};
use crate::store::Measured;

/// A row of a report on problems.
pub trait Subject {
    fn subject(&self) -> &Measured;
    fn label(&self) -> &str;

    fn efficiency(&self) -> Option<Efficiency> {
        None
    }

    fn roofline(&self) -> Option<Roofline> {
        self.efficiency()?.roofline
    }

    fn case(&self, result: CaseResult, message: String) -> Case {
        let problem = &self.subject().problem;
        let name = format!("{} [{}]", self.label(), problem.id.short());
        Case { group: problem.kind().to_owned(), name, result, message }
    }
}

/// The library that ran a `matmul`.
fn library_of(row: &Measured) -> Option<&'static About> {
    matches!(row.problem.spec, Spec::Matmul(_)).then(|| row.family.about())
}

/// Among the GEMMs of several libraries, each name says which.
pub fn names_of<'a>(rows: impl Iterator<Item = &'a Measured>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let mut names = label::of(rows.iter().map(|row| (&row.problem, row.part.as_deref())));
    let titles: HashSet<_> = rows.iter().filter_map(|row| Some(library_of(row)?.title)).collect();
    for (name, row) in names.iter_mut().zip(rows) {
        layer_call::name_label(name, &row.layers);
        if let Some(library) = library_of(row)
            && titles.len() > 1
        {
            *name += &format!(" on {}", library.title);
        }
    }
    names
}

/// The columns that every list of problems begins with. In CSV it ends with the problems' fields,
/// so that a spreadsheet can sort and pivot on them.
pub fn identity_columns<'a, R: Subject + 'a>() -> Columns<'a, R> {
    let mut columns = Columns::<R>::default();
    columns.data("id", |row| row.subject().problem.id.to_string());
    columns.view(Column::new("id").help("Names the problem. --filter takes it."), |row| {
        row.subject().problem.id.short()
    });
    columns.data("key", |row| row.subject().problem.key.to_string());
    columns.data("kind", |row| row.subject().problem.kind());
    columns.data("problem", |row| row.label().to_owned()).csv_only().show("problem");
    columns.data("fields", |row| row.subject().problem.spec.fields()).json_only();
    columns.each_key_of(|row| label::flat_fields(row.subject().problem.spec.fields())).csv_only();
    columns.view(Column::new("fields").on_click(), |row| changed_fields(row.subject()));
    columns.each_key_of(|row| layer_keys(&row.subject().layers));
    columns.data("args", |row| row.subject().problem.args.clone()).json_only();
    columns.data("part", |row| row.subject().part.as_deref().map(str::to_owned));
    columns
        .data("library", |row| library_of(row.subject()).map(|library| library.name))
        .json_only();
    columns
        .data("client", |row| json!(library_of(row.subject()).map(|_| row.subject().client)))
        .json_only();
    columns
}

pub fn add_kernel<'a, R: Subject + 'a>(columns: &mut Columns<'a, R>) {
    columns.data("kernel", |row| row.subject().kernel()).show(kernel_column());
}

pub(super) fn kernel_column() -> Column {
    Column::new("kernel").help(
        "Its solution's tile, and how it splits K. --filter takes it, as in kernel=MT128x128x32.",
    )
}

/// Only the GEMMs of a model, or of a workload under `--tokens`, have these.
pub fn layer_keys(calls: &[LayerCall]) -> Value {
    match calls.first() {
        Some(first) => json!({"layer": layer_call::names(calls), "tokens": first.tokens}),
        None => Value::Null,
    }
}

fn changed_fields(row: &Measured) -> String {
    let mut words = Vec::new();
    for (name, value) in label::flat_fields(row.problem.spec.changed(&|role| role != Role::Place)) {
        words.push(format!("{name}={}", label::value_text(&name, &value)));
    }
    words.join(" ")
}

/// Where they are not central to the report, people get only the roofline before a click.
pub fn add_efficiency<'a, R: Subject + 'a>(columns: &mut Columns<'a, R>, is_central: bool) {
    let place = |column: Column| if is_central { column.if_room() } else { column.on_click() };
    let roofline = Column::new("roofline").help(
        "The least time that the GPU's published arithmetic and memory speeds allow, over the measured time.",
    );
    columns
        .data("roofline", |row| row.roofline().map(|roofline| roofline.share))
        .show_number(if is_central { roofline } else { roofline.if_room() }, units::whole_percent);
    let bound = Column::new("bound").help("What limits it: compute, memory or launch time.");
    columns
        .data("bound", |row| json!(row.roofline().map(|roofline| roofline.bound)))
        .show(if is_central { bound.category().if_room() } else { bound.on_click() });
    let bandwidth = Column::new("GB/s").help("The fewest bytes that a call must move, per second.");
    columns
        .data("gb_per_s", |row| row.efficiency().map(|efficiency| efficiency.gb_per_s))
        .show_number(place(bandwidth), units::figure);
    columns.view_number(
        Column::new("of compute peak").on_click(),
        |row| row.roofline()?.share_of_peak,
        units::percent,
    );
}
