//! How a built-in is declared: its names, its help, and one `bind` function that holds both its signature and its kernel.
//!
//! ```text
//! Scalar::new(&["repeat"], "repeat(text, n)", "The text, n times over.", ("repeat('ab', 2)", "abab"), |call| {
//!     call.signature(&[Param::Text, Param::Int], 2)?;
//!     Kernel::new(HiveType::String, |args| {
//!         let (text, times) = (args.text(0), args.int(1));
//!         Ok(args.texts(|row, out| Some(out.push_str(&text.get(row)?.repeat(times.get(row)?.max(0) as usize)))))
//!     })
//! })
//! ```
//!
//! `bind` runs when a query is analyzed, for its casts and its result type, and again on the arguments that it left
//! when a stage starts, for its kernel. Constant arguments are literals by then, so a pattern is compiled in `bind`.

mod args;
mod call;

pub use args::{Args, Datum, Reader};
use arrow::array::ArrayRef;
pub use call::{Call, Param};
use common::{Field, HiveType, Result};
use plan::Expr;

/// What DESCRIBE FUNCTION says.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    /// The main name, then its synonyms.
    pub names: &'static [&'static str],
    pub usage: &'static str,
    pub text: &'static str,
    /// What follows SELECT, and the answer.
    pub example: (&'static str, &'static str),
}

/// A function of one row's values.
pub struct Scalar {
    pub description: Description,
    pub bind: fn(&mut Call) -> Result<Kernel>,
    pub deterministic: bool,
}

impl Scalar {
    pub const fn new(
        names: &'static [&'static str],
        usage: &'static str,
        text: &'static str,
        example: (&'static str, &'static str),
        bind: fn(&mut Call) -> Result<Kernel>,
    ) -> Self {
        Self { description: Description { names, usage, text, example }, bind, deterministic: true }
    }

    /// The same arguments may give another answer, so calls are never folded, shared or moved.
    pub const fn volatile(mut self) -> Self {
        self.deterministic = false;
        self
    }
}

pub(crate) type Run<T> = Box<dyn Fn(&Args) -> Result<T> + Send + Sync>;

/// A bound scalar function.
pub struct Kernel {
    pub(crate) ty: HiveType,
    pub(crate) body: Body,
    pub(crate) cost: Cost,
}

/// Time for each row, in comparisons of two integers. It decides which rows AND, OR and CASE bother to leave out.
pub(crate) type Cost = u32;

/// From this cost on, an expression sees only the rows that need it. Whatever can fail costs at least this.
pub(crate) const COSTLY: Cost = 100;

pub(crate) enum Body {
    Run(Run<ArrayRef>),
    Rewrite(Expr),
    /// The first argument that is not NULL. The evaluator runs it, since later arguments are computed only at need.
    Coalesce,
}

impl Kernel {
    /// `run` returns `args.rows` values in the Arrow form of `ty`. All tasks of a stage may share it.
    pub fn new(ty: HiveType, run: impl Fn(&Args) -> Result<ArrayRef> + Send + Sync + 'static) -> Result<Self> {
        Self::cheap(ty, COSTLY, run)
    }

    /// A kernel that never fails, and may be run on rows whose result is not needed.
    pub(crate) fn cheap(
        ty: HiveType,
        cost: Cost,
        run: impl Fn(&Args) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self { ty, body: Body::Run(Box::new(run)), cost })
    }

    /// The call is only another way to write `expr`, which takes its place in the plan.
    pub fn rewrite(expr: Expr) -> Result<Self> {
        Ok(Self { ty: expr.ty.clone(), body: Body::Rewrite(expr), cost: 0 })
    }
}

/// A function that makes any number of rows from each input row.
pub struct TableFunction {
    pub description: Description,
    pub bind: fn(&mut Call) -> Result<TableKernel>,
}

impl TableFunction {
    pub const fn new(
        names: &'static [&'static str],
        usage: &'static str,
        text: &'static str,
        example: (&'static str, &'static str),
        bind: fn(&mut Call) -> Result<TableKernel>,
    ) -> Self {
        Self { description: Description { names, usage, text, example }, bind }
    }
}

/// The rows that a table function made.
pub struct Generated {
    /// The input row that each came from, ascending.
    pub sources: Vec<u32>,
    pub columns: Vec<ArrayRef>,
}

/// A bound table function.
pub struct TableKernel {
    pub(crate) fields: Vec<Field>,
    pub(crate) run: Run<Generated>,
}

impl TableKernel {
    pub fn new(fields: Vec<Field>, run: impl Fn(&Args) -> Result<Generated> + Send + Sync + 'static) -> Result<Self> {
        Ok(Self { fields, run: Box::new(run) })
    }
}
