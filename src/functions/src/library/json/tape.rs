//! Checks JSON text and notes where its values lie, without copying or decoding any.
//!
//! The syntax is that of Jackson as Hive sets it up: strings may hold raw control characters, a backslash may stand
//! before any character, and whatever follows the document is ignored.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use arrow::array::{Array, AsArray, StringViewArray};
use common::text::{parse_double, write_double, write_quoted};

use crate::registry::Datum;

const MAX_DEPTH: usize = 1000;
/// A longer tape is not kept for the next call.
const MAX_KEPT_NODES: usize = 1 << 19;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Object,
    Array,
    String,
    /// A string with a backslash in it.
    Escaped,
    /// An integer, `true` or `false`: it prints as it is written.
    Verbatim,
    Float,
    Null,
}

/// A value or a key. An array is followed by its items, and an object by its keys and values in turn.
#[derive(Clone, Copy)]
struct Node {
    kind: Kind,
    /// Where its text starts in the document; for a string, after the quote.
    start: u32,
    /// The length of that text, or how many nodes lie within an array or object.
    size: u32,
}

impl Node {
    #[inline]
    fn inner_nodes(&self) -> usize {
        if matches!(self.kind, Kind::Object | Kind::Array) { self.size as usize } else { 0 }
    }
}

#[derive(Default)]
struct Tape {
    /// Only tells which column this is the tape of, so that none is kept alive.
    column: Option<Weak<dyn Array>>,
    nodes: Vec<Node>,
    /// The first node of each row that holds good JSON.
    roots: Vec<Option<usize>>,
}

pub struct Documents<'a> {
    tape: &'a Tape,
    texts: &'a StringViewArray,
    constant: bool,
}

/// Lends out the documents of a text column, reading them unless this thread just has.
pub fn with_documents<T>(column: &Datum, work: impl FnOnce(&Documents) -> T) -> T {
    thread_local!(static LATEST: RefCell<Tape> = RefCell::default());
    LATEST.with_borrow_mut(|tape| {
        let (texts, identity) = (column.array.as_string_view(), Arc::downgrade(&column.array));
        if !tape.column.as_ref().is_some_and(|known| known.ptr_eq(&identity)) {
            tape.read(texts);
            tape.column = Some(identity);
        }
        let result = work(&Documents { tape, texts, constant: column.constant });
        if tape.nodes.capacity() > MAX_KEPT_NODES {
            *tape = Tape::default();
        }
        result
    })
}

impl<'a> Documents<'a> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<Json<'a>> {
        let row = if self.constant { 0 } else { row };
        Some(Json { nodes: &self.tape.nodes[self.tape.roots[row]?..], document: self.texts.value(row) })
    }
}

impl Tape {
    fn read(&mut self, texts: &StringViewArray) {
        self.nodes.clear();
        self.roots.clear();
        let mut open = Vec::new();
        for text in texts {
            let root = self.nodes.len();
            open.clear();
            let read = text
                .and_then(|text| Scanner { bytes: text.as_bytes(), at: 0, nodes: &mut self.nodes }.document(&mut open));
            if read.is_none() {
                self.nodes.truncate(root);
            }
            self.roots.push(read.map(|()| root));
        }
    }
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    nodes: &'a mut Vec<Node>,
}

impl Scanner<'_> {
    /// `open` holds the nodes of the arrays and objects that have not ended yet.
    #[inline]
    fn document(mut self, open: &mut Vec<usize>) -> Option<()> {
        let mut in_object = false;
        loop {
            let mut byte = self.token()?;
            if in_object {
                (byte == b'"').then(|| self.string())??;
                (self.token()? == b':').then_some(())?;
                byte = self.token()?;
            }
            match byte {
                b'"' => self.string()?,
                b'{' | b'[' if open.len() < MAX_DEPTH => {
                    self.push(if byte == b'{' { Kind::Object } else { Kind::Array }, self.at - 1, 0);
                    // In ASCII, each closing bracket comes two after its opening one.
                    if self.token()? != byte + 2 {
                        open.push(self.nodes.len() - 1);
                        (self.at, in_object) = (self.at - 1, byte == b'{');
                        continue;
                    }
                }
                b't' => self.word(b"true", Kind::Verbatim)?,
                b'f' => self.word(b"false", Kind::Verbatim)?,
                b'n' => self.word(b"null", Kind::Null)?,
                _ => self.number(byte)?,
            }
            loop {
                let Some(&container) = open.last() else { return Some(()) };
                match (self.token()?, in_object) {
                    (b',', _) => break,
                    (b'}', true) | (b']', false) => {
                        self.nodes[container].size = (self.nodes.len() - container - 1) as u32
                    }
                    _ => return None,
                }
                open.pop();
                in_object = open.last().is_some_and(|outer| self.nodes[*outer].kind == Kind::Object);
            }
        }
    }

    /// Takes the next byte that is not white space.
    #[inline(always)]
    fn token(&mut self) -> Option<u8> {
        loop {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
                return Some(byte);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, size: usize) {
        self.nodes.push(Node { kind, start: start as u32, size: size as u32 });
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], kind: Kind) -> Option<()> {
        let start = self.at - 1;
        self.at = start + word.len();
        self.bytes[start..].starts_with(word).then(|| self.push(kind, start, word.len()))
    }

    /// What follows an opening quote.
    #[inline(always)]
    fn string(&mut self) -> Option<()> {
        let (start, mut kind) = (self.at, Kind::String);
        loop {
            self.at += quote_or_backslash(self.bytes.get(self.at..)?)? + 1;
            if self.bytes[self.at - 1] == b'"' {
                self.push(kind, start, self.at - 1 - start);
                return Some(());
            }
            if *self.bytes.get(self.at)? == b'u' {
                self.bytes.get(self.at + 1..self.at + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(())?;
            }
            (self.at, kind) = (self.at + 1, Kind::Escaped);
        }
    }

    #[inline(always)]
    fn eat(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.bytes.get(self.at).is_some_and(|byte| wanted(*byte));
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while self.bytes.get(self.at).is_some_and(u8::is_ascii_digit) {
            self.at += 1;
        }
        (self.at > start).then_some(())
    }

    #[inline(always)]
    fn number(&mut self, first: u8) -> Option<()> {
        let (mut start, mut kind) = (self.at - 1, Kind::Verbatim);
        self.at -= usize::from(first != b'-');
        if !self.eat(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.eat(|byte| byte == b'.') {
            kind = self.digits().map(|()| Kind::Float)?;
        }
        if self.eat(|byte| byte | 0x20 == b'e') {
            self.eat(|byte| byte == b'+' || byte == b'-');
            kind = self.digits().map(|()| Kind::Float)?;
        }
        start += usize::from(first == b'-' && &self.bytes[start..self.at] == b"-0");
        self.push(kind, start, self.at - start);
        Some(())
    }
}

/// Most strings are too short for a vector search to pay, so this looks at eight bytes at a time in a register.
#[inline(always)]
fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let zero_bytes = |byte: u8| {
            let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences
        };
        let found = (zero_bytes(b'"') | zero_bytes(b'\\')) & (ONES << 7);
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    Some(words.len() * 8 + tail.iter().position(|byte| matches!(byte, b'"' | b'\\'))?)
}

/// A value in a document.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    /// Its own node comes first.
    nodes: &'a [Node],
    document: &'a str,
}

impl<'a> Json<'a> {
    #[inline]
    pub fn kind(self) -> Kind {
        self.nodes[0].kind
    }

    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Object | Kind::Array)
    }

    /// The nodes inside this value, if it is of this kind.
    #[inline]
    fn within(self, kind: Kind) -> &'a [Node] {
        &self.nodes[1..1 + if self.kind() == kind { self.nodes[0].inner_nodes() } else { 0 }]
    }

    #[inline]
    fn children(self, of: Kind) -> impl Iterator<Item = Self> {
        let mut nodes = self.within(of);
        std::iter::from_fn(move || {
            let child = Some(Self { nodes, ..self }).filter(|_| !nodes.is_empty())?;
            nodes = &nodes[1 + nodes[0].inner_nodes()..];
            Some(child)
        })
    }

    /// None unless this is an array.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Kind::Array)
    }

    /// Keys and values; none unless this is an object.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The last value with this key.
    #[inline]
    pub fn member(self, key: &str) -> Option<Self> {
        let (mut nodes, mut found) = (self.within(Kind::Object), None);
        while let [name, value, ..] = nodes {
            let is_wanted = match name.kind {
                Kind::String if name.size as usize != key.len() => false,
                Kind::String => {
                    self.document.as_bytes()[name.start as usize..].iter().zip(key.bytes()).all(|(a, b)| *a == b)
                }
                _ => Self { nodes, ..self }.unescapes_to(key),
            };
            if is_wanted {
                found = Some(&nodes[1..]);
            }
            nodes = &nodes[2 + value.inner_nodes()..];
        }
        found.map(|nodes| Self { nodes, ..self })
    }

    #[cold]
    fn unescapes_to(self, text: &str) -> bool {
        self.text(&mut Vec::new()) == Some(text)
    }

    /// A number's digits as they are written.
    pub fn raw(self) -> &'a str {
        let Node { start, size, .. } = self.nodes[0];
        &self.document[start as usize..(start + size) as usize]
    }

    /// A string's contents, or any other value but null as compact JSON.
    #[inline]
    pub fn text<'s>(self, scratch: &'s mut Vec<u8>) -> Option<&'s str>
    where
        'a: 's,
    {
        scratch.clear();
        match self.kind() {
            Kind::Null => return None,
            Kind::String | Kind::Verbatim => return Some(self.raw()),
            Kind::Escaped => unescape(self.raw(), scratch),
            _ => self.write(scratch),
        }
        str::from_utf8(scratch).ok()
    }

    /// Writes compact JSON, with numbers as Java prints them.
    pub fn write(self, out: &mut Vec<u8>) {
        match self.kind() {
            Kind::Array => write_array(out, self.items()),
            Kind::Object => {
                out.push(b'{');
                for (place, (key, value)) in self.members().enumerate() {
                    out.extend((place > 0).then_some(b','));
                    key.write(out);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
            Kind::String | Kind::Escaped => {
                write_quoted(out, self.text(&mut Vec::new()).unwrap_or_default().as_bytes())
            }
            Kind::Float => write_double(out, parse_double(self.raw().as_bytes()).unwrap_or(f64::NAN)),
            Kind::Verbatim | Kind::Null => out.extend_from_slice(self.raw().as_bytes()),
        }
    }
}

pub fn write_array<'a>(out: &mut Vec<u8>, items: impl Iterator<Item = Json<'a>>) {
    out.push(b'[');
    for (place, item) in items.enumerate() {
        out.extend((place > 0).then_some(b','));
        item.write(out);
    }
    out.push(b']');
}

fn unescape(mut rest: &str, out: &mut Vec<u8>) {
    fn take_unit(rest: &mut &str) -> Option<u16> {
        let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
        *rest = after;
        u16::from_str_radix(digits, 16).ok()
    }
    let push = |out: &mut Vec<u8>, c: char| out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.extend_from_slice(&rest.as_bytes()[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            char::decode_utf16(std::iter::from_fn(|| take_unit(&mut rest))).for_each(|c| push(out, c.unwrap_or('?')));
            continue;
        }
        let mut chars = rest[1..].chars();
        push(
            out,
            match chars.next().unwrap_or('\\') {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
        );
        rest = chars.as_str();
    }
    out.extend_from_slice(rest.as_bytes());
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn random_texts_are_accepted_and_read_as_a_json_library_does() {
        let tokens =
            ["{", "}", "[", "]", ",", ",", ":", " ", "1", "-", "0", "true", "null", r#""a":"#, r#""long \"é\u00e9\n""#];
        let mut random = StdRng::seed_from_u64(3);
        let mut text =
            || (0..random.random_range(0..7)).map(|_| *tokens.choose(&mut random).unwrap()).collect::<String>();
        let texts: Vec<_> =
            (0..20_000).map(|i| if i % 2 == 0 { format!("[{}]", text()) } else { format!("{{{}}}", text()) }).collect();
        with_documents(&Datum::column(Arc::new(StringViewArray::from_iter_values(&texts))), |documents| {
            for (row, text) in texts.iter().enumerate().filter(|(_, text)| !text.contains("-0")) {
                let expected = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>().next();
                let found =
                    documents.get(row).map(|root| serde_json::from_str(root.text(&mut Vec::new()).unwrap()).unwrap());
                assert_eq!(found, expected.unwrap().ok(), "{text}");
            }
        });
    }
}
