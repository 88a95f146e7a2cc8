//! Values as text, the way Hive writes and reads them. Casts, text files, results and EXPLAIN all use these.
//!
//! Writers append to a byte vector and parsers take bytes, so that neither allocates for each value.

mod arrays;
mod calendar;
mod numbers;
mod times;

pub use arrays::*;
pub use calendar::*;
pub use numbers::*;
pub use times::*;

/// At most the first `limit` characters.
#[inline]
pub fn truncate_chars(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// Drops what Java's `trim` drops: spaces and control characters at both ends.
#[inline]
pub fn trim(mut bytes: &[u8]) -> &[u8] {
    while let [..=b' ', rest @ ..] | [rest @ .., ..=b' '] = bytes {
        bytes = rest;
    }
    bytes
}

/// Splits off a leading sign, and says whether it was a minus.
#[inline]
fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, bytes),
    }
}

#[cfg(test)]
fn written(write: impl Fn(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}
