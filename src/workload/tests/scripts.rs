//! Shell scripts are followed as far as they are constant, and never run.

use serde_json::json;

use super::{Reading, described, read, read_as, sizes};

fn script(body: &str) -> Reading {
    read_as("run.sh", format!("B=hipblaslt-bench\n{body}\n"), "")
}

#[test]
fn commands_follow_the_shells_rules() {
    let reading = read(
        "#!/bin/bash
  # ./hipblaslt-bench -m 9 \\
HIP_FORCE_DEV_KERNARG=1 \"/opt/my bin/hipblaslt-bench\" -m 1 \\\r
   -n 2 -k '3' -v 2>&1 | tee hipblaslt-bench.log
../hipblaslt-bench -m 4 -m 5 --a_type f32_r -r bf16_r; make hipblaslt-bench -j 4 && ./hipblaslt-bench -m 6 # -n 7
echo hipblaslt-bench -m 8
hipblaslt-bench --sizem 1 --no_such_option
./rocblas-bench -f axpy -n 4
$BENCH -m 5",
    );
    let reading = reading.accepted().says("left out 4 lines").says("HIP_FORCE_DEV_KERNARG");
    assert_eq!(sizes(&reading), json!([[1, 2, 3, 1], [4, 128, 128, 1], [6, 128, 128, 1]]));
    assert_eq!(
        described(&reading, "verify a_type b_type")[..2],
        ["true f16_r f16_r", "false f32_r bf16_r"]
    );
    reading
        .says("input:6: the script names the client here, but does not run it")
        .says("input:7: unknown option")
        .says("input:8: axpy is not a GEMM")
        .says("input:9: the program's name is not known without running the script")
        .says("a size that is not given is 128");
}

#[test]
fn constants_are_evaluated_as_bash_does() {
    let cases = [
        ("for m in 1 2; do for n in 10 20; do $B -m $((m * n)); done; done", "10 20 40"),
        ("sizes=(1 2); sizes+=(3); for i in ${!sizes[@]}; do $B -m ${sizes[$i]}; done", "1 2 3"),
        ("declare -A m=([up]=7); $B -m ${m[up]}", "7"),
        ("for m in {2..6..2} $(seq 10 5 15) 3{0,1}; do $B -m $m; done", "2 4 6 10 15 30 31"),
        ("for ((m = 1; m <= 4; m *= 2)); do $B -m $m; done", "1 2 4"),
        ("m=1; while [ $m -lt 3 ]; do $B -m $m; let m++; done", "1 2"),
        ("while true; do $B -m 5; done", "5"),
        ("m=9; one() { local m=$1; shift; $B -m $m \"$@\"; }; one 1 -n 2; $B -m $m", "1 9"),
        ("for s in 1,2 3,4; do IFS=, read -r m n <<< \"$s\"; $B -m $n; done", "2 4"),
        ("while read m n; do $B -m $n; done <<END\n1 2\n3 4\nEND", "2 4"),
        ("for s in '1 2' '3 4'; do set -- $s; $B -m $2; done", "2 4"),
        ("s=1x2x3; $B -m ${s%%x*}; $B -m ${s##*x}; $B -m $(echo $s | cut -dx -f2)", "1 3 2"),
        (
            "for m in 1 2 3 4; do [[ $m == 2 ]] && continue; (( m > 3 )) && break; $B -m $m; done",
            "1 3",
        ),
        ("for t in a b; do case $t in a) m=1;; *) m=2;; esac; $B -m $m; done", "1 2"),
        ("m=1; (m=2); echo | m=3; $B -m $m", "1"),
        (
            "options=(-m 3 -n 4); out=$(timeout 9 \"$ROCM/bin/$B\" \"${options[@]}\" --device $GPU)",
            "3",
        ),
        ("line=\"$B -m 3\"; echo $line; eval $line", "3"),
        (
            "export m=4; docker exec box bash -c 'cd /x && hipblaslt-bench -m $m'; ssh box \"$B -m 5\"",
            "4 5",
        ),
        ("tool=$(command -v rocblas-bench); srun -n 1 $tool -f gemm -m 6", "6"),
        ("m=2; if [ -n \"$1\" ]; then m=$1; fi; $B -m $m", "2"),
        ("$FROM_OUTSIDE -f gemm --transposeA T -m 2", "2"),
        ("if [ -d a ]; then B=a/$B; else B=b/$B; fi; $B -m 2", "2"),
        ("m=2; [ -x $B ] || { m=3; exit 1; }; $B -m $m", "2"),
    ];
    for (body, expected) in cases {
        let reading = script(body).accepted().never_says("left out");
        assert_eq!(described(&reading, "m").join(" "), expected, "{body}");
    }
}

#[test]
fn what_is_not_constant_is_left_out() {
    let cases = [
        "$B -m $1",
        "$B -m 2 $EXTRA",
        "$B -m $(nproc)",
        "m=2; if grep -q gfx950 gpus; then m=3; fi; $B -m $m",
        "m=2; while read line; do $B -m $m; m=$((m * 2)); done < sizes",
        "m=2; read m; $B -m $m",
        "line=($B -m 2); [ -e bias ] && line+=(--bias_vector); \"${line[@]}\"",
        "m=2; bash -c 'hipblaslt-bench -m $m'",
        "sizes=($(cat sizes) 2); $B -m ${sizes[1]}",
    ];
    for body in cases {
        let reading = script(&format!("{body}\n$B -m 1"))
            .accepted()
            .says("run.sh:2: ")
            .says("without running");
        assert_eq!(described(&reading, "m"), ["1"], "{body}");
    }
    script("unused() {\n  hipblaslt-bench -m 2\n}\n$B -m 1")
        .accepted()
        .says("run.sh:3: the script does not run it");
    script("$B -m 1\n  -n 2").accepted().says("run.sh:3: it starts with an option");
}

#[test]
fn assumptions_about_the_outside_are_said() {
    let reading =
        script("M=${1:-4}\nif [ -e big ]; then $B -m $M \"$@\"; else $B -m ${SMALL:-2}; fi")
            .accepted();
    assert_eq!(described(&reading, "m"), ["4", "2"]);
    reading
        .says("defaults are assumed for $1, $SMALL")
        .says("no arguments")
        .says("the condition at line 3");
}

#[test]
fn a_script_that_is_not_valid_shell_is_read_line_by_line() {
    let reading = script("hipblaslt-bench -m 1\nfor m in 2; do\nhipblaslt-bench -m $m").accepted();
    assert_eq!(described(&reading.says("line by line").says("run.sh:4: "), "m"), ["1"]);
}

fn sizes_in(script: &str) -> Vec<String> {
    super::described(&super::read_as("run.sh", script, "").accepted(), "m")
}

#[test]
fn brackets_and_keywords_in_messages_do_not_count_as_nesting() {
    let messages =
        "echo -e \"\\033[1mstep (\\033[0m\"; echo see if there is more to do\n".repeat(100);
    assert_eq!(
        sizes_in(&format!("{messages}for m in 8 16; do hipblaslt-bench -m $m; done")),
        ["8", "16"]
    );
}

#[test]
fn nesting_past_the_limit_is_named() {
    for (opening, closing) in [("for m in 8; do\n", "done\n"), ("case $x in a)\n", "esac\n")] {
        let script = format!("{}hipblaslt-bench -m $m\n{}", opening.repeat(26), closing.repeat(26));
        super::read_as("run.sh", script, "").refused().says("blocks nest past the limit");
    }
}

#[test]
fn a_long_script_keeps_its_variables_blocks_and_line_numbers() {
    let filler = "echo one more line of a long script\n".repeat(1000);
    let script = format!(
        "n=4\n{filler}for m in 8 16; do\n{filler}hipblaslt-bench -m $((m * n))\ndone\n{filler}hipblaslt-bench -m $other\n"
    );
    assert_eq!(sizes_in(&script), ["32", "64"]);
    super::read_as("run.sh", script, "").says("run.sh:3005: what follows -m");
}
