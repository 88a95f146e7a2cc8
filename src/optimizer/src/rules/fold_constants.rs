//! Computes what does not depend on the rows, and puts conditions in the one form that the other rules look for
//! (Hive's ConstantPropagate and PointLookupOptimizer).
//!
//! ```text
//! 1 + 2 > a                             =>  a < 3
//! NOT (a = 1 OR b IS NULL)              =>  a <> 1 AND b IS NOT NULL
//! a = 1 OR a = 2                        =>  a IN (1, 2)
//! (a = b AND x) OR (a = b AND y)        =>  a = b AND (x OR y)
//! CAST(day AS TIMESTAMP) < '... 12:00'  =>  day <= '...'
//! ```

use common::settings::optimizer as settings;
use common::{Environment, HiveType, NANOS_PER_DAY, Value};
use itertools::Itertools;
use plan::{Expr, ExprKind, Plan};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{conjuncts, is_never_true, is_true, is_volatile, strict_operands, take};

const RULE: Rule = Rule::optional("ConstantPropagate", &settings::FOLD_CONSTANTS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

/// Each comparison with its mirror image and its negation.
const COMPARISONS: [(&str, &str, &str); 6] =
    [("=", "=", "<>"), ("<>", "<>", "="), ("<", ">", ">="), ("<=", ">=", ">"), (">", "<", "<="), (">=", "<=", "<")];

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let mut changed = false;
    for expr in plan.exprs_mut() {
        changed |= simplify(expr, context.env);
    }
    if let Plan::Filter { predicate: condition, .. } | Plan::Join(plan::Join { condition, .. }) = plan
        && conjuncts(condition).iter().any(is_never_true)
    {
        *condition = Expr::boolean(false);
    }
    if let Plan::Filter { input, predicate } = plan
        && is_true(predicate)
    {
        *plan = std::mem::take(input);
    }
    changed
}

/// Returns whether anything changed.
pub fn simplify(expr: &mut Expr, env: &Environment) -> bool {
    let mut changed = false;
    expr.rewrite(&mut |part| {
        if let Some(simpler) = simplified(part, env) {
            *part = simpler;
            simplify(part, env);
            changed = true;
        }
    });
    changed
}

/// Simplifies the root of an expression whose operands are simple already.
fn simplified(expr: &mut Expr, env: &Environment) -> Option<Expr> {
    if matches!(expr.kind, ExprKind::Column(_) | ExprKind::Literal(_)) {
        return None;
    }
    if expr.children().iter().all(|operand| operand.as_literal().is_some()) && !is_volatile(expr) {
        // An error is left for the rows that really reach the expression.
        return functions::constant(expr, env).ok().map(|value| Expr::literal(value, expr.ty.clone()));
    }
    if strict_operands(expr).iter().any(|operand| operand.as_literal().is_some_and(Value::is_null)) {
        return Some(Expr::null(expr.ty.clone()));
    }
    match &mut expr.kind {
        ExprKind::And(terms) => connective(terms, false),
        ExprKind::Or(terms) => connective(terms, true).or_else(|| common_factors(terms)).or_else(|| in_lists(terms)),
        ExprKind::Case { branches, otherwise } => case(branches, otherwise),
        ExprKind::InList { operand, values } if values.len() == 1 && operand.ty.is_primitive() => {
            let value = Expr::literal(values.remove(0), operand.ty.clone());
            Some(Expr::predicate("=", vec![take(operand), value]))
        }
        ExprKind::Call { name, args } => match (name.as_str(), args.as_mut_slice()) {
            ("not", [operand]) => negation(operand),
            ("coalesce", [first, ..]) if first.as_literal().is_some_and(|value| !value.is_null()) => Some(take(first)),
            (name, [left, right]) => comparison(name, left, right),
            _ => None,
        },
        _ => None,
    }
}

/// AND, which FALSE decides, or OR, which TRUE decides.
fn connective(terms: &[Expr], deciding: bool) -> Option<Expr> {
    let is = |term: &Expr, value| term.as_literal() == Some(&Value::Boolean(value));
    if terms.iter().any(|term| is(term, deciding)) {
        return Some(Expr::boolean(deciding));
    }
    let is_nested = |term: &Expr| matches!((&term.kind, deciding), (ExprKind::And(_), false) | (ExprKind::Or(_), true));
    let mut seen = std::collections::HashSet::new();
    let kept = terms.iter().filter(|term| !is(term, !deciding) && (seen.insert(*term) || is_volatile(term)));
    let kept = kept.collect_vec();
    (kept.len() < terms.len() || terms.iter().any(is_nested))
        .then(|| if deciding { Expr::or(kept.into_iter().cloned()) } else { Expr::and(kept.into_iter().cloned()) })
}

fn common_factors(alternatives: &[Expr]) -> Option<Expr> {
    let is_common =
        |term: &&Expr| alternatives[1..].iter().all(|it| conjuncts(it).contains(term)) && !is_volatile(term);
    let common = conjuncts(alternatives.first()?).iter().filter(is_common).cloned().collect_vec();
    if common.is_empty() {
        return None;
    }
    let rest = |alternative| Expr::and(conjuncts(alternative).iter().filter(|term| !common.contains(term)).cloned());
    let rest = Expr::or(alternatives.iter().map(rest));
    Some(Expr::and(common.into_iter().chain([rest])))
}

/// Gathers the alternatives that compare one operand with constants.
fn in_lists(alternatives: &[Expr]) -> Option<Expr> {
    fn as_list(term: &Expr) -> Option<(&Expr, &[Value])> {
        let (operand, values) = match (&term.kind, term.as_call()) {
            (ExprKind::InList { operand, values }, _) => (&**operand, values.as_slice()),
            (_, Some(("=", [operand, value]))) if operand.ty == value.ty => {
                (operand, std::slice::from_ref(value.as_literal()?))
            }
            _ => return None,
        };
        (operand.ty.is_primitive() && !is_volatile(operand)).then_some((operand, values))
    }
    let lists = alternatives.iter().filter_map(as_list).collect_vec();
    let operands = lists.iter().map(|(operand, _)| *operand).unique().collect_vec();
    if operands.len() == lists.len() {
        return None;
    }
    let gathered = operands.into_iter().map(|operand| {
        let values = lists.iter().filter(|(own, _)| *own == operand).flat_map(|(_, values)| *values);
        let (operand, values) = (Box::new(operand.clone()), values.unique().cloned().collect());
        Expr { kind: ExprKind::InList { operand, values }, ty: HiveType::Boolean }
    });
    Some(Expr::or(gathered.chain(alternatives.iter().filter(|term| as_list(term).is_none()).cloned())))
}

fn case(branches: &mut Vec<(Expr, Expr)>, otherwise: &mut Expr) -> Option<Expr> {
    branches.retain(|(when, _)| !is_never_true(when));
    if let Some(certain) = branches.iter().position(|(when, _)| is_true(when)) {
        *otherwise = take(&mut branches[certain].1);
        branches.truncate(certain);
    }
    branches.is_empty().then(|| take(otherwise))
}

fn negation(operand: &mut Expr) -> Option<Expr> {
    let not = |term| Expr::predicate("not", vec![term]);
    match &mut operand.kind {
        ExprKind::And(terms) => Some(Expr::or(terms.drain(..).map(not))),
        ExprKind::Or(terms) => Some(Expr::and(terms.drain(..).map(not))),
        ExprKind::Call { name, args } => {
            let opposite = match name.as_str() {
                "not" => return args.pop(),
                "isnull" => "isnotnull",
                "isnotnull" => "isnull",
                name => COMPARISONS.iter().find(|it| it.0 == name && args[0].ty.is_primitive())?.2,
            };
            Some(Expr::predicate(opposite, std::mem::take(args)))
        }
        _ => None,
    }
}

fn comparison(name: &str, left: &mut Expr, right: &mut Expr) -> Option<Expr> {
    let (_, mirrored, _) = COMPARISONS.iter().find(|it| it.0 == name)?;
    if left.as_literal().is_some() {
        return Some(Expr::predicate(mirrored, vec![take(right), take(left)]));
    }
    let ExprKind::Cast(operand) = &mut left.kind else { return None };
    let value = right.as_literal().filter(|_| right.ty == left.ty)?;
    let value = value.as_wide().or(value.as_int().map(i128::from))?;
    // The cast multiplies by a factor, so the constant is divided by it instead.
    let (factor, limit) = widening(&operand.ty, &left.ty)?;
    let floor = value.div_euclid(factor);
    let name = match name {
        _ if value % factor == 0 => name,
        "<" | "<=" => "<=",
        ">" | ">=" => ">",
        _ => return None,
    };
    let value = match operand.ty {
        _ if floor.abs() > limit => return None,
        HiveType::Decimal(..) => Value::Wide(floor),
        _ => Value::Int(floor as i64),
    };
    let value = Expr::literal(value, operand.ty.clone());
    Some(Expr::predicate(name, vec![take(operand), value]))
}

/// For a cast that loses nothing: the factor that it multiplies by, and the largest magnitude of `from`.
fn widening(from: &HiveType, to: &HiveType) -> Option<(i128, i128)> {
    /// Digits before the point, digits after it, and the largest magnitude.
    fn shape(ty: &HiveType) -> Option<(u8, u8, i128)> {
        match *ty {
            HiveType::TinyInt => Some((3, 0, i8::MAX.into())),
            HiveType::SmallInt => Some((5, 0, i16::MAX.into())),
            HiveType::Int => Some((10, 0, i32::MAX.into())),
            HiveType::BigInt => Some((19, 0, i64::MAX.into())),
            HiveType::Decimal(precision, scale) => Some((precision - scale, scale, 10i128.pow(precision.into()) - 1)),
            _ => None,
        }
    }
    if (from, to) == (&HiveType::Date, &HiveType::Timestamp) {
        return Some((NANOS_PER_DAY, i32::MAX.into()));
    }
    let ((digits, scale, limit), (to_digits, to_scale, to_limit)) = (shape(from)?, shape(to)?);
    (digits <= to_digits && scale <= to_scale && limit <= to_limit)
        .then(|| (10i128.pow((to_scale - scale).into()), limit))
}
