//! SHOW PARTITIONS.

use std::cmp::Ordering;

use common::settings::language::NULLS_LAST;
use common::{Code, Error, HiveType, Result, Value};
use functions::Evaluator;
use hiveql::ast::{Expr, OrderKey, ShowPartitions};

use crate::context::Context;
use crate::folder::{matches, partial_values, partition_name};
use crate::query::warehouse::typed_values;
use crate::rows::Rows;

pub fn show(context: &Context, show: &ShowPartitions) -> Result<Rows> {
    let (table, env) = (context.table(&show.name)?, &context.env);
    if !table.is_partitioned() {
        return Err(Error::semantic(Code(10241), format!("Table {} is not a partitioned table", table.name)));
    }
    let wanted = partial_values(context, &table, &show.partition)?;
    let all = context.metastore(&table).partition_list(&table.id())?;
    let list: Vec<_> = all.iter().filter(|values| matches(&wanted, values)).cloned().collect();
    let values = typed_values(&table, &list, env, false)?;
    let evaluator = |expr: &Expr, ty: Option<HiveType>| {
        let (expr, input) = analyzer::expression(expr, &table.partition_columns, context, env)?;
        if ty.is_some_and(|ty| ty != expr.ty) {
            return Err(Error::invalid(format!("The condition of SHOW PARTITIONS must be boolean, not {}", expr.ty)));
        }
        Evaluator::new(&expr, &input, env)
    };
    let mut rows: Vec<usize> = match &show.filter {
        Some(filter) => evaluator(filter, Some(HiveType::Boolean))?.mask(&values)?.values().set_indices().collect(),
        None => (0..list.len()).collect(),
    };
    let names: Vec<_> = list.iter().map(|values| partition_name(&table, values)).collect();
    rows.sort_by_key(|&row| &names[row]);
    for key in show.order_by.iter().rev() {
        let column = evaluator(&key.expr, None)?.evaluate(&values)?;
        let column: Vec<_> = (0..list.len()).map(|row| Value::from_array(&column, row)).collect();
        let nulls_first = key.nulls_first.unwrap_or(key.descending == env.settings.get(&NULLS_LAST));
        rows.sort_by(|&a, &b| compare(&column[a], &column[b], key, nulls_first));
    }
    let (offset, count) = show.limit.map_or((0, usize::MAX), |limit| (limit.offset as usize, limit.count as usize));
    Ok(Rows::column("partition", rows.into_iter().skip(offset).take(count).map(|row| &names[row])))
}

fn compare(a: &Value, b: &Value, key: &OrderKey, nulls_first: bool) -> Ordering {
    // A value's own order has NULL first.
    let reversed = if a.is_null() || b.is_null() { !nulls_first } else { key.descending };
    if reversed { b.cmp(a) } else { a.cmp(b) }
}
