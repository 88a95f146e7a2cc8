//! Arrays, maps, structs and unions from the spans of their members.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use common::{Field, HiveType, Result};
use hashbrown::HashSet;

use super::build::Span;

/// Cuts each value into any number of members, and gives the offsets of each value's among all of them.
pub(crate) fn members(
    spans: &[Span],
    mut cut: impl FnMut(Span, &mut Vec<Span>) -> Result<()>,
) -> Result<(OffsetBuffer<i32>, Vec<Span>)> {
    let (mut offsets, mut members) = (vec![0], Vec::new());
    for &span in spans {
        if !span.is_null() {
            cut(span, &mut members)?;
        }
        offsets.push(members.len() as i32);
    }
    Ok((OffsetBuffer::new(offsets.into()), members))
}

/// Like [`members`], where `cut` gives keys and values in turn.
pub(crate) fn entries(
    spans: &[Span],
    cut: impl FnMut(Span, &mut Vec<Span>) -> Result<()>,
) -> Result<(OffsetBuffer<i32>, Vec<Span>, Vec<Span>)> {
    let (offsets, both) = members(spans, cut)?;
    let (keys, values) = both.chunks_exact(2).map(|entry| (entry[0], entry[1])).unzip();
    Ok((OffsetBuffer::new(offsets.iter().map(|offset| offset / 2).collect()), keys, values))
}

/// Cuts each value into a fixed list of fields. `cut` fills in those that it finds; the others are NULL.
pub(crate) fn fields(
    spans: &[Span],
    width: usize,
    wanted: &[usize],
    mut cut: impl FnMut(Span, &mut [Span]) -> Result<()>,
) -> Result<Vec<Vec<Span>>> {
    let mut columns: Vec<_> = wanted.iter().map(|_| Vec::with_capacity(spans.len())).collect();
    let mut row = vec![Span::NULL; width];
    for &span in spans {
        row.fill(Span::NULL);
        if !span.is_null() {
            cut(span, &mut row)?;
        }
        for (column, &field) in columns.iter_mut().zip(wanted) {
            column.push(row[field]);
        }
    }
    Ok(columns)
}

pub(crate) fn all(count: usize) -> Vec<usize> {
    (0..count).collect()
}

pub(crate) fn list_array(
    item: &HiveType,
    offsets: OffsetBuffer<i32>,
    items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    Ok(Arc::new(ListArray::try_new(HiveType::item_field(item), offsets, items, nulls)?))
}

/// Which of a map's entries with equal keys counts.
#[derive(Clone, Copy)]
pub(crate) enum Repeated {
    First,
    Last,
}

/// Drops entries whose key is NULL or repeated.
pub(crate) fn map_array(
    (key, value): (&HiveType, &HiveType),
    mut offsets: OffsetBuffer<i32>,
    mut columns: [ArrayRef; 2],
    nulls: Option<NullBuffer>,
    repeated: Repeated,
) -> Result<ArrayRef> {
    let kept = distinct_keys(&offsets, &columns[0], repeated)?;
    if kept.count_set_bits() < kept.len() {
        let length = |ends: &[i32]| kept.slice(ends[0] as usize, (ends[1] - ends[0]) as usize).count_set_bits();
        offsets = OffsetBuffer::from_lengths(offsets.windows(2).map(length));
        let kept = BooleanArray::new(kept, None);
        columns = [filter(&columns[0], &kept)?, filter(&columns[1], &kept)?];
    }
    let entries = StructArray::try_new(HiveType::entry_fields(key, value), columns.into(), None)?;
    Ok(Arc::new(MapArray::try_new(HiveType::entries_field(key, value), offsets, entries, nulls, false)?))
}

fn distinct_keys(offsets: &[i32], keys: &ArrayRef, repeated: Repeated) -> Result<BooleanBuffer> {
    /// Up to this many entries, comparing each key with the earlier ones is quicker than hashing.
    const FEW: usize = 16;
    let comparable = functions::comparable(keys);
    let converter = arrow::row::RowConverter::new(vec![arrow::row::SortField::new(comparable.data_type().clone())])?;
    let rows = converter.convert_columns(&[comparable])?;
    let nulls = keys.logical_nulls();
    let mut kept = BooleanBufferBuilder::new(keys.len());
    kept.append_n(keys.len(), false);
    let mut seen = HashSet::new();
    for ends in offsets.windows(2) {
        let (start, count) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
        let entry = |rank: usize| match repeated {
            Repeated::First => start + rank,
            Repeated::Last => start + count - 1 - rank,
        };
        for rank in (0..count).filter(|&rank| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(entry(rank)))) {
            let key = rows.row(entry(rank));
            let is_new = match count {
                ..=FEW => (0..rank).all(|earlier| rows.row(entry(earlier)) != key),
                _ => seen.insert((start, key)),
            };
            kept.set_bit(entry(rank), is_new);
        }
    }
    Ok(kept.finish())
}

pub(crate) fn struct_array(
    fields: &[Field],
    columns: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> Result<ArrayRef> {
    Ok(Arc::new(StructArray::try_new_with_length(HiveType::struct_fields(fields), columns, nulls, rows)?))
}

/// `tagged` gives each value's member and content; `decode` makes the array of one member.
pub(crate) fn union_array(
    members: &[HiveType],
    tagged: &[Option<(usize, Span)>],
    mut decode: impl FnMut(usize, Vec<Span>) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let tags = tagged.iter().map(|it| it.filter(|&(tag, _)| tag < members.len()).map(|(tag, _)| tag as i8));
    let tags: Int8Array = tags.collect();
    let nulls = tags.nulls().cloned();
    let mut columns: Vec<ArrayRef> = vec![Arc::new(tags)];
    for member in 0..members.len() {
        let spans = tagged.iter().map(|it| it.filter(|&(tag, _)| tag == member).map_or(Span::NULL, |(_, span)| span));
        columns.push(decode(member, spans.collect())?);
    }
    struct_array(&HiveType::union_as_struct(members), columns, nulls, tagged.len())
}
