//! The README and the manual: their examples run, and their links lead somewhere.

mod examples;
mod machines;

use std::path::{Path, PathBuf};

use crate::support::entries;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        Self { text: std::fs::read_to_string(&path).unwrap(), path }
    }

    fn all() -> Vec<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let paths = [root.join("README.md")].into_iter().chain(entries(&root.join("docs"), ".md"));
        paths.map(Self::read).collect()
    }

    fn name(&self) -> &str {
        self.path.file_stem().unwrap().to_str().unwrap()
    }

    /// The code blocks in one language.
    fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    /// As GitHub makes them from the headings.
    fn anchors(&self) -> Vec<String> {
        let mut anchors = Vec::new();
        for heading in self.text.lines().filter(|line| line.starts_with('#')) {
            let mut anchor =
                heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
            anchors.push(anchor);
        }
        anchors
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let links = page.text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor =
                || Page::read(target.clone()).anchors().iter().any(|own| own == anchor);
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", page.name()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
