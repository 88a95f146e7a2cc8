//! The reduce phase: how many reducers, and what each does.

use std::sync::Arc;
use std::time::Instant;

use common::settings::execution::{BYTES_PER_REDUCER, MAX_REDUCERS, REDUCERS};
use common::{Error, Result};
use futures::FutureExt;
use itertools::Itertools;
use plan::stage::{Node, Operator, Partitioning, Reduce, ReduceSink, Stage};

use crate::context::{JobContext, StageContext};
use crate::join::{CommonJoin, spread_hot_keys};
use crate::operators::{Output, Setup, ids_of};
use crate::queue::Queue;
use crate::shuffle::Portion;
use crate::sort::{Merge, Order, Sorter};
use crate::store::{read_all, total_rows};
use crate::task::{Phase, Task};

/// A bucket of about this many rows is grouped or joined within the processor's cache.
const ROWS_PER_BUCKET: f64 = 50_000.0;
const BUCKETS_PER_REDUCER: usize = 16;
const MAX_BUCKETS: usize = 256;
/// More reducers than this would only be bookkeeping on one machine.
const MAX_TASKS: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Reducers {
    pub count: usize,
    pub basis: Basis,
    pub buckets: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Plan,
    Setting,
    Size,
    /// Nobody asked for a number, so there is a reducer on each thread, and they share out the buckets as they go.
    Threads,
}

impl Reducers {
    pub fn choose(stage: &Stage, reduce: &Reduce, input_bytes: u64, small: bool, job: &JobContext) -> Result<Self> {
        let settings = &job.env.settings;
        let (_, sink) = first_sink(stage)?;
        let single = match &sink.partitioning {
            Partitioning::Total => true,
            Partitioning::Hash(keys) => keys.is_empty(),
            _ => false,
        };
        let most = settings.get(&MAX_REDUCERS).max(1) as usize;
        let (count, basis) = match (reduce.reducers, settings.get(&REDUCERS), settings.explicit(&BYTES_PER_REDUCER)) {
            _ if single => (1, Basis::Plan),
            (Some(count), ..) => (count as usize, Basis::Plan),
            (_, count @ 1.., _) => (count as usize, Basis::Setting),
            (_, _, Some(each)) => ((input_bytes.div_ceil(each.0.max(1)) as usize).clamp(1, most), Basis::Size),
            _ => (if small { 1 } else { job.threads.min(most) }, Basis::Threads),
        };
        if count > MAX_TASKS {
            return Err(Error::execution(format!("{count} reducers are more than the limit of {MAX_TASKS}")));
        }
        let by_key = matches!(sink.partitioning, Partitioning::Hash(_)) && sink.order.is_empty();
        let buckets = if by_key && !small && (basis, count) != (Basis::Plan, 1) {
            let rows: f64 = sinks(stage).map(|(node, _)| node.estimate.rows).sum();
            let wanted = ((rows / ROWS_PER_BUCKET) as usize).max(job.threads * BUCKETS_PER_REDUCER).min(MAX_BUCKETS);
            wanted.next_multiple_of(count)
        } else {
            count
        };
        Ok(Self { count, basis, buckets })
    }
}

fn sinks(stage: &Stage) -> impl Iterator<Item = (&Node, &ReduceSink)> {
    stage
        .nodes()
        .filter_map(|node| if let Operator::ReduceSink(sink) = &node.operator { Some((node, sink)) } else { None })
}

fn first_sink(stage: &Stage) -> Result<(&Node, &ReduceSink)> {
    sinks(stage).next().ok_or_else(|| Error::execution("the plan has reducers but no shuffle"))
}

fn reduce_tree(stage: &StageContext) -> &Node {
    &stage.plan().reduce.as_ref().expect("only stages with a reduce tree get reducers").tree
}

/// The reducers of a stage whose mappers have finished. Their numbers follow the mappers'.
pub fn tasks(stage: &Arc<StageContext>, reducers: Reducers, first_number: usize) -> Result<Vec<Task>> {
    let (node, sink) = first_sink(stage.plan())?;
    let order = || Order::new(&sink.order, &ids_of(&node.columns), &stage.job.env);
    if matches!(sink.partitioning, Partitioning::Total) {
        return Ok(vec![merge(stage.clone(), first_number, order()?).boxed()]);
    }
    let order = (!sink.order.is_empty()).then(order).transpose()?;
    let mut portions = stage.shuffle()?.take_portions();
    if let Operator::Join(join) = &reduce_tree(stage).operator {
        let notes;
        (portions, notes) = spread_hot_keys(portions, join, reducers.count, &stage.job.env)?;
        notes.into_iter().for_each(|note| stage.decide(note));
    }
    let queues = assign(portions, reducers).into_iter().enumerate();
    let task = |(i, queue)| reduce(stage.clone(), first_number + i, reducers, queue, order.clone()).boxed();
    Ok(queues.map(task).collect())
}

/// Each reducer's queue.
fn assign(portions: Vec<Portion>, reducers: Reducers) -> Vec<Queue<Portion>> {
    let total = portions.iter().map(Portion::rows).sum::<usize>() as f64;
    let with_share = |portion: Portion| {
        let share = portion.rows() as f64 / total;
        (portion, share)
    };
    let divided = reducers.buckets > reducers.count;
    let largest_first = portions.into_iter().map(with_share).sorted_by(|a, b| b.1.total_cmp(&a.1));
    if divided && reducers.basis == Basis::Threads {
        return vec![Queue::new(largest_first); reducers.count];
    }
    let mut lists = (0..reducers.count).map(|_| (0.0, Vec::new())).collect_vec();
    for (portion, share) in largest_first {
        let lightest = || lists.iter().position_min_by(|a, b| f64::total_cmp(&a.0, &b.0)).unwrap_or(0);
        let reducer = if divided || portion.shared.is_some() { lightest() } else { portion.bucket };
        lists[reducer].0 += share;
        lists[reducer].1.push((portion, share));
    }
    lists.into_iter().map(|(_, list)| Queue::new(list)).collect()
}

async fn reduce(
    stage: Arc<StageContext>,
    number: usize,
    reducers: Reducers,
    queue: Queue<Portion>,
    order: Option<Arc<Order>>,
) -> Result<u64> {
    let started = Instant::now();
    let root = reduce_tree(&stage);
    let mut out = Output::new(root, &Setup::new(&stage, number, reducers.count))?;
    let join = match &root.operator {
        Operator::Join(join) => Some(CommonJoin::new(join, &root.columns, &stage.job.env)?),
        _ => None,
    };
    let mut rows = 0;
    for mut portion in queue.drain(&stage, Phase::Reduce) {
        rows += portion.rows() as u64;
        if let Some(join) = &join {
            join.join(portion, &mut out).await?;
        } else if let Some(order) = &order {
            let mut sorter = Sorter::new(order.clone(), stage.job.store(root.id));
            for batch in read_all(portion.inputs.remove(0)) {
                sorter.push(&batch?)?;
                out.send(common::Batch::default()).await?;
            }
            out.send_all(&mut sorter.take_sorted()?, true).await?;
        } else {
            out.send_all(&mut read_all(portion.inputs.remove(0)), true).await?;
        }
        if reducers.buckets > reducers.count {
            out.boundary().await?;
        }
    }
    out.finish(started).await?;
    Ok(rows)
}

async fn merge(stage: Arc<StageContext>, number: usize, order: Arc<Order>) -> Result<u64> {
    let started = Instant::now();
    let root = reduce_tree(&stage);
    let mut out = Output::new(root, &Setup::new(&stage, number, 1))?;
    let runs = stage.shuffle()?.take_runs();
    let rows: usize = runs.iter().map(|run| total_rows(run)).sum();
    let report = |batch: &Result<common::Batch>| {
        let share = batch.as_ref().map_or(0, |batch| batch.rows) as f64 / rows as f64;
        stage.update(|metrics| metrics.reducers.progress += share);
    };
    if order.options.is_empty() {
        out.send_all(&mut read_all(runs.concat()).inspect(report), true).await?;
    } else {
        out.send_all(&mut Merge::new(runs, order, stage.job.store(root.id))?.inspect(report), true).await?;
    }
    out.finish(started).await?;
    Ok(rows as u64)
}
