//! The cursor over the tokens, and the small rules that all others share.
//!
//! Keywords and symbols are matched by their text; a phrase such as `"if not exists"` matches whole or not at all.
//! No rule backtracks, so parsing takes time in proportion to the text.

mod alter;
mod call;
mod create;
mod expr;
mod from;
mod insert;
mod primary;
mod query;
mod show;
mod statement;
mod storage;
#[cfg(test)]
mod tests;
mod types;

use std::str::FromStr;

use common::catalog::Properties;
use common::{Error, Position, Result};

use crate::MAX_DEPTH;
use crate::ast::{Ident, TableName, Written};
use crate::keywords::is_reserved;
use crate::lexer::{Kind, Token, tokenize, too_deep};

pub struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token>,
    at: usize,
    /// Of the node being parsed, counted from the root.
    depth: usize,
    /// Of the deepest node in the operator chain being parsed.
    deepest: usize,
    /// Set in the columns of CREATE TABLE, since some formats keep the case of a struct's members.
    keeps_member_case: bool,
    /// The functions that have been called by name.
    pub called: Vec<(String, Position)>,
}

impl<'a> Parser<'a> {
    /// Applies a rule that must take all of `source`.
    pub fn whole<T>(source: &'a str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self {
            source,
            tokens: tokenize(source)?,
            at: 0,
            depth: 0,
            deepest: 0,
            keeps_member_case: false,
            called: Vec::new(),
        };
        let node = rule(&mut parser)?;
        while parser.eat(";") {}
        if parser.peek().kind != Kind::End {
            return Err(parser.expected("the end of the statement"));
        }
        Ok(node)
    }

    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn ahead(&self, count: usize) -> &Token {
        self.token(self.at + count)
    }

    fn token(&self, index: usize) -> &Token {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn position(&self) -> Position {
        self.peek().position
    }

    /// Moves past the next token, and returns its text.
    fn advance(&mut self) -> String {
        let text = self.peek().text.clone();
        self.at += 1;
        text
    }

    fn sees(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(i, word)| self.ahead(i).is(word))
    }

    fn sees_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees(phrase))
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let found = self.sees(phrase);
        if found {
            self.at += phrase.split(' ').count();
        }
        found
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Takes the first of the phrases that comes next, and returns what it stands for.
    fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, value)| value.clone())
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        for word in phrase.split(' ') {
            if !self.eat(word) {
                return Err(self.expected(&word.to_uppercase()));
            }
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Error {
        let shown = |token: &Token| match token.kind {
            Kind::End => token.text.clone(),
            _ => self.source[token.bytes.clone()].chars().take(60).collect(),
        };
        let [a, b, c] = [0, 1, 2].map(|i| shown(self.ahead(i)));
        self.error(format!("cannot recognize input near '{a}' '{b}' '{c}': expected {what}"))
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::parse(self.position(), message)
    }

    /// Applies `rule` if the phrase comes next.
    fn after<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more, with commas between.
    fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    fn in_parentheses<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let node = rule(self)?;
        self.expect(")")?;
        Ok(node)
    }

    fn list_in_parentheses<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.in_parentheses(|p| p.list(rule))
    }

    /// Applies a rule that can recurse, one level further down.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(self.depth)?;
        let node = rule(self);
        self.depth -= 1;
        node
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH { Err(too_deep(self.position())) } else { Ok(()) }
    }

    fn written<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Written<T>> {
        let start = self.peek().bytes.start;
        let node = rule(self)?;
        Ok(Written { node, text: self.source[start..self.token(self.at - 1).bytes.end].to_owned() })
    }

    fn sees_name(&self) -> bool {
        let token = self.peek();
        token.kind == Kind::Quoted || token.kind == Kind::Word && !is_reserved(&token.text)
    }

    fn ident(&mut self) -> Result<Ident> {
        if self.peek().kind == Kind::Word && !self.sees_name() {
            return Err(self.expected("a name (a reserved word needs backticks)"));
        }
        self.any_word()
    }

    /// A name in a place where even a reserved word can be nothing else.
    fn any_word(&mut self) -> Result<Ident> {
        if !matches!(self.peek().kind, Kind::Word | Kind::Quoted) || self.peek().text.is_empty() {
            return Err(self.expected("a name"));
        }
        Ok(Ident { position: self.position(), name: self.advance() })
    }

    fn cased_name(&mut self) -> Result<String> {
        let text = self.written(Self::any_word)?.text;
        let quoted = text.strip_prefix('`').and_then(|text| text.strip_suffix('`'));
        Ok(quoted.map_or(text.clone(), |name| name.replace("``", "`")))
    }

    fn name(&mut self) -> Result<String> {
        Ok(self.ident()?.name)
    }

    fn names(&mut self) -> Result<Vec<String>> {
        self.list_in_parentheses(Self::name)
    }

    fn table_name(&mut self) -> Result<TableName> {
        let Ident { name, position } = self.ident()?;
        if let Some(table) = self.after(".", Self::any_word)? {
            return Ok(TableName { database: Some(name), name: table.name, position });
        }
        // Hive 1 and 2 print both parts in one pair of backticks.
        Ok(match name.split_once('.') {
            Some((database, name)) => TableName { database: Some(database.into()), name: name.into(), position },
            None => TableName { database: None, name, position },
        })
    }

    fn string(&mut self) -> Result<String> {
        if self.peek().kind == Kind::String { Ok(self.advance()) } else { Err(self.expected("a string in quotes")) }
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        match self.peek().text.parse() {
            Ok(number) if self.peek().kind == Kind::Number => {
                self.at += 1;
                Ok(number)
            }
            _ => Err(self.expected("a whole number in range")),
        }
    }

    /// `('key' = 'value', ...)`
    fn properties(&mut self) -> Result<Properties> {
        let property = |p: &mut Self| Ok((p.string()?, p.after("=", Self::string)?.unwrap_or_default()));
        Ok(self.list_in_parentheses(property)?.into_iter().collect())
    }

    fn properties_after(&mut self, phrase: &str) -> Result<Properties> {
        Ok(self.after(phrase, Self::properties)?.unwrap_or_default())
    }
}
