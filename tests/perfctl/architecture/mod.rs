//! The rules of docs/architecture.md: imports point down its table of modules, and form no circle.

mod imports;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

fn rust_files(path: &Path) -> Vec<String> {
    if path.is_file() {
        return vec![std::fs::read_to_string(path).unwrap()];
    }
    path.read_dir().unwrap().flat_map(|entry| rust_files(&entry.unwrap().path())).collect()
}

/// The names in the first column, from top to bottom.
fn documented_modules(root: &Path) -> Vec<String> {
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
    let mut modules = Vec::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let names = row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        modules.extend(names.map(str::to_owned));
    }
    modules
}

fn name_of(module: &str) -> &str {
    module.trim_end_matches('/').trim_end_matches(".rs")
}

#[test]
fn imports_point_down_the_documented_table() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let modules = documented_modules(root);
    for entry in root.join("src").read_dir().unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let is_exempt = ["main", "lib", "properties", "fuzz"].contains(&name_of(&file));
        let is_listed = modules.iter().any(|module| name_of(module) == name_of(&file));
        assert!(is_exempt || is_listed, "add {file} to docs/architecture.md");
    }
    for (place, module) in modules.iter().enumerate() {
        let code = rust_files(&root.join("src").join(module)).concat();
        for import in code.split("crate::").skip(1) {
            let path =
                if import.starts_with('{') { import.split(';').next().unwrap() } else { import };
            let words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
            for word in words.take(if import.starts_with('{') { usize::MAX } else { 1 }) {
                let is_above = modules[..place].iter().any(|above| name_of(above) == word);
                assert!(!is_above, "{module} imports {word}, which is above it");
            }
        }
    }
}

/// The shortest way from a file back to itself.
fn circle_through<'a>(
    start: &'a Path,
    imports: &'a BTreeMap<PathBuf, BTreeSet<PathBuf>>,
) -> Option<Vec<&'a Path>> {
    let mut seen = BTreeSet::new();
    let mut ways = VecDeque::from([vec![start]]);
    while let Some(way) = ways.pop_front() {
        for next in &imports[*way.last().unwrap()] {
            let longer = [&way[..], &[next.as_path()]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn no_files_import_each_other() {
    let imports = imports::of_each_file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let circles: Vec<_> =
        imports.keys().filter_map(|file| circle_through(file, &imports)).collect();
    assert!(circles.is_empty(), "break these circles: {circles:#?}");
}

/// These keep perfctl's own files: runs, launches, locks, builds and trial libraries.
const OTHER_WRITERS: [&str; 10] = [
    "files",
    "store",
    "engine",
    "machine",
    "process",
    "fuzz.rs",
    "properties.rs",
    "goals/bisect/builder.rs",
    "tune/tensile/prove/trial.rs",
    "tune/tensile/run/proof.rs",
];

#[test]
fn users_files_are_written_in_one_place() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for path in glob::glob(&format!("{}/**/*.rs", src.display())).unwrap().flatten() {
        let may_write = OTHER_WRITERS.iter().any(|own| path.starts_with(src.join(own)));
        if may_write || path.ends_with("tests.rs") {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for call in
            ["fs::write", "fs::copy", "fs::rename", "File::create", "File::options", "OpenOptions"]
        {
            assert!(!code.contains(call), "{} uses {call}; use `files`", path.display());
        }
    }
}
