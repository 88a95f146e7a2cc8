//! Table functions, which make any number of rows from each input row.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{interleave, nullif, take};
use common::{Field, HiveType, Result};
use itertools::Itertools;

use super::json::json_tuple;
use super::lists::{Lists, check_count};
use super::output::Pieces;
use super::strings::urls::Url;
use crate::registry::{Args, Call, Generated, Param, TableFunction, TableKernel};

pub static FUNCTIONS: &[TableFunction] = &[
    TableFunction::new(
        &["explode"],
        "explode(array or map)",
        "One row for each item of an array, as col, or for each entry of a map, as key and value.",
        ("explode(array('a', 'b'))", "a\nb"),
        |call| explode(call, false),
    ),
    TableFunction::new(
        &["posexplode"],
        "posexplode(array)",
        "One row for each item, as pos and val. Positions start at 0.",
        ("posexplode(array('a', 'b'))", "0\ta\n1\tb"),
        |call| explode(call, true),
    ),
    TableFunction::new(
        &["inline"],
        "inline(array of structs)",
        "One row for each struct, with its fields as the columns.",
        ("inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"),
        inline,
    ),
    TableFunction::new(
        &["stack"],
        "stack(n, value, ...)",
        "The values, dealt out over n rows. NULLs fill up the last.",
        ("stack(2, 1, 'a', 2)", "1\ta\n2\tNULL"),
        stack,
    ),
    TableFunction::new(
        &["json_tuple"],
        "json_tuple(json, key, ...)",
        "One row with the values of a JSON object's keys, as text.",
        (r#"json_tuple('{"a": 1, "b": [2]}', 'a', 'b')"#, "1\t[2]"),
        json_tuple,
    ),
    TableFunction::new(
        &["parse_url_tuple"],
        "parse_url_tuple(url, part, ...)",
        "One row with the parts of a URL, named as for parse_url. QUERY:key is that key's value.",
        ("parse_url_tuple('https://example.org/a?q=bee', 'HOST', 'QUERY:q')", "example.org\tbee"),
        parse_url_tuple,
    ),
    TableFunction::new(
        &["replicate_rows"],
        "replicate_rows(n, value, ...)",
        "The row of all the arguments, n times.",
        ("replicate_rows(2L, 'a')", "2\ta\n2\ta"),
        replicate_rows,
    ),
];

/// Columns `c0`, `c1` and so on.
pub fn numbered_strings(count: usize) -> Vec<Field> {
    (0..count).map(|index| Field::new(format!("c{index}"), HiveType::String)).collect()
}

fn numbered_columns(types: impl IntoIterator<Item = HiveType>) -> Vec<Field> {
    types.into_iter().enumerate().map(|(index, ty)| Field::new(format!("col{index}"), ty)).collect()
}

pub fn one_row_each<'a>(args: &Args, columns: impl Iterator<Item = Pieces<'a>>) -> Result<Generated> {
    Ok(Generated { sources: (0..args.rows as u32).collect(), columns: columns.map(Pieces::finish).try_collect()? })
}

/// Each input row's number, as many times as it makes rows.
fn repeated_rows(args: &Args, count: impl Fn(usize) -> usize) -> Result<Vec<u32>> {
    let total = (0..args.rows).map(&count).fold(0, usize::saturating_add);
    check_count(total)?;
    let mut sources = Vec::with_capacity(total);
    (0..args.rows).for_each(|row| sources.extend(repeat_n(row as u32, count(row))));
    Ok(sources)
}

/// One row for each item of the first argument, as one column.
fn flatten(args: &Args) -> Result<(Vec<u32>, ArrayRef)> {
    let lists = Lists::of(args, 0);
    Ok((repeated_rows(args, |row| lists.get(row).map_or(0, |items| items.len()))?, lists.flatten(args.rows)?))
}

fn explode(call: &mut Call, numbered: bool) -> Result<TableKernel> {
    call.arity(1..=1)?;
    let field = |name: &str, ty: &HiveType| Field::new(name, ty.clone());
    let (fields, is_map) = match call.ty(0) {
        HiveType::Array(item) if numbered => (vec![field("pos", &HiveType::Int), field("val", item)], false),
        HiveType::Array(item) => (vec![field("col", item)], false),
        HiveType::Map(key, value) if !numbered => (vec![field("key", key), field("value", value)], true),
        _ => return Err(call.wrong_type(0, if numbered { "an array" } else { "an array or a map" })),
    };
    TableKernel::new(fields, move |args| {
        let (sources, items) = flatten(args)?;
        let mut columns = if is_map { items.as_struct().columns().to_vec() } else { vec![items] };
        if numbered {
            let positions = sources.chunk_by(|a, b| a == b).flat_map(|run| 0..run.len() as i32);
            columns.insert(0, Arc::new(Int32Array::from_iter_values(positions)));
        }
        Ok(Generated { sources, columns })
    })
}

fn inline(call: &mut Call) -> Result<TableKernel> {
    call.arity(1..=1)?;
    let item = if let HiveType::Array(item) = call.ty(0) { Some(&**item) } else { None };
    let Some(HiveType::Struct(fields)) = item else { return Err(call.wrong_type(0, "an array of structs")) };
    TableKernel::new(fields.clone(), |args| {
        let (sources, structs) = flatten(args)?;
        let mut columns = structs.as_struct().columns().to_vec();
        if structs.null_count() > 0 {
            let missing = arrow::compute::is_null(&structs)?;
            columns = columns.iter().map(|column| nullif(column, &missing)).try_collect()?;
        }
        Ok(Generated { sources, columns })
    })
}

fn stack(call: &mut Call) -> Result<TableKernel> {
    call.arity(2..)?;
    call.expect(0, Param::OnlyInt)?;
    let height = call.required_constant(0)?.as_int().filter(|rows| *rows > 0);
    let height = height.ok_or_else(|| call.wrong("the number of rows must be at least 1"))? as usize;
    let (count, width) = (call.args.len(), (call.args.len() - 1).div_ceil(height));
    let cells = move |column: usize| (1 + column..count).step_by(width);
    let mut types = Vec::new();
    for column in 0..width {
        let shared = |ty: HiveType, index| {
            super::collections::shared_item_type(&ty, call.ty(index)).ok_or_else(|| call.wrong_type(index, ty))
        };
        let ty = cells(column).try_fold(HiveType::Void, shared)?;
        cells(column).try_for_each(|index| call.cast(index, &ty))?;
        types.push(ty);
    }
    TableKernel::new(numbered_columns(types), move |args| {
        let sources = repeated_rows(args, |_| height)?;
        let column = |column: usize| {
            let data = cells(column).map(|index| &args.values[index]).collect_vec();
            let filler = new_null_array(data[0].array.data_type(), 1);
            let arrays = data.iter().map(|datum| &*datum.array).chain([&*filler]).collect_vec();
            let place =
                |(row, line): (usize, usize)| data.get(line).map_or((data.len(), 0), |it| (line, it.index(row)));
            interleave(&arrays, &(0..args.rows).cartesian_product(0..height).map(place).collect_vec())
        };
        Ok(Generated { sources, columns: (0..width).map(column).try_collect()? })
    })
}

fn parse_url_tuple(call: &mut Call) -> Result<TableKernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::OnlyText)?;
    TableKernel::new(numbered_strings(call.args.len() - 1), |args| {
        let urls = args.text(0);
        let mut columns = (1..args.values.len()).map(|index| (args.text(index), Pieces::of(args, 0))).collect_vec();
        for row in 0..args.rows {
            let url = urls.get(row).and_then(Url::parse);
            for (names, results) in &mut columns {
                let part = url.as_ref().zip(names.get(row)).and_then(|(url, name)| match name.strip_prefix("QUERY:") {
                    Some(key) => url.parameter(key),
                    None => url.part(name),
                });
                results.push(row, part);
            }
        }
        one_row_each(args, columns.into_iter().map(|(_, results)| results))
    })
}

fn replicate_rows(call: &mut Call) -> Result<TableKernel> {
    call.arity(2..)?;
    call.expect(0, Param::BigInt)?;
    TableKernel::new(numbered_columns(call.args.iter().map(|arg| arg.ty.clone())), |args| {
        let counts = args.bigint(0);
        let sources = repeated_rows(args, |row| counts.get(row).unwrap_or(0).max(0) as usize)?;
        let rows = UInt32Array::from(sources.clone());
        let columns = (0..args.values.len()).map(|index| take(&args.array(index), &rows, None)).try_collect()?;
        Ok(Generated { sources, columns })
    })
}
