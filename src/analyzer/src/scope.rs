//! The names by which SQL knows a plan's columns.

use common::{Code, Error, Result};
use hiveql::ast::Ident;
use itertools::Itertools;
use plan::{Column, Output, Plan, Target};

/// A plan and the names of its columns. The plan may yield more columns than have names.
#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub scope: Scope,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub entries: Vec<Entry>,
}

/// A column under its `name`. Several entries may have one id.
#[derive(Clone)]
pub struct Entry {
    pub table: Option<String>,
    /// Of a table or view.
    pub database: Option<String>,
    /// The `t` of an item `t.c` of a select list, which tells it from another `c` in the result.
    pub qualifier: Option<String>,
    pub column: Column,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Plain,
    /// Not among `*`.
    Virtual,
    /// Merged by USING, and so known only with its table's name.
    Qualified,
    /// From a star, after another column of its name. As in Hive, the name means the first.
    Shadowed,
}

impl Entry {
    pub fn new(table: Option<&str>, column: Column) -> Self {
        Self { table: table.map(str::to_owned), database: None, qualifier: None, column, visibility: Visibility::Plain }
    }

    pub fn is_of(&self, table: &str) -> bool {
        self.table.as_deref() == Some(table)
    }
}

impl Scope {
    pub fn of(table: Option<&str>, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { entries: columns.into_iter().map(|column| Entry::new(table, column)).collect() }
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.entries.iter().map(|entry| &entry.column)
    }

    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|entry| entry.table.as_deref()).dedup()
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.entries.iter().any(|entry| entry.is_of(table))
    }

    /// What `*` or `table.*` stands for.
    pub fn star(&self, table: Option<&str>) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| match table {
            Some(table) => entry.is_of(table) && entry.visibility != Visibility::Virtual,
            None => matches!(entry.visibility, Visibility::Plain | Visibility::Shadowed),
        })
    }

    pub fn find(&self, table: Option<&str>, name: &str) -> Result<Option<&Column>> {
        let mut found = self.entries.iter().filter(|entry| {
            entry.column.name == name
                && entry.visibility != Visibility::Shadowed
                && table.map_or(entry.visibility != Visibility::Qualified, |it| entry.is_of(it))
        });
        let Some(first) = found.next() else { return Ok(None) };
        let Some(second) = found.find(|other| other.column.id != first.column.id) else {
            return Ok(Some(&first.column));
        };
        let cause = match (&first.table, &second.table) {
            (Some(a), Some(b)) if a != b => format!(": it is in both {a} and {b}"),
            (Some(table), _) => format!(" in {table}"),
            _ => String::new(),
        };
        Err(Error::semantic(Code::AMBIGUOUS_COLUMN, format!("Ambiguous column reference {name}{cause}")))
    }

    /// A column from a table's star is `table.column`; any other is known by its place among those others.
    pub fn origins(&self) -> Vec<String> {
        let mut others = 0..;
        let origin = |entry: &Entry| match &entry.table {
            Some(table) => format!("{table}.{}", entry.column.name),
            None => others.next().unwrap_or(0).to_string(),
        };
        self.entries.iter().map(origin).collect()
    }

    /// The columns of both sides of a join.
    pub fn beside(mut self, other: Self) -> Result<Self> {
        if let Some(table) = other.tables().find(|table| self.has_table(table)) {
            return Err(Error::semantic(Code::AMBIGUOUS_TABLE_ALIAS, format!("Ambiguous table alias '{table}'")));
        }
        self.entries.extend(other.entries);
        Ok(self)
    }

    /// Puts all columns under one alias.
    pub fn set_table(&mut self, table: Option<&str>) {
        self.entries.retain(|entry| entry.visibility != Visibility::Qualified);
        for entry in &mut self.entries {
            (entry.table, entry.database) = (table.map(str::to_owned), None);
        }
    }

    /// Renames the first columns.
    pub fn rename(&mut self, names: &[Ident]) -> Result<()> {
        let count = self.star(None).count();
        if let Some(extra) = names.get(count) {
            let message = format!("Number of column names {} exceeds the number of columns {count}", names.len());
            return Err(Error::semantic(Code(10425), message).at(extra.position));
        }
        for (entry, name) in self.entries.iter_mut().zip(names) {
            (entry.column.name, entry.visibility) = (name.name.clone(), Visibility::Plain);
        }
        Ok(())
    }
}

impl Relation {
    pub fn into_output(self, target: Target) -> Output {
        Output { plan: self.plan, columns: self.scope.columns().cloned().collect(), target }
    }
}
