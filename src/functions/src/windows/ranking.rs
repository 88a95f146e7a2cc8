//! Functions of a row's place in its partition.

use std::iter::repeat_n;
use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use common::{HiveType, Result};

use super::Method;
use super::frames::Layout;
use crate::registry::{Call, Param};
use crate::vector;

/// A group of rows that tie.
pub(super) struct Peers {
    /// Counts the partition's groups, from 1.
    pub number: u32,
    /// Rows of the partition before the group.
    pub before: u32,
    pub rows: u32,
    pub partition_rows: u32,
}

/// Each group of peers, with its size.
pub(super) fn peer_groups(layout: &Layout) -> Result<impl Iterator<Item = (Peers, usize)>> {
    let mut number = 0;
    Ok(layout.peers()?.map(move |(partition, peers)| {
        let (before, partition_rows) = (peers.start - partition.start, partition.len() as u32);
        number = if before == 0 { 1 } else { number + 1 };
        (Peers { number, before, rows: peers.len() as u32, partition_rows }, peers.len())
    }))
}

pub(super) enum Rank {
    Integer(fn(Peers) -> u32),
    /// Gives the numerator and the denominator.
    Share(fn(Peers) -> (u32, u32)),
}

impl Rank {
    /// Each group's rank, as many times as asked.
    pub fn column(&self, groups: impl Iterator<Item = (Peers, usize)>) -> ArrayRef {
        match self {
            Self::Integer(rank) => {
                let mut ranks = Vec::new();
                groups.for_each(|(peers, times)| ranks.extend(repeat_n(rank(peers), times)));
                vector::array(&DataType::Int32, ranks, None)
            }
            Self::Share(fraction) => {
                let (mut shares, divide) = (Vec::new(), |(part, whole): (u32, u32)| f64::from(part) / f64::from(whole));
                groups.for_each(|(peers, times)| shares.extend(repeat_n(divide(fraction(peers)), times)));
                vector::array(&DataType::Float64, shares, None)
            }
        }
    }
}

pub(super) fn integer(rank: fn(Peers) -> u32) -> Result<(HiveType, Method)> {
    Ok((HiveType::Int, Method::Rank(Rank::Integer(rank))))
}

pub(super) fn share(fraction: fn(Peers) -> (u32, u32)) -> Result<(HiveType, Method)> {
    Ok((HiveType::Double, Method::Rank(Rank::Share(fraction))))
}

pub(super) enum Numbering {
    Rows,
    Parts(u32),
}

impl Numbering {
    /// The numbers for runs of places, counted from 0, each run with the size of its partition.
    pub fn column(&self, runs: impl Iterator<Item = (Range<u32>, u32)>) -> ArrayRef {
        let mut numbers = Vec::new();
        for (places, rows) in runs {
            match *self {
                Self::Rows => numbers.extend(places.map(|place| place + 1)),
                Self::Parts(parts) => {
                    let (size, larger) = (rows / parts, rows % parts);
                    let part =
                        |place| if place < larger * (size + 1) { place / (size + 1) } else { (place - larger) / size };
                    numbers.extend(places.map(|place| part(place) + 1));
                }
            }
        }
        vector::array(&DataType::Int32, numbers, None)
    }
}

pub(super) fn row_number(call: &mut Call) -> Result<(HiveType, Method)> {
    call.arity(0..=0)?;
    Ok((HiveType::Int, Method::Number(Numbering::Rows)))
}

pub(super) fn ntile(call: &mut Call) -> Result<(HiveType, Method)> {
    call.signature(&[Param::Int], 1)?;
    match call.required_constant(0)?.as_int() {
        Some(parts @ 1..) => Ok((HiveType::Int, Method::Number(Numbering::Parts(parts as u32)))),
        _ => Err(call.wrong("the number of parts must be positive")),
    }
}
