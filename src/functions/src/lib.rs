//! Hive's casts, operators and built-in functions, on Arrow arrays.
//!
//! An expression meets this crate twice. Take `price * 2 > '10'`, where `price` is a DECIMAL(9,2):
//!
//! 1. **Binding.** The analyzer builds it from the leaves up with [`call`], [`cast`], [`case`] and their kin. Each
//!    function checks its arguments, makes every conversion an explicit cast, and gives Hive's result type. Here `2`
//!    becomes a DECIMAL(1,0), the product is a DECIMAL(11,2), and `'10'` becomes a constant of that type.
//! 2. **Evaluation.** A stage compiles it into an [`Evaluator`] or a [`Projector`], which run one kernel for each node
//!    over a whole batch. Here that is a loop of 64-bit multiplications, then a comparison packed straight to bits.
//!    Constants stay single values, equal subexpressions run once, and AND, OR and CASE skip rows that are settled.
//!
//! One declaration serves both steps and holds the help text too: see `registry`. Aggregates fold rows into groups
//! through an [`Accumulator`], window functions read sorted partitions through a [`WindowEvaluator`], and table
//! functions make rows through a [`RowGenerator`].

mod aggregates;
mod binding;
mod casts;
mod catalog;
pub mod coerce;
mod comparable;
mod conditional;
mod constructors;
mod evaluate;
mod generate;
mod hashing;
mod library;
mod math;
mod operators;
mod registry;
mod vector;
mod windows;

pub use aggregates::{Accumulator, accumulator, aggregate, state_type};
pub use binding::{call, case, cast, constant, explicit_cast, field, fold, in_list, is_deterministic};
pub use casts::cast_array;
pub use catalog::{Help, Kind, families, help, kind, names};
pub use comparable::comparable;
pub use evaluate::{Evaluator, Projector};
pub use generate::{RowGenerator, generator};
pub use hashing::{bucket_number, bucket_numbers};
pub use library::java;
pub use windows::{WindowEvaluator, window};
