//! How jobs are cut into tasks and run.

use bytesize::ByteSize;

super::settings! {
    /// Reducers for each job; -1 lets the size of the shuffle decide.
    REDUCERS: i64 = "mapreduce.job.reduces" | "mapred.reduce.tasks", "-1";
    /// Shuffled bytes for each reducer. Unless it is set, jobs use every core and as many reducers as memory needs.
    BYTES_PER_REDUCER: ByteSize = "hive.exec.reducers.bytes.per.reducer", "256000000";
    /// The most reducers that a job gets by estimate.
    MAX_REDUCERS: i64 = "hive.exec.reducers.max", "1009";
    /// The largest split. Unless a split setting is set, the mappers share out the input as they go, one on each core.
    MAX_SPLIT: ByteSize = "mapreduce.input.fileinputformat.split.maxsize" | "mapred.max.split.size", "256000000";
    /// The smallest split.
    MIN_SPLIT: ByteSize = "mapreduce.input.fileinputformat.split.minsize" | "mapred.min.split.size", "1";
    /// The size of a split, between the smallest and the largest.
    BLOCK_SIZE: ByteSize = "dfs.blocksize" | "dfs.block.size", "256000000";
    /// The number of mappers wished for.
    MAPPERS: i64 = "mapreduce.job.maps" | "mapred.map.tasks", "-1";
    /// With any class but CombineHiveInputFormat, no split holds more than one file.
    INPUT_FORMAT: String = "hive.input.format", "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat";
    /// Run stages side by side when neither needs the other.
    PARALLEL: bool = "hive.exec.parallel", "true";
    /// The most stages of one statement that run side by side.
    PARALLEL_STAGES: i64 = "hive.exec.parallel.thread.number", "8";
    /// Run a small job as one mapper and one reducer.
    LOCAL_MODE: bool = "hive.exec.mode.local.auto", "true";
    /// The most input that local mode takes.
    LOCAL_MODE_BYTES: ByteSize = "hive.exec.mode.local.auto.inputbytes.max", "262144";
    /// The most files that local mode takes.
    LOCAL_MODE_FILES: i64 = "hive.exec.mode.local.auto.input.files.max", "64";
    /// Map-side aggregation gives up when it yields more groups than this for each row.
    MIN_REDUCTION: f64 = "hive.map.aggr.hash.min.reduction", "0.6";
    /// Rows between two checks of that ratio.
    REDUCTION_CHECK_ROWS: i64 = "hive.groupby.mapaggr.checkinterval", "100000";
    /// With `hive.optimize.skewjoin`, a join key with this many rows is hot.
    SKEW_JOIN_KEY_ROWS: i64 = "hive.skewjoin.key", "100000";
    /// Find a join's hot keys while it runs, and spread them over the reducers.
    SPREAD_HOT_KEYS: bool = "skep.skew.adaptive", "true";
    /// Let a TRANSFORM script exit before it has read all of its rows.
    SCRIPT_PARTIAL_CONSUMPTION: bool = "hive.exec.script.allow.partial.consumption", "false";
    /// Keep decoded columns in memory for later queries.
    CACHE: bool = "skep.cache.enabled", "true";
}
