//! `tune hipblaslt --tunableop`.

use crate::support::{Ran, Sandbox};
use crate::tune_hipblaslt::{TUNE, library, machine_with};

const VALIDATORS: &str = "Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-
Validator,HIPBLASLT_VERSION,100100-1a2b3c4d
Validator,PT_VERSION,2.9.1
";
const OPTIONS: &str = "--tunableop tuned.csv --validators own.csv";

fn machine(workload: &str, own: &str) -> Sandbox {
    let machine = machine_with(library(), "7.1", workload);
    machine.write("own.csv", own);
    machine
}

/// The rows of a results file, without their times, in order.
fn rows(machine: &Sandbox, file: &str) -> Vec<String> {
    let text = machine.read(file);
    let rows = text.lines().filter(|line| !line.starts_with("Validator,"));
    let mut rows: Vec<_> = rows.map(|row| row.rsplit_once(',').unwrap().0.to_owned()).collect();
    rows.sort();
    rows
}

#[test]
fn each_gpu_gets_the_winners_and_keeps_the_users_rows() {
    let keys = [
        "GemmAndBiasTunableOp_BFloat16_TN,tn_200_8_64_ld_64_64_200",
        "GemmStridedBatchedTunableOp_float_NT,nt_300_8_64_B_4_ld_320_8_300",
        "GemmTunableOp_Half_TN,tn_100_8_64_ld_64_64_100",
        "GemmTunableOp_Half_TN,tn_500_8_64_ld_64_64_500",
        "GemmTunableOp_Half_TN,tn_7_7_7_ld_7_7_7",
        "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e4m3fnuz_BFloat16_TN,tn_400_16_64_ld_64_64_400_rw_1_bias_None",
    ];
    let own = format!(
        "{VALIDATORS}{},Default,1\n{},Gemm_Rocblas_-7,1\n{},Gemm_Hipblaslt_5,1\n",
        keys[2], keys[3], keys[4]
    );
    let workload = [0, 1, 2, 3, 5].map(|place| keys[place]).join("\n");
    // As a spreadsheet saves it.
    let saved = format!("\u{feff}{}", own.replace(',', ";").replace('\n', ";\r\n"));
    let mut machine = machine(&workload, &saved);
    machine.set_gpus(&["gfx942"; 2]);
    machine.write("tuned1.csv", format!("{VALIDATORS}{},Default,1\n", keys[4]));
    machine.perfctl(&format!("{TUNE} {OPTIONS}")).exits(0);
    machine.perfctl("show latest").prints("PYTORCH_TUNABLEOP_FILENAME=");

    let mut solutions = ["Gemm_Hipblaslt_1002"; 6];
    solutions[0] = "Gemm_Hipblaslt_1003";
    solutions[3] = "Gemm_Rocblas_-7";
    for (file, kept) in [("tuned0.csv", "Gemm_Hipblaslt_5"), ("tuned1.csv", "Default")] {
        solutions[4] = kept;
        let expected =
            keys.iter().zip(solutions).map(|(key, solution)| format!("{key},{solution}"));
        assert_eq!(rows(&machine, file), Vec::from_iter(expected));
        assert!(machine.read(file).starts_with(VALIDATORS));
    }
    assert!(machine.path("tuned1.csv.1.bak").exists() && !machine.path("tuned2.csv").exists());
}

#[test]
fn a_log_gets_the_keys_of_the_users_version() {
    for (version, row) in [
        ("2.9.1", "GemmTunableOp_Half_NN,nn_100_128_128_ld_100_128_100,Gemm_Hipblaslt_1002"),
        ("2.6.0", "GemmTunableOp_Half_NN,nn_100_128_128,Gemm_Hipblaslt_NN_1002"),
        ("2.4.0", "GemmTunableOp_Half_NN,nn_100_128_128,Gemm_Hipblaslt_NN_1002"),
    ] {
        let machine = machine("hipblaslt-bench -m 100", &VALIDATORS.replace("2.9.1", version));
        machine.perfctl(&format!("{TUNE} {OPTIONS}")).exits(0);
        assert_eq!(rows(&machine, "tuned0.csv"), [row]);
    }
}

#[test]
fn a_tunableop_file_needs_no_output_option_and_its_winners_are_remembered() {
    let machine = machine("hipblaslt-bench -m 100", VALIDATORS);
    let command = format!("{} {OPTIONS}", TUNE.replace("-o tuning.txt", ""));
    machine.perfctl(&command).exits(0);
    machine.perfctl("show latest").never_says("OVERRIDE_FILE").prints("PYTORCH_TUNABLEOP");
    assert_eq!(rows(&machine, "tuned0.csv").len(), 1);
    assert!(machine.read("tuned.memory.txt").contains("# Tuned: "));
}

#[test]
fn the_workspace_is_one_byte_less_than_pytorchs() {
    for (options, mib) in [
        ("", 32),
        (OPTIONS, 76),
        ("--env HIPBLASLT_WORKSPACE_SIZE=2048", 2),
        ("--env HIPBLASLT_WORKSPACE_SIZE=2048 --workspace 5M", 5),
    ] {
        let machine = machine("GemmTunableOp_Half_TN,tn_100_8_64_ld_64_64_100", VALIDATORS);
        machine.perfctl(&format!("{TUNE} {options}")).exits(0);
        let bytes = ((mib << 20) - 1).to_string();
        assert!(machine.calls().iter().all(|call| call.option("--workspace") == Some(&bytes)));
    }
}

#[test]
fn validators_of_another_library_or_gpu_are_refused_before_tuning() {
    for (own, message, launches) in [
        (VALIDATORS.replace("1a2b3c4d", "0ld"), "PyTorch has hipBLASLt 100100-0ld", 1),
        (VALIDATORS.replace("100100", "100200"), "the client has 100100-1a2b3c4d", 1),
        (VALIDATORS.replace("gfx942", "gfx90a"), "the validators are for gfx90a", 0),
        ("GemmTunableOp_Half_TN,tn_1_1_1".to_owned(), "own.csv has no validators", 0),
    ] {
        let machine = machine("hipblaslt-bench -m 100", &own);
        machine.perfctl(&format!("{TUNE} {OPTIONS}")).exits(2).logs(message);
        assert_eq!(machine.calls().len(), launches);
        assert!(!machine.path("tuned0.csv").exists() && !machine.path("tuning.txt").exists());
    }
}

#[test]
#[ignore = "needs PERFCTL_PYTORCH"]
fn needs_pytorch_to_load_a_file_with_its_own_validators() {
    let python = std::env::var_os("PERFCTL_PYTORCH").expect("this test needs PERFCTL_PYTORCH");
    let machine = machine("hipblaslt-bench -m 100\nhipblaslt-bench -m 200 --bias_vector", "");
    let torch = |code: &str| {
        // With a file name of its own, PyTorch does not ask for a GPU.
        let code =
            format!("from torch.cuda.tunable import *; set_filename('its.csv', False)\n{code}");
        Ran::from(machine.program(&python).arg("-c").arg(code)).exits(0).stdout
    };
    machine.write(
        "own.csv",
        torch("for pair in get_validators(): print('Validator', *pair, sep=',')"),
    );
    machine.perfctl(&format!("{TUNE} {OPTIONS}")).exits(0);
    let loaded = torch(
        "assert read_file('tuned0.csv')\nfor row in sorted(get_results()): print(*row[:3], sep=',')",
    );
    assert_eq!(loaded.lines().collect::<Vec<_>>(), rows(&machine, "tuned0.csv"));
    assert_eq!(loaded.lines().count(), 2);
}
