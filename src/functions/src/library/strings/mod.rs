//! Functions of text.

pub mod encodings;
pub mod join;
pub mod search;
pub mod shape;
pub mod spans;
pub mod urls;
pub mod words;

use common::{HiveType, Result};
use memchr::memmem::Finder;
use plan::Expr;

use crate::registry::{Call, Param};

#[inline]
pub fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// The text after its first `count` characters, if it has that many.
#[inline]
pub fn skip_chars(text: &str, count: usize) -> Option<&str> {
    if text.as_bytes().get(..count)?.is_ascii() {
        return Some(&text[count..]);
    }
    let mut chars = text.chars();
    chars.nth(count - 1)?;
    Some(chars.as_str())
}

/// Where a needle first occurs. The finder is slow to start on a text shorter than its vectors.
#[inline]
pub fn find(finder: &Finder, text: &[u8]) -> Option<usize> {
    match finder.needle() {
        needle @ &[first, .., last] if text.len() < 16 + needle.len() => text
            .windows(needle.len())
            .position(|part| (part[0] == first) & (part[part.len() - 1] == last) && part == needle),
        _ => finder.find(text),
    }
}

/// Takes BINARY as it is, and any other primitive as the bytes of its text.
pub fn expect_bytes(call: &mut Call, index: usize) -> Result<()> {
    if *call.ty(index) != HiveType::Binary {
        call.expect(index, Param::Text)?;
    }
    call.expect(index, Param::Bytes)
}

/// The type of a text that was computed from CHAR values. Hive pads it only if it is a constant.
pub fn computed_type(call: &Call, ty: HiveType) -> HiveType {
    match ty {
        HiveType::Char(length) if call.args.iter().any(|arg| arg.as_literal().is_none()) => HiveType::Varchar(length),
        other => other,
    }
}

/// Gives a CHAR argument its trailing spaces back, for the few functions to which Hive shows them.
pub fn pad_char(call: &mut Call, index: usize) -> Result<()> {
    if let &HiveType::Char(length) = call.ty(index) {
        let args = vec![call.args[index].clone(), Expr::int(length as i32), Expr::string(" ")];
        call.args[index] = crate::fold(crate::call("rpad", args, call.env)?, call.env);
    }
    Ok(())
}
