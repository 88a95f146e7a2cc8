//! Tables and views, with their virtual columns and samples.

use std::sync::Arc;

use common::catalog::{Table, TableKind};
use common::{Code, Error, HiveType, Result};
use hiveql::ast::{self, TableName};
use itertools::Itertools;
use plan::{ColumnSource, Expr, Plan, Projection, Sample, Scan, ScanColumn};

use crate::analyzer::{Analyzer, Names};
use crate::frame::Frame;
use crate::scope::{Entry, Relation, Scope, Visibility};
use crate::suggestion;

impl Analyzer<'_> {
    pub fn table(&self, name: &TableName) -> Result<Arc<Table>> {
        let database = name.database_or(&self.names.database);
        self.catalog.table(database, &name.name)?.ok_or_else(|| {
            let hint = if name.database.is_none() && self.cte_names().contains(&name.name) {
                ": a CTE cannot read itself".to_owned()
            } else {
                suggestion(&name.name, self.catalog.table_names(database).iter().chain(self.cte_names()))
            };
            Error::semantic(Code::TABLE_NOT_FOUND, format!("Table not found '{}'{hint}", name.name)).at(name.position)
        })
    }

    /// A CTE, view or table.
    pub(super) fn named_source(
        &mut self,
        name: &TableName,
        alias: Option<&str>,
        properties: &[(String, String)],
        sample: Option<&ast::Sample>,
    ) -> Result<Relation> {
        let cte = if name.database.is_none() { self.read_cte(&name.name)? } else { None };
        let mut relation = match cte {
            Some(relation) => relation,
            None => self.table_or_view(name, alias, properties)?,
        };
        relation.scope.set_table(Some(alias.unwrap_or(&name.name)));
        let database = name.database_or(&self.names.database);
        relation.scope.entries.iter_mut().for_each(|entry| entry.database = Some(database.to_owned()));
        match sample {
            Some(sample) => self.sample(relation, sample),
            None => Ok(relation),
        }
    }

    fn table_or_view(
        &mut self,
        name: &TableName,
        alias: Option<&str>,
        properties: &[(String, String)],
    ) -> Result<Relation> {
        let mut table = self.table(name)?;
        if !self.tables.iter().any(|known| known.database == table.database && known.name == table.name) {
            self.tables.push(table.clone());
        }
        if !properties.is_empty() {
            Arc::make_mut(&mut table).properties.extend(properties.iter().cloned());
        }
        match &table.kind {
            TableKind::View { text, database, origins } => self.view(&table, text, database, origins),
            TableKind::Managed | TableKind::External => Ok(self.scan(&table, alias.unwrap_or(&name.name))),
        }
    }

    fn scan(&mut self, table: &Arc<Table>, alias: &str) -> Relation {
        let data = table.storage.columns.iter().enumerate().map(|(i, it)| (&*it.name, &it.ty, ColumnSource::Data(i)));
        let partition =
            table.partition_columns.iter().enumerate().map(|(i, it)| (&*it.name, &it.ty, ColumnSource::Partition(i)));
        let virtuals = [
            ("input__file__name", &HiveType::String, ColumnSource::FileName),
            ("block__offset__inside__file", &HiveType::BigInt, ColumnSource::BlockOffset),
        ];
        let virtuals = virtuals.into_iter().filter(|(name, ..)| table.all_columns().all(|field| field.name != *name));
        let (mut columns, mut scope) = (Vec::new(), Scope::default());
        for (name, ty, source) in data.chain(partition).chain(virtuals) {
            let column = self.column(name, ty);
            let visibility = match source {
                ColumnSource::Data(_) | ColumnSource::Partition(_) => Visibility::Plain,
                ColumnSource::FileName | ColumnSource::BlockOffset => Visibility::Virtual,
            };
            scope.entries.push(Entry { visibility, ..Entry::new(None, column.clone()) });
            columns.push(ScanColumn { column, source });
        }
        let scan = Scan { table: table.clone(), alias: alias.to_owned(), columns, sample: None, folders: None };
        Relation { plan: Plan::Scan(scan), scope }
    }

    fn view(&mut self, view: &Table, text: &str, database: &str, origins: &[String]) -> Result<Relation> {
        let name = view.qualified_name();
        if self.open_views.contains(&name) {
            let cycle = self.open_views.iter().chain([&name]).join(" -> ");
            return Err(Error::invalid(format!("Recursive view {name} detected (cycle: {cycle})")));
        }
        self.open_views.push(name.clone());
        let body = self.with_names(Names::new(database), |this| this.inner_query(&hiveql::parse_query(text)?));
        self.open_views.pop();
        let relation = body.and_then(|body| self.as_declared(body, view, origins));
        relation.map_err(|error| Error {
            position: None,
            message: format!("{} (in view {name})", error.message),
            ..error
        })
    }

    /// A view keeps the columns that it was created with, though a star in its text may since have come to mean more.
    fn as_declared(
        &mut self,
        Relation { plan, scope }: Relation,
        view: &Table,
        origins: &[String],
    ) -> Result<Relation> {
        let mut yielded = scope.origins().into_iter().zip(scope.columns()).into_group_map();
        let mut projections = Vec::new();
        for (index, field) in view.all_columns().enumerate() {
            let found = match origins.get(index) {
                Some(origin) => yielded.get_mut(origin).filter(|same| !same.is_empty()).map(|same| same.remove(0)),
                // A view copied from another server's catalog has only its text.
                None => scope.columns().nth(index),
            };
            let missing = || format!("Invalid column reference '{}': the view's query no longer yields it", field.name);
            let column = found.ok_or_else(|| Error::semantic(Code::INVALID_COLUMN, missing()))?;
            projections.push(Projection { column: self.column(&field.name, &column.ty), expr: column.expr() });
        }
        let scope = Scope::of(None, projections.iter().map(|it| it.column.clone()));
        Ok(Relation { plan: plan.select(projections), scope })
    }

    fn sample(&mut self, mut relation: Relation, sample: &ast::Sample) -> Result<Relation> {
        let Plan::Scan(scan) = &mut relation.plan else {
            return Err(Error::invalid("TABLESAMPLE applies only to a table, not to a view or CTE"));
        };
        scan.sample = Some(match *sample {
            ast::Sample::Rows(rows) => Sample::Rows(rows),
            ast::Sample::Bytes(bytes) => Sample::Bytes(bytes),
            ast::Sample::Percent(percent) if (0.0..=100.0).contains(&percent) => Sample::Percent(percent),
            ast::Sample::Percent(_) => return Err(Error::invalid("Sampling percentage should be between 0 and 100")),
            ast::Sample::Bucket { bucket, of, ref on } => {
                let table = scan.table.clone();
                return self.bucket_sample(relation, &table, bucket, of, on);
            }
        });
        Ok(relation)
    }

    fn bucket_sample(
        &mut self,
        input: Relation,
        table: &Table,
        bucket: u64,
        of: u64,
        on: &[ast::Expr],
    ) -> Result<Relation> {
        if !(1..=of).contains(&bucket) || of > i32::MAX as u64 {
            let message =
                format!("Numerator should not be bigger than denominator in sample clause for table {}", table.name);
            return Err(Error::semantic(Code(10061), format!("{message}; buckets count from 1")));
        }
        let (mut keys, frame) = self.in_frame(Frame::new(input.scope), |this| this.exprs(on))?;
        if keys.is_empty() {
            let Some(bucketing) = &table.storage.bucketing else {
                let message = format!("Sampling expression needed for non-bucketed table {}", table.name);
                return Err(Error::semantic(Code(10054), message));
            };
            for name in &bucketing.columns {
                keys.extend(frame.scope.find(None, name)?.map(plan::Column::expr));
            }
        }
        let number = functions::bucket_number(keys, table.bucket_version(), of as u32);
        let predicate = Expr::predicate("=", vec![number, Expr::int(bucket as i32 - 1)]);
        Ok(Relation { plan: self.filter(input.plan, predicate, frame.subqueries)?, scope: frame.scope })
    }
}
