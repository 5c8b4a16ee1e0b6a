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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::token;

    fn problems() -> [Problem; 4] {
        ["GEMM(scheduler='Priority')", "GEMM(scheduler='Cooperative')", "Matmul(m=64)", "Amax()"]
            .map(|text| Problem::new(token::parse(text).unwrap(), Vec::new()).unwrap())
    }

    /// The places of the problems that the filter keeps.
    fn apply(filter: &str) -> Result<Vec<usize>> {
        let numbered = problems().into_iter().enumerate().collect();
        let kept = Filter::parse(&[filter.to_owned()])?.apply(numbered, |(_, problem)| problem)?;
        Ok(kept.into_iter().map(|(place, _)| place).collect())
    }

    fn kept(filter: &str) -> Vec<usize> {
        apply(filter).unwrap()
    }

    fn error(filter: &str) -> String {
        format!("{:#}", apply(filter).unwrap_err())
    }

    #[test]
    fn keeping_nothing_is_an_error() {
        assert!(error("M<0").starts_with("the filter keeps none of 4 problems"));
    }

    #[test]
    fn a_kind_that_lacks_the_field_fails_the_comparison_and_passes_its_negation() {
        assert_eq!(kept("scheduler=Cooperative"), [1]);
        assert_eq!(kept("not (scheduler=Cooperative)"), [0, 2, 3]);
        assert_eq!(kept("scheduler!=Cooperative"), [0, 2, 3]);
        assert_eq!(kept("not mac_m>8"), [2, 3]);
        assert_eq!(kept("scheduler=Priority or a_type=f16_r"), [0, 2]);
        assert_eq!(kept("kind=amax or instCount>5"), [3]);
    }

    #[test]
    fn a_misspelling_is_an_error_wherever_it_stands() {
        for (filter, mend) in [
            ("M>0 or schedular=Priority", "`scheduler`"),
            ("M<0 and a_typ=f16_r", "`a_type`"),
            ("not (schedular=Priority)", "`scheduler`"),
            ("M>0 or scheduler!=Prority", "`Priority`"),
            ("M>0 or mac_m*mac_nn>4", "`mac_n`"),
            ("not amx", "`amax`"),
        ] {
            assert!(error(filter).contains(mend), "{}", error(filter));
        }
    }

    #[test]
    fn ids_and_kinds_can_be_excluded() {
        let id = &problems()[1].id.to_string()[..8];
        for filter in [format!("not {id}"), format!("!{id}"), format!("id!={id}")] {
            assert_eq!(kept(&filter), [0, 2, 3]);
        }
        assert_eq!(kept(&format!("not {id},amax")), [0, 2]);
        assert_eq!(kept(&format!("gemm, not {id}")), [0]);
        assert_eq!(kept(&format!("id={id} or kind=amax")), [1, 3]);
    }

    #[test]
    fn a_type_is_not_taken_for_an_id() {
        for filter in ["f8", "bf16", "!f16"] {
            assert!(error(filter).contains("is a data type"), "{filter}");
        }
    }

    #[test]
    fn a_leading_dimension_that_is_left_out_has_its_usual_value() {
        assert_eq!(kept("lda=64"), [2]);
        assert_eq!(kept("kind=amax or kind=matmul and lda % 8 != 0"), [3]);
    }
}
