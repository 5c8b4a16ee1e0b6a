//! One command with its assignments: a function, a builtin or a program.

use std::mem::replace;
use std::rc::Rc;

use anyhow::Result;
use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item, SimpleCommand,
    Word,
};

use super::arithmetic::text_of;
use super::variables::Variable;
use super::{Flow, Function, Shell, Status};

const DECLARING: [&str; 5] = ["declare", "typeset", "local", "export", "readonly"];

impl Shell {
    pub(super) fn simple(&mut self, command: &SimpleCommand) -> Result<Status> {
        let prefix = command.prefix.as_ref().map_or(&[][..], |prefix| &prefix.0);
        let suffix = command.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        let Some(name) = &command.word_or_name else {
            self.assign_all(prefix, false)?;
            // An assignment has the status of its command substitution.
            let substitutes = prefix.iter().any(|item| matches!(item, Item::AssignmentWord(_, word) if word.value.contains("$(") || word.value.contains('`')));
            return Ok(if substitutes { None } else { Some(true) });
        };
        if DECLARING.contains(&name.value.as_str()) {
            return self.declare(&name.value, suffix);
        }
        let mut words = self.words(name)?;
        let line = self.line;
        let mut redirects = Vec::new();
        for item in suffix {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.words(word)?),
                Item::ProcessSubstitution(_, commands) => {
                    self.capture(|shell| shell.run_list(&commands.list))?;
                }
                Item::IoRedirect(redirect) => redirects.push(redirect),
            }
        }
        let has_own_variables = !prefix.is_empty();
        if has_own_variables {
            self.variables.open_scope();
            self.assign_all(prefix, true)?;
        }
        self.line = line;
        let status = self.redirected(&redirects, |shell| shell.dispatch(&words))?;
        if has_own_variables {
            self.variables.close_scope();
        }
        Ok(status)
    }

    fn dispatch(&mut self, words: &[String]) -> Result<Status> {
        let Some((name, args)) = words.split_first() else { return Ok(Some(true)) };
        if let Some(function) = self.functions.get(name).cloned() {
            return self.call(&function, args);
        }
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        match self.builtin(name, &args)? {
            Some(status) => Ok(status),
            None => self.program(words),
        }
    }

    fn call(&mut self, function: &Function, args: &[String]) -> Result<Status> {
        let arguments = self.variables.arguments.replace(Rc::new(args.to_vec()));
        let lines_before = replace(&mut self.lines_before, function.lines_before);
        self.variables.open_scope();
        let status = self.compound(&function.body)?;
        self.variables.close_scope();
        (self.variables.arguments, self.lines_before) = (arguments, lines_before);
        if self.flow == Flow::Return {
            self.flow = Flow::Next;
        }
        // Which `return` was reached may have depended on something unknown.
        Ok(if function.has_return { None } else { status })
    }

    fn assign_all(&mut self, items: &[Item], for_one_command: bool) -> Result<()> {
        for item in items {
            let Item::AssignmentWord(assignment, word) = item else { continue };
            let name = name_of(assignment);
            if for_one_command {
                self.variables.make_local(name);
            }
            self.assign(assignment, word)?;
            self.variables.entry(name).is_exported |= for_one_command;
        }
        Ok(())
    }

    fn declare(&mut self, how: &str, items: &[Item]) -> Result<Status> {
        let mut flags = String::new();
        for item in items {
            match item {
                Item::Word(word) if word.value.starts_with('-') => flags += &word.value,
                Item::Word(word) => {
                    let text = self.text(&word.value)?;
                    let (name, value) = text.split_once('=').unwrap_or((&text, ""));
                    self.prepare(name, how, &flags);
                    if how == "local" || text.contains('=') {
                        self.variables.entry(name).items.clear();
                    }
                    if text.contains('=') {
                        self.variables.set(name, value.to_owned());
                    }
                }
                Item::AssignmentWord(assignment, word) => {
                    self.prepare(name_of(assignment), how, &flags);
                    self.assign(assignment, word)?;
                    // A reference to another variable.
                    if flags.contains('n') {
                        self.variables.replace(name_of(assignment), Variable::unknown());
                    }
                }
                _ => {}
            }
        }
        Ok(Some(true))
    }

    fn prepare(&mut self, name: &str, how: &str, flags: &str) {
        if how != "export" && how != "readonly" && !flags.contains('g') {
            self.variables.make_local(name);
        }
        // `export NAME` passes on whatever the environment has.
        if how == "export" && self.variables.get(name).is_none() {
            self.variables.replace(name, Variable::unknown());
        }
        let variable = self.variables.entry(name);
        variable.is_associative |= flags.contains('A');
        variable.is_integer |= flags.contains('i');
        variable.is_exported |= how == "export" || flags.contains('x');
    }

    fn assign(&mut self, assignment: &Assignment, written: &Word) -> Result<()> {
        self.reach(written);
        let name = name_of(assignment);
        let word = match &assignment.value {
            AssignmentValue::Scalar(word) => word,
            AssignmentValue::Array(items) => {
                let last_line = self.lines_before + assignment.loc.end.line;
                self.reached.extend(self.line..=last_line);
                return self.assign_array(name, items, assignment.append);
            }
        };
        let mut value = self.text(&word.value)?;
        self.mention(&value);
        let key = match &assignment.name {
            AssignmentName::VariableName(_) => "0".to_owned(),
            AssignmentName::ArrayElementName(_, subscript) => self.key(name, subscript)?,
        };
        let variable = self.variables.get(name);
        let old = match variable {
            Some(old) if assignment.append => old.item(&key),
            _ => "",
        };
        if variable.is_some_and(|variable| variable.is_integer) {
            value = text_of(self.number_in(&format!("{old}+({value})"))?);
        } else {
            value.insert_str(0, old);
        }
        self.spend_on(&value)?;
        if key == "0" {
            self.variables.set(name, value);
        } else {
            self.variables.entry(name).set(key, value);
        }
        Ok(())
    }

    fn assign_array(
        &mut self,
        name: &str,
        items: &[(Option<Word>, Word)],
        appends: bool,
    ) -> Result<()> {
        let mut entries = Vec::new();
        for (subscript, word) in items {
            match subscript {
                Some(subscript) => {
                    entries
                        .push((Some(self.key(name, &subscript.value)?), self.text(&word.value)?));
                }
                None => entries.extend(self.words(word)?.into_iter().map(|value| (None, value))),
            }
        }
        entries.iter().for_each(|(_, value)| self.mention(value));
        let variable = self.variables.entry(name);
        if !appends {
            variable.items.clear();
            variable.is_incomplete = false;
        }
        for (key, value) in entries {
            match key {
                Some(key) => variable.set(key, value),
                None => variable.push(value),
            }
        }
        Ok(())
    }
}

fn name_of(assignment: &Assignment) -> &str {
    match &assignment.name {
        AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _) => name,
    }
}
