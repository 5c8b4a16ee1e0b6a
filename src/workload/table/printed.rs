//! Sizes that a program printed as `m=64 n=32 k=16`. Each line is a row that names its own columns.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;

use super::header::Header;
use super::headings;
use crate::clients::reading::FoundProblem;
use crate::workload::found::Found;

/// AITER logs this before the shape of each GEMM that it looks up.
pub const AITER_MARK: &str = "shape is M:";

fn pairs(line: &str) -> (Vec<String>, Vec<&str>) {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b([A-Za-z]\w*)['"]? ?[=:] ?['"]?([\w.+-]+(?:,\d{3}\b)*)"#)
            .expect("the pattern is valid")
    });
    let pairs = PAIR
        .captures_iter(line)
        .filter_map(|pair| Some((pair[1].to_owned(), pair.get(2)?.as_str())));
    pairs.unzip()
}

/// Reads every line that gives all three sizes. A label such as `gemm:` before a name has no value.
pub fn read(text: &str, found: &mut Found) -> Result<()> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\w: +(\w+ ?[=:])").expect("the pattern is valid"));
    for (number, line) in (1..).zip(text.lines()) {
        let line = LABEL.replace_all(line, "; $1");
        let (names, values) = pairs(&line);
        if !line.trim_start().starts_with('#')
            && headings::missing_sizes(names.iter().map(String::as_str)).is_empty()
        {
            let entry = Header::new(names, found).and_then(|header| header.entry(&values, found));
            found.add(entry.with_context(|| found.place(number))?);
        }
    }
    Ok(())
}

/// The GEMM of a line of vLLM's or SGLang's log that has `AITER_MARK`.
pub fn aiter_line(line: &str, found: &Found) -> Result<FoundProblem> {
    let shape = &line[line.find(AITER_MARK).unwrap_or(0)..];
    let (mut names, values) = pairs(shape.split("found").next().unwrap_or(shape));
    if !names.iter().any(|name| name == "dtype") {
        bail!("it is quantised for AITER's own kernels, with types that the line does not give");
    }
    for name in names.iter_mut().filter(|name| *name == "otype") {
        "outdtype".clone_into(name);
    }
    let header = Header::of_kind(names, true, found)?;
    if let Some(reason) = header.unsupported(&values) {
        bail!(reason);
    }
    header.entry(&values, found)
}
