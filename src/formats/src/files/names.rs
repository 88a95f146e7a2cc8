//! Hive's names for partition folders and bucket files.

use common::catalog::{DEFAULT_PARTITION, DataFile};
use common::text::primitive_text;
use common::{Field, HiveType, Value};
use itertools::Itertools;
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;

pub fn escape_path_name(name: &str) -> String {
    if name.is_empty() {
        return DEFAULT_PARTITION.to_owned();
    }
    let mut escaped = String::with_capacity(name.len());
    for character in name.chars() {
        match character {
            '\0'..' '
            | '\x7f'
            | '"'
            | '#'
            | '%'
            | '\''
            | '*'
            | '/'
            | ':'
            | '='
            | '?'
            | '\\'
            | '{'
            | '['
            | ']'
            | '^' => {
                escaped += &format!("%{:02X}", character as u32);
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

pub fn unescape_path_name(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}

/// Such as `day=2024-01-31/country=NZ`.
pub fn partition_path(columns: &[Field], values: &[String]) -> String {
    let segment = |(column, value): (&Field, &String)| {
        format!("{}={}", escape_path_name(&column.name.to_lowercase()), escape_path_name(value))
    };
    columns.iter().zip(values).map(segment).join("/")
}

/// The column, in lower case, and the value that one folder's name stands for.
pub fn parse_partition_segment(segment: &str) -> Option<(String, String)> {
    let (column, value) = segment.split_once('=').filter(|(column, value)| !column.is_empty() && !value.is_empty())?;
    Some((unescape_path_name(column).to_lowercase(), unescape_path_name(value)))
}

/// A partition value as the catalog keeps it.
pub fn partition_text(value: &Value, ty: &HiveType, zone: &TimeZone) -> String {
    primitive_text(value, ty, zone).filter(|text| !text.is_empty()).unwrap_or_else(|| DEFAULT_PARTITION.to_owned())
}

/// The leading number of a name such as `000003_0` or `000003_0_copy_1.gz`.
pub fn bucket_of(file: &DataFile) -> Option<u32> {
    let (number, attempt) = file.path.file_name()?.to_str()?.split_once('_')?;
    attempt.starts_with(|character: char| character.is_ascii_digit()).then(|| number.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folder_names_are_escaped_as_in_hive() {
        let columns = [Field::new("At", HiveType::String), Field::new("b", HiveType::String)];
        let path = partition_path(&columns, &["1/2 + é}:50%".into(), String::new()]);
        assert_eq!(path, "at=1%2F2 + é}%3A50%25/b=__HIVE_DEFAULT_PARTITION__");
        let first = parse_partition_segment(path.split('/').next().unwrap());
        assert_eq!(first, Some(("at".into(), "1/2 + é}:50%".into())));
        assert_eq!(unescape_path_name("100%"), "100%");
    }
}
