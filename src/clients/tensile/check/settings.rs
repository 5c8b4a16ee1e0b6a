//! Checks what holds for a whole config: its sections, backend, globals and logic.

use super::checker::{Checker, Place};
use crate::clients::tensile::Dialect;
use crate::clients::tensile::config::{self, Ductile, items};
use crate::clients::tensile::dialect::major_minor;
use crate::clients::tensile::vocabulary::VOCABULARY;

const SECTIONS: &[&str] =
    &["GlobalParameters", "BenchmarkProblems", "LibraryLogic", "LibraryClient", "TestParameters"];

pub fn check(checker: &mut Checker, root: &Place) {
    checker.keys(root, &|dialect| match dialect {
        Dialect::Lite5 => [SECTIONS, &["Backend"]].concat(),
        _ => SECTIONS.to_vec(),
    });
    if checker.dialect == Dialect::Lite5 && !root.value["Backend"].is_null() {
        check_backend(checker, root);
    }
    let globals = root.key("GlobalParameters");
    checker.keys(&globals, &|dialect| VOCABULARY.globals(dialect));
    check_version(checker, &globals.key("MinimumRequiredVersion"));
    checker.keys(&root.key("LibraryLogic"), &|dialect| VOCABULARY.logic.of(dialect));
}

fn check_backend(checker: &mut Checker, root: &Place) {
    let backend = root.key("Backend");
    checker.keys(&backend, &|_| vec!["Name", "Config"]);
    let name = backend.value["Name"].as_str().unwrap_or_default().to_lowercase();
    if !["ductile", "tensile"].contains(&name.as_str()) {
        return checker.error(&backend, "Backend needs `Name: Ductile` or `Name: Tensile`");
    }
    let Some(Ductile { population, .. }) = Ductile::of(root.value) else { return };
    let settings = backend.key("Config");
    checker.keys(&settings, &|_| VOCABULARY.ductile.iter().map(String::as_str).collect());
    for group in config::groups(root.value) {
        let candidates = group.candidates;
        if candidates < population {
            checker.error(&settings, format!("a group has {candidates} candidates, fewer than Ductile's population of {population}; add values, or lower pop_size"));
        }
        for (gene, weights) in settings.key("weights").items().iter().flat_map(Place::entries) {
            let given = items(weights.value).len() as u64;
            match group.choices.get(gene) {
                Some(choices) if *choices == given => {}
                Some(choices) => {
                    let message = format!("{gene} has {choices} values but {given} weights");
                    checker.error(&weights, message);
                }
                None => checker.warn(&weights, format!("no parameter is named {gene}")),
            }
        }
    }
}

fn check_version(checker: &mut Checker, required: &Place) {
    let Some(version) = required.value.as_str().and_then(major_minor) else { return };
    let (major, minor) = checker.dialect.version();
    if version.0 != major || version.1 > minor {
        let name = checker.dialect.name();
        let message = format!("{name} {major}.{minor} refuses this version; leave the key out");
        checker.add(version.0 != major, required, message);
    }
}
