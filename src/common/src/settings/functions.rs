//! What functions and casts answer.

super::settings! {
    /// The zone of `unix_timestamp`, `from_unixtime` and TIMESTAMP WITH LOCAL TIME ZONE; LOCAL is the server's.
    TIME_ZONE: String = "hive.local.time.zone", "LOCAL";
    /// Whose date patterns `date_format`, `from_unixtime` and `unix_timestamp` follow: DATETIME is Java's
    /// DateTimeFormatter, and SIMPLE is its SimpleDateFormat, as in Hive 2 and 3.
    DATETIME_FORMATTER: String = "hive.datetime.formatter", "DATETIME", one of ["DATETIME", "SIMPLE"];
    /// What the DATETIME formatter reads February 31 as: February's last day (SMART), a day of March (LENIENT), or
    /// NULL (STRICT).
    DATETIME_RESOLVER: String = "hive.datetime.formatter.resolver.style", "SMART",
        one of ["SMART", "LENIENT", "STRICT"];
    /// A fixed answer for `current_timestamp`, `current_date` and `unix_timestamp()`, for testing scripts.
    FIXED_CURRENT_TIMESTAMP: String = "hive.test.currenttimestamp", "";
    /// Refuse casts and comparisons between dates or timestamps and numbers.
    STRICT_TIMESTAMP_CONVERSION: bool = "hive.strict.timestamp.conversion", "true";
    /// An integer cast to TIMESTAMP counts seconds, not milliseconds.
    INT_TIMESTAMP_IN_SECONDS: bool = "hive.int.timestamp.conversion.in.seconds", "false";
    /// Refuse to compare BIGINT or DECIMAL with text, or BIGINT with DOUBLE, as Hive 4 does.
    STRICT_TYPE_SAFETY: bool = "hive.strict.checks.type.safety", "false";
    /// With `latest`, an integer divided by an integer is a decimal, not a double.
    COMPATIBILITY: String = "hive.compat", "0.12";
}
