//! UNION, INTERSECT and EXCEPT.
//!
//! The last two are semi and anti joins on `<=>`. With ALL, the copies of each row are numbered first, so that the
//! n-th copy on the left meets only the n-th on the right.

use common::{Error, Result};
use hiveql::ast::{Query, SetOperation, SetOperator};
use itertools::Itertools;
use plan::{Column, Expr, JoinKind, Plan};

use crate::analyzer::Analyzer;
use crate::plans;
use crate::scope::{Relation, Scope};

impl Analyzer<'_> {
    pub(super) fn set_operations(&mut self, first: &Query, rest: &[SetOperation]) -> Result<Relation> {
        let mut left = self.inner_query(first)?;
        for run in rest.chunk_by(|a, b| a.operator == SetOperator::Union && b.operator == SetOperator::Union) {
            // A UNION that removes duplicates removes those of all that came before it.
            let (deduplicated, kept) = run.split_at(run.iter().rposition(|it| !it.all).map_or(0, |last| last + 1));
            for steps in [deduplicated, kept].into_iter().filter(|steps| !steps.is_empty()) {
                left = self.combine(left, steps)?;
                self.check_depth(&left.plan)?;
            }
        }
        Ok(left)
    }

    /// Applies the last step's operator to all the operands.
    fn combine(&mut self, first: Relation, steps: &[SetOperation]) -> Result<Relation> {
        let mut columns = first.scope.columns().cloned().collect_vec();
        let mut operands = vec![first];
        for step in steps {
            let operand = self.inner_query(&step.query)?;
            widen(&mut columns, &operand.scope).map_err(|error| error.at(step.query.position))?;
            operands.push(operand);
        }
        let operands: Vec<_> = operands.into_iter().map(|operand| self.conform(operand, &columns)).try_collect()?;
        let SetOperation { operator, all, .. } = steps[steps.len() - 1];
        let (plan, columns) = match operator {
            SetOperator::Union => self.union(operands, &columns),
            SetOperator::Intersect => self.match_rows(operands, JoinKind::LeftSemi, all),
            SetOperator::Except => self.match_rows(operands, JoinKind::LeftAnti, all),
        };
        let plan = if all { plan } else { plans::distinct(plan, &columns) };
        Ok(Relation { plan, scope: Scope::of(None, columns) })
    }

    fn conform(&mut self, operand: Relation, like: &[Column]) -> Result<(Plan, Vec<Column>)> {
        let mut projections = Vec::new();
        for (column, like) in operand.scope.columns().zip(like) {
            projections.push(self.project(&like.name, functions::cast(column.expr(), &like.ty)?));
        }
        let columns = projections.iter().map(|it| it.column.clone()).collect();
        Ok((operand.plan.select(projections), columns))
    }

    fn union(&mut self, operands: Vec<(Plan, Vec<Column>)>, like: &[Column]) -> (Plan, Vec<Column>) {
        let columns = like.iter().map(|column| self.twin(column)).collect_vec();
        (plans::union_all(operands.into_iter().map(|(plan, _)| plan).collect(), columns.clone()), columns)
    }

    fn match_rows(&mut self, operands: Vec<(Plan, Vec<Column>)>, kind: JoinKind, all: bool) -> (Plan, Vec<Column>) {
        let columns = operands[0].1.clone();
        let numbered = operands.into_iter().map(|(plan, mut keys)| {
            if !all {
                return (plan, keys);
            }
            let (plan, number) =
                plans::number_rows(plan, keys.iter().map(Column::expr).collect(), Vec::new(), &mut self.ids);
            keys.push(number);
            (plan, keys)
        });
        let ((left, left_keys), (right, right_keys)) = numbered.collect_tuple().expect("only UNION comes in runs");
        (left.join(kind, right, Expr::and(plans::all_same(&left_keys, &right_keys))), columns)
    }
}

/// Widens the types of `columns` to take one more operand.
fn widen(columns: &mut [Column], operand: &Scope) -> Result<()> {
    let mismatch = |cause: String| Error::invalid(format!("Schema of both sides of union should match: {cause}"));
    if columns.len() != operand.entries.len() {
        return Err(mismatch(format!("they have {} and {} columns", columns.len(), operand.entries.len())));
    }
    for (column, other) in columns.iter_mut().zip(operand.columns()) {
        column.ty = functions::coerce::union(&column.ty, &other.ty).ok_or_else(|| {
            mismatch(format!(
                "column {} is of type {} on the first side and {} on the second",
                column.name, column.ty, other.ty
            ))
        })?;
    }
    Ok(())
}
