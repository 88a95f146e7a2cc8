//! SHOW and DESCRIBE.

use common::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn show(&mut self) -> Result<Show> {
        if self.eat_any(&["databases", "schemas"]) {
            Ok(Show::Databases { pattern: self.pattern() })
        } else if let Some(extended) = self.choose(&[("tables", false), ("extended tables", true)]) {
            self.show_tables(extended)
        } else if self.eat("views") {
            Ok(Show::Views { database: self.in_database()?, pattern: self.pattern() })
        } else if self.eat("table extended") {
            let database = self.in_database()?;
            let pattern = self.pattern().ok_or_else(|| self.expected("LIKE and a pattern"))?;
            Ok(Show::TableStatus { database, pattern, partition: self.partition_spec()? })
        } else if let Some(sorted) = self.choose(&[("columns", false), ("sorted columns", true)]) {
            self.show_columns(sorted)
        } else if self.eat("partitions") {
            Ok(Show::Partitions(self.show_partitions()?.into()))
        } else if self.eat("tblproperties") {
            let name = self.table_name()?;
            let property = if self.sees("(") { Some(self.in_parentheses(Self::string)?) } else { None };
            Ok(Show::Properties { name, property })
        } else if self.eat_any(&["create table", "create view"]) {
            self.table_name().map(Show::CreateTable)
        } else if self.eat_any(&["create database", "create schema"]) {
            self.name().map(Show::CreateDatabase)
        } else if self.eat("functions") {
            Ok(Show::Functions { pattern: self.pattern() })
        } else if self.eat("conf") {
            self.string().map(Show::Conf)
        } else {
            Err(self.expected("what to show, such as TABLES, PARTITIONS or CREATE TABLE"))
        }
    }

    fn in_database(&mut self) -> Result<Option<String>> {
        if self.eat_any(&["from", "in"]) { self.name().map(Some) } else { Ok(None) }
    }

    fn pattern(&mut self) -> Option<String> {
        let index = usize::from(self.sees("like"));
        matches!(self.ahead(index).kind, Kind::String | Kind::Quoted | Kind::Word).then(|| {
            self.at += index;
            self.advance()
        })
    }

    fn show_tables(&mut self, extended: bool) -> Result<Show> {
        let database = self.in_database()?;
        if !self.eat("where") {
            return Ok(Show::Tables { database, pattern: self.pattern(), table_type: None, extended });
        }
        let column = self.ident()?;
        if column.name != "table_type" {
            return Err(Error::invalid("SHOW TABLES statement only allows equality filter on table_type value"));
        }
        self.expect("=")?;
        Ok(Show::Tables { database, pattern: None, table_type: Some(self.string()?), extended })
    }

    fn show_columns(&mut self, sorted: bool) -> Result<Show> {
        if !self.eat("in") {
            self.expect("from")?;
        }
        let mut name = self.table_name()?;
        if let Some(database) = self.in_database()?
            && name.database.replace(database).is_some()
        {
            return Err(Error::invalid("Duplicates declaration for database name"));
        }
        Ok(Show::Columns { name, pattern: self.pattern(), sorted })
    }

    fn show_partitions(&mut self) -> Result<ShowPartitions> {
        Ok(ShowPartitions {
            name: self.table_name()?,
            partition: self.partition_spec()?,
            filter: self.after("where", Self::expr)?,
            order_by: self.after("order by", Self::order_keys)?.unwrap_or_default(),
            limit: self.limit()?,
        })
    }

    /// Takes a keyword that could also be the name that ends the statement.
    fn eat_modifier(&mut self, word: &str) -> bool {
        let next = self.ahead(1);
        next.kind != Kind::End && !next.is(";") && !next.is(".") && self.eat(word)
    }

    pub(super) fn describe(&mut self) -> Result<Describe> {
        if self.eat_modifier("database") || self.eat_modifier("schema") {
            return Ok(Describe::Database { extended: self.eat_modifier("extended"), name: self.name()? });
        }
        if self.eat_modifier("function") {
            let extended = self.eat_modifier("extended");
            let is_operator = matches!(self.peek().kind, Kind::Symbol | Kind::String);
            let name = if is_operator { self.advance().to_lowercase() } else { self.function_name()? };
            return Ok(Describe::Function { name, extended });
        }
        let (extended, formatted) = (self.eat_modifier("extended"), self.eat_modifier("formatted"));
        let name = self.table_name()?;
        let partition = self.partition_spec()?;
        let mut column = Vec::new();
        if self.sees_name() {
            column.push(self.name()?);
            while self.eat(".") {
                column.push(self.any_word()?.name);
            }
        }
        Ok(Describe::Table { name, partition, column, extended, formatted })
    }
}
