//! Rows on their way through pipelines that are still open.

use itertools::Itertools;
use plan::stage::{MapInput, Node, Operator, Source, Splits, TableSource};
use plan::{Column, ColumnId, Expr, ExprKind, Projection};

use crate::estimate::Relation;
use crate::facts::{Buckets, ColumnSet};

pub struct Flow {
    /// Several after a UNION ALL. Each gets its own copy of the operators that follow.
    pub branches: Vec<Branch>,
    pub columns: Vec<Column>,
    pub relation: Relation,
    pub layout: Layout,
    /// Whether the query itself has sorted or distributed the rows.
    pub is_arranged: bool,
}

pub struct Branch {
    pub origin: Origin,
    /// From the root on; each will be the child of the one before.
    pub chain: Vec<Node>,
}

pub enum Origin {
    Map(Box<Source>),
    /// The reduce phase of a stage with this map phase.
    Reduce {
        map: Vec<MapInput>,
        reducers: Option<u32>,
    },
}

/// Which rows are sure to be in the same task.
pub enum Layout {
    Scattered,
    /// All of them.
    Single,
    /// Those that agree on the keys of the last shuffle. Each key is known by all of the columns that equal it.
    Hashed(Vec<Vec<ColumnId>>),
    /// Those of a bucket, if the scan is split by bucket; or why the table's buckets cannot be relied on.
    Bucketed(Result<Buckets, String>),
}

pub fn node(operator: Operator, columns: Vec<Column>, relation: &Relation) -> Node {
    Node { id: 0, operator, estimate: relation.size(&columns), columns, children: Vec::new() }
}

pub fn tree(chain: Vec<Node>) -> Node {
    let nest = |child, parent| Node { children: vec![child], ..parent };
    chain.into_iter().rev().reduce(nest).expect("a chain has a root")
}

/// The last node of a tree that is a chain.
pub fn last_node(node: &mut Node) -> &mut Node {
    if node.children.is_empty() { node } else { last_node(&mut node.children[0]) }
}

impl Flow {
    pub fn start(origin: Origin, root: Operator, columns: Vec<Column>, relation: Relation, layout: Layout) -> Self {
        let branch = Branch { origin, chain: vec![node(root, columns.clone(), &relation)] };
        Self { branches: vec![branch], columns, relation, layout, is_arranged: false }
    }

    pub fn read(source: Source, columns: Vec<Column>, relation: Relation, layout: Layout) -> Self {
        Self::start(Origin::Map(Box::new(source)), Operator::Source, columns, relation, layout)
    }

    /// Of flows that all have these columns.
    pub fn union(flows: Vec<Self>, columns: &[Column]) -> Self {
        let ids = columns.iter().map(|column| column.id).collect_vec();
        let (branches, relations): (Vec<_>, Vec<_>) = flows.into_iter().map(|it| (it.branches, it.relation)).unzip();
        Self {
            branches: branches.into_iter().flatten().collect(),
            columns: columns.to_vec(),
            relation: Relation::union(columns, relations.into_iter().map(|relation| (relation, ids.as_slice()))),
            layout: Layout::Scattered,
            is_arranged: false,
        }
    }

    /// Appends an operator. The flow's relation must already describe what it yields.
    pub fn push(&mut self, operator: Operator, columns: Vec<Column>) {
        let mut node = node(operator, columns.clone(), &self.relation);
        node.estimate.rows /= self.branches.len() as f64;
        node.estimate.bytes /= self.branches.len() as f64;
        let nodes = std::iter::repeat_n(node, self.branches.len());
        self.branches.iter_mut().zip(nodes).for_each(|(branch, node)| branch.chain.push(node));
        self.columns = columns;
    }

    pub fn filter(&mut self, predicate: Expr, needed: &ColumnSet) {
        for branch in &mut self.branches {
            if branch.chain.len() == 1
                && let Some(table) = branch.table()
            {
                table.filter = Some(Expr::and(table.filter.take().into_iter().chain([predicate.clone()])));
            }
        }
        self.push(Operator::Filter(predicate), self.columns_in(needed));
    }

    pub fn select(&mut self, projections: Vec<Projection>) {
        let (columns, exprs) = projections.into_iter().map(|it| (it.column, it.expr)).unzip();
        self.push(Operator::Select(exprs), columns);
    }

    /// Selects existing columns under new ids.
    pub fn rename<'a>(&mut self, columns: impl Iterator<Item = (&'a Column, ColumnId)>) {
        let projection = |(column, id): (&Column, _)| Projection {
            column: column.clone(),
            expr: Expr { kind: ExprKind::Column(id), ty: column.ty.clone() },
        };
        let projections = columns.map(projection).collect_vec();
        self.relation = self.relation.project(&projections);
        self.select(projections);
    }

    pub fn columns_in(&self, set: &ColumnSet) -> Vec<Column> {
        self.columns.iter().filter(|column| set.contains(column.id)).cloned().collect()
    }

    /// Whether the rows are a table's, in the order of its files, and depend on no other stage.
    pub fn is_plain_scan(&self) -> bool {
        let keeps_order =
            |node: &Node| matches!(node.operator, Operator::Source | Operator::Filter(_) | Operator::Select(_));
        matches!(&self.branches[..], [Branch { origin: Origin::Map(source), chain }]
            if matches!(**source, Source::Table(_)) && chain.iter().all(keeps_order))
    }

    /// Gives each of `tasks` map tasks whole buckets.
    pub fn split_by_bucket(&mut self, tasks: u32) {
        self.branches.iter_mut().filter_map(Branch::table).for_each(|table| table.splits = Splits::ByBucket(tasks));
    }
}

impl Branch {
    fn table(&mut self) -> Option<&mut TableSource> {
        let Origin::Map(source) = &mut self.origin else { return None };
        if let Source::Table(table) = &mut **source { Some(table) } else { None }
    }

    /// `None` for a branch in a reduce phase.
    pub fn into_map_input(self) -> Option<MapInput> {
        let Origin::Map(source) = self.origin else { return None };
        Some(MapInput { source: *source, tree: tree(self.chain) })
    }
}
