//! `--pin-clocks`, against SMI tools that number the cards in the opposite order to HIP.

use crate::support::{Fault, Rule, Sandbox, Script};

/// A card refuses what the file `refuses` names. As with the real tool, that exits with 0, and a
/// refused clock leaves the level at determinism.
const AMD_SMI: &str = r#"cd "$HOME"; case $1 in
list) printf 'GPU: 0\n    BDF: 0000:20:00.0\nGPU: 1\n    BDF: 0000:10:00.0\n' ;;
metric) echo "    PERF_LEVEL: AMDSMI_DEV_PERF_LEVEL_$(cat level$3)" ;;
set)
    [ $4 = --perf-determinism ] && echo DETERMINISM >level$3
    echo "$*" | grep -qsf refuses && echo "[AMDSMI_STATUS_NOT_SUPPORTED] Unable to set $5" && exit
    [ $4 = --perf-level ] && echo $5 >level$3
    echo $3 $5 $6 $7 >>changes; echo "Successfully set $5" ;;
esac"#;

const ROCM_SMI: &str = r#"case $1$3 in
--showbus) printf 'GPU[0]\t\t: PCI Bus: 0000:20:00.0\nGPU[1]\t\t: PCI Bus: 0000:10:00.0\n' ;;
-d--showperflevel) echo "GPU[$2]		: Performance Level: $(cat "$HOME/level$2")" ;;
*) [ -e "$HOME/refuse" ] && echo 'Permission denied' && exit; echo "$2 $4" >>"$HOME/changes"; echo $4 >"$HOME/level$2" ;;
esac"#;

const RUN: &str = "run matmul --build-dir build --launches 1";

fn machine_with(tool: &str, body: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"; 2]);
    machine.build("build", Script::with([Rule::fault("-m 1 ", Fault::Hang)]));
    machine.script(tool, body);
    machine.write("level0", "AUTO");
    machine.write("level1", "LOW");
    machine
}

#[test]
fn the_card_in_use_is_pinned_and_put_back_on_every_exit() {
    let machine = machine_with("bin/amd-smi", AMD_SMI);
    machine.perfctl(&format!("{RUN} --pin-clocks")).exits(0);
    machine
        .started(
            &mut machine.command(&format!("{RUN} m=1 --pin-clocks --devices 1 --clock-mhz 1900")),
            1,
        )
        .signal(libc::SIGTERM)
        .exits(143);
    assert_eq!(machine.read("changes"), "1 HIGH\n1 LOW\n0 1900\n0 AUTO\n");

    machine
        .started(&mut machine.command(&format!("{RUN} m=1 --pin-clocks")), 1)
        .signal(libc::SIGKILL);
    assert_eq!(machine.read("level1"), "HIGH\n");
    machine.perfctl(RUN).exits(0).logs("left GPU 0 pinned");
    assert_eq!(machine.read("level1"), "LOW\n");
    machine.perfctl(RUN).exits(0).never_says("pinned");
}

#[test]
fn a_refusal_stops_the_run_even_when_the_tool_exits_with_0() {
    let machine = machine_with("tools/smi", ROCM_SMI);
    machine.perfctl(&format!("{RUN} --pin_clocks")).exits(2).logs("neither amd-smi nor rocm-smi");
    let pinned = format!("{RUN} --pin_clocks --rocm_smi tools/smi");
    machine.perfctl(&pinned).exits(0);
    assert_eq!(machine.read("changes"), "1 high\n1 low\n");
    machine.write("refuse", "");
    machine.perfctl(&pinned).exits(2).logs("Permission denied").logs("run as root");
    assert_eq!(machine.calls().len(), 1);
}

#[test]
fn a_card_gets_the_best_method_that_it_accepts() {
    let machine = machine_with("tools/smi", AMD_SMI);
    machine.write("level1", "AUTO");
    machine.write(
        "sysroot/sys/bus/pci/devices/0000:10:00.0/pp_dpm_sclk",
        "S: 95Mhz *\n0: 500Mhz\n1: 2100Mhz\n",
    );
    let cases = [
        ("HIGH", "performance determinism at 2100 MHz", "1 2100\n1 AUTO\n"),
        (
            "HIGH\ndeterminism",
            "a soft limit of 2100 MHz",
            "1 AUTO\n1 MANUAL\n1 sclk max 2100\n1 sclk min 2100\n1 AUTO\n",
        ),
    ];
    for (refused, method, changes) in cases {
        machine.write("refuses", refused);
        machine.write("changes", "");
        machine.perfctl(&format!("{RUN} --pin_clocks --amd_smi tools/smi")).exits(0).logs(method);
        assert_eq!(machine.read("changes"), changes);
    }
}

#[test]
fn a_refused_clock_is_not_taken_for_a_pinned_one() {
    let machine = machine_with("bin/amd-smi", AMD_SMI);
    machine.write("refuses", "9999");
    machine
        .perfctl(&format!("{RUN} --pin-clocks --clock-mhz 9999"))
        .exits(2)
        .logs("Unable to set 9999")
        .logs("another --clock-mhz")
        .never_says("as root");
    assert_eq!(machine.read("level1"), "LOW\n");
    assert!(machine.calls().is_empty());
}

#[test]
fn every_signal_that_would_end_perfctl_puts_the_clocks_back() {
    let machine = machine_with("bin/amd-smi", AMD_SMI);
    for signal in [libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM, libc::SIGXCPU] {
        // A shell ignores SIGQUIT in what it starts in the background, and perfctl would inherit that.
        let mut command = machine.program("env");
        command.args(["--default-signal", env!("CARGO_BIN_EXE_perfctl")]);
        command.args(RUN.split(' ')).args(["m=1", "--pin-clocks"]);
        machine.started(&mut command, 1).signal(signal).exits(128 + signal);
        assert_eq!(machine.read("level1"), "LOW\n");
    }
}
