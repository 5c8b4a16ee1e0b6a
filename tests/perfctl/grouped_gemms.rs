//! Grouped GEMMs as problems.

use serde_json::Value;

use crate::support::Sandbox;

/// What hipBLASLt 7.2.4 logged under mask 96 for two calls, less the settings that were off.
const LOG: &str = "\
hipblaslt-bench --api_method cpp --grouped_gemm  -m 256 -n 16 -k 64 --lda 512 --ldb 64 --ldc 256 --ldd 256 --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0 -m 256 -n 48 -k 64 --lda 256 --ldb 64 --ldc 256 --ldd 256 --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0 --alpha 1.000000 --beta 0.000000 --transA N --transB N --batch_count 1 --a_type f16_r --b_type f16_r --c_type f16_r --d_type f16_r --scale_type f32_r --bias_type f32_r   --compute_type f32_r --algo_method index --solution_index 95221 --any_stride --rotating 0 --cold_iters 1 --iters 3
- { function: matmul, grouped_gemm:  m: 256, n: 16, k: 64, lda: 512, ldb: 64, ldc: 256, ldd: 256, stride_a: 0, stride_b: 0, stride_c: 0, stride_d: 0, m: 256, n: 48, k: 64, lda: 256, ldb: 64, ldc: 256, ldd: 256, stride_a: 0, stride_b: 0, stride_c: 0, stride_d: 0, alpha: 1.000000, beta: 0.000000, transA: N, transB: N, batch_count: 1, a_type: f16_r, b_type: f16_r, c_type: f16_r, d_type: f16_r, scale_type: f32_r, bias_type: f32_r, aux_type: f32_r, compute_type: c_f32_r, algo_method: 2, solution_index: 95221, any_stride: true, rotating: 0, cold_iters: 1, iters: 3, call_count: 2 }
";
/// What its client printed for that group.
const OUTPUT: &str = "\
[0]:transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,hipblaslt-Gflops,hipblaslt-GB/s,us
    N,N,2,1,(256,256),(16,48),(64,64),1,(512,256),(32768,16384),0,(64,64),(1024,3072),(256,256),(4096,12288),(256,256),(4096,12288),f16_r,f16_r,f16_r,f16_r,f32_r,174.763,8.26518,12
";
const GROUP: &str = "256x16x64:lda=512,256x48x64";

fn only(machine: &Sandbox, command: &str) -> Value {
    let mut problems = machine.plan(&format!("{command} --arch gfx942"));
    assert_eq!(problems.len(), 1, "{command}: {problems:?}");
    problems.remove(0)
}

#[test]
fn a_log_a_script_a_suite_and_a_command_line_give_the_same_group() {
    let machine = Sandbox::bare();
    machine.write("app.log", LOG);
    let logged = only(&machine, "suite app.log --warm");
    assert_eq!([&logged["fields"]["group"], &logged["calls"]], [&Value::from(GROUP), &2.into()]);
    let argv = logged["argv"].to_string().replace("\",\"", " ");
    let members = "--grouped_gemm -m 256 -n 16 -k 64 --lda 512 -m 256 -n 48 -k 64 --lda 256";
    assert!(argv.contains(members) && argv.matches(" -m ").count() == 2, "{argv}");

    machine.write(
        "run.sh",
        "hipblaslt-bench -m 256 -n 16 -n 48 -k 64 --lda 512 --lda 1 --grouped_gemm",
    );
    let suite = "problems: [{kind: matmul, fields: {group: ['256x16x64:lda=512', [256, 48, 64]]}}]";
    machine.write("suite.yaml", suite);
    machine.perfctl("suite app.log --warm --write-suite written.yaml").exits(0);
    let others = [
        "suite run.sh".to_owned(),
        "suite suite.yaml".to_owned(),
        "suite written.yaml".to_owned(),
        "run matmul m=256 k=64 group=16:lda=512,48".to_owned(),
        format!("run --token \"{}\"", logged["token"].as_str().unwrap()),
    ];
    for command in others {
        assert_eq!(only(&machine, &command)["key"], logged["key"], "{command}");
    }
    assert_ne!(only(&machine, "run matmul m=256 k=64 group=48,16:lda=512")["key"], logged["key"]);
}

#[test]
fn a_groups_speed_counts_every_member_and_its_saved_output_is_the_same_problem() {
    let machine = Sandbox::with_gpus(&["gfx90a"]);
    machine.write("out.txt", OUTPUT);
    machine.script("replay/hipblaslt-bench", "[ \"$1\" = --help ] || cat out.txt");
    let run = format!("run matmul group={GROUP} --build-dir replay");
    let ran = machine.perfctl(&format!("{run} --format json")).exits(0);
    assert!((ran.list("results")[0]["gflops"].as_f64().unwrap() - 174.763).abs() < 0.01, "{ran}");
    machine.perfctl("show latest").prints("256x(16..48)x64 group of 2");
    assert_eq!(machine.perfctl("compare out.txt latest --format json").json()["compared"], 1);
    machine.perfctl("run matmul 256x16x64 lda=512 --build-dir build").exits(0);
    machine.perfctl("compare out.txt latest").exits(2).logs("no problem in common");
}

#[test]
fn a_group_that_is_unclear_or_that_the_client_would_cut_short_is_not_run() {
    let machine = Sandbox::with_gpus(&["gfx90a"]);
    let refused = [
        ("group=8", "list each member's n"),
        ("group=0,0", "every member of the group is empty"),
        ("group=16x64,8", "N or MxNxK"),
        ("group=16:alpha=2,8", "not `alpha`"),
        ("group=64x16x64 m=512", "leave out the field m"),
    ];
    for (fields, message) in refused {
        machine.perfctl(&format!("run matmul {fields} --dry-run")).exits(2).logs(message);
    }
    let many = vec!["16"; 33].join(",");
    let ran = machine.perfctl(&format!("run matmul group={many} --build-dir build --format json"));
    assert_eq!(ran.prints("at most 32").column("results", "status"), ["skipped"]);
}
