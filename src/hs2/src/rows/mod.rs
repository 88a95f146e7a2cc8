//! Results on their way out: Arrow batches to Thrift's row sets, without an object for each cell.

mod column_set;
mod row_set;
mod schema;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array};
use arrow::datatypes::{DataType, Float32Type};
use common::{Batch, Field, HiveType, text};
use jiff::tz::TimeZone;
pub use schema::schema;
use tcli::{FetchReply, ProtocolVersion};

use crate::service::success;
use crate::wire;

/// A batch whose columns have only types that the wire has: booleans, integers, doubles, text and bytes.
#[derive(Clone)]
pub struct WireBatch(Batch);

impl WireBatch {
    pub fn new(batch: &Batch, fields: &[Field], zone: &TimeZone) -> Self {
        let convert = |(array, field): (&ArrayRef, &Field)| -> ArrayRef {
            match &field.ty {
                HiveType::Float => Arc::new(widen(array)),
                HiveType::Boolean | HiveType::Double | HiveType::Binary => array.clone(),
                ty if ty.is_integer() => array.clone(),
                ty => Arc::new(text::result_text(array, ty, zone)),
            }
        };
        Self(Batch::new(batch.columns.iter().zip(fields).map(convert).collect(), batch.rows))
    }

    pub fn empty(fields: &[Field]) -> Self {
        Self::new(&Batch::empty(fields.iter().map(|field| &field.ty)), fields, &TimeZone::UTC)
    }

    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The size of its values on the wire.
    pub fn bytes(&self) -> usize {
        let with_lengths = |views: &[u128]| views.iter().map(|&view| 4 + view as u32 as usize).sum();
        let bytes = |column: &ArrayRef| match column.data_type() {
            DataType::Utf8View => with_lengths(column.as_string_view().views()),
            DataType::BinaryView => with_lengths(column.as_binary_view().views()),
            other => column.len() * other.primitive_width().unwrap_or(1),
        };
        self.0.columns.iter().map(bytes).sum()
    }

    /// Cuts off as many rows as fit both limits, but at least one. Returns them and what is left.
    pub fn split(self, max_rows: usize, max_bytes: usize) -> (Self, Option<Self>) {
        let mut head = Self(self.0.slice(0, max_rows.min(self.rows())));
        while head.rows() > 1 && head.bytes() > max_bytes {
            head = Self(head.0.slice(0, head.rows() / 2));
        }
        let left = self.rows() - head.rows();
        let rest = (left > 0).then(|| Self(self.0.slice(head.rows(), left)));
        (head, rest)
    }
}

/// Through its shortest decimal text, as Hive does, so that 0.1 does not arrive as 0.10000000149.
fn widen(floats: &ArrayRef) -> Float64Array {
    let mut digits = ryu::Buffer::new();
    let floats = floats.as_primitive::<Float32Type>();
    let values = floats
        .values()
        .iter()
        .map(|&float| text::parse_double(digits.format(float).as_bytes()).unwrap_or(float.into()));
    Float64Array::new(values.collect(), floats.nulls().cloned())
}

/// The answer to one FetchResults.
pub struct Page {
    /// At least one, since even the last, empty page must show every column's type.
    pub batches: Vec<WireBatch>,
    pub first_row: u64,
    pub has_more: bool,
}

impl Page {
    /// Appends the page as a `FetchReply`.
    pub fn write(&self, out: &mut Vec<u8>, version: ProtocolVersion) -> thrift::Result<()> {
        if version >= ProtocolVersion::V6 {
            column_set::write_reply(out, self)
        } else {
            wire::write_struct(out, &FetchReply::new(success(), self.has_more, row_set::row_set(self)))
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{BinaryViewArray, BooleanArray, Float32Array, Int16Array, StringViewArray};
    use tcli::*;

    use super::*;

    fn batch() -> WireBatch {
        let columns: Vec<ArrayRef> = vec![
            Arc::new(BooleanArray::from(vec![None, Some(true), Some(false)])),
            Arc::new(Int16Array::from(vec![Some(7), None, Some(-2)])),
            Arc::new(Float32Array::from(vec![1.0, 0.1, f32::INFINITY])),
            Arc::new(StringViewArray::from(vec![Some("x"), Some("longer than an inline view"), None])),
            Arc::new(BinaryViewArray::from(vec![&b""[..], b"\xff", b"b"])),
        ];
        let types = [HiveType::Boolean, HiveType::SmallInt, HiveType::Float, HiveType::String, HiveType::Binary];
        WireBatch::new(&Batch::new(columns, 3), &types.map(|ty| Field::new("c", ty)), &TimeZone::UTC)
    }

    #[test]
    fn slices_come_out_byte_for_byte_as_from_the_generated_writer() {
        let (first, rest) = batch().split(1, usize::MAX);
        let page = Page { batches: vec![rest.unwrap(), first], first_row: 40, has_more: true };
        let columns = vec![
            Column::Boolean(BoolColumn::new(vec![true, false, false], vec![0b100])),
            Column::Small(ShortColumn::new(vec![0, -2, 7], vec![0b001])),
            Column::Real(DoubleColumn::new([0.1, f64::INFINITY, 1.0].map(Into::into).to_vec(), vec![0])),
            Column::Text(StringColumn::new(
                ["longer than an inline view", "", "x"].map(Into::into).to_vec(),
                vec![0b010],
            )),
            Column::Bytes(BinaryColumn::new(vec![vec![0xff], vec![b'b'], vec![]], vec![0])),
        ];
        let (mut ours, mut generated) = (Vec::new(), Vec::new());
        page.write(&mut ours, ProtocolVersion::V10).unwrap();
        wire::write_struct(&mut generated, &FetchReply::new(success(), true, RowSet::new(40, vec![], columns)))
            .unwrap();
        assert_eq!(ours, generated);
    }

    #[test]
    fn a_split_keeps_to_the_byte_limit_but_always_makes_progress() {
        assert_eq!(batch().split(10, batch().bytes()).0.rows(), 3);
        assert_eq!(batch().split(10, 0).0.rows(), 1);
    }
}
