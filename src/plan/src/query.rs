//! What a query means: a tree of relational operators, free of subqueries.

use serde::{Deserialize, Serialize};

use crate::{
    Aggregate, Column, ColumnId, ColumnIds, Expr, Generator, Projection, Scan, Script, SortKey, Target, Values,
    Windowing,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    /// Plans that run once for all the [`Plan::Shared`] that name them. Each may read only earlier ones.
    pub shared: Vec<Plan>,
    /// Several for a multi-insert.
    pub outputs: Vec<Output>,
    pub ids: ColumnIds,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub plan: Plan,
    /// Columns of `plan`, in the order and under the names that the target gets. An id may repeat.
    pub columns: Vec<Column>,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    Scan(Scan),
    Values(Values),
    /// Reads `Query::shared[index]`; each pair gives one of its columns a fresh id here.
    Shared {
        index: usize,
        columns: Vec<(Column, ColumnId)>,
    },
    Filter {
        input: Box<Plan>,
        predicate: Expr,
    },
    Select {
        input: Box<Plan>,
        projections: Vec<Projection>,
    },
    /// Yields every row once for each list of expressions. Only the optimizer makes these.
    Expand {
        input: Box<Plan>,
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    GroupBy(GroupBy),
    Join(Join),
    Window {
        input: Box<Plan>,
        windowing: Windowing,
    },
    LateralView {
        input: Box<Plan>,
        generator: Generator,
    },
    Script {
        input: Box<Plan>,
        script: Box<Script>,
    },
    /// ORDER BY. The order survives Select, Filter and Limit above it.
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
    },
    /// DISTRIBUTE BY and SORT BY; either may be empty.
    Distribute {
        input: Box<Plan>,
        by: Vec<Expr>,
        sort: Vec<SortKey>,
    },
    Limit {
        input: Box<Plan>,
        offset: u64,
        count: u64,
    },
    /// UNION ALL. Each input comes with its columns that become `columns`, already of their types.
    Union {
        inputs: Vec<(Plan, Vec<ColumnId>)>,
        columns: Vec<Column>,
    },
}

/// Yields its keys, then the grouping id if any, then its aggregates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupBy {
    pub input: Box<Plan>,
    /// Under grouping sets the keys always have fresh ids, since they can turn NULL.
    pub keys: Vec<Projection>,
    pub grouping_sets: Option<GroupingSets>,
    pub aggregates: Vec<Aggregate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupingSets {
    /// Each set as its GROUPING__ID: one bit for each key, the first key highest, 1 where the key is rolled up.
    pub sets: Vec<u64>,
    /// A BIGINT.
    pub id: Column,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub left: Box<Plan>,
    pub right: Box<Plan>,
    pub kind: JoinKind,
    /// TRUE for a cross join.
    pub condition: Expr,
    pub hint: Option<JoinHint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    /// The left rows that have a match.
    LeftSemi,
    /// The left rows that have none.
    LeftAnti,
}

impl JoinKind {
    /// Whether a row of this side can reach the output without a match.
    pub fn preserves(self, side: Side) -> bool {
        match side {
            Side::Left => matches!(self, Self::LeftOuter | Self::FullOuter | Self::LeftAnti),
            Side::Right => matches!(self, Self::RightOuter | Self::FullOuter),
        }
    }

    pub fn yields_right_columns(self) -> bool {
        !matches!(self, Self::LeftSemi | Self::LeftAnti)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinHint {
    /// MAPJOIN named a table of this side.
    Hash(Side),
    /// STREAMTABLE named a table of this side.
    Stream(Side),
}

impl Plan {
    /// The columns that the plan yields.
    pub fn columns(&self) -> Vec<Column> {
        let after = |input: &Self, more: Vec<Column>| [input.columns(), more].concat();
        match self {
            Self::Scan(scan) => scan.columns.iter().map(|it| it.column.clone()).collect(),
            Self::Values(Values { columns, .. }) | Self::Union { columns, .. } | Self::Expand { columns, .. } => {
                columns.clone()
            }
            Self::Shared { columns, .. } => columns.iter().map(|(column, _)| column.clone()).collect(),
            Self::Filter { input, .. }
            | Self::Sort { input, .. }
            | Self::Distribute { input, .. }
            | Self::Limit { input, .. } => input.columns(),
            Self::Select { projections, .. } => projections.iter().map(|it| it.column.clone()).collect(),
            Self::GroupBy(group) => (group.keys.iter().map(|key| &key.column))
                .chain(group.grouping_sets.iter().map(|sets| &sets.id))
                .chain(group.aggregates.iter().map(|aggregate| &aggregate.column))
                .cloned()
                .collect(),
            Self::Join(join) if join.kind.yields_right_columns() => after(&join.left, join.right.columns()),
            Self::Join(join) => join.left.columns(),
            Self::Window { input, windowing } => {
                after(input, windowing.functions.iter().map(|it| it.column.clone()).collect())
            }
            Self::LateralView { input, generator } => after(input, generator.columns.clone()),
            Self::Script { script, .. } => script.columns.clone(),
        }
    }

    pub fn inputs(&self) -> Vec<&Self> {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Shared { .. } => Vec::new(),
            Self::Filter { input, .. }
            | Self::Select { input, .. }
            | Self::Expand { input, .. }
            | Self::GroupBy(GroupBy { input, .. })
            | Self::Window { input, .. }
            | Self::LateralView { input, .. }
            | Self::Script { input, .. }
            | Self::Sort { input, .. }
            | Self::Distribute { input, .. }
            | Self::Limit { input, .. } => vec![input],
            Self::Join(join) => vec![&join.left, &join.right],
            Self::Union { inputs, .. } => inputs.iter().map(|(input, _)| input).collect(),
        }
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Shared { .. } => Vec::new(),
            Self::Filter { input, .. }
            | Self::Select { input, .. }
            | Self::Expand { input, .. }
            | Self::GroupBy(GroupBy { input, .. })
            | Self::Window { input, .. }
            | Self::LateralView { input, .. }
            | Self::Script { input, .. }
            | Self::Sort { input, .. }
            | Self::Distribute { input, .. }
            | Self::Limit { input, .. } => vec![input],
            Self::Join(join) => vec![&mut join.left, &mut join.right],
            Self::Union { inputs, .. } => inputs.iter_mut().map(|(input, _)| input).collect(),
        }
    }

    /// The expressions of this operator alone, not of its inputs.
    pub fn exprs(&self) -> Vec<&Expr> {
        fn of_keys(keys: &[SortKey]) -> impl Iterator<Item = &Expr> {
            keys.iter().map(|key| &key.expr)
        }
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Shared { .. } | Self::Limit { .. } | Self::Union { .. } => {
                Vec::new()
            }
            Self::Filter { predicate, .. } => vec![predicate],
            Self::Select { projections, .. } => projections.iter().map(|it| &it.expr).collect(),
            Self::Expand { rows, .. } => rows.iter().flatten().collect(),
            Self::GroupBy(group) => (group.keys.iter().map(|key| &key.expr))
                .chain(group.aggregates.iter().flat_map(|it| it.call.args.iter().chain(&it.call.filter)))
                .collect(),
            Self::Join(join) => vec![&join.condition],
            Self::Window { windowing, .. } => (windowing.partition_by.iter())
                .chain(of_keys(&windowing.order_by))
                .chain(windowing.functions.iter().flat_map(|function| &function.args))
                .collect(),
            Self::LateralView { generator, .. } => generator.args.iter().collect(),
            Self::Script { script, .. } => script.args.iter().collect(),
            Self::Sort { keys, .. } => of_keys(keys).collect(),
            Self::Distribute { by, sort, .. } => by.iter().chain(of_keys(sort)).collect(),
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        fn of_keys(keys: &mut [SortKey]) -> impl Iterator<Item = &mut Expr> {
            keys.iter_mut().map(|key| &mut key.expr)
        }
        match self {
            Self::Scan(_) | Self::Values(_) | Self::Shared { .. } | Self::Limit { .. } | Self::Union { .. } => {
                Vec::new()
            }
            Self::Filter { predicate, .. } => vec![predicate],
            Self::Select { projections, .. } => projections.iter_mut().map(|it| &mut it.expr).collect(),
            Self::Expand { rows, .. } => rows.iter_mut().flatten().collect(),
            Self::GroupBy(group) => (group.keys.iter_mut().map(|key| &mut key.expr))
                .chain(group.aggregates.iter_mut().flat_map(|it| it.call.args.iter_mut().chain(&mut it.call.filter)))
                .collect(),
            Self::Join(join) => vec![&mut join.condition],
            Self::Window { windowing, .. } => (windowing.partition_by.iter_mut())
                .chain(of_keys(&mut windowing.order_by))
                .chain(windowing.functions.iter_mut().flat_map(|function| &mut function.args))
                .collect(),
            Self::LateralView { generator, .. } => generator.args.iter_mut().collect(),
            Self::Script { script, .. } => script.args.iter_mut().collect(),
            Self::Sort { keys, .. } => of_keys(keys).collect(),
            Self::Distribute { by, sort, .. } => by.iter_mut().chain(of_keys(sort)).collect(),
        }
    }

    /// Keeps the rows for which `predicate` is true.
    pub fn filter(self, predicate: Expr) -> Self {
        if predicate == Expr::boolean(true) { self } else { Self::Filter { input: Box::new(self), predicate } }
    }

    pub fn select(self, projections: Vec<Projection>) -> Self {
        Self::Select { input: Box::new(self), projections }
    }

    pub fn join(self, kind: JoinKind, right: Self, condition: Expr) -> Self {
        Self::Join(Join { left: Box::new(self), right: Box::new(right), kind, condition, hint: None })
    }
}

/// No rows and no columns; lets a rewrite take a plan out of its parent.
impl Default for Plan {
    fn default() -> Self {
        Self::Values(Values { columns: Vec::new(), rows: Vec::new() })
    }
}
