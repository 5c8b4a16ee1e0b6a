//! Expands a word: braces, variables, arithmetic, command substitutions and quotes.

use anyhow::Result;
use brush_parser::ast::Word;
use brush_parser::word::{
    BraceExpressionMember, BraceExpressionOrText, WordPiece, WordPieceWithSource,
};

use super::fields::{DEFAULT_SEPARATORS, Fields};
use super::parameters::Expanded;
use super::variables::{UNKNOWN, is_known};
use super::{Shell, syntax};

/// Matching backtracks at each `*`.
const MAX_STARS: usize = 4;

fn is_plain(text: &str) -> bool {
    !text.contains(['$', '`', '"', '\'', '\\', '{'])
}

impl Shell {
    /// The words that a command gets for one as written.
    pub(super) fn words(&mut self, word: &Word) -> Result<Vec<String>> {
        self.reach(word);
        self.spend_on(&word.value)?;
        if is_plain(&word.value) {
            return Ok(vec![word.value.clone()]);
        }
        let texts = match syntax::braces(&word.value) {
            // The parser drops the zeros of `{01..10}`.
            Some(_)
                if word.value.contains("..")
                    && (1..10).any(|digit| word.value.contains(&format!("{{0{digit}"))) =>
            {
                vec![UNKNOWN.to_owned()]
            }
            Some(parts) => self.brace_product(&parts)?,
            None => vec![word.value.clone()],
        };
        let mut fields = Fields::split_at(self.separators());
        for text in texts {
            self.expand_into(&text, &mut fields)?;
            fields.end_field();
        }
        let words = fields.finish();
        self.spend(words.len())?;
        Ok(words)
    }

    /// A word where the shell does not split it, as in an assignment.
    pub(super) fn text(&mut self, word: &str) -> Result<String> {
        let mut fields = Fields::split_at("");
        self.expand_into(word, &mut fields)?;
        Ok(fields.finish().join(" "))
    }

    pub(super) fn here_document(&mut self, text: &str) -> Result<String> {
        self.spend_on(text)?;
        let Some(pieces) = syntax::here_document(text) else { return Ok(UNKNOWN.to_owned()) };
        let mut fields = Fields::split_at("");
        self.add_pieces(&pieces, true, &mut fields)?;
        Ok(fields.finish().join(" "))
    }

    /// A word as a pattern, in which only what is unquoted can be a wildcard.
    pub(super) fn pattern(&mut self, word: &str) -> Result<Option<glob::Pattern>> {
        let Some(pieces) = syntax::pieces(word) else { return Ok(None) };
        let mut pattern = String::new();
        for piece in pieces.chunks(1) {
            let mut fields = Fields::split_at("");
            self.add_pieces(piece, false, &mut fields)?;
            let text = fields.finish().join(" ");
            match piece[0].piece {
                WordPiece::Text(_) if text.contains('(') => return Ok(None),
                WordPiece::Text(_) | WordPiece::ParameterExpansion(_) => {
                    pattern += &text.replace("[^", "[!");
                }
                _ => pattern += &glob::Pattern::escape(&text),
            }
        }
        if !is_known(&pattern) || pattern.matches('*').count() > MAX_STARS {
            return Ok(None);
        }
        Ok(glob::Pattern::new(&pattern).ok())
    }

    pub(super) fn separators(&self) -> &str {
        self.variables.text("IFS").filter(|text| is_known(text)).unwrap_or(DEFAULT_SEPARATORS)
    }

    fn expand_into(&mut self, word: &str, fields: &mut Fields) -> Result<()> {
        self.spend_on(word)?;
        if is_plain(word) {
            if !word.is_empty() {
                fields.push_whole(word);
            }
            return Ok(());
        }
        if !self.parsed_words.contains_key(word) {
            self.spend(word.len())?;
            self.parsed_words.insert(word.to_owned(), syntax::pieces(word).map(Into::into));
        }
        match self.parsed_words[word].clone() {
            Some(pieces) => self.nested(|shell| shell.add_pieces(&pieces, false, fields))?,
            None => fields.push_whole(UNKNOWN),
        }
        Ok(())
    }

    fn add_pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        is_quoted: bool,
        fields: &mut Fields,
    ) -> Result<()> {
        for piece in pieces {
            match &piece.piece {
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    fields.push_whole(text);
                }
                WordPiece::AnsiCQuotedText(text) => fields.push_whole(&unescaped(text)),
                WordPiece::EscapeSequence(text) if text == "\\\n" => {}
                WordPiece::EscapeSequence(text) => {
                    fields.push_whole(text.strip_prefix('\\').unwrap_or(text));
                }
                WordPiece::TildePrefix(_) => fields.push_whole(UNKNOWN),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    if inner.is_empty() {
                        fields.push_whole("");
                    }
                    self.add_pieces(inner, true, fields)?;
                }
                WordPiece::ParameterExpansion(expression) => {
                    let expanded = self.parameter(expression)?;
                    self.add_expanded(expanded, is_quoted, fields)?;
                }
                WordPiece::CommandSubstitution(text)
                | WordPiece::BackquotedCommandSubstitution(text) => {
                    let output = self.output_of(text)?;
                    self.add_expanded(Expanded::One(output), is_quoted, fields)?;
                }
                WordPiece::ArithmeticExpression(expression) => {
                    fields.push_whole(&self.arithmetic_text(&expression.value)?);
                }
            }
        }
        Ok(())
    }

    fn add_expanded(
        &mut self,
        value: Expanded,
        is_quoted: bool,
        fields: &mut Fields,
    ) -> Result<()> {
        for (index, item) in value.into_items().iter().enumerate() {
            self.spend_on(item)?;
            if index > 0 {
                fields.end_field();
            }
            if is_quoted { fields.push_whole(item) } else { fields.push_split(item) }
        }
        Ok(())
    }

    fn brace_product(&mut self, parts: &[BraceExpressionOrText]) -> Result<Vec<String>> {
        let mut texts = vec![String::new()];
        for part in parts {
            let endings = match part {
                BraceExpressionOrText::Text(text) => vec![text.clone()],
                BraceExpressionOrText::Expr(members) => self.brace_choices(members)?,
            };
            let mut longer = Vec::new();
            for text in &texts {
                for ending in &endings {
                    let joined = format!("{text}{ending}");
                    self.spend_on(&joined)?;
                    longer.push(joined);
                }
            }
            texts = longer;
        }
        Ok(texts)
    }

    fn brace_choices(&mut self, members: &[BraceExpressionMember]) -> Result<Vec<String>> {
        let mut choices = Vec::new();
        for member in members {
            match member {
                BraceExpressionMember::Child(parts) => choices.extend(self.brace_product(parts)?),
                BraceExpressionMember::NumberSequence { start, end, increment } => {
                    let size = increment.saturating_abs().max(1);
                    let step = if start <= end { size } else { -size };
                    choices.extend(self.sequence(*start, step, *end)?);
                }
                BraceExpressionMember::CharSequence { start, end, increment: 1 }
                    if start <= end =>
                {
                    choices.extend((*start..=*end).map(String::from));
                }
                BraceExpressionMember::CharSequence { .. } => choices.push(UNKNOWN.to_owned()),
            }
        }
        Ok(choices)
    }

    /// From `first` to `last`, with both included.
    pub(super) fn sequence(&mut self, first: i64, step: i64, last: i64) -> Result<Vec<String>> {
        let mut numbers = Vec::new();
        let mut next = Some(first);
        while let Some(number) = next.filter(|n| if step < 0 { *n >= last } else { *n <= last }) {
            self.spend(1)?;
            numbers.push(number.to_string());
            next = number.checked_add(step);
        }
        Ok(numbers)
    }
}

/// The escapes that people separate values with. Any other makes the text unknown.
fn unescaped(text: &str) -> String {
    text.replace("\\n", "\n").replace("\\t", "\t").replace('\\', UNKNOWN)
}
