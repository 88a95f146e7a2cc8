//! Functions of text, dates and collections, and table functions.

use crate::registry::{Scalar, TableFunction};

pub(crate) static SCALARS: &[(&str, &[Scalar])] = &[];
pub(crate) static GENERATORS: &[TableFunction] = &[];
