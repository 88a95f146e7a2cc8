//! LIKE. A pattern is the pieces between its `%` signs: the first must start the text, the last must end it, and taking
//! each of the others as early as it fits never loses a match. So nothing backtracks.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::comparison::starts_with;
use common::{HiveType, Result};
use itertools::Itertools;
use memchr::memmem::Finder;

use super::compiled::Compiled;
use crate::registry::{Call, Kernel, Param, Scalar};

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

/// How far one search reads ahead into the rows that follow.
const LOOKAHEAD_BYTES: usize = 4096;
/// Values at most this far apart count as stored one after another.
const NEIGHBOUR_GAP: usize = 256;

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
            Self::Plain(finder) => Some(&text[finder.find(text.as_bytes())? + finder.needle().len()..]),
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
        let longest = self.middle.iter().filter_map(Piece::plain).max_by_key(|finder| finder.needle().len());
        let Some(finder) = longest.filter(|_| open_ended && self.first.is_empty()) else {
            return Ok(BooleanBuffer::collect_bool(column.len(), |row| self.matches(column.value(row))));
        };
        let (mut sweep, only_piece) = (Sweep::new(column, finder), self.middle.len() == 1);
        Ok(BooleanBuffer::collect_bool(column.len(), |row| {
            sweep.contains(row) && (only_piece || self.matches(column.value(row)))
        }))
    }
}

/// Asks which values contain a needle. Where they lie one after another in memory, one long vectorized search answers
/// for many rows, and costs far less than a short search for each.
struct Sweep<'a> {
    column: &'a StringViewArray,
    finder: &'a Finder<'static>,
    buffer: u32,
    /// The needle starts nowhere in this range of the buffer.
    clear: std::ops::Range<usize>,
    /// It starts right at the range's end.
    hit: bool,
}

impl<'a> Sweep<'a> {
    fn new(column: &'a StringViewArray, finder: &'a Finder<'static>) -> Self {
        Self { column, finder, buffer: u32::MAX, clear: 0..0, hit: false }
    }

    #[inline]
    fn contains(&mut self, row: usize) -> bool {
        let (view, needle) = (ByteView::from(self.column.views()[row]), self.finder.needle().len());
        let (start, length) = (view.offset as usize, view.length as usize);
        if length < needle {
            return false;
        } else if view.length <= MAX_INLINE_VIEW_LEN {
            return self.finder.find(self.column.value(row).as_bytes()).is_some();
        }
        let (last_start, follows) =
            (start + length - needle, view.buffer_index == self.buffer && start >= self.clear.start);
        if !(follows && (last_start < self.clear.end || (self.hit && start <= self.clear.end))) {
            let is_neighbour = follows && start <= self.clear.end + NEIGHBOUR_GAP;
            let bytes = &self.column.data_buffers()[view.buffer_index as usize];
            let end = bytes.len().min(start + length + if is_neighbour { LOOKAHEAD_BYTES } else { 0 });
            let found = self.finder.find(&bytes[start..end]);
            (self.buffer, self.hit) = (view.buffer_index, found.is_some());
            self.clear = start..found.map_or(end + 1 - needle, |at| start + at);
        }
        self.hit && self.clear.end <= last_start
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
        let (values, patterns) = (args.text(0), patterns.iter().map(|it| it.rows(args)).collect::<Result<Vec<_>>>()?);
        Ok(args.booleans(|row| {
            let text = values.get(row)?;
            for pattern in &patterns {
                if pattern.get(row)?.matches(text) == any {
                    return Some(any);
                }
            }
            Some(!any)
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
