//! Queries, one file for each clause.

mod cte;
mod from;
mod grouping;
mod join;
mod lateral;
mod ordering;
mod select;
mod set_operation;
mod table;
mod transform;
mod values;

use common::Result;
use common::settings::language::REMOVE_INNER_ORDER;
pub use cte::Cte;
pub use grouping::Grouping;
use hiveql::ast::{Query, QueryBody};
use plan::Plan;

use crate::analyzer::Analyzer;
use crate::scope::Relation;

impl Analyzer<'_> {
    pub fn query(&mut self, query: &Query) -> Result<Relation> {
        self.query_over(query, None)
    }

    /// `input` is what a SELECT without its own FROM reads.
    pub fn query_over(&mut self, query: &Query, input: Option<Relation>) -> Result<Relation> {
        self.count_operators(1)?;
        let mut relation = self.with_ctes(&query.with, |this| this.nested(|this| this.ordered_body(query, input)))?;
        if let Some(limit) = query.limit {
            relation.plan = Plan::Limit { input: relation.plan.into(), offset: limit.offset, count: limit.count };
        }
        self.check_depth(&relation.plan)?;
        Ok(relation)
    }

    /// A query that another one reads, to which the order of its rows means nothing.
    pub fn inner_query(&mut self, query: &Query) -> Result<Relation> {
        let Relation { plan, scope } = self.query(query)?;
        Ok(match plan {
            Plan::Sort { input, .. } if self.env.settings.get(&REMOVE_INNER_ORDER) => {
                self.warn("ORDER BY without LIMIT in a subquery or view has no effect, and is dropped (hive.remove.orderby.in.subquery)".into());
                Relation { plan: *input, scope }
            }
            _ => Relation { plan, scope },
        })
    }

    fn ordered_body(&mut self, query: &Query, input: Option<Relation>) -> Result<Relation> {
        let body = match &query.body {
            QueryBody::Select(select) => return self.select(select, &query.ordering, input),
            QueryBody::Values(values) => self.values(values, None)?,
            QueryBody::Nested(inner) => self.query(inner)?,
            QueryBody::SetOperations { first, rest } => self.set_operations(first, rest)?,
        };
        self.order_result(body, &query.ordering)
    }
}
