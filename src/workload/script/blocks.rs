//! Lists, pipelines, branches and loops.

use std::mem::{replace, take};
use std::rc::Rc;

use anyhow::Result;
use brush_parser::ast::{
    AndOr, AndOrList, ArithmeticForClauseCommand, CaseClauseCommand, CaseItemPostAction, Command,
    CompoundCommand, CompoundList, ForClauseCommand, IfClauseCommand, Pipeline,
    WhileOrUntilClauseCommand,
};

use super::conditions::{both, either};
use super::variables::{UNKNOWN, Variables};
use super::{Flow, Function, Shell, Status};

/// The lists that one choice of an `if` or a `case` runs.
type Branch<'a> = Vec<&'a CompoundList>;

impl Shell {
    pub(super) fn run_list(&mut self, list: &CompoundList) -> Result<Status> {
        let mut status = Some(true);
        for item in &list.0 {
            if self.flow != Flow::Next {
                break;
            }
            status = self.and_or(&item.0)?;
        }
        Ok(status)
    }

    fn and_or(&mut self, list: &AndOrList) -> Result<Status> {
        let mut status = self.pipeline(&list.first)?;
        for next in &list.additional {
            let (runs_after, pipeline) = match next {
                AndOr::And(pipeline) => (true, pipeline),
                AndOr::Or(pipeline) => (false, pipeline),
            };
            if self.flow != Flow::Next || status == Some(!runs_after) {
                continue;
            }
            let mut own = None;
            // Without a known status there is a second way on, in which the pipeline is skipped.
            self.any_of(if status.is_some() { 1 } else { 2 }, |shell, way| {
                if way == 0 {
                    own = shell.pipeline(pipeline)?;
                }
                Ok(None)
            })?;
            status = if runs_after { both(status, own) } else { either(status, own) };
        }
        Ok(status)
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Result<Status> {
        let mut status = None;
        if let [only] = pipeline.seq.as_slice() {
            status = self.command(only)?;
        } else if let Some((last, earlier)) = pipeline.seq.split_last() {
            let outer_input = self.input.clone();
            for command in earlier {
                let output = self.capture(|shell| shell.command(command))?;
                self.set_input(&output)?;
            }
            status = self.subshell(|shell| shell.command(last))?;
            self.input = outer_input;
        }
        Ok(status.map(|succeeded| succeeded != pipeline.bang))
    }

    fn command(&mut self, command: &Command) -> Result<Status> {
        match command {
            Command::Simple(simple) => self.nested(|shell| shell.simple(simple)),
            Command::Compound(compound, redirects) => {
                let redirects: Vec<_> = redirects.iter().flat_map(|list| &list.0).collect();
                self.redirected(&redirects, |shell| shell.compound(compound))
            }
            Command::ExtendedTest(test) => self.extended_test(&test.expr),
            Command::Function(definition) => {
                let written = definition.to_string();
                self.spend(written.len())?;
                let body = Rc::new(definition.body.0.clone());
                let function = Function {
                    body,
                    lines_before: self.lines_before,
                    has_return: written.contains("return"),
                };
                self.functions.insert(definition.fname.value.clone(), function);
                Ok(Some(true))
            }
        }
    }

    pub(super) fn compound(&mut self, compound: &CompoundCommand) -> Result<Status> {
        self.nested(|shell| match compound {
            CompoundCommand::BraceGroup(group) => shell.run_list(&group.list),
            CompoundCommand::Subshell(group) => shell.subshell(|inner| inner.run_list(&group.list)),
            CompoundCommand::Arithmetic(command) => {
                Ok(shell.arithmetic(&command.expr.value)?.map(|number| number != 0))
            }
            CompoundCommand::IfClause(clause) => shell.if_clause(clause),
            CompoundCommand::CaseClause(clause) => shell.case_clause(clause),
            CompoundCommand::ForClause(clause) => shell.for_each(clause),
            CompoundCommand::ArithmeticForClause(clause) => shell.counted_loop(clause),
            CompoundCommand::WhileClause(clause) => shell.while_loop(clause, true),
            CompoundCommand::UntilClause(clause) => shell.while_loop(clause, false),
        })
    }

    fn if_clause(&mut self, clause: &IfClauseCommand) -> Result<Status> {
        let mut arms = vec![(Some(&clause.condition), &clause.then)];
        arms.extend(clause.elses.iter().flatten().map(|arm| (arm.condition.as_ref(), &arm.body)));
        let mut branches = Vec::new();
        for (condition, body) in arms {
            let holds = match condition {
                Some(condition) if self.asks_for_optional_argument(condition, clause)? => {
                    self.assume_no_arguments();
                    self.variables.arguments = Some(Rc::default());
                    let holds = self.run_list(condition)?;
                    self.variables.arguments = None;
                    holds
                }
                Some(condition) => self.run_list(condition)?,
                None => Some(true),
            };
            if holds != Some(false) {
                branches.push(vec![body]);
            }
            if holds == Some(true) {
                return self.branches(&branches);
            }
        }
        branches.push(Branch::new());
        self.branches(&branches)
    }

    /// Whether a condition looks at the script's own arguments.
    fn reads_arguments(&mut self, condition: &CompoundList) -> Result<bool> {
        if self.variables.arguments.is_some() {
            return Ok(false);
        }
        let written = condition.to_string().replace('{', "");
        self.spend(written.len() / 8)?;
        Ok(["$#", "$1", "$2", "$3", "$4", "getopts"].iter().any(|word| written.contains(word)))
    }

    /// A script that stops without an argument cannot be read as if it had none.
    fn asks_for_optional_argument(
        &mut self,
        condition: &CompoundList,
        clause: &IfClauseCommand,
    ) -> Result<bool> {
        if !self.reads_arguments(condition)? {
            return Ok(false);
        }
        let written = clause.to_string();
        self.spend(written.len() / 8)?;
        Ok(!["exit", "usage", "blas"].iter().any(|word| written.contains(word)))
    }

    fn case_clause(&mut self, clause: &CaseClauseCommand) -> Result<Status> {
        self.reach(&clause.value);
        let text = self.text(&clause.value.value)?;
        let mut branches = Vec::new();
        for (index, item) in clause.cases.iter().enumerate() {
            let mut matches = Some(false);
            for pattern in &item.patterns {
                matches = either(matches, self.matches(&text, pattern)?);
            }
            if matches == Some(false) {
                continue;
            }
            let mut branch = Branch::new();
            for item in &clause.cases[index..] {
                branch.extend(&item.cmd);
                if !matches!(
                    item.post_action,
                    CaseItemPostAction::UnconditionallyExecuteNextCaseItem
                ) {
                    break;
                }
            }
            branches.push(branch);
            let goes_on = matches!(item.post_action, CaseItemPostAction::ContinueEvaluatingCases);
            if matches == Some(true) && !goes_on {
                return self.branches(&branches);
            }
        }
        branches.push(Branch::new());
        self.branches(&branches)
    }

    fn branches(&mut self, branches: &[Branch]) -> Result<Status> {
        self.any_of(branches.len(), |shell, way| {
            let mut status = Some(true);
            for list in &branches[way] {
                status = shell.run_list(list)?;
            }
            Ok(status)
        })
    }

    /// Follows every way that the script might take, and goes on with what they have in common.
    /// A way that leaves early, as an error check does, is taken not to happen.
    fn any_of(
        &mut self,
        ways: usize,
        mut follow: impl FnMut(&mut Self, usize) -> Result<Status>,
    ) -> Result<Status> {
        if ways == 1 {
            return follow(self, 0);
        }
        let line = self.line;
        let commands_before = self.commands_run;
        let before = self.variables.clone();
        let output = self.output.take();
        let mut ends: Vec<(Flow, Variables)> = Vec::new();
        for way in 0..ways {
            self.spend(before.count())?;
            follow(self, way)?;
            ends.push((take(&mut self.flow), replace(&mut self.variables, before.clone())));
        }
        self.output = output;
        self.print(UNKNOWN)?;
        let skips_rounds = |flow| matches!(flow, Flow::Break(_) | Flow::Continue(_));
        if self.commands_run > commands_before || ends.iter().any(|(flow, _)| skips_rounds(*flow)) {
            self.outcome.undecided_lines.insert(line);
        }
        let nearest = ends.iter().map(|(flow, _)| *flow).min().unwrap_or_default();
        // After `break` or `continue` the loop's variables live on.
        ends.retain(|(flow, _)| *flow == nearest || skips_rounds(*flow));
        self.flow = nearest;
        if let Some((_, variables)) = ends.pop() {
            self.variables = variables;
        }
        for (_, variables) in &ends {
            self.variables.merge(variables);
        }
        Ok(None)
    }

    fn for_each(&mut self, clause: &ForClauseCommand) -> Result<Status> {
        let mut values = Vec::new();
        match &clause.values {
            Some(words) => {
                for word in words {
                    values.extend(self.words(word)?);
                }
            }
            None => match &self.variables.arguments {
                Some(arguments) => values = arguments.to_vec(),
                None => values.push(UNKNOWN.to_owned()),
            },
        }
        for value in values {
            self.variables.set(&clause.variable_name, value);
            if !self.round(&clause.body.list)? {
                break;
            }
        }
        Ok(Some(true))
    }

    fn counted_loop(&mut self, clause: &ArithmeticForClauseCommand) -> Result<Status> {
        self.line = self.lines_before + clause.loc.start.line;
        let text = |part: &Option<brush_parser::ast::UnexpandedArithmeticExpr>| {
            let text = part.as_ref().map_or("", |part| part.value.trim());
            if text.is_empty() { "1".to_owned() } else { text.to_owned() }
        };
        let condition = text(&clause.condition);
        let update = text(&clause.updater);
        self.arithmetic(&text(&clause.initializer))?;
        self.repeat(
            |shell| Ok(shell.arithmetic(&condition)?.map(|number| number != 0)),
            |shell| {
                let goes_on = shell.round(&clause.body.list)?;
                if goes_on {
                    shell.arithmetic(&update)?;
                }
                Ok(goes_on)
            },
        )
    }

    fn while_loop(&mut self, clause: &WhileOrUntilClauseCommand, runs_if: bool) -> Result<Status> {
        let WhileOrUntilClauseCommand(condition, body, _) = clause;
        if self.reads_arguments(condition)? {
            self.assume_no_arguments();
            return Ok(Some(true));
        }
        self.repeat(
            |shell| Ok(shell.run_list(condition)?.map(|holds| holds == runs_if)),
            |shell| shell.round(&body.list),
        )
    }

    fn repeat(
        &mut self,
        mut goes_on: impl FnMut(&mut Self) -> Result<Status>,
        mut round: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<Status> {
        loop {
            self.spend(1 + self.variables.count())?;
            let before = self.variables.clone();
            let lines_read = self.lines_read;
            match goes_on(self)? {
                Some(false) => break,
                // A round that changes nothing would only be repeated for ever.
                Some(true) => {
                    if !round(self)? || self.variables == before && self.lines_read == lines_read {
                        break;
                    }
                }
                None => {
                    self.any_round(&mut round)?;
                    break;
                }
            }
        }
        Ok(Some(true))
    }

    /// One round of a loop whose length is unknown. A trial first finds the variables that change
    /// between rounds, so that no command is read with only its first round's values.
    fn any_round(&mut self, round: &mut impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let before = self.variables.clone();
        let outcome = take(&mut self.outcome);
        round(self)?;
        (self.flow, self.outcome) = (Flow::Next, outcome);
        self.variables.merge(&before);
        self.any_of(2, |shell, way| Ok(if way == 0 { Some(round(shell)?) } else { None }))?;
        Ok(())
    }

    /// Runs a loop's body, and says whether the loop goes on.
    fn round(&mut self, body: &CompoundList) -> Result<bool> {
        self.spend(1)?;
        self.run_list(body)?;
        let (flow, goes_on) = match self.flow {
            Flow::Next | Flow::Continue(..=1) => (Flow::Next, true),
            Flow::Break(..=1) => (Flow::Next, false),
            Flow::Continue(loops) => (Flow::Continue(loops - 1), false),
            Flow::Break(loops) => (Flow::Break(loops - 1), false),
            leaving => (leaving, false),
        };
        self.flow = flow;
        Ok(goes_on)
    }
}
