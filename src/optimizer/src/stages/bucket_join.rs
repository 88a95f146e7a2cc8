//! Joins two bucketed tables bucket by bucket, without a shuffle (Hive's BucketMapJoinOptimizer), and by merging if
//! their files are sorted by the keys too (its SortedMergeBucketMapJoinOptimizer).
//!
//! With 4 and 8 buckets there are 4 tasks, and task 1 joins bucket 1 of one table with buckets 1 and 5 of the other.

use common::settings::optimizer as settings;
use common::{Code, Error, Result};
use plan::stage::{HashedInput, MapJoin, Operator};
use plan::{Column, Projection, Side};

use super::Builder;
use super::flow::{Flow, Layout};
use super::join::{Input, Joining, by_role};
use crate::context::Rule;
use crate::facts::{Buckets, pads};

const BUCKET_JOIN: Rule = Rule::optional("BucketMapJoin", &settings::BUCKET_MAP_JOIN);
const MERGE_JOIN: Rule = Rule::optional("SortMergeBucketJoin", &settings::SORT_MERGE_JOIN);

const NO_MERGE_JOIN: Code = Code(10135);
const NO_BUCKET_JOIN: Code = Code(10136);

pub struct BucketJoin {
    tasks: u32,
    sorted: bool,
}

impl Builder<'_, '_> {
    /// A shared hash table is faster when it fits, and filters scans, so by default buckets are for when it does not.
    pub(super) fn plan_bucket_join(
        &mut self,
        joining: &mut Joining,
        is_hinted: bool,
        would_shuffle: bool,
    ) -> Result<Option<BucketJoin>> {
        let is_wanted =
            |rule| self.context.enabled(rule) && (is_hinted || would_shuffle || self.context.requested(rule));
        let (wants_buckets, wants_merge) = (is_wanted(BUCKET_JOIN), is_wanted(MERGE_JOIN));
        let is_bucketed = joining.inputs.iter().any(|input| matches!(input.flow.layout, Layout::Bucketed(_)));
        if !is_bucketed && !is_hinted {
            return Ok(None);
        }
        let tasks = bucket_tasks(joining);
        let order = tasks.clone().and_then(|_| merge_order(joining));
        let checks = [
            (&settings::ENFORCE_BUCKET_MAP_JOIN, NO_BUCKET_JOIN, "Bucketed mapjoin", tasks.as_ref().err()),
            (&settings::ENFORCE_SORT_MERGE_JOIN, NO_MERGE_JOIN, "Sort merge bucketed join", order.as_ref().err()),
        ];
        for (enforced, code, method, obstacle) in checks {
            if let Some(why) = obstacle.filter(|_| is_hinted && self.context.setting(enforced)) {
                let setting = enforced.definition.name;
                return Err(Error::semantic(
                    code,
                    format!("{method} cannot be performed, and {setting} is set: {why}"),
                ));
            }
        }

        let (name, sorted) = (joining.name(), wants_merge && order.is_ok());
        match (&tasks, &order) {
            (Err(why), _) if is_bucketed => self.context.declined(BUCKET_JOIN, format_args!("{name}: {why}")),
            (Ok(_), _) if !sorted && !wants_buckets && self.context.enabled(BUCKET_JOIN) => {
                self.context.declined(BUCKET_JOIN, format_args!("{name}: one shared hash table fits in memory"));
            }
            (Ok(_), Err(why)) if wants_merge => self.context.declined(MERGE_JOIN, format_args!("{name}: {why}")),
            _ => {}
        }
        let Some(tasks) = tasks.ok().filter(|_| sorted || wants_buckets) else { return Ok(None) };
        joining.lead_with_keys(&order.unwrap_or_default());
        self.context.fired(if sorted { MERGE_JOIN } else { BUCKET_JOIN }, format_args!("{name} in {tasks} tasks"));
        Ok(Some(BucketJoin { tasks, sorted }))
    }

    pub(super) fn bucket_join(
        &mut self,
        joining: Joining,
        hashed: Side,
        BucketJoin { tasks, sorted }: BucketJoin,
    ) -> Flow {
        let condition = joining.condition();
        let Joining { inputs, kind, read, columns, relation, .. } = joining;
        let (Input { flow: mut table, .. }, Input { mut flow, .. }) = by_role(inputs, hashed);
        let hashed_columns = table.columns_in(&read);
        if hashed_columns.len() < table.columns.len() {
            table.select(hashed_columns.iter().map(Projection::keep).collect());
        }
        table.split_by_bucket(tasks);
        flow.split_by_bucket(tasks);
        flow.layout = match flow.layout {
            Layout::Bucketed(Ok(buckets)) if !pads(kind, hashed.other()) => {
                Layout::Bucketed(Ok(Buckets { count: tasks, sorted_by: Vec::new(), ..buckets }))
            }
            _ => Layout::Scattered,
        };
        flow.relation = relation;
        let input = Box::new(table.branches.remove(0).into_map_input().expect("a plain scan is in a map phase"));
        let table = HashedInput::Bucket { input, sorted };
        flow.push(Operator::MapJoin(MapJoin { condition, hashed, table, hashed_columns }), columns);
        flow
    }
}

fn buckets_of(Input { flow, name, .. }: &Input) -> Result<&Buckets, String> {
    match &flow.layout {
        Layout::Bucketed(buckets) if flow.is_plain_scan() => buckets.as_ref().map_err(String::clone),
        _ => Err(format!("{name} is not a bucketed table")),
    }
}

/// The position of the join key that equates these two columns.
fn key_of(joining: &Joining, left: &Column, right: &Column) -> Option<usize> {
    let mut keys = joining.inputs[0].keys.iter().zip(&joining.inputs[1].keys);
    keys.position(|keys| (keys.0.id, keys.1.id) == (left.id, right.id))
}

fn bucket_tasks(joining: &Joining) -> Result<u32, String> {
    let (left, right) = (buckets_of(&joining.inputs[0])?, buckets_of(&joining.inputs[1])?);
    let mut pairs = left.columns.iter().zip(&right.columns);
    if left.columns.len() != right.columns.len() {
        Err("the tables have different numbers of bucket columns".to_owned())
    } else if let Some((a, b)) = pairs.clone().find(|(a, b)| a.ty != b.ty) {
        Err(format!("the bucket columns have the types {} and {}", a.ty, b.ty))
    } else if let Some((a, b)) = pairs.find(|(a, b)| key_of(joining, a, b).is_none()) {
        Err(format!("the join does not equate the bucket columns {} and {}", a.name, b.name))
    } else if left.version != right.version {
        Err("the tables have different bucketing versions".to_owned())
    } else if left.count % right.count != 0 && right.count % left.count != 0 {
        Err(format!("bucket counts {} and {} do not divide", left.count, right.count))
    } else {
        Ok(left.count.min(right.count))
    }
}

/// The positions of the join's keys, in the order in which both tables are sorted by them.
fn merge_order(joining: &Joining) -> Result<Vec<usize>, String> {
    let (left, right) = (buckets_of(&joining.inputs[0])?, buckets_of(&joining.inputs[1])?);
    let ascending = left.sorted_by.iter().zip(&right.sorted_by).take_while(|(a, b)| !a.1 && !b.1);
    let order: Vec<_> = ascending.map_while(|(a, b)| key_of(joining, &a.0, &b.0)).collect();
    match order.len() == joining.null_safe.len() {
        true => Ok(order),
        false => Err("the keys are not the leading ascending sort columns of both tables".to_owned()),
    }
}
