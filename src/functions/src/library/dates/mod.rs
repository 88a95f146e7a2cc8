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

/// Reads an argument as wall-clock nanoseconds. Unlike CAST, it takes text whose time is unreadable as that day's start.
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
                parse_timestamp(text).or_else(|| Some(i128::from(parse_date(text)?) * NANOS_PER_DAY))
            }
        }
    }
}
