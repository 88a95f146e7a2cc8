//! Functions of regular expressions.

use common::{Error, HiveType, Result};
use hashbrown::HashMap;
use plan::Expr;

use super::compiled::Compiled;
use super::java::regex::{Groups, Regex, Replacement};
use super::lists::Bounds;
use super::output::{Failure, Pieces, texts};
use super::strings::pad_char;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["rlike", "regexp"],
        "text RLIKE regex",
        "Whether a regular expression, in Java's syntax, matches anywhere in the text. The empty one never does.",
        ("'bee42' RLIKE '[0-9]+$'", "true"),
        rlike,
    ),
    Scalar::new(
        &["regexp_extract"],
        "regexp_extract(text, regex[, group])",
        "What a group of the first match holds: by default group 1, and for 0 the whole match. Empty if nothing matches.",
        ("regexp_extract('jar 12 of 40', '([0-9]+) of ([0-9]+)', 2)", "40"),
        regexp_extract,
    ),
    Scalar::new(
        &["regexp_replace"],
        "regexp_replace(text, regex, replacement)",
        "The text with every match replaced. In the replacement, $1 stands for group 1.",
        ("regexp_replace('a=1 b=2', '(.)=(.)', '$2$1')", "1a 2b"),
        regexp_replace,
    ),
    Scalar::new(
        &["split"],
        "split(text, regex)",
        "The array of the pieces between matches, empty ones included.",
        ("split('a,b;;c', '[,;]')", r#"["a","b","","c"]"#),
        split,
    ),
    Scalar::new(
        &["str_to_map"],
        "str_to_map(text[, regex between entries[, regex after a key]])",
        "The map that a text spells out. By default a comma parts the entries, and a colon ends a key.",
        ("str_to_map('a:1,b:2')", r#"{"a":"1","b":"2"}"#),
        str_to_map,
    ),
];

/// Up to this many keys of a map, comparing them all is quicker than hashing them.
const FEW_KEYS: usize = 16;

fn compile(call: &Call, index: usize) -> Result<Compiled<Regex>> {
    Compiled::new(call, index, |pattern| Regex::new(pattern).map(Some))
}

fn rlike(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    let regexes = compile(call, 1)?;
    Kernel::new(HiveType::Boolean, move |args| {
        let (values, regexes, mut failure) = (args.text(0), regexes.rows(args)?, Failure::default());
        let matches = args.booleans(|row| {
            let (text, regex) = (failure.proceed().and(values.get(row))?, regexes.get(row)?);
            Some(!regex.is_empty() && failure.check(regex.is_match(text))?)
        });
        failure.or(matches)
    })
}

fn regexp_extract(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Text, Param::Int], 2)?;
    let regexes = compile(call, 1)?;
    Kernel::new(HiveType::String, move |args| {
        let (regexes, numbers) = (regexes.rows(args)?, (args.values.len() > 2).then(|| args.int(2)));
        let (mut groups, mut failure) = (Groups::default(), Failure::default());
        let extracts = args.slices(0, |row, text| {
            let (regex, number) =
                (failure.proceed().and(regexes.get(row))?, numbers.map_or(Some(1), |it| it.get(row))?);
            let group = usize::try_from(number).ok().filter(|group| *group <= regex.group_count());
            groups.want(group.unwrap_or(0));
            if failure.check(regex.find(text, 0, &mut groups))?.is_none() {
                return Some("");
            }
            let missing = || Error::execution(format!("regexp_extract: No group {number} in {}", regex.pattern()));
            Some(&text[groups.get(failure.check(group.ok_or_else(missing))?)?])
        });
        failure.or(extracts)
    })
}

fn regexp_replace(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 3], 3)?;
    let regexes = compile(call, 1)?;
    let replacements = Compiled::new(call, 2, |text| Ok(Some(Replacement::new(text))))?;
    Kernel::new(HiveType::String, move |args| {
        let (values, regexes, replacements) = (args.text(0), regexes.rows(args)?, replacements.rows(args)?);
        let mut groups = Groups::default();
        texts(args, |row, out| {
            let (text, regex, replacement) = (values.get(row)?, regexes.get(row)?, replacements.get(row)?);
            groups.want(if replacement.is_plain() { 0 } else { regex.group_count() });
            let (mut copied, mut from) = (0, 0);
            while let Some(found) = out.failure.check(regex.find_next(text, &mut from, &mut groups))? {
                out.push(&text[copied..found.start])?;
                replacement.write(out, regex, text, &groups)?;
                copied = found.end;
            }
            out.push(&text[copied..])
        })
    })
}

fn split(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    let regexes = compile(call, 1)?;
    Kernel::new(HiveType::array(HiveType::String), move |args| {
        let (values, regexes, mut pieces) = (args.text(0), regexes.rows(args)?, Pieces::of(args, 0));
        let (mut groups, mut failure) = (Groups::default(), Failure::default());
        let bounds = Bounds::collect(args.rows, |row| {
            let (text, regex) = (failure.proceed().and(values.get(row))?, regexes.get(row)?);
            failure.check(regex.split(text, usize::MAX, &mut groups, |piece| pieces.push(row, Some(piece))))?;
            Some(pieces.count())
        })?;
        failure.or(bounds.list(pieces.finish()?))
    })
}

/// One map's entries. A repeated key keeps its first place and takes its last value.
#[derive(Default)]
struct Entries<'a> {
    pairs: Vec<(&'a str, Option<&'a str>)>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Entries<'a> {
    fn put(&mut self, key: &'a str, value: Option<&'a str>) {
        let (next, mut few) = (self.pairs.len(), self.pairs.iter().take(FEW_KEYS));
        let place = match few.position(|(known, _)| *known == key) {
            Some(place) => place,
            None if next < FEW_KEYS => next,
            None => *self.places.entry(key).or_insert(next),
        };
        if place == next { self.pairs.push((key, value)) } else { self.pairs[place].1 = value }
    }

    fn read(&mut self, text: &'a str, (between, after_key): (&Regex, &Regex), scratch: &mut Scratch<'a>) -> Result<()> {
        let Scratch { entries, groups } = scratch;
        self.pairs.clear();
        self.places.clear();
        entries.clear();
        between.split(text, usize::MAX, groups, |entry| entries.push(entry))?;
        while !text.is_empty() && entries.pop_if(|entry| entry.is_empty()).is_some() {}
        for entry in entries {
            let (mut key, mut value) = (None, None);
            after_key.split(
                entry,
                2,
                groups,
                |part| if key.is_none() { key = Some(part) } else { value = Some(part) },
            )?;
            self.put(key.unwrap_or_default(), value);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Scratch<'a> {
    entries: Vec<&'a str>,
    groups: Groups,
}

fn str_to_map(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText; 3], 1)?;
    if call.constant(0).is_some() {
        pad_char(call, 0)?;
    }
    let defaults = [Regex::new(",")?, Regex::new(":")?];
    call.args.extend(defaults.iter().map(Regex::pattern).skip(call.args.len() - 1).map(Expr::string));
    let (between, after_key) = (compile(call, 1)?, compile(call, 2)?);
    let string = HiveType::String;
    Kernel::new(HiveType::map(string.clone(), string.clone()), move |args| {
        let (texts, between, after_key) = (args.text(0), between.rows(args)?, after_key.rows(args)?);
        let (mut keys, mut values) = (Pieces::of(args, 0), Pieces::of(args, 0));
        let (mut entries, mut scratch, mut failure) = (Entries::default(), Scratch::default(), Failure::default());
        let bounds = Bounds::collect(args.rows, |row| {
            failure.proceed()?;
            // Hive reads a NULL text as the empty map, and a NULL separator as the default one.
            if let Some(text) = texts.get(row) {
                let separators = (between.get(row).unwrap_or(&defaults[0]), after_key.get(row).unwrap_or(&defaults[1]));
                failure.check(entries.read(text, separators, &mut scratch))?;
                for &(key, value) in &entries.pairs {
                    keys.push(row, Some(key));
                    values.push(row, value);
                }
            }
            Some(keys.count())
        })?;
        failure.or(bounds.map((&string, &string), keys.finish()?, values.finish()?))
    })
}
