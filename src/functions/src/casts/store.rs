//! The cast that INSERT applies, which warns when a value does not survive it.

use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{Array, ArrayRef, AsArray};
use common::HiveType;

use super::convert;
use crate::registry::{Kernel, Param, Scalar};

pub(crate) static INTERNAL: &[Scalar] = &[Scalar::new(
    &["store_cast"],
    "store_cast(value, null_of_the_type, column)",
    "The value cast to a column's type, with a warning in the log if it was cut short or became NULL.",
    ("store_cast('abc', cast(null as varchar(2)), 'code')", "ab"),
    |call| {
        call.signature(&[Param::Primitive, Param::Primitive, Param::OnlyText], 3)?;
        let column = call.required_constant(2)?.as_text().unwrap_or_default().to_owned();
        let to = call.ty(1).clone();
        crate::cast(plan::Expr::null(call.ty(0).clone()), &to)?;
        if to.is_text() {
            call.expect(0, Param::Text)?;
        }
        let (from, zone, warned) = (call.ty(0).clone(), call.env.zone.clone(), AtomicBool::new(false));
        Kernel::new(to.clone(), move |args| {
            let given = args.array(0);
            let stored = convert(&given, &from, &to, &zone)?;
            if let Some(loss) = loss(&given, &stored, &to)
                && !warned.swap(true, Ordering::Relaxed)
            {
                tracing::warn!("A value for column {column} does not fit {to}, and {loss}");
            }
            Ok(stored)
        })
    },
)];

fn loss(given: &ArrayRef, stored: &ArrayRef, ty: &HiveType) -> Option<&'static str> {
    if !ty.is_text() {
        return (stored.logical_null_count() > given.logical_null_count()).then_some("became NULL");
    }
    let (given, pads) = (given.as_string_view(), matches!(ty, HiveType::Char(_)));
    let is_cut = |(row, (before, after)): (usize, (u32, u32))| {
        after < before
            && given.is_valid(row)
            && (!pads || given.value(row).trim_end_matches(' ').len() > after as usize)
    };
    given.lengths().zip(stored.as_string_view().lengths()).enumerate().any(is_cut).then_some("was cut short")
}
