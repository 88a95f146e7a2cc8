//! CREATE, with column definitions and constraints.

use common::{Error, Field, Result};

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        if self.eat_any(&["database", "schema"]) {
            self.create_database().map(Statement::CreateDatabase)
        } else if self.eat("temporary macro") {
            self.create_macro().map(Statement::CreateMacro)
        } else if let Some(or_replace) = self.choose(&[("or replace view", true), ("view", false)]) {
            Ok(Statement::CreateView(self.create_view(or_replace)?.into()))
        } else {
            Ok(Statement::CreateTable(self.create_table()?.into()))
        }
    }

    fn create_database(&mut self) -> Result<CreateDatabase> {
        Ok(CreateDatabase {
            if_not_exists: self.eat("if not exists"),
            name: self.name()?,
            comment: self.after("comment", Self::string)?,
            location: self.after("location", Self::string)?,
            managed_location: self.after("managedlocation", Self::string)?,
            properties: self.properties_after("with dbproperties")?,
        })
    }

    fn create_macro(&mut self) -> Result<Macro> {
        let name = self.name()?;
        let parameters = if self.eat("( )") { Vec::new() } else { self.list_in_parentheses(Self::column)? };
        Ok(Macro { name, parameters, body: self.expr()? })
    }

    fn create_view(&mut self, or_replace: bool) -> Result<CreateView> {
        let (if_not_exists, name) = (self.eat("if not exists"), self.table_name()?);
        let column = |p: &mut Self| Ok((p.name()?, p.after("comment", Self::string)?));
        let columns = if self.sees("(") { self.list_in_parentheses(column)? } else { Vec::new() };
        let comment = self.after("comment", Self::string)?;
        let partitioned_on = self.after("partitioned on", Self::names)?.unwrap_or_default();
        let properties = self.properties_after("tblproperties")?;
        self.expect("as")?;
        let query = self.written(Self::query)?;
        Ok(CreateView { name, or_replace, if_not_exists, columns, comment, partitioned_on, properties, query })
    }

    fn create_table(&mut self) -> Result<CreateTable> {
        let mut table = CreateTable { temporary: self.eat("temporary"), ..CreateTable::default() };
        if self.sees("transactional") {
            return Err(Error::unsupported("transactional (ACID) tables"));
        }
        table.external = self.choose(&[("external", true), ("managed", false)]).unwrap_or(false);
        self.expect("table")?;
        table.if_not_exists = self.eat("if not exists");
        table.name = self.table_name()?;
        if self.sees("like file") && self.ahead(3).kind == Kind::String && !self.ahead(2).is("location") {
            return Err(Error::unsupported("CREATE TABLE LIKE FILE"));
        }
        table.like = self.after("like", Self::table_name)?;
        if table.like.is_none() && self.sees("(") {
            self.keeps_member_case = true;
            table.columns = self.table_elements(&mut table.constraints)?;
            self.keeps_member_case = false;
        }
        table.comment = self.after("comment", Self::string)?;
        if self.eat("partitioned by") {
            self.partitioned_by(&mut table)?;
        }
        table.bucketing = self.after("clustered by", Self::bucketing)?;
        table.skew = self.after("skewed by", Self::skew)?;
        table.format = self.storage_format()?;
        table.location = self.after("location", Self::string)?;
        table.properties = self.properties_after("tblproperties")?;
        if table.like.is_none() {
            table.query = self.after("as", Self::query)?;
        }
        Ok(table)
    }

    fn partitioned_by(&mut self, table: &mut CreateTable) -> Result<()> {
        if self.sees("spec") {
            return Err(Error::unsupported("partition transforms (PARTITIONED BY SPEC)"));
        }
        if self.ahead(2).is(",") || self.ahead(2).is(")") {
            table.partition_names = self.names()?;
        } else {
            table.partition_columns = self.table_elements(&mut table.constraints)?;
        }
        Ok(())
    }

    /// Columns and constraints in parentheses.
    fn table_elements(&mut self, constraints: &mut Vec<ConstraintDefinition>) -> Result<Vec<Field>> {
        let element = |p: &mut Self| {
            if p.sees_any(&["constraint", "primary key", "foreign key", "unique (", "check ("]) {
                constraints.push(p.table_constraint()?);
                return Ok(None);
            }
            p.constrained_column(constraints).map(Some)
        };
        Ok(self.list_in_parentheses(element)?.into_iter().flatten().collect())
    }

    pub(super) fn column(&mut self) -> Result<Field> {
        Ok(Field { name: self.name()?, ty: self.data_type()?, comment: self.after("comment", Self::string)? })
    }

    pub(super) fn constrained_column(&mut self, constraints: &mut Vec<ConstraintDefinition>) -> Result<Field> {
        let mut column = self.column()?;
        while self.sees_any(&["constraint", "not null", "default", "check", "primary key", "unique", "references"]) {
            let name = self.after("constraint", Self::name)?;
            let kind = self.column_constraint_kind()?;
            constraints.push(self.constraint(name, vec![column.name.clone()], kind));
        }
        if column.comment.is_none() {
            column.comment = self.after("comment", Self::string)?;
        }
        Ok(column)
    }

    fn column_constraint_kind(&mut self) -> Result<ConstraintKind> {
        let plain = self.choose(&[
            ("not null", ConstraintKind::NotNull),
            ("primary key", ConstraintKind::PrimaryKey),
            ("unique", ConstraintKind::Unique),
        ]);
        if let Some(kind) = plain {
            Ok(kind)
        } else if self.eat("default") {
            self.written(Self::operand).map(ConstraintKind::Default)
        } else if self.eat("check") {
            self.check()
        } else {
            self.references()
        }
    }

    pub(super) fn table_constraint(&mut self) -> Result<ConstraintDefinition> {
        let name = self.after("constraint", Self::name)?;
        let key = self.choose(&[("primary key", ConstraintKind::PrimaryKey), ("unique", ConstraintKind::Unique)]);
        let (columns, kind) = if let Some(kind) = key {
            (self.names()?, kind)
        } else if self.eat("check") {
            (Vec::new(), self.check()?)
        } else {
            self.expect("foreign key")?;
            (self.names()?, self.references()?)
        };
        Ok(self.constraint(name, columns, kind))
    }

    fn check(&mut self) -> Result<ConstraintKind> {
        let is_enclosed = self.peek().closer.is_some_and(|closer| {
            let next = self.token(closer + 1);
            !(next.is("and") || next.is("or"))
        });
        let condition = |p: &mut Self| p.written(Self::expr);
        if is_enclosed { self.in_parentheses(condition) } else { condition(self) }.map(ConstraintKind::Check)
    }

    fn references(&mut self) -> Result<ConstraintKind> {
        self.expect("references")?;
        Ok(ConstraintKind::ForeignKey { table: self.table_name()?, columns: self.names()? })
    }

    fn constraint(&mut self, name: Option<String>, columns: Vec<String>, kind: ConstraintKind) -> ConstraintDefinition {
        let enabled = self.choose(&[("enable", true), ("enforced", true), ("disable", false), ("not enforced", false)]);
        let validate = self.choose(&[("validate", true), ("novalidate", false)]);
        let rely = self.choose(&[("rely", true), ("norely", false)]);
        ConstraintDefinition { name, columns, kind, enabled, validate, rely }
    }
}
