//! Databases, tables, partitions and statistics, kept in sled.
