//! One description, in every format.

use serde_json::{Value, json};

use super::*;
use crate::outcome::{Conclusion, Outcome};

struct Timed {
    name: String,
    ns: Option<f64>,
    launches: Vec<u32>,
}

fn timed(name: &str, ns: Option<f64>) -> Timed {
    Timed { name: name.to_owned(), ns, launches: vec![1, 2] }
}

fn list(rows: impl IntoIterator<Item = Timed>) -> List<'static, Timed> {
    let mut of_launch = Columns::<u32>::default();
    of_launch.data("number", |number| *number);
    let mut columns = Columns::<Timed>::default();
    columns.data("name", |row| row.name.clone()).show("case");
    columns.data("ns", |row| row.ns).show_number("time", units::time);
    columns.nested("launches", |row| &row.launches, of_launch);
    columns.view("unused", |_| Cell::Empty);
    List::new(rows, columns).in_json("rows").in_junit(|row| Case {
        group: "timed".to_owned(),
        name: row.name.clone(),
        result: if row.ns.is_some() { CaseResult::Passed } else { CaseResult::Failed },
        message: String::new(),
    })
}

fn two_rows() -> List<'static, Timed> {
    list([timed("first", Some(1500.0)), timed("second", None)])
}

fn judged(outcome: Outcome) -> Report<'static> {
    Conclusion::new(outcome, true, "so it is").into()
}

fn text(report: &Report, format: Format) -> String {
    let mut bytes = Vec::new();
    write(report, format, &mut bytes, None).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn parsed(report: &Report) -> Value {
    serde_json::from_str(&text(report, Format::Json)).unwrap()
}

#[test]
fn json_has_the_conclusion_the_values_and_the_data_columns() {
    let report = Report { values: json!({"arch": "gfx942"}), ..judged(Outcome::Pass) };
    let expected = json!({
        "format_version": 1,
        "outcome": "pass",
        "complete": true,
        "summary": "PASS: so it is",
        "warnings": [],
        "arch": "gfx942",
        "rows": [{"name": "only", "ns": 2.5, "launches": [{"number": 1}, {"number": 2}]}],
    });
    assert_eq!(parsed(&report.with(list([timed("only", Some(2.5))]))), expected);
}

#[test]
fn no_value_can_stand_in_for_the_conclusion() {
    let report = Report { values: json!({"outcome": "pass"}), ..judged(Outcome::Failed) };
    assert_eq!(text(&report, Format::Json).matches("\"outcome\"").count(), 1);
    assert_eq!(parsed(&report)["outcome"], "failed");
}

#[test]
fn a_row_that_cannot_be_read_again_fails_the_json() {
    let list = two_rows().json_details(|| Box::new([Err(anyhow::anyhow!("gone"))].into_iter()));
    let written = write(&Report::default().with(list), Format::Json, &mut Vec::new(), None);
    assert!(written.unwrap_err().to_string().contains("gone"));
}

#[test]
fn people_get_their_columns_in_their_order_and_json_keeps_its_own() {
    let report = Report::default().with(two_rows().ordered(vec![1, 0]));
    assert_eq!(text(&report, Format::Table), "case        time\nsecond\nfirst   1.500 µs\n\n");
    assert!(text(&report, Format::Md).contains("| second |  |\n| first | 1.500 µs |"));
    assert_eq!(parsed(&report)["rows"][0]["name"], "first");
}

#[test]
fn csv_has_the_list_that_is_for_it_or_else_the_first_table() {
    let report = Report::default().with(two_rows());
    assert_eq!(text(&report, Format::Csv), "case,time,unused\nfirst,1500,\nsecond,,\n");
    let report = report.with(list([timed("=1", Some(2.0))]).in_csv());
    assert_eq!(text(&report, Format::Csv), "name,ns\n'=1,2\n");
}

#[test]
fn csv_has_a_column_for_each_key_that_any_row_has() {
    let mut columns = Columns::<Value>::default();
    columns.each_key_of(Value::clone);
    columns.data("id", |_| 0);
    let rows = [json!({"m": 1}), json!({"id": 2, "m": 3})];
    let report = Report::default().with(List::new(rows, columns).in_csv());
    assert_eq!(text(&report, Format::Csv), "id,m,fields.id\n0,1,\n0,3,2\n");
}

#[test]
fn csv_without_rows_still_has_the_outcome() {
    let csv = text(&judged(Outcome::Undecided).with(list([]).in_csv()), Format::Csv);
    assert_eq!(csv, "name,ns,run_outcome,run_summary\n,,undecided,UNDECIDED: so it is.\n");
}

#[test]
fn a_case_fails_exactly_when_the_outcome_is_no_pass() {
    let failures = |report: Report| text(&report, Format::Junit).matches("<failure").count();
    assert_eq!(failures(judged(Outcome::Pass).with(two_rows())), 0);
    assert_eq!(failures(judged(Outcome::Failed).with(two_rows())), 1);
    assert_eq!(failures(judged(Outcome::Undecided).with(list([timed("fine", Some(1.0))]))), 1);
}

#[test]
fn a_huge_table_is_cut_keeps_its_worst_rows_and_says_so() {
    let rows = (0..12_000).map(|row| timed(&format!("row{row}x"), Some(1.0)));
    let list = list(rows)
        .highlighted(Highlights::new("The worst", [11_999]))
        .plotted(|rows| vec![Plot { title: format!("{} dots", rows.len()), ..Plot::default() }]);
    let report = Report::default().with(list);
    let page = text(&report, Format::Html);
    assert!(page.contains("holds 10000 of the 12000 rows") && page.contains("10000 dots"));
    assert!(page.contains("row11999x") && page.contains("row9998x") && !page.contains("row9999x"));
    let screen = text(&report, Format::Table);
    assert!(screen.contains("7000 more rows"));
    assert!(screen.split_once("The worst:").unwrap().1.contains("row11999x"));
    assert_eq!(screen.matches("row11999x").count(), 1);
    assert_eq!(text(&report, Format::Md).matches("row11999x").count(), 1);
    assert_eq!(text(&report, Format::Csv).lines().count(), 12_001);
    assert!(!text(&Report::default().with(two_rows()), Format::Html).contains("page holds"));
}

#[test]
fn a_report_keeps_its_own_context_and_otherwise_takes_its_runs() {
    let on = |gpu: &str| Context { gpu: Some(gpu.to_owned()), ..Context::default() };
    assert_eq!(parsed(&Report::default().in_context(on("run's")))["context"]["gpu"], "run's");
    let report = Report { context: on("own"), ..Report::default() };
    assert_eq!(parsed(&report.in_context(on("run's")))["context"]["gpu"], "own");
}
