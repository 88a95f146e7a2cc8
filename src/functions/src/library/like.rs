//! LIKE. A pattern is the pieces between its `%` signs: the first must start the text, the last must end it, and taking
//! each of the others as early as it fits never loses a match. So nothing backtracks.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer};
use arrow::compute::kernels::comparison::starts_with;
use common::{HiveType, Result};
use itertools::Itertools;
use memchr::arch::all::packedpair::Pair;
use memchr::memmem::Finder;

use super::compiled::{Compiled, CompiledRows};
use super::strings::find;
use super::strings::spans::dense_spans;
use crate::registry::{Call, Kernel, Param, Scalar};
use crate::vector::pack_pairs;

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["like"],
        "text LIKE pattern",
        "Whether the whole text fits the pattern, in which % is any run of characters and _ is any one. \
         A backslash before either makes it plain.",
        ("'beehive' LIKE 'b_e%'", "true"),
        like,
    ),
    Scalar::new(
        &["likeany"],
        "text LIKE ANY (pattern, ...)",
        "Whether the text fits any of the patterns. NULL if one of them is NULL.",
        ("'bee' LIKE ANY ('a%', 'b%')", "true"),
        |call| like_several(call, true),
    ),
    Scalar::new(
        &["likeall"],
        "text LIKE ALL (pattern, ...)",
        "Whether the text fits all of the patterns. NULL if one of them is NULL.",
        ("'bee' LIKE ALL ('b%', '%s')", "false"),
        |call| like_several(call, false),
    ),
];

const MAX_SWEPT_NEEDLES: usize = 4;

enum Piece {
    Plain(Box<Finder<'static>>),
    /// `None` is `_`.
    Wild(Vec<Option<char>>),
}

impl Piece {
    fn new(chars: Vec<Option<char>>) -> Self {
        match chars.iter().copied().collect::<Option<String>>() {
            Some(text) => Self::Plain(Box::new(Finder::new(&text).into_owned())),
            None => Self::Wild(chars),
        }
    }

    fn plain(&self) -> Option<&Finder<'static>> {
        if let Self::Plain(finder) = self { Some(finder) } else { None }
    }

    fn is_empty(&self) -> bool {
        self.plain().is_some_and(|finder| finder.needle().is_empty())
    }

    #[inline]
    fn strip_from_start<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Self::Plain(finder) => text.as_bytes().starts_with(finder.needle()).then(|| &text[finder.needle().len()..]),
            Self::Wild(wanted) => {
                let mut chars = text.chars();
                wanted.iter().all(|&wanted| fits(wanted, chars.next())).then_some(chars.as_str())
            }
        }
    }

    #[inline]
    fn strip_from_end<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Self::Plain(finder) => text.as_bytes().strip_suffix(finder.needle()).map(|rest| &text[..rest.len()]),
            Self::Wild(wanted) => {
                let mut chars = text.chars();
                wanted.iter().rev().all(|&wanted| fits(wanted, chars.next_back())).then_some(chars.as_str())
            }
        }
    }

    /// What follows the first place where the piece fits.
    #[inline]
    fn skip_past<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Self::Plain(finder) => Some(&text[find(finder, text.as_bytes())? + finder.needle().len()..]),
            Self::Wild(_) => text.char_indices().find_map(|(at, _)| self.strip_from_start(&text[at..])),
        }
    }
}

#[inline]
fn fits(wanted: Option<char>, found: Option<char>) -> bool {
    found.is_some() && (wanted.is_none() || wanted == found)
}

struct Pattern {
    first: Piece,
    middle: Vec<Piece>,
    /// `None` if the pattern has no `%`.
    last: Option<Piece>,
}

impl Pattern {
    fn new(pattern: &str) -> Self {
        let (mut pieces, mut piece, mut chars) = (Vec::new(), Vec::new(), pattern.chars().peekable());
        while let Some(c) = chars.next() {
            match c {
                '%' => pieces.push(Piece::new(std::mem::take(&mut piece))),
                '_' => piece.push(None),
                '\\' => piece.push(chars.next_if(|next| matches!(next, '%' | '_')).or(Some(c))),
                _ => piece.push(Some(c)),
            }
        }
        pieces.push(Piece::new(piece));
        let (first, last) = (pieces.remove(0), pieces.pop());
        pieces.retain(|piece| !piece.is_empty());
        Self { first, middle: pieces, last }
    }

    #[inline]
    fn matches(&self, text: &str) -> bool {
        let Some(rest) = self.first.strip_from_start(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        last.strip_from_end(rest)
            .and_then(|rest| self.middle.iter().try_fold(rest, |rest, it| it.skip_past(rest)))
            .is_some()
    }

    fn match_column(&self, column: &StringViewArray) -> Result<BooleanBuffer> {
        let open_ended = self.last.as_ref().is_some_and(Piece::is_empty);
        if let (Some(prefix), [], true) = (self.first.plain(), &self.middle[..], open_ended) {
            let prefix = StringViewArray::new_scalar(String::from_utf8_lossy(prefix.needle()));
            return Ok(starts_with(column, &prefix)?.into_parts().0);
        }
        let needles = self.middle.iter().map(|piece| piece.plain().map(Finder::needle)).collect::<Option<Vec<_>>>();
        let sweeps = needles
            .filter(|needles| open_ended && self.first.is_empty() && needles.len() <= MAX_SWEPT_NEEDLES)
            .map_or_else(Vec::new, |needles| Sweep::of_buffers(column, &needles));
        let views = column.views();
        Ok(BooleanBuffer::collect_bool(column.len(), |row| {
            let view = ByteView::from(views[row]);
            match sweeps.get(view.buffer_index as usize).filter(|_| view.length > MAX_INLINE_VIEW_LEN) {
                Some(Some(sweep)) => sweep.matches(view.offset as usize, view.length as usize),
                _ => self.matches(column.value(row)),
            }
        }))
    }
}

/// Where each needle may start in a stretch of a buffer, one bit for each byte.
struct Sweep<'a> {
    bytes: &'a [u8],
    /// Where `bytes` starts in the buffer.
    offset: usize,
    starts: Vec<(&'a [u8], BooleanBuffer)>,
}

impl<'a> Sweep<'a> {
    /// A sweep for each buffer of which the column uses enough.
    fn of_buffers(column: &'a StringViewArray, needles: &[&'a [u8]]) -> Vec<Option<Self>> {
        let sweep = |(span, buffer): (Option<Range<usize>>, &'a Buffer)| {
            span.filter(|span| !span.is_empty()).map(|span| Self::new(&buffer[span.clone()], span.start, needles))
        };
        dense_spans(column).into_iter().zip(column.data_buffers()).map(sweep).collect()
    }

    fn new(bytes: &'a [u8], offset: usize, needles: &[&'a [u8]]) -> Self {
        let starts = |&needle: &&'a [u8]| {
            // Only the needle's two rarest bytes are compared here.
            let (i, j) = Pair::new(needle).map_or((0, 0), |pair| (pair.index1().into(), pair.index2().into()));
            let (count, a, b) = ((bytes.len() + 1).saturating_sub(needle.len()), needle[i], needle[j]);
            let from = |place: usize| bytes.get(place..place + count).unwrap_or_default();
            (needle, pack_pairs(from(i), from(j), move |x, y| (x == a) & (y == b)))
        };
        Self { bytes, offset, starts: needles.iter().map(starts).collect() }
    }

    /// Whether the value at this place of the buffer holds the needles, in order.
    #[inline]
    fn matches(&self, offset: usize, length: usize) -> bool {
        let (mut from, end) = (offset - self.offset, offset - self.offset + length);
        self.starts.iter().all(|(needle, starts)| {
            let words = starts.inner().typed_data::<u64>();
            while from + needle.len() <= end {
                // The bits of the next 64 places, so that most values need one look.
                let pair =
                    u128::from(words[from / 64]) | u128::from(words.get(from / 64 + 1).copied().unwrap_or(0)) << 64;
                let skipped = ((pair >> (from % 64)) as u64).trailing_zeros() as usize;
                from += skipped;
                if from + needle.len() > end {
                    break;
                } else if self.bytes[from..].starts_with(needle) {
                    from += needle.len();
                    return true;
                }
                from += 1;
            }
            false
        })
    }
}

fn compile(call: &Call, index: usize) -> Result<Compiled<Pattern>> {
    Compiled::new(call, index, |pattern| Ok(Some(Pattern::new(pattern))))
}

fn like(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    let patterns = compile(call, 1)?;
    Kernel::new(HiveType::Boolean, move |args| {
        if let Some(pattern) = patterns.constant() {
            let column = args.array(0);
            let matches = pattern.match_column(column.as_string_view())?;
            return Ok(Arc::new(BooleanArray::new(matches, column.nulls().cloned())));
        }
        let (values, patterns) = (args.text(0), patterns.rows(args)?);
        Ok(args.booleans(|row| Some(patterns.get(row)?.matches(values.get(row)?))))
    })
}

fn like_several(call: &mut Call, any: bool) -> Result<Kernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::OnlyText)?;
    if (1..call.args.len()).any(|index| call.constant(index).is_some_and(common::Value::is_null)) {
        return Kernel::rewrite(plan::Expr::null(HiveType::Boolean));
    }
    let patterns: Vec<_> = (1..call.args.len()).map(|index| compile(call, index)).try_collect()?;
    Kernel::new(HiveType::Boolean, move |args| {
        if let Some(constants) = patterns.iter().map(Compiled::constant).collect::<Option<Vec<_>>>() {
            let (column, mut matches) = (args.array(0), crate::vector::filled(!any, args.rows));
            for pattern in constants {
                let next = pattern.match_column(column.as_string_view())?;
                matches = if any { &matches | &next } else { &matches & &next };
            }
            return Ok(Arc::new(BooleanArray::new(matches, column.nulls().cloned())));
        }
        let (values, patterns) = (args.text(0), patterns.iter().map(|it| it.rows(args)).collect::<Result<Vec<_>>>()?);
        Ok(args.booleans(|row| {
            let text = values.get(row)?;
            let settle = |settled, pattern: &CompiledRows<Pattern>| {
                pattern.get(row).map(|it| settled || it.matches(text) == any)
            };
            Some(patterns.iter().try_fold(false, settle)? == any)
        }))
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn by_definition(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| by_definition(&text[skipped..], rest)),
            [c, rest @ ..] => text.first().is_some_and(|it| *c == '_' || c == it) && by_definition(&text[1..], rest),
        }
    }

    #[test]
    fn whole_columns_match_as_the_definition_says_in_any_order() {
        let mut random = StdRng::seed_from_u64(7);
        let mut word = |letters: &[char], most| -> Vec<char> {
            (0..random.random_range(0..most)).map(|_| *letters.choose(&mut random).unwrap()).collect()
        };
        let words = (0..120).map(|_| word(&['a', 'b', 'é'], 20)).collect_vec();
        let patterns = (0..150).map(|_| word(&['a', 'b', 'é', '%', '_'], 6)).collect_vec();
        let column = StringViewArray::from_iter_values(words.iter().map(String::from_iter));
        let order = UInt32Array::from_iter_values((0..120).chain((0..120).map(|row| row * 37 % 120)));
        let column = arrow::compute::take(&column, &order, None).unwrap();
        for pattern in patterns.iter().flat_map(|inner| [inner.clone(), [&['%'], &inner[..], &['%']].concat()]) {
            let found = Pattern::new(&String::from_iter(&pattern)).match_column(column.as_string_view()).unwrap();
            let expected = order.values().iter().map(|&row| by_definition(&words[row as usize], &pattern));
            assert!(found.iter().eq(expected), "{pattern:?}");
        }
    }
}
