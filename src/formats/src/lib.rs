//! Table files to and from Arrow.
