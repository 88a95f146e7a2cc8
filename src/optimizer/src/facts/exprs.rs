//! Facts about expressions.

use common::Value;
use plan::stage::JoinKey;
use plan::{ColumnId, Expr, ExprKind, Projection};

use super::ColumnSet;

/// Functions that are NULL whenever any argument is.
const STRICT: [&str; 27] = [
    "=",
    "<>",
    "<",
    "<=",
    ">",
    ">=",
    "+",
    "-",
    "*",
    "/",
    "%",
    "not",
    "negative",
    "abs",
    "like",
    "rlike",
    "concat",
    "substr",
    "substring",
    "upper",
    "lower",
    "length",
    "year",
    "month",
    "date_add",
    "date_sub",
    "datediff",
];

/// Whether it matters where and how often the expression is computed: it is random, or it asserts something.
pub fn is_volatile(expr: &Expr) -> bool {
    !functions::is_deterministic(expr)
}

pub fn is_trivial(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Column(_) | ExprKind::Literal(_))
}

pub fn reads_columns(expr: &Expr) -> bool {
    expr.any(&mut |part| part.as_column().is_some())
}

/// The one column that the expression reads, if it reads exactly one.
pub fn sole_column(expr: &Expr) -> Option<ColumnId> {
    let mut sole = None;
    let several = expr.any(&mut |part| part.as_column().is_some_and(|id| *sole.get_or_insert(id) != id));
    sole.filter(|_| !several)
}

/// The number of parts.
pub fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

pub fn is_true(expr: &Expr) -> bool {
    matches!(expr.as_literal(), Some(Value::Boolean(true)))
}

/// FALSE or NULL: a condition that no row meets.
pub fn is_never_true(expr: &Expr) -> bool {
    matches!(expr.as_literal(), Some(Value::Boolean(false) | Value::Null))
}

pub fn conjuncts(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::And(terms) => terms,
        _ if is_true(expr) => &[],
        _ => std::slice::from_ref(expr),
    }
}

/// Leaves TRUE in its place.
pub fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::boolean(true))
}

pub fn equals(left: Expr, right: Expr) -> Expr {
    Expr::predicate("=", vec![left, right])
}

/// The value where the condition, if there is one, is true, and NULL elsewhere.
pub fn only_if(condition: Option<Expr>, value: Expr) -> Expr {
    let Some(condition) = condition else { return value };
    let (ty, otherwise) = (value.ty.clone(), Box::new(Expr::null(value.ty.clone())));
    Expr { kind: ExprKind::Case { branches: vec![(condition, value)], otherwise }, ty }
}

/// Whether two equal values of these are the very same value, which 0.0 and -0.0 are not.
pub fn is_exact_equality(left: &Expr, right: &Expr) -> bool {
    left.ty == right.ty && left.ty.is_primitive() && !left.ty.is_floating()
}

/// The operands that make the expression NULL by being NULL.
pub fn strict_operands(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::Cast(operand) | ExprKind::InList { operand, .. } | ExprKind::Field { operand, .. } => {
            std::slice::from_ref(operand)
        }
        ExprKind::Call { name, args } if STRICT.contains(&name.as_str()) => args,
        _ => &[],
    }
}

/// The columns that make the expression NULL by being NULL.
pub fn strict_columns(expr: &Expr) -> ColumnSet {
    let own: ColumnSet = expr.as_column().into_iter().collect();
    strict_operands(expr).iter().fold(own, |all, operand| all.union(&strict_columns(operand)))
}

/// The columns that are not NULL in any row that meets the condition.
pub fn rejected_nulls(condition: &Expr) -> ColumnSet {
    match &condition.kind {
        ExprKind::And(terms) => terms.iter().fold(ColumnSet::default(), |all, term| all.union(&rejected_nulls(term))),
        ExprKind::Or(terms) => terms.iter().map(rejected_nulls).reduce(|a, b| a.intersection(&b)).unwrap_or_default(),
        ExprKind::Call { name, args } if name == "isnotnull" => strict_columns(&args[0]),
        _ => strict_columns(condition),
    }
}

/// A condition on `columns` alone that every row meets if it meets `condition`. From `(a = 1 AND b = 2) OR a = 3`
/// follows `a = 1 OR a = 3`.
pub fn implied_on(condition: &Expr, columns: &ColumnSet) -> Option<Expr> {
    match &condition.kind {
        ExprKind::And(terms) => {
            let implied: Vec<_> = terms.iter().filter_map(|term| implied_on(term, columns)).collect();
            (!implied.is_empty()).then(|| Expr::and(implied))
        }
        ExprKind::Or(terms) => {
            terms.iter().map(|term| implied_on(term, columns)).collect::<Option<Vec<_>>>().map(Expr::or)
        }
        _ => (columns.covers(condition) && !is_volatile(condition)).then(|| condition.clone()),
    }
}

/// The values that a condition limits a column to, if it is an equality or an IN list.
pub fn allowed_values(condition: &Expr) -> Option<(ColumnId, Vec<&Value>)> {
    match (&condition.kind, condition.as_call()) {
        (ExprKind::InList { operand, values }, _) => Some((operand.as_column()?, values.iter().collect())),
        (_, Some(("=", [column, value]))) => Some((column.as_column()?, vec![value.as_literal()?])),
        _ => None,
    }
}

/// The expression in terms of the input of `projections`.
pub fn through(expr: &Expr, projections: &[Projection]) -> Expr {
    let mut expr = expr.clone();
    expr.substitute(&|id| projections.iter().find(|it| it.column.id == id).map(|it| it.expr.clone()));
    expr
}

/// Splits a join's condition into equalities between its sides, and the other terms.
pub fn split_condition(condition: &Expr, left: &ColumnSet, right: &ColumnSet) -> (Vec<JoinKey>, Vec<Expr>) {
    let (mut keys, mut others) = (Vec::new(), Vec::new());
    for term in conjuncts(condition) {
        match as_join_key(term, left, right) {
            Some(key) => keys.push(key),
            None => others.push(term.clone()),
        }
    }
    (keys, others)
}

fn as_join_key(term: &Expr, left: &ColumnSet, right: &ColumnSet) -> Option<JoinKey> {
    let (name @ ("=" | "<=>"), [a, b]) = term.as_call()? else { return None };
    let (a, b) = if left.touches(a) { (a, b) } else { (b, a) };
    let comparable = a.ty == b.ty || (a.ty.is_text() && b.ty.is_text());
    let separate = left.touches(a) && left.covers(a) && right.touches(b) && right.covers(b);
    (comparable && separate).then(|| JoinKey { left: a.clone(), right: b.clone(), null_safe: name == "<=>" })
}

/// For each grouping set its keys, NULL where rolled up, and then its id; and the ids of the sets without any key.
pub fn grouping_set_rows(keys: &[Expr], sets: &[u64]) -> (Vec<Vec<Expr>>, Vec<u64>) {
    let is_kept = |set: u64, position: usize| set >> (keys.len() - 1 - position) & 1 == 0;
    let row = |&set: &u64| {
        let key = |(at, key): (usize, &Expr)| if is_kept(set, at) { key.clone() } else { Expr::null(key.ty.clone()) };
        keys.iter().enumerate().map(key).chain([Expr::bigint(set as i64)]).collect()
    };
    let empty = sets.iter().copied().filter(|&set| !(0..keys.len()).any(|position| is_kept(set, position)));
    (sets.iter().map(row).collect(), empty.collect())
}
