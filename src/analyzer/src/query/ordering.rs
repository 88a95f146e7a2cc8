//! ORDER BY, DISTRIBUTE BY and SORT BY.

use common::settings::language::{BOTH_BY_POSITION, NULLS_LAST, ORDER_BY_POSITION};
use common::{Code, Error, Result};
use hiveql::ast::{self, ExprKind, Literal, OrderKey};
use itertools::Itertools;
use plan::{Expr, Plan, Projection, SortKey};

use crate::analyzer::Analyzer;
use crate::frame::Frame;
use crate::scope::Relation;

pub struct Ordering {
    order_by: Vec<SortKey>,
    distribute_by: Vec<Expr>,
    sort_by: Vec<SortKey>,
}

impl Ordering {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.order_by.iter_mut().chain(&mut self.sort_by).map(|key| &mut key.expr).chain(&mut self.distribute_by)
    }

    pub fn apply(self, mut plan: Plan) -> Plan {
        if !self.distribute_by.is_empty() || !self.sort_by.is_empty() {
            plan = Plan::Distribute { input: plan.into(), by: self.distribute_by, sort: self.sort_by };
        }
        if self.order_by.is_empty() { plan } else { Plan::Sort { input: plan.into(), keys: self.order_by } }
    }
}

impl Analyzer<'_> {
    /// Orders rows by their own columns.
    pub(super) fn order_result(&mut self, input: Relation, ordering: &ast::Ordering) -> Result<Relation> {
        if ordering.exprs().next().is_none() {
            return Ok(input);
        }
        let outputs = input.scope.columns().map(Projection::keep).collect();
        let frame = Frame { outputs, ..Frame::new(input.scope) };
        let (ordering, frame) = self.in_frame(frame, |this| this.ordering(ordering))?;
        Ok(Relation { plan: ordering.apply(self.attach(input.plan, frame.subqueries)?), scope: frame.scope })
    }

    pub(super) fn ordering(&mut self, ordering: &ast::Ordering) -> Result<Ordering> {
        Ok(Ordering {
            order_by: self.result_keys(&ordering.order_by)?,
            distribute_by: ordering.distribute_by.iter().map(|key| self.expr(key)).try_collect()?,
            sort_by: self.result_keys(&ordering.sort_by)?,
        })
    }

    fn result_keys(&mut self, keys: &[OrderKey]) -> Result<Vec<SortKey>> {
        let settings = &self.env.settings;
        let by_position = settings.get(&ORDER_BY_POSITION) || settings.get(&BOTH_BY_POSITION);
        let mut bound = Vec::new();
        for key in keys {
            let expr = match position_in(&key.expr) {
                Some(position) if by_position => self.output_at(position).map_err(|it| it.at(key.expr.position))?,
                _ => self.expr(&key.expr)?,
            };
            if expr.as_literal().is_none() {
                bound.push(self.directed(expr, key));
            }
        }
        Ok(bound)
    }

    fn output_at(&mut self, position: usize) -> Result<Expr> {
        let outputs = &self.frame().outputs;
        outputs.get(position.wrapping_sub(1)).map(|output| output.column.expr()).ok_or_else(|| {
            let cause = format!("Position alias: {position} does not exist; the select list has {}", outputs.len());
            Error::semantic(Code(10221), format!("Invalid position alias in Order By. {cause}"))
        })
    }

    pub fn sort_key(&mut self, key: &OrderKey) -> Result<SortKey> {
        let expr = self.expr(&key.expr)?;
        Ok(self.directed(expr, key))
    }

    fn directed(&self, expr: Expr, key: &OrderKey) -> SortKey {
        let nulls_first = key.nulls_first.unwrap_or(key.descending == self.env.settings.get(&NULLS_LAST));
        SortKey { expr, descending: key.descending, nulls_first }
    }
}

/// The key as a position in the select list, if it is a bare whole number.
pub fn position_in(key: &ast::Expr) -> Option<usize> {
    if let ExprKind::Literal(Literal::Number(digits)) = &key.kind { digits.parse().ok() } else { None }
}
