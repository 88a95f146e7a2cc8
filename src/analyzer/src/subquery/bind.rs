//! Binds the three kinds of subquery, and sets them aside.

use common::{Code, Error, HiveType, Result};
use hiveql::ast::{self, ExprKind, Query};
use itertools::Itertools;
use plan::{Expr, Plan};

use super::{Subquery, Test, Usage};
use crate::analyzer::Analyzer;
use crate::plans;

impl Analyzer<'_> {
    pub fn exists(&mut self, query: &Query) -> Result<Expr> {
        let plan = essence(self.inner_query(query)?.plan);
        Ok(self.postpone(plan, Usage::Exists, &HiveType::Boolean))
    }

    pub fn scalar(&mut self, query: &Query) -> Result<Expr> {
        let relation = self.inner_query(query)?;
        let value = relation.scope.columns().exactly_one().map_err(|_| wrong_width(1, relation.scope.entries.len()))?;
        Ok(self.postpone(relation.plan, Usage::Scalar(value.clone()), &value.ty))
    }

    /// `x < ALL (query)` is `NOT (x >= ANY (query))`.
    pub fn quantified(&mut self, operand: &ast::Expr, operator: &str, all: bool, query: &Query) -> Result<Expr> {
        let operator = if all { opposite(operator) } else { operator };
        let relation = self.inner_query(query)?;
        let operands = match &operand.kind {
            ExprKind::Tuple(members) if relation.scope.entries.len() > 1 => self.exprs(members)?,
            _ => vec![self.expr(operand)?],
        };
        if operands.len() != relation.scope.entries.len() {
            return Err(wrong_width(operands.len(), relation.scope.entries.len()));
        }
        if operands.len() > 1 && !matches!(operator, "=" | "<>") {
            return Err(Error::invalid("Rows of several values can be compared with a subquery only for equality"));
        }
        let pair = |(operand, column): (_, &plan::Column)| [self.frame().expand_outputs(operand), column.expr()];
        let pairs = operands.into_iter().zip(relation.scope.columns()).map(pair).collect_vec();
        let written = pairs[0].clone();
        let mut test = Test { operator: operator.to_owned(), operands: Vec::new(), values: Vec::new(), written };
        for [operand, value] in pairs {
            let [operand, value] = self.comparable(operator, operand, value)?;
            test.operands.push(operand);
            test.values.push(value);
        }
        let any = self.postpone(relation.plan, Usage::Any(test), &HiveType::Boolean);
        Ok(if all { plans::not(any) } else { any })
    }

    /// The two sides as the operator converts them.
    fn comparable(&self, operator: &str, left: Expr, right: Expr) -> Result<[Expr; 2]> {
        let comparison = self.call(operator, vec![left.clone(), right.clone()])?;
        if let Some((name, [a, b])) = comparison.as_call()
            && name == operator
            && b.columns() == right.columns()
        {
            return Ok([a.clone(), b.clone()]);
        }
        let ty = functions::coerce::comparison(&left.ty, &right.ty).unwrap_or(right.ty.clone());
        Ok([functions::cast(left, &ty)?, functions::cast(right, &ty)?])
    }

    fn postpone(&mut self, plan: Plan, usage: Usage, ty: &HiveType) -> Expr {
        let column = self.column("subquery", ty);
        let value = column.expr();
        self.frame().subqueries.push(Subquery { column, plan, usage });
        value
    }
}

/// Without the operators on top that cannot change whether there is a row.
fn essence(plan: Plan) -> Plan {
    match plan {
        Plan::Select { input, .. }
        | Plan::Sort { input, .. }
        | Plan::Distribute { input, .. }
        | Plan::Limit { input, offset: 0, count: 1.. } => essence(*input),
        Plan::GroupBy(group) if !group.keys.is_empty() && group.grouping_sets.is_none() => essence(*group.input),
        _ => plan,
    }
}

fn opposite(operator: &str) -> &'static str {
    match operator {
        "=" => "<>",
        "<>" => "=",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        _ => "<",
    }
}

fn wrong_width(wanted: usize, found: usize) -> Error {
    Error::semantic(
        Code(10250),
        format!("Invalid SubQuery expression: it must select {wanted} here, and selects {found} columns"),
    )
}
