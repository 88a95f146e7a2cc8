//! Checksums, digests and AES.

use aes::cipher::{BlockDecrypt, BlockEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use common::{HiveType, Result, Value};
use plan::Expr;
use sha2::Digest;

use super::output::{Output, binaries, texts};
use super::strings::encodings::write_hex;
use super::strings::expect_bytes;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["crc32"],
        "crc32(value)",
        "The CRC-32 checksum of a text or BINARY.",
        ("crc32('bee')", "2436942953"),
        crc32,
    ),
    Scalar::new(
        &["md5"],
        "md5(value)",
        "The MD5 digest of a text or BINARY, in hexadecimal.",
        ("md5('')", "d41d8cd98f00b204e9800998ecf8427e"),
        |call| call.arity(1..=1).and_then(|()| digest(call, write_digest::<md5::Md5>)),
    ),
    Scalar::new(
        &["sha1", "sha"],
        "sha1(value)",
        "The SHA-1 digest of a text or BINARY, in hexadecimal.",
        ("sha1('')", "da39a3ee5e6b4b0d3255bfef95601890afd80709"),
        |call| call.arity(1..=1).and_then(|()| digest(call, write_digest::<sha1::Sha1>)),
    ),
    Scalar::new(
        &["sha2"],
        "sha2(value, bits)",
        "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and any other number gives NULL.",
        ("sha2('', 224)", "d14a028c2a3a2bc9476102bb288234c415a2b01f828ea62ac5b3e42f"),
        sha2,
    ),
    Scalar::new(
        &["aes_encrypt"],
        "aes_encrypt(value, key)",
        "A text or BINARY, encrypted by AES in ECB mode with PKCS #5 padding. NULL unless the key has 16, 24 or 32 bytes.",
        ("length(aes_encrypt('bee', '0123456789abcdef'))", "16"),
        |call| cipher(call, Cipher::encrypt),
    ),
    Scalar::new(
        &["aes_decrypt"],
        "aes_decrypt(binary, key)",
        "The bytes that aes_encrypt was given, or NULL if the key does not fit.",
        ("string(aes_decrypt(aes_encrypt('bee', '0123456789abcdef'), '0123456789abcdef'))", "bee"),
        |call| cipher(call, Cipher::decrypt),
    ),
];

const BLOCK_BYTES: usize = 16;

fn crc32(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    expect_bytes(call, 0)?;
    Kernel::new(HiveType::BigInt, |args| {
        let (values, fresh) = (args.binary(0), crc32fast::Hasher::new());
        Ok(args.bigints(|row| {
            let mut hasher = fresh.clone();
            hasher.update(values.get(row)?);
            Some(hasher.finalize().into())
        }))
    })
}

pub fn write_digest<D: Digest>(out: &mut Output, bytes: &[u8]) -> Option<()> {
    write_hex(out, &D::digest(bytes), b"0123456789abcdef")
}

fn digest(call: &mut Call, write: fn(&mut Output, &[u8]) -> Option<()>) -> Result<Kernel> {
    expect_bytes(call, 0)?;
    Kernel::new(HiveType::String, move |args| {
        let values = args.binary(0);
        texts(args, |row, out| write(out, values.get(row)?))
    })
}

fn sha2(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Primitive, Param::OnlyInt], 2)?;
    match call.required_constant(1)? {
        Value::Int(224) => digest(call, write_digest::<sha2::Sha224>),
        Value::Int(0 | 256) => digest(call, write_digest::<sha2::Sha256>),
        Value::Int(384) => digest(call, write_digest::<sha2::Sha384>),
        Value::Int(512) => digest(call, write_digest::<sha2::Sha512>),
        _ => Kernel::rewrite(Expr::null(HiveType::String)),
    }
}

enum Cipher {
    Short(Box<Aes128>),
    Medium(Box<Aes192>),
    Long(Box<Aes256>),
}

impl Cipher {
    fn new(key: &[u8]) -> Option<Self> {
        Some(match key.len() {
            16 => Self::Short(Aes128::new_from_slice(key).ok()?.into()),
            24 => Self::Medium(Aes192::new_from_slice(key).ok()?.into()),
            _ => Self::Long(Aes256::new_from_slice(key).ok()?.into()),
        })
    }

    fn encrypt(&self, out: &mut Output, plain: &[u8]) -> Option<()> {
        let padding = BLOCK_BYTES - plain.len() % BLOCK_BYTES;
        out.push(plain)?;
        out.push(&[padding as u8; BLOCK_BYTES][..padding])?;
        for block in out.row().as_chunks_mut::<BLOCK_BYTES>().0.iter_mut().map(<&mut Block>::from) {
            match self {
                Self::Short(cipher) => cipher.encrypt_block(block),
                Self::Medium(cipher) => cipher.encrypt_block(block),
                Self::Long(cipher) => cipher.encrypt_block(block),
            }
        }
        Some(())
    }

    fn decrypt(&self, out: &mut Output, secret: &[u8]) -> Option<()> {
        out.push(secret).filter(|()| secret.len().is_multiple_of(BLOCK_BYTES))?;
        for block in out.row().as_chunks_mut::<BLOCK_BYTES>().0.iter_mut().map(<&mut Block>::from) {
            match self {
                Self::Short(cipher) => cipher.decrypt_block(block),
                Self::Medium(cipher) => cipher.decrypt_block(block),
                Self::Long(cipher) => cipher.decrypt_block(block),
            }
        }
        let Some(&last) = out.row().last() else { return Some(()) };
        let padding = Some(usize::from(last)).filter(|padding| (1..=BLOCK_BYTES).contains(padding))?;
        out.bytes.drain(out.bytes.len() - padding..).all(|byte| byte == last).then_some(())
    }
}

fn cipher(call: &mut Call, apply: fn(&Cipher, &mut Output, &[u8]) -> Option<()>) -> Result<Kernel> {
    call.signature(&[Param::Bytes; 2], 2)?;
    Kernel::new(HiveType::Binary, move |args| {
        let (values, keys) = (args.binary(0), args.binary(1));
        let (mut latest_key, mut cipher) = (&[][..], None);
        binaries(args, |row, out| {
            let key = keys.get(row)?;
            if key != latest_key {
                (latest_key, cipher) = (key, Cipher::new(key));
            }
            apply(cipher.as_ref()?, out, values.get(row)?)
        })
    })
}
