//! The library of built-ins: text, patterns, dates, collections, JSON, XML, digests, masks and table functions.
//!
//! Each file opens with the table of its functions. What they share:
//!
//! - `compiled` turns a pattern, path or zone name into its working form once, not once for each row.
//! - `output` builds text results. A result that is a part of its input is a view of the input's bytes.
//! - `lists` reads arrays and maps as ranges of one flat column, so that one `take` makes a whole result.
//! - `java` holds the little languages that Hive inherits from Java: regular expressions, dates and number formats.
//!
//! Positions and lengths count characters. Hive's two engines disagree about those beyond the basic plane, and this
//! reading never cuts one in half.

mod arrays;
mod collections;
mod compiled;
mod context;
mod dates;
mod digests;
mod generators;
pub mod java;
mod json;
mod like;
mod lists;
mod masks;
mod output;
mod regexps;
mod strings;
mod truncate;
mod xml;

pub(crate) use generators::FUNCTIONS as GENERATORS;

use crate::registry::Scalar;

/// The scalar functions, under the title of their family.
pub(crate) static SCALARS: &[(&str, &[Scalar])] = &[
    ("Text", strings::shape::FUNCTIONS),
    ("Text", strings::join::FUNCTIONS),
    ("Text", strings::search::FUNCTIONS),
    ("Text", strings::words::FUNCTIONS),
    ("Text", strings::encodings::FUNCTIONS),
    ("Text", strings::urls::FUNCTIONS),
    ("Patterns", like::FUNCTIONS),
    ("Patterns", regexps::FUNCTIONS),
    ("Dates and times", dates::parts::FUNCTIONS),
    ("Dates and times", dates::arithmetic::FUNCTIONS),
    ("Dates and times", dates::conversions::FUNCTIONS),
    ("Arrays, maps and unions", collections::FUNCTIONS),
    ("Arrays, maps and unions", arrays::FUNCTIONS),
    ("JSON and XML", json::FUNCTIONS),
    ("JSON and XML", xml::FUNCTIONS),
    ("Digests, ciphers and masks", digests::FUNCTIONS),
    ("Digests, ciphers and masks", masks::FUNCTIONS),
    ("The session", context::FUNCTIONS),
];
