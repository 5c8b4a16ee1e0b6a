//! A saved session's launches are one result only if all that is known of them is equal. What
//! differs names the result.

use indexmap::IndexMap;

use super::Measured;
use super::session::Circumstances;
use crate::clients::{Build, Family, Library, Measurement};
use crate::problem::Problem;

pub struct Launch<'a> {
    pub problem: Problem,
    pub measurement: Measurement,
    pub circumstances: &'a Circumstances<'a>,
    /// Its command may have differed from the others' in a way that is not known.
    pub is_apart: bool,
}

type Aspect = for<'a> fn(&'a Circumstances<'a>) -> Option<&'a str>;

/// Each has the word that goes before it in a name.
const DEVICE: (&str, Aspect) = ("on ", |it| it.device?.split(':').next());
const OTHER_ASPECTS: [(&str, Aspect); 5] = [
    ("", |it| it.version),
    ("commit ", |it| it.commit),
    ("in ", |it| it.folder),
    ("from ", |it| it.program),
    ("", |it| Some(&it.variables)),
];

/// The value that all the launches have, if they agree.
pub fn common<'a, 'b: 'a>(
    launches: impl IntoIterator<Item = &'a Launch<'b>>,
    aspect: Aspect,
) -> Option<Option<&'a str>> {
    let mut values = launches.into_iter().map(|launch| aspect(launch.circumstances));
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

pub fn merged(launches: &[Launch]) -> Vec<Measured> {
    let mut by_problem: IndexMap<&Problem, Vec<&Launch>> = IndexMap::new();
    for launch in launches {
        by_problem.entry(&launch.problem).or_default().push(launch);
    }
    // A report's title names one GPU, so with several, every result names its own.
    let mut telling = Vec::from_iter(common(launches, DEVICE.1).is_none().then_some(DEVICE));
    for (lead, aspect) in OTHER_ASPECTS {
        if by_problem.values().any(|own| common(own.iter().copied(), aspect).is_none()) {
            telling.push((lead, aspect));
        }
    }
    let mut rows = Vec::new();
    for (problem, own) in by_problem {
        for (name, measurements) in by_name(&own, &telling) {
            for mut row in Measured::of_launches(problem, measurements) {
                row.add_to_name(&name);
                rows.push(Measured { family: logged_family(problem), ..row });
            }
        }
    }
    rows
}

/// One problem's measurements, by the words that tell them apart.
fn by_name<'a>(
    launches: &[&'a Launch],
    telling: &[(&str, Aspect)],
) -> IndexMap<String, Vec<&'a Measurement>> {
    let has_several_solutions =
        launches.iter().any(|launch| solution_of(launch) != solution_of(launches[0]));
    let mut results: IndexMap<String, Vec<&Measurement>> = IndexMap::new();
    for (number, launch) in (1..).zip(launches) {
        let mut words = Vec::new();
        for (lead, aspect) in telling {
            let value = aspect(launch.circumstances).filter(|value| !value.is_empty());
            words.extend(value.map(|value| format!("{lead}{value}")));
        }
        if has_several_solutions {
            words.extend(solution_of(launch));
        }
        if launch.is_apart && launches.len() > 1 {
            words.push(format!("run {number}"));
        }
        results.entry(words.join(" ")).or_default().push(&launch.measurement);
    }
    results
}

fn solution_of(launch: &Launch) -> Option<String> {
    let facts = &launch.measurement.parts.first()?.facts;
    let index = facts.solution_index.map(|index| index.to_string());
    Some(format!("solution {}", index.or_else(|| facts.solution_name.clone())?))
}

/// The library that logged it, or else the usual one.
pub fn logged_family(problem: &Problem) -> Family {
    let as_logged = Build { library: Some(Library::Logged), ..Build::default() };
    as_logged.bench_client(&problem.spec).program().family
}
