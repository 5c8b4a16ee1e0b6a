//! `--pin-clocks`, against SMI tools that number the cards in the opposite order to HIP.

use crate::support::{Fault, Rule, Sandbox, Script};

const AMD_SMI: &str = r#"case $1 in
list) printf 'GPU: 0\n    BDF: 0000:20:00.0\nGPU: 1\n    BDF: 0000:10:00.0\n' ;;
metric) echo "    PERF_LEVEL: AMDSMI_DEV_PERF_LEVEL_$(cat "$HOME/level$3")" ;;
set) echo "$3 $5" >>"$HOME/changes"; [ $4 = --perf-level ] && echo $5 >"$HOME/level$3" || echo DETERMINISM >"$HOME/level$3" ;;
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
    machine.perfctl(RUN).exits(0).says("left GPU 0 pinned");
    assert_eq!(machine.read("level1"), "LOW\n");
    machine.perfctl(RUN).exits(0).never_says("pinned");
}

#[test]
fn a_refusal_stops_the_run_even_when_the_tool_exits_with_0() {
    let machine = machine_with("tools/smi", ROCM_SMI);
    machine.perfctl(&format!("{RUN} --pin_clocks")).exits(2).says("neither amd-smi nor rocm-smi");
    let pinned = format!("{RUN} --pin_clocks --rocm_smi tools/smi");
    machine.perfctl(&pinned).exits(0);
    assert_eq!(machine.read("changes"), "1 high\n1 low\n");
    machine.write("refuse", "");
    machine.perfctl(&pinned).exits(2).says("Permission denied");
    assert_eq!(machine.calls().len(), 1);
}
