//! Sessions, operations, DDL, commit and the operation log.
