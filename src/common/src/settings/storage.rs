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
}
