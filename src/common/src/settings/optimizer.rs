//! Which rules of the optimizer run.

use bytesize::ByteSize;

super::settings! {
    /// Compute constant expressions while planning, and simplify conditions.
    FOLD_CONSTANTS: bool = "hive.optimize.constant.propagation", "true";
    /// Move filters toward the scans.
    PUSH_DOWN_FILTERS: bool = "hive.optimize.ppd", "true";
    /// Apply a filter on a join key to the other side's key too.
    TRANSITIVE_PREDICATES: bool = "hive.ppd.recognizetransivity", "true";
    /// Make an outer join inner when a later condition drops its NULL-padded rows.
    SIMPLIFY_OUTER_JOINS: bool = "skep.optimize.outer.joins", "true";
    /// Make LEFT JOIN ... WHERE key IS NULL an anti join.
    ANTI_JOIN: bool = "hive.auto.convert.anti.join", "true";
    /// Read nothing under a false filter or LIMIT 0.
    NULL_SCAN: bool = "hive.optimize.null.scan", "true";
    /// Read only the buckets that an equality or TABLESAMPLE can match.
    PRUNE_BUCKETS: bool = "hive.tez.bucket.pruning", "true";
    /// Read only the skew directories that an equality can match.
    PRUNE_SKEW_DIRECTORIES: bool = "hive.optimize.listbucketing", "true";
    /// Answer count, min and max from statistics that are provably current.
    ANSWER_FROM_STATISTICS: bool = "hive.compute.query.using.stats", "true";
    /// Answer min, max and DISTINCT of partition columns from the catalog, where it knows which partitions have rows.
    METADATA_ONLY: bool = "hive.optimize.metadataonly", "true";
    /// Compute a repeated part of a query once, and scan a table once for the branches that read it.
    SHARED_WORK: bool = "hive.optimize.shared.work", "true";
    /// Move LIMIT toward the scans.
    PUSH_DOWN_LIMITS: bool = "hive.optimize.limit", "true";
    /// Keep only the first rows before the shuffle of ORDER BY ... LIMIT, or of a ranking function under a bound.
    TOP_N: bool = "hive.optimize.topnkey", "true";
    /// Order joins by their estimated cost.
    REORDER_JOINS: bool = "hive.cbo.enable", "true";
    /// Aggregate in the mappers before the shuffle.
    MAP_AGGREGATION: bool = "hive.map.aggr", "true";
    /// Aggregate partly below a join. Unless it is set, only when that leaves far fewer rows to join.
    AGGREGATE_BELOW_JOINS: bool = "hive.transpose.aggr.join", "true";
    /// Aggregate in two jobs, of which the first spreads the rows at random.
    SKEWED_GROUP_BY: bool = "hive.groupby.skewindata", "false";
    /// Aggregate without a shuffle when the keys include the table's bucket columns.
    BUCKET_GROUP_BY: bool = "hive.optimize.groupby" | "hive.map.groupby.sorted", "true";
    /// Join against a hash table of the small side instead of shuffling both.
    AUTO_MAP_JOIN: bool = "hive.auto.convert.join", "true";
    /// The largest side that a map join hashes. Unless it is set, a quarter of the memory limit.
    MAP_JOIN_BYTES: ByteSize = "hive.auto.convert.join.noconditionaltask.size" | "hive.mapjoin.smalltable.filesize", "25000000";
    /// Pay no attention to MAPJOIN hints.
    IGNORE_MAP_JOIN_HINT: bool = "hive.ignore.mapjoin.hint", "false";
    /// Join bucketed tables bucket by bucket. Unless it is set, only under a hint or when a map join does not fit.
    BUCKET_MAP_JOIN: bool = "hive.optimize.bucketmapjoin", "true";
    /// Merge the buckets of sorted tables. Unless it is set, only under a hint or when a map join does not fit.
    SORT_MERGE_JOIN: bool = "hive.auto.convert.sortmerge.join" | "hive.optimize.bucketmapjoin.sortedmerge", "true";
    /// Refuse a hinted join that cannot run bucket by bucket.
    ENFORCE_BUCKET_MAP_JOIN: bool = "hive.enforce.bucketmapjoin", "false";
    /// Refuse a hinted join that cannot merge sorted buckets.
    ENFORCE_SORT_MERGE_JOIN: bool = "hive.enforce.sortmergebucketmapjoin", "false";
    /// Run consecutive common joins on the same key in one job, at the price that hot keys are not spread.
    MERGE_JOINS: bool = "hive.merge.nway.joins", "false";
    /// Aggregate by a common join's key in the join's own job, at the price that hot keys are not spread.
    CORRELATION: bool = "hive.optimize.correlation", "false";
    /// Drop a shuffle when the one before it already brings the right rows together.
    DEDUPLICATE_SHUFFLES: bool = "hive.optimize.reducededuplication", "true";
    /// Filter scans, and prune their partitions, by the keys of a map join's hash table.
    RUNTIME_FILTERS: bool = "hive.tez.dynamic.semijoin.reduction" | "hive.tez.dynamic.partition.pruning", "true";
    /// Treat a join key with `hive.skewjoin.key` rows as hot.
    SKEW_JOIN: bool = "hive.optimize.skewjoin", "false";
    /// Join the values that SKEWED BY lists apart from the others.
    COMPILE_TIME_SKEW_JOIN: bool = "hive.optimize.skewjoin.compiletime", "false";
    /// Copy between tables that are bucketed and sorted alike without a shuffle.
    BUCKET_COPY: bool = "hive.optimize.bucketingsorting", "true";
    /// Sort rows by dynamic partition when more partitions than this are expected: 0 means 100, and -1 never.
    SORT_DYNAMIC_PARTITIONS: i64 = "hive.optimize.sort.dynamic.partition.threshold", "0";
    /// Queries that run without a job: `minimal` takes plain columns, partition filters and LIMIT; `more` any filter and expression.
    FETCH_CONVERSION: String = "hive.fetch.task.conversion", "minimal", one of ["none", "minimal", "more"];
    /// The most input for which `more` runs a filter or an expression without a job.
    FETCH_THRESHOLD: i64 = "hive.fetch.task.conversion.threshold", "1073741824";
    /// Refuse to scan a partitioned table without a partition filter.
    STRICT_PARTITION_FILTER: bool = "hive.strict.checks.no.partition.filter", "false";
    /// Refuse ORDER BY without LIMIT.
    STRICT_ORDER_BY: bool = "hive.strict.checks.orderby.no.limit", "false";
    /// Refuse a join without an equality between its sides.
    STRICT_CARTESIAN_PRODUCT: bool = "hive.strict.checks.cartesian.product", "false";
}
