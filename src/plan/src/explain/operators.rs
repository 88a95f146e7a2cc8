//! The title and attributes of each operator.

use common::catalog::Storage;
use itertools::Itertools;

use super::Printer;
use super::document::{Entry, attribute, section};
use super::exprs::Names;
use crate::stage::{
    CommonJoin, GroupBy, GroupByMode, HashedInput, JoinCondition, MapJoin, Node, Operator, Partitioning, ReduceSink,
};
use crate::{Column, Expr, Frame, FrameBound, JoinKind, Side, SortKey, Target, Windowing};

const SEQUENCE_INPUT: &str = "org.apache.hadoop.mapred.SequenceFileInputFormat";
const SEQUENCE_OUTPUT: &str = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat";
const RESULT_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const INTERMEDIATE_SERDE: &str = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe";

/// An operator's attributes. Hive prints its statistics between the two lists.
struct Described {
    title: &'static str,
    leading: Vec<Entry>,
    trailing: Vec<Entry>,
    /// Of the columns that it yields.
    names: Names,
}

impl Described {
    fn new(title: &'static str, leading: Vec<Entry>, names: Names) -> Self {
        Self { title, leading, trailing: Vec::new(), names }
    }

    /// An operator that numbers its columns anew.
    fn renaming(title: &'static str, mut leading: Vec<Entry>, node: &Node) -> Self {
        let names = Names::numbered(&node.columns);
        leading.push(attribute("outputColumnNames", names.list(&node.columns)));
        Self::new(title, leading, names)
    }

    fn sink(title: &'static str, leading: Vec<Entry>, trailing: Vec<Entry>) -> Self {
        Self { title, leading, trailing, names: Names::default() }
    }
}

impl Printer<'_> {
    /// The operator and all below it. `names` are those of its input's columns.
    pub(super) fn operator(&self, node: &Node, names: &Names) -> Entry {
        let Described { title, leading: mut entries, trailing, names } = self.describe(node, names);
        if title != "ListSink" {
            entries.extend(self.statistics(node));
        }
        entries.extend(trailing);
        entries.extend(self.children(node, &names));
        Entry::Operator { title, entries }
    }

    pub(super) fn children(&self, node: &Node, names: &Names) -> Vec<Entry> {
        node.children.iter().map(|child| self.operator(child, names)).collect()
    }

    fn describe(&self, node: &Node, names: &Names) -> Described {
        match &node.operator {
            Operator::Source => {
                let exprs = node.columns.iter().map(Column::expr).collect_vec();
                Described::renaming("Select Operator", vec![attribute("expressions", names.typed(&exprs))], node)
            }
            Operator::Select(exprs) => {
                Described::renaming("Select Operator", vec![attribute("expressions", names.typed(exprs))], node)
            }
            Operator::Filter(predicate) => {
                Described::new("Filter Operator", vec![attribute("predicate", names.typed([predicate]))], names.clone())
            }
            Operator::Expand(rows) => {
                let lines = rows.iter().map(|row| names.joined(row, ", ")).collect();
                Described::renaming("Expand Operator", vec![Entry::Lines { title: "rows:", indent: 2, lines }], node)
            }
            Operator::GroupBy(group) => Described::renaming("Group By Operator", group_by(group, names), node),
            Operator::Limit { offset, count } => {
                let mut entries = vec![attribute("Number of rows", count)];
                entries.extend((*offset > 0).then(|| attribute("Offset of rows", offset)));
                Described::new("Limit", entries, names.clone())
            }
            Operator::TopN { partition_by, order_by, count } => {
                let [nulls, directions] = sort_order(order_by);
                let keys = attribute("keys", names.typed(order_by.iter().map(|key| &key.expr)));
                let partitions = attribute("Map-reduce partition columns", names.typed(partition_by));
                let top =
                    Described::new("Top N Key Operator", vec![directions, keys, nulls, partitions], names.clone());
                Described { trailing: vec![attribute("top n", count)], ..top }
            }
            Operator::MapJoin(join) => self.map_join(join, node, names),
            Operator::Join(join) => common_join(join, node),
            Operator::Ptf(windowing) => window(windowing, names),
            Operator::LateralView(generator) => {
                let mut entries = vec![attribute("function name", &generator.name)];
                entries.push(attribute("arguments", names.typed(&generator.args)));
                entries.extend(generator.outer.then(|| attribute("outer lateral view", true)));
                Described::renaming("UDTF Operator", entries, node)
            }
            Operator::Script(script) => {
                let entries =
                    vec![attribute("command", &script.command), attribute("expressions", names.typed(&script.args))];
                Described::renaming("Transform Operator", entries, node)
            }
            Operator::ReduceSink(sink) => self.reduce_sink(sink, node, names),
            Operator::HashTableSink(sink) => {
                Described::sink("HashTable Sink Operator", vec![attribute("keys", names.typed(&sink.keys))], Vec::new())
            }
            Operator::DatasetSink(_) => file_output(sequence_files(INTERMEDIATE_SERDE)),
            Operator::FileSink(sink) => match &self.graph.targets[sink.output] {
                Target::Client if self.is_fetch() => Described::sink("ListSink", Vec::new(), Vec::new()),
                Target::Client => file_output(sequence_files(RESULT_SERDE)),
                Target::Table(target) => file_output(table(&target.table.storage, &target.table.qualified_name())),
                Target::Directory(storage) => file_output(table(storage, "")),
            },
        }
    }

    fn map_join(&self, join: &MapJoin, node: &Node, streamed: &Names) -> Described {
        let hashed = Names::numbered(&join.hashed_columns);
        let sides = if join.hashed == Side::Left { [&hashed, streamed] } else { [streamed, &hashed] };
        let entries = conditions(std::slice::from_ref(&join.condition), &sides);
        let (title, trailing) = match &join.table {
            HashedInput::Shared(dataset) => {
                let table = format!("{} ({})", join.hashed as usize, self.hash_table_name(*dataset));
                ("Map Join Operator", vec![attribute("hashed input", table)])
            }
            HashedInput::Bucket { input, sorted } => {
                let title = if *sorted { "Sorted Merge Bucket Map Join Operator" } else { "Map Join Operator" };
                let input = section(format!("Bucket input {}:", join.hashed as usize), 4, vec![self.map_input(input)]);
                (title, vec![attribute("BucketMapJoin", true), input])
            }
        };
        Described { trailing, ..Described::renaming(title, entries, node) }
    }

    fn reduce_sink(&self, sink: &ReduceSink, node: &Node, names: &Names) -> Described {
        let keys = shuffle_keys(sink);
        let partitioning = match &sink.partitioning {
            Partitioning::Hash(keys) => names.typed(keys),
            Partitioning::Number(number) => names.typed([number]),
            Partitioning::Random => "rand() (type: double)".to_owned(),
            Partitioning::Total => String::new(),
        };
        let mut leading = vec![attribute("key expressions", names.typed(keys.iter().map(|key| &key.expr)))];
        leading.extend(sort_order(&keys));
        leading.push(attribute("Map-reduce partition columns", partitioning));
        let values = node.columns.iter().map(Column::expr).filter(|value| keys.iter().all(|key| key.expr != *value));
        let mut trailing = Vec::from_iter(self.options.extended.then(|| attribute("tag", sink.tag)));
        trailing.push(attribute("value expressions", names.typed(&values.collect_vec())));
        Described::sink("Reduce Output Operator", leading, trailing)
    }
}

/// What Hive calls a shuffle's keys: its order or, where it needs none, what it groups by.
pub fn shuffle_keys(sink: &ReduceSink) -> Vec<SortKey> {
    match &sink.partitioning {
        Partitioning::Hash(keys) if sink.order.is_empty() => {
            keys.iter().map(|key| SortKey { expr: key.clone(), descending: false, nulls_first: false }).collect()
        }
        _ => sink.order.clone(),
    }
}

fn sort_order(keys: &[SortKey]) -> [Entry; 2] {
    let nulls: String = keys.iter().map(|key| if key.nulls_first { 'a' } else { 'z' }).collect();
    let directions: String = keys.iter().map(|key| if key.descending { '-' } else { '+' }).collect();
    [attribute("null sort order", nulls), attribute("sort order", directions)]
}

fn group_by(group: &GroupBy, names: &Names) -> Vec<Entry> {
    let calls = group.aggregates.iter().enumerate().map(|(position, it)| match group.states.get(position) {
        Some(state) => format!("{}({})", it.call.name, names.name(*state)),
        None => names.aggregate(&it.call),
    });
    let mode = match group.mode {
        GroupByMode::Hash => "hash",
        GroupByMode::Partials => "partials",
        GroupByMode::MergePartial => "mergepartial",
        GroupByMode::Complete => "complete",
    };
    let keys = names.typed(group.keys.iter().map(|key| &key.expr));
    vec![attribute("aggregations", calls.format(", ")), attribute("keys", keys), attribute("mode", mode)]
}

fn common_join(join: &CommonJoin, node: &Node) -> Described {
    let inputs = join.inputs.iter().map(|columns| Names::numbered(columns)).collect_vec();
    let mut entries = conditions(&join.steps, &inputs.iter().collect_vec());
    entries.extend(join.handle_skew.then(|| attribute("handleSkewJoin", true)));
    entries.extend(join.streamed.map(|tag| attribute("streamed input", tag)));
    Described::renaming("Join Operator", entries, node)
}

/// Step `i` joins input `i + 1` with those before it.
fn conditions(steps: &[JoinCondition], inputs: &[&Names]) -> Vec<Entry> {
    let kind = |(position, step): (usize, &JoinCondition)| {
        let kind = match step.kind {
            JoinKind::Inner => "Inner",
            JoinKind::LeftOuter => "Left Outer",
            JoinKind::RightOuter => "Right Outer",
            JoinKind::FullOuter => "Full Outer",
            JoinKind::LeftSemi => "Left Semi",
            JoinKind::LeftAnti => "Anti",
        };
        format!("{kind} Join {position} to {}", position + 1)
    };
    let sides = [(&steps[0], Side::Left)].into_iter().chain(steps.iter().map(|step| (step, Side::Right)));
    let keys = sides
        .zip(inputs)
        .enumerate()
        .map(|(tag, ((step, side), names))| format!("{tag} {}", names.typed(step.keys.iter().map(|key| key.of(side)))));
    let null_safe = steps[0].keys.iter().map(|key| key.null_safe).collect_vec();
    let residuals = steps.iter().filter_map(|step| step.residual.as_ref());
    let residuals = residuals.map(|residual| format!("{{{}}}", qualified(residual, inputs).text(residual)));
    vec![
        Entry::Lines { title: "condition map:", indent: 5, lines: steps.iter().enumerate().map(kind).collect() },
        Entry::Lines { title: "keys:", indent: 2, lines: keys.collect() },
        attribute("nullSafes", if null_safe.contains(&true) { format!("{null_safe:?}") } else { String::new() }),
        attribute("residual filter predicates", residuals.format(" ")),
    ]
}

/// Names each column of a join's condition after its input, as in `1:_col0`.
fn qualified(condition: &Expr, inputs: &[&Names]) -> Names {
    let name = |id| inputs.iter().enumerate().find_map(|(tag, it)| Some((id, format!("{tag}:{}", it.get(id)?))));
    Names::of(condition.columns().into_iter().filter_map(name))
}

fn window(windowing: &Windowing, names: &Names) -> Described {
    let aliases =
        windowing.functions.iter().enumerate().map(|(at, it)| (it.column.id, format!("{}_window_{at}", it.name)));
    let names = names.clone().with(Names::of(aliases));
    let order = windowing.order_by.iter().map(|key| {
        let (direction, nulls) =
            (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
        format!("{} {direction} NULLS {nulls}", names.text(&key.expr))
    });
    let functions = windowing.functions.iter().map(|function| {
        let mut entries = vec![
            attribute("alias", names.name(function.column.id)),
            attribute("arguments", names.joined(&function.args, ", ")),
            attribute("name", &function.name),
            attribute("window frame", frame(&function.frame)),
        ];
        entries.extend(function.distinct.then(|| attribute("isDistinct", true)));
        section("window function definition", 2, entries)
    });
    let definition = vec![
        attribute("input alias", "ptf_1"),
        attribute("name", "windowingtablefunction"),
        attribute("order by", order.format(", ")),
        attribute("partition by", names.joined(&windowing.partition_by, ", ")),
        section("window functions:", 4, functions.collect()),
    ];
    let input = section("Input definition", 2, vec![attribute("input alias", "ptf_0"), attribute("type", "WINDOWING")]);
    let definitions =
        section("Function definitions:", 4, vec![input, section("Windowing table definition", 2, definition)]);
    Described::new("PTF Operator", vec![definitions], names)
}

fn frame(frame: &Frame) -> String {
    let bound = |bound| match bound {
        FrameBound::UnboundedPreceding => "PRECEDING(MAX)".to_owned(),
        FrameBound::Preceding(distance) => format!("PRECEDING({distance})"),
        FrameBound::CurrentRow => "CURRENT".to_owned(),
        FrameBound::Following(distance) => format!("FOLLOWING({distance})"),
        FrameBound::UnboundedFollowing => "FOLLOWING(MAX)".to_owned(),
    };
    format!("{} {}~{}", if frame.range { "RANGE" } else { "ROWS" }, bound(frame.start), bound(frame.end))
}

fn file_output(table: Entry) -> Described {
    Described::sink("File Output Operator", Vec::new(), vec![table])
}

/// How Hive describes rows that are in no table. Here they stay in memory.
fn sequence_files(serde: &str) -> Entry {
    let (input, output) = (attribute("input format", SEQUENCE_INPUT), attribute("output format", SEQUENCE_OUTPUT));
    section("table:", 4, vec![input, output, attribute("serde", serde)])
}

pub fn table(storage: &Storage, name: &str) -> Entry {
    let (input, output) =
        (attribute("input format", &storage.input_format), attribute("output format", &storage.output_format));
    section("table:", 4, vec![input, output, attribute("serde", &storage.serde), attribute("name", name)])
}
