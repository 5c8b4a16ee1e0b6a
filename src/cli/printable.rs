//! Keeps control characters from the terminal, where they could move the cursor or set a title.

use std::io::{self, Write};

/// The first byte in UTF-8 of the control characters from U+0080 to U+009F.
const LEAD: u8 = 0xc2;

/// Writes each control character but a newline and a tab as JSON would, so JSON stays valid.
pub struct Printable<W> {
    out: W,
    /// The last write ended with `LEAD`, which is held back.
    holds_lead: bool,
}

impl<W: Write> Printable<W> {
    pub fn new(out: W) -> Self {
        Self { out, holds_lead: false }
    }
}

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut shown = Vec::with_capacity(bytes.len() + 1);
        for &byte in bytes {
            let mut is_control = matches!(byte, 0..=0x08 | 0x0b..=0x1f | 0x7f);
            if self.holds_lead && (0x80..=0x9f).contains(&byte) {
                is_control = true;
            } else if self.holds_lead {
                shown.push(LEAD);
            }
            self.holds_lead = byte == LEAD;
            if is_control {
                write!(shown, "\\u{byte:04x}")?;
            } else if !self.holds_lead {
                shown.push(byte);
            }
        }
        self.out.write_all(&shown)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A message as it may be shown: printable, and without secrets.
pub fn message(text: &str) -> String {
    let mut shown = Vec::new();
    // Writing to memory cannot fail.
    let _ = Printable::new(&mut shown).write_all(crate::secret::hidden(text).as_bytes());
    String::from_utf8_lossy(&shown).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_control_characters_change_wherever_the_text_is_cut() {
        let text = "5 µs\t×\x1b]0;a\x07\r\u{9b}2J\x7f…\n";
        for size in 1..text.len() {
            let mut shown = Vec::new();
            let mut printable = Printable::new(&mut shown);
            for part in text.as_bytes().chunks(size) {
                printable.write_all(part).unwrap();
            }
            let expected = "5 µs\t×\\u001b]0;a\\u0007\\u000d\\u009b2J\\u007f…\n";
            assert_eq!(String::from_utf8(shown).unwrap(), expected);
        }
    }
}
