//! The YAML records that the libraries log, one to a line.

use anyhow::{Context, Result};

pub type Pair<'a> = (&'a str, &'a str);

/// The pairs of a `{ name: value, ... }` on one line. Some builds log empty pairs, which no YAML
/// reader takes.
pub fn pairs(record: &str) -> Result<Vec<Pair<'_>>> {
    let (inside, _) =
        record.trim_start_matches('{').split_once('}').context("the record is cut short")?;
    let mut pairs = Vec::new();
    for item in inside.split(',').filter(|item| !item.trim().is_empty()) {
        let (name, value) =
            item.split_once(':').with_context(|| format!("`{item}` is not name: value"))?;
        let [name, value] = [name, value].map(|text| text.trim().trim_matches(['"', '\'']));
        if !name.is_empty() {
            pairs.push((name, value));
        }
    }
    Ok(pairs)
}

pub fn value<'a>(pairs: &[Pair<'a>], key: &str) -> Option<&'a str> {
    pairs.iter().rfind(|(name, _)| *name == key).map(|(_, value)| *value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_empty_pairs_are_dropped() {
        assert_eq!(
            pairs("{ 'M': 8, : , transA: \"T\" } rest").unwrap(),
            [("M", "8"), ("transA", "T")]
        );
        assert_eq!(pairs("{ M: 8, N").unwrap_err().to_string(), "the record is cut short");
    }
}
