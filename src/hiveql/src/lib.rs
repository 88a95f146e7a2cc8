//! HiveQL text to syntax tree.
