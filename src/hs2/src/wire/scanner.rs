//! Finds where a bare Thrift message ends. Without SASL no length precedes it, so the only way is to walk it.

use std::io;

use super::tag;
use crate::limits;

/// Walks one message as its bytes arrive, looking at each of them once.
pub struct Scanner {
    max_bytes: usize,
    /// The first byte not yet understood. It may lie beyond those that have arrived.
    position: usize,
    /// What is still to come, innermost last.
    expected: Vec<Expected>,
}

#[derive(Clone, Copy)]
enum Expected {
    Value(u8),
    Fields,
    /// Items whose types alternate, as a map's keys and values do.
    Items {
        tags: [u8; 2],
        left: usize,
    },
}

impl Scanner {
    pub fn new(max_bytes: usize) -> Self {
        // In reverse: the version, the call's name, its sequence number and its arguments.
        let expected = [tag::STRUCT, tag::I32, tag::STRING, tag::I32].map(Expected::Value).to_vec();
        Self { max_bytes, position: 0, expected }
    }

    /// The length of the message, once `bytes` holds all of it. Each call must pass at least what the last one did.
    pub fn scan(&mut self, bytes: &[u8]) -> io::Result<Option<usize>> {
        while let Some(&next) = self.expected.last() {
            let Some(head) = bytes.get(self.position..self.position + next.head_bytes(bytes, self.position)) else {
                return Ok(None);
            };
            self.expected.pop();
            self.position += head.len();
            self.step(next, head)?;
            if self.position > self.max_bytes {
                return Err(limits::too_large(self.max_bytes));
            }
            if self.expected.len() > limits::NESTING {
                return Err(invalid(format!("The message is nested more than {} deep", limits::NESTING)));
            }
        }
        Ok((self.position <= bytes.len()).then_some(self.position))
    }

    fn step(&mut self, next: Expected, head: &[u8]) -> io::Result<()> {
        let length = || head.last_chunk().map_or(0, |bytes| u32::from_be_bytes(*bytes) as usize);
        match next {
            Expected::Fields if head[0] == tag::STOP => {}
            Expected::Fields => self.expected.extend([Expected::Fields, Expected::Value(head[0])]),
            Expected::Items { left: 0, .. } => {}
            Expected::Items { left, .. } if left > self.max_bytes => return Err(limits::too_large(self.max_bytes)),
            Expected::Items { tags: [first, second], left } => {
                self.expected
                    .extend([Expected::Items { tags: [second, first], left: left - 1 }, Expected::Value(first)]);
            }
            Expected::Value(tag::BOOL | tag::BYTE) => self.position += 1,
            Expected::Value(tag::I16) => self.position += 2,
            Expected::Value(tag::I32) => self.position += 4,
            Expected::Value(tag::I64 | tag::DOUBLE) => self.position += 8,
            Expected::Value(tag::STRING) => self.position += length(),
            Expected::Value(tag::STRUCT) => self.expected.push(Expected::Fields),
            Expected::Value(tag::LIST | tag::SET) => {
                self.expected.push(Expected::Items { tags: [head[0]; 2], left: length() });
            }
            Expected::Value(tag::MAP) => {
                self.expected.push(Expected::Items { tags: [head[0], head[1]], left: 2 * length() });
            }
            Expected::Value(other) => return Err(invalid(format!("{other} is not a Thrift type"))),
        }
        Ok(())
    }
}

impl Expected {
    /// How many bytes must be read to learn what follows.
    fn head_bytes(self, bytes: &[u8], position: usize) -> usize {
        match self {
            Self::Fields if bytes.get(position) == Some(&tag::STOP) => 1,
            Self::Fields => 3,
            Self::Value(tag::STRING) => 4,
            Self::Value(tag::LIST | tag::SET) => 5,
            Self::Value(tag::MAP) => 6,
            Self::Value(_) | Self::Items { .. } => 0,
        }
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};
    use tcli::{HandleId, SessionHandle, TablesRequest};
    use thrift::protocol::{TMessageIdentifier, TMessageType};

    use super::*;
    use crate::wire::{ARGUMENT, Incoming, write_message, write_struct};

    fn message() -> Vec<u8> {
        let session = SessionHandle::new(HandleId::new(vec![1; 16], vec![2; 16]));
        let request = TablesRequest::new(session, None, "db".to_owned(), None, vec!["TABLE".into(), "VIEW".into()]);
        let mut out = Vec::new();
        let header = TMessageIdentifier::new("GetTables", TMessageType::Call, 7);
        write_message(&mut out, &header, ARGUMENT, |out| write_struct(out, &request)).unwrap();
        out
    }

    #[test]
    fn finds_the_end_however_the_bytes_arrive() {
        let length = message().len();
        let two = message().repeat(2);
        let mut scanner = Scanner::new(1000);
        for arrived in 0..length {
            assert_eq!(scanner.scan(&two[..arrived]).unwrap(), None);
        }
        assert_eq!(scanner.scan(&two[..length]).unwrap(), Some(length));
        assert_eq!(Scanner::new(1000).scan(&two).unwrap(), Some(length));
    }

    #[test]
    fn refuses_a_declared_excess_before_it_arrives() {
        let header = [0x80, 1, 0, 1, 0, 0, 0, 1, b'x', 0, 0, 0, 0];
        let refusal = |body: &[u8]| Scanner::new(1000).scan(&[&header, body].concat()).unwrap_err().to_string();
        assert!(refusal(&[tag::STRING, 0, 1, 0, 0, 4, 0]).contains("larger"));
        assert!(refusal(&[tag::LIST, 0, 1, tag::BOOL, 0xff, 0xff, 0xff, 0xff]).contains("larger"));
        assert!(refusal(&[tag::STRUCT, 0, 1].repeat(100)).contains("nested"));
    }

    #[test]
    fn damaged_messages_cause_no_panic() {
        let mut random = StdRng::seed_from_u64(7);
        for _ in 0..20_000 {
            let mut damaged = message();
            for _ in 0..3 {
                let position = random.random_range(0..damaged.len());
                damaged[position] = if random.random() { random.random_range(0..16) } else { random.random() };
            }
            if let Ok(Some(length)) = Scanner::new(1000).scan(&damaged) {
                assert!(length <= damaged.len());
            }
            _ = Incoming::open(&damaged, 100).and_then(|mut call| call.field::<TablesRequest>(ARGUMENT));
        }
    }
}
