//! EXPLAIN: the stage graph in Hive's Map Reduce format.
//!
//! It prints what runs. Where that differs from Hive's engine, so does the text: a filter or an aggregation reads the
//! scan's columns without a Select before it, and operators that Hive lacks appear under names of their own.

mod document;
mod exprs;
mod measured;
mod operators;

use itertools::Itertools;
use serde_json::json;

use self::document::{Entry, attribute, section};
use self::exprs::Names;
use crate::stage::{
    Dataset, HashedInput, MapInput, MapJoin, Node, Operator, Reduce, Source, Splits, Stage, TableSource,
};
use crate::{Metrics, Scan, ScanFolder, StageGraph, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExplainOptions {
    /// Adds the folders that are read and the shuffles' tags.
    pub extended: bool,
    /// One line of JSON.
    pub formatted: bool,
    /// One line of JSON that names only the tables and partitions that are read.
    pub dependency: bool,
}

/// The rows of an EXPLAIN. With `metrics` it is an EXPLAIN ANALYZE.
pub fn explain(graph: &StageGraph, options: ExplainOptions, metrics: Option<&Metrics>) -> Vec<String> {
    if options.dependency {
        return vec![inputs(graph).to_string()];
    }
    let printer = Printer { graph, options, metrics };
    let jobs = graph.stages.iter().filter(|stage| !stage.fetch).collect_vec();
    let last = jobs.iter().map(|stage| stage.id).filter(|id| jobs.iter().all(|stage| !stage.depends_on.contains(id)));
    let mut stages = jobs.iter().map(|stage| (stage.id, stage.depends_on.clone(), printer.stage(stage))).collect_vec();
    stages.push((0, last.collect(), printer.final_stage()));

    let names = |ids: &[u32]| ids.iter().map(|id| format!("Stage-{id}")).join(", ");
    if options.formatted {
        let (mut dependencies, mut plans) = (serde_json::Map::new(), serde_json::Map::new());
        for (id, parents, entries) in &stages {
            let parents = if parents.is_empty() {
                json!({"ROOT STAGE": "TRUE"})
            } else {
                json!({"DEPENDENT STAGES": names(parents)})
            };
            dependencies.insert(format!("Stage-{id}"), parents);
            plans.insert(format!("Stage-{id}"), document::json(entries));
        }
        return vec![json!({"STAGE DEPENDENCIES": dependencies, "STAGE PLANS": plans}).to_string()];
    }
    let mut lines = vec!["STAGE DEPENDENCIES:".to_owned()];
    lines.extend(stages.iter().map(|(id, parents, _)| match parents.is_empty() {
        true => format!("  Stage-{id} is a root stage"),
        false => format!("  Stage-{id} depends on stages: {}", names(parents)),
    }));
    lines.extend([String::new(), "STAGE PLANS:".to_owned()]);
    for (id, _, entries) in stages {
        section(format!("Stage: Stage-{id}"), 2, entries).print(2, &mut lines);
        lines.push(String::new());
    }
    lines
}

struct Printer<'a> {
    graph: &'a StageGraph,
    options: ExplainOptions,
    metrics: Option<&'a Metrics>,
}

impl Printer<'_> {
    fn is_fetch(&self) -> bool {
        self.graph.stages.iter().any(|stage| stage.fetch)
    }

    fn stage(&self, stage: &Stage) -> Vec<Entry> {
        let inputs = stage.map.iter().map(|input| self.map_input(input)).collect();
        let (title, mut entries) = match hash_table_alias(stage).filter(|_| stage.reduce.is_none()) {
            Some(alias) => {
                let by_alias = |title, entries| section(title, 2, vec![section(format!("{alias} "), 2, entries)]);
                let fetch = section("Fetch Operator", 2, vec![attribute("limit", -1)]);
                let tables = by_alias("Alias -> Map Local Tables:", vec![fetch]);
                ("Map Reduce Local Work", vec![tables, by_alias("Alias -> Map Local Operator Tree:", inputs)])
            }
            None => (
                "Map Reduce",
                vec![section("Map Operator Tree:", 4, inputs), attribute("Execution mode", "vectorized")],
            ),
        };
        if let Some(reduce) = &stage.reduce {
            entries.extend(reduce.reducers.filter(|_| self.options.extended).map(|count| attribute("Reducers", count)));
            entries.push(section("Reduce Operator Tree:", 2, self.reduce_tree(stage, reduce)));
        }
        entries.extend(self.stage_measurements(stage));
        vec![section(title, 2, entries)]
    }

    fn map_input(&self, MapInput { source, tree }: &MapInput) -> Entry {
        let (mut entries, names) = match source {
            Source::Table(table) => (self.table_scan(table), Names::as_declared(&tree.columns)),
            Source::Dataset(dataset) => {
                (vec![attribute("input", self.writers(*dataset))], Names::numbered(&tree.columns))
            }
            Source::Values(values) => {
                (vec![attribute("constant rows", values.rows.len())], Names::numbered(&tree.columns))
            }
        };
        entries.extend(self.statistics(tree));
        entries.extend(self.children(tree, &names));
        Entry::Operator { title: "TableScan", entries }
    }

    fn table_scan(&self, table: &TableSource) -> Vec<Entry> {
        let scan = &table.scan;
        let names = Names::as_declared(scan.columns.iter().map(|it| &it.column).chain(&table.filter_columns));
        let filters = table.runtime_filters.iter().map(|filter| {
            format!("{} IN key {} of {}", names.text(&filter.target), filter.key, self.hash_table_name(filter.table))
        });
        let mut entries = vec![
            attribute("alias", &scan.alias),
            attribute("filterExpr", names.typed(&table.filter)),
            Entry::Lines { title: "runtime filters:", indent: 2, lines: filters.collect() },
        ];
        if let Splits::ByBucket(tasks) = table.splits {
            entries.push(attribute("tasks by bucket", tasks));
        }
        if self.options.extended {
            let folder = |it: &ScanFolder| format!("{} [{} files]", it.storage.location, it.files.len());
            entries.push(attribute("table", scan.table.qualified_name()));
            entries.push(attribute("columns", scan.columns.iter().map(|it| &it.column.name).format(", ")));
            entries.push(Entry::Lines { title: "Paths:", indent: 2, lines: folders(scan).map(folder).collect() });
        }
        entries
    }

    fn reduce_tree(&self, stage: &Stage, Reduce { tree, .. }: &Reduce) -> Vec<Entry> {
        let sink = stage
            .nodes()
            .find_map(|node| if let Operator::ReduceSink(sink) = &node.operator { Some(sink) } else { None });
        let keys = sink.map(operators::shuffle_keys).unwrap_or_default();
        let is_grouping = |node: &Node| matches!(node.operator, Operator::GroupBy(_));
        let groups = matches!(tree.operator, Operator::Source) && tree.children.iter().all(is_grouping);
        let mut values = 0..;
        let names = Names::of(tree.columns.iter().map(|column| {
            let name = match keys.iter().position(|key| key.expr.as_column() == Some(column.id)) {
                Some(position) if groups => format!("KEY._col{position}"),
                Some(position) => format!("KEY.reducesinkkey{position}"),
                None => format!("VALUE._col{}", values.next().unwrap_or_default()),
            };
            (column.id, name)
        }));
        if groups { self.children(tree, &names) } else { vec![self.operator(tree, &names)] }
    }

    /// Stage-0, which hands the rows to the client or moves the files into place.
    fn final_stage(&self) -> Vec<Entry> {
        let describe = |target: &Target| match target {
            Target::Client => {
                let fetch = self.graph.stages.iter().find(|stage| stage.fetch);
                let tree = match fetch {
                    Some(stage) => stage.map.iter().map(|input| self.map_input(input)).collect(),
                    None => vec![Entry::Operator { title: "ListSink", entries: Vec::new() }],
                };
                let mut entries = vec![attribute("limit", -1), section("Processor Tree:", 2, tree)];
                entries.extend(fetch.and_then(|stage| self.stage_measurements(stage)));
                section("Fetch Operator", 2, entries)
            }
            Target::Table(target) => {
                let partition = target.table.partition_columns.iter().zip(&target.partition);
                let lines =
                    partition.map(|(column, value)| format!("{} {}", column.name, value.as_deref().unwrap_or("")));
                let entries = vec![
                    Entry::Lines { title: "partition:", indent: 2, lines: lines.collect() },
                    attribute("replace", target.overwrite),
                    operators::table(&target.table.storage, &target.table.qualified_name()),
                ];
                section("Move Operator", 2, vec![section("tables:", 4, entries)])
            }
            Target::Directory(storage) => section(
                "Move Operator",
                2,
                vec![section("files:", 4, vec![attribute("destination", &storage.location)])],
            ),
        };
        self.graph.targets.iter().map(describe).collect()
    }

    fn writing(&self, dataset: Dataset) -> impl Iterator<Item = &Stage> {
        let writes = move |node: &Node| match &node.operator {
            Operator::DatasetSink(own) => *own == dataset,
            Operator::HashTableSink(sink) => sink.dataset == dataset,
            _ => false,
        };
        self.graph.stages.iter().filter(move |stage| stage.nodes().any(writes))
    }

    fn writers(&self, dataset: Dataset) -> String {
        self.writing(dataset).map(|stage| format!("Stage-{}", stage.id)).join(", ")
    }

    fn hash_table_name(&self, dataset: Dataset) -> String {
        format!(
            "{} from {}",
            self.writing(dataset).find_map(hash_table_alias).unwrap_or_default(),
            self.writers(dataset)
        )
    }
}

fn hash_table_alias(stage: &Stage) -> Option<&str> {
    stage
        .nodes()
        .find_map(|node| if let Operator::HashTableSink(sink) = &node.operator { Some(&*sink.alias) } else { None })
}

fn folders(scan: &Scan) -> impl Iterator<Item = &ScanFolder> {
    scan.folders.iter().flat_map(|folders| folders.iter())
}

/// EXPLAIN DEPENDENCY.
fn inputs(graph: &StageGraph) -> serde_json::Value {
    let bucket_inputs = graph.stages.iter().flat_map(Stage::nodes).filter_map(|node| match &node.operator {
        Operator::MapJoin(MapJoin { table: HashedInput::Bucket { input, .. }, .. }) => Some(&**input),
        _ => None,
    });
    let inputs = graph.stages.iter().flat_map(|stage| &stage.map).chain(bucket_inputs);
    let scans =
        inputs.filter_map(|input| if let Source::Table(table) = &input.source { Some(&table.scan) } else { None });
    let scans = scans.collect_vec();
    let name = |scan: &Scan| format!("{}@{}", scan.table.database, scan.table.name);
    let tables = scans.iter().unique_by(|scan| name(scan)).map(|scan| {
        let is_external = scan.table.kind == common::catalog::TableKind::External;
        json!({"tablename": name(scan), "tabletype": if is_external { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" }})
    });
    let partitions = scans.iter().filter(|scan| !scan.table.partition_columns.is_empty()).flat_map(|scan| {
        folders(scan).map(move |folder| {
            let parts = scan.table.partition_columns.iter().zip(&folder.partition_values).map(|(column, value)| {
                let text = common::text::primitive_text(value, &column.ty, &jiff::tz::TimeZone::UTC);
                format!("{}={}", column.name, text.as_deref().unwrap_or(common::catalog::DEFAULT_PARTITION))
            });
            format!("{}@{}", name(scan), parts.format("/"))
        })
    });
    let partitions = partitions.unique().map(|name| json!({"partitionName": name}));
    json!({"input_tables": tables.collect_vec(), "input_partitions": partitions.collect_vec()})
}
