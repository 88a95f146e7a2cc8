//! Thrift's strict binary protocol, over messages that are whole and in memory.

pub mod sasl;
mod scanner;

pub use scanner::Scanner;
use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TFieldIdentifier, TInputProtocol, TMessageIdentifier, TMessageType,
    TOutputProtocol, TSerializable, TType,
};
use thrift::{ApplicationError, ProtocolErrorKind, TConfiguration};

use crate::limits;

/// A call's only argument is field 1 of a struct, and its result field 0 of another.
pub const ARGUMENT: i16 = 1;
pub const RESULT: i16 = 0;

/// A received message, read as far as the end of its header.
pub struct Incoming<'a> {
    pub header: TMessageIdentifier,
    protocol: TBinaryInputProtocol<&'a [u8]>,
}

impl<'a> Incoming<'a> {
    /// The generated readers reserve memory for any declared length, so none may exceed what has really arrived.
    pub fn open(message: &'a [u8], max_items: usize) -> thrift::Result<Self> {
        let length = Some(message.len().max(1));
        let configuration = TConfiguration::builder()
            .max_message_size(None)
            .max_string_size(length)
            .max_container_size(length.min(Some(max_items)))
            .max_recursion_depth(Some(limits::NESTING))
            .build()?;
        let mut protocol = TBinaryInputProtocol::with_config(message, true, configuration);
        Ok(Self { header: protocol.read_message_begin()?, protocol })
    }

    /// Decodes one field of the message's struct.
    pub fn field<T: TSerializable>(&mut self, id: i16) -> thrift::Result<T> {
        if self.header.message_type == TMessageType::Exception {
            return Err(thrift::Error::read_application_error_from_in_protocol(&mut self.protocol)?.into());
        }
        loop {
            let field = self.protocol.read_field_begin()?;
            match field.field_type {
                TType::Struct if field.id == Some(id) => return T::read_from_in_protocol(&mut self.protocol),
                TType::Stop => {
                    return Err(thrift::new_protocol_error(ProtocolErrorKind::InvalidData, "the message is empty"));
                }
                other => self.protocol.skip(other)?,
            }
        }
    }
}

/// Appends a message whose struct has the one field that `body` writes.
pub fn write_message(
    out: &mut Vec<u8>,
    header: &TMessageIdentifier,
    id: i16,
    body: impl FnOnce(&mut Vec<u8>) -> thrift::Result<()>,
) -> thrift::Result<()> {
    let mut protocol = writer(out);
    protocol.write_message_begin(header)?;
    protocol.write_field_begin(&TFieldIdentifier { name: None, field_type: TType::Struct, id: Some(id) })?;
    body(protocol.transport)?;
    protocol.write_field_stop()
}

pub fn write_struct(out: &mut Vec<u8>, value: &impl TSerializable) -> thrift::Result<()> {
    value.write_to_out_protocol(&mut writer(out))
}

/// Appends the answer to a call that could not be made at all.
pub fn write_exception(out: &mut Vec<u8>, call: &TMessageIdentifier, error: &ApplicationError) -> thrift::Result<()> {
    let mut protocol = writer(out);
    protocol.write_message_begin(&TMessageIdentifier { message_type: TMessageType::Exception, ..call.clone() })?;
    thrift::Error::write_application_error_to_out_protocol(error, &mut protocol)
}

/// The cause of an error, which its `Display` leaves out.
pub fn describe(error: &thrift::Error) -> String {
    match error {
        thrift::Error::Transport(error) => error.message.clone(),
        thrift::Error::Protocol(error) => error.message.clone(),
        thrift::Error::Application(error) => error.message.clone(),
        thrift::Error::User(error) => error.to_string(),
    }
}

fn writer(out: &mut Vec<u8>) -> TBinaryOutputProtocol<&mut Vec<u8>> {
    TBinaryOutputProtocol::with_config(out, true, TConfiguration::no_limits())
}

/// The binary protocol's type tags.
pub mod tag {
    pub const STOP: u8 = 0;
    pub const BOOL: u8 = 2;
    pub const BYTE: u8 = 3;
    pub const DOUBLE: u8 = 4;
    pub const I16: u8 = 6;
    pub const I32: u8 = 8;
    pub const I64: u8 = 10;
    pub const STRING: u8 = 11;
    pub const STRUCT: u8 = 12;
    pub const MAP: u8 = 13;
    pub const SET: u8 = 14;
    pub const LIST: u8 = 15;
}
