//! `serialization.encoding`.

use std::borrow::Cow;

use common::{Error, Result};
use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::options::Options;

/// Any encoding but UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Charset(pub &'static Encoding);

impl Charset {
    pub fn of(options: &Options) -> Result<Option<Self>> {
        let Some(name) = options.property("serialization.encoding") else { return Ok(None) };
        // Java's spellings, such as ISO8859_1 and UTF_8, have underscores.
        let encoding = [name.to_owned(), name.replace('_', "-")]
            .iter()
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
            .ok_or_else(|| Error::unsupported(format!("the encoding {name}")))?;
        Ok((encoding != UTF_8).then_some(Self(encoding)))
    }

    /// Whether a byte 0x0A is always a line feed.
    pub fn is_splittable(self) -> bool {
        self.0.is_ascii_compatible()
    }

    /// What a file in this encoding starts with.
    pub fn mark(self) -> Cow<'static, [u8]> {
        if self.0 == UTF_16LE || self.0 == UTF_16BE {
            self.encode("\u{feff}".as_bytes()).into()
        } else {
            Cow::default()
        }
    }

    /// A character that the encoding lacks becomes `?`, as in Java.
    pub fn encode(self, text: &[u8]) -> Vec<u8> {
        let text = String::from_utf8_lossy(text);
        if self.0 == UTF_16LE || self.0 == UTF_16BE {
            let bytes = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return text.encode_utf16().flat_map(bytes).collect();
        }
        let (mut encoder, mut rest, mut out) = (self.0.new_encoder(), &text[..], Vec::new());
        loop {
            out.reserve(rest.len() + 16);
            let (outcome, read) = encoder.encode_from_utf8_to_vec_without_replacement(rest, &mut out, true);
            rest = &rest[read..];
            match outcome {
                EncoderResult::InputEmpty => return out,
                EncoderResult::Unmappable(_) => out.push(b'?'),
                EncoderResult::OutputFull => {}
            }
        }
    }
}
