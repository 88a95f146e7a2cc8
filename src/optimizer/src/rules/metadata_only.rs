//! Answers `SELECT max(dt) FROM t` and the like from the list of partitions (Hive's MetadataOnlyOptimizer).
//!
//! Hive counts empty partitions too. Here the rule waits until it is certain which partitions have rows.

use common::settings::optimizer as settings;
use plan::{ColumnSource, Plan, Scan, Values};

use super::answer_from_statistics::exact_rows;
use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{folders, is_volatile};

const RULE: Rule = Rule::optional("MetadataOnlyOptimizer", &settings::METADATA_ONLY);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

fn apply(plan: &mut Plan, _: &mut Context) -> bool {
    let Plan::GroupBy(group) = &*plan else { return false };
    let Plan::Scan(scan) = &*group.input else { return false };
    let ignores_repeats = group.aggregates.iter().all(|it| it.call.distinct || matches!(&*it.call.name, "min" | "max"));
    if !ignores_repeats || plan.exprs().into_iter().any(is_volatile) {
        return false;
    }
    let Some(values) = one_row_for_each_partition(scan) else { return false };
    *plan.inputs_mut().remove(0) = Plan::Values(values);
    true
}

fn one_row_for_each_partition(scan: &Scan) -> Option<Values> {
    let position = |source| if let ColumnSource::Partition(position) = source { Some(position) } else { None };
    let positions: Vec<_> = scan.columns.iter().map(|it| position(it.source)).collect::<Option<_>>()?;
    if scan.sample.is_some() || positions.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for folder in folders(scan) {
        if exact_rows(folder)? > 0 {
            rows.push(positions.iter().map(|&position| folder.partition_values[position].clone()).collect());
        }
    }
    Some(Values { columns: scan.columns.iter().map(|it| it.column.clone()).collect(), rows })
}
