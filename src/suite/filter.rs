//! `--filter`: id prefixes, kinds and conditions on fields.

use anyhow::{Context, Result, bail};

use crate::problem::{Condition, Problem, Spec, is_id_prefix, label, type_name};
use crate::text::counted;

const HINT: &str = "--filter takes an id prefix, a kind, or a condition such as 'M>=4096'";

/// A problem passes with any of the wanted ids, any of the wanted kinds, none of the excluded
/// ones, and all of the conditions.
#[derive(Debug, Default)]
pub struct Filter {
    wanted: Names,
    excluded: Names,
    conditions: Vec<Condition>,
}

#[derive(Debug, Default)]
struct Names {
    id_prefixes: Vec<String>,
    kinds: Vec<&'static str>,
}

impl Names {
    fn add(&mut self, word: &str) -> Result<()> {
        // `f8` and `bf16` are hexadecimal too.
        if let Some(standard) = type_name::standard(word) {
            bail!(
                "`{word}` is a data type; write a_type={standard}, or type_A={word} for rocRoller. If it is an id, give more of it"
            );
        } else if is_id_prefix(word) {
            self.id_prefixes.push(word.to_lowercase());
        } else {
            self.kinds.push(Spec::of_kind(word).context(HINT)?.kind());
        }
        Ok(())
    }

    fn has_id_of(&self, problem: &Problem) -> bool {
        self.id_prefixes.iter().any(|prefix| problem.id.to_string().starts_with(prefix))
    }

    fn has_kind_of(&self, problem: &Problem) -> bool {
        self.kinds.contains(&problem.kind())
    }
}

impl Filter {
    pub fn parse(texts: &[String]) -> Result<Self> {
        let mut filter = Self::default();
        for text in texts {
            if text.contains(['=', '<', '>']) {
                filter.conditions.push(text.parse()?);
            } else {
                filter.add_list(text)?;
            }
        }
        Ok(filter)
    }

    /// `a,b` wants both. `not` or `!` excludes the word after it and the rest of the list.
    fn add_list(&mut self, list: &str) -> Result<()> {
        let mut names = &mut self.wanted;
        for item in list.split(',') {
            let mut word = item.trim();
            if let Some(rest) = word.strip_prefix("not ").or(word.strip_prefix('!')) {
                names = &mut self.excluded;
                word = rest.trim();
            }
            names.add(word)?;
        }
        Ok(())
    }

    pub fn has_ids(&self) -> bool {
        !self.wanted.id_prefixes.is_empty()
    }

    pub fn has_only_equalities(&self) -> bool {
        !self.conditions.is_empty() && self.conditions.iter().all(Condition::has_only_equalities)
    }

    /// Refuses a condition with a word that none of these problems knows.
    pub fn check<'a>(&self, problems: impl Iterator<Item = &'a Problem>) -> Result<()> {
        let specs: Vec<&Spec> = problems.map(|problem| &problem.spec).collect();
        self.conditions.iter().try_for_each(|condition| condition.check(&specs))
    }

    pub fn keeps(&self, problem: &Problem) -> bool {
        let Self { wanted, excluded, conditions } = self;
        if excluded.has_id_of(problem) || excluded.has_kind_of(problem) {
            return false;
        }
        (wanted.id_prefixes.is_empty() || wanted.has_id_of(problem))
            && (wanted.kinds.is_empty() || wanted.has_kind_of(problem))
            && conditions.iter().all(|condition| condition.matches(problem))
    }

    /// Keeping nothing is an error, and so is a misspelt word in a condition.
    pub fn apply<T>(
        &self,
        mut items: Vec<T>,
        problem_of: impl Fn(&T) -> &Problem,
    ) -> Result<Vec<T>> {
        let before = items.len();
        // With no problem at hand, a `command` problem's own field would look misspelt.
        if before == 0 {
            return Ok(items);
        }
        self.check(items.iter().map(&problem_of))?;
        if !items.iter().all(|item| self.keeps(problem_of(item))) {
            label::remember(items.iter().map(&problem_of));
        }
        items.retain(|item| self.keeps(problem_of(item)));
        if items.is_empty() {
            bail!(
                "the filter keeps none of {}; `--dry-run` without it lists them",
                counted(before, "problem")
            );
        }
        Ok(items)
    }
}
