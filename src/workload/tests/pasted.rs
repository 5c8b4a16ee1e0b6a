//! Commands as they are pasted from terminals and issues.

use serde_json::json;

use super::{described, read, read_as, sizes};

#[test]
fn whatever_surrounds_a_command_makes_no_difference() {
    let forms = [
        "$ COMMAND",
        "(venv) me@box:~/build$ ./COMMAND",
        "box:~ # COMMAND",
        "[root@box bin]# HIP_VISIBLE_DEVICES=1 ./COMMAND 2>&1 | tee log",
        "  512  COMMAND",
        "     7\tCOMMAND",
        "20260304 11:02:41 COMMAND",
        "+ timeout 60 /opt/rocm/bin/COMMAND",
        "It's slow with `COMMAND`, unlike `hipblaslt-bench` before.",
        "| FP16 | `COMMAND` | 5 us |",
        "| FP16 | COMMAND | 5 us |",
        "> COMMAND",
        "```console\n$ COMMAND\n```",
        "    command = \"COMMAND\",",
        "ninja hipblaslt-bench && COMMAND",
        "docker run image bash -c 'cd /x && COMMAND'",
        "\x1b[36m(Worker pid=12)\x1b[0m COMMAND\x1b[0m",
    ];
    for form in forms {
        let reading = read(form.replace("COMMAND", "hipblaslt-bench -m 1 -n 2 -k 3") + "\n");
        assert_eq!(
            sizes(&reading.accepted().never_says("left out")),
            json!([[1, 2, 3, 1]]),
            "{form}"
        );
    }
}

#[test]
fn a_wrapped_command_is_joined_or_reported() {
    for wrapped in
        ["-m 1\n  -n 2 -k 3", "-m 1 -n\n2 -k 3", "-m 1 -n 2 -k\n3", "-m 1 \\\n> -n 2 -k 3"]
    {
        let reading = read(format!("$ hipblaslt-bench {wrapped}\nDone.\n")).accepted();
        assert_eq!(sizes(&reading), json!([[1, 2, 3, 1]]), "{wrapped}");
    }
    read("hipblaslt-bench -m 10\n24 -n 2 -k 3\n").refused().says("input:1: `24` is not an option");
}

#[test]
fn variables_and_loops_work_in_a_terminal_and_in_a_code_block() {
    let session = "$ K=3\n$ for m in 1 2; do hipblaslt-bench -m $m -k $K; done\n\
                   $ for m in 4; do\n> hipblaslt-bench -m $m -k $K\n> done\n";
    assert_eq!(described(&read(session).accepted(), "m k"), ["1 3", "2 3", "4 3"]);
    let issue = "It's these:\n```bash\nfor m in 5 6; do\n  hipblaslt-bench -m $m\ndone\n```\n\
                 Not `hipblaslt-bench -m 7` or `hipblaslt-bench -m $M`.\n";
    let reading = read_as("issue.md", issue, "")
        .accepted()
        .says("issue.md:7: what follows -m is not known without running the script");
    assert_eq!(described(&reading, "m"), ["5", "6", "7"]);
}

#[test]
fn a_line_that_looks_like_a_command_and_is_not_used_is_counted() {
    let text = "hipblaslt-bench --version\n# hipblaslt-bench -m 2\n./my-bench -m 3 --transA T\n\
                hipblaslt-bench –m 4\nhipblaslt-bench -m 1\n";
    let reading = read(text).accepted().says("left out 4 lines").says("input:2: it follows a `#`");
    assert_eq!(described(&reading.says("input:3: it has a client's options"), "m"), ["1"]);
}

#[test]
fn saved_output_is_a_workload_and_counts_once_beside_its_command() {
    let header =
        "transA,transB,m,n,k,a_type,b_type,c_type,d_type,avg_MCLK,hipblaslt-Gflops,us,batch";
    let row = "    T,N,1,2,3,f8_r,f8_r,f16_r,f16_r,900,5,7,64";
    let output = format!(
        "[0]:{header}\n{row}\n    --Solution index: 4\n[1]:{header}\n{row}\nWinner:\n[1]:{header}\n{row}\n"
    );
    let reading = read(&output).accepted().never_says("left out");
    assert_eq!(described(&reading, "transA a_type batch_count"), ["T f8_r 1"]);
    assert_eq!(sizes(&reading), json!([[1, 2, 3, 1]]));
    let session = format!(
        "$ hipblaslt-bench -m 1 -n 2 -k 3 --transA T --a_type f8_r --b_type f8_r -i 7\n{output}"
    );
    assert_eq!(described(&read(session).accepted(), "iters"), ["7"]);
}

#[test]
fn markdowns_bold_is_no_part_of_a_command() {
    for text in
        ["hipblaslt-bench -m 8 **--rotating 256**", "**hipblaslt-bench** -m 8 --rotating **256**"]
    {
        assert_eq!(super::described(&read(text), "m rotating"), ["8 256"], "{text}");
    }
}
