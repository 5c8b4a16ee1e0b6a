//! Tells a logged line that stops early, as when its job was killed, from a short command.

use std::collections::BTreeSet;

use crate::workload::command::{Client, Command, is_option};

const MOST_OUTLINES: usize = 1000;

/// How every version of hipBLASLt starts a logged line, after the interface.
const LOGGED_START: &str = "-m -n -k --lda --ldb --ldc --ldd";

/// The outlines of the whole logged lines so far. An outline is a command without its values.
#[derive(Default)]
pub struct WholeLines(BTreeSet<String>);

impl WholeLines {
    pub fn is_cut_short(&mut self, command: &Command, is_unterminated: bool) -> bool {
        let has = |option: &str| command.args.iter().any(|arg| arg == option);
        let outline = outline(command);
        let (is_whole, may_be_cut) = match command.client {
            Client::HipBlasLt => {
                let is_whole = has("--lda") && has("--stride_a") && has("--compute_type");
                // People leave types out too, but do not write out a stride of 0 or 1.000000.
                let is_logged = outline.contains(LOGGED_START)
                    && command
                        .args
                        .windows(2)
                        .any(|pair| pair == ["--stride_a", "0"] || pair == ["--alpha", "1.000000"]);
                if is_logged
                    && !has("--compute_type")
                    && !has("--scale_type")
                    && !has("-r")
                    && !has("--precision")
                {
                    return true;
                }
                (is_whole, !is_whole)
            }
            Client::RocBlas => {
                let lacks_rest =
                    has("--lda") && !has("--ldc") || has("--a_type") && !has("--compute_type");
                (has("--alpha") && has("--ldc") && !lacks_rest, lacks_rest || !has("-k"))
            }
            Client::Amax | Client::ApiOverhead => return false,
        };
        let mut longer = self.0.range(outline.clone()..).filter(|whole| **whole != outline);
        let stops_early = longer.next().is_some_and(|whole| whole.starts_with(&outline));
        if stops_early && (may_be_cut || is_unterminated && !self.0.contains(&outline)) {
            return true;
        }
        if is_whole && self.0.len() < MOST_OUTLINES {
            self.0.insert(outline);
        }
        false
    }
}

fn outline(command: &Command) -> String {
    let mut outline = command.client.name().to_owned();
    for arg in &command.args {
        // rocBLAS's functions differ in their options.
        if is_option(arg) || outline.ends_with(" -f") {
            outline.extend([" ", arg]);
        }
    }
    outline
}
