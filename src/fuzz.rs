//! Feeds each parser mutations of real inputs. Any answer will do, but no panic and no stall.
//!
//! `PERFCTL_FUZZ_SECONDS` is the time for each parser; without it, each gets a fixed few hundred inputs.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::clients::rocroller::result;
use crate::clients::tensile::logic::Logic;
use crate::clients::tensile::{check, effort::Effort};
use crate::goals::tune_config::base::Base;
use crate::problem::{Arch, Problem, token};
use crate::suite::{Filter, Loader, Plan, workload};
use crate::text::files_under;

const MOST_SEED_BYTES: usize = 8000;
const STALL: Duration = Duration::from_secs(60);
const WORDS: &[&str] = &[
    "\n",
    "\r",
    "\\\n",
    ",",
    ";",
    ":",
    "'",
    "\"",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "-",
    "--",
    "=",
    " ",
    "\t",
    "#",
    "é",
    "\u{feff}",
    "0",
    "-1",
    "1e999",
    "nan",
    "18446744073709551615",
    "4294967296",
    "..",
    "*a",
    "&a ",
    "<<: ",
    "null",
    "_",
    "|",
    "$",
];

fn seeds(folder: &str) -> Vec<Vec<u8>> {
    let corpus =
        PathBuf::from(std::env::var_os("PERFCTL_CORPUS").expect("this test needs PERFCTL_CORPUS"));
    let files = files_under(&corpus.join(folder))
        .into_iter()
        .filter(|file| file.extension().is_some_and(|ending| ending != "json" && ending != "md"));
    files
        .map(|file| std::fs::read(file).unwrap().into_iter().take(MOST_SEED_BYTES).collect())
        .collect()
}

fn fuzz(name: &str, seeds: &[Vec<u8>], parse: impl Fn(&str, &Path) + std::panic::RefUnwindSafe) {
    let seconds: Option<f64> =
        std::env::var("PERFCTL_FUZZ_SECONDS").ok().map(|seconds| seconds.parse().unwrap());
    let mut random =
        if seconds.is_some() { fastrand::Rng::new() } else { fastrand::Rng::with_seed(1) };
    let (started, dir, mut count) = (Instant::now(), tempfile::tempdir().unwrap(), 0);
    while seconds.map_or(count < 300, |seconds| started.elapsed().as_secs_f64() < seconds) {
        let mut input = random.choice(seeds).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let span = |random: &mut fastrand::Rng, length: usize| {
                let (start, most) = (random.usize(..=length), [0, 1, 4, 40][random.usize(..4)]);
                start..length.min(start + random.usize(..=most))
            };
            let other = random.choice(seeds).unwrap();
            let piece = match random.u8(..4) {
                0 => Vec::new(),
                1 => other[span(&mut random, other.len())].to_vec(),
                _ => random.choice(WORDS).unwrap().as_bytes().to_vec(),
            };
            input.splice(span(&mut random, input.len()), piece);
        }
        let (text, path, began) =
            (String::from_utf8_lossy(&input), dir.path().join("input"), Instant::now());
        std::fs::write(&path, &input).unwrap();
        assert!(
            std::panic::catch_unwind(|| parse(&text, &path)).is_ok() && began.elapsed() < STALL,
            "{name}: {text:?}"
        );
        count += 1;
    }
    println!("{name}: {count} inputs");
}

fn plan_of(path: &Path) -> anyhow::Result<()> {
    let mut sweeps = Loader::new(&Arch::assumed(), &workload::Options::default())
        .load(&path.to_string_lossy())?;
    sweeps.retain(|sweep| sweep.size() < 100);
    Plan::expand(&sweeps, &Filter::default())?
        .problems()
        .for_each(|problem| drop((problem.title(), problem.work(), problem.token())));
    Ok(())
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn what_users_write() {
    let gemm = Problem::new(token::parse("GEMM()").unwrap(), Vec::new()).unwrap();
    let tokens = [
        gemm.token().unwrap().into(),
        "Matmul(m=4, lda=None, alpha=-1e-05, transA='T', batch_count=2)".into(),
        "GEMM(version='a\\x41', padLDS_A=(1, 2))".into(),
    ];
    fuzz("tokens", &tokens, |text, _| {
        drop(token::parse(text).and_then(|spec| Problem::new(spec, Vec::new())))
    });
    let filters = [
        "M>=4096 and not (type_A = 'half' or -N % 2e-1 != 0)",
        "ab12,gemm",
        "kind=api-overhead || prefetch",
    ]
    .map(Vec::from);
    fuzz("filters", &filters, |text, _| {
        drop(
            Filter::parse(&[text.to_owned()])
                .and_then(|filter| filter.apply(vec![&gemm], |problem| problem)),
        )
    });
    let mut workloads = seeds("hipblaslt/workloads");
    workloads.extend(
        [
            "Sizes\nm;n;k;trans;calls\n4.096;2;3;TN;1\n",
            "Tests:\n- {function: {matmul: [{a_type: f16_r}]}, M: 1..3, matrix_size: [{N: 2}]}",
        ]
        .map(Vec::from)
        .into_iter()
        .cycle()
        .take(8),
    );
    fuzz("logs", &workloads, |_, path| drop(plan_of(path)));
    let suites: Vec<_> = crate::suite::builtin::all()
        .filter(|suite| suite.text.contains("sweep"))
        .map(|suite| suite.text.replace("_presets", &format!("{}/_presets", suite.family())).into())
        .collect();
    fuzz("suites", &suites, |_, path| drop(plan_of(path)));
    fuzz("configs", &seeds("tensile/configs"), |_, path| {
        drop(Logic::read(path).map(|logic| (logic.problem_type().matmul(), logic.to_yaml())));
        drop(Base::read(path).map(|base| {
            (
                check::check(&base.config, None, None),
                Effort::of_config(&base.config, None),
                base.to_yaml(),
            )
        }))
    });
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn what_programs_print() {
    let mut outputs = seeds("hipblaslt/stdout");
    outputs.extend(std::iter::repeat_n(
        "function,m,n,type,dtype,sample_num,mean_us,median_us,us\namax,1,2,f16_r,f32_r,2,1,1,1,1\n"
            .into(),
        5,
    ));
    fuzz("hipBLASLt's output", &outputs, |_, path| {
        drop(crate::store::ResultsReader::default().read(path))
    });
    fuzz("rocRoller's results", &seeds("rocroller/results"), |text, _| {
        result::parse(text).into_iter().flatten().for_each(|written| drop(written.echoed()))
    });
    fuzz("rocminfo", &seeds("gpu"), |text, _| {
        crate::machine::rocminfo::parse(text)
            .into_iter()
            .flatten()
            .for_each(|gpu| drop((gpu.model(), gpu.pci_address())))
    });
}
