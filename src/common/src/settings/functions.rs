//! What functions and casts answer.

super::settings! {
    /// The zone of `unix_timestamp`, `from_unixtime` and TIMESTAMP WITH LOCAL TIME ZONE; LOCAL is the server's.
    TIME_ZONE: String = "hive.local.time.zone", "LOCAL";
}
