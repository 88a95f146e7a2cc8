//! Hash joins. One probe serves the map join, the bucket map join and the common join, for every kind of join and
//! whichever side is hashed; they differ only in where the two sides' rows come from.

mod common;
mod filter;
mod hashed;
mod map;
mod merge;
mod probe;
mod skew;
mod stored;
mod table;

pub use filter::KeyFilter;
pub use hashed::{HashedSide, Marks};
pub use map::MapJoin;
pub use merge::MergeJoin;
pub use skew::spread_hot_keys;

pub use self::common::CommonJoin;
