//! `--filter` on a suite of several kinds.

use crate::support::Sandbox;

const SUITE: &str = "problems:
  - {kind: gemm, sweep: {scheduler: [Priority, Cooperative]}}
  - {kind: matmul, fields: {m: 64, n: 128, k: 128}}
  - {kind: amax}";

fn machine() -> Sandbox {
    let machine = Sandbox::bare();
    machine.write("mixed.yaml", SUITE);
    machine
}

/// The places in the suite of the problems that the filter keeps.
fn kept(machine: &Sandbox, filter: &str) -> Vec<usize> {
    let all = machine.plan("suite mixed.yaml --arch gfx942");
    let kept = machine.plan(&format!("suite mixed.yaml --arch gfx942 --filter '{filter}'"));
    (0..all.len()).filter(|place| kept.contains(&all[*place])).collect()
}

#[test]
fn a_kind_that_lacks_the_field_fails_the_comparison_and_passes_its_negation() {
    let machine = machine();
    assert_eq!(kept(&machine, "scheduler=Cooperative"), [1]);
    assert_eq!(kept(&machine, "not (scheduler=Cooperative)"), [0, 2, 3]);
    assert_eq!(kept(&machine, "scheduler!=Cooperative"), [0, 2, 3]);
    assert_eq!(kept(&machine, "not mac_m>8"), [2, 3]);
    assert_eq!(kept(&machine, "scheduler=Priority or a_type=f16_r"), [0, 2]);
    assert_eq!(kept(&machine, "kind=amax or instCount>5"), [3]);
}

#[test]
fn a_misspelling_is_an_error_wherever_it_stands() {
    let machine = machine();
    for (filter, mend) in [
        ("M>0 or schedular=Priority", "`scheduler`"),
        ("M<0 and a_typ=f16_r", "`a_type`"),
        ("not (schedular=Priority)", "`scheduler`"),
        ("M>0 or scheduler!=Prority", "`Priority`"),
        ("M>0 or mac_m*mac_nn>4", "`mac_n`"),
        ("not amx", "`amax`"),
    ] {
        machine
            .perfctl(&format!("suite mixed.yaml --dry-run --filter '{filter}'"))
            .exits(2)
            .says(mend);
    }
}

#[test]
fn ids_and_kinds_can_be_excluded() {
    let machine = machine();
    let all = machine.plan("suite mixed.yaml --arch gfx942");
    let id = &all[1]["id"].as_str().unwrap()[..8];
    for filter in [format!("not {id}"), format!("!{id}"), format!("id!={id}")] {
        assert_eq!(kept(&machine, &filter), [0, 2, 3]);
    }
    assert_eq!(kept(&machine, &format!("not {id},amax")), [0, 2]);
    assert_eq!(kept(&machine, &format!("gemm, not {id}")), [0]);
    assert_eq!(kept(&machine, &format!("id={id} or kind=amax")), [1, 3]);
}

#[test]
fn a_type_is_not_taken_for_an_id() {
    for filter in ["f8", "bf16", "!f16"] {
        let list = format!("suite mixed.yaml --list --filter '{filter}'");
        machine().perfctl(&list).exits(2).says("is a data type");
    }
}

#[test]
fn a_leading_dimension_that_is_left_out_has_its_usual_value() {
    assert_eq!(kept(&machine(), "lda=64"), [2]);
    assert_eq!(kept(&machine(), "kind=amax or kind=matmul and lda % 8 != 0"), [3]);
}
