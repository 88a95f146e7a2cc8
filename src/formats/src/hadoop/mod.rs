//! Hadoop's own containers: SEQUENCEFILE, which holds rows, and RCFILE, which holds groups of rows column by column.
//! Both begin with the same kind of header, and either can hold text or LazyBinary values.

mod header;
mod rcfile;
mod sequence;
pub(crate) mod vint;

pub(crate) use rcfile::{RcReader, RcWriter};
pub(crate) use sequence::{SequenceReader, SequenceWriter};
