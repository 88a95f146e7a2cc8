//! Window functions, over a batch of whole partitions that are already in order.

mod aggregated;
mod frames;
mod navigation;
mod ranking;

use arrow::array::{ArrayRef, new_empty_array};
use common::{Batch, Environment, Error, HiveType, Result};
use frames::Layout;
use plan::{ColumnId, Expr, Frame, FrameBound, SortKey, Windowing};

use crate::binding::start_call;
use crate::catalog::{self, Function};
use crate::registry::{Args, Call, Description};
use crate::{Projector, aggregates};

pub(crate) struct WindowFunction {
    pub description: Description,
    bind: fn(&mut Call) -> Result<(HiveType, Run)>,
}

/// Gives one value for each row.
type Run = Box<dyn Fn(&Window) -> Result<ArrayRef> + Send + Sync>;

/// All that a window function sees.
struct Window<'a> {
    args: Args<'a>,
    layout: &'a Layout<'a>,
    frame: &'a Frame,
    ignore_nulls: bool,
}

/// Checks a call of a ranking or offset function or an aggregate, and gives its converted arguments and its type.
pub fn window(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(Vec<Expr>, HiveType)> {
    let (converted, ty, _) = bind(name, args.clone(), false, env)?;
    // An aggregate that is a case of another keeps its own name in the plan, so it keeps its arguments too.
    Ok((if converted.len() == args.len() { converted } else { args }, ty))
}

fn bind(name: &str, args: Vec<Expr>, distinct: bool, env: &Environment) -> Result<(Vec<Expr>, HiveType, Run)> {
    match catalog::find(name) {
        Some(Function::Window(_)) if distinct => Err(Error::invalid(format!("{name} does not take DISTINCT"))),
        Some(Function::Window(function)) => {
            let mut call = start_call(function.description.names[0], args, env);
            let (ty, run) = (function.bind)(&mut call)?;
            Ok((call.args, ty, run))
        }
        Some(Function::Aggregate(_)) => {
            let ((call, bound), env) = (aggregates::bind(name, args, env)?, env.clone());
            let args = call.args.clone();
            let run = move |window: &Window| {
                aggregated::evaluate(window, aggregates::bind(&call.name, call.args.clone(), &env)?.1, distinct)
            };
            Ok((args, bound.result, Box::new(run)))
        }
        _ => Err(catalog::invalid_function(name, "a window function or an aggregate")),
    }
}

pub struct WindowEvaluator {
    order_by: Vec<SortKey>,
    keys: Projector,
    functions: Vec<(plan::WindowFunction, Projector, Run)>,
}

impl WindowEvaluator {
    pub fn new(windowing: &Windowing, input: &[ColumnId], env: &Environment) -> Result<Self> {
        let function = |function: &plan::WindowFunction| {
            let Frame { range, start, end } = function.frame;
            let measures = |bound| matches!(bound, FrameBound::Preceding(_) | FrameBound::Following(_));
            if range && (measures(start) || measures(end)) && windowing.order_by.len() > 1 {
                return Err(Error::invalid("A RANGE frame with a distance needs exactly one ORDER BY key"));
            }
            let (args, _, run) = bind(&function.name, function.args.clone(), function.distinct, env)?;
            Ok((function.clone(), Projector::new(&args, input, env)?, run))
        };
        let keys: Vec<_> = windowing.order_by.iter().map(|key| key.expr.clone()).collect();
        Ok(Self {
            order_by: windowing.order_by.clone(),
            keys: Projector::new(&keys, input, env)?,
            functions: windowing.functions.iter().map(function).collect::<Result<_>>()?,
        })
    }

    /// One column for each function. `partition_starts` holds the first row of each partition.
    pub fn evaluate(&self, sorted: &Batch, partition_starts: &[u32]) -> Result<Vec<ArrayRef>> {
        if sorted.rows == 0 {
            return Ok(self
                .functions
                .iter()
                .map(|(function, ..)| new_empty_array(&function.column.ty.arrow()))
                .collect());
        }
        let layout = Layout::new(partition_starts, &self.order_by, self.keys.evaluate(sorted)?);
        let evaluate = |(function, args, run): &(plan::WindowFunction, Projector, Run)| {
            let args = Args { values: &args.data(sorted)?, rows: sorted.rows };
            run(&Window { args, layout: &layout, frame: &function.frame, ignore_nulls: function.ignore_nulls })
        };
        self.functions.iter().map(evaluate).collect()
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
        "x from n rows earlier in the partition, or 1; the default, or NULL, if there is no such row.",
        "lag(x, 1, 0)",
        "[0,10,10]",
        |call| navigation::shift(call, -1)
    ),
    function!(
        "lead",
        "lead(x[, n[, default]])",
        "x from n rows later in the partition, or 1; the default, or NULL, if there is no such row.",
        "lead(x, 1, 0)",
        "[10,30,0]",
        |call| navigation::shift(call, 1)
    ),
    function!(
        "first_value",
        "first_value(x[, skip_nulls])",
        "x from the first row of the frame, or from the first in which it is not NULL.",
        "first_value(x)",
        "[10,10,10]",
        |call| navigation::frame_end(call, true)
    ),
    function!(
        "last_value",
        "last_value(x[, skip_nulls])",
        "x from the last row of the frame, or from the last in which it is not NULL.",
        "last_value(x)",
        "[10,10,30]",
        |call| navigation::frame_end(call, false)
    ),
];
