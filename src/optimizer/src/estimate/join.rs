//! The size of joins.

use plan::stage::JoinKey;
use plan::{Expr, JoinKind};

use super::{ColumnEstimate, Relation};

/// However many keys match, an anti join is taken to keep this share.
const LEAST_UNMATCHED: f64 = 0.1;

/// The number of values that two equated columns are drawn from. The side with the smaller domain is taken to lie
/// within the other, and what a filter leaves of the other side to lie within it in turn: a filtered calendar of two
/// centuries mostly keeps days on which the facts happened.
fn values(left: &ColumnEstimate, right: &ColumnEstimate) -> f64 {
    left.domain.min(right.domain).max(left.distinct).max(right.distinct)
}

/// One in this many pairs of rows agree on all of these keys.
pub fn key_combinations(keys: &[(ColumnEstimate, ColumnEstimate)]) -> f64 {
    let same_tables = |a: &(ColumnEstimate, ColumnEstimate), b: &(ColumnEstimate, ColumnEstimate)| {
        a.0.origin.is_some() && a.1.origin.is_some() && a.0.origin == b.0.origin && a.1.origin == b.1.origin
    };
    let mut combinations = 1.0;
    for (index, key) in keys.iter().enumerate() {
        if keys[..index].iter().any(|earlier| same_tables(earlier, key)) {
            continue;
        }
        let (mut product, mut largest) = (values(&key.0, &key.1), values(&key.0, &key.1));
        for (left, right) in keys[index + 1..].iter().filter(|later| same_tables(key, later)) {
            product *= values(left, right);
            largest = largest.max(values(left, right));
        }
        // A compound key has as many values as the table that it identifies has rows, but which table is unknown.
        let rows = key.0.origin.zip(key.1.origin).map_or(product, |(left, right)| (left.1 * right.1).sqrt());
        combinations *= product.min(rows).max(largest);
    }
    combinations
}

/// The share of the left rows whose keys occur among the `right_rows` rows of the right side.
pub fn matching_share(keys: &[(ColumnEstimate, ColumnEstimate)], right_rows: f64) -> f64 {
    let each = keys.iter().map(|(left, right)| right.distinct / values(left, right)).product::<f64>();
    each.min(right_rows / key_combinations(keys)).min(1.0)
}

impl Relation {
    pub fn joined(self, right: Self, kind: JoinKind, keys: &[JoinKey], residual: &[Expr]) -> Self {
        let pairs: Vec<_> = keys.iter().map(|key| (self.of(&key.left), right.of(&key.right))).collect();
        let (left_rows, right_rows, left_width) = (self.rows, right.rows, self.columns.len());
        let mut both = Self { rows: left_rows * right_rows, columns: [self.columns, right.columns].concat() };
        let passing: f64 = residual.iter().map(|term| both.selectivity(term)).product();
        let matches = left_rows * right_rows / key_combinations(&pairs) * passing;
        let matched = (left_rows * matching_share(&pairs, right_rows) * passing.sqrt()).min(matches);
        let rows = match kind {
            JoinKind::Inner => matches,
            JoinKind::LeftOuter => matches.max(left_rows),
            JoinKind::RightOuter => matches.max(right_rows),
            JoinKind::FullOuter => matches.max(left_rows).max(right_rows),
            JoinKind::LeftSemi => matched,
            JoinKind::LeftAnti => (left_rows - matched).max(left_rows * LEAST_UNMATCHED),
        };
        let right = Self { rows: right_rows, columns: both.columns.split_off(left_width) }.with_rows(rows);
        let mut result = Self { rows: left_rows, ..both }.with_rows(rows);
        if kind.yields_right_columns() {
            result.columns.extend(right.columns);
        }
        if matches!(kind, JoinKind::Inner | JoinKind::LeftSemi) {
            for (key, (left, right)) in keys.iter().zip(pairs) {
                for id in [&key.left, &key.right].into_iter().filter_map(Expr::as_column) {
                    if let Some(column) = result.column_mut(id) {
                        column.domain = left.domain.min(right.domain);
                        column.distinct = left.distinct.min(right.distinct).min(rows).max(1.0);
                    }
                }
            }
        }
        result
    }
}
