//! A kernel's arguments for one batch, with typed readers for them and builders for the result.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::take;
use arrow::datatypes::*;
use common::{HiveType, NANOS_TYPE, Result, Value};

/// A column, or one value that stands for every row.
#[derive(Clone, Debug)]
pub struct Datum {
    /// Of length 1 if constant.
    pub array: ArrayRef,
    pub constant: bool,
}

impl Datum {
    pub fn column(array: ArrayRef) -> Self {
        Self { array, constant: false }
    }

    pub fn constant(array: ArrayRef) -> Self {
        Self { array, constant: true }
    }

    /// Where in `array` a row's value is.
    #[inline]
    pub fn index(&self, row: usize) -> usize {
        if self.constant { 0 } else { row }
    }

    /// The column, with a constant repeated.
    pub fn expand(&self, rows: usize) -> ArrayRef {
        if !self.constant || rows == 1 {
            return self.array.clone();
        }
        take(&self.array, &UInt32Array::from_value(0, rows), None).expect("a constant has a first row")
    }

    /// Which of `rows` rows are not NULL, unless all are.
    pub fn nulls(&self, rows: usize) -> Option<NullBuffer> {
        let nulls = self.array.logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
        Some(if self.constant { NullBuffer::new_null(rows) } else { nulls })
    }
}

/// Reads an argument by row, whether it is a column or a constant.
#[derive(Clone, Copy)]
pub struct Reader<A> {
    pub array: A,
    row_mask: usize,
}

impl<A: ArrayAccessor> Reader<A> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<A::Item> {
        let index = row & self.row_mask;
        self.array.is_valid(index).then(|| self.array.value(index))
    }
}

pub struct Args<'a> {
    pub values: &'a [Datum],
    pub rows: usize,
}

/// Readers. Each panics unless `bind` gave the argument that type.
impl<'a> Args<'a> {
    fn reader<A>(&self, index: usize, downcast: impl Fn(&'a ArrayRef) -> A) -> Reader<A> {
        let datum = &self.values[index];
        Reader { array: downcast(&datum.array), row_mask: if datum.constant { 0 } else { usize::MAX } }
    }

    pub fn text(&self, index: usize) -> Reader<&'a StringViewArray> {
        self.reader(index, |array| array.as_string_view())
    }

    pub fn binary(&self, index: usize) -> Reader<&'a BinaryViewArray> {
        self.reader(index, |array| array.as_binary_view())
    }

    pub fn boolean(&self, index: usize) -> Reader<&'a BooleanArray> {
        self.reader(index, |array| array.as_boolean())
    }

    pub fn primitive<T: ArrowPrimitiveType>(&self, index: usize) -> Reader<&'a PrimitiveArray<T>> {
        self.reader(index, |array| array.as_primitive())
    }

    pub fn int(&self, index: usize) -> Reader<&'a Int32Array> {
        self.primitive(index)
    }

    pub fn bigint(&self, index: usize) -> Reader<&'a Int64Array> {
        self.primitive(index)
    }

    pub fn double(&self, index: usize) -> Reader<&'a Float64Array> {
        self.primitive(index)
    }

    pub fn date(&self, index: usize) -> Reader<&'a Date32Array> {
        self.primitive(index)
    }

    /// The nanoseconds of either kind of timestamp, or of a day-time interval.
    pub fn nanos(&self, index: usize) -> Reader<&'a Decimal128Array> {
        self.primitive(index)
    }

    /// The argument as a column, with a constant repeated.
    pub fn array(&self, index: usize) -> ArrayRef {
        self.values[index].expand(self.rows)
    }

    /// The rows in which no argument is NULL, unless that is all of them.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.values.iter().fold(None, |all, datum| NullBuffer::union(all.as_ref(), datum.nulls(self.rows).as_ref()))
    }
}

/// Builders. Each calls `value` once for each row, in order; `None` is NULL.
impl Args<'_> {
    pub fn primitives<T: ArrowPrimitiveType>(
        &self,
        ty: DataType,
        value: impl FnMut(usize) -> Option<T::Native>,
    ) -> ArrayRef {
        let (values, nulls) = crate::vector::collect_optional(self.rows, value);
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(ty))
    }

    pub fn ints(&self, value: impl FnMut(usize) -> Option<i32>) -> ArrayRef {
        self.primitives::<Int32Type>(DataType::Int32, value)
    }

    pub fn bigints(&self, value: impl FnMut(usize) -> Option<i64>) -> ArrayRef {
        self.primitives::<Int64Type>(DataType::Int64, value)
    }

    pub fn doubles(&self, value: impl FnMut(usize) -> Option<f64>) -> ArrayRef {
        self.primitives::<Float64Type>(DataType::Float64, value)
    }

    pub fn dates(&self, value: impl FnMut(usize) -> Option<i32>) -> ArrayRef {
        self.primitives::<Date32Type>(DataType::Date32, value)
    }

    /// Timestamps of either kind, or day-time intervals.
    pub fn timestamps(&self, value: impl FnMut(usize) -> Option<i128>) -> ArrayRef {
        self.primitives::<Decimal128Type>(NANOS_TYPE, value)
    }

    pub fn booleans(&self, value: impl FnMut(usize) -> Option<bool>) -> ArrayRef {
        let (values, nulls) = crate::vector::collect_optional(self.rows, value);
        Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(self.rows, |row| values[row]), nulls))
    }

    /// `write` gets an empty string for each row.
    pub fn texts(&self, mut write: impl FnMut(usize, &mut String) -> Option<()>) -> ArrayRef {
        let (mut builder, mut text) = (StringViewBuilder::with_capacity(self.rows), String::new());
        for row in 0..self.rows {
            text.clear();
            builder.append_option(write(row, &mut text).map(|()| &text));
        }
        Arc::new(builder.finish())
    }

    /// A part of each value of a text argument, sharing its bytes. `part` is not asked about NULLs.
    pub fn slices(&self, index: usize, mut part: impl FnMut(usize, &str) -> Option<&str>) -> ArrayRef {
        let source = self.text(index);
        let (views, nulls) = crate::vector::collect_optional(self.rows, |row| {
            let whole = source.get(row)?;
            let part = part(row, whole)?;
            if part.len() <= MAX_INLINE_VIEW_LEN as usize {
                return Some(make_view(part.as_bytes(), 0, 0));
            }
            let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
            assert!(start <= whole.len() && part.len() <= whole.len() - start, "a slice lies within its text");
            let view = ByteView::from(source.array.views()[row & source.row_mask]);
            Some(make_view(part.as_bytes(), view.buffer_index, view.offset + start as u32))
        });
        let buffers = source.array.data_buffers().to_vec();
        // SAFETY: each view is inline or was checked to lie within a value of `source`, and was made from a `str`.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) })
    }

    /// Values of any type. Slow, so for complex results that have no better way.
    pub fn collect(&self, ty: &HiveType, value: impl FnMut(usize) -> Result<Value>) -> Result<ArrayRef> {
        let values = (0..self.rows).map(value).collect::<Result<Vec<_>>>()?;
        Ok(Value::to_array(ty, &values.iter().collect::<Vec<_>>()))
    }
}
