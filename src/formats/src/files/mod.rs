//! A table's folders and files, whatever is in them.

mod listing;
mod moves;
mod names;
mod open;

pub use listing::{data_file, fingerprint, list_files};
pub use moves::{Pin, is_pinned, pin, relocate};
pub use names::{
    bucket_of, escape_path_name, parse_partition_segment, partition_path, partition_text, unescape_path_name,
};
pub(crate) use open::{OpenFile, Section};
