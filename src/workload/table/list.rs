//! A YAML or JSON list of sizes, such as `- {M: 64, N: 32, K: 16}`. Its keys are a table's headings.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;
use serde_json::Value;

use super::header::Header;
use crate::problem::field::scalar_text;
use crate::workload::found::Found;
use crate::workload::left_out::Reason;
use crate::yaml::{self, Reading, Step};

pub fn recognises(head: &str) -> bool {
    static KEYS: LazyLock<[Option<Regex>; 3]> = LazyLock::new(|| {
        ["m", "n", "k"].map(|size| Regex::new(&format!(r#"(?i)[\s{{,]["']?{size}["']?\s*:"#)).ok())
    });
    let start = &*yaml::cleaned(&head[..head.floor_char_boundary(4000)]);
    let mut lines = start
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    let starts_list = |line: &str| {
        line.starts_with("- ") || line == "[" || line.starts_with("[{") || line.starts_with("[ {")
    };
    let is_list = match lines.next() {
        Some(key) if key.ends_with(':') => lines.next().is_some_and(starts_list),
        first => first.is_some_and(starts_list),
    };
    is_list
        && !start.contains("function")
        && !start.contains("kind:")
        && KEYS.iter().flatten().all(|key| key.is_match(start))
}

pub fn read(text: &str, found: &mut Found) -> Result<()> {
    let document = yaml::document(text, Reading::Strict)
        .with_context(|| format!("{} is not valid YAML", found.path.display()))?;
    let mut lists = Vec::new();
    match &document {
        Value::Object(named) => {
            lists.extend(named.iter().map(|(name, list)| (vec![Step::from(name.as_str())], list)))
        }
        list => lists.push((Vec::new(), list)),
    }
    for (mut path, list) in lists {
        let Value::Array(items) = list else {
            bail!("{}: expected a list of sizes", found.place(yaml::line_of(text, &path)));
        };
        for (index, item) in items.iter().enumerate() {
            if let Err(error) = add(item, found) {
                path.push(index.into());
                return Err(error.context(found.place(yaml::line_of(text, &path))));
            }
        }
    }
    Ok(())
}

fn add(item: &Value, found: &mut Found) -> Result<()> {
    let members = item.as_object().context("expected a size such as {m: 64, n: 32, k: 16}")?;
    let header = Header::new(members.keys().cloned().collect(), found)?;
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        other => scalar_text(other).unwrap_or_else(|_| other.to_string()),
    };
    let texts: Vec<_> = members.values().map(text).collect();
    let cells: Vec<_> = texts.iter().map(String::as_str).collect();
    match header.unsupported(&cells) {
        Some(reason) => found.leave_out(None, Reason::unread(reason)),
        None => drop(found.add(header.entry(&cells, found)?)),
    }
    Ok(())
}
