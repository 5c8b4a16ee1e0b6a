//! A time budget holds, whatever the client does.

use crate::support::{SHELL_GATE, Sandbox, shell_builds};

#[test]
fn a_hang_ends_with_the_budget_and_does_not_pass() {
    let third_launch = "echo >>seen-$n; [ $n = 2 ] && [ $(wc -l <seen-$n) = 3 ] && exec sleep 900";
    let machine = shell_builds("", third_launch);
    let ran = machine.perfctl(&format!("{SHELL_GATE} --time-budget 8s --format json")).exits(2);
    assert!(ran.json()["warnings"].to_string().contains("It may have hung"), "{ran}");
    assert_eq!(ran.json()["compared"], 4);
    assert!(machine.survivors().iter().all(|command| !command.starts_with("sleep")));
    machine.perfctl("show").exits(2);
    machine.perfctl("resume").exits(0);
}

#[test]
fn a_shared_process_stops_at_the_problem_in_which_the_budget_ends() {
    let machine = Sandbox::bare();
    let each = r#"sleep 0.5; echo '{"ns": [1000]}'; echo "{\"done\": $i}"; i=$((i + 1))"#;
    machine.script("client", &format!("i=0; while read -r line; do {each}; done <$1"));
    let fields = "{batch_command: './client {problems}'}";
    let problems = format!(
        "{{kind: command, command: './client {{n}}', fields: {fields}, sweep: {{n: 1..100}}}}"
    );
    machine.write("sizes.yaml", format!("problems: [{problems}]"));
    let ran = machine.perfctl("suite sizes.yaml --time-budget 5s --format json").exits(0);
    assert_eq!(ran.json()["complete"], false);
    assert!((1..=11).contains(&ran.launch_counts().len()), "{ran}");
}
