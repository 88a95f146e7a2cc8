//! Filters with subqueries. A whole term that is `[NOT] EXISTS` or `[NOT] IN` needs no value: it is a semi or anti join.

use common::Result;
use itertools::Itertools;
use plan::{Expr, JoinKind, Plan};

use super::{Link, Subquery, Test, Unnested, Usage};
use crate::analyzer::Analyzer;
use crate::plans::{self, Columns, mentions};

impl Analyzer<'_> {
    /// The rows of `plan` for which `predicate`, which reads `subqueries`, is true.
    pub fn filter(&mut self, mut plan: Plan, predicate: Expr, mut subqueries: Vec<Subquery>) -> Result<Plan> {
        if subqueries.is_empty() {
            return Ok(plan.filter(predicate));
        }
        let values: Columns = subqueries.iter().map(|subquery| subquery.column.id).collect();
        let (terms, plain): (Vec<_>, Vec<_>) =
            predicate.into_conjuncts().into_iter().partition(|it| mentions(it, &values));
        plan = plan.filter(Expr::and(plain));
        let readers = terms.iter().flat_map(Expr::columns).counts();
        for term in terms {
            let mut own = Subquery::take_read_by(&mut subqueries, [&term]);
            let (tested, negated) = without_negations(&term);
            let whole = own.pop_if(|last| {
                tested.as_column() == Some(last.column.id)
                    && readers[&last.column.id] == 1
                    && !matches!(last.usage, Usage::Scalar(_))
            });
            plan = self.attach(plan, own)?;
            plan = match whole {
                Some(Subquery { plan: inner, usage: Usage::Any(test), .. }) if negated => {
                    self.none_may_pass(plan, inner, test)?
                }
                Some(Subquery { plan: inner, usage: Usage::Any(test), .. }) => {
                    self.semi_join(plan, JoinKind::LeftSemi, inner, test.condition())?
                }
                Some(Subquery { plan: inner, .. }) => {
                    let kind = if negated { JoinKind::LeftAnti } else { JoinKind::LeftSemi };
                    self.semi_join(plan, kind, inner, Expr::boolean(true))?
                }
                None => plan.filter(term),
            };
            self.check_depth(&plan)?;
        }
        Ok(plan)
    }

    fn semi_join(&mut self, outer: Plan, kind: JoinKind, inner: Plan, test: Expr) -> Result<Plan> {
        let Unnested { outer, mut inner, link } = self.unnest(outer, inner, Link::Any)?;
        let condition = Expr::and(link.into_iter().chain([test]));
        if !mentions(&condition, &plans::ids(&inner)) {
            inner = Plan::Limit { input: inner.into(), offset: 0, count: 1 };
        }
        Ok(outer.join(kind, inner, condition))
    }

    /// NOT IN and ALL: the rows for which the test is false, and not merely unknown, for every row of the subquery.
    fn none_may_pass(&mut self, outer: Plan, inner: Plan, test: Test) -> Result<Plan> {
        let is_grouped = test.values.len() == 1 && self.lift(&plans::ids(&outer), &inner, Link::Keys).is_some();
        if !is_grouped {
            let may_pass = if test.values.len() == 1 && test.operator == "=" {
                Expr::or(test.written.clone().map(plans::is_null).into_iter().chain([test.condition()]))
            } else {
                plans::not(self.call("isfalse", vec![test.condition()])?)
            };
            return self.semi_join(outer, JoinKind::LeftAnti, inner, may_pass);
        }
        if test.operator != "=" {
            let (plan, any) = self.any(outer, inner, test)?;
            return Ok(plan.filter(plans::not(any)));
        }
        // The anti join on `=` hashes; what NULLs make unknown is settled apart, from counts.
        let (inner, again, test_again) = self.twice(inner, &test)?;
        let unmatched = self.semi_join(outer, JoinKind::LeftAnti, inner, test.condition())?;
        let (plan, unknown) = self.is_unknown(unmatched, again, &test_again)?;
        Ok(plan.filter(plans::not(unknown)))
    }
}

fn without_negations(term: &Expr) -> (&Expr, bool) {
    match term.as_call() {
        Some(("not", [operand])) => {
            let (tested, negated) = without_negations(operand);
            (tested, !negated)
        }
        _ => (term, false),
    }
}
