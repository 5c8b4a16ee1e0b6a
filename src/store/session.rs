//! What the lines of a saved terminal session say of the rows below them.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::problem::Problem;
use crate::secret;
use crate::workload::{self, Invocation};

/// A command is not continued over more lines than this.
const MOST_COMMAND_LINES: usize = 100;

/// All that is known of how a row was measured.
#[derive(Clone, Default)]
pub struct Circumstances<'a> {
    /// Its product name, if any, and its target.
    pub device: Option<&'a str>,
    pub version: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// The latest `cd`.
    pub folder: Option<&'a str>,
    /// The client's path, as it was typed.
    pub program: Option<&'a str>,
    /// Those that were exported, and those before the command.
    pub variables: Rc<str>,
    /// Those of the command. `None` where it has variables whose values are not known.
    pub problems: Option<Rc<[Problem]>>,
}

pub struct Session<'a> {
    text: &'a str,
    /// Each holds from its byte on.
    changes: Vec<(usize, Circumstances<'a>)>,
}

impl<'a> Session<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut now = Circumstances { problems: Some(Rc::new([])), ..Circumstances::default() };
        let mut changes = vec![(0, now.clone())];
        let mut exported = BTreeMap::new();
        let mut is_client_running = false;
        let mut has_named_device = false;
        let mut start = 0;
        for whole_line in text.split_inclusive('\n') {
            let line = whole_line.trim();
            let after = |label: &str| line.strip_prefix(label).map(str::trim);
            let typed = workload::after_prompt(line);
            start += whole_line.len();
            if after("hipBLASLt version:").or(after("rocBLAS version:")).is_some() {
                now.version = Some(line);
                is_client_running = true;
            } else if let Some(commit) =
                after("hipBLASLt git version:").or(after("rocBLAS-commit-hash:"))
            {
                now.commit = Some(commit);
            } else if let Some((_, device)) =
                after("Device ID ").and_then(|rest| rest.split_once(':'))
            {
                // A banner may list every GPU, and the client uses the first.
                if after("Device ID 0").is_some() || !has_named_device {
                    now.device = Some(device.trim());
                }
                has_named_device = true;
            } else if let Some(invocation) = Invocation::in_line(line) {
                // With a log mask set, the library prints its own line within the client's output.
                if typed.is_none() && is_client_running && invocation.looks_logged {
                    continue;
                }
                let mut variables = exported.clone();
                variables.extend(invocation.variables);
                now.variables = in_words(&variables).into();
                now.program = Some(invocation.program);
                now.problems = problems_of(&text[start - whole_line.len()..]);
                is_client_running = false;
            } else if follow_builtin(typed.unwrap_or(line), &mut exported, &mut now)
                || typed.is_some()
            {
                // Whatever runs next, it is not the command above.
                now.variables = in_words(&exported).into();
                now.problems = Some(Rc::new([]));
            } else {
                if line.contains("Gflops") {
                    (is_client_running, has_named_device) = (false, false);
                }
                continue;
            }
            changes.push((start, now.clone()));
        }
        Self { text, changes }
    }

    /// `cell` is a slice of the session's text.
    pub fn at(&self, cell: &str) -> &Circumstances<'a> {
        let byte = cell.as_ptr().addr() - self.text.as_ptr().addr();
        &self.changes[self.changes.partition_point(|(start, _)| *start <= byte) - 1].1
    }
}

/// Whether the line is an `export`, an `unset` or a `cd`.
fn follow_builtin<'a>(
    line: &'a str,
    exported: &mut BTreeMap<&'a str, &'a str>,
    now: &mut Circumstances<'a>,
) -> bool {
    match line.split_once(' ') {
        Some(("export", rest)) => {
            exported.extend(rest.split_whitespace().filter_map(|word| word.split_once('=')))
        }
        Some(("unset", rest)) => {
            exported.retain(|name, _| !rest.split_whitespace().any(|word| word == *name))
        }
        Some(("cd", folder)) => now.folder = Some(folder.trim()),
        _ => return false,
    }
    true
}

fn in_words(variables: &BTreeMap<&str, &str>) -> String {
    let settings = Vec::from_iter(variables.iter().map(|(name, value)| format!("{name}={value}")));
    secret::hide_assignments(&settings.join(" "))
}

/// Those of the command that the text starts with.
fn problems_of(text: &str) -> Option<Rc<[Problem]>> {
    let mut command = String::new();
    for line in text.lines().take(MOST_COMMAND_LINES) {
        let continues =
            command.trim_end().ends_with('\\') || line.trim_start().starts_with(['-', '>']);
        if !command.is_empty() && !continues {
            break;
        }
        command.extend([line, "\n"]);
    }
    let problems = workload::problems_in(&command);
    let has_variables =
        command.split_once("-bench").is_some_and(|(_, options)| options.contains('$'));
    (!problems.is_empty() || !has_variables).then(|| problems.into())
}
