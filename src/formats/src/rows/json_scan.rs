//! Finds the members of one JSON object or array, without parsing them.

use common::{Error, Result, text};

use crate::arrays::build::Span;

pub(super) struct Scanner<'a> {
    /// May go on past the value, which lets strings be searched eight bytes at a time.
    bytes: &'a [u8],
    whole: Span,
    position: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8], whole: Span) -> Self {
        Self { bytes, whole, position: whole.start() }
    }

    /// Keys keep their quotes.
    #[inline]
    pub fn object(self, mut entry: impl FnMut(Span, Span)) -> Result<()> {
        self.members(*b"{}", |scanner| {
            let key = scanner.value().filter(|key| scanner.bytes[key.start()] == b'"')?;
            scanner.eat(b':').then_some(())?;
            entry(key, scanner.value()?);
            Some(())
        })
    }

    pub fn array(self, mut item: impl FnMut(Span)) -> Result<()> {
        self.members(*b"[]", |scanner| scanner.value().map(&mut item))
    }

    #[inline]
    fn members(mut self, [opening, closing]: [u8; 2], mut member: impl FnMut(&mut Self) -> Option<()>) -> Result<()> {
        if !self.eat(opening) {
            return Err(self.malformed());
        }
        if !self.eat(closing) {
            while member(&mut self).ok_or_else(|| self.malformed()).map(|()| self.eat(b','))? {}
            if !self.eat(closing) {
                return Err(self.malformed());
            }
        }
        if self.peek().is_some() { Err(self.malformed()) } else { Ok(()) }
    }

    #[cold]
    fn malformed(&self) -> Error {
        let text = String::from_utf8_lossy(self.whole.of(self.bytes));
        let (place, start) =
            (self.position.min(self.whole.end()) - self.whole.start(), text::truncate_chars(&text, 80));
        Error::execution(format!("each line must be one JSON object, but this is malformed at byte {place}: {start}"))
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while self.position < self.whole.end() {
            match self.bytes[self.position] {
                ..=b' ' => self.position += 1,
                byte => return Some(byte),
            }
        }
        None
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.position += 1;
        }
        is_next
    }

    #[inline(always)]
    fn value(&mut self) -> Option<Span> {
        let (first, start) = (self.peek()?, self.position);
        match first {
            b'"' => self.pass_string()?,
            b'{' | b'[' => self.pass_brackets()?,
            b'-' | b'0'..=b'9' | b't' | b'f' | b'n' | b'N' | b'I' => {
                let rest = &self.bytes[start..self.whole.end()];
                self.position += rest.iter().position(|byte| matches!(byte, 0..=b' ' | b',' | b'}' | b']'))?;
            }
            _ => return None,
        }
        Some(Span::new(start, self.position))
    }

    #[inline(always)]
    fn pass_string(&mut self) -> Option<()> {
        const EACH: u64 = 0x0101_0101_0101_0101;
        self.position += 1;
        while self.position < self.whole.end() {
            if let Some(word) = self.bytes[self.position..].first_chunk().map(|word| u64::from_le_bytes(*word)) {
                // The lowest bit that this sets is in the first byte that equals `byte`.
                let equal = |byte: u8| (word ^ (EACH * u64::from(byte))).wrapping_sub(EACH) & !word & (EACH * 0x80);
                let found = equal(b'"') | equal(b'\\');
                self.position += found.trailing_zeros() as usize / 8;
                if found == 0 {
                    continue;
                }
            }
            let byte = self.bytes[self.position];
            self.position += if byte == b'\\' { 2 } else { 1 };
            if byte == b'"' {
                return (self.position <= self.whole.end()).then_some(());
            }
        }
        None
    }

    fn pass_brackets(&mut self) -> Option<()> {
        let mut depth = 0;
        loop {
            match self.peek()? {
                b'"' => {
                    self.pass_string()?;
                    continue;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            self.position += 1;
            if depth == 0 {
                return Some(());
            }
        }
    }
}
