//! How table files are read and written. A table property of the same name overrides each but the first two.

super::settings! {
    /// The most partitions that one statement may write dynamically.
    MAX_DYNAMIC_PARTITIONS: i64 = "hive.exec.max.dynamic.partitions", "1000";
    /// LOAD DATA refuses a file that is not in the table's format.
    CHECK_FILE_FORMAT: bool = "hive.fileformat.check", "true";
    /// Compress text, Avro, SequenceFiles and RCFiles when writing them.
    COMPRESS_OUTPUT: bool = "hive.exec.compress.output", "false";
    /// The codec for compressed text, SequenceFiles and RCFiles.
    OUTPUT_CODEC: String = "mapreduce.output.fileoutputformat.compress.codec" | "mapred.output.compression.codec",
        "org.apache.hadoop.io.compress.DefaultCodec";
    /// Text may spell booleans as t, f, 1 and 0.
    EXTENDED_BOOLEANS: bool = "hive.lazysimple.extended_boolean_literal", "false";
    /// Write a value that holds a separator or line break to a text table without ESCAPED BY, which garbles its row.
    ALLOW_SEPARATORS: bool = "skep.text.allow.separators", "false";
    /// Parquet's codec: snappy, zstd, gzip, lz4, lz4_raw or uncompressed.
    PARQUET_COMPRESSION: String = "parquet.compression", "snappy";
    /// Match Parquet columns by position instead of by name.
    PARQUET_BY_POSITION: bool = "parquet.column.index.access", "false";
    /// INT96 timestamps that no Java program wrote are wall-clock times, not UTC.
    PARQUET_SKIP_CONVERSION: bool = "hive.parquet.timestamp.skip.conversion", "true";
    /// A Parquet file that does not say otherwise converted timestamps to UTC as Hive 2 did.
    PARQUET_LEGACY_OFFSETS: bool = "hive.parquet.timestamp.legacy.conversion.enabled", "true";
    /// A Parquet file from Hive that does not name its calendar has proleptic dates.
    PARQUET_PROLEPTIC_DATES: bool = "hive.parquet.date.proleptic.gregorian.default", "false";
    /// Write Parquet timestamps as 64-bit numbers instead of INT96.
    PARQUET_INT64_TIMESTAMPS: bool = "hive.parquet.write.int64.timestamp", "false";
    /// The unit of those numbers.
    PARQUET_TIME_UNIT: String = "hive.parquet.timestamp.time.unit", "micros", one of ["nanos", "micros", "millis"];
    /// ORC's codec: zlib, snappy, zstd, lz4 or none.
    ORC_COMPRESSION: String = "orc.compress" | "hive.exec.orc.default.compress", "zlib";
    /// Match ORC columns by position instead of by name.
    ORC_BY_POSITION: bool = "orc.force.positional.evolution", "true";
    /// An ORC file from Java that does not name its calendar has proleptic dates and timestamps.
    ORC_PROLEPTIC: bool = "orc.proleptic.gregorian.default", "false";
    /// Avro's codec when output is compressed: deflate, snappy, zstandard or bzip2.
    AVRO_CODEC: String = "avro.output.codec", "deflate";
    /// An Avro file that does not name its calendar has proleptic dates and timestamps.
    AVRO_PROLEPTIC: bool = "hive.avro.proleptic.gregorian.default", "false";
    /// Timestamps of an Avro file that does not name its zone are wall-clock times, not UTC.
    AVRO_SKIP_CONVERSION: bool = "hive.avro.timestamp.skip.conversion", "false";
    /// An Avro file that does not say otherwise converted timestamps to UTC as Hive 2 did.
    AVRO_LEGACY_OFFSETS: bool = "hive.avro.timestamp.legacy.conversion.enabled", "true";
}
