use serde_json::{Value, json};

use super::*;

fn strict(text: &str) -> Value {
    document(text, Reading::Strict).unwrap()
}

#[track_caller]
fn assert_refused(text: &str, words: &str, line: usize) {
    let fault: Fault = document(text, Reading::Strict).unwrap_err().downcast().unwrap();
    assert!(fault.to_string().contains(words), "{fault}");
    assert!(fault.to_string().contains(&format!("at line {line}")), "{fault}");
    assert_eq!(fault.line, line);
}

#[test]
fn chained_merge_keys_apply() {
    let text = "a: &a {x: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: [*b, {x: 5}], y: 3}";
    assert_eq!(strict(text)["c"], json!({"x": 1, "y": 3}));
}

#[test]
fn an_alias_means_the_latest_anchor_of_its_name() {
    let text = "- &a 1\n- *a\n- &a 2\n# - &a 9\n- [*a] # or: &a\n- &b 'x, *a'\n- *a\n\
                - [\"it's #1\", !own &a 3, *a, *b]";
    assert_eq!(strict(text), json!([1, 1, 2, [2], "x, *a", 2, ["it's #1", 3, 3, "x, *a"]]));
}

#[test]
fn a_repeated_key_is_refused_only_in_strict_reading() {
    assert_refused("a: 1\nb: 1\na: 2", "`a` is given twice", 3);
    assert_eq!(document("a: 1\na: 2", Reading::Lenient).unwrap()["a"], 2);
}

#[test]
fn pyyaml_reading_retypes_only_unquoted_words() {
    let text = "[é, 000, '000', yes, \"yes\", !!str no, &a 010, *a, 1_000, N]";
    let typed = json!(["é", 0, "000", true, "yes", "no", 8, 8, 1000, "N"]);
    assert_eq!(document(text, Reading::PyYaml).unwrap(), typed);
}

#[test]
fn unquoted_words_have_their_yaml_types() {
    let text = "[~, True, -7, 0x10, 010, 1e3, .5, -.inf, 4.2.0, !!str 5, !own 5, 1..4, no]";
    let typed = json!([null, true, -7, 16, "010", 1e3, 0.5, "-inf", "4.2.0", "5", 5, "1..4", "no"]);
    assert_eq!(strict(text), typed);
    assert_eq!(strict("!own {0x10: 1, true: 2}"), json!({"0x10": 1, "true": 2}));
}

#[test]
fn empty_documents_are_passed_over() {
    assert_eq!(strict("# nothing"), Value::Null);
    assert_eq!(documents("---\n---\na\n...\n---\nb", Reading::Strict).unwrap(), ["a", "b"]);
    assert!(document("a\n---\nb", Reading::Strict).is_err());
}

#[test]
fn a_long_list_is_handed_over_by_the_item() {
    let mut items = Vec::new();
    let text = "a: &a [[1], {a: [2]}]\nb: *a";
    let rest = suite_document(text, "a", &mut |item| items.push(item));
    assert_eq!(rest.unwrap(), json!({"a": [], "b": items}));
    assert_eq!(items, [json!([1]), json!({"a": [2]})]);
}

#[test]
fn mistakes_have_their_line() {
    assert_refused("@yaml", "cannot start", 1);
    assert_refused("a: 1\nb: c: d", "not allowed", 2);
    assert_refused("a: 1\nb: [*c]", "unknown anchor `*c`", 2);
    assert_refused("a: 1\nb: 99999999999999999999", "64 bits", 2);
    assert_refused("a: 1\n[b]: 2", "a word or a number", 2);
    assert_refused("a: 1\nb: {<<: 2}", "takes a mapping", 2);
}

#[test]
fn deep_nesting_is_refused() {
    assert_refused(&format!("a:\n  {}", "[".repeat(1_000_000)), "limit of 128", 2);
    assert_refused(&format!("a: {}", "[{".repeat(500_000)), "limit of 128", 1);
    assert_refused(&"- ".repeat(100_000), "limit of 128", 1);
    assert_refused("a: &a [*a]", "limit of 128", 1);
    let links = (1..200).map(|level| format!(", &a{level} [*a{}]", level - 1));
    assert_refused(&format!("[&a0 x{}]", links.collect::<String>()), "limit of 128", 1);
}

#[test]
fn alias_bombs_are_refused() {
    let levels = (1..30).map(|level| format!(", &a{level} [*a{0}, *a{0}]", level - 1));
    assert_refused(&format!("[&a0 x{}]", levels.collect::<String>()), "limit of 100", 1);
    let wide = format!("[&a {}, {}]", "x".repeat(1 << 20), "*a, ".repeat(1000));
    assert_refused(&wide, "limit of 4000000", 1);
}

#[test]
fn too_many_values_are_refused_before_they_are_parsed() {
    let error = document(&format!("@[{}]", "1,".repeat(4_000_000)), Reading::Strict).unwrap_err();
    assert!(error.to_string().contains("limit of 4000000"), "{error}");
}

#[test]
fn keys_and_items_are_found_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = "é: 1\nb:\n  - x\n  - c: !own\n      d: 1\n".replace('\n', ending);
        assert_eq!(line_of(&text, &["b".into()]), 2);
        assert_eq!(line_of(&text, &["b".into(), 0.into()]), 3);
        assert_eq!(line_of(&text, &["b".into(), 1.into(), "c".into(), "d".into()]), 5);
        assert_eq!(line_of(&text, &["b".into(), 1.into(), "missing".into()]), 4);
        assert_eq!(line_of(&text, &["b".into(), 7.into()]), 2);
    }
}

#[test]
fn items_are_found_in_every_document() {
    let text = "a: 1\nb:\n- {c: 1}\n- c: 2\n  d: 3\n---\n---\nb:\n- c: 4\n- 5";
    assert_eq!(lines_of_items(text, "b"), [3, 4, 9, 10]);
}

#[test]
fn a_pasted_document_is_read_as_a_clean_one() {
    let read = |text| super::document(text, super::Reading::Strict).unwrap();
    let clean = serde_json::json!({"a": {"b": "😀"}});
    assert_eq!(read("```yaml\na:\n\u{a0}\u{a0}b:\u{a0}😀\n```\n"), clean);
    assert_eq!(read(r#"{"a": {"b": "\ud83d\ude00"}}"#), clean);
}

#[test]
fn a_tab_or_a_thousands_separator_is_named() {
    let read = |text| super::document(text, super::Reading::Strict);
    for (text, cause) in [
        ("a:\n\tb: 1", "a tab at line 2"),
        ("a: 1\nm: [1,024, 4,096]", "`1,024` at line 2"),
        ("m: [8,192, 16,384]", "`8,192` at line 1"),
        ("a: {m: 4,096}", "`4,096`"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for text in
        ["m: [1,128,256]", "m: [[1,128], [2,256]]", "m: [1, 0, 16] # not 1,024", "calls: 35,000"]
    {
        assert!(read(text).is_ok(), "{text}");
    }
}
