//! Skips blocks by their smallest and largest values.

use common::Value;
use plan::{ColumnId, Expr, ExprKind};

/// False only if no row within the bounds can satisfy the predicate.
pub fn may_match(predicate: &Expr, bounds: &dyn Fn(ColumnId) -> Option<(Value, Value)>) -> bool {
    // Floating values are left alone: NaN and -0.0 make their bounds unreliable.
    let bounds_of = |expr: &Expr| expr.as_column().filter(|_| !expr.ty.is_floating()).and_then(bounds);
    match &predicate.kind {
        ExprKind::And(terms) => terms.iter().all(|term| may_match(term, bounds)),
        ExprKind::Or(terms) => terms.iter().any(|term| may_match(term, bounds)),
        ExprKind::InList { operand, values } => {
            bounds_of(operand).is_none_or(|(low, high)| values.iter().any(|value| (&low..=&high).contains(&value)))
        }
        ExprKind::Call { name, args } if args.len() == 2 && args[0].ty == args[1].ty => {
            let range = |expr: &Expr| match expr.as_literal() {
                Some(value) => (!value.is_null()).then(|| (value.clone(), value.clone())),
                None => bounds_of(expr),
            };
            let (Some(left), Some(right)) = (range(&args[0]), range(&args[1])) else { return true };
            match name.as_str() {
                "=" => left.0 <= right.1 && right.0 <= left.1,
                "<" => left.0 < right.1,
                "<=" => left.0 <= right.1,
                ">" => left.1 > right.0,
                ">=" => left.1 >= right.0,
                _ => true,
            }
        }
        _ => true,
    }
}
