//! Functions of JSON text.
//!
//! Hive gives NULL for a document with a fault anywhere in it, so every document is read to its end. That happens once
//! for a whole batch, into a flat `tape` of where each value lies, and all calls on the same column share it.

mod path;
mod read;
mod tape;

use common::{HiveType, Result};
use itertools::Itertools;
use path::{Path, Selection};
use tape::with_documents;

use super::compiled::Compiled;
use super::generators::{numbered_strings, one_row_each};
use super::output::Pieces;
use crate::registry::{Call, Kernel, Param, Scalar, TableKernel};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["get_json_object"],
        "get_json_object(json, path)",
        "The value at a path, as text. A path starts with $ and goes on with .key, [index] and [*]. \
         NULL if there is nothing there or the JSON is bad.",
        (r#"get_json_object('{"bees": [{"id": 7}]}', '$.bees[0].id')"#, "7"),
        get_json_object,
    ),
    Scalar::new(
        &["json_read"],
        "json_read(json, type)",
        "The JSON as a value of a type, which is given as text.",
        (r#"json_read('{"id": 7}', 'struct<id:int,name:string>')"#, r#"{"id":7,"name":null}"#),
        read::json_read,
    ),
];

fn get_json_object(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    let paths = Compiled::new(call, 1, |path| Ok(Path::new(path)))?;
    Kernel::new(HiveType::String, move |args| {
        let (paths, mut results) = (paths.rows(args)?, Pieces::of(args, 0));
        with_documents(&args.values[0], |documents| {
            let (mut selection, mut scratch) = (Selection::default(), Vec::new());
            for row in 0..args.rows {
                let found = paths.get(row).zip(documents.get(row));
                results.push(row, found.and_then(|(path, root)| path.text(root, &mut selection, &mut scratch)));
            }
        });
        results.finish()
    })
}

pub fn json_tuple(call: &mut Call) -> Result<TableKernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::OnlyText)?;
    TableKernel::new(numbered_strings(call.args.len() - 1), |args| {
        let mut columns = (1..args.values.len()).map(|index| (args.text(index), Pieces::of(args, 0))).collect_vec();
        let mut scratch = Vec::new();
        with_documents(&args.values[0], |documents| {
            for row in 0..args.rows {
                let root = documents.get(row);
                for (keys, results) in &mut columns {
                    let member = root.zip(keys.get(row)).and_then(|(root, key)| root.member(key));
                    results.push(row, member.and_then(|value| value.text(&mut scratch)));
                }
            }
        });
        one_row_each(args, columns.into_iter().map(|(_, results)| results))
    })
}
