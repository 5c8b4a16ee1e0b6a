//! Finds the secrets within a command or a message.
//!
//! What this finds can get a run refused, so it is stricter than `may_be_secret`. The last word of
//! a name must say that it is a credential, and the value must not look like a setting.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Any value of these is a secret.
const PASSWORDS: &[&str] = &["password", "passwd", "passphrase", "secret", "apikey"];
/// These have other meanings too.
const CREDENTIALS: &[&str] = &[
    "key",
    "pat",
    "pass",
    "pw",
    "pwd",
    "auth",
    "authorization",
    "cred",
    "creds",
    "credential",
    "credentials",
    "jwt",
    "cookie",
    "sig",
    "signature",
];
/// Before `key` or `token`, these leave no doubt.
const SURE: &[&str] = &["api", "access", "secret", "auth", "private", "hf", "github", "gitlab"];
/// With these a name is a setting, as in `--pad-token`, `SORT_KEY` or `--no-password`.
const ORDINARY: &[&str] = &[
    "no", "use", "ask", "per", "max", "min", "num", "pad", "eos", "bos", "unk", "sep", "mask",
    "start", "stop", "end", "first", "last", "next", "image", "sort", "group", "cache", "primary",
    "metric", "input", "output", "text", "label", "config", "compiler",
];
/// Every secret that has no name before it has one of these.
const MARKS: &[&str] =
    &["://", "gh", "glpat-", "hf_", "sk-", "xox", "AKIA", "eyJ", "earer ", "Basic ", "-----"];

/// Most words of a command are no longer than this, and no marked secret is.
const SHORT_WORD: usize = 5;

/// The group that matches is the secret.
static WELL_KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        &[
            r"://[^/@:\s]*:([^/\s]+)@",
            r"://([^/@:\s]{16,})@",
            r"://hooks\.slack\.com/services/([\w/]+)",
            r"\b((?:gh[pousr]_|hf_)[A-Za-z0-9]{20,})",
            r"\b((?:github_pat_|glpat-|xox[abp]-)[\w-]{20,})",
            r"\b(sk-(?:\w+-){0,2}\w{20}[\w-]*)",
            r"\b(AKIA[A-Z0-9]{16})\b",
            r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
            r"(?:\b[Bb]earer|: *Basic) ([\w.+/=~-]{8,})",
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+)",
        ]
        .join("|"),
    )
});

/// A name and what joins it to its value: `NAME=`, `--name `, `"name": ` or `Some-Header: `.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z][\w.-]*)=|--([\w-]+)\s+|(\w+)["']: *|(\w+[_-][\w-]+): +"#)
});

static VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:"([^"]*)"|'([^']*)'|([^\s,;&"'`]+))"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The secrets in one word or text.
pub fn in_text(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    if text.len() > SHORT_WORD && MARKS.iter().any(|mark| text.contains(mark)) {
        for groups in WELL_KNOWN.captures_iter(text) {
            found.extend(first_group(&groups).filter(|value| !is_reference(value)));
        }
    }
    if mentions_credential(text) {
        for groups in NAME.captures_iter(text) {
            let after = &text[groups.get(0).map_or(0, |name| name.end())..];
            if let Some(name) = first_group(&groups)
                && let Some(value) = VALUE.captures(after).as_ref().and_then(first_group)
                && is_credential(name, value)
            {
                found.push(value);
            }
        }
    }
    found
}

/// The secrets among a command's words, where a value may be the whole word after its option.
pub fn in_words(words: &[String]) -> Vec<&str> {
    let mut found = Vec::new();
    let mut option = None;
    for word in words {
        let named = option.map(|name| (name, word.as_str())).or(word.split_once('='));
        if let Some((name, value)) = named
            && !name.contains([' ', ':'])
            && is_credential(name, value)
        {
            found.push(value);
        }
        found.extend(in_text(word));
        option = word.strip_prefix('-').filter(|name| !name.contains(['=', ' ']));
    }
    found
}

fn first_group<'t>(groups: &regex_lite::Captures<'t>) -> Option<&'t str> {
    groups.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// Spares most texts the slower search.
fn mentions_credential(text: &str) -> bool {
    if !text.contains(|c: char| c == '=' || c.is_whitespace() || c == ':') {
        return false;
    }
    let text = text.to_lowercase();
    text.contains("token") || PASSWORDS.iter().chain(CREDENTIALS).any(|word| text.contains(word))
}

/// Whether it only stands for a value, as `$TOKEN`, `{field}` and `<secret>` do.
fn is_reference(value: &str) -> bool {
    value.starts_with(['$', '{', '<'])
}

pub fn is_credential(name: &str, value: &str) -> bool {
    let lower = name.to_lowercase();
    let mut words = lower.rsplit(['_', '-', '.']).filter(|word| !word.is_empty());
    let last = words.next().unwrap_or_default();
    let qualifiers: Vec<&str> = words.collect();
    let is_switch = ["", "0", "1", "true", "false", "on", "off", "yes", "no", "none", "value"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word));
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    if is_switch || is_path || is_reference(value) || value.starts_with('-') {
        return false;
    }
    let is_token = last.ends_with("token");
    let is_sure = qualifiers.first().is_some_and(|word| SURE.contains(word));
    let is_ordinary = [qualifiers.first(), qualifiers.last()]
        .into_iter()
        .flatten()
        .any(|word| ORDINARY.contains(word));
    let is_problem_key = name == "key" && value.len() == 40;
    if is_ordinary {
        false
    } else if PASSWORDS.iter().any(|word| last.ends_with(word))
        || is_sure && (is_token || last == "key")
    {
        true
    } else if is_token || CREDENTIALS.contains(&last) && name == name.to_uppercase() {
        value.len() >= 8 && is_one_word(value)
    } else {
        CREDENTIALS.contains(&last) && is_one_word(value) && looks_random(value) && !is_problem_key
    }
}

/// Not a number, a range or a list.
fn is_one_word(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_alphabetic())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+/=~:%".contains(c))
}

fn looks_random(value: &str) -> bool {
    let has_digit = |part: &str| part.contains(|c: char| c.is_ascii_digit());
    let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| part.len() >= 20 || part.len() >= 12 && has_digit(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As words, and as the text of a shell command.
    fn found(command: &str) -> [Vec<String>; 2] {
        let words = shell_words::split(command).unwrap();
        [in_words(&words), in_text(command)].map(|mut secrets| {
            secrets.dedup();
            secrets.into_iter().map(str::to_owned).collect()
        })
    }

    #[test]
    fn a_secret_is_found_in_each_usual_place() {
        let long = "madeup0madeup0madeup0madeup";
        for (command, secret) in [
            ("env HF_TOKEN=abc ./bench", "abc"),
            ("env WANDB_KEY=made-up-value ./bench", "made-up-value"),
            ("./bench --token made-up-value", "made-up-value"),
            ("./bench --api-key=made-up", "made-up"),
            ("./bench --password 'made up' -m 4", "made up"),
            ("./bench --db_password 1234", "1234"),
            ("./bench --index https://me:made-up@example.invalid/x", "made-up"),
            ("./bench 'https://example.invalid/x?n=1&access_token=made-up&m=2'", "made-up"),
            ("sh -c 'curl -H \"Authorization: Bearer made-up-value\" x'", "made-up-value"),
            ("./bench -H 'X-Api-Key: made-up'", "made-up"),
            (r#"./bench '{"password": "made-up"}'"#, "made-up"),
            (&format!("./bench --key {long}"), long),
            (&format!("./bench hf_{long}"), &format!("hf_{long}")),
        ] {
            assert_eq!(found(command), [[secret]; 2], "{command}");
        }
    }

    #[test]
    fn settings_are_no_secrets() {
        for command in [
            "env MAX_TOKENS=4096 TOKENIZER=meta-llama/Llama-3.1-8B SORT_KEY=median_time ./bench",
            "./bench --tokens 1..8192 --max-tokens 512 --token 1..8192,16384 --token 5",
            "./bench --key size --key batch_size_and_length --pass backward --key-len 128",
            "./bench --pad-token endoftext --eos-token '<|eot_id|>' --per-token dynamic_fp8",
            "./bench --password-file secret.txt --token ./token.txt --use-auth-token model.bin",
            "sh -c './bench --token $HF_TOKEN --api-key \"${KEY}\" https://me:$PW@example.invalid'",
            "./bench --repo ssh://git@example.invalid/x http://localhost:8000/a@b",
            "./bench hf_llama_3_70b_instruct_fp8_model sk-tile-256x256x64-experiment",
            "run --token 'GEMMRun(M=1024, N=1024)' --filter key=0123456789abcdef0123456789abcdef01234567",
        ] {
            assert_eq!(found(command), [[""; 0]; 2], "{command}");
        }
    }
}
