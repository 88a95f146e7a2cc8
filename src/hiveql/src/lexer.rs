//! Text to tokens. sqlparser finds where each token ends; what it is follows Hive's rules, from its text.

use std::ops::Range;

use common::{Error, Position, Result};
use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{self as raw, Location, Tokenizer, Whitespace};

use crate::MAX_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or a name, in lower case.
    Word,
    /// A name in backticks, in lower case.
    Quoted,
    Number,
    String,
    Symbol,
    /// What is between `/*+` and `*/`, after SELECT.
    Hint,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: String,
    pub bytes: Range<usize>,
    pub position: Position,
    /// For an opening parenthesis, the index of the token that closes it.
    pub closer: Option<usize>,
}

impl Token {
    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text == text
    }
}

#[derive(Debug)]
struct Hive;

impl Dialect for Hive {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_' || c == '$'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_' || c == '$'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

/// The tokens of `source`, of which the last is [`Kind::End`].
pub fn tokenize(source: &str) -> Result<Vec<Token>> {
    let found = Tokenizer::new(&Hive, source).with_unescape(false).tokenize_with_location();
    let found = found.map_err(|error| Error::parse(position(error.location), error.message))?;
    let mut lexer = Lexer { source, tokens: Vec::new() };
    let (mut offset, mut place) = (0, Location::new(1, 1));
    for token in found {
        let start = offset;
        for c in source[start..].chars() {
            if place == token.span.end {
                break;
            }
            offset += c.len_utf8();
            place =
                if c == '\n' { Location::new(place.line + 1, 1) } else { Location::new(place.line, place.column + 1) };
        }
        lexer.add(&token.token, start..offset, position(token.span.start));
    }
    lexer.push(Kind::End, "<EOF>".into(), offset..offset, position(place));
    pair_parentheses(&mut lexer.tokens)?;
    Ok(lexer.tokens)
}

fn position(location: Location) -> Position {
    Position { line: location.line as u32, column: location.column.saturating_sub(1) as u32 }
}

struct Lexer<'a> {
    source: &'a str,
    tokens: Vec<Token>,
}

impl Lexer<'_> {
    fn add(&mut self, token: &raw::Token, bytes: Range<usize>, position: Position) {
        let text = &self.source[bytes.clone()];
        match token {
            raw::Token::Whitespace(Whitespace::MultiLineComment(comment)) => {
                if let Some(hint) = comment.trim_start().strip_prefix('+')
                    && self.tokens.last().is_some_and(|last| last.is("select"))
                {
                    self.push(Kind::Hint, hint.to_lowercase(), bytes, position);
                }
            }
            raw::Token::Whitespace(_) | raw::Token::Char('\u{feff}') => {}
            raw::Token::SingleQuotedString(_) | raw::Token::DoubleQuotedString(_) => {
                self.push(Kind::String, unescape(text), bytes, position);
            }
            raw::Token::NationalStringLiteral(_) => self.push(Kind::String, unescape(&text[1..]), bytes, position),
            raw::Token::Word(word) if word.quote_style.is_some() => {
                self.push(Kind::Quoted, text[1..text.len() - 1].replace("``", "`").to_lowercase(), bytes, position);
            }
            raw::Token::Word(_) | raw::Token::HexStringLiteral(_) => self.add_word(text, bytes, position),
            raw::Token::Number(..) => self.add_number(text, bytes, position),
            _ => self.add_symbols(text, bytes.start, position),
        }
    }

    /// A word that touches a number is its suffix, as in `10BD`, or the rest of a name, as in `2020_sales`.
    fn add_word(&mut self, text: &str, bytes: Range<usize>, position: Position) {
        let word = text.to_lowercase();
        if let Some(last) = self.tokens.last_mut().filter(|last| last.bytes.end == bytes.start) {
            let is_suffix = last.kind == Kind::Number
                && !last.text.ends_with('l')
                && matches!(word.as_str(), "y" | "s" | "l" | "d" | "f" | "bd");
            if is_suffix || matches!(last.kind, Kind::Number | Kind::Word) && !last.text.contains('.') {
                last.kind = if is_suffix { Kind::Number } else { Kind::Word };
                last.text += &word;
                last.bytes.end = bytes.end;
                return;
            }
        }
        self.push(Kind::Word, word, bytes, position);
    }

    /// In `db.2020_sales`, the dot belongs to no number.
    fn add_number(&mut self, text: &str, bytes: Range<usize>, position: Position) {
        let after_name = (self.tokens.last())
            .is_some_and(|last| matches!(last.kind, Kind::Word | Kind::Quoted) && last.bytes.end == bytes.start);
        match text.strip_prefix('.') {
            Some(name) if after_name => {
                self.add_symbols(".", bytes.start, position);
                self.push(Kind::Word, name.to_lowercase(), bytes.start + 1..bytes.end, position);
            }
            _ => self.push(Kind::Number, text.to_lowercase(), bytes, position),
        }
    }

    /// Other dialects have operators such as `>>` and `~~`, which are two symbols in Hive.
    fn add_symbols(&mut self, mut text: &str, mut offset: usize, mut position: Position) {
        while let Some(first) = text.chars().next() {
            let long = ["<=>", "<=", ">=", "<>", "!=", "==", "||"].into_iter().find(|long| text.starts_with(long));
            let (symbol, rest) = text.split_at(long.map_or(first.len_utf8(), str::len));
            self.push(Kind::Symbol, symbol.to_owned(), offset..offset + symbol.len(), position);
            (text, offset) = (rest, offset + symbol.len());
            position.column += symbol.chars().count() as u32;
        }
    }

    fn push(&mut self, kind: Kind, text: String, bytes: Range<usize>, position: Position) {
        self.tokens.push(Token { kind, text, bytes, position, closer: None });
    }
}

fn pair_parentheses(tokens: &mut [Token]) -> Result<()> {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        if tokens[index].is("(") {
            open.push(index);
            if open.len() > MAX_DEPTH {
                return Err(too_deep(tokens[index].position));
            }
        } else if tokens[index].is(")")
            && let Some(opener) = open.pop()
        {
            tokens[opener].closer = Some(index);
        }
    }
    Ok(())
}

pub fn too_deep(position: Position) -> Error {
    Error::parse(position, format!("the statement nests more than {MAX_DEPTH} levels deep"))
}

/// The value of a string literal, given with its quotes.
fn unescape(literal: &str) -> String {
    let quote = char::from(literal.as_bytes()[0]);
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::with_capacity(rest.len());
    while let Some(at) = rest.find(['\\', quote]) {
        value += &rest[..at];
        // A doubled quote ends one piece and starts the next.
        rest = if rest[at..].starts_with(quote) { &rest[at + 2..] } else { escape(&rest[at + 1..], &mut value) };
    }
    value + rest
}

/// Appends what the text after a backslash stands for, and returns the text that is left.
fn escape<'a>(text: &'a str, value: &mut String) -> &'a str {
    let number = |digits: Option<&str>, radix| {
        digits.filter(|it| it.chars().all(|c| c.is_digit(radix))).and_then(|it| u16::from_str_radix(it, radix).ok())
    };
    let unit = |text: &str| number(text.strip_prefix('u')?.get(..4), 16);
    if let Some(first) = unit(text) {
        let second = text[5..].strip_prefix('\\').and_then(unit).filter(|_| (0xD800..0xDC00).contains(&first));
        let units: Vec<_> = [first].into_iter().chain(second).collect();
        *value += &String::from_utf16_lossy(&units);
        return &text[units.len() * 6 - 1..];
    }
    if let Some(octal) = number(text.get(..3), 8).filter(|&octal| octal < 0o200) {
        value.push(char::from(octal as u8));
        return &text[3..];
    }
    let mut chars = text.chars();
    match chars.next() {
        Some('0') => value.push('\0'),
        Some('b') => value.push('\u{8}'),
        Some('n') => value.push('\n'),
        Some('r') => value.push('\r'),
        Some('t') => value.push('\t'),
        Some('Z') => value.push('\u{1a}'),
        Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
        other => value.extend(other),
    }
    chars.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(source: &str) -> Vec<String> {
        tokenize(source).unwrap().into_iter().filter(|it| it.kind != Kind::End).map(|it| it.text).collect()
    }

    #[test]
    fn strings_follow_hives_escapes() {
        let source = r#"'it''s' "a\tb" '\d\%' '\001\u00e9\uD83D\uDE00' 'é\'' '\\'"#;
        assert_eq!(texts(source), ["its", "a\tb", r"d\%", "\u{1}é😀", "é'", r"\"]);
    }

    #[test]
    fn numbers_take_suffixes_and_names_may_start_with_digits() {
        assert_eq!(texts("1L 1.5BD 2e3 db.2020_x `A``b`"), ["1l", "1.5bd", "2e3", "db", ".", "2020_x", "a`b"]);
    }
}
