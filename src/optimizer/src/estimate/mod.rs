//! How many rows a plan yields, and what its columns are like.
//!
//! The figures start from the catalog's statistics or, for tables never analyzed, from file footers and samples. Above
//! the scans they assume that values are evenly spread and that conditions are independent.

mod filter;
mod join;
mod scan;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use common::{HiveType, Value};
pub use join::{key_combinations, matching_share};
use plan::stage::Estimate;
use plan::{Aggregate, Column, ColumnId, Expr, ExprKind, GroupBy, Plan, Projection};

use crate::Warehouse;

/// Rows that a table function is taken to make of each input row.
const GENERATED_ROWS: f64 = 4.0;
/// An aggregate's range is a guess, so it is not divided more finely than this.
const AGGREGATE_STEPS: f64 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct ColumnEstimate {
    /// The different values that the rows hold.
    pub distinct: f64,
    /// The different values that they were drawn from. Only a condition on this very column narrows it.
    pub domain: f64,
    /// The least and greatest value, for numbers, and for times in days.
    pub range: Option<(f64, f64)>,
    pub null_share: f64,
    /// Bytes in memory for each row.
    pub width: f64,
    /// The scan or aggregation that the values come from, known by one of its columns, and its number of rows.
    pub origin: Option<(ColumnId, f64)>,
}

impl ColumnEstimate {
    fn new(ty: &HiveType, distinct: f64) -> Self {
        let distinct = if *ty == HiveType::Boolean { 2.0 } else { distinct.max(1.0) };
        Self { distinct, domain: distinct, range: None, null_share: 0.0, width: width(ty), origin: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Relation {
    pub rows: f64,
    pub columns: Vec<(ColumnId, ColumnEstimate)>,
}

impl Relation {
    /// Rows of which nothing is known but their number.
    pub fn opaque<'a>(rows: f64, columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self { rows, columns: Vec::new() }.with_opaque(columns)
    }

    pub fn with_opaque<'a>(mut self, columns: impl IntoIterator<Item = &'a Column>) -> Self {
        let rows = self.rows;
        self.columns.extend(columns.into_iter().map(|column| (column.id, ColumnEstimate::new(&column.ty, rows))));
        self
    }

    fn column(&self, id: ColumnId) -> Option<&ColumnEstimate> {
        self.columns.iter().find(|(own, _)| *own == id).map(|(_, estimate)| estimate)
    }

    fn column_mut(&mut self, id: ColumnId) -> Option<&mut ColumnEstimate> {
        self.columns.iter_mut().find(|(own, _)| *own == id).map(|(_, estimate)| estimate)
    }

    pub fn of(&self, expr: &Expr) -> ColumnEstimate {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Column(id) => self.column(*id).copied().unwrap_or_else(|| ColumnEstimate::new(ty, self.rows)),
            ExprKind::Literal(value) => {
                ColumnEstimate { range: position(value, ty).map(|it| (it, it)), ..ColumnEstimate::new(ty, 1.0) }
            }
            ExprKind::Cast(operand) => {
                let inner = self.of(operand);
                let same_scale = ty.is_numeric() == operand.ty.is_numeric() && !ty.is_text();
                ColumnEstimate { range: inner.range.filter(|_| same_scale), width: width(ty), ..inner }
            }
            ExprKind::Case { branches, otherwise } => {
                let results = branches.iter().map(|(_, result)| result).chain([&**otherwise]);
                ColumnEstimate::new(ty, results.map(|it| self.of(it).distinct).sum::<f64>().min(self.rows))
            }
            _ => self.of_call(expr),
        }
    }

    fn of_call(&self, expr: &Expr) -> ColumnEstimate {
        let operands: Vec<_> = expr.children().into_iter().map(|operand| self.of(operand)).collect();
        let at_most = match (expr.as_call(), operands.as_slice()) {
            (Some(("year", _)), [ColumnEstimate { range: Some((min, max)), .. }]) => (max - min) / 365.0 + 1.0,
            (Some(("month" | "quarter" | "dayofweek", _)), _) => 12.0,
            (Some(("day" | "hour" | "minute", _)), _) => 60.0,
            (Some(("%" | "pmod", _)), [_, ColumnEstimate { range: Some((_, divisor)), .. }]) => divisor.abs(),
            _ => f64::INFINITY,
        };
        let distinct = match functions::is_deterministic(expr) {
            true => operands.iter().map(|it| it.distinct).product::<f64>().min(at_most).min(self.rows),
            false => self.rows,
        };
        let domain = operands.iter().map(|it| it.domain).fold(1.0, f64::max).min(at_most).max(distinct);
        ColumnEstimate { domain, ..ColumnEstimate::new(&expr.ty, distinct) }
    }

    /// The size of these columns of the rows.
    pub fn size(&self, columns: &[Column]) -> Estimate {
        let width_of = |column: &Column| self.column(column.id).map_or_else(|| width(&column.ty), |it| it.width);
        Estimate {
            rows: self.rows,
            bytes: self.rows * columns.iter().map(width_of).fold(0.0, |sum, width| sum + width),
        }
    }

    /// Bytes in each row.
    pub fn width(&self) -> f64 {
        self.columns.iter().map(|(_, column)| column.width).sum()
    }

    /// The number of different combinations of these values that the rows hold.
    pub fn groups<'a>(&self, keys: impl IntoIterator<Item = &'a Expr>) -> f64 {
        self.combinations(keys).min(self.rows).max(1.0)
    }

    /// The number of ways in which these values could combine, however few the rows are.
    pub fn combinations<'a>(&self, keys: impl IntoIterator<Item = &'a Expr>) -> f64 {
        // The columns of a smaller table that was joined cannot combine in more ways than it has rows.
        let mut by_origin: Vec<(Option<(ColumnId, f64)>, f64)> = Vec::new();
        for key in keys.into_iter().map(|key| self.of(key)) {
            let origin = key.origin.filter(|(_, rows)| *rows < self.rows);
            match by_origin.iter_mut().find(|(other, _)| origin.is_some() && *other == origin) {
                Some((_, count)) => *count = (*count * key.distinct).min(origin.map_or(0.0, |(_, rows)| rows)),
                None => by_origin.push((origin, key.distinct)),
            }
        }
        by_origin.iter().map(|(_, count)| count).product()
    }

    /// The same kind of rows, but this many: fewer rows hold fewer different values.
    pub fn with_rows(mut self, rows: f64) -> Self {
        let rows = rows.clamp(self.rows.min(1.0), 1e30);
        if rows < self.rows {
            let dropped = 1.0 - rows / self.rows;
            for (_, column) in &mut self.columns {
                let surviving = 1.0 - dropped.powf((self.rows / column.distinct).max(1.0));
                column.distinct = (column.distinct * surviving).min(rows).max(1.0);
            }
        }
        self.rows = rows;
        self
    }

    pub fn limited(self, count: u64) -> Self {
        let rows = self.rows.min(count as f64);
        self.with_rows(rows)
    }

    pub fn project(&self, projections: &[Projection]) -> Self {
        Self { rows: self.rows, columns: projections.iter().map(|it| (it.column.id, self.of(&it.expr))).collect() }
    }

    pub fn grouped(&self, group: &GroupBy) -> Self {
        let count = group.keys.len();
        let groups = |set: u64| {
            let kept = group.keys.iter().enumerate().filter(|(i, _)| set == 0 || set >> (count - 1 - i) & 1 == 0);
            self.groups(kept.map(|(_, key)| &key.expr))
        };
        let sets = group.grouping_sets.as_ref().map_or(&[0][..], |it| &it.sets);
        let rows = sets.iter().map(|&set| groups(set)).sum();
        let mut result = Self { rows, ..self.project(&group.keys) };
        result.columns.iter_mut().for_each(|(_, key)| key.distinct = key.distinct.min(rows));
        let id = group.grouping_sets.iter().map(|it| (it.id.id, ColumnEstimate::new(&it.id.ty, sets.len() as f64)));
        result.columns.extend(id);
        result.columns.extend(group.aggregates.iter().map(|it| (it.column.id, self.of_aggregate(it, rows))));
        result
    }

    /// Lets HAVING be judged against what a group of the average size has.
    fn of_aggregate(&self, Aggregate { column, call }: &Aggregate, groups: f64) -> ColumnEstimate {
        let size = (self.rows / groups).max(1.0);
        let operand = call.args.first().and_then(|arg| self.of(arg).range);
        let range = match call.name.as_str() {
            "count" => Some((1.0, 2.0 * size)),
            "sum" => operand.map(|(min, max)| (min.min(min * size), max * size)),
            "min" | "max" | "avg" => operand,
            _ => None,
        };
        ColumnEstimate { range, domain: groups.min(AGGREGATE_STEPS), ..ColumnEstimate::new(&column.ty, groups) }
    }

    pub fn expanded(&self, columns: &[Column], rows: &[Vec<Expr>]) -> Self {
        let estimate = |(position, column): (usize, &Column)| {
            let variants: HashSet<_> = rows.iter().map(|row| &row[position]).collect();
            (column.id, ColumnEstimate::new(&column.ty, variants.iter().map(|it| self.of(it).distinct).sum()))
        };
        Self { rows: self.rows * rows.len() as f64, columns: columns.iter().enumerate().map(estimate).collect() }
    }

    /// Each input comes with its columns that become `columns`.
    pub fn union<'a>(columns: &[Column], inputs: impl Iterator<Item = (Self, &'a [ColumnId])>) -> Self {
        let inputs: Vec<_> = inputs.collect();
        let rows = inputs.iter().map(|(input, _)| input.rows).sum();
        let estimate = |(position, column): (usize, &Column)| {
            let parts = inputs.iter().filter_map(|(input, ids)| input.column(ids[position]).copied());
            // Constants that tag the branches add up; other columns mostly hold the same values in each branch.
            let combine = |a: f64, b: f64| if a.min(b) <= 1.0 { a + b } else { a.max(b) };
            let merged = parts.reduce(|a, b| ColumnEstimate {
                distinct: combine(a.distinct, b.distinct),
                domain: combine(a.domain, b.domain),
                range: a.range.zip(b.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
                origin: None,
                ..a
            });
            (column.id, merged.unwrap_or_else(|| ColumnEstimate::new(&column.ty, rows)))
        };
        Self { rows, columns: columns.iter().enumerate().map(estimate).collect() }
    }
}

pub struct Estimator<'a> {
    warehouse: &'a dyn Warehouse,
    tables: RefCell<Vec<scan::Sampled>>,
    /// Of the query's shared plans.
    shared: Vec<Relation>,
}

impl<'a> Estimator<'a> {
    pub fn new(warehouse: &'a dyn Warehouse) -> Self {
        Self { warehouse, tables: RefCell::default(), shared: Vec::new() }
    }

    /// Makes the shared plans known to the estimates of their readers.
    pub fn learn_shared(&mut self, plans: &[Plan]) {
        self.shared.clear();
        for plan in plans {
            self.shared.push(self.estimate(plan));
        }
    }

    pub fn estimate(&self, plan: &Plan) -> Relation {
        self.derive(plan, plan.inputs().into_iter().map(|input| self.estimate(input)).collect())
    }

    /// What an operator yields, given what its inputs do.
    pub fn derive(&self, plan: &Plan, inputs: Vec<Relation>) -> Relation {
        let mut inputs = inputs.into_iter();
        let mut input = || inputs.next().unwrap_or_default();
        match plan {
            Plan::Scan(scan) => self.scan(scan),
            Plan::Values(values) => {
                let distinct =
                    |position| values.rows.iter().map(|row: &Vec<_>| &row[position]).collect::<BTreeSet<_>>();
                let columns = values.columns.iter().enumerate();
                let columns = columns.map(|(i, it)| (it.id, ColumnEstimate::new(&it.ty, distinct(i).len() as f64)));
                Relation { rows: values.rows.len() as f64, columns: columns.collect() }
            }
            Plan::Shared { index, columns } => {
                let source = self.shared.get(*index).cloned().unwrap_or_default();
                let renamed = columns.iter().filter_map(|(column, id)| {
                    let estimate = *source.column(*id)?;
                    // Each reader is a table of its own.
                    let origin = Some((columns[0].0.id, source.rows));
                    Some((column.id, ColumnEstimate { origin, ..estimate }))
                });
                Relation { rows: source.rows, columns: renamed.collect() }
            }
            Plan::Filter { predicate, .. } => input().filtered(predicate),
            Plan::Select { projections, .. } => input().project(projections),
            Plan::Expand { columns, rows, .. } => input().expanded(columns, rows),
            Plan::GroupBy(group) => input().grouped(group),
            Plan::Join(join) => {
                let (keys, residual) = crate::facts::join_keys(join);
                input().joined(input(), join.kind, &keys, &residual)
            }
            Plan::Window { windowing, .. } => input().with_opaque(windowing.functions.iter().map(|it| &it.column)),
            Plan::LateralView { generator, .. } => {
                let input = input();
                Relation { rows: input.rows * GENERATED_ROWS, ..input }.with_opaque(&generator.columns)
            }
            Plan::Script { script, .. } => Relation::opaque(input().rows, &script.columns),
            Plan::Sort { .. } | Plan::Distribute { .. } => input(),
            Plan::Limit { count, .. } => input().limited(*count),
            Plan::Union { inputs: branches, columns } => {
                Relation::union(columns, branches.iter().map(|(_, ids)| (input(), ids.as_slice())))
            }
        }
    }
}

fn width(ty: &HiveType) -> f64 {
    match ty {
        _ if ty.is_text() || *ty == HiveType::Binary => 24.0,
        HiveType::Struct(fields) => fields.iter().map(|field| width(&field.ty)).sum(),
        _ if !ty.is_primitive() => 100.0,
        _ => ty.arrow().primitive_width().unwrap_or(1) as f64,
    }
}

/// Where a value lies on the scale of [`ColumnEstimate::range`].
fn position(value: &Value, ty: &HiveType) -> Option<f64> {
    let position = match (value, ty) {
        (Value::Int(value), _) => *value as f64,
        (Value::Float(value), _) => *value,
        (Value::Wide(digits), HiveType::Decimal(_, scale)) => *digits as f64 / 10f64.powi((*scale).into()),
        (Value::Wide(nanos), _) => *nanos as f64 / common::NANOS_PER_DAY as f64,
        _ => return None,
    };
    position.is_finite().then_some(position)
}
