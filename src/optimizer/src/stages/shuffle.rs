//! Moving rows between tasks, and knowing when there is no need to.

use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::{Dataset, MapInput, Operator, Partitioning, Reduce, ReduceSink, Source, Stage};
use plan::{Column, ColumnId, SortKey};

use super::flow::{Branch, Flow, Layout, Origin, last_node, node, tree};
use super::{Builder, Stored};
use crate::context::Rule;
use crate::facts::ColumnSet;

const DEDUPLICATION: Rule = Rule::optional("ReduceSinkDeDuplication", &settings::DEDUPLICATE_SHUFFLES);
const CORRELATION: Rule = Rule::optional("CorrelationOptimizer", &settings::CORRELATION);
const BUCKET_GROUP_BY: Rule = Rule::optional("GroupByOptimizer", &settings::BUCKET_GROUP_BY);

/// Up to this many rows, it does not matter that fewer buckets than threads leave some threads idle.
const FEW_ROWS: f64 = 100_000.0;

impl Stored {
    pub fn read(self) -> Flow {
        Flow::read(Source::Dataset(self.dataset), self.columns, self.relation, Layout::Scattered)
    }
}

fn is_map(branch: &Branch) -> bool {
    matches!(branch.origin, Origin::Map(_))
}

impl Builder<'_, '_> {
    pub(super) fn new_dataset(&mut self) -> Dataset {
        self.datasets += 1;
        Dataset(self.datasets)
    }

    /// Ends the flow in a sink, which closes its stages.
    pub(super) fn close(&mut self, mut flow: Flow, sink: Operator, columns: Vec<Column>) {
        flow.push(sink, columns);
        self.close_branches(flow.branches);
    }

    fn close_branches(&mut self, branches: Vec<Branch>) {
        let stage = |map, reduce| Stage { id: 0, depends_on: Vec::new(), map, reduce, fetch: self.is_fetch };
        let mut map_only = Vec::new();
        for Branch { origin, chain } in branches {
            match origin {
                Origin::Map(source) => map_only.push(MapInput { source: *source, tree: tree(chain) }),
                Origin::Reduce { map, reducers } => {
                    self.stages.push(stage(map, Some(Reduce { reducers, tree: tree(chain) })));
                }
            }
        }
        if !map_only.is_empty() {
            self.stages.push(stage(map_only, None));
        }
    }

    /// Writes the needed columns to a dataset.
    pub(super) fn store(&mut self, flow: Flow, needed: &ColumnSet) -> Stored {
        let stored =
            Stored { dataset: self.new_dataset(), columns: flow.columns_in(needed), relation: flow.relation.clone() };
        self.close(flow, Operator::DatasetSink(stored.dataset), stored.columns.clone());
        stored
    }

    /// For an operator that must exist once, however many branches a union has.
    pub(super) fn single_branch(&mut self, flow: Flow, needed: &ColumnSet) -> Flow {
        if flow.branches.len() == 1 { flow } else { self.store(flow, needed).read() }
    }

    /// Brings all branches into one map phase, by way of a dataset for those in a reduce phase.
    pub(super) fn move_to_map_phase(&mut self, flow: &mut Flow, columns: &[Column]) {
        let mut reducing = flow.branches.extract_if(.., |branch| !is_map(branch)).collect_vec();
        if reducing.is_empty() {
            return;
        }
        let dataset = self.new_dataset();
        for branch in &mut reducing {
            branch.chain.push(node(Operator::DatasetSink(dataset), columns.to_vec(), &flow.relation));
        }
        self.close_branches(reducing);
        let chain = vec![node(Operator::Source, columns.to_vec(), &flow.relation)];
        flow.branches.push(Branch { origin: Origin::Map(Box::new(Source::Dataset(dataset))), chain });
    }

    /// The map inputs that send these columns of the flow into a shuffle.
    pub(super) fn send(&mut self, mut flow: Flow, sink: ReduceSink, columns: Vec<Column>) -> Vec<MapInput> {
        self.move_to_map_phase(&mut flow, &columns);
        flow.push(Operator::ReduceSink(sink), columns);
        flow.branches.into_iter().filter_map(Branch::into_map_input).collect()
    }

    /// The rows as the reducers get them: the needed columns, and those that the shuffle itself reads.
    pub(super) fn shuffle(
        &mut self,
        flow: Flow,
        partitioning: Partitioning,
        order: Vec<SortKey>,
        needed: &ColumnSet,
    ) -> Flow {
        let (keys, layout) = match &partitioning {
            Partitioning::Total => (&[][..], Layout::Single),
            Partitioning::Hash(keys) if keys.is_empty() => (&[][..], Layout::Single),
            Partitioning::Hash(keys) => {
                (&keys[..], Layout::Hashed(keys.iter().map(|key| key.as_column().into_iter().collect()).collect()))
            }
            Partitioning::Number(number) => (std::slice::from_ref(number), Layout::Scattered),
            Partitioning::Random => (&[][..], Layout::Scattered),
        };
        let columns = flow.columns_in(&needed.with_read_by(keys.iter().chain(order.iter().map(|key| &key.expr))));
        let (relation, reducers) = (flow.relation.clone(), matches!(layout, Layout::Single).then_some(1));
        let map = self.send(flow, ReduceSink { tag: 0, partitioning, order }, columns.clone());
        Flow::start(Origin::Reduce { map, reducers }, Operator::Source, columns, relation, layout)
    }

    pub(super) fn shuffle_by(&mut self, flow: Flow, keys: &[Column], needed: &ColumnSet) -> Flow {
        self.shuffle(flow, Partitioning::Hash(keys.iter().map(Column::expr).collect()), Vec::new(), needed)
    }

    /// Whether rows that agree on `keys` are in one task already. If so, the flow is from now on relied on for that.
    pub(super) fn rely_on_grouping(&mut self, flow: &mut Flow, keys: &ColumnSet) -> bool {
        match &flow.layout {
            Layout::Single => true,
            Layout::Hashed(own) if own.iter().all(|key| has_any(key, keys)) => {
                let root = &mut flow.branches[0].chain[0].operator;
                let rule = if matches!(root, Operator::Join(_)) { CORRELATION } else { DEDUPLICATION };
                if !self.context.enabled(rule) {
                    return false;
                }
                if let Operator::Join(join) = root {
                    (join.may_spread, join.handle_skew) = (false, false);
                }
                self.context.fired(rule, "");
                true
            }
            Layout::Bucketed(_) => self.rely_on_buckets(flow, keys),
            _ => false,
        }
    }

    fn rely_on_buckets(&mut self, flow: &mut Flow, keys: &ColumnSet) -> bool {
        let Layout::Bucketed(buckets) = &flow.layout else { return false };
        if !self.context.enabled(BUCKET_GROUP_BY) || !flow.columns.iter().any(|column| keys.contains(column.id)) {
            return false;
        }
        let threads = self.context.threads;
        let wants_threads = flow.relation.rows > FEW_ROWS && !self.context.requested(BUCKET_GROUP_BY);
        let tasks = buckets.as_ref().map_err(String::clone).and_then(|buckets| {
            match buckets.columns.iter().find(|column| !keys.contains(column.id)) {
                Some(column) => Err(format!("the keys lack the bucket column {}", column.name)),
                None if wants_threads && (buckets.count as usize) < threads => {
                    Err(format!("{} buckets would not keep {threads} threads busy", buckets.count))
                }
                None => Ok(buckets.count),
            }
        });
        match &tasks {
            Ok(tasks) => {
                flow.split_by_bucket(*tasks);
                self.context.fired(BUCKET_GROUP_BY, format_args!("{tasks} buckets are aggregated without a shuffle"));
            }
            Err(why) => self.context.declined(BUCKET_GROUP_BY, why),
        }
        tasks.is_ok()
    }

    /// Makes the shuffle that the flow came through use only those of its keys that are among `keys`, if any are.
    /// What was together stays together, and a second shuffle of all the rows is saved.
    pub(super) fn coarsen_shuffle(&mut self, flow: &mut Flow, keys: &ColumnSet) -> bool {
        let Layout::Hashed(own) = &mut flow.layout else { return false };
        let Branch { origin: Origin::Reduce { map, .. }, chain } = &mut flow.branches[0] else { return false };
        let is_join = matches!(chain[0].operator, Operator::Join(_));
        if is_join || flow.is_arranged || !own.iter().any(|key| has_any(key, keys)) {
            return false;
        }
        if !self.context.enabled(DEDUPLICATION) {
            return false;
        }
        own.retain(|key| has_any(key, keys));
        for input in map {
            if let Operator::ReduceSink(ReduceSink { partitioning: Partitioning::Hash(exprs), .. }) =
                &mut last_node(&mut input.tree).operator
            {
                exprs.retain(|expr| keys.covers(expr));
            }
        }
        self.context.fired(DEDUPLICATION, "");
        true
    }
}

fn has_any(ids: &[ColumnId], set: &ColumnSet) -> bool {
    ids.iter().any(|id| set.contains(*id))
}
