//! The endpoint.

super::settings! {
    /// The rows that a JDBC client asks for at a time.
    FETCH_SIZE: i64 = "hive.server2.thrift.resultset.default.fetch.size", "10000";
}
