//! Subqueries as values. Each is some aggregate of the rows that it has for an outer row, so each becomes a left join
//! with those rows grouped by the link.

use common::{HiveType, Result, Value};
use itertools::Itertools;
use plan::{Aggregate, Column, Expr, JoinKind, Plan, Projection};

use super::{Link, Subquery, Test, Unnested, Usage};
use crate::analyzer::Analyzer;
use crate::plans::{self, is_null, mentions};

impl Analyzer<'_> {
    /// Adds the column of each subquery to `plan`.
    pub fn attach(&mut self, mut plan: Plan, subqueries: Vec<Subquery>) -> Result<Plan> {
        for Subquery { column, plan: inner, usage } in subqueries {
            let kept = plan.columns();
            let (joined, expr) = match usage {
                Usage::Exists => self.has_rows(plan, inner)?,
                Usage::Scalar(value) => self.only_value(plan, inner, &value)?,
                Usage::Any(test) => self.any(plan, inner, test)?,
            };
            plan = joined.select(kept.iter().map(Projection::keep).chain([Projection { column, expr }]).collect());
            self.check_depth(&plan)?;
        }
        Ok(plan)
    }

    /// Adds to each outer row the aggregates of its inner rows, and returns how to read each under its own column.
    fn summarize(
        &mut self,
        outer: Plan,
        inner: Plan,
        mut aggregates: Vec<Aggregate>,
    ) -> Result<(Plan, Vec<Projection>)> {
        let Unnested { outer, inner, mut link } = self.unnest(outer, inner, Link::Keys)?;
        if link.is_empty() {
            let results = aggregates.iter().map(|it| Projection::keep(&it.column)).collect();
            return Ok((
                outer.join(JoinKind::Inner, plans::group(inner, Vec::new(), aggregates), Expr::boolean(true)),
                results,
            ));
        }
        let keys = self.keys_of(&mut link, &inner).expect("a link of keys was asked for");
        let results = aggregates.iter_mut().map(|aggregate| self.divert(aggregate)).try_collect()?;
        Ok((outer.join(JoinKind::LeftOuter, plans::group(inner, keys, aggregates), Expr::and(link)), results))
    }

    /// Gives the aggregate a new column, and makes its old one from that: where a left join finds no group, it has the
    /// value for no rows, such as a count of 0.
    pub(super) fn divert(&mut self, aggregate: &mut Aggregate) -> Result<Projection> {
        let of_nothing = functions::accumulator(&aggregate.call, self.env)?.take_results(1)?;
        let of_nothing = Expr::literal(Value::from_array(&of_nothing, 0), aggregate.column.ty.clone());
        let diverted = self.twin(&aggregate.column);
        let expr = plans::coalesce(diverted.expr(), of_nothing);
        Ok(Projection { column: std::mem::replace(&mut aggregate.column, diverted), expr })
    }

    fn summarize_as<const N: usize>(
        &mut self,
        outer: Plan,
        inner: Plan,
        of: [Aggregate; N],
    ) -> Result<(Plan, [Expr; N])> {
        let (plan, results) = self.summarize(outer, inner, of.into())?;
        Ok((plan, std::array::from_fn(|index| results[index].expr.clone())))
    }

    fn aggregate_of(&mut self, name: &str, value: Expr) -> Result<Aggregate> {
        let (call, ty) = functions::aggregate(name, vec![value], self.env)?;
        Ok(Aggregate { column: self.column(name, &ty), call })
    }

    fn has_rows(&mut self, outer: Plan, inner: Plan) -> Result<(Plan, Expr)> {
        let count = plans::count(None, &mut self.ids);
        let (plan, [count]) = self.summarize_as(outer, inner, [count])?;
        Ok((plan, Expr::predicate(">", vec![count, Expr::bigint(0)])))
    }

    fn only_value(&mut self, outer: Plan, mut inner: Plan, value: &Column) -> Result<(Plan, Expr)> {
        let outer_ids = plans::ids(&outer);
        if plans::free_columns(&mut inner).is_disjoint(&outer_ids) && !yields_one_row(&inner) {
            // Checked before the join, so that the optimizer is free to move what reads the value.
            let (single, value) = self.checked_value(plans::one_row(), inner, value)?;
            let value = self.project("value", value);
            let result = value.column.expr();
            return Ok((outer.join(JoinKind::Inner, single.select(vec![value]), Expr::boolean(true)), result));
        }
        match peel(inner.clone(), value.expr()) {
            (Plan::GroupBy(mut group), mut expr) if group.keys.is_empty() => {
                let mut args = group.aggregates.iter().flat_map(|it| it.call.args.iter().chain(&it.call.filter));
                if args.any(|arg| mentions(arg, &outer_ids)) {
                    return self.checked_value(outer, inner, value);
                }
                let (plan, results) = self.summarize(outer, std::mem::take(&mut group.input), group.aggregates)?;
                expr.substitute(&|id| results.iter().find(|it| it.column.id == id).map(|it| it.expr.clone()));
                Ok((plan, expr))
            }
            (source, expr) if source == plans::one_row() => Ok((outer, expr)),
            _ => self.checked_value(outer, inner, value),
        }
    }

    /// The value of the one inner row; more rows fail the query.
    fn checked_value(&mut self, outer: Plan, inner: Plan, value: &Column) -> Result<(Plan, Expr)> {
        let is_primitive = value.ty.is_primitive();
        let pick = self.aggregate_of(if is_primitive { "max" } else { "collect_list" }, value.expr())?;
        let count = plans::count(None, &mut self.ids);
        let (plan, [mut picked, count]) = self.summarize_as(outer, inner, [pick, count])?;
        if !is_primitive {
            picked = self.call("index", vec![picked, Expr::int(0)])?;
        }
        let has_row = Expr::predicate("=", vec![self.call("sq_count_check", vec![count])?, Expr::bigint(1)]);
        Ok((plan, plans::case(vec![(has_row, functions::cast(picked, &value.ty)?)], Expr::null(value.ty.clone()))))
    }

    pub(super) fn any(&mut self, outer: Plan, inner: Plan, test: Test) -> Result<(Plan, Expr)> {
        let (plan, passes, unknown) = match (&test.values[..], test.operator.as_str()) {
            ([value], "<" | "<=" | ">" | ">=" | "<>") if value.ty.is_primitive() => {
                self.any_by_extremes(outer, inner, &test)?
            }
            _ => {
                let (inner, again, test_again) = self.twice(inner, &test)?;
                let (plan, passes) = self.has_rows(outer, inner.filter(test.condition()))?;
                let (plan, unknown) = self.is_unknown(plan, again, &test_again)?;
                (plan, passes, unknown)
            }
        };
        let branches = vec![(passes, Expr::boolean(true)), (unknown, Expr::null(HiveType::Boolean))];
        Ok((plan, plans::case(branches, Expr::boolean(false))))
    }

    /// If any value passes an inequality, the least or the greatest does.
    fn any_by_extremes(&mut self, outer: Plan, inner: Plan, test: &Test) -> Result<(Plan, Expr, Expr)> {
        let (operand, value) = (&test.operands[0], &test.values[0]);
        let (min, max) = (self.aggregate_of("min", value.clone())?, self.aggregate_of("max", value.clone())?);
        let (rows, known) = (plans::count(None, &mut self.ids), plans::count(Some(value.clone()), &mut self.ids));
        let (plan, [min, max, rows, known]) = self.summarize_as(outer, inner, [min, max, rows, known])?;
        let passes = [min, max].map(|extreme| Expr::predicate(&test.operator, vec![operand.clone(), extreme]));
        Ok((plan, Expr::or(passes), meets_null(operand, rows, known)))
    }

    /// Whether the test is unknown for some inner row. Never NULL.
    pub(super) fn is_unknown(&mut self, outer: Plan, inner: Plan, test: &Test) -> Result<(Plan, Expr)> {
        if test.values.len() > 1 {
            return self.has_rows(outer, inner.filter(is_null(test.condition())));
        }
        let [operand, value] = &test.written;
        let (rows, known) = (plans::count(None, &mut self.ids), plans::count(Some(value.clone()), &mut self.ids));
        let (plan, [rows, known]) = self.summarize_as(outer, inner, [rows, known])?;
        Ok((plan, meets_null(operand, rows, known)))
    }

    /// Two readers of the subquery, and the test for the second.
    pub(super) fn twice(&mut self, inner: Plan, test: &Test) -> Result<(Plan, Plan, Test)> {
        let inner = self.repeatable(inner)?;
        let (again, renumbering) = self.copy(&inner)?;
        let mut test = test.clone();
        test.values.iter_mut().chain([&mut test.written[1]]).for_each(|value| renumbering.apply(value));
        Ok((inner, again, test))
    }
}

/// Whether the operand is NULL and has a row to be compared with, or one of the values is NULL.
fn meets_null(operand: &Expr, rows: Expr, known: Expr) -> Expr {
    let has_rows = Expr::predicate(">", vec![rows.clone(), Expr::bigint(0)]);
    Expr::or([Expr::predicate("<", vec![known, rows]), Expr::and([has_rows, is_null(operand.clone())])])
}

fn yields_one_row(plan: &Plan) -> bool {
    match plan {
        Plan::Select { input, .. } => yields_one_row(input),
        Plan::GroupBy(group) => group.keys.is_empty(),
        _ => *plan == plans::one_row(),
    }
}

/// Moves the select lists and HAVING on top of a plan into `value`, which is right if the rest yields one row.
fn peel(plan: Plan, mut value: Expr) -> (Plan, Expr) {
    match plan {
        Plan::Select { input, projections } if projections.iter().all(|it| functions::is_deterministic(&it.expr)) => {
            value.substitute(&|id| projections.iter().find(|it| it.column.id == id).map(|it| it.expr.clone()));
            if crate::analyzer::check_size(&value).is_err() {
                return (Plan::default(), value);
            }
            peel(*input, value)
        }
        Plan::Filter { input, predicate } => {
            let null = Expr::null(value.ty.clone());
            peel(*input, plans::case(vec![(predicate, value)], null))
        }
        _ => (plan, value),
    }
}
