//! Lists the files of the partitions that a scan's filter can match, and drops the terms that then hold for every row
//! (Hive's PartitionPruner and PartitionConditionRemover).

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use common::Result;
use common::catalog::Table;
use functions::Evaluator;
use itertools::Itertools;
use plan::{ColumnSource, Expr, Plan, Query, Scan, ScanFolder};

use super::{Rewrite, Transform, strict_mode};
use crate::context::{Context, PartitionFilter, Rule};
use crate::facts::{ColumnSet, implied_on, is_true, is_volatile, roots, take};

const RULE: Rule = Rule::always("PartitionPruner");
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

/// The folders of the tables that are read whole, so that each is listed once.
type WholeTables = HashMap<String, Arc<Vec<ScanFolder>>>;

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    let mut whole = WholeTables::new();
    roots(query).try_for_each(|plan| visit(plan, &mut whole, context))?;
    Ok(false)
}

fn visit(plan: &mut Plan, whole: &mut WholeTables, context: &mut Context) -> Result<()> {
    if let Plan::Filter { input, predicate } = plan
        && let Plan::Scan(scan) = &mut **input
    {
        list_folders(scan, predicate, whole, context)?;
        if is_true(predicate) {
            *plan = std::mem::take(input);
        }
        return Ok(());
    }
    match plan {
        Plan::Scan(scan) => list_folders(scan, &mut Expr::boolean(true), whole, context),
        _ => plan.inputs_mut().into_iter().try_for_each(|input| visit(input, whole, context)),
    }
}

fn list_folders(scan: &mut Scan, filter: &mut Expr, whole: &mut WholeTables, context: &mut Context) -> Result<()> {
    let (columns, positions): (Vec<_>, Vec<_>) = (scan.columns.iter())
        .filter_map(|it| if let ColumnSource::Partition(at) = it.source { Some((it.column.clone(), at)) } else { None })
        .unzip();
    let ids = columns.iter().map(|column| column.id).collect_vec();
    let known: ColumnSet = ids.iter().copied().collect();
    let is_partitioned = !scan.table.partition_columns.is_empty();
    let (exact, others): (Vec<_>, Vec<_>) = take(filter)
        .into_conjuncts()
        .into_iter()
        .partition(|term| is_partitioned && known.covers(term) && !is_volatile(term));
    *filter = Expr::and(others);
    let exact = Expr::and(exact);
    let condition = Expr::and([exact.clone()].into_iter().chain(implied_on(filter, &known)));
    if !is_partitioned || is_true(&condition) {
        if is_partitioned && !known.touches(filter) {
            strict_mode::check_whole_table_scan(scan, context)?;
        }
        scan.folders = Some(all_folders(&scan.table, whole, context)?);
        return Ok(());
    }

    let partitions = context.warehouse.partitions(&scan.table)?.values().project(&positions);
    let mask = Evaluator::new(&condition, &ids, context.env)?.mask(&partitions)?;
    let kept = mask.values().set_indices().map(|row| row as u32).collect_vec();
    context.fired(RULE, format_args!("{} reads {} of {} partitions", scan.alias, kept.len(), partitions.rows));
    let folders = Arc::new(context.warehouse.folders(&scan.table, Some(&kept))?);
    context.partition_filters.push(PartitionFilter { folders: folders.clone(), predicate: exact, columns });
    scan.folders = Some(folders);
    Ok(())
}

fn all_folders(table: &Table, whole: &mut WholeTables, context: &Context) -> Result<Arc<Vec<ScanFolder>>> {
    Ok(match whole.entry(table.qualified_name()) {
        Entry::Occupied(listed) => listed.get().clone(),
        Entry::Vacant(place) => {
            let partitions = match table.partition_columns.is_empty() {
                true => None,
                false => Some((0..context.warehouse.partitions(table)?.values().rows as u32).collect_vec()),
            };
            place.insert(Arc::new(context.warehouse.folders(table, partitions.as_deref())?)).clone()
        }
    })
}

/// Drops files from a scan's folders, and returns how many it had and has.
pub fn retain_files(scan: &mut Scan, context: &mut Context, mut retain: impl FnMut(&mut ScanFolder)) -> (usize, usize) {
    let Some(listed) = &mut scan.folders else { return (0, 0) };
    let mut folders = listed.to_vec();
    let (mut before, mut after) = (0, 0);
    for folder in &mut folders {
        let files = folder.files.len();
        retain(folder);
        if let Some(contents) = folder.contents.as_mut().filter(|_| folder.files.len() < files) {
            // The statistics were of all the files; each remaining one is still its bucket.
            (contents.rows, contents.declared_rows) = (None, None);
            contents.columns.clear();
        }
        (before, after) = (before + files, after + folder.files.len());
    }
    let folders = Arc::new(folders);
    for filter in context.partition_filters.iter_mut().filter(|filter| Arc::ptr_eq(&filter.folders, listed)) {
        filter.folders = folders.clone();
    }
    *listed = folders;
    (before, after)
}
