//! Functions of dates and times.

pub mod arithmetic;
pub mod conversions;
pub mod parts;
mod sql_format;

use arrow::array::{AsArray, Decimal128Array, StringViewArray};
use common::text::{parse_date, parse_timestamp};
use common::{NANOS_PER_DAY, Result};

use crate::registry::{Args, Call, Param, Reader};

/// Prepares an argument for [`Moments`].
fn expect_moment(call: &mut Call, index: usize) -> Result<()> {
    if call.ty(index).is_text() { Ok(()) } else { call.expect(index, Param::Timestamp) }
}

/// Reads an argument as wall-clock nanoseconds. As in Hive, text whose time is unreadable or has no seconds stands for
/// the start of its day.
enum Moments<'a> {
    Text(Reader<&'a StringViewArray>),
    Timestamps(Reader<&'a Decimal128Array>),
}

impl<'a> Moments<'a> {
    fn of(args: &Args<'a>, index: usize) -> Self {
        match args.values[index].array.as_string_view_opt() {
            Some(_) => Self::Text(args.text(index)),
            None => Self::Timestamps(args.nanos(index)),
        }
    }

    #[inline]
    fn get(&self, row: usize) -> Option<i128> {
        match self {
            Self::Timestamps(values) => values.get(row),
            Self::Text(values) => {
                let text = values.get(row)?.as_bytes();
                let has_seconds = text.get(16) == Some(&b':') || memchr::memchr_iter(b':', text).nth(1).is_some();
                parse_timestamp(text)
                    .filter(|_| has_seconds)
                    .or_else(|| Some(i128::from(parse_date(text)?) * NANOS_PER_DAY))
            }
        }
    }
}
