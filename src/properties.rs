//! Seeded property tests of tokens, sweeps, the journal and YAML.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::clients::{Facts, Measurement, Part};
use crate::problem::{Axis, Problem, Spec, Sweep, token};
use crate::store::{Journal, Recorded, Run};
use crate::suite::{Filter, Plan};
use crate::yaml::{self, Reading};

fn problem() -> impl Strategy<Value = Problem> {
    let real = prop::num::f64::NORMAL | prop::num::f64::ZERO;
    (1..u64::from(u32::MAX), real, ".{0,12}", any::<bool>(), any::<[i32; 2]>(), any::<bool>()).prop_map(|(size, alpha, text, on, pair, is_gemm)| {
        let (kind, fields) = match is_gemm {
            true => ("gemm", json!({"M": size, "alpha": alpha, "version": text, "prefetch": on, "padLDS_A": pair})),
            false => ("matmul", json!({"m": size, "alpha": alpha, "flush": on, "solution_index": pair[0], "lda": 1000})),
        };
        Problem::new(Spec::with_fields(kind, fields.as_object().unwrap()).unwrap(), Vec::new()).unwrap()
    })
}

fn document() -> impl Strategy<Value = Value> {
    let text =
        prop_oneof![".{0,8}", "(yes|No|null|~|0x1f|010|1e3|1_0|-|: |#|N)", "\\PC{0,4}\\s{0,2}"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        prop::num::f64::NORMAL.prop_map(Value::from),
        text.clone().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        let mapping = prop::collection::vec((text.clone(), inner.clone()), 0..5)
            .prop_map(|pairs| pairs.into_iter().filter(|(key, _)| key != "<<").collect::<Value>());
        prop_oneof![prop::collection::vec(inner, 0..6).prop_map(Value::from), mapping]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_token_and_a_stored_problem_name_the_same_problem(problem in problem()) {
        let parsed = Problem::new(token::parse(&problem.token().unwrap()).unwrap(), Vec::new()).unwrap();
        let stored: Problem = serde_json::from_str(&serde_json::to_string(&problem).unwrap()).unwrap();
        prop_assert!(parsed == problem && stored == problem);
    }

    #[test]
    fn a_sweep_is_its_distinct_points_in_order(lists in prop::collection::vec(prop::collection::vec(1..5_u64, 1..4), 3), most in 1..70_u64) {
        let axis = |(name, list): (&str, &Vec<u64>)| Axis { choices: list.iter().map(|size| vec![(name.to_owned(), json!(size))]).collect() };
        let sweep = Sweep {
            axes: ["m", "n", "k"].into_iter().zip(&lists).map(axis).collect(),
            conditions: vec![format!("m * n * k <= {most}").parse().unwrap()],
            ..Sweep::single(Spec::of_kind("matmul").unwrap(), "")
        };
        let [ms, ns, ks] = &lists[..] else { unreachable!() };
        let points = ms.iter().flat_map(|m| ns.iter().flat_map(move |n| ks.iter().map(move |k| [*m, *n, *k])));
        let expected: indexmap::IndexSet<_> = points.filter(|point| point.iter().product::<u64>() <= most).collect();
        let plan = Plan::expand(&[sweep], &Filter::default()).unwrap();
        prop_assert!(plan.problems().map(|problem| ["m", "n", "k"].map(|name| problem.spec.get(name).unwrap().as_u64().unwrap())).eq(expected));
    }

    #[test]
    fn written_yaml_reads_back_in_either_reading(value in document()) {
        let config = json!({"key": value});
        for reading in [Reading::Strict, Reading::PyYaml] {
            prop_assert_eq!(&yaml::document(&yaml::to_string(&config), reading).unwrap(), &config);
        }
    }

    /// A step is a launch of one of two jobs, or else a cut back to so many launches. With many
    /// samples, a job soon moves from the journal to memory.
    #[test]
    fn a_journal_cut_anywhere_holds_what_was_whole(steps in prop::collection::vec((0..2_usize, prop::option::weighted(0.2, 0..3_usize)), 1..12), samples in prop::sample::select(&[1, 8000][..]), cut in 0.0..=1.0) {
        let dir = tempfile::tempdir().unwrap();
        let fixture = Run::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/measure").as_ref()).unwrap();
        let template = Recorded::load(&fixture).unwrap().of(0).unwrap()[0].clone();
        let run = Run::create(dir.path(), fixture.manifest).unwrap();
        let mut journal = Journal::start(&run).unwrap();
        let mut recorded = Recorded::load(&run).unwrap();
        let state = |recorded: &Recorded| [0, 1].map(|job| recorded.of(job).unwrap().iter().map(|record| record.measurement.parts[0].ns[0]).collect::<Vec<_>>());
        let mut states = vec![state(&recorded)];
        for (number, (job, keep)) in (1..).zip(steps) {
            let measurement = Measurement::measured(vec![Part::new(None, vec![f64::from(number); samples], Facts::default())]);
            match keep {
                Some(keep) => recorded.rewind(&mut journal, job, keep).unwrap(),
                None => recorded.add(&mut journal, &mut crate::store::Record { job, measurement, ..template.clone() }).unwrap(),
            }
            states.push(state(&recorded));
        }
        let path = crate::text::files_under(&run.dir.join("journal")).remove(0);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes.truncate((bytes.len() as f64 * cut) as usize);
        std::fs::write(path, &bytes).unwrap();
        prop_assert_eq!(&state(&Recorded::load(&run).unwrap()), &states[memchr::memchr_iter(b'\n', &bytes).count()]);
    }
}
