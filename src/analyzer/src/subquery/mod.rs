//! Turns subqueries into joins.
//!
//! A subquery's plan may mention columns of the query around it, the *outer* plan, and then means something else for
//! each outer row. To *unnest* it is to find a plan that mentions none, and a *link*: conditions that pick from that
//! plan the rows which the subquery has for one outer row.
//!
//! One method always works (`domain`): run the subquery for all distinct values of the outer columns at once, and link
//! on those values. Most subqueries have a cheaper answer (`lift`): their correlated conditions are themselves the link.
//!
//! What is joined on the link depends on the subquery's use. A term of a filter becomes a semi or anti join (`filter`).
//! Anywhere else it is a value, from a left join with the subquery's rows grouped by the link (`value`).

mod bind;
mod domain;
mod filter;
mod lift;
mod value;

use common::{Error, Result};
use plan::{Column, Expr, JoinKind, Plan};

use crate::analyzer::Analyzer;
use crate::plans::{self, Columns};

/// A subquery that has been bound, and waits for its outer plan.
pub struct Subquery {
    /// Stands for its value.
    pub column: Column,
    plan: Plan,
    usage: Usage,
}

enum Usage {
    Exists,
    /// The value of this column, in at most one row.
    Scalar(Column),
    /// Whether any row passes; NULL if none does but one is unknown.
    Any(Test),
}

/// `operands[i] operator values[i]`, with the operands from outside and each pair of one type.
#[derive(Clone)]
struct Test {
    operator: String,
    operands: Vec<Expr>,
    values: Vec<Expr>,
    /// The first operand and value before they were given one type. As in Hive, only a NULL here makes a one-column IN
    /// unknown: text that is not a number just matches no number.
    written: [Expr; 2],
}

impl Test {
    fn condition(&self) -> Expr {
        let pairs = self.operands.iter().zip(&self.values);
        let terms = pairs.map(|(operand, value)| Expr::predicate(&self.operator, vec![operand.clone(), value.clone()]));
        if self.operator == "<>" { Expr::or(terms) } else { Expr::and(terms) }
    }
}

struct Unnested {
    outer: Plan,
    inner: Plan,
    link: Vec<Expr>,
}

/// What a link may consist of.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Any,
    /// Equalities of an inner and an outer value, so that the inner rows can be grouped before the join.
    Keys,
}

impl Subquery {
    /// The columns that it needs from outside.
    pub fn outer_columns(&mut self) -> Columns {
        let mut columns = plans::free_columns(&mut self.plan);
        if let Usage::Any(test) = &self.usage {
            columns.extend(test.operands.iter().flat_map(Expr::columns));
        }
        columns
    }

    /// Takes those of `pending` that `exprs` need, directly or in the operand of another.
    pub fn take_read_by<'e>(pending: &mut Vec<Self>, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Self> {
        if pending.is_empty() {
            return Vec::new();
        }
        let mut read: Columns = exprs.into_iter().flat_map(Expr::columns).collect();
        for subquery in pending.iter_mut().rev() {
            if read.contains(&subquery.column.id) {
                read.extend(subquery.outer_columns());
            }
        }
        pending.extract_if(.., |subquery| read.contains(&subquery.column.id)).collect()
    }
}

impl Analyzer<'_> {
    /// Joins each row of `outer` with the rows that `inner` has for it.
    pub fn dependent_join(&mut self, outer: Plan, kind: JoinKind, inner: Plan) -> Result<Plan> {
        if matches!(kind, JoinKind::RightOuter | JoinKind::FullOuter) {
            return Err(Error::invalid("A LATERAL source cannot be the right side of a RIGHT or FULL JOIN"));
        }
        let Unnested { outer, inner, link } = self.unnest(outer, inner, Link::Any)?;
        Ok(outer.join(kind, inner, Expr::and(link)))
    }

    fn unnest(&mut self, outer: Plan, inner: Plan, wanted: Link) -> Result<Unnested> {
        match self.lift(&plans::ids(&outer), &inner, wanted) {
            Some((inner, link)) => Ok(Unnested { outer, inner, link }),
            None => self.unnest_by_domain(outer, inner),
        }
    }
}
