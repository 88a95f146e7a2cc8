//! Queries and INSERT. Chains of joins and of set operations are lists, so that a long one is not a deep tree.

use common::{HiveType, Position};

use super::{Expr, Ident, OrderKey, PartitionSpec, RowFormat, StorageFormat, TableName, Window};

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: QueryBody,
    pub ordering: Ordering,
    pub limit: Option<Limit>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    Values(Values),
    Nested(Box<Query>),
    /// Applied from left to right: in Hive, INTERSECT binds no tighter than UNION.
    SetOperations {
        first: Box<Query>,
        rest: Vec<SetOperation>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// The aliases of the first row.
    pub names: Vec<Option<Ident>>,
    pub rows: Vec<Vec<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetOperation {
    pub operator: SetOperator,
    pub all: bool,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

/// CLUSTER BY is held as the DISTRIBUTE BY and SORT BY that it stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ordering {
    pub order_by: Vec<OrderKey>,
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<OrderKey>,
}

impl Ordering {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.order_by.iter().chain(&self.sort_by).map(|key| &key.expr).chain(&self.distribute_by)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub offset: u64,
    pub count: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub hints: Vec<Hint>,
    pub distinct: bool,
    /// With `transform`, the script's arguments.
    pub items: Vec<SelectItem>,
    pub transform: Option<Transform>,
    /// Absent also in a clause of a FROM-first [`Insert`].
    pub from: Option<From>,
    /// Those that follow the select list of a FROM-first query.
    pub lateral_views: Vec<LateralView>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
    pub qualify: Option<Expr>,
}

/// `/*+ NAME(a, b) */`
#[derive(Clone, Debug, PartialEq)]
pub struct Hint {
    pub name: String,
    pub args: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    /// Several only for a table function.
    pub aliases: Vec<Ident>,
}

/// TRANSFORM, MAP or REDUCE.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    pub input: Option<RowFormat>,
    pub record_writer: Option<String>,
    pub command: String,
    /// Empty without AS.
    pub columns: Vec<(Ident, Option<HiveType>)>,
    pub output: Option<RowFormat>,
    pub record_reader: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    pub keys: Vec<Expr>,
    pub grouping: Grouping,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Plain,
    Rollup,
    Cube,
    Sets(Vec<Vec<Expr>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct From {
    pub first: Source,
    pub joins: Vec<Join>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub right: Source,
    pub constraint: JoinConstraint,
    /// Those that follow the constraint, and so see both sides.
    pub lateral_views: Vec<LateralView>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// Also CROSS JOIN and the comma.
    Inner,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftSemi,
    LeftAnti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinConstraint {
    None,
    On(Expr),
    Using(Vec<Ident>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: SourceKind,
    pub alias: Option<Ident>,
    /// `alias (a, b)`
    pub columns: Vec<Ident>,
    pub lateral_views: Vec<LateralView>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SourceKind {
    Table {
        name: TableName,
        properties: Vec<(String, String)>,
        sample: Option<Sample>,
    },
    Query(Box<Query>),
    /// A query that sees the columns of the sources before it.
    Lateral(Box<Query>),
    /// Joins in parentheses.
    Nested(Box<From>),
    /// `name(ON input PARTITION BY ... ORDER BY ... argument(value))`
    PartitionedFunction(Box<PartitionedFunction>),
    UniqueJoin(Vec<UniqueJoinInput>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionedFunction {
    pub name: Ident,
    pub input: Source,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderKey>,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UniqueJoinInput {
    pub preserve: bool,
    pub source: Source,
    pub keys: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    /// `BUCKET bucket OUT OF of ON on`; buckets count from 1.
    Bucket {
        bucket: u64,
        of: u64,
        on: Vec<Expr>,
    },
    Percent(f64),
    Rows(u64),
    Bytes(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub outer: bool,
    pub function: Ident,
    pub args: Vec<Expr>,
    pub alias: Option<Ident>,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub with: Vec<Cte>,
    /// The FROM that comes first, which every clause reads.
    pub from: Option<From>,
    pub clauses: Vec<InsertClause>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InsertClause {
    pub target: InsertTarget,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertTarget {
    Table {
        name: TableName,
        partition: PartitionSpec,
        columns: Vec<Ident>,
        overwrite: bool,
        if_not_exists: bool,
    },
    Directory {
        path: String,
        local: bool,
        format: StorageFormat,
    },
    /// A bare SELECT among the clauses of a multi-insert.
    Client,
}
