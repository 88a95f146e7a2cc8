//! Writing Avro container files. Timestamps hold the wall-clock time, and the header says that their zone is UTC.

use std::sync::Arc;

use common::settings::storage::{AVRO_CODEC, COMPRESS_OUTPUT};
use common::{Batch, Environment, Error, Field, HiveType, Result};

use super::codec::BlockCodec;
use super::schema::{Schema, Shape};
use super::table::{declared_schema, derived_schema};
use super::{LEGACY_OFFSETS, MAGIC, PROLEPTIC, WRITER_ZONE};
use crate::arrays::column::{Column, Values, append_view};
use crate::arrays::conform::Conversion;
use crate::binary::{put_big_endian, put_varint, zigzag};
use crate::options::Options;
use crate::sync::Marker;
use crate::writer::{Encoder, FileWriter};

const BLOCK_BYTES: usize = 128 << 10;

pub(crate) struct AvroWriter {
    text: String,
    schema: Schema,
    columns: Vec<Field>,
    codec_name: String,
    codec: BlockCodec,
    env: Environment,
}

impl AvroWriter {
    pub fn new(options: &Options) -> Result<Self> {
        let text = declared_schema(options)?.map_or_else(|| derived_schema(options), Ok)?;
        let (schema, columns) = (Schema::parse(&text)?, options.storage.columns.clone());
        let fields = schema.members()?.len();
        if fields != columns.len() {
            return Err(Error::invalid(format!(
                "The Avro schema has {fields} fields, but the table {} columns",
                columns.len()
            )));
        }
        let is_compressed = options.setting(&COMPRESS_OUTPUT) || options.property(AVRO_CODEC.definition.name).is_some();
        let codec_name = if is_compressed { options.setting(&AVRO_CODEC).to_ascii_lowercase() } else { "null".into() };
        Ok(Self { text, schema, columns, codec: BlockCodec::named(&codec_name)?, codec_name, env: options.env.clone() })
    }
}

fn put_long(out: &mut Vec<u8>, value: i64) {
    put_varint(out, zigzag(value));
}

fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_long(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

impl FileWriter for AvroWriter {
    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        let entries = [
            ("avro.schema", &self.text[..]),
            ("avro.codec", &self.codec_name),
            (WRITER_ZONE, "UTC"),
            (PROLEPTIC, "true"),
            (LEGACY_OFFSETS, "false"),
        ];
        let marker: Marker = rand::random();
        out.extend(MAGIC);
        put_long(out, entries.len() as i64);
        entries.iter().flat_map(|&(key, value)| [key, value]).for_each(|text| put_sized(out, text.as_bytes()));
        put_long(out, 0);
        out.extend(marker);
        Ok(Box::new(AvroFile { format: self, marker, plain: Vec::new(), rows: 0 }))
    }
}

struct AvroFile {
    format: Arc<AvroWriter>,
    marker: Marker,
    plain: Vec<u8>,
    rows: i64,
}

impl Encoder for AvroFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let format = self.format.clone();
        let members = format.schema.members()?;
        let arrays = batch.columns.iter().zip(&format.columns).zip(members);
        let arrays = arrays.map(|((array, field), member)| {
            Conversion::positional(&format.env).apply(array, &field.ty, &member.schema.ty)
        });
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> =
            members.iter().zip(&arrays).map(|(member, array)| Column::new(&member.schema.ty, array)).collect();
        for row in 0..batch.rows {
            if let Shape::Union(branches) = &format.schema.shape {
                put_long(&mut self.plain, branches.iter().take_while(|branch| branch.is_null()).count() as i64);
            }
            for (member, column) in members.iter().zip(&columns) {
                let refusal =
                    |problem| Error::execution(format!("the Avro schema of {} does not allow {problem}", member.name));
                put_value(&member.schema, column, row, &mut self.plain).map_err(refusal)?;
            }
            self.rows += 1;
            if self.plain.len() >= BLOCK_BYTES {
                self.flush(out)?;
                self.plain.reserve(BLOCK_BYTES + BLOCK_BYTES / 8);
            }
        }
        Ok(())
    }

    fn memory(&self) -> usize {
        self.plain.capacity()
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let plain = std::mem::take(&mut self.plain);
        if self.rows > 0 {
            put_long(out, std::mem::take(&mut self.rows));
            put_sized(out, &self.format.codec.compress(plain)?);
            out.extend(self.marker);
        }
        Ok(())
    }
}

/// Fails with what the schema does not allow.
type Allowed = Result<(), &'static str>;

#[inline]
fn put_value<'a>(mut schema: &Schema, mut column: &'a Column<'a>, row: usize, out: &mut Vec<u8>) -> Allowed {
    if let Shape::Union(branches) = &schema.shape {
        let mut tag = 0;
        if let (Values::Union(tags, members), false) = (&column.values, column.is_null(row)) {
            tag = tags[row] as usize;
            column = &members[tag];
        }
        let is_null = column.is_null(row);
        let mut candidates = branches.iter().enumerate().filter(|(_, branch)| branch.is_null() == is_null);
        let (index, branch) = candidates.nth(if is_null { 0 } else { tag }).ok_or("NULL")?;
        put_long(out, index as i64);
        schema = branch;
    }
    match (&schema.shape, &column.values) {
        (Shape::Null, _) => {}
        _ if column.is_null(row) => return Err("NULL"),
        (Shape::Integer, _) => put_long(out, column.integer(row) as i64),
        (Shape::Bytes, Values::Text(values)) => {
            put_long(out, (values.views()[row] as u32).into());
            append_view(values, row, out);
        }
        (Shape::Bytes, Values::Binary(values)) => put_sized(out, values.value(row)),
        (Shape::Bytes, _) => put_big_endian(out, column.integer(row), |out, length| put_long(out, length as i64)),
        (_, Values::Boolean(values)) => out.push(values.value(row).into()),
        (_, Values::Float(values)) => out.extend(values[row].to_le_bytes()),
        (_, Values::Double(values)) => out.extend(values[row].to_le_bytes()),
        _ => put_rarer(schema, column, row, out)?,
    }
    Ok(())
}

#[inline(never)]
fn put_rarer(schema: &Schema, column: &Column, row: usize, out: &mut Vec<u8>) -> Allowed {
    let mut put_group = |items: std::ops::Range<usize>, put: &dyn Fn(usize, &mut Vec<u8>) -> Allowed| {
        if !items.is_empty() {
            put_long(out, items.len() as i64);
            items.into_iter().try_for_each(|item| put(item, out))?;
        }
        put_long(out, 0);
        Ok::<_, &'static str>(())
    };
    match (&schema.shape, &column.values) {
        (Shape::Array(item), Values::List(offsets, items)) => {
            put_group(offsets.of(row), &|at, out| put_value(item, items, at, out))?
        }
        (Shape::Map(value), Values::Map(offsets, entries)) => {
            let key = Schema { shape: Shape::Bytes, ty: HiveType::String };
            put_group(offsets.of(row), &|at, out| {
                put_value(&key, &entries[0], at, out).and_then(|()| put_value(value, &entries[1], at, out))
            })?;
        }
        (Shape::Record(members), Values::Struct(_, columns)) => {
            members.iter().zip(columns).try_for_each(|(member, column)| put_value(&member.schema, column, row, out))?;
        }
        (Shape::Timestamp { unit, .. }, _) => {
            put_long(out, column.integer(row).div_euclid(*unit).try_into().map_err(|_| "a time so far from 1970")?);
        }
        (Shape::Enum(symbols), Values::Text(values)) => {
            let symbol = symbols.iter().position(|symbol| symbol == values.value(row));
            put_long(out, symbol.ok_or("a value that is not among its symbols")? as i64);
        }
        (&Shape::Fixed(size), Values::Binary(values)) => {
            out.extend_from_slice(
                Some(values.value(row)).filter(|value| value.len() == size).ok_or("a value of another size")?,
            );
        }
        (&Shape::Fixed(size), _) => {
            let (value, mut shortest) = (column.integer(row), Vec::new());
            put_big_endian(&mut shortest, value, |_, _| {});
            out.extend(std::iter::repeat_n(
                (value >> 127) as u8,
                size.checked_sub(shortest.len()).ok_or("so large a number")?,
            ));
            out.extend(shortest);
        }
        _ => return Err("a union within a union"),
    }
    Ok(())
}
