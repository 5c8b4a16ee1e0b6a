//! The built-in client, with Debian's real libraries.

use std::process::Command;

use serde_json::Value;

use crate::support::{NullGpu, eventually};

const LARGE: &str = "m=8192 n=4100 k=8192 precision=bf16_r";

fn results(gpu: &NullGpu, args: &str) -> Vec<Value> {
    let ran = gpu.perfctl(&format!("{args} --quick --format json"));
    ran.list("results")
}

/// Each has the same status through both clients. If it runs, it has the same solution and time.
fn assert_clients_agree(gpu: &NullGpu, suite: &str) -> usize {
    let [bench, builtin] = ["bench", "builtin"]
        .map(|client| results(gpu, &format!("suite {suite} --client {client}")));
    assert_eq!(bench.len(), builtin.len());
    let mut timed = 0;
    for (bench, builtin) in bench.iter().zip(&builtin) {
        let what = format!("{bench}\n{builtin}");
        // The old release's client needs more memory than the matrices.
        if bench["reason"].as_str().is_some_and(|reason| reason.contains("out of memory")) {
            assert_eq!(builtin["facts"]["checked"], true, "{what}");
            timed += 1;
            continue;
        }
        assert_eq!(bench["status"], builtin["status"], "{what}");
        if bench["status"] != "ok" {
            continue;
        }
        timed += 1;
        assert_eq!([&bench["client"], &builtin["client"]], ["bench", "builtin"]);
        for fact in ["solution_index", "solution_name", "kernel_name"] {
            assert!(!builtin["facts"][fact].is_null(), "{what}");
            assert_eq!(bench["facts"][fact], builtin["facts"][fact], "{what}");
        }
        let [one, other] = [bench, builtin].map(|row| row["median_ns"].as_f64().unwrap());
        assert!((one / other - 1.0).abs() < 0.01, "{what}");
        for row in [bench, builtin] {
            assert_eq!(row["facts"]["checked"], true, "{what}");
            assert!(row["lookup_ns"].as_f64().unwrap() > 0.0);
        }
    }
    timed
}

#[test]
#[ignore = "needs the null GPU, and an optimised build"]
fn slow_every_gemm_of_all_is_checked_and_agrees_with_amds_client() {
    for version in NullGpu::VERSIONS {
        let suite = format!("hipblaslt/all --filter kind=matmul --build-dir {version}");
        assert_eq!(assert_clients_agree(&NullGpu::new("gfx90a"), &suite), 451);
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_agree_with_amds_client_on_layouts_and_epilogues() {
    let suite = "problems:
- kind: matmul
  fields: {m: 520, n: 264, k: 512}
  sweep:
    precision, transA, transB: [[f16_r, N, T], [bf16_r, T, N], [f32_r, T, T]]
    activation_type, bias_vector: [[none, false], [relu, true], [gelu, true], [swish, false], [clamp, true]]
- kind: matmul
  fields: {m: 500, n: 300, k: 256, lda: 512, ldb: 320, ldc: 520, ldd: 520, batch_count: 3, alpha: 2, beta: 0.5}
  sweep: {'c_equal_d, rotating, scaleAlpha_vector': [[true, 0, false], [false, 16, true]]}
- {kind: matmul, fields: {m: 512, n: 256, k: 512, activation_type: gelu, use_e: true, bias_vector: true}}
- {kind: matmul, fields: {m: 512, n: 256, k: 512, activation_type: gelu, use_e: true, gradient: true}}
- {kind: matmul, fields: {m: 512, n: 256, k: 512, a_type: i8_r, b_type: i8_r, c_type: i32_r, d_type: i32_r}}
- {kind: matmul, fields: {m: 512, n: 256, k: 512, precision: i8_r, initialization: rand_int}}
- {kind: matmul, fields: {m: 512, n: 256, k: 512, precision: f64_r}}
- {kind: matmul, fields: {m: 256, n: 16, k: 16384, workspace: 0}}
- kind: matmul
  fields: {m: 512, n: 256, k: 512, transA: T, a_type: f8_r, b_type: f8_r}
  sweep: {'scaleA, scaleB': [[scalar, scalar], [vector, vector]], 'c_type, d_type': [[bf16_r, bf16_r], [f8_r, f8_r]]}
";
    for (arch, version) in [("gfx90a", "old"), ("gfx1201", "new"), ("gfx942", "new")] {
        let gpu = NullGpu::new(arch);
        gpu.write("gemms.yaml", suite);
        let timed = assert_clients_agree(&gpu, &format!("gemms.yaml --build-dir {version}"));
        assert!(timed >= 20, "{timed} on {arch}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_find_each_kind_of_wrong_answer_at_any_size() {
    for (kind, sizes, fault) in [
        ("rows", LARGE, "and should be"),
        ("edge", LARGE, "D[8191, 0] was not written"),
        ("nan", LARGE, "is NaN"),
        ("k", LARGE, "and should be"),
        ("batch", "m=2048 n=512 k=512 batch_count=9", "of batch 8 is"),
        ("overrun", "m=500 n=300 k=256 ldc=512 ldd=512", "wrote outside D"),
        ("overrun", "m=512 n=300 k=256", "wrote past the end of D"),
        ("edge", "m=512 n=256 k=512 precision=i8_r", "and should be"),
    ] {
        let gpu =
            NullGpu::new("gfx90a").with("NULLGPU_WRONG", "Cijk").with("NULLGPU_WRONG_KIND", kind);
        // AMD's client times it, and the built-in one checks it.
        gpu.perfctl(&format!("run matmul {sizes} --build-dir new")).exits(1).prints("wrong answer");
        let row =
            &results(&gpu, &format!("run matmul {sizes} --build-dir new --client builtin"))[0];
        assert!(row["reason"].as_str().unwrap().contains(fault), "{kind}: {row}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_lose_only_the_problem_that_crashes_or_hangs() {
    for (variable, status) in [("CRASH", "failed"), ("FAIL", "failed"), ("HANG", "timeout")] {
        let gpu = NullGpu::new("gfx1100");
        gpu.write(
            "s.yaml",
            "problems: [{kind: matmul, fields: {m: 512, k: 512}, sweep: {n: 76..79}}]",
        );
        let faulty =
            format!("suite s.yaml --build-dir new --env NULLGPU_{variable}=x77x --timeout 4s");
        let plain =
            gpu.perfctl(&format!("{faulty} --client builtin --quick --format json")).exits(1);
        assert_eq!(plain.column("results", "status"), ["ok", status, "ok", "ok"]);
        let gate = gpu.perfctl(&format!("{faulty} --against-env A=1 --format json")).exits(1);
        assert_eq!(gate.column("comparisons", "verdict"), ["failed", "same", "same", "same"]);
        assert!(gate.list("comparisons")[0]["base_ns"].is_number());
        eventually("every client ended", || gpu.survivors().is_empty());
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_take_turns_in_fresh_processes_and_long_ones_for_other_code() {
    let gpu = NullGpu::new("gfx90a");
    let gate = "run matmul m=4096 n=2048 k=4096 --build-dir new --format json";
    let longest_turn = |args: &str| {
        let row = gpu.perfctl(&format!("{gate} {args}")).list("comparisons").remove(0);
        assert_eq!(row["client"], "builtin");
        let log = gpu.take_log();
        let timing = log.processes.iter().filter(|process| !process.kernels.is_empty());
        assert_eq!(timing.count() as u64, 2 * row["launches"].as_u64().unwrap());
        log.processes.iter().filter_map(|process| process.virtual_seconds).fold(0.0, f64::max)
    };
    assert!(longest_turn("--against-env A=1") < 0.05);
    assert!(longest_turn("--against old") > 0.2);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_say_when_the_matrices_do_not_fit() {
    let gpu = NullGpu::new("gfx90a").with("NULLGPU_VRAM_GB", "1");
    let ran = gpu.perfctl("run matmul m=32768 n=32768 k=64 --build-dir new --against-env A=1");
    ran.exits(1).prints("no room for 4.1 GiB");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_point_out_and_to_gate_a_slow_look_up() {
    let gpu = NullGpu::new("gfx1151");
    let shipped = "run matmul m=576 n=176 k=64 precision=f32_r --build-dir new --quick";
    gpu.perfctl(shipped).exits(0).prints("takes longer to choose");
    let gate = "run matmul m=256 n=16 k=256 --build-dir new --env NULLGPU_SLOW_CHOICE=x16x --against-env A=1";
    gpu.perfctl(gate).exits(3).prints("look-up");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_leave_to_amds_client_what_it_cannot_express() {
    let gpu = NullGpu::new("gfx1100");
    gpu.write(
        "s.yaml",
        "problems: [{kind: matmul, fields: {m: 512, n: 128, k: 128}, sweep: {api_method: [c, cpp]}}]",
    );
    let ran = gpu.perfctl("suite s.yaml --build-dir new --against-env A=1 --format json").exits(0);
    let mut clients = ran.column("comparisons", "client");
    clients.sort();
    assert_eq!(clients, ["bench", "builtin"]);
    gpu.perfctl("doctor --build-dir new").exits(0).prints("agrees with hipblaslt-bench");

    for client in ["bench", "builtin"] {
        gpu.perfctl(&format!("run matmul m=512 n=128 k=128 --build-dir new --client {client}"))
            .exits(0);
    }
    gpu.perfctl("compare previous latest").exits(2).prints("one --client");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_compare_a_wheel_with_an_install_and_no_client() {
    let gpu = NullGpu::new("gfx1100").without_clients();
    gpu.write(
        "s.yaml",
        "problems: [{kind: matmul, fields: {m: 512, n: 128, k: 128}, sweep: {flush: [false, true]}}]",
    );
    let wheel = "installs/new/venv/lib/python3.11/site-packages/torch/lib";
    let wheel = glob::glob(&gpu.path(wheel.replace("3.11", "*")).to_string_lossy())
        .unwrap()
        .flatten()
        .next()
        .unwrap();
    for place in [gpu.path("installs/new/venv"), wheel.clone(), wheel.join("libhipblaslt.so")] {
        let ran = gpu.perfctl(&format!("suite s.yaml --quick --build-dir {}", place.display()));
        ran.exits(0).prints("libhipblaslt.so 1.2.").prints("cannot run flush");
    }
    let gate = "suite all --filter 'M<=1024' --build-dir installs/new/venv --against installs/old/rocm --format json";
    let report = gpu.perfctl(gate).json();
    assert!(
        report["context"]["baseline"].as_str().unwrap().contains("libhipblaslt.so.1 1.1."),
        "{report}"
    );
    assert!(!report["comparisons"].as_array().unwrap().is_empty(), "{report}");

    let active = gpu
        .command("run matmul m=512 n=128 k=128 --quick")
        .env("VIRTUAL_ENV", gpu.path("installs/old/venv"))
        .output();
    assert!(
        String::from_utf8(active.unwrap().stdout)
            .unwrap()
            .contains("torch/lib/libhipblaslt.so 1.1.")
    );
}

#[test]
#[ignore = "needs the null GPU and Docker"]
fn needs_nullgpu_and_docker_to_compare_two_images_and_leave_no_container() {
    let gpu = NullGpu::new("gfx1100").with_docker();
    let names = ["old rocm", "new venv"].map(|kind| gpu.make_image(kind));
    let [old, new] = names.each_ref().map(|image| format!("image:{}", image.0));
    let containers = || {
        let format = ["ps", "--all", "--no-trunc", "--format", "{{.Command}}"];
        let listed = gpu.program("docker").args(format).output();
        String::from_utf8(listed.unwrap().stdout).unwrap().matches("lt-client").count()
    };
    let gate =
        format!("run matmul m=1024 n=16 k=1024 --build-dir {new} --against {old} --launches 3");
    let ran = gpu.perfctl(&format!("{gate} --env NULLGPU_WRONG=Cijk --against-env A=1"));
    ran.exits(1)
        .prints("wrong answer")
        .prints("torch/lib/libhipblaslt.so 1.2.")
        .prints("/opt/rocm/lib/");
    assert_eq!(containers(), 0);
    gpu.perfctl(&format!("run matmul m=1024 n=128 k=128 --build-dir image:no-such-{}", names[0].0))
        .exits(2)
        .logs("pull it first");

    let hanging =
        format!("run matmul m=1024 n=128 k=128 --build-dir {new} --env NULLGPU_HANG=Cijk");
    let mut running = gpu.command(&hanging).stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("the run began", || gpu.runs().len() == 2 && containers() == 1);
    running.kill().unwrap();
    running.wait().unwrap();
    eventually("the container went", || containers() == 0);

    // This engine stops between creating a container and starting it.
    let docker = which::which("docker").unwrap();
    let docker = docker.display();
    let stalling =
        format!("[ $1 = run ] || exec {docker} \"$@\"\nshift; {docker} create \"$@\"; sleep 60");
    std::fs::remove_file(gpu.path("bin/docker")).unwrap();
    gpu.script("bin/docker", &stalling);
    let mut running = gpu.command(&hanging).stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("a container was made", || containers() == 1);
    running.kill().unwrap();
    running.wait().unwrap();
    eventually("the container went", || containers() == 0);
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_keep_to_amds_client_where_only_it_loads_what_differs() {
    let gpu = NullGpu::new("gfx1201");
    let patchelf = std::fs::read_link(gpu.path("new")).unwrap().join("../python/bin/patchelf");
    let succeeds = |command: &mut Command| assert!(command.status().unwrap().success());
    for side in ["one", "other"] {
        let source = gpu.write(format!("{side}/extra.c"), format!("int {side};"));
        let library = source.with_file_name("libextra.so");
        succeeds(Command::new("cc").arg("-shared").arg(source).arg("-o").arg(library));
    }
    std::fs::create_dir(gpu.path("client")).unwrap();
    let files = ["client", "new"].map(|folder| gpu.path(folder).join("hipblaslt-bench"));
    succeeds(Command::new(patchelf).args(["--add-needed", "libextra.so", "--output"]).args(files));

    let [one, other] = ["one", "other"].map(|side| gpu.path(side).display().to_string());
    let sides = format!("--env LD_LIBRARY_PATH={one} --against-env LD_LIBRARY_PATH={other}");
    let gate = format!("run matmul m=64 n=16 k=64 --build-dir client {sides} --changed-only");
    let ran = gpu.perfctl(&format!("{gate} --format json")).exits(0);
    assert_eq!(ran.column("comparisons", "client"), ["bench"]);
    assert_eq!(ran.column("comparisons", "verdict"), ["same"]);
}
