//! Functions of text, dates and collections, and table functions.

use common::Error;

use crate::registry::{Scalar, TableFunction};

pub(crate) static SCALARS: &[&[Scalar]] = &[];
pub(crate) static GENERATORS: &[TableFunction] = &[];

pub(crate) fn refusal(_: &str) -> Option<Error> {
    None
}
