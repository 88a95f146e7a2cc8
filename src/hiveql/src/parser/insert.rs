//! Statements that start as a query does, and may turn out to be an INSERT.

use common::Result;

use super::Parser;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn query_or_insert(&mut self) -> Result<Statement> {
        let with = self.with()?;
        if self.sees("insert") {
            let clause = InsertClause { target: self.insert_target()?, query: self.query()? };
            return Ok(Statement::Insert(Insert { with, from: None, clauses: vec![clause] }.into()));
        }
        let Some(from) = self.after("from", Self::from)? else {
            let first = self.query_term()?;
            return Ok(Statement::Query(self.finish_query(with, first)?.into()));
        };
        let mut clauses = vec![self.insert_clause()?];
        while self.sees_any(&["insert", "select"]) {
            clauses.push(self.insert_clause()?);
        }
        if let [InsertClause { target: InsertTarget::Client, query }] = &mut clauses[..]
            && let QueryBody::Select(select) = &mut query.body
        {
            select.from = Some(from);
            return Ok(Statement::Query(self.finish_query(with, clauses.remove(0).query)?.into()));
        }
        Ok(Statement::Insert(Insert { with, from: Some(from), clauses }.into()))
    }

    /// One of the clauses that read a FROM written first.
    fn insert_clause(&mut self) -> Result<InsertClause> {
        let target = if self.sees("insert") { self.insert_target()? } else { InsertTarget::Client };
        let query = self.select_from(None)?;
        if matches!(&query.body, QueryBody::Select(select) if select.from.is_some()) {
            return Err(common::Error::parse(query.position, "this SELECT has a FROM both before and after it"));
        }
        Ok(InsertClause { target, query })
    }

    fn insert_target(&mut self) -> Result<InsertTarget> {
        self.expect("insert")?;
        let overwrite = self.choose(&[("overwrite", true), ("into", false)]);
        let overwrite = overwrite.ok_or_else(|| self.expected("INTO or OVERWRITE"))?;
        if overwrite && let Some(local) = self.choose(&[("local directory", true), ("directory", false)]) {
            return Ok(InsertTarget::Directory { local, path: self.string()?, format: self.storage_format()? });
        }
        self.eat("table");
        let (name, partition) = (self.table_name()?, self.partition_spec()?);
        let if_not_exists = self.eat("if not exists");
        Ok(InsertTarget::Table { name, partition, columns: self.column_list()?, overwrite, if_not_exists })
    }

    /// `PARTITION (...)`, if it comes next.
    pub(super) fn partition_spec(&mut self) -> Result<PartitionSpec> {
        if !self.sees("partition (") {
            return Ok(Vec::new());
        }
        self.required_partition_spec()
    }

    pub(super) fn required_partition_spec(&mut self) -> Result<PartitionSpec> {
        self.expect("partition")?;
        self.list_in_parentheses(|p| {
            let column = p.ident()?;
            let value = if p.eat_any(&["=", "=="]) { Some(p.operand()?) } else { None };
            Ok(PartitionField { column, value })
        })
    }
}
