//! Which stages wait for which, and their final order and numbers.

use std::collections::BTreeMap;

use itertools::Itertools;
use plan::stage::{Dataset, HashedInput, MapJoin, Node, Operator, Source, Stage};

/// Between stages, known by their positions.
pub struct Dependencies {
    writers: BTreeMap<Dataset, Vec<usize>>,
    waits_for: Vec<Vec<usize>>,
}

impl Dependencies {
    pub fn of(stages: &[Stage]) -> Self {
        let mut writers = BTreeMap::<_, Vec<_>>::new();
        for (index, stage) in stages.iter().enumerate() {
            for node in stage.nodes() {
                match &node.operator {
                    Operator::DatasetSink(dataset) => writers.entry(*dataset).or_default().push(index),
                    Operator::HashTableSink(sink) => writers.entry(sink.dataset).or_default().push(index),
                    _ => {}
                }
            }
        }
        let waits_for = |stage| reads(stage).iter().flat_map(|it| &writers[it]).copied().sorted().dedup().collect();
        Self { waits_for: stages.iter().map(waits_for).collect(), writers }
    }

    pub fn writers(&self, dataset: Dataset) -> &[usize] {
        &self.writers[&dataset]
    }

    /// Makes a stage wait for a dataset, unless the dataset waits for that stage.
    pub fn add(&mut self, stage: usize, dataset: Dataset) -> bool {
        let mut before = Vec::new();
        self.writers[&dataset].iter().for_each(|&writer| self.visit(writer, &mut before));
        let is_possible = !before.contains(&stage);
        if is_possible {
            self.waits_for[stage].extend(&self.writers[&dataset]);
        }
        is_possible
    }

    /// Appends all that the stage waits for, and then the stage, to `order`.
    fn visit(&self, stage: usize, order: &mut Vec<usize>) {
        if !order.contains(&stage) {
            self.waits_for[stage].iter().for_each(|&earlier| self.visit(earlier, order));
            order.push(stage);
        }
    }
}

/// The datasets that a stage reads, probes or is filtered by.
pub fn reads(stage: &Stage) -> Vec<Dataset> {
    let mut datasets = Vec::new();
    for input in &stage.map {
        match &input.source {
            Source::Table(table) => datasets.extend(table.runtime_filters.iter().map(|filter| filter.table)),
            Source::Dataset(dataset) => datasets.push(*dataset),
            Source::Values(_) => {}
        }
    }
    for node in stage.nodes() {
        if let Operator::MapJoin(MapJoin { table: HashedInput::Shared(dataset), .. }) = node.operator {
            datasets.push(dataset);
        }
    }
    datasets
}

/// Puts each stage after those that it waits for, and numbers the stages and their operators.
pub fn ordered(stages: Vec<Stage>) -> Vec<Stage> {
    let dependencies = Dependencies::of(&stages);
    let mut order = Vec::new();
    (0..stages.len()).for_each(|stage| dependencies.visit(stage, &mut order));
    let mut ids = vec![0; stages.len()];
    order.iter().zip(1..).for_each(|(&stage, id)| ids[stage] = id);

    let numbered = itertools::izip!(stages, &ids, &dependencies.waits_for).map(|(stage, &id, waits_for)| Stage {
        id,
        depends_on: waits_for.iter().map(|&earlier| ids[earlier]).sorted().collect(),
        ..stage
    });
    let mut stages = numbered.sorted_by_key(|stage| stage.id).collect_vec();
    let mut next = 0;
    for stage in &mut stages {
        stage.map.iter_mut().for_each(|input| number(&mut input.tree, &mut next));
        stage.reduce.iter_mut().for_each(|reduce| number(&mut reduce.tree, &mut next));
    }
    stages
}

fn number(node: &mut Node, next: &mut u32) {
    node.id = *next;
    *next += 1;
    if let Operator::MapJoin(MapJoin { table: HashedInput::Bucket { input, .. }, .. }) = &mut node.operator {
        number(&mut input.tree, next);
    }
    node.children.iter_mut().for_each(|child| number(child, next));
}
