//! Each problem is spelt for the client's own version, or skipped.

use crate::support::{Sandbox, Script};

fn planned(help: &str, problem: &str) -> String {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build("build", Script { help: help.to_owned(), ..Script::default() });
    machine.perfctl(&format!("run {problem} --build-dir build --dry-run")).exits(0).stdout
}

#[test]
fn rocm_6_3_gets_letters_for_scales_and_plain_8_bit_names() {
    let plain = "sizem sizen sizek transA transB a_type b_type c_type d_type compute_type initialization iters cold_iters";
    let mut help: String =
        plain.split(' ').map(|name| format!("--{name} <value>  Sets it.\n")).collect();
    help +=
        "--scaleA <value>  s = scalar, v = vector.\n--workspace <value>  (Default value is: 0)\n";
    let line = planned(&help, "matmul a_type=f8_fnuz_r scaleA=vector");
    for words in ["--a_type f8_r ", "--scaleA v ", "--workspace 134217728 "] {
        assert!(line.contains(words), "{line}");
    }
    for field in ["flush=true", "initialization=norm_dist", "transA=C"] {
        assert!(
            planned(&help, &format!("matmul {field}")).contains(&format!("cannot express {field}"))
        );
    }
}

#[test]
fn an_older_rocroller_gets_switches_for_paths() {
    let newest = planned("", "gemm");
    let names = newest.split(' ').filter_map(|word| Some(word.split_once('=')?.0));
    let kept = names.filter(|name| !["--load_A", "--store", "--tailLoops"].contains(name));
    let help = kept.chain(["--loadLDS_A", "--direct2LDS_A", "--storeLDS_D", "--streamKTwoTile"]);
    let help = help.collect::<Vec<_>>().join("\n");
    let line = planned(&help, "gemm load_A=BufferToLDS streamK=TwoTile");
    for words in ["--loadLDS_A=True --direct2LDS_A=True", "--streamK=True --streamKTwoTile=True"] {
        assert!(line.contains(words), "{line}");
    }
    assert!(!line.contains("tailLoops") && !line.contains("workgroup_size"), "{line}");
    assert!(planned(&help, "gemm tailLoops=false").contains("cannot express tailLoops=False"));
}

#[test]
fn rocrollers_rotating_buffer_is_passed_and_named_only_when_it_is_set() {
    let machine = Sandbox::bare();
    let unset = machine.plan("run gemm --arch gfx942").remove(0);
    let set = machine.plan("run gemm rotating_buff_size=0 --arch gfx942").remove(0);
    for key in ["argv", "token", "run_invariant_token"] {
        assert!(!unset[key].to_string().contains("rotating"), "{key}");
        assert!(set[key].to_string().contains("rotating_buff_size=0"), "{key}");
    }
    assert!(set["id"] != unset["id"] && set["key"] != unset["key"]);
}
