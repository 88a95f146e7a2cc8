//! Expressions outside queries: those that DDL checks before the catalog stores them.

use common::{Code, Environment, Error, Field, HiveType, Result};
use hiveql::ast;
use itertools::Itertools;
use plan::{ColumnId, Expr};

use crate::Catalog;
use crate::analyzer::{Analyzer, EmptyCatalog};
use crate::frame::Frame;
use crate::scope::Scope;

/// Binds an expression over `fields`, and gives the id that each of them has in it.
pub fn expression(
    expr: &ast::Expr,
    fields: &[Field],
    catalog: &dyn Catalog,
    env: &Environment,
) -> Result<(Expr, Vec<ColumnId>)> {
    let mut analyzer = Analyzer::new(catalog, env);
    let scope = Scope::of(None, fields.iter().map(|field| analyzer.column(&field.name, &field.ty)));
    let ids = scope.columns().map(|column| column.id).collect();
    Ok((analyzer.closed_expr(Frame::new(scope), expr)?, ids))
}

/// A DEFAULT names no column, and has a value that its own column can hold.
pub fn check_default(value: &ast::Expr, column: &Field, env: &Environment) -> Result<()> {
    let (bound, _) = expression(value, &[], &EmptyCatalog, env).map_err(invalid_constraint)?;
    let is_null = |expr: &Expr| functions::fold(expr.clone(), env).as_literal().is_some_and(common::Value::is_null);
    let is_kin = functions::coerce::union(&bound.ty, &column.ty).is_some();
    match functions::cast(bound.clone(), &column.ty) {
        Ok(converted) if is_kin && is_null(&converted) == is_null(&bound) => Ok(()),
        _ => {
            let cause =
                format!("the DEFAULT of {}, a value of type {}, does not fit {}", column.name, bound.ty, column.ty);
            Err(invalid_constraint(Error::invalid(cause).at(value.position)))
        }
    }
}

/// A CHECK is a boolean that depends on the row alone.
pub fn check_condition(condition: &ast::Expr, columns: &[Field], env: &Environment) -> Result<()> {
    let (bound, _) = expression(condition, columns, &EmptyCatalog, env).map_err(invalid_constraint)?;
    if bound.ty == HiveType::Boolean && functions::is_deterministic(&bound) {
        return Ok(());
    }
    Err(invalid_constraint(Error::invalid("a CHECK must be a deterministic boolean").at(condition.position)))
}

fn invalid_constraint(error: Error) -> Error {
    Error { code: Code(10326), ..error.context("Invalid Constraint syntax") }
}

/// A macro's body binds with its parameters, and uses all of them.
pub fn check_macro(definition: &ast::Macro, catalog: &dyn Catalog, env: &Environment) -> Result<()> {
    let ast::Macro { name, parameters, body } = definition;
    if let Some(parameter) = parameters.iter().map(|field| &field.name).duplicates().next() {
        return Err(Error::invalid(format!("The macro {name} has two parameters named {parameter}")));
    }
    if body.any(&|part| matches!(&part.kind, ast::ExprKind::Call(call) if call.name == *name)) {
        return Err(Error::invalid(format!("The macro {name} cannot call itself")));
    }
    let is_used =
        |field: &Field| body.any(&|part| matches!(&part.kind, ast::ExprKind::Name(name) if *name == field.name));
    if let Some(unused) = parameters.iter().find(|field| !is_used(field)) {
        return Err(Error::invalid(format!("The macro {name} never uses its parameter {}", unused.name)));
    }
    expression(body, parameters, catalog, env).map(drop)
}
