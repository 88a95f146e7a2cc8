//! The messages that open a SASL connection: a status byte, a big-endian length, and a payload.

pub const START: u8 = 1;
pub const OK: u8 = 2;
pub const BAD: u8 = 3;
pub const COMPLETE: u8 = 5;

pub const PLAIN: &[u8] = b"PLAIN";

pub fn message(status: u8, payload: &[u8]) -> Vec<u8> {
    [&[status][..], &(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// The user and password of PLAIN's `authzid NUL user NUL password`.
pub fn credentials(response: &[u8]) -> Option<(&str, &str)> {
    let (_, credentials) = str::from_utf8(response).ok()?.split_once('\0')?;
    credentials.split_once('\0')
}
