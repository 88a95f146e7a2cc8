//! The method of each join.
//!
//! A map join hashes the smaller side once for all tasks, whatever the kind of join, so a chain of joins is one
//! pipeline. If that side is too large, bucketed tables are joined bucket by bucket, and anything else is shuffled
//! into a common join. A hashed side that turns out too large makes the engine fall back on partitioning both sides.

use common::Result;
use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::{
    CommonJoin, HashTableSink, HashedInput, JoinCondition, JoinKey, MapInput, MapJoin, Operator, Partitioning,
    ReduceSink,
};
use plan::{Column, ColumnId, Expr, Join, JoinHint, JoinKind, Side};

use super::Builder;
use super::flow::{Branch, Flow, Layout, Origin};
use crate::context::Rule;
use crate::estimate::Relation;
use crate::facts::{ColumnSet, describe, has_at_most_one_row, join_keys, pads, side_of};

const MAP_JOIN: Rule = Rule::optional("MapJoin", &settings::AUTO_MAP_JOIN);
const HINT: Rule = Rule::always("MapJoinHint");
const MERGE_JOINS: Rule = Rule::optional("MergeJoins", &settings::MERGE_JOINS);
const SKEW_JOIN: Rule = Rule::optional("SkewJoin", &settings::SKEW_JOIN);

/// Bytes that a hash table takes for each row, beside the row.
const TABLE_OVERHEAD: f64 = 16.0;

/// One input of a join.
pub struct Input {
    pub flow: Flow,
    pub name: String,
    /// The columns that hold its keys.
    pub keys: Vec<Column>,
}

/// A join whose inputs have been lowered.
pub struct Joining {
    /// The left one and the right one.
    pub inputs: [Input; 2],
    pub kind: JoinKind,
    pub null_safe: Vec<bool>,
    pub residual: Option<Expr>,
    /// The columns that the join itself or anything above it reads.
    pub read: ColumnSet,
    pub columns: Vec<Column>,
    pub relation: Relation,
}

impl Joining {
    pub fn input(&self, side: Side) -> &Input {
        &self.inputs[side as usize]
    }

    pub fn condition(&self) -> JoinCondition {
        let keys = itertools::izip!(&self.inputs[0].keys, &self.inputs[1].keys, &self.null_safe);
        let keys = keys.map(|(left, right, &null_safe)| JoinKey { left: left.expr(), right: right.expr(), null_safe });
        JoinCondition { kind: self.kind, keys: keys.collect(), residual: self.residual.clone() }
    }

    /// Puts the keys at these positions first, in this order.
    pub fn lead_with_keys(&mut self, leading: &[usize]) {
        let order = leading.iter().copied().chain(0..self.null_safe.len()).unique().collect_vec();
        self.null_safe = order.iter().map(|&at| self.null_safe[at]).collect();
        self.inputs.iter_mut().for_each(|it| it.keys = order.iter().map(|&at| it.keys[at].clone()).collect());
    }

    fn hashed_bytes(&self, side: Side) -> f64 {
        let flow = &self.input(side).flow;
        flow.relation.size(&flow.columns_in(&self.read)).bytes + flow.relation.rows * TABLE_OVERHEAD
    }

    pub fn name(&self) -> String {
        format!("{} with {}", self.inputs[0].name, self.inputs[1].name)
    }
}

/// The hashed input and the streamed one.
pub fn by_role([left, right]: [Input; 2], hashed: Side) -> (Input, Input) {
    if hashed == Side::Left { (left, right) } else { (right, left) }
}

impl<'a> Builder<'a, '_> {
    pub(super) fn join(&mut self, join: &'a Join, needed: &ColumnSet) -> Result<Flow> {
        let (keys, residual) = join_keys(join);
        let mut joining = self.lower_inputs(join, &keys, residual, needed)?;
        if keys.is_empty() && !has_at_most_one_row(&join.left) && !has_at_most_one_row(&join.right) {
            self.context.warnings.push(format!("Warning: the join of {} is a cross product", joining.name()));
        }
        self.runtime_filters.offer_known_bounds(join, &keys, &self.context.estimator);

        let smaller =
            if joining.hashed_bytes(Side::Left) < joining.hashed_bytes(Side::Right) { Side::Left } else { Side::Right };
        let (hashed, is_hinted) = match join.hint {
            Some(JoinHint::Hash(side)) if !self.context.setting(&settings::IGNORE_MAP_JOIN_HINT) => (side, true),
            Some(JoinHint::Stream(side)) => (side.other(), false),
            _ => (smaller, false),
        };
        let refusal = if is_hinted { None } else { self.why_no_map_join(&joining, hashed) };
        if let Some(bucket_join) = self.plan_bucket_join(&mut joining, is_hinted, refusal.is_some())? {
            return Ok(self.bucket_join(joining, hashed, bucket_join));
        }
        match refusal {
            None => {
                let (rule, table) = (if is_hinted { HINT } else { MAP_JOIN }, &joining.input(hashed).name);
                self.context.fired(rule, format_args!("{table} is hashed for {}", joining.input(hashed.other()).name));
                Ok(self.map_join(join, &keys, joining, hashed))
            }
            Some(why) => {
                self.context.declined(MAP_JOIN, format_args!("{}: {why}", joining.name()));
                let streamed = if let Some(JoinHint::Stream(side)) = join.hint { Some(side) } else { None };
                Ok(self.common_join(joining, streamed))
            }
        }
    }

    fn lower_inputs(
        &mut self,
        join: &'a Join,
        keys: &[JoinKey],
        residual: Vec<Expr>,
        needed: &ColumnSet,
    ) -> Result<Joining> {
        let below = needed.with_read_by([&join.condition]);
        let mut lower = |side| -> Result<Input> {
            let mut flow = self.lower(side_of(join, side), &below)?;
            let keys = self.compute(&mut flow, keys.iter().map(|key| key.of(side)));
            Ok(Input { flow, keys, name: describe(side_of(join, side)) })
        };
        let inputs = [lower(Side::Left)?, lower(Side::Right)?];
        let mut read = needed.with_read_by(&residual);
        read.extend(inputs.iter().flat_map(|input| &input.keys).map(|key| key.id));
        let yielded = if join.kind.yields_right_columns() { &inputs[..] } else { &inputs[..1] };
        Ok(Joining {
            kind: join.kind,
            null_safe: keys.iter().map(|key| key.null_safe).collect(),
            read,
            columns: yielded.iter().flat_map(|input| input.flow.columns_in(needed)).collect(),
            relation: inputs[0].flow.relation.clone().joined(
                inputs[1].flow.relation.clone(),
                join.kind,
                keys,
                &residual,
            ),
            residual: (!residual.is_empty()).then(|| Expr::and(residual)),
            inputs,
        })
    }

    fn why_no_map_join(&self, joining: &Joining, hashed: Side) -> Option<String> {
        // The size of anything but a table's own rows is a guess, and the engine has a backup if it is too low.
        let share = if joining.input(hashed).flow.is_plain_scan() { 4 } else { 1 };
        let limit = self.context.env.settings.explicit(&settings::MAP_JOIN_BYTES);
        let (limit, bytes) = (limit.map_or(self.context.memory_limit / share, |it| it.0), joining.hashed_bytes(hashed));
        if !self.context.enabled(MAP_JOIN) {
            Some("the setting is off".to_owned())
        } else if bytes > limit as f64 && !joining.null_safe.is_empty() {
            Some(format!(
                "{} is expected to take {bytes:.0} bytes, and the limit is {limit}",
                joining.input(hashed).name
            ))
        } else {
            None
        }
    }

    fn map_join(&mut self, join: &Join, keys: &[JoinKey], joining: Joining, hashed: Side) -> Flow {
        let condition = joining.condition();
        let Joining { inputs, kind, null_safe, read, columns, relation, .. } = joining;
        let (table, streamed) = by_role(inputs, hashed);
        let dataset = self.new_dataset();
        self.runtime_filters.offer_table(join, keys, hashed, dataset, &table, &self.context.estimator);

        let table_keys = table.keys.iter().map(Column::expr).collect();
        let sink = HashTableSink { dataset, keys: table_keys, null_safe, alias: table.name.into() };
        let table = self.single_branch(table.flow, &read);
        let hashed_columns = table.columns_in(&read);
        self.close(table, Operator::HashTableSink(sink), hashed_columns.clone());

        // One operator must see all streamed rows to know which hashed rows have a match.
        let tracks_matches = kind.preserves(hashed) || (kind == JoinKind::LeftSemi && hashed == Side::Left);
        let flow = if tracks_matches { self.single_branch(streamed.flow, &read) } else { streamed.flow };
        // Its backup reorders rows, and the last task yields the hashed rows that stand alone.
        let mut flow = Flow { relation, layout: Layout::Scattered, is_arranged: false, ..flow };
        let table = HashedInput::Shared(dataset);
        flow.push(Operator::MapJoin(MapJoin { condition, hashed, table, hashed_columns }), columns);
        flow
    }

    fn common_join(&mut self, mut joining: Joining, streamed: Option<Side>) -> Flow {
        let merges = self.prepare_merge(&mut joining);
        let condition = joining.condition();
        let Joining { inputs: [left, right], kind, null_safe, read, columns, relation, .. } = joining;
        let own_keys = |input: &Input| input.keys.iter().map(|key| vec![key.id]).collect_vec();
        let (mut left_keys, right_keys) = (own_keys(&left), own_keys(&right));

        let (mut map, mut operator) = if merges {
            let Flow { mut branches, layout: Layout::Hashed(keys), .. } = left.flow else { unreachable!("it merges") };
            let Branch { origin: Origin::Reduce { map, .. }, mut chain } = branches.remove(0) else {
                unreachable!("it merges")
            };
            let Operator::Join(operator) = chain.remove(0).operator else { unreachable!("it merges") };
            left_keys = keys;
            (map, operator)
        } else {
            let (map, columns) = self.send_join_input(left, 0, kind.preserves(Side::Left), &null_safe, &read);
            let handle_skew = self.context.enabled(SKEW_JOIN) && !null_safe.is_empty();
            if handle_skew {
                self.context.fired(SKEW_JOIN, "");
            }
            (
                map,
                CommonJoin { inputs: vec![columns], steps: Vec::new(), streamed: None, may_spread: true, handle_skew },
            )
        };
        let tag = operator.inputs.len();
        let (right_map, right_columns) =
            self.send_join_input(right, tag, kind.preserves(Side::Right), &null_safe, &read);
        map.extend(right_map);
        operator.inputs.push(right_columns);
        operator.steps.push(condition);
        operator.streamed = match streamed {
            Some(Side::Right) => Some(tag),
            Some(Side::Left) => operator.streamed.or(Some(0)),
            None => operator.streamed,
        };

        let never_padded = |side| !pads(kind, side) && (side == Side::Left || kind.yields_right_columns());
        let equal_columns = |(left, right): (Vec<ColumnId>, Vec<ColumnId>)| {
            let sides = [(Side::Left, left), (Side::Right, right)].into_iter();
            sides.filter(|(side, _)| never_padded(*side)).flat_map(|(_, ids)| ids).collect()
        };
        let (layout, reducers) = match left_keys.is_empty() {
            true => (Layout::Scattered, Some(1)),
            false => (Layout::Hashed(left_keys.into_iter().zip(right_keys).map(equal_columns).collect()), None),
        };
        Flow::start(Origin::Reduce { map, reducers }, Operator::Join(operator), columns, relation, layout)
    }

    /// Whether the join can be one more step of a common join on the same keys. If so, that is its left input and
    /// its keys are in that join's order.
    fn prepare_merge(&mut self, joining: &mut Joining) -> bool {
        let key_order = |Input { flow, keys, .. }: &Input| {
            let (Layout::Hashed(own), [Branch { chain, .. }]) = (&flow.layout, &flow.branches[..]) else { return None };
            let [plan::stage::Node { operator: Operator::Join(join), .. }] = &chain[..] else { return None };
            let order: Vec<_> =
                own.iter().map(|ids| keys.iter().position(|key| ids.contains(&key.id))).collect::<Option<_>>()?;
            let is_plain = join.steps.iter().flat_map(|step| &step.keys).all(|key| !key.null_safe);
            (is_plain && order.len() == keys.len() && order.iter().all_unique()).then_some(order)
        };
        if !self.context.enabled(MERGE_JOINS) || joining.null_safe.contains(&true) {
            return false;
        }
        let mut order = key_order(&joining.inputs[0]);
        if order.is_none() && joining.kind == JoinKind::Inner {
            order = key_order(&joining.inputs[1]).inspect(|_| joining.inputs.swap(0, 1));
        }
        let Some(order) = order else { return false };
        joining.lead_with_keys(&order);
        self.context.fired(MERGE_JOINS, joining.name());
        true
    }

    /// Rows whose key is NULL are dropped before the shuffle, unless the join keeps or matches them.
    fn send_join_input(
        &mut self,
        Input { mut flow, keys, .. }: Input,
        tag: usize,
        is_preserved: bool,
        null_safe: &[bool],
        read: &ColumnSet,
    ) -> (Vec<MapInput>, Vec<Column>) {
        let strict_keys = keys.iter().zip(null_safe).filter(|(_, null_safe)| !is_preserved && !**null_safe);
        let has_value = strict_keys.map(|(key, _)| Expr::predicate("isnotnull", vec![key.expr()])).collect_vec();
        if !has_value.is_empty() {
            flow.filter(Expr::and(has_value), read);
        }
        let columns = flow.columns_in(read);
        let partitioning = Partitioning::Hash(keys.iter().map(Column::expr).collect());
        (self.send(flow, ReduceSink { tag, partitioning, order: Vec::new() }, columns.clone()), columns)
    }
}
