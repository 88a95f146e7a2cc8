//! HiveQL text to syntax tree. This crate knows no catalog: whether a name exists is the analyzer's question.
//!
//! `SELECT a + 1L FROM t` passes through two steps. The lexer has sqlparser's tokenizer find the comments, quotes and
//! words, then applies Hive's rules to them: `1L` is one number, `"a"` is a string, and names lose their case. The
//! parser, a recursive descent with one function for each rule, builds the [`ast`], whose nodes keep their line and
//! column for later errors.
//!
//! Fewer words are reserved than in Hive, so scripts written for any of its versions parse. Statements of features
//! that Skep lacks are recognised and refused by name. Every later phase recurses over the tree, so its depth is
//! bounded here, by [`MAX_DEPTH`]; chains of AND, OR, `||`, UNION and IN items are lists and do not count.

pub mod ast;
mod keywords;
mod lexer;
mod parser;
mod script;

use common::{HiveType, Position, Result};
pub use keywords::KEYWORDS;
use parser::Parser;
pub use script::{Piece, split_statements, with_backticks};

/// How deep expressions, subqueries and types may nest.
pub const MAX_DEPTH: usize = 500;

/// Parses one statement, which may end in a semicolon.
pub fn parse(text: &str) -> Result<ast::Statement> {
    Parser::whole(text, Parser::statement)
}

/// The functions that a statement calls, each with its place.
pub fn called_functions(text: &str) -> Result<Vec<(String, Position)>> {
    Parser::whole(text, |parser| parser.statement().map(|_| std::mem::take(&mut parser.called)))
}

pub fn parse_query(text: &str) -> Result<ast::Query> {
    Parser::whole(text, Parser::query)
}

pub fn parse_expression(text: &str) -> Result<ast::Expr> {
    Parser::whole(text, Parser::expr)
}

pub fn parse_type(text: &str) -> Result<HiveType> {
    Parser::whole(text, Parser::data_type)
}
