//! The tests of hipblaslt-bench's YAML.

use super::{described, read, read_as};

#[test]
fn use_ext_selects_the_interface_in_yaml() {
    let cases = [
        ("api_method: 2", "c"),
        ("use_ext: 1", "mix"),
        ("use_ext: 1, use_ext_setproblem: 1", "cpp"),
    ];
    for (keys, interface) in cases {
        let reading =
            read(format!("Tests:\n- {{function: matmul, a_type: f16_r, M: 4, {keys}}}\n"))
                .accepted();
        assert_eq!(described(&reading, "api_method"), [interface]);
    }
}

#[test]
fn a_misspelt_key_stops_a_test_and_an_unknown_one_stops_a_logged_call() {
    read("Tests:\n- {function: matmul, a_type: f16_r, M: 4, trnsA: T}\n")
        .refused()
        .says("did you mean `transA`");
    let record = "- { function: matmul, M: 4, a_type: f16_r, fused_norm: 1, call_count: 1 }\n";
    read(record).refused().says("input:1: unknown key `fused_norm`");
    read_as("input", record, "--ignore fused_norm").accepted();
    read(record.replace("norm: 1", "norm: 0")).accepted().says("`fused_norm`, which is off");
}

#[test]
fn renamed_keys_set_their_fields() {
    let keys = "gsu_vector: 2, wgm_vector: 8, user_allocated_workspace: 64, norm_check: 1, requested_solution_num: 3";
    let reading =
        read(format!("Tests:\n- {{function: matmul, a_type: f16_r, M: 4, {keys}}}\n")).accepted();
    assert_eq!(
        described(&reading, "splitk wgm workspace verify requested_solution"),
        ["2 8 64 true 3"]
    );
}

#[test]
fn lists_and_ranges_give_every_combination() {
    let reading =
        read("Tests:\n- {function: matmul, a_type: f16_r, M: 2..4..2, N: [5, 6], K: 1}\n");
    let mut found = described(&reading.accepted(), "m n initialization");
    found.sort();
    assert_eq!(found, ["2 5 rand_int", "2 6 rand_int", "4 5 rand_int", "4 6 rand_int"]);
}
