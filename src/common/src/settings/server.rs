//! The endpoint.

super::settings! {
    /// The rows that a JDBC client asks for at a time.
    FETCH_SIZE: i64 = "hive.server2.thrift.resultset.default.fetch.size", "10000";
    /// Send the progress from which beeline draws its bar.
    PROGRESS: bool = "hive.server2.in.place.progress", "true";
    /// Report the compile error of an asynchronous statement when it is polled, not when it is submitted.
    ERRORS_WHEN_POLLED: bool = "hive.server2.async.exec.async.compile", "false";
    /// Close a session when the connection that opened it drops. Sessions over HTTP never belong to a connection.
    CLOSE_ON_DISCONNECT: bool = "hive.server2.close.session.on.disconnect", "true", server_only true;
    /// The product name that drivers are told. Some BI tools refuse a name that they do not know.
    PRODUCT_NAME: String = "skep.product.name", "Apache Hive";
    /// The version that drivers are told, by which they choose the features to use.
    PRODUCT_VERSION: String = "skep.product.version", "4.1.0";
}
