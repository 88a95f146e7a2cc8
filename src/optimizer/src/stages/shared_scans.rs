//! Scans a table once for all the branches that read it: those of a multi-insert, a union or a self-join.
//!
//! A scan with a filter of its own skips blocks and decodes few columns of a columnar file, which a shared scan cannot
//! do, so there the branches keep their scans.

use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::{Dataset, GroupBy, GroupByMode, MapInput, Node, Operator, Source, Splits, Stage, TableSource};

use super::flow::last_node;
use super::graph::reads;
use crate::context::{Context, Rule};
use crate::facts::read_the_same_files;

const RULE: Rule = Rule::optional("SharedScan", &settings::SHARED_WORK);

/// `datasets` is the highest number of a dataset so far.
pub fn merge(stages: &mut Vec<Stage>, datasets: &mut u32, context: &mut Context) {
    if !context.enabled(RULE) {
        return;
    }
    let mut next = 1;
    while next < stages.len() {
        let (earlier, later) = stages.split_at_mut(next);
        if let Some(host) = earlier.iter_mut().find(|host| can_move_into(host, &later[0])) {
            move_map_phase(host, &mut later[0], datasets);
        }
        if stages[next].map.is_empty() {
            stages.remove(next);
        } else {
            next += 1;
        }
    }
    for stage in stages {
        for input in std::mem::take(&mut stage.map) {
            match stage.map.iter_mut().find(|host| read_the_same(host, &input)) {
                Some(host) => attach(host, input, context),
                None => stage.map.push(input),
            }
        }
    }
}

fn shareable(input: &MapInput) -> Option<&TableSource> {
    let Source::Table(table) = &input.source else { return None };
    let format = table.scan.table.storage.input_format.to_ascii_lowercase();
    let is_columnar = format.contains("parquet") || format.contains("orc");
    let is_filtered = input.tree.children.iter().any(|child| matches!(child.operator, Operator::Filter(_)));
    let stops_early = input.tree.walk().iter().any(|node| matches!(node.operator, Operator::Limit { .. }));
    let is_plain = table.runtime_filters.is_empty() && table.splits == Splits::Any && table.scan.sample.is_none();
    (is_plain && !stops_early && !(is_columnar && is_filtered)).then_some(table)
}

fn read_the_same(a: &MapInput, b: &MapInput) -> bool {
    let (Source::Table(first), Source::Table(second)) = (&a.source, &b.source) else { return false };
    first.scan.table.name == second.scan.table.name
        && shareable(a).and(shareable(b)).is_some()
        && read_the_same_files(&first.scan, &second.scan)
}

/// Stages that wait for nothing can be one. A stage has one shuffle, so if both have one, the guest's rows take a
/// detour through a dataset, which pays only once they are aggregated.
fn can_move_into(host: &Stage, guest: &Stage) -> bool {
    let ([first, ..], [only]) = (&host.map[..], &guest.map[..]) else { return false };
    let is_aggregated =
        |node: &&Node| matches!(node.operator, Operator::GroupBy(GroupBy { mode: GroupByMode::Hash, .. }));
    let is_independent = |stage: &Stage| {
        reads(stage).is_empty() && !stage.nodes().any(|node| matches!(node.operator, Operator::HashTableSink(_)))
    };
    read_the_same(first, only)
        && is_independent(host)
        && is_independent(guest)
        && (host.reduce.is_none() || guest.reduce.is_none() || only.tree.walk().iter().any(is_aggregated))
}

fn move_map_phase(host: &mut Stage, guest: &mut Stage, datasets: &mut u32) {
    let mut input = guest.map.remove(0);
    if host.reduce.is_none() {
        host.reduce = guest.reduce.take();
    } else if guest.reduce.is_some() {
        *datasets += 1;
        let sink = last_node(&mut input.tree);
        let tree = Node { operator: Operator::Source, children: vec![sink.clone()], ..sink.clone() };
        sink.operator = Operator::DatasetSink(Dataset(*datasets));
        guest.map.push(MapInput { source: Source::Dataset(Dataset(*datasets)), tree });
    }
    host.map.push(input);
}

/// Hangs the guest's operators below the host's scan, behind a Select that gives the columns the guest's ids.
fn attach(host: &mut MapInput, guest: MapInput, context: &mut Context) {
    let (Source::Table(shared), Source::Table(own)) = (&mut host.source, guest.source) else { return };
    let exprs = own.scan.columns.into_iter().map(|wanted| {
        if !shared.scan.columns.iter().any(|it| it.source == wanted.source) {
            shared.scan.columns.push(wanted.clone());
        }
        shared.scan.columns.iter().filter(|it| it.source == wanted.source).map(|it| it.column.expr()).next()
    });
    let exprs = exprs.flatten().collect_vec();
    // Each branch now has a filter of its own.
    shared.filter = None;
    host.tree.columns = shared.scan.columns.iter().map(|it| it.column.clone()).collect();
    host.tree.children.push(Node { operator: Operator::Select(exprs), ..guest.tree });
    context.fired(RULE, format_args!("one scan of {} serves several branches", shared.scan.table.name));
}
