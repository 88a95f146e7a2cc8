//! An array with its type looked up once, for writers that must go row by row.

use std::ops::Range;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::datatypes::*;
use common::{Batch, Field, HiveType, Value, text};
use jiff::tz::TimeZone;

pub(crate) struct Column<'a> {
    pub ty: &'a HiveType,
    pub values: Values<'a>,
    nulls: Option<NullBuffer>,
}

pub(crate) enum Values<'a> {
    Void,
    Boolean(&'a BooleanArray),
    Int8(&'a [i8]),
    Int16(&'a [i16]),
    /// Also dates and year-month intervals.
    Int32(&'a [i32]),
    /// Also narrow decimals.
    Int64(&'a [i64]),
    /// Wide decimals and nanoseconds.
    Int128(&'a [i128]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Text(&'a StringViewArray),
    Binary(&'a BinaryViewArray),
    List(Offsets<'a>, Box<Column<'a>>),
    Map(Offsets<'a>, Box<[Column<'a>; 2]>),
    Struct(&'a [Field], Vec<Column<'a>>),
    Union(&'a [i8], Vec<Column<'a>>),
}

pub(crate) struct Offsets<'a>(&'a [i32]);

impl Offsets<'_> {
    pub fn of(&self, row: usize) -> Range<usize> {
        self.0[row] as usize..self.0[row + 1] as usize
    }
}

impl<'a> Column<'a> {
    pub fn of_batch(fields: &'a [Field], batch: &'a Batch) -> Vec<Self> {
        fields.iter().zip(&batch.columns).map(|(field, array)| Self::new(&field.ty, array)).collect()
    }

    pub fn new(ty: &'a HiveType, array: &'a ArrayRef) -> Self {
        let values = match (ty, array.data_type()) {
            (HiveType::Array(item), _) => {
                let list = array.as_list::<i32>();
                Values::List(Offsets(list.value_offsets()), Box::new(Self::new(item, list.values())))
            }
            (HiveType::Map(key, value), _) => {
                let map = array.as_map();
                let entries = [Self::new(key, map.keys()), Self::new(value, map.values())];
                Values::Map(Offsets(map.value_offsets()), Box::new(entries))
            }
            (HiveType::Struct(fields), _) => {
                let columns = fields.iter().zip(array.as_struct().columns());
                Values::Struct(fields, columns.map(|(field, array)| Self::new(&field.ty, array)).collect())
            }
            (HiveType::Union(types), _) => {
                let columns = array.as_struct().columns();
                let members = types.iter().zip(&columns[1..]).map(|(ty, array)| Self::new(ty, array));
                Values::Union(columns[0].as_primitive::<Int8Type>().values(), members.collect())
            }
            (_, DataType::Null) => Values::Void,
            (_, DataType::Boolean) => Values::Boolean(array.as_boolean()),
            (_, DataType::Int8) => Values::Int8(array.as_primitive::<Int8Type>().values()),
            (_, DataType::Int16) => Values::Int16(array.as_primitive::<Int16Type>().values()),
            (_, DataType::Int32) => Values::Int32(array.as_primitive::<Int32Type>().values()),
            (_, DataType::Date32) => Values::Int32(array.as_primitive::<Date32Type>().values()),
            (_, DataType::Int64) => Values::Int64(array.as_primitive::<Int64Type>().values()),
            (_, DataType::Decimal64(..)) => Values::Int64(array.as_primitive::<Decimal64Type>().values()),
            (_, DataType::Decimal128(..)) => Values::Int128(array.as_primitive::<Decimal128Type>().values()),
            (_, DataType::Float32) => Values::Float(array.as_primitive::<Float32Type>().values()),
            (_, DataType::Float64) => Values::Double(array.as_primitive::<Float64Type>().values()),
            (_, DataType::Utf8View) => Values::Text(array.as_string_view()),
            (_, DataType::BinaryView) => Values::Binary(array.as_binary_view()),
            (_, other) => unreachable!("{other} is not the Arrow form of {ty}"),
        };
        Self { ty, values, nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0) }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Of any column whose values are whole numbers.
    #[inline(always)]
    pub fn integer(&self, row: usize) -> i128 {
        match self.values {
            Values::Boolean(values) => values.value(row).into(),
            Values::Int8(values) => values[row].into(),
            Values::Int16(values) => values[row].into(),
            Values::Int32(values) => values[row].into(),
            Values::Int64(values) => values[row].into(),
            Values::Int128(values) => values[row],
            _ => unreachable!("{} is not held as a whole number", self.ty),
        }
    }

    /// Appends a primitive value that is not NULL, as Hive prints it; BINARY is appended as it is.
    #[inline]
    pub fn write_text(&self, row: usize, zone: &TimeZone, out: &mut Vec<u8>) {
        match (&self.values, self.ty) {
            (Values::Text(values), HiveType::Char(length)) => {
                let value = values.value(row);
                out.extend_from_slice(value.as_bytes());
                out.resize(out.len() + (*length as usize).saturating_sub(value.chars().count()), b' ');
            }
            (Values::Text(values), _) => append_view(values, row, out),
            (Values::Binary(values), _) => out.extend_from_slice(values.value(row)),
            (Values::Boolean(values), _) => out.extend_from_slice(if values.value(row) { b"true" } else { b"false" }),
            (Values::Float(values), _) => text::write_float(out, values[row]),
            (Values::Double(values), _) => text::write_double(out, values[row]),
            (Values::Int32(days), HiveType::Date) => text::write_date(out, days[row]),
            (Values::Int128(nanos), HiveType::Timestamp) => text::write_timestamp(out, nanos[row]),
            (_, &HiveType::Decimal(_, scale)) => text::write_decimal(out, self.integer(row), scale),
            (_, ty) if ty.is_integer() => text::write_int(out, self.integer(row) as i64),
            (values, ty) => {
                let number = self.integer(row);
                let value =
                    if let Values::Int128(_) = values { Value::Wide(number) } else { Value::Int(number as i64) };
                out.extend(text::primitive_text(&value, ty, zone).unwrap_or_default().bytes());
            }
        }
    }
}

/// A short string is copied whole from its view and then cut, which spares a call to `memcpy`.
#[inline]
pub(crate) fn append_view<T: ByteViewType>(values: &GenericByteViewArray<T>, row: usize, out: &mut Vec<u8>) {
    let view = values.views()[row];
    let length = view as u32 as usize;
    if length <= 12 {
        let end = out.len() + length;
        out.extend_from_slice(&(view >> 32).to_le_bytes());
        out.truncate(end);
    } else {
        out.extend_from_slice(values.value(row).as_ref());
    }
}
