//! The share of rows that meet a condition.

use plan::{Expr, ExprKind};

use super::{ColumnEstimate, Relation};
use crate::facts::{allowed_values, conjuncts, is_never_true, is_true, reads_columns};

/// Shares for conditions that the statistics say nothing about.
const UNKNOWN: f64 = 0.25;
const PATTERN: f64 = 0.05;
const COLUMN_COMPARISON: f64 = 0.5;
const LEAST_NULL_SHARE: f64 = 0.01;

impl Relation {
    pub fn filtered(mut self, condition: &Expr) -> Self {
        let before = self.columns.clone();
        let rows = self.rows * self.restrict(condition);
        // The columns that the condition narrowed have lost their values already; the others lose them by chance.
        let narrowed = self
            .columns
            .iter()
            .zip(before)
            .map(|((_, now), (_, then))| (now.domain < then.domain).then_some(now.distinct));
        let narrowed: Vec<_> = narrowed.collect();
        let mut result = self.with_rows(rows);
        for ((_, column), distinct) in result.columns.iter_mut().zip(narrowed) {
            column.distinct = distinct.map_or(column.distinct, |distinct| distinct.min(rows).max(1.0));
        }
        result
    }

    pub fn selectivity(&self, condition: &Expr) -> f64 {
        let read = condition.columns();
        let columns = self.columns.iter().filter(|(id, _)| read.contains(id)).copied().collect();
        Self { rows: self.rows, columns }.restrict(condition)
    }

    /// Narrows the columns that the condition limits, so that later terms are judged on what is left.
    fn restrict(&mut self, condition: &Expr) -> f64 {
        let share = match &condition.kind {
            _ if is_true(condition) => 1.0,
            _ if is_never_true(condition) => 0.0,
            ExprKind::And(terms) => terms.iter().map(|term| self.restrict(term)).product(),
            ExprKind::Or(terms) => {
                let share = 1.0 - terms.iter().map(|term| 1.0 - self.selectivity(term)).product::<f64>();
                self.keep_listed_values(terms);
                share
            }
            ExprKind::InList { operand, values } => self.keep_values(operand, values.len() as f64),
            ExprKind::Call { name, args } => self.restrict_by_call(name, args),
            _ => UNKNOWN,
        };
        share.clamp(0.0, 1.0)
    }

    fn restrict_by_call(&mut self, name: &str, args: &[Expr]) -> f64 {
        match (name, args) {
            ("not", [operand]) => (1.0 - self.selectivity(operand)).max(PATTERN),
            ("isnull", [operand]) => self.of(operand).null_share.max(LEAST_NULL_SHARE),
            ("isnotnull", [operand]) => 1.0 - self.of(operand).null_share,
            ("=" | "<=>", [operand, value]) if !reads_columns(value) => self.keep_values(operand, 1.0),
            ("=" | "<=>", [left, right]) => 1.0 / self.of(left).distinct.max(self.of(right).distinct),
            ("<>", [left, right]) => 1.0 - 1.0 / self.of(left).distinct.max(self.of(right).distinct).max(2.0),
            ("<" | "<=" | ">" | ">=", [operand, bound]) if !reads_columns(bound) => {
                self.keep_range(operand, bound, name.starts_with('<'), name.ends_with('='))
            }
            ("<" | "<=" | ">" | ">=", _) => COLUMN_COMPARISON,
            ("like" | "rlike", _) => PATTERN,
            _ => UNKNOWN,
        }
    }

    fn keep_values(&mut self, operand: &Expr, count: f64) -> f64 {
        let column = self.of(operand);
        // A function of a column, such as a prefix, mostly has far fewer values than the column.
        let is_plain = operand.as_column().is_some() || matches!(operand.kind, ExprKind::Cast(_));
        let values = if is_plain { column.domain } else { column.distinct.min(100.0) };
        let share = (count / values).min(1.0);
        self.narrow(operand, |column| {
            column.domain = column.domain.min(count);
            column.distinct = column.distinct.min(count);
        });
        share * (1.0 - column.null_share)
    }

    /// Narrows each column that all alternatives limit to some values.
    fn keep_listed_values(&mut self, alternatives: &[Expr]) {
        for (id, column) in &mut self.columns {
            let listed = |alternative| conjuncts(alternative).iter().filter_map(allowed_values).find(|it| it.0 == *id);
            if let Some(count) = alternatives.iter().map(|it| Some(listed(it)?.1.len() as f64)).sum::<Option<f64>>() {
                (column.domain, column.distinct) = (column.domain.min(count), column.distinct.min(count));
            }
        }
    }

    fn keep_range(&mut self, operand: &Expr, bound: &Expr, is_upper: bool, inclusive: bool) -> f64 {
        let column = self.of(operand);
        let (Some((min, max)), Some((bound, _))) = (column.range, self.of(bound).range) else { return UNKNOWN };
        // Each value stands for one step of the range.
        let step = if max > min { (max - min) / (column.domain - 1.0).max(1.0) } else { 1.0 };
        let margin = if inclusive { 0.0 } else { step };
        let (low, high) = if is_upper { (min, max.min(bound - margin)) } else { (min.max(bound + margin), max) };
        let share = ((high - low + step) / (max - min + step)).clamp(0.5 / column.domain, 1.0);
        self.narrow(operand, |column| {
            column.range = Some((low.min(high), high));
            column.domain = (column.domain * share).max(1.0);
            column.distinct = (column.distinct * share).max(1.0);
        });
        share * (1.0 - column.null_share)
    }

    fn narrow(&mut self, operand: &Expr, change: impl FnOnce(&mut ColumnEstimate)) {
        if let Some(column) = operand.as_column().and_then(|id| self.column_mut(id)) {
            change(column);
            column.null_share = 0.0;
        }
    }
}
