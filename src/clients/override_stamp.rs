//! The lines by which an override file names the build that its solution indices belong to.

use std::io::{BufRead, BufReader};
use std::path::Path;

/// hipBLASLt's own first line. The library ignores a file in which this is not its version.
pub const VERSION_LABEL: &str = "Git Version: ";
/// perfctl's own line, with `Installed::library_fingerprint`. Both libraries pass over it.
pub const BUILD_LABEL: &str = "# Build: ";

#[derive(Debug, Default, PartialEq)]
pub struct OverrideStamp {
    /// Debian's builds have an empty one.
    pub git_version: Option<String>,
    pub fingerprint: Option<String>,
}

impl OverrideStamp {
    /// It says nothing of what is no readable file. A pipe is left unread.
    pub fn read(path: &Path) -> Self {
        if !path.is_file() {
            return Self::default();
        }
        match std::fs::File::open(path) {
            Ok(file) => Self::of(BufReader::new(crate::text::decoded(file))),
            Err(_) => Self::default(),
        }
    }

    /// The stamp is at the top, though a user may have put comments above it.
    fn of(text: impl BufRead) -> Self {
        const MOST_BYTES: u64 = 1 << 12;
        let mut stamp = Self::default();
        for (index, line) in text.take(MOST_BYTES).lines().map_while(Result::ok).enumerate() {
            // An editor may have removed the space after an empty version's label.
            let after = |label: &str| Some(line.strip_prefix(label.trim_end())?.trim().to_owned());
            if index == 0 {
                stamp.git_version = after(VERSION_LABEL);
            }
            stamp.fingerprint = stamp.fingerprint.or(after(BUILD_LABEL));
        }
        stamp
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_file_is_read() {
        let cases = [
            ("Git Version: 1a2b\n    T,N", Some("1a2b"), None),
            ("Git Version:\r\n# Build: abc\r\n", Some(""), Some("abc")),
            ("# Mine.\n# Build: abc\nN,N,8", None, Some("abc")),
            ("N,N,8\nGit Version: 1a2b", None, None),
        ];
        for (text, git_version, fingerprint) in cases {
            let stamp = OverrideStamp::of(text.as_bytes());
            assert_eq!(stamp.git_version.as_deref(), git_version, "{text}");
            assert_eq!(stamp.fingerprint.as_deref(), fingerprint, "{text}");
        }
    }
}
