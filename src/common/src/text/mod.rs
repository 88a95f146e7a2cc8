//! Values as text, the way Hive writes and reads them. Casts, text files, results and EXPLAIN all use these.

use jiff::tz::TimeZone;

use crate::{HiveType, Value};

/// A primitive value as a result row shows it; `None` for NULL.
pub fn primitive_text(value: &Value, ty: &HiveType, _zone: &TimeZone) -> Option<String> {
    (!value.is_null()).then(|| format!("{value:?} {ty}"))
}
