//! Bringing rows to their target in the arrangement that its files need.

use common::catalog::{Bucketing, Table};
use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::{FileSink, Node, Operator, Partitioning};
use plan::{Column, Output, Projection, SortKey, Target};

use super::Builder;
use super::flow::{Flow, Layout, Origin};
use crate::context::Rule;
use crate::facts::ColumnSet;

const BUCKET_COPY: Rule = Rule::optional("BucketingSortingReduceSinkOptimizer", &settings::BUCKET_COPY);
const SORTED_PARTITIONS: Rule = Rule::always("SortedDynPartitionOptimizer");

/// A task that writes to more partitions than this at once has too little memory for each.
const MOST_OPEN_PARTITIONS: f64 = 100.0;

/// NULL comes first in ascending order, as in Hive's sorted tables.
fn sort_key(column: &Column, descending: bool) -> SortKey {
    SortKey { expr: column.expr(), descending, nulls_first: !descending }
}

impl Builder<'_, '_> {
    pub(super) fn write(&mut self, mut flow: Flow, index: usize, output: &Output) {
        let needed: ColumnSet = output.columns.iter().map(|column| column.id).collect();
        // As in Hive, a Select Operator shows what is written. It copies nothing.
        let names_its_columns =
            |node: &Node| matches!(node.operator, Operator::Select(_) | Operator::GroupBy(_) | Operator::Limit { .. });
        if !flow.is_arranged && !flow.branches[0].chain.last().is_some_and(names_its_columns) {
            flow.select(output.columns.iter().unique_by(|column| column.id).map(Projection::keep).collect());
        }
        let mut clustered = false;
        if let Target::Table(target) = &output.target {
            let (data, dynamic) = output.columns.split_at(target.table.storage.columns.len());
            match &target.table.storage.bucketing {
                Some(bucketing) => {
                    (flow, clustered) = self.send_to_buckets(flow, &target.table, bucketing, data, dynamic)
                }
                None if self.has_many_partitions(&flow, dynamic) => {
                    self.context.fired(SORTED_PARTITIONS, "");
                    let keys = Partitioning::Hash(dynamic.iter().map(Column::expr).collect());
                    flow = self.shuffle(flow, keys, dynamic.iter().map(|it| sort_key(it, false)).collect(), &needed);
                    clustered = true;
                }
                None => {}
            }
        }
        // One stage writes all of a target's files.
        if flow.branches.len() > 1 {
            let columns = flow.columns_in(&needed);
            self.move_to_map_phase(&mut flow, &columns);
        }
        self.close(flow, Operator::FileSink(FileSink { output: index, clustered }), output.columns.clone());
    }

    fn has_many_partitions(&self, flow: &Flow, dynamic: &[Column]) -> bool {
        let partitions = || flow.relation.groups(&dynamic.iter().map(Column::expr).collect_vec());
        !dynamic.is_empty()
            && !flow.is_arranged
            && match self.context.setting(&settings::SORT_DYNAMIC_PARTITIONS) {
                ..0 => false,
                0 => partitions() > MOST_OPEN_PARTITIONS,
                1 => true,
                most => partitions() > most as f64,
            }
    }

    /// One task for each bucket, with its rows in the table's order. Returns whether they come partition by partition.
    fn send_to_buckets(
        &mut self,
        mut flow: Flow,
        table: &Table,
        bucketing: &Bucketing,
        data: &[Column],
        dynamic: &[Column],
    ) -> (Flow, bool) {
        let column = |name: &str| {
            let mut columns = table.storage.columns.iter().zip(data);
            columns.find(|(field, _)| field.name.eq_ignore_ascii_case(name)).map(|(_, column)| column)
        };
        let keys = bucketing.columns.iter().filter_map(|name| column(name)).collect_vec();
        let order = bucketing.sorted_by.iter().filter_map(|it| Some(sort_key(column(&it.name)?, it.descending)));
        let order = order.collect_vec();

        if let Layout::Bucketed(Ok(own)) = &flow.layout
            && self.context.enabled(BUCKET_COPY)
        {
            let own_order = own.sorted_by.iter().map(|(column, descending)| sort_key(column, *descending));
            let is_sorted = own.one_file_each && flow.is_plain_scan() && own_order.collect_vec().starts_with(&order);
            if (own.count, own.version) != (bucketing.buckets, table.bucket_version())
                || !own.columns.iter().map(|it| it.id).eq(keys.iter().map(|it| it.id))
            {
                self.context.declined(BUCKET_COPY, format_args!("{} is bucketed in another way", table.name));
            } else if !order.is_empty() && !is_sorted {
                self.context.declined(BUCKET_COPY, format_args!("the rows are not in the order of {}", table.name));
            } else {
                self.context.fired(BUCKET_COPY, format_args!("{} is written bucket by bucket", table.name));
                flow.split_by_bucket(bucketing.buckets);
                return (flow, dynamic.is_empty());
            }
        }

        let keys = keys.into_iter().map(Column::expr).collect();
        let number = functions::bucket_number(keys, table.bucket_version(), bucketing.buckets);
        let order = dynamic.iter().map(|column| sort_key(column, false)).chain(order).collect();
        let needed = data.iter().chain(dynamic).map(|column| column.id).collect();
        let mut flow = self.shuffle(flow, Partitioning::Number(number), order, &needed);
        if let Origin::Reduce { reducers, .. } = &mut flow.branches[0].origin {
            *reducers = Some(bucketing.buckets);
        }
        (flow, true)
    }
}
