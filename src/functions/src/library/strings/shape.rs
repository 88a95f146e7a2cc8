//! Measuring, cutting and padding text, and changing its case.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewArray, Int32Array};
use common::text::truncate_chars;
use common::{HiveType, Result};

use super::spans::{ascii_spans, map_ascii};
use super::{char_count, computed_type, skip_chars};
use crate::library::output::texts;
use crate::registry::{Args, Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["length"],
        "length(text)",
        "How many characters the text has, or how many bytes a BINARY has.",
        ("length('café')", "4"),
        |call| if is_binary(call) { byte_length(call) } else { char_length(call) },
    ),
    Scalar::new(
        &["character_length", "char_length"],
        "character_length(text)",
        "How many characters the text has. A BINARY is read as UTF-8.",
        ("character_length('café')", "4"),
        char_length,
    ),
    Scalar::new(
        &["octet_length"],
        "octet_length(text)",
        "How many bytes the text has in UTF-8.",
        ("octet_length('café')", "5"),
        byte_length,
    ),
    Scalar::new(
        &["substr", "substring", "mid"],
        "substr(text, position[, length])",
        "The part of a text or BINARY from a position on. Positions start at 1, and negative ones count from the end.",
        ("substr('beehive', -4, 2)", "hi"),
        substr,
    ),
    Scalar::new(
        &["trim"],
        "trim(text[, characters])",
        "The text without spaces, or these characters, at either end.",
        ("trim('--a-b--', '-')", "a-b"),
        |call| trim(call, true, true),
    ),
    Scalar::new(
        &["ltrim"],
        "ltrim(text[, characters])",
        "The text without spaces, or these characters, at its start.",
        ("ltrim('007', '0')", "7"),
        |call| trim(call, true, false),
    ),
    Scalar::new(
        &["rtrim"],
        "rtrim(text[, characters])",
        "The text without spaces, or these characters, at its end.",
        ("rtrim('1.500', '0')", "1.5"),
        |call| trim(call, false, true),
    ),
    Scalar::new(
        &["lpad"],
        "lpad(text, length, filler)",
        "The text, cut to the length or filled up to it on the left. NULL if the filler is empty.",
        ("lpad('7', 3, '0')", "007"),
        |call| pad(call, true),
    ),
    Scalar::new(
        &["rpad"],
        "rpad(text, length, filler)",
        "The text, cut to the length or filled up to it on the right. NULL if the filler is empty.",
        ("rpad('a', 4, '.-')", "a.-."),
        |call| pad(call, false),
    ),
    Scalar::new(&["upper", "ucase"], "upper(text)", "The text in capital letters.", ("upper('Bee')", "BEE"), |call| {
        change_case(call, |byte| byte.to_ascii_uppercase(), str::to_uppercase)
    }),
    Scalar::new(&["lower", "lcase"], "lower(text)", "The text in small letters.", ("lower('Bee')", "bee"), |call| {
        change_case(call, |byte| byte.to_ascii_lowercase(), str::to_lowercase)
    }),
    Scalar::new(&["reverse"], "reverse(text)", "The text backwards.", ("reverse('drawer')", "reward"), reverse),
    Scalar::new(&["repeat"], "repeat(text, n)", "The text, n times over.", ("repeat('ab', 2)", "abab"), repeat),
    Scalar::new(&["space"], "space(n)", "A text of n spaces.", ("length(space(3))", "3"), space),
];

fn is_binary(call: &Call) -> bool {
    call.args.first().is_some_and(|arg| arg.ty == HiveType::Binary)
}

fn char_length(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::Int, |args| {
        let text = args.text(0);
        if ascii_spans(text.array).is_some() {
            return Ok(byte_counts(args));
        }
        Ok(args.ints(|row| Some(char_count(text.get(row)?) as i32)))
    })
}

fn byte_length(call: &mut Call) -> Result<Kernel> {
    call.signature(&[if is_binary(call) { Param::Bytes } else { Param::Text }], 1)?;
    Kernel::new(HiveType::Int, |args| Ok(byte_counts(args)))
}

fn byte_counts(args: &Args) -> ArrayRef {
    let array = args.array(0);
    let views = array.as_string_view_opt().map_or_else(|| array.as_binary_view().views(), |text| text.views());
    // A view starts with its value's length.
    Arc::new(Int32Array::new(views.iter().map(|view| *view as i32).collect(), array.nulls().cloned()))
}

fn substr(call: &mut Call) -> Result<Kernel> {
    let binary = is_binary(call);
    call.signature(&[if binary { Param::Bytes } else { Param::Text }, Param::BigInt, Param::BigInt], 2)?;
    Kernel::new(if binary { HiveType::Binary } else { HiveType::String }, move |args| {
        let (positions, lengths) = (args.bigint(1), (args.values.len() > 2).then(|| args.bigint(2)));
        let length = |row| lengths.map_or(Some(usize::MAX), |it| Some(it.get(row)?.max(0) as usize));
        if !binary {
            return Ok(args.slices(0, |row, text| Some(text_part(text, positions.get(row)?, length(row)?))));
        }
        let values = args.binary(0);
        let part = |row| {
            let bytes = values.get(row)?;
            Some(&bytes[part_range(bytes.len(), positions.get(row)?, length(row)?)])
        };
        Ok(Arc::new((0..args.rows).map(part).collect::<BinaryViewArray>()))
    })
}

#[inline]
fn part_range(total: usize, position: i64, length: usize) -> Range<usize> {
    let distance = position.unsigned_abs() as usize;
    if distance > total {
        return 0..0;
    }
    let start = if position < 0 { total - distance } else { distance.saturating_sub(1) };
    start..start + length.min(total - start)
}

#[inline]
fn text_part(text: &str, position: i64, length: usize) -> &str {
    let range = part_range(text.len(), position, length);
    let counted = if position < 0 { range.start..text.len() } else { 0..range.end };
    if text.as_bytes()[counted].is_ascii() {
        return &text[range];
    }
    let range = part_range(text.chars().count(), position, length);
    truncate_chars(skip_chars(text, range.start).unwrap_or_default(), range.len())
}

fn trim(call: &mut Call, start: bool, end: bool) -> Result<Kernel> {
    #[inline]
    fn without(mut text: &str, (start, end): (bool, bool), unwanted: impl Fn(char) -> bool + Copy) -> &str {
        if start {
            text = text.trim_start_matches(unwanted);
        }
        if end { text.trim_end_matches(unwanted) } else { text }
    }
    call.signature(&[Param::Text, Param::Text], 1)?;
    Kernel::new(HiveType::String, move |args| {
        if args.values.len() == 1 {
            return Ok(args.slices(0, |_, text| Some(without(text, (start, end), |c| c == ' '))));
        }
        let characters = args.text(1);
        Ok(args.slices(0, |row, text| {
            let characters = characters.get(row)?;
            Some(without(text, (start, end), |c| characters.chars().any(|it| it == c)))
        }))
    })
}

fn pad(call: &mut Call, on_left: bool) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Int, Param::Text], 3)?;
    Kernel::new(HiveType::String, move |args| {
        let (values, lengths, fillers) = (args.text(0), args.int(1), args.text(2));
        texts(args, |row, out| {
            let (length, filler) = (usize::try_from(lengths.get(row)?).ok()?, fillers.get(row)?);
            let text = truncate_chars(values.get(row)?, length);
            let (missing, filler_length) = (length - char_count(text), char_count(filler));
            let (before, after) = if on_left { ("", text) } else { (text, "") };
            out.push(before)?;
            out.repeat(filler, missing.checked_div(filler_length)?)?;
            out.push(truncate_chars(filler, missing % filler_length))?;
            out.push(after)
        })
    })
}

fn change_case(
    call: &mut Call,
    ascii: impl Fn(u8) -> u8 + Copy + Send + Sync + 'static,
    unicode: fn(&str) -> String,
) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    // A letter may become two, as ß does.
    let limit = if let HiveType::Char(n) | HiveType::Varchar(n) = *call.ty(0) { n as usize } else { usize::MAX };
    Kernel::new(computed_type(call, call.ty(0).clone()), move |args| {
        if let Some(changed) = map_ascii(args.array(0).as_string_view(), ascii) {
            return Ok(Arc::new(changed));
        }
        let values = args.text(0);
        texts(args, |row, out| match values.get(row)? {
            text if text.is_ascii() => out.push(text).map(|()| out.row().iter_mut().for_each(|it| *it = ascii(*it))),
            text => out.push(truncate_chars(&unicode(text), limit)),
        })
    })
}

fn reverse(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::String, |args| {
        let values = args.text(0);
        texts(args, |row, out| match values.get(row)? {
            text if text.is_ascii() => out.push(text).map(|()| out.row().reverse()),
            text => text.chars().rev().try_for_each(|c| out.push_char(c)),
        })
    })
}

fn repeat(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Int], 2)?;
    Kernel::new(HiveType::String, |args| {
        let (text, times) = (args.text(0), args.int(1));
        texts(args, |row, out| out.repeat(text.get(row)?, times.get(row)?.max(0) as usize))
    })
}

fn space(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Int], 1)?;
    Kernel::new(HiveType::String, |args| {
        let times = args.int(0);
        texts(args, |row, out| out.repeat(" ", times.get(row)?.max(0) as usize))
    })
}
