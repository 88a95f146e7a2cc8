//! Small tools for building and inspecting plans.

use std::collections::BTreeSet;

use common::{HiveType, Value};
use plan::{
    Aggregate, AggregateCall, Column, ColumnId, ColumnIds, Expr, ExprKind, Frame, FrameBound, GroupBy, Plan,
    Projection, SortKey, Values, WindowFunction, Windowing,
};

pub type Columns = BTreeSet<ColumnId>;

/// What a query without FROM reads.
pub fn one_row() -> Plan {
    Plan::Values(Values { columns: Vec::new(), rows: vec![Vec::new()] })
}

pub fn ids(plan: &Plan) -> Columns {
    plan.columns().iter().map(|column| column.id).collect()
}

pub fn mentions(expr: &Expr, columns: &Columns) -> bool {
    expr.any(&mut |part| part.as_column().is_some_and(|id| columns.contains(&id)))
}

/// Adds columns to those of `plan`.
pub fn extend(plan: Plan, more: Vec<Projection>) -> Plan {
    if more.is_empty() {
        return plan;
    }
    let projections = plan.columns().iter().map(Projection::keep).chain(more).collect();
    plan.select(projections)
}

pub fn group(input: Plan, keys: Vec<Projection>, aggregates: Vec<Aggregate>) -> Plan {
    Plan::GroupBy(GroupBy { input: input.into(), keys, grouping_sets: None, aggregates })
}

pub fn distinct(plan: Plan, columns: &[Column]) -> Plan {
    let mut seen = Columns::new();
    group(plan, columns.iter().filter(|it| seen.insert(it.id)).map(Projection::keep).collect(), Vec::new())
}

/// Of inputs that yield just the columns for `columns`, in order.
pub fn union_all(inputs: Vec<Plan>, columns: Vec<Column>) -> Plan {
    let with_ids = |input: Plan| {
        let ids = input.columns().iter().map(|column| column.id).collect();
        (input, ids)
    };
    Plan::Union { inputs: inputs.into_iter().map(with_ids).collect(), columns }
}

/// `count(*)`, or `count` of one value.
pub fn count(value: Option<Expr>, ids: &mut ColumnIds) -> Aggregate {
    let call = AggregateCall { name: "count".into(), args: value.into_iter().collect(), distinct: false, filter: None };
    Aggregate { column: ids.column("count", HiveType::BigInt), call }
}

/// Adds `row_number()`.
pub fn number_rows(plan: Plan, partition_by: Vec<Expr>, order_by: Vec<SortKey>, ids: &mut ColumnIds) -> (Plan, Column) {
    let column = ids.column("row_number", HiveType::Int);
    let function = WindowFunction {
        column: column.clone(),
        name: "row_number".into(),
        args: Vec::new(),
        distinct: false,
        ignore_nulls: false,
        frame: Frame { range: false, start: FrameBound::UnboundedPreceding, end: FrameBound::UnboundedFollowing },
    };
    let windowing = Windowing { partition_by, order_by, functions: vec![function] };
    (Plan::Window { input: plan.into(), windowing }, column)
}

pub fn not(operand: Expr) -> Expr {
    Expr::predicate("not", vec![operand])
}

pub fn is_null(operand: Expr) -> Expr {
    Expr::predicate("isnull", vec![operand])
}

pub fn is_not_null(operand: Expr) -> Expr {
    Expr::predicate("isnotnull", vec![operand])
}

/// `a <=> b` for each pair of columns.
pub fn all_same(left: &[Column], right: &[Column]) -> Vec<Expr> {
    left.iter().zip(right).map(|(a, b)| Expr::predicate("<=>", vec![a.expr(), b.expr()])).collect()
}

/// Of two values of one type.
pub fn coalesce(first: Expr, second: Expr) -> Expr {
    if second.as_literal() == Some(&Value::Null) {
        return first;
    }
    Expr { ty: first.ty.clone(), kind: ExprKind::Call { name: "coalesce".into(), args: vec![first, second] } }
}

/// CASE, of results of one type.
pub fn case(branches: Vec<(Expr, Expr)>, otherwise: Expr) -> Expr {
    Expr { ty: otherwise.ty.clone(), kind: ExprKind::Case { branches, otherwise: otherwise.into() } }
}

/// Visits every operator, inputs first.
pub fn walk(plan: &mut Plan, visit: &mut impl FnMut(&mut Plan)) {
    plan.inputs_mut().into_iter().for_each(|input| walk(input, visit));
    visit(plan);
}

/// The columns that the plan reads but does not make: those of enclosing queries.
pub fn free_columns(plan: &mut Plan) -> Columns {
    let (mut read, mut made) = (Columns::new(), Columns::new());
    walk(plan, &mut |node| {
        read.extend(node.exprs_mut().into_iter().flat_map(|expr| expr.columns()));
        made.extend(node.listed_columns().into_iter().map(|column| column.id));
    });
    &read - &made
}
