#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let lazy = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    let serdes: &[(_, &[_])] = &[
        (lazy, &[]),
        (lazy, &[("escape.delim", "\\"), ("skip.header.line.count", "1"), ("skip.footer.line.count", "1")]),
        (lazy, &[("serialization.encoding", "GBK")]),
        ("org.apache.hadoop.hive.serde2.OpenCSVSerde", &[]),
        ("org.apache.hadoop.hive.serde2.JsonSerDe", &[]),
        ("org.apache.hadoop.hive.serde2.MultiDelimitSerDe", &[("field.delim", "\u{1}|")]),
    ];
    _ = skep_fuzz::read_file(data, "org.apache.hadoop.mapred.TextInputFormat", serdes);
});
