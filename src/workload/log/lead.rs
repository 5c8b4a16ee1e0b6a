//! What stands before a client's name on its line: a prompt, a count, a log's prefix or more shell.

use crate::workload::command;

/// A prompt has no more words than `(env) user@host dir (branch) $`.
const MOST_PROMPT_WORDS: usize = 6;

/// The text after a terminal's prompt, such as `$ `, `[root@box bin]# ` or `box:~ # `.
pub fn after_prompt(line: &str) -> Option<&str> {
    let mut rest = line.trim_start();
    let mut names_host = false;
    for position in 0..MOST_PROMPT_WORDS {
        let (word, after) = rest.split_once(' ')?;
        if position == 0 && word.starts_with('#') {
            return None;
        }
        names_host |= word.contains('@') || word.contains(":~") || word.contains(":/");
        names_host |= word.starts_with("bash-") || word.starts_with("sh-");
        let is_sign = ["$", "%", "❯"].contains(&word) && (position < 2 || names_host);
        if is_sign || names_host && word.ends_with(['$', '#', '>']) {
            return Some(after.trim_start());
        }
        rest = after.trim_start();
    }
    None
}

/// The number that a line starts with, as `uniq -c`, `history` and `cat -n` put one there.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    /// Padded as `uniq -c` pads it.
    Count(u64),
    /// One space before the command, as a count is, but as a date can be too.
    Unpadded(u64),
}

impl Number {
    pub fn before(line: &str) -> Option<Self> {
        let text = line.trim_start_matches(' ');
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let number = text[..digits].parse().ok()?;
        // `history` leaves two spaces, and `cat -n` a tab.
        let rest = text[digits..].strip_prefix(' ')?;
        if rest.starts_with([' ', '\t'])
            || rest.starts_with(|c: char| c.is_ascii_digit()) && rest.get(2..3) == Some(":")
        {
            return None;
        }
        let padding = line.len() - text.len();
        // GNU's counts are seven wide, and BSD's four.
        let is_padded = padding > 0 && [4, 7].contains(&(padding + digits));
        let word = rest.split(' ').next().unwrap_or_default();
        let is_before_command = word.contains("blas") || word == "-";
        if is_padded {
            Some(Self::Count(number))
        } else {
            is_before_command.then_some(Self::Unpadded(number))
        }
    }
}

#[derive(PartialEq)]
pub enum Lead {
    /// Nothing that bears on the command.
    Plain,
    Comment,
    /// The command is within backticks or quotes, and ends at this character.
    Quoted(char),
    /// Only a shell's rules tell whether and how the client runs.
    Shell,
}

impl Lead {
    /// `text` ends where the client's name starts, and `name` ends where its arguments do.
    pub fn of(text: &str, name: &str) -> Self {
        let text = after_prompt(text).unwrap_or(text);
        let is_open = |quote: char| text.matches(quote).count() % 2 == 1;
        if is_open('`') && !text.contains("=`") {
            return Self::Quoted('`');
        }
        let mut words = text.split_whitespace();
        if text.trim_start().starts_with('#') || words.clone().any(|word| word == "#") {
            return Self::Comment;
        }
        let starts_block = |word: &str| ["do", "then", "else", "||"].contains(&word);
        if words.any(|word| command::only_mentions(word) || starts_block(word))
            && is_shell_like(text)
        {
            return Self::Shell;
        }
        let path = text.rsplit(' ').next().unwrap_or_default();
        match ['"', '\''].into_iter().find(|quote| is_open(*quote) && !name.ends_with(*quote)) {
            // An apostrophe in a sentence opens nothing.
            Some(quote) if quote == '"' || path.contains(quote) || text.contains(" '") => {
                Self::Quoted(quote)
            }
            _ => Self::Plain,
        }
    }
}

/// A sentence can have `make` or `then` too, but does not start with one in small letters.
fn is_shell_like(text: &str) -> bool {
    let first = text.split_whitespace().find(|word| word.parse::<u64>().is_err() && *word != "+");
    text.contains([';', '|', '&']) || first.is_some_and(command::only_mentions)
}

/// The variables that are set in front of a command, with their values.
pub fn variables(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let settings = text.split_whitespace().filter_map(|word| word.split_once('='));
    settings.filter(move |(name, _)| is_name(name))
}
