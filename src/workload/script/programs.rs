//! Finds the clients among the programs that a script starts.

use std::rc::Rc;

use anyhow::Result;

use super::variables::{UNKNOWN, is_known};
use super::{Shell, Status};
use crate::workload::command::{self, BenchClient, Command};

const SHELLS: [&str; 4] = ["bash", "sh", "zsh", "dash"];
/// A script that goes on after these counts on their success.
const SUCCEEDING: &[&str] =
    &["cd", "pushd", "popd", "mkdir", "tee", "sleep", "source", ".", "make", "ninja", "cmake"];
/// Variables that the libraries and the runtime read start with these.
const ROCM_PREFIXES: [&str; 6] = ["HIP", "ROCBLAS", "TENSILE", "HSA_", "AMD_", "GPU_"];

impl Shell {
    pub(super) fn program(&mut self, words: &[String]) -> Result<Status> {
        let name = words[0].rsplit('/').next().unwrap_or_default();
        let client =
            words.iter().enumerate().find_map(|(at, word)| Some((at, BenchClient::at(word)?)));
        let mut status = SUCCEEDING.contains(&name).then_some(true);
        if command::only_mentions(name) {
            if name == "printf" {
                self.mention(&words.join(" "));
            }
        } else if let Some((at, client)) = client {
            self.client(client, &words[..at], &words[at + 1..])?;
            status = Some(true);
        } else if let Some(client) = client_by_options(words) {
            self.outcome.assumes_client = true;
            self.client(client, &[], &words[1..])?;
        } else if !self.inner_script(words)? {
            self.other_program(words);
        }
        self.print(UNKNOWN)?;
        Ok(status)
    }

    /// `wrapper` is what starts the client, such as `timeout 60` or `env A=1`.
    fn client(&mut self, client: BenchClient, wrapper: &[String], args: &[String]) -> Result<()> {
        if args.is_empty() && !wrapper.is_empty() && client.format().needs_sizes {
            return Ok(());
        }
        self.commands_run += 1;
        self.ran.insert(args.join(" "));
        if let Some(reason) = not_constant(args) {
            self.leave_out(reason);
            return Ok(());
        }
        self.spend(self.variables.count() / 8)?;
        let assigned = wrapper.iter().filter_map(|word| Some(word.split_once('=')?.0));
        for name in self.variables.exported_names().map(String::as_str).chain(assigned) {
            if ROCM_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                self.outcome.environment.insert(name.to_owned());
            }
        }
        let command = Command { client, args: args.to_vec() };
        *self.outcome.commands.entry((self.line, command)).or_default() += 1;
        Ok(())
    }

    /// Follows the text that `bash -c`, `ssh` and the like are given, if there is any.
    fn inner_script(&mut self, words: &[String]) -> Result<bool> {
        let is_shell =
            |word: &String| SHELLS.contains(&word.rsplit('/').next().unwrap_or_default());
        let is_dash_c = |word: &String| word.starts_with('-') && word.ends_with('c');
        let after_shell = words.iter().position(is_shell).map(|at| &words[at + 1..]);
        let given =
            after_shell.and_then(|rest| rest[rest.iter().position(is_dash_c)? + 1..].split_first());
        let (text, arguments) = if let Some((text, rest)) = given {
            (text.clone(), rest.get(1..).unwrap_or_default().to_vec())
        } else if let Some(word) = words[1..].iter().find(|word| BenchClient::find(word).is_some())
        {
            (word.strip_prefix("--wrap=").unwrap_or(word).to_owned(), Vec::new())
        } else if let Some(lines) = after_shell.and_then(|_| self.read_all()) {
            (lines.join("\n"), Vec::new())
        } else {
            return Ok(false);
        };
        self.subshell(|shell| {
            shell.variables = shell.variables.exported();
            shell.variables.arguments = Some(Rc::new(arguments));
            let input = shell.input.take();
            let status = shell.run_text(&text);
            shell.input = input;
            status
        })?;
        Ok(true)
    }

    fn other_program(&mut self, words: &[String]) {
        let has = |option: &str| words.iter().any(|word| word == option);
        let line = words.join(" ");
        let first_option = words.iter().position(|word| word == "-m" || word == "--yaml");
        let is_unnamed = |word: &String| word.ends_with(UNKNOWN);
        let may_be_client = first_option.is_some_and(|at| {
            is_unnamed(&words[0])
                && words
                    .get(at + 1)
                    .is_some_and(|value| !value.starts_with(char::is_alphabetic) || has("--yaml"))
                || has("-n") && has("-k") && words[..at].iter().any(is_unnamed)
        });
        if may_be_client {
            self.leave_out("the program's name is not known without running the script; write the client's name out");
        } else if words[0].starts_with('-') && words[0].len() > 1 && self.commands_run > 0 {
            self.leave_out("it starts with an option; the line above may lack its `\\`");
        } else if command::has_gemm_options(&line) {
            self.leave_out(command::NO_CLIENT);
        } else {
            self.mention(&line);
        }
    }

    /// Text that holds a client's command, which is reported unless the script runs it too.
    pub(super) fn mention(&mut self, text: &str) {
        if let Some(mark) = BenchClient::find(text) {
            let args: Vec<_> = text[mark.end..].split_whitespace().collect();
            let options =
                args.iter().take_while(|arg| !arg.starts_with(['>', '|']) && **arg != "2>&1");
            let options: Vec<_> = options.copied().collect();
            self.mentioned.insert((self.line, options.join(" ")));
        }
    }
}

/// The client behind a program whose name is not known without running the script, where only one takes such options.
fn client_by_options(words: &[String]) -> Option<BenchClient> {
    if !words[0].ends_with(UNKNOWN) || !words.get(1)?.starts_with('-') {
        return None;
    }
    words.iter().find_map(|word| BenchClient::taking(word))
}

/// Why the arguments cannot be used. Which GPU a command picks makes no difference.
fn not_constant(args: &[String]) -> Option<String> {
    let option_before =
        |at: usize| Some(&args[at.checked_sub(1)?]).filter(|arg| arg.starts_with('-'));
    let is_device = |at| option_before(at).is_some_and(|option| option == "--device");
    let at = (0..args.len()).find(|at| !is_known(&args[*at]) && !is_device(*at))?;
    let what = match option_before(at) {
        Some(option) => format!("what follows {option}"),
        None => "one of its options".to_owned(),
    };
    Some(format!(
        "{what} is not known without running the script; set the variable in the file, or write the value out"
    ))
}
