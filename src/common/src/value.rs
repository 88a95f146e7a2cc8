//! Single values, for literals, partition keys and statistics. Data moves in Arrow arrays, never as these.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::*;
use serde::{Deserialize, Serialize};

use crate::{Field, HiveType};

/// A value whose meaning depends on a [`HiveType`] kept beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Any integer, a date's days, or a year-month interval's months.
    Int(i64),
    /// A double, or a float widened exactly.
    Float(f64),
    /// A decimal's unscaled digits, or the nanoseconds of a timestamp or day-time interval.
    Wide(i128),
    Text(String),
    Binary(Vec<u8>),
    /// An array's items, a struct's fields, or a union's tag followed by all of its members.
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_wide(&self) -> Option<i128> {
        if let Self::Wide(value) = self { Some(*value) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(value) = self { Some(value) } else { None }
    }

    pub fn as_binary(&self) -> Option<&[u8]> {
        if let Self::Binary(value) = self { Some(value) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(values) = self { Some(values) } else { None }
    }

    pub fn as_map(&self) -> Option<&[(Self, Self)]> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    /// Reads one row of an array in the form of [`HiveType::arrow`].
    pub fn from_array(array: &dyn Array, row: usize) -> Self {
        if array.is_null(row) {
            return Self::Null;
        }
        let all = |array: &dyn Array| (0..array.len()).map(|i| Self::from_array(array, i)).collect::<Vec<_>>();
        match array.data_type() {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean(array.as_boolean().value(row)),
            DataType::Int8 => Self::Int(array.as_primitive::<Int8Type>().value(row).into()),
            DataType::Int16 => Self::Int(array.as_primitive::<Int16Type>().value(row).into()),
            DataType::Int32 => Self::Int(array.as_primitive::<Int32Type>().value(row).into()),
            DataType::Date32 => Self::Int(array.as_primitive::<Date32Type>().value(row).into()),
            DataType::Int64 => Self::Int(array.as_primitive::<Int64Type>().value(row)),
            DataType::Float32 => Self::Float(array.as_primitive::<Float32Type>().value(row).into()),
            DataType::Float64 => Self::Float(array.as_primitive::<Float64Type>().value(row)),
            DataType::Decimal64(..) => Self::Wide(array.as_primitive::<Decimal64Type>().value(row).into()),
            DataType::Decimal128(..) => Self::Wide(array.as_primitive::<Decimal128Type>().value(row)),
            DataType::Utf8View => Self::Text(array.as_string_view().value(row).to_owned()),
            DataType::BinaryView => Self::Binary(array.as_binary_view().value(row).to_owned()),
            DataType::List(_) => Self::List(all(&array.as_list::<i32>().value(row))),
            DataType::Map(..) => {
                let entries = array.as_map().value(row);
                Self::Map(all(entries.column(0)).into_iter().zip(all(entries.column(1))).collect())
            }
            DataType::Struct(_) => {
                Self::List(array.as_struct().columns().iter().map(|field| Self::from_array(field, row)).collect())
            }
            other => unreachable!("{other} is not the Arrow form of a Hive type"),
        }
    }

    /// An array of `rows` copies of this value.
    pub fn repeat(&self, ty: &HiveType, rows: usize) -> ArrayRef {
        let one = Self::to_array(ty, &[self]);
        if rows == 1 {
            return one;
        }
        arrow::compute::take(&one, &UInt32Array::from_value(0, rows), None).expect("row 0 exists")
    }

    /// The array of these values, which are NULL or of type `ty`.
    pub fn to_array(ty: &HiveType, values: &[&Self]) -> ArrayRef {
        fn primitive<T: ArrowPrimitiveType>(
            ty: DataType,
            values: &[&Value],
            read: impl Fn(&Value) -> Option<T::Native>,
        ) -> ArrayRef {
            Arc::new(values.iter().map(|value| read(value)).collect::<PrimitiveArray<T>>().with_data_type(ty))
        }
        let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
        match ty {
            HiveType::Array(item) => {
                let lists = values.iter().map(|value| value.as_list().unwrap_or_default());
                let offsets = OffsetBuffer::from_lengths(lists.clone().map(<[_]>::len));
                let items = Self::to_array(item, &lists.flatten().collect::<Vec<_>>());
                Arc::new(ListArray::new(HiveType::item_field(item), offsets, items, nulls()))
            }
            HiveType::Map(key, value) => {
                let maps = values.iter().map(|value| value.as_map().unwrap_or_default());
                let offsets = OffsetBuffer::from_lengths(maps.clone().map(<[_]>::len));
                let (keys, items): (Vec<_>, Vec<_>) = maps.flatten().map(|(key, item)| (key, item)).unzip();
                let columns = vec![Self::to_array(key, &keys), Self::to_array(value, &items)];
                let entries = StructArray::new(HiveType::entry_fields(key, value), columns, None);
                Arc::new(MapArray::new(HiveType::entries_field(key, value), offsets, entries, nulls(), false))
            }
            HiveType::Struct(fields) => Self::to_struct_array(fields, values, nulls()),
            HiveType::Union(members) => Self::to_struct_array(&HiveType::union_as_struct(members), values, nulls()),
            _ => match ty.arrow() {
                DataType::Null => Arc::new(NullArray::new(values.len())),
                DataType::Boolean => Arc::new(values.iter().map(|v| v.as_bool()).collect::<BooleanArray>()),
                ty @ DataType::Int8 => primitive::<Int8Type>(ty, values, |v| Some(v.as_int()? as i8)),
                ty @ DataType::Int16 => primitive::<Int16Type>(ty, values, |v| Some(v.as_int()? as i16)),
                ty @ DataType::Int32 => primitive::<Int32Type>(ty, values, |v| Some(v.as_int()? as i32)),
                ty @ DataType::Date32 => primitive::<Date32Type>(ty, values, |v| Some(v.as_int()? as i32)),
                ty @ DataType::Int64 => primitive::<Int64Type>(ty, values, Self::as_int),
                ty @ DataType::Float32 => primitive::<Float32Type>(ty, values, |v| Some(v.as_float()? as f32)),
                ty @ DataType::Float64 => primitive::<Float64Type>(ty, values, Self::as_float),
                ty @ DataType::Decimal64(..) => primitive::<Decimal64Type>(ty, values, |v| Some(v.as_wide()? as i64)),
                ty @ DataType::Decimal128(..) => primitive::<Decimal128Type>(ty, values, Self::as_wide),
                DataType::Utf8View => Arc::new(values.iter().map(|v| v.as_text()).collect::<StringViewArray>()),
                DataType::BinaryView => Arc::new(values.iter().map(|v| v.as_binary()).collect::<BinaryViewArray>()),
                other => unreachable!("{other} is not the Arrow form of a primitive type"),
            },
        }
    }

    fn to_struct_array(fields: &[Field], values: &[&Self], nulls: Option<NullBuffer>) -> ArrayRef {
        let column = |(i, field): (usize, &Field)| {
            let members = values.iter().map(|value| value.as_list().map_or(&Self::Null, |members| &members[i]));
            Self::to_array(&field.ty, &members.collect::<Vec<_>>())
        };
        let columns = fields.iter().enumerate().map(column).collect();
        let array = StructArray::try_new_with_length(HiveType::struct_fields(fields), columns, nulls, values.len());
        Arc::new(array.expect("the columns were made from the fields"))
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Boolean(_) => 1,
            Self::Int(_) => 2,
            Self::Float(_) => 3,
            Self::Wide(_) => 4,
            Self::Text(_) => 5,
            Self::Binary(_) => 6,
            Self::List(_) => 7,
            Self::Map(_) => 8,
        }
    }
}

/// A total order on values of one type, NULL first. It tells -0.0 from 0.0, so it is identity and not SQL's `=`.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Wide(a), Self::Wide(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Binary(a), Self::Binary(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Map(a), Self::Map(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Boolean(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Wide(value) => value.hash(state),
            Self::Text(value) => value.hash(state),
            Self::Binary(value) => value.hash(state),
            Self::List(values) => values.hash(state),
            Self::Map(entries) => entries.hash(state),
        }
    }
}
