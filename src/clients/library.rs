//! Which library runs `matmul` problems. That is a build's choice, and no part of a problem.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Family;
use crate::problem::matmul::Matmul;
use crate::spelling;

const LOGGED: &str = "logged";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Library {
    Named(Family),
    /// For each problem, the one that its line or record names.
    Logged,
}

impl Library {
    pub const USUAL: Family = Family::HipBlasLt;

    /// The families that run `matmul` problems.
    fn families() -> impl Iterator<Item = Family> {
        Family::ALL.iter().copied().filter(|family| family.about().matmul.is_some())
    }

    /// What `--library` takes.
    pub fn words() -> Vec<&'static str> {
        Self::families().map(|family| family.about().name).chain([LOGGED]).collect()
    }

    pub fn family_named(name: &str) -> Result<Family> {
        let found = Self::families().find(|family| family.about().name.eq_ignore_ascii_case(name));
        let names = Self::families().map(|family| family.about().name);
        found.ok_or_else(|| spelling::unknown("library", name, names))
    }

    /// The library that the problem's line or record names.
    pub fn logged_for(matmul: &Matmul) -> Option<Family> {
        Self::family_named(matmul.logged_by.as_deref()?).ok()
    }

    pub fn family_for(self, matmul: &Matmul) -> Family {
        match self {
            Self::Named(family) => family,
            Self::Logged => Self::logged_for(matmul).unwrap_or(Self::USUAL),
        }
    }
}

impl TryFrom<String> for Library {
    type Error = anyhow::Error;

    fn try_from(word: String) -> Result<Self> {
        if word.eq_ignore_ascii_case(LOGGED) {
            return Ok(Self::Logged);
        }
        Self::family_named(&word).map(Self::Named)
    }
}

impl From<Library> for String {
    fn from(library: Library) -> Self {
        match library {
            Library::Named(family) => family.about().name.to_owned(),
            Library::Logged => LOGGED.to_owned(),
        }
    }
}
