//! Window functions, over rows that are already in order: a batch of whole partitions, or one too long for memory.

mod aggregated;
mod frames;
mod long;
mod navigation;
mod ranking;

use std::ops::Range;

use arrow::array::{ArrayRef, new_empty_array};
use common::{Batch, Environment, Error, HiveType, Result};
use frames::Layout;
use plan::{AggregateCall, ColumnId, Expr, Frame, FrameBound, SortKey, Windowing};
use ranking::{Numbering, Rank};

use crate::binding::start_call;
use crate::catalog::{self, Function};
use crate::registry::{Args, Call, Description};
use crate::{Projector, aggregates};

pub(crate) struct WindowFunction {
    pub description: Description,
    bind: fn(&mut Call) -> Result<(HiveType, Method)>,
}

/// What a window function's value is made from.
enum Method {
    /// The row's place in its partition.
    Number(Numbering),
    /// The place of its peers.
    Rank(Rank),
    /// The row at this distance.
    Shift(i64),
    /// The first or last row of the frame.
    FrameEnd { first: bool, skip_nulls: bool },
    /// All rows of the frame.
    Aggregate(AggregateCall),
}

/// Checks a call of a ranking or offset function or an aggregate, and gives its converted arguments and its type.
pub fn window(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(Vec<Expr>, HiveType)> {
    let (converted, ty, _) = bind(name, args.clone(), env)?;
    // An aggregate that is a case of another keeps its own name in the plan, so it keeps its arguments too.
    Ok((if converted.len() == args.len() { converted } else { args }, ty))
}

fn bind(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(Vec<Expr>, HiveType, Method)> {
    match catalog::find(name) {
        Some(Function::Window(function)) => {
            let mut call = start_call(function.description.names[0], args, env);
            let (ty, method) = (function.bind)(&mut call)?;
            Ok((call.args, ty, method))
        }
        Some(Function::Aggregate(_)) => {
            let (call, ty) = aggregates::aggregate(name, args, env)?;
            Ok((call.args.clone(), ty, Method::Aggregate(call)))
        }
        _ => Err(catalog::invalid_function(name, "a window function or an aggregate")),
    }
}

/// One column to compute.
struct Output {
    function: plan::WindowFunction,
    args: Projector,
    method: Method,
}

pub struct WindowEvaluator {
    order_by: Vec<SortKey>,
    keys: Projector,
    outputs: Vec<Output>,
    env: Environment,
}

impl WindowEvaluator {
    pub fn new(windowing: &Windowing, input: &[ColumnId], env: &Environment) -> Result<Self> {
        let output = |function: &plan::WindowFunction| {
            let Frame { range, start, end } = function.frame;
            let measures = |bound| matches!(bound, FrameBound::Preceding(_) | FrameBound::Following(_));
            if range && (measures(start) || measures(end)) && windowing.order_by.len() > 1 {
                return Err(Error::invalid("A RANGE frame with a distance needs exactly one ORDER BY key"));
            }
            let (args, _, method) = bind(&function.name, function.args.clone(), env)?;
            if function.distinct && !matches!(method, Method::Aggregate(_)) {
                return Err(Error::invalid(format!("{} does not take DISTINCT", function.name)));
            }
            Ok(Output { function: function.clone(), args: Projector::new(&args, input, env)?, method })
        };
        let keys: Vec<_> = windowing.order_by.iter().map(|key| key.expr.clone()).collect();
        Ok(Self {
            order_by: windowing.order_by.clone(),
            keys: Projector::new(&keys, input, env)?,
            outputs: windowing.functions.iter().map(output).collect::<Result<_>>()?,
            env: env.clone(),
        })
    }

    /// One column for each function. `partition_starts` holds the first row of each partition.
    pub fn evaluate(&self, sorted: &Batch, partition_starts: &[u32]) -> Result<Vec<ArrayRef>> {
        if sorted.rows == 0 {
            return Ok(self.outputs.iter().map(|it| new_empty_array(&it.function.column.ty.arrow())).collect());
        }
        let layout = Layout::new(partition_starts, &self.order_by, self.keys.evaluate(sorted)?);
        let evaluate = |Output { function, args, method }: &Output| {
            let args = Args { values: &args.data(sorted)?, rows: sorted.rows };
            match method {
                Method::Number(numbering) => {
                    Ok(numbering.column(layout.partitions().map(|it| (0..it.len() as u32, it.len() as u32))))
                }
                Method::Rank(rank) => Ok(rank.column(ranking::peer_groups(&layout)?)),
                &Method::Shift(distance) => navigation::shift(&args, &layout, distance, function.ignore_nulls),
                &Method::FrameEnd { first, skip_nulls } => {
                    let frames = layout.frames(&function.frame)?;
                    navigation::frame_end(&args.array(0), &frames, first, skip_nulls || function.ignore_nulls)
                }
                Method::Aggregate(call) => aggregated::evaluate(&args, &layout, function, self.aggregate(call)?),
            }
        };
        self.outputs.iter().map(evaluate).collect()
    }

    /// The rows of one partition with the functions' columns after their own, `slice_rows` at a time. `read` gives
    /// any range of the sorted rows, and only a few slices are held at once, however wide the frames are. Fails for
    /// DISTINCT and for `lag` or `lead` with IGNORE NULLS, which need the whole partition.
    pub fn evaluate_long<'a>(
        &'a self,
        rows: usize,
        read: &'a (dyn Fn(Range<usize>) -> Result<Batch> + Sync),
        slice_rows: usize,
    ) -> Result<impl Iterator<Item = Result<Batch>> + Send + 'a> {
        long::slices(self, rows, read, slice_rows)
    }

    fn aggregate(&self, call: &AggregateCall) -> Result<aggregates::Bound> {
        Ok(aggregates::bind(&call.name, call.args.clone(), &self.env)?.1)
    }
}

/// Declares a function with an example over the rows x = 10, 10, 30, whose answer lists the three results.
macro_rules! function {
    ($name:literal, $usage:literal, $text:literal, $call:literal, $answer:literal, $bind:expr) => {
        WindowFunction {
            description: Description {
                names: &[$name],
                usage: $usage,
                text: $text,
                example: (
                    concat!(
                        "collect_list(w) from (select ",
                        $call,
                        " over (order by x) w from (select explode(array(10, 10, 30)) x) t) u"
                    ),
                    $answer,
                ),
            },
            bind: $bind,
        }
    };
}

pub(crate) static FUNCTIONS: &[WindowFunction] = &[
    function!(
        "row_number",
        "row_number()",
        "The row's place in its partition, from 1.",
        "row_number()",
        "[1,2,3]",
        ranking::row_number
    ),
    function!(
        "rank",
        "rank()",
        "One more than the number of rows that sort before this one. Ties share a rank, and leave a gap.",
        "rank()",
        "[1,1,3]",
        |_| ranking::integer(|peers| peers.before + 1)
    ),
    function!("dense_rank", "dense_rank()", "The rank without gaps after ties.", "dense_rank()", "[1,1,2]", |_| {
        ranking::integer(|peers| peers.number)
    }),
    function!(
        "percent_rank",
        "percent_rank()",
        "The share of the partition's other rows that sort before this one.",
        "percent_rank()",
        "[0.0,0.0,1.0]",
        |_| ranking::share(|peers| (peers.before, (peers.partition_rows - 1).max(1)))
    ),
    function!(
        "cume_dist",
        "cume_dist()",
        "The share of the partition's rows that sort before this one or tie with it.",
        "cume_dist()",
        "[0.6666666666666666,0.6666666666666666,1.0]",
        |_| ranking::share(|peers| (peers.before + peers.rows, peers.partition_rows))
    ),
    function!(
        "ntile",
        "ntile(n)",
        "Which of n nearly equal parts of the partition holds the row, from 1. The first parts are the larger.",
        "ntile(2)",
        "[1,1,2]",
        ranking::ntile
    ),
    function!(
        "lag",
        "lag(x[, n[, default]])",
        "The x of n rows earlier in the partition, or 1; the default, or NULL, if there is no such row.",
        "lag(x, 1, 0)",
        "[0,10,10]",
        |call| navigation::bind_shift(call, -1)
    ),
    function!(
        "lead",
        "lead(x[, n[, default]])",
        "The x of n rows later in the partition, or 1; the default, or NULL, if there is no such row.",
        "lead(x, 1, 0)",
        "[10,30,0]",
        |call| navigation::bind_shift(call, 1)
    ),
    function!(
        "first_value",
        "first_value(x[, skip_nulls])",
        "The x of the first row of the frame, or of the first in which it is not NULL.",
        "first_value(x)",
        "[10,10,10]",
        |call| navigation::bind_frame_end(call, true)
    ),
    function!(
        "last_value",
        "last_value(x[, skip_nulls])",
        "The x of the last row of the frame, or of the last in which it is not NULL.",
        "last_value(x)",
        "[10,10,30]",
        |call| navigation::bind_frame_end(call, false)
    ),
];
