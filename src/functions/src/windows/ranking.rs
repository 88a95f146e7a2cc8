//! Functions of a row's place in its partition.

use arrow::datatypes::{ArrowNativeType, DataType};
use common::{HiveType, Result};

use super::{Run, Window};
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

fn for_peers<T: ArrowNativeType>(ty: HiveType, value: impl Fn(Peers) -> T + Send + Sync + 'static) -> (HiveType, Run) {
    let data_type = ty.arrow();
    let run = move |window: &Window| {
        let (mut values, mut number) = (Vec::with_capacity(window.args.rows), 0);
        for (partition, peers) in window.layout.peers()? {
            let (before, partition_rows) = (peers.start - partition.start, partition.len() as u32);
            number = if before == 0 { 1 } else { number + 1 };
            values
                .resize(peers.end as usize, value(Peers { number, before, rows: peers.len() as u32, partition_rows }));
        }
        Ok(vector::array(&data_type, values, None))
    };
    (ty, Box::new(run))
}

pub(super) fn integer(rank: fn(Peers) -> u32) -> Result<(HiveType, Run)> {
    Ok(for_peers(HiveType::Int, move |peers| rank(peers) as i32))
}

/// `fraction` gives the numerator and the denominator.
pub(super) fn share(fraction: fn(Peers) -> (u32, u32)) -> Result<(HiveType, Run)> {
    Ok(for_peers(HiveType::Double, move |peers| {
        let (part, whole) = fraction(peers);
        f64::from(part) / f64::from(whole)
    }))
}

/// `number` gets the row's place, from 0, and the size of its partition.
fn for_rows(number: impl Fn(i32, i32) -> i32 + Send + Sync + 'static) -> Result<(HiveType, Run)> {
    let run = move |window: &Window| {
        let mut values = Vec::with_capacity(window.args.rows);
        for rows in window.layout.partitions().map(|partition| partition.len() as i32) {
            values.extend((0..rows).map(|place| number(place, rows)));
        }
        Ok(vector::array(&DataType::Int32, values, None))
    };
    Ok((HiveType::Int, Box::new(run)))
}

pub(super) fn row_number(call: &mut Call) -> Result<(HiveType, Run)> {
    call.arity(0..=0)?;
    for_rows(|place, _| place + 1)
}

pub(super) fn ntile(call: &mut Call) -> Result<(HiveType, Run)> {
    call.signature(&[Param::Int], 1)?;
    let Some(parts @ 1..) = call.required_constant(0)?.as_int().map(|parts| parts as i32) else {
        return Err(call.wrong("the number of parts must be positive"));
    };
    for_rows(move |place, rows| {
        let (size, larger) = (rows / parts, rows % parts);
        1 + if place < larger * (size + 1) { place / (size + 1) } else { (place - larger) / size }
    })
}
