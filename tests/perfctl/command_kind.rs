//! Any program as a client.

use serde_json::json;

use crate::support::Sandbox;

fn machine_with(client: &str) -> Sandbox {
    let machine = Sandbox::bare();
    machine.script("mine/client", client);
    machine.write("mine/suite.yaml", "problems: [{kind: command, command: './client {size} {label}', fields: {label: 'a b; $(c)'}, sweep: {size: [10, 20]}}]");
    machine
}

#[test]
fn fields_reach_the_program_as_single_words_and_its_line_is_read() {
    let machine = machine_with(
        r#"echo chatter; echo "{\"ns\": [$1, ${SCALE:-1}$1], \"flops\": 110, \"part\": \"$2\"}""#,
    );
    let results = machine
        .perfctl("suite mine/suite.yaml --launches 1 --format json")
        .exits(0)
        .list("results");
    assert_eq!(
        [&results[0]["part"], &results[1]["launches"][0]["ns"]],
        [&json!("a b; $(c)"), &json!([20, 120])]
    );
    machine
        .perfctl("suite mine/suite.yaml --env SCALE=2 --against-env SCALE=1")
        .exits(3)
        .prints("2 slower");
}

#[test]
fn each_bad_answer_has_its_status() {
    let cases = [
        ("true", "failed"),
        (r#"echo '{"ns": ["fast"]}'"#, "failed"),
        (r#"echo '{"ns": [1], "correct": false}'"#, "wrong"),
        (r#"echo '{"skipped": "no GPU"}'"#, "skipped"),
        ("sleep 60", "timeout"),
    ];
    for (client, status) in cases {
        let ran = machine_with(client)
            .perfctl("suite mine/suite.yaml --filter size=10 --timeout 2 --format json");
        assert_eq!(ran.column("results", "status"), [status]);
    }
}

#[test]
fn the_pytorch_example_is_a_valid_suite() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pytorch/gemm.yaml");
    assert_eq!(Sandbox::bare().plan(&format!("suite '{example}'"))[3]["argv"][9], "bfloat16");
}

#[test]
fn a_skipped_part_does_not_hide_a_wrong_answer() {
    let machine = machine_with(
        r#"echo '{"ns": [5], "correct": false}'; echo '{"part": "b", "skipped": "no fp8"}'"#,
    );
    machine.perfctl("suite mine/suite.yaml").exits(1).prints("wrong answer");
}

#[test]
fn nested_json_keeps_its_braces() {
    let machine = Sandbox::bare();
    let command = ["echo", r#"{"a":{"b":{n}}}"#, "{{n}}"];
    let problem = json!({"kind": "command", "command": command, "fields": {"n": 1}});
    machine.write("s.yaml", json!({"problems": [problem]}).to_string());
    let argv = &machine.plan("suite s.yaml")[0]["argv"];
    assert_eq!([&argv[1], &argv[2]], [r#"{"a":{"b":1}}"#, "{n}"]);
}
