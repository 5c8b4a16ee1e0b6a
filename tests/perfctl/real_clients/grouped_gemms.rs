//! Grouped GEMMs in the real hipBLASLt.

use crate::support::{NullGpu, Ran};

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_replay_a_logged_group_as_the_same_group() {
    let groups = [
        "-m 256 -m 512 -m 256 -n 16 -n 0 -n 48 -k 64 -k 128 --lda 256 --lda 640 --bias_vector",
        "-m 128 -n 8 -n 24 -k 64 --batch_count 2 --stride_a 8192 --stride_a 9000",
    ];
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        let client = format!("{version}/hipblaslt-bench");
        let mut log = String::new();
        for group in groups {
            let args = format!("--grouped_gemm {group} --api_method cpp -i 2 -j 1");
            let mut application = gpu.client(&client, &args);
            application.env("HIPBLASLT_LOG_MASK", "96").env("HIPBLASLT_LOG_FILE", "one.log");
            Ran::from(&mut application).exits(0);
            log += &gpu.read("one.log");
            gpu.write("one.log", "");
        }
        gpu.write("app.log", &log);
        let ran = gpu.perfctl(&format!(
            "suite app.log --build-dir {version} --quick --warm --format json \
             --env HIPBLASLT_LOG_MASK=32 --env HIPBLASLT_LOG_FILE=replay-%i.log"
        ));
        let results = ran.exits(0).list("results");
        assert_eq!(results.len(), groups.len());
        assert!(
            results.iter().all(|row| row["status"] == "ok" && row["calls"] == 3),
            "{results:?}"
        );

        // The library's own account of each call, less the client's counts.
        let calls_in = |log: &str| {
            let lines = log.lines().filter(|line| line.starts_with("hipblaslt-bench"));
            let calls = lines.map(|line| line.split(" --cold_iters").next().unwrap().to_owned());
            calls.collect::<std::collections::BTreeSet<_>>()
        };
        let mut replayed = String::new();
        for file in std::fs::read_dir(gpu.path("")).unwrap().flatten() {
            if file.file_name().to_string_lossy().starts_with("replay-") {
                replayed += &gpu.read(file.path());
            }
        }
        assert_eq!(calls_in(&log).len(), groups.len());
        assert_eq!(calls_in(&replayed), calls_in(&log), "{version}");
    }
}
