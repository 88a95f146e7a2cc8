//! Column sets, from V6 on. They are the bulk of all traffic, so their bytes are written here, not by generated code.

use arrow::array::{Array, ArrayRef, AsArray, BooleanBufferBuilder, GenericByteViewArray};
use arrow::datatypes::*;

use super::{Page, WireBatch};
use crate::service::success;
use crate::wire::{self, tag};

type WriteValues = fn(&mut Vec<u8>, &ArrayRef);

pub fn write_reply(out: &mut Vec<u8>, page: &Page) -> thrift::Result<()> {
    out.reserve(page.batches.iter().map(WireBatch::bytes).sum::<usize>() * 9 / 8);
    field(out, tag::STRUCT, 1);
    wire::write_struct(out, &success())?;
    field(out, tag::BOOL, 2);
    out.push(page.has_more.into());

    field(out, tag::STRUCT, 3);
    field(out, tag::I64, 1);
    out.extend(page.first_row.to_be_bytes());
    list(out, 2, tag::STRUCT, 0);
    let width = page.batches[0].0.columns.len();
    list(out, 3, tag::STRUCT, width);
    for position in 0..width {
        column(out, &page.batches.iter().map(|batch| &batch.0.columns[position]).collect::<Vec<_>>());
    }
    out.extend([tag::STOP; 2]);
    Ok(())
}

/// Writes the parts of one column as one arm of the union `Column`. What lies under a NULL is blanked, since it may be
/// a value that the query was meant to hide.
fn column(out: &mut Vec<u8>, parts: &[&ArrayRef]) {
    let (arm, item, values): (i16, u8, WriteValues) = match parts[0].data_type() {
        DataType::Boolean => {
            (1, tag::BOOL, |out, part| out.extend(part.as_boolean().iter().map(|it| u8::from(it == Some(true)))))
        }
        DataType::Int8 => (2, tag::BYTE, |out, part| numbers::<Int8Type, _>(out, part, i8::to_be_bytes)),
        DataType::Int16 => (3, tag::I16, |out, part| numbers::<Int16Type, _>(out, part, i16::to_be_bytes)),
        DataType::Int32 => (4, tag::I32, |out, part| numbers::<Int32Type, _>(out, part, i32::to_be_bytes)),
        DataType::Int64 => (5, tag::I64, |out, part| numbers::<Int64Type, _>(out, part, i64::to_be_bytes)),
        DataType::Float64 => (6, tag::DOUBLE, |out, part| numbers::<Float64Type, _>(out, part, f64::to_be_bytes)),
        DataType::BinaryView => (8, tag::STRING, |out, part| strings(out, part.as_binary_view())),
        _ => (7, tag::STRING, |out, part| strings(out, part.as_string_view())),
    };
    let rows = parts.iter().map(|part| part.len()).sum();
    field(out, tag::STRUCT, arm);
    list(out, 1, item, rows);
    // Hive marks the NULLs, where Arrow marks the others.
    let mut nulls = BooleanBufferBuilder::new(rows);
    for part in parts {
        values(out, part);
        match part.nulls() {
            Some(valid) => nulls.append_buffer(&!valid.inner()),
            None => nulls.append_n(part.len(), false),
        }
    }
    field(out, tag::STRING, 2);
    bytes(out, nulls.as_slice());
    out.extend([tag::STOP; 2]);
}

fn numbers<T: ArrowPrimitiveType, const N: usize>(
    out: &mut Vec<u8>,
    part: &ArrayRef,
    encode: impl Fn(T::Native) -> [u8; N],
) {
    let start = out.len();
    out.extend(part.as_primitive::<T>().values().iter().flat_map(|&value| encode(value)));
    if let Some(valid) = part.nulls() {
        (!valid.inner()).set_indices().for_each(|row| out[start + row * N..][..N].fill(0));
    }
}

fn strings<T: ByteViewType>(out: &mut Vec<u8>, part: &GenericByteViewArray<T>) {
    for value in part {
        bytes(out, value.map_or(&[], AsRef::as_ref));
    }
}

fn field(out: &mut Vec<u8>, tag: u8, id: i16) {
    out.push(tag);
    out.extend(id.to_be_bytes());
}

fn list(out: &mut Vec<u8>, id: i16, item: u8, length: usize) {
    field(out, tag::LIST, id);
    out.push(item);
    out.extend((length as u32).to_be_bytes());
}

fn bytes(out: &mut Vec<u8>, value: &[u8]) {
    out.extend_from_slice(&(value.len() as u32).to_be_bytes());
    out.extend_from_slice(value);
}
