//! Which rules of the optimizer run.

super::settings! {
    /// Aggregate in the mappers before the shuffle.
    MAP_AGGREGATION: bool = "hive.map.aggr", "true";
    /// Join against a hash table of the small side instead of shuffling both.
    AUTO_MAP_JOIN: bool = "hive.auto.convert.join", "true";
}
