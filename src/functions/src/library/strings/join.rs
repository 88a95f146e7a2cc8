//! Making one text of several values.

use arrow::array::{Array, AsArray};
use arrow::datatypes::Decimal128Type;
use common::{Error, HiveType, Result};
use itertools::{Either, Itertools};

use super::{computed_type, pad_char};
use crate::library::compiled::Compiled;
use crate::library::java::decimal_format::DecimalFormat;
use crate::library::java::digits::Digits;
use crate::library::java::printf::{Argument, Template};
use crate::library::lists::Lists;
use crate::library::output::{binaries, texts};
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["concat"],
        "concat(value, ...)",
        "The texts, or BINARY values, end to end. NULL if any is NULL.",
        ("concat('bee', 'hive', 2)", "beehive2"),
        concat,
    ),
    Scalar::new(
        &["concat_ws"],
        "concat_ws(separator, text or array, ...)",
        "The texts, and the items of the arrays, with the separator between them. NULL arguments are left out.",
        ("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"),
        concat_ws,
    ),
    Scalar::new(
        &["elt"],
        "elt(n, text, ...)",
        "The nth of the texts, counted from 1, or NULL if there is none.",
        ("elt(2, 'wax', 'honey')", "honey"),
        elt,
    ),
    Scalar::new(
        &["quote"],
        "quote(text)",
        "The text in single quotes, with a backslash before each one inside it.",
        ("quote(\"bee's\")", "'bee\\'s'"),
        quote,
    ),
    Scalar::new(
        &["printf"],
        "printf(format, value, ...)",
        "The values, laid out by a format of Java's Formatter.",
        ("printf('%s weighs %05.2f', 'jar', 1.5)", "jar weighs 01.50"),
        printf,
    ),
    Scalar::new(
        &["format_number"],
        "format_number(number, places or pattern)",
        "The number with commas and that many decimal places, or laid out by a pattern of Java's DecimalFormat. \
         A half goes to the even digit.",
        ("format_number(1234567.891, 2)", "1,234,567.89"),
        format_number,
    ),
];

const MAX_CHAR_LENGTH: u32 = 255;
const MAX_VARCHAR_LENGTH: u32 = 65_535;

fn concat(call: &mut Call) -> Result<Kernel> {
    if !call.args.is_empty() && call.args.iter().all(|arg| arg.ty == HiveType::Binary) {
        return Kernel::new(HiveType::Binary, |args| {
            let parts = (0..args.values.len()).map(|index| args.binary(index)).collect_vec();
            binaries(args, |row, out| parts.iter().try_for_each(|part| out.push(part.get(row)?)))
        });
    }
    call.expect_rest(0, Param::Text)?;
    let joined = |so_far, next: &HiveType| {
        use HiveType::{Char, Varchar};
        match (so_far, next) {
            (HiveType::Void, first) => first.clone(),
            (Char(a), &Char(b)) if a + b <= MAX_CHAR_LENGTH => Char(a + b),
            (Char(_), Char(_)) => HiveType::String,
            (Char(a) | Varchar(a), &(Char(b) | Varchar(b))) if a + b <= MAX_VARCHAR_LENGTH => Varchar(a + b),
            _ => HiveType::String,
        }
    };
    let ty = call.args.iter().map(|arg| &arg.ty).fold(HiveType::Void, joined);
    Kernel::new(if ty == HiveType::Void { HiveType::String } else { computed_type(call, ty) }, |args| {
        let parts = (0..args.values.len()).map(|index| args.text(index)).collect_vec();
        texts(args, |row, out| parts.iter().try_for_each(|part| out.push(part.get(row)?)))
    })
}

fn concat_ws(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    for index in 0..call.args.len() {
        match call.ty(index) {
            HiveType::Array(item) if index > 0 && (item.is_text() || **item == HiveType::Void) => {
                call.cast(index, &HiveType::array(HiveType::String))?;
            }
            ty if ty.is_text() || *ty == HiveType::Void => call.expect(index, Param::OnlyText)?,
            _ => return Err(call.wrong_type(index, "a string or an array of strings")),
        }
    }
    Kernel::new(HiveType::String, |args| {
        let read = |index: usize| match args.values[index].array.as_string_view_opt() {
            Some(_) => Either::Left(args.text(index)),
            None => Either::Right(Lists::of(args, index)),
        };
        let (separators, parts) = (args.text(0), (1..args.values.len()).map(read).collect_vec());
        texts(args, |row, out| {
            let (separator, mut before) = (separators.get(row)?, "");
            let mut add = |text: &str| out.push(std::mem::replace(&mut before, separator)).and(out.push(text));
            parts.iter().try_for_each(|part| match part {
                Either::Left(text) => text.get(row).map_or(Some(()), &mut add),
                Either::Right(lists) => {
                    let items = lists.items.as_string_view();
                    // Hive skips a NULL argument, but spells out a NULL item, and takes an empty array as empty text.
                    let text = |item| if items.is_null(item) { "null" } else { items.value(item) };
                    match lists.get(row) {
                        Some(none) if none.is_empty() => add(""),
                        some => some.unwrap_or_default().map(text).try_for_each(&mut add),
                    }
                }
            })
        })
    })
}

fn elt(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    call.expect(0, Param::Int)?;
    call.expect_rest(1, Param::Text)?;
    Kernel::new(HiveType::String, |args| {
        let (places, choices) = (args.int(0), (1..args.values.len()).map(|index| args.text(index)).collect_vec());
        texts(args, |row, out| out.push(choices.get((places.get(row)? as usize).wrapping_sub(1))?.get(row)?))
    })
}

fn quote(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::String, |args| {
        let values = args.text(0);
        texts(args, |row, out| {
            for (index, piece) in values.get(row)?.split('\'').enumerate() {
                out.push(if index == 0 { "'" } else { "\\'" })?;
                out.push(piece)?;
            }
            out.push("'")
        })
    })
}

fn printf(call: &mut Call) -> Result<Kernel> {
    call.arity(1..)?;
    call.expect(0, Param::OnlyText)?;
    call.expect_rest(1, Param::Primitive)?;
    for index in 1..call.args.len() {
        pad_char(call, index)?;
        if let HiveType::Decimal(..) = call.ty(index) {
            call.cast(index, &HiveType::Double)?;
        }
    }
    let (types, zone) = (call.args[1..].iter().map(|arg| arg.ty.clone()).collect_vec(), call.env.zone.clone());
    let checked = types.clone();
    let templates = Compiled::new(call, 0, move |format| Template::new(format, &checked).map(Some))?;
    Kernel::new(HiveType::String, move |args| {
        let (templates, mut digits) = (templates.rows(args)?, Digits::default());
        let values =
            args.values[1..].iter().zip(&types).map(|(datum, ty)| Argument::new(datum, ty, &zone)).collect_vec();
        texts(args, |row, out| templates.get(row)?.write(out, &values, row, &mut digits))
    })
}

fn format_number(call: &mut Call) -> Result<Kernel> {
    call.arity(2..=2)?;
    match call.ty(0) {
        HiveType::Decimal(..) => {}
        ty if ty.is_integer() => call.cast(0, &HiveType::Decimal(19, 0))?,
        ty if ty.is_floating() || *ty == HiveType::Void => call.cast(0, &HiveType::Double)?,
        _ => return Err(call.wrong_type(0, "a number")),
    }
    if !call.ty(1).is_text() && !call.ty(1).is_integer() && *call.ty(1) != HiveType::Void {
        return Err(call.wrong_type(1, "an integer or a pattern"));
    }
    let scale = if let &HiveType::Decimal(_, scale) = call.ty(0) { Some(scale) } else { None };
    if let Some(scale) = scale {
        call.cast(0, &HiveType::Decimal(common::MAX_PRECISION, scale))?;
    }
    let patterns = if call.ty(1).is_text() {
        Some(Compiled::new(call, 1, |pattern| DecimalFormat::new(pattern).map(Some))?)
    } else {
        call.cast(1, &HiveType::Int)?;
        None
    };
    Kernel::new(HiveType::String, move |args| {
        let (patterns, mut digits) = (patterns.as_ref().map(|it| it.rows(args)).transpose()?, Digits::default());
        texts(args, |row, out| {
            match scale {
                Some(scale) => digits.set_decimal(args.primitive::<Decimal128Type>(0).get(row)?, scale),
                None => digits.set_double(args.double(0).get(row)?),
            }
            if let Some(patterns) = &patterns {
                return patterns.get(row)?.write(out, &mut digits);
            }
            let places = args.int(1).get(row)?;
            let negative = |_| Error::execution(format!("format_number takes 0 or more places, got {places}"));
            DecimalFormat::grouped(out.failure.check(usize::try_from(places).map_err(negative))?)
                .write(out, &mut digits)
        })
    })
}
