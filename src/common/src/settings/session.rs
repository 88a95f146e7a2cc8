//! Sessions, DDL and the operation log.

use std::time::Duration;

use bytesize::ByteSize;

super::settings! {
    /// Let TRANSFORM, MAP and REDUCE run scripts on the server.
    TRANSFORM: bool = "skep.transform.enabled", "false", server_only true;
    /// Replace `${name}` in statements.
    SUBSTITUTE: bool = "hive.variable.substitute", "true";
    /// How deeply variables may refer to other variables.
    SUBSTITUTE_DEPTH: i64 = "hive.variable.substitute.depth", "40";
    /// Stop a statement that runs longer; 0 for no limit. A session can only shorten the server's limit.
    QUERY_TIMEOUT: Duration = "hive.query.timeout.seconds", "0s";
    /// Send each statement's log to its client.
    LOG_ENABLED: bool = "hive.server2.logging.operation.enabled", "true";
    /// PERFORMANCE adds the time of each phase, and VERBOSE also the time and source of each line.
    LOG_LEVEL: String = "hive.server2.logging.operation.level", "EXECUTION",
        one of ["NONE", "EXECUTION", "PERFORMANCE", "VERBOSE"];
    /// Refuse to change a column to a type that cannot hold its values.
    CHECK_TYPE_CHANGES: bool = "hive.metastore.disallow.incompatible.col.type.changes"
        | "metastore.disallow.incompatible.col.type.changes", "true";
    /// Let DROP of a table, view, partition or function that does not exist succeed without IF EXISTS.
    DROP_IGNORES_MISSING: bool = "hive.exec.drop.ignorenonexistent", "true";
    /// A regular expression that the values of every new partition must match; empty for any.
    PARTITION_NAME_PATTERN: String = "hive.metastore.partition.name.whitelist.pattern", "";
    /// The value of a dynamic partition whose rows have NULL or empty text there.
    DEFAULT_PARTITION_NAME: String = "hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__";
    /// Properties of every new table, as `name=value,name=value`.
    DEFAULT_TABLE_PROPERTIES: String = "hive.table.parameters.default", "";
    /// The format of a managed table without STORED AS; `none` leaves it to `hive.default.fileformat`.
    MANAGED_FILE_FORMAT: String = "hive.default.fileformat.managed", "none",
        one of ["none", "TextFile", "SequenceFile", "RCfile", "ORC", "parquet"];
    /// Give new external tables the property `external.table.purge=true`.
    PURGE_EXTERNAL: bool = "hive.external.table.purge.default", "false";
    /// End DESCRIBE with a section on the partition columns.
    PARTITION_SECTION: bool = "hive.display.partition.cols.separately", "true";
    /// Let SHOW PARTITIONS print values as they are, and not escaped as in their folders' names.
    DECODE_PARTITION_NAMES: bool = "hive.decode.partition.name", "false";
    /// What MSCK does with a folder that is not a partition's.
    MSCK_PATH_VALIDATION: String = "hive.msck.path.validation", "throw", one of ["throw", "skip", "ignore"];
    /// Record the number of rows that each statement writes.
    GATHER_STATISTICS: bool = "hive.stats.autogather", "true";
    /// Also measure the columns of what an INSERT writes. Unless it is set, only up to 1 MiB and 500 columns of all partitions.
    GATHER_COLUMN_STATISTICS: bool = "hive.stats.column.autogather", "true";
    /// Merge the small files that a map-only job writes.
    MERGE_MAP_FILES: bool = "hive.merge.mapfiles", "true";
    /// Merge the small files that reducers write.
    MERGE_REDUCE_FILES: bool = "hive.merge.mapredfiles", "false";
    /// A folder's new files are merged when their average size is below this; 128 KiB unless a merge setting is set.
    MERGE_BELOW: ByteSize = "hive.merge.smallfiles.avgsize", "16000000";
    /// The size that merged files aim for.
    MERGE_TARGET: ByteSize = "hive.merge.size.per.task", "256000000";
    /// Close a session that has been idle for this long; 0 for never.
    IDLE_SESSION: Duration = "hive.server2.idle.session.timeout", "4h", server_only true;
    /// Close an operation that has ended and has not been touched for this long; 0 for never.
    IDLE_OPERATION: Duration = "hive.server2.idle.operation.timeout", "2h", server_only true;
    /// The most sessions that may be open.
    MAX_SESSIONS: i64 = "skep.sessions.max", "10000", server_only true;
    /// The most sessions that one user may have open; 0 for no limit of their own.
    MAX_USER_SESSIONS: i64 = "skep.sessions.max.per.user" | "hive.server2.limit.connections.per.user", "0",
        server_only true;
    /// The most operations that a session keeps open. Past it, the one that has been idle longest is closed.
    MAX_OPERATIONS: i64 = "skep.operations.max.per.session", "1000", server_only true;
    /// The most queries that run at once. DDL and SHOW do not count.
    MAX_RUNNING: i64 = "skep.queries.max.running", "32", server_only true;
    /// The most queries that one user runs at once.
    MAX_USER_RUNNING: i64 = "skep.queries.max.running.per.user", "24", server_only true;
    /// The most queries that wait for their turn; more are refused.
    MAX_QUEUED: i64 = "skep.queries.max.queued", "1000", server_only true;
    /// The longest statement, also once its variables are replaced.
    MAX_STATEMENT: ByteSize = "skep.statement.max.size", "16MiB", server_only true;
    /// How long dropped and overwritten data stays in the trash.
    TRASH_RETENTION: Duration = "skep.trash.retention", "7d", server_only true;
    /// Past this size the trash loses its oldest entries, apart from the latest one that alone is larger.
    TRASH_SIZE: ByteSize = "skep.trash.max.size", "10GB", server_only true;
}
