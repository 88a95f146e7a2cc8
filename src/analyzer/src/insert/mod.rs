//! INSERT: its targets, and a FROM that several clauses read.

mod rows;

use std::sync::Arc;

use common::catalog::{Storage, Table, TableKind};
use common::settings::language::{DYNAMIC_PARTITION_MODE, DYNAMIC_PARTITIONS, INSERT_INTO_EXTERNAL};
use common::{Code, Environment, Error, Field, Result};
use hiveql::ast::{self, FileFormat, Insert, InsertClause, InsertTarget, JoinConstraint, QueryBody, StorageFormat};
use itertools::Itertools;
use plan::{Output, TableTarget, Target};
pub use rows::Slot;

use crate::analyzer::{Analyzer, EmptyCatalog};
use crate::scope::{Relation, Scope};
use crate::{Analysis, partition_values};

impl Analyzer<'_> {
    pub fn insert(&mut self, insert: &Insert) -> Result<Vec<Output>> {
        let outputs: Vec<Output> = self.with_ctes(&insert.with, |this| {
            let inputs = this.inputs(insert)?;
            insert.clauses.iter().zip(inputs).map(|(clause, input)| this.insert_clause(clause, input)).collect()
        })?;
        for (a, b) in outputs.iter().tuple_combinations() {
            check_apart(&a.target, &b.target)?;
        }
        Ok(outputs)
    }

    /// What each clause reads.
    fn inputs(&mut self, Insert { from, clauses, .. }: &Insert) -> Result<Vec<Option<Relation>>> {
        let Some(from) = from else { return Ok(vec![None]) };
        let hints = clauses.iter().flat_map(|clause| match &clause.query.body {
            QueryBody::Select(select) => select.hints.clone(),
            _ => Vec::new(),
        });
        let hints = hints.collect_vec();
        // A join whose condition is in each clause's WHERE would be shared as a cross product.
        if clauses.len() == 1 || from.joins.iter().any(|join| join.constraint == JoinConstraint::None) {
            return clauses.iter().map(|_| self.from(from, &hints).map(Some)).collect();
        }
        let Relation { plan, scope } = self.from(from, &hints)?;
        let index = self.share(plan)?;
        Ok(clauses.iter().map(|_| Some(self.read_shared(index, scope.clone()))).collect())
    }

    fn insert_clause(
        &mut self,
        InsertClause { target, query }: &InsertClause,
        input: Option<Relation>,
    ) -> Result<Output> {
        match target {
            InsertTarget::Client => self.query_over(query, input).and_then(|rows| self.client_output(rows)),
            InsertTarget::Directory { path, format, .. } => {
                let rows = self.query_over(query, input)?;
                let target = self.directory(path, format, &rows.scope)?;
                Ok(rows.into_output(target))
            }
            InsertTarget::Table { name, partition, columns, overwrite, if_not_exists } => {
                let table = self.table(name)?;
                let partition = self.written_partition(&table, partition).map_err(|error| error.at(name.position))?;
                let target = TableTarget { table, partition, overwrite: *overwrite, if_not_exists: *if_not_exists };
                self.check_writable(&target).map_err(|error| error.at(name.position))?;
                self.write_query(query, input, target, columns).map_err(|error| error.at(name.position))
            }
        }
    }

    fn directory(&self, path: &str, format: &StorageFormat, rows: &Scope) -> Result<Target> {
        let columns = rows.columns().enumerate().map(|(i, column)| Field::new(format!("_col{i}"), column.ty.clone()));
        let file = format.file.clone().or(Some(FileFormat::Named("textfile".into())));
        let storage = crate::storage(&StorageFormat { file, row: format.row.clone() }, Vec::new(), self.env)?;
        Ok(Target::Directory(Arc::new(Storage { location: path.to_owned(), columns: columns.collect(), ..storage })))
    }

    /// Without a PARTITION clause, every partition column is dynamic.
    fn written_partition(&self, table: &Table, spec: &ast::PartitionSpec) -> Result<Vec<Option<String>>> {
        // Most often a variable that was set to nothing; the rows must not overwrite the default partition.
        let empty = ast::ExprKind::Literal(ast::Literal::String(String::new()));
        if let Some(field) = spec.iter().find(|field| field.value.as_ref().is_some_and(|value| value.kind == empty)) {
            let message = format!("Partition not found: the value of {} is empty", field.column.name);
            return Err(Error::semantic(Code::PARTITION_NOT_FOUND, message).at(field.column.position));
        }
        let values = partition_values(table, spec, self.env)?;
        if !spec.is_empty() && spec.len() < values.len() {
            let columns = table.partition_columns.iter().map(|field| &field.name).join(", ");
            let message = format!("Partition not found: the PARTITION clause must name all of {columns}");
            return Err(Error::semantic(Code::PARTITION_NOT_FOUND, message));
        }
        Ok(values)
    }

    fn check_writable(&self, TableTarget { table, partition, if_not_exists, .. }: &TableTarget) -> Result<()> {
        let settings = &self.env.settings;
        let is_dynamic = partition.contains(&None);
        let (code, message) = match table.kind {
            TableKind::View { .. } => (10090, "A view cannot be used as target table for LOAD or INSERT"),
            TableKind::External if !settings.get(&INSERT_INTO_EXTERNAL) => {
                (10071, "Inserting into a external table is not allowed (hive.insert.into.external.tables)")
            }
            _ if !partition.is_sorted_by_key(Option::is_none) => {
                (10094, "Dynamic partition cannot be the parent of a static partition")
            }
            _ if is_dynamic && !settings.get(&DYNAMIC_PARTITIONS) => (
                10095,
                "Dynamic partition is disabled. Set hive.exec.dynamic.partition=true, or give the partition's values",
            ),
            _ if partition.first() == Some(&None) && settings.get(&DYNAMIC_PARTITION_MODE) == "strict" => (
                10096,
                "Dynamic partition strict mode requires at least one static partition column. \
                 To turn this off set hive.exec.dynamic.partition.mode=nonstrict",
            ),
            _ if *if_not_exists && (is_dynamic || partition.is_empty()) => {
                (10127, "IF NOT EXISTS needs a PARTITION clause that gives every value")
            }
            _ => return Ok(()),
        };
        Err(Error::semantic(Code(code), message))
    }
}

/// Two clauses may append to one place, but what one overwrites no other may write.
fn check_apart(a: &Target, b: &Target) -> Result<()> {
    let place = match (a, b) {
        (Target::Client, Target::Client) => "the client".to_owned(),
        (Target::Directory(a), Target::Directory(b)) if a.location == b.location => a.location.clone(),
        (Target::Table(a), Target::Table(b))
            if a.table.qualified_name() == b.table.qualified_name()
                && (a.overwrite || b.overwrite)
                && a.partition == b.partition
                && !a.partition.contains(&None) =>
        {
            a.table.qualified_name()
        }
        _ => return Ok(()),
    };
    Err(Error::semantic(Code(10087), format!("The same output cannot be present multiple times: {place}")))
}

impl Analysis {
    /// Sends the rows of CREATE TABLE AS to the new table, each column to the one of its name.
    pub fn into_table(mut self, target: TableTarget, env: &Environment) -> Result<Self> {
        let mut analyzer = Analyzer::new(&EmptyCatalog, env);
        analyzer.ids = self.query.ids;
        let Output { plan, columns, .. } = self.query.outputs.remove(0);
        let mut slots = Slot::all(&target);
        let position = |slot: &Slot| columns.iter().position(|column| column.name == slot.name());
        // A SerDe that has its own schema names the columns itself.
        if slots.iter().all(|slot| position(slot).is_some()) {
            slots.sort_by_key(position);
        }
        let rows = Relation { plan, scope: Scope::of(None, columns.clone()) };
        self.query.outputs.push(analyzer.write(rows, &slots, target)?);
        self.query.ids = analyzer.ids;
        self.result_fields.clear();
        Ok(self)
    }
}
