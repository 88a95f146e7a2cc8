//! LazySimpleSerDe, Hive's default text, and its relatives MultiDelimitSerDe and ColumnarSerDe.
//!
//! Nothing is quoted or bracketed. Each level of nesting has its own separator: an array or struct takes one level,
//! and a map two.

use arrow::array::ArrayRef;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use common::{Error, Field, HiveType, Result, text};
use memchr::{memchr, memchr_iter, memmem};

use super::scalars::Scalars;
use super::{Context, Decode};
use crate::arrays::build::*;
use crate::arrays::nested::*;
use crate::options::Options;
use crate::text::Charset;
use crate::text::index::Syntax;

pub(super) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub(super) struct Lazy {
    /// By level.
    pub separators: Vec<u8>,
    /// Stands between columns, in place of the first separator.
    pub long_separator: Option<Vec<u8>>,
    pub null: Vec<u8>,
    pub escape: Option<u8>,
    pub last_takes_rest: bool,
    pub is_base64: bool,
    scalars: Scalars,
}

/// A number from -128 to 127 stands for that byte; otherwise the first character counts.
fn byte_of(value: Option<&str>) -> Option<u8> {
    let value = value?;
    value.parse::<i8>().map(|byte| byte as u8).ok().or_else(|| Some(value.chars().next()? as u32 as u8))
}

fn levels(ty: &HiveType) -> usize {
    match ty {
        HiveType::Array(item) => 1 + levels(item),
        HiveType::Map(key, value) => 2 + levels(key).max(levels(value)),
        HiveType::Struct(fields) => 1 + fields.iter().map(|field| levels(&field.ty)).max().unwrap_or(0),
        HiveType::Union(members) => 1 + members.iter().map(levels).max().unwrap_or(0),
        _ => 0,
    }
}

impl Lazy {
    pub fn new(options: &Options) -> Result<Self> {
        let first = |names: [&str; 2]| names.iter().find_map(|name| options.property(name));
        let between_columns = first(["field.delim", "serialization.format"]);
        let mut separators = vec![
            byte_of(between_columns).unwrap_or(1),
            // Hive 2 and earlier misspelt the name.
            byte_of(first(["collection.delim", "colelction.delim"])).unwrap_or(2),
            byte_of(options.property("mapkey.delim")).unwrap_or(3),
        ];
        separators.extend(4..=8);
        if options.flag("hive.serialization.extend.additional.nesting.levels") == Some(true) {
            separators.extend([11].into_iter().chain(14..=26).chain(28..=31).chain(128..=255));
        } else if options.flag("hive.serialization.extend.nesting.levels") == Some(true) {
            separators.extend([11].into_iter().chain(14..=26).chain(28..=29));
        }
        let escape = options.property("escape.delim").map(|value| byte_of(Some(value)).unwrap_or(b'\\'));
        // A separator such as `，` is no single byte. Nor is `þ`, once text in another encoding has become UTF-8.
        // Characters from U+FF80 are how Hive stores a negative byte.
        let is_transcoded = Charset::of(options)?.is_some();
        let wide = between_columns.and_then(|value| value.chars().next()).filter(|first| match first {
            '\u{80}'..='\u{ff}' => is_transcoded,
            _ => !first.is_ascii() && !('\u{ff80}'..='\u{ffff}').contains(first),
        });
        Ok(Self {
            separators,
            long_separator: wide.map(|character| character.to_string().into_bytes()),
            null: options.property("serialization.null.format").unwrap_or("\\N").into(),
            escape,
            last_takes_rest: options.flag("serialization.last.column.takes.rest").unwrap_or(false),
            is_base64: options.flag("hive.serialization.decode.binary.as.base64").unwrap_or(true),
            scalars: Scalars::new(options)?,
        })
    }

    pub fn multi_delimited(options: &Options) -> Result<Self> {
        let separator = options.property("field.delim").filter(|separator| !separator.is_empty());
        let separator = separator.ok_or_else(|| Error::invalid("MultiDelimitSerDe needs the property field.delim"))?;
        Ok(Self { long_separator: Some(separator.into()), ..Self::new(options)? })
    }

    pub fn check_depth(&self, ty: &HiveType) -> Result<()> {
        let (needed, available) = (levels(ty), self.separators.len() - 1);
        if needed > available {
            return Err(Error::invalid(format!(
                "Number of levels of nesting supported for LazySimpleSerde is {available}, and {ty} has {needed}. \
                 The SerDe property hive.serialization.extend.additional.nesting.levels allows more"
            )));
        }
        Ok(())
    }

    /// The parts of a value between the separators of one level.
    fn parts<'a>(&self, bytes: &'a [u8], span: Span, level: usize) -> impl Iterator<Item = Span> + 'a {
        let (value, syntax) = (span.of(bytes), self.syntax());
        let ends = memchr_iter(self.separators[level], value).filter(move |&end| !syntax.is_escaped(value, end));
        between(span, ends, 1)
    }

    fn split_fields(
        &self,
        bytes: &[u8],
        spans: &[Span],
        level: usize,
        width: usize,
        wanted: &[usize],
    ) -> Result<Vec<Vec<Span>>> {
        let needed = wanted.last().map_or(0, |last| last + 1);
        let finder = self.long_separator.as_ref().filter(|_| level == 0).map(memmem::Finder::new);
        fields(spans, needed, wanted, |span, row| {
            match &finder {
                Some(finder) => {
                    let (value, syntax) = (span.of(bytes), self.syntax());
                    let ends = finder.find_iter(value).filter(|&end| !syntax.is_escaped(value, end));
                    row.iter_mut().zip(between(span, ends, finder.needle().len())).for_each(|(to, part)| *to = part);
                }
                None => row.iter_mut().zip(self.parts(bytes, span, level)).for_each(|(to, part)| *to = part),
            }
            if self.last_takes_rest
                && needed == width
                && let Some(last) = row.last_mut().filter(|last| !last.is_null())
            {
                *last = Span::new(last.start(), span.end());
            }
            Ok(())
        })
    }

    /// A value's first part, and all that follows its separator.
    fn split_once(&self, bytes: &[u8], span: Span, level: usize) -> [Span; 2] {
        let first = self.parts(bytes, span, level).next().unwrap_or(span);
        [first, if first == span { Span::NULL } else { Span::new(first.end() + 1, span.end()) }]
    }

    fn mark_nulls(&self, bytes: &[u8], spans: &mut [Span]) {
        let (length, first) = (self.null.len() as u32, self.null.first().copied());
        for span in spans {
            // Many numbers are as long as `\N`, so one branch tests the length and the first byte together.
            let may_be_null = (span.length == length) & ((bytes.get(span.start()).copied() == first) | (length == 0));
            if may_be_null && span.of(bytes) == self.null {
                *span = Span::NULL;
            }
        }
    }

    fn decode(&self, mut spans: Vec<Span>, ty: &HiveType, level: usize, context: &mut Context) -> Result<ArrayRef> {
        let bytes = &context.data.buffer[..];
        if !context.is_plain {
            self.mark_nulls(bytes, &mut spans);
        }
        let items = |span: Span| self.parts(bytes, span, level).filter(move |_| span.length > 0);
        match ty {
            HiveType::Array(item) => {
                let (offsets, members) = members(&spans, |span, members| {
                    members.extend(items(span));
                    Ok(())
                })?;
                list_array(item, offsets, self.decode(members, item, level + 1, context)?, present(&spans))
            }
            HiveType::Map(key, value) => {
                let (offsets, keys, values) = entries(&spans, |span, entries| {
                    entries.extend(items(span).flat_map(|entry| self.split_once(bytes, entry, level + 1)));
                    Ok(())
                })?;
                let columns =
                    [self.decode(keys, key, level + 2, context)?, self.decode(values, value, level + 2, context)?];
                map_array((key, value), offsets, columns, present(&spans), Repeated::First)
            }
            HiveType::Struct(fields) => {
                let members = self.split_fields(bytes, &spans, level, fields.len(), &all(fields.len()))?;
                let columns =
                    fields.iter().zip(members).map(|(field, spans)| self.decode(spans, &field.ty, level + 1, context));
                struct_array(fields, columns.collect::<Result<_>>()?, present(&spans), spans.len())
            }
            HiveType::Union(members) => {
                let tagged = |&span: &Span| {
                    let [tag, value] = self.split_once(bytes, Some(span).filter(|span| !span.is_null())?, level);
                    Some((usize::try_from(text::parse_int(tag.of(bytes))?).ok()?, value))
                };
                let tagged: Vec<_> = spans.iter().map(tagged).collect();
                union_array(members, &tagged, |member, spans| self.decode(spans, &members[member], level + 1, context))
            }
            HiveType::Binary => {
                let decode = |value: &[u8], out: &mut Vec<u8>| match self.is_base64 {
                    true => BASE64.decode_vec(value, out).is_ok(),
                    false => self.escape.is_some_and(|escape| unescape(value, escape, out)),
                };
                Ok(std::sync::Arc::new(Views::new(context.data, &spans).rewrite(&spans, decode).binary()))
            }
            _ if ty.is_text() => {
                let mut views = Views::new(context.data, &spans);
                if let Some(escape) = self.escape.filter(|_| !context.is_plain) {
                    views = views.rewrite(&spans, |value, out| unescape(value, escape, out));
                }
                views.text(ty, context.env)
            }
            _ => self.scalars.column(&spans, ty, context),
        }
    }
}

/// The parts of a span, given where in it the separators of `width` bytes start.
fn between(span: Span, ends: impl Iterator<Item = usize>, width: usize) -> impl Iterator<Item = Span> {
    let mut start = span.start();
    ends.chain([span.length as usize]).map(move |end| {
        let end = span.start() + end;
        Span::new(std::mem::replace(&mut start, end + width), end)
    })
}

fn unescape(value: &[u8], escape: u8, out: &mut Vec<u8>) -> bool {
    if memchr(escape, value).is_none() {
        return false;
    }
    let mut bytes = value.iter().copied();
    while let Some(byte) = bytes.next() {
        out.push(match if byte == escape { bytes.next() } else { None } {
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            escaped => escaped.unwrap_or(byte),
        });
    }
    true
}

impl Decode for Lazy {
    fn syntax(&self) -> Syntax {
        Syntax {
            separator: self.long_separator.is_none().then_some(self.separators[0]),
            escape: self.escape,
            null_start: self.null.first().copied(),
            ..Syntax::default()
        }
    }

    fn last_takes_rest(&self) -> bool {
        self.last_takes_rest
    }

    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        self.split_fields(&data.buffer, rows, 0, columns.len(), wanted)
    }

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        self.check_depth(ty)?;
        self.decode(spans, ty, 1, context)
    }
}
