//! Aggregates. Each keeps the state of all groups in flat vectors, and takes a batch of rows at a time.
//!
//! A map task calls `update` and sends `take_states` through the shuffle; a reduce task calls `merge` and then
//! `take_results`. With no map-side aggregation, one accumulator goes from `update` straight to `take_results`.

mod collect;
mod distinct_count;
mod extremes;
mod fold;
mod histogram;
mod moments;
mod ngrams;
mod percentiles;
mod sketch;
mod sums;

use std::ops::Range;

use arrow::array::ArrayRef;
use common::{Batch, Environment, HiveType, Result};
use moments::{bivariate, variance};
use plan::{AggregateCall, Expr};
pub(crate) use sums::add_decimals;

use crate::binding::start_call;
use crate::catalog::{self, Function};
use crate::operators::Comparison;
use crate::registry::{Call, Description};

/// Folds rows into groups. `groups[i] < group_count` is row i's group; `None` puts all rows in group 0.
pub trait Accumulator: Send {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()>;

    /// Adds what other accumulators gave from `take_states`.
    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()>;

    /// One value of [`state_type`] for each group. Leaves the accumulator empty.
    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef>;

    /// Leaves the accumulator empty.
    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef>;

    /// Bytes held, in constant time.
    fn memory(&self) -> usize;
}

pub(crate) struct AggregateFunction {
    pub description: Description,
    /// May also rename the call to an aggregate that it is a case of.
    bind: fn(&mut Call) -> Result<Bound>,
}

/// A bound aggregate.
pub(crate) struct Bound {
    pub result: HiveType,
    pub state: HiveType,
    pub combination: Combination,
    pub accumulator: Box<dyn Accumulator>,
    /// For an aggregate whose states grow with their rows, a better way over overlapping window frames.
    pub sliding: Option<Sliding>,
}

/// Gives the result of each frame of the arguments. Neither end of the frames ever moves back.
type Sliding = Box<dyn Fn(&Batch, &[Range<u32>]) -> Result<ArrayRef> + Send>;

/// What merging two states comes to. Window frames slide faster if it is simple.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Combination {
    /// They are added, field by field.
    Sum,
    /// The one that passes this test against the other is kept.
    Choice(Comparison),
    Other,
}

impl Bound {
    fn new(result: HiveType, state: HiveType, accumulator: impl Accumulator + 'static) -> Self {
        Self { result, state, combination: Combination::Other, accumulator: Box::new(accumulator), sliding: None }
    }
}

/// Checks a call of an aggregate, and gives it with converted arguments, and its result's type.
pub fn aggregate(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(AggregateCall, HiveType)> {
    bind(name, args, env).map(|(call, bound)| (call, bound.result))
}

/// The type of the partial results that cross a shuffle.
pub fn state_type(call: &AggregateCall, env: &Environment) -> Result<HiveType> {
    Ok(bind(&call.name, call.args.clone(), env)?.1.state)
}

/// DISTINCT and FILTER are the caller's to apply.
pub fn accumulator(call: &AggregateCall, env: &Environment) -> Result<Box<dyn Accumulator>> {
    Ok(bind(&call.name, call.args.clone(), env)?.1.accumulator)
}

pub(crate) fn bind(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(AggregateCall, Bound)> {
    let Some(Function::Aggregate(function)) = catalog::find(name) else {
        return Err(catalog::invalid_function(name, "an aggregate"));
    };
    let mut call = start_call(function.description.names[0], args, env);
    let bound = (function.bind)(&mut call)?;
    Ok((AggregateCall { name: call.name.to_owned(), args: call.args, distinct: false, filter: None }, bound))
}

const fn function(
    names: &'static [&'static str],
    usage: &'static str,
    text: &'static str,
    example: (&'static str, &'static str),
    bind: fn(&mut Call) -> Result<Bound>,
) -> AggregateFunction {
    AggregateFunction { description: Description { names, usage, text, example }, bind }
}

/// An example over the rows x = 1, 2, 6 and y = 2, 4, 12.
macro_rules! example {
    ($call:literal, $answer:literal) => {
        (concat!($call, " from (select stack(3, 1, 2, 2, 4, 6, 12) as (x, y)) t"), $answer)
    };
}

pub(crate) static FUNCTIONS: &[AggregateFunction] = &[
    function(
        &["count"],
        "count(*), count([DISTINCT] a, ...)",
        "The number of rows, or of rows in which no argument is NULL.",
        example!("count(x)", "3"),
        sums::count,
    ),
    function(
        &["sum"],
        "sum([DISTINCT] x)",
        "The sum. Integers wrap around as a bigint; a decimal gains ten digits and is NULL if it still overflows.",
        example!("sum(x)", "9"),
        sums::sum,
    ),
    function(
        &["avg"],
        "avg([DISTINCT] x)",
        "The mean: a double, or for a decimal a decimal with four more places.",
        example!("avg(x)", "3.0"),
        sums::average,
    ),
    function(&["min"], "min(x)", "The smallest value.", example!("min(x)", "1"), |call| {
        extremes::bind(call, Comparison::Less)
    }),
    function(&["max"], "max(x)", "The largest value.", example!("max(x)", "6"), |call| {
        extremes::bind(call, Comparison::Greater)
    }),
    function(
        &["collect_list"],
        "collect_list(x)",
        "An array of the values that are not NULL.",
        example!("collect_list(x div 3)", "[0,0,2]"),
        |call| collect::bind(call, false),
    ),
    function(
        &["collect_set"],
        "collect_set(x)",
        "An array of the different values that are not NULL.",
        example!("collect_set(x div 3)", "[0,2]"),
        |call| collect::bind(call, true),
    ),
    function(
        &["approx_distinct"],
        "approx_distinct(x)",
        "The number of different values: exact up to 2,000, and then a HyperLogLog estimate, typically within 1%.",
        example!("approx_distinct(x)", "3"),
        distinct_count::bind,
    ),
    function(
        &["var_pop", "variance"],
        "var_pop(x)",
        "The variance of a whole population.",
        example!("round(var_pop(x), 2)", "4.67"),
        |call| variance(call, |count, squares| Some(squares / count)),
    ),
    function(&["var_samp"], "var_samp(x)", "The variance, from a sample.", example!("var_samp(x)", "7.0"), |call| {
        variance(call, |count, squares| (count > 1.0).then(|| squares / (count - 1.0)))
    }),
    function(
        &["stddev_pop", "stddev", "std"],
        "stddev_pop(x)",
        "The standard deviation of a whole population.",
        example!("round(stddev_pop(x), 2)", "2.16"),
        |call| variance(call, |count, squares| Some((squares / count).sqrt())),
    ),
    function(
        &["stddev_samp"],
        "stddev_samp(x)",
        "The standard deviation, from a sample.",
        example!("round(stddev_samp(x), 2)", "2.65"),
        |call| variance(call, |count, squares| (count > 1.0).then(|| (squares / (count - 1.0)).sqrt())),
    ),
    function(
        &["covar_pop"],
        "covar_pop(y, x)",
        "The covariance of a whole population. Like all aggregates of pairs, it skips those with a NULL.",
        example!("round(covar_pop(y, x), 2)", "9.33"),
        |call| bivariate(call, |it| Some(it.xy / it.count)),
    ),
    function(
        &["covar_samp"],
        "covar_samp(y, x)",
        "The covariance, from a sample.",
        example!("covar_samp(y, x)", "14.0"),
        |call| bivariate(call, |it| (it.count > 1.0).then(|| it.xy / (it.count - 1.0))),
    ),
    function(
        &["corr"],
        "corr(y, x)",
        "Pearson's correlation coefficient; NULL if either side is constant.",
        example!("round(corr(y, x), 2)", "1.0"),
        |call| bivariate(call, |it| (it.xx != 0.0 && it.yy != 0.0).then(|| it.xy / it.xx.sqrt() / it.yy.sqrt())),
    ),
    function(
        &["regr_slope"],
        "regr_slope(y, x)",
        "The slope of the least-squares line of y on x.",
        example!("regr_slope(y, x)", "2.0"),
        |call| bivariate(call, moments::Pairs::slope),
    ),
    function(
        &["regr_intercept"],
        "regr_intercept(y, x)",
        "Where the least-squares line of y on x meets x = 0.",
        example!("regr_intercept(y, x)", "0.0"),
        |call| bivariate(call, |it| Some(it.mean_y - it.slope()? * it.mean_x)),
    ),
    function(
        &["regr_r2"],
        "regr_r2(y, x)",
        "The share of y's variance that the least-squares line explains.",
        example!("regr_r2(y, x)", "1.0"),
        |call| bivariate(call, |it| it.slope().map(|slope| if it.yy == 0.0 { 1.0 } else { slope * it.xy / it.yy })),
    ),
    function(
        &["regr_sxx"],
        "regr_sxx(y, x)",
        "The sum of the squared deviations of x.",
        example!("regr_sxx(y, x)", "14.0"),
        |call| bivariate(call, |it| Some(it.xx)),
    ),
    function(
        &["regr_syy"],
        "regr_syy(y, x)",
        "The sum of the squared deviations of y.",
        example!("regr_syy(y, x)", "56.0"),
        |call| bivariate(call, |it| Some(it.yy)),
    ),
    function(
        &["regr_sxy"],
        "regr_sxy(y, x)",
        "The sum of the products of the deviations of x and y.",
        example!("regr_sxy(y, x)", "28.0"),
        |call| bivariate(call, |it| Some(it.xy)),
    ),
    function(&["regr_avgx"], "regr_avgx(y, x)", "The mean of x.", example!("regr_avgx(y, x)", "3.0"), |call| {
        sums::average_of_pairs(call, 1)
    }),
    function(&["regr_avgy"], "regr_avgy(y, x)", "The mean of y.", example!("regr_avgy(y, x)", "6.0"), |call| {
        sums::average_of_pairs(call, 0)
    }),
    function(&["regr_count"], "regr_count(y, x)", "The number of pairs.", example!("regr_count(y, x)", "3"), |call| {
        call.arity(2..=2)?;
        call.name = "count";
        sums::count(call)
    }),
    function(
        &["percentile"],
        "percentile(x, p), percentile(x, array(p, ...))",
        "The exact percentile for a constant p from 0 to 1, interpolated between the two nearest values.",
        example!("percentile(x, 0.75)", "4.0"),
        |call| percentiles::bind(call, true),
    ),
    function(
        &["percentile_cont"],
        "percentile_cont(p) WITHIN GROUP (ORDER BY x), percentile_cont(x, p)",
        "The exact percentile, interpolated between the two nearest values.",
        example!("percentile_cont(x, 0.75)", "4.0"),
        |call| percentiles::bind(call, true),
    ),
    function(
        &["percentile_disc"],
        "percentile_disc(p) WITHIN GROUP (ORDER BY x), percentile_disc(x, p)",
        "The first value at or past the percentile, as a double.",
        example!("percentile_disc(x, 0.75)", "6.0"),
        |call| percentiles::bind(call, false),
    ),
    function(
        &["percentile_approx"],
        "percentile_approx(x, p[, bins])",
        "A percentile read from a histogram of 10,000 bins, or as many as given. p may be an array.",
        example!("percentile_approx(x, 0.5)", "1.5"),
        histogram::percentile,
    ),
    function(
        &["histogram_numeric"],
        "histogram_numeric(x, bins)",
        "A histogram with unevenly spaced bins: the centre x and the height y of each.",
        example!("histogram_numeric(x, 2)", r#"[{"x":1.5,"y":2.0},{"x":6.0,"y":1.0}]"#),
        histogram::bins,
    ),
    function(
        &["ngrams"],
        "ngrams(words, n, k[, precision])",
        "The k commonest runs of n words in an array of words or of sentences. It tracks k * precision runs.",
        ("ngrams(array('a', 'b', 'a'), 1, 1)", r#"[{"ngram":["a"],"estfrequency":2.0}]"#),
        |call| ngrams::bind(call, false),
    ),
    function(
        &["context_ngrams"],
        "context_ngrams(words, context, k[, precision])",
        "The k commonest ways in which the NULLs of an array of words are filled.",
        ("context_ngrams(array('a', 'b'), array('a', null), 1)", r#"[{"ngram":["b"],"estfrequency":1.0}]"#),
        |call| ngrams::bind(call, true),
    ),
];
