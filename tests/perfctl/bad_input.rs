//! Bad input is refused before anything runs, with its place and the nearest valid name.

use crate::support::Sandbox;

#[test]
fn a_bad_suite_names_its_line_and_the_mend() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let cases = [
        ("problems:\n  - kind: gemm\n    fields: {type_A: hlaf}", "bad.yaml:3", "`half`"),
        ("include: [bad.yaml]", "bad.yaml:1", "includes itself"),
        (
            "problems:\n  - kind: matmul\n    sweep: {m: 1..2000, n: 1..2000, k: 1}",
            "bad.yaml:2",
            "limit of 1000000",
        ),
    ];
    for (text, place, mend) in cases {
        machine.write("bad.yaml", text);
        machine.perfctl("suite cpu/all bad.yaml --build-dir build").exits(2).logs(place).logs(mend);
    }
    assert!(machine.runs().is_empty());
}

#[test]
fn a_bad_command_line_names_the_mend() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let cases = [
        ("suite hgem", "`hgemm`"),
        ("run matmul batch_cuont=2", "`batch_count`"),
        ("run --token 'GEMM(M=__import__(\"os\"))'", "bad token"),
        ("run matmul", "hipblaslt-bench was not found"),
        ("run matmul --build-dir build --devices 3", "no GPU 3"),
        ("suite sgemm --filter 'mac_mm>1'", "`mac_m`"),
        ("suite sgemm --build-dir build -o missing/out.json", "create the folder"),
    ];
    for (args, mend) in cases {
        machine.perfctl(args).exits(2).logs(mend);
    }
    assert!(machine.runs().is_empty() && machine.calls().is_empty());
}

#[test]
fn input_past_a_limit_is_refused_within_a_gigabyte() {
    let machine = Sandbox::bare();
    let numbered = |line: fn(u32) -> String| (1..1_000_010).map(line).collect::<String>();
    let wide = |item: &str| format!("[{}]", vec![item; 3000].join(","));
    let cases = [
        (format!("presets: {{a: &a {}, b: {}}}", wide("x"), wide("*a")), "limit of 4000000"),
        (format!("problems: {}", "[".repeat(5000)), "limit of 128"),
        (format!("problems: []\n#{}", "x".repeat(65 << 20)), "limit of 64 MiB"),
        ("problems: [{kind: matmul, sweep: {m: 1..999999999999}}]".to_owned(), "limit of 100000"),
        (format!("problems: [{{kind: matmul, where: '{}'}}]", "(".repeat(9999)), "limit of 500"),
        (format!("GEMM(M={})", "[".repeat(9999)), "limit of 16"),
        (
            "Tests:\n- {function: matmul, a_type: f16_r, M: 1..9999, N: 1..9999}".to_owned(),
            "limit of 1000000",
        ),
        ("m,n,k\n".to_owned() + &numbered(|m| format!("{m},2,3\n")), "limit of 1000000"),
        (numbered(|m| format!("hipblaslt-bench -m {m} -k 3\n")), "limit of 1000000"),
        ("#!/bin/sh\nx=1; while :; do x=$x$x; done".to_owned(), "limit of 4000000 words"),
        ("#!/bin/sh\nf() { f; }; f".to_owned(), "limit of 100"),
        ("include: input\nTests:\n- {function: matmul}".to_owned(), "includes loop"),
    ];
    for (text, limit) in cases {
        machine.write("input", text);
        let mut capped = machine.program("sh");
        capped.args([
            "-c",
            "ulimit -v 1000000; exec \"$0\" suite input --dry-run",
            env!("CARGO_BIN_EXE_perfctl"),
        ]);
        crate::support::Ran::from(&mut capped).exits(2).logs(limit);
    }
}
