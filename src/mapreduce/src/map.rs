//! The map phase: how many mappers, and what each does.

use std::sync::Arc;
use std::time::Instant;

use common::settings::execution::{LOCAL_MODE, LOCAL_MODE_BYTES, LOCAL_MODE_FILES};
use common::{BATCH_ROWS, Batch, Result, Value};
use futures::FutureExt;
use futures::future::BoxFuture;
use plan::Values;
use plan::stage::{MapInput, Source, Splits, Stage};

use crate::context::{JobContext, StageContext};
use crate::datasets::bucket_input;
use crate::operators::{Output, Setup};
use crate::queue::Queue;
use crate::scan::{self, FileRange, Scanner};
use crate::store::{Chunk, read_all, total_bytes};
use crate::task::{Phase, Task};

/// What a mapper takes at a time.
enum Item {
    File(FileRange),
    Chunks(Vec<Chunk>),
    Values,
}

impl Item {
    fn bytes(&self) -> u64 {
        match self {
            Self::File(range) => range.bytes(),
            Self::Chunks(chunks) => total_bytes(chunks) as u64,
            Self::Values => 0,
        }
    }
}

/// The work of one [`MapInput`].
enum Work {
    /// Any mapper may take any item.
    Free(Vec<Item>),
    /// One list for each mapper.
    Fixed(Vec<Vec<Item>>),
}

impl Work {
    fn items(&self) -> impl Iterator<Item = &Item> {
        let lists = match self {
            Self::Free(items) => std::slice::from_ref(items),
            Self::Fixed(lists) => lists,
        };
        lists.iter().flatten()
    }
}

pub struct Mappers {
    /// For each input, each mapper's queue.
    queues: Vec<Vec<Queue<Item>>>,
    pub input_bytes: u64,
    /// Local mode: the input is too small to be worth dividing.
    pub local: bool,
}

impl Mappers {
    pub fn plan(stage: &Stage, job: &JobContext) -> Result<Self> {
        let work = stage.map.iter().map(|input| work_of(input, stage.fetch, job)).collect::<Result<Vec<_>>>()?;
        let items = || work.iter().flat_map(Work::items);
        let input_bytes: u64 = items().map(Item::bytes).sum();
        let files = items().filter(|item| matches!(item, Item::File(range) if range.is_first())).count();
        let settings = &job.env.settings;
        let local = settings.get(&LOCAL_MODE)
            && input_bytes <= settings.get(&LOCAL_MODE_BYTES).0
            && files as i64 <= settings.get(&LOCAL_MODE_FILES);
        let queue = |items: Vec<Item>| {
            Queue::new(items.into_iter().map(|item| {
                let share = item.bytes() as f64 / input_bytes.max(1) as f64;
                (item, share)
            }))
        };
        let queues = work.into_iter().map(|work| match work {
            Work::Free(items) => {
                let mappers = if local { 1 } else { items.len().clamp(1, job.threads) };
                vec![queue(items); mappers]
            }
            Work::Fixed(lists) if lists.is_empty() => vec![queue(Vec::new())],
            Work::Fixed(lists) => lists.into_iter().map(queue).collect(),
        });
        Ok(Self { queues: queues.collect(), input_bytes, local })
    }

    pub fn count(&self) -> usize {
        self.queues.iter().map(Vec::len).sum()
    }

    pub fn into_tasks(self, stage: &Arc<StageContext>) -> Vec<Task> {
        let mut tasks = Vec::new();
        for (input, queues) in self.queues.into_iter().enumerate() {
            let siblings = queues.len();
            for (split, queue) in queues.into_iter().enumerate() {
                let (stage, number) = (stage.clone(), tasks.len());
                let task = async move {
                    let setup = Setup::new(&stage, number, siblings);
                    map(&stage.plan().map[input], queue, split, &setup, false).await.map(|(rows, _)| rows)
                };
                tasks.push(task.boxed());
            }
        }
        tasks
    }
}

fn work_of(input: &MapInput, fetch: bool, job: &JobContext) -> Result<Work> {
    let files = |ranges: Vec<FileRange>| ranges.into_iter().map(Item::File).collect();
    let work = match &input.source {
        Source::Values(_) => Work::Free(vec![Item::Values]),
        Source::Table(table) => {
            let ranges = scan::ranges(table, job)?;
            match scan::fixed_splits(table, &ranges, &job.env.settings) {
                Some(splits) => Work::Fixed(splits.into_iter().map(files).collect()),
                None => Work::Free(files(ranges)),
            }
        }
        Source::Dataset(dataset) => match job.datasets.scan(*dataset) {
            (parts, true) => Work::Fixed(parts.into_iter().map(|chunks| vec![Item::Chunks(chunks)]).collect()),
            (parts, false) => Work::Free(batch_sized(parts.into_iter().flatten())),
        },
    };
    Ok(match work {
        Work::Free(items) if fetch => Work::Fixed(vec![items]),
        Work::Fixed(lists) if fetch => Work::Fixed(vec![lists.into_iter().flatten().collect()]),
        work => work,
    })
}

fn batch_sized(chunks: impl Iterator<Item = Chunk>) -> Vec<Item> {
    let (mut items, mut group, mut rows) = (Vec::new(), Vec::new(), 0);
    for chunk in chunks {
        rows += chunk.rows;
        group.push(chunk);
        if rows >= BATCH_ROWS {
            items.push(Item::Chunks(std::mem::take(&mut group)));
            rows = 0;
        }
    }
    items.extend((!group.is_empty()).then_some(Item::Chunks(group)));
    items
}

/// Runs one mapper. Returns the rows that it read and, if asked to `collect` them, those that left its chain.
fn map<'a>(
    input: &'a MapInput,
    queue: Queue<Item>,
    split: usize,
    setup: &'a Setup<'a>,
    collect: bool,
) -> BoxFuture<'a, Result<(u64, Vec<Chunk>)>> {
    let run = async move {
        for node in input.tree.walk() {
            let Some(side) = bucket_input(node) else { continue };
            let (_, rows) = map(side, bucket_share(side, split, setup.job())?, split, setup, true).await?;
            setup.add_bucket(node, rows).await?;
        }
        let started = Instant::now();
        let mut scanner = match &input.source {
            Source::Table(table) => Some(Scanner::new(table, &input.tree, setup.stage)?),
            _ => None,
        };
        let mut out = Output::new(scanner.as_ref().map_or(&input.tree, Scanner::last_node), setup)?;
        let collected = collect.then(|| out.collect_at_end());
        let mut rows = 0;
        let mut items = queue.drain(setup.stage, Phase::Map);
        while !out.is_satisfied()
            && let Some(item) = items.next()
        {
            match (item, &mut scanner, &input.source) {
                (Item::File(range), Some(scanner), _) => scanner.scan(&range, &mut out).await?,
                (Item::Chunks(chunks), ..) => {
                    rows += chunks.iter().map(|chunk| chunk.rows as u64).sum::<u64>();
                    out.send_all(&mut read_all(chunks), true).await?;
                }
                (_, _, Source::Values(values)) => {
                    rows += values.rows.len() as u64;
                    out.send(values_batch(values)).await?;
                }
                _ => unreachable!("items are made from their input's source"),
            }
        }
        if let Some(scanner) = scanner {
            rows += scanner.finish(&mut out).await?;
        }
        out.finish(started).await?;
        Ok((rows, collected.map(|rows| rows.take()).unwrap_or_default()))
    };
    run.boxed()
}

/// The files of a bucket map join's hashed side that can match those of one split.
fn bucket_share(side: &MapInput, split: usize, job: &JobContext) -> Result<Queue<Item>> {
    let items = match (work_of(side, false, job)?, &side.source) {
        (Work::Fixed(mut lists), Source::Table(table)) if table.splits != Splits::Any => {
            lists.swap_remove(split % lists.len())
        }
        _ => return Err(common::Error::execution("the plan's bucket map join reads a side that is not in buckets")),
    };
    Ok(Queue::new(items.into_iter().map(|item| (item, 0.0))))
}

fn values_batch(values: &Values) -> Batch {
    let column = |(i, column): (usize, &plan::Column)| {
        Value::to_array(&column.ty, &values.rows.iter().map(|row| &row[i]).collect::<Vec<_>>())
    };
    Batch::new(values.columns.iter().enumerate().map(column).collect(), values.rows.len())
}
