//! Answers `count`, `min` and `max` of whole tables and partitions from the catalog (Hive's StatsOptimizer).
//!
//! A folder has statistics here only while its files are exactly those that they were gathered from, so files that
//! another tool has added or changed are never missed.

use common::catalog::ColumnStatistics;
use common::settings::optimizer as settings;
use common::{HiveType, Value};
use plan::{AggregateCall, ColumnSource, Expr, Plan, Scan, ScanFolder, Values};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::folders;

const RULE: Rule = Rule::optional("StatsOptimizer", &settings::ANSWER_FROM_STATISTICS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

fn apply(plan: &mut Plan, _: &mut Context) -> bool {
    let Plan::GroupBy(group) = &*plan else { return false };
    let Plan::Scan(scan) = &*group.input else { return false };
    if !group.keys.is_empty() || group.grouping_sets.is_some() || scan.sample.is_some() {
        return false;
    }
    let Some(row) = group.aggregates.iter().map(|it| answer(&it.call, scan)).collect() else { return false };
    *plan = Plan::Values(Values { columns: plan.columns(), rows: vec![row] });
    true
}

fn answer(call: &AggregateCall, scan: &Scan) -> Option<Value> {
    if call.distinct || call.filter.is_some() {
        return None;
    }
    let rows: Vec<_> = folders(scan).iter().map(|folder| Some((folder, exact_rows(folder)?))).collect::<Option<_>>()?;
    let filled = rows.iter().filter(|(_, rows)| *rows > 0);
    let count = |count: Option<u64>| Some(Value::Int(count?.try_into().ok()?));
    match (call.name.as_str(), call.args.as_slice()) {
        ("count", args) if args.iter().all(|arg| arg.as_literal().is_some_and(|value| !value.is_null())) => {
            count(Some(filled.map(|(_, rows)| rows).sum()))
        }
        ("count", [arg]) => {
            count(filled.map(|(folder, rows)| rows.checked_sub(statistics(scan, folder, arg)?.nulls?)).sum())
        }
        (name @ ("min" | "max"), [arg]) if arg.ty.is_integer() || arg.ty == HiveType::Date => {
            let mut bounds = Vec::new();
            for (folder, rows) in filled {
                let statistics = statistics(scan, folder, arg)?;
                if statistics.nulls != Some(*rows) {
                    bounds.push(if name == "min" { &statistics.min } else { &statistics.max }.as_ref()?.as_int()?);
                }
            }
            let bound = if name == "min" { bounds.into_iter().min() } else { bounds.into_iter().max() };
            Some(bound.map_or(Value::Null, Value::Int))
        }
        _ => None,
    }
}

pub fn exact_rows(folder: &ScanFolder) -> Option<u64> {
    if folder.files.is_empty() { Some(0) } else { folder.contents.as_ref()?.rows }
}

fn statistics<'a>(scan: &Scan, folder: &'a ScanFolder, arg: &Expr) -> Option<&'a ColumnStatistics> {
    let column = scan.columns.iter().find(|it| Some(it.column.id) == arg.as_column())?;
    let ColumnSource::Data(position) = column.source else { return None };
    let same_columns = folder.storage.columns == scan.table.storage.columns;
    folder.contents.as_ref().filter(|_| same_columns)?.columns.get(&scan.table.storage.columns[position].name)
}
