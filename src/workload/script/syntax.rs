//! The only caller of the shell parser. It backtracks and recurses, so deep nesting is refused first.

use anyhow::{Result, ensure};
use brush_parser::ast::{ArithmeticExpr, Program};
use brush_parser::word::{self, BraceExpressionOrText, WordPieceWithSource};
use brush_parser::{ParserOptions, SourceInfo, Token};

const MAX_BRACKETS_IN_TEXT: usize = 64;
const MAX_BLOCKS: usize = 16;
const MAX_BRACKETS_IN_WORD: usize = 5;
const MAX_ARITHMETIC_BYTES: usize = 300;

pub fn program(text: &str) -> Result<Program> {
    ensure!(bracket_depth(text) <= MAX_BRACKETS_IN_TEXT, "its brackets nest too deeply");
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options())?;
    ensure!(block_depth(&tokens) <= MAX_BLOCKS, "its blocks nest past the limit of {MAX_BLOCKS}");
    ensure!(!tokens.windows(2).any(is_huge_descriptor), "a redirection has too large a number");
    Ok(brush_parser::parse_tokens(&tokens, &options, &SourceInfo::default())?)
}

pub fn pieces(word: &str) -> Option<Vec<WordPieceWithSource>> {
    if bracket_depth(word) > MAX_BRACKETS_IN_WORD {
        return None;
    }
    word::parse(word, &ParserOptions::default()).ok()
}

pub fn here_document(text: &str) -> Option<Vec<WordPieceWithSource>> {
    pieces(&format!("\"{}\"", text.replace('"', "\\\"")))
}

/// `None` for a word without `{a,b}` or `{1..9}`.
pub fn braces(word: &str) -> Option<Vec<BraceExpressionOrText>> {
    let may_have = word.contains('{') && (word.contains(',') || word.contains(".."));
    // The parser panics at a number that it cannot hold.
    let has_huge_number = word.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18);
    if !may_have || has_huge_number || bracket_depth(word) > MAX_BRACKETS_IN_WORD {
        return None;
    }
    word::parse_brace_expansions(word, &ParserOptions::default()).ok()?
}

pub fn arithmetic(text: &str) -> Option<ArithmeticExpr> {
    if text.len() > MAX_ARITHMETIC_BYTES || bracket_depth(text) > MAX_BRACKETS_IN_WORD {
        return None;
    }
    brush_parser::arithmetic::parse(text).ok()
}

/// The parser panics at `99999999999>file`.
fn is_huge_descriptor(pair: &[Token]) -> bool {
    let number = pair[0].to_str();
    number.bytes().all(|byte| byte.is_ascii_digit())
        && number.parse::<i32>().is_err()
        && pair[1].to_str().starts_with(['<', '>'])
        && pair[0].location().end.index == pair[1].location().start.index
}

fn bracket_depth(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn block_depth(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for token in tokens {
        match token.to_str() {
            "(" | "{" | "[[" | "if" | "do" | "case" => depth += 1,
            ")" | "}" | "]]" | "fi" | "done" | "esac" => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
