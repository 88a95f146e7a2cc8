//! The TCLIService messages, generated from the IDL.
