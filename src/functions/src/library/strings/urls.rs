//! The parts of a URL, as `java.net.URL` finds them: nothing is decoded or normalized.

use common::{HiveType, Result};

use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[Scalar::new(
    &["parse_url"],
    "parse_url(url, part[, key])",
    "The URL's HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE or USERINFO; with QUERY and a key, that key's value.",
    ("parse_url('https://example.org/a?q=bee', 'QUERY', 'q')", "bee"),
    parse_url,
)];

/// Java refuses a URL of any other.
const PROTOCOLS: [&str; 6] = ["https", "http", "ftp", "file", "mailto", "jar"];

pub struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: &'a str,
    /// The path and the query.
    file: &'a str,
    fragment: Option<&'a str>,
}

#[inline]
fn cut(text: &str, mark: u8) -> (&str, Option<&str>) {
    memchr::memchr(mark, text.as_bytes()).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = cut(text.trim_matches(|c| c <= ' '), b':');
        let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
        let (rest, fragment) = cut(rest?, b'#');
        let Some(rest) = rest.strip_prefix("//") else {
            return Some(Self { protocol, authority: None, user: None, host: "", file: rest, fragment });
        };
        let (authority, file) = rest.split_at(memchr::memchr2(b'/', b'?', rest.as_bytes()).unwrap_or(rest.len()));
        let (user, place) = match cut(authority, b'@') {
            (place, None) => (None, place),
            (_, Some(place)) if place.contains('@') => (None, ""),
            (user, Some(place)) => (Some(user), place),
        };
        let host_length = if place.starts_with('[') { place.find(']')? + 1 } else { cut(place, b':').0.len() };
        let (host, port) = place.split_at(host_length);
        let has_valid_port = port.len() <= 1 || port.strip_prefix(':')?.parse::<i32>().is_ok_and(|port| port >= -1);
        has_valid_port.then_some(Self { protocol, authority: Some(authority), user, host, file, fragment })
    }

    pub fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "HOST" => Some(self.host),
            "PATH" => Some(cut(self.file, b'?').0),
            "QUERY" => cut(self.file, b'?').1,
            "REF" => self.fragment,
            "PROTOCOL" => Some(self.protocol),
            "AUTHORITY" => self.authority,
            "FILE" => Some(self.file),
            "USERINFO" => self.user,
            _ => None,
        }
    }

    pub fn parameter(&self, key: &str) -> Option<&'a str> {
        self.part("QUERY")?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

fn parse_url(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 3], 2)?;
    Kernel::new(HiveType::String, |args| {
        let (parts, keys) = (args.text(1), (args.values.len() > 2).then(|| args.text(2)));
        Ok(args.slices(0, |row, text| match (parts.get(row)?, keys) {
            (part, None) => Url::parse(text)?.part(part),
            ("QUERY", Some(keys)) => Url::parse(text)?.parameter(keys.get(row)?),
            _ => None,
        }))
    })
}
