//! Fits rows to a table: column lists, conversions, defaults and enforced constraints.

use common::catalog::{Constraint, ConstraintKind};
use common::{Code, Error, Field, HiveType, Result};
use hiveql::ast::{self, Ident, QueryBody};
use itertools::Itertools;
use plan::{Expr, Output, Projection, TableTarget, Target};

use crate::analyzer::Analyzer;
use crate::frame::Frame;
use crate::scope::Relation;
use crate::{plans, suggestion};

/// A column that an INSERT must fill.
#[derive(Clone)]
pub struct Slot {
    field: Field,
    /// The text of its DEFAULT.
    default: Option<String>,
}

impl Slot {
    /// The table's data columns, then the dynamic partition columns.
    pub(super) fn all(TableTarget { table, partition, .. }: &TableTarget) -> Vec<Self> {
        let dynamic = table.partition_columns.iter().zip(partition).filter(|(_, value)| value.is_none()).map(|it| it.0);
        let slot = |field: &Field| {
            let default = table.constraints.iter().find_map(|constraint| match &constraint.kind {
                ConstraintKind::Default(text) if constraint.enabled && constraint.columns.contains(&field.name) => {
                    Some(text)
                }
                _ => None,
            });
            Self { field: field.clone(), default: default.cloned() }
        };
        table.storage.columns.iter().chain(dynamic).map(slot).collect()
    }

    pub(super) fn name(&self) -> &str {
        &self.field.name
    }
}

impl Analyzer<'_> {
    pub(super) fn write_query(
        &mut self,
        query: &ast::Query,
        input: Option<Relation>,
        target: TableTarget,
        columns: &[Ident],
    ) -> Result<Output> {
        let slots = listed_slots(&target, columns)?;
        let is_bare = query.with.is_empty() && query.limit.is_none() && query.ordering.exprs().next().is_none();
        let rows = match &query.body {
            QueryBody::Values(values) if is_bare => self.values(values, Some(&slots))?,
            _ => self.query_over(query, input)?,
        };
        self.write(rows, &slots, target)
    }

    /// `listed` says where the columns of `rows` go.
    pub(super) fn write(&mut self, rows: Relation, listed: &[Slot], target: TableTarget) -> Result<Output> {
        if rows.scope.entries.len() != listed.len() {
            let counts = format!("has {} columns, but query has {} columns.", listed.len(), rows.scope.entries.len());
            return Err(mismatch(format_args!("'{}': Table insclause-0 {counts}", target.table.name)));
        }
        let mut projections = Vec::new();
        for slot in Slot::all(&target) {
            let value = match listed.iter().position(|it| it.name() == slot.name()) {
                Some(index) => self.convert(rows.scope.entries[index].column.expr(), &slot)?,
                None => self.default_value(&slot)?,
            };
            projections.push(self.project(slot.name(), value));
        }
        let checks = self.enforcement(&target, &projections)?;
        let columns = projections.iter().map(|it| it.column.clone()).collect();
        Ok(Output { plan: rows.plan.select(projections).filter(checks), columns, target: Target::Table(target) })
    }

    /// A value that is cut, or lost to overflow, gets a warning.
    fn convert(&mut self, value: Expr, Slot { field, .. }: &Slot) -> Result<Expr> {
        let from = value.ty.clone();
        let converted = functions::cast(value.clone(), &field.ty).map_err(|_| {
            mismatch(format_args!("'{}': Cannot convert column from {from} to {}.", field.name, field.ty))
        })?;
        let is_bounded = matches!(field.ty, HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Decimal(..));
        if !is_bounded || functions::coerce::union(&from, &field.ty).is_some_and(|wider| wider == field.ty) {
            return Ok(converted);
        }
        self.call("store_cast", vec![value, Expr::null(field.ty.clone()), Expr::string(&field.name)])
    }

    /// One of VALUES. Text is cut later, as a whole column, so that many long values get one warning.
    pub fn inserted_value(&mut self, value: &ast::Expr, slot: &Slot) -> Result<Expr> {
        let bound = if value.kind == ast::ExprKind::Default { self.default_value(slot)? } else { self.expr(value)? };
        if slot.field.ty.is_text() && bound.ty.is_primitive() {
            return functions::cast(bound, &HiveType::String);
        }
        self.convert(bound, slot).map_err(|error| error.at(value.position))
    }

    fn default_value(&mut self, slot: &Slot) -> Result<Expr> {
        let value = match &slot.default {
            Some(text) => self.closed_expr(Frame::default(), &hiveql::parse_expression(text)?)?,
            None => Expr::null(HiveType::Void),
        };
        self.convert(value, slot)
    }

    /// A condition that fails the statement for a row that breaks a NOT NULL or CHECK constraint.
    fn enforcement(&mut self, target: &TableTarget, row: &[Projection]) -> Result<Expr> {
        let mut values = row.iter().map(|it| (it.column.name.clone(), it.column.expr())).collect_vec();
        for (field, value) in target.table.partition_columns.iter().zip(&target.partition) {
            if let Some(text) = value {
                values.push((field.name.clone(), functions::cast(Expr::string(text), &field.ty)?));
            }
        }
        let mut checks = Vec::new();
        for Constraint { name, columns, kind, .. } in target.table.constraints.iter().filter(|it| it.enabled) {
            let (condition, rule) = match kind {
                ConstraintKind::NotNull => {
                    let constrained = values.iter().filter(|(name, _)| columns.contains(name));
                    let condition = Expr::and(constrained.map(|(_, value)| plans::is_not_null(value.clone())));
                    (condition, format!("{} NOT NULL", columns.join(", ")))
                }
                ConstraintKind::Check(text) => {
                    let frame = Frame { parameters: values.clone(), ..Frame::default() };
                    (self.closed_expr(frame, &hiveql::parse_expression(text)?)?, format!("CHECK ({text})"))
                }
                _ => continue,
            };
            checks.push(self.call("enforce_constraint", vec![condition, Expr::string(format!("{name}: {rule}"))])?);
        }
        Ok(Expr::and(checks))
    }
}

/// The columns that the query's own fill, in its order.
fn listed_slots(target: &TableTarget, columns: &[Ident]) -> Result<Vec<Slot>> {
    let all = Slot::all(target);
    if columns.is_empty() {
        return Ok(all);
    }
    if let Some(column) = columns.iter().duplicates_by(|column| &column.name).next() {
        let message = format!(
            "Duplicate column name detected in {} table schema specification: {}",
            target.table.name, column.name
        );
        return Err(Error::invalid(message).at(column.position));
    }
    let slot = |column: &Ident| {
        all.iter().find(|slot| slot.name() == column.name).cloned().ok_or_else(|| {
            let hint = suggestion(&column.name, all.iter().map(Slot::name));
            let cause = format!(
                "is not found among regular columns of {} nor dynamic partition columns",
                target.table.qualified_name()
            );
            Error::invalid(format!("'{}' in insert schema specification {cause}{hint}", column.name))
                .at(column.position)
        })
    };
    columns.iter().map(slot).collect()
}

fn mismatch(cause: std::fmt::Arguments) -> Error {
    Error::semantic(
        Code::INSERT_MISMATCH,
        format!("Cannot insert into target table because column number/types are different {cause}"),
    )
}
