//! The chain of Transforms and the cut into stages: how a query runs.
