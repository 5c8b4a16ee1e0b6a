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

#[test]
fn a_word_reaches_the_program_as_it_was_written() {
    let words = "6.10 6.1 007 1e3 0x10 1.50 +5 .5 1. yes no True true -0 1234e56 .inf 8k 1.0 16";
    let words = Vec::from_iter(words.split(' '));
    let machine = machine_with("true");
    let received = |command: &str| {
        Vec::from_iter(machine.plan(command).iter().map(|problem| problem["argv"][1].clone()))
    };
    let list = words.join(", ");
    machine.write(
        "s.yaml",
        format!(
            "presets: {{p: {{v: &v 2.50}}}}\n\
             problems: [{{kind: command, command: 'echo {{v}}', sweep: {{v: [{list}]}}}}, \
             {{kind: command, command: [echo, *v]}}]"
        ),
    );
    assert_eq!(received("suite s.yaml"), [&words[..], &["2.50"]].concat());
    assert_eq!(received(&format!("run command command='echo {{v}}' 'v=[{list}]'")), words);
    assert_eq!(
        received("run command command='echo {v}' v=[007,010,1..2]"),
        ["007", "010", "1", "2"]
    );
    assert_eq!(received("run command command='echo {v}' v=6.10"), ["6.10"]);
    for word in ["6.10", "6.1"] {
        assert_eq!(received(&format!("suite s.yaml --filter v={word}")), [word]);
    }
    assert_eq!(received("suite s.yaml --filter 'v>1.2 and v<2'"), ["1.50"]);
}

#[test]
fn a_number_of_a_known_field_is_one_problem_in_any_spelling() {
    let machine = Sandbox::bare();
    let entry =
        "{kind: matmul, fields: {m: 0x100, n: +8, k: 0o10, alpha: 1.50, bias_vector: True}}";
    machine.write("s.yaml", format!("problems: [{entry}]"));
    let plain = machine.plan("run matmul 256x8x8 alpha=1.5 bias_vector=true --arch gfx942");
    assert_eq!(machine.plan("suite s.yaml --arch gfx942")[0]["id"], plain[0]["id"]);
}
