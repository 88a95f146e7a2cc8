//! Lists the files of the partitions that a scan's filter can match, and drops the terms that then hold for every row
//! (Hive's PartitionPruner and PartitionConditionRemover).

use std::sync::Arc;

use common::Result;
use functions::Evaluator;
use itertools::Itertools;
use plan::{ColumnSource, Expr, Plan, Query, Scan};

use super::{Rewrite, Transform, strict_mode};
use crate::context::{Context, PartitionFilter, Rule};
use crate::facts::{ColumnSet, implied_on, is_true, is_volatile, roots, take};

const RULE: Rule = Rule::always("PartitionPruner");
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    roots(query).try_for_each(|plan| visit(plan, context))?;
    Ok(false)
}

fn visit(plan: &mut Plan, context: &mut Context) -> Result<()> {
    if let Plan::Filter { input, predicate } = plan
        && let Plan::Scan(scan) = &mut **input
    {
        list_folders(scan, predicate, context)?;
        if is_true(predicate) {
            *plan = std::mem::take(input);
        }
        return Ok(());
    }
    match plan {
        Plan::Scan(scan) => list_folders(scan, &mut Expr::boolean(true), context),
        _ => plan.inputs_mut().into_iter().try_for_each(|input| visit(input, context)),
    }
}

fn list_folders(scan: &mut Scan, filter: &mut Expr, context: &mut Context) -> Result<()> {
    if scan.table.partition_columns.is_empty() {
        scan.folders = Some(Arc::new(context.warehouse.folders(&scan.table, None)?));
        return Ok(());
    }
    let (columns, positions): (Vec<_>, Vec<_>) = (scan.columns.iter())
        .filter_map(|it| if let ColumnSource::Partition(at) = it.source { Some((it.column.clone(), at)) } else { None })
        .unzip();
    let ids = columns.iter().map(|column| column.id).collect_vec();
    let known: ColumnSet = ids.iter().copied().collect();
    let (exact, others): (Vec<_>, Vec<_>) =
        take(filter).into_conjuncts().into_iter().partition(|term| known.covers(term) && !is_volatile(term));
    *filter = Expr::and(others);
    let exact = Expr::and(exact);
    let condition = Expr::and([exact.clone()].into_iter().chain(implied_on(filter, &known)));
    if is_true(&condition) && !known.touches(filter) {
        strict_mode::check_whole_table_scan(scan, context)?;
    }

    let index = context.warehouse.partitions(&scan.table)?;
    let all = index.values().rows;
    let kept = if is_true(&condition) || all == 0 {
        (0..all as u32).collect_vec()
    } else {
        let mask = Evaluator::new(&condition, &ids, context.env)?.mask(&index.values().project(&positions))?;
        context.fired(RULE, format_args!("{} reads {} of {all} partitions", scan.alias, mask.true_count()));
        mask.values().set_indices().map(|row| row as u32).collect()
    };
    let folders = Arc::new(context.warehouse.folders(&scan.table, Some(&kept))?);
    context.partition_filters.push(PartitionFilter { folders: folders.clone(), predicate: exact, columns });
    scan.folders = Some(folders);
    Ok(())
}

/// Drops files from a scan's folders, and returns how many it had and has.
pub fn retain_files(
    scan: &mut Scan,
    context: &mut Context,
    mut retain: impl FnMut(&mut plan::ScanFolder),
) -> (usize, usize) {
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
