//! Results that the driver makes itself.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use common::{Batch, Field, HiveType};

pub struct Rows {
    pub fields: Vec<Field>,
    pub batch: Batch,
}

impl Rows {
    /// Rows of string columns.
    pub fn new<const N: usize>(names: [&str; N], rows: &[[Option<String>; N]]) -> Self {
        let column =
            |i: usize| Arc::new(rows.iter().map(|row| row[i].as_deref()).collect::<StringViewArray>()) as ArrayRef;
        let fields = names.iter().map(|&name| Field::new(name, HiveType::String)).collect();
        Self { fields, batch: Batch::new((0..N).map(column).collect(), rows.len()) }
    }

    pub fn column(name: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new([name], &values.into_iter().map(|value| [Some(value.into())]).collect::<Vec<_>>())
    }
}
