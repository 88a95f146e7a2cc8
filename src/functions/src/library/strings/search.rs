//! Finding and replacing plain text.

use std::mem::discriminant;

use common::{HiveType, Result};
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use memchr::memmem::{self, Finder};

use super::{char_count, skip_chars};
use crate::comparable::comparator;
use crate::library::compiled::Compiled;
use crate::library::lists::is_null;
use crate::library::output::texts;
use crate::registry::{Args, Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["instr"],
        "instr(text, part)",
        "Where the part first occurs in the text, counted from 1, or 0.",
        ("instr('beehive', 'hi')", "4"),
        |call| call.arity(2..=2).and_then(|()| locate(call, 0, 1)),
    ),
    Scalar::new(
        &["locate", "position"],
        "locate(part, text[, from])",
        "Where the part first occurs in the text, at or after a position, or 0. Positions start at 1.",
        ("locate('e', 'beehive', 4)", "7"),
        |call| locate(call, 1, 0),
    ),
    Scalar::new(
        &["find_in_set"],
        "find_in_set(text, list)",
        "The place of the text in a list parted by commas, counted from 1, or 0.",
        ("find_in_set('b', 'a,b,c')", "2"),
        find_in_set,
    ),
    Scalar::new(
        &["field"],
        "field(value, candidate, ...)",
        "The place of the first candidate that has the value's type and equals it, counted from 1, or 0.",
        ("field('b', 'a', 'b')", "2"),
        field,
    ),
    Scalar::new(
        &["substring_index"],
        "substring_index(text, delimiter, n)",
        "The text before the nth delimiter; for a negative n, the text after the nth from the end.",
        ("substring_index('a.b.c', '.', -2)", "b.c"),
        substring_index,
    ),
    Scalar::new(
        &["replace"],
        "replace(text, old, new)",
        "The text with every old replaced by new.",
        ("replace('a-b-c', '-', '+')", "a+b+c"),
        replace,
    ),
    Scalar::new(
        &["translate"],
        "translate(text, from, to)",
        "The text with each character of from replaced by the one at its place in to, or dropped if there is none.",
        ("translate('1,234.5', '.,', ',')", "1234,5"),
        translate,
    ),
    Scalar::new(
        &["in_file"],
        "in_file(text, path)",
        "Whether the text is a whole line of a file that SQL may reach.",
        ("in_file(NULL, 'words.txt')", "NULL"),
        in_file,
    ),
];

const MAX_FILE_BYTES: u64 = 256 << 20;

/// Searches for an argument's text, preparing the search once if it is constant.
struct Needle<'a>(Option<Finder<'a>>);

impl<'a> Needle<'a> {
    fn of(args: &Args<'a>, index: usize) -> Self {
        Self(args.text(index).get(0).filter(|_| args.values[index].constant).map(Finder::new))
    }

    #[inline]
    fn find(&self, text: &str, needle: &str) -> Option<usize> {
        match (needle.as_bytes(), &self.0) {
            (&[byte], _) => memchr::memchr(byte, text.as_bytes()),
            (_, Some(finder)) => super::find(finder, text.as_bytes()),
            (needle, None) => memmem::find(text.as_bytes(), needle),
        }
    }
}

fn locate(call: &mut Call, text_index: usize, part_index: usize) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Text, Param::Int], 2)?;
    Kernel::new(HiveType::Int, move |args| {
        let (values, parts, needle) = (args.text(text_index), args.text(part_index), Needle::of(args, part_index));
        let starts = (args.values.len() > 2).then(|| args.int(2));
        Ok(args.ints(|row| {
            let (text, part) = (values.get(row)?, parts.get(row)?);
            let position = || {
                let skipped = (usize::try_from(starts.map_or(Some(1), |it| it.get(row))?).ok()?).checked_sub(1)?;
                let rest = skip_chars(text, skipped).filter(|_| !text.is_empty())?;
                Some(if part.is_empty() { 1 } else { skipped + char_count(&rest[..needle.find(rest, part)?]) + 1 })
            };
            Some(position().unwrap_or(0) as i32)
        }))
    })
}

fn find_in_set(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Text], 2)?;
    Kernel::new(HiveType::Int, |args| {
        let (values, lists) = (args.text(0), args.text(1));
        Ok(args.ints(|row| {
            let (wanted, list) = (values.get(row)?.as_bytes(), lists.get(row)?.as_bytes());
            Some(list.split(|byte| *byte == b',').position(|item| item == wanted).map_or(0, |place| place as i32 + 1))
        }))
    })
}

fn field(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::Primitive)?;
    let alike = |&index: &usize| {
        call.ty(index) == call.ty(0)
            || (call.ty(0).is_text() && discriminant(call.ty(index)) == discriminant(call.ty(0)))
    };
    let candidates = (1..call.args.len()).filter(alike).collect_vec();
    Kernel::new(HiveType::Int, move |args| {
        let wanted = &args.values[0];
        let compare = |&index: &usize| (index, comparator(&wanted.array, &args.values[index].array));
        let candidates = candidates.iter().map(compare).collect_vec();
        Ok(args.ints(|row| {
            let at = wanted.index(row);
            let found = candidates.iter().find(|(index, compare)| compare(at, args.values[*index].index(row)).is_eq());
            Some(found.filter(|_| !is_null(&wanted.array, at)).map_or(0, |(index, _)| *index as i32))
        }))
    })
}

fn substring_index(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Text, Param::Int], 3)?;
    Kernel::new(HiveType::String, |args| {
        let (delimiters, counts, needle) = (args.text(1), args.int(2), Needle::of(args, 1));
        Ok(args.slices(0, |row, text| {
            let (delimiter, count) = (delimiters.get(row)?, counts.get(row)?);
            // As in Hive, one occurrence may overlap the next.
            let (Some(first), Some(last)) = (delimiter.chars().next(), delimiter.chars().next_back()) else {
                return Some("");
            };
            let next = |from: usize, _| Some(from + needle.find(&text[from..], delimiter)? + first.len_utf8());
            let previous = |to: usize, _| Some(rfind(&text[..to], delimiter)? + delimiter.len() - last.len_utf8());
            let part = match count {
                0 => Some(""),
                1.. => (0..count).try_fold(0, next).map(|end| &text[..end - first.len_utf8()]),
                _ => (count..0).try_fold(text.len(), previous).map(|start| &text[start + last.len_utf8()..]),
            };
            Some(part.unwrap_or(text))
        }))
    })
}

#[inline]
fn rfind(text: &str, needle: &str) -> Option<usize> {
    match needle.as_bytes() {
        &[byte] => memchr::memrchr(byte, text.as_bytes()),
        needle => memmem::rfind(text.as_bytes(), needle),
    }
}

fn replace(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 3], 3)?;
    Kernel::new(HiveType::String, |args| {
        let (values, olds, news, needle) = (args.text(0), args.text(1), args.text(2), Needle::of(args, 1));
        texts(args, |row, out| {
            let (mut rest, old, new) = (values.get(row)?, olds.get(row)?, news.get(row)?);
            if old.is_empty() {
                out.push(new)?;
                return rest.chars().try_for_each(|c| out.push_char(c).and(out.push(new)));
            }
            while let Some(found) = needle.find(rest, old) {
                out.push(&rest[..found])?;
                out.push(new)?;
                rest = &rest[found + old.len()..];
            }
            out.push(rest)
        })
    })
}

/// The place in `from` of each of its characters.
struct Places {
    ascii: [Option<u32>; 128],
    others: HashMap<char, u32>,
}

impl Places {
    fn new(from: &str) -> Self {
        let mut places = Self { ascii: [None; 128], others: HashMap::new() };
        for (c, place) in from.chars().zip(0..) {
            match places.ascii.get_mut(c as usize) {
                Some(slot) => slot.get_or_insert(place),
                None => places.others.entry(c).or_insert(place),
            };
        }
        places
    }

    #[inline]
    fn get(&self, c: char) -> Option<u32> {
        self.ascii.get(c as usize).map_or_else(|| self.others.get(&c).copied(), |place| *place)
    }
}

fn translate(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 3], 3)?;
    let from = Compiled::new(call, 1, |from| Ok(Some(Places::new(from))))?;
    let to = Compiled::new(call, 2, |to| Ok(Some(to.chars().collect_vec())))?;
    Kernel::new(HiveType::String, move |args| {
        let (values, from, to) = (args.text(0), from.rows(args)?, to.rows(args)?);
        texts(args, |row, out| {
            let (from, to) = (from.get(row)?, to.get(row)?);
            let translated = |c| from.get(c).map_or(Some(c), |place| to.get(place as usize).copied());
            values.get(row)?.chars().filter_map(translated).try_for_each(|c| out.push_char(c))
        })
    })
}

fn in_file(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText; 2], 2)?;
    let needed = call.constant(0).is_none_or(|text| !text.is_null());
    let Some(location) = call.required_constant(1)?.as_text().filter(|_| needed) else {
        return Kernel::rewrite(plan::Expr::null(HiveType::Boolean));
    };
    let path = call.env.paths.resolve(location)?;
    let unreadable = |error| call.wrong(format_args!("cannot read {location}: {error}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(call.wrong(format_args!("{location} is not a file of at most {} MB", MAX_FILE_BYTES >> 20)));
    }
    let contents = std::fs::read_to_string(&path).map_err(unreadable)?;
    let lines: HashSet<Box<str>> = contents.trim_start_matches('\u{feff}').lines().map(Box::from).collect();
    Kernel::new(HiveType::Boolean, move |args| {
        let values = args.text(0);
        Ok(args.booleans(|row| Some(lines.contains(values.get(row)?))))
    })
}
