//! The only caller of the shell parser. It backtracks and recurses, so deep nesting is refused first.

use anyhow::{Result, ensure};
use brush_parser::ast::{ArithmeticExpr, Program};
use brush_parser::word::{self, BraceExpressionOrText, WordPieceWithSource};
use brush_parser::{ParserOptions, SourceInfo, Token};

const MAX_EXPANSIONS_IN_TEXT: usize = 64;
const MAX_BLOCKS: usize = 16;
/// The parser reads the last branch of a `case` twice, and so its time doubles with each.
const MAX_CASES: usize = 8;
/// The parser takes some 600 bytes for each.
const MAX_TOKENS: usize = 1_000_000;
/// A script is parsed in parts of about this size, since the parser's time grows faster than its text.
const PART_BYTES: usize = 8 << 10;
const MAX_BRACKETS_IN_WORD: usize = 5;
const MAX_ARITHMETIC_BYTES: usize = 300;

/// The first whole commands of a script, and the text after them.
pub fn first_part(text: &str) -> Result<(Program, &str)> {
    let mut least = PART_BYTES;
    while let Some(end) = likely_command_start(text, least) {
        if let Ok(program) = program(&text[..end]) {
            return Ok((program, &text[end..]));
        }
        least = 2 * end;
    }
    Ok((program(text)?, ""))
}

/// The first line after this byte that is not indented, and neither continues nor closes another.
fn likely_command_start(text: &str, after: usize) -> Option<usize> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes().get(after..)?);
    ends.map(|end| after + end + 1).find(|start| {
        let closers = [" ", "\t", "\n", "}", "do", "fi", "esac", "then", "else", "elif"];
        !text[..*start].ends_with("\\\n")
            && !closers.iter().any(|word| text[*start..].starts_with(word))
    })
}

pub fn program(text: &str) -> Result<Program> {
    ensure!(
        expansion_depth(text) <= MAX_EXPANSIONS_IN_TEXT,
        "its expansions nest past the limit of {MAX_EXPANSIONS_IN_TEXT}"
    );
    let operators = text.bytes().filter(|byte| b";&|<>()\n".contains(byte)).count();
    ensure!(
        text.split_ascii_whitespace().count() + 2 * operators <= MAX_TOKENS,
        "one line or block is past the limit of {MAX_TOKENS} words"
    );
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options())?;
    refuse_deep_blocks(&tokens)?;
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

/// How deep `$(`, `${` and the brackets within them nest. Other brackets may be a message's.
fn expansion_depth(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    let mut previous = b' ';
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' if depth > 0 || previous == b'$' => depth += 1,
            b'[' if previous == b'$' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
        previous = byte;
    }
    deepest
}

fn refuse_deep_blocks(tokens: &[Token]) -> Result<()> {
    /// After these words, as after an operator, the next is a keyword and not an argument.
    const LEADS: [&str; 13] =
        ["if", "then", "else", "elif", "while", "until", "do", "{", "}", "!", "time", "fi", "done"];
    let mut closers = Vec::new();
    let mut starts_command = true;
    for token in tokens {
        let word = token.to_str();
        let closer = match word {
            "(" => Some(")"),
            "{" => Some("}"),
            _ if !starts_command => None,
            "[[" => Some("]]"),
            "if" => Some("fi"),
            "for" | "while" | "until" | "select" => Some("done"),
            "case" => Some("esac"),
            _ => None,
        };
        if closers.last() == Some(&word)
            && (starts_command || !word.starts_with(char::is_alphabetic))
        {
            closers.pop();
        }
        closers.extend(closer);
        ensure!(closers.len() <= MAX_BLOCKS, "its blocks nest past the limit of {MAX_BLOCKS}");
        ensure!(
            closers.iter().filter(|closer| **closer == "esac").count() <= MAX_CASES,
            "its `case` blocks nest past the limit of {MAX_CASES}"
        );
        starts_command = matches!(token, Token::Operator(..))
            || word == "{"
            || starts_command && (LEADS.contains(&word) || word == "esac");
    }
    Ok(())
}
