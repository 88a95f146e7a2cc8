#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let serdes: &[(_, &[_])] = &[
        ("org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe", &[]),
        ("org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe", &[]),
    ];
    _ = skep_fuzz::read_file(data, "org.apache.hadoop.hive.ql.io.RCFileInputFormat", serdes);
});
