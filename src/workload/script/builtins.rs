//! The builtins that steer a script or set its variables, and the few tools that scripts make
//! sizes with.

use std::rc::Rc;

use anyhow::Result;

use super::arithmetic::text_of;
use super::fields::Fields;
use super::variables::{UNKNOWN, Variable, is_known};
use super::{Flow, Shell, Status, conditions};

impl Shell {
    /// `None` for a command that is not followed here.
    pub(super) fn builtin(&mut self, name: &str, args: &[&str]) -> Result<Option<Status>> {
        let count = args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
        match (name, args) {
            ("true" | ":", _) => {}
            ("false", _) => return Ok(Some(Some(false))),
            ("test", words) | ("[", [words @ .., "]"]) => return Ok(Some(conditions::test(words))),
            ("break", _) => self.flow = Flow::Break(count),
            ("continue", _) => self.flow = Flow::Continue(count),
            ("return", _) => self.flow = Flow::Return,
            ("exit", _) => self.flow = Flow::Exit,
            ("eval", _) => return self.run_text(&args.join(" ")).map(Some),
            ("read", _) => return self.read(args).map(Some),
            ("set", ["--", words @ ..]) => self.set_arguments(words),
            ("set", [first, ..]) if !first.starts_with(['-', '+']) => self.set_arguments(args),
            ("shift", _) => {
                if let Some(arguments) = &mut self.variables.arguments {
                    *arguments = Rc::new(arguments.get(count..).unwrap_or(arguments).to_vec());
                }
            }
            ("let", _) => {
                let mut last = None;
                for expression in args {
                    last = self.number_in(expression)?;
                }
                return Ok(Some(last.map(|number| number != 0)));
            }
            ("unset", _) => {
                for name in args {
                    match name.split_once('[') {
                        Some((array, _)) => self.variables.replace(array, Variable::unknown()),
                        None => self.variables.replace(name, Variable::default()),
                    }
                }
            }
            ("printf", ["-v", name, ..])
            | ("mapfile" | "readarray", [.., name])
            | ("getopts", [_, name, ..]) => {
                self.variables.replace(name, Variable::unknown());
                return Ok(Some(None));
            }
            ("source" | ".", _) if self.variables.count() > 0 => {
                self.outcome.sources_other_files = true;
            }
            _ => {
                let Some(output) = self.tool_output(name, args)? else { return Ok(None) };
                self.print(&output)?;
                // Whether a program is found is up to the machine.
                let looks_for_program = ["which", "command"].contains(&name);
                return Ok(Some(if looks_for_program { None } else { Some(true) }));
            }
        }
        Ok(Some(Some(true)))
    }

    fn set_arguments(&mut self, words: &[&str]) {
        let words = words.iter().map(|word| (*word).to_owned());
        self.variables.arguments = Some(Rc::new(words.collect()));
    }

    fn read(&mut self, args: &[&str]) -> Result<Status> {
        let is_option = |arg: &&str| arg.starts_with('-');
        let flags: String = args.iter().copied().filter(is_option).collect();
        let names: Vec<_> = args.iter().copied().filter(|arg| !is_option(arg)).collect();
        let is_followed = flags.chars().all(|flag| "-ra".contains(flag)) && !names.is_empty();
        let input = if is_followed { self.input.clone() } else { None };
        let Some(input) = input else {
            names.iter().for_each(|name| self.variables.replace(name, Variable::unknown()));
            return Ok(None);
        };
        let line = input.borrow_mut().pop_front();
        self.lines_read += usize::from(line.is_some());
        let mut fields = Fields::split_at(self.separators());
        fields.push_split(line.as_deref().unwrap_or_default());
        let mut fields = fields.finish().into_iter();
        self.spend(fields.len())?;
        if flags.contains('a') {
            let mut array = Variable::default();
            fields.for_each(|field| array.push(field));
            self.variables.replace(names[0], array);
            return Ok(Some(line.is_some()));
        }
        let separator: String = self.separators().chars().take(1).collect();
        for (index, name) in names.iter().enumerate() {
            let wanted = if index + 1 == names.len() { usize::MAX } else { 1 };
            let taken: Vec<_> = fields.by_ref().take(wanted).collect();
            self.variables.set(name, taken.join(&separator));
        }
        Ok(Some(line.is_some()))
    }

    /// What a tool prints, where its arguments alone decide that.
    fn tool_output(&mut self, name: &str, args: &[&str]) -> Result<Option<String>> {
        let numbers: Option<Vec<i64>> = args.iter().map(|arg| arg.parse().ok()).collect();
        let lines = match (name, args, numbers.as_deref()) {
            ("echo", ["-n", words @ ..], _) => return Ok(Some(self.echo(words))),
            ("echo", ["-e", words @ ..], _) => vec![self.echo(words).replace('\\', UNKNOWN)],
            ("echo", words, _) => vec![self.echo(words)],
            ("seq", _, Some(&[last])) => self.sequence(1, 1, last)?,
            ("seq", _, Some(&[first, last])) => self.sequence(first, 1, last)?,
            ("seq", _, Some(&[first, step, last])) if step != 0 => {
                self.sequence(first, step, last)?
            }
            ("expr", [_, "+" | "-" | "*" | "/" | "%", _, ..], _) => {
                vec![text_of(self.number_in(&args.join(" "))?)]
            }
            ("which" | "realpath", [path], _)
            | ("command", ["-v", path], _)
            | ("readlink", ["-f", path], _) => vec![format!("{UNKNOWN}/{path}")],
            ("cat" | "cut" | "awk" | "tr", ..) => {
                let Some(lines) = self.filtered(name, args) else { return Ok(None) };
                lines
            }
            _ => return Ok(None),
        };
        Ok(Some(lines.into_iter().map(|line| line + "\n").collect()))
    }

    fn echo(&mut self, words: &[&str]) -> String {
        let text = words.join(" ");
        self.mention(&text);
        text
    }

    /// The input's lines after a tool that picks one field of each, or swaps one character.
    fn filtered(&mut self, tool: &str, args: &[&str]) -> Option<Vec<String>> {
        let mut lines = self.read_all().filter(|lines| lines.iter().all(|line| is_known(line)))?;
        let written = args.concat();
        for line in &mut lines {
            *line = match (tool, args) {
                ("cat", []) => continue,
                ("tr", [old, new]) if old.len() == 1 && new.len() == 1 => line.replace(old, new),
                ("cut", _) => cut(line, &written)?,
                ("awk", _) => awk(line, &written)?,
                _ => return None,
            };
        }
        Some(lines)
    }
}

/// `cut -d, -f2`, with its arguments run together.
fn cut(line: &str, options: &str) -> Option<String> {
    let (number, separator) = match options.strip_prefix("-d") {
        Some(rest) => rest.rsplit_once("-f").map(|(separator, number)| (number, separator))?,
        None => options.strip_prefix("-f")?.split_once("-d")?,
    };
    let index = number.parse::<usize>().ok()?.checked_sub(1)?;
    if separator.len() != 1 || !line.contains(separator) {
        return None;
    }
    Some(line.split(separator).nth(index).unwrap_or_default().to_owned())
}

/// `awk -F, '{print $2}'`, with its arguments run together.
fn awk(line: &str, written: &str) -> Option<String> {
    let (options, program) = written.split_once('{')?;
    let number = program.replace(' ', "").strip_prefix("print$")?.strip_suffix('}')?.to_owned();
    let index = number.parse::<usize>().ok()?.checked_sub(1)?;
    let field = match options.strip_prefix("-F") {
        None if options.is_empty() => line.split_whitespace().nth(index),
        Some(separator) if separator.len() == 1 && separator != " " => {
            line.split(separator).nth(index)
        }
        _ => return None,
    };
    Some(field.unwrap_or_default().to_owned())
}
