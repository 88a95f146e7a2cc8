//! What a query means.

super::settings! {
    /// NULL sorts after every value when ascending, and before when descending.
    NULLS_LAST: bool = "hive.default.nulls.last", "true";
    /// `strict` turns on every `hive.strict.checks` setting, and any other value turns them all off.
    STRICT_MODE: String = "hive.mapred.mode", "";
}
