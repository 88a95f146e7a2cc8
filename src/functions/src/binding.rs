//! Builds typed expressions, with Hive's implicit conversions made explicit.

use common::settings::functions::{INT_TIMESTAMP_IN_SECONDS, STRICT_TIMESTAMP_CONVERSION};
use common::{Batch, Code, Environment, Error, HiveType, Result, Value};
use itertools::Itertools;
use jiff::tz::TimeZone;
use plan::{Expr, ExprKind};

use crate::catalog::{self, Function};
use crate::registry::{Body, Call, Kernel, Scalar};
use crate::{Evaluator, casts, coerce, operators};

/// A call of a scalar function or operator, by any of its names.
pub fn call(name: &str, args: Vec<Expr>, env: &Environment) -> Result<Expr> {
    let (scalar, args, kernel) = bind(name, args, env)?;
    Ok(match kernel.body {
        Body::Rewrite(expr) => expr,
        _ => Expr { kind: ExprKind::Call { name: scalar.description.names[0].to_owned(), args }, ty: kernel.ty },
    })
}

/// The function, its converted arguments and its kernel.
pub(crate) fn bind(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(&'static Scalar, Vec<Expr>, Kernel)> {
    let Some(Function::Scalar(scalar)) = catalog::find(name) else {
        return Err(catalog::invalid_function(name, "a scalar function"));
    };
    let mut call = start_call(scalar.description.names[0], args, env);
    let kernel = (scalar.bind)(&mut call)?;
    Ok((scalar, call.args, kernel))
}

pub(crate) fn start_call<'a>(name: &'a str, args: Vec<Expr>, env: &'a Environment) -> Call<'a> {
    Call { name, args: args.into_iter().map(|arg| fold(arg, env)).collect(), env }
}

/// Converts `expr` to `ty`. A literal is converted at once, unless the answer depends on the time zone.
pub fn cast(expr: Expr, ty: &HiveType) -> Result<Expr> {
    if expr.ty == *ty {
        return Ok(expr);
    }
    if !casts::is_possible(&expr.ty, ty) {
        let message = format!("Argument type mismatch 'cast': {} cannot be converted to {ty}", expr.ty);
        return Err(Error::semantic(Code::ARGUMENT_TYPE, message));
    }
    let ignores_zone = |ty: &HiveType| ty.is_primitive() && *ty != HiveType::TimestampLocalTz;
    let kind = match &expr.kind {
        ExprKind::Literal(Value::Null) => ExprKind::Literal(Value::Null),
        ExprKind::Literal(value) if ignores_zone(&expr.ty) && ignores_zone(ty) => {
            let converted = casts::convert(&value.repeat(&expr.ty, 1), &expr.ty, ty, &TimeZone::UTC)?;
            ExprKind::Literal(Value::from_array(&converted, 0))
        }
        _ => ExprKind::Cast(Box::new(expr)),
    };
    Ok(Expr { kind, ty: ty.clone() })
}

/// A CAST that the user wrote, which settings may forbid or change. Only this one prints complex values.
pub fn explicit_cast(mut expr: Expr, ty: &HiveType, env: &Environment) -> Result<Expr> {
    check_time_conversion(&expr.ty, ty, env)?;
    let counts = expr.ty.is_integer() || expr.ty == HiveType::Boolean;
    if counts && *ty == HiveType::Timestamp && env.settings.get(&INT_TIMESTAMP_IN_SECONDS) {
        expr = cast(expr, &HiveType::Decimal(19, 0))?;
    } else if !expr.ty.is_primitive() && ty.is_text() {
        expr = Expr { kind: ExprKind::Cast(Box::new(expr)), ty: ty.clone() };
    }
    Ok(fold(cast(expr, ty)?, env))
}

pub(crate) fn check_time_conversion(a: &HiveType, b: &HiveType, env: &Environment) -> Result<()> {
    let mixed = (a.is_temporal() && b.is_numeric()) || (a.is_numeric() && b.is_temporal());
    if mixed && env.settings.get(&STRICT_TIMESTAMP_CONVERSION) {
        let setting = STRICT_TIMESTAMP_CONVERSION.definition.name;
        let message = format!("Wrong arguments: casting between {a} and {b} is prohibited ({setting})");
        return Err(Error::semantic(Code::WRONG_ARGUMENTS, message));
    }
    Ok(())
}

/// CASE WHEN. Without `otherwise`, a row that takes no branch is NULL.
pub fn case(branches: Vec<(Expr, Expr)>, otherwise: Option<Expr>, env: &Environment) -> Result<Expr> {
    let mismatch = |cause| Error::semantic(Code::ARGUMENT_TYPE, format!("Argument type mismatch 'case': {cause}"));
    let otherwise = otherwise.unwrap_or(Expr::null(HiveType::Void));
    let mut ty = HiveType::Void;
    for result in branches.iter().map(|(_, then)| then).chain([&otherwise]) {
        ty = coerce::common(&ty, &result.ty)
            .ok_or_else(|| mismatch(format!("the results must have one type, got {ty} and {}", result.ty)))?;
    }
    let convert = |expr, ty| Ok::<_, Error>(fold(cast(expr, ty)?, env));
    let branch = |(when, then): (Expr, Expr)| match when.ty {
        HiveType::Boolean | HiveType::Void => Ok((convert(when, &HiveType::Boolean)?, convert(then, &ty)?)),
        other => Err(mismatch(format!("a condition must be a boolean, got {other}"))),
    };
    let branches = branches.into_iter().map(branch).try_collect()?;
    let otherwise = Box::new(convert(otherwise, &ty)?);
    Ok(Expr { kind: ExprKind::Case { branches, otherwise }, ty })
}

/// `operand IN (items)`. Each item is compared as `=` would, and constants that share a type make one list.
pub fn in_list(operand: Expr, items: Vec<Expr>, env: &Environment) -> Result<Expr> {
    let operand = fold(operand, env);
    let (mut lists, mut others) = (Vec::<(Expr, Vec<Value>)>::new(), Vec::new());
    for item in items {
        let item = fold(item, env);
        if let Some(equal) = rows_equal(&operand, &item, env)? {
            others.push(equal);
            continue;
        }
        let [left, right] = operators::align_for_equality("in", operand.clone(), item, env)?;
        match (right.as_literal(), lists.iter_mut().find(|(known, _)| *known == left)) {
            (Some(value), Some((_, values))) => values.push(value.clone()),
            (Some(value), None) => lists.push((left, vec![value.clone()])),
            (None, _) => others.push(Expr::predicate("=", vec![left, right])),
        }
    }
    let list = |(operand, values): (Expr, Vec<Value>)| Expr {
        kind: ExprKind::InList { operand: Box::new(operand), values: values.into_iter().unique().collect() },
        ty: HiveType::Boolean,
    };
    Ok(Expr::or(lists.into_iter().map(list).chain(others)))
}

/// `(a, b) = (x, y)` as `a = x AND b = y`, if the left side is written as a row.
fn rows_equal(left: &Expr, right: &Expr, env: &Environment) -> Result<Option<Expr>> {
    let (Some(("struct", members)), HiveType::Struct(fields)) = (left.as_call(), &right.ty) else { return Ok(None) };
    if members.len() != fields.len() {
        return Ok(None);
    }
    let equal = |index: usize| {
        let other = match right.as_call() {
            Some(("struct", others)) => others[index].clone(),
            _ => field(right.clone(), &fields[index].name)?,
        };
        call("=", vec![members[index].clone(), other], env)
    };
    Ok(Some(Expr::and((0..members.len()).map(equal).collect::<Result<Vec<_>>>()?)))
}

/// A member of a struct, or of every struct in an array.
pub fn field(operand: Expr, name: &str) -> Result<Expr> {
    let (holder, in_array) =
        if let HiveType::Array(item) = &operand.ty { (&**item, true) } else { (&operand.ty, false) };
    let HiveType::Struct(fields) = holder else {
        let message = format!(". Operator is only supported on struct or list of struct types '{name}'");
        return Err(Error::semantic(Code(10042), format!("{message}: got {}", operand.ty)));
    };
    let Some(index) = fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)) else {
        let known = fields.iter().map(|field| &field.name).format(", ");
        return Err(Error::invalid(format!("cannot find field {name} in [{known}]")));
    };
    let ty = if in_array { HiveType::array(fields[index].ty.clone()) } else { fields[index].ty.clone() };
    Ok(Expr { kind: ExprKind::Field { operand: Box::new(operand), index }, ty })
}

pub(crate) fn is_volatile_call(expr: &Expr) -> bool {
    let function = expr.as_call().and_then(|(name, _)| catalog::find(name));
    matches!(function, Some(Function::Scalar(Scalar { deterministic: false, .. })))
}

/// Whether the expression depends on its columns alone, so that it may be folded, copied or moved.
pub fn is_deterministic(expr: &Expr) -> bool {
    !expr.any(&mut is_volatile_call)
}

/// The value of an expression without columns.
pub fn constant(expr: &Expr, env: &Environment) -> Result<Value> {
    if let Some(value) = expr.as_literal() {
        return Ok(value.clone());
    }
    let array = Evaluator::new(expr, &[], env)?.evaluate(&Batch::new(Vec::new(), 1))?;
    Ok(Value::from_array(&array, 0))
}

/// The expression as a literal, if it is constant. One that fails is kept, since no row may ever reach it.
pub fn fold(expr: Expr, env: &Environment) -> Expr {
    if expr.as_literal().is_some() || expr.any(&mut |part| part.as_column().is_some() || is_volatile_call(part)) {
        return expr;
    }
    match constant(&expr, env) {
        Ok(value) => Expr::literal(value, expr.ty),
        Err(_) => expr,
    }
}
