//! Conditions on a problem's fields, such as `M >= 4096 and type_A = half`. They serve
//! `--filter` and a sweep's `where`.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Problem, Spec, field};
use crate::text::excerpt;

/// Keeps the recursion shallow; far more than any real condition.
const MAX_TOKENS: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    text: String,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    /// A field, or else a value such as `half` or `4096`.
    Word(String),
    Quoted(String),
    Not(Box<Node>),
    Binary(Box<Node>, Operator, Box<Node>),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Compare(fn(f64, f64) -> bool),
    Arithmetic(fn(f64, f64) -> f64),
}

impl Node {
    fn has_only_equalities(&self) -> bool {
        match self {
            Self::Binary(left, Operator::And, right) => {
                left.has_only_equalities() && right.has_only_equalities()
            }
            Self::Binary(left, Operator::Equal, _) => matches!(**left, Self::Word(_)),
            _ => false,
        }
    }
}

const COMPARISON: u8 = 3;

/// The operator spelt `symbol`, and how tightly it binds.
fn operator(symbol: &str) -> Option<(Operator, u8)> {
    Some(match symbol {
        "or" | "||" => (Operator::Or, 1),
        "and" | "&&" | "," => (Operator::And, 2),
        "=" | "==" => (Operator::Equal, COMPARISON),
        "!=" => (Operator::Unequal, COMPARISON),
        "<" => (Operator::Compare(|a, b| a < b), COMPARISON),
        "<=" => (Operator::Compare(|a, b| a <= b), COMPARISON),
        ">" => (Operator::Compare(|a, b| a > b), COMPARISON),
        ">=" => (Operator::Compare(|a, b| a >= b), COMPARISON),
        "+" => (Operator::Arithmetic(|a, b| a + b), 4),
        "-" => (Operator::Arithmetic(|a, b| a - b), 4),
        "*" => (Operator::Arithmetic(|a, b| a * b), 5),
        "/" => (Operator::Arithmetic(|a, b| a / b), 5),
        "%" => (Operator::Arithmetic(|a, b| a % b), 5),
        _ => return None,
    })
}

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || "_.".contains(c)
}

fn tokens(text: &str) -> Result<Vec<&str>> {
    let mut found = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if "'\"".contains(first) {
            rest[1..].find(first).context("the quote is never closed")? + 2
        } else if in_word(first) {
            // A hyphen belongs to `1e-5` and to `api-overhead`.
            let joins = |at: usize| {
                let before = &rest[..at];
                before == "api"
                    || before.ends_with(['e', 'E']) && before[..at - 1].parse::<f64>().is_ok()
            };
            let end =
                rest.char_indices().find(|&(at, c)| !(in_word(c) || "-+".contains(c) && joins(at)));
            end.map_or(rest.len(), |(at, _)| at)
        } else if rest.get(..2).and_then(operator).is_some() {
            2
        } else {
            first.len_utf8()
        };
        found.push(&rest[..length]);
        ensure!(found.len() <= MAX_TOKENS, "it is over the limit of {MAX_TOKENS} words; split it");
        rest = rest[length..].trim_start();
    }
    Ok(found)
}

type Tokens<'a> = std::iter::Peekable<std::vec::IntoIter<&'a str>>;

fn expression(tokens: &mut Tokens, tightest: u8) -> Result<Node> {
    let mut left = match tokens.next().context("a field or value is missing at the end")? {
        "not" | "!" => Node::Not(Box::new(expression(tokens, COMPARISON)?)),
        "-" => {
            let zero = Node::Word("0".to_owned());
            let minus = Operator::Arithmetic(|a, b| a - b);
            Node::Binary(Box::new(zero), minus, Box::new(expression(tokens, u8::MAX)?))
        }
        "(" => {
            let inner = expression(tokens, 0)?;
            ensure!(tokens.next() == Some(")"), "a `)` is missing");
            inner
        }
        quoted if quoted.starts_with(['\'', '"']) => {
            Node::Quoted(quoted[1..quoted.len() - 1].to_owned())
        }
        word if word.starts_with(in_word) => Node::Word(word.to_owned()),
        other => bail!("expected a field or value, found `{other}`"),
    };
    let mut compared = false;
    while let Some((operator, binding)) = tokens.peek().and_then(|symbol| operator(symbol)) {
        if binding < tightest {
            break;
        }
        ensure!(!(compared && binding == COMPARISON), "write `a < b < c` as `a < b and b < c`");
        compared = binding == COMPARISON;
        tokens.next();
        left = Node::Binary(Box::new(left), operator, Box::new(expression(tokens, binding + 1)?));
    }
    Ok(left)
}

impl FromStr for Condition {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut tokens = tokens(text)?.into_iter().peekable();
            let root = expression(&mut tokens, 0)?;
            match tokens.next() {
                Some(extra) => bail!("expected an operator, found `{extra}`"),
                None => Ok(root),
            }
        };
        let root = parse().with_context(|| format!("bad condition `{}`", excerpt(text, 100)))?;
        Ok(Self { text: text.to_owned(), root })
    }
}

impl TryFrom<String> for Condition {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.text
    }
}

impl Condition {
    /// Such as `m=64 and n=16`.
    pub fn has_only_equalities(&self) -> bool {
        self.root.has_only_equalities()
    }

    /// For a sweep, whose problems all have the same fields: any unknown word is an error.
    pub fn holds(&self, spec: &Spec) -> Result<bool> {
        for comparison in self.root.comparisons() {
            if let Some(name) = comparison.field_lacking_in(spec) {
                return Err(unknown_field(name, &[spec]).context(self.place()));
            }
        }
        self.root.truth(spec).with_context(|| self.place())
    }

    /// For problems of several kinds. A comparison with a field or value that the problem's kind
    /// lacks is false, so `not` and `!=` keep the problem. `check` finds the misspellings.
    pub fn matches(&self, problem: &Problem) -> bool {
        self.root.matches(problem)
    }

    /// Refuses a comparison that makes sense neither for any of `specs` nor for any kind.
    pub fn check(&self, specs: &[&Spec]) -> Result<()> {
        let kinds: Vec<Spec> =
            Spec::KINDS.iter().map(|kind| Spec::of_kind(kind)).collect::<Result<_>>()?;
        let specs = [specs, &kinds.iter().collect::<Vec<_>>()].concat();
        for comparison in self.root.comparisons() {
            comparison.check(&specs).with_context(|| self.place())?;
        }
        Ok(())
    }

    fn place(&self) -> String {
        format!("in the condition `{}`", excerpt(&self.text, 100))
    }
}

fn unknown_field(word: &str, specs: &[&Spec]) -> anyhow::Error {
    if ["kernel", "verdict", "status", "change"].contains(&word.split('.').next().unwrap_or(word)) {
        return anyhow!(
            "`{word}` is a result, not a field; give its test as a --filter of its own"
        );
    }
    let mut names = IndexSet::new();
    let mut kinds = IndexSet::new();
    for spec in specs {
        if kinds.insert(spec.kind()) {
            names.extend(spec.fields().into_iter().map(|(name, _)| name));
            names.extend(spec.names().into_iter().map(str::to_owned));
        }
    }
    crate::spelling::unknown("field", word, names.iter().map(String::as_str))
}

pub fn is_id_prefix(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A leading dimension or a stride that is left out still has a value.
fn value_in_use(spec: &Spec, name: &str) -> Option<Value> {
    if let Spec::Matmul(matmul) = spec
        && let Some(value) = matmul.layout_value(name)
    {
        return Some(value.into());
    }
    spec.get(name)
}

fn number_in(word: &str) -> Option<f64> {
    let size = crate::quantity::count(word).map(|size| size as f64);
    size.or(word.parse().ok()).filter(|number| number.is_finite())
}

impl Node {
    /// The parts that `and`, `or` and `not` join.
    fn comparisons(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.comparisons(),
            Self::Binary(left, Operator::And | Operator::Or, right) => {
                [left.comparisons(), right.comparisons()].concat()
            }
            _ => vec![self],
        }
    }

    /// A word that can only be meant as a field, and that `spec` does not have.
    fn field_lacking_in(&self, spec: &Spec) -> Option<&str> {
        match self {
            Self::Word(word) if word == "kind" || number_in(word).is_some() => None,
            Self::Word(word) => spec.get(word).is_none().then_some(word),
            Self::Quoted(_) => None,
            Self::Not(inner) => inner.field_lacking_in(spec),
            Self::Binary(left, Operator::Equal | Operator::Unequal, _) => {
                left.field_lacking_in(spec)
            }
            Self::Binary(left, _, right) => {
                left.field_lacking_in(spec).or_else(|| right.field_lacking_in(spec))
            }
        }
    }

    /// The prefix in `id = PREFIX` or `id != PREFIX`.
    fn id_prefix(&self) -> Option<&str> {
        let Self::Binary(left, Operator::Equal | Operator::Unequal, right) = self else {
            return None;
        };
        match (&**left, &**right) {
            (Self::Word(name), Self::Word(prefix) | Self::Quoted(prefix)) if name == "id" => {
                is_id_prefix(prefix).then_some(prefix)
            }
            _ => None,
        }
    }

    fn check(&self, specs: &[&Spec]) -> Result<()> {
        if self.id_prefix().is_some() {
            return Ok(());
        }
        let mut lacking = IndexSet::new();
        let mut error = None;
        for spec in specs {
            if let Some(name) = self.field_lacking_in(spec) {
                lacking.insert(name);
                continue;
            }
            match self.truth(spec) {
                Ok(_) => return Ok(()),
                Err(found) => error = error.or(Some(found)),
            }
        }
        if let Some(error) = error {
            return Err(error);
        }
        for name in lacking {
            if specs.iter().all(|spec| spec.get(name).is_none()) {
                return Err(unknown_field(name, specs));
            }
        }
        bail!("one comparison has the fields of several kinds")
    }

    fn matches(&self, problem: &Problem) -> bool {
        match self {
            Self::Not(inner) => return !inner.matches(problem),
            Self::Binary(left, Operator::Or, right) => {
                return left.matches(problem) || right.matches(problem);
            }
            Self::Binary(left, Operator::And, right) => {
                return left.matches(problem) && right.matches(problem);
            }
            _ => {}
        }
        let is_negated = matches!(self, Self::Binary(_, Operator::Unequal, _));
        if self.field_lacking_in(&problem.spec).is_none() {
            return self.truth(&problem.spec).unwrap_or(is_negated);
        }
        match self.id_prefix() {
            Some(prefix) => {
                problem.id.to_string().starts_with(&prefix.to_lowercase()) != is_negated
            }
            None => is_negated,
        }
    }

    fn value(&self, spec: &Spec) -> Result<Value> {
        match self {
            Self::Quoted(text) => Ok(text.as_str().into()),
            Self::Word(word) if word == "kind" => Ok(spec.kind().into()),
            Self::Word(word) => match number_in(word) {
                Some(number) => Ok(number.into()),
                None => value_in_use(spec, word).ok_or_else(|| unknown_field(word, &[spec])),
            },
            Self::Binary(left, Operator::Arithmetic(apply), right) => {
                Ok(apply(left.number(spec)?, right.number(spec)?).into())
            }
            _ => self.truth(spec).map(Value::from),
        }
    }

    /// An unset field, or a division by zero, fails every comparison.
    fn number(&self, spec: &Spec) -> Result<f64> {
        match self.value(spec)? {
            Value::Null => Ok(f64::NAN),
            Value::Bool(on) => Ok(u8::from(on).into()),
            other => field::number_in(&other).ok_or_else(|| field::expected("a number", &other)),
        }
    }

    fn truth(&self, spec: &Spec) -> Result<bool> {
        match self {
            Self::Not(inner) => Ok(!inner.truth(spec)?),
            Self::Binary(left, Operator::Or, right) => Ok(left.truth(spec)? || right.truth(spec)?),
            Self::Binary(left, Operator::And, right) => Ok(left.truth(spec)? && right.truth(spec)?),
            Self::Binary(left, Operator::Equal, right) => equal(left, right, spec),
            Self::Binary(left, Operator::Unequal, right) => Ok(!equal(left, right, spec)?),
            Self::Binary(left, Operator::Compare(holds), right) => {
                Ok(holds(left.number(spec)?, right.number(spec)?))
            }
            _ => {
                let value = self.value(spec)?;
                value.as_bool().ok_or_else(|| field::expected("a comparison", &value))
            }
        }
    }
}

fn equal(left: &Node, right: &Node, spec: &Spec) -> Result<bool> {
    let own = left.value(spec)?;
    let other = match (left, right) {
        (Node::Word(name), Node::Word(word) | Node::Quoted(word)) if name == "kind" => {
            Spec::of_kind(word)?.kind().into()
        }
        // Version 6.10 of a user's program is not 6.1.
        (Node::Word(_), Node::Word(word) | Node::Quoted(word))
            if matches!(spec, Spec::Command(_)) && own.is_f64() && word.contains('.') =>
        {
            return Ok(own.to_string().as_str() == word);
        }
        // The field reads the word, so its other spellings match and a misspelling is an error.
        (Node::Word(name), Node::Word(word) | Node::Quoted(word))
            if !own.is_number() && spec.get(name).is_some() =>
        {
            let mut reader = spec.clone();
            match reader.set(name, &word.as_str().into()).map(|()| reader.get(name)) {
                Ok(Some(value))
                    if !matches!(spec, Spec::Command(_)) || spec.get(word).is_none() =>
                {
                    value
                }
                Err(error) if spec.get(word).is_none() => return Err(error),
                _ => right.value(spec)?,
            }
        }
        _ => right.value(spec)?,
    };
    Ok(match (own.as_f64(), other.as_f64()) {
        (Some(own), Some(other)) => own == other,
        _ => own == other || field::scalar_text(&own).is_ok_and(|text| other == text),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool> {
        text.parse::<Condition>()?.holds(&Spec::of_kind("gemm")?)
    }

    #[test]
    fn conditions_read_fields_and_values() {
        for text in [
            "M>=1024",
            "M * N <= 2e6 and mac_m % 16 == 0",
            "type_A=FLOAT,types.trans_B!=T",
            "wave_m = -1 or M < 0",
            "not (kind = api-overhead) and prefetch",
            "type_A = type_B",
            "M-N = 0 and alpha > 1e-5",
        ] {
            assert!(holds(text).unwrap(), "{text}");
        }
        assert!(!holds("1 + 2 * 3 = 9").unwrap());
    }

    #[test]
    fn misspellings_are_errors() {
        assert!(format!("{:#}", holds("type_A = hlaf").unwrap_err()).contains("`half`"));
        assert!(format!("{:#}", holds("mac_mm > 1").unwrap_err()).contains("`mac_m`"));
        assert!(format!("{:#}", holds("M > 0 or mac_mm > 1").unwrap_err()).contains("`mac_m`"));
        assert!(holds("1 < M < 4").is_err());
    }
}
