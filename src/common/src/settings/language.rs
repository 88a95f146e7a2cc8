//! What a query means.

super::settings! {
    /// NULL sorts after every value when ascending, and before when descending.
    NULLS_LAST: bool = "hive.default.nulls.last", "true";
    /// `strict` turns on every `hive.strict.checks` setting, and any other value turns them all off.
    STRICT_MODE: String = "hive.mapred.mode", "";
    /// A whole number in ORDER BY is a position in the select list.
    ORDER_BY_POSITION: bool = "hive.orderby.position.alias", "true";
    /// A whole number in GROUP BY is a position in the select list.
    GROUP_BY_POSITION: bool = "hive.groupby.position.alias", "false";
    /// Turns on positions in both GROUP BY and ORDER BY.
    BOTH_BY_POSITION: bool = "hive.groupby.orderby.position.alias", "false";
    /// Drop the ORDER BY of a subquery or view that has no LIMIT.
    REMOVE_INNER_ORDER: bool = "hive.remove.orderby.in.subquery", "true";
    /// With `none`, a name in backticks in a select list is a regular expression for columns. With `standard`,
    /// double quotes enclose a name, not a string.
    QUOTED_IDENTIFIERS: String = "hive.support.quoted.identifiers", "column", one of ["column", "none", "standard"];
    /// `SELECT *` names each result column `alias.column`, and names that would repeat are made different.
    UNIQUE_COLUMN_NAMES: bool = "hive.resultset.use.unique.column.names", "true";
    /// Let INSERT take partition values from its rows.
    DYNAMIC_PARTITIONS: bool = "hive.exec.dynamic.partition", "true";
    /// With `strict`, an INSERT must give a value for the first partition column.
    DYNAMIC_PARTITION_MODE: String = "hive.exec.dynamic.partition.mode", "nonstrict", one of ["strict", "nonstrict"];
    /// Check and normalize the values of a PARTITION clause by the columns' types.
    CHECK_PARTITION_TYPES: bool = "hive.typecheck.on.insert", "true";
    /// Let INSERT write to external tables.
    INSERT_INTO_EXTERNAL: bool = "hive.insert.into.external.tables", "true";
    /// The format of a table without STORED AS.
    DEFAULT_FILE_FORMAT: String = "hive.default.fileformat", "TextFile",
        one of ["TextFile", "SequenceFile", "RCfile", "ORC", "parquet", "avro", "jsonfile"];
    /// The SerDe of STORED AS RCFILE.
    RCFILE_SERDE: String = "hive.default.rcfile.serde", "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";
}
