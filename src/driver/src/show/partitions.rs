//! SHOW PARTITIONS.

use std::cmp::Ordering;

use common::catalog::DEFAULT_PARTITION;
use common::settings::language::NULLS_LAST;
use common::settings::session::DECODE_PARTITION_NAMES;
use common::{Code, Error, HiveType, Result, Value};
use functions::Evaluator;
use hiveql::ast::{Expr, ExprKind, Literal, OrderKey, ShowPartitions};

use crate::context::Context;
use crate::folder::{matches, partial_values, partition_name};
use crate::query::partitions::typed_values;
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
        Some(filter) => evaluator(&default_as_null(filter), Some(HiveType::Boolean))?
            .mask(&values)?
            .values()
            .set_indices()
            .collect(),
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
    let decode = env.settings.get(&DECODE_PARTITION_NAMES);
    let shown = |name: &String| if decode { formats::unescape_path_name(name) } else { name.clone() };
    let (offset, count) = show.limit.map_or((0, usize::MAX), |limit| (limit.offset as usize, limit.count as usize));
    Ok(Rows::column("partition", rows.into_iter().skip(offset).take(count).map(|row| shown(&names[row]))))
}

/// Turns `column = '__HIVE_DEFAULT_PARTITION__'` into `column IS NULL`, which a column of any type can be.
fn default_as_null(condition: &Expr) -> Expr {
    let is_default =
        |it: &Expr| matches!(&it.kind, ExprKind::Literal(Literal::String(text)) if text == DEFAULT_PARTITION);
    let each = |terms: &[Expr]| terms.iter().map(default_as_null).collect();
    let (position, call) = (condition.position, |name, args| Expr::call(name, args, condition.position));
    match &condition.kind {
        ExprKind::And(terms) => Expr { kind: ExprKind::And(each(terms)), position },
        ExprKind::Or(terms) => Expr { kind: ExprKind::Or(each(terms)), position },
        ExprKind::Call(it) => match (it.name.as_str(), it.args.as_slice()) {
            ("not", terms) => call("not", each(terms)),
            ("=", [column, value]) if is_default(value) => call("isnull", vec![column.clone()]),
            ("<>" | "!=", [column, value]) if is_default(value) => call("isnotnull", vec![column.clone()]),
            _ => condition.clone(),
        },
        _ => condition.clone(),
    }
}

fn compare(a: &Value, b: &Value, key: &OrderKey, nulls_first: bool) -> Ordering {
    // A value's own order has NULL first.
    let reversed = if a.is_null() || b.is_null() { !nulls_first } else { key.descending };
    if reversed { b.cmp(a) } else { a.cmp(b) }
}
