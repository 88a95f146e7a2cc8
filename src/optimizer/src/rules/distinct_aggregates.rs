//! Turns DISTINCT aggregates into two plain aggregations (Hive's CountDistinctRewriteProc, for every function).
//!
//! The inner one removes the repeats. It is shuffled by the arguments as well as by the keys, so even `count(DISTINCT
//! x)` of a whole table is spread over all reducers.
//!
//! ```text
//! GroupBy k: count(DISTINCT x), sum(y)     =>     GroupBy k: count(x), sum(s)
//!                                                   GroupBy k, x: s = sum(y)
//! ```
//!
//! With several different arguments, or beside an aggregate whose results cannot be added up, each row is first
//! expanded into one copy for each argument list and one for the plain aggregates, and a tag tells the copies apart.

use common::{Batch, HiveType, Result, Value};
use itertools::Itertools;
use plan::{Aggregate, AggregateCall, Column, Expr, ExprKind, GroupBy, Plan, Projection, Query, Values};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, Renaming, equals, grouping_set_rows, only_if, roots};

pub const TRANSFORM: Transform = Transform { rule: Rule::always("DistinctAggregates"), rewrite: Rewrite::Query(apply) };

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    roots(query).try_fold(false, |changed, plan| Ok(changed | visit(plan, context)?))
}

fn visit(plan: &mut Plan, context: &mut Context) -> Result<bool> {
    let mut changed = false;
    for input in plan.inputs_mut() {
        changed |= visit(input, context)?;
    }
    if let Plan::GroupBy(group) = plan {
        for Aggregate { call, .. } in &mut group.aggregates {
            call.distinct &= !matches!(call.name.as_str(), "min" | "max" | "collect_set");
        }
        if group.aggregates.iter().any(|it| it.call.distinct) {
            let columns = plan.columns();
            let Plan::GroupBy(group) = std::mem::take(plan) else { unreachable!("matched above") };
            *plan = rewrite(group, columns, context)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// `columns` are the aggregation's: its keys, any grouping id, then its aggregates.
fn rewrite(mut group: GroupBy, columns: Vec<Column>, context: &mut Context) -> Result<Plan> {
    let empty_sets = expand_grouping_sets(&mut group, context);
    let GroupBy { input, keys, aggregates, .. } = group;
    let key_count = keys.len();
    let lists = aggregates.iter().filter(|it| it.call.distinct).map(|it| varying_args(&it.call)).unique().collect_vec();
    let plain = aggregates.iter().filter(|it| !it.call.distinct).collect_vec();
    let keys = keys.into_iter().map(|key| named(key.expr, context)).collect_vec();
    let mut inner = GroupBy { input, keys, grouping_sets: None, aggregates: Vec::new() };
    let (tag, slots) = match lists.as_slice() {
        [list] if plain.iter().all(|it| rollup_function(it).is_some()) => {
            inner.keys.extend(list.iter().map(|arg| named(arg.clone(), context)));
            (None, vec![inner.keys[key_count..].iter().map(|key| key.column.expr()).collect()])
        }
        _ => {
            let (tag, slots) = expand_copies(&mut inner, &lists, &plain, context);
            (Some(tag), slots)
        }
    };
    let is_copy = |number: usize| tag.as_ref().map(|tag| equals(tag.expr(), Expr::int(number as i32)));

    let (mut outer, mut results) = (Vec::new(), columns[..key_count].iter().map(Projection::keep).collect_vec());
    for aggregate @ Aggregate { column, call } in &aggregates {
        if call.distinct {
            let list = lists.iter().position(|list| *list == varying_args(call)).expect("listed above");
            let mut slots = slots[list].iter().cloned();
            let args = varying(call).map(|(arg, varies)| if varies { slots.next() } else { Some(arg.clone()) });
            let (name, args) = (call.name.clone(), args.flatten().collect());
            let call = AggregateCall { name, args, distinct: false, filter: is_copy(list) };
            outer.push(Aggregate { column: column.clone(), call });
            results.push(Projection::keep(column));
        } else {
            let part = context.column(&column.name, &column.ty);
            let filter =
                [is_copy(lists.len()), call.filter.clone()].into_iter().flatten().reduce(|a, b| Expr::and([a, b]));
            inner.aggregates.push(Aggregate { column: part.clone(), call: AggregateCall { filter, ..call.clone() } });
            let (combining, expr) = combine(aggregate, &part, is_copy(lists.len()), context)?;
            outer.push(combining);
            results.push(Projection { column: column.clone(), expr });
        }
    }

    let keys = columns.into_iter().zip(&inner.keys[..key_count]);
    let keys = keys.map(|(column, key)| Projection { column, expr: key.column.expr() }).collect();
    let (inner, renaming) = with_empty_sets(Plan::GroupBy(inner), key_count, &empty_sets, context);
    let mut outer = Plan::GroupBy(GroupBy { input: Box::new(inner), keys, grouping_sets: None, aggregates: outer });
    renaming.apply_to_reads(&mut outer);
    Ok(outer.select(results))
}

fn named(expr: Expr, context: &mut Context) -> Projection {
    Projection { column: context.column("key", &expr.ty), expr }
}

/// Each argument, and whether it goes through the inner aggregation. Later constants are parameters, and stay.
fn varying(call: &AggregateCall) -> impl Iterator<Item = (&Expr, bool)> {
    call.args.iter().enumerate().map(|(position, arg)| (arg, position == 0 || arg.as_literal().is_none()))
}

/// NULL where the call's filter drops the row, since aggregates skip NULLs.
fn varying_args(call: &AggregateCall) -> Vec<Expr> {
    varying(call).filter(|(_, varies)| *varies).map(|(arg, _)| only_if(call.filter.clone(), arg.clone())).collect()
}

/// The function that makes an aggregate's result from its results for parts of the rows.
fn rollup_function(aggregate: &Aggregate) -> Option<&str> {
    match (aggregate.call.name.as_str(), &aggregate.column.ty) {
        // A part that overflowed would be skipped as NULL.
        ("sum", HiveType::Decimal(common::MAX_PRECISION, _)) => None,
        ("count" | "sum", _) => Some("sum"),
        (name @ ("min" | "max"), _) => Some(name),
        _ => None,
    }
}

/// The outer aggregate for a plain one, and the expression for its result. With `only`, just one row has its `part`.
fn combine(plain: &Aggregate, part: &Column, only: Option<Expr>, context: &mut Context) -> Result<(Aggregate, Expr)> {
    let name = match rollup_function(plain) {
        Some(name) if only.is_none() => name,
        _ if part.ty.is_primitive() => "max",
        _ => "collect_list",
    };
    let (call, ty) = functions::aggregate(name, vec![part.expr()], context.env)?;
    let column = context.column(name, &ty);
    let mut result = match name {
        "collect_list" => functions::call("index", vec![column.expr(), Expr::int(0)], context.env)?,
        _ => functions::cast(column.expr(), &part.ty)?,
    };
    let mut accumulator = functions::accumulator(&plain.call, context.env)?;
    accumulator.update(&Batch::empty(plain.call.args.iter().map(|arg| &arg.ty)), None, 1)?;
    let of_no_rows = Value::from_array(&accumulator.take_results(1)?, 0);
    if !of_no_rows.is_null() {
        let args = vec![result, Expr::literal(of_no_rows, part.ty.clone())];
        result = Expr { kind: ExprKind::Call { name: "coalesce".into(), args }, ty: part.ty.clone() };
    }
    Ok((Aggregate { column, call: AggregateCall { filter: only, ..call } }, result))
}

/// Expands the input into `keys` that vary from copy to copy, and the columns that `aggregates` read.
fn expand(input: Plan, keys: &[Column], mut rows: Vec<Vec<Expr>>, aggregates: &[&Aggregate]) -> Plan {
    let read = ColumnSet::read_by(aggregates.iter().flat_map(|it| it.call.args.iter().chain(&it.call.filter)));
    let carried = input.columns().into_iter().filter(|column| read.contains(column.id)).collect_vec();
    rows.iter_mut().for_each(|row| row.extend(carried.iter().map(Column::expr)));
    Plan::Expand { input: Box::new(input), columns: [keys, &carried].concat(), rows }
}

/// Makes the grouping id a plain key of rows that are expanded for each set. Returns the sets that have no key.
fn expand_grouping_sets(group: &mut GroupBy, context: &mut Context) -> Vec<u64> {
    let Some(sets) = group.grouping_sets.take() else { return Vec::new() };
    let exprs = group.keys.iter().map(|key| key.expr.clone()).collect_vec();
    let (rows, empty_sets) = grouping_set_rows(&exprs, &sets.sets);
    let originals = group.keys.iter().map(|key| &key.column).chain([&sets.id]);
    let keys = originals.map(|column| context.column(&column.name, &column.ty)).collect_vec();
    *group.input = expand(std::mem::take(&mut group.input), &keys, rows, &group.aggregates.iter().collect_vec());
    group.keys = keys.iter().map(Projection::keep).collect();
    empty_sets
}

/// Copy `i` holds argument list `i`, and the last copy is for the plain aggregates. Lists use the same columns where
/// their types allow. Returns the tag and each list's columns.
fn expand_copies(
    inner: &mut GroupBy,
    lists: &[Vec<Expr>],
    plain: &[&Aggregate],
    context: &mut Context,
) -> (Column, Vec<Vec<Expr>>) {
    let mut slots: Vec<Column> = Vec::new();
    let mut placed = vec![Vec::new(); lists.len() + usize::from(!plain.is_empty())];
    for (list, placed) in lists.iter().zip(&mut placed) {
        for arg in list {
            let free = (0..slots.len()).find(|slot| slots[*slot].ty == arg.ty && !placed.contains(slot));
            placed.push(free.unwrap_or(slots.len()));
            slots.extend(free.is_none().then(|| context.column("distinct", &arg.ty)));
        }
    }
    let row = |(copy, placed): (usize, &Vec<usize>)| {
        let values = slots.iter().enumerate().map(|(slot, column)| match placed.iter().position(|it| *it == slot) {
            Some(arg) => lists[copy][arg].clone(),
            None => Expr::null(column.ty.clone()),
        });
        inner.keys.iter().map(|key| key.expr.clone()).chain([Expr::int(copy as i32)]).chain(values).collect()
    };
    let rows = placed.iter().enumerate().map(row).collect();
    let tag = context.column("tag", &HiveType::Int);
    let keys = inner.keys.iter().map(|key| &key.column).chain([&tag]).chain(&slots).cloned().collect_vec();
    *inner.input = expand(std::mem::take(&mut inner.input), &keys, rows, plain);
    inner.keys = keys.iter().map(Projection::keep).collect();
    (tag, placed.iter().map(|placed| placed.iter().map(|&slot| slots[slot].expr()).collect()).collect())
}

/// A set without keys yields a row even if there is no input, so it gets a row of NULLs, which no aggregate counts.
/// The grouping id is the last of the keys.
fn with_empty_sets(inner: Plan, key_count: usize, sets: &[u64], context: &mut Context) -> (Plan, Renaming) {
    let mut renaming = Renaming::default();
    if sets.is_empty() {
        return (inner, renaming);
    }
    let own = inner.columns();
    let mut copies = || own.iter().map(|column| context.column(&column.name, &column.ty)).collect_vec();
    let (columns, seed_columns) = (copies(), copies());
    own.iter().zip(&columns).for_each(|(old, new)| renaming.insert(old.id, new.id));
    let row = |set: &u64| {
        (0..own.len()).map(|at| if at == key_count - 1 { Value::Int(*set as i64) } else { Value::Null }).collect()
    };
    let ids = |columns: &[Column]| columns.iter().map(|column| column.id).collect_vec();
    let (seed_ids, rows) = (ids(&seed_columns), sets.iter().map(row).collect());
    let inputs = vec![(inner, ids(&own)), (Plan::Values(Values { columns: seed_columns, rows }), seed_ids)];
    (Plan::Union { inputs, columns }, renaming)
}
