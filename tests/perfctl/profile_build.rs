//! `profile build`, with a shell script for TensileCreateLibrary: on the host, and in real containers.

use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Sandbox, Script, eventually, quoted};

/// What it does depends on the job count: 3 fails, 4 holds memory, 5 finds no logic and 9 hangs.
const CREATE_LIBRARY: &str = r#"echo "$@" >args; mkdir -p "$2/library"; cat "$PYTHONPATH/version" >"$2/library/TensileLibrary.dat"
touch "$1/written" 2>/dev/null && echo writable >>args
case "$*" in
*--jobs=3*) echo 'Tensile::FATAL: no compiler'; exit 255 ;;
*--jobs=4*) "$PYTHONPATH/memory-hog" --children 4 --megabytes 200 || exit ;;
*--jobs=5*) echo '# LibraryLogicFiles: found 0 files' ;;
*--jobs=9*) sleep 300 ;;
*--jobs=1*) sleep 2 ;;
esac
echo '# Linking elapsed time = nan secs'
echo '# Kernel Building elapsed time = 0.5 secs'"#;

pub fn machine_with(script: &str) -> Sandbox {
    let machine = Sandbox::bare();
    machine.script("my,code/Tensile/bin/TensileCreateLibrary", script);
    machine.write("my,code/version", "first");
    machine.write("my,code/Logic/asm_full/logic.yaml", "");
    machine.install(&["hog/memory-hog"], Script::default());
    assert!(
        Command::new("cp")
            .arg(machine.path("hog/memory-hog"))
            .arg(machine.path("my,code"))
            .status()
            .unwrap()
            .success()
    );
    machine
}

fn assert_holds_800_mb(build: &Value) {
    let peak = build["peak_bytes"].as_f64().unwrap();
    println!("peak: {peak}");
    assert!((peak / 8e8 - 1.0).abs() < 0.1 && build["cpu_s"].as_f64().unwrap() > 0.0, "{build}");
}

fn outputs(machine: &Sandbox, file: &str) -> Vec<std::path::PathBuf> {
    glob::glob(&format!(
        "{}/launches/*/*.out/{file}",
        machine.runs().iter().rfind(|run| run.join("run.json").exists()).unwrap().display()
    ))
    .unwrap()
    .flatten()
    .collect()
}

#[test]
fn the_grid_goes_on_past_failures_and_recommends_what_fits() {
    let machine = machine_with(CREATE_LIBRARY);
    let ran = machine
        .perfctl(
            "profile build --jobs 1,2,3,4,5 --arch 'gfx90a;gfx942' --memory 500M --format json",
        )
        .exits(1);
    assert_eq!(ran.column("builds", "status"), ["ok", "ok", "failed", "ok", "failed"]);
    let builds = ran.list("builds");
    assert_holds_800_mb(&builds[3]);
    assert!(builds[0]["library_bytes"] == 5 && builds[0]["phases"]["Kernel Building"] == 0.5);
    assert_eq!(ran.list("recommended")[0]["jobs"], 2);
    assert!(
        machine
            .read(&outputs(&machine, "args")[0])
            .contains("--jobs=1 --architecture=gfx90a;gfx942")
    );
    machine
        .perfctl("show latest")
        .prints("no compiler")
        .prints("the library is empty")
        .prints("Scaling: speed-up")
        .prints("use --jobs=2");
}

#[test]
fn a_branch_is_really_built_and_runs_can_be_compared() {
    let machine = machine_with(CREATE_LIBRARY);
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qam change";
    let history = format!(
        "cd my,code && git init -q && git add Tensile version && {commit} && git branch old && echo second >version && {commit}"
    );
    Ran::from(machine.program("sh").args(["-c", &history])).exits(0);
    for (branch, bytes) in [("--branch old", 5), ("", 7)] {
        assert_eq!(
            machine
                .perfctl(&format!("profile build --jobs 2 --launches 2 {branch} --format json"))
                .exits(0)
                .list("builds")[0]["library_bytes"],
            bytes
        );
    }
    assert_eq!(
        machine.perfctl("compare previous latest --format json").list("comparisons")[0]["launches"],
        2
    );
    machine.write("other/Logic/asm_full/logic.yaml", "");
    machine.perfctl("profile build").exits(2).logs("other/Logic/asm_full").logs("--logic");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_for_a_compressed_code_object_whose_kernels_are_counted() {
    let library = "packages/new/usr/lib/x86_64-linux-gnu/hipblaslt/library";
    let objects = crate::support::entries(&crate::support::null_gpu::cache().join(library), ".co");
    assert!(std::fs::read(&objects[0]).unwrap().starts_with(b"CCOB"));
    let machine =
        machine_with(&format!("mkdir -p $2/library; cp {} $2/library", quoted(&objects[0])));
    let builds = machine.perfctl("profile build --jobs 2 --format json").exits(0).list("builds");
    assert!(builds[0]["kernels"].as_u64() > Some(1), "{}", builds[0]);
}

/// Two tags of an image that holds busybox and the libraries of the stand-in.
struct Images(String);

fn docker(args: &str) -> String {
    Ran::from(Command::new("sh").args(["-c", &format!("docker {args}")])).exits(0).stdout
}

impl Images {
    fn new(machine: &Sandbox) -> Self {
        let name = format!("perfctl-test-{}", std::process::id());
        let libraries =
            "ldd my,code/memory-hog | grep -o '/[^ ]*' | xargs -I{} cp --parents -L {} root";
        let fill = format!(
            "mkdir -p root/bin && cp \"$(command -v busybox)\" root/bin && for tool in sh cat mkdir sleep touch; do ln -s busybox root/bin/$tool; done && {libraries}"
        );
        Ran::from(machine.program("sh").args(["-c", &fill])).exits(0);
        Ran::from(machine.program("tar").args(["-C", "root", "-cf", "root.tar", "."])).exits(0);
        ["6.2.4", "7.0"].iter().for_each(|tag| {
            drop(docker(&format!("import {} {name}:{tag}", quoted(&machine.path("root.tar")))))
        });
        Self(name)
    }

    fn containers(&self) -> usize {
        docker(&format!("ps -aq --filter ancestor={0}:6.2.4 --filter ancestor={0}:7.0", self.0))
            .lines()
            .count()
    }
}

impl Drop for Images {
    fn drop(&mut self) {
        let _ = Command::new("docker")
            .args(["rmi", "-f"])
            .args(["6.2.4", "7.0"].map(|tag| format!("{}:{tag}", self.0)))
            .output();
    }
}

#[test]
#[ignore = "needs Docker and a static busybox"]
fn needs_docker_to_run_a_grid_and_leave_no_container() {
    let machine = machine_with(CREATE_LIBRARY);
    let images = Images::new(&machine);
    let command = |args: &str| {
        machine.command(&format!("profile build --image {} --format json {args}", images.0))
    };
    let run = |args: &str| {
        let ran = Ran::from(&mut command(args));
        assert_eq!(images.containers(), 0, "{args}");
        ran
    };
    run("--tags 6.2,7.0").exits(2).logs(":6.2;");
    assert!(machine.runs().is_empty());

    let ran = run("--tags 6.2.4,7.0 --jobs 2,4").exits(0);
    assert_eq!(ran.column("builds", "tag"), ["6.2.4", "6.2.4", "7.0", "7.0"]);
    assert_holds_800_mb(&ran.list("builds")[3]);
    assert!(outputs(&machine, "args").iter().all(|args| !machine.read(args).contains("writable")));

    let ran = run("--tags 7.0 --jobs 3,4,6 --memory-limit 300M")
        .exits(1)
        .prints("no compiler")
        .prints("out of memory");
    assert_eq!(ran.column("builds", "status"), ["failed", "failed", "ok"]);
    assert_eq!(run("--tags 7.0 --jobs 9 --timeout 5").column("builds", "status"), ["timeout"]);

    for signal in [libc::SIGINT, libc::SIGKILL] {
        let runs = machine.runs().len();
        let running = machine.started(&mut command("--tags 7.0 --jobs 9"), 0);
        eventually("the build has begun", || {
            machine.runs().get(runs).is_some_and(|run| run.join("run.json").exists())
                && !outputs(&machine, "args").is_empty()
        });
        running.signal(signal);
        eventually("the watcher has ended", || machine.survivors().is_empty());
        assert_eq!(images.containers(), 0);
    }

    // As when the watchdog was killed too. No process started at the time 0 with this id.
    let place = format!("$(uname -n):$(readlink /proc/self/ns/pid):{}", std::process::id());
    docker(&format!("create --label \"perfctl.owner={place}:0\" {}:7.0 /bin/sh", images.0));
    let ran = run("--tags 7.0 --jobs 2").exits(0);
    assert_eq!(images.containers(), 0);
    ran.logs("an earlier run left");
}
