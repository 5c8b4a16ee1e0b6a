use std::io::Write;

use anyhow::{Result, bail};

use super::Summary;

pub fn write(_summary: &Summary, _out: &mut dyn Write) -> Result<()> {
    bail!("this build cannot write html")
}
