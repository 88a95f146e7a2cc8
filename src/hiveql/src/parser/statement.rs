//! The choice of statement, the short ones, and those that are refused.

use common::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;

/// Features that Skep lacks, by the opening words of their statements.
#[rustfmt::skip]
const REFUSED: &[(&str, &[&str])] = &[
    ("UPDATE, DELETE and MERGE, which need transactional (ACID) tables", &["update", "delete from", "merge"]),
    ("transactions", &["start transaction", "commit", "rollback", "abort", "show transactions", "show compactions"]),
    ("explicit locks", &["lock", "unlock", "show locks"]),
    ("SQL authorization (roles, GRANT and REVOKE)", &[
        "grant", "revoke", "create role", "drop role", "set role", "show grant", "show role", "show roles",
        "show principals", "show current roles",
    ]),
    ("materialized views", &["create materialized", "alter materialized", "drop materialized", "show materialized"]),
    ("Java UDFs; CREATE TEMPORARY MACRO defines a function in SQL", &[
        "create function", "create temporary function", "reload",
    ]),
    ("indexes", &["create index", "alter index", "drop index", "show index", "show indexes"]),
    ("replication", &["repl"]),
    ("prepared statements", &["prepare", "execute"]),
    ("scheduled queries", &["create scheduled", "alter scheduled", "drop scheduled"]),
    ("data connectors", &["create connector", "alter connector", "drop connector", "show connectors", "create remote"]),
    ("resource plans", &["create resource", "alter resource", "drop resource", "show resource"]),
];

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<Statement> {
        if let Some((feature, _)) = REFUSED.iter().find(|(_, openings)| self.sees_any(openings)) {
            return Err(Error::unsupported(feature));
        }
        if self.sees_any(&["select", "with", "from", "insert", "values", "("]) {
            return self.query_or_insert();
        }
        type Rule<'a> = fn(&mut Parser<'a>) -> Result<Statement>;
        let rules: &[(&str, Rule)] = &[
            ("create", Self::create),
            ("alter", Self::alter),
            ("drop", Self::drop),
            ("explain", |p| p.nested(Self::explain)),
            ("show", |p| p.show().map(Statement::Show)),
            ("describe", |p| p.describe().map(Statement::Describe)),
            ("desc", |p| p.describe().map(Statement::Describe)),
            ("use", |p| p.name().map(Statement::Use)),
            ("truncate", Self::truncate),
            ("load", Self::load),
            ("export", Self::export),
            ("import", Self::import),
            ("analyze", Self::analyze),
            ("msck", Self::msck),
            ("kill", Self::kill),
        ];
        self.choose(rules).ok_or_else(|| self.expected("a statement"))?(self)
    }

    fn explain(&mut self) -> Result<Statement> {
        let mut options = ExplainOptions::default();
        while self.peek().kind == Kind::Word {
            match self.peek().text.as_str() {
                "extended" => options.extended = true,
                "formatted" => options.formatted = true,
                "dependency" => options.dependency = true,
                "analyze" if !self.sees("analyze table") => options.analyze = true,
                "rules" => options.rules = true,
                other @ ("cbo" | "ast" | "logical" | "authorization" | "vectorization" | "locks" | "reoptimization"
                | "debug" | "ddl") => return Err(Error::unsupported(format!("EXPLAIN {}", other.to_uppercase()))),
                _ => break,
            }
            self.at += 1;
        }
        Ok(Statement::Explain { options, statement: self.statement()?.into() })
    }

    fn drop(&mut self) -> Result<Statement> {
        if self.eat("table") {
            Ok(Statement::DropTable {
                if_exists: self.eat("if exists"),
                name: self.table_name()?,
                purge: self.eat("purge"),
            })
        } else if self.eat("view") {
            Ok(Statement::DropView { if_exists: self.eat("if exists"), name: self.table_name()? })
        } else if self.eat_any(&["database", "schema"]) {
            Ok(Statement::DropDatabase {
                if_exists: self.eat("if exists"),
                name: self.name()?,
                cascade: self.cascade(),
            })
        } else if self.eat("temporary macro") {
            Ok(Statement::DropMacro { if_exists: self.eat("if exists"), name: self.name()? })
        } else if let Some(temporary) = self.choose(&[("function", false), ("temporary function", true)]) {
            Ok(Statement::DropFunction { if_exists: self.eat("if exists"), name: self.function_name()?, temporary })
        } else {
            Err(self.expected("TABLE, VIEW, DATABASE or TEMPORARY MACRO"))
        }
    }

    fn truncate(&mut self) -> Result<Statement> {
        self.eat("table");
        Ok(Statement::Truncate {
            name: self.table_name()?,
            partition: self.partition_spec()?,
            columns: self.after("columns", Self::names)?.unwrap_or_default(),
            force: self.eat("force"),
        })
    }

    fn load(&mut self) -> Result<Statement> {
        self.expect("data")?;
        let local = self.eat("local");
        self.expect("inpath")?;
        let (path, overwrite) = (self.string()?, self.eat("overwrite"));
        self.expect("into table")?;
        let (name, partition) = (self.table_name()?, self.partition_spec()?);
        let format = self.after("inputformat", |p| {
            let input = p.string()?;
            p.expect("serde")?;
            Ok(FileFormat::Classes { input, output: String::new(), serde: Some(p.string()?) })
        })?;
        Ok(Statement::Load(Load { local, path, overwrite, name, partition, format }))
    }

    fn export(&mut self) -> Result<Statement> {
        self.expect("table")?;
        let (name, partition) = (self.table_name()?, self.partition_spec()?);
        self.expect("to")?;
        let path = self.string()?;
        if self.sees("for") {
            return Err(Error::unsupported("replication"));
        }
        Ok(Statement::Export { name, partition, path })
    }

    fn import(&mut self) -> Result<Statement> {
        let external = self.eat("external");
        let (name, partition) = (self.after("table", Self::table_name)?, self.partition_spec()?);
        self.expect("from")?;
        let (path, location) = (self.string()?, self.after("location", Self::string)?);
        Ok(Statement::Import(Import { external, name, partition, path, location }))
    }

    fn analyze(&mut self) -> Result<Statement> {
        self.expect("table")?;
        let (name, partition) = (self.table_name()?, self.partition_spec()?);
        self.expect("compute statistics")?;
        let noscan = self.eat("noscan");
        let names = |p: &mut Self| if p.sees_name() { p.list(Self::name) } else { Ok(Vec::new()) };
        let columns = if noscan { None } else { self.after("for columns", names)? };
        Ok(Statement::Analyze(Analyze { name, partition, columns, noscan }))
    }

    fn msck(&mut self) -> Result<Statement> {
        let repair = self.eat("repair");
        self.expect("table")?;
        let (name, mut partition) = (self.table_name()?, self.partition_spec()?);
        let changes =
            [("add partitions", (true, false)), ("drop partitions", (false, true)), ("sync partitions", (true, true))];
        let (add, drop) = self.choose(&changes).unwrap_or((true, false));
        partition.extend(self.partition_spec()?);
        Ok(Statement::Msck(Msck { name, partition, repair, add, drop }))
    }

    fn kill(&mut self) -> Result<Statement> {
        self.expect("query")?;
        let mut ids = vec![self.string()?];
        while self.peek().kind == Kind::String {
            ids.push(self.advance());
        }
        Ok(Statement::KillQuery(ids))
    }
}
