//! Opens an input file, or standard input.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::text;

pub fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// A file's text, unpacked if it is gzipped.
pub fn open(path: &Path) -> Result<impl Read + use<>> {
    let mut source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(crate::files::open(path).with_context(|| unreadable(path))?),
    };
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic).with_context(|| unreadable(path))?;
    let is_packed =
        [&b"PK\x03\x04"[..], b"\xd0\xcf\x11\xe0", b"\xfd7zX", b"\x28\xb5\x2f\xfd", b"BZh9"];
    ensure!(
        !is_packed.contains(&magic.as_slice()),
        "{} is an archive or a workbook; unpack it, or save the sheet as CSV",
        path.display()
    );
    let is_gzipped = magic.starts_with(b"\x1f\x8b");
    source = Box::new(Cursor::new(magic).chain(source));
    if is_gzipped {
        source = Box::new(MultiGzDecoder::new(source));
    }
    Ok(text::decoded(source))
}
