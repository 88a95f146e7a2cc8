//! One column of one block, in the form that scans read fastest.
//!
//! Most columns hold few distinct values, or numbers close together, and are kept as one small code for each row. That
//! saves memory and bandwidth, and lets a scan test a predicate once for each code instead of once for each row.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, StringViewArray, UInt32Array, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::take;
use arrow::datatypes::{ArrowNativeType, ArrowNativeTypeOp, DataType};
use common::{Result, Value};

#[derive(Debug)]
pub enum Column {
    Plain(ArrayRef),
    /// Every row has the one value of this array.
    Constant(ArrayRef),
    Coded(Coded),
}

#[derive(Debug)]
pub struct Coded {
    pub codes: Codes,
    pub(super) domain: Domain,
    /// Codes below this stand for values; this one stands for NULL.
    pub(super) null_code: u32,
    pub(super) has_nulls: bool,
}

#[derive(Debug)]
pub enum Codes {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
}

#[derive(Debug)]
pub(super) enum Domain {
    /// A code is the distance from the smallest value.
    Offsets { smallest: i128, data_type: DataType },
    /// A code is a position here. An empty string stands at the code of NULL.
    Dictionary(StringViewArray),
}

/// Some rows of a block, in ascending order.
#[derive(Clone, Debug)]
pub enum Rows {
    Range(Range<usize>),
    Picked(UInt32Array),
}

impl Rows {
    pub fn count(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Picked(rows) => rows.len(),
        }
    }
}

impl Column {
    pub fn gather(&self, rows: &Rows) -> Result<ArrayRef> {
        Ok(match (self, rows) {
            (Self::Plain(array), Rows::Range(range)) => array.slice(range.start, range.len()),
            (Self::Plain(array), Rows::Picked(rows)) => take(array, rows, None)?,
            (Self::Constant(value), _) => take(value, &UInt32Array::from_value(0, rows.count()), None)?,
            (Self::Coded(coded), _) => match &coded.codes {
                Codes::U8(codes) => coded.decode(codes, rows)?,
                Codes::U16(codes) => coded.decode(codes, rows)?,
                Codes::U32(codes) => coded.decode(codes, rows)?,
            },
        })
    }

    /// The smallest and largest value, where the encoding knows them.
    pub fn bounds(&self) -> Option<(Value, Value)> {
        let Self::Coded(Coded { domain: Domain::Offsets { smallest, data_type }, null_code, .. }) = self else {
            return None;
        };
        let value = |number: i128| match data_type {
            DataType::Decimal64(..) | DataType::Decimal128(..) => Value::Wide(number),
            _ => Value::Int(number as i64),
        };
        Some((value(*smallest), value(smallest + i128::from(*null_code) - 1)))
    }

    pub fn memory(&self) -> usize {
        let coded = match self {
            Self::Plain(array) | Self::Constant(array) => return array.get_array_memory_size(),
            Self::Coded(coded) => coded,
        };
        let codes = match &coded.codes {
            Codes::U8(codes) => size_of_val(&codes[..]),
            Codes::U16(codes) => size_of_val(&codes[..]),
            Codes::U32(codes) => size_of_val(&codes[..]),
        };
        codes + if let Domain::Dictionary(values) = &coded.domain { values.get_array_memory_size() } else { 0 }
    }
}

impl Coded {
    /// How many codes the rows can have.
    pub fn domain_size(&self) -> usize {
        self.null_code as usize + usize::from(self.has_nulls)
    }

    /// The value of each code.
    pub fn domain(&self) -> Result<ArrayRef> {
        let codes: Vec<u32> = (0..self.domain_size() as u32).collect();
        self.decode(&codes, &Rows::Range(0..codes.len()))
    }

    fn decode<C: ArrowNativeType>(&self, codes: &[C], rows: &Rows) -> Result<ArrayRef> {
        let picked: Vec<C>;
        let codes = match rows {
            Rows::Range(range) => &codes[range.clone()],
            Rows::Picked(rows) => {
                picked = rows.values().iter().map(|&row| codes[row as usize]).collect();
                &picked
            }
        };
        let nulls = self.has_nulls.then(|| {
            let null_code = C::usize_as(self.null_code as usize);
            NullBuffer::new(BooleanBuffer::collect_bool(codes.len(), |i| codes[i] != null_code))
        });
        match &self.domain {
            Domain::Dictionary(values) => {
                let dictionary = &values.views()[..];
                let views = codes.iter().map(|code| dictionary[code.as_usize()]).collect();
                // SAFETY: each view comes from a valid array over these same buffers.
                Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views, values.data_buffers().to_vec(), nulls) }))
            }
            &Domain::Offsets { smallest, ref data_type } => {
                let values = match data_type.primitive_width() {
                    Some(2) => add(codes, smallest as i16),
                    Some(4) => add(codes, smallest as i32),
                    Some(8) => add(codes, smallest as i64),
                    _ => add(codes, smallest),
                };
                let data = ArrayData::builder(data_type.clone()).len(codes.len()).add_buffer(values).nulls(nulls);
                Ok(make_array(data.build()?))
            }
        }
    }
}

fn add<C: ArrowNativeType, T: ArrowNativeTypeOp>(codes: &[C], smallest: T) -> Buffer {
    Buffer::from_vec(codes.iter().map(|code| smallest.add_wrapping(T::usize_as(code.as_usize()))).collect::<Vec<_>>())
}

/// Copies the strings of an array that keeps much more memory alive than it uses, at any depth.
pub fn compact(array: &ArrayRef) -> ArrayRef {
    let wasteful = |buffers: &[Buffer], used: &dyn Fn() -> usize| {
        !buffers.is_empty()
            && (buffers.len() > 64 || buffers.iter().map(Buffer::capacity).sum::<usize>() > used() * 5 / 4)
    };
    match array.data_type() {
        DataType::Utf8View => {
            let strings = array.as_string_view();
            if wasteful(strings.data_buffers(), &|| strings.total_buffer_bytes_used()) {
                return Arc::new(strings.gc());
            }
        }
        DataType::BinaryView => {
            let bytes = array.as_binary_view();
            if wasteful(bytes.data_buffers(), &|| bytes.total_buffer_bytes_used()) {
                return Arc::new(bytes.gc());
            }
        }
        DataType::List(_) | DataType::Map(..) | DataType::Struct(_) => {
            // Taking every row drops the items that a slice does not reach.
            let every_row = UInt32Array::from_iter_values(0..array.len() as u32);
            let data = take(array, &every_row, None).expect("the rows exist").to_data();
            let children = data.child_data().iter().map(|child| compact(&make_array(child.clone())).to_data());
            let children = children.collect();
            // SAFETY: each child is replaced by an equal one.
            return make_array(unsafe { data.into_builder().child_data(children).build_unchecked() });
        }
        _ => {}
    }
    array.clone()
}
