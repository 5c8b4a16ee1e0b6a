//! Tells a logged line that stops early, as when its job was killed, from a short command.

use std::collections::BTreeSet;

use crate::clients::reading::Wholeness;
use crate::workload::command::{Command, is_option};

const MOST_OUTLINES: usize = 1000;

/// The outlines of the whole logged lines so far. An outline is a command without its values.
#[derive(Default)]
pub struct WholeLines(BTreeSet<String>);

impl WholeLines {
    pub fn is_cut_short(&mut self, command: &Command, is_unterminated: bool) -> bool {
        let Some(judge) = command.client.format().wholeness else { return false };
        let outline = outline(command);
        let wholeness = judge(&command.args, &outline);
        if wholeness == Wholeness::Cut {
            return true;
        }
        let may_be_cut = wholeness == Wholeness::Doubtful;
        let mut longer = self.0.range(outline.clone()..).filter(|whole| **whole != outline);
        let stops_early = longer.next().is_some_and(|whole| whole.starts_with(&outline));
        if stops_early && (may_be_cut || is_unterminated && !self.0.contains(&outline)) {
            return true;
        }
        if wholeness == Wholeness::Whole && self.0.len() < MOST_OUTLINES {
            self.0.insert(outline);
        }
        false
    }
}

fn outline(command: &Command) -> String {
    let mut outline = command.client.name().to_owned();
    for arg in &command.args {
        // A client's functions differ in their options.
        if is_option(arg) || outline.ends_with(" -f") {
            outline.extend([" ", arg]);
        }
    }
    outline
}
