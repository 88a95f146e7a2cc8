//! From the Java class names in the catalog to the code that reads and writes.

use std::path::Path;
use std::sync::Arc;

use common::catalog::{Storage, Table};
use common::settings::storage::CHECK_FILE_FORMAT;
use common::{Environment, Error, Field, HiveType, Result};

use crate::compression::Codec;
use crate::files::{OpenFile, data_file};
use crate::options::Options;
use crate::reader::FileReader;
use crate::writer::FileWriter;
use crate::{avro, hadoop, orc, parquet, rows, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Text,
    Sequence,
    RcFile,
    Parquet,
    Orc,
    Avro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Serde {
    LazySimple,
    /// LazySimple, but it writes complex values as clients see them.
    DelimitedJson,
    MultiDelimit,
    Csv,
    Json,
    Regex,
    LazyBinary,
    Columnar,
    LazyBinaryColumnar,
    /// The container's own.
    Native(Container),
}

/// A class's name without its package, if the package is one of Hadoop's, Hive's or Parquet's.
fn simple_name(class: &str) -> &str {
    match class.rsplit_once('.') {
        Some((_, name)) if class.starts_with("org.apache.") || class.starts_with("parquet.hive.") => name,
        _ => class,
    }
}

impl Container {
    fn of_input(class: &str) -> Result<Self> {
        Ok(match simple_name(class) {
            "" | "TextInputFormat" => Self::Text,
            "SequenceFileInputFormat" => Self::Sequence,
            "RCFileInputFormat" => Self::RcFile,
            "MapredParquetInputFormat" | "DeprecatedParquetInputFormat" => Self::Parquet,
            "OrcInputFormat" => Self::Orc,
            "AvroContainerInputFormat" => Self::Avro,
            _ => return Err(Error::unsupported(format!("the input format {class}"))),
        })
    }

    fn of_output(class: &str) -> Result<Self> {
        Ok(match simple_name(class) {
            "" | "HiveIgnoreKeyTextOutputFormat" | "IgnoreKeyTextOutputFormat" | "TextOutputFormat" => Self::Text,
            "HiveSequenceFileOutputFormat" | "SequenceFileOutputFormat" => Self::Sequence,
            "RCFileOutputFormat" => Self::RcFile,
            "MapredParquetOutputFormat" | "DeprecatedParquetOutputFormat" => Self::Parquet,
            "OrcOutputFormat" => Self::Orc,
            "AvroContainerOutputFormat" => Self::Avro,
            _ => return Err(Error::unsupported(format!("the output format {class}"))),
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Text => "TEXTFILE",
            Self::Sequence => "SEQUENCEFILE",
            Self::RcFile => "RCFILE",
            Self::Parquet => "PARQUET",
            Self::Orc => "ORC",
            Self::Avro => "AVRO",
        }
    }

    /// Text may well begin with `ORC` or `Obj^A`, so a magic number alone decides nothing.
    pub fn of_file(file: &OpenFile, head: &[u8]) -> Result<Self> {
        let holds = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
        let ends_like_orc = || Ok::<_, Error>(matches!(file.tail(5)?[..], [3, b'O', b'R', b'C', _]));
        Ok(match head {
            [b'P', b'A', b'R', b'1', 0x15, ..] | [b'P', b'A', b'R', b'E', ..=0x08 | 0x80.., ..] => Self::Parquet,
            [b'P', b'A', b'R', b'1', ..] if file.length > 8 && file.tail(4)? == b"PAR1" => Self::Parquet,
            [b'O', b'R', b'C', ..] if ends_like_orc()? => Self::Orc,
            [b'O', b'b', b'j', 1, ..] if holds("avro.") => Self::Avro,
            [b'R', b'C', b'F', 1, ..] | [b'S', b'E', b'Q', ..] if holds("hive.io.rcfile.") => Self::RcFile,
            [b'S', b'E', b'Q', ..=6, ..] if holds("org.apache.") => Self::Sequence,
            _ => Self::Text,
        })
    }

    /// Fails, saying what the file is instead, unless it is of this kind.
    pub fn expect(self, file: &OpenFile) -> Result<()> {
        self.expect_head(file, &file.peek(0, HEAD_BYTES)?)
    }

    pub fn expect_head(self, file: &OpenFile, head: &[u8]) -> Result<()> {
        let wanted = self.name();
        match Self::of_file(file, head)? {
            found if found == self => Ok(()),
            Self::Text => Err(Error::execution(format!("it is not a whole {wanted} file, as the table's must be"))),
            found => Err(Error::execution(format!("it is {}, but the table is stored as {wanted}", found.name()))),
        }
    }
}

/// Enough of a file's start to tell its format.
pub(crate) const HEAD_BYTES: u64 = 1024;

impl Serde {
    pub fn of(storage: &Storage) -> Result<Self> {
        Ok(match simple_name(&storage.serde) {
            "" | "LazySimpleSerDe" | "MetadataTypedColumnsetSerDe" => Self::LazySimple,
            "DelimitedJSONSerDe" => Self::DelimitedJson,
            "MultiDelimitSerDe" => Self::MultiDelimit,
            "OpenCSVSerde" => Self::Csv,
            "JsonSerDe" => Self::Json,
            "RegexSerDe" => Self::Regex,
            "LazyBinarySerDe" => Self::LazyBinary,
            "ColumnarSerDe" => Self::Columnar,
            "LazyBinaryColumnarSerDe" => Self::LazyBinaryColumnar,
            "ParquetHiveSerDe" => Self::Native(Container::Parquet),
            "OrcSerde" => Self::Native(Container::Orc),
            "AvroSerDe" => Self::Native(Container::Avro),
            _ => return Err(Error::unsupported(format!("the SerDe {}", storage.serde))),
        })
    }

    pub fn check_fits(self, container: Container, options: &Options) -> Result<()> {
        if matches!(container, Container::Sequence | Container::RcFile) && text::Charset::of(options)?.is_some() {
            return Err(Error::unsupported(format!("serialization.encoding in {} files", container.name())));
        }
        let fits = match self {
            Self::Native(own) => container == own,
            Self::Columnar | Self::LazyBinaryColumnar => container == Container::RcFile,
            _ => matches!(container, Container::Text | Container::Sequence),
        };
        let refusal =
            || Error::unsupported(format!("the SerDe {} in {} files", options.storage.serde, container.name()));
        fits.then_some(()).ok_or_else(refusal)
    }
}

pub(crate) fn reader(options: &Options) -> Result<Arc<dyn FileReader>> {
    let (container, serde) = (Container::of_input(&options.storage.input_format)?, Serde::of(options.storage)?);
    serde.check_fits(container, options)?;
    Ok(match container {
        Container::Text => Arc::new(text::TextReader::new(rows::decoder(serde, options)?, options)?),
        Container::Parquet => Arc::new(parquet::ParquetReader::new(options)),
        Container::Orc => Arc::new(orc::OrcReader::new(options)),
        Container::Avro => Arc::new(avro::AvroReader::new(options)?),
        Container::Sequence => Arc::new(hadoop::SequenceReader(rows::decoder(serde, options)?)),
        Container::RcFile => Arc::new(hadoop::RcReader(rows::decoder(serde, options)?)),
    })
}

pub(crate) fn writer(options: &Options) -> Result<Arc<dyn FileWriter>> {
    let (container, serde) = (Container::of_output(&options.storage.output_format)?, Serde::of(options.storage)?);
    serde.check_fits(container, options)?;
    let rows = || rows::encoder(serde, container == Container::Text, options);
    Ok(match container {
        Container::Text => Arc::new(text::TextWriter::new(rows()?, serde == Serde::LazyBinary, options)?),
        Container::Parquet => Arc::new(parquet::ParquetWriter::new(options)?),
        Container::Orc => Arc::new(orc::OrcWriter::new(options)?),
        Container::Avro => Arc::new(avro::AvroWriter::new(options)?),
        Container::Sequence => Arc::new(hadoop::SequenceWriter {
            rows: rows()?,
            is_binary: serde == Serde::LazyBinary,
            codec: Codec::for_output(options)?,
        }),
        Container::RcFile => Arc::new(hadoop::RcWriter { rows: rows()?, codec: Codec::for_output(options)? }),
    })
}

/// Refuses classes that Skep does not know and properties that it cannot follow. The classes need not fit each other
/// yet, because ALTER TABLE changes them one at a time.
pub fn check_storage(table: &Table, storage: &Storage, env: &Environment) -> Result<()> {
    Container::of_input(&storage.input_format)?;
    Container::of_output(&storage.output_format)?;
    let options = Options::new(table, storage, env);
    match Serde::of(storage)? {
        Serde::Native(Container::Avro) => avro::declared_columns(&options).map(drop),
        Serde::Native(_) => {
            for name in ["orc.bloom.filter.columns", "parquet.bloom.filter.columns"] {
                if options.property(name).is_some() {
                    tracing::warn!("Skep writes no Bloom filters, so {name} applies only to what other programs write");
                }
            }
            Ok(())
        }
        serde => text::TextReader::new(rows::decoder(serde, &options)?, &options).map(drop),
    }
}

/// For LOAD DATA: refuses a file that is plainly in another format, unless `hive.fileformat.check` is off.
pub fn check_file(_table: &Table, storage: &Storage, path: &Path, env: &Environment) -> Result<()> {
    let container = Container::of_input(&storage.input_format)?;
    let check = || {
        let file = OpenFile::new(&data_file(path)?)?;
        let is_compressed_text = container == Container::Text && Codec::of_file(path)?.is_some();
        if file.length == 0 || is_compressed_text { Ok(()) } else { container.expect(&file) }
    };
    if !env.settings.get(&CHECK_FILE_FORMAT) {
        return Ok(());
    }
    check().map_err(|error| {
        let opening = "The file that you are trying to load does not match the file format of the destination table";
        Error::invalid(format!("{opening}. {}: {}", path.display(), error.message))
    })
}

/// The table's columns, where the SerDe decides them and not the DDL.
pub fn serde_columns(table: &Table, storage: &Storage, env: &Environment) -> Result<Option<Vec<Field>>> {
    match Serde::of(storage)? {
        Serde::Csv => {
            Ok(Some(storage.columns.iter().map(|field| Field { ty: HiveType::String, ..field.clone() }).collect()))
        }
        Serde::Native(Container::Avro) => avro::declared_columns(&Options::new(table, storage, env)),
        _ => Ok(None),
    }
}
