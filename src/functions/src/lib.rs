//! Hive's casts, operators and built-in functions, on Arrow arrays.
