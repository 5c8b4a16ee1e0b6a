//! The suites under `suites/`, embedded in the binary.

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};

use crate::spelling;

static SUITES: Dir = include_dir!("$CARGO_MANIFEST_DIR/suites");

#[derive(Clone, Copy)]
pub struct Builtin {
    /// `family/suite`.
    pub name: &'static str,
    pub text: &'static str,
}

impl Builtin {
    pub fn family(&self) -> &'static str {
        self.name.split_once('/').map_or("", |(family, _)| family)
    }

    fn bare_name(&self) -> &'static str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

fn files() -> impl Iterator<Item = Builtin> {
    SUITES.dirs().flat_map(Dir::files).filter_map(|file| {
        Some(Builtin {
            name: file.path().to_str()?.strip_suffix(".yaml")?,
            text: file.contents_utf8()?,
        })
    })
}

/// Every suite. A file whose name starts with `_` holds only presets.
pub fn all() -> impl Iterator<Item = Builtin> {
    files().filter(|suite| !suite.bare_name().starts_with('_'))
}

pub fn exact(name: &str) -> Option<Builtin> {
    files().find(|suite| suite.name.eq_ignore_ascii_case(name))
}

/// By its full name, or by its bare name when only one family has that.
pub fn find(name: &str) -> Result<Builtin> {
    let named: Vec<_> =
        files().filter(|suite| suite.bare_name().eq_ignore_ascii_case(name)).collect();
    match (exact(name), named.as_slice()) {
        (Some(suite), _) | (None, &[suite]) => Ok(suite),
        (None, []) => {
            let names =
                all().map(|suite| if name.contains('/') { suite.name } else { suite.bare_name() });
            bail!(
                "{} (it is not a file either). `perfctl suite --list` shows the suites",
                spelling::unknown("suite", name, names)
            )
        }
        (None, several) => {
            let names: Vec<_> = several.iter().map(|suite| suite.name).collect();
            bail!("several families have a suite `{name}`; name one of {}", names.join(", "))
        }
    }
}
