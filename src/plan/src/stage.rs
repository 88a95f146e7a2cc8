//! How a query runs: stages of map and reduce pipelines.
//!
//! A stage is a map phase, at most one shuffle, and a reduce phase. Each phase is a tree of operators in which rows
//! flow from a [`Node`] to all of its children, and every leaf is a sink. A stage hands rows to later stages through
//! numbered [`Dataset`]s, which stay in memory until memory runs short.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Aggregate, Column, ColumnId, Expr, Generator, JoinKind, Projection, Scan, Script, Side, SortKey, Target, Values,
    Windowing,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageGraph {
    /// Each stage comes after those that it depends on.
    pub stages: Vec<Stage>,
    /// What [`FileSink::output`] refers to, in the order of `Query::outputs`.
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The N of `Stage-N`. Stage-0 is the final fetch or move.
    pub id: u32,
    pub depends_on: Vec<u32>,
    pub map: Vec<MapInput>,
    pub reduce: Option<Reduce>,
    /// A fetch task: one reader sends rows straight to the client, in file order, and no job is launched.
    pub fetch: bool,
}

/// Rows that one stage writes and later ones read, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Dataset(pub u32);

/// A source of rows and the operators that they go through. The root of `tree` is a [`Operator::Source`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapInput {
    pub source: Source,
    pub tree: Node,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    Table(TableSource),
    /// The root node's columns name the dataset's, in order. Rows that were written in a total order are read in it.
    Dataset(Dataset),
    Values(Values),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableSource {
    pub scan: Scan,
    /// Every predicate pushed to the table, partition ones too; only EXPLAIN reads it. The rows are filtered by the
    /// Filter below the root, which the scan evaluates itself, to skip by min/max and to decode as little as it can.
    pub filter: Option<Expr>,
    /// Names the columns of `filter` that the scan does not yield.
    pub filter_columns: Vec<Column>,
    pub runtime_filters: Vec<RuntimeFilter>,
    pub splits: Splits,
}

/// Drops rows, or whole partitions, whose `target` is NULL or not among one key of a map join's hash table. It may
/// let other rows through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuntimeFilter {
    /// Written by a [`Operator::HashTableSink`] of a stage that this one depends on.
    pub table: Dataset,
    pub key: usize,
    /// Over the scan's columns, and of the key's type.
    pub target: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Splits {
    /// Files are cut and combined freely.
    Any,
    /// Task `i` of this many reads all files, of all partitions, whose bucket number is `i` modulo that count.
    ByBucket(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduce {
    /// Fixed by the plan; otherwise the settings and the size of the shuffle decide.
    pub reducers: Option<u32>,
    /// Its root is a [`Operator::Source`], which yields the rows of tag 0, or a [`Operator::Join`].
    pub tree: Node,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// Unique in the graph; the key of the operator's metrics.
    pub id: u32,
    pub operator: Operator,
    /// What the operator yields, in order; for a sink, what it writes: any of its input's columns, in any order.
    pub columns: Vec<Column>,
    pub estimate: Estimate,
    /// Several when branches share the rows; none for a sink.
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Estimate {
    pub rows: f64,
    pub bytes: f64,
}

/// Filter, Limit, TopN, the joins, Ptf and LateralView may leave any of their natural columns out of
/// [`Node::columns`] and list the others in any order; what is left out is never copied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operator {
    /// The root of a tree: rows arrive here from the [`Source`] or the shuffle.
    Source,
    Filter(Expr),
    /// One expression for each of the node's columns.
    Select(Vec<Expr>),
    /// Yields every row once for each list of expressions: grouping sets, and several DISTINCT aggregates.
    Expand(Vec<Vec<Expr>>),
    GroupBy(GroupBy),
    /// Within one task.
    Limit {
        offset: u64,
        count: u64,
    },
    /// Drops rows that cannot be among the first `count` of their partition in this order, ties kept. Its output is
    /// unordered and may hold more.
    TopN {
        partition_by: Vec<Expr>,
        order_by: Vec<SortKey>,
        count: u64,
    },
    MapJoin(MapJoin),
    /// The root of a reduce tree.
    Join(CommonJoin),
    /// Needs all rows of a window partition in one task, and orders them itself.
    Ptf(Windowing),
    LateralView(Generator),
    Script(Box<Script>),
    ReduceSink(ReduceSink),
    /// Writes a dataset for later stages. Several sinks may write the same one: that is UNION ALL.
    DatasetSink(Dataset),
    /// Writes a dataset that map joins probe by these keys.
    HashTableSink(HashTableSink),
    FileSink(FileSink),
}

/// Yields its keys, then its aggregates. No call is DISTINCT: the optimizer has made those into two GroupBys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GroupBy {
    pub mode: GroupByMode,
    pub keys: Vec<Projection>,
    /// Each column has the call's state type or its result type, as the mode says.
    pub aggregates: Vec<Aggregate>,
    /// In the modes that merge: the input column with each aggregate's state. The calls then only name the function
    /// and its argument types.
    pub states: Vec<ColumnId>,
}

/// Without keys, the modes that yield results yield one row even for no input, so they need a single reducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GroupByMode {
    /// Rows to states. It may yield a key many times, and stops grouping when that does not reduce the rows.
    Hash,
    /// States to states.
    Partials,
    /// States to results.
    MergePartial,
    /// Rows to results.
    Complete,
}

/// What two inputs' rows must satisfy to match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinCondition {
    pub kind: JoinKind,
    /// Pairs of equal type. Without any, every pair of rows is tried.
    pub keys: Vec<JoinKey>,
    /// Over the columns of both sides.
    pub residual: Option<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// `<=>`: NULL matches NULL.
    pub null_safe: bool,
}

impl JoinKey {
    pub fn of(&self, side: Side) -> &Expr {
        if side == Side::Left { &self.left } else { &self.right }
    }
}

/// Joins the rows that flow in with a hashed side. Any side of any kind of join can be the hashed one: where its own
/// rows are yielded for having or lacking a match, the last task to finish yields them. A hashed side that outgrows
/// memory is joined bucket by bucket instead, as a common join would be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapJoin {
    pub condition: JoinCondition,
    pub hashed: Side,
    pub table: HashedInput,
    /// Names the hashed side's columns, in the order of its sink's.
    pub hashed_columns: Vec<Column>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum HashedInput {
    /// One table for all tasks, from a [`Operator::HashTableSink`] with the same keys.
    Shared(Dataset),
    /// Bucket map join, in a map tree split [`Splits::ByBucket`]: each task reads its own share of this input, which
    /// is split the same way, and whose tree is a chain without a sink. With `sorted`, every file of both sides is in
    /// key order.
    Bucket { input: Box<MapInput>, sorted: bool },
}

/// Joins the shuffle's inputs from left to right: tag 0 with tag 1, that result with tag 2, and so on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommonJoin {
    /// Each tag's columns.
    pub inputs: Vec<Vec<Column>>,
    /// One fewer than the inputs.
    pub steps: Vec<JoinCondition>,
    /// The tag that STREAMTABLE named; otherwise each reducer hashes its smaller side.
    pub streamed: Option<usize>,
    /// Whether rows of one key may go to several reducers. False when later operators rely on the partitioning.
    pub may_spread: bool,
    /// `hive.optimize.skewjoin`: a key counts as hot from `hive.skewjoin.key` rows.
    pub handle_skew: bool,
}

/// Sends the node's columns to the reducers. Sinks with the same tag write the same column types: UNION ALL again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReduceSink {
    pub tag: usize,
    pub partitioning: Partitioning,
    /// The order in which each reducer gets its rows, over the node's columns. Empty for GroupBy, Join and Ptf.
    pub order: Vec<SortKey>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Partitioning {
    /// Equal keys meet in one reducer; with no keys, all rows do. The keys are over the node's columns.
    Hash(Vec<Expr>),
    /// An INT that is never negative or NULL; the reducer is that number modulo their count.
    Number(Expr),
    /// Evenly.
    Random,
    /// ORDER BY: all rows in one order, as if by one reducer, though the sorting is shared among the tasks.
    Total,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HashTableSink {
    pub dataset: Dataset,
    /// Over the node's columns.
    pub keys: Vec<Expr>,
    pub null_safe: Vec<bool>,
    /// For EXPLAIN.
    pub alias: Arc<str>,
}

/// Writes the node's columns to a target: files in its staging folder, or the client.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileSink {
    pub output: usize,
    /// Each task's rows come grouped by partition and bucket, so that one file at a time is open.
    pub clustered: bool,
}

impl Node {
    /// This node and all below it, parents first.
    pub fn walk(&self) -> Vec<&Self> {
        let mut nodes = vec![self];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            nodes.extend(&node.children);
            next += 1;
        }
        nodes
    }
}

impl Stage {
    /// Every operator of both phases.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let trees = self.map.iter().map(|input| &input.tree).chain(self.reduce.iter().map(|reduce| &reduce.tree));
        trees.flat_map(Node::walk)
    }
}
