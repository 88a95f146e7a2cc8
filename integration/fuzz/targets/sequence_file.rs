#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let serdes: &[(_, &[_])] = &[
        ("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", &[]),
        ("org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe", &[]),
    ];
    _ = skep_fuzz::read_file(data, "org.apache.hadoop.mapred.SequenceFileInputFormat", serdes);
});
