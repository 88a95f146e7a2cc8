//! Rows as lines of text, for the pipes of TRANSFORM.

use bytes::Bytes;
use common::catalog::{Storage, Table};
use common::{Batch, Environment, Error, Result};

use super::index::Index;
use crate::arrays::build::Data;
use crate::arrays::nested::all;
use crate::format;
use crate::options::Options;
use crate::rows::{self, RowEncoder, Rows, Serde};

/// Turns rows of a storage's columns into lines, and back.
pub struct RowCodec {
    decoder: Serde,
    /// Some SerDes only read.
    encoder: Result<RowEncoder>,
    env: Environment,
}

impl RowCodec {
    pub fn new(storage: &Storage, env: &Environment) -> Result<Self> {
        let table = Table::default();
        let (serde, options) = (format::Serde::of(storage)?, Options::new(&table, storage, env));
        serde.check_fits(format::Container::Text, &options)?;
        Ok(Self {
            decoder: rows::decoder(serde, &options)?,
            encoder: rows::encoder(serde, true, &options),
            env: env.clone(),
        })
    }

    pub fn encode(&self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        self.encoder.as_ref().map_err(Clone::clone)?.encode(batch, out, super::write::end_line)
    }

    /// Takes whole lines; the last need not have its line end.
    pub fn decode(&self, lines: Bytes) -> Result<Batch> {
        let (data, mut index) = (Data::new(lines.into()), Index::default());
        index.build(&data, self.decoder.syntax());
        if index.unfinished_row.is_some() {
            return Err(Error::execution("A quote is not closed on its line"));
        }
        if self.decoder.syntax().skips_blank_lines {
            index.drop_blank_lines(&data.buffer, 0..index.lines.len());
        }
        let wanted = all(self.decoder.columns.len());
        let columns = self.decoder.decode(&data, Rows::Lines(&index, &index.lines), &wanted, &self.env)?;
        Ok(Batch::new(columns.into_iter().map(|column| column.array).collect(), index.lines.len()))
    }
}
