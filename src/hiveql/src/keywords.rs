//! The words with a meaning of their own.

/// Hive's keywords beyond those of ODBC, for clients that ask.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "AFTER", "ANALYZE", "ANTI", "ARCHIVE", "ARRAY", "BIGINT", "BINARY", "BOOLEAN", "BUCKET", "BUCKETS", "CHANGE",
    "CLUSTER", "CLUSTERED", "COLLECTION", "COLUMNS", "COMMENT", "COMPUTE", "CONCATENATE", "CUBE", "DATABASE",
    "DATABASES", "DBPROPERTIES", "DEFINED", "DELIMITED", "DIRECTORIES", "DIRECTORY", "DISTRIBUTE", "DIV", "ESCAPED",
    "EXCHANGE", "EXPLAIN", "EXPORT", "EXTENDED", "FIELDS", "FILEFORMAT", "FOLLOWING", "FORMAT", "FORMATTED",
    "FUNCTION", "FUNCTIONS", "GROUPING", "IF", "IMPORT", "INPATH", "INPUTFORMAT", "ITEMS", "KEYS", "KILL", "LATERAL",
    "LIMIT", "LINES", "LOAD", "LOCATION", "MACRO", "MAP", "MINUS", "MSCK", "NOSCAN", "NULLS", "OFFSET", "OUTPUTFORMAT",
    "OVER", "OVERWRITE", "PARTITION", "PARTITIONED", "PARTITIONS", "PERCENT", "PRECEDING", "PURGE", "QUALIFY", "RANGE",
    "REDUCE", "REGEXP", "RENAME", "REPAIR", "REPLACE", "RLIKE", "ROLLUP", "ROW", "SEMI", "SERDE", "SERDEPROPERTIES",
    "SETS", "SHOW", "SKEWED", "SORT", "SORTED", "STATISTICS", "STORED", "STRING", "STRUCT", "TABLES", "TABLESAMPLE",
    "TBLPROPERTIES", "TERMINATED", "TINYINT", "TOUCH", "TRANSFORM", "TRUNCATE", "UNBOUNDED", "UNIONTYPE", "UNIQUEJOIN",
    "UNSET", "USE", "VIEWS", "WINDOW",
];

/// Whether the word needs backticks to be a name.
#[rustfmt::skip]
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "all" | "and" | "as" | "between" | "by" | "case" | "cast" | "create" | "distinct" | "else" | "exists" | "false"
            | "from" | "having" | "in" | "insert" | "intersect" | "into" | "is" | "join" | "like" | "not" | "null"
            | "on" | "or" | "select" | "table" | "then" | "true" | "union" | "when" | "where" | "with"
    )
}

/// Whether the word can go on with a query, and so is an alias only after AS.
#[rustfmt::skip]
pub fn continues_query(word: &str) -> bool {
    is_reserved(word)
        || matches!(
            word,
            "cross" | "end" | "except" | "full" | "group" | "inner" | "lateral" | "left" | "map" | "minus" | "order"
                | "outer" | "partition" | "qualify" | "reduce" | "right" | "tablesample" | "using" | "window"
        )
}
