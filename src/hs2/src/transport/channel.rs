//! Whole messages on a byte stream: bare, or each behind its length once SASL has logged the client in.

use std::io;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::Stream;
use crate::limits;
use crate::wire::Scanner;

const READ_BYTES: usize = 4096;
const LENGTH_BYTES: usize = size_of::<u32>();

pub struct Channel {
    pub(super) stream: Box<dyn Stream>,
    pub(super) received: BytesMut,
    framed: bool,
}

impl Channel {
    pub fn bare(stream: Box<dyn Stream>) -> Self {
        Self { stream, received: BytesMut::new(), framed: false }
    }

    pub fn framed(stream: Box<dyn Stream>) -> Self {
        Self { framed: true, ..Self::bare(stream) }
    }

    pub async fn receive(&mut self, max_bytes: usize) -> io::Result<Bytes> {
        if self.framed {
            return self.frame(max_bytes).await;
        }
        let mut scanner = Scanner::new(max_bytes);
        loop {
            match scanner.scan(&self.received)? {
                Some(length) => return Ok(self.take(length)),
                None => self.read().await?,
            }
        }
    }

    /// The status and payload of one step of SASL's opening.
    pub async fn negotiation(&mut self) -> io::Result<(u8, Bytes)> {
        self.fill(1).await?;
        Ok((self.received.get_u8(), self.frame(limits::LOGIN_BYTES).await?))
    }

    async fn frame(&mut self, max_bytes: usize) -> io::Result<Bytes> {
        self.fill(LENGTH_BYTES).await?;
        let length = self.received.get_u32() as usize;
        if length > max_bytes {
            return Err(limits::too_large(max_bytes));
        }
        self.fill(length).await?;
        Ok(self.take(length))
    }

    fn take(&mut self, length: usize) -> Bytes {
        let message = self.received.split_to(length).freeze();
        if length > limits::LOGIN_BYTES {
            // An idle connection should not keep the buffer of its largest message.
            self.received = BytesMut::from(&self.received[..]);
        }
        message
    }

    /// Memory grows with what arrives, not with what was announced.
    pub async fn fill(&mut self, bytes: usize) -> io::Result<()> {
        while self.received.len() < bytes {
            self.read().await?;
        }
        Ok(())
    }

    async fn read(&mut self) -> io::Result<()> {
        self.received.reserve(READ_BYTES);
        match self.stream.read_buf(&mut self.received).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    /// A buffer for one message, with room for its length.
    pub fn blank_message(&self) -> Vec<u8> {
        let mut message = Vec::with_capacity(512);
        message.resize(if self.framed { LENGTH_BYTES } else { 0 }, 0);
        message
    }

    /// In one write, and so in one packet where it fits.
    pub async fn send_message(&mut self, mut message: Vec<u8>) -> io::Result<()> {
        if self.framed {
            let length = (message.len() - LENGTH_BYTES) as u32;
            message[..LENGTH_BYTES].copy_from_slice(&length.to_be_bytes());
        }
        self.send(&message).await
    }

    pub async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).await?;
        self.stream.flush().await
    }
}
