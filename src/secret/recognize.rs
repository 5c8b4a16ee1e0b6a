//! Tells a variable that may be a secret, by its name or by the look of its value.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{HIDDEN, find};

/// Anywhere in a name.
const FRAGMENTS: &[&str] =
    &["TOKEN", "SECRET", "PASSW", "PASSPHRASE", "KEY", "CREDENTIAL", "COOKIE", "WEBHOOK"];
/// Only between underscores, since PAT is also in PATH.
const WORDS: &[&str] =
    &["PAT", "PASS", "PW", "PWD", "AUTH", "AUTHORIZATION", "CRED", "CREDS", "JWT", "DSN"];

/// A URL with a login or a token in it, a key file's text, or a well-known service's token.
static SECRET_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"://[^/@\s]+@",
        r"(?i:[?&][\w-]*(token|key|secret|password|sig|signature)=)",
        r"-----BEGIN .*PRIVATE KEY",
        r"^(gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|Bearer )[\w.-]{20,}$",
        r"^AKIA[A-Z0-9]{16}$",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

pub fn may_be_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    let is_named_so = FRAGMENTS.iter().any(|fragment| name.contains(fragment))
        || !["PWD", "OLDPWD"].contains(&name.as_str())
            && name.split('_').any(|word| WORDS.contains(&word));
    // As in MAX_TOKENS=4096 or TOKENIZERS_PARALLELISM=false.
    let is_number = value.len() <= 6 && value.chars().all(|c| c.is_ascii_digit());
    let is_switch = ["true", "false", "on", "off"].contains(&value.to_lowercase().as_str());
    let is_setting = value.is_empty() || (is_number || is_switch) && !name.contains("PASSW");
    is_named_so && !is_setting
        || SECRET_VALUE.is_match(value)
        || !find(&[value.to_owned()]).is_empty()
}

/// Hides the value of each such `NAME=VALUE` within a shell command or a list of options.
pub fn hide_assignments(text: &str) -> String {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b([A-Z][A-Z0-9_]*)=("[^"]*"|'[^']*'|[^\s,]+)"#)
            .expect("the pattern is valid")
    });
    let hide = |found: &Captures| {
        let is_reference = found[2].trim_start_matches('"').starts_with('$');
        if may_be_secret(&found[1], &found[2]) && !is_reference {
            format!("{}={HIDDEN}", &found[1])
        } else {
            found[0].to_owned()
        }
    };
    ASSIGNMENT.replace_all(text, hide).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_settings() {
        let is_secret = |setting: &str| {
            let (name, value) = setting.split_once('=').unwrap();
            may_be_secret(name, value)
        };
        for secret in [
            "hf_token=abc",
            "AMD_GITHUB_PAT=abc",
            "AMD_PASSWD=1234",
            "ROCM_INDEX=https://me:abc@example.invalid/simple",
            "ROCM_INDEX=https://example.invalid/?access_token=abc",
            "EXTRA=-v --token made-up-value",
            "NOTE=ghp_madeupmadeupmadeupmadeup",
        ] {
            assert!(is_secret(secret), "{secret}");
        }
        for setting in [
            "LD_LIBRARY_PATH=/opt/rocm/lib",
            "PWD=/work/perf",
            "GIT_AUTHOR_NAME=someone",
            "MAX_TOKENS=4096",
            "TOKENIZERS_PARALLELISM=false",
            "ROCM_INDEX=https://example.invalid/a@b",
        ] {
            assert!(!is_secret(setting), "{setting}");
        }
    }

    #[test]
    fn only_the_secret_leaves_a_command() {
        assert_eq!(
            hide_assignments("CC=gcc A_TOKEN='a b' B_TOKEN=$B make --export=ALL,MY_KEY=abc,N=1"),
            "CC=gcc A_TOKEN=<secret> B_TOKEN=$B make --export=ALL,MY_KEY=<secret>,N=1"
        );
    }
}
