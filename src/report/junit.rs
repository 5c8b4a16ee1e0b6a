use std::io::Write;

use anyhow::{Result, bail};

use super::Case;

pub fn write(_cases: &[Case], _out: &mut dyn Write) -> Result<()> {
    bail!("this build cannot write JUnit")
}
