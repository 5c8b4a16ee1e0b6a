//! The text that a script passes to itself: through pipes, here-documents and `$(...)`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::Result;
use brush_parser::ast::{IoFileRedirectKind, IoFileRedirectTarget, IoRedirect};

use super::variables::UNKNOWN;
use super::{Flow, Shell, Status};

impl Shell {
    pub(super) fn print(&mut self, text: &str) -> Result<()> {
        if let Some(output) = &mut self.output {
            output.push_str(text);
        }
        self.spend_on(text)
    }

    pub(super) fn set_input(&mut self, text: &str) -> Result<()> {
        let lines: VecDeque<_> = text.lines().map(str::to_owned).collect();
        self.spend(lines.len())?;
        // What an unknown program prints may be any number of lines.
        let is_constant = !lines.iter().any(|line| line.starts_with(UNKNOWN));
        self.input = is_constant.then(|| Rc::new(RefCell::new(lines)));
        Ok(())
    }

    /// All the lines that are left, if they are constant.
    pub(super) fn read_all(&mut self) -> Option<Vec<String>> {
        Some(self.input.as_ref()?.take().into())
    }

    /// Runs commands whose assignments and `exit` do not reach the rest of the script.
    pub(super) fn subshell(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        self.spend(self.variables.count())?;
        let outer = self.variables.clone();
        let status = run(self)?;
        (self.variables, self.flow) = (outer, Flow::Next);
        Ok(status)
    }

    pub(super) fn capture(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<String> {
        let outer = self.output.replace(String::new());
        self.subshell(run)?;
        Ok(std::mem::replace(&mut self.output, outer).unwrap_or_default())
    }

    /// What `$(text)` gives.
    pub(super) fn output_of(&mut self, text: &str) -> Result<String> {
        let output = self.capture(|shell| shell.run_text(text))?;
        Ok(output.trim_end_matches('\n').to_owned())
    }

    pub(super) fn redirected(
        &mut self,
        redirects: &[&IoRedirect],
        run: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        let outer_input = self.input.clone();
        let line = self.line;
        let mut prints_elsewhere = false;
        for redirect in redirects {
            match redirect {
                IoRedirect::HereString(None, word) => {
                    let text = self.text(&word.value)?;
                    self.set_input(&format!("{text}\n"))?;
                }
                IoRedirect::HereDocument(None, here) if here.requires_expansion => {
                    let text = self.here_document(&here.doc.value)?;
                    self.set_input(&text)?;
                }
                IoRedirect::HereDocument(None, here) => self.set_input(&here.doc.value)?,
                IoRedirect::File(None, IoFileRedirectKind::Read, target) => {
                    let text = match target {
                        IoFileRedirectTarget::ProcessSubstitution(_, commands) => {
                            self.capture(|shell| shell.run_list(&commands.list))?
                        }
                        _ => UNKNOWN.to_owned(),
                    };
                    self.set_input(&text)?;
                }
                IoRedirect::File(None | Some(1), ..) | IoRedirect::OutputAndError(..) => {
                    prints_elsewhere = true;
                }
                _ => {}
            }
        }
        self.line = line;
        let outer_output = prints_elsewhere.then(|| self.output.take());
        let status = run(self)?;
        self.input = outer_input;
        if let Some(output) = outer_output {
            self.output = output;
        }
        Ok(status)
    }
}
