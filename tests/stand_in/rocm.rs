//! `rocminfo`.

use std::process::ExitCode;

use crate::script::Script;

pub fn product(arch: &str) -> (&'static str, u32) {
    match arch {
        "gfx90a" => ("AMD Instinct MI210", 104),
        "gfx942" => ("AMD Instinct MI300X", 304),
        "gfx950" => ("AMD Instinct MI355X", 256),
        "gfx1100" => ("AMD Radeon RX 7900 XTX", 96),
        "gfx1201" => ("AMD Radeon RX 9070 XT", 64),
        _ => ("AMD Radeon Graphics", 2),
    }
}

/// GPU `i` is at PCI address `0000:(i+1)0:00.0`.
pub fn rocminfo(script: &Script) -> ExitCode {
    if script.gpus.is_empty() {
        println!("\x1b[31mROCk module is NOT loaded, possibly no GPU devices\x1b[0m");
        return ExitCode::FAILURE;
    }
    println!("ROCk module is loaded\n==========\nHSA Agents\n==========");
    println!(
        "*******\nAgent 1\n*******\n  Name:  Some Processor\n  Uuid:  CPU-XX\n  Node:  0\n  Device Type:  CPU"
    );
    for (node, arch) in (1..).zip(&script.gpus) {
        let (name, units) = product(arch);
        let memory = if units == 2 { "APU" } else { "" };
        println!(
            "*******\nAgent {}\n*******\n  Name:  {arch}\n  Uuid:  GPU-{node:016x}\n  Marketing Name:  {name}",
            node + 1
        );
        println!(
            "  Node:  {node}\n  Device Type:  GPU\n  BDFID:  {}\n  Compute Unit:  {units}",
            node << 12
        );
        println!(
            "  Memory Properties:  {memory}\n  ISA Info:\n    ISA 1\n      Name:  amdgcn-amd-amdhsa--{arch}"
        );
    }
    println!("*** Done ***");
    ExitCode::SUCCESS
}
