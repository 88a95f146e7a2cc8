//! AVRO container files.
//!
//! Each file carries the schema that it was written with. The table has a schema too, from `avro.schema.literal`,
//! `avro.schema.url` or its columns, which gives fields their older names and the values of those that a file lacks.
//!
//! Records are decoded like other rows, by way of spans. That yields Skep's array forms directly, and lets Hive's own
//! logical types, quoted precisions and calendars through, which a general Avro library does not know.

mod codec;
mod decode;
mod read;
mod schema;
mod table;
mod write;

pub(crate) use read::AvroReader;
pub(crate) use table::declared_columns;
pub(crate) use write::AvroWriter;

const MAGIC: &[u8] = b"Obj\x01";
/// Header keys, as Hive names them.
const WRITER_ZONE: &str = "writer.time.zone";
const PROLEPTIC: &str = "writer.proleptic";
const LEGACY_OFFSETS: &str = "writer.zone.conversion.legacy";
