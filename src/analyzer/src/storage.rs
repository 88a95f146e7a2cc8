//! ROW FORMAT and STORED AS, as the Java class names and SerDe properties that Hive records for them.

use common::catalog::Storage;
use common::settings::language::{DEFAULT_FILE_FORMAT, RCFILE_SERDE};
use common::{Code, Environment, Error, Field, HiveType, Result};
use hiveql::ast::{FileFormat, RowFormat, StorageFormat};

use crate::suggestion;

const TEXT_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const TEXT_INPUT: &str = "org.apache.hadoop.mapred.TextInputFormat";
const TEXT_OUTPUT: &str = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

/// The names of each format, then its input format, output format and SerDe.
const FORMATS: &[(&[&str], [&str; 3])] = &[
    (&["textfile"], [TEXT_INPUT, TEXT_OUTPUT, TEXT_SERDE]),
    (&["jsonfile"], [TEXT_INPUT, TEXT_OUTPUT, "org.apache.hadoop.hive.serde2.JsonSerDe"]),
    (
        &["sequencefile"],
        [
            "org.apache.hadoop.mapred.SequenceFileInputFormat",
            "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
            TEXT_SERDE,
        ],
    ),
    (
        &["rcfile"],
        [
            "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
            "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
            "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
        ],
    ),
    (
        &["orc", "orcfile"],
        [
            "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
        ],
    ),
    (
        &["parquet", "parquetfile"],
        [
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
            "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
        ],
    ),
    (
        &["avro", "avrofile"],
        [
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
            "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
        ],
    ),
];

/// A storage without a location.
pub fn storage(format: &StorageFormat, columns: Vec<Field>, env: &Environment) -> Result<Storage> {
    let mut storage = Storage { columns, serde: TEXT_SERDE.into(), ..Storage::default() };
    storage.serde_properties.insert("serialization.format".into(), "1".into());
    let default = FileFormat::Named(env.settings.get(&DEFAULT_FILE_FORMAT).to_lowercase());
    set_file_format(&mut storage, format.file.as_ref().unwrap_or(&default), env)?;
    match &format.row {
        Some(RowFormat::Serde { class, properties }) => {
            storage.serde.clone_from(class);
            storage.serde_properties.extend(properties.clone());
        }
        Some(RowFormat::Delimited(properties)) => {
            if properties.get("line.delim").is_some_and(|end| end != "\n" && end != "10") {
                return Err(Error::semantic(Code(10086), "LINES TERMINATED BY can only be the newline '\\n'"));
            }
            storage.serde_properties.extend(properties.clone());
            storage
                .serde_properties
                .extend(properties.get("field.delim").map(|it| ("serialization.format".into(), it.clone())));
        }
        None => {}
    }
    // In Hive, only ORC and Parquet tables keep the letter case of a struct's members.
    if !storage.serde.ends_with(".OrcSerde") && !storage.serde.ends_with(".ParquetHiveSerDe") {
        storage.columns.iter_mut().for_each(|column| fold_member_case(&mut column.ty));
    }
    Ok(storage)
}

pub fn fold_member_case(ty: &mut HiveType) {
    match ty {
        HiveType::Array(item) | HiveType::Map(_, item) => fold_member_case(item),
        HiveType::Union(members) => members.iter_mut().for_each(fold_member_case),
        HiveType::Struct(members) => {
            for member in members {
                member.name = member.name.to_lowercase();
                fold_member_case(&mut member.ty);
            }
        }
        _ => {}
    }
}

pub fn set_file_format(storage: &mut Storage, format: &FileFormat, env: &Environment) -> Result<()> {
    match format {
        FileFormat::Classes { input, output, serde } => {
            storage.input_format.clone_from(input);
            storage.output_format.clone_from(output);
            if let Some(serde) = serde {
                storage.serde.clone_from(serde);
            }
        }
        FileFormat::Named(name) => {
            let (_, classes) = FORMATS.iter().find(|(names, _)| names.contains(&name.as_str())).ok_or_else(|| {
                let hint = suggestion(name, FORMATS.iter().map(|(names, _)| names[0]));
                Error::invalid(format!("Unrecognized file format in STORED AS clause: '{}'{hint}", name.to_uppercase()))
            })?;
            [storage.input_format, storage.output_format, storage.serde] = classes.map(str::to_owned);
            if name == "rcfile" {
                storage.serde = env.settings.get(&RCFILE_SERDE);
            }
        }
    }
    Ok(())
}
