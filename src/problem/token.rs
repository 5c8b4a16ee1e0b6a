//! Reads tokens such as `GEMM(M=64, types=TypeParameters(type_A='half'))`. Nothing is evaluated.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::token_class::{CLASSES, kind_of};
use super::{Spec, legacy};
use crate::spelling;
use crate::text::excerpt;

const MAX_DEPTH: usize = 16;

/// Whether `line` starts as a token does.
pub fn looks_like(line: &str) -> bool {
    line.split_once('(').is_some_and(|(class, _)| kind_of(class.trim()).is_some())
}

/// The kind and fields that a token names, with the fields of older versions converted.
pub fn fields(token: &str) -> Result<(&'static str, Map<String, Value>)> {
    let mut parser = Parser { rest: token };
    let (class, mut fields) = parser.whole().with_context(|| {
        let column = token[..token.len() - parser.rest.len()].chars().count() + 1;
        format!("bad token at character {column}, near `{}`", excerpt(parser.rest, 20))
    })?;
    let unknown = || spelling::unknown("token", class, CLASSES.iter().map(|(name, _)| *name));
    let kind = kind_of(class).ok_or_else(unknown)?;
    if matches!(kind, "gemm" | "tensile") {
        legacy::convert(&mut fields)?;
    }
    Ok((kind, fields))
}

pub fn parse(token: &str) -> Result<Spec> {
    let (kind, fields) = fields(token)?;
    Spec::with_fields(kind, &fields)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Result<(&'a str, Map<String, Value>)> {
        let class = self.word();
        ensure!(self.eat('('), "expected a form like GEMM(M=1024, N=1024)");
        let fields = self.arguments(0)?;
        ensure!(self.rest.trim().is_empty(), "text follows the closing bracket");
        Ok((class, fields))
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).inspect(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let in_word = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
        let (word, rest) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    /// Calls `item` for each of the comma-separated items before `close`.
    fn items(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(',') {
                ensure!(self.eat(close), "expected `,` or `{close}`");
                break;
            }
        }
        Ok(())
    }

    fn arguments(&mut self, depth: usize) -> Result<Map<String, Value>> {
        let mut fields = Map::new();
        self.items(')', |parser| {
            let name = parser.word();
            ensure!(!name.is_empty() && parser.eat('='), "expected name=value");
            let repeated = fields.insert(name.to_owned(), parser.value(depth + 1)?);
            ensure!(repeated.is_none(), "`{name}` is given twice");
            Ok(())
        })?;
        Ok(fields)
    }

    fn list(&mut self, close: char, depth: usize) -> Result<Vec<Value>> {
        let mut list = Vec::new();
        self.items(close, |parser| parser.value(depth + 1).map(|item| list.push(item)))?;
        Ok(list)
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        ensure!(depth <= MAX_DEPTH, "brackets nest deeper than the limit of {MAX_DEPTH}");
        for quote in ['\'', '"'] {
            if self.eat(quote) {
                return self.text(quote);
            }
        }
        if self.eat('[') {
            return Ok(self.list(']', depth)?.into());
        }
        if self.eat('(') {
            // A stray comma in an rrperf suite gives `mac_m=(64,)`, which it passes as 64.
            let items = <[Value; 1]>::try_from(self.list(')', depth)?);
            return Ok(items.map_or_else(Value::from, |[only]| only));
        }
        let word = self.word();
        if self.eat('(') {
            let known = ["types", "architecture", "swizzleTileSize"].map(super::python::class_of);
            ensure!(known.contains(&word), spelling::unknown("class", word, known));
            return Ok(self.arguments(depth)?.into());
        }
        match word {
            "True" => Ok(true.into()),
            "False" => Ok(false.into()),
            "None" => Ok(Value::Null),
            _ => match (word.parse::<i64>(), word.parse::<u64>(), word.parse::<f64>()) {
                (Ok(whole), ..) if word != "-0" => Ok(whole.into()),
                (_, Ok(whole), _) => Ok(whole.into()),
                (.., Ok(real)) if real.is_finite() => Ok(real.into()),
                _ => bail!("expected a number, True, False or quoted text"),
            },
        }
    }

    fn text(&mut self, quote: char) -> Result<Value> {
        let mut text = String::new();
        let mut chars = self.rest.chars();
        while let Some(c) = chars.next() {
            if c == quote {
                self.rest = chars.as_str();
                return Ok(text.into());
            }
            text.push(match (c == '\\').then(|| chars.next()).flatten() {
                None => c,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('x') => {
                    let digits: String = chars.by_ref().take(2).collect();
                    u8::from_str_radix(&digits, 16).context("bad \\x escape")?.into()
                }
                Some(other) => other,
            });
        }
        bail!("the quote is never closed")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_refused_with_its_position() {
        let error = parse("GEMM(M=__import__('os').system('true'))").unwrap_err();
        assert!(format!("{error:#}").contains("character 19"), "{error:#}");
        assert!(parse("GEMM(M=2*3)").is_err());
    }

    #[test]
    fn a_log_token_with_old_fields_is_converted() {
        let spec =
            parse("GEMMRun(unroll_x=0, storeLDS_D=False, mac_m=(64,), streamK=True)").unwrap();
        assert_eq!(spec.get("store").unwrap(), "VGPRToGlobalMemoryWithBuffer");
        assert_eq!(spec.get("mac_m").unwrap(), 64);
        assert_eq!(spec.get("streamK").unwrap(), "Standard");
    }
}
