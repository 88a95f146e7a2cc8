//! Names, types and subqueries: what a query means.
