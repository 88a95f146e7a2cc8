//! How table files are read and written.

super::settings! {
    /// The most partitions that one statement may write dynamically.
    MAX_DYNAMIC_PARTITIONS: i64 = "hive.exec.max.dynamic.partitions", "1000";
}
