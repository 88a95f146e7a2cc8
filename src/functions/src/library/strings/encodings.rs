//! Between text, bytes and character codes.

use std::io::Read;

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};
use common::{Error, HiveType, Result};
use encoding_rs::Encoding;

use super::expect_bytes;
use crate::library::compiled::Compiled;
use crate::library::output::{MAX_VALUE_BYTES, Output, binaries, texts};
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["ascii"],
        "ascii(text)",
        "The text's first byte as a signed number, or 0 if it is empty.",
        ("ascii('A')", "65"),
        ascii,
    ),
    Scalar::new(
        &["chr"],
        "chr(n)",
        "The character whose code is n modulo 256; empty if n is negative.",
        ("chr(65)", "A"),
        chr,
    ),
    Scalar::new(
        &["hex"],
        "hex(value)",
        "An integer in base 16, or two hexadecimal digits for each byte of a text or BINARY.",
        ("hex(255)", "FF"),
        hex,
    ),
    Scalar::new(
        &["unhex"],
        "unhex(text)",
        "The bytes that hexadecimal digits stand for, or NULL.",
        ("decode(unhex('626565'), 'UTF-8')", "bee"),
        unhex,
    ),
    Scalar::new(&["base64"], "base64(binary)", "The bytes in Base64.", ("base64(binary('bee'))", "YmVl"), base64),
    Scalar::new(
        &["unbase64"],
        "unbase64(text)",
        "The bytes that Base64 text stands for, in either alphabet. Other characters are skipped.",
        ("decode(unbase64('YmVl'), 'UTF-8')", "bee"),
        unbase64,
    ),
    Scalar::new(
        &["encode"],
        "encode(text, charset)",
        "The text's bytes in a character set, such as UTF-8, UTF-16, ISO-8859-1 or GBK.",
        ("hex(encode('é', 'ISO-8859-1'))", "E9"),
        encode,
    ),
    Scalar::new(
        &["decode"],
        "decode(binary, charset)",
        "The text that the bytes stand for in a character set.",
        ("decode(unhex('E9'), 'ISO-8859-1')", "é"),
        decode,
    ),
    Scalar::new(
        &["deserialize"],
        "deserialize(message, format)",
        "The text of a message that was compressed with gzip and written in Base64, if the format starts with gzip. \
         Otherwise the message itself.",
        ("deserialize('H4sIAAAAAAACA0tKTQUAacxAkQMAAAA=', 'gzip')", "bee"),
        deserialize,
    ),
];

fn ascii(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::Int, |args| {
        let values = args.text(0);
        Ok(args.ints(|row| Some(values.get(row)?.bytes().next().map_or(0, |byte| i32::from(byte as i8)))))
    })
}

fn chr(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::BigInt], 1)?;
    Kernel::new(HiveType::String, |args| {
        let codes = args.bigint(0);
        texts(args, |row, out| match codes.get(row)? {
            ..0 => Some(()),
            code => out.push_char(char::from(code as u8)),
        })
    })
}

pub fn write_hex(out: &mut Output, bytes: &[u8], digits: &[u8; 16]) -> Option<()> {
    out.room(bytes.len() * 2)?;
    out.bytes.extend(bytes.iter().flat_map(|byte| [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]));
    Some(())
}

fn hex(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    if call.ty(0).is_integer() {
        call.cast(0, &HiveType::BigInt)?;
        return Kernel::new(HiveType::String, |args| {
            let numbers = args.bigint(0);
            texts(args, |row, out| out.push_display(format_args!("{:X}", numbers.get(row)?)))
        });
    }
    expect_bytes(call, 0)?;
    Kernel::new(HiveType::String, |args| {
        let values = args.binary(0);
        texts(args, |row, out| write_hex(out, values.get(row)?, b"0123456789ABCDEF"))
    })
}

fn unhex(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::Binary, |args| {
        let values = args.text(0);
        let byte = |digits: &[u8]| digits.iter().try_fold(0, |sum, &it| Some(sum << 4 | char::from(it).to_digit(16)?));
        binaries(args, |row, out| {
            // Pairs are made from the end, so an odd digit stands alone at the start.
            values.get(row)?.as_bytes().rchunks(2).rev().try_for_each(|pair| out.push([byte(pair)? as u8]))
        })
    })
}

fn base64(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Bytes], 1)?;
    Kernel::new(HiveType::String, |args| {
        let (values, mut text) = (args.binary(0), String::new());
        texts(args, |row, out| {
            text.clear();
            STANDARD.encode_string(values.get(row)?, &mut text);
            out.push(&text)
        })
    })
}

/// Like Commons Codec, which Hive uses: it skips what is not a digit, and stops at the first `=`.
fn read_base64(text: &str, digits: &mut Vec<u8>, bytes: &mut Vec<u8>) -> Option<()> {
    const CONFIG: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone);
    static FORGIVING: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG);
    digits.clear();
    digits.extend(text.bytes().take_while(|byte| *byte != b'=').filter_map(|byte| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    }));
    FORGIVING.decode_vec(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)], bytes).ok()
}

fn unbase64(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::Binary, |args| {
        let (values, mut digits) = (args.text(0), Vec::new());
        binaries(args, |row, out| read_base64(values.get(row)?, &mut digits, &mut out.bytes))
    })
}

fn deserialize(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText; 2], 2)?;
    Kernel::new(HiveType::String, |args| {
        let (messages, formats, mut digits) = (args.text(0), args.text(1), Vec::new());
        texts(args, |row, out| {
            let (message, mut packed, mut text) = (messages.get(row)?, Vec::new(), String::new());
            if !formats.get(row).is_some_and(|format| format.starts_with("gzip")) {
                return out.push(message);
            }
            read_base64(message, &mut digits, &mut packed)?;
            match flate2::bufread::GzDecoder::new(&packed[..])
                .take(MAX_VALUE_BYTES as u64 + 1)
                .read_to_string(&mut text)
            {
                Ok(_) => out.push(text),
                Err(error) => out.fail(format_args!("deserialize cannot read a message as gzip: {error}")),
            }
        })
    })
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    /// One byte for each of the first so many code points.
    Leading(u32),
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    Other(&'static Encoding),
}

impl Charset {
    /// The web's table of names reads ASCII, Latin-1 and UTF-16 in its own way, so those are settled here.
    fn named(name: &str) -> Result<Option<Self>> {
        Ok(Some(match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "UTF8" => Self::Utf8,
            "USASCII" | "ASCII" => Self::Leading(128),
            "ISO88591" | "LATIN1" => Self::Leading(256),
            "UTF16" => Self::Utf16 { big_endian: true, marked: true },
            "UTF16BE" => Self::Utf16 { big_endian: true, marked: false },
            "UTF16LE" => Self::Utf16 { big_endian: false, marked: false },
            _ => Self::Other(
                Encoding::for_label_no_replacement(name.as_bytes())
                    .ok_or_else(|| Error::execution(format!("Unknown character set '{name}'")))?,
            ),
        }))
    }

    fn encode(self, text: &str, out: &mut Output) -> Option<()> {
        match self {
            Self::Utf8 => out.push(text),
            Self::Leading(limit) => {
                text.chars().try_for_each(|c| out.push([(u32::from(c) < limit).then_some(c as u8)?]))
            }
            Self::Utf16 { big_endian, marked } => {
                let mut units = (marked && !text.is_empty()).then_some(0xFEFF).into_iter().chain(text.encode_utf16());
                units.try_for_each(|unit| out.push(if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() }))
            }
            Self::Other(encoding) => {
                let (bytes, _, lossy) = encoding.encode(text);
                if lossy { None } else { out.push(bytes) }
            }
        }
    }

    fn decode(self, bytes: &[u8], out: &mut Output) -> Option<()> {
        let (encoding, bytes) = match (self, bytes) {
            (Self::Leading(limit), _) => {
                return bytes.iter().try_for_each(|&it| out.push_char((u32::from(it) < limit).then_some(it.into())?));
            }
            (Self::Utf8, _) => (encoding_rs::UTF_8, bytes),
            (Self::Utf16 { marked: true, .. }, [0xFE, 0xFF, rest @ ..]) => (encoding_rs::UTF_16BE, rest),
            (Self::Utf16 { marked: true, .. }, [0xFF, 0xFE, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Self::Utf16 { big_endian: true, .. }, _) => (encoding_rs::UTF_16BE, bytes),
            (Self::Utf16 { .. }, _) => (encoding_rs::UTF_16LE, bytes),
            (Self::Other(encoding), _) => (encoding, bytes),
        };
        out.push(&*encoding.decode_without_bom_handling_and_without_replacement(bytes)?)
    }
}

fn encode(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText; 2], 2)?;
    let charsets = Compiled::new(call, 1, Charset::named)?;
    Kernel::new(HiveType::Binary, move |args| {
        let (values, charsets) = (args.text(0), charsets.rows(args)?);
        binaries(args, |row, out| {
            let encoded = charsets.get(row)?.encode(values.get(row)?, out);
            encoded.or_else(|| out.fail(format_args!("encode met a character that {} lacks", args.text(1).get(row)?)))
        })
    })
}

fn decode(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Bytes, Param::OnlyText], 2)?;
    let charsets = Compiled::new(call, 1, Charset::named)?;
    Kernel::new(HiveType::String, move |args| {
        let (values, charsets) = (args.binary(0), charsets.rows(args)?);
        texts(args, |row, out| {
            let decoded = charsets.get(row)?.decode(values.get(row)?, out);
            decoded.or_else(|| out.fail(format_args!("decode met bytes that are not {}", args.text(1).get(row)?)))
        })
    })
}
