//! Rewrites a pattern of `java.util.regex` in the syntax of Rust's engines.
//!
//! The two look alike and mean different things: in Java `\d`, `\w`, `\s` and `(?i)` know only ASCII, `.` stops at any
//! line break, and `a*+` is possessive. So flags are applied here, and every plain character is written out by its code.

use std::fmt::Write;

pub const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END_CLASS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_DEPTH: usize = 100;

type Outcome<T = ()> = Result<T, String>;

/// Where `$` matches, outside multi-line mode.
#[derive(Clone, Copy, PartialEq)]
pub enum Dollar {
    AtEnd,
    BeforeLineBreak,
}

#[derive(Default)]
pub struct Translation {
    pub text: String,
    /// The one text that matches, if the pattern is nothing but plain characters.
    pub literal: Option<String>,
    /// It has look-around, back-references, or atomic or possessive parts.
    pub backtracks: bool,
    pub has_dollar: bool,
    pub groups: Vec<Option<String>>,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multi_line: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

/// What an escape stands for, inside a class or outside.
enum Atom {
    Char(char),
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    dollar: Dollar,
    out: Translation,
}

pub fn translate(pattern: &str, dollar: Dollar) -> Outcome<Translation> {
    let unquoted = unquote(pattern);
    let out = Translation { literal: Some(String::new()), ..Translation::default() };
    let mut translator = Translator { rest: &unquoted, flags: Flags::default(), dollar, out };
    translator.sequence(0)?;
    Ok(translator.out)
}

/// Spells out what stands between `\Q` and `\E`.
fn unquote(mut rest: &str) -> String {
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        if let Some(quoted) = after.strip_prefix('Q') {
            let plain;
            (plain, rest) = quoted.split_once("\\E").unwrap_or((quoted, ""));
            plain.chars().for_each(|c| write_code(&mut out, c));
        } else {
            let escaped;
            (escaped, rest) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
            out.extend(["\\", escaped]);
        }
    }
    out + rest
}

fn write_code(out: &mut String, c: char) {
    write!(out, "\\x{{{:X}}}", u32::from(c)).expect("a string takes any write");
}

impl<'a> Translator<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next_raw(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// Skips white space and comments, in the mode that has them.
    fn next(&mut self) -> Option<char> {
        loop {
            match self.next_raw()? {
                '#' if self.flags.comments => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
                c if self.flags.comments && c.is_ascii_whitespace() => {}
                c => return Some(c),
            }
        }
    }

    fn until(&mut self, end: char) -> Outcome<&'a str> {
        let inside;
        (inside, self.rest) = self.rest.split_once(end).ok_or(format!("a {end} is missing"))?;
        Ok(inside)
    }

    fn emit(&mut self, syntax: &str) {
        self.out.literal = None;
        self.out.text.push_str(syntax);
    }

    fn emit_backtracking(&mut self, syntax: &str) {
        self.out.backtracks = true;
        self.emit(syntax);
    }

    /// A class, in which ASCII letters already stand in both cases if case is ignored.
    fn emit_class(&mut self, class: &str) {
        let folds = self.flags.ignore_case && self.flags.unicode_case;
        self.emit(&if folds { format!("(?i:{class})") } else { class.to_owned() });
    }

    fn emit_char(&mut self, c: char) {
        if self.flags.ignore_case && c.is_alphabetic() {
            return self.emit_class(&format!("[{}]", self.range(c, c)));
        }
        self.out.literal.iter_mut().for_each(|literal| literal.push(c));
        write_code(&mut self.out.text, c);
    }

    /// Everything up to the end of the pattern, or of the group at this depth.
    fn sequence(&mut self, depth: usize) -> Outcome {
        let mut repeatable = false;
        while let Some(c) = self.next() {
            match c {
                ')' if depth == 0 => return Err("a ) has no ( before it".into()),
                ')' => return Ok(()),
                '(' => self.group(depth + 1)?,
                '[' => self.class(depth + 1).map(|class| self.emit_class(&class))?,
                '*' | '+' | '?' if !repeatable => return Err(format!("Dangling meta character '{c}'")),
                '*' | '+' | '?' | '{' => self.quantifier(c)?,
                '|' => self.emit("|"),
                '.' if self.flags.dot_all => self.emit("(?s:.)"),
                '.' if self.flags.unix_lines => self.emit("."),
                '.' => self.emit(&format!("[^{LINE_END_CLASS}]")),
                '^' if self.flags.multi_line => self.emit_backtracking(r"(?:\A|(?<=\n)|(?<=\r)(?!\n))(?!\z)"),
                '$' if self.flags.multi_line => self.emit_backtracking(r"(?:\z|(?=\r)|(?<!\r)(?=\n))"),
                '^' => self.emit(r"\A"),
                '$' => self.end_of_text(),
                '\\' => self.escape()?,
                _ => self.emit_char(c),
            }
            repeatable = !matches!(c, '|' | '*' | '+' | '?');
        }
        if depth == 0 { Ok(()) } else { Err("Unclosed group".into()) }
    }

    fn end_of_text(&mut self) {
        self.out.has_dollar = true;
        match self.dollar {
            Dollar::AtEnd => self.emit(r"\z"),
            Dollar::BeforeLineBreak => {
                self.emit_backtracking(r"(?=(?:\r\n|(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}])?\z)");
            }
        }
    }

    fn quantifier(&mut self, first: char) -> Outcome {
        let counts = if first == '{' { self.until('}').unwrap_or_default() } else { "" };
        if first == '{' && !counts.starts_with(|c: char| c.is_ascii_digit()) {
            return Err("Illegal repetition; write \\\\{ for a brace".into());
        }
        self.emit(&if first == '{' { format!("{{{counts}}}") } else { first.into() });
        if self.eat("?") {
            self.emit("?");
        } else if self.eat("+") {
            self.emit_backtracking("+");
        }
        Ok(())
    }

    fn group(&mut self, depth: usize) -> Outcome {
        if depth > MAX_DEPTH {
            return Err(format!("groups are nested over {MAX_DEPTH} deep"));
        }
        let outer = self.flags;
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_backtracking(&format!("({kind}"));
        } else if self.rest.starts_with("?<") || !self.eat("?") {
            let name = if self.eat("?<") { Some(self.until('>')?.to_owned()) } else { None };
            self.out.groups.push(name);
            self.emit("(");
        } else if self.read_flags()? == ':' {
            self.emit("(?:");
        } else {
            return Ok(());
        }
        self.sequence(depth)?;
        self.flags = outer;
        self.emit(")");
        Ok(())
    }

    /// Returns the `:` or `)` that ends them.
    fn read_flags(&mut self) -> Outcome<char> {
        let mut on = true;
        loop {
            match self.next_raw() {
                Some(end @ (':' | ')')) => return Ok(end),
                Some('-') => on = false,
                Some('i') => self.flags.ignore_case = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_all = on,
                Some('d') => self.flags.unix_lines = on,
                Some('x') => self.flags.comments = on,
                _ => return Err("Unknown inline modifier".into()),
            }
        }
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Outcome {
        match self.next_raw().ok_or("a backslash ends it")? {
            c @ ('A' | 'z' | 'b' | 'B') => self.emit(&format!("\\{c}")),
            'Z' => self.end_of_text(),
            'G' => self.emit_backtracking(r"\G"),
            'R' => self.emit(&format!(r"(?:\r\n|[\x0B\x0C{LINE_END_CLASS}])")),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                let place = self.out.groups.iter().position(|it| it.as_deref() == Some(name));
                self.back_reference(place.ok_or(format!("no group is named {name}"))? + 1);
            }
            digit @ '1'..='9' => {
                let mut group = digit as usize - '0' as usize;
                while let Some(next) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && group * 10 + next as usize <= self.out.groups.len()
                {
                    (group, self.rest) = (group * 10 + next as usize, &self.rest[1..]);
                }
                self.back_reference(group);
            }
            c => match self.atom(c)? {
                Atom::Char(c) => self.emit_char(c),
                Atom::Class(class) => self.emit_class(&class),
            },
        }
        Ok(())
    }

    fn back_reference(&mut self, group: usize) {
        self.emit_backtracking(&format!("(?{}:\\{group})", if self.flags.ignore_case { "i" } else { "" }));
    }

    fn atom(&mut self, escaped: char) -> Outcome<Atom> {
        let class =
            |members: &str| Atom::Class(format!("[{}{members}]", if escaped.is_uppercase() { "^" } else { "" }));
        let code = match escaped {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if self.flags.unicode_classes => {
                return Ok(Atom::Class(format!("\\{escaped}")));
            }
            'd' | 'D' => return Ok(class("0-9")),
            'w' | 'W' => return Ok(class("0-9A-Za-z_")),
            's' | 'S' => return Ok(class(r"\x20\t-\r")),
            'h' | 'H' => return Ok(class(r"\t\p{Zs}\x{180E}")),
            'v' | 'V' => return Ok(class(&format!(r"\x0B\x0C{LINE_END_CLASS}"))),
            'p' | 'P' if self.eat("{") => return Ok(class(&property(self.until('}')?))),
            'p' | 'P' => return Ok(class(&property(&String::from_iter(self.next_raw())))),
            't' => Some(9),
            'n' => Some(10),
            'f' => Some(12),
            'r' => Some(13),
            'a' => Some(7),
            'e' => Some(27),
            'c' => self.next_raw().map(|c| u32::from(c) ^ 64),
            '0' => [3, 2, 1].into_iter().find_map(|length| self.digits(length, 8, 0o377)),
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).ok(),
            'x' => self.digits(2, 16, u32::MAX),
            'u' => self.utf16(),
            c if c.is_ascii_alphanumeric() => None,
            c => Some(c.into()),
        };
        // Half a surrogate pair is in no text. It mostly bounds a range that is meant to catch the rest of Unicode.
        let code = code.map(|code| match code {
            0xD800..0xDFFF => 0xD7FF,
            0xDFFF => 0xE000,
            whole => whole,
        });
        code.and_then(char::from_u32).map(Atom::Char).ok_or(format!("Illegal or unsupported escape \\{escaped}"))
    }

    fn digits(&mut self, length: usize, radix: u32, most: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        let value =
            u32::from_str_radix(digits, radix).ok().filter(|value| *value <= most && !digits.starts_with('+'))?;
        self.rest = rest;
        Some(value)
    }

    /// What follows `\u`, with the second half of a surrogate pair.
    fn utf16(&mut self) -> Option<u32> {
        let (unit, before) = (self.digits(4, 16, u32::MAX)?, self.rest);
        if (0xD800..0xDC00).contains(&unit)
            && self.eat("\\u")
            && let Some(low @ 0xDC00..) = self.digits(4, 16, 0xDFFF)
        {
            return Some(0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00));
        }
        self.rest = before;
        Some(unit)
    }

    /// What follows `[`, up to its `]`.
    fn class(&mut self, depth: usize) -> Outcome<String> {
        if depth > MAX_DEPTH {
            return Err(format!("classes are nested over {MAX_DEPTH} deep"));
        }
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let start = class.len();
        loop {
            let member = match self.next().ok_or("Unclosed character class")? {
                ']' if class.len() > start => return Ok(class + "]"),
                '[' => Atom::Class(self.class(depth + 1)?),
                '&' if self.eat("&") => Atom::Class("&&".into()),
                c => self.class_member(c)?,
            };
            let starts_range = self.rest.strip_prefix('-').is_some_and(|rest| !rest.starts_with([']', '[']));
            class += &match member {
                Atom::Class(inner) => inner,
                Atom::Char(low) if starts_range => {
                    self.rest = &self.rest[1..];
                    let c = self.next().ok_or("Unclosed character class")?;
                    match self.class_member(c)? {
                        Atom::Char(high) if low <= high => self.range(low, high),
                        _ => return Err("Illegal character range".into()),
                    }
                }
                Atom::Char(c) => self.range(c, c),
            };
        }
    }

    fn class_member(&mut self, c: char) -> Outcome<Atom> {
        if c != '\\' {
            return Ok(Atom::Char(c));
        }
        let escaped = self.next_raw().ok_or("Unclosed character class")?;
        self.atom(escaped)
    }

    /// Members of a class, with the other case of ASCII letters if case is ignored.
    fn range(&self, low: char, high: char) -> String {
        let mut members = String::new();
        write_code(&mut members, low);
        members.push('-');
        write_code(&mut members, high);
        let letters = (low..=high.min('z')).filter(|c| self.flags.ignore_case && c.is_ascii_alphabetic());
        members.extend(letters.map(|letter| char::from(letter as u8 ^ 0x20)));
        members
    }
}

/// The members of `\p{name}`.
fn property(name: &str) -> String {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
        "Space",
    ];
    let unicode = match name {
        _ if POSIX.contains(&name) => return format!("[:{}:]", name.to_ascii_lowercase()),
        "InBasicLatin" | "InBASIC_LATIN" => return "[:ascii:]".into(),
        "InCombiningDiacriticalMarks" | "InCOMBINING_DIACRITICAL_MARKS" => return r"\x{300}-\x{36F}".into(),
        "InCJKUnifiedIdeographs" | "InCJK_UNIFIED_IDEOGRAPHS" => return r"\x{4E00}-\x{9FFF}".into(),
        "javaLetterOrDigit" | "LD" => return r"\p{L}\p{Nd}".into(),
        "javaLowerCase" => "Lowercase",
        "javaUpperCase" => "Uppercase",
        "javaWhitespace" => "White_Space",
        "javaLetter" => "L",
        "javaDigit" | "IsDigit" => "Nd",
        _ => name.strip_prefix("Is").unwrap_or(name),
    };
    format!("\\p{{{unicode}}}")
}
