//! Reading Avro container files.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use arrow::buffer::Buffer;
use common::catalog::DataFile;
use common::settings::storage::{AVRO_LEGACY_OFFSETS, AVRO_PROLEPTIC, AVRO_SKIP_CONVERSION};
use common::{Batch, Error, Field, Result, text};
use jiff::tz::TimeZone;

use super::codec::BlockCodec;
use super::decode::{Decoder, default_column, each_item, find, sized, span};
use super::schema::{Member, Schema, Shape};
use super::table::declared_schema;
use super::{LEGACY_OFFSETS, MAGIC, PROLEPTIC, WRITER_ZONE};
use crate::arrays::build::{Data, Span};
use crate::arrays::conform::{Conversion, Matching, Rules};
use crate::binary::{Input, corrupt};
use crate::calendar::Clock;
use crate::files::OpenFile;
use crate::format::Container;
use crate::layout::{Layout, even_blocks};
use crate::options::Options;
use crate::reader::{BlockReader, FileReader, Request};
use crate::sync::{BATCH_BYTES, Marker, read_header, read_records};

pub(crate) struct AvroReader {
    declared: Vec<Member>,
    /// Of files that name none.
    zone: Option<TimeZone>,
    assumes_proleptic: bool,
    assumes_legacy_offsets: bool,
}

struct Header {
    schema: Schema,
    codec: BlockCodec,
    clock: Clock,
    marker: Marker,
    bytes: u64,
}

impl AvroReader {
    pub fn new(options: &Options) -> Result<Self> {
        let declared = declared_schema(options)?.map(|text| Ok::<_, Error>(Schema::parse(&text)?.members()?.to_vec()));
        Ok(Self {
            declared: declared.transpose()?.unwrap_or_default(),
            zone: (!options.setting(&AVRO_SKIP_CONVERSION)).then(|| options.env.zone.clone()),
            assumes_proleptic: options.setting(&AVRO_PROLEPTIC),
            assumes_legacy_offsets: options.setting(&AVRO_LEGACY_OFFSETS),
        })
    }

    fn clock(&self, entries: &HashMap<String, String>) -> Result<Clock> {
        let flag = |key: &str| entries.get(key).map(|value| value == "true");
        let zone = entries
            .get(WRITER_ZONE)
            .map(|name| text::parse_zone(name).ok_or_else(|| Error::execution(format!("its zone {name} is unknown"))));
        // Spark 3 and later use the proleptic calendar, unless they say otherwise.
        let is_new_spark = entries.get("org.apache.spark.version").is_some_and(|version| !version.starts_with("2."))
            && !entries.contains_key("org.apache.spark.legacyDateTime");
        let is_hybrid = !flag(PROLEPTIC).unwrap_or(self.assumes_proleptic || is_new_spark);
        Ok(Clock {
            hybrid_dates: is_hybrid,
            hybrid_timestamps: is_hybrid,
            legacy_offsets: flag(LEGACY_OFFSETS)
                .unwrap_or(self.assumes_legacy_offsets && zone.is_none() && !is_new_spark),
            zone: zone.transpose()?.or_else(|| self.zone.clone()),
        })
    }
}

impl FileReader for AvroReader {
    fn layout(&self, listed: &DataFile, _: &[Field]) -> Result<Layout> {
        let file = OpenFile::new(listed)?;
        if file.peek(0, 4)? != MAGIC {
            Container::Avro.expect(&file)?;
        }
        let (entries, marker, bytes) = read_header(&file, |input| {
            let mut entries = HashMap::new();
            let text =
                |input: &mut Input| Ok::<_, Error>(String::from_utf8_lossy(sized(input)?.of(input.bytes)).into_owned());
            input.take(MAGIC.len())?;
            each_item(input, |input| Ok(_ = entries.insert(text(input)?, text(input)?)))?;
            Ok(entries)
        })?;
        let schema = Schema::parse(entries.get("avro.schema").ok_or_else(corrupt)?)?;
        schema.members()?;
        let codec = BlockCodec::named(entries.get("avro.codec").map_or("null", String::as_str))?;
        let header = Header { schema, codec, clock: self.clock(&entries)?, marker, bytes };
        Ok(Layout::new(even_blocks(file.length), header, 8 * bytes as usize))
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let header = request.layout.metadata::<Header>();
        let (bytes, offset) = read_records(&request.file, request.block(), &header.marker, header.bytes)?;
        Ok(Box::new(AvroBlock { format: self, header, request, bytes, offset, position: 0 }))
    }
}

struct AvroBlock {
    format: Arc<AvroReader>,
    header: Arc<Header>,
    request: Request,
    bytes: Vec<u8>,
    offset: u64,
    position: usize,
}

impl AvroBlock {
    /// Decompresses the next few of Avro's own blocks, and counts their records.
    fn gather(&mut self) -> Result<(Vec<u8>, usize)> {
        let (mut input, mut plain, mut rows) = (Input::at(&self.bytes, self.position), Vec::new(), 0);
        while !input.is_empty() && plain.len() < BATCH_BYTES {
            rows += u32::try_from(input.signed_varint()?).map_err(|_| corrupt())? as usize;
            self.header.codec.decompress(sized(&mut input)?.of(&self.bytes), &mut plain)?;
            // Only records without fields take no bytes.
            if input.array()? != self.header.marker || rows > plain.len().max(1 << 16) {
                return Err(corrupt());
            }
        }
        self.position = input.position;
        Ok((plain, rows))
    }

    fn columns(&self, data: &Data, rows: usize) -> Result<Vec<ArrayRef>> {
        let (stored, env) = (self.header.schema.members()?, self.request.env());
        let source = |(_, field): (usize, &Field)| {
            let declared = self.format.declared.iter().find(|member| member.name.eq_ignore_ascii_case(&field.name));
            (find(stored, declared.map_or(&field.name, |member| &member.name), declared), declared)
        };
        let sources: Vec<_> = self.request.fields().map(source).collect();
        let mut spans = vec![None; stored.len()];
        for found in sources.iter().filter_map(|it| it.0) {
            spans[found] = Some(Vec::with_capacity(rows.min(data.buffer.len())));
        }
        self.find_spans(data, rows, &mut spans)?;
        let decoder = Decoder { data, clock: &self.header.clock, env };
        let column = |field: &Field, found: Option<usize>, declared: Option<&Member>| {
            let (array, ty) = match (found, declared) {
                (Some(found), _) => decoder.column(
                    spans[found].clone().unwrap_or_default(),
                    &stored[found].schema,
                    declared.map(|it| &it.schema),
                )?,
                (None, Some(declared)) => (default_column(declared, rows)?, declared.schema.ty.clone()),
                (None, None) => return Ok(new_null_array(&field.ty.arrow(), rows)),
            };
            Conversion { matching: Matching::Name, rules: Rules::Cast, env }
                .apply(&array, &ty, &field.ty)
                .map_err(|error| error.context(format_args!("column {}", field.name)))
        };
        self.request
            .fields()
            .zip(sources)
            .map(|((_, field), (found, declared))| column(field, found, declared))
            .collect()
    }

    /// Walks every record, and fills those of `spans`, one for each field, that are there.
    fn find_spans(&self, data: &Data, rows: usize, spans: &mut [Option<Vec<Span>>]) -> Result<()> {
        if spans.iter().all(Option::is_none) {
            return Ok(());
        }
        let (stored, mut input) = (self.header.schema.members()?, Input::at(&data.buffer, 0));
        for _ in 0..rows {
            if let Shape::Union(branches) = &self.header.schema.shape
                && branches.get(input.signed_varint()? as usize).ok_or_else(corrupt)?.is_null()
            {
                spans.iter_mut().flatten().for_each(|spans| spans.push(Span::NULL));
                continue;
            }
            for (member, spans) in stored.iter().zip(&mut *spans) {
                let span = span(&member.schema, &mut input)?;
                if let Some(spans) = spans {
                    spans.push(span);
                }
            }
        }
        if input.is_empty() { Ok(()) } else { Err(corrupt()) }
    }
}

impl BlockReader for AvroBlock {
    fn next(&mut self) -> Result<Option<Batch>> {
        if self.position == self.bytes.len() {
            return Ok(None);
        }
        let offset = self.offset + self.position as u64;
        let (plain, rows) = self.gather()?;
        Ok(Some(self.request.batch(self.columns(&Data::new(Buffer::from_vec(plain)), rows)?, rows, |_| offset)))
    }
}
