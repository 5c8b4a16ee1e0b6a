//! The problem on the `# token:` line of an rrperf log. A result file holds what the client picked instead.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;

use crate::digest::Digest;
use crate::problem::{Problem, Spec, token};

const TOKEN_LINE: &str = "# token: ";

type Parsed = LazyLock<Result<Problem>, Box<dyn FnOnce() -> Result<Problem> + Send>>;

/// The tokens seen so far. Runs that are read together mostly hold the same ones, and parsing one is
/// half the cost of a result.
#[derive(Default)]
pub struct LoggedTokens(Mutex<HashMap<Digest, Arc<Parsed>>>);

impl LoggedTokens {
    /// The problem that each log names, where it names one.
    pub fn requested(&self, logs: &[PathBuf]) -> Vec<Option<Problem>> {
        // Waiting comes last, so that threads with the same tokens in the same order share the work.
        let tokens: Vec<_> = logs.iter().map(|log| self.parse_if_new(log)).collect();
        let problem = |(log, token): (&PathBuf, Option<Arc<Parsed>>)| {
            LazyLock::force(&*token?)
                .as_ref()
                .inspect_err(|error| tracing::warn!("{}: {error:#}", log.display()))
                .ok()
                .cloned()
        };
        logs.iter().zip(tokens).map(problem).collect()
    }

    /// The log's token, which another thread may still be parsing.
    fn parse_if_new(&self, log: &Path) -> Option<Arc<Parsed>> {
        let lines = BufReader::new(File::open(log).ok()?).lines().take(8).map_while(Result::ok);
        let line = lines.into_iter().find(|line| line.starts_with(TOKEN_LINE))?;
        let name = Digest::of(&line);
        let parse = Box::new(move || of_token(&line[TOKEN_LINE.len()..]));
        let token = match self.0.lock().ok()?.entry(name) {
            Entry::Occupied(seen) => return Some(seen.get().clone()),
            Entry::Vacant(new) => new.insert(Arc::new(Parsed::new(parse))).clone(),
        };
        LazyLock::force(&token);
        Some(token)
    }
}

fn of_token(text: &str) -> Result<Problem> {
    let (kind, fields) = token::fields(text)?;
    // A Tensile token omits its config, so only the GEMM fields are known.
    let mut spec = Spec::of_kind(if kind == "tensile" { "gemm" } else { kind })?;
    let mut unknown = Vec::new();
    for (name, value) in fields.iter().filter(|(name, _)| *name != "tensile_commit") {
        match spec.find(name) {
            Some(_) => spec.set(name, value)?,
            // A later rrperf's fields still tell problems apart, as the arguments that they are.
            None => {
                unknown.push(format!("--{name}={}", crate::problem::python::plain(name, value)))
            }
        }
    }
    Problem::new(spec, unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_share_tokens_each_get_their_own_in_order() {
        let dir = tempfile::tempdir().unwrap();
        let log = |name: String, text: String| {
            std::fs::write(dir.path().join(&name), text).unwrap();
            dir.path().join(name)
        };
        let mut logs: Vec<_> =
            (1..=200).map(|m| log(format!("{m}.log"), format!("# token: GEMM(M={m})\n"))).collect();
        logs.insert(50, log("bad.log".into(), "# token: GEMM(M=\n".into()));
        logs.insert(100, dir.path().join("absent.log"));
        let mut expected: Vec<_> = (1..=200).map(Some).collect();
        expected.insert(50, None);
        expected.insert(100, None);

        let tokens = LoggedTokens::default();
        let size = |problem: Option<Problem>| problem?.spec.get("M")?.as_u64();
        let check =
            || assert_eq!(Vec::from_iter(tokens.requested(&logs).into_iter().map(size)), expected);
        std::thread::scope(|scope| {
            scope.spawn(check);
            check();
        });
    }
}
