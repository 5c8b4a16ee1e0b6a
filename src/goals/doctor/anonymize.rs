//! Takes the names of people, hosts and GPUs out of a text.

use anyhow::Result;
use regex_lite::{Regex, escape};

use crate::machine::specs;
use crate::process::Process;

const HOME_FOLDER: &str = r"/(home|[uU]sers)/[^/\s\x22]+";
const GPU_ID: &str = "GPU-[0-9a-f]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";

pub fn without_names(text: &str) -> Result<String> {
    let mut text = text.to_owned();
    if let Some(home) = std::env::var("HOME").ok().filter(|home| home.len() > 1) {
        text = text.replace(&home, "~");
    }
    let names: Vec<_> = local_names().iter().map(|name| escape(name)).collect();
    // Unlike `\b`, this parts a name from an underscore too.
    let name = format!("(?i)(^|[^a-z0-9])(?:{})($|[^a-z0-9])", names.join("|"));
    // Names go twice, since two in a row share the character between them.
    for (pattern, replacement) in [
        (HOME_FOLDER, "/home/NAME"),
        (&name, "${1}NAME${2}"),
        (&name, "${1}NAME${2}"),
        (GPU_ID, "GPU-ID"),
    ] {
        text = Regex::new(pattern)?.replace_all(&text, replacement).into_owned();
    }
    Ok(text)
}

/// The user's and the host's, longest first.
fn local_names() -> Vec<String> {
    let mut names = Vec::new();
    for variable in ["USER", "LOGNAME", "SUDO_USER", "NODE_NAME", "HOSTNAME"] {
        names.extend(std::env::var(variable));
    }
    let hostname = specs::hostname();
    names.extend(hostname.split('.').next().map(str::to_owned));
    names.push(hostname);
    names.extend(Process::new("id").args(["-un"]).stdout());
    names.retain(|name| !name.is_empty());
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names
}
