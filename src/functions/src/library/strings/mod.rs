//! Functions of text.

pub mod encodings;
pub mod join;
pub mod search;
pub mod shape;
pub mod urls;
pub mod words;

use common::{HiveType, Result};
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

/// Takes BINARY as it is, and any other primitive as the bytes of its text.
pub fn expect_bytes(call: &mut Call, index: usize) -> Result<()> {
    if *call.ty(index) != HiveType::Binary {
        call.expect(index, Param::Text)?;
    }
    call.expect(index, Param::Bytes)
}

/// Gives a CHAR argument its trailing spaces back, for the few functions to which Hive shows them.
pub fn pad_char(call: &mut Call, index: usize) -> Result<()> {
    if let &HiveType::Char(length) = call.ty(index) {
        let args = vec![call.args[index].clone(), Expr::int(length as i32), Expr::string(" ")];
        call.args[index] = crate::fold(crate::call("rpad", args, call.env)?, call.env);
    }
    Ok(())
}
